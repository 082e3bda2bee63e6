//! FXC's library as Kiln's compiler, and as the judge of what Kiln makes.

#[path = "../../../engine/src/toolchain/fxc/ffi.rs"]
mod ffi;
mod layouts;
mod preprocessor;
mod reading;
mod symbols;
mod trimming;

use ffi::{Fxc, Input, Operation, Output};
use serde_json::{Value, json};

use crate::support::{Scratch, fxc_library, manifest};

const COMMON: &str = "\
Texture2D unused : register(t0);
Texture2D maps[2];
SamplerState linearSampler : register(s3);
cbuffer Frame { float4 tint; };
float4 dead(float2 uv) { return unused.Sample(linearSampler, uv); }
";
const SHADER: &str = "\
#include \"inc/common.hlsli\"
#define CAT(a, b) a##b
#define PART x
#if defined(__hlsl_dx_compiler) || defined(__HLSL_VERSION) || -1 < 0
#error this is DXC
#endif
float4 main(float4 position : SV_Position, float2 uv : UV, nointerpolation uint id : ID) : SV_Target {
    float4 color = maps[1].Sample(linearSampler, uv) * CAT(tint., PART);
#if BRIGHT
    color *= id;
#endif
    return color;
}
";

fn project(manifest: &str, shader: &str) -> Option<Scratch> {
    let files = [("kiln.toml", manifest), ("a.hlsl", shader), ("inc/common.hlsli", COMMON)];
    let mut project = Scratch::new(&files);
    project.compiler = Some(fxc_library()?);
    Some(project)
}

/// What FXC makes of a source whose includes are named from the project's folder.
fn ask_fxc(project: &Scratch, source: &str, defines: &[(&str, &str)], operation: &Operation) -> Output {
    let fxc = Fxc::load(&fxc_library().unwrap()).unwrap();
    fxc.run(&Input { name: "a.hlsl", source, defines }, operation, &mut |name, _, _| Some(project.text(name))).unwrap()
}

fn reference(project: &Scratch, profile: &str, defines: &[(&str, &str)], bits: u32) -> Vec<u8> {
    let operation = Operation::Compile { entry: "main", profile, bits: [bits, 0] };
    let output = ask_fxc(project, &project.text("a.hlsl"), defines, &operation);
    assert!(output.status >= 0, "{}", output.messages);
    output.object
}

