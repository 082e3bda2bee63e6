//! Signatures from declaration to findings.

use super::declared::{Declared, Leaf};
use super::flatten::split_semantic;
use super::point::{SemanticKind, classify, legacy_system_value};
use super::resolve::resolve;
use super::together::check_together;
use crate::analysis::model::Scalar;
use crate::base::diagnostic::Lint::{self, *};
use crate::base::options::Stage::{self, *};
use crate::base::options::Version;
use crate::formats::signature::{ComponentType, Domain, Interpolation, Io, Signature, SystemValue};
use crate::syntax::parse::Modifiers;

/// Reads `modifiers type SEMANTIC`, where the type may end in `[rows]`.
fn leaf(text: &str) -> Leaf {
    let words: Vec<_> = text.split(' ').collect();
    let [modifiers @ .., ty, semantic] = &words[..] else { panic!("`{text}` is not a leaf") };
    let (ty, rows) = ty.trim_end_matches(']').split_once('[').map_or((*ty, 1), |(ty, n)| (ty, n.parse().unwrap()));
    let (scalar, shape) = Scalar::parse(ty).unwrap();
    let (name, first) = split_semantic(semantic);
    Leaf {
        semantic: name.into(),
        indices: (0..u32::min(rows, 64)).map(|row| first.wrapping_add(row)).collect(),
        scalar,
        rows,
        columns: shape.components(),
        modifiers: modifiers.iter().filter_map(|word| Modifiers::of_keyword(word)).collect(),
        stream: 0,
        loose: modifiers.contains(&"loose"),
        in_patch_function: modifiers.contains(&"patch"),
    }
}

fn declare(stage: Stage, io: Io, leaves: &str) -> Declared {
    let leaves = leaves.split(", ").map(leaf).collect();
    Declared { stage, io, model: Version(6, 6), pack_optimized: false, domain: Some(Domain::Triangle), leaves }
}

fn signature(stage: Stage, io: Io, leaves: &str) -> Signature {
    resolve(&declare(stage, io, leaves))
}

fn lints(signature: &Signature) -> Vec<(Lint, Option<usize>)> {
    assert!(signature.findings.iter().all(|finding| !finding.help.is_empty()));
    signature.findings.iter().map(|finding| (finding.lint, finding.labels.first().map(|label| label.0))).collect()
}

#[test]
fn pixel_inputs_get_names_types_modes_and_places() {
    let leaves = "sample float4 sv_position, bool SV_IsFrontFace, uint SV_Coverage, uint SV_SampleIndex, min16int2 Id";
    let found = signature(Pixel, Io::Input, leaves);
    let seen: Vec<_> =
        found.elements.iter().map(|e| (e.leaf, e.semantic.as_str(), e.component, e.interpolation, e.start)).collect();
    let expected = [
        (0, "SV_Position", ComponentType::Float32, Interpolation::LinearNoperspectiveSample, Some((0, 0))),
        (1, "SV_IsFrontFace", ComponentType::Uint32, Interpolation::Constant, Some((1, 0))),
        (3, "SV_SampleIndex", ComponentType::Uint32, Interpolation::Constant, None),
        (4, "Id", ComponentType::Int16, Interpolation::Constant, Some((2, 0))),
    ];
    assert_eq!(seen, expected);
    assert!(found.elements[3].min_precision && found.findings.is_empty());
    assert_eq!((found.rows(), found.components()), (3, 8));
}

#[test]
fn a_target_array_is_split_highest_first() {
    let found = signature(Pixel, Io::Output, "float4[2] SV_Target3");
    let seen: Vec<_> = found.elements.iter().map(|e| (e.indices.clone(), e.rows, e.start)).collect();
    assert_eq!(seen, [(vec![4], 1, Some((4, 0))), (vec![3], 1, Some((3, 0)))]);

    let mut under_array_of_structs = declare(Pixel, Io::Output, "float4[2] SV_Target3");
    under_array_of_structs.leaves[0].indices.truncate(1);
    assert_eq!(resolve(&under_array_of_structs), found);
}

#[test]
fn what_dxc_tolerates_is_accepted() {
    for (stage, io, leaves) in [
        (Vertex, Io::Input, "linear int2[2] sv_position3"),
        (Vertex, Io::Output, "float4 POSITION, float SV_InstanceID, float A4294967295"),
        (Compute, Io::Input, "float2 SV_GroupID, int3 SV_GroupID"),
        (Hull, Io::Input, "loose uint SV_PrimitiveID, loose patch int SV_PrimitiveID"),
        (Stage::Domain, Io::PatchConstant, "float2 SV_DomainLocation, float A"),
        (Pixel, Io::Input, "float3 SV_Barycentrics, noperspective float3 SV_Barycentrics1"),
        (ClosestHit, Io::Input, "double SV_Anything"),
    ] {
        assert_eq!(lints(&signature(stage, io, leaves)), [], "{leaves}");
    }
}

