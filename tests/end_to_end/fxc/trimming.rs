//! Trimmed slices must give the very bytes that FXC makes of the original, its reflection included.

use super::{project, reference};
use crate::differential::{Format, check_buffers};
use crate::support::{env_number, manifest};

const SHADER: &str = "\
struct Fog { float density; float3 color; float height; float spare[2]; };
namespace Shared { cbuffer Frame : register(b1) { float4 unread; const float bias; float time; Fog fog; float4 tail[2]; }; }
cbuffer Packed : register(b2) { float4 first : packoffset(c0); float4 tint : packoffset(c3); };
cbuffer Dead : register(b0) { float4 never; };
Texture2D image : register(t0);
SamplerState filter : register(s0);
float4 main(float2 uv : UV) : SV_Target {
    float4 unused = image.SampleBias(filter, uv, Shared::bias);
    return tint * Shared::time + Shared::fog.height;
}
";

#[test]
fn what_the_code_does_not_read_takes_no_compile_and_is_still_described() {
    let Some(project) = project(&manifest("ps_5_0", ""), SHADER) else { return };
    project.summary("build");
    for (old, new, compiles) in [
        ("float4 tail[2];", "float4 tail[2]; Fog second;", 0),
        ("float spare[2];", "float spare[2]; uint more;", 0),
        ("float4 unread; const float bias;", "const float bias; float3 unread; float gap;", 0),
        ("packoffset(c3);", "packoffset(c3); float2 added : packoffset(c4.z);", 0),
        ("float4 never;", "float4 never[3];", 0),
        ("cbuffer Dead : register(b0)", "cbuffer Gone : register(b7)", 0),
        ("float gap;", "float2 gap;", 1),
    ] {
        project.edit("a.hlsl", old, new);
        assert_eq!(project.summary("build")["compiled"], compiles, "{new}");
        assert_eq!(project.extract(""), reference(&project, "ps_5_0", &[], 0), "{new}");
    }
}

#[test]
fn a_dead_buffer_keeps_its_register_from_one_that_has_none() {
    let Some(project) = project(&manifest("ps_5_0", ""), &SHADER.replace("Packed : register(b2)", "Packed")) else {
        return;
    };
    project.summary("build");
    for (old, new, compiles) in [("float4 never;", "float4 never[3];", 0), ("register(b0)", "register(b5)", 1)] {
        project.edit("a.hlsl", old, new);
        assert_eq!(project.summary("build")["compiled"], compiles, "{new}");
        assert_eq!(project.extract(""), reference(&project, "ps_5_0", &[], 0), "{new}");
    }
}

#[test]
fn trimmed_slices_of_generated_programs_do_what_their_originals_do() {
    let Some(project) = project("", "") else { return };
    check_buffers(&project, Format::Dxbc, env_number("KILN_TEST_PROGRAMS", 80));
}
