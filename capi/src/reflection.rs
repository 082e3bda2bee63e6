//! Reflection as C data. Each struct has the layout of its namesake in the header.

use std::ffi::c_char;

use kiln_engine::reflection::{self as typed, BufferKind, MatrixOrder, ResourceClass, Stage};

use crate::arena::{Arena, Array};

type Text = *const c_char;

/// `SHADERKILN_NONE`.
const NONE: u32 = u32::MAX;

/// The header's enums, in the order of their numbers. The first two start with a value for anything else.
const STAGES: [Stage; 17] = {
    use Stage::*;
    [
        Other,
        Vertex,
        Pixel,
        Geometry,
        Hull,
        Domain,
        Compute,
        Mesh,
        Amplification,
        Library,
        Node,
        RayGeneration,
        Intersection,
        AnyHit,
        ClosestHit,
        Miss,
        Callable,
    ]
};
const BUFFER_KINDS: [BufferKind; 6] = {
    use BufferKind::*;
    [Other, Constant, Texture, Structured, PushConstant, ShaderRecord]
};
const CLASSES: [ResourceClass; 4] =
    [ResourceClass::Srv, ResourceClass::Uav, ResourceClass::Cbv, ResourceClass::Sampler];

fn number_in<T: PartialEq>(all: &[T], value: T) -> u32 {
    all.iter().position(|known| *known == value).unwrap_or(0) as u32
}

#[repr(C)]
pub(crate) struct Reflection {
    entry: Entry,
    library_entries: Array<Entry>,
    resources: Array<Resource>,
    buffers: Array<Buffer>,
    root_signature: Array<u8>,
    vulkan: *const Vulkan,
    shader_model: Text,
    shader_hash: Text,
    pdb_name: Text,
}

impl Reflection {
    pub fn new(reflection: &typed::Reflection, arena: &mut Arena) -> Self {
        Self {
            entry: Entry::new(&reflection.entry_point, arena),
            library_entries: arena.array(&reflection.entries, Entry::new),
            resources: arena.array(&reflection.resources, Resource::new),
            buffers: arena.array(reflection.buffers.iter().flatten(), Buffer::new),
            root_signature: arena.keep(from_hex(&reflection.root_signature)),
            vulkan: arena.array(&reflection.vulkan, Vulkan::new).start,
            shader_model: arena.text_or_empty(&reflection.shader_model),
            shader_hash: arena.text_or_empty(&reflection.shader_hash),
            pdb_name: arena.text_or_empty(&reflection.pdb),
        }
    }
}

#[repr(C)]
struct Entry {
    name: Text,
    inputs: Array<Element>,
    outputs: Array<Element>,
    patch_constants: Array<Element>,
    stage: u32,
    numthreads: [u32; 3],
    min_wave_size: u32,
    max_wave_size: u32,
    input_control_points: u32,
    output_control_points: u32,
    max_vertices: u32,
    max_primitives: u32,
    payload_bytes: u32,
    attribute_bytes: u32,
    early_depth_stencil: u32,
}

impl Entry {
    fn new(entry: &typed::Entry, arena: &mut Arena) -> Self {
        let (waves, tessellation, mesh) = (entry.wave_size.as_ref(), entry.tessellation.as_ref(), entry.mesh.as_ref());
        let emitted_vertices = entry.geometry.as_ref().and_then(|geometry| geometry.max_vertex_count);
        Self {
            name: arena.text_or_empty(&entry.name),
            inputs: arena.array(entry.inputs.iter().flatten(), Element::new),
            outputs: arena.array(entry.outputs.iter().flatten(), Element::new),
            patch_constants: arena.array(entry.patch_constants.iter().flatten(), Element::new),
            stage: number_in(&STAGES, entry.stage.unwrap_or(Stage::Other)),
            numthreads: entry.numthreads.unwrap_or([NONE; 3]),
            min_wave_size: waves.map_or(NONE, |waves| waves.min),
            max_wave_size: waves.map_or(NONE, |waves| waves.max),
            input_control_points: tessellation.and_then(|it| it.input_control_points).unwrap_or(NONE),
            output_control_points: tessellation.and_then(|it| it.output_control_points).unwrap_or(NONE),
            max_vertices: mesh.map(|mesh| mesh.max_vertices).or(emitted_vertices).unwrap_or(NONE),
            max_primitives: mesh.map_or(NONE, |mesh| mesh.max_primitives),
            payload_bytes: entry.payload_bytes.unwrap_or(NONE),
            attribute_bytes: entry.attribute_bytes.unwrap_or(NONE),
            early_depth_stencil: entry.early_depth_stencil.into(),
        }
    }
}

#[repr(C)]
struct Element {
    semantic: Text,
    type_name: Text,
    interpolation: Text,
    index: u32,
    rows: u32,
    cols: u32,
    start_row: u32,
    start_col: u32,
    stream: u32,
}

impl Element {
    fn new(element: &typed::Element, arena: &mut Arena) -> Self {
        Self {
            semantic: arena.text(&element.semantic),
            type_name: arena.text(&element.type_name),
            interpolation: arena.text(&element.interpolation),
            index: element.indices.first().copied().unwrap_or(NONE),
            rows: element.rows,
            cols: element.cols,
            start_row: element.start_row.unwrap_or(NONE),
            start_col: element.start_col.unwrap_or(NONE),
            stream: element.stream,
        }
    }
}

#[repr(C)]
struct Resource {
    name: Text,
    kind: Text,
    dimension: Text,
    element_type: Text,
    register_class: u32,
    space: u32,
    register_index: u32,
    count: u32,
    comparison: u32,
}

