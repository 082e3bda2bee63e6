//! `kiln why`, traces, one-line diagnostics, help and completions.

use crate::support::{Ran, Scratch, manifest};

#[test]
fn why_names_the_declaration_that_changed() {
    let main = "#include \"fog.hlsli\"\nfloat main(float x : X) : SV_Target {\n#if FOG\nx = ApplyFog(x);\n#endif\nreturn x * N; }";
    let files = [("a.hlsl", main), ("fog.hlsli", "float ApplyFog(float x) { return x + 1; }")];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    project.write("kiln.toml", manifest("ps_6_0", "axes = { FOG = [0, 1], N = [1, 2, 3] }"));
    project.kiln("why").exits(2).says("run `kiln build` first");
    let why = || {
        project.summary("build");
        project.kiln("why").succeeds().stdout
    };
    assert_eq!(why(), "the cache has no earlier build: 6 slices of a\n");
    assert_eq!(why(), "the last build had nothing to do\n");
    project.edit("fog.hlsli", "x + 1", "x + 2");
    assert_eq!(why(), "`ApplyFog` in fog.hlsli changed: 3 slices of a\n");
    project.edit("fog.hlsli", "x + 2", "x + 2 /* more */");
    assert_eq!(why(), "fog.hlsli changed, but left no new live code: 0 slices of a\n");
    project.edit("kiln.toml", "axes", "args = [\"-O1\"]\naxes");
    assert_eq!(why(), "the flags changed: 6 slices of a\n");
}

#[test]
fn a_trace_has_the_phases_and_each_compile() {
    let Some(project) = Scratch::with_shader("void main() {}", "ps_6_0", "") else {
        return;
    };
    project.summary("build --trace trace.json");
    let events: Vec<serde_json::Value> = serde_json::from_str(&project.text("trace.json")).unwrap();
    let count = |name| events.iter().filter(|event| event["name"] == name && event["ph"] == "B").count();
    assert_eq!(["run", "analyze", "compile", "write"].map(count), [1, 1, 1, 4]);
}

#[test]
fn diagnostics_come_in_the_forms_that_tools_read() {
    let project = Scratch::new(&[
        ("kiln.toml", &manifest("ps_6_0", "axes = { A = [0, 1] }")),
        ("a.hlsl", "void main() {}\n#if A\n #error no\n#endif\n"),
    ]);
    let line = "a.hlsl(3,3): error error-directive: #error no [in a when A=1: 1 of 2 permutations]\n";
    assert_eq!(project.kiln("check --message-format msvc").exits(1).stderr, line);
    let json = project.kiln("reflect a.hlsl -T ps_6_0 --message-format json -D A").exits(1).stderr;
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["labels"][0]["line"], 3);
    let has_colour = |variable| {
        Ran::of(
            project
                .command(crate::support::KILN)
                .env_remove("NO_COLOR")
                .env("CLICOLOR_FORCE", "1")
                .env(variable, "1")
                .arg("check"),
        )
        .stderr
        .contains('\x1b')
    };
    assert_eq!([has_colour("UNRELATED"), has_colour("NO_COLOR")], [true, false]);
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let project = Scratch::new(&[]);
    let (help, completions) =
        (project.kiln("--help").succeeds().stdout, project.kiln("completions bash").succeeds().stdout);
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help") {
        assert!(
            project.kiln(&format!("{command} --help")).succeeds().stdout.contains(&format!("  kiln {command}")),
            "{command}"
        );
        assert!(completions.contains(command), "{command}");
    }
}
