//! The macros that a compiler defines before it reads a shader.

use crate::base::options::{Options, Stage, Switches};

/// Every name that a supported compiler is known to predefine. A real compiler is asked for each one's value.
pub const NAMES: [&str; 58] = [
    "__hlsl_dx_compiler",
    "__HLSL_VERSION",
    "__HLSL_ENABLE_16_BIT",
    "__DXC_VERSION_MAJOR",
    "__DXC_VERSION_MINOR",
    "__DXC_VERSION_RELEASE",
    "__DXC_VERSION_COMMITS",
    "__SHADER_TARGET_STAGE",
    "__SHADER_TARGET_MAJOR",
    "__SHADER_TARGET_MINOR",
    "__SHADER_STAGE_PIXEL",
    "__SHADER_STAGE_VERTEX",
    "__SHADER_STAGE_GEOMETRY",
    "__SHADER_STAGE_HULL",
    "__SHADER_STAGE_DOMAIN",
    "__SHADER_STAGE_COMPUTE",
    "__SHADER_STAGE_LIBRARY",
    "__SHADER_STAGE_MESH",
    "__SHADER_STAGE_AMPLIFICATION",
    "__SHADER_STAGE_NODE",
    "__spirv__",
    "__SPIRV_MAJOR_VERSION__",
    "__SPIRV_MINOR_VERSION__",
    "__clang__",
    "__clang_major__",
    "__clang_minor__",
    "__clang_patchlevel__",
    "__clang_version__",
    "__llvm__",
    "__VERSION__",
    "__GNUC__",
    "__GNUC_MINOR__",
    "__GNUC_PATCHLEVEL__",
    "__GXX_ABI_VERSION",
    "__BYTE_ORDER__",
    "__LITTLE_ENDIAN__",
    "__ORDER_LITTLE_ENDIAN__",
    "__ORDER_BIG_ENDIAN__",
    "__ORDER_PDP_ENDIAN__",
    "__FLT_RADIX__",
    "__DECIMAL_DIG__",
    "__cplusplus",
    "__STDC__",
    "__STDC_HOSTED__",
    "__STDC_VERSION__",
    "_MSC_VER",
    "_WIN32",
    "VULKAN",
    "GL_SPIRV",
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
    "GL_core_profile",
    "GL_VERTEX_SHADER",
    "GL_TESSELLATION_CONTROL_SHADER",
    "GL_TESSELLATION_EVALUATION_SHADER",
    "GL_GEOMETRY_SHADER",
    "GL_FRAGMENT_SHADER",
    "GL_COMPUTE_SHADER",
];

/// A value, or None, for each of [`NAMES`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Predefined(pub Vec<Option<String>>);

impl Predefined {
    /// What DXC 1.9 defines. It stands in when there is no compiler to ask.
    pub fn assumed(options: &Options) -> Self {
        Self(NAMES.iter().map(|name| assumed_value(name, options).map(|value| value.to_string())).collect())
    }

    /// What glslang 16 defines for HLSL.
    pub fn assumed_of_glslang(options: &Options) -> Self {
        Self(NAMES.iter().map(|name| glslang_value(name, options).map(|value| value.to_string())).collect())
    }

    /// The values of the names whose bits are set in `read`.
    pub fn subset(&self, read: u64) -> Vec<Option<&str>> {
        let values = self.0.iter().enumerate().filter(|(index, _)| read >> index & 1 == 1);
        values.map(|(_, value)| value.as_deref()).collect()
    }
}

fn glslang_value(name: &str, options: &Options) -> Option<u32> {
    let stage = match name {
        "VULKAN" => return Some(100),
        "GL_GOOGLE_include_directive" | "GL_GOOGLE_cpp_style_line_directive" | "GL_core_profile" => return Some(1),
        "GL_VERTEX_SHADER" => Stage::Vertex,
        "GL_TESSELLATION_CONTROL_SHADER" => Stage::Hull,
        "GL_TESSELLATION_EVALUATION_SHADER" => Stage::Domain,
        "GL_GEOMETRY_SHADER" => Stage::Geometry,
        "GL_FRAGMENT_SHADER" => Stage::Pixel,
        "GL_COMPUTE_SHADER" => Stage::Compute,
        _ => return None,
    };
    (options.profile.stage() == Some(stage)).then_some(1)
}

fn assumed_value(name: &str, options: &Options) -> Option<u32> {
    let spirv = options.vulkan.as_ref().map(|vulkan| vulkan.spirv_version());
    Some(match name {
        "__hlsl_dx_compiler" | "__clang__" | "__llvm__" | "__LITTLE_ENDIAN__" | "__DXC_VERSION_MAJOR" => 1,
        "__DXC_VERSION_MINOR" => 9,
        "__DXC_VERSION_RELEASE" => 2607,
        "__DXC_VERSION_COMMITS" | "__clang_patchlevel__" => 0,
        "__HLSL_VERSION" => options.language.unwrap_or(2021),
        "__HLSL_ENABLE_16_BIT" => options.has(Switches::NATIVE_16_BIT).then_some(1)?,
        "__SHADER_TARGET_STAGE" => options.profile.stage().map_or(16, |stage| stage as u32),
        "__SHADER_TARGET_MAJOR" => options.profile.model().0,
        "__SHADER_TARGET_MINOR" => options.profile.model().1,
        "__spirv__" | "__SPIRV_MAJOR_VERSION__" => spirv?.0,
        "__SPIRV_MINOR_VERSION__" => spirv?.1,
        "__clang_major__" => 3,
        "__clang_minor__" => 7,
        "__GNUC__" => 4,
        "__GNUC_MINOR__" | "__FLT_RADIX__" => 2,
        "__GNUC_PATCHLEVEL__" => 1,
        "__GXX_ABI_VERSION" => 1002,
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => 1234,
        "__ORDER_BIG_ENDIAN__" => 4321,
        "__ORDER_PDP_ENDIAN__" => 3412,
        "__SHADER_STAGE_NODE" => return None,
        _ => Stage::from_name(name.strip_prefix("__SHADER_STAGE_")?)? as u32,
    })
}
