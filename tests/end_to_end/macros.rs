//! Mistakes with axes and conditions, and the preprocessor's warnings that DXC is asked for.

use crate::support::{Scratch, dxc_executable, lints, manifest};

const MAIN: &str = "\nfloat4 main() : SV_Target { return 1; }\n";

fn found(axes: &str, directives: &str) -> Vec<String> {
    let (text, source) = (manifest("ps_6_0", &format!("axes = {{ {axes} }}")), format!("{directives}{MAIN}"));
    lints(&Scratch::new(&[("kiln.toml", &text), ("a.hlsl", &source)]).kiln("check --json").json())
}

#[test]
fn an_axis_that_nothing_depends_on_is_reported() {
    assert_eq!(found("FOG = [0, 1]", ""), ["warning unused-axis"]);
    assert_eq!(found("FOG = [0, 1]", "#ifdef FOG\n#endif"), ["warning unused-axis"]);
    assert_eq!(found("FOG = [\"undefined\", 1]", "#ifdef FOG\n#endif"), [""; 0]);
    assert_eq!(found("FOG = [0, 1]", "#error early\n#if FOG\n#endif"), ["error error-directive"]);
}

#[test]
fn a_word_that_is_one_slip_from_an_axis_is_reported() {
    for (axis, word) in [("FOG", "FOGG"), ("SHADOWS", "SHADWOS"), ("USE_FOG", "Use_Fog"), ("SKINNED", "SKINED")] {
        let directives = format!("#if {axis}\n#elif defined({word})\n#endif");
        assert_eq!(found(&format!("{axis} = [0, 1]"), &directives), ["warning misspelled-axis"], "{word}");
    }
    for (axis, word) in [
        ("LIGHT1", "LIGHT2"),
        ("FLIP_X", "FLIP_Y"),
        ("LOD", "LOG"),
        ("PSHADER", "VSHADER"),
        ("UV", "UVW"),
        ("FOG", "MIST"),
    ] {
        assert_eq!(found(&format!("{axis} = [0, 1]"), &format!("#if {axis} || {word}\n#endif")), [""; 0], "{word}");
    }
    assert_eq!(found("FOG = [0, 1]", "#if FOG > 1\n#define FOGS\n#endif\n#ifdef FOGS\n#endif"), [""; 0]);
}

#[test]
fn what_another_shader_reads_or_sets_is_no_mistake() {
    let manifest = manifest("ps_6_0", "axes = { SHADOW = [0, 1], FOG = [0, 1] }")
        + "[[shader]]\nfile = \"b.hlsl\"\nprofile = \"ps_6_0\"\naxes = { SHADOWS = [0, 1], FOG = [0, 1] }";
    let (a, b) = (format!("#if SHADOW || SHADOWS\n#endif{MAIN}"), format!("#if FOG + SHADOWS\n#endif{MAIN}"));
    let project = Scratch::new(&[("kiln.toml", &manifest), ("a.hlsl", &a), ("b.hlsl", &b)]);
    assert_eq!(lints(&project.summary("check --deny-warnings")), [""; 0]);
}

#[test]
fn two_undefined_words_cannot_be_compared() {
    let axis = "MODE = [\"FAST\", \"EXACT\"]";
    for condition in ["MODE == FAST", "1 && (MODE) != (FAST)"] {
        assert_eq!(found(axis, &format!("#if {condition}\n#endif")), ["warning undefined-comparison"]);
    }
    assert_eq!(found(axis, "#define FAST 1\n#define EXACT 2\n#if MODE == FAST\n#endif"), [""; 0]);
    assert_eq!(found(axis, "#if defined(FAST) && MODE == FAST\n#endif"), [""; 0]);
}

#[test]
fn denied_warnings_fail_the_run() {
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "axes = { FOG = [0, 1] }")), ("a.hlsl", MAIN)]);
    project.kiln("check").succeeds();
    let summary = project.kiln("check --deny-warnings --json").exits(1).json();
    assert_eq!((lints(&summary), &summary["failed"]), (vec!["error unused-axis".into()], &2.into()));
    project.write("kiln.toml", project.text("kiln.toml") + "[lints]\nunused-axis = \"allow\"");
    project.kiln("check --deny-warnings").succeeds();
}

#[test]
fn a_build_warns_and_fails_as_dxc_does_on_the_original() {
    let cases = [
        ("-Wundef", "#if GONE\n#endif"),
        ("-Wundef", "#if defined(GONE) && GONE\n#endif"),
        ("-Wundef -WX", "#if GONE\n#endif"),
        ("-Wundef -WX -Wno-error=undef", "#if GONE\n#endif"),
        ("-Werror=undef", "#if GONE\n#endif"),
        ("-Werror=undef -w", "#if GONE\n#endif"),
        ("-Wundef -Wno-undef", "#if GONE\n#endif"),
        ("-Wundef -WX", "#pragma dxc diagnostic ignored \"-Wundef\"\n#if GONE\n#endif"),
        ("-O3", "#pragma dxc diagnostic error \"-Wundef\"\n#if GONE\n#endif"),
        ("-WX", "#define A 1\n#define A 2"),
        ("-WX", "#define A 1\n#define A 1"),
        ("-Wmacro-redefined", "#define A 1\n#define A 2"),
        ("-WX", "#warning slow"),
        ("-WX", "#if 1\n#endif A"),
        ("-WX", "/* a /* b */"),
        ("-WX -Wno-comment", "/* a /* b */"),
        ("-Wunused-macros", "#define A 1"),
    ];
    for (flags, directives) in cases {
        let manifest = manifest("ps_6_0", &format!("args = {:?}", flags.split(' ').collect::<Vec<_>>()));
        let source = format!("{directives}{MAIN}");
        let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", &source)]) else { return };
        let judged = project.run(dxc_executable().unwrap(), &format!("a.hlsl -T ps_6_0 {flags} -Fo a.bin"));
        let built = project.kiln("build");
        assert_eq!(built.code == Some(0), judged.code == Some(0), "{flags}\n{source}{}", built.stderr);
        assert_eq!(
            built.stderr.contains("--> a.hlsl:"),
            judged.stderr.contains("a.hlsl:"),
            "{flags}\n{source}{}",
            built.stderr
        );
    }
}

#[test]
fn asking_for_undefined_words_keeps_slicing() {
    let manifest = manifest("ps_6_0", "args = [\"-Wundef\"]\naxes = { FOG = [0, 1] }");
    let source = format!("#if FOG + GONE\n#endif{MAIN}");
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", &source)]) else { return };
    let summary = project.summary("build");
    assert_eq!((lints(&summary), &summary["compiled"]), (vec!["warning undefined-macro".into()], &1.into()));
}
