//! The comparison behind `kiln verify`, on pairs of binaries from the real DXC.

use fastrand::Rng;
use kiln_queries::formats::container::comparison::{BufferShapes, Comparison, Likeness, UnusedVariables, compare};

use crate::support::{Scratch, dxc_executable};

const COMPUTE: &str = "
RWStructuredBuffer<float> results : register(u0);
RWStructuredBuffer<float> others : register(u1);
Texture2D<float> maps[4] : register(t0);
static const float weights[3] = { 0.25, 0.5, 0.125 };
groupshared float tile[8];
// spare
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
    float a = results[i], b = others[i];
    float near[2] = { a, b }, far[2] = { b, 3.0 };
    near[i & 1] = 5;
    float p = sin(a); float q = cos(b);
    tile[i] = p - q; GroupMemoryBarrierWithGroupSync();
    float sum = tile[7 - i];
    [loop] for (uint n = 0; n < i; n++) sum = sum * weights[n % 3] + near[n & 1] / far[n & 1];
    [branch] if (a < b) { results[0] = sum; } else { others[0] = sum; }
    results[i] = 1.5; results[i / 2] = maps[NonUniformResourceIndex(i)][uint2(0, 0)];
}
";

const LIBRARY: &str = r#"
struct Payload { float x; };
RWBuffer<float> results;
GlobalRootSignature root = { "UAV(u0)" };
TriangleHitGroup group = { "", "hit" };
RaytracingShaderConfig config = { 4, 8 };
export float twice(float x) { return x * 2; }
[shader("miss")] void miss(inout Payload p) { p.x = results[0]; }
"#;

const PIXEL: &str = "
[[vk::constant_id(3)]] const float scale = 2;
// spare
[earlydepthstencil] float4 main(centroid float4 v : COLOR, float unread : UNREAD) : SV_Target { return v * scale; }
";

fn project() -> Option<Scratch> {
    dxc_executable().and(Scratch::with_dxc(&[]))
}

fn compile(project: &Scratch, source: &str, flags: &str) -> Vec<u8> {
    project.write("a.hlsl", source);
    project.reference(&format!("a.hlsl {flags}"))
}

/// Compares the source, as what was built, with each edited form of it, as the original.
fn compare_edits(source: &str, flags: &str, edits: &[(&str, &str)], check: impl Fn(&Comparison) -> bool) {
    let Some(project) = project() else { return };
    let built = compile(&project, source, flags);
    for (old, new) in edits {
        assert!(source.contains(old), "{old}");
        let original = compile(&project, &source.replace(old, new), flags);
        let comparison = compare(&built, &original, UnusedVariables::Ignore, BufferShapes::Count);
        assert!(check(&comparison), "`{old}` to `{new}` with {flags}: {comparison:?}");
    }
}

fn mismatch_in(part: &str) -> impl Fn(&Comparison) -> bool {
    move |comparison| comparison.likeness == Likeness::Mismatch && comparison.parts.iter().any(|name| name == part)
}

fn is_harmless(comparison: &Comparison) -> bool {
    matches!(comparison.likeness, Likeness::SameCode | Likeness::SameInterface)
}

#[test]
fn changed_code_is_a_mismatch() {
    let edits = [
        ("1.5", "1.75"),
        ("0.125", "0.375"),
        ("p - q", "q - p"),
        ("p - q", "p + q"),
        ("sin(a)", "tan(a)"),
        ("a < b", "a <= b"),
        ("near[i & 1] = 5", "far[i & 1] = 5"),
        ("near[n & 1] / far[n & 1]", "far[n & 1] / near[n & 1]"),
        ("{ results[0] = sum; } else { others[0] = sum; }", "{ others[0] = sum; } else { results[0] = sum; }"),
        ("tile[i] = p - q; GroupMemoryBarrierWithGroupSync();", "GroupMemoryBarrierWithGroupSync(); tile[i] = p - q;"),
        (
            "GroupMemoryBarrierWithGroupSync();\n    float sum = tile[7 - i];",
            "float sum = tile[7 - i]; GroupMemoryBarrierWithGroupSync();",
        ),
        (
            "results[i] = 1.5; results[i / 2] = maps[NonUniformResourceIndex(i)][uint2(0, 0)];",
            "results[i / 2] = maps[NonUniformResourceIndex(i)][uint2(0, 0)]; results[i] = 1.5;",
        ),
        ("NonUniformResourceIndex(i)", "i"),
        ("float sum", "precise float sum"),
        ("numthreads(8", "numthreads(4"),
        ("// spare", "float mark() { return others[9] = 1; }\nstatic float spare = mark();"),
    ];
    compare_edits(COMPUTE, "-T cs_6_0", &edits, mismatch_in("DXIL"));
    compare_edits(COMPUTE, "-T cs_6_0 -spirv", &edits, mismatch_in("instructions"));
    compare_edits(COMPUTE, "-T cs_6_0 -spirv -Od", &edits, mismatch_in("instructions"));
}

