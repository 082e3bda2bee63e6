//! A signature as an SVG of its four-column registers, or of its Vulkan locations.

use std::collections::BTreeSet;

use maud::{Markup, html};
use serde_json::Value;

use super::html::shortened;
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

pub fn picture(signature: &Value) -> Markup {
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
    html! {
        @if !cells.is_empty() { (svg(&cells[..cells.len().min(MOST_CELLS)])) }
        @if cells.len() > MOST_CELLS { p.cut { "This picture is cut after " (MOST_CELLS) " cells." } }
        @if !unpacked.is_empty() { p.note { "Outside the grid: " (shortened(&unpacked.join(", "))) } }
    }
}

fn svg(cells: &[Cell]) -> Markup {
    let rows: BTreeSet<Row> = cells.iter().map(|cell| cell.row).collect();
    let top = |row: Row| HEADER + HEIGHT * rows.range(..row).count() as u64;
    let has_streams = rows.iter().any(|row| row.stream > 0);
    let height = HEADER + HEIGHT * rows.len() as u64;
    html! {
        svg width=(MARGIN + 4 * WIDTH) height=(height) role="img" aria-label="Signature grid" {
            @for (column, name) in (0..).zip(['x', 'y', 'z', 'w']) {
                text.edge x=(MARGIN + column * WIDTH + WIDTH / 2) y="10" { (name) }
            }
            @for &row in &rows {
                text.edge x="11" y=(top(row) + 14) {
                    @if has_streams { (row.stream) ":" }
                    (row.number)
                }
                rect.free x=(MARGIN) y=(top(row)) width=(4 * WIDTH - 2) height=(HEIGHT - 2) rx="3" {}
            }
            @for cell in cells { (labelled_box(cell, top(cell.row))) }
        }
    }
}

fn labelled_box(cell: &Cell, y: u64) -> Markup {
    let x = MARGIN + cell.first * WIDTH;
    let width = cell.columns * WIDTH - 2;
    // The colour goes by the name, so that a semantic keeps it from one picture to the next.
    let colour = cell.name.bytes().map(u64::from).sum::<u64>() % COLOURS;
    let room = (width / CHARACTER_WIDTH) as usize;
    let is_long = cell.name.chars().count() > room;
    let label = if is_long { cell.name.chars().take(room - 1).chain(['…']).collect() } else { cell.name.clone() };
    html! {
        g {
            title { (shortened(&cell.name)) " " (shortened(&cell.detail)) }
            rect class={ "c" (colour) } x=(x) y=(y) width=(width) height=(HEIGHT - 2) rx="3" {}
            text x=(x + width / 2) y=(y + 14) { (label) }
        }
    }
}
