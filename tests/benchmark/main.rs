//! Times Kiln beside its baseline, one compiler process per permutation, on the same threads and the same DXC.
//!
//! `cargo bench -- WORKLOAD.py CORPUS [ROW...]`; `docs/performance.md` describes the method.

#![allow(clippy::unwrap_used, reason = "a failed step should end the benchmark")]

#[path = "../dxc/driver.rs"]
mod driver;
#[cfg(feature = "remote")]
mod remote;
mod workload;

use std::process::ExitCode;

use workload::{Bench, Workload};

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().collect();
    // A copy of this program stands in for the `dxc` executable.
    if std::path::Path::new(&words[0]).file_stem().is_some_and(|name| name == "dxc") {
        return driver::run(&words[1..]);
    }
    let words: Vec<&str> = words[1..].iter().map(String::as_str).filter(|word| *word != "--bench").collect();
    let [generator, corpus, only @ ..] = words.as_slice() else {
        eprintln!(
            "usage: cargo bench -- WORKLOAD.py CORPUS [fsr2] [uber8] [uber16] [uber20] [folders] [tree] [remote]"
        );
        return ExitCode::FAILURE;
    };
    let bench = Bench::new(generator);
    let wants = |name| only.is_empty() || only.contains(&name);
    println!("| Workload | Case | Kiln | Compared with | Ratio | Target |\n|---|---|---|---|---|---|");
    if wants("fsr2") {
        fsr2(&bench.workload("fsr2", corpus));
    }
    if wants("uber8") {
        let uber = bench.workload("uber", "8");
        let (kiln, baseline) = (uber.cold("build", 3), uber.baseline(256, &[]));
        faster("uber 8", "cold `build`", kiln, ("baseline", baseline), 1.5);
    }
    if wants("uber16") || wants("uber20") {
        let cold = uber_16(&bench.workload("uber", "16"));
        if wants("uber20") {
            uber_20(&bench.workload("uber", "20"), cold);
        }
    }
    if wants("folders") {
        growth(&bench, "folders", 600);
    }
    if wants("tree") {
        growth(&bench, "tree", 100);
    }
    #[cfg(feature = "remote")]
    if wants("remote") {
        remote::run(&bench, corpus);
    }
    ExitCode::SUCCESS
}

fn time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", seconds * 1000.0) } else { format!("{seconds:.2} s") }
}

fn row(workload: &str, case: &str, cells: [String; 4], holds: bool) {
    println!("| {workload} | {case} | {}{} |", cells.join(" | "), if holds { "" } else { " (missed)" });
}

fn faster(workload: &str, case: &str, kiln: f64, (name, other): (&str, f64), target: f64) {
    let cells =
        [time(kiln), format!("{name}, {}", time(other)), format!("{:.2}× faster", other / kiln), format!("{target}×")];
    row(workload, case, cells, other / kiln >= target);
}

fn at_most(workload: &str, case: &str, kiln: f64, (name, other): (&str, f64), target: f64) {
    let cells = [
        time(kiln),
        format!("{name}, {}", time(other)),
        format!("{:.2}× the time", kiln / other),
        format!("at most {target}×"),
    ];
    row(workload, case, cells, kiln / other <= target);
}

fn fsr2(project: &Workload) {
    let baseline = ("baseline", project.baseline(240, &[]));
    let check = project.cold("check", 7);
    faster("fsr2", "cold `build`", project.cold("build", 3), baseline, 10.0);
    faster("fsr2", "cold `check`", check, baseline, 300.0);
    for (case, text) in [("comment", "// edit N\n"), ("dead-code", "float UnusedN() { return 1; }\n")] {
        let edit = |run: usize| {
            project.insert("ffx_fsr2_common.h", "#define FFX_FSR2_COMMON_H", &text.replace('N', &run.to_string()))
        };
        faster("fsr2", &format!("`build` after a {case} edit"), project.median("build", 7, edit), baseline, 300.0);
    }
    let one_compile = baseline.1 * project.threads() as f64 / project.permutations() as f64;
    faster("fsr2", "`build`, nothing changed", project.median("build", 15, |_| ()), ("one compile", one_compile), 6.0);
    project.add_unread_axes(14);
    at_most("fsr2 + 14 unread axes", "cold `check`", project.cold("check", 7), ("fsr2", check), 2.0);
}

/// Returns the time of a cold check.
fn uber_16(project: &Workload) -> f64 {
    let (one, two) = (project.cold("check -j 1", 3), project.cold("check -j 2", 3));
    let cold = if project.threads() == 2 { two } else { project.cold("check", 3) };
    faster("uber 16", "cold `check`", cold, ("`dxc -P`", project.baseline(256, &["-P", "-Fi"])), 100.0);
    faster("uber 16", "`check`, nothing changed", project.median("check", 7, |_| ()), ("cold", cold), 50.0);
    faster("uber 16", "two threads", two, ("one thread", one), 1.7);
    cold
}

fn uber_20(project: &Workload, uber_16: f64) {
    let (seconds, memory) = project.cold_with_memory("check");
    at_most("uber 20", "cold `check`", seconds, ("uber 16", uber_16), 20.0);
    size("uber 20", "peak memory", memory, 1.5);
    size("uber 20", "cache size", Some(project.cache_bytes()), 1.0);
}

/// Compares a workload with one of ten times its size, by processor time.
fn growth(bench: &Bench, kind: &str, count: usize) {
    let [small, large] = [count, 10 * count].map(|count| bench.workload(kind, &count.to_string()));
    let (name, baseline) = (format!("{kind} {}", 10 * count), format!("{kind} {count}"));
    for (case, is_cold) in [("cold `check`", true), ("`check`, nothing changed", false)] {
        let [small, large] = [&small, &large].map(|project| project.processor_time("check", is_cold));
        at_most(&name, case, large, (&baseline, small), 13.0);
    }
    size(&name, "peak memory", large.cold_with_memory("check").1, 0.5);
}

fn size(workload: &str, case: &str, bytes: Option<u64>, most_gigabytes: f64) {
    let gigabytes = bytes.map(|bytes| bytes as f64 / 1e9);
    let shown = gigabytes.map_or("not measured".into(), |gigabytes| format!("{gigabytes:.2} GB"));
    let cells = [shown, String::new(), String::new(), format!("at most {most_gigabytes} GB")];
    row(workload, case, cells, gigabytes.is_none_or(|size| size <= most_gigabytes));
}
