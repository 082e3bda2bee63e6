//! Sharing work between permutations never changes a result.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Project, on_big_stack};

const FILES: [&str; 4] = ["a.h", "s/b.h", "s/a.h", "c.h"];

/// In these, `@` is a macro or an axis, and `?` is a file.
const LINES: [&str; 22] = [
    "#include \"?\"",
    "#include \"?\"\nint after = @;",
    "#ifndef @\n#include \"?\"\n#endif",
    "#if __has_include(\"?\")\nint found;\n#endif",
    "namespace n {\n#include \"?\"\n}",
    "struct s {\n#include \"?\"\n};",
    "#define @ 1",
    "#define M @",
    "#define N(x) x + @",
    "#undef @",
    "#pragma once",
    "int v = @;",
    "int v = N(@);",
    "int line = __LINE__;",
    "#if defined(X) && Y\nint count = __COUNTER__, level = __INCLUDE_LEVEL__;\n#endif",
    "#ifdef @\nint yes;\n#else\nint no;\n#endif",
    "#ifdef @\n#line 50\n#endif",
    "#ifdef @\n#warning w\n#endif",
    "#if X && !Y && defined(M)\n#error e\n#endif",
    "#ifdef @\nstatic\n#endif",
    "#ifdef @\n#undef M\n#endif",
    "int stage = __SHADER_TARGET_STAGE;",
];

fn file(includable: &'static [&'static str]) -> impl Strategy<Value = String> {
    let select = |choices: &'static [&'static str]| prop::sample::select(choices);
    let line = (prop_oneof![select(&LINES[..3]), select(&LINES), select(&LINES)], select(&["X", "Y", "M", "N"]));
    let line = (line, select(includable)).prop_map(|((line, name), file)| line.replace('@', name).replace('?', file));
    prop::collection::vec(line, 1..7).prop_map(|lines| lines.join("\n"))
}

fn project() -> impl Strategy<Value = String> {
    // From `s/b.h`, `a.h` is `s/a.h`. Nothing includes itself, and `d.h` comes from either of two folders.
    (file(&FILES), file(&["s/b.h", "c.h"]), file(&["a.h", "../c.h"]), file(&["c.h"]), file(&["d.h"])).prop_map(
        |(main, a, b, inner, c)| {
            format!("{main}\n{main}\n--- a.h\n{a}\n--- s/b.h\n{b}\n--- s/a.h\n{inner}\n--- c.h\n{c}")
                + "\n--- s/d.h\nint near;\n--- i/d.h\nint far;"
        },
    )
}

fn outcome(project: &Project, index: u64) -> impl PartialEq + std::fmt::Debug + use<> {
    let unit = project.permutation(index).unit();
    (project.declarations(index), unit.reads.clone(), unit.probes.clone(), unit.findings.clone(), unit.failed)
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shared_database_agrees_with_fresh_ones(text in project()) {
        on_big_stack(move || {
            let open = || Project::with_axes(&text, "-I i", &["X", "Y"]);
            let shared = open();
            for index in 0..9 {
                assert_eq!(outcome(&shared, index), outcome(&open(), index), "permutation {index}");
            }
        });
    }
}

#[test]
fn shared_header_is_expanded_and_parsed_once() {
    let project = Project::with_axes("#include \"a.h\"\nint v = X;\n--- a.h\nint a; int b;", "", &["X"]);
    let fresh_tokens = [0, 1, 2].map(|index| project.permutation(index).unit().weight);
    assert_eq!(fresh_tokens, [6 + 5, 5, 5]);
    assert_eq!(project.database.pool().declaration_count(), 2 + 3);
}

#[test]
fn unread_axis_is_not_in_reads() {
    let text = "#define DROP(a)\n#define UNUSED Z\nDROP(Z)\n#if X\nint v = Y;\n#endif";
    let project = Project::with_axes(text, "", &["X", "Y", "Z"]);
    assert_eq!(project.permutation(1).unit().reads.axes[..], [0]);
    assert_eq!(project.permutation(2).unit().reads.axes[..], [0, 1]);
}

#[test]
fn new_file_shadows_one_that_a_reused_header_included() {
    let mut project = Project::new("#include \"a.h\"\n--- a.h\n#include \"b.h\"\n--- i/b.h\nint far;", "-I i");
    assert_eq!(project.declarations(0), ["int far ;"]);
    project.write("b.h", "int near;");
    assert_eq!(project.declarations(0), ["int near ;"]);
}

#[test]
fn reuse_does_not_lift_the_depth_limit() {
    let chain: String = (0..199).map(|n| format!("\n--- {n}.h\n#include \"{}.h\"", n + 1)).collect();
    let text = format!("#if X\n#include \"0.h\"\n#else\n#include \"100.h\"\n#endif{chain}\n--- 199.h");
    on_big_stack(move || {
        let project = Project::with_axes(&text, "", &["X"]);
        assert_eq!([1, 2].map(|index| project.permutation(index).unit().failed), [false, true]);
    });
}