fn fields(list: &Value, names: &[&str]) -> Value {
    let row = |item: &Value| names.iter().map(|&name| item[name].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn slices_give_the_bytes_of_the_original_and_are_shared() {
    for profile in ["ps_4_0", "ps_5_0", "ps_5_1"] {
        let rest = "axes = { BRIGHT = [0, 1], UNREAD = [0, 1, 2] }\nargs = ['/O3', '/Ges']";
        let text = format!("compiler = 'd3dcompiler_47.dll'\n{}", manifest(profile, rest));
        let Some(project) = project(&text, SHADER) else { return };
        assert_eq!(project.summary("build")["compiled"], 2);
        for bright in ["0", "1"] {
            let original = reference(&project, profile, &[("BRIGHT", bright)], 1 << 15 | 1 << 11);
            assert_eq!(project.extract(&format!("-D BRIGHT={bright} -D UNREAD=2")), original);
        }
        project.edit("inc/common.hlsli", "return unused", "return 2 * unused");
        assert_eq!(project.summary("build")["compiled"], 0);
        assert_eq!(project.summary("verify")["verification"]["identical"], 2);
    }
}

#[test]
fn reflection_and_inspect_read_the_bytecode() {
    let Some(project) = project(&manifest("ps_5_0", ""), SHADER) else { return };
    project.summary("build");
    let built = project.reflection("a");
    assert_eq!((&built["shader_model"], &built["dxil_version"]), (&json!("5.0"), &Value::Null));
    assert_eq!(
        fields(&built["inputs"], &["semantic", "start_row", "start_col", "cols", "type", "interpolation"]),
        json!([
            ["SV_Position", 0, 0, 4, "float32", "linear_noperspective"],
            ["UV", 1, 0, 2, "float32", "linear"],
            ["ID", 2, 0, 1, "uint32", "constant"]
        ])
    );
    assert_eq!(
        fields(&built["resources"], &["name", "register", "kind", "certain"]),
        json!([
            ["linearSampler", 3, "sampler", true],
            ["maps[1]", 2, "texture", true],
            ["Frame", 0, "constant_buffer", true]
        ])
    );
    project.extract("");
    let inspected = project.kiln("inspect extracted.bin --json").succeeds().json();
    assert_eq!((&inspected["format"], &inspected["stage"]), (&json!("dxbc"), &json!("pixel")));
    assert_eq!(fields(&inspected["outputs"], &["semantic", "mask"]), json!([["SV_Target", 15]]));

    project.write("kiln.toml", manifest("cs_5_1", ""));
    let compute = "RWBuffer<uint> all[4] : register(u2, space3);\n\
                   [numthreads(8, 4, 2)] void main(uint i : SV_GroupIndex) { all[i & 3][0] = 1; }";
    project.write("a.hlsl", compute);
    project.summary("build");
    let built = project.reflection("a");
    assert_eq!(built["numthreads"], json!([8, 4, 2]));
    assert_eq!(fields(&built["resources"], &["name", "space", "register", "count"]), json!([["all", 3, 2, 4]]));
}

#[test]
fn messages_land_on_the_original_lines() {
    let Some(project) = project(&manifest("ps_5_0", ""), "#include \"inc/a.hlsli\"\n") else { return };
    project.write("inc/a.hlsli", "#include \"b.hlsli\"\n");
    project
        .write("inc/b.hlsli", "// comment\nfloat4 main(float4 v : V) : SV_Target {\n  float2 t = v;\n  return t.x;\n}");
    expect_test::expect![[r#"
        inc/b.hlsli(3,10): warning compiler-warning: implicit truncation of vector type [X3206] [in a]
    "#]]
    .assert_eq(&project.kiln("build --message-format msvc").succeeds().stderr);
    project.edit("inc/b.hlsli", "t.x", "missing");
    expect_test::expect![[r#"
        inc/b.hlsli(4,3): error compiler-error: 'main': function must return a value [X3080] [in a]
        inc/b.hlsli(4,10): error undeclared-name: `missing` is not declared [in a]
    "#]]
    .assert_eq(&project.kiln("build --message-format msvc").exits(1).stderr);
}

#[test]
fn stages_are_linked_by_the_rules_of_dxbc() {
    let text = "[[shader]]\nname = 'vs'\nfile = 'a.hlsl'\nentry = 'vs'\nprofile = 'vs_5_0'\n\
                [[shader]]\nname = 'ps'\nfile = 'a.hlsl'\nentry = 'ps'\nprofile = 'ps_5_0'\n\
                [[pipeline]]\nstages = ['vs', 'ps']\n";
    let source = "void vs(out float4 p : SV_Position, out float4 a : A, out float4 b : B) { p = a = b = 1; }\n\
                  float4 ps(float4 p : SV_Position, float2 a : A) : SV_Target { return a.x; }\n";
    let Some(project) = project(text, source) else { return };
    assert_eq!(project.kiln("build").succeeds().stderr, "");
    project.edit("a.hlsl", "float2 a : A", "float4 a : B");
    project.kiln("check").exits(1).says("`B0` is in different places");
    project.kiln("build").exits(1).says("`B0` is in different places");
    project.edit("a.hlsl", "float4 a : B", "float4 a : C");
    project.kiln("check").exits(1).says("reads `C0`, which the vertex shader does not write");
}

#[test]
fn check_passes_what_only_dxc_refuses() {
    let source = "Texture2D t : register(ps, t1) : register(vs, t2);\nsampler2D old;\n\
                  float4 main(float4 p : SV_Position, float2 uv : TEXCOORD) : COLOR { return t.Load(p.xyz); }";
    let text = format!("compiler = 'd3dcompiler_47.dll'\n{}", manifest("ps_5_0", "args = ['/Gec']"));
    let Some(project) = project(&text, source) else { return };
    assert_eq!(project.kiln("check").succeeds().stderr, "");
    project.summary("build");
    assert_eq!(project.extract(""), reference(&project, "ps_5_0", &[], 1 << 12));
}

#[test]
fn what_kiln_does_not_model_gets_the_original() {
    let classes = "interface I { float4 f(); };\nclass A : I { float4 f() { return 1; } };\n\
                   class B : I { float4 f() { return 2; } };\nI chosen;\nfloat4 main() : SV_Target { return chosen.f(); }";
    let recursive = "static float v = 1;\n#define v (v * 2)\nfloat4 main() : SV_Target { return v; }";
    let old = "float4 main() : COLOR { return 1; }";
    for (profile, source) in [("ps_5_0", classes), ("ps_5_0", recursive), ("ps_3_0", old), ("ps_4_0_level_9_3", SHADER)]
    {
        let text = format!("compiler = 'd3dcompiler_47.dll'\n{}", manifest(profile, ""));
        let source = source
            .replace("float4 position : SV_Position, float2 uv : UV, nointerpolation uint id : ID", "float2 uv : UV");
        let Some(project) = project(&text, &source) else { return };
        project.summary("build");
        assert_eq!(project.extract(""), reference(&project, profile, &[], 0), "{source}");
    }
    let text = format!("compiler = 'd3dcompiler_47.dll'\n{}", manifest("fx_5_0", ""));
    let effect = "float4 f() : SV_Target { return 1; }\n\
                  technique11 T { pass P { SetPixelShader(CompileShader(ps_5_0, f())); } }";
    let Some(project) = project(&text, effect) else { return };
    project.summary("build");
    let operation = Operation::Compile { entry: "", profile: "fx_5_0", bits: [0, 0] };
    assert_eq!(project.extract(""), ask_fxc(&project, effect, &[], &operation).object);
}

#[test]
fn shadermake_shares_compiles_strips_and_writes_symbols() {
    let Some(project) = project("", SHADER) else { return };
    project.write("s.cfg", "a.hlsl -T ps -D BRIGHT={0,1} -D UNREAD={0,1}");
    let make = |flags: &str| {
        let library = fxc_library().unwrap();
        project
            .kiln(&format!("shadermake -p DXBC -c s.cfg -o out -b --compiler '{}' {flags}", library.display()))
            .succeeds()
    };
    assert!(make("").stdout.contains("2 compiled"), "{}", make("").stdout);
    let original = reference(&project, "ps_5_0", &[("BRIGHT", "1")], 1 << 15);
    assert_eq!(project.tree("out").values().filter(|bytes| **bytes == original).count(), 2);
    make("--PDB --stripReflection");
    assert!(project.tree("out/PDB").values().any(|bytes| bytes.starts_with(b"Microsoft C/C++ MSF")));
    let binaries = project.tree("out").into_iter().filter(|(name, _)| name.ends_with(".dxbc"));
    assert_eq!(binaries.filter(|(_, bytes)| !bytes.windows(4).any(|name| name == b"RDEF")).count(), 4);
}

#[test]
fn mounts_hold_for_slices_and_originals() {
    let Some(library) = fxc_library() else { return };
    for keys in ["", "slice = false"] {
        let mut project = crate::engines::mounts::project("#ifndef COMMON\n#define COMMON", "ps_5_0", keys);
        project.compiler = Some(library.clone());
        crate::engines::mounts::assert_builds(&project, "");
    }
}

#[test]
fn the_reflection_has_default_values_even_of_a_stripped_binary() {
    let source = "cbuffer Tuning { float plain; float2 gain = { 2.5, 1 }; };\nuint loose = 7;\n\
                  float4 main() : SV_Target { return plain + gain.x + loose; }";
    for keys in ["", "args = ['/Qstrip_reflect']"] {
        let Some(project) = project(&manifest("ps_5_0", keys), source) else { return };
        project.summary("build");
        let buffers = project.reflection("a")["buffers"].take();
        let members: Value =
            buffers.as_array().unwrap().iter().flat_map(|it| it["members"].as_array().unwrap().clone()).collect();
        let expected = [r#"["gain","000020400000803f"]"#, r#"["loose","07000000"]"#, r#"["plain",null]"#];
        assert_eq!(crate::support::rows(&members, &["name", "default_value"]), expected);
    }
}
