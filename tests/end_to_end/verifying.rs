//! `kiln verify`.

use serde_json::Value;

use crate::support::{Scratch, manifest};

const SHADER: &str = "
Texture2D<float4> map : register(t0);
#if BROKEN
float dead() { return missing; }
#endif
float4 main(float4 v : COLOR) : SV_Target { return v * N + map[uint2(7, 7)]; }
";

fn project(rest: &str) -> Option<Scratch> {
    Scratch::with_dxc(&[("a.hlsl", SHADER), ("kiln.toml", &manifest("ps_6_0", rest))])
}

fn counts(summary: &Value) -> String {
    let counts = summary["verification"].as_object().unwrap().iter().filter(|(_, count)| count.as_u64() > Some(0));
    counts.map(|(name, count)| format!("{name}={count}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn all_or_a_sample_are_compared_and_compiled_only_once() {
    let Some(project) = project("axes = { N = [2, 3, 4], UNREAD = [0, 1] }") else { return };
    let run = |arguments| {
        let summary = project.summary(arguments);
        (counts(&summary), summary["compiled"].as_u64().unwrap())
    };
    assert_eq!(run("verify --sample 2"), ("identical=2".into(), 4));
    assert_eq!(run("verify"), ("identical=3".into(), 2));
    assert_eq!(run("verify --where N==3"), ("identical=1".into(), 0));
    assert!(!project.root.join("build").exists());
    assert_eq!(project.summary("build")["compiled"], 0);
    project.edit("kiln.toml", "axes", "slice = false\naxes");
    assert_eq!(run("verify"), ("skipped=3".into(), 0));
}

#[test]
fn an_error_in_dead_code_is_found() {
    let Some(project) = project("defines = { N = 2 }\naxes = { BROKEN = [0, 1] }") else { return };
    project.summary("build");
    let ran =
        project.kiln("verify --json").exits(1).says("a.hlsl:4:23").says("when BROKEN=1").says("the slice compiles");
    assert_eq!(counts(&ran.json()), "identical=1 hidden_errors=1");
}

#[test]
#[cfg(unix)]
fn other_code_passes_and_another_interface_fails() {
    for (flags, change, code, line) in [
        ("", "s/7, 7/8, 8/", 0, "same interface (DXIL"),
        ("", "s/t0/t1/", 1, "bindings) in a when N=3"),
        ("", "s/COLOR/TINT/", 1, "ISG1"),
        ("", "s/^float4 main/[RootSignature(\"DescriptorTable(SRV(t0))\")] &/", 1, "RTS0"),
        ("'-spirv'", "s/7, 7/8, 8/", 0, "same interface (instructions) in a when N=3"),
        ("'-spirv'", "1i static const uint early = 7;", 0, "same code (ids)"),
        ("'-spirv'", "s/t0/t1/", 1, "mismatched (descriptors, instructions)"),
    ] {
        let Some(mut project) =
            crate::support::dxc_executable().and(project(&format!("args = [{flags}]\naxes = {{ N = [2, 3] }}")))
        else {
            return;
        };
        // It stands for a slicer that has gone wrong.
        project.wrap_dxc("dxc", &format!("grep -qs '[*] 3' slice.hlsl && sed -i '{change}' slice.hlsl"));
        project.compiler = Some(project.root.join("dxc"));
        let told = project.kiln("verify").exits(code).stdout;
        assert!(told.contains(line) && told.contains("1 identical"), "{change}: {told}");
    }
}
