//! The parts of the page that describe one shader and target.

use serde_json::Value;

use super::grid;
use super::html::{bars, cut_note, escape, escaped, table};
use super::words::{self, count, duration, items, list, plain};

pub fn all(shader: &Value) -> String {
    let signatures =
        |items: &[Value]| format!("<div class=grids>{}</div>", items.iter().map(signature).collect::<String>());
    [
        axes(shader),
        section("Input signatures", &shader["inputs"], true, signatures),
        section("Output signatures", &shader["outputs"], true, signatures),
        section("Patch constant or primitive signatures", &shader["patch_constants"], true, signatures),
        section("Bindings", &shader["bindings"], false, bindings),
        section("Root signatures", &shader["root_signatures"], false, root_signatures),
        section("Vulkan requirements", &shader["requirements"], true, requirements),
        section("Slowest compiles", &shader["slowest"], false, slowest),
    ]
    .concat()
}

fn section(title: &str, list: &Value, is_open: bool, body: impl Fn(&[Value]) -> String) -> String {
    if items(list).is_empty() {
        return String::new();
    }
    format!(
        "<details{}><summary><h3>{title}</h3><span class=note>{}</span></summary>{}{}</details>\n",
        if is_open { " open" } else { "" },
        words::left_out(list).unwrap_or_else(|| count(&list["total"])),
        body(items(list)),
        cut_note(list),
    )
}

fn when(item: &Value) -> String {
    format!("<code>{}</code>", escape(words::condition(item)))
}

fn axes(shader: &Value) -> String {
    let mut axes: Vec<&Value> = list(&shader["axes"]).iter().collect();
    if axes.is_empty() {
        return String::new();
    }
    axes.sort_by_key(|axis| std::cmp::Reverse(axis["slices"]["saves"][1].as_u64()));
    let row = |axis: &Value| {
        let values = items(&axis["values"]).iter().map(|value| {
            let [slices, binaries] = ["slices", "binaries"].map(|name| count(&value[name]["left"]));
            let tip = format!("If fixed to this, slices: {slices}, binaries: {binaries}");
            format!("<code class=value title=\"{tip}\">{}</code> ", escaped(&value["value"]))
        });
        let (saves, remark) = (&axis["slices"]["saves"], words::remark(axis));
        vec![
            format!("<code>{}</code>", escaped(&axis["name"])),
            values.chain(words::left_out(&axis["values"])).collect(),
            bars(&[("light", &saves[1]), ("solid", &saves[0])], &shader["slices"]),
            words::saves(&axis["slices"]),
            words::saves(&axis["binaries"]),
            if remark.is_empty() { remark } else { format!("<span class=tag>{}</span>", escape(&remark)) },
        ]
    };
    format!(
        "<details open><summary><h3>Axes</h3><span class=note>what would go if one were fixed; \
         a range where that depends on the value</span></summary>{}</details>\n",
        table(
            &["Axis", "Values", "Share of slices", "#Slices saved", "#Binaries saved", ""],
            axes.into_iter().map(row)
        )
    )
}

fn signature(signature: &Value) -> String {
    format!(
        "<figure><figcaption>{}<br><span class=note>{} · permutations: {}</span></figcaption>{}</figure>\n",
        when(signature),
        escaped(&signature["entry"]),
        count(&signature["permutations"]),
        grid::picture(signature),
    )
}

fn register_letter(binding: &Value) -> char {
    match binding["class"].as_str() {
        Some("cbv") => 'b',
        Some("sampler") => 's',
        Some("uav") => 'u',
        _ => 't',
    }
}

fn bindings(bindings: &[Value]) -> String {
    let mut bindings: Vec<&Value> = bindings.iter().collect();
    bindings
        .sort_by_key(|it| (register_letter(it), ["space", "register", "set", "binding"].map(|name| it[name].as_u64())));
    let row = |binding: &Value| {
        let field = |name| escaped(&binding[name]);
        let (slot, kind) = match binding.get("set") {
            Some(_) => (format!("set {}, binding {}", field("set"), field("binding")), field("type")),
            None => {
                (format!("{}{}, space{}", register_letter(binding), field("register"), field("space")), field("kind"))
            }
        };
        let length = match binding["count"].as_u64() {
            Some(1) => String::new(),
            Some(length) => format!("[{length}]"),
            None => "[]".into(),
        };
        let doubt = if binding["certain"] == false { " <span class=note>may be optimized out</span>" } else { "" };
        let name = format!("<code>{}{length}</code>{doubt}", field("name"));
        vec![name, format!("<code>{slot}</code>"), kind, root(binding), when(binding), count(&binding["permutations"])]
    };
    table(&["Resource", "Slot", "Kind", "Root signature", "When", "#Permutations"], bindings.into_iter().map(row))
}

fn root(binding: &Value) -> String {
    let (by, letter) = (&binding["root"]["by"], register_letter(binding));
    let problem = match binding["root"]["status"].as_str() {
        None => return "-".into(),
        Some("bound") => {
            let end = match by["last"].as_u64() {
                _ if by["last"] == by["first"] => String::new(),
                Some(last) => format!(" to {letter}{last}"),
                None => " and up".into(),
            };
            let kind = if by["is_root_descriptor"] == true { "root descriptor " } else { "" };
            return format!("<span class=good>bound</span> by {kind}{letter}{}{end}", escaped(&by["first"]));
        }
        Some("hidden") => format!("visible only to {}", escaped(&by["visibility"])),
        Some("denied") => "denied to this stage".into(),
        Some(_) => "not bound".into(),
    };
    format!("<b class=error>{problem}</b>")
}

fn root_signatures(signatures: &[Value]) -> String {
    signatures.iter().map(|it| format!("<p>{}</p><pre>{}</pre>", when(it), escaped(&it["text"]))).collect()
}

fn requirements(requirements: &[Value]) -> String {
    let row = |it: &Value| {
        let chain = list(&it["chain"]).iter().map(plain).collect::<Vec<_>>().join(" → ");
        vec![escaped(&it["need"]), format!("<code>{}</code>", escape(&chain)), when(it), count(&it["permutations"])]
    };
    table(&["Needs", "Through", "When", "#Permutations"], requirements.iter().map(row))
}

fn slowest(compiles: &[Value]) -> String {
    let row = |it: &Value| {
        let bar = bars(&[("solid", &it["milliseconds"])], &compiles[0]["milliseconds"]);
        vec![duration(&it["milliseconds"]), bar, when(it), count(&it["permutations"])]
    };
    table(&["#Time", "", "When", "#Permutations"], compiles.iter().map(row))
}
