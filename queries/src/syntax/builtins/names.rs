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

const VALUES: &str = "\
    ALL_MEMORY BARRIER_SEMANTIC_FLAG CLUSTER_ID_INVALID DEVICE_SCOPE GROUP_SCOPE GROUP_SHARED_MEMORY GROUP_SYNC \
    MEMORY_TYPE_FLAG NODE_INPUT_MEMORY NODE_OUTPUT_MEMORY NULL nullptr REORDER_SCOPE ResourceDescriptorHeap \
    SamplerDescriptorHeap this UAV_MEMORY";

/// Words that the parser takes for names.
const KEYWORDS: &str = "_Alignof alignof decltype typeof";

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

/// Besides the numeric types and the object types.
pub fn other_builtin_names() -> impl Iterator<Item = &'static str> {
    plain_names().chain(table::intrinsic_names().map(Symbol::as_str))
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
