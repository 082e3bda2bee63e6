//! Files as people save them.

use crate::support::{Scratch, manifest, utf16};

const MAIN: &str = "// NOTE\n#include \"inc/color.h\"\n#define TWICE(x) \\\n  ((x) * 2)\nfloat4 main() : SV_Target { return TWICE(color()); }\n";
const HEADER: &str = "#pragma once\n// NOTE\nfloat4 color() { return A; }\n";

/// Shift-JIS, ending in a character whose second byte is a backslash.
const SHIFT_JIS: &[u8] = b"\x89\xc2\x94\x5c";

fn with_note(text: &str, note: &[u8]) -> Vec<u8> {
    text.split("NOTE").map(str::as_bytes).collect::<Vec<_>>().join(note)
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let manifest = "# NOTE\ninclude = [\"über all\"]\n[[shader]]\nfile = \"my façade.hlsl\"\nprofile = \"ps_6_0\" # NOTE\n\
                    axes = { A = [1, 2] }\n";
    let main = MAIN.replace("inc/color.h", "inc/mél ange.h");
    let files = [("kiln.toml", manifest), ("my façade.hlsl", &main), ("über all/inc/mél ange.h", HEADER)];
    let mut project = Scratch::new(&files);
    project.compiler = crate::support::dxc_library();
    let command = if project.compiler.is_some() { "build" } else { "check" };
    let slice = || project.kiln("slice 'my façade.hlsl' -I 'über all' -T ps_6_0 -D A=1").succeeds().stdout;
    // Without slicing, the compiler gets the files themselves.
    let results = |form: fn(&str) -> Vec<u8>| {
        files.iter().for_each(|(name, text)| project.write(name, form(text)));
        let (summary, sliced) = (project.summary(command), project.tree("build"));
        project.write("kiln.toml", form(&format!("slice = false\n{manifest}")));
        assert_eq!(project.summary(command)["diagnostics"], serde_json::json!([]));
        let mut unsliced = project.tree("build");
        // The record tells what the compiler was given, which here differs, and the list has the record's digest.
        unsliced.retain(|name, _| !name.starts_with('.'));
        (summary, (slice(), sliced, unsliced))
    };
    let (_, clean) = results(|text| text.into());
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.trim_end().into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
        |text| with_note(text, b"caf\xe9"),
        // The backslash joins only a blank line to the comment.
        |text| with_note(text, &[SHIFT_JIS, b"\n"].concat()),
    ];
    for form in forms {
        let (summary, outputs) = results(form);
        assert!(outputs == clean);
        assert_eq!([&summary["slices"], &summary["compiled"], &summary["executed"]["bindings"]], [2, 0, 0]);
    }
}

const SWALLOWING: &str = "float4 main() : SV_Target {\n  float x = 1; // NOTE\n  x = 2;\n  return x;\n}\n";

#[test]
fn a_byte_that_hides_a_line_of_code_is_named_as_the_cause() {
    let mut project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", ""))]);
    project.compiler = crate::support::dxc_library();
    let command = if project.compiler.is_some() { "build" } else { "check" };
    // The edit changes no token, and must still be noticed.
    project.write("a.hlsl", SWALLOWING.replace("  x = 2;\n", ""));
    project.kiln(command).succeeds();
    project.write("a.hlsl", with_note(SWALLOWING, SHIFT_JIS));
    project.kiln(command).exits(1).says("a.hlsl:2:").says("is read as a backslash").says("save the file as UTF-8");
    project.write("a.hlsl", SWALLOWING.replace("NOTE", "可能"));
    project.kiln(command).succeeds();
}

#[test]
fn a_hidden_line_fails_a_build_whose_branches_only_the_compiler_knows() {
    let source = format!("#if __has_attribute(noinline) || 1\n#endif\n{SWALLOWING}");
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", ""))]) else { return };
    project.write("a.hlsl", with_note(&source, SHIFT_JIS));
    project.kiln("build").exits(1).says("a.hlsl:4:").says("save the file as UTF-8");
}

#[test]
#[cfg(unix)]
fn a_hidden_line_fails_a_build_with_other_compilers() {
    use crate::support::{program, slangc};

    for compiler in [program("glslang"), slangc()].into_iter().flatten() {
        let target = format!("[[target]]\nname = 'vulkan'\ncompiler = '{}'\nargs = ['-spirv']", compiler.display());
        let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", &target))]);
        project.write("a.hlsl", with_note(SWALLOWING, SHIFT_JIS));
        project.kiln("build").exits(1).says("a.hlsl:2").says("save the file as UTF");
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_named_as_the_cause() {
    let project = Scratch::new(&[("a.hlsl", MAIN)]);
    project.write("inc/color.h", &utf16(HEADER, u16::to_le_bytes)[2..]);
    project.kiln("reflect a.hlsl -T ps_6_0").exits(1).says("a.hlsl:2:10").says("byte order mark");
}

#[test]
#[cfg(target_os = "linux")]
fn includes_written_on_windows_resolve() {
    let project = Scratch::new(&[("a.hlsl", &MAIN.replace("inc/color.h", "inc\\color.h")), ("inc/color.h", HEADER)]);
    let slice = || project.kiln("slice a.hlsl -T ps_6_0 -D A=1");
    let clean = slice().succeeds();
    assert_eq!(clean.stderr, "");
    project.edit("a.hlsl", "inc\\color.h", "Inc\\Color.H");
    assert_eq!(slice().succeeds().says("is spelled `inc/color.h` on disk").stdout, clean.stdout);
    project.write("inc/COLOR.h", HEADER);
    slice().exits(1).says("it could be `inc/COLOR.h` or `inc/color.h`");
}

#[test]
fn pasted_spaces_and_quotes_in_a_manifest_are_named_as_the_cause() {
    for (text, character) in
        [("slice\u{a0}= false", "U+00A0"), ("slice =\u{a0}false", "U+00A0"), ("compiler = “dxc”", "U+201C")]
    {
        Scratch::new(&[("kiln.toml", text)]).kiln("check").exits(2).says("kiln.toml:1").says(character);
    }
}
