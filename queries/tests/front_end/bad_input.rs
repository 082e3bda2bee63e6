//! Broken and huge input ends with a finding.

use kiln_queries::base::diagnostic::Lint;
use kiln_queries::base::limits;

use crate::support::{Project, expands, stops};

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// Each header includes the next one twice.
fn include_bomb() -> String {
    let header = |n: usize| format!("\n--- {n}.h\n{}", format!("#include \"{}.h\"\n", n + 1).repeat(2));
    format!("#include \"0.h\"{}\n--- 40.h\nint a;", (0..40).map(header).collect::<String>())
}

cases! { stops;
    unclosed_bracket: "\nvoid f() {" => "syntax main.hlsl:2: this `{` is never closed";
    unclosed_namespace: "namespace n { int a;" => "syntax main.hlsl:1: this `{` is never closed";
    wrong_bracket: "int a = (1];" => "syntax main.hlsl:1: found `]`";
    stray_bracket: "}" => "syntax main.hlsl:1: this `}` closes nothing";
    unclosed_comment: "\n/*" => "preprocessor main.hlsl:2: this comment";
    unclosed_conditional: "#if 1" => "preprocessor main.hlsl:1: this conditional";
    stray_endif: "#endif" => "preprocessor main.hlsl:1: this directive";
    deep_brackets: nest("(", "", ")", 10_000) => "syntax main.hlsl:1: brackets nest";
    long_namespace_name: format!("namespace {} {{}}", "a ".repeat(10_000)) => "syntax main.hlsl:1: namespaces nest";
    deep_condition: format!("#if {}\n#endif", nest("(", "1", ")", 10_000)) => "preprocessor main.hlsl:1: the expression nests";
    deep_arguments: format!("#define F(x) x\n{}", nest("F(", "", ")", 300)) => "limit-exceeded main.hlsl:2: macro calls nest";
    doubling_spelling: format!("#define C(x) x##x\n#define D(x) C(x)\n{}", nest("D(", "a", ")", 40))
        => "limit-exceeded main.hlsl:3: this macro expands";
    multiplying_argument: format!("#define D(x) {}\nD({})", "x ".repeat(5000), "1 ".repeat(5000))
        => "limit-exceeded main.hlsl:2: this macro expands";
    include_cycle: "#include \"main.hlsl\"" => "limit-exceeded main.hlsl:1: includes nest";
    doubling_includes: include_bomb() => "limit-exceeded";
}

#[test]
fn a_file_of_too_many_tokens_is_refused() {
    let project = Project::new(&";".repeat(limits::TOKENS + 1), "");
    assert_eq!(project.permutation(0).unit().findings[0].message, "`main.hlsl` has more than 16777216 tokens");
}

fn gives_up(body: String, expected: Lint) {
    let project = Project::new(&format!("void main() {{ {body} }}"), "");
    let analysis = project.database.analyze(project.permutation(0).slice().expect("preprocessing failed"));
    assert_eq!(analysis.findings().next().map(|finding| finding.lint), Some(expected));
}

cases! { gives_up;
    operator_chain: nest("- ", "1;", "", 10_000) => Lint::NotUnderstood;
    else_chain: nest("if (1); else ", ";", "", 5000) => Lint::NotUnderstood;
    ambiguous_angles: nest("a < ", "1;", "", 2000) => Lint::NotUnderstood;
    backtracking: nest("sizeof(a[", "1", "+])", 100) + ";" => Lint::NotUnderstood;
}

// Each of these takes minutes if the work per token grows with the file.
cases! { expands;
    many_line_numbers: &"#if __LINE__ == 100001\nx\n#endif\n\n".repeat(50_000) => "x";
    many_open_quotes: &format!("#if 0\n{}\n#endif\nx", "\\'".repeat(200_000)) => "x";
}
