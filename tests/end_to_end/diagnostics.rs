//! How problems are shown.

use kiln_queries::base::diagnostic::Lint;

use crate::support::{Scratch, manifest, workspace};

fn condition(test: &str, constraint: &str) -> String {
    let rest = format!(
        "axes = {{ A = [0, 1], B = [0, 1], N = [1, 4, 8], U = [\"undefined\", 1, 2] }}\nwhere = \"{constraint}\""
    );
    let source = format!("#if A + B + N + U\n#endif\n#if {test}\n#error no\n#endif\nvoid main() {{}}\n");
    let summary = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", &rest)), ("a.hlsl", &source)])
        .kiln("check --json")
        .exits(1)
        .json();
    assert_eq!(summary["diagnostics"].as_array().unwrap().len(), 1);
    let occurrence = &summary["diagnostics"][0]["occurrences"][0];
    assert_eq!(occurrence["count"], summary["failed"]);
    format!("{}: {}", occurrence["condition"].as_str().unwrap(), occurrence["count"])
}

#[test]
fn conditions_are_as_small_as_they_can_be() {
    assert_eq!(condition("A && N == 8", "1"), "A=1 and N=8: 6");
    assert_eq!(condition("A || B", "1"), "A=1 or B=1: 27");
    assert_eq!(condition("N > 1", "1"), "N in {4, 8}: 24");
    assert_eq!(condition("defined(U) && !B", "1"), "B=0 and U is defined: 12");
    assert_eq!(condition("A != B", "1"), "(A=0 and B=1) or (A=1 and B=0): 18");
    assert_eq!(condition("A && B", "!B || A"), "B=1: 9");
    assert_eq!(condition("1", "N < 8"), ": 24");
}

#[test]
fn a_diagnostic_shows_both_places_its_condition_and_a_command_that_reproduces_it() {
    let source = "Texture2D a : register(t0);\nTexture2D b : register(SLOT);\nfloat4 main() : SV_Target { return a[uint2(0, 0)] + b[uint2(0, 0)]; }\n";
    let project = Scratch::new(&[
        (
            "kiln.toml",
            &manifest("ps_6_0", "axes = { SLOT = [\"t1\", \"t0\"], X = [0, 1] }\n[lints]\nunused-axis = 'allow'"),
        ),
        ("a.hlsl", source),
    ]);
    let expected = "\
error[overlapping-bindings]: `a` and `b` share a register
 --> a.hlsl:2:11
  |
2 | Texture2D b : register(SLOT);
  |           ^ takes t0
  |
 ::: a.hlsl:1:11
  |
1 | Texture2D a : register(t0);
  |           - takes t0
  |
  = note: in a when SLOT=t0: 2 of 4 permutations
  = help: move one of them to a free register
  = reproduce: kiln reflect a.hlsl -T ps_6_0 -E main -D SLOT=t0 -D X=0

";
    assert_eq!(project.kiln("check").exits(1).stderr, expected);
    project.kiln("reflect a.hlsl -T ps_6_0 -E main -D SLOT=t0 -D X=0").exits(1).says("share a register");
}

#[test]
fn every_diagnostic_is_documented_with_its_level() {
    let page = std::fs::read_to_string(workspace().join("docs/diagnostics.md")).unwrap();
    for lint in Lint::ALL {
        let row = format!("| `{}` | {:?} |", lint.name(), lint.level()).to_lowercase();
        assert!(page.contains(&row), "no row starts with {row}");
    }
}
