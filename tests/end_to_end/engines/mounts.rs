//! Includes that name a mount, for each compiler.

use crate::support::{Scratch, lints};

const MOUNTS: &str = "mounts = { Engine = '../engine/shaders', '/Engine/Made' = 'made', Other = '../other/inner' }";
const SOURCE: &str = r#"#include "/Engine/common.h"
#include "./Engine/sub/light.h"
#include "Engine\common.h"
#include "Other/other.h"
#include "/Engine/Made/made.h"
#include "/Engine/given.h"
float4 main() : SV_Target { return common() + light() + other() + MADE + FROM_FLAG; }
"#;
const PLAIN: &str = "float common() { return 1; }\nfloat light() { return 2 + 3; }\nfloat other() { return 4; }\n\
                     float4 main() : SV_Target { return common() + light() + other() + 5 + 6; }\n";

/// The manifest is in `game/`. `once` begins the header that is included three times, and `keys` end the table.
pub fn project(once: &str, profile: &str, keys: &str) -> Scratch {
    let shader = |file: &str| format!("[[shader]]\nfile = '{file}'\nprofile = '{profile}'\n{keys}\n");
    let manifest = format!(
        "{MOUNTS}\ndefines = {{ GIVEN = '\"/Engine/given.h\"' }}\n{}{}",
        shader("a.hlsl"),
        shader("plain.hlsl")
    );
    let end = if once.starts_with("#if") { "#endif\n" } else { "" };
    Scratch::new(&[
        ("game/kiln.toml", &manifest),
        ("game/a.hlsl", SOURCE),
        ("game/plain.hlsl", PLAIN),
        ("game/Engine/common.h", "#error the mount comes first"),
        ("game/made/made.h", "#define MADE 5"),
        ("engine/shaders/common.h", &format!("{once}\nfloat common() {{ return 1; }}\n{end}")),
        ("engine/shaders/given.h", "#define FROM_FLAG 6"),
        (
            "engine/shaders/sub/light.h",
            "#include \"../common.h\"\n#include \"../../outside.h\"\nfloat light() { return 2 + OUTSIDE; }",
        ),
        ("engine/outside.h", "#define OUTSIDE 3"),
        ("other/inner/other.h", "#include \"../outside.h\"\nfloat other() { return OTHER; }"),
        ("other/outside.h", "#define OTHER 4"),
    ])
}

/// FXC and glslang take no macro after `#include`.
fn name_includes_by_macros(project: &Scratch) {
    project.edit(
        "game/a.hlsl",
        "#include \"/Engine/Made/made.h\"",
        "#define NAMED \"/Engine/Made/made.h\"\n#include NAMED",
    );
    project.edit("game/a.hlsl", "\"/Engine/given.h\"", "GIVEN");
}

/// The shader with mounts has the bytes of the same code in one file, and the compiler's error is on the real file.
#[track_caller]
pub fn assert_builds(project: &Scratch, flags: &str) {
    let summary = project.summary(&format!("build game {flags}"));
    assert!(!lints(&summary).iter().any(|lint| lint.contains("slice-rejected")), "{summary}");
    assert!(project.extract("game --shader a") == project.extract("game --shader plain"));
    project.edit("engine/shaders/sub/light.h", "2 + OUTSIDE", "oops");
    let summary = project.kiln(&format!("build game --json {flags}")).exits(1).json();
    let diagnostics = summary["diagnostics"].as_array().unwrap();
    let label = &diagnostics.iter().find(|it| it["severity"] == "error").unwrap()["labels"][0];
    assert!(label["file"].as_str().unwrap().ends_with("engine/shaders/sub/light.h") && label["line"] == 3, "{summary}");
    assert!(!summary.to_string().contains("kiln-mount"), "{summary}");
}

#[test]
fn they_hold_for_dxcs_slices_and_originals() {
    let Some(library) = crate::support::dxc_library() else { return };
    for keys in ["", "slice = false"] {
        let mut project = project("# pragma once/* a comment\n of two lines */", "ps_6_0", keys);
        project.compiler = Some(library.clone());
        name_includes_by_macros(&project);
        assert_eq!(project.summary("verify game")["verification"]["mismatched"], 0);
        assert_builds(&project, "");
    }
}

