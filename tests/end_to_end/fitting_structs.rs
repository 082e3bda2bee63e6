//! The host structs fit the binaries beside them after any build.

use std::collections::BTreeSet;
use std::fs;

use crate::support::Scratch;

const MANIFEST: &str = "structs = ['rust']\n[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\naxes = { A = [0, 1] }";
const SHADER: &str = "#include \"frame.h\"\nfloat4 main() : SV_Target { return gain + A; }\n";

/// Two shaders that share a buffer, after a build with `gain` at 4 and an edit that moves it to 16.
fn edited_project() -> Option<Scratch> {
    let frame = "cbuffer Frame { float time; float gain; };";
    let project =
        Scratch::with_dxc(&[("kiln.toml", MANIFEST), ("a.hlsl", SHADER), ("b.hlsl", SHADER), ("frame.h", frame)])?;
    project.summary("build");
    assert_eq!(offsets(&project), [4]);
    project.edit("frame.h", "float time", "float4 time");
    Some(project)
}

/// Each offset that the structs give `gain`. They must be those that the binaries have.
#[track_caller]
fn offsets(project: &Scratch) -> Vec<u64> {
    let structs = project.text("build/buffers.kiln.rs");
    let constants = structs.split("OFFSET_gain: usize = ").skip(1);
    let of_structs: BTreeSet<u64> = constants.map(|rest| rest.split(';').next().unwrap().parse().unwrap()).collect();
    let mut of_binaries = BTreeSet::new();
    for shader in ["a", "b"] {
        for binary in project.binaries(shader).as_array().unwrap() {
            of_binaries.insert(binary["buffers"][0]["members"][1]["offset"].as_u64().unwrap());
        }
    }
    assert_eq!(of_structs, of_binaries);
    of_structs.into_iter().collect()
}

#[test]
fn a_broken_shader_does_not_hold_the_structs_back() {
    for (flags, status) in [("--shader a", 0), ("", 1)] {
        let Some(project) = edited_project() else { return };
        project.write("b.hlsl", "#include \"absent.h\"");
        project.kiln(&format!("build {flags}")).exits(status);
        assert_eq!(offsets(&project), [16]);
    }
}

#[test]
fn a_stale_binary_keeps_its_struct_even_without_the_cache() {
    let Some(project) = edited_project() else { return };
    let before = project.read("build/buffers.kiln.rs");
    for name in ["a.hlsl", "b.hlsl"] {
        project.edit(name, "gain", "unfinished");
    }
    for _ in 0..2 {
        project.kiln("build --keep-stale").exits(1);
        assert!(project.read("build/buffers.kiln.rs") == before);
        fs::remove_dir_all(project.root.join(".kiln")).unwrap();
    }
    project.write("a.hlsl", SHADER);
    project.summary("build --keep-stale --shader a --where A==1");
    assert_eq!(offsets(&project), [4, 16]);
    assert!(project.text("build/buffers.kiln.rs").contains("Frame has several layouts"));
    project.summary("build --shader a --where A==1");
    assert_eq!(offsets(&project), [16]);
}
