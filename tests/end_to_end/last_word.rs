//! In a build, the compiler decides whether a shader is valid and which warnings it draws.

use crate::support::{Scratch, lints, manifest};

#[test]
#[cfg(unix)]
fn a_predicted_error_fails_nothing_that_the_compiler_accepts() {
    // This stands for a compiler with a higher limit on threads than Kiln knows of.
    let Some(project) = Scratch::with_shader("[numthreads(2048, 1, 1)] void main() {}\n", "cs_6_0", "") else {
        return;
    };
    project.wrap_dxc("newer/dxc", "[ -f slice.hlsl ] && sed s/2048/64/ slice.hlsl >next && mv next slice.hlsl");
    project.kiln("check").exits(1).says("invalid-attribute");
    assert_eq!(lints(&project.summary("build --compiler newer/dxc")), [""; 0]);
    assert!(!project.extract("").is_empty());
}

#[test]
fn when_both_refuse_only_kilns_message_shows() {
    for (profile, source, expected) in [
        ("cs_6_0", "void main() {}", "missing-attribute"),
        ("ps_6_0", "float4 main(float4 data[33] : DATA) : SV_Target { return data[32]; }", "signature-overflow"),
        ("ps_6_0", "float4 main(float2 uv) : SV_Target { return uv.x; }", "missing-semantic"),
        (
            "ps_6_0",
            "float4 main(float a[2] : UV0, float b : UV1) : SV_Target { return a[0] + b; }",
            "duplicate-semantic",
        ),
        (
            "ps_6_0",
            "Buffer<float> a[2] : register(t0), b : register(t1);\nfloat main() : SV_Target { return a[1][0] + b[0]; }",
            "overlapping-bindings",
        ),
    ] {
        let Some(project) = Scratch::with_shader(source, profile, "") else { return };
        assert_eq!(lints(&project.kiln("build --json").exits(1).json()), [format!("error {expected}")]);
    }
}

#[test]
fn allowing_a_lint_hides_no_error_of_the_compilers() {
    let Some(project) = Scratch::with_shader("void main() {}\n", "cs_6_0", "[lints]\nmissing-attribute = 'allow'")
    else {
        return;
    };
    project.kiln("build").exits(1).says("compiler-error");
}

#[test]
fn another_error_of_the_compilers_shows_beside_kilns() {
    let Some(project) = Scratch::with_shader("void main() {\n  1 = 2;\n}\n", "cs_6_0", "") else { return };
    project.kiln("build").exits(1).says("missing-attribute").says("not assignable");
}

#[test]
#[cfg(unix)]
fn stages_are_linked_as_their_bytecode_has_them() {
    let source = "void vs(out float4 p : SV_Position, out float fog : HAZE) { p = 1; fog = 2; }\n\
                  float ps(float4 p : SV_Position, float fog : FOG) : SV_Target { return fog; }\n";
    let stage = |name: &str| manifest(&format!("{name}_6_0"), &format!("name = '{name}'\nentry = '{name}'"));
    let manifest = format!("{}{}[[pipeline]]\nstages = ['vs', 'ps']\n", stage("vs"), stage("ps"));
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", source), ("kiln.toml", &manifest)]) else { return };
    project.kiln("build").exits(1).says("stage-mismatch");
    // This compiler names an output otherwise than Kiln predicts.
    project.wrap_dxc("other/dxc", "[ -f slice.hlsl ] && sed s/HAZE/FOG/ slice.hlsl >next && mv next slice.hlsl");
    assert_eq!(lints(&project.summary("build --compiler other/dxc")), [""; 0]);
}

#[test]
fn a_slice_draws_no_warning_that_a_macro_hides() {
    let source = "#define IS_OFF(x) (x == 0)\n#define EITHER(a, b, c) a && b || c\n\
                  int main(int n : N) : SV_Target {\n  if (IS_OFF(n)) return 0;\n  return EITHER(n > 1, n < 5, n == 9);\n}\n";
    for rest in ["", "args = ['-WX']"] {
        let Some(project) = Scratch::with_shader(source, "ps_6_0", rest) else { return };
        project.reference("a.hlsl -T ps_6_0 -WX");
        let summary = project.summary("build");
        assert_eq!((lints(&summary), &summary["compiled"]), (vec![], &1.into()));
    }
}

#[test]
fn the_same_warning_holds_where_the_code_is_written_out() {
    let source = "int main(int n : N) : SV_Target {\n  if ((n == 0)) return 0;\n  return 1;\n}\n";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "") else { return };
    project.kiln("build").succeeds().says("warning[compiler-warning]").says("a.hlsl:2");
    project.write("kiln.toml", manifest("ps_6_0", "args = ['-WX']"));
    project.kiln("build").exits(1).says("error[compiler-error]").says("a.hlsl:2");
    project.kiln("extract -o x").exits(1);
}
