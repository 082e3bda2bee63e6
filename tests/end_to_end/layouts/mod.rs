//! Buffer layouts: against DXC, between permutations, and as host structs.

#[cfg(target_os = "linux")]
mod gpu;
#[cfg(target_os = "linux")]
mod host_names;
#[cfg(target_os = "linux")]
mod host_structs;
pub mod judge;
mod probes;
pub mod random;
pub mod trial;

use kiln_queries::formats::reflection::reflected_buffers;
use random::{Format, Generator};
use serde_json::{Value, json};
use trial::Trial;

use crate::support::{Scratch, dxc_executable, env_number, manifest, work};

const SHADER: &str = "\
cbuffer C { float a; float w[2]; float b; }
struct Vertex { float3 p; float3 n; row_major float2x3 m; uint low : 3; uint high : 5; };
StructuredBuffer<Vertex> vertices : register(t1);
Texture2DArray<uint2> maps : register(t2);
TextureCube sky : register(t3);
SamplerComparisonState shadow : register(s4);
float4 main(uint i : I) : SV_Target { return vertices[i].p.x * b * maps[uint3(i, i, i)].x * sky.SampleCmp(shadow, 1, 1); }
";

pub fn generators(seed: u64) -> impl Iterator<Item = (String, Generator)> {
    let rules = [
        "",
        "-Zpr",
        "-spirv",
        "-spirv -fvk-use-gl-layout",
        "-spirv -fvk-use-dx-layout",
        "-spirv -fvk-use-scalar-layout",
    ];
    let all = rules.into_iter().flat_map(|rule| [(rule, false), (rule, true)]);
    all.zip(0..).map(move |((rule, has_16_bit_types), index)| {
        let flags = format!("-HV 2021 {rule} {}", if has_16_bit_types { "-enable-16bit-types" } else { "" });
        let rng = fastrand::Rng::with_seed(seed * 100 + index);
        let format = if rule.contains("spirv") { Format::Spirv } else { Format::Dxil };
        (flags, Generator { rng, format, has_16_bit_types, has_bit_fields: true, has_odd_forms: false })
    })
}

/// What DXC says of the buffers of `FILE -T PROFILE ...`. None if it refuses that.
fn ask_dxc(project: &Scratch, arguments: &str) -> Option<judge::Buffers> {
    let is_accepted = project.run(dxc_executable().unwrap(), &format!("{arguments} -Fo judged.bin")).code == Some(0);
    is_accepted.then(|| judge::of_dxc(project, "judged.bin"))
}

/// What `kiln reflect` gets wrong for `FILE -T PROFILE ...`. None if DXC refuses that.
fn differences(project: &Scratch, arguments: &str) -> Option<Vec<String>> {
    let judged = ask_dxc(project, arguments)?;
    Some(judge::differences(&judge::of_kiln(&project.kiln(&format!("reflect {arguments}")).json()), &judged))
}

#[test]
fn random_buffers_are_laid_out_as_dxc_does() {
    let (Some(_), Some(project)) = (dxc_executable(), Scratch::with_dxc(&[])) else { return };
    let mut trial = Trial::default();
    for (flags, generator) in generators(env_number("KILN_TEST_SEED", 1)) {
        let mut generator = Generator { has_odd_forms: true, ..generator };
        // The validator refuses some layouts that DXC makes.
        let flags = format!("{flags} -Vd");
        for index in 0..env_number("KILN_TEST_PROGRAMS", if cfg!(windows) { 1 } else { 2 }) {
            generator.has_bit_fields = index % 2 == 0;
            project.write("a.hlsl", generator.shader());
            if let Some(judged) = ask_dxc(&project, &format!("a.hlsl -T cs_6_2 {flags}")) {
                trial.add(&project, "cs_6_2", &flags, &judged);
            }
        }
    }
    trial.finish(10);
}

#[test]
#[ignore = "needs KILN_TEST_JOBS, a file with DXC's arguments for one shader on each line"]
fn given_shaders_are_laid_out_as_dxc_does() {
    let (Some(_), Some(project)) = (dxc_executable(), Scratch::with_dxc(&[])) else { return };
    let jobs = std::fs::read_to_string(std::env::var("KILN_TEST_JOBS").unwrap()).unwrap();
    let results: Vec<_> = jobs.lines().filter_map(|job| Some((job, differences(&project, job)?))).collect();
    let wrong: Vec<_> = results.iter().filter(|(_, found)| !found.is_empty()).collect();
    println!("{} of {} were judged", results.len(), jobs.lines().count());
    assert!(wrong.is_empty(), "{} are wrong: {wrong:#?}", wrong.len());
}

