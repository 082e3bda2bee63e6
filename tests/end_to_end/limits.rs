//! Input past each limit of `docs/limits.md`. Without its limit, each would run out of time, memory or stack.

use crate::support::{self, Ran, Scratch, manifest};

const MAIN: &str = "\nvoid main() {}\n";

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

/// Lines in which `#` counts from 1, and `@` is one less.
fn chain(count: usize, line: &str) -> String {
    joined(count, "", |n| line.replace('#', &(n + 1).to_string()).replace('@', &n.to_string()) + "\n")
}

/// `Mn` expands to 2^n leaves.
fn doubling(leaf: &str) -> String {
    format!("#define M0 {leaf}\n{}", joined(40, "", |n| format!("#define M{} M{n} M{n}\n", n + 1)))
}

fn axes(count: usize, values: &str) -> String {
    format!("axes = {{ {} }}\n", joined(count, ", ", |n| format!("A{n} = {values}")))
}

fn reflect(source: &str) -> Ran {
    support::reflect(source, "-T ps_6_0")
}

fn check(source: &str, settings: &str) -> Ran {
    Scratch::new(&[("a.hlsl", source), ("kiln.toml", &manifest("ps_6_0", settings))]).kiln("check --json")
}

fn with_body(declarations: &str, body: &str) -> Ran {
    reflect(&format!("{declarations}\nfloat main(float x : X) : SV_Target {{ {body} return x; }}"))
}

#[test]
fn file_size() {
    let scratch = Scratch::new(&[]);
    for name in ["a.hlsl", "kiln.toml"] {
        std::fs::File::create(scratch.root.join(name)).unwrap().set_len((64 << 20) + 1).unwrap();
    }
    scratch.kiln("reflect a.hlsl -T ps_6_0").exits(1).says("larger than the limit of 64 MiB");
    scratch.kiln("check").exits(2).says("larger than the limit of 64 MiB");
}

#[test]
fn include_depth_and_count() {
    reflect("#include \"a.hlsl\"").exits(1).says("includes nest more than 200 deep");
    let scratch = Scratch::new(&[("40.h", "")]);
    (0..40).for_each(|n| scratch.write(&format!("{n}.h"), format!("#include \"{}.h\"\n", n + 1).repeat(2)));
    scratch.kiln("reflect 0.h -T ps_6_0").exits(1).says("more than 100000 includes");
}

#[test]
fn one_expansion() {
    let long = doubling(&"a".repeat(100_000));
    let unused_parameters = format!("#define F(x) {}\n{}", "x ".repeat(10_000), doubling("F()"));
    for source in [
        format!("{long}M20"),
        format!("{long}#if M20\n#endif"),
        format!("{long}#pragma message M20"),
        format!("{long}#define S(x) #x\n#define T(x) S(x)\nT(M20)"),
        format!("{unused_parameters}M20"),
        format!("{}M40", doubling("__DATE__")),
    ] {
        reflect(&source).exits(1).says("this macro expands to more than 2097152 tokens");
    }
}

#[test]
fn a_runaway_macro_fails_just_the_permutations_that_reach_it() {
    let source = doubling("x")
        + &joined(9, "", |n| format!("#if A{n}\n#endif\n"))
        + "#if A0\n#undef M39\n#define M39\n#endif\nvoid main() { M40 }";
    let summary = check(&source, &axes(9, "[0, 1]")).exits(1).says("A0=0").json();
    assert_eq!([&summary["permutations"], &summary["failed"]], [512, 256]);
}

#[test]
fn tokens_in_one_permutation() {
    let message = "the shader expands to more than 16777216 tokens";
    reflect(&(doubling(&"a".repeat(100_000)) + "(" + &"M8 ".repeat(30))).exits(1).says(message);
    let copied_openings = format!("{}namespace {} {{ M16 }}", doubling("int a;"), "n".repeat(100_000));
    reflect(&copied_openings).exits(1).says(message);
    let warning = format!("#warning {}", "a".repeat(100_000));
    let scratch = Scratch::new(&[("a.hlsl", &"#include \"w.h\"\n".repeat(50_000)), ("w.h", &warning)]);
    scratch.kiln("reflect a.hlsl -T ps_6_0").exits(1).says(message);
}

