//! Configs, shader models, patterns, forced includes, and the other keys that keep a manifest short.

use serde_json::json;

use crate::support::{Scratch, manifest};

const VALUE: &str = "float main() : SV_Target { return VALUE; }\n";
const ONE: &str = "float main() : SV_Target { return 1; }\n";

fn outputs(project: &Scratch, ending: &str) -> Vec<String> {
    project.tree("build").into_keys().filter(|name| name.ends_with(ending)).collect()
}

#[test]
fn each_target_is_built_in_each_config() {
    let layers = "[[target]]\nname = 'dx'\nmodel = '>=6_4'\n[[target]]\nname = 'vk'\nargs = ['-spirv']\nmodel = '6_1'\n\
                  [[config]]\nname = 'debug'\ndefines = { VALUE = 1 }\n[[config]]\nname = 'release'\ndefines = { VALUE = 2 }\n\
                  [[shader]]\nname = 'post/new'\nfile = 'a.hlsl'\nprofile = 'ps_6_6'\ntargets = ['dx']\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_2", layers)), ("a.hlsl", VALUE)]) else {
        return;
    };
    project.summary("build");
    let expected =
        ["dx/debug/a", "dx/debug/post/new", "dx/release/a", "dx/release/post/new", "vk/debug/a", "vk/release/a"];
    assert_eq!(outputs(&project, ".kiln"), expected.map(|name| format!("{name}.kiln")));
    let models =
        ["dx/debug/a", "dx/debug/post/new", "vk/debug/a"].map(|name| project.reflection(name)["shader_model"].clone());
    assert_eq!(json!(models), json!(["6.4", "6.6", "6.1"]));
    let binary = project.extract("--shader a --target dx --config release");
    assert!(binary == project.reference("a.hlsl -T ps_6_4 -D VALUE=2"));
    assert_eq!(binary, project.extract("--shader a --target dx/release"));
    for (selection, count) in
        [("--config debug", 3), ("--target vk", 2), ("--target vk/debug", 1), ("--shader 'post/*'", 2)]
    {
        assert_eq!(project.summary(&format!("check {selection}"))["permutations"], count, "{selection}");
    }
    project.kiln("check --shader 'x*'").exits(2).says("no shader `x*`");
    project.summary("build -D VALUE=3");
    assert!(project.extract("--shader a --target dx/debug") == project.reference("a.hlsl -T ps_6_4 -D VALUE=3"));
}

#[test]
fn a_targets_profile_cannot_change_the_stage() {
    let project = Scratch::new(&[("a.hlsl", ONE)]);
    let with = |rest: &str| project.write("kiln.toml", manifest("ps_6_0", &format!("[[target]]\nname = 't'\n{rest}")));
    with("args = ['-T', 'ps_6_6']");
    project.summary("check");
    with("args = ['-T', 'vs_6_6']");
    project.kiln("check").exits(2).says("kiln.toml:6:").says("as another stage");
    with("model = 'six'");
    project.kiln("check").exits(2).says("not a shader model");
}

#[test]
fn a_pattern_leaves_out_what_is_named_elsewhere() {
    let text = "[[shader]]\nfile = ['fx/**/*PS.hlsl', '!**/old*']\nprofile = 'ps_6_0'\n\
                [[shader]]\nfile = 'fx/waterPS.hlsl'\nprofile = 'ps_6_5'\n";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", text)]) else { return };
    for name in ["skyPS", "waterPS", "oldPS", "post/blurPS", "post/blurVS", ".hiddenPS"] {
        project.write(&format!("fx/{name}.hlsl"), ONE);
    }
    project.summary("build --depfile out.d");
    assert_eq!(outputs(&project, ".kiln"), ["post/blurPS.kiln", "skyPS.kiln", "waterPS.kiln"]);
    assert_eq!(project.reflection("waterPS")["shader_model"], "6.5");
    assert!(project.text("out.d").contains("fx/post:\n"));
    project.edit("kiln.toml", "*PS", "*CS");
    project.kiln("check").exits(2).says("no file matches `fx/**/*CS.hlsl`");
}

