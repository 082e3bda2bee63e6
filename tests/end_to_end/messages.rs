//! Whole messages, as users see them. `UPDATE_EXPECT=1` rewrites the snapshots.

use expect_test::{Expect, expect};

use crate::support::{Scratch, manifest};

const PIXEL: &str = "float4 main() : SV_Target { return 1; }\n";

#[track_caller]
fn check(rest_of_manifest: &str, source: &str, command: &str, expected: Expect) {
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", rest_of_manifest)), ("a.hlsl", source)]);
    expected.assert_eq(&project.kiln(command).stderr);
}

#[test]
fn a_mistake_in_the_manifest() {
    check(
        "axis = { A = [0, 1] }",
        PIXEL,
        "check",
        expect![[r#"
        error[configuration]: unknown key `axis`
         --> kiln.toml:4:1
          |
        4 | axis = { A = [0, 1] }
          | ^^^^
          |
          = help: did you mean `axes`?

    "#]],
    );
    check(
        "axes = { A = [0, 1] }\nwhere = 'B'",
        PIXEL,
        "check",
        expect![[r#"
        error[configuration]: `B` is not an axis, a value or a define of this shader
         --> kiln.toml:5:9
          |
        5 | where = 'B'
          |         ^^^
          |
          = help: did you mean `A`?

    "#]],
    );
}

#[test]
fn a_mistake_in_the_preprocessor() {
    check(
        "axes = { A = [0, 1] }",
        &format!("#if A\n#include \"gone.h\"\n#endif\n{PIXEL}"),
        "check",
        expect![[r#"
        error[include-not-found]: cannot find `gone.h`
         --> a.hlsl:2:10
          |
        2 | #include "gone.h"
          |          ^^^^^^^^
          |
          = note: in a when A=1: 1 of 2 permutations
          = help: searched `.`; add its folder to `include` in kiln.toml, or pass `-I`
          = reproduce: kiln reflect a.hlsl -T ps_6_0 -E main -D A=1

    "#]],
    );
}

#[test]
fn a_mistake_in_a_signature_in_each_format() {
    let source = "float4 main(float a : A, float b : A) : SV_Target { return a + b; }\n";
    check(
        "",
        source,
        "check",
        expect![[r#"
        error[duplicate-semantic]: `A` is used twice
         --> a.hlsl:1:36
          |
        1 | float4 main(float a : A, float b : A) : SV_Target { return a + b; }
          |                                    ^
          |
         ::: a.hlsl:1:23
          |
        1 | float4 main(float a : A, float b : A) : SV_Target { return a + b; }
          |                       - first used here
          |
          = note: in a
          = help: remove one or change its index; arrays, matrices and structs take an index per row
          = reproduce: kiln reflect a.hlsl -T ps_6_0 -E main

    "#]],
    );
    check(
        "",
        source,
        "check --message-format msvc",
        expect![[r#"
        a.hlsl(1,36): error duplicate-semantic: `A` is used twice [in a] (remove one or change its index; arrays, matrices and structs take an index per row)
    "#]],
    );
    check(
        "",
        source,
        "check --message-format json",
        expect![[r#"
        {"name":"duplicate-semantic","severity":"error","message":"`A` is used twice","labels":[{"file":"a.hlsl","line":1,"column":36,"length":1,"text":"float4 main(float a : A, float b : A) : SV_Target { return a + b; }","message":""},{"file":"a.hlsl","line":1,"column":23,"length":1,"text":"float4 main(float a : A, float b : A) : SV_Target { return a + b; }","message":"first used here"}],"help":["remove one or change its index; arrays, matrices and structs take an index per row"],"occurrences":[{"shader":"a","target":null,"condition":"","count":1,"total":1,"reproduce":"kiln reflect a.hlsl -T ps_6_0 -E main"}]}
    "#]],
    );
}

#[test]
fn a_register_that_the_root_signature_lacks() {
    let source = "Buffer<float4> b : register(t1);\n[RootSignature(\"DescriptorTable(SRV(t0))\")]\n\
                  float4 main() : SV_Target { return b[0]; }\n";
    check(
        "",
        source,
        "check",
        expect![[r#"
        error[unbound-register]: the root signature does not bind `b`
         --> a.hlsl:1:16
          |
        1 | Buffer<float4> b : register(t1);
          |                ^ takes t1
          |
         ::: a.hlsl:2:17
          |
        2 | [RootSignature("DescriptorTable(SRV(t0))")]
          |                 --------------- in this root signature
          |
          = note: in a
          = help: add `DescriptorTable(SRV(t1))`
          = reproduce: kiln reflect a.hlsl -T ps_6_0 -E main

    "#]],
    );
}

#[test]
fn stages_that_do_not_fit() {
    let project = crate::pipelines::project("", "#if FOG\nfloat fog : MIST;\n#endif");
    expect![[r#"
        error[stage-mismatch]: the pixel shader reads `MIST0`, which the vertex shader does not write
          --> a.hlsl:14:13
           |
        14 | float fog : MIST;
           |             ^^^^ read here
           |
          ::: a.hlsl:19:5
           |
        19 | Out vs() { return (Out)0; }
           |     -- has no `MIST0` among its outputs
           |
           = note: in vs + ps when FOG=1: 12 of 24 permutations
           = help: declare it under the same condition in both stages
           = reproduce: kiln reflect --format text a.hlsl -T ps_6_0 -E ps -D TINT=0 -D LIGHTS=1 -D FOG=1

    "#]]
    .assert_eq(&project.kiln("check").stderr);
}