#[test]
fn another_order_of_independent_operations_is_harmless() {
    let edits = [
        ("float p = sin(a); float q = cos(b);", "float q = cos(b); float p = sin(a);"),
        ("near[2] = { a, b }, far[2] = { b, 3.0 }", "far[2] = { b, 3.0 }, near[2] = { a, b }"),
    ];
    for flags in ["-T cs_6_0", "-T cs_6_0 -spirv", "-T cs_6_0 -spirv -Od"] {
        compare_edits(COMPUTE, flags, &edits, is_harmless);
    }
}

#[test]
fn an_array_may_be_filled_anywhere_before_it_is_read() {
    let source = "
        RWBuffer<float> b;
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
            float x = b[i], a[2];
            a[0] = x; a[1] = 3; [branch] if (x > 0) { b[0] = 1; }
            b[1] = a[i];
        }";
    let early = "a[0] = x; a[1] = 3; [branch] if (x > 0) { b[0] = 1; }";
    let late = "[branch] if (x > 0) { b[0] = 1; } a[0] = x; a[1] = 3;";
    let sometimes = "[branch] if (x > 0) { b[0] = 1; a[0] = x; a[1] = 3; }";
    let swapped = "[branch] if (x > 0) { b[0] = 1; } a[1] = x; a[0] = 3;";
    let backwards = "[branch] if (x > 0) { b[0] = 1; } a[1] = 3; a[0] = x;";
    compare_edits(source, "-T cs_6_0", &[(early, late), (early, backwards)], is_harmless);
    compare_edits(source, "-T cs_6_0", &[(early, sometimes), (early, swapped)], mismatch_in("DXIL"));
}

/// Reads through a copy. DXC keeps the copy, and moves the loop's first load out of the loop.
const COPIED_ARRAY: &str = "
RWBuffer<uint> b;
[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
    uint a[3] = { b[0], b[1], b[2] };
    [branch] if (i > 4) { a[b[3]] = i; }
    uint c[3] = { a[0], a[1], a[2] };
    uint n = 0;
    [loop] do { b[n + 8] = c[n]; } while (++n < i);
}
";

#[test]
fn a_copy_of_an_array_is_as_good_as_the_array() {
    for flags in ["-T cs_6_0", "-T cs_6_6"] {
        compare_edits(COPIED_ARRAY, flags, &[("= c[n]", "= a[n]")], |found| found.likeness == Likeness::SameInterface);
    }
}

#[test]
fn a_copy_that_differs_from_its_array_is_a_mismatch() {
    let Some(project) = project() else { return };
    let edits = [
        ("a[0], a[1], a[2]", "a[0], a[2], a[1]"),
        ("a[0], a[1], a[2]", "a[1], a[1], a[2]"),
        ("a[0], a[1], a[2]", "a[0], a[1], 0"),
        (
            "[branch] if (i > 4) { a[b[3]] = i; }\n    uint c[3] = { a[0], a[1], a[2] };",
            "uint c[3] = { a[0], a[1], a[2] }; [branch] if (i > 4) { a[b[3]] = i; }",
        ),
        ("a[b[3]] = i", "a[b[3] + 1] = i"),
        ("a[b[3]] = i", "a[i] = b[3]"),
        ("uint n = 0;", "uint n = 0; c[i] = 1;"),
        ("uint n = 0;", "uint n = 1;"),
        ("= c[n];", "= c[n + 1];"),
        ("= c[n];", "= c[n]; c[1] = n;"),
        ("= c[n];", "= c[n]; c[2 - n] = 9;"),
        ("{ b[n + 8] = c[n]; }", "{ b[n + 8] = c[0]; c[0] = c[n + 2]; }"),
    ];
    let direct = compile(&project, &COPIED_ARRAY.replace("= c[n]", "= a[n]"), "-T cs_6_6");
    for (old, new) in edits {
        assert!(COPIED_ARRAY.contains(old), "{old}");
        let copied = compile(&project, &COPIED_ARRAY.replace(old, new), "-T cs_6_6");
        assert!(mismatch_in("DXIL")(&compare(&copied, &direct, UnusedVariables::Ignore, BufferShapes::Count)), "{new}");
    }
}

