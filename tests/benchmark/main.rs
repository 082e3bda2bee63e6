//! Times Kiln beside its baseline, one compiler process per permutation, on the same threads and the same DXC.
//!
//! `docs/performance.md` says how to run it, and describes the method.

#![allow(clippy::unwrap_used, reason = "a failed step should end the benchmark")]

mod baseline;
#[path = "../editor/client.rs"]
mod client;
#[path = "../dxc/driver.rs"]
mod driver;
mod editor;
mod generated;
mod history;
mod real;
#[cfg(feature = "remote")]
mod remote;
mod requests;
mod table;
mod trace;
mod wine;
mod workload;

use std::path::Path;
use std::process::ExitCode;

use table::{beside, faster, serial, size};
use workload::{Bench, Workload, from_workspace, threads};

const GENERATED: [&str; 6] = ["uber8", "uber16", "uber20", "folders", "tree", "session"];
const USAGE: &str = "usage: cargo bench --bench benchmark -- [uber8] [uber16] [uber20] [folders] [tree] [session] \
                     [fsr2=CHECKOUT] [community=CLONE] [editor=COMMUNITY_CLONE] \
                     [wicked=CLONE] [remote=FSR2_CHECKOUT]";

const COMPILE: &[&str] = &["-Fo"];
const PREPROCESS: &[&str] = &["-P", "-Fi"];

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().collect();
    // Copies of this program stand in for the compilers' executables.
    match Path::new(&words[0]).file_stem().and_then(|name| name.to_str()) {
        Some("dxc") => return driver::run(&words[1..]),
        Some("fxc") => return wine::compile(&words[1..]).unwrap_or_else(|| history::fake_compile(&words[1..])),
        _ => {}
    }
    let words: Vec<&str> = words[1..].iter().map(String::as_str).filter(|word| *word != "--bench").collect();
    let bench = Bench::new();
    println!("| Workload | Case | Kiln | Compared with | Ratio |\n|---|---|---|---|---|");
    for word in if words.is_empty() { GENERATED.to_vec() } else { words } {
        let uber = |axes| bench.workload(|project| generated::uber(project, axes));
        match word.split_once('=').map_or((word, None), |(name, path)| (name, Some(from_workspace(path)))) {
            ("uber8", None) => uber_8(&uber(8)),
            ("uber16", None) => uber_16(&uber(16)),
            ("uber20", None) => uber_20(&uber(20), &uber(16)),
            ("folders", None) => growth(&bench, "folders", generated::folders, 600),
            ("tree", None) => growth(&bench, "tree", generated::tree, 100),
            ("session", None) => requests::long_session(&uber(1)),
            ("fsr2", Some(checkout)) => fsr2(&bench.workload(|project| real::fsr2(project, &checkout))),
            ("community", Some(clone)) => {
                community(&bench.workload(|project| drop(real::community_at(project, &clone, 0, &[]))));
                history::community(&bench.workload(|_| ()), &clone);
            }
            ("editor", Some(clone)) => {
                editor::run(&bench.workload(|project| drop(real::community_at(project, &clone, 0, &[]))));
            }
            ("wicked", Some(clone)) => history::wicked(&bench.workload(|_| ()), &clone),
            #[cfg(feature = "remote")]
            ("remote", Some(checkout)) => remote::run(&bench, &checkout),
            _ => {
                eprintln!("{USAGE}");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}

fn fsr2(project: &Workload) {
    let baseline = ("baseline", baseline::seconds(project, 240, COMPILE));
    let check = project.cold("check", 7);
    faster("fsr2", "cold `build`", project.cold("build", 3), baseline);
    faster("fsr2", "cold `check`", check, baseline);
    for (case, text) in [("comment", "// edit @\n"), ("dead-code", "float Unused@() { return 1; }\n")] {
        let seconds = project.after_inserting("build", "ffx_fsr2_common.h", "#define FFX_FSR2_COMMON_H", text);
        faster("fsr2", &format!("`build` after a {case} edit"), seconds, baseline);
    }
    let one_compile = baseline.1 * threads() as f64 / baseline::compiles(project).len() as f64;
    faster("fsr2", "`build`, nothing changed", project.median("build", 15, |_| ()), ("one compile", one_compile));
    serial("fsr2", "cold `build`", project.serial_share("build"));
    let unread: String = (0..14).map(|axis| format!("UNREAD_{axis} = [0, 1], ")).collect();
    project.replace("kiln.toml", "axes = { ", &format!("axes = {{ {unread}"));
    beside("fsr2 + 14 unread axes", "cold `check`", project.cold("check", 7), ("fsr2", check));
}

fn community(project: &Workload) {
    let cold = project.cold("check", 7);
    faster("community", "cold `check`", cold, ("`dxc -P`", baseline::seconds(project, 256, PREPROCESS)));
    let seconds = project.after_inserting("check", "Common/SharedData.hlsli", "namespace SharedData", "// edit @\n");
    faster("community", "`check` after a comment", seconds, ("cold", cold));
    serial("community", "cold `check`", project.serial_share("check"));
    requests::one_of_community(project, cold);
}

fn uber_8(project: &Workload) {
    let (kiln, baseline) = (project.cold("build", 3), baseline::seconds(project, 256, COMPILE));
    faster("uber 8", "cold `build`", kiln, ("baseline", baseline));
}

fn uber_16(project: &Workload) {
    requests::one_of_uber_16(project);
    let (one, two) = (project.cold("check -j 1", 3), project.cold("check -j 2", 3));
    let cold = ("cold", if threads() == 2 { two } else { project.cold("check", 3) });
    faster("uber 16", "cold `check`", cold.1, ("`dxc -P`", baseline::seconds(project, 256, PREPROCESS)));
    faster("uber 16", "two threads", two, ("one thread", one));
    serial("uber 16", "cold `check`", project.serial_share("check"));
    faster("uber 16", "`check`, nothing changed", project.median("check", 7, |_| ()), cold);
    let in_library = |text| project.after_inserting("check", "lib0.hlsli", "float4 lib0_7(", text);
    faster("uber 16", "`check` after a comment", in_library("// edit @\n"), cold);
    let uncalled = in_library("float4 unused@(float4 v) { return MAD(v, v, 1); }\n");
    faster("uber 16", "`check` after adding an uncalled function", uncalled, cold);
    let condition = Vec::from_iter((0..6).map(|axis| format!("FEATURE_{axis}"))).join(" && ");
    project.replace("uber.hlsl", "    return color;", &format!("#if {condition}\n// rare\n#endif\n    return color;"));
    project.median("check", 1, |_| ());
    let rare = project.after_inserting("check", "uber.hlsl", "// rare", "    color += @;\n");
    faster("uber 16", "`check` after an edit that 1 in 64 take", rare, cold);
}

fn uber_20(project: &Workload, uber_16: &Workload) {
    let (seconds, memory) = project.cold_with_memory("check");
    beside("uber 20", "cold `check`", seconds, ("uber 16", uber_16.cold("check", 3)));
    size("uber 20", "peak memory", memory);
    size("uber 20", "cache size", Some(project.cache_bytes()));
}

/// Compares a workload with one of ten times its size, by processor time.
fn growth(bench: &Bench, kind: &str, generate: fn(&Workload, usize), count: usize) {
    let [small, large] = [count, 10 * count].map(|count| bench.workload(|project| generate(project, count)));
    let (name, baseline) = (format!("{kind} {}", 10 * count), format!("{kind} {count}"));
    for (case, is_cold) in [("cold `check`", true), ("`check`, nothing changed", false)] {
        let [small, large] = [&small, &large].map(|project| project.processor_time("check", is_cold));
        beside(&name, case, large, (&baseline, small));
    }
    size(&name, "peak memory", large.cold_with_memory("check").1);
}
