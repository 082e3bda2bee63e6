//! Live resources, registers and root signatures.

use serde_json::{Value, json};

use crate::signatures::container_part;
use crate::support::{self, Ran, Scratch, manifest, work};

const PRELUDE: &str = "Buffer<float> a, b; static const bool kOff = false;\n";

fn reflect(source: &str, flags: &str) -> Ran {
    support::reflect(source, &format!("-T ps_6_6 {flags}"))
}

/// Such as `a=t0 b=t1?`, where `?` marks one that is not certain.
fn resources(report: &Value) -> String {
    let describe = |r: &Value| {
        let letter = match r["class"].as_str().unwrap() {
            "cbv" => 'b',
            "srv" => 't',
            "uav" => 'u',
            _ => 's',
        };
        format!(
            "{}={letter}{}{}",
            r["name"].as_str().unwrap(),
            r["register"],
            if r["certain"] == true { "" } else { "?" }
        )
    };
    report["resources"].as_array().unwrap().iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_resources_that_reach_an_output_are_live() {
    for (declarations, body) in [
        ("", "if (kOff) return a[0]; return b[0];"),
        ("", "return kOff && a[0] > 0 ? a[1] : b[0];"),
        ("", "switch (2) { case 1: return a[0]; case 2: x = b[0]; break; default: x = a[0]; } return x;"),
        ("", "return b[0]; return a[0];"),
        (
            "",
            "float unused = a[0]; bool on = false; if (on) x = a[1]; for (int i = 0; i < 0; i++) x += a[i]; return x + b[0];",
        ),
        ("", "Buffer<float> alias = a; alias = b; return alias[0];"),
        ("", "float sum = 0; for (int i = 0; i < 4; i++) sum += b[i]; return sum;"),
        ("float f(int i) { return a[i]; } float f(float v) { return b[v]; }", "return f(x);"),
        ("float f(Buffer<float> p, bool on) { if (on) return a[0]; return p[0]; }", "return f(b, false);"),
        ("struct S { float u, v; void load() { u = a[0]; v = b[0]; } };", "S s; s.load(); return s.v;"),
        (
            "struct P { float get() { return a[0]; } }; struct Q { float get() { return b[0]; } }; template<typename T> float f(T t) { return t.get(); }",
            "Q q; return f(q);",
        ),
        ("static float kept; void f(out float lost) { lost = a[0]; kept = b[0]; }", "f(x); return kept;"),
        ("struct K { static const float k; }; const float K::k = 0;", "if (K::k) return a[0]; return b[0];"),
        ("float f(float v) { return b[0]; } float f(uint v) { return a[0]; }", "return f(sqrt(uint(x)));"),
        ("float f(float v) { return b[0]; } float g() { return f(1); } float f(int v) { return a[0]; }", "return g();"),
        ("namespace n { struct S { int i; }; float f(S s) { return b[0]; } }", "n::S s; return f(s);"),
        (
            "struct P { float g() { return b[0]; } }; struct Q : P { float g() { return a[0]; } };",
            "Q q; return q.P::g();",
        ),
        ("", "if ((!kOff ? 1 : 2.0) / 2 > 0) return b[0]; return a[0];"),
        ("", "float sum = 0; for (uint i = 0; i < uint(x); i++) sum += b[i]; return clamp(sum, 0, 1);"),
        ("", "Buffer<float> heap = ResourceDescriptorHeap[(uint)b[0]]; return heap[0];"),
    ] {
        let source = format!("{PRELUDE}{declarations}\nfloat main(float x : X) : SV_Target {{ {body} }}");
        assert_eq!(resources(&reflect(&source, "").succeeds().json()), "b=t0", "{source}");
    }
}

#[test]
fn what_the_optimizer_may_decide_is_listed_but_not_certain() {
    for body in
        ["if (i) { if (!i) o = a[0]; }", "if (i == i + 1) o = a[0];", "o = a[0]; o = 1;", "o = lerp(a[0], 2, 1);"]
    {
        let source =
            format!("{PRELUDE}[RootSignature(\"\")] void main(uint i : I, out float o : SV_Target) {{ {body} }}");
        assert_eq!(
            resources(&reflect(&source, "").succeeds().says("warning[unbound-register]").json()),
            "a=t0?",
            "{body}"
        );
    }
}

#[test]
fn a_function_inside_a_cbuffer_uses_it() {
    let source = "cbuffer C { float c; float get() { return c; } }; float main() : SV_Target { return get(); }";
    assert_eq!(resources(&reflect(source, "").succeeds().json()), "C=b0");
}

#[test]
fn implicit_registers_fill_the_gaps_in_declaration_order() {
    let source = "struct M { Buffer<float> late, early; }; M m; cbuffer C { float c; }; float loose;
        Buffer<float> fixed : register(t2), three[3], one, dead : register(t1);
        float main() : SV_Target { return m.early[0] + m.late[0] + c + loose + fixed[0] + three[1][0] + one[0]; }";
    assert_eq!(
        resources(&reflect(source, "").succeeds().json()),
        "$Globals=b0 C=b1 fixed=t2 three=t3 one=t0 m.early=t1 m.late=t6"
    );
    assert!(resources(&reflect(source, "-flegacy-resource-reservation").succeeds().json()).contains("m.early=t6"));
}

#[test]
fn every_finding_is_reported_with_both_of_its_places() {
    let source = r#"Texture2D<float> t : register(t0); Buffer<float> all[] : register(t4), u : register(t9);
RWStructuredBuffer<float> q : register(u0); cbuffer C : register(b0) { float c; };
#define RS "SRV(t0), UAV(u0), " \
           "DescriptorTable(SRV(t4, numDescriptors = unbounded)), CBV(b0, visibility = SHADER_VISIBILITY_VERTEX)"
[RootSignature(RS)] float main() : SV_Target { return t[uint2(0, 0)] + all[0][0] + u[0] + c + q.IncrementCounter() + q.DecrementCounter(); }"#;
    let summary = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", source)])
        .kiln("check --json")
        .exits(1)
        .json();
    let places = |d: &Value| {
        d["labels"].as_array().unwrap().iter().map(|l| format!(" {}:{}", l["line"], l["column"])).collect::<String>()
    };
    let found: Vec<_> = summary["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|d| d["name"].as_str().unwrap().to_owned() + &places(d))
        .collect();
    let expected = [
        "root-descriptor-kind 1:18 3:13",
        "overlapping-bindings 1:72 1:50",
        "root-descriptor-kind 2:27 3:22",
        "unbound-register 2:53 4:67",
        "counter-direction 5:120 5:97",
    ];
    assert_eq!(found, expected);
    reflect(&source.replace("UAV(u0)", "RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS)"), "")
        .exits(1)
        .says("error[denied-stage]");
    reflect(&source.replace("CBV(b0,", "CBV(b0 b1,"), "")
        .exits(1)
        .says("error[root-signature-syntax]")
        .says("a.hlsl:4:74");
}

#[test]
fn a_doubtful_finding_is_a_warning_until_the_bytecode_decides() {
    let source = format!(
        "{PRELUDE}[RootSignature(\"DescriptorTable(SRV(t0))\")]\nfloat main() : SV_Target {{ return a[0] * floor(SCALE) + b[0]; }}"
    );
    let Some(project) =
        Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "axes = { SCALE = [0.5] }")), ("a.hlsl", &source)])
    else {
        return;
    };
    project
        .kiln("check")
        .succeeds()
        .says("warning[unbound-register]")
        .says("the optimizer may remove every use of `a`");
    assert_eq!(project.summary("build")["diagnostics"], json!([]));
    assert_eq!(resources(&project.reflection("a")), "b=t0");
    project.write("kiln.toml", manifest("ps_6_0", "axes = { SCALE = [1.5] }\nargs = [\"-Vd\"]"));
    project.kiln("build").exits(1).says("error[unbound-register]");
}

