//! Which groups an edit reaches, counted, and that the others need no visit.

use kiln_engine::{Project, Session, Settings};
use serde_json::{Value, json};

use crate::support::{Scratch, manifest};

const HEADER: &str = "#pragma once
#define TWICE(x) ((x) * 2)
#define LEVEL C
float4 used(float4 v) { return v + 1; }
float4 unused(float4 v) { return v + 2; }
#if A && B
float4 rare(float4 v) { return v + 3; }
#elif A
float4 rare(float4 v) { return v + 4; }
#else
#define rare(v) v
#endif
#if 0
never;
#endif
// end
";

const MAIN: &str = r#"#include "header.hlsli"
float4 main(float4 v : COLOR) : SV_Target {
#if B
    v = sin(v);
#endif
    return used(rare(v));
}
"#;

fn project(header: &str, profile: &str, settings: &str) -> Scratch {
    let manifest = manifest(profile, &format!("axes = {{ A = [0, 1], B = [0, 1], C = [0, 1] }}\n{settings}"));
    Scratch::new(&[("kiln.toml", &manifest), ("a.hlsl", MAIN), ("header.hlsli", header)])
}

/// Without paths, which a session shows whole.
fn outcome(summary: &Value) -> Value {
    let fields = |list: &Value, names: [&str; 3]| {
        Vec::from_iter(list.as_array().unwrap().iter().map(|item| names.map(|name| item[name].clone())))
    };
    let diagnostics = summary["diagnostics"].as_array().unwrap().iter().map(|each| {
        let labels = fields(&each["labels"], ["line", "column", "text"]);
        json!([each["message"], labels, fields(&each["occurrences"], ["condition", "count", "total"])])
    });
    json!([summary["slices"], summary["failed"], Vec::from_iter(diagnostics)])
}

/// Makes each edit of the header in turn, and returns how many permutations each had preprocessed. A new process and a
/// live session must agree on that, and both must report what a check from nothing does.
fn visits(project: &Scratch, edits: &[(&str, &str)]) -> Vec<u64> {
    let loaded = Project::load(&project.root).unwrap();
    let mut settings = Settings::default();
    settings.cache_folder = Some(project.root.join("live"));
    let mut live = Session::open(&loaded, settings).unwrap();
    let mut both = || [project.kiln("check --json").json(), json!(live.check(&loaded).unwrap())];
    both();
    let visit = |(number, (old, new)): (usize, &(&str, &str))| {
        project.edit("header.hlsli", old, new);
        let clean = project.kiln(&format!("check --json --cache-dir clean{number}")).json();
        let [anew, live] = both();
        assert_eq!([outcome(&anew), outcome(&live)], [outcome(&clean), outcome(&clean)], "after writing {new}");
        assert_eq!(anew["executed"]["preprocess"], live["executed"]["preprocess"], "after writing {new}");
        anew["executed"]["preprocess"].as_u64().unwrap()
    };
    edits.iter().enumerate().map(visit).collect()
}

fn after(old: &str, new: &str) -> u64 {
    visits(&project(HEADER, "ps_6_0", ""), &[(old, new)])[0]
}

fn after_adding(text: &str) -> u64 {
    after("// end", text)
}

#[test]
fn comments_blank_lines_and_indentation_reach_no_group() {
    let edits =
        [("#pragma", "// one\n\n#pragma"), ("float4 used", "  /* two */ float4 used"), ("#elif A", "#elif A // B")];
    assert_eq!(visits(&project(HEADER, "ps_6_0", ""), &edits), [0, 0, 0]);
}

#[test]
fn a_comment_that_hides_code_is_an_edit_of_that_code() {
    assert_eq!(after("#define TWICE", "// #define TWICE"), 4);
    assert_eq!(after("#define LEVEL", "// swallows \\\n#define LEVEL"), 4);
    assert_eq!(after("TWICE(x)", "TWICE/**/(x)"), 4);
}