#[test]
fn a_stripped_binary_still_has_its_layouts_and_types() {
    let text = "[[target]]\nname = 'dx'\nargs = ['-Qstrip_reflect']\n[[target]]\nname = 'vk'\nargs = ['-spirv']\n";
    let text = format!("{text}{}", manifest("ps_6_0", "args = ['-HV', '2021']"));
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", SHADER)]) else { return };
    project.summary("build");
    let (dx, vk) = (project.reflection("dx/a"), project.reflection("vk/a"));
    assert_eq!(
        dx["buffers"],
        json!([
            {"name": "C", "kind": "constant", "size": 40, "members": [
                {"name": "a", "offset": 0, "size": 4, "type": "float"},
                {"name": "w", "offset": 16, "size": 20, "type": "float", "array_counts": [2], "array_strides": [16]},
                {"name": "b", "offset": 36, "size": 4, "type": "float"}]},
            {"name": "vertices", "kind": "structured", "size": 52, "members": [
                {"name": "p", "offset": 0, "size": 12, "type": "float3"},
                {"name": "n", "offset": 12, "size": 12, "type": "float3"},
                {"name": "m", "offset": 24, "size": 24, "type": "float2x3", "matrix_order": "row_major", "matrix_stride": 12},
                {"name": "low", "offset": 48, "size": 4, "type": "uint", "bit_offset": 0, "bit_width": 3},
                {"name": "high", "offset": 48, "size": 4, "type": "uint", "bit_offset": 3, "bit_width": 5}]}
        ])
    );
    assert_eq!((&vk["buffers"][0]["members"][2]["offset"], &vk["buffers"][1]["size"]), (&json!(48), &json!(80)));
    for resources in [&dx["resources"], &vk["vulkan"]["descriptors"]] {
        let types = |name: &str| {
            let resource = resources.as_array().unwrap().iter().find(|resource| resource["name"] == name).unwrap();
            json!([resource["dimension"], resource["element_type"], resource["comparison"]])
        };
        assert_eq!(types("maps"), json!(["2d_array", "uint2", null]));
        assert_eq!(types("sky"), json!(["cube", "float4", null]));
        assert_eq!(types("vertices"), json!(["buffer", "Vertex", null]));
        assert_eq!(types("shadow"), json!([null, null, true]));
    }
}

#[test]
fn a_damaged_binary_gives_layouts_or_none() {
    let (Some(_), Some(project)) = (dxc_executable(), Scratch::with_dxc(&[("a.hlsl", SHADER)])) else { return };
    for flags in ["", "-spirv"] {
        survives_damage(&project.reference(&format!("a.hlsl -T ps_6_0 -HV 2021 {flags}")));
    }
}

/// Reads the buffers of many copies of a binary, each with one wrong byte. None may make the reader panic.
pub fn survives_damage(binary: &[u8]) {
    let whole = reflected_buffers(binary).len();
    let mut rng = fastrand::Rng::with_seed(env_number("KILN_TEST_SEED", 1));
    let mut losses = 0;
    for _ in 0..env_number("KILN_TEST_DAMAGES", 300) {
        let mut damaged = binary.to_vec();
        damaged[rng.usize(..binary.len())] = rng.u8(..);
        losses += usize::from(reflected_buffers(&damaged).len() < whole);
    }
    assert!(losses > 0, "no damage reached any of {whole} buffers");
}

#[test]
fn a_build_gives_the_validator_that_was_used() {
    let (Some(dxc), Some(project)) = (dxc_executable(), Scratch::with_dxc(&[("a.hlsl", SHADER)])) else { return };
    for args in ["", ", '-validator-version', '1.6'"] {
        project.write("kiln.toml", manifest("ps_6_0", &format!("args = ['-HV', '2021'{args}]")));
        project.summary("build");
        project.extract("");
        let listing = project.run(&dxc, "-dumpbin extracted.bin").stdout;
        let node = listing.split("!dx.valver = !{").nth(1).unwrap().split('}').next().unwrap();
        let version = project.reflection("a")["validator_version"].as_str().unwrap().replace('.', ", i32 ");
        assert!(listing.contains(&format!("\n{node} = !{{i32 {version}}}")), "{version}");
    }
}

