//! Reflection as JSON. Its field names are a promise to users; `docs/reflection.md` lists them.

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::{Options, Switches};
use kiln_queries::database::{Analysis, Database, Entry, Packing};
use kiln_queries::formats::container::Definitions;
use kiln_queries::formats::spirv;
use kiln_queries::stages::bindings::Doubt;
use kiln_queries::stages::layout::{Content, Layout, Member, ResourceTypes};
use kiln_queries::stages::signature::{Element, Io};
use kiln_queries::stages::vulkan::Need;
use kiln_queries::stages::vulkan::interface::{Descriptor, VulkanInterface};
use kiln_queries::syntax::slice::Slice;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

/// One slice. `built` is there if it has been compiled.
pub(crate) fn describe(analysis: &Analysis, slice: &Slice, database: &Database, built: Option<Built>) -> Value {
    let (options, types) = (&slice.options, &database.resource_types(slice));
    let buffers: Value = match &built {
        Some(built) => built.buffers.iter().map(|(name, buffer)| layout(name, buffer)).collect(),
        None => analysis.live_buffers().map(|(name, buffer)| layout(name, &buffer.layout)).collect(),
    };
    let interface = analysis.interface;
    let mut report = entry_fields(analysis, if options.is_library() { None } else { interface.entries.first() });
    let is_dxbc = options.has(Switches::DXBC);
    let is_dxil = options.vulkan.is_none() && !is_dxbc;
    let model = if is_dxbc { options.profile.written_model() } else { interface.module.shader_model };
    let root_signature = interface.root_signature.as_ref().and_then(|attached| attached.compiled.bytes());
    let resources = analysis.bindings.resources.iter().zip(&analysis.validated.slots);
    let resources = resources.filter(|(resource, _)| resource.doubt != Some(Doubt::Unused)).map(|(resource, slot)| {
        let mut described = fields(json!({
            "name": resource.name,
            "class": resource.class,
            "space": slot.space,
            "register": slot.register,
            "count": resource.count,
            "kind": resource.kind,
            "certain": resource.doubt.is_none(),
        }));
        described.extend(type_fields(types, &resource.name));
        described
    });
    report.extend(fields(json!({
        "stage": options.profile.stage(),
        "shader_model": model.to_string(),
        "dxil_version": is_dxil.then(|| interface.module.dxil.to_string()),
        "validator_version": is_dxil.then(|| interface.module.validator.to_string()),
    })));
    // `json!` would copy each part that is JSON already.
    report.insert("resources".into(), resources.collect());
    report.insert("buffers".into(), buffers);
    report.insert("root_signature".into(), root_signature.as_deref().map(hex).into());
    if let Some(interface) = built.and_then(|built| built.module).or_else(|| analysis.vulkan_interface(options)) {
        let requirements =
            analysis.vulkan.iter().flat_map(|vulkan| &vulkan.requirements).flatten().map(|requirement| {
                match &requirement.need {
                    Need::Extension(name) => json!({ "extension": name, "chain": requirement.chain }),
                    Need::Capability(number) => json!({ "capability": number, "chain": requirement.chain }),
                }
            });
        let mut vulkan = fields(json!(interface));
        let descriptor = |descriptor: &Descriptor| {
            let mut described = fields(json!(descriptor));
            described.extend(type_fields(types, &descriptor.name));
            described
        };
        vulkan.insert("descriptors".into(), interface.descriptors.iter().map(descriptor).collect());
        vulkan.insert("requirements".into(), requirements.collect());
        report.insert("vulkan".into(), vulkan.into());
    }
    if options.is_library() {
        report.insert(
            "entries".into(),
            interface.entries.iter().map(|entry| entry_fields(analysis, Some(entry))).collect(),
        );
    }
    report.into()
}

fn type_fields(types: &ResourceTypes, name: &str) -> Map<String, Value> {
    let ty = types.get(name);
    fields(json!({
        "dimension": ty.and_then(|ty| ty.dimension.as_ref()),
        "element_type": ty.and_then(|ty| ty.element.as_ref()),
        "comparison": ty.and_then(|ty| ty.is_comparison),
    }))
}

/// What the compiler made of a slice.
pub(crate) struct Built {
    /// None unless it is SPIR-V.
    pub module: Option<VulkanInterface>,
    pub buffers: Vec<(String, Keyed<Layout>)>,
}

fn layout(name: &str, layout: &Layout) -> Value {
    let named = layout.members.iter().filter(|member| !member.name.is_empty());
    let mut described = fields(json!({ "name": name, "kind": layout.kind, "size": layout.size }));
    described.insert("members".into(), named.map(member).collect());
    described.into()
}

fn member(Member { name, offset, size, dimensions, content }: &Member) -> Value {
    let mut described = fields(json!({ "name": name, "offset": offset, "size": size, "type": content.type_name() }));
    if !dimensions.is_empty() {
        let (counts, strides): (Vec<u32>, Vec<u32>) = dimensions.iter().map(|each| (each.count, each.stride)).unzip();
        described.extend(fields(json!({ "array_counts": counts, "array_strides": strides })));
    }
    described.extend(fields(match content {
        Content::Vector { .. } => Value::Null,
        Content::Matrix { is_row_major, vectors, .. } => json!({
            "matrix_order": if *is_row_major { "row_major" } else { "column_major" },
            "matrix_stride": vectors.stride,
        }),
        Content::Bits { shift, width, .. } => json!({ "bit_offset": shift, "bit_width": width }),
        Content::Struct { members, .. } => {
            Value::from_iter([("members", members.iter().map(member).collect::<Value>())])
        }
    }));
    described.into()
}

/// Adds to a built binary's `report` the default values that FXC states for the members of its buffers.
pub(super) fn add_default_values(report: &mut Value, definitions: &Definitions) {
    let values: FxHashMap<_, _> =
        definitions.default_values().map(|(buffer, offset, bytes)| ((buffer, offset), bytes)).collect();
    for buffer in report["buffers"].as_array_mut().into_iter().flatten() {
        let name = buffer["name"].as_str().unwrap_or_default().to_owned();
        for member in buffer["members"].as_array_mut().into_iter().flatten() {
            let offset = member["offset"].as_u64().and_then(|offset| u32::try_from(offset).ok());
            if let Some(bytes) = offset.and_then(|offset| values.get(&(name.as_str(), offset))) {
                member["default_value"] = hex(bytes).into();
            }
        }
    }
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

fn entry_fields(analysis: &Analysis, entry: Option<&Entry>) -> Map<String, Value> {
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
        "payload_bytes": entry.and_then(|entry| analysis.payload_bytes(entry)),
        "inputs": signature(Io::Input),
        "outputs": signature(Io::Output),
        "patch_constants": signature(Io::PatchConstant),
    })));
    report
}

fn element(element: &Element, packing: Packing) -> Value {
    let start = if packing == Packing::UnknownDxbc { None } else { element.start };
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

/// What tells a binary from the others in an archive. Stripped binaries may have the same bytes though their buffers
/// differ in members that the code does not read, and each must keep its own `report`.
pub(crate) fn identity(binary: Digest, report: &Value) -> Digest {
    Digest::of(&(binary, report["buffers"].to_string()))
}
