//! What `kiln reflect` predicts in the corners of the language, held against what DXC builds.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, dxc_executable, manifest, reflect, rows};

/// One shader, as Kiln predicts it and as DXC builds it.
struct Both {
    reflected: Ran,
    predicted: Value,
    built: Value,
}

/// None, and the test is skipped, without DXC.
#[track_caller]
fn both(source: &str, flags: &str) -> Option<Both> {
    let project = Scratch::with_dxc(&[("a.hlsl", source)])?;
    project.reference(&format!("a.hlsl {flags}"));
    let built = project.kiln("inspect reference.bin --json").succeeds().json();
    let reflected = project.kiln(&format!("reflect a.hlsl {flags}")).succeeds();
    Some(Both { predicted: reflected.json(), reflected, built })
}

#[track_caller]
fn assert_same_registers(source: &str, flags: &str) {
    let Some(Both { reflected, predicted, built }) = both(source, flags) else { return };
    let fields = ["class", "space", "register", "count"];
    assert_eq!(rows(&predicted["resources"], &fields), rows(&built["resources"], &fields), "{source}");
    assert_eq!(reflected.stderr, "", "{source}");
}

#[track_caller]
fn assert_same_signatures(source: &str, flags: &str) {
    let Some(Both { predicted, built, .. }) = both(source, flags) else { return };
    for side in ["inputs", "outputs"] {
        let mut by_row = Vec::new();
        for element in predicted[side].as_array().unwrap() {
            for (row, index) in (element["start_row"].as_u64().unwrap()..).zip(element["indices"].as_array().unwrap()) {
                by_row.push(json!({ "semantic": element["semantic"], "index": index, "register": row }));
            }
        }
        let fields = ["semantic", "index", "register"];
        assert_eq!(rows(&json!(by_row), &fields), rows(&built[side], &fields), "{side} of {source}");
    }
}

/// Returns what `kiln reflect` printed about the shader.
#[track_caller]
fn assert_same_vulkan(source: &str, flags: &str, list: &str, fields: &[&str]) -> Option<String> {
    let Both { reflected, predicted, built } = both(source, &format!("-spirv {flags}"))?;
    assert_eq!(rows(&predicted["vulkan"][list], fields), rows(&built["vulkan"][list], fields), "{source}");
    Some(reflected.stderr)
}

/// A constant that DXC works out and Kiln does not: it takes the ranking of two partial specializations.
const HARD_THREE: &str = "template<int A, int B, int C> struct Pick { static const int value = 1; };
    template<int A, int B> struct Pick<A, B, 0> { static const int value = 2; };
    template<int A> struct Pick<A, 0, 0> { static const int value = 3; };
    static const int kThree = Pick<1, 0, 0>::value;\n";

#[test]
fn register_annotations_are_read_as_dxc_reads_them() {
    let maps = "struct Maps { Buffer<float> first, second; };";
    for (declarations, sum) in [
        ("Buffer<float> a : register(t4[3]);", "a[0]"),
        ("Buffer<float> a : register(vs, t4);", "a[0]"),
        ("Buffer<float> a : register(ps, t4) : register(vs, t6);", "a[0]"),
        ("Buffer<float> a : register(t4) : register(space2);", "a[0]"),
        ("Texture1D<float> a : register(s5, space1); SamplerState s : register(t7);", "a.Sample(s, 0)"),
        ("Maps m : register(t2[5]);", "m.second[0]"),
        ("Maps m : register(T2);", "m.second[0]"),
        ("cbuffer C { Maps m : register(t2); };", "m.second[0]"),
        ("float gain; cbuffer C { Buffer<float> a : register(t6, space1); };", "a[0] * gain"),
        ("Maps n; cbuffer C { Maps m : register(t4); };", "m.second[0] + n.first[0]"),
        ("tbuffer T { Buffer<float> a[2] : register(t8, space3); }; Buffer<float> b;", "a[1][0] + b[0]"),
    ] {
        assert_same_registers(
            &format!("{maps} {declarations} float main() : SV_Target {{ return {sum}; }}"),
            "-T ps_6_0",
        );
    }
}

