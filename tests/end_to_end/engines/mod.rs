//! An engine's own ways: keywords, fragments, generators, mounts and steps.

mod fragments;
#[cfg(unix)]
mod generators;
mod keywords;
#[cfg(unix)]
mod metal;
pub mod mounts;
#[cfg(unix)]
mod steps;

use crate::support::{KILN, Scratch, manifest};

const PLAIN: &str = "float4 main() : SV_Target { return 1; }\n";

/// The names of the project's shaders.
fn names(project: &Scratch) -> Vec<String> {
    kiln_engine::Project::load(&project.root).unwrap().shaders().map(|shader| shader.name).collect()
}

#[test]
fn a_table_has_a_shader_for_each_entry_point() {
    let source = "RWBuffer<int> b;\n[numthreads(1, 1, 1)] void Down() { b[0] = 1; }\n[numthreads(1, 1, 1)] void Up() { b[0] = 2; }";
    let Some(project) = Scratch::with_shader(source, "cs_6_0", "entry = ['Down', 'Up']") else { return };
    assert_eq!(project.summary("build")["compiled"], 2);
    assert!(project.extract("--shader a_Up") == project.reference("-T cs_6_0 -E Up a.hlsl"));
    for (name, expected) in [("{entry}/{file}", ["Down/a", "Up/a"]), ("bloom", ["bloom_Down", "bloom_Up"])] {
        project.write("kiln.toml", manifest("cs_6_0", &format!("entry = ['Down', 'Up']\nname = '{name}'")));
        assert_eq!(names(&project), expected);
    }
    for (entries, message) in [("[]", "has no entry point"), ("['Up', 'Up']", "`Up` is listed twice")] {
        project.write("kiln.toml", manifest("cs_6_0", &format!("entry = {entries}")));
        project.kiln("check").exits(2).says(message).says("kiln.toml:4");
    }
}

#[test]
fn a_target_names_its_own_loose_files() {
    let targets = "[[target]]\nname = 'dx'\n[[target]]\nname = 'vk'\nargs = ['-spirv']\n[[target]]\nname = 'own'\nloose = '{name}.cso'\n\
                   [[target]]\nname = 'none'\nloose = false";
    let text = format!("loose = '{{file}}.hlsl.{{ext}}'\n{}", manifest("ps_6_0", targets));
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", PLAIN), ("kiln.toml", &text)]) else { return };
    project.summary("build");
    let is_loose = |name: &String| {
        ![".kiln", ".json", ".h"].iter().any(|end| name.ends_with(end))
            && !name.contains("/.")
            && !name.starts_with('.')
    };
    assert_eq!(
        Vec::from_iter(project.tree("build").into_keys().filter(is_loose)),
        ["dx/a.hlsl.dxil", "own/a.cso", "vk/a.hlsl.spv"]
    );
    assert!(project.read("build/vk/a.hlsl.spv") == project.extract("--target vk"));
}

/// It needs no shell, and so also runs on Windows.
#[test]
fn a_generator_and_a_step_start_real_programs() {
    let kiln = std::path::absolute(KILN).unwrap();
    let print = if cfg!(windows) { "'cmd', '/c', 'type'" } else { "'cat'" };
    let text = format!(
        "[[generator]]\ncommand = [{print}, 'part.txt']\ninputs = ['*.txt']\n\
         [[target]]\nname = 'dx'\n[[target.step]]\nname = 'txt'\ncommand = [{kiln:?}, 'inspect', '{{input}}']\n"
    );
    let files = [("a.hlsl", PLAIN), ("kiln.toml", &text), ("part.txt", &manifest("ps_6_0", ""))];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    assert_eq!(project.summary("build")["steps"], 1);
    project.write("a.dxil", project.extract(""));
    assert_eq!(project.extract("--step txt"), project.kiln("inspect a.dxil").stdout.as_bytes());
}
