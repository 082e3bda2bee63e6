//! Which word of a slice is likely to have made the compiler ask for a capability or an extension.

use rspirv::spirv::Capability;

use super::Need;
use crate::base::diagnostic::Anchor;
use crate::syntax::declarations::Retention;
use crate::syntax::pool::Pool;
use crate::syntax::slice::Program;

/// How the names of requirements start, and how the words start that bring them. The first match counts.
const CAUSES: &[(&str, &str)] = &[
    ("Float64", "double float64_t asdouble"),
    ("Int64", "int64_t uint64_t"),
    ("Float16", "half float16_t min16float"),
    ("Int16", "int16_t uint16_t min16int min16uint"),
    (
        "StorageBuffer16 StorageUniform16 StoragePushConstant16 StorageInputOutput16 UniformAndStorageBuffer16 SPV_KHR_16bit",
        "half float16_t int16_t uint16_t",
    ),
    ("GroupNonUniformQuad", "Quad"),
    ("GroupNonUniformVote", "WaveActiveAll WaveActiveAny"),
    ("GroupNonUniformBallot", "WaveActiveBallot WaveActiveCountBits WavePrefixCountBits WaveReadLane"),
    (
        "GroupNonUniformArithmetic",
        "WaveActiveSum WaveActiveProduct WaveActiveM WaveActiveBit WavePrefixSum WavePrefixProduct",
    ),
    ("GroupNonUniformShuffle", "WaveReadLaneAt"),
    ("GroupNonUniform", "Wave Quad"),
    ("RayQuery SPV_KHR_ray_query", "RayQuery"),
    ("ShaderNonUniform", "NonUniformResourceIndex"),
    ("DerivativeControl", "ddx_ ddy_"),
    ("ImageQuery", "GetDimensions CalculateLevelOfDetail"),
    ("ImageGatherExtended", "Gather"),
    ("Sampled1D", "Texture1D"),
    ("Image1D", "RWTexture1D"),
    ("SampledBuffer", "Buffer"),
    ("ImageBuffer", "RWBuffer"),
    ("SampledCubeArray", "TextureCubeArray"),
    ("InputAttachment", "SubpassInput"),
    ("InterpolationFunction", "EvaluateAttribute"),
    ("SparseResidency", "CheckAccessFullyMapped"),
    ("DemoteToHelper SPV_EXT_demote", "discard clip"),
    ("PhysicalStorageBuffer SPV_KHR_physical_storage", "RawBufferLoad RawBufferStore BufferPointer"),
    ("ShaderClock SPV_KHR_shader_clock", "ReadClock"),
    (
        "FragmentShaderPixelInterlock FragmentShaderSampleInterlock SPV_EXT_fragment_shader_interlock",
        "RasterizerOrdered",
    ),
    ("ClipDistance", "SV_ClipDistance"),
    ("CullDistance", "SV_CullDistance"),
    ("SampleRateShading", "SV_SampleIndex"),
    ("MultiView SPV_KHR_multiview", "SV_ViewID"),
    ("ShaderLayer ShaderViewportIndex SPV_EXT_shader_viewport", "SV_RenderTargetArrayIndex SV_ViewportArrayIndex"),
    ("FragmentBarycentric SPV_KHR_fragment_shader_barycentric", "SV_Barycentrics GetAttributeAtVertex"),
    ("FragmentShadingRate SPV_KHR_fragment_shading_rate", "SV_ShadingRate"),
    ("StencilExport SPV_EXT_shader_stencil_export", "SV_StencilRef"),
    ("Geometry", "SV_PrimitiveID SV_RenderTargetArrayIndex"),
];

/// None if no word of the slice is known to bring it.
pub fn likely_cause(need: &Need, slice: &Program, pool: &Pool) -> Option<Anchor> {
    let name = match need {
        Need::Extension(name) => name.clone(),
        Need::Capability(number) => format!("{:?}", Capability::from_u32(*number)?),
    };
    let starts_with_any = |text: &str, starts: &str| starts.split(' ').any(|start| text.starts_with(start));
    let (_, words) = CAUSES.iter().find(|(names, _)| starts_with_any(&name, names))?;
    let mut declarations: Vec<_> = slice.declarations.iter().map(|&id| pool.declaration(id)).collect();
    // A slice for Vulkan keeps dead resources too, so they come last.
    declarations.sort_by_key(|declaration| declaration.names.retention.contains(Retention::RESOURCE));
    declarations.into_iter().find_map(|declaration| {
        let is_cause = |word: &str| words.split(' ').any(|start| is_form_of(word, start));
        let token = declaration.tokens.iter().position(|token| is_cause(token.as_str()))?;
        Some(declaration.anchor(token as u32))
    })
}

/// A type such as `double` may only go on with its dimensions: `doubled` is the user's own name.
fn is_form_of(word: &str, start: &str) -> bool {
    let is_whole_word = start.starts_with(char::is_lowercase) && !start.ends_with('_');
    word.strip_prefix(start).is_some_and(|rest| !is_whole_word || rest.chars().next().is_none_or(char::is_numeric))
}