#[test]
fn an_edit_reaches_only_the_groups_that_take_its_branch() {
    let edits = [("v + 3", "v - 3"), ("v + 4", "v - 4"), ("rare(v) v", "rare(v) -v"), ("never", "still never")];
    assert_eq!(visits(&project(HEADER, "ps_6_0", ""), &edits), [1, 1, 2, 0]);
    assert_eq!(after("#elif A", "#elif !A"), 4);
    assert_eq!(after("v + 3; }", "v + 3; }\n#if C\n#error both\n#endif"), 2);
}

#[test]
fn a_function_that_no_slice_uses_may_come_change_and_go() {
    let added = "float4 added(float4 v) { return TWICE(unused(v)); }";
    let edits = [("// end", added), ("v + 2", "v - 2"), (added, ""), ("#if 0", "namespace N {\n}\n#if 0")];
    assert_eq!(visits(&project(HEADER, "ps_6_0", ""), &edits), [0, 0, 0, 4]);
}

#[test]
fn a_function_counts_from_the_edit_that_first_calls_it() {
    let edits = [("v + 3", "unused(v)"), ("v + 4", "v - 4"), ("v + 2", "missing")];
    assert_eq!(visits(&project(HEADER, "ps_6_0", ""), &edits), [1, 1, 4]);
}

#[test]
fn a_function_that_may_matter_without_a_call_reaches_its_groups() {
    for function in [
        "float used(float v) { return v; }",
        "float4 sin(float4 v) { return v; }",
        "float4 main() : SV_Target { return 0; }",
        "[unheard_of] void f() {}",
        "void f() { TWICE(1, 2); }",
        "void f() { _Pragma(\"pack_matrix(row_major)\") }",
        "int f() { return __COUNTER__; }",
    ] {
        assert_ne!(after_adding(function), 0, "{function}");
    }
    assert_eq!(after_adding("int f() { return LEVEL; }"), 8);
    assert_eq!(visits(&project(HEADER, "lib_6_3", ""), &[("v + 2", "v - 2")]), [4]);
}

#[test]
fn a_function_is_not_taken_for_free_where_a_macro_or_a_branch_may_open_a_struct() {
    for (open, close) in [
        ("#define OPEN struct S {\n#define CLOSE };\nOPEN", "CLOSE"),
        ("#define FIRST(a, b) a\n#define LAST(a, b) b\nstruct S FIRST({, }) int i;", "LAST({, });"),
        ("#if A\nstruct S {\n#endif", "#if A\n};\n#endif"),
    ] {
        let header = format!("{HEADER}{open}\nint f() {{ return 5; }}\n{close}\n");
        assert_eq!(visits(&project(&header, "ps_6_0", ""), &[("return 5", "return 6")]), [4], "{open}");
    }
}

#[test]
fn a_function_that_is_added_inside_another_declaration_reaches_its_groups() {
    let splitting = "#define COMMA ,\n#define FIRST(a, b) a\n#define LAST(a, b) b\n\
        #define OPEN(x) FIRST(x)\n#define CLOSE(x) LAST(x)\nstruct S OPEN({ COMMA })";
    for (before, after) in [
        ("#if A\nnamespace\n#else\nstruct\n#endif\nS {", "};"),
        ("#if A\ncbuffer\n#else\nstruct\n#endif\nS { float x; }", ";"),
        ("#define namespace struct\nnamespace S {", "};"),
        ("#define KIND struct\n#define DECLARE(name) KIND name\ntypedef DECLARE(S) { float x; }", "T;"),
        ("#define TABLE(name) name[] =\nstatic const float TABLE(t) { 1, 2 }", ";"),
        ("float x <string a = \"b\";", ">;"),
        ("Texture2D<float4 t;", ""),
        (splitting, "CLOSE({ COMMA });"),
    ] {
        let project = project(&format!("{HEADER}{before}\n// here\n{after}\n"), "ps_6_0", "");
        assert_eq!(visits(&project, &[("// here", "int f() { return 5; }")]), [4], "{before}");
    }
}

#[test]
fn a_harmless_macro_in_a_head_leaves_other_functions_dead() {
    let header = format!("{HEADER}#define REAL float\nREAL g() {{ return 1; }}\n");
    assert_eq!(visits(&project(&header, "ps_6_0", ""), &[("v + 2", "v - 2")]), [0]);
}