#[test]
fn resources_inside_a_cbuffer_come_last_and_backwards() {
    let source = "cbuffer C { Buffer<float> a; ByteAddressBuffer b; }; Texture1D<float> c;
        [RootSignature(\"DescriptorTable(SRV(t0), SRV(t2)), SRV(t1)\")]
        float main() : SV_Target { return a[0] + b.Load(0) + c[0]; }";
    // Only the raw buffer can be a root descriptor, so DXC accepts this only if `b` is at t1.
    assert_same_registers(source, "-T ps_6_0");
    let source = "cbuffer C { float x; Buffer<float> a[2]; }; Buffer<float> b;
        float main() : SV_Target { return x + a[1][0] + b[0]; }";
    assert_same_vulkan(source, "-T ps_6_0", "descriptors", &["name", "binding", "count"]);
}

#[test]
fn a_register_that_dxc_refuses_is_an_error() {
    for (declaration, message) in [
        ("Buffer<float> a : register(tFIRST);", "`tFIRST` is not a register"),
        ("Buffer<float> a : register(t0, spaceN);", "`spaceN` is not a register"),
        ("Buffer<float> a : register(r0);", "`r0` is not a register"),
        ("RWBuffer<float> a : register(t0);", "cannot be in a `t` register"),
        ("cbuffer C : register(t0) { float a[1]; };", "cannot be in a `t` register"),
        ("Buffer<float> a : register(t0) : register(ps, t1);", "two `t` registers"),
    ] {
        let source = format!("{declaration} float main() : SV_Target {{ return a[0]; }}");
        for flags in ["-T ps_6_0", "-T ps_6_0 -spirv"] {
            reflect(&source, flags).exits(1).says("error[invalid-register]").says(message);
        }
        let Some(project) = Scratch::with_dxc(&[("a.hlsl", &source)]) else { continue };
        let refused = project.run(dxc_executable().unwrap(), "a.hlsl -T ps_6_0 -Fo a.bin");
        assert_ne!(refused.code, Some(0), "{declaration}");
    }
}

#[test]
fn partial_specializations_size_arrays() {
    let source = "template<int N, int Sum> struct Total { static const int value = Total<N - 1, Sum + N>::value; };
        template<int Sum> struct Total<0, Sum> { static const int value = Sum; };
        template<typename A, typename B> struct Same { static const int value = 1; };
        template<typename A> struct Same<A, A> { static const int value = 2; };
        Buffer<float> a[Total<3, 0>::value], b[Same<int, int>::value], c[Same<int, float>::value], d;
        float main() : SV_Target { return a[0][0] + b[0][0] + c[0][0] + d[0]; }";
    assert_same_registers(source, "-T ps_6_0");
}

#[test]
fn nothing_that_depends_on_an_unknown_size_is_certain() {
    for (declaration, read) in
        [("Buffer<float> a[kThree];", "a[0][0]"), ("struct S { Buffer<float> all[kThree]; }; S a;", "a.all[0][0]")]
    {
        let source = format!(
            "{HARD_THREE}{declaration} Buffer<float> after, fixed : register(t9);
            [RootSignature(\"DescriptorTable(SRV(t0, numDescriptors = 10))\")]
            float main() : SV_Target {{ return {read} + after[0] + fixed[0]; }}"
        );
        let report = reflect(&source, "-T ps_6_0").succeeds().says("the type or size of `a` was not understood").json();
        let listed = rows(&report["resources"], &["name", "register", "certain"]);
        assert!(listed.contains(&r#"["after",null,false]"#.into()), "{listed:?}");
        assert_eq!(listed.iter().filter(|row| row.contains("true")).collect::<Vec<_>>(), [r#"["fixed",9,true]"#]);
    }
}

#[test]
fn a_register_that_a_doubtful_resource_would_move_is_not_certain() {
    let source = "Buffer<float> before, maybe, after; float main() : SV_Target { return before[0] + maybe[0] * floor(0.5) + after[0]; }";
    assert_eq!(
        rows(&reflect(source, "-T ps_6_0").succeeds().json()["resources"], &["name", "certain"]),
        [r#"["after",false]"#, r#"["before",true]"#, r#"["maybe",false]"#]
    );
}

#[test]
fn a_vulkan_attribute_with_an_unknown_number_is_reported_and_causes_no_error() {
    for code in [
        "[[vk::binding(kThree)]] Buffer<float> a; [[vk::binding(0)]] RWBuffer<float> b; float main() : SV_Target { return a[0] + b[0]; }",
        "cbuffer C { [[vk::offset(kThree * 4)]] float x; }; float main() : SV_Target { return x; }",
        "float main([[vk::location(kThree)]] float a : A, [[vk::location(0)]] float b : B) : SV_Target { return a + b; }",
    ] {
        let ran = reflect(&format!("{HARD_THREE}{code}"), "-T ps_6_0 -spirv").succeeds().says("[not-understood]");
        assert_eq!(ran.stderr.matches("warning[").count(), 1, "{}", ran.stderr);
    }
}

#[test]
fn registers_from_a_binding_table_are_unknown_until_the_build() {
    let source = "#define PLACES \"ResourceName, Binding, Space; moved, u5, 2;\"
        RWBuffer<float> moved, fixed : register(u1); float main() : SV_Target { return moved[0] + fixed[0]; }";
    let report = reflect(source, "-T ps_6_0 -binding-table-define PLACES").succeeds().says("[not-understood]").json();
    let fields = ["name", "space", "register", "certain"];
    assert_eq!(rows(&report["resources"], &fields), [r#"["fixed",0,1,true]"#, r#"["moved",null,null,false]"#]);
    let shader = manifest("ps_6_0", "args = [\"-binding-table-define\", \"PLACES\"]");
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &shader), ("a.hlsl", source)]) else { return };
    project.kiln("build").succeeds();
    let built = project.reflection("a");
    assert_eq!(rows(&built["resources"], &fields), [r#"["fixed",0,1,true]"#, r#"["moved",2,5,true]"#]);
}

#[test]
fn bit_fields_share_signature_elements_and_block_members_as_in_dxc() {
    for fields in [
        "uint a : 4; int b : 28;",
        "uint a : 20; uint b : 20; float c; uint d : 1; uint e : 1;",
        "Kind a : 2; uint b : 3;",
        "Kind a : 2; int b : 3;",
        "Word a : 2; uint b : 3;",
        "uint16_t a : 3; uint b : 3; uint16_t c : 3;",
    ] {
        let types = format!("enum class Kind : uint {{ One }}; typedef uint Word; struct Bits {{ {fields} }};");
        let source = format!(
            "{types} void main(Bits i[2] : I, uint j : J, out Bits o : O, out uint p : P) {{ o = i[1]; p = j; }}"
        );
        assert_same_signatures(&source, "-T vs_6_2 -enable-16bit-types");
        let source = format!(
            "{types} struct Outer {{ Bits bits; float last; }}; ConstantBuffer<Bits> inner; ConstantBuffer<Outer> outer;
            float main() : SV_Target {{ return inner.b + outer.last; }}"
        );
        assert_same_vulkan(
            &source,
            "-T ps_6_2 -enable-16bit-types -fvk-use-scalar-layout",
            "blocks",
            &["name", "offsets"],
        );
    }
}

#[test]
fn only_a_parameter_passed_by_value_loses_the_orientation_of_its_typedef() {
    for (typedef, flags) in [
        ("typedef row_major float2x3 M;", ""),
        ("typedef column_major float2x3 M;", "-Zpr"),
        ("typedef float2x3 M;\n#pragma pack_matrix(row_major)\n", ""),
    ] {
        let source = format!(
            "{typedef} struct S {{ M m : F; }};
            M main(M a : A, M b[2] : B, S s, inout M c : C, out M d : D) : E {{ d = a; return a; }}"
        );
        assert_same_signatures(&source, &format!("-T vs_6_0 {flags}"));
    }
}

#[test]
fn locations_come_from_decorations_and_from_attributes_after_the_name() {
    for parameters in [
        "[[vk::ext_decorate(30, 7)]] float a : A, float b : B",
        "[[vk::ext_decorate(30, 7)]] float a : A, [[vk::location(3)]] float b : B",
        "float a [[vk::location(4)]] : A, float b [[vk::location(2)]] : B",
    ] {
        let source = format!("[[vk::ext_decorate(30, 2)]] float main({parameters}) : SV_Target {{ return a + b; }}");
        for side in ["inputs", "outputs"] {
            assert_same_vulkan(&source, "-T ps_6_0", side, &["semantic", "location"]);
        }
    }
}

#[test]
fn preserved_and_shifted_bindings_are_those_of_dxc() {
    let source = "struct P { float v; }; ConsumeStructuredBuffer<float> queue; RWStructuredBuffer<float> counted, idle;
        TextureBuffer<P> texels; tbuffer T { float t; }; cbuffer C { float c; }; SamplerState s [[vk::binding(9)]];
        float main() : SV_Target { return counted[counted.IncrementCounter()]; }";
    let shifts = "-fvk-auto-shift-bindings -fvk-u-shift 30 0 -fvk-t-shift 50 0 -fvk-b-shift 70 0";
    for flags in ["-fspv-preserve-bindings", shifts, &format!("-fspv-preserve-bindings {shifts}")] {
        assert_same_vulkan(source, &format!("-T ps_6_0 {flags}"), "descriptors", &["name", "set", "binding"]);
    }
}

#[test]
fn only_views_of_one_descriptor_type_may_share_a_stated_binding() {
    for (declarations, warns) in [
        ("[[vk::binding(2)]] Buffer<float> a[]; [[vk::binding(2)]] Buffer<uint> b[];", false),
        ("Buffer<float> a[] : register(t0, space1); Buffer<uint> b[] : register(t0, space1);", false),
        ("[[vk::binding(2)]] Buffer<float> a[]; [[vk::binding(2)]] Texture1D<float> b[];", true),
        ("StructuredBuffer<float> a[2] : register(t0); RWStructuredBuffer<float> b[2] : register(u0);", true),
    ] {
        let source = format!("{declarations} float main() : SV_Target {{ return a[0][0] + b[1][0]; }}");
        let ran = reflect(&source, "-T ps_6_0 -spirv").succeeds();
        assert_eq!(ran.stderr.contains("shared-binding"), warns, "{declarations}");
    }
}

#[test]
fn backwards_compatibility_means_the_rules_of_2016() {
    // Both sides of `&&` run, and the loop's variable outlives it.
    let source = "RWBuffer<float> o; bool mark() { o[0] = 1; return true; }
        float main() : SV_Target { for (int i = 0; i < 2; i++) {} return (false && mark()) + i + __HLSL_VERSION; }";
    assert_same_registers(source, "-T ps_6_0 -Gec");
}

#[test]
fn string_attributes_may_be_written_in_pieces() {
    let source = r#"struct Factors { float edges[2] : SV_TessFactor; }; Factors lines() { return (Factors)1; }
        [domain("iso" "line")] [partitioning("int" "eger")] [outputtopology("li" "ne")] [outputcontrolpoints(2)]
        [patchconstantfunc("lines" "")] void main() {}"#;
    let report = reflect(source, "-T hs_6_0").succeeds().json();
    let fields = ["domain", "partitioning", "output_topology", "patch_constant_function"];
    assert_eq!(rows(&json!([report["tessellation"]]), &fields), [r#"["isoline","integer","line","lines"]"#]);
}

#[test]
fn a_library_entry_without_a_shader_attribute_keeps_its_resources() {
    let source = "Buffer<float> a; [earlydepthstencil] float shade() : SV_Target { return a[0]; }";
    assert_same_registers(source, "-T lib_6_3 -auto-binding-space 0 -default-linkage external");
}

/// Whether Kiln is certain that `b` survives, and whether it does.
fn survival(body: &str) -> Option<(bool, bool)> {
    let source = format!(
        "struct Packed {{ uint low : 2; }}; struct Data {{ float y; }}; ConstantBuffer<Data> data;
        cbuffer C {{ uint u, v; int i; float x; bool on; Packed packed; }}; Buffer<float> b : register(t7);
        uint low(uint bits) {{ return bits & 3; }} bool big(uint n) {{ return n > 9; }}
        float main() : SV_Target {{ {body} return 0; }}"
    );
    let Both { predicted, built, .. } = both(&source.replace("USE", "return b[0];"), "-T ps_6_0")?;
    let is_certain = rows(&predicted["resources"], &["name", "certain"]).contains(&r#"["b",true]"#.into());
    Some((is_certain, rows(&built["resources"], &["register"]).contains(&"[7]".into())))
}

#[test]
fn a_use_under_a_condition_that_the_optimizer_folds_is_not_certain() {
    for body in [
        "uint kept = u & 12; if (kept & 3) USE",
        "if ((u & 1) == 2) USE",
        "if ((u & 7) > 7) USE",
        "if ((i & 7) < 0) USE",
        "if (low(u) == 4) USE",
        "if (u * 2 == 1) USE",
        "if (u / 2 > 0x80000000) USE",
        "if (u > 0xffffffff) USE",
        "if (packed.low > 3) USE",
        "if (uint(on) == 2) USE",
        "if (step(1, x) > 2) USE",
        "if (data.y != data.y) USE",
        "if (u > 5 && u < 3) USE",
        "if (u == 1) { if (u == 2) USE }",
        "if (u > 3) return 1; if (big(u)) USE",
        "switch (u & 1) { case 2: USE }",
    ] {
        let Some(outcome) = survival(body) else { return };
        assert_eq!(outcome, (false, false), "{body}");
    }
}

#[test]
fn a_use_under_an_ordinary_condition_is_certain() {
    for body in [
        "if (u & 4) USE",
        "if ((u & 6) == 2) USE",
        "if (u & 1) { if (u & 2) USE }",
        "if (u == 0) return 1; else if (u == 1) return 2; else if (u == 2) USE",
        "if (x > 0 && x < 1) USE",
        "if (on && !(i < 0)) USE",
        "if (u * 4 < v) USE",
        "if (saturate(x) > 0.5) USE",
        "switch (u & 3) { case 2: USE }",
    ] {
        let Some(outcome) = survival(body) else { return };
        assert_eq!(outcome, (true, true), "{body}");
    }
}

#[test]
fn of_two_attributes_alike_the_last_counts() {
    let source = r#"RWBuffer<float> b;
        [RootSignature("")] [RootSignature("DescriptorTable(UAV(u0))")] [numthreads(2, 1, 1)] [numthreads(4, 1, 1)]
        void main() { b[0] = 1; }"#;
    assert_eq!(reflect(source, "-T cs_6_0").succeeds().json()["numthreads"][0], 4);
    let Some(project) = Scratch::with_shader(source, "cs_6_0", "") else { return };
    project.summary("build");
    assert_eq!(project.reflection("a")["numthreads"][0], 4);
}

#[test]
fn a_root_signature_that_is_compiled_alone_may_be_local() {
    reflect("#define main \"CBV(b0), RootFlags(LOCAL_ROOT_SIGNATURE)\"", "-T rootsig_1_1").succeeds();
}
