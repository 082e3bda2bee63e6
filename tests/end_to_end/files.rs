//! Files as people save them.

use crate::support::{Scratch, utf16};

const MAIN: &str = "// NOTE\n#include \"inc/color.h\"\n#define TWICE(x) \\\n  ((x) * 2)\nfloat4 main() : SV_Target { return TWICE(color()); }\n";
const HEADER: &str = "#pragma once\n// NOTE\nfloat4 color() { return A; }\n";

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
        // Shift-JIS, ending in a character whose second byte is a backslash.
        |text| with_note(text, b"\x89\xc2\x94\x5c"),
    ];
    for form in forms {
        let (summary, outputs) = results(form);
        assert!(outputs == clean);
        assert_eq!([&summary["slices"], &summary["compiled"], &summary["executed"]["bindings"]], [2, 0, 0]);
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