#[test]
fn nesting() {
    reflect(&nest("(", "", ")", 10_000)).exits(1).says("brackets nest more than 256 deep");
    reflect(&nest("namespace a {", "", "}", 10_000)).exits(1).says("nest more than 256 deep");
    reflect(&format!("#define F(x) x\n{}", nest("F(", "", ")", 300))).exits(1).says("calls nest more than 256 deep");
    reflect(&format!("#if {}1\n#endif", "!".repeat(10_000))).exits(1).says("nests more than 256 deep");
    check(MAIN, &format!("where = \"{}\"", nest("(", "1", ")", 10_000))).exits(2).says("nests more than 256 deep");
}

#[test]
fn axes_and_permutations() {
    check(MAIN, &axes(65, "[0]")).exits(2).says("at most 64 axes");
    check(MAIN, &axes(63, "[0, 1]")).exits(2).says("at most 2^62 permutations");
    assert_eq!(check(MAIN, &axes(40, "[0, 1]")).succeeds().json()["permutations"], 1u64 << 40);
}

#[test]
fn steps_for_one_archives_table() {
    // The axis that the source tests first comes last, so the table must tell every `A` and `B` apart before it.
    let values = format!("[{}]", joined(1 << 13, ", ", |n| n.to_string()));
    let settings = format!("axes = {{ A = {values}, B = {values}, C = [0, 1, 2] }}");
    let source = format!("#if C == 0\nstatic int a = A;\n#elif C == 1\nstatic int b = B;\n#endif\n{MAIN}");
    check(&source, &settings).exits(2).says("too many for one archive");
}

#[test]
fn macros_in_one_list() {
    let row = |count| format!("permutations = [{{ {} }}]", joined(count, ", ", |n| format!("M{n} = 1")));
    check(MAIN, &row(4096)).succeeds();
    check(MAIN, &row(4097)).exits(2).says("at most 4096 macros");
}

#[test]
fn where_expressions() {
    let values = |count| format!("[{}]", joined(count, ", ", |n| n.to_string()));
    let solve = |axes: String, rule: &str| check(MAIN, &format!("{axes}where = \"{rule}\""));
    let message = "ties too many axes together";
    solve(axes(6, &values(64)), "A0 == A3 && A1 == A4 && A2 == A5").exits(2).says(message);
    let neighbours = solve(axes(6, &values(64)), "A0 == A1 && A2 == A3 && A4 == A5");
    assert_eq!(neighbours.succeeds().json()["permutations"], 64 * 64 * 64);
    solve(axes(1, &values(1000)), &("A0 + ".repeat(50_000) + "1")).exits(2).says(message);
}

#[test]
fn shadermake_configs() {
    let import = |groups: usize, define: &str| {
        let line = format!("a.hlsl -T ps -D {define} {}", joined(groups, " ", |n| format!("-D A{n}={{0,1}}")));
        Scratch::new(&[("s.cfg", &line)]).kiln("import s.cfg")
    };
    import(100, "B").exits(2).says("at most 262144 permutations");
    import(17, &"B".repeat(10_000)).exits(2).says("at most 64 MiB");
    import(1, &"B{_}".repeat(100_000)).succeeds();
}

fn inspect(start: &[u8], words: &[u32]) -> Ran {
    let scratch = Scratch::new(&[]);
    scratch.write("a.bin", [start.to_vec(), words.iter().flat_map(|word| word.to_le_bytes()).collect()].concat());
    scratch.kiln("inspect a.bin").exits(2)
}

#[test]
fn sizes_and_counts_that_a_file_claims() {
    let container = [b"DXBC".as_slice(), &[0; 24]].concat();
    let (part, one_section, compressed) = (u32::from_le_bytes(*b"SRCI"), 1 << 16, 1 << 16);
    inspect(&container, &[1, 36, part, 36, 36, one_section, 28, 0, 0, compressed, 0, (256 << 20) + 1, 1])
        .says("more than the limit of 256 MiB");
    inspect(&container, &[u32::MAX; 16]).says("table of parts is cut short");
    inspect(b"KILN\x01\0\0\0", &[u32::MAX; 32]).says("this archive is damaged");
}

#[test]
fn depth_of_a_syntax_tree() {
    for link in ["- ", "(int)", "x ? 1 : ", "x = ", "x + ", "a < ", "sizeof ", "if (x) ", "if (x); else "] {
        with_body("", &(link.repeat(5000) + "1;")).succeeds().says("this statement was not understood");
    }
    with_body("", &(nest("vector<", "int", ", 1> ", 5000) + "a;")).succeeds().says("not understood");
}

