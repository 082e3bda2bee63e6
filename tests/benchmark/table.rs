//! The rows of the table in `docs/performance.md`.

pub fn time(seconds: f64) -> String {
    match seconds {
        ..1e-4 => format!("{:.0} ns", seconds * 1e9),
        ..1.0 => format!("{:.1} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.2} s"),
        _ => format!("{:.1} min", seconds / 60.0),
    }
}

/// The cells are Kiln's figure, what it is compared with, and their ratio.
pub fn row(workload: &str, case: &str, cells: [String; 3]) {
    println!("| {workload} | {case} | {} |", cells.join(" | "));
}

pub fn faster(workload: &str, case: &str, kiln: f64, (name, other): (&str, f64)) {
    row(workload, case, [time(kiln), format!("{name}, {}", time(other)), format!("{:.1}× faster", other / kiln)]);
}

pub fn beside(workload: &str, case: &str, kiln: f64, (name, other): (&str, f64)) {
    row(workload, case, [time(kiln), format!("{name}, {}", time(other)), format!("{:.2}× the time", kiln / other)]);
}

pub fn size(workload: &str, case: &str, bytes: Option<u64>) {
    let shown = bytes.map_or("not measured".into(), |bytes| format!("{:.2} GB", bytes as f64 / 1e9));
    row(workload, case, [shown, String::new(), String::new()]);
}

pub fn serial(workload: &str, case: &str, share: f64) {
    row(
        workload,
        &format!("serial share of a {case}"),
        [format!("{:.1}%", share * 100.0), String::new(), String::new()],
    );
}