#[test]
fn each_error_points_at_the_last_leaf() {
    let long_name = format!("float {}", "A".repeat(65));
    for (lint, stage, io, leaves) in [
        (MissingSemantic, Vertex, Io::Input, "float "),
        (InvalidSemantic, Vertex, Io::Input, long_name.as_str()),
        (InvalidSemantic, Vertex, Io::Input, "uint SV_Vertex"),
        (InvalidSemantic, Vertex, Io::Input, "int SV_VertexID"),
        (InvalidSemantic, Vertex, Io::Input, "uint[2] SV_VertexID"),
        (InvalidSemantic, Vertex, Io::Output, "double A"),
        (InvalidSemantic, Vertex, Io::Output, "float3 SV_Position"),
        (InvalidSemantic, Pixel, Io::Output, "float4 COLOR"),
        (InvalidSemantic, Pixel, Io::Input, "uint SV_Coverage, uint SV_InnerCoverage"),
        (InvalidSemantic, Geometry, Io::Input, "uint SV_PrimitiveID"),
        (InvalidSemantic, Compute, Io::Input, "uint A"),
        (InvalidSemantic, Stage::Domain, Io::PatchConstant, "float[4] SV_TessFactor"),
        (ShaderModel, Vertex, Io::Input, "uint SV_StartVertexLocation"),
        (DuplicateSemantic, Vertex, Io::Input, "float[2] uv, float UV1"),
        (DuplicateSemantic, Pixel, Io::Output, "float SV_Depth, float SV_DepthLessEqual"),
        (InvalidInterpolation, Vertex, Io::Input, "nointerpolation centroid float A"),
        (InvalidInterpolation, Pixel, Io::Input, "linear int A"),
        (InvalidInterpolation, Pixel, Io::Input, "nointerpolation float4 SV_Position"),
        (InvalidInterpolation, Pixel, Io::Input, "float3 SV_Barycentrics, centroid float3 SV_Barycentrics1"),
        (InvalidInterpolation, Mesh, Io::PatchConstant, "linear float A"),
        (SemanticIndexOutOfRange, Vertex, Io::Output, "float4 SV_Position1"),
        (SemanticIndexOutOfRange, Pixel, Io::Output, "float4[4294967295] SV_Target"),
        (SignatureOverflow, Vertex, Io::Input, "float A, float[4294967295] B"),
        (ClipCullOverflow, Vertex, Io::Output, "float[3] SV_ClipDistance"),
        (ClipCullNotAdjacent, Pixel, Io::Input, "float SV_CullDistance, float4 A, float[2] SV_ClipDistance"),
    ] {
        let last = leaves.matches(", ").count();
        assert_eq!(lints(&signature(stage, io, leaves)), [(lint, Some(last))], "{leaves}");
    }
}

#[test]
fn streams_may_repeat_a_semantic_but_must_exist() {
    let mut declared = declare(Geometry, Io::Output, "float4 SV_Position, float4 SV_Position");
    declared.leaves[1].stream = 3;
    assert_eq!(lints(&resolve(&declared)), []);
    declared.leaves[1].stream = 4;
    assert_eq!(lints(&resolve(&declared)), [(InvalidGeometryStream, Some(1))]);
}

#[test]
fn a_hull_shader_needs_its_factors() {
    assert_eq!(lints(&signature(Hull, Io::PatchConstant, "float[3] SV_TessFactor")), [(MissingSemantic, None)]);
}

#[test]
fn optimized_packing_is_suggested_only_when_it_would_fit() {
    let suggests = |leaves| {
        let found = signature(Vertex, Io::Output, leaves);
        found.findings[0].help.iter().any(|help| help.contains("-pack-optimized"))
    };
    assert!(suggests("float3[32] A, float SV_ClipDistance"));
    assert!(!suggests("float4[32] A, float SV_ClipDistance"));
}

#[test]
fn doubtful_layouts_are_warnings() {
    let refused = signature(Vertex, Io::Output, "float SV_CullDistance, float A, float[2] SV_ClipDistance");
    let moved = declare(Vertex, Io::Output, "float2[3] A, float2[2] B, float2[2] C, float SV_ClipDistance");
    let moved = resolve(&Declared { pack_optimized: true, ..moved });
    let full = signature(Pixel, Io::Input, "float4[32] A, uint SV_ViewID");
    for (found, lint, at) in [(refused, ClangPacking, 2), (moved, ClangPacking, 3), (full, SignatureOverflow, 1)] {
        assert_eq!(lints(&found), [(lint, Some(at))]);
        assert!(!found.findings[0].is_error());
    }
}

#[test]
fn conservative_depth_needs_a_position_inside_the_primitive() {
    let output = signature(Pixel, Io::Output, "float SV_DepthGreaterEqual");
    let errors = |leaves| check_together(Pixel, &signature(Pixel, Io::Input, leaves), &output, &Signature::default());
    assert_eq!(errors("float A, float4 SV_Position")[0].labels[0].0, (Io::Input, 1));
    for leaves in [
        "float A",
        "centroid float4 SV_Position",
        "float4 SV_Position, sample float A",
        "float4 SV_Position, uint SV_SampleIndex",
    ] {
        assert_eq!(errors(leaves), [], "{leaves}");
    }
}

#[test]
fn mesh_vertices_and_primitives_share_their_rows() {
    let vertex = signature(Mesh, Io::Output, "float4[31] A");
    let errors =
        |leaves| check_together(Mesh, &Signature::default(), &vertex, &signature(Mesh, Io::PatchConstant, leaves));
    assert_eq!(errors("float4 B, bool SV_CullPrimitive"), []);
    assert_eq!(errors("float4 B, float C")[0].labels[0].0, (Io::PatchConstant, 1));
}

#[test]
fn a_semantic_is_classified_by_where_it_stands() {
    assert_eq!(classify("SV_Position", Vertex, Io::Input), SemanticKind::Ordinary);
    assert_eq!(classify("sv_position", Vertex, Io::Output), SemanticKind::System(SystemValue::Position));
    assert_eq!(classify("SV_PrimitiveID", Geometry, Io::Input), SemanticKind::System(SystemValue::PrimitiveId));
    assert_eq!(classify("COLOR", Pixel, Io::Output), SemanticKind::Illegal);
    assert_eq!(legacy_system_value("Color", Pixel, Io::Output), Some(SystemValue::Target));
}
