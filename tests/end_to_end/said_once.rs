//! Each mistake is one diagnostic, which says only what is true of all its occurrences.

use serde_json::json;

use crate::support::{Scratch, lints, manifest};

const MANY: &str = "[[shader]]\nfile = 's*.hlsl'\nprofile = 'ps_6_0'\n";
const ENTRY: &str = "float4 main(float2 uv : UV) : SV_Target { return Shade(uv); }\n";

#[test]
fn a_prediction_stands_in_for_the_compilers_words() {
    for source in [
        "float4 main(uint rate : SV_ShadingRate) : SV_Target { return rate; }",
        "float4 main(uint view : sv_viewid) : SV_Target { return view; }",
        "float4 main(float3 at : SV_Barycentrics) : SV_Target { return at.x; }",
        "float4 main() : SV_Target { return missing; }",
    ] {
        let Some(project) = Scratch::with_shader(source, "ps_6_0", "") else { return };
        let found = lints(&project.kiln("build --json").exits(1).json());
        assert!(found.len() == 1 && found[0] != "error compiler-error", "{found:?}: {source}");
    }
}

#[test]
fn no_note_comes_from_another_shader() {
    let overloads = ["float4 Shade(float3 first) { return 1; }", "float4 Shade(float4 second) { return 2; }"];
    let macros = ["#define Shade(first) float4(first, 0)", "#define Shade(second) float4(second, 0)"];
    for definitions in [overloads, macros] {
        let [first, second] = definitions.map(|definition| format!("{definition}\n#include \"entry.h\"\n"));
        let files = [("kiln.toml", MANY), ("entry.h", ENTRY), ("s1.hlsl", &first), ("s2.hlsl", &second)];
        let Some(project) = Scratch::with_dxc(&files) else { return };
        let summary = project.kiln("build --json").exits(1).json();
        assert_eq!(lints(&summary).len(), 2, "{summary:#}");
        for diagnostic in summary["diagnostics"].as_array().unwrap() {
            let [occurrence] = &diagnostic["occurrences"].as_array().unwrap()[..] else { panic!("{diagnostic:#}") };
            let own = format!("{}.hlsl", occurrence["shader"].as_str().unwrap());
            let files: Vec<_> = diagnostic["labels"].as_array().unwrap().iter().map(|label| &label["file"]).collect();
            assert_eq!(files, [&json!("entry.h"), &json!(own)]);
        }
    }
}

#[test]
fn a_mistake_in_a_header_is_shown_once_whoever_includes_it() {
    let shader = |index: u32| {
        format!(
            "{}#include \"tint.h\"\nfloat4 main() : SV_Target {{ return tint() * {index}; }}",
            "\n".repeat(index as usize)
        )
    };
    let [first, second] = [1, 2].map(shader);
    for (header, name) in [
        ("float3 v = float2(0, 0);", "error compiler-error"),
        ("float3 v = float4(0, 0, 0, 0);", "warning compiler-warning"),
    ] {
        let header = format!("float4 tint() {{ {header} return v.xyzz; }}");
        let files = [("kiln.toml", MANY), ("tint.h", &header), ("s1.hlsl", &first), ("s2.hlsl", &second)];
        let Some(project) = Scratch::with_dxc(&files) else { return };
        assert_eq!(lints(&project.kiln("verify --json").json()), [name]);
        project.write("kiln.toml", format!("{MANY}slice = false"));
        assert_eq!(lints(&project.kiln("build --json").json()), [name]);
    }
}

#[test]
fn a_sample_gives_no_condition_but_for_what_was_predicted() {
    let source = "#if A\n#warning slow\n#endif\nvoid unused() {\n#if BROKEN\n    float3 v = float2(0, 0);\n#endif\n}\n\
                  float4 main() : SV_Target { return A + 2 * B + 4 * BROKEN; }";
    let Some(project) = Scratch::with_shader(source, "ps_6_0", "axes = { A = [0, 1], B = [0, 1], BROKEN = [0, 1] }")
    else {
        return;
    };
    let error = |flags: &str| {
        let summary = project.kiln(&format!("verify --json {flags}")).exits(1).json();
        let is_error = |diagnostic: &&serde_json::Value| diagnostic["severity"] == "error";
        let occurrence = &summary["diagnostics"].as_array().unwrap().iter().find(is_error).unwrap()["occurrences"][0];
        assert_eq!(summary["diagnostics"][0]["occurrences"][0]["condition"], "A=1");
        json!([occurrence["condition"], occurrence["total"], occurrence["sampled"]])
    };
    assert_eq!(error("--sample 5"), json!(["", 5, true]));
    assert_eq!(error("--sample 8"), json!(["BROKEN=1", 8, null]));
}

#[test]
fn what_varies_on_purpose_takes_a_few_lines() {
    let names = ('A'..='F').map(|letter| format!("USE_{letter}")).collect::<Vec<_>>();
    let each = |text: fn(&String) -> String| {
        names.iter().map(|name| format!("#if {name}\n{}\n#endif\n", text(name))).collect::<String>()
    };
    let source = format!(
        "cbuffer Material {{\n{}float4 base; }};\n{}#warning slow\nfloat4 main() : SV_Target {{\nfloat4 color = base;\n{}return color; }}",
        each(|name| format!("float4 tint{name};")),
        each(|name| format!("Buffer<float4> map{name};")),
        each(|name| format!("color += map{name}[0];")),
    );
    let axes: Vec<String> = names.iter().map(|name| format!("{name} = [1, 0]")).collect();
    let defines: Vec<String> = (0..100).map(|index| format!("CONSTANT_{index} = {index}")).collect();
    let text = manifest("ps_6_0", &format!("axes = {{ {} }}\ndefines = {{ {} }}", axes.join(", "), defines.join(", ")));
    let ran = Scratch::new(&[("kiln.toml", &text), ("a.hlsl", &source)]).kiln("check --json").succeeds();
    assert_eq!(
        lints(&ran.json()),
        ["warning layout-differs", "warning unstable-register", "warning warning-directive"]
    );
    assert!(ran.stderr.len() < 2500, "{}", ran.stderr);
    ran.says("these move too: `mapUSE_C`");
}
