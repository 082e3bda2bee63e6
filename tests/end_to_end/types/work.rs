//! What is typed and followed, and when. These tests count executions.

use serde_json::Value;

use crate::support::{Scratch, lints, manifest, reflect, rows};

const SOURCE: &str = "
struct Light { float3 color; };
Texture2D<float> map : register(t0), mask : register(t1);
Light sun() { return (Light)0; }
float3 shade() { return sun().color; }
float unrelated() { return map[uint2(0, 0)] + mask[uint2(0, 0)]; }
float2 dead(float3 v) {
#if SNOW
    return v.xy;
#endif
    return v.zz;
}
float4 main() : SV_Target { return shade().xyzz + unrelated() * (FOG + 1); }
";

fn project() -> Scratch {
    Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "axes = { FOG = [0, 1], SNOW = [0, 1] }")), ("a.hlsl", SOURCE)])
}

fn executed(summary: &Value, work: &str) -> u64 {
    summary["executed"][work].as_u64().unwrap()
}

#[test]
fn a_declaration_is_typed_once_for_all_permutations() {
    let summary = project().summary("check -j 1");
    // Five declarations are shared, and `main` has two forms.
    assert_eq!((executed(&summary, "types"), executed(&summary, "typed_declarations")), (2, 7));
    assert_eq!(executed(&project().summary("check -j 1 --dead-code"), "typed_declarations"), 9);
}

#[test]
fn a_mistake_in_dead_code_is_found_on_request_with_its_condition() {
    let project = project();
    project.summary("check");
    project.summary("check --dead-code");
    project.edit("a.hlsl", "v.xy", "v.xw");
    assert!(lints(&project.summary("check")).is_empty());
    project.kiln("check --dead-code").exits(1).says("a.hlsl:9:14").says("when SNOW=1: 2 of 4 permutations");
    project.edit("a.hlsl", "v.xw", "v.yy");
    project.summary("check --dead-code");
    project.edit("a.hlsl", "v.zz", "v.ww");
    project.kiln("check --dead-code").exits(1).says("4 of 4 permutations");
    project.summary("check");
}

#[test]
fn a_change_to_a_type_reaches_code_that_never_names_it() {
    let project = project();
    project.summary("check");
    project.edit("a.hlsl", "float3 color", "float2 color");
    project.kiln("check").exits(1).says("`float2` cannot be returned as `float3`");
}

#[test]
fn the_flow_is_followed_only_where_a_finding_may_depend_on_it() {
    let followed = |old: &str, new: &str| {
        let project = project();
        project.edit("a.hlsl", old, new);
        executed(&project.kiln("check --json").json(), "bindings")
    };
    assert_eq!(followed("t1", "t2"), 0);
    assert_eq!(followed("t1", "t0"), 2);
    assert_eq!(followed(" : register(t1)", ""), 2);
    assert_eq!(followed("float4 main", "[RootSignature(\"\")] float4 main"), 2);
    let both = "[RootSignature(\"DescriptorTable(SRV(t0, numDescriptors = 2))\")] float4 main";
    assert_eq!(followed("float4 main", both), 0);
    assert_eq!(followed("return sun().color", "return shade()"), 2);
    assert_eq!(followed("return sun().color", "return sun().color +"), 2);
}

#[test]
fn a_build_follows_no_flow_that_the_check_did_not() {
    for rest in ["", "args = ['-Qstrip_reflect']"] {
        let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", &format!("defines = {{ FOG = 1 }}\n{rest}")) else {
            return;
        };
        assert_eq!(executed(&project.summary("build"), "bindings"), 0);
        assert_eq!(rows(&project.reflection("a")["resources"], &["name"]), [r#"["map"]"#, r#"["mask"]"#]);
    }
}

#[test]
fn a_buffer_that_is_named_but_dead_has_no_layout_to_differ() {
    let source = "cbuffer C : register(b0) {\n#if FOG\nfloat4 fog;\n#endif\nfloat4 tint; };
        float4 main() : SV_Target { if (USED) return tint; return 0; }";
    for (used, expected) in [("FOG", &[][..]), ("1", &["warning layout-differs"])] {
        let files =
            [("kiln.toml", &*manifest("ps_6_0", "axes = { FOG = [0, 1] }")), ("a.hlsl", &source.replace("USED", used))];
        assert_eq!(lints(&Scratch::new(&files).summary("check")), expected);
    }
}

#[test]
fn hundreds_of_resources_are_all_told_apart() {
    let declarations: String = (0..300).map(|index| format!("Buffer<float> b{index};\n")).collect();
    let reads: String =
        (0..300).map(|index| format!("sum {}= b{index}[0];\n", if index == 200 { "" } else { "+" })).collect();
    let source = format!("{declarations}float main() : SV_Target {{ float sum = 0; {reads} return sum; }}");
    let report = reflect(&source, "-T ps_6_0").succeeds().json();
    let resources = report["resources"].as_array().unwrap();
    assert_eq!(resources.len(), 100);
    assert!(resources.iter().all(|resource| resource["certain"] == true));
}

#[test]
fn a_statement_that_is_clean_in_one_permutation_is_still_checked_in_another() {
    // Each line has two forms of `@`. The one with the mistake is checked second, and then first.
    for (code, clean, wrong, message) in [
        ("float main() : SV_Target { @ v = 0; v.z = 1; return 0; }", "float3", "float2", "`z` picks"),
        ("float main() : SV_Target { @ float v = 0; v = 1; return 0; }", "precise", "const", "is `const`"),
        ("float main() : SV_Target { const int n = @; float a[2]; a[n] = 1; return 0; }", "1", "2", "no element 2"),
        ("float main(int i : I) : SV_Target { const int n = @; float a[n]; return 0; }", "1", "i", "a constant"),
        ("float main() : SV_Target { @ float v = 1; return 0; }", "float w;", "float v;", "already declared"),
        ("float main() : SV_Target { @ v = 1; return 0; }", "float v;", "{ float v; }", "not declared"),
        ("struct S { @ a; }; static S s; float main() : SV_Target { s.a.z = 1; return 0; }", "int3", "int2", "`z`"),
        ("void f(@ x) {} float main() : SV_Target { f(float2(1, 2)); return 0; }", "int2", "int3", "argument 1"),
        ("@ main() : SV_Target { return float2(1, 2); }", "float2", "float3", "cannot be returned"),
        ("float main(int i : I) : SV_Target { if (i) return 1; @ }", "else return 2;", "i++;", "without returning"),
        ("float main() : SV_Target { typedef @ T; T v = 0; v.z = 1; return 0; }", "int3", "int2", "`z` picks"),
    ] {
        for bad in [1, 0] {
            let [wrong, clean] = [wrong, clean].map(|form| code.replace('@', form));
            let source = format!("#if A == {bad}\n{wrong}\n#else\n{clean}\n#endif\n");
            let files = [("kiln.toml", &*manifest("ps_6_0", "axes = { A = [0, 1] }")), ("a.hlsl", &source)];
            Scratch::new(&files).kiln("check -j 1").exits(1).says(message).says(&format!("when A={bad}: 1 of 2"));
        }
    }
}

#[test]
fn in_a_build_the_compiler_words_a_mistake_of_types() {
    let source = "float3 main(float2 uv : UV) : SV_Target { return\n uv; }";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "") else { return };
    assert_eq!(lints(&project.kiln("check --json").exits(1).json()), ["error type-mismatch"]);
    assert_eq!(lints(&project.kiln("build --json").exits(1).json()), ["error compiler-error"]);
}
