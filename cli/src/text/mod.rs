//! Reflection for people: signatures as grids, the rest as tables.

mod grid;

use grid::grids;
use serde_json::Value;

const SIGNATURES: [&str; 3] = ["inputs", "outputs", "patch_constants"];

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "-".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(" "),
        Value::Object(fields) => {
            let given = fields.iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| format!("{name}={}", plain(value))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

/// What `kiln reflect` or `kiln inspect` found.
pub fn report(report: &Value) -> String {
    let mut text = String::new();
    for (name, value) in report.as_object().into_iter().flatten() {
        let items = list(value);
        let title = name.replace('_', " ");
        text += &match value {
            Value::Null | Value::Bool(false) => continue,
            Value::Array(items) if items.is_empty() => continue,
            _ if SIGNATURES.contains(&name.as_str()) && items[0].get("stream").is_some() => grids(&title, items),
            _ if name == "sources" => {
                items.iter().map(|file| format!("\n--- {}\n{}\n", plain(&file["name"]), plain(&file["text"]))).collect()
            }
            _ if name == "binaries" || name == "entries" => items
                .iter()
                .enumerate()
                .map(|(index, item)| format!("\n=== {title}[{index}]\n{}", self::report(item)))
                .collect(),
            Value::Object(_) if name == "vulkan" => self::report(value),
            _ if items.first().is_some_and(Value::is_object) => format!("\n{title}:\n{}\n", table(&object_rows(items))),
            _ => format!("{title}: {}\n", plain(value)),
        };
    }
    text.replace("\n\n\n", "\n\n").replace(|c: char| c.is_control() && !c.is_whitespace(), "\u{fffd}")
}

fn object_rows(items: &[Value]) -> Vec<Vec<String>> {
    let names = items[0].as_object().into_iter().flatten().map(|(name, _)| name);
    let names: Vec<&String> = names.filter(|name| items.iter().any(|item| !item[name].is_null())).collect();
    let rows = items.iter().map(|item| names.iter().map(|name| plain(&item[name])).collect());
    [names.iter().map(|name| name.to_string()).collect()].into_iter().chain(rows).collect()
}

/// Left-aligned columns, indented.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    // `format!` panics on a width above 65,535, and a macro's value can be longer.
    let padded = |(cell, width): (&String, &usize)| format!("  {cell}{}", " ".repeat(width - cell.chars().count()));
    let line = |row: &Vec<String>| row.iter().zip(&widths).map(padded).collect::<String>();
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_may_be_of_any_width() {
        let long = "x".repeat(70_000);
        let rows = [vec![long.clone(), "1".into()], vec!["é".into(), "2".into()]];
        assert_eq!(table(&rows), format!("  {long}  1\n  é{}  2\n", " ".repeat(69_999)));
    }
}
