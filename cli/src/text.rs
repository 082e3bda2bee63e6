//! Reflection for people: signatures as grids, the rest as tables.

use std::collections::BTreeMap;

use serde_json::Value;

const SIGNATURES: [&str; 3] = ["inputs", "outputs", "patch_constants"];

fn list<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().map_or(&[], Vec::as_slice)
}

fn plain(value: &Value) -> String {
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
        let items = list(report, name);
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
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").collect()
}

/// A run of columns in one row.
struct Cell {
    first: usize,
    columns: usize,
    name: String,
    detail: String,
}

/// One grid per stream, from Kiln's elements or a container's records.
fn grids(title: &str, items: &[Value]) -> String {
    let mut streams: BTreeMap<u64, BTreeMap<u64, Vec<Cell>>> = BTreeMap::new();
    let mut unpacked = String::new();
    for item in items {
        let number = |field: &str| item[field].as_u64();
        let mask = number("mask").unwrap_or(1) & 15;
        let first = number("start_col").unwrap_or(mask.trailing_zeros().into()) as usize;
        let columns = number("cols").unwrap_or(mask.count_ones().into()) as usize;
        let mode = item["interpolation"].as_str().filter(|mode| *mode != "undefined").map(|mode| format!(" {mode}"));
        let detail = plain(&item["type"]) + &mode.unwrap_or_default();
        for (row, index) in (0..).zip(item.get("index").map_or(list(item, "indices"), std::slice::from_ref)) {
            let name = format!("{}{index}", plain(&item["semantic"]));
            match number("start_row").or(number("register")).filter(|_| columns > 0 && first + columns <= 4) {
                Some(start) => {
                    let cells =
                        streams.entry(number("stream").unwrap_or(0)).or_default().entry(start + row).or_default();
                    cells.push(Cell { first, columns, name, detail: detail.clone() });
                }
                None => unpacked += &format!("  not packed: {name} ({detail})\n"),
            }
        }
    }
    let grids = streams.iter().map(
        |(stream, rows)| if streams.len() > 1 { format!("  stream {stream}\n") } else { String::new() } + &grid(rows),
    );
    format!("\n{title}:\n{}{unpacked}\n", grids.collect::<String>())
}

fn grid(rows: &BTreeMap<u64, Vec<Cell>>) -> String {
    let width = rows
        .values()
        .flatten()
        .map(|cell| (cell.name.chars().count() + 3).div_ceil(cell.columns))
        .max()
        .unwrap_or(0)
        .clamp(8, 80);
    let mut text =
        format!("     {}", ['x', 'y', 'z', 'w'].map(|column| format!("  {column:pad$}", pad = width - 2)).concat())
            .trim_end()
            .to_owned()
            + "\n";
    for (row, cells) in rows {
        let (mut column, mut details) = (0, Vec::new());
        text += &format!("  {row:2} ");
        while column < 4 {
            let cell = cells.iter().find(|cell| cell.first == column);
            let (name, columns) = cell.map_or((".", 1), |cell| (&cell.name, cell.columns));
            text += &format!("| {name:pad$}", pad = width * columns - 2);
            details.extend(cell.map(|cell| cell.detail.as_str()));
            column += columns;
        }
        details.dedup();
        text += &format!("| {}\n", details.join(", "));
    }
    text
}