#[test]
fn a_dead_function_that_passes_a_limit_reaches_its_groups() {
    let header = format!("#define MANY(x) {}\n{HEADER}", "x ".repeat(1500));
    let call = format!("MANY({})", "1 ".repeat(1500));
    assert_ne!(visits(&project(&header, "ps_6_0", ""), &[("v + 2", &call)]), [0]);

    let header = format!("{HEADER}{}\n// here\n{}", "namespace N {".repeat(250), "}".repeat(250));
    let function = format!("void f() {}{}", "{".repeat(12), "}".repeat(12));
    assert_eq!(visits(&project(&header, "ps_6_0", ""), &[("// here", &function)]), [4]);
}

#[test]
fn a_nested_comment_counts_whether_or_not_its_file_has_code() {
    let mut project = project(&format!("{HEADER}#include \"empty.hlsli\""), "ps_6_0", "args = [\"-WX\"]");
    let Some(compiler) = crate::support::dxc_library() else { return };
    project.compiler = Some(compiler);
    for code in ["", "void f() {}", ""] {
        project.write("empty.hlsli", format!("/* /* */\n{code}"));
        assert_eq!(project.kiln("build --json").json()["failed"], 8, "{code}");
    }
}

#[test]
fn a_function_before_the_semicolon_of_a_state_block_is_not_free() {
    let header = format!("{HEADER}#define NAME(x) x\nSamplerState NAME(s) {{ Filter = 1; }} /**/ ;\n");
    assert_eq!(visits(&project(&header, "ps_6_0", ""), &[("/**/", "void f() {}")]), [4]);
}

#[test]
fn for_fxc_a_dead_function_must_hold_nothing_that_fxc_reads_differently() {
    let edits = [("v + 2", "v - 2"), ("v - 2", "v - 2D")];
    let project = project(HEADER, "ps_5_0", "");
    project.edit("kiln.toml", "[[shader]]", "compiler = \"fxc\"\n[[shader]]");
    assert_eq!(visits(&project, &edits), [0, 8]);
}

#[test]
fn a_moved_line_reaches_the_groups_that_show_it_or_read_its_number() {
    for (text, count) in [("v + missing", 1), ("v + __LINE__", 1), ("v + 3; }\n#warning rare\nvoid g() {", 1)] {
        let project = project(&HEADER.replace("v + 3", text), "ps_6_0", "");
        assert_eq!(visits(&project, &[("#pragma", "\n#pragma")]), [count], "{text}");
    }
}

#[test]
fn a_build_with_debug_information_follows_a_comment() {
    let mut project = project(HEADER, "ps_6_0", "args = [\"-Zi\", \"-Qembed_debug\"]");
    let Some(compiler) = crate::support::dxc_library() else { return };
    project.compiler = Some(compiler);
    let compiled = project.summary("build")["compiled"].clone();
    project.edit("header.hlsli", "#pragma", "// moved\n#pragma");
    assert_eq!(project.summary("build")["compiled"], compiled);
    project.summary("build --cache-dir clean --out-dir expected");
    assert_eq!(project.read("build/a.kiln"), project.read("expected/a.kiln"));
}

#[test]
fn a_large_edit_of_dead_code_is_visited_since_that_is_quicker() {
    assert_eq!(after_adding(&format!("float f(float x) {{ return {}x; }}", "x + ".repeat(2000))), 4);
}

#[test]
fn dead_code_is_spared_only_until_it_could_pass_the_limit_on_tokens() {
    let project = project(&format!("#define SUM {}\n{HEADER}", "x + ".repeat(30)), "ps_6_0", "");
    // For all that a group knows, each of its includes is one of the edited file.
    project.write("empty.hlsli", "");
    project.edit("a.hlsl", "float4 main", &format!("{}float4 main", "#include \"empty.hlsli\"\n".repeat(1000)));
    let functions =
        ["a", "b", "c", "d"].map(|name| format!("float {name}(float x) {{ return {}x; }}\n// end", "SUM ".repeat(25)));
    assert_eq!(visits(&project, &functions.each_ref().map(|function| ("// end", function.as_str()))), [0, 0, 4, 0]);
}