#[test]
fn a_load_that_is_moved_past_a_store_to_its_array_is_a_mismatch() {
    let source = "
        RWBuffer<uint> b;
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
            uint a[3] = { b[0], b[1], b[2] };
            uint n = 0, next = a[0];
            [loop] do { b[n + 8] = next; n++; next = a[n]; a[1] = n * i; } while (n < i);
        }";
    let edits = [("next = a[n]; a[1] = n * i;", "a[1] = n * i; next = a[n];"), ("next = a[0]", "next = a[2]")];
    compare_edits(source, "-T cs_6_0", &edits, mismatch_in("DXIL"));
}

#[test]
fn only_bitwise_operations_may_be_grouped_in_another_way() {
    let source = "float main(uint4 u : U, float4 f : F) : SV_Target {
        uint x = u.x * 3, y = u.y * 5, z = u.z * 7;
        float p = f.x * 3, q = f.y * 5, r = f.z * 7;
        return asfloat((x | y) | z) / asfloat((x ^ y) ^ z) / ((p + q) + r);
    }";
    let regrouped = [("(x | y) | z", "x | (y | z)"), ("(x ^ y) ^ z", "(z ^ x) ^ y")];
    compare_edits(source, "-T ps_6_0 -Od", &regrouped, |found| found.likeness == Likeness::SameInterface);
    let changed = [
        ("(p + q) + r", "p + (q + r)"),
        ("(x | y) | z", "(x & y) | z"),
        ("(x | y) | z", "(x | y) | y"),
        ("(x ^ y) ^ z", "(x ^ y) ^ (z ^ x)"),
    ];
    compare_edits(source, "-T ps_6_0 -Od", &changed, mismatch_in("DXIL"));
}

#[test]
fn a_constant_may_pass_through_a_variable() {
    let source = "static float counter = 1;\nfloat next() { return ++counter; }\nstatic float s = next();\n\
                  // spare\nfloat main(float x : X) : SV_Target { return x * 3 + s; }";
    // DXC keeps a variable for a static that the patch constant function of a dead hull shader reads.
    let hull = r#"struct K { float e[2] : SV_TessFactor; }; K k() { return (K)s; }
        [shader("hull")] [domain("isoline")] [partitioning("integer")] [outputtopology("line")]
        [outputcontrolpoints(2)] [patchconstantfunc("k")] float4 h() : POINT { return 1; }"#;
    compare_edits(source, "-T ps_6_0 -Od", &[("// spare", hull)], is_harmless);
    compare_edits(source, "-T ps_6_0 -Od", &[("counter = 1", "counter = 2")], mismatch_in("DXIL"));
}