#[test]
fn a_member_does_not_lend_its_name_to_an_unused_resource() {
    let source = format!(
        "{PRELUDE}struct S {{ float a; }}; cbuffer C {{ S s; }}\n\
         float main() : SV_Target {{ return a[0] * floor(0.5) + b[0] + s.a; }}"
    );
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", &source)]) else {
        return;
    };
    project.kiln("build").succeeds();
    assert_eq!(resources(&project.reflection("a")), "b=t0 C=b0");
}

#[test]
fn the_compiler_is_asked_for_names_only_where_stripped_bytecode_leaves_a_doubt() {
    let with_registers = "Buffer<float> a : register(t3), b : register(t4);\n";
    for (declarations, scales, expected, probes) in [
        (PRELUDE, (0.5, 1.5), "b=t0", 1),
        (PRELUDE, (1.5, 0.5), "a=t0", 1),
        (PRELUDE, (1.5, 1.5), "a=t0 b=t1", 0),
        (with_registers, (0.5, 1.5), "b=t4", 0),
    ] {
        let (first, second) = scales;
        let source = format!(
            "{declarations}float main() : SV_Target {{ return a[0] * floor({first}) + b[0] * floor({second}); }}"
        );
        let manifest = manifest("ps_6_0", "args = ['/Qstrip_reflect']");
        let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", &source)]) else { return };
        let summary = project.summary("build");
        assert_eq!(resources(&project.reflection("a")), expected);
        assert_eq!((&summary["compiled"], &summary["executed"]["name_probe"]), (&json!(1), &json!(probes)), "{source}");
    }
}

