//! Builds against a real DXC.

use crate::support::{Ran, Scratch, dxc_executable, manifest, workspace};

const SHADER: &str = "
cbuffer Constants { float4 tint; };
float4 dead() { return 7; }
float4 main(float4 v : COLOR) : SV_Target {
#ifdef FOG
    v = lerp(v, tint, 0.5);
#endif
    return MODE(v);
}
";
const AXES: &str = "axes = { MODE = [\"sin\", \"cos\"], FOG = [\"undefined\", 1] }\n";

#[test]
fn every_permutation_has_the_bytes_that_dxc_gives_its_source() {
    let targets = "[[target]]\nname = \"d3d12\"\n[[target]]\nname = \"vulkan\"\nargs = [\"-spirv\"]\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &(manifest("ps_6_0", AXES) + targets)), ("a.hlsl", SHADER)])
    else {
        return;
    };
    assert_eq!(project.summary("build")["compiled"], 8);
    for (target, flag) in [("d3d12", ""), ("vulkan", "-spirv")] {
        for defines in ["-D MODE=sin", "-D MODE=cos", "-D MODE=sin -D FOG=1", "-D MODE=cos -D FOG"] {
            let expected = project.reference(&format!("a.hlsl -T ps_6_0 {flag} {defines}"));
            assert_eq!(
                project.extract(&format!("--shader a --target {target} {defines}")),
                expected,
                "{target} {defines}"
            );
        }
    }
    project.kiln("extract --target vulkan -o x").exits(2).says("give the axis `MODE` one of its values: sin, cos");
    project.kiln("extract --target vulcan -o x").exits(2).says("did you mean `vulkan`?");
}

#[test]
fn the_executable_and_the_library_give_the_same_archive() {
    let Some(mut project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", AXES)), ("a.hlsl", SHADER)]) else {
        return;
    };
    project.summary("build -j 2");
    let from_library = project.read("build/a.kiln");
    project.compiler = dxc_executable();
    assert_eq!(project.summary("build -j 1")["compiled"], 4);
    assert_eq!(project.read("build/a.kiln"), from_library);
}

#[test]
fn compiler_errors_are_shown_on_the_original_source_and_fail_only_their_permutations() {
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", AXES)), ("a.hlsl", SHADER)]) else {
        return;
    };
    project.summary("build");
    project.edit("a.hlsl", "v, tint", "v, tint.q");
    for _ in 0..2 {
        let ran = project.kiln("build").exits(1).says("a.hlsl:6:22").says("when FOG=1: 2 of 4 permutations");
        assert_eq!(ran.stderr.matches("error[compiler-error]").count(), 1);
    }
    project.extract("-D MODE=sin");
    project.kiln("extract -D MODE=sin -D FOG=1 -o x").exits(1).says("failed in the last build");
}

#[test]
fn a_warning_on_a_slice_follows_its_line() {
    let source = "float4 main(float4 v : COLOR) : SV_Target {\n  float2 w = v;\n  return w.x;\n}\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", source)]) else {
        return;
    };
    project.kiln("build").succeeds().says("truncation").says("a.hlsl:2:10");
    project.write("a.hlsl", format!("// moved\n{source}"));
    assert_eq!(project.kiln("build --json").succeeds().says("a.hlsl:3:10").json()["compiled"], 0);
}

#[test]
fn debug_builds_get_the_original_source_even_with_windows_includes() {
    let source =
        "#include \"Inc\\Tint.hlsli\"\n#include \"inc/tint.hlsli\"\nfloat4 main() : SV_Target { return tint(); }\n";
    let manifest = manifest("ps_6_0", "args = [\"-Zi\", \"-Qembed_debug\"]");
    let header = "#pragma once\nfloat4 tint() { return 1; }\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", source), ("inc/tint.hlsli", header)])
    else {
        return;
    };
    project.summary("build");
    let first = project.extract("");
    project.edit("inc/tint.hlsli", "return 1;", "return 1; /* comment */");
    assert_eq!(project.summary("build")["compiled"], 1);
    assert_ne!(project.extract(""), first);
}

#[test]
fn errors_in_dead_code_show_only_without_slicing() {
    let source = "float dead() { return missing; }\nfloat4 main() : SV_Target { return 0; }\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", source)]) else {
        return;
    };
    project.summary("build");
    project.write("kiln.toml", manifest("ps_6_0", "slice = false"));
    project.kiln("build").exits(1).says("undeclared identifier 'missing'");
}

#[test]
fn predefined_macros_come_from_the_real_compiler() {
    let source = "float4 main() : SV_Target { return __DXC_VERSION_MINOR + __DXC_VERSION_COMMITS; }\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", source)]) else {
        return;
    };
    project.summary("check");
    project.summary("build");
    assert_eq!(project.extract(""), project.reference("a.hlsl -T ps_6_0"));
}

#[test]
fn without_a_compiler_build_says_what_to_do_and_the_example_still_checks() {
    let project = Scratch::new(&[]);
    project.copy_from(&workspace().join("examples/pbr"));
    let kiln = |command| Ran::of(project.command(crate::support::KILN).env("PATH", "").args([command, "--json"]));
    kiln("build").exits(2).says("KILN_DXC").says("kiln check");
    let summary = kiln("check").succeeds().json();
    assert!(summary["permutations"].as_u64() >= Some(4096));
    assert_eq!(summary["diagnostics"], serde_json::json!([]));
}

#[test]
#[cfg(not(feature = "remote"))]
fn without_the_feature_a_remote_costs_a_warning() {
    let shader = "[numthreads(1, 1, 1)] void main() {}";
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", shader), ("kiln.toml", &manifest("cs_6_0", ""))]) else {
        return;
    };
    project.kiln("build --remote-cache grpc://127.0.0.1:1").succeeds().says("--features remote");
}
