//! Each rule is a few lines of HLSL, and a snapshot of what Kiln says. DXC must refuse just the lines that Kiln does.

use std::collections::BTreeSet;

use expect_test::{Expect, expect};
use serde_json::{Value, json};

use crate::support::{Scratch, dxc_executable, manifest};

/// Lists what `kiln check --dead-code` says of `source` as `line: message`. Its first line, which is empty, is line 0.
fn check(flags: &str, source: &str, expected: Expect) {
    let source = format!("{source}\nfloat4 main() : SV_Target {{ return 0; }}\n");
    let (compiler, flags) = flags.strip_prefix("fxc").map_or(("dxc", flags), |flags| ("fxc", flags));
    let arguments = format!("args = {}", json!(Vec::from_iter(flags.split_whitespace())));
    let profile = if compiler == "fxc" { "ps_5_0" } else { "ps_6_6" };
    let files = [("a.hlsl", source.as_str()), ("kiln.toml", &manifest(profile, &arguments))];
    let summary = Scratch::new(&files).kiln(&format!("check --dead-code --json --compiler {compiler}")).json();
    let mut diagnostics = Vec::from_iter(summary["diagnostics"].as_array().unwrap());
    let line = |diagnostic: &Value| diagnostic["labels"][0]["line"].as_u64().unwrap();
    diagnostics.sort_by_key(|diagnostic| line(diagnostic));
    let show = |it: &&Value| format!("{}: {}\n", line(it) - 1, it["message"].as_str().unwrap());
    expected.assert_eq(&String::from_iter(diagnostics.iter().map(show)));

    if let (Some(dxc), Some(project), "dxc") = (dxc_executable(), Scratch::with_dxc(&files), compiler) {
        let said = project.run(dxc, &format!("a.hlsl -T {profile} {flags} -Fo a.bin")).stderr;
        let errors = said.lines().filter(|message| message.contains(": error: "));
        let refused = BTreeSet::from_iter(errors.filter_map(|error| error.split(':').nth(1)?.parse().ok()));
        assert_eq!(BTreeSet::from_iter(diagnostics.into_iter().map(line)), refused, "{said}");
    }
}

