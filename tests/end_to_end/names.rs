//! Names that live code uses and that nothing declares.

use crate::support::{Scratch, dxc_executable, lints, manifest};

const UBERSHADER: &str = "\
struct Pixel {
    float2 uv : UV;
#if LIT
    float3 normal : NORMAL;
#endif
};
#if LIT
float3 shade(float3 normal) { return normal; }
#endif
float4 main(Pixel pixel) : SV_Target {
#if SHINY
    return shade(pixel.normal).xyzz;
#endif
    return 0;
}
";
const AXES: &str = "axes = { LIT = [0, 1], SHINY = [0, 1] }";

#[test]
fn a_miss_shows_its_condition_and_the_declaration_that_was_left_out() {
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", AXES)), ("a.hlsl", UBERSHADER)]);
    expect_test::expect![[r#"
        error[undeclared-name]: `shade` is not declared
          --> a.hlsl:12:12
           |
        12 |     return shade(pixel.normal).xyzz;
           |            ^^^^^
           |
          ::: a.hlsl:8:8
           |
         8 | float3 shade(float3 normal) { return normal; }
           |        ----- it is declared here
           |
          ::: a.hlsl:7:2
           |
         7 | #if LIT
           |  -- but only under this condition
           |
           = note: in a when LIT=0 and SHINY=1: 1 of 4 permutations
           = help: use it under the same condition, or declare it in every permutation
           = reproduce: kiln reflect a.hlsl -T ps_6_0 -E main -D LIT=0 -D SHINY=1

        error[missing-member]: `normal` is not a member of `Pixel`
          --> a.hlsl:12:24
           |
        12 |     return shade(pixel.normal).xyzz;
           |                        ^^^^^^
           |
          ::: a.hlsl:4:12
           |
         4 |     float3 normal : NORMAL;
           |            ------ it is declared here
           |
          ::: a.hlsl:3:2
           |
         3 | #if LIT
           |  -- but only under this condition
           |
           = note: in a when LIT=0 and SHINY=1: 1 of 4 permutations
           = help: use it under the same condition, or declare it in every permutation
           = reproduce: kiln reflect a.hlsl -T ps_6_0 -E main -D LIT=0 -D SHINY=1

    "#]]
    .assert_eq(&project.kiln("check").exits(1).stderr);
}

#[test]
fn a_build_reports_a_miss_once_and_a_later_check_knows_of_its_repair() {
    let Some(project) = Scratch::with_shader(UBERSHADER, "ps_6_0", AXES) else { return };
    let summary = project.kiln("build --json").exits(1).json();
    assert_eq!(lints(&summary), ["error undeclared-name", "error missing-member"]);
    assert_eq!(summary["failed"], 1);
    project.edit("a.hlsl", "#if SHINY", "#if SHINY && LIT");
    assert_eq!(project.summary("check")["diagnostics"], serde_json::json!([]));
}

#[test]
fn a_name_that_is_first_used_in_different_places_is_reported_once() {
    let source = "float4 main() : SV_Target {\n#if A\nreturn fog;\n#endif\n#if B\nreturn 2 * fog;\n#endif\nreturn 0; }";
    let text = manifest("ps_6_0", "axes = { A = [0, 1], B = [0, 1] }");
    let summary = Scratch::new(&[("kiln.toml", &text), ("a.hlsl", source)]).kiln("check --json").exits(1).json();
    let [diagnostic] = summary["diagnostics"].as_array().unwrap().as_slice() else { panic!("{summary}") };
    assert_eq!(diagnostic["occurrences"][0]["condition"], "A=1 or B=1");
    assert_eq!(diagnostic["labels"].as_array().unwrap().len(), 2);
}

#[test]
fn a_header_that_only_other_permutations_include_is_searched() {
    let source = "#if FOG\n#include \"fog.hlsli\"\n#endif\nfloat4 main() : SV_Target { return ApplyFog(1); }";
    let project = Scratch::new(&[
        ("kiln.toml", &manifest("ps_6_0", "axes = { FOG = [0, 1] }")),
        ("a.hlsl", source),
        ("fog.hlsli", "float4 ApplyFog(float4 color) { return color; }"),
    ]);
    project.kiln("check").exits(1).says("::: fog.hlsli:1:8").says("1 | #if FOG");
    // The group that misses the name never read this file.
    project.write("fog.hlsli", "\nfloat4 ApplyFog(float4 color) { return color; }");
    project.kiln("check").exits(1).says("::: fog.hlsli:2:8");
}

#[test]
fn a_near_spelling_is_suggested() {
    for (body, meant) in [
        ("float roughness; return roughnes;", "roughness"),
        ("return ApplyFgo();", "ApplyFog"),
        ("S s; return s.colour;", "color"),
    ] {
        let source = format!(
            "struct S {{ float color; }}; float ApplyFog() {{ return 1; }} float main() : SV_Target {{ {body} }}"
        );
        Scratch::new(&[("a.hlsl", &source)]).kiln("reflect a.hlsl -T ps_6_0").says(&format!("did you mean `{meant}`?"));
    }
}

/// Each has what Kiln must say, flags, declarations, and the body of `main`. `[` and `]` on their own stand for a
/// branch that is not taken.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("error[undeclared-name]", "", "", "{ float inner = 1; } return inner;"),
    ("error[undeclared-name]", "-HV 2021", "", "for (int i = 0; i < 2; i++) {} return i;"),
    ("error[undeclared-name]", "", "[ struct Light { float a; }; ]", "Light light; return 0;"),
    ("error[undeclared-name]", "", "[ Texture2D<float> Depth; ]", "return Depth[uint2(0, 0)];"),
    ("error[undeclared-name]", "", "[ static const float A = 1, B = 2; ]", "return B;"),
    ("error[undeclared-name]", "", "enum Mode { First, [ Second, ] Third };", "return Second;"),
    ("error[undeclared-name]", "", "[ #define COUNT 4 ]", "float a[COUNT]; return 0;"),
    (
        "error[undeclared-name]",
        "",
        "[ float Late(); ] float Early() { return Late(); } float Late() { return 1; }",
        "return Early();",
    ),
    ("error[undeclared-name]", "", "[ struct View { float a; }; ] ConstantBuffer<View> View;", "return View.a;"),
    (
        "error[undeclared-name]",
        "",
        "struct S { [ float a; ] float get(); }; float S::get() { return a; }",
        "S s; return s.get();",
    ),
    ("error[undeclared-name]", "", "template <typename T> T twice(T x) { return x * factor; }", "return twice(1.0);"),
    ("error[missing-member]", "", "namespace fx { [ float Fog() { return 1; } ] }", "return fx::Fog();"),
    ("error[missing-member]", "", "enum class Mode { A };", "return (float)Mode::B;"),
    ("error[missing-member]", "", "struct S { float a; }; StructuredBuffer<S> all[2];", "return all[1].Load(0).b;"),
    ("error[missing-member]", "", "struct S { float a; }; ConstantBuffer<S> one;", "return one.b;"),
    ("error[missing-member]", "", "struct S { float a; }; ByteAddressBuffer raw;", "return raw.Load<S>(0).b;"),
    (
        "error[missing-member]",
        "",
        "struct B { float a; }; struct S : B { B inner[2]; }; S make() { return (S)0; }",
        "return make().inner[0].get();",
    ),
    ("error[missing-member]", "", "struct View { float a; }; ConstantBuffer<View> View;", "return View.b;"),
    ("error[undeclared-name]", "", "", "return length * 2;"),
    ("error[argument-count]", "", "float f(float a, float b = 1) { return a; }", "return f(1, 2, 3);"),
    ("error[argument-count]", "", "struct S { float f(float a) { return a; } };", "S s; return s.f();"),
    ("warning[unknown-name]", "", "", "return WaveOfTheFuture();"),
    ("warning[unknown-name]", "-HV 202x", "", "return FUTURE_FLAG_NONE;"),
    ("error[undeclared-name]", "", "", "return MAX_LIGHTS;"),
    ("error[undeclared-name]", "", "", "float5 v; return 0;"),
    ("error[undeclared-name]", "", "", "Texutre2D t; return 0;"),
    ("warning[unknown-name]", "", "Texture2D<float> t; SamplerState s;", "return t.SampleFootprint(s, 0);"),
    ("error[missing-member]", "", "Texture2D<float> t; SamplerState s;", "return t.Smaple(s, 0);"),
    ("error[missing-member]", "", "Texture2D<float> t;", "return t.load(0);"),
    ("error[undeclared-name]", "", "", "return satruate(1);"),
    ("error[undeclared-name]", "", "", "return calcFog(1);"),
    ("error[undeclared-name]", "", "", "return Exposure;"),
    ("error[undeclared-name]", "", "float Luminance() { return 1; }", "return Luminanse();"),
    ("error[undeclared-name]", "", "float Luminance() { return 1; }", "return LuminanceOfTheSky();"),
    (
        "warning[unknown-name]",
        "",
        "#if __HLSL_VERSION < 2000\nfloat Polyfill() { return 1; }\n#endif\n",
        "return Polyfill();",
    ),
    ("", "-HV 2018", "", "for (int i = 0; i < 2; i++) {} return i;"),
    ("", "", "float min(float a, float b, float c) { return a; }", "return min(1.0, 2.0);"),
    (
        "",
        "",
        "namespace fx { struct S { float a; }; float get(S s) { return s.a; } }",
        "fx::S s = (fx::S)0; return get(s);",
    ),
    ("", "", "namespace fx { static float a = 1; } using namespace fx;", "return a;"),
    (
        "",
        "",
        "struct A { float a; }; static A v; namespace fx { float f() { return v.a; } struct B { float b; }; static B v; }",
        "return fx::f();",
    ),
    (
        "",
        "",
        "struct A { float a; }; struct B { float b; }; template <typename T = A> float f(T t) { return t.b; }",
        "return f((B)0);",
    ),
    (
        "",
        "",
        "template <typename T> struct S { float a; }; template <> struct S<int> { float b; };",
        "S<int> s = (S<int>)0; return s.b;",
    ),
    (
        "",
        "",
        "struct A { float a; }; struct B { float b; }; A f(int x) { return (A)0; } B f(float x) { return (B)0; }",
        "return f(1).a + f(1.0).b;",
    ),
    ("", "", "struct S { float f() { return later; } float later; };", "S s = (S)0; return s.f();"),
    ("", "", "struct S { float a; };", "struct S { float b; }; S s = (S)0; return s.b;"),
    ("", "", "", "enum { A, B = A + 1 }; typedef float F; F x = B; return (x) * RAY_FLAG_NONE;"),
];

#[test]
fn dxc_refuses_each_miss_and_accepts_each_lookalike() {
    for (expected, flags, declarations, body) in CASES {
        let declarations = format!(" {declarations} ").replace(" [ ", "\n#if NEVER\n").replace(" ] ", "\n#endif\n");
        let source = format!("{declarations}\nfloat main() : SV_Target {{ {body} }}\n");
        let files = [("a.hlsl", source.as_str())];
        let said = Scratch::new(&files).kiln(&format!("reflect a.hlsl -T ps_6_0 {flags}")).stderr;
        assert_eq!(said.split(':').next(), Some(*expected), "{source}{said}");
        if let (Some(dxc), Some(project)) = (dxc_executable(), Scratch::with_dxc(&files)) {
            let judged = project.run(dxc, &format!("a.hlsl -T ps_6_0 {flags} -Fo a.bin"));
            assert_eq!(judged.code, Some(i32::from(!expected.is_empty())), "{source}{}", judged.stderr);
        }
    }
}

#[test]
fn an_entry_point_inside_a_namespace_is_missing() {
    let project = Scratch::new(&[("a.hlsl", "namespace fx { float4 main() : SV_Target { return 1; } }")]);
    for entry in ["main", "fx::main"] {
        project.kiln(&format!("reflect a.hlsl -T ps_6_0 -E {entry}")).exits(1).says("is not at the top level");
    }
}
