//! The parts of the page that describe one shader and target.

use maud::{Markup, html};
use serde_json::Value;

use super::grid;
use super::html::{bars, cut_note, shortened, table, text};
use super::words::{self, count, duration, items, list, plain};

pub fn all(shader: &Value) -> Markup {
    html! {
        (axes(shader))
        (section("Input signatures", &shader["inputs"], true, signatures))
        (section("Output signatures", &shader["outputs"], true, signatures))
        (section("Patch constant or primitive signatures", &shader["patch_constants"], true, signatures))
        (section("Bindings", &shader["bindings"], false, bindings))
        (section("Root signatures", &shader["root_signatures"], false, root_signatures))
        (section("Vulkan requirements", &shader["requirements"], true, requirements))
        (section("Slowest compiles", &shader["slowest"], false, slowest))
    }
}

fn section(title: &str, list: &Value, is_open: bool, body: fn(&[Value]) -> Markup) -> Markup {
    html! {
        @if !items(list).is_empty() {
            details open[is_open] {
                summary {
                    h3 { (title) }
                    span.note { (words::left_out(list).unwrap_or_else(|| count(&list["total"]))) }
                }
                (body(items(list)))
                (cut_note(list))
            }
        }
    }
}

fn when(item: &Value) -> Markup {
    html! { code { (shortened(words::condition(item))) } }
}

fn axes(shader: &Value) -> Markup {
    let mut axes: Vec<&Value> = list(&shader["axes"]).iter().collect();
    axes.sort_by_key(|axis| std::cmp::Reverse(axis["slices"]["saves"][1].as_u64()));
    let headings = html! {
        th { "Axis" }
        th { "Values" }
        th { "Share of slices" }
        th.n { "Slices saved" }
        th.n { "Binaries saved" }
        th {}
    };
    html! {
        @if !axes.is_empty() {
            details open {
                summary {
                    h3 { "Axes" }
                    span.note { "what would go if one were fixed; a range where that depends on the value" }
                }
                (table(headings, axes.iter().map(|axis| axis_row(axis, shader))))
            }
        }
    }
}

fn axis_row(axis: &Value, shader: &Value) -> Markup {
    let saves = &axis["slices"]["saves"];
    let remark = words::remark(axis);
    html! {
        td { code { (text(&axis["name"])) } }
        td {
            @for value in items(&axis["values"]) { (axis_value(value)) " " }
            @if let Some(cut) = words::left_out(&axis["values"]) { (cut) }
        }
        td { (bars(&[("light", &saves[1]), ("solid", &saves[0])], &shader["slices"])) }
        td.n { (words::saves(&axis["slices"])) }
        td.n { (words::saves(&axis["binaries"])) }
        td { @if !remark.is_empty() { span.tag { (shortened(&remark)) } } }
    }
}

fn axis_value(value: &Value) -> Markup {
    let slices = count(&value["slices"]["left"]);
    let binaries = count(&value["binaries"]["left"]);
    let tip = format!("If fixed to this, slices: {slices}, binaries: {binaries}");
    html! { code.value title=(tip) { (text(&value["value"])) } }
}

fn signatures(signatures: &[Value]) -> Markup {
    html! {
        div.grids {
            @for signature in signatures {
                figure {
                    figcaption {
                        (when(signature))
                        br;
                        span.note {
                            (text(&signature["entry"])) " · permutations: " (count(&signature["permutations"]))
                        }
                    }
                    (grid::picture(signature))
                }
            }
        }
    }
}

fn register_letter(binding: &Value) -> char {
    match binding["class"].as_str() {
        Some("cbv") => 'b',
        Some("sampler") => 's',
        Some("uav") => 'u',
        _ => 't',
    }
}

fn bindings(bindings: &[Value]) -> Markup {
    let mut bindings: Vec<&Value> = bindings.iter().collect();
    bindings
        .sort_by_key(|it| (register_letter(it), ["space", "register", "set", "binding"].map(|name| it[name].as_u64())));
    let headings = html! {
        th { "Resource" }
        th { "Slot" }
        th { "Kind" }
        th { "Root signature" }
        th { "When" }
        th.n { "Permutations" }
    };
    table(headings, bindings.into_iter().map(binding_row))
}

fn binding_row(binding: &Value) -> Markup {
    let field = |name| text(&binding[name]);
    let length = match binding["count"].as_u64() {
        Some(1) => String::new(),
        Some(length) => format!("[{length}]"),
        None => "[]".into(),
    };
    html! {
        td {
            code { (field("name")) (length) }
            @if binding["certain"] == false { " " span.note { "may be optimized out" } }
        }
        @if binding.get("set").is_some() {
            td { code { "set " (field("set")) ", binding " (field("binding")) } }
            td { (field("type")) }
        } @else {
            td { code { (register_letter(binding)) (field("register")) ", space" (field("space")) } }
            td { (field("kind")) }
        }
        td { (root(binding)) }
        td { (when(binding)) }
        td.n { (count(&binding["permutations"])) }
    }
}

fn root(binding: &Value) -> Markup {
    let by = &binding["root"]["by"];
    match binding["root"]["status"].as_str() {
        None => html! { "-" },
        Some("bound") => html! { span.good { "bound" } " by " (root_range(by, register_letter(binding))) },
        Some("hidden") => html! { b.error { "visible only to " (text(&by["visibility"])) } },
        Some("denied") => html! { b.error { "denied to this stage" } },
        Some(_) => html! { b.error { "not bound" } },
    }
}

fn root_range(range: &Value, letter: char) -> String {
    let kind = if range["is_root_descriptor"] == true { "root descriptor " } else { "" };
    let end = match range["last"].as_u64() {
        _ if range["last"] == range["first"] => String::new(),
        Some(last) => format!(" to {letter}{last}"),
        None => " and up".into(),
    };
    format!("{kind}{letter}{}{end}", text(&range["first"]))
}

fn root_signatures(signatures: &[Value]) -> Markup {
    html! {
        @for signature in signatures {
            p { (when(signature)) }
            pre { (text(&signature["text"])) }
        }
    }
}

fn requirements(requirements: &[Value]) -> Markup {
    let headings = html! { th { "Needs" } th { "Through" } th { "When" } th.n { "Permutations" } };
    table(headings, requirements.iter().map(requirement_row))
}

fn requirement_row(requirement: &Value) -> Markup {
    let chain: Vec<String> = list(&requirement["chain"]).iter().map(plain).collect();
    html! {
        td { (text(&requirement["need"])) }
        td { code { (shortened(&chain.join(" → "))) } }
        td { (when(requirement)) }
        td.n { (count(&requirement["permutations"])) }
    }
}

fn slowest(compiles: &[Value]) -> Markup {
    let headings = html! { th.n { "Time" } th {} th { "When" } th.n { "Permutations" } };
    table(headings, compiles.iter().map(|compile| compile_row(compile, &compiles[0])))
}

fn compile_row(compile: &Value, slowest: &Value) -> Markup {
    html! {
        td.n { (duration(&compile["milliseconds"])) }
        td { (bars(&[("solid", &compile["milliseconds"])], &slowest["milliseconds"])) }
        td { (when(compile)) }
        td.n { (count(&compile["permutations"])) }
    }
}
