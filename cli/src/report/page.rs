//! The page's frame. It has no script and loads nothing.

use serde_json::Value;

use super::html::{bars, cut_note, escape, escaped, table};
use super::sections;
use super::words::{self, count, duration, items, list};

const STYLE: &str = include_str!("page.css");
/// With more shaders than this, each starts closed.
const MOST_OPEN: usize = 4;
const MOST_OCCURRENCES: usize = 12;

pub fn page(report: &Value) -> String {
    let shaders = list(&report["shaders"]);
    let sum = |field| json_sum(shaders, field);
    let figures = [
        (count(&report["permutations"]), "permutations"),
        (count(&report["slices"]), "distinct slices"),
        (count(&sum("binaries")), "binaries"),
        (duration(&sum("compile_milliseconds")), "compile time"),
        (count(&report["failed"]), "failed"),
    ];
    let figures = figures.map(|(figure, name)| format!("<div><b>{figure}</b>{name}</div>")).concat();
    let hint = if sum("binaries").is_null() { format!("<p class=note>{}</p>", words::NO_BUILD) } else { String::new() };
    let details: String = (0..).zip(shaders).map(|(id, it)| shader(id, it, shaders.len() <= MOST_OPEN)).collect();
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8>\n\
         <meta name=viewport content=\"width=device-width,initial-scale=1\">\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Shaderkiln report</title>\n<style>\n{STYLE}</style>\n\
         <header><h1>Shaderkiln report</h1><div class=figures>{figures}</div></header>\n\
         <section class=card>{}{hint}</section>\n{}{details}</html>\n",
        overview(shaders),
        diagnostics(&report["diagnostics"]),
    )
}

/// The sum of a field over all shaders. Null if any shader lacks it.
fn json_sum(shaders: &[Value], field: &str) -> Value {
    shaders.iter().map(|shader| shader[field].as_u64()).sum::<Option<u64>>().into()
}

fn overview(shaders: &[Value]) -> String {
    let row = |(id, shader): (usize, &Value)| {
        let ignored = list(&shader["axes"]).iter().filter(|axis| words::is_ignored(axis));
        let ignored: String =
            ignored.map(|axis| format!("<code class=tag>{}</code> ", escaped(&axis["name"]))).collect();
        vec![
            format!("<a href=#s{id}>{}</a>", escape(&words::title(&shader["name"], &shader["target"]))),
            count(&shader["permutations"]),
            count(&shader["slices"]),
            count(&shader["binaries"]),
            bars(&[("light", &shader["slices"]), ("solid", &shader["binaries"])], &shader["permutations"]),
            duration(&shader["compile_milliseconds"]),
            if ignored.is_empty() { "<span class=note>none</span>".into() } else { ignored },
        ]
    };
    let head = ["Shader", "#Permutations", "#Slices", "#Binaries", "Share distinct", "#Compile time", "Ignored axes"];
    table(&head, shaders.iter().enumerate().map(row))
}

fn shader(id: usize, shader: &Value, is_open: bool) -> String {
    format!(
        "<details class=card{}><summary><h2>{}</h2><span class=note>{} · {}</span></summary>\n\
         <div id=s{id}>{}</div></details>\n",
        if is_open { " open" } else { "" },
        escape(&words::title(&shader["name"], &shader["target"])),
        escaped(&shader["file"]),
        escaped(&shader["stage"]),
        sections::all(shader),
    )
}

fn diagnostics(all: &Value) -> String {
    if items(all).is_empty() {
        return String::new();
    }
    let (total, listed) = (count(&all["total"]), items(all).iter().map(diagnostic).collect::<String>());
    format!(
        "<details class=card open><summary><h2>Diagnostics</h2><span class=note>{total}</span></summary>\
         {listed}{}</details>\n",
        cut_note(all)
    )
}

fn diagnostic(diagnostic: &Value) -> String {
    let class = if diagnostic["severity"] == "error" { "error" } else { "warning" };
    let labels = list(&diagnostic["labels"]).iter().map(|label| {
        let [place, message, text] =
            [escape(&words::place(label)), escaped(&label["message"]), escaped(&label["text"])];
        format!("<p class=note>{place} {message}</p><pre>{text}</pre>")
    });
    let help = list(&diagnostic["help"]).iter().map(|help| format!("<p>Help: {}</p>", escaped(help)));
    let occurrences = list(&diagnostic["occurrences"]);
    let reproduce = occurrences.first().map(|first| format!("<pre>{}</pre>", escaped(&first["reproduce"])));
    let shown = occurrences.iter().take(MOST_OCCURRENCES).map(|it| escape(&words::occurrence(it)));
    let more =
        (occurrences.len() > MOST_OCCURRENCES).then(|| format!("and {} more", occurrences.len() - MOST_OCCURRENCES));
    format!(
        "<details class=finding><summary><b class={class}>{class}</b> {} <span class=note>{}</span>{}</summary>{}</details>\n",
        escaped(&diagnostic["message"]),
        escaped(&diagnostic["name"]),
        shown.chain(more).map(|line| format!("<code class=where>{line}</code>")).collect::<String>(),
        labels.chain(help).chain(reproduce).collect::<String>(),
    )
}
