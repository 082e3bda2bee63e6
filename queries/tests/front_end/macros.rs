//! Macro expansion.

use crate::support::{expands, expands_with, stops};

cases! { expands;
    self_reference: "#define a b\n#define b a c\na b" => "a c b c";
    name_without_a_call: "#define F(x) [x]\n#define E\nF F E (1) F\n(2)" => "F F (1) [2]";
    rescanning_reaches_past_the_replacement: "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)" => "2*9*g";
    c_standard_rescanning:
        "#define x 2\n#define f(a) f(x * (a))\n#define g f\n#define z z[0]\n#define h g(~\n#define m(a) a(w)\n\
         #define w 0,1\n#define t(a) a\nf(y+1) + f(f(z)) % t(t(g)(0) + t)(1);\ng(x+(3,4)-w) | h 5) & m\n(f)^m(m);"
        => "f(2 * (y+1)) + f(2 * (f(2 * (z[0])))) % f(2 * (0)) + t(1);\
            f(2 * (2+(3,4)-0,1)) | f(2 * (~ 5)) & f(2 * (0,1))^m(0,1);";
    c_standard_hash_hash: "#define h # ## #\n#define m(a) #a\n#define i(a) m(a)\n#define j(c,d) i(c h d)\nj(x,y)"
        => "\"x ## y\"";
    c_standard_placemarkers: "#define t(x,y,z) x ## y ## z\nt(1,2,3), t(,4,5), t(6,,7), t(8,9,), t(,11,), t(,,)"
        => "123, 45, 67, 89, 11,";
    variadic: "#define F(a,...) a(__VA_ARGS__) #__VA_ARGS__\nF(f) F(g,1, (2,3))" => "f() \"\" g(1,(2,3)) \"1, (2,3)\"";
    named_variadic: "#define F(rest...) [rest]\nF(1,2)" => "[1,2]";
    comma_goes_with_absent_arguments: "#define F(a,...) f(a,##__VA_ARGS__)\nF(1) F(1,) F(1,2)" => "f(1) f(1,) f(1,2)";
    pasted_arguments_are_not_expanded: "#define C(a,b) a##b\n#define A 1\n#define AA 2\nC(A,A) C(A,B)" => "2 AB";
    pastes_of_every_class: "#define C(a,b) a##b\nC(1.0,f) C(<,<=) C(-,>) C(.,*) C(L,'x')" => "1.0f <<= -> .* L'x'";
    stringify_escapes_only_literals: "#define S(a) #a\nS( \"b\\n\"  \\n\nc)" => "\"\\\"b\\\\n\\\" \\n c\"";
    stringify_drops_a_final_backslash: "#define S(a) #a\nS(a\\)" => "\"a\"";
    blank_before_an_empty_macro: "#define S(a) #a\n#define X(a) S(a)\n#define E\nX(a E+E b)" => "\"a + b\"";
    blank_before_an_empty_argument: "#define S(a) #a\n#define X(a,b) S([a b] [ a##b])\nX(,2) X(1,)"
        => "\"[ 2] [ 2]\" \"[1 ] [ 1]\"";
    directives_among_arguments: "#define F(a) a\nF(1\n#ifdef X\n2\n#else\n3\n#endif\n#define Y 4\nY)" => "1 3 4";
    argument_is_expanded_once: "#define F(a) a a\nF(__COUNTER__) __COUNTER__" => "0 0 1";
    line_in_a_body_is_the_calls_last: "#define F(a,b) a b __LINE__\nF(__LINE__,\n__LINE__\n)\n__LINE__" => "2 3 4 5";
    line_through_nested_calls: "#define L __LINE__\n#define F(a) a L\n#define G(a) F(a)\nG(\nL\n\n)" => "5 7";
    line_in_a_call_within_an_argument: "#define F() __LINE__\n#define I(a) a\nI(\nF(\n)\n)" => "5";
    wide_prefix_is_no_macro: "#define L 1\nL\"x\" L" => "L\"x\" 1";
    where_numbers_end: "#define A 2\n#define xx yy\n0x1e+A 1p+A 1.xx" => "0x1e+A 1p + 2 1 .yy";
}

cases! { expands_with;
    legacy_pasting_expands_first: "-flegacy-macro-expansion", "#define C(a,b) a##b\n#define A 1\nC(A,A)" => "11";
    legacy_pasting_skips_empty_arguments: "-flegacy-macro-expansion", "#define F(p) a p##b c##p d\nF()" => "ab cd";
    command_line: "-D a= -D b(x)=x -D c", "a b(2) c" => "2 1";
    profile: "-T cs_6_5", "__SHADER_TARGET_STAGE __SHADER_STAGE_COMPUTE __SHADER_TARGET_MINOR" => "5 5 5";
    language: "-T ps_6_2 -HV 2018 -enable-16bit-types", "__HLSL_VERSION __HLSL_ENABLE_16_BIT" => "2018 1";
    // DXC 1.8 has no version macros for SPIR-V; Kiln assumes 1.9.
    vulkan: "-spirv -fspv-target-env=vulkan1.2", "__spirv__ __SPIRV_MINOR_VERSION__" => "1 5";
    not_vulkan: "", "__spirv__ __hlsl_dx_compiler" => "__spirv__ 1";
}

cases! { stops;
    too_few_arguments: "#define F(a,b)\nF(1)" => "preprocessor main.hlsl:2: macro `F` takes 2";
    unclosed_call: "#define F(a)\nF(1" => "preprocessor main.hlsl:2: the call of `F`";
    invalid_paste: "#define C(a,b) a##b\nC(a,+)" => "preprocessor main.hlsl:2: pasting";
    repeated_parameter: "#define F(a,a)" => "preprocessor main.hlsl:1: two parameters";
}
