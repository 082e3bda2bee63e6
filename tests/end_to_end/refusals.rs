//! Errors at scale: few compiles, and short lists.

use crate::support::{Scratch, manifest};

fn project(body: &str) -> Option<Scratch> {
    let source = format!("#define TWICE(x) (x + x)\nfloat main() : SV_Target {{\n{body}\nreturn N; }}\n");
    Scratch::with_dxc(&[
        ("kiln.toml", &manifest("ps_6_0", "axes = { N = [0, 1, 2, 3, 4, 5, 6, 7] }")),
        ("a.hlsl", &source),
    ])
}

#[test]
fn one_original_is_compiled_for_each_distinct_error() {
    let Some(project) = project("TWICE(oops);\n#if N > 5\nagain;\n#endif") else { return };
    let summary = project.kiln("build --json").exits(1).json();
    assert_eq!((&summary["compiled"], &summary["failed"]), (&10.into(), &8.into()));
    let diagnostics = summary["diagnostics"].as_array().unwrap().iter();
    let conditions: Vec<_> =
        diagnostics.map(|diagnostic| diagnostic["occurrences"][0]["condition"].as_str().unwrap()).collect();
    assert_eq!(conditions.iter().collect::<std::collections::BTreeSet<_>>(), [&"", &"N in {6, 7}"].into());
    project.edit("a.hlsl", "return N; }", "return N; } // a comment");
    assert_eq!(project.kiln("build --json").exits(1).json()["compiled"], 2);
    assert_eq!(project.kiln("report --json").exits(1).json()["failed"], 8);
}

#[test]
fn fail_fast_stops_and_the_next_build_goes_on() {
    let Some(project) = project("oops;") else { return };
    let ran = project.kiln("build --fail-fast -j 1 --json").exits(1).says("oops").says("stopped at its first failure");
    assert_eq!(ran.json()["compiled"], 2);
    assert_eq!(project.kiln("build --json").exits(1).json()["failed"], 8);
    project.edit("a.hlsl", "oops;", "");
    assert_eq!(project.summary("build --fail-fast")["compiled"], 8);
}

#[test]
fn long_lists_are_cut_and_say_so() {
    let project =
        Scratch::new(&[("kiln.toml", "[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'"), ("b.h", "#warning shared\n")]);
    for number in 0..12 {
        project.write(&format!("s{number}.hlsl"), "#include \"b.h\"\n#error own\n");
    }
    let cut = project.kiln("check --max-diagnostics 3").exits(1).says("and 10 more, 9 of them errors");
    assert_eq!(cut.stderr.matches("error[").count(), 3);
    let whole = project.kiln("check --json").exits(1).says("and in 4 more shaders").json();
    assert_eq!(whole["diagnostics"][0]["occurrences"].as_array().unwrap().len(), 12);
}
