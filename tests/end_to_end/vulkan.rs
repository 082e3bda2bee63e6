//! The Vulkan interface, and requirements from live code only.

use serde_json::{Value, json};

use crate::support::{Scratch, manifest, program, rows};

const NEEDS: &str = r#"#define NEEDS [[vk::ext_extension("SPV_KHR_shader_ballot")]] [[vk::ext_capability(4423)]]"#;

fn sweep(declarations: &str, usage: &str, language: &str) -> Option<Scratch> {
    let source = format!(
        "{NEEDS}\nstatic const bool kOn = ON;\n{declarations}\nfloat main(float x : X) : SV_Target {{ {usage} return x; }}\n"
    );
    let rest = format!("args = [\"-spirv\", \"-HV\", \"{language}\"]\naxes = {{ ON = [0, 1] }}");
    Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", &rest)), ("a.hlsl", &source)])
}

#[test]
#[cfg_attr(windows, ignore = "needs spirv-val")]
fn only_the_permutations_that_reach_a_carrier_declare_its_requirements() {
    let Some(validator) = program("spirv-val") else { return };
    let instruction = "NEEDS [[vk::ext_instruction(127)]] float f(float x);";
    for (declarations, usage, language) in [
        ("NEEDS float f(float x) { return -x; }", "if (ON) x = f(x);", "2021"),
        (instruction, "x = kOn ? f(x) : x;", "2021"),
        (instruction, "x = kOn ? f(x) : x;", "2018"),
        (instruction, "bool on = ON; if (on) x = f(x);", "2021"),
        ("NEEDS Buffer<float> b;", "\n#if ON\nx = b[0];\n#endif\n", "2021"),
        ("float f(NEEDS float x) { return -x; }", "x = kOn ? f(x) : x;", "2021"),
        ("", "if (kOn) { NEEDS float y = -x; x = y; }", "2021"),
        ("struct S { NEEDS float v; };", "if (kOn) { S s; s.v = -x; x = s.v; }", "2021"),
        ("NEEDS typedef float T;", "if (kOn) { T y = -x; x = y; }", "2021"),
    ] {
        let Some(project) = sweep(declarations, usage, language) else { return };
        assert_eq!(project.summary("build")["diagnostics"], json!([]), "{declarations}");
        for on in [false, true] {
            project.extract(&format!("-D ON={}", u8::from(on)));
            project.run(&validator, "extracted.bin").succeeds();
            let module = project.kiln("inspect extracted.bin --json").succeeds().json();
            let has = |field: &str, value: Value| module["vulkan"][field].as_array().unwrap().contains(&value);
            assert_eq!(
                [has("extensions", json!("SPV_KHR_shader_ballot")), has("capabilities", json!(4423))],
                [on; 2],
                "{declarations} {usage}"
            );
        }
    }
}

#[test]
fn a_requirement_that_the_target_lacks_is_an_error_with_its_chain_and_condition() {
    let Some(project) =
        sweep("NEEDS float f(float x) { return -x; } float g(float x) { return f(x); }", "if (kOn) x = g(x);", "2021")
    else {
        return;
    };
    let shader = project.text("kiln.toml");
    project.write(
        "kiln.toml",
        format!("{shader}[[target]]\nname = \"mobile\"\nextensions = []\ncapabilities = [\"SubgroupBallotKHR\"]"),
    );
    let ran = project
        .kiln("check")
        .exits(1)
        .says("the extension SPV_KHR_shader_ballot")
        .says("main -> g -> f")
        .says("when ON=1: 1 of 2");
    assert_eq!(ran.stderr.matches("error[").count(), 1);
    // What the compiler adds for plain HLSL shows only in the module.
    project.write("a.hlsl", "Buffer<float> b; float main() : SV_Target { return b[0]; }");
    project.kiln("check").succeeds();
    project.kiln("build").exits(1).says("the capability SampledBuffer");
}

#[test]
fn the_predicted_interface_is_the_one_that_dxc_builds() {
    let source = r#"
struct Push { float3 a; row_major float2x3 m; float last; }; [[vk::push_constant]] Push push;
[[vk::constant_id(7)]] const uint kCount = 3;
Texture2D unused;
cbuffer Frame : register(b2, space1) { float x; float3 y; float z[2]; float w; };
[[vk::binding(3)]] Texture2D maps[4]; SamplerState s : register(s0); AppendStructuredBuffer<float> queue;
RWStructuredBuffer<float> counted; Buffer<float> texels; RWTexture2D<float> image : register(u1);
float4 main(float2x2 m : M, float2 uv : UV1, out float depth : SV_DepthLessEqual) : SV_Target2 {
    queue.Append(depth = uv.x); image[uv] = counted.IncrementCounter();
    return maps[kCount].Sample(s, uv) + push.last + w + texels[0] + counted[0] + m[0][0];
}"#;
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", source)]) else { return };
    let without_built_ins = |items: &Value| -> Value {
        items.as_array().unwrap().iter().filter(|item| item["built_in"].is_null()).cloned().collect()
    };
    for flags in [
        "",
        "-fvk-use-dx-layout -fspv-target-env=vulkan1.3",
        "-fvk-use-gl-layout -Zpr",
        "-fvk-use-scalar-layout -auto-binding-space 2",
    ] {
        let flags = format!("a.hlsl -T ps_6_0 -spirv -fvk-s-shift 10 all -fvk-u-shift 20 all {flags}");
        project.reference(&flags);
        let built = &project.kiln("inspect reference.bin --json").succeeds().json()["vulkan"];
        let predicted = &project.kiln(&format!("reflect {flags}")).succeeds().json()["vulkan"];
        for (list, fields) in [
            ("descriptors", ["name", "set", "binding", "type", "count", "storage_class"].as_slice()),
            ("blocks", &["name", "offsets", "members", "size", "storage_class"]),
            ("push_constants", &["name", "offset", "size"]),
            ("specialization_constants", &["name", "id", "type", "default"]),
            ("inputs", &["semantic", "location", "type", "rows", "cols"]),
            ("outputs", &["semantic", "location"]),
            ("entry_points", &["name", "execution_model", "execution_modes"]),
        ] {
            let [ours, theirs] = [predicted, built].map(|side| rows(&without_built_ins(&side[list]), fields));
            assert_eq!(ours, theirs, "{list} with {flags}");
        }
    }
}

#[test]
fn two_live_resources_on_one_binding_get_a_warning() {
    let source = "Texture2D t : register(t0); SamplerState s : register(s0); float4 main() : SV_Target { return t.Sample(s, 0); }";
    let project = Scratch::new(&[("a.hlsl", source)]);
    project.kiln("reflect a.hlsl -T ps_6_0 -spirv").succeeds().says("`t` and `s` share set 0, binding 0");
    assert_eq!(project.kiln("reflect a.hlsl -T ps_6_0 -spirv -fvk-s-shift 1 0").succeeds().stderr, "");
}