#[test]
fn editing_a_function_lays_nothing_out_and_touches_no_struct() {
    for args in ["", "'-spirv'"] {
        let text = format!("structs = ['c', 'rust']\n{}", manifest("ps_6_0", &format!("args = [{args}]")));
        let source = "struct S { float3 v; float f() { return v.x; } };\ncbuffer A { S s; }\ncbuffer B { float b; }\n\
                      float4 main() : SV_Target { return s.f() + b; }";
        let Some(project) = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", source)]) else { return };
        assert_eq!(project.summary("build")["executed"]["layout"], 2);
        let changes_structs = |summary: &Value| summary["changed"].to_string().contains("buffers.kiln");
        // A method, a plain edit, and one that leaves a buffer unused.
        for (old, new) in [("v.x", "v.y"), ("+ b", "* b"), (" * b", "")] {
            project.edit("a.hlsl", old, new);
            let summary = project.summary("build");
            assert!(
                summary["compiled"] == 1 && !work(&summary).contains("layout") && !changes_structs(&summary),
                "{summary}"
            );
        }
        let before = project.read("build/buffers.kiln.h");
        project.edit("a.hlsl", "cbuffer B", "#if\ncbuffer B");
        assert!(!changes_structs(&project.kiln("build --keep-stale --json").exits(1).json()));
        project.edit("a.hlsl", "#if\ncbuffer B { float b;", "cbuffer B { float2 b;");
        let summary = project.summary("build");
        assert!(summary["executed"]["layout"] == 1 && changes_structs(&summary));
        assert_ne!(project.read("build/buffers.kiln.h"), before);
    }
}

#[test]
fn a_member_that_moves_is_named_with_its_condition() {
    let text = "[[target]]\nname = 'dx'\n[[target]]\nname = 'vk'\nargs = ['-spirv']\n\
                [[shader]]\nname = 'vs'\nfile = 'a.hlsl'\nentry = 'vs'\nprofile = 'vs_6_0'\ndefines = { VERTEX = 1 }\ntargets = ['dx']\n\
                [[shader]]\nname = 'ps'\nfile = 'a.hlsl'\nentry = 'ps'\nprofile = 'ps_6_0'\naxes = { FOG = [0, 1], LAST = [0, 1] }\n\
                [[pipeline]]\nstages = ['vs', 'ps']\n";
    let source = "\
cbuffer Frame : register(b0) {
    float time;
#if FOG
    float density;
#endif
    float gain;
#if LAST
    float harmless;
#endif
}
struct Light { float3 position; float3 color; };
StructuredBuffer<Light> lights : register(t1);
float4 vs() : SV_Position { return gain; }
float4 ps() : SV_Target { return gain * lights[0].color.x; }
";
    let project = Scratch::new(&[("kiln.toml", text), ("a.hlsl", source)]);
    expect_test::expect![[r#"
        warning[layout-differs]: the layout of `Frame` differs between permutations
         --> a.hlsl:1:9
          |
        1 | cbuffer Frame : register(b0) {
          |         ^^^^^ `gain` is at 8 here, and is at 4 in the first permutation that uses it
          |
          = note: in ps for dx when FOG=1: 2 of 4 permutations
          = note: in ps for vk when FOG=1: 2 of 4 permutations
          = help: take the members out of the `#if`, or put them last
          = reproduce: kiln check --shader ps

        warning[layout-differs]: the layout of `Frame` differs between stages
         --> a.hlsl:1:9
          |
        1 | cbuffer Frame : register(b0) {
          |         ^^^^^ `gain` is at 8 in ps, and is at 4 in vs
          |
          = note: in vs + ps for dx when FOG=1: 2 of 4 permutations
          = help: declare it once, in a header that both stages include
          = reproduce: kiln check --shader ps

        warning[layout-differs]: the layout of `lights` differs between targets
          --> a.hlsl:12:25
           |
        12 | StructuredBuffer<Light> lights : register(t1);
           |                         ^^^^^^ `color` is at 16 for vk, and is at 12 for dx
           |
           = note: in ps for vk: 4 of 4 permutations
           = help: pad it so that the rules agree, or give the Vulkan target `-fvk-use-dx-layout`
           = reproduce: kiln check --shader ps

    "#]]
    .assert_eq(&project.kiln("check").succeeds().stderr);
    assert_eq!(work(&project.summary("check")), "");
}

#[test]
fn a_layout_for_each_of_many_values_is_compared_with_its_namesake_in_the_other_target() {
    let source = "cbuffer C { float4 lights[N];\n#if N == 37\nfloat2x3 m;\n#endif\nfloat last; };\n\
                  float4 main() : SV_Target { return last; }";
    let axis = format!("axes = {{ N = {:?} }}\n", Vec::from_iter(1..=50));
    let targets = "[[target]]\nname = 'dx'\n[[target]]\nname = 'vk'\nargs = ['-spirv']";
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", &(axis + targets))), ("a.hlsl", source)]);
    let ran = project.kiln("check").succeeds().says("differs between targets");
    ran.says("in a for vk when N=37: 1 of 50 permutations");
}
