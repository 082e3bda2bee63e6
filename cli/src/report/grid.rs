//! A signature as an SVG of its four-column registers, or of its Vulkan locations.

use std::collections::BTreeSet;

use serde_json::Value;

use super::html::escape;
use super::words::{list, plain};

const MARGIN: u64 = 26;
const HEADER: u64 = 16;
const WIDTH: u64 = 56;
const HEIGHT: u64 = 22;
/// Of the font that `page.css` gives cells.
const CHARACTER_WIDTH: u64 = 6;
const COLOURS: u64 = 6;
const MOST_CELLS: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    stream: u64,
    /// The register, or the Vulkan location.
    number: u64,
}

/// A run of columns in one row.
struct Cell {
    row: Row,
    first: u64,
    columns: u64,
    name: String,
    detail: String,
}

pub fn picture(signature: &Value) -> String {
    let (mut cells, mut unpacked) = (Vec::new(), Vec::new());
    for item in list(&signature["elements"]).iter().chain(list(&signature["variables"])) {
        let number = |field: &str| item[field].as_u64();
        let semantic = plain(if item["semantic"].is_null() { &item["built_in"] } else { &item["semantic"] });
        let Some(start) = number("start_row").or(number("location")) else {
            unpacked.push(semantic);
            continue;
        };
        let (first, columns) = (number("start_col").unwrap_or(0), number("cols").unwrap_or(4).clamp(1, 4));
        let mode = item["interpolation"].as_str().filter(|mode| *mode != "undefined").unwrap_or_default();
        cells.extend((0..number("rows").unwrap_or(1)).take(MOST_CELLS + 1).map(|row| Cell {
            row: Row { stream: number("stream").unwrap_or(0), number: start + row },
            first,
            columns,
            name: item["indices"].get(row as usize).map_or(semantic.clone(), |index| format!("{semantic}{index}")),
            detail: format!("{} {mode}", plain(&item["type"])),
        }));
    }
    let mut html = svg(&cells[..cells.len().min(MOST_CELLS)]);
    if cells.len() > MOST_CELLS {
        html += &format!("<p class=cut>This picture is cut after {MOST_CELLS} cells.</p>");
    }
    if !unpacked.is_empty() {
        html += &format!("<p class=note>Outside the grid: {}</p>", escape(&unpacked.join(", ")));
    }
    html
}

fn svg(cells: &[Cell]) -> String {
    let rows: BTreeSet<Row> = cells.iter().map(|cell| cell.row).collect();
    if rows.is_empty() {
        return String::new();
    }
    let top = |row: Row| HEADER + HEIGHT * rows.range(..row).count() as u64;
    let (width, height) = (MARGIN + 4 * WIDTH, HEADER + HEIGHT * rows.len() as u64);
    let mut svg = format!("<svg width={width} height={height} role=img aria-label=\"Signature grid\">");
    for (column, name) in (0..).zip(['x', 'y', 'z', 'w']) {
        svg += &format!("<text class=edge x={} y=10>{name}</text>", MARGIN + column * WIDTH + WIDTH / 2);
    }
    let has_streams = rows.iter().any(|row| row.stream > 0);
    for &row in &rows {
        let (y, label) =
            (top(row), if has_streams { format!("{}:{}", row.stream, row.number) } else { row.number.to_string() });
        svg += &format!("<text class=edge x=11 y={}>{label}</text>", y + 14);
        svg += &format!("<rect class=free x={MARGIN} y={y} width={} height={} rx=3 />", 4 * WIDTH - 2, HEIGHT - 2);
    }
    for cell in cells {
        let (x, y, width) = (MARGIN + cell.first * WIDTH, top(cell.row), cell.columns * WIDTH - 2);
        // By name, so that a semantic keeps its colour from one picture to the next.
        let colour = cell.name.bytes().map(u64::from).sum::<u64>() % COLOURS;
        let room = (width / CHARACTER_WIDTH) as usize;
        let is_long = cell.name.chars().count() > room;
        let label = if is_long { cell.name.chars().take(room - 1).chain(['…']).collect() } else { cell.name.clone() };
        svg += &format!(
            "<g><title>{} {}</title><rect class=c{colour} x={x} y={y} width={width} height={} rx=3 />\
             <text x={} y={}>{}</text></g>",
            escape(&cell.name),
            escape(&cell.detail),
            HEIGHT - 2,
            x + width / 2,
            y + 14,
            escape(&label),
        );
    }
    svg + "</svg>"
}
