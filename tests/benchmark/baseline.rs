//! One compiler process for each permutation, as ShaderMake and Ninja run them.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use toml::{Table, Value};

use crate::workload::{Workload, run, threads, timed};

/// The file and the flags of each permutation. Every axis has the values 0 and 1.
pub fn compiles(project: &Workload) -> Vec<Vec<String>> {
    let manifest: Table = fs::read_to_string(project.root.join("kiln.toml")).unwrap().parse().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let list = |value: Option<&Value>| Vec::from_iter(value.and_then(Value::as_array).into_iter().flatten().map(text));
    let mut all = Vec::new();
    for shader in manifest["shader"].as_array().unwrap() {
        let table = |key| shader.get(key).and_then(Value::as_table).into_iter().flatten();
        let profile = text(&shader["profile"]);
        let entry = shader.get("entry").map_or("main".into(), text);
        let mut words = vec![text(&shader["file"]), "-T".into(), profile, "-E".into(), entry];
        words.extend(list(manifest.get("include")).iter().map(|folder| format!("-I{folder}")));
        words.extend(list(shader.get("args")));
        words.extend(table("defines").map(|(name, value)| format!("-D{name}={value}")));
        let rows: BTreeSet<BTreeSet<String>> = match shader.get("permutations") {
            Some(file) => {
                let rows = fs::read_to_string(project.root.join(text(file))).unwrap();
                rows.lines().map(|row| row.split(' ').map(String::from).collect()).collect()
            }
            None => {
                let axes = || table("axes").enumerate();
                let row = |bits: u32| axes().map(|(bit, (name, _))| format!("{name}={}", bits >> bit & 1)).collect();
                (0..1 << axes().count()).map(row).collect()
            }
        };
        let with_defines = |row: &BTreeSet<String>| {
            words.iter().cloned().chain(row.iter().map(|define| format!("-D{define}"))).collect()
        };
        all.extend(rows.iter().map(with_defines));
    }
    all
}

/// Seconds for all permutations, scaled up from a seeded random sample. `output` ends in the flag that names the output.
pub fn seconds(project: &Workload, sample: usize, output: &[&str]) -> f64 {
    let mut jobs = compiles(project);
    let total = jobs.len();
    fastrand::Rng::with_seed(1).shuffle(&mut jobs);
    jobs.truncate(sample);
    for words in &mut jobs {
        // DXC has no older profiles than 6.0.
        words[2] = words[2].replace("_5_0", "_6_0");
    }
    timed(|| drop(time_each(project, &project.tool("dxc"), &jobs, output))) * total as f64 / jobs.len() as f64
}

/// Runs the jobs on all threads, and returns the seconds that each took.
pub fn time_each(project: &Workload, compiler: &Path, jobs: &[Vec<String>], output: &[&str]) -> Vec<f64> {
    let next = AtomicUsize::new(0);
    let seconds: Vec<OnceLock<f64>> = vec![OnceLock::new(); jobs.len()];
    let work = |thread: usize| {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(words) = jobs.get(index) else { return };
            let mut command = Command::new(compiler);
            command.current_dir(&project.root).args(words).args(output).arg(format!("baseline{thread}"));
            seconds[index].get_or_init(|| timed(|| run(&mut command)));
        }
    };
    thread::scope(|scope| (0..threads()).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    seconds.into_iter().filter_map(OnceLock::into_inner).collect()
}
