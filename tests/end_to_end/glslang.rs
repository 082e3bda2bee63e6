//! glslang as the compiler of a Vulkan target, and reading the SPIR-V that it writes.

use serde_json::{Value, json};

use crate::support::{Scratch, manifest, program, workspace};

const PLAIN: &str = "float4 main() : SV_Target { return 1; }\n";

fn target(args: &str) -> String {
    format!(
        "\n[[target]]\nname = \"vulkan\"\ncompiler = \"glslang\"\nargs = {args:?}\n",
        args = Vec::from_iter(args.split_whitespace())
    )
}

fn project(source: &str, args: &str) -> Scratch {
    Scratch::new(&[("a.hlsl", source), ("kiln.toml", &manifest("ps_6_0", &target(args)))])
}

fn interface(project: &Scratch) -> Value {
    project.summary("inspect build/vulkan/a.kiln")["binaries"][0]["vulkan"].clone()
}

#[test]
fn the_example_builds_to_valid_spirv() {
    let (Some(_), Some(validator)) = (program("glslang"), program("spirv-val")) else { return };
    let project = Scratch::new(&[]);
    project.copy_from(&workspace().join("examples/pbr"));
    project.write("kiln.toml", project.text("kiln.toml").replace("[0, 1]", "[1]") + &target("-spirv"));
    project.edit("kiln.toml", "[1, 3, 5]", "[3]");
    project.edit("kiln.toml", "[\"undefined\", 1]", "[\"undefined\"]");
    project.edit("kiln.toml", "\"ALPHA_OPAQUE\", ", "");
    assert!(!project.kiln("build").succeeds().stderr.contains("warning["));
    for name in ["pbr_vs", "pbr_ps"] {
        let archive = project.archive(&format!("vulkan/{name}"));
        assert!(archive.binaries().len() > 1);
        for binary in archive.binaries() {
            project.write("one.spv", binary);
            project.run(&validator, "--target-env vulkan1.0 one.spv").succeeds();
        }
    }
    assert_eq!(project.summary("build")["compiled"], 0);
}

#[test]
fn flags_are_translated_and_dxc_does_not_take_over() {
    let Some(_) = program("glslang") else { return };
    let project = project(
        "Texture2D t : register(t1, space1); cbuffer C : register(b2) { float2x4 m; }\n\
         float4 main() : SV_Target { return t[uint2(0, 0)] + m[0]; }\n",
        "-spirv -fvk-t-shift 10 1 -fvk-b-shift 20 all -auto-binding-space 3 -Zpr -Wall -fspv-entrypoint-name=run",
    );
    project.kiln("build --compiler no/such/dxc").succeeds();
    let found = interface(&project);
    let place = |descriptor: &Value| json!([descriptor["name"], descriptor["set"], descriptor["binding"]]);
    let places: Value = found["descriptors"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(places, json!([["t", 1, 11], ["C", 3, 22]]));
    assert_eq!(found["blocks"][0]["size"], 32);
    assert_eq!(found["entry_points"][0]["name"], "run");
}

#[test]
fn what_glslang_cannot_do_is_refused() {
    project(PLAIN, "-O3").kiln("build").exits(2).says("add `-spirv`");
    project(PLAIN, "-spirv -fvk-use-scalar-layout").kiln("build").exits(2).says("`-fvk-use-scalar-layout`");
}

#[test]
fn macros_are_glslangs_in_check_and_build() {
    let condition = "#if VULKAN != 100 || !GL_FRAGMENT_SHADER || defined(__spirv__)\n#error wrong macros\n#endif\n";
    let project = project(&format!("{condition}{PLAIN}"), "-spirv");
    project.kiln("check").succeeds();
    let Some(_) = program("glslang") else { return };
    project.kiln("build").succeeds();
}

#[test]
fn errors_point_into_includes_that_are_read_once() {
    let Some(_) = program("glslang") else { return };
    let project =
        project("#include \"b.h\"\n#include \"b.h\"\nfloat4 main() : SV_Target { return f(); }\n", "-spirv -Zi");
    project.write("b.h", "#pragma once\nfloat f() {\n    return missing;\n}\n");
    project.kiln("build").exits(1).says("b.h:3").says("unknown variable");
    project.edit("b.h", "missing", "1");
    project.kiln("build").succeeds();
}

#[test]
fn a_warning_keeps_its_line() {
    let Some(_) = program("glslang") else { return };
    let source = "float f() { return 1; }\n\n[unheard_of] float4 main() : SV_Target { return f(); }\n";
    project(source, "-spirv").kiln("build").succeeds().says("unrecognized attribute").says("a.hlsl:3");
}

#[test]
fn a_damaged_module_is_refused() {
    let Some(_) = program("glslang") else { return };
    let project = project(PLAIN, "-spirv");
    project.kiln("build").succeeds();
    let module = project.extract("");
    assert_eq!(project.summary("inspect extracted.bin")["format"], "spirv");
    for length in (4..module.len()).step_by(12) {
        project.write("cut.spv", &module[..length]);
        project.kiln("inspect cut.spv").exits(2).says("damaged");
    }
}
