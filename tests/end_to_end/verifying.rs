//! `kiln verify`.

use serde_json::Value;

use crate::support::{Scratch, manifest, nonzero};

const SHADER: &str = "
Texture2D<float4> map : register(t0);
#if BROKEN
float dead() { return missing; }
#endif
float4 main(float4 v : COLOR) : SV_Target { return v * N + map[uint2(7, 7)]; }
";

fn project(rest: &str) -> Option<Scratch> {
    Scratch::with_shader(SHADER, "ps_6_0", rest)
}

fn counts(summary: &Value) -> String {
    let fields = summary["verification"].as_object().unwrap().iter();
    nonzero(fields.filter(|(_, value)| value.is_number()).map(|(name, count)| (name.as_str(), count)))
}

#[test]
fn all_or_a_sample_are_compared_and_compiled_only_once() {
    let Some(project) = project("axes = { N = [2, 3, 4], UNREAD = [0, 1] }") else { return };
    let run = |arguments| {
        let summary = project.summary(arguments);
        (counts(&summary), summary["compiled"].as_u64().unwrap())
    };
    assert_eq!(run("verify --sample 2"), ("identical=2 second_members=2".into(), 6));
    assert_eq!(run("verify"), ("identical=3 second_members=3".into(), 3));
    assert_eq!(run("verify --where N==3"), ("identical=1 second_members=1".into(), 0));
    assert!(!project.root.join("build").exists());
    assert_eq!(project.summary("build")["compiled"], 0);
    project.edit("kiln.toml", "axes", "slice = false\naxes");
    assert_eq!(run("verify"), ("skipped=3 second_members=3".into(), 0));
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
fn other_code_and_another_interface_fail() {
    for (flags, change, code, line) in [
        ("", "s/7, 7/8, 8/", 1, "mismatched (DXIL) in a when N=3"),
        ("", "s/t0/t1/", 1, "bindings) in a when N=3"),
        ("", "s/COLOR/TINT/", 1, "ISG1"),
        ("", "s/^float4 main/[RootSignature(\"DescriptorTable(SRV(t0))\")] &/", 1, "RTS0"),
        ("'-spirv'", "s/7, 7/8, 8/", 1, "mismatched (instructions) in a when N=3"),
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

#[test]
fn a_capability_that_only_dead_code_needs_may_be_dropped() {
    let shader = "static double spare = 0.5;\nfloat4 main(float4 v : COLOR) : SV_Target { return v; }";
    let files = [("a.hlsl", shader), ("kiln.toml", &manifest("ps_6_0", "args = ['-spirv', '-Od']"))];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    let verification = &project.summary("verify")["verification"];
    assert_eq!([&verification["mismatched"], &verification["skipped"]], [0, 0]);
}

#[test]
#[cfg(unix)]
fn a_second_member_shows_wrong_grouping() {
    // The compiler's wrapper reads the axes behind Kiln's back, as a flag or a built-in macro might.
    for (settings, change, line) in [
        ("", "s/7, 7/8, 8/", "mismatched (grouping, DXIL)"),
        ("slice = false", "s/7, 7/8, 8/", "mismatched (grouping, DXIL)"),
        ("args = ['-Zi']", "s/7, 7/8, 8/", "mismatched (grouping, DXIL)"),
        ("args = ['-Zi', '-spirv']", "s/7, 7/8, 8/", "mismatched (grouping, instructions)"),
        ("", "s/7, 7/missing/", "mismatched (grouping, does not compile)"),
    ] {
        let axes = "defines = { N = 2 }\naxes = { A = [0, 1, 2], B = [0, 1] }\nwhere = '!(A == 2 && B == 0)'";
        let Some(mut project) = crate::support::dxc_executable().and(project(&format!("{settings}\n{axes}"))) else {
            return;
        };
        let honest = project.summary("verify");
        assert_eq!(honest["verification"]["second_members"], 1, "{settings}");

        project.wrap_dxc("dxc", &format!("case \"$*\" in *A=2*B=1*) sed -i '{change}' $(find . -name a.hlsl);; esac"));
        project.compiler = Some(project.root.join("dxc"));
        let told = project.kiln("verify").exits(1).stdout;
        assert!(told.contains(line) && told.contains("wrong for A=2 B=1"), "{settings} {change}: {told}");
        project.kiln("verify --where A==1").succeeds();
    }
}