#[test]
fn a_vector_is_cut_or_spread_but_never_grows() {
    let source = "
        float2 cut(float4 v) { return v; }
        float3 spread(float v) { return v; }
        float4 grow(float3 v) { return v; }
        void initialize(float2 uv) { float3 p = uv; }
        void assign(float3x3 m) { float4x4 n; n = m; }
        void reshape(float2x2 m) { float4 v = m; }";
    check(
        "",
        source,
        expect![[r#"
        3: `float3` cannot be returned as `float4`
        4: `float2` cannot be used to initialize `float3`
        5: `float3x3` cannot be assigned to `float4x4`
    "#]],
    );
}

#[test]
fn truncation_is_an_error_where_warnings_are() {
    let source = "
        float2 cut(float4 v) { return v; }
        float3 add(float3 a, float4 b) { return a + b; }
        float3 turn(float3 v, float4x4 m) { return mul(v, m).xyz; }
        float2 pick(float4 v) { return (float2)v + v.xy * v.z; }";
    check(
        "-WX",
        source,
        expect![[r#"
        1: `float4` is cut to `float2`, and warnings are errors
        2: `float4` is cut to `float3`, and warnings are errors
        3: argument 2 of `mul` must be `float3x4`, but is `float4x4`
    "#]],
    );
}

#[test]
fn a_flag_allows_truncation_and_a_missing_return() {
    let source = "
        float2 cut(float4 v) { return v; }
        float open() {}";
    check("-WX -Wno-conversion -Wno-return-type", source, expect![[""]]);
}

#[test]
fn a_pragma_allows_only_what_it_names() {
    let source = "
        #pragma dxc diagnostic ignored \"-Wconversion\"
        float2 cut(float4 v) { return v; }
        float open() {}";
    check(
        "-WX",
        source,
        expect![[r#"
        3: `open` can end without returning its `float`
    "#]],
    );
}

#[test]
fn swizzles() {
    let source = "
        float a(float2 v) { return v.z; }
        float2 b(float4 v) { return v.xg; }
        float c(float4 v) { return v.length; }
        float d(float2x2 m) { return m._m22; }
        float4 e(float s, float2x2 m) { return s.xxxx + m._11_22.xyxy; }
        void f(float2 v) { v.xx = 1; }";
    check(
        "",
        source,
        expect![[r#"
        1: `z` picks a component that `float2` does not have
        2: `xg` mixes the letters `xyzw` and `rgba`
        3: `length` is not a member or a swizzle of `float4`
        4: `_m22` picks a component that `float2x2` does not have
        6: a swizzle that repeats a component cannot be written to
    "#]],
    );
}

#[test]
fn constructors_and_lists_count_numbers() {
    let source = "
        struct S { float2 a; float b; };
        float4 few(float2 v) { return float4(v, 1); }
        float2 many(float3 v) { return float2(v); }
        void list(float3 v) { S s = { v }; S t = { v, 1 }; }
        void open() { float2 all[] = { 1, 2, 3, 4 }; float2 last = all[1]; }
        S cast(float2 v) { return (S)v; }";
    check(
        "",
        source,
        expect![[r#"
        2: `float4` takes 4 numbers, but is given 3
        3: `float2` takes 2 numbers, but is given 3
        4: `S` takes 3 numbers, but is given 4
        6: `float2` cannot be cast to `S`
    "#]],
    );
}

#[test]
fn what_cannot_be_written_to() {
    let source = "
        cbuffer C { float scale; }; Texture2D<float> map; RWTexture2D<float> target; static float own;
        void a() { const float x = 1; x = 2; }
        void b() { scale *= 2; }
        void c(uint2 at) { map[at] = 1; }
        void d(uint2 at) { target[at] = 1; own++; }
        void set(out float x) { x = 1; } void e(float y) { set(y + 1); }";
    check(
        "",
        source,
        expect![[r#"
        2: `x` is `const`, and cannot be written to
        3: `scale` is in a constant buffer, and cannot be written to
        4: `map` is read-only, and cannot be written to
        6: this is no variable, and cannot be written to
    "#]],
    );
}

#[test]
fn intrinsics() {
    let source = "
        float3 a(float2 v) { return cross(v, v); }
        float b(float x) { return lerp(x, x); }
        float4 c(float3 v, float4x3 m) { return mul(m, v); }
        float4 d(float4 v, float4x3 m) { return mul(v, m); }
        struct S { float x; }; float e(S s) { return abs(s); }";
    check(
        "",
        source,
        expect![[r#"
        1: argument 1 of `cross` must be `float3`, but is `float2`
        2: `lerp` takes 3 arguments, and is given 2
        4: `float3` cannot be returned as `float4`
        5: argument 1 of `abs` must be a scalar, a vector or a matrix, but is `S`
    "#]],
    );
}

#[test]
fn methods_of_resources() {
    let source = "
        Texture2D<float2> map; Texture3D volume; SamplerState plain; SamplerComparisonState shadow;
        float4 a(float2 uv) { return volume.Sample(plain, uv); }
        float2 b(float2 uv) { return map.Sample(shadow, uv); }
        float3 c(float2 uv) { return map.SampleLevel(plain, uv, 0); }
        float2 d(int2 at) { return map.Load(at); }
        float4 e(float2 uv) { return map.GatherRed(plain, uv); }";
    check(
        "",
        source,
        expect![[r#"
        2: argument 2 of `Sample` must be `float3`, but is `float2`
        3: argument 1 of `Sample` must be a `SamplerState`, but is `SamplerComparisonState`
        4: `float2` cannot be returned as `float3`
        5: argument 1 of `Load` must be `int3`, but is `int2`
    "#]],
    );
}

#[test]
fn the_chosen_overload_gives_the_type() {
    let source = "
        float2 f(float x) { return x; } float3 f(int x) { return x; }
        float3 a(int i, float x) { return f(i); }
        float3 b(int i, float x) { return f(x); }
        struct S { float x; }; void c(S s) { f(s); }";
    check(
        "",
        source,
        expect![[r#"
        3: `float2` cannot be returned as `float3`
        4: no overload of `f` takes `(S)`
    "#]],
    );
}

#[test]
fn operators() {
    let source = "
        struct S { float x; }; struct V { float x; V operator+(V other) { return other; } };
        uint a(float x) { return x & 1; }
        void b(S s) { s + s; }
        float c(V v) { return (v + v).x; }
        void d(float3 v) { if (v > 0) {} }
        float e(float x) { return x[0]; }";
    check(
        "",
        source,
        expect![[r#"
        2: `&` takes integers, but is given `float`
        3: `+` takes numbers, but is given `S`
        5: a condition must be a scalar, but this is `bool3`
        6: `float` cannot be indexed
    "#]],
    );
}

#[test]
fn every_path_returns() {
    let source = "
        float a(float x) { if (x > 0) return 1; }
        float b(float x) { if (x > 0) return 1; else return 2; }
        float c(int i) { switch (i) { case 0: return 1; default: return 2; } }
        float d(float x) { while (true) { if (x > 0) return 1; } }
        float e() { return; }
        void f() { break; }";
    check(
        "",
        source,
        expect![[r#"
        1: `a` can end without returning its `float`
        5: this `return` lacks the function's `float`
        6: `break` stands outside any loop or switch
    "#]],
    );
}

#[test]
fn constants_and_bounds() {
    let source = "
        static const int N = 2;
        float a() { float all[N + 1]; return all[3]; }
        void b(int n) { float all[n]; }
        void c(int i) { switch (i) { case N: break; case 2: break; } }
        void d() { float x; int x; }";
    check(
        "",
        source,
        expect![[r#"
        2: `float[3]` has no element 3
        3: the length of an array must be a constant
        4: this switch already has a `case` for 2
        5: `x` is already declared in this block
    "#]],
    );
}

#[test]
fn a_template_is_checked_with_its_arguments() {
    let source = "
        template<typename T> float third(T v) { return v.z; }
        template<typename T> float second(T v) { return v.y; }
        float a(float2 v) { return third(v) + second(v); }";
    check(
        "",
        source,
        expect![[r#"
        1: `z` picks a component that `float2` does not have
    "#]],
    );
}

#[test]
fn hlsl_2021_is_stricter() {
    let source = "
        float2 a(float2 v) { return v > 0 ? v : -v; }
        bool2 b(bool2 v) { return v && v; }
        int c() { for (int i = 0; i < 2; i++) {} return i; }";
    check(
        "-HV 2021",
        source,
        expect![[r#"
        1: `?:` takes a scalar condition in HLSL 2021, but is given `bool2`
        2: `&&` takes scalars in HLSL 2021, but is given `bool2`
        3: `i` is not declared
    "#]],
    );
}

#[test]
fn hlsl_2018_is_not() {
    let source = "
        float2 a(float2 v) { return v > 0 ? v : -v; }
        int c() { for (int i = 0; i < 2; i++) {} return i; }";
    check("-HV 2018", source, expect![[""]]);
}

#[test]
fn fxc_has_rules_of_its_own() {
    let source = "
        float a(float x) { float x = 1; return x[0]; }
        float b(float lerp) { return lerp(lerp, 1, 2); }
        float2 c(float2 v) { return v > 0 ? v : -v; }
        float3 d(float2 v) { return v; }";
    check(
        "fxc",
        source,
        expect![[r#"
        4: `float2` cannot be returned as `float3`
    "#]],
    );
}
