//! Programs that a target runs on its binaries.

use std::fs;

use kiln_engine::{ArchiveError, OnDemand, Pack, Settings, Which};
use serde_json::Value;

use crate::support::{Scratch, lints};

/// Two of the three values give one binary.
const SOURCE: &str = "// a remark\nfloat4 main() : SV_Target { return N > 1 ? 7 : 5; }\n";
/// The second step takes the first one's output on its standard input, and the third takes the bytecode again.
const STEPS: &str = r#"axes = { N = [1, 2, 3] }
[[target]]
name = 'dx'
[[target.step]]
name = 'tail'
command = ['tools/append', '{input}', '--to={output}']
inputs = ['data/*.txt']
[[target.step]]
name = 'size'
command = ['wc', '-c']
[[target.step]]
name = 'copy.dxil'
command = ['cp', '{input}', '{output}']
from = 'bytecode'
"#;
const APPEND: &str = "#!/bin/sh\ncat \"$1\" data/tail.txt >\"${2#--to=}\"\n";

fn project() -> Option<Scratch> {
    let project = Scratch::with_shader(SOURCE, "ps_6_0", STEPS)?;
    project.script("tools/append", APPEND);
    project.write("data/tail.txt", "one");
    Some(project)
}

fn counts(summary: &Value) -> [u64; 2] {
    ["compiled", "steps"].map(|name| summary[name].as_u64().unwrap())
}

#[track_caller]
fn assert_outputs(project: &Scratch, defines: &str, tail: &str) {
    let bytecode = project.extract(defines);
    let appended = [&bytecode, tail.as_bytes()].concat();
    assert!(project.extract(&format!("{defines} --step tail")) == appended);
    assert_eq!(project.extract(&format!("{defines} --step size")).trim_ascii(), appended.len().to_string().as_bytes());
    assert!(project.extract(&format!("{defines} --step copy.dxil")) == bytecode);
}

#[test]
fn each_runs_once_for_each_distinct_input_and_why_says_what_changed() {
    let Some(project) = project() else { return };
    let build = |expected: [u64; 2], cause: &str| {
        assert_eq!(counts(&project.summary("build")), expected, "{cause}");
        let why = project.kiln("why").stdout;
        assert!(why.contains(cause), "{why}");
    };
    build([3, 6], "the cache has no earlier build: 2 runs of the step `tail` on a for dx");
    assert_outputs(&project, "-D N=1", "one");
    project.edit("a.hlsl", "a remark", "another");
    build([0, 0], "left no new live code");
    project.edit("a.hlsl", ": 5", ": 6");
    build([3, 3], "the cache had no result for this output of `tail`: 1 run of the step `size`");
    project.write("data/tail.txt", "longer");
    build([0, 4], "data/tail.txt changed: 2 runs of the step `tail`");
    assert_outputs(&project, "-D N=3", "longer");
    // The output is the same, and so the next step has its result.
    project.script("tools/append", &format!("{APPEND}# edited\n"));
    build([0, 2], "the program changed: 2 runs");
    project.edit("kiln.toml", "'-c'", "'--bytes'");
    build([0, 2], "the command changed: 2 runs of the step `size`");

    project.summary("build --depfile deps.d");
    assert!(["/tools/append", "/data/tail.txt", "/wc "].iter().all(|path| project.text("deps.d").contains(path)));
    project.edit("kiln.toml", "name = 'size'", "name = 'length'");
    build([0, 2], "the step is new");
    assert!(!project.root.join("build/dx/a.size.kiln").exists());
    project.kiln("extract -D N=1 --step size -o x").exits(2).says("there is no step `size`");
}