#[test]
fn root_signatures_come_from_attributes_macros_and_profiles() {
    let source = "#define RS \"CBV(b1), \" TABLE\n#define TABLE \"DescriptorTable(Sampler(s0, numDescriptors = 2)), StaticSampler(s9, maxLOD = 2.5f)\"\nvoid main() {}";
    let Some(project) = Scratch::with_dxc(&[("a.hlsl", source)]) else { return };
    for flags in [
        "-T ps_6_0 -rootsig-define RS",
        "-T ps_6_0 -rootsig-define RS -force-rootsig-ver rootsig_1_0",
        "-T rootsig_1_1 -E RS",
    ] {
        let container = project.reference(&format!("a.hlsl {flags}"));
        project.kiln(&format!("reflect a.hlsl {flags} --emit RTS0=part")).succeeds();
        assert_eq!(project.read("part"), container_part(&container, "RTS0"), "{flags}");
        let rest = match &Vec::from_iter(flags.split(' '))[2..] {
            ["-E", entry] => format!("entry = '{entry}'"),
            args => format!("args = {args:?}"),
        };
        project.write("kiln.toml", manifest(flags.split(' ').nth(1).unwrap(), &rest));
        project.summary("build");
        assert_eq!(project.extract(""), container, "{flags}");
    }
}

#[test]
fn editing_the_root_signature_parses_it_once_revalidates_and_repacks_nothing() {
    let source =
        format!("{PRELUDE}[RootSignature(\"DescriptorTable(SRV(t0))\")] float main() : SV_Target {{ return a[N]; }}");
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "axes = { N = [0, 1, 2] }")), ("a.hlsl", &source)]);
    project.summary("check");
    project.edit("a.hlsl", "SRV(t0)", "SRV(t0, numDescriptors = 2)");
    assert_eq!(
        work(&project.summary("check")),
        "attributes=1 bindings=3 parameters=1 preprocess=3 root_signature=1 typed_declarations=4 validation=1"
    );
}

#[test]
fn a_pipeline_has_one_root_signature_and_stable_registers() {
    let source = format!(
        "{PRELUDE}[RootSignature(\"DescriptorTable(SRV(t0))\")] float4 vs() : SV_Position {{ return b[0]; }}
        float ps() : SV_Target {{ return (EXTRA ? a[0] : 0) + b[0]; }}"
    );
    let shaders =
        manifest("vs_6_0", "entry = \"vs\"") + &manifest("ps_6_0", "entry = \"ps\"\naxes = { EXTRA = [0, 1] }");
    let project =
        Scratch::new(&[("kiln.toml", &(shaders + "[[pipeline]]\nstages = [\"a_vs\", \"a_ps\"]")), ("a.hlsl", &source)]);
    let ran = project
        .kiln("check")
        .exits(1)
        .says("does not bind `b`")
        .says("differs between stages")
        .says("moves from t0 to t1");
    assert_eq!(ran.stderr.matches("when EXTRA=1: 1 of 2").count(), 3);
    project.edit("a.hlsl", "float ps", "[RootSignature(\"DescriptorTable(SRV(t0, numDescriptors = 2))\")] float ps");
    project.kiln("check").exits(1).says("error[root-signature-mismatch]");
}
