//! Every name that DXC 1.9 or FXC knows without a declaration. A newer compiler may know more.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Intrinsic, ObjectKind, Scalar};

/// Besides those of [`Intrinsic`].
const FUNCTIONS: &str = "\
    abort AcceptHitAndEndSearch AddUint64 AllMemoryBarrier AllMemoryBarrierWithGroupSync AllocateRayQuery Barrier \
    CallShader clip ClusterID CreateResourceFromHeap DebugBreak DeviceMemoryBarrier DeviceMemoryBarrierWithGroupSync \
    DispatchMesh DispatchRaysDimensions DispatchRaysIndex errorf EvaluateAttributeAtSample EvaluateAttributeCentroid \
    EvaluateAttributeSnapped GeometryIndex GetAttributeAtVertex GetGroupWaveCount GetGroupWaveIndex \
    GetRemainingRecursionLevels GetRenderTargetSampleCount GetRenderTargetSamplePosition GroupMemoryBarrier \
    GroupMemoryBarrierWithGroupSync HitKind IgnoreHit InstanceID InstanceIndex InterlockedAdd InterlockedAnd \
    InterlockedCompareExchange InterlockedCompareExchangeFloatBitwise InterlockedCompareStore \
    InterlockedCompareStoreFloatBitwise InterlockedExchange InterlockedMax InterlockedMin InterlockedOr InterlockedXor \
    IsHelperLane isnormal noise ObjectRayDirection ObjectRayOrigin ObjectToWorld ObjectToWorld3x4 ObjectToWorld4x3 \
    pack_clamp_s8 pack_clamp_u8 pack_s8 pack_u8 PrimitiveIndex printf Process2DQuadTessFactorsAvg \
    Process2DQuadTessFactorsMax Process2DQuadTessFactorsMin ProcessIsolineTessFactors ProcessQuadTessFactorsAvg \
    ProcessQuadTessFactorsMax ProcessQuadTessFactorsMin ProcessTriTessFactorsAvg ProcessTriTessFactorsMax \
    ProcessTriTessFactorsMin QuadAll QuadAny QuadReadAcrossDiagonal QuadReadAcrossX QuadReadAcrossY QuadReadLaneAt \
    RayFlags RayTCurrent RayTMin ReportHit SetMeshOutputCounts source_mark tex1D tex1Dbias tex1Dgrad tex1Dlod \
    tex1Dproj tex2D tex2Dbias tex2Dgrad tex2Dlod tex2Dproj tex3D tex3Dbias tex3Dgrad tex3Dlod tex3Dproj texCUBE \
    texCUBEbias texCUBEgrad texCUBElod texCUBEproj TraceRay TriangleObjectPositions unpack_s8s16 unpack_s8s32 \
    unpack_u8u16 unpack_u8u32 WaveActiveAllEqual WaveActiveAllTrue WaveActiveAnyTrue WaveActiveBallot WaveActiveBitAnd \
    WaveActiveBitOr WaveActiveBitXor WaveActiveCountBits WaveActiveMax WaveActiveMin WaveActiveProduct WaveActiveSum \
    WaveGetLaneCount WaveGetLaneIndex WaveIsFirstLane WaveMatch WaveMultiPrefixBitAnd WaveMultiPrefixBitOr \
    WaveMultiPrefixBitXor WaveMultiPrefixCountBits WaveMultiPrefixProduct WaveMultiPrefixSum WavePrefixCountBits \
    WavePrefixProduct WavePrefixSum WaveReadLaneAt WaveReadLaneFirst WorldRayDirection WorldRayOrigin WorldToObject \
    WorldToObject3x4 WorldToObject4x3";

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

/// How the methods of textures, buffers and streams start.
const METHOD_PREFIXES: &[&str] = &[
    "Append",
    "CalculateLevelOfDetail",
    "Consume",
    "DecrementCounter",
    "Gather",
    "GetDimensions",
    "GetSamplePosition",
    "IncrementCounter",
    "Interlocked",
    "Load",
    "RestartStrip",
    "Sample",
    "Store",
    "SubpassLoad",
    "WriteSamplerFeedback",
];

/// Besides the numeric types, the object types and the functions without effects.
pub fn other_builtin_names() -> impl Iterator<Item = &'static str> {
    [FUNCTIONS, TYPES, VALUES, KEYWORDS].into_iter().flat_map(str::split_whitespace)
}

static FUNCTION_SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| FUNCTIONS.split(' ').collect());
static NAME_SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| other_builtin_names().collect());

pub fn is_builtin(name: &str) -> bool {
    Scalar::parse(name).is_some()
        || Intrinsic::from_name(name).is_some()
        || NAME_SET.contains(name)
        || ObjectKind::from_name(name).is_some()
        || is_builtin_namespace(name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub fn is_builtin_function(name: &str) -> bool {
    Intrinsic::from_name(name).is_some() || FUNCTION_SET.contains(name)
}

/// Shaders may add to these, and the compiler has members of its own in them.
pub fn is_builtin_namespace(name: &str) -> bool {
    matches!(name, "vk" | "dx" | "hlsl" | "std")
}

/// Whether some texture, buffer or stream may have a method of this name.
pub fn may_be_builtin_method(name: &str) -> bool {
    METHOD_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
