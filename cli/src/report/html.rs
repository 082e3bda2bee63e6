//! The pieces that the page is made of. All text from a project passes through [`escape`].

use serde_json::Value;

use super::words::{self, plain};

/// Characters of one piece of text. A source line or a macro's value can be of any length.
const LONGEST_TEXT: usize = 4000;

pub fn escape(text: &str) -> String {
    let end = text.char_indices().nth(LONGEST_TEXT).map_or(text.len(), |(end, _)| end);
    html_escape::encode_quoted_attribute(&text[..end]).into_owned() + if end < text.len() { "… (cut)" } else { "" }
}

pub fn escaped(value: &Value) -> String {
    escape(&plain(value))
}

/// The cells are HTML. A heading that starts with `#` is that of a column of numbers.
pub fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let class = |heading: &str| if heading.starts_with('#') { " class=n" } else { "" };
    let row = |cells: Vec<String>| {
        let cells = cells.iter().zip(head).map(|(cell, heading)| format!("<td{}>{cell}", class(heading)));
        format!("<tr>{}\n", cells.collect::<String>())
    };
    let headings = head.iter().map(|heading| format!("<th{}>{}", class(heading), heading.trim_start_matches('#')));
    let (headings, rows): (String, String) = (headings.collect(), rows.map(row).collect());
    format!("<div class=scroll><table><tr>{headings}\n{rows}</table></div>")
}

/// Bars that lie over one another, each with its class, as shares of `whole`.
pub fn bars(parts: &[(&str, &Value)], whole: &Value) -> String {
    let whole = whole.as_f64().unwrap_or(0.0).max(1.0);
    let bar = |(class, part): &(&str, &Value)| {
        Some(format!("<i class={class} style=\"width:{:.1}%\"></i>", 100.0 * part.as_f64()? / whole))
    };
    format!("<span class=bar>{}</span>", parts.iter().filter_map(bar).collect::<String>())
}

pub fn cut_note(list: &Value) -> String {
    let note = |cut| format!("<p class=cut>This list is cut: {cut}. Narrow the report with --shader or --where.</p>");
    words::left_out(list).map(note).unwrap_or_default()
}
