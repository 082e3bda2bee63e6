//! Signatures drawn as their four-column registers.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{list, plain};

/// A run of columns in one row.
struct Cell {
    first: usize,
    columns: usize,
    name: String,
    detail: String,
}

/// One grid per stream, from Kiln's elements or a container's records.
pub(super) fn grids(title: &str, items: &[Value]) -> String {
    let mut streams: BTreeMap<u64, BTreeMap<u64, Vec<Cell>>> = BTreeMap::new();
    let mut unpacked = String::new();
    for item in items {
        let number = |field: &str| item[field].as_u64();
        let mask = number("mask").unwrap_or(1) & 15;
        let first = number("start_col").unwrap_or(mask.trailing_zeros().into()) as usize;
        let columns = number("cols").unwrap_or(mask.count_ones().into()) as usize;
        let mode = item["interpolation"].as_str().filter(|mode| *mode != "undefined").map(|mode| format!(" {mode}"));
        let detail = plain(&item["type"]) + &mode.unwrap_or_default();
        for (row, index) in (0..).zip(item.get("index").map_or(list(&item["indices"]), std::slice::from_ref)) {
            let name = format!("{}{index}", plain(&item["semantic"]));
            match number("start_row").or(number("register")) {
                Some(start) if columns > 0 && first + columns <= 4 => {
                    let cells =
                        streams.entry(number("stream").unwrap_or(0)).or_default().entry(start + row).or_default();
                    cells.push(Cell { first, columns, name, detail: detail.clone() });
                }
                _ => unpacked += &format!("  not packed: {name} ({detail})\n"),
            }
        }
    }
    let mut text = format!("\n{title}:\n");
    for (stream, rows) in &streams {
        if streams.len() > 1 {
            text += &format!("  stream {stream}\n");
        }
        text += &grid(rows);
    }
    text + &unpacked + "\n"
}

fn grid(rows: &BTreeMap<u64, Vec<Cell>>) -> String {
    let widths = rows.values().flatten().map(|cell| (cell.name.chars().count() + 3).div_ceil(cell.columns));
    let width = widths.max().unwrap_or(0).clamp(8, 80);
    let heading = ['x', 'y', 'z', 'w'].map(|column| format!("  {column:pad$}", pad = width - 2)).concat();
    let mut text = format!("     {}\n", heading.trim_end());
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
