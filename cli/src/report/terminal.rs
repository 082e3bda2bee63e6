//! The report's figures as tables.

use serde_json::Value;

use super::words::{self, count, duration, items, list, plain};
use crate::text::table;

const MOST_COMPILES: usize = 3;

pub fn text(report: &Value) -> String {
    let shaders = list(&report["shaders"]);
    let rows = shaders.iter().map(|shader| {
        let [permutations, slices, binaries] = ["permutations", "slices", "binaries"].map(|name| count(&shader[name]));
        let title = words::title(&shader["name"], &shader["target"]);
        vec![title, permutations, slices, binaries, duration(&shader["compile_milliseconds"])]
    });
    let mut text = headed(&["shader", "permutations", "slices", "binaries", "compile time"], rows);
    text.extend(shaders.iter().filter(|shader| !list(&shader["axes"]).is_empty()).map(shader));
    text.extend(items(&report["diagnostics"]).iter().map(diagnostic));
    text.extend(words::left_out(&report["diagnostics"]).map(|cut| format!("\ndiagnostics: {cut}\n")));
    if shaders.iter().any(|shader| shader["binaries"].is_null()) {
        text += &format!("\n{}\n", words::NO_BUILD);
    }
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

fn headed(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    table(&[head.iter().map(ToString::to_string).collect()].into_iter().chain(rows).collect::<Vec<_>>())
}

fn shader(shader: &Value) -> String {
    let rows = list(&shader["axes"]).iter().map(|axis| {
        let [slices, binaries] = ["slices", "binaries"].map(|name| words::saves(&axis[name]));
        vec![plain(&axis["name"]), count(&axis["values"]["total"]), slices, binaries, words::remark(axis)]
    });
    let axes = headed(&["if fixed", "values", "slices saved", "binaries saved"], rows);
    let slowest = items(&shader["slowest"]).iter().take(MOST_COMPILES);
    let slowest: String =
        slowest.map(|it| format!("  slow: {} for {}\n", duration(&it["milliseconds"]), words::condition(it))).collect();
    format!("\n{}\n{axes}{slowest}", words::title(&shader["name"], &shader["target"]))
}

fn diagnostic(diagnostic: &Value) -> String {
    let [severity, name, message] = ["severity", "name", "message"].map(|field| plain(&diagnostic[field]));
    let place = list(&diagnostic["labels"]).first().map(words::place);
    let lines = place.into_iter().chain(list(&diagnostic["occurrences"]).iter().map(words::occurrence));
    format!("\n{severity}[{name}]: {message}\n{}", lines.map(|line| format!("  {line}\n")).collect::<String>())
}
