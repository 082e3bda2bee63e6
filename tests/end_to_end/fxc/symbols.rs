//! What FXC leaves in a binary, and what goes beside it: PDBs, reflection and loose files.

use std::collections::BTreeSet;

use serde_json::json;

use super::ffi::Fxc;
use super::{SHADER, fields, project, reference};
use crate::support::{Scratch, contains, fxc_library, manifest};

const REMARK: &str = "not for players";

fn with_fxc(top: &str, profile: &str, rest: &str, source: &str) -> Option<Scratch> {
    let text = format!("compiler = 'd3dcompiler_47.dll'\n{top}\n{}", manifest(profile, rest));
    project(&text, &format!("// {REMARK}\n{source}"))
}

#[test]
fn each_binary_has_a_pdb_of_its_own_and_no_source() {
    for (top, profile, args, folder) in [
        ("symbols = true", "ps_5_0", "", "PDB"),
        ("symbols = true", "ps_5_1", "'/Fd', 'one/', '/Qstrip_reflect'", "one"),
        ("", "ps_4_0", "'/Zi', '/Zss', '/Fd', 'two/'", "two"),
        ("symbols = true", "ps_4_0_level_9_3", "", "PDB"),
    ] {
        let rest = format!("args = [{args}]\naxes = {{ N = [1, 2] }}");
        let source = "float4 main() : SV_Target { return N; }";
        let Some(project) = with_fxc(top, profile, &rest, source) else { return };
        if args.is_empty() && profile == "ps_5_0" {
            // Only `KILN_DXC` then says that the compiler is FXC.
            project.edit("kiln.toml", "compiler = 'd3dcompiler_47.dll'", "");
        }
        project.summary("build");
        let mut names = BTreeSet::new();
        for (binary, report) in project.archive("a").binaries().zip(project.binaries("a").as_array().unwrap()) {
            let name = report["pdb"].as_str().unwrap().to_owned();
            assert!(contains(&project.read(&format!("build/{folder}/{name}")), REMARK), "{profile}");
            assert!(!contains(binary, REMARK) && (contains(binary, &name) || profile.contains("level")), "{profile}");
            names.insert(name);
        }
        assert_eq!(names.len(), 2, "{profile}");
    }
}

#[test]
fn a_profile_that_can_have_no_pdb_is_built_without_debug_information() {
    let effect = "float4 f() : SV_Target { return 1; }\n\
                  technique11 T { pass P { SetPixelShader(CompileShader(ps_5_0, f())); } }";
    for (profile, source) in [
        ("ps_3_0", "float4 main() : COLOR { return 1; }"),
        ("lib_5_0", "export float twice(float x) { return 2 * x; }"),
        ("fx_5_0", effect),
    ] {
        let Some(project) = with_fxc("symbols = true", profile, "", source) else { return };
        project.summary("build");
        assert!(!project.tree("build").values().any(|bytes| contains(bytes, REMARK)), "{profile}");
    }
}

#[test]
fn stripped_bytecode_is_fxc_s_and_its_registers_are_still_read() {
    const STRIP_REFLECTION: u32 = 1;
    // The checksum ends differently for some lengths, so the programs have many.
    let source = SHADER.replace("#if BRIGHT", "[unroll] for (int i = 0; i < N; i++) color = sin(color);\n#if 0");
    let rest = format!("args = ['/Qstrip_reflect']\naxes = {{ N = {:?} }}", Vec::from_iter(0..16));
    let Some(project) = with_fxc("", "ps_5_0", &rest, &source) else { return };
    project.summary("build");
    let (fxc, archive) = (Fxc::load(&fxc_library().unwrap()).unwrap(), project.archive("a"));
    for count in (0..16).map(|count| count.to_string()) {
        let whole = reference(&project, "ps_5_0", &[("N", &count)], 0);
        assert!(archive.find(&[("N", &count)]).unwrap() == fxc.strip(&whole, STRIP_REFLECTION).unwrap(), "{count}");
    }
    let built = project.reflection("a");
    assert_eq!(
        fields(&built["resources"], &["name", "register", "certain"]),
        json!([["linearSampler", 3, true], ["maps[1]", 2, true], ["Frame", 0, true]])
    );
    let checksum: String = archive.binaries().next().unwrap()[4..20].iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(built["shader_hash"], checksum);
}

#[test]
fn loose_files_are_named_after_the_compiler_that_ran() {
    let Some(project) = project(&manifest("ps_5_0", "loose = true"), SHADER) else { return };
    project.summary("build");
    assert_eq!(Vec::from_iter(project.tree("build/a.loose").into_keys()), ["default.dxbc"]);
}
