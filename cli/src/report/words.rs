//! Wording that the terminal and the page share. All of it is plain text.

use indicatif::HumanCount;
use serde_json::Value;

pub use crate::text::{list, plain};

pub const NO_BUILD: &str = "Binaries and compile times appear where the cache has a current build; run kiln build.";

/// The items of a list that the engine may have shortened.
pub fn items(value: &Value) -> &[Value] {
    list(&value["items"])
}

pub fn left_out(value: &Value) -> Option<String> {
    let (shown, total) = (items(value).len() as u64, value["total"].as_u64()?);
    (shown < total).then(|| format!("{shown} of {} shown", HumanCount(total)))
}

pub fn count(value: &Value) -> String {
    value.as_u64().map_or_else(|| "-".into(), |number| HumanCount(number).to_string())
}

pub fn duration(milliseconds: &Value) -> String {
    match milliseconds.as_u64() {
        None => "-".into(),
        Some(short @ ..1000) => format!("{short} ms"),
        Some(long) => format!("{:.1} s", long as f64 / 1000.0),
    }
}

pub fn title(name: &Value, target: &Value) -> String {
    plain(name) + &target.as_str().map(|target| format!(" for {target}")).unwrap_or_default()
}

pub fn condition(item: &Value) -> &str {
    item["condition"].as_str().filter(|condition| !condition.is_empty()).unwrap_or("always")
}

/// How many slices or binaries fixing the axis would save; a range where that depends on the value.
pub fn saves(effect: &Value) -> String {
    let [fewest, most] = [0, 1].map(|end| count(&effect["saves"][end]));
    if fewest == most { most } else { format!("{fewest} to {most}") }
}

pub fn is_ignored(axis: &Value) -> bool {
    axis["slices"]["changes_nothing"] == true
}

/// Says that an axis has no effect, or which of its values give the same result. Empty otherwise.
pub fn remark(axis: &Value) -> String {
    if is_ignored(axis) {
        return "ignored".into();
    }
    if axis["binaries"]["changes_nothing"] == true {
        return "changes no binary".into();
    }
    let same = items(&axis["values"]).iter().filter_map(|value| {
        let name = plain(&value["value"]);
        let in_source = value["slices"]["same_as"].as_str().map(|other| format!("{name} is the same as {other}"));
        in_source.or_else(|| Some(format!("{name} compiles like {}", value["binaries"]["same_as"].as_str()?)))
    });
    same.collect::<Vec<_>>().join("; ")
}

pub fn place(label: &Value) -> String {
    ["file", "line", "column"].map(|field| plain(&label[field])).join(":")
}

pub fn occurrence(occurrence: &Value) -> String {
    let (shader, when) = (title(&occurrence["shader"], &occurrence["target"]), condition(occurrence));
    format!("{shader}: {when} ({} of {})", count(&occurrence["count"]), count(&occurrence["total"]))
}
