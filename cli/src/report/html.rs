//! The pieces that the page is made of. Maud escapes every string that is put into its markup.

use maud::{Markup, html};
use serde_json::Value;

use super::words::{self, plain};

/// Characters of one piece of text. A source line or a macro's value can be of any length.
const LONGEST_TEXT: usize = 4000;

/// Text from a project, cut if it is too long to show.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}… (cut)", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn text(value: &Value) -> String {
    shortened(&plain(value))
}

/// The class `n` marks the headings and the cells of a column of numbers.
pub fn table(headings: Markup, rows: impl Iterator<Item = Markup>) -> Markup {
    html! {
        div.scroll {
            table {
                tr { (headings) }
                @for cells in rows { tr { (cells) } }
            }
        }
    }
}

/// Bars that lie over one another, each with its class, as shares of `whole`.
pub fn bars(parts: &[(&str, &Value)], whole: &Value) -> Markup {
    let whole = whole.as_f64().unwrap_or(0.0).max(1.0);
    html! {
        span.bar {
            @for (class, part) in parts {
                @if let Some(part) = part.as_f64() {
                    i class=(class) style=(format!("width:{:.1}%", 100.0 * part / whole)) {}
                }
            }
        }
    }
}

pub fn cut_note(list: &Value) -> Markup {
    html! {
        @if let Some(cut) = words::left_out(list) {
            p.cut { "This list is cut: " (cut) ". Narrow the report with --shader or --where." }
        }
    }
}
