//! The named values of the root signature language.

use crate::base::options::Stage;

pub(super) type Names = [(&'static str, u32)];

/// In the order of their visibility numbers, from 1, each with its DENY flag.
pub(super) const STAGES: [(Stage, u32); 7] = [
    (Stage::Vertex, 0x2),
    (Stage::Hull, 0x4),
    (Stage::Domain, 0x8),
    (Stage::Geometry, 0x10),
    (Stage::Pixel, 0x20),
    (Stage::Amplification, 0x100),
    (Stage::Mesh, 0x200),
];

pub(super) const LOCAL: u32 = 0x80;
pub(super) const ROOT_FLAGS: &Names = &[
    ("ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT", 0x1),
    ("DENY_VERTEX_SHADER_ROOT_ACCESS", STAGES[0].1),
    ("DENY_HULL_SHADER_ROOT_ACCESS", STAGES[1].1),
    ("DENY_DOMAIN_SHADER_ROOT_ACCESS", STAGES[2].1),
    ("DENY_GEOMETRY_SHADER_ROOT_ACCESS", STAGES[3].1),
    ("DENY_PIXEL_SHADER_ROOT_ACCESS", STAGES[4].1),
    ("DENY_AMPLIFICATION_SHADER_ROOT_ACCESS", STAGES[5].1),
    ("DENY_MESH_SHADER_ROOT_ACCESS", STAGES[6].1),
    ("ALLOW_STREAM_OUTPUT", 0x40),
    ("LOCAL_ROOT_SIGNATURE", LOCAL),
    ("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED", 0x400),
    ("SAMPLER_HEAP_DIRECTLY_INDEXED", 0x800),
];

pub(super) const DESCRIPTORS_VOLATILE: u32 = 0x1;
pub(super) const DATA_STATIC: u32 = 0x8;
pub(super) const ANY_DATA_FLAG: u32 = 0xe;
/// Root descriptors take only the first three.
pub(super) const RANGE_FLAGS: &Names = &[
    ("DATA_VOLATILE", 0x2),
    ("DATA_STATIC_WHILE_SET_AT_EXECUTE", 0x4),
    ("DATA_STATIC", DATA_STATIC),
    ("DESCRIPTORS_VOLATILE", DESCRIPTORS_VOLATILE),
    ("DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS", 0x10000),
];

pub(super) const UINT_BORDER_COLOR: u32 = 0x1;
pub(super) const NON_NORMALIZED_COORDINATES: u32 = 0x2;
pub(super) const SAMPLER_FLAGS: &Names =
    &[("UINT_BORDER_COLOR", UINT_BORDER_COLOR), ("NON_NORMALIZED_COORDINATES", NON_NORMALIZED_COORDINATES)];

// The values of a static sampler that its defaults and rules name.
pub(super) const WRAP: u32 = 1;
pub(super) const CLAMP: u32 = 3;
pub(super) const BORDER: u32 = 4;
pub(super) const NO_COMPARISON: u32 = 0;
pub(super) const LESS_EQUAL: u32 = 4;
pub(super) const TRANSPARENT_BLACK: u32 = 0;
pub(super) const OPAQUE_WHITE: u32 = 2;
pub(super) const OPAQUE_BLACK_UINT: u32 = 3;
pub(super) const OPAQUE_WHITE_UINT: u32 = 4;
pub(super) const POINT: u32 = 0x00;
pub(super) const LINEAR_MIP_POINT: u32 = 0x14;
pub(super) const ANISOTROPIC: u32 = 0x55;
pub(super) const COMPARING: u32 = 0x80;
pub(super) const MINIMUM: u32 = 0x100;
pub(super) const MAXIMUM: u32 = 0x180;
/// The bits of a filter that hold one of the three above.
pub(super) const REDUCTION: u32 = 0x180;

// In the source, each name below has a prefix, such as `SHADER_VISIBILITY_`.
pub(super) const VISIBILITIES: &Names = &[
    ("ALL", 0),
    ("VERTEX", 1),
    ("HULL", 2),
    ("DOMAIN", 3),
    ("GEOMETRY", 4),
    ("PIXEL", 5),
    ("AMPLIFICATION", 6),
    ("MESH", 7),
];
pub(super) const ADDRESS_MODES: &Names =
    &[("WRAP", WRAP), ("MIRROR", 2), ("CLAMP", CLAMP), ("BORDER", BORDER), ("MIRROR_ONCE", 5)];
pub(super) const COMPARISONS: &Names = &[
    ("NONE", NO_COMPARISON),
    ("NEVER", 1),
    ("LESS", 2),
    ("EQUAL", 3),
    ("LESS_EQUAL", LESS_EQUAL),
    ("GREATER", 5),
    ("NOT_EQUAL", 6),
    ("GREATER_EQUAL", 7),
    ("ALWAYS", 8),
];
pub(super) const BORDER_COLORS: &Names = &[
    ("TRANSPARENT_BLACK", TRANSPARENT_BLACK),
    ("OPAQUE_BLACK", 1),
    ("OPAQUE_WHITE", OPAQUE_WHITE),
    ("OPAQUE_BLACK_UINT", OPAQUE_BLACK_UINT),
    ("OPAQUE_WHITE_UINT", OPAQUE_WHITE_UINT),
];

pub(super) const FILTER_PREFIXES: &Names =
    &[("FILTER_COMPARISON_", COMPARING), ("FILTER_MINIMUM_", MINIMUM), ("FILTER_MAXIMUM_", MAXIMUM), ("FILTER_", 0)];
pub(super) const FILTERS: &Names = &[
    ("MIN_MAG_MIP_POINT", POINT),
    ("MIN_MAG_POINT_MIP_LINEAR", 0x01),
    ("MIN_POINT_MAG_LINEAR_MIP_POINT", 0x04),
    ("MIN_POINT_MAG_MIP_LINEAR", 0x05),
    ("MIN_LINEAR_MAG_MIP_POINT", 0x10),
    ("MIN_LINEAR_MAG_POINT_MIP_LINEAR", 0x11),
    ("MIN_MAG_LINEAR_MIP_POINT", LINEAR_MIP_POINT),
    ("MIN_MAG_MIP_LINEAR", 0x15),
    ("MIN_MAG_ANISOTROPIC_MIP_POINT", 0x54),
    ("ANISOTROPIC", ANISOTROPIC),
];
