//! The rows of the table in `docs/performance.md`.

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-4 => format!("{:.0} ns", seconds * 1e9),
        ..1.0 => format!("{:.1} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.2} s"),
        _ => format!("{:.1} min", seconds / 60.0),
    }
}

pub fn row(workload: &str, case: &str, cells: [String; 4], holds: bool) {
    println!("| {workload} | {case} | {}{} |", cells.join(" | "), if holds { "" } else { " (missed)" });
}

pub fn faster(workload: &str, case: &str, kiln: f64, (name, other): (&str, f64), target: f64) {
    let cells =
        [time(kiln), format!("{name}, {}", time(other)), format!("{:.2}× faster", other / kiln), format!("{target}×")];
    row(workload, case, cells, other / kiln >= target);
}

pub fn at_most(workload: &str, case: &str, kiln: f64, (name, other): (&str, f64), target: f64) {
    let cells = [
        time(kiln),
        format!("{name}, {}", time(other)),
        format!("{:.2}× the time", kiln / other),
        format!("at most {target}×"),
    ];
    row(workload, case, cells, kiln / other <= target);
}

pub fn size(workload: &str, case: &str, bytes: Option<u64>, most_gigabytes: f64) {
    let gigabytes = bytes.map(|bytes| bytes as f64 / 1e9);
    let shown = gigabytes.map_or("not measured".into(), |gigabytes| format!("{gigabytes:.2} GB"));
    let cells = [shown, String::new(), String::new(), format!("at most {most_gigabytes} GB")];
    row(workload, case, cells, gigabytes.is_none_or(|size| size <= most_gigabytes));
}

pub fn serial(workload: &str, case: &str, share: f64) {
    let cells = [format!("{:.1}%", share * 100.0), String::new(), String::new(), "under 3%".into()];
    row(workload, &format!("serial share of a {case}"), cells, share < 0.03);
}
