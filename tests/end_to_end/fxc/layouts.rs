//! Buffer layouts, with FXC's own disassembly as the judge.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};

use serde_json::json;

use super::ffi::Operation;
use super::{ask_fxc, project};
use crate::layouts::judge;
use crate::layouts::random::{Format, Generator};
use crate::layouts::trial::Trial;
use crate::support::{env_number, fxc_library, lints, manifest};

/// The start of an `ID3DBlob`'s table of methods.
#[repr(C)]
struct BlobMethods {
    unknown: [*const c_void; 3],
    data: unsafe extern "system" fn(Blob) -> *const c_char,
}

type Blob = *const *const BlobMethods;

fn disassemble(bytecode: &[u8]) -> String {
    type Disassemble = unsafe extern "system" fn(*const u8, usize, u32, *const c_char, *mut Blob) -> i32;
    let mut text: Blob = std::ptr::null();
    // SAFETY: these are the signatures in d3dcompiler.h, and the blob holds a string that ends in a NUL.
    unsafe {
        let library = libloading::Library::new(fxc_library().unwrap()).unwrap();
        let disassemble = library.get::<Disassemble>(b"D3DDisassemble\0").unwrap();
        assert!(disassemble(bytecode.as_ptr(), bytecode.len(), 0, std::ptr::null(), &raw mut text) >= 0);
        CStr::from_ptr(((**text).data)(text)).to_string_lossy().into_owned()
    }
}

#[test]
fn random_buffers_are_laid_out_as_fxc_does() {
    const ROW_MAJOR: u32 = 1 << 3;
    let Some(project) = project("", "") else { return };
    let rng = fastrand::Rng::with_seed(env_number("KILN_TEST_SEED", 1));
    let mut generator =
        Generator { rng, format: Format::Dxbc, has_16_bit_types: false, has_bit_fields: false, has_odd_forms: true };
    let mut trial = Trial::default();
    for index in 0..env_number("KILN_TEST_PROGRAMS", 6) {
        let (flags, bits) = if index % 3 == 0 { ("-Zpr", ROW_MAJOR) } else { ("", 0) };
        let source = generator.shader();
        project.write("a.hlsl", &source);
        let operation = Operation::Compile { entry: "main", profile: "cs_5_1", bits: [bits, 0] };
        let output = ask_fxc(&project, &source, &[], &operation);
        if output.status >= 0 {
            trial.add(&project, "cs_5_1", flags, &judge::of_listing(&disassemble(&output.object)));
        }
    }
    trial.finish(3);
}

#[test]
fn a_dead_global_is_at_the_register_for_its_shaders_stage() {
    let stages = ["vs", "ps", "gs", "hs", "ds", "cs"];
    let registers: String =
        stages.iter().zip(1..).map(|(stage, row)| format!(" : register({stage}_5_0, c{row})")).collect();
    let source = format!("float4 tint{registers};\nfloat4 main() : SV_Position {{ return 0; }}");
    let mut text = String::from("structs = ['c']\n");
    for stage in stages {
        text += &format!("[[shader]]\nname = '{stage}'\nfile = 'a.hlsl'\nprofile = '{stage}_5_0'\n");
    }
    let Some(project) = project(&text, &source) else { return };
    assert_eq!(project.summary("build --shader vs")["executed"]["layout_probe"], 6);
    let header = project.text("build/buffers.kiln.h").split_whitespace().collect::<Vec<_>>().join(" ");
    for (stage, row) in stages.iter().zip(1..) {
        assert!(header.contains(&format!("Globals_{stage}_OFFSET_tint {}u", 16 * row)), "{stage}: {header}");
    }
}

#[test]
fn shader_model_4_gives_layouts_without_the_names_of_types() {
    let source = "struct Base { float2 uv; };\nstruct Light : Base { float3 color; };\n\
                  cbuffer Frame { Light lights[2][3]; float gain; }\nStructuredBuffer<Light> dead;\n\
                  float4 main() : SV_Target { return gain; }";
    let text = format!("structs = ['c']\n{}", manifest("ps_4_0", "args = ['/WX', '/Qstrip_reflect']"));
    let Some(project) = project(&text, source) else { return };
    assert_eq!(lints(&project.summary("build")), [""; 0]);
    let built = &project.reflection("a")["buffers"];
    assert_eq!(*built, project.kiln("reflect --compiler fxc a.hlsl -T ps_4_0").json()["buffers"]);
    let lights = &built[0]["members"][0];
    assert_eq!((&lights["array_strides"], &lights["members"][0]["name"]), (&json!([96, 32]), &json!("Base")));
    assert!(project.text("build/buffers.kiln.h").contains("kiln_dead"));
}
