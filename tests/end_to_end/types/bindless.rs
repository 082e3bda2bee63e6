//! Structs that only code gives a buffer to.

use serde_json::Value;

use crate::support::{Scratch, manifest, reflect};

const SOURCE: &str = "
namespace Scene { struct Material { float2 uv; float3 tint; }; }
struct Frame { float time; float2 sizes[2]; float3 eye; };
struct Vertex { float weight; float3 at; double depth; };
struct Unused { float x; };
template<typename T> T fetch(uint index) { StructuredBuffer<T> all = ResourceDescriptorHeap[index]; return all[0]; }
ByteAddressBuffer raw : register(t0);
float dead() { return raw.Load<Unused>(0).x; }
float main() : SV_Target {
    float sum = (float)raw.Load<Vertex>(0).depth;
#ifndef __spirv__
    ConstantBuffer<Frame> frame = ResourceDescriptorHeap[0];
    sum += frame.eye.x + fetch<Scene::Material>(1).tint.x;
#endif
    return sum;
}";

/// The last offset of each is the one that DXC's code loads from.
const LAYOUTS: [&str; 3] =
    ["ConstantBuffer<Frame> 0 16 48", "Load<Vertex> 0 4 16", "StructuredBuffer<Scene::Material> 0 8"];

fn offsets(reflection: &Value) -> Vec<String> {
    let show = |buffer: &Value| {
        let offsets = buffer["members"].as_array().unwrap().iter().map(|member| format!(" {}", member["offset"]));
        buffer["name"].as_str().unwrap().to_owned() + &String::from_iter(offsets)
    };
    let mut all = Vec::from_iter(reflection["buffers"].as_array().unwrap().iter().map(show));
    all.sort();
    all
}

#[test]
fn the_structs_that_live_code_reads_are_predicted_and_confirmed() {
    for (flags, expected) in [("-O3", &LAYOUTS[..]), ("-spirv", &LAYOUTS[1..2])] {
        assert_eq!(offsets(&reflect(SOURCE, &format!("-T ps_6_6 {flags}")).succeeds().json()), expected);
        let Some(project) = Scratch::with_shader(SOURCE, "ps_6_6", &format!("args = ['{flags}']")) else { continue };
        project.summary("build");
        assert_eq!(offsets(&project.reflection("a")), expected);
    }
}

#[test]
fn host_structs_follow_an_edit_and_nothing_else_is_probed_again() {
    let manifest = format!("structs = ['c']\n{}", manifest("ps_6_6", ""));
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", SOURCE)]) else { return };
    let has_tint_at = |offset| {
        let line = format!("kiln_Material_OFFSET_tint {offset}u");
        assert!(project.text("build/buffers.kiln.h").contains(&line), "{}", project.text("build/buffers.kiln.h"));
    };
    project.summary("build");
    has_tint_at(8);
    project.edit("a.hlsl", "return sum", "return -sum");
    assert_eq!(project.summary("build")["executed"]["layout_probe"], 0);
    project.edit("a.hlsl", "float2 uv", "float3 uv");
    assert_eq!(project.summary("build")["executed"]["layout_probe"], 1);
    has_tint_at(12);
}