impl Resource {
    fn new(resource: &typed::Resource, arena: &mut Arena) -> Self {
        Self {
            name: arena.text(&resource.name),
            kind: arena.text(&resource.kind),
            dimension: arena.text_or_empty(&resource.resource_type.dimension),
            element_type: arena.text_or_empty(&resource.resource_type.element_type),
            register_class: number_in(&CLASSES, resource.class),
            space: resource.space.unwrap_or(NONE),
            register_index: resource.register.unwrap_or(NONE),
            count: resource.count.unwrap_or(NONE),
            comparison: (resource.resource_type.comparison == Some(true)).into(),
        }
    }
}

#[repr(C)]
struct Buffer {
    name: Text,
    members: Array<Member>,
    kind: u32,
    size: u32,
}

impl Buffer {
    fn new(buffer: &typed::Buffer, arena: &mut Arena) -> Self {
        Self {
            name: arena.text(&buffer.name),
            members: arena.array(&buffer.members, Member::new),
            kind: number_in(&BUFFER_KINDS, buffer.kind),
            size: buffer.size,
        }
    }
}

fn from_hex(digits: &Option<String>) -> Vec<u8> {
    let pairs = digits.as_deref().unwrap_or_default().as_bytes().chunks(2);
    pairs.filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect()
}

#[repr(C)]
struct Member {
    name: Text,
    type_name: Text,
    array_counts: *const u32,
    array_strides: Array<u32>,
    members: Array<Member>,
    offset: u32,
    size: u32,
    matrix_stride: u32,
    row_major: u32,
    bit_offset: u32,
    bit_width: u32,
    default_value: Array<u8>,
}

impl Member {
    fn new(member: &typed::Member, arena: &mut Arena) -> Self {
        let dimensions = member.array_counts.iter().copied().zip(member.array_strides.iter().copied());
        let (counts, strides): (Vec<u32>, Vec<u32>) = dimensions.unzip();
        Self {
            name: arena.text(&member.name),
            type_name: arena.text(&member.type_name),
            array_counts: arena.keep(counts).start,
            array_strides: arena.keep(strides),
            members: arena.array(&member.members, Self::new),
            offset: member.offset,
            size: member.size,
            matrix_stride: member.matrix_stride.unwrap_or(NONE),
            row_major: (member.matrix_order == Some(MatrixOrder::RowMajor)).into(),
            default_value: arena.keep(from_hex(&member.default_value)),
            bit_offset: member.bit_offset.unwrap_or(NONE),
            bit_width: member.bit_width.unwrap_or(NONE),
        }
    }
}

#[repr(C)]
struct Vulkan {
    entry_point: Text,
    descriptors: Array<Descriptor>,
    push_constants: Array<PushConstant>,
    specialization_constants: Array<SpecializationConstant>,
    inputs: Array<Variable>,
    outputs: Array<Variable>,
    extensions: Array<Text>,
    capabilities: Array<u32>,
}

impl Vulkan {
    fn new(vulkan: &typed::Vulkan, arena: &mut Arena) -> Self {
        Self {
            entry_point: arena.text(vulkan.entry_points.first().map_or("", |entry| &entry.name)),
            descriptors: arena.array(&vulkan.descriptors, Descriptor::new),
            push_constants: arena.array(&vulkan.push_constants, |range, arena| PushConstant {
                name: arena.text(&range.name),
                offset: range.offset,
                size: range.size,
            }),
            specialization_constants: arena.array(&vulkan.specialization_constants, SpecializationConstant::new),
            inputs: arena.array(&vulkan.inputs, Variable::new),
            outputs: arena.array(&vulkan.outputs, Variable::new),
            extensions: arena.array(&vulkan.extensions, |name, arena| arena.text(name)),
            capabilities: arena.keep(vulkan.capabilities.clone()),
        }
    }
}

#[repr(C)]
struct Descriptor {
    name: Text,
    dimension: Text,
    element_type: Text,
    set: u32,
    binding: u32,
    count: u32,
    descriptor_type: u32,
}

impl Descriptor {
    fn new(descriptor: &typed::Descriptor, arena: &mut Arena) -> Self {
        Self {
            name: arena.text(&descriptor.name),
            dimension: arena.text_or_empty(&descriptor.resource_type.dimension),
            element_type: arena.text_or_empty(&descriptor.resource_type.element_type),
            set: descriptor.set,
            binding: descriptor.binding,
            count: descriptor.count.unwrap_or(NONE),
            descriptor_type: descriptor.descriptor_type as u32,
        }
    }
}

#[repr(C)]
struct PushConstant {
    name: Text,
    offset: u32,
    size: u32,
}

#[repr(C)]
struct SpecializationConstant {
    name: Text,
    type_name: Text,
    default_value: f64,
    id: u32,
}

impl SpecializationConstant {
    fn new(constant: &typed::SpecializationConstant, arena: &mut Arena) -> Self {
        Self {
            name: arena.text(&constant.name),
            type_name: arena.text(&constant.type_name),
            default_value: constant.default.unwrap_or(f64::NAN),
            id: constant.id,
        }
    }
}

#[repr(C)]
struct Variable {
    semantic: Text,
    built_in: Text,
    type_name: Text,
    location: u32,
    component: u32,
    rows: u32,
    cols: u32,
    per_patch: u32,
}

impl Variable {
    fn new(variable: &typed::StageVariable, arena: &mut Arena) -> Self {
        Self {
            semantic: arena.text(&variable.semantic),
            built_in: arena.text_or_empty(&variable.built_in),
            type_name: arena.text(&variable.type_name),
            location: variable.location.unwrap_or(NONE),
            component: variable.component,
            rows: variable.rows,
            cols: variable.cols,
            per_patch: variable.per_patch.into(),
        }
    }
}
