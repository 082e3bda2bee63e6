//! What Kiln does not model, Slang or FXC with an unknown flag, gets the same cache, messages and `why` as DXC.

#![cfg(unix)]

use crate::support::{Scratch, manifest, slangc};

/// Its output is its arguments and its source. A source that says `oops` is refused in FXC's and Slang's words.
const STUB: &str = r#"#!/bin/sh
for word; do case $last in -Fo|-o) out=$word;; esac; last=$word; done
if grep -q oops "$last"; then echo "$last(2,5-8): error X3004: undeclared identifier 'oops'"; exit 1; fi
if grep -q mute "$last"; then echo "cannot load a library"; exit 1; fi
{ echo "$@"; cat "$last" inc/*; } > "$out"
"#;

fn project(compiler: &str) -> Scratch {
    let text =
        format!("compiler = \"tools/{compiler}\"\n") + &manifest("ps_5_0", "axes = { A = [0, 1] }\nargs = ['-Ni']");
    let files = [("kiln.toml", text.as_str()), ("a.hlsl", "#include \"inc/b.h\"\n"), ("inc/b.h", "first")];
    let project = Scratch::new(&files);
    project.script(&format!("tools/{compiler}"), STUB);
    project
}

fn output(project: &Scratch) -> String {
    String::from_utf8(project.extract("-D A=1")).unwrap()
}

#[test]
fn a_manifest_can_name_each_and_only_changes_are_compiled() {
    for (compiler, words) in [
        ("fxc", "-T ps_5_0 -E main -D A=1 -Ni"),
        ("slangc", "-profile ps_5_0 -target dxil -o kiln-output.bin -entry main -D A=1 -Ni"),
    ] {
        let project = project(compiler);
        assert_eq!(project.summary("check")["permutations"], 2);
        assert_eq!(project.summary("build")["compiled"], 2);
        assert!(output(&project).contains(words) && output(&project).ends_with("first"), "{}", output(&project));
        assert_eq!(project.summary("build")["compiled"], 0);
        project.write("inc/b.h", "second");
        assert_eq!(project.summary("build")["compiled"], 2);
        assert!(output(&project).ends_with("second"));
        assert!(project.kiln("why").succeeds().stdout.starts_with("inc/b.h changed"));
    }
}

#[test]
fn the_fxc_executable_gets_slices() {
    let project = project("fxc");
    project.edit("kiln.toml", "'-Ni'", "'/Ges'");
    project.write("inc/b.h", "");
    project.write("a.hlsl", "float dead() { return A; }\nfloat4 main() : SV_Target { return 1; }\n");
    project.script("tools/fxc", &STUB.replace(" inc/*", ""));
    assert_eq!(project.summary("build")["compiled"], 1);
    assert!(output(&project).contains("-T ps_5_0 -E main /Ges") && !output(&project).contains("dead"));
}

#[test]
fn an_include_that_a_macro_names_and_a_file_that_is_no_text_are_inputs() {
    let project = project("slangc");
    project.write("a.hlsl", "#define NAME \"inc/b.h\"\n#include NAME\nimport inc.m;\n");
    for (file, content) in [("inc/b.h", "second"), ("inc/m.slang-module", "\0one"), ("inc/m.slang-module", "\0two")] {
        project.write(file, content);
        assert_eq!(project.summary("build")["compiled"], 2);
        assert!(output(&project).ends_with(content));
        assert_eq!(project.summary("build")["compiled"], 0);
    }
}

#[test]
fn a_refusal_lands_on_its_line_and_is_stored_but_a_fault_is_not() {
    let project = project("fxc");
    project.write("a.hlsl", "\nint oops;\n");
    let first = project.kiln("build --message-format msvc").exits(1);
    expect_test::expect![[r#"
        a.hlsl(2,5): error compiler-error: undeclared identifier 'oops' [X3004] [in a: 2 of 2 permutations]
    "#]]
    .assert_eq(&first.stderr);
    assert_eq!(project.kiln("build --json").exits(1).json()["compiled"], 0);
    project.write("a.hlsl", "mute");
    for _ in 0..2 {
        assert_eq!(project.kiln("build --json").exits(1).says("cannot load a library").json()["compiled"], 2);
    }
}

#[test]
fn the_real_slang_builds_through_an_import_and_its_errors_land_in_the_module() {
    let Some(slangc) = slangc() else { return };
    let shader = manifest("ps_6_0", "axes = { A = [1, 2] }\nargs = ['-spirv', '-O0']");
    let project = Scratch::new(&[
        ("kiln.toml", &format!("compiler = '{}'\ninclude = ['lib']\n{shader}", slangc.display())),
        ("a.hlsl", "import tint;\nfloat4 main() : SV_Target { return tinted(A); }\n"),
        ("lib/tint.slang", "module tint;\npublic float4 tinted(float v) { return v * 0.5; } // error: none\n"),
    ]);
    let builds_as_slangc_does = |compiles: u64| {
        assert_eq!(project.summary("build")["compiled"], compiles);
        project.run(&slangc, "a.hlsl -profile ps_6_0 -entry main -target spirv -O0 -D A=2 -I lib -o a.spv").succeeds();
        assert_eq!(project.extract("-D A=2"), project.read("a.spv"));
    };
    builds_as_slangc_does(2);
    builds_as_slangc_does(0);
    project.edit("lib/tint.slang", "0.5", "0.25");
    builds_as_slangc_does(2);

    project.edit("lib/tint.slang", "0.25", "scale");
    expect_test::expect![[r#"
        a.hlsl(1,8): error compiler-error: import of module 'tint' failed because of a compilation error [E39999] [in a: 2 of 2 permutations]
        lib/tint.slang(2,44): error compiler-error: undefined identifier 'scale' [E30015] [in a: 2 of 2 permutations]
    "#]]
    .assert_eq(&project.kiln("build --message-format msvc").exits(1).stderr);
    let summary = project.kiln("build --json").exits(1).json();
    let command = summary["diagnostics"][0]["occurrences"][0]["reproduce"].as_str().unwrap();
    project.run(&slangc, command.strip_prefix("slangc ").unwrap()).says("undefined identifier 'scale'");
}