#[test]
#[cfg(unix)]
fn they_hold_for_glslang_and_slang() {
    if crate::support::program("glslang").is_some() {
        let project = project("#pragma once", "ps_6_0", "args = ['-spirv']");
        assert_builds(&project, "--compiler glslang");
    }
    if let Some(slangc) = crate::support::slangc() {
        let project = project("#pragma once", "ps_6_0", "args = ['-spirv', '-O0']");
        name_includes_by_macros(&project);
        project.edit("game/kiln.toml", "defines = { GIVEN", &format!("compiler = {slangc:?}\ndefines = {{ GIVEN"));
        assert_builds(&project, "");
    }
}

#[test]
fn a_name_that_a_macro_puts_together_is_mounted_too() {
    let source = "#define TEXT(x) #x\n#include TEXT(Lib/value.h)\n#if __has_include(</Lib/absent.h>) || !__has_include(</Lib/value.h>)\n\
                  #error\n#endif\nfloat4 main() : SV_Target { return VALUE; }";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "slice = false\nmounts = { Lib = 'one' }") else {
        return;
    };
    project.write("one/value.h", "#define VALUE 1");
    project.summary("build");
}

#[test]
fn a_target_can_move_a_mount_and_messages_name_it() {
    let targets = "[[target]]\nname = 'pc'\n[[target]]\nname = 'console'\nmounts = { lib = 'two' }";
    let source = "#include \"/LIB/Value.h\"\nfloat4 main() : SV_Target { return VALUE; }";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", targets) else { return };
    project.edit("kiln.toml", "[[shader]]", "mounts = { Lib = 'one' }\n[[shader]]");
    project.write("one/value.h", "#define VALUE 1");
    let ran = project.kiln("build --json").exits(1).json();
    assert!(ran["notes"].to_string().contains("the mounted folder `two` does not exist"));
    assert_eq!(lints(&ran), ["error include-not-found", "warning include-case"]);
    assert_eq!(ran["diagnostics"][0]["help"][0], "the mount `lib` makes that `two/Value.h`");
    let command = ran["diagnostics"][1]["occurrences"][0]["reproduce"].as_str().unwrap();
    project.kiln(command.trim_start_matches("kiln ")).succeeds().says("is spelled `one/value.h`");

    project.write("two/Value.h", "#define VALUE 2");
    assert_eq!(project.summary("build")["compiled"], 1);
    project.edit("kiln.toml", "Lib = 'one'", "Lib = 'two'");
    assert_eq!(project.summary("build")["compiled"], 0);
    assert!(project.extract("--target pc") == project.extract("--target console"));
    for (mounts, message) in
        [("'../x' = 'two'", "cannot be the name of a mount"), ("a = '.', '/A' = '.'", "mounted twice")]
    {
        project.write("kiln.toml", format!("mounts = {{ {mounts} }}\n{}", crate::support::manifest("ps_6_0", "")));
        project.kiln("check").exits(2).says(message);
    }
}

#[test]
fn a_mount_does_not_take_the_path_of_the_shader_itself() {
    let part =
        "[[shader]]\nfile = 'Shaders/a.hlsl'\nprofile = 'ps_6_0'\nforce-include = ['/Engine/first.h', 'second.h']";
    for keys in ["", "slice = false"] {
        let Some(project) = Scratch::with_dxc(&[
            ("kiln.toml", &format!("import = ['Engine/part.toml']\nmounts = {{ Engine = 'Engine/Shaders' }}\n{keys}")),
            ("Engine/part.toml", part),
            ("Engine/Shaders/a.hlsl", "float4 main() : SV_Target { return FIRST + SECOND; }"),
            ("Engine/Shaders/first.h", "#define FIRST 1"),
            ("Engine/second.h", "#define SECOND 1"),
        ]) else {
            return;
        };
        assert_eq!(project.summary("build")["compiled"], 1);
    }
}
