//! The expressions of `#if`.

use crate::support::{expands, stops};

fn holds(condition: &str, expected: bool) {
    expands(&format!("#if {condition}\ntrue\n#else\nfalse\n#endif"), &expected.to_string());
}

cases! { holds;
    precedence: "1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3 && -7 / 2 == -3 && -7 % 2 == -1" => true;
    bases: "0b11 == 3 && 010 == 8 && 0xFull == 15" => true;
    names: "true && !false && !unknown" => true;
    unsigned_spreads: "-1 < 0u" => false;
    arithmetic_has_64_bits: "0xffffffff + 1 == 0" => false;
    dead_operands_may_divide_by_zero: "1 || 1 / 0" => true;
    dead_operands_keep_their_type: "(1 ? -1 : 1 / 0u) > 0" => true;
    shifts_do_not_wrap: "!(1 << 64) && !(1 << -1) && !(4 >> 64) && (-4 >> 65) == -1" => true;
    comma: "(1, 0) || (1 ? 2, 0 : 1)" => false;
    escapes: "'\\x41' == 65 && '\\101' == 65 && '\\a' == 7 && '\\0' == 0" => true;
    character_widths: "'\\377' < 0 && 'ab' == 24930 && L'a' == 97" => true;
    builtins_are_defined: "defined __DATE__ && defined(__has_include) && defined(__BASE_FILE__)" => true;
}

cases! { expands;
    defined_from_a_macro: "#define D(x) defined(x##_A)\n#define X_A\n#if D(X) && !D(Y)\ny\n#endif" => "y";
    later_branches_are_not_evaluated: "#if 0\na\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif" => "b";
}

cases! { stops;
    division_by_zero: "#if 1/0\n#endif" => "preprocessor main.hlsl:1: division by zero";
    float: "#if 1.0\n#endif" => "preprocessor main.hlsl:1: expected an integer";
    comma_outside_brackets: "#if 1, 0\n#endif" => "preprocessor main.hlsl:1: expected an operator";
}
