//! Axes that define one of several keywords.

use kiln_engine::{Project, Session, Settings, Which};

use crate::support::{Scratch, lints, manifest};

const AXES: &str = "axes = { fog = { one-of = ['undefined', 'FOG_LINEAR', 'FOG_EXP'] }, A = [0, 1] }";
/// It has a variable with the axis's name.
const SOURCE: &str = "float4 main() : SV_Target {\n    float fog = 1;\n#if A\n#ifdef FOG_LINEAR\n    fog = 2;\n#endif\n\
                      #if FOG_EXP\n    fog += 3 * FOG_EXP;\n#endif\n#endif\n    return fog;\n}\n";

#[test]
fn each_value_defines_its_keyword_alone() {
    for rest in ["", "slice = false"] {
        let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", &format!("{AXES}\n{rest}")) else { return };
        project.edit("kiln.toml", "[[shader]]", "defines = { FOG_EXP = 5 }\n[[shader]]");
        let summary = project.summary("build");
        assert_eq!((&summary["permutations"], &summary["executed"]["preprocess"]), (&6.into(), &4.into()));
        assert_eq!(lints(&summary), [""; 0]);
        for (asked, flags) in [("", ""), ("-D fog=FOG_LINEAR", "-D FOG_LINEAR"), ("-D FOG_EXP", "-D FOG_EXP")] {
            let expected = project.reference(&format!("-T ps_6_0 a.hlsl -D A=1 {flags}"));
            assert!(project.extract(&format!("-D A=1 {asked}")) == expected, "{asked}");
        }
        project
            .kiln("extract -D A=1 -D FOG_EXP -D FOG_LINEAR -o x")
            .exits(2)
            .says("give the axis `fog` one of its values");
    }
}

#[test]
fn conditions_and_selections_take_the_axis_or_its_keywords() {
    let project = Scratch::new(&[
        ("a.hlsl", SOURCE),
        ("kiln.toml", &manifest("ps_6_0", AXES)),
        ("used", "a FOG_EXP A=1\na fog=undefined"),
    ]);
    for (flags, count) in [
        ("--where fog==FOG_EXP", 2),
        ("--where '(FOG_EXP) != fog'", 4),
        ("--where 'FOG_EXP || FOG_LINEAR == 1 && A'", 3),
        ("--where '!defined(FOG_LINEAR) && defined(fog)'", 2),
        ("-D fog=FOG_EXP", 2),
        ("-D FOG_EXP", 2),
        ("-D FOG_EXP=undefined", 4),
        ("--used used", 3),
    ] {
        let summary = project.summary(&format!("check {flags}"));
        assert_eq!((&summary["permutations"], &summary["failed"]), (&count.into(), &0.into()), "{flags}");
    }
    project.edit("a.hlsl", "fog = 2", "fog = oops");
    let summary = project.kiln("check --json").exits(1).json();
    let occurrence = &summary["diagnostics"][0]["occurrences"][0];
    assert_eq!(occurrence["condition"], "fog=FOG_LINEAR and A=1");
    project.kiln(occurrence["reproduce"].as_str().unwrap().trim_start_matches("kiln ")).exits(1).says("oops");
}

#[test]
fn a_request_and_an_archive_read_keywords_alike() {
    let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", AXES) else { return };
    project.summary("build");
    let (loaded, archive) = (Project::load(&project.root).unwrap(), project.archive("a"));
    let mut settings = Settings::default();
    settings.compiler = project.compiler.clone();
    let mut session = Session::open(&loaded, settings).unwrap();
    for (macros, value) in [
        (&[("FOG_EXP", "1"), ("FOG_LINEAR", "undefined")][..], Some(2)),
        (&[("fog", "FOG_LINEAR"), ("FOG_LINEAR", "1")], Some(1)),
        (&[], Some(0)),
        (&[("FOG_EXP", "0")], None),
        (&[("FOG_EXP", "1"), ("FOG_LINEAR", "1")], None),
    ] {
        let macros = [macros, &[("A", "1")]].concat();
        let expected = value.map(|value| archive.get(&[value, 1]).unwrap());
        assert!(archive.index_for(&macros).ok().map(|index| archive.binary(index)) == expected, "{macros:?}");
        let compiled = session.compile(&loaded, &Which::new("a", &macros)).ok().and_then(|it| it.binary);
        assert!(compiled.as_ref().map(|binary| binary.bytecode()) == expected, "{macros:?}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_finds_a_keyword_by_key_and_by_name() {
    let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", AXES) else { return };
    project.summary("build");
    let source = r#"#include "build/a.h"
        int main(void) {
            const size_t size = load("build/a.kiln");
            const kiln_a_key key = {kiln_a_fog_FOG_EXP, kiln_a_A_1};
            const KilnDefine named[] = {{"A", "1"}, {"fog", "FOG_EXP"}};
            const KilnDefine macros[] = {{"A", "1"}, {"FOG_EXP", "1"}, {"FOG_LINEAR", "1"}};
            const void *wanted = kiln_a_find(bytes, size, key).data;
            assert(wanted && kilnFind(bytes, size, named, 2).data == wanted && kilnFind(bytes, size, macros, 2).data == wanted);
            assert(kilnFind(bytes, size, macros, 1).status == KILN_OK && kilnFind(bytes, size, macros, 1).data != wanted);
            assert(kilnFind(bytes, size, macros, 3).status == KILN_BAD_KEY);
            return 0;
        }
        "#;
    crate::loading::run_c(&project, source);
}

#[test]
fn a_keyword_belongs_to_one_axis() {
    let vertex = "[[shader]]\nname = 'v'\nfile = 'v.hlsl'\nprofile = 'vs_6_0'\naxes = { K = [0, 1] }\n[[pipeline]]\nstages = ['v', 'a']";
    for (rest, message) in [
        ("axes = { f = { one-of = ['K', 'K'] } }", "`K` is already an axis, a keyword or a define"),
        ("axes = { f = { one-of = ['K'] }, K = [1] }", "`K` is already an axis"),
        ("axes = { f = { one-of = ['K'] } }\ndefines = { K = 1 }", "`K` is already an axis"),
        ("axes = { f = { one-of = ['K'] } }\npermutations = [{ K = 1 }]", "`K` is also among this shader's `axes`"),
        ("axes = { f = { one-of = ['undefined'] } }", "needs between 1 and 4096 keywords"),
        ("axes = { f = { one-of = ['-Fo x'] } }", "`-Fo x` cannot be a macro's name"),
        ("axes = { f = { one_of = ['K'] } }", "did you mean `one-of`?"),
        (&format!("axes = {{ f = {{ one-of = ['K', 'L'] }} }}\n{vertex}"), "the `one-of` axis `f` overlaps with `K`"),
    ] {
        let files = [
            ("a.hlsl", super::PLAIN),
            ("v.hlsl", "float4 main() : SV_Position { return K; }"),
            ("kiln.toml", &manifest("ps_6_0", rest)),
        ];
        Scratch::new(&files).kiln("check").exits(2).says(message);
    }
}