#[test]
fn outputs_are_found_as_bytecode_is() {
    let Some(project) = project() else { return };
    project.edit("kiln.toml", "[[shader]]", "pack = 'zstd'\nloose = true\n[[shader]]");
    project.summary("build");
    let expected = project.extract("-D N=2 --step tail");
    assert!(project.read("build/dx/a.loose/N-2.tail") == expected);
    assert_eq!(project.summary("inspect build/dx/a.size.kiln")["step"], "size");

    let mut which = Which::new("a", &[("N", "2")]);
    which.step = Some("tail");
    let packed = |name: &str| OnDemand::from_pack(Pack::open(project.root.join("build/dx").join(name)).unwrap());
    let mut settings = Settings::default();
    settings.compiler = project.compiler.clone();
    let live = OnDemand::open(&project.root, settings).unwrap();
    for source in [&packed("shaders.tail.kilnpack"), &live] {
        let binary = source.get(&which).unwrap().binary.clone().unwrap();
        assert!(binary.bytecode() == expected && binary.reflection().is_some());
    }
    assert!(packed("shaders.kilnpack").get(&which).unwrap_err().to_string().contains("open `shaders.tail.kilnpack`"));
    project.write("data/tail.txt", "edited");
    live.refresh();
    let edited = live.get(&which).unwrap();
    assert!(edited.binary.as_ref().unwrap().bytecode().ends_with(b"edited") && edited.summary.steps == 1);

    for (pattern, name) in [("{name}_{N}.{ext}", "a_2.tail"), ("{name}_{N}.cso", "a_2.cso.tail")] {
        project.write("kiln.toml", format!("loose = '{pattern}'\n{}", crate::support::manifest("ps_6_0", STEPS)));
        project.summary("build");
        assert!(project.read(&format!("build/dx/{name}")).ends_with(b"edited"));
    }
    let source = r#"#include "build/dx/a.h"
        int main(void) {
            const kiln_dx_a_key key = {kiln_dx_a_N_2};
            const KilnBinary found = kiln_dx_a_find(bytes, load("build/dx/a.tail.kiln"), key);
            assert(found.status == KILN_OK && memcmp((const char *)found.data + found.size - 6, "edited", 6) == 0);
            return 0;
        }
        "#;
    crate::loading::run_c(&project, source);
}

#[test]
fn a_failure_is_a_diagnostic_with_its_condition_and_is_tried_again() {
    let Some(project) = project() else { return };
    project.summary("build");
    project.write("data/refused.txt", project.extract("-D N=1"));
    let gate = project.root.join("gate");
    let refuse = format!(
        "[ ! -e {gate:?} ] && cmp -s \"$1\" data/refused.txt && {{ echo \"$PWD/$1: no such opcode\" >&2; exit 4; }}"
    );
    project.script("tools/append", &APPEND.replace("cat", &format!("{refuse}\ncat")));
    for (flags, steps) in [("--keep-stale", 2), ("", 1)] {
        let summary = project.kiln(&format!("build --json {flags}")).exits(1).json();
        let diagnostic = &summary["diagnostics"][0];
        assert_eq!((lints(&summary), counts(&summary)), (vec!["error step-failed".into()], [0, steps]));
        assert_eq!(diagnostic["message"], "the step `tail` failed (exit status: 4)\nkiln-input.dxil: no such opcode");
        assert_eq!(diagnostic["occurrences"][0]["condition"], "N=1");
        for archive in ["dx/a", "dx/a.size"].map(|name| project.archive(name)) {
            let found = archive.index_of(&[("N", "1")]).map(|index| archive.is_stale(index));
            assert_eq!(found, if flags.is_empty() { Err(ArchiveError::Failed) } else { Ok(true) });
        }
        assert_outputs(&project, "-D N=2", "one");
    }
    fs::write(gate, "").unwrap();
    assert_eq!(counts(&project.summary("build")), [0, 1]);

    for (script, message) in [
        ("exit 0", "reported success, but gave no output"),
        ("cat a.hlsl", "holds only its input and its `inputs`"),
        ("kill -9 $$", "failed (signal: 9"),
    ] {
        project.script("tools/append", &format!("#!/bin/sh\n{script}\n"));
        project.kiln("build").exits(1).says(message);
    }
    assert_eq!(project.kiln("build --json --fail-fast -j 1").exits(1).json()["steps"], 1);
    project.script("tools/append", &format!("{APPEND}echo slow path >&2"));
    for _ in 0..2 {
        project.kiln("build").succeeds().says("the step `tail` says: slow path");
    }
}

