//! The JSON beside each archive. Its field names are a promise to users; `docs/reflection.md` lists them.

use kiln_queries::syntax::preprocess::Axis;
use kiln_reader::format::NOT_BUILT;
use serde_json::{Map, Value, json};

use super::table::SlotTable;
use crate::project::Shader;
use crate::project::space::Entry;

/// `reports` holds the JSON of each binary. The version is 1 with `slots`, and 2 with `rows`.
pub(crate) fn write(shader: &Shader, table: &SlotTable, reports: &[&str]) -> String {
    let (space, mut text) = (&shader.space, String::from("{\n"));
    let mut field = |name: &str, value: Value| text += &format!("  \"{name}\": {value},\n");
    field("version", json!(if table.dense.is_some() { 1 } else { 2 }));
    field("shader", json!(shader.name));
    field("target", json!(shader.target));
    let binary = |slot: u32| (slot < NOT_BUILT).then_some(slot);
    if let Some(dense) = &table.dense {
        let axes = space.axes().iter().zip(&dense.strides);
        field("axes", axes.map(|(axis, stride)| describe_axis(axis, "stride", json!(stride))).collect());
        let slots: Vec<Option<u32>> = dense.slots.iter().copied().map(binary).collect();
        text += &format!("  \"slots\": {},\n", serde_json::to_string(&slots).unwrap_or_default());
    } else {
        let axes = space.axes().iter().enumerate();
        field(
            "axes",
            axes.map(|(number, axis)| describe_axis(axis, "listed", json!(number >= space.crossed()))).collect(),
        );
        let entry = |entry: &Entry| match *entry {
            Entry::Excluded => Value::Null,
            Entry::Value(value) => json!(binary(table.slot(Some(value)))),
            Entry::Node(node) => json!({ "node": node }),
        };
        let row = |(row, root): (u32, &Entry)| {
            let defines = space.list().into_iter().flat_map(|list| list.defines(row));
            let defines: Map<String, Value> = defines.map(|(name, value)| (name.into(), value.into())).collect();
            let name = space.list().and_then(|list| list.name_of(row));
            json!({ "name": name, "defines": defines, "binary": entry(root) }).to_string()
        };
        text += &list("rows", (0..).zip(&table.diagram.roots).map(row), ",");
        let nodes = table.diagram.nodes.iter();
        let nodes = nodes
            .map(|node| json!({ "axis": node.axis, "binaries": node.children.iter().map(entry).collect::<Value>() }));
        text += &list("nodes", nodes.map(|node| node.to_string()), ",");
    }
    text + &list("binaries", reports.iter().map(|&report| report.into()), "") + "}\n"
}

/// Each version has one `field` of its own.
fn describe_axis(axis: &Axis, field: &str, value: Value) -> Value {
    let mut described = json!({ "name": axis.name, "values": axis.values, field: value });
    if axis.is_one_of {
        described["one_of"] = true.into();
    }
    described
}

/// The reflection of each binary, as [`write`] was given it.
pub(crate) fn reports(json: &str) -> impl Iterator<Item = &str> {
    let lines = json.lines().skip_while(|line| *line != "  \"binaries\": [").skip(1);
    lines.map_while(|line| line.strip_prefix("    ")).map(|line| line.trim_end_matches(',')).filter(|it| !it.is_empty())
}

/// A field whose items each have a line of their own.
fn list(name: &str, items: impl Iterator<Item = String>, ending: &str) -> String {
    format!("  \"{name}\": [\n    {}\n  ]{ending}\n", items.collect::<Vec<_>>().join(",\n    "))
}