#[test]
fn a_forced_include_reaches_slices_and_originals() {
    for slice in [true, false] {
        let text = format!(
            "slice = {slice}\ninclude = ['inc']\nforce-include = ['first.h']\n{}",
            manifest("ps_6_0", "force-include = ['second.h']")
        );
        let files = [
            ("kiln.toml", text.as_str()),
            ("a.hlsl", VALUE),
            ("inc/first.h", "#define BASE 2"),
            ("second.h", "#define VALUE BASE"),
        ];
        let Some(project) = Scratch::with_dxc(&files) else { return };
        for value in ["2", "3"] {
            project.write("inc/first.h", format!("#define BASE {value}"));
            assert_eq!(project.summary("build --depfile out.d")["compiled"], 1);
            assert!(project.extract("") == project.reference(&format!("a.hlsl -T ps_6_0 -D VALUE={value}")));
        }
        assert!(!project.text("out.d").contains("force-include"));
        project.write("second.h", "#error no");
        let summary = project.kiln("check --json").exits(1).json();
        let reproduce = summary["diagnostics"][0]["occurrences"][0]["reproduce"].as_str().unwrap();
        project.kiln(reproduce.strip_prefix("kiln ").unwrap()).exits(1).says("second.h:1");
    }
}

#[test]
fn loose_files_follow_a_pattern() {
    let rest =
        "permutations = [{}, { SHEEN = 1 }, { TRANSPARENT = 1, SHEEN = 1, N = 4 }]\nloose = '{file}{defines}.cso'";
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", rest)), ("a.hlsl", ONE)]) else { return };
    project.summary("build");
    assert_eq!(outputs(&project, ".cso"), ["a.cso", "a_SHEEN.cso", "a_TRANSPARENT_SHEEN_N-4.cso"]);
    project.edit("kiln.toml", "'{file}{defines}.cso'", "true");
    project.summary("build");
    assert_eq!(outputs(&project, ".cso"), [""; 0]);
    assert_eq!(
        outputs(&project, ".dxil"),
        ["a.loose/SHEEN-1.TRANSPARENT-1.N-4.dxil", "a.loose/SHEEN-1.dxil", "a.loose/default.dxil"]
    );
    for (pattern, message) in [
        ("{name}_{N}.cso", "two permutations of `a` would be `a_undefined.cso`"),
        ("../{name}{defines}", "cannot be the name of a loose file"),
        ("{nme}", "is not `name`"),
    ] {
        project.write("kiln.toml", manifest("ps_6_0", &rest.replace("{file}{defines}.cso", pattern)));
        project.kiln("check").exits(2).says("kiln.toml:5:").says(message);
    }
}

#[test]
fn a_shader_has_lint_levels_of_its_own() {
    let other = "[[shader]]\nname = 'b'\nfile = 'a.hlsl'\nprofile = 'ps_6_0'\n[lints]\nwarning-directive = 'deny'";
    let text = manifest("ps_6_0", &format!("lints = {{ warning-directive = 'allow' }}\n{other}"));
    let summary = Scratch::new(&[("kiln.toml", &text), ("a.hlsl", &format!("#warning w\n{ONE}"))])
        .kiln("check --json")
        .exits(1)
        .json();
    assert_eq!(json!([summary["failed"], summary["diagnostics"][0]["occurrences"][0]["shader"]]), json!([1, "b"]));
}

#[test]
fn an_include_folder_that_does_not_exist_gets_a_warning() {
    let project = Scratch::new(&[
        ("kiln.toml", &manifest("ps_6_0", "include = ['Inc', 'gone']")),
        ("a.hlsl", ONE),
        ("inc/b.h", ""),
    ]);
    assert_eq!(project.summary("check")["notes"], json!(["the include folder `gone` does not exist"]));
}

#[test]
fn a_header_is_shared_between_folders_unless_one_shadows_what_it_includes() {
    let text = "include = ['inc', 'lib']\n[[shader]]\nfile = 'm*/s.hlsl'\nprofile = 'ps_6_0'";
    let files = [("kiln.toml", text), ("inc/common.h", "#include \"value.h\"\n"), ("lib/value.h", "#define VALUE 1")];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    for folder in 0..4 {
        project.write(&format!("m{folder}/s.hlsl"), format!("#include \"common.h\"\n{VALUE}"));
    }
    project.write("m1/value.h", "#define VALUE 2");
    let matches = |expected: [u32; 4]| {
        project.summary("build -j 1");
        project.write("v.hlsl", VALUE);
        for (folder, value) in expected.iter().enumerate() {
            let reference = project.reference(&format!("v.hlsl -T ps_6_0 -D VALUE={value}"));
            assert!(project.extract(&format!("--shader m{folder}/s")) == reference, "m{folder}");
        }
    };
    matches([1, 2, 1, 1]);
    for folder in [0, 2, 3] {
        project.write(&format!("m{folder}/value.h"), format!("#define VALUE {}", 5 + folder));
    }
    matches([5, 2, 7, 8]);
}