#[test]
fn a_partial_build_keeps_the_other_outputs_only_while_they_are_current() {
    let Some(project) = project() else { return };
    project.write("kiln.toml", project.text("kiln.toml") + "[[target]]\nname = 'other'");
    project.summary("build");
    let outputs = project.tree("build");
    let forget = || fs::remove_dir_all(project.root.join(".kiln")).unwrap();
    forget();
    assert_eq!(counts(&project.summary("build --target dx --where N==1")), [1, 3]);
    assert!(project.tree("build") == outputs);

    // A target that is left out needs none of its programs.
    forget();
    fs::remove_file(project.root.join("tools/append")).unwrap();
    assert_eq!(project.summary("build --target other")["steps"], 0);
    assert!(project.tree("build") == outputs);
    project.summary("check");
    project.kiln("build").exits(2).says("there is no program `tools/append`").says("kiln.toml:9");

    project.script("tools/append", APPEND);
    project.write("data/tail.txt", "two");
    project.summary("build --where N==1");
    assert_outputs(&project, "--target dx -D N=1", "two");
    assert_eq!(project.archive("dx/a.tail").find(&[("N", "2")]), Err(ArchiveError::NotBuilt));
}

#[test]
fn a_command_is_passed_on_word_for_word() {
    let rest = "axes = { N = ['-1'] }\n[[config]]\nname = 'c'\n[[config.step]]\nname = 'words'\ncommand = ['echo', '{N} $N; *', '{output']";
    let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", rest) else { return };
    project.summary("build");
    assert_eq!(project.extract("--step words"), b"{N} $N; * {output\n");
}

#[test]
fn steps_wait_for_the_jobserver() {
    let (Some(make), Some(project)) = (crate::support::program("make"), project()) else { return };
    project.edit("a.hlsl", "N > 1 ? 7 : 5", "N");
    let running = project.root.join("running");
    fs::create_dir(&running).unwrap();
    let count =
        format!("mkdir {running:?}/$$; sleep 0.2; ls {running:?} | wc -l >>{running:?}.log; rmdir {running:?}/$$\ncat");
    project.script("tools/append", &APPEND.replace("cat", &count));
    project.write("Makefile", format!("all:\n\t+{:?} build -j 3\n", crate::support::KILN));
    project.run(make, "-j 2").succeeds();
    let counts: Vec<u32> = project.text("running.log").lines().map(|line| line.trim().parse().unwrap()).collect();
    assert!(counts.len() == 3 && counts.iter().all(|&count| count <= 2), "{counts:?}");
}

#[test]
fn mistakes_in_a_step_are_shown_in_the_manifest() {
    for (old, new, message) in [
        ("name = 'size'", "name = '../size'", "cannot be a step's name"),
        ("name = 'size'", "name = 'TAIL'", "the name `TAIL` is used twice"),
        ("from = 'bytecode'", "from = 'sise'", "did you mean `size`?"),
        ("['wc', '-c']", "[]", "this command names no program"),
        ("data/*.txt", "data", "write `data/**`"),
        ("data/*.txt", "data/*.bin", "no file matches `data/*.bin`"),
        ("data/*.txt", "data/gone.txt", "it is among the `inputs` of the step `tail`"),
    ] {
        let Some(project) = project() else { return };
        project.edit("kiln.toml", old, new);
        project.kiln("build").exits(2).says(message).says("kiln.toml:");
    }
}

#[test]
fn outputs_that_were_copied_without_their_hidden_files_are_still_kilns() {
    let Some(project) = project() else { return };
    project.edit("kiln.toml", "[[shader]]", "pack = true\nloose = true\n[[shader]]");
    project.summary("build");
    for name in project.tree("build").into_keys().filter(|name| name.starts_with('.') || name.contains("/.")) {
        fs::remove_file(project.root.join("build").join(name)).unwrap();
    }
    project.write("data/tail.txt", "two");
    project.summary("build");
    assert_outputs(&project, "-D N=1", "two");
}

#[test]
fn a_script_at_an_absolute_path_is_an_input_that_is_read_where_it_stands() {
    let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", "defines = { N = 1 }") else { return };
    let script = project.root.join("say.sh");
    let step = format!("[[target]]\nname = 'dx'\n[[target.step]]\nname = 'said'\ncommand = ['sh', {script:?}]");
    project.write("kiln.toml", project.text("kiln.toml") + &step);
    for word in ["one", "two"] {
        project.write("say.sh", format!("printf {word}"));
        project.summary("build");
        assert_eq!(project.extract("--step said"), word.as_bytes());
    }
    project.write("say.sh", "printf three; echo >>\"$0\"");
    project.kiln("build").exits(1).says("say.sh`, which changed during the build");
}
