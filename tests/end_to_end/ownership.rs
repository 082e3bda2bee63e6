//! Kiln replaces and removes its own files, and no others.

use std::fs;

use crate::support::{Scratch, contains, manifest};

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
fn a_changed_output_is_copied_before_it_is_replaced() {
    let Some(project) = project() else { return };
    project.summary("build");
    let intact = project.tree("build");
    project.write("build/a.h", "int mine;");
    project.kiln("build").succeeds().says("a.h` had changed");
    assert!(project.tree("build") == intact);
    assert_eq!(Vec::from_iter(project.tree(".kiln/replaced").into_values()), [b"int mine;"]);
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
fn a_folder_that_was_copied_without_its_hidden_files_is_still_kiln_s() {
    let Some(project) = project() else { return };
    project.write("kiln.toml", format!("pack = true\nstructs = ['c']\n{}", project.text("kiln.toml")));
    project.summary("build");
    for name in project.tree("build").keys().filter(|name| name.starts_with('.')) {
        fs::remove_file(project.root.join("build").join(name)).unwrap();
    }
    forget_cache(&project);
    project.write("a.hlsl", "float gain;\nfloat4 main() : SV_Target { return A + gain; }");
    project.edit("kiln.toml", "[1, 2]", "[1, 2, 3]");
    assert_builds_as_if_clean(&project);
}

#[test]
fn a_shader_s_files_go_with_it_without_the_cache_and_after_the_project_has_moved() {
    let Some(mut project) = project() else { return };
    project.write("kiln.toml", manifest("ps_6_0", OPTIONS) + &manifest("ps_6_1", &format!("name = 'x/b'\n{OPTIONS}")));
    project.summary("build");
    forget_cache(&project);
    let moved = project.root.with_file_name("moved");
    fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    project.write("kiln.toml", manifest("ps_6_0", OPTIONS));
    assert_builds_as_if_clean(&project);
    assert!(!project.root.join("build/x").exists());
}

#[test]
fn manifests_of_one_name_that_share_a_folder_remove_only_their_own_files() {
    let named = |name: &str| format!("symbols = true\n{}", manifest("ps_6_0", &format!("name = '{name}'")));
    let source = SHADER.replace('A', "1");
    let files = [("a.hlsl", source.as_str()), ("inner/a.hlsl", &source), ("inner/kiln.toml", "")];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    let build = |folder: &str, name: &str| {
        project.write(&format!("{folder}/kiln.toml"), named(name));
        project.summary(&format!("build {folder} --out-dir inner/build"));
        let names = project.tree("inner/build").into_keys().filter(|name| name.ends_with(".kiln"));
        (names.collect::<Vec<_>>().join(" "), project.tree("inner/build/PDB").len())
    };
    assert_eq!(build(".", "one"), ("one.kiln".into(), 1));
    assert_eq!(build("inner", "two"), ("one.kiln two.kiln".into(), 1));
    project.edit("a.hlsl", "0.25", "0.5");
    assert_eq!(build(".", "three"), ("three.kiln two.kiln".into(), 2));
    project.edit("inner/a.hlsl", "0.25", "0.5");
    assert_eq!(build("inner", "four"), ("four.kiln three.kiln".into(), 1));
}

#[test]
fn a_name_that_changes_only_in_letter_case_keeps_its_files() {
    let Some(project) = project() else { return };
    project.summary("build");
    project.edit("kiln.toml", "loose", "name = 'A'\nloose");
    assert_builds_as_if_clean(&project);
}

#[test]
fn no_output_holds_a_line_that_draws_a_warning() {
    let source = "float4 main(float4 v : V) : SV_Target { float2 secretCut = v; return secretCut.x; }";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "loose = true") else { return };
    project.kiln("build").succeeds().says("secretCut");
    assert!(!project.tree("build").values().any(|bytes| contains(bytes, "secretCut")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_second_build_waits_for_the_first_and_then_reads_the_sources() {
    let Some(mut project) = project().filter(|_| crate::support::dxc_executable().is_some()) else { return };
    let root = project.root.display();
    let hold = format!("if [ -e a.hlsl ]; then touch '{root}/held'; until [ -e '{root}/go' ]; do sleep 0.02; done; fi");
    project.wrap_dxc("dxc", &hold);
    project.compiler = Some(project.root.join("dxc"));
    let mut first = project.command(crate::support::KILN);
    let mut first =
        first.arg("build").stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
    crate::support::wait_until("the first build compiles", || project.root.join("held").exists());

    let loaded = kiln_engine::Project::load(&project.root).unwrap();
    let mut settings = kiln_engine::Settings::default();
    settings.compiler = project.compiler.clone();
    let mut second = kiln_engine::Session::open(&loaded, settings).unwrap();
    let root = project.root.clone();
    second.on_progress(move |progress| {
        if progress.phase == kiln_engine::Phase::Waiting && !root.join("go").exists() {
            fs::write(root.join("a.hlsl"), SHADER.replace("0.25", "0.75")).unwrap();
            fs::write(root.join("go"), "").unwrap();
        }
    });
    assert_eq!(second.build(&loaded).unwrap().compiled, 2);
    assert!(first.wait().unwrap().success());
    assert_eq!(project.summary("build")["changed"], serde_json::json!([]));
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
    project.edit("m.toml", "[1, 1, 1]", "[2, 1, 1]");
    assert_builds_as_if_clean(&project);

    forget_cache(&project);
    project.edit("m.toml", "'k'", "'absent'");
    project.kiln("build").exits(1);
    assert!(!project.root.join("build/m.spv").exists());
}
