//! The JSON beside each archive. Its field names are a promise to users; `docs/reflection.md` lists them.

use serde_json::{Value, json};

use super::archive::NOT_BUILT;
use super::table::SlotTable;
use crate::build::reflection::fields;
use crate::project::Shader;

const VERSION: u32 = 1;

/// `reports` holds the JSON of each binary, which gets a line of its own.
pub(crate) fn write(shader: &Shader, table: &SlotTable, reports: &[&str]) -> String {
    let axes = shader.space.axes().iter().zip(&table.strides);
    let head = json!({
        "version": VERSION,
        "shader": shader.name,
        "target": shader.target,
        "axes": axes.map(|(axis, stride)| json!({ "name": axis.name, "values": axis.values, "stride": stride })).collect::<Value>(),
        "slots": table.slots.iter().map(|&slot| (slot < NOT_BUILT).then_some(slot)).collect::<Value>(),
    });
    let lines: String = fields(head).iter().map(|(name, value)| format!("  \"{name}\": {value},\n")).collect();
    format!("{{\n{lines}  \"binaries\": [\n    {}\n  ]\n}}\n", reports.join(",\n    "))
}