#[test]
fn steps_and_depth_of_calls() {
    let calls = "float f0(float x) { return x; }\n".to_owned()
        + &chain(40, "float f#(float x) { return f@(x * 2) + f@(x * 2 + 1); }");
    with_body(&calls, "x = f40(1);").succeeds().says("the code is too large to follow");
    with_body(&calls, "x = f40(x);").succeeds().says("the code is too large to follow");
    let recursion = |signs| format!("static float g; float f(float x) {{ return {} f(x + g); }}", "- ".repeat(signs));
    with_body(&recursion(0), "x = f(x);").succeeds().says("calls nest too deep");
    with_body(&recursion(900), "x = f(x);").succeeds().says("the code nests too deep");
}

#[test]
fn size_of_a_type() {
    let message = "too large to work out";
    let doubled = "struct S0 { int a; };\n".to_owned() + &chain(15, "struct S# { S@ a, b; };");
    with_body(&doubled, "S15 s;").succeeds().says(message);
    let wide = |fields| format!("struct S {{ float get() {{ return a1; }} {} }};", chain(fields, "int a#;"));
    assert_eq!(with_body(&wide(16_384), "S s; x = s.get();").succeeds().stderr, "");
    with_body(&wide(16_385), "S s;").succeeds().says(message);
    for link in ["struct T# { T@ a; };", "typedef T@ T#[1];", "typedef Buffer<T@> T#;"] {
        with_body(&format!("typedef int T0;\n{}", chain(300, link)), "T300 t;").succeeds().says(message);
    }
    with_body("template<int N> struct S { S<N + 1> a, b; };", "S<0> s;").succeeds().says(message);
}

#[test]
fn what_multiplies_below_the_limits_is_still_followed() {
    let live_resources = |declarations: &str, body: &str| {
        let ran = with_body(&format!("Buffer<float> used, unused;\n{declarations}"), body).succeeds();
        assert_eq!(ran.stderr, "");
        ran.json()["resources"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect::<Vec<_>>()
    };
    let arrays = "struct S0 { float a; };\n".to_owned() + &chain(9, "struct S# { S@ a[16]; };");
    let filled = chain(9, &format!("S# s#; {}", joined(16, " ", |n| format!("s#.a[{n}] = s@;"))));
    let read = format!("x = s9{}.a;", ".a[1]".repeat(9));
    assert_eq!(live_resources(&arrays, &format!("S0 s0 = {{ used[0] }}; {filled} {read}")), ["used"]);
    let empty = "struct E {}; static const E e[256][256][256][256][256] = { 1 };";
    assert_eq!(live_resources(empty, "e; x = used[0];"), ["used"]);
    let repeated = format!("namespace n {{ static const int a = 0; {} }}", "using n::a;".repeat(60));
    let body = "using namespace n;".repeat(60) + "x = a ? unused[0] : used[0];";
    assert_eq!(live_resources(&repeated, &body), ["used"]);
}

#[test]
fn a_root_signature_reports_its_first_faults_without_its_long_line() {
    let ran = reflect(&format!("[RootSignature(\"{}\")]{MAIN}", "SRV(t0),".repeat(5000))).exits(1);
    assert_eq!(ran.stderr.matches("binds a register twice").count(), 100);
    assert!(!ran.says("a.hlsl:1:").stderr.contains("SRV(t0)"));
}

#[test]
fn far_too_many_distinct_permutations_are_refused_from_a_sample() {
    let all = format!("static const int sum = {};{MAIN}", joined(30, " + ", |n| format!("A{n}")));
    let project = Scratch::new(&[("a.hlsl", &all), ("kiln.toml", &manifest("ps_6_0", &axes(30, "[0, 1]")))]);
    project.kiln("check").exits(2).says("more than 16777216 permutations that differ");
    // Here too one permutation reads every axis, but the others stop early.
    let chain = joined(30, "", |n| format!("#{} A{n}\n", if n == 0 { "if" } else { "elif" }));
    project.write("a.hlsl", format!("{chain}#endif{MAIN}"));
    assert_eq!(project.summary("check")["permutations"], 1 << 30);
}

#[test]
#[cfg(unix)]
fn a_device_without_end_is_refused() {
    let project = Scratch::new(&[("a.hlsl", MAIN), ("kiln.toml", &manifest("ps_6_0", ""))]);
    project.kiln("inspect /dev/zero").exits(2).says("not a regular file");
    project.kiln("check --used /dev/zero").exits(2).says("limit of 64 MiB");
}
