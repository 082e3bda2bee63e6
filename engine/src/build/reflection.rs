//! Reflection as JSON. Its field names are a promise to users; `docs/reflection.md` lists them.

use kiln_queries::base::options::{Options, Switches};
use kiln_queries::database::{Analysis, Entry, Packing};
use kiln_queries::formats::spirv;
use kiln_queries::stages::bindings::Doubt;
use kiln_queries::stages::signature::{Element, Io};
use kiln_queries::stages::vulkan::Need;
use kiln_queries::stages::vulkan::interface::VulkanInterface;
use serde_json::{Map, Value, json};

/// One slice. `built` is the interface of its SPIR-V module, if it has been compiled.
pub(crate) fn describe(analysis: &Analysis, options: &Options, built: Option<VulkanInterface>) -> Value {
    let interface = analysis.interface;
    let mut report = entry_fields(interface.entries.first().filter(|_| !options.is_library()));
    let is_dxbc = options.has(Switches::DXBC);
    let is_dxil = options.vulkan.is_none() && !is_dxbc;
    let model = if is_dxbc { options.profile.written_model() } else { interface.module.shader_model };
    let root_signature = interface.root_signature.as_ref().and_then(|attached| attached.compiled.bytes());
    let resources = analysis.bindings.resources.iter().zip(&analysis.validated.slots);
    let resources = resources.filter(|(resource, _)| resource.doubt != Some(Doubt::Unused)).map(|(resource, slot)| {
        json!({
            "name": resource.name,
            "class": resource.class,
            "space": slot.space,
            "register": slot.register,
            "count": resource.count,
            "kind": resource.kind,
            "certain": resource.doubt.is_none(),
        })
    });
    report.extend(fields(json!({
        "stage": options.profile.stage(),
        "shader_model": model.to_string(),
        "dxil_version": is_dxil.then(|| interface.module.dxil.to_string()),
        "validator_version": is_dxil.then(|| interface.module.validator.to_string()),
        "resources": resources.collect::<Value>(),
        "root_signature": root_signature.as_deref().map(hex),
    })));
    if let Some(interface) = built.or_else(|| analysis.vulkan_interface(options)) {
        let requirements =
            analysis.vulkan.iter().flat_map(|vulkan| &vulkan.requirements).flatten().map(|requirement| {
                match &requirement.need {
                    Need::Extension(name) => json!({ "extension": name, "chain": requirement.chain }),
                    Need::Capability(number) => json!({ "capability": number, "chain": requirement.chain }),
                }
            });
        let mut vulkan = fields(json!(interface));
        vulkan.insert("requirements".into(), requirements.collect());
        report.insert("vulkan".into(), vulkan.into());
    }
    if options.is_library() {
        report.insert("entries".into(), interface.entries.iter().map(|entry| entry_fields(Some(entry))).collect());
    }
    report.into()
}

/// A binary whose source Kiln does not read.
pub(super) fn describe_opaque(options: &Options, bytecode: &[u8]) -> Value {
    let mut report = fields(json!({ "entry": options.entry, "stage": options.profile.stage() }));
    report.extend(spirv::reflect(bytecode).map(|interface| ("vulkan".into(), json!(interface))));
    report.into()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}

fn entry_fields(entry: Option<&Entry>) -> Map<String, Value> {
    let signature = |io: Io| match entry {
        Some(entry) => {
            let elements = &entry.signatures[io as usize].as_ref()?.elements;
            Some(elements.iter().map(|each| element(each, entry.packing)).collect())
        }
        None => Some(Vec::new()),
    };
    let mut report =
        fields(json!({ "entry": entry.map(|entry| &entry.name), "stage": entry.map(|entry| entry.stage) }));
    report.extend(fields(json!(entry.map(|entry| entry.metadata.clone()).unwrap_or_default())));
    report.shift_remove("vulkan_modes");
    report.extend(fields(json!({
        "inputs": signature(Io::Input),
        "outputs": signature(Io::Output),
        "patch_constants": signature(Io::PatchConstant),
    })));
    report
}

fn element(element: &Element, packing: Packing) -> Value {
    let start = element.start.filter(|_| packing != Packing::UnknownDxbc);
    json!({
        "semantic": element.semantic,
        "indices": element.indices,
        "type": element.component,
        "interpolation": element.interpolation,
        "rows": element.rows,
        "cols": element.columns,
        "start_row": start.map(|start| start.0),
        "start_col": start.map(|start| start.1),
        "stream": element.stream,
    })
}
