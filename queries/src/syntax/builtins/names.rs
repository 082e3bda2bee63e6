//! Every name that DXC 1.9 or FXC knows without a declaration. A newer compiler may know more.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{ObjectKind, Scalar, table};
use crate::base::symbol::Symbol;

/// Besides those of [`Scalar`] and [`ObjectKind`].
const TYPES: &str = "\
    auto BuiltInTriangleIntersectionAttributes BuiltInTrianglePositions ComputeShader DepthStencilView \
    DispatchNodeInputRecord DomainShader EmptyNodeInput EmptyNodeOutput EmptyNodeOutputArray ext_result_id ext_type \
    GeometryShader GroupNodeInputRecords GroupNodeOutputRecords HullShader matrix NodeOutput NodeOutputArray \
    pixelfragment PixelShader RayDesc RenderTargetView RWDispatchNodeInputRecord RWGroupNodeInputRecords \
    RWThreadNodeInputRecord signed StateBlock ThreadNodeInputRecord ThreadNodeOutputRecords unsigned vector \
    vertexfragment VertexShader void";

const COMMON_OBJECTS: &str = "\
    Buffer ByteAddressBuffer ConstantBuffer RWBuffer RWByteAddressBuffer RWStructuredBuffer RWTexture2D \
    RWTexture2DArray RWTexture3D SamplerComparisonState SamplerState StructuredBuffer Texture2D Texture2DArray \
    Texture3D TextureCube InputPatch OutputPatch RayQuery TriangleStream";

const VALUES: &str = "\
    ALL_MEMORY BARRIER_SEMANTIC_FLAG CLUSTER_ID_INVALID DEVICE_SCOPE GROUP_SCOPE GROUP_SHARED_MEMORY GROUP_SYNC \
    MEMORY_TYPE_FLAG NODE_INPUT_MEMORY NODE_OUTPUT_MEMORY NULL nullptr REORDER_SCOPE ResourceDescriptorHeap \
    SamplerDescriptorHeap this UAV_MEMORY";

/// Words that the parser takes for names.
const KEYWORDS: &str = "_Alignof alignof decltype typeof";

/// The words of statements and declarations.
pub const STATEMENT_WORDS: &str = "\
    break case cbuffer centroid class column_major const continue default discard do else enum export extern false for \
    globallycoherent groupshared if in inline inout interface linear namespace nointerpolation noperspective operator \
    out packoffset precise register return row_major shared sizeof snorm static struct switch tbuffer template true \
    typedef typename uniform unorm using volatile while";

/// DXC or FXC refuses these as names, though they mean nothing in a shader.
pub const RESERVED_WORDS: &str = "\
    asm catch char compile const_cast delete dynamic_cast explicit friend goto long mutable new pass private protected \
    public reinterpret_cast short static_cast technique technique10 technique11 throw try union virtual";

/// How the names of the compiler's own enums and their members start, and the names that C reserves for it.
const PREFIXES: &[&str] = &[
    "__",
    "CANDIDATE_",
    "COMMITTED_",
    "HIT_KIND_",
    "RAY_FLAG",
    "RAYQUERY_FLAG",
    "RAYTRACING_PIPELINE_FLAG",
    "SAMPLER_FEEDBACK_",
    "STATE_OBJECT_FLAG",
];

/// Those that a misspelled name is compared with. Of the numeric types and the object types, it has the common ones.
pub fn common_builtin_names() -> impl Iterator<Item = &'static str> {
    static NUMERIC_TYPES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let shapes = ["", "2", "3", "4", "2x2", "3x3", "3x4", "4x3", "4x4"];
        let scalars = ["bool", "int", "uint", "half", "float", "double", "min16float"];
        scalars.iter().flat_map(|scalar| shapes.map(|shape| format!("{scalar}{shape}"))).collect()
    });
    let types = NUMERIC_TYPES.iter().map(String::as_str).chain(COMMON_OBJECTS.split_whitespace());
    plain_names().chain(types).chain(table::intrinsic_names().map(Symbol::as_str))
}

fn plain_names() -> impl Iterator<Item = &'static str> {
    [TYPES, VALUES, KEYWORDS].into_iter().flat_map(str::split_whitespace)
}

static PLAIN_NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| plain_names().collect());

/// Built-in functions, methods and types are spelled `WaveActiveSum` or `ddx_fine`, and never `calcFog` or `Calc_Fog`.
pub fn is_in_builtin_style(name: &str) -> bool {
    let is_upper = |letter: char| letter.is_ascii_uppercase();
    if name.starts_with(is_upper) { !name.contains('_') } else { !name.contains(is_upper) }
}

pub fn is_builtin(name: Symbol) -> bool {
    let text = name.as_str();
    Scalar::parse(text).is_some()
        || !table::intrinsic(name).is_empty()
        || PLAIN_NAMES.contains(text)
        || ObjectKind::from_name(text).is_some()
        || is_builtin_namespace(text)
        || PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

/// Shaders may add to these, and the compiler has members of its own in them.
pub fn is_builtin_namespace(name: &str) -> bool {
    matches!(name, "vk" | "dx" | "hlsl" | "std")
}
