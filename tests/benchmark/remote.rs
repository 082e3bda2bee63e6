//! The shared cache and the executor, with a real server on this machine.

#[path = "../end_to_end/remote/server.rs"]
#[allow(dead_code, reason = "only the tests look into its store")]
mod server;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use server::Server;

use crate::table::{faster, row, time};
use crate::workload::{Bench, Workload, from_workspace};
use crate::{generated, real};

pub fn run(bench: &Bench, checkout: &Path) {
    let server = Server::start(&from_workspace("target/tools/buildbox/buildbox-casd"), None);
    let [first, second] = [(); 2].map(|()| bench.workload(|project| real::fsr2(project, checkout)));
    let cold = second.cold("build", 3);
    let expected = outputs(&second);
    let beside = |workload, case, seconds: f64, (name, other): (&str, f64)| {
        let difference = format!("{} more", time(seconds - other));
        row(workload, case, [time(seconds), format!("{name}, {}", time(other)), difference]);
    };

    // Read-only, it publishes nothing, so each run executes every compile.
    let executing = format!("build --remote-executor {} --remote-read-only", server.url);
    beside("fsr2", "cold `build` on the executor", first.cold(&executing, 3), ("cold", cold));
    assert!(outputs(&first) == expected);

    let tiny = bench.workload(|project| generated::uber(project, 1));
    beside("uber 1", "cold `build` in one action", tiny.cold(&executing, 9), ("cold", tiny.cold("build", 9)));

    let sharing = format!("build --remote-cache {}", server.url);
    first.cold(&sharing, 1);
    faster("fsr2", "cold `build` from the shared cache", second.cold(&sharing, 7), ("cold", cold));
    assert!(outputs(&second) == expected);
}

fn outputs(project: &Workload) -> BTreeMap<OsString, Vec<u8>> {
    let files = fs::read_dir(project.root.join("build")).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).collect()
}
