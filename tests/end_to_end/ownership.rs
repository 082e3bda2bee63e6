//! Kiln replaces and removes its own files, and no others.

use std::fs;

use crate::support::{Scratch, manifest};

const SHADER: &str = "float4 main() : SV_Target { return A + 0.25; }";
const OPTIONS: &str = "loose = true\naxes = { A = [1, 2] }\nargs = ['-Zi', '-Fd', 'PDB/']";

fn project() -> Option<Scratch> {
    Scratch::with_dxc(&[("a.hlsl", SHADER), ("kiln.toml", &manifest("ps_6_0", OPTIONS))])
}

fn forget_cache(project: &Scratch) {
    fs::remove_dir_all(project.root.join(".kiln")).unwrap();
}

#[track_caller]
fn assert_builds_as_if_clean(project: &Scratch) {
    project.summary("build");
    let _ = fs::remove_dir_all(project.root.join("clean"));
    project.summary("build --out-dir clean");
    let (built, clean) = (project.tree("build"), project.tree("clean"));
    assert_eq!(Vec::from_iter(built.keys()), Vec::from_iter(clean.keys()));
    assert!(built == clean);
}

#[test]
fn a_file_with_the_name_of_an_output_stops_the_build_before_anything_is_written() {
    let Some(project) = project() else { return };
    project.summary("build --out-dir other --cache-dir other/cache");
    let pdb = format!("PDB/{}", project.tree("other/PDB").into_keys().next().unwrap());
    for (name, content) in [
        ("a.kiln", "KILN notes"),
        ("a.json", "{\"version\": 1}"),
        ("a.json", "// not quite JSON"),
        ("a.h", "int mine;"),
        ("a.loose/A-2.dxil", "mine"),
        ("a.loose/A-2.dxil", "DXBC and mine"),
        (pdb.as_str(), "mine"),
    ] {
        project.write(&format!("build/{name}"), content);
        project.kiln("build").exits(2).says(&format!("{name}` is not Kiln's"));
        assert_eq!(Vec::from_iter(project.tree("build")), [(name.into(), content.into())]);
        fs::remove_dir_all(project.root.join("build")).unwrap();
        if name == "a.h" {
            assert_eq!(project.summary("cache stats")["compiles"], 0);
        }
    }
}

#[test]
fn a_person_s_text_in_place_of_an_output_is_kept() {
    let Some(project) = project() else { return };
    project.summary("build");
    for (name, content) in [("build/a.json", "{\"roughness\": 1}"), ("build/a.h", "int mine;")] {
        project.write(name, content);
        project.kiln("build").exits(2).says("is not Kiln's");
        assert_eq!(project.text(name), content);
        fs::remove_file(project.root.join(name)).unwrap();
    }
}

#[test]
fn only_kiln_s_files_leave_a_loose_folder() {
    let Some(project) = project() else { return };
    project.summary("build");
    project.write("build/a.loose/copy.dxil", project.read("build/a.loose/A-1.dxil"));
    project.write("build/a.loose/A-3.spv", "mine");
    let names = || Vec::from_iter(project.tree("build/a.loose").into_keys()).join(" ");
    forget_cache(&project);
    project.edit("kiln.toml", "[1, 2]", "[1]");
    project.summary("build");
    assert_eq!(names(), "A-1.dxil A-3.spv copy.dxil");
    project.edit("kiln.toml", "loose = true", "");
    project.summary("build");
    assert_eq!(names(), "A-3.spv copy.dxil");
}

#[test]
fn damaged_outputs_are_written_again_with_or_without_the_cache() {
    let Some(project) = project() else { return };
    project.summary("build");
    let intact = project.tree("build");
    type Damage = fn(&[u8]) -> Vec<u8>;
    let damages: [Damage; 4] = [
        |bytes| vec![0; bytes.len()],
        |bytes| bytes[..9].into(),
        |bytes| [&[0; 64], &bytes[64..]].concat(),
        |bytes| [b"?", &bytes[1..]].concat(),
    ];
    for (round, damage) in damages.iter().enumerate() {
        for (name, bytes) in &intact {
            project.write(&format!("build/{name}"), damage(bytes));
            if round % 2 == 0 {
                forget_cache(&project);
            }
            project.summary("build");
            assert!(project.tree("build") == intact, "{name} in round {round}");
        }
    }
}