#[test]
fn alias_hints_do_not_count() {
    let source = "RWBuffer<float> b; struct Pair { float a[2]; };
        [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { Pair p; p.a[0] = b[0]; p.a[1] = 3; b[1] = p.a[i]; }";
    let listed = [("Pair p; p.a[0] = b[0]; p.a[1] = 3;", "Pair p = { b[0], 3 };")];
    compare_edits(source, "-T cs_6_0", &listed, is_harmless);
}

#[test]
fn a_dead_call_of_an_export_is_harmless() {
    let call = "float unused() { return twice(1); }\n[shader(\"miss\")]";
    compare_edits(LIBRARY, "-T lib_6_3", &[("[shader(\"miss\")]", call)], is_harmless);
}

#[test]
fn dead_code_that_the_compiler_keeps_is_harmless() {
    let edits = [
        ("// spare", "static double spare = 2.5;"),
        ("// spare", "static float first = 2; static float second = first > 1 ? sqrt(first) : 3;"),
        ("// spare", "static float a = 1; float twice(float x) { return x *= a; } static float b = twice(2);"),
    ];
    compare_edits(PIXEL, "-T ps_6_0 -spirv -Od -fspv-target-env=vulkan1.2", &edits, is_harmless);
}

#[test]
fn a_changed_vulkan_interface_is_a_mismatch() {
    let edits = [
        ("[earlydepthstencil]", ""),
        ("centroid", "noperspective"),
        ("constant_id(3)", "constant_id(4)"),
        ("scale = 2", "scale = 4"),
        ("// spare", "[[vk::ext_builtin_output(22)]] static float depth = 0.5;"),
    ];
    compare_edits(PIXEL, "-T ps_6_0 -spirv", &edits, mismatch_in("instructions"));
    let edits = [(", float unread : UNREAD", "")];
    compare_edits(PIXEL, "-T ps_6_0 -spirv -fspv-preserve-interface", &edits, mismatch_in("inputs"));
}

#[test]
fn an_unused_variable_counts_when_asked_for_and_a_capability_may_not_be_added() {
    let Some(project) = project() else { return };
    let flags = "-T cs_6_0 -spirv -fspv-target-env=vulkan1.2 -fspv-preserve-interface";
    let without = compile(&project, COMPUTE, flags);
    let with = compile(&project, &COMPUTE.replace("// spare", "groupshared double spare[4];"), flags);
    assert!(mismatch_in("instructions")(&compare(&without, &with, UnusedVariables::Count, BufferShapes::Count)));
    assert!(is_harmless(&compare(&without, &with, UnusedVariables::Ignore, BufferShapes::Count)));
    assert!(mismatch_in("capabilities")(&compare(&with, &without, UnusedVariables::Ignore, BufferShapes::Count)));
}

#[test]
fn a_library_must_keep_its_exports_and_subobjects() {
    let exports = [
        ("export float twice", "float twice"),
        ("twice", "doubled"),
        ("[shader(\"miss\")]", ""),
        ("[shader(\"miss\")]", "[shader(\"callable\")]"),
    ];
    compare_edits(LIBRARY, "-T lib_6_3", &exports, mismatch_in("exports"));
    let subobjects =
        [("UAV(u0)", "UAV(u1)"), ("\"hit\"", "\"other\""), ("4, 8", "8, 8"), ("RaytracingShaderConfig", "//")];
    compare_edits(LIBRARY, "-T lib_6_3", &subobjects, mismatch_in("subobjects"));
    compare_edits(LIBRARY, "-T lib_6_3", &[("x * 2", "x * 3")], mismatch_in("DXIL"));
    let dead = [("RWBuffer<float> results;", "RWBuffer<float> results; static float spare = results[1];")];
    compare_edits(LIBRARY, "-T lib_6_3", &dead, |comparison| comparison.likeness != Likeness::Mismatch);
}

#[test]
fn the_file_name_in_a_static_constructor_is_harmless() {
    let Some(project) = project() else { return };
    let source = "RWBuffer<float> b; static float s = b[0]; export float f() { return s++; }";
    project.write("other.hlsl", source);
    let other = project.reference("other.hlsl -T lib_6_3");
    assert!(is_harmless(&compare(
        &compile(&project, source, "-T lib_6_3"),
        &other,
        UnusedVariables::Ignore,
        BufferShapes::Count
    )));
    compare_edits(source, "-T lib_6_3", &[("b[0]", "b[1]")], mismatch_in("DXIL"));
}

#[test]
fn damaged_binaries_are_compared_without_a_panic() {
    let Some(project) = project() else { return };
    let mut random = Rng::with_seed(1);
    let shaders = [
        (COMPUTE, "-T cs_6_0"),
        (COPIED_ARRAY, "-T cs_6_6"),
        (LIBRARY, "-T lib_6_3"),
        (COMPUTE, "-T cs_6_0 -spirv -Od"),
    ];
    for (source, flags) in shaders {
        let whole = compile(&project, source, flags);
        for _ in 0..500 {
            let mut damaged = whole.clone();
            for _ in 0..random.usize(1..4) {
                damaged[random.usize(..whole.len())] ^= 1 << random.u32(..8);
            }
            let comparison = compare(&damaged, &whole, UnusedVariables::Ignore, BufferShapes::Count);
            assert_eq!(comparison.likeness == Likeness::Identical, damaged == whole);
        }
        let cut = compare(&whole[..whole.len() / 2], &whole, UnusedVariables::Ignore, BufferShapes::Count);
        assert_eq!(cut.likeness, Likeness::Mismatch, "{flags}");
    }
}

#[test]
fn padding_may_change_the_shape_of_a_buffer_but_not_what_is_loaded() {
    let Some(project) = Scratch::with_dxc(&[]) else { return };
    for profile in ["ps_6_0", "ps_6_6"] {
        let with_members = |members: &str| {
            let source = format!("cbuffer B {{ {members} }};\nfloat main() : SV_Target {{ return read; }}");
            compile(&project, &source, &format!("-T {profile} -Qstrip_reflect"))
        };
        let original = with_members("uint2 first; float read; float4 last;");
        let compared = |members, shapes| compare(&with_members(members), &original, UnusedVariables::Ignore, shapes);
        assert!(is_harmless(&compared("float2 pad; float read;", BufferShapes::Ignore)));
        assert!(mismatch_in("DXIL")(&compared("float2 pad; float read;", BufferShapes::Count)));
        for moved in ["float pad; float read;", "float4 row; float2 pad; float read;", "float2 pad; uint read;"] {
            assert!(mismatch_in("DXIL")(&compared(moved, BufferShapes::Ignore)), "{moved}");
        }
    }
}
