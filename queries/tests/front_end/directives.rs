//! Lines, comments, pragmas and the smaller directives.

use kiln_queries::base::diagnostic::Lint;

use crate::support::{Project, expands, expands_with, stops};

cases! { expands;
    splices: "#def\\\nine A 1 \\ \r\n2\nA __LI\\\nNE__ // c\\\nx\n__LINE__" => "1 2 4 7";
    comment_before_a_directive: "/* a\n*/ #define A 1\nA" => "1";
    stray_bytes_are_skipped: "#if 0\n` \\ \u{fffd} @\n#nonsense\n#endif\nx // don't" => "x";
    open_quote_hides_a_comment: "#if 0\ndon't /*\n\"a /*\n#endif\nx" => "x";
    free_text_holds_no_comment: "#warning see a/*.h\n#pragma mark b/*\nx" => "x";
    elifdef_is_no_branch: "#define A\n#if 0\n#elifdef A\nx\n#endif" => "";
    extra_tokens: "#ifdef A B\n#else junk\nx\n#endif junk\n#" => "x";
    line: "#line 10\n__LINE__\n#line 20 \"a\\\\b.h\"\n__LINE__ __FILE__\n# 5\n__FILE__" => "10 20 \"a\\\\b.h\" \"a\\\\b.h\"";
    pragma_operator: "#define P(x) _Pragma(#x)\na P(warning(disable: 1)) b" => "a\n#pragma warning(disable: 1)\nb";
    pop_macro_restores_nothing: "#define A 1\n#pragma push_macro(\"A\")\n#undef A\n#pragma pop_macro(\"A\")\nA"
        => "#pragma push_macro(\"A\")\n#pragma pop_macro(\"A\")\nA";
    // `dxc -P` leaves the macro, but compiling expands it.
    pack_matrix_expands: "#define R row_major\n#pragma pack_matrix(R)" => "#pragma pack_matrix(row_major)";
}

// U+FFFD stands for a byte that is not UTF-8.
cases! { expands;
    stray_backslash_before_a_blank_line: "// \u{fffd}\\\n\nx" => "x";
    stray_backslash_before_comments: "// \u{fffd}\\\n  // \u{fffd}\\\n/* a */\nx" => "x";
    stray_backslash_in_a_block_comment: "/* \u{fffd}\\\ny \u{fffd}\\\n*/ x" => "x";
    stray_backslash_at_the_end: "x // \u{fffd}\\\n" => "x";
    stray_backslash_in_a_skipped_branch: "#if 0 // \u{fffd}\\\ny\n// \u{fffd}\\\n#define x z\n#endif\nx" => "x";
    true_backslash_after_stray_bytes: "// \u{fffd} \\\ny\n#define A /* \u{fffd} */\\\nx\nA" => "x";
    true_backslash_in_utf8: "// 能\\\ny\nx" => "x";
}

const SWALLOWS: &str = "preprocessor main.hlsl:2: this line is not UTF-8";

cases! { stops;
    swallowed_code: "a\n// \u{fffd}\\\nx" => SWALLOWS;
    swallowed_after_bytes_that_are_utf8_by_chance: "a\n// \u{fffd}\u{94}\\\r\nx" => SWALLOWS;
    swallowed_despite_blanks: "a\n// \u{fffd}\\ \nx" => SWALLOWS;
    swallowed_by_a_second_comment: "// \u{fffd}\\\n// \u{fffd}\\\nx" => SWALLOWS;
    swallowed_by_a_pragma: "a\n#pragma region \u{fffd}\\\nx" => SWALLOWS;
    swallowed_start_of_a_branch: "#if 0\n#else // \u{fffd}\\\nx\n#endif" => SWALLOWS;
    swallowed_else_of_a_skipped_branch: "#if 0\n// \u{fffd}\\\n#else\nx\n#endif" => SWALLOWS;
    swallowed_endif: "#if 1\n// \u{fffd}\\\n#endif" => SWALLOWS;
    swallowed_start_of_a_comment: "a\n// \u{fffd}\\\n/* b\nc */" => SWALLOWS;
    swallowed_after_many_warnings: "/* a /* b */ ".repeat(20) + "\n// \u{fffd}\\\nx" => SWALLOWS;
}

cases! { expands_with;
    ignored_line: "-ignore-line-directives", "#line 10\n__LINE__" => "2";
}

cases! { stops;
    error: "#line 7 \"x.h\"\n#error don't  go" => "error-directive x.h:7: #error don't  go";
    include_next: "#include_next <a.h>" => "preprocessor main.hlsl:1: DXC has no such";
    import: "#import \"a.h\"" => "preprocessor main.hlsl:1: DXC has no such";
    ident: "#ident \"a\"" => "preprocessor main.hlsl:1: DXC has no such";
}

fn needs_original(text: &str, expected: bool) {
    let project = Project::new(text, "");
    let unit = project.permutation(0).unit();
    assert_eq!((unit.failed, unit.needs_original), (false, expected));
    assert_eq!(unit.findings.iter().any(|finding| finding.lint == Lint::NotUnderstood), expected);
}

cases! { needs_original;
    clock: "string built = __DATE__ __TIME__;" => true;
    feature_tests: "#if __has_feature(a) || __is_identifier(b) || __has_declspec_attribute(c)\n#endif" => true;
    has_include_next: "#if __has_include_next(<a.h>)\n#endif" => true;
    has_include: "#if __has_include(<a.h>)\n#endif" => false;
}
