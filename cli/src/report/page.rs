//! The page's frame. It has no script and loads nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::Value;

use super::html::{bars, cut_note, shortened, table, text};
use super::sections;
use super::words::{self, count, duration, items, list};

/// This is the only text on the page that is not escaped.
const STYLE: PreEscaped<&str> = PreEscaped(include_str!("page.css"));
/// With more shaders than this, each starts closed.
const MOST_OPEN: usize = 4;
const MOST_OCCURRENCES: usize = 12;

pub fn page(report: &Value) -> String {
    let shaders = list(&report["shaders"]);
    let binaries = json_sum(shaders, "binaries");
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width,initial-scale=1";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
            title { "Shaderkiln report" }
            style { (STYLE) }
            header {
                h1 { "Shaderkiln report" }
                div.figures {
                    div { b { (count(&report["permutations"])) } "permutations" }
                    div { b { (count(&report["slices"])) } "distinct slices" }
                    div { b { (count(&binaries)) } "binaries" }
                    div { b { (duration(&json_sum(shaders, "compile_milliseconds"))) } "compile time" }
                    div { b { (count(&report["failed"])) } "failed" }
                }
            }
            section.card {
                (overview(shaders))
                @if binaries.is_null() { p.note { (words::NO_BUILD) } }
            }
            (diagnostics(&report["diagnostics"]))
            @for (id, each) in shaders.iter().enumerate() { (shader(id, each, shaders.len() <= MOST_OPEN)) }
        }
        "\n"
    };
    page.into_string()
}

/// The sum of a field over all shaders. Null if any shader lacks it.
fn json_sum(shaders: &[Value], field: &str) -> Value {
    shaders.iter().map(|shader| shader[field].as_u64()).sum::<Option<u64>>().into()
}

fn title(shader: &Value) -> String {
    shortened(&words::title(&shader["name"], &shader["target"]))
}

fn overview(shaders: &[Value]) -> Markup {
    let headings = html! {
        th { "Shader" }
        th.n { "Permutations" }
        th.n { "Slices" }
        th.n { "Binaries" }
        th { "Share distinct" }
        th.n { "Compile time" }
        th { "Ignored axes" }
    };
    table(headings, shaders.iter().enumerate().map(|(id, shader)| overview_row(id, shader)))
}

fn overview_row(id: usize, shader: &Value) -> Markup {
    let ignored: Vec<&Value> = list(&shader["axes"]).iter().filter(|axis| words::is_ignored(axis)).collect();
    html! {
        td { a href={ "#s" (id) } { (title(shader)) } }
        td.n { (count(&shader["permutations"])) }
        td.n { (count(&shader["slices"])) }
        td.n { (count(&shader["binaries"])) }
        td { (bars(&[("light", &shader["slices"]), ("solid", &shader["binaries"])], &shader["permutations"])) }
        td.n { (duration(&shader["compile_milliseconds"])) }
        td {
            @for axis in &ignored { code.tag { (text(&axis["name"])) } " " }
            @if ignored.is_empty() { span.note { "none" } }
        }
    }
}

fn shader(id: usize, shader: &Value, is_open: bool) -> Markup {
    html! {
        details.card open[is_open] {
            summary {
                h2 { (title(shader)) }
                span.note { (text(&shader["file"])) " · " (text(&shader["stage"])) }
            }
            div id={ "s" (id) } { (sections::all(shader)) }
        }
    }
}

fn diagnostics(all: &Value) -> Markup {
    html! {
        @if !items(all).is_empty() {
            details.card open {
                summary { h2 { "Diagnostics" } span.note { (count(&all["total"])) } }
                @for each in items(all) { (diagnostic(each)) }
                (cut_note(all))
            }
        }
    }
}

fn diagnostic(diagnostic: &Value) -> Markup {
    let severity = if diagnostic["severity"] == "error" { "error" } else { "warning" };
    let occurrences = list(&diagnostic["occurrences"]);
    html! {
        details.finding {
            summary {
                b class=(severity) { (severity) }
                " " (text(&diagnostic["message"])) " "
                span.note { (text(&diagnostic["name"])) }
                @for occurrence in occurrences.iter().take(MOST_OCCURRENCES) {
                    code.where { (shortened(&words::occurrence(occurrence))) }
                }
                @if occurrences.len() > MOST_OCCURRENCES {
                    code.where { "and " (occurrences.len() - MOST_OCCURRENCES) " more" }
                }
            }
            @for label in list(&diagnostic["labels"]) {
                p.note { (shortened(&words::place(label))) " " (text(&label["message"])) }
                pre { (text(&label["text"])) }
            }
            @for help in list(&diagnostic["help"]) { p { "Help: " (text(help)) } }
            @if let Some(first) = occurrences.first() { pre { (text(&first["reproduce"])) } }
        }
    }
}