#[test]
fn outputs_without_a_record_or_a_cache_are_recognized() {
    let Some(project) = project() else { return };
    project.edit("kiln.toml", "'-Zi', '-Fd', 'PDB/'", "");
    project.summary("build");
    fs::remove_file(project.root.join("build/.a.kiln.record")).unwrap();
    forget_cache(&project);
    project.edit("a.hlsl", "0.25", "0.75");
    project.edit("kiln.toml", "[1, 2]", "[1, 3]");
    assert_builds_as_if_clean(&project);
}

#[test]
fn old_pdbs_are_removed_without_the_cache() {
    let Some(project) = project() else { return };
    project.summary("build");
    forget_cache(&project);
    project.edit("a.hlsl", "0.25", "0.75");
    assert_builds_as_if_clean(&project);
}

#[test]
fn a_depfile_replaces_only_a_depfile() {
    let project = Scratch::new(&[("a.hlsl", SHADER), ("kiln.toml", &manifest("ps_6_0", OPTIONS))]);
    project.kiln("check --depfile a.hlsl").exits(2).says("is not a depfile");
    project.kiln("check --stamp a.hlsl").exits(2).says("cannot be the stamp");
    assert_eq!(project.text("a.hlsl"), SHADER);
    project.summary("check --depfile a.d");
    project.summary("check --depfile a.d --stamp done");
    assert!(project.text("a.d").starts_with("done:"));
}

#[test]
fn emptying_the_cache_removes_reproducers_and_nothing_beside_them() {
    let project = Scratch::new(&[
        ("a.hlsl", SHADER),
        ("kiln.toml", &manifest("ps_6_0", OPTIONS)),
        ("reproducers/0123456789abcdef/command.txt", "dxc"),
        ("reproducers/bug 7/a.hlsl", "mine"),
    ]);
    project.summary("check --cache-dir .");
    project.summary("cache clear --cache-dir .");
    assert_eq!(Vec::from_iter(project.tree("reproducers").into_keys()), ["bug 7/a.hlsl"]);
}

/// A SPIR-V module with one empty function, named `k`.
fn module() -> Vec<u8> {
    let header = [0x0723_0203, 0x0001_0000, 0, 5, 0];
    let instructions: [(u32, &[u32]); 9] = [
        (17, &[1]),                 // OpCapability Shader
        (14, &[0, 1]),              // OpMemoryModel Logical GLSL450
        (5, &[3, u32::from(b'k')]), // OpName
        (19, &[1]),                 // OpTypeVoid
        (33, &[2, 1]),              // OpTypeFunction
        (54, &[1, 3, 0, 2]),        // OpFunction
        (248, &[4]),                // OpLabel
        (253, &[]),                 // OpReturn
        (56, &[]),                  // OpFunctionEnd
    ];
    let mut words = header.to_vec();
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn a_module_replaces_and_removes_only_its_own_output() {
    let project = Scratch::new(&[
        ("kiln.toml", "[[module]]\nfile = 'm.spv'\nabi = 'm.toml'"),
        ("m.toml", "[[kernel]]\nname = 'k'\nworkgroup_size = [1, 1, 1]\n"),
    ]);
    project.write("m.spv", module());
    project.write("build/m.spv", module());
    project.kiln("build").exits(2).says("m.spv` is not Kiln's");
    project.edit("m.toml", "'k'", "'absent'");
    project.kiln("build").exits(1);
    assert_eq!(project.read("build/m.spv"), module());

    fs::remove_file(project.root.join("build/m.spv")).unwrap();
    project.edit("m.toml", "'absent'", "'k'");
    project.summary("build");
    forget_cache(&project);
    fs::remove_file(project.root.join("build/.m.spv.record")).unwrap();
    project.edit("m.toml", "[1, 1, 1]", "[2, 1, 1]");
    assert_builds_as_if_clean(&project);

    forget_cache(&project);
    project.edit("m.toml", "'k'", "'absent'");
    project.kiln("build").exits(1);
    assert!(project.tree("build").is_empty());
}
