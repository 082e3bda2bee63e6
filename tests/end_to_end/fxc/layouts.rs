//! Buffer layouts, with FXC's own disassembly as the judge.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};

use serde_json::json;

use super::ffi::Operation;
use super::{ask_fxc, project, reference};
use crate::layouts::random::{Format, Generator};
use crate::layouts::trial::Trial;
use crate::layouts::{judge, survives_damage};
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

fn without_registers(source: &str) -> String {
    let mut pieces = source.split(" : register(");
    let start = pieces.next().unwrap();
    start.to_owned() + &String::from_iter(pieces.map(|piece| piece.split_once(')').unwrap().1))
}

/// FXC describes `Pair` once, as `$Globals` has it, though the code for `Block` reads `high` from the second row.
#[test]
fn a_probe_corrects_what_fxc_describes_wrongly() {
    let source = "struct Pair { min16float low; float high; };\n\
                  float4 late : register(c9); float4 early : register(c1); Pair global;\n\
                  cbuffer Block { Pair pair; }\n\
                  float main() : SV_Target { return pair.high * global.high; }";
    let Some(project) = project(&format!("structs = ['c']\n{}", manifest("ps_5_1", "")), source) else { return };
    assert_eq!(project.summary("build")["executed"]["layout_probe"], 1);
    let listing = disassemble(&project.extract(""));
    assert!(listing.contains("CB0[0][2].y") && listing.contains("CB1[1][1].x"), "{listing}");
    let built = &project.reflection("a")["buffers"];
    assert_eq!(built[0]["members"][2]["members"][1]["offset"], 36);
    assert_eq!(built[1]["members"][0]["members"][1]["offset"], 16);
    assert!(project.text("build/buffers.kiln.h").contains("kiln_Block_SIZE 32u"));
    assert_eq!(*built, project.kiln("reflect --compiler fxc a.hlsl -T ps_5_1").json()["buffers"]);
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
        // In shader model 5.1 FXC crashes on a texture in a struct, and a register in `$Globals` can make it list
        // wrong offsets for other buffers.
        let has_textures = source.lines().any(|line| line.starts_with("struct") && line.contains("Texture2D"));
        let (profile, source) =
            if has_textures || index % 2 == 0 { ("cs_5_0", source) } else { ("cs_5_1", without_registers(&source)) };
        project.write("a.hlsl", &source);
        let operation = Operation::Compile { entry: "main", profile, bits: [bits, 0] };
        let output = ask_fxc(&project, &source, &[], &operation);
        if output.status >= 0 {
            trial.add(&project, profile, flags, &judge::of_listing(&disassemble(&output.object)));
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
        let before_alias = header.split(&format!(" kiln_Globals_{stage};")).next().unwrap();
        let name = before_alias.rsplit(' ').next().unwrap();
        assert!(header.contains(&format!("offsetof({name}, tint) == {})", 16 * row)), "{stage}: {header}");
    }
}

#[test]
fn each_shader_model_gives_the_layouts_of_its_own_forms() {
    let types = "struct Base { float2 uv; };\nstruct Light : Base { float3 color; };\n\
                 struct Frame { Light lights[2][3]; float gain; };\nStructuredBuffer<Light> dead;\n";
    // Shader model 4 has no names for its types, and 5.1 has arrays of constant buffers.
    for (profile, buffer, gain) in [
        ("ps_4_0", "cbuffer Block { Light lights[2][3]; float gain; }", "gain"),
        ("ps_5_1", "ConstantBuffer<Frame> frames[2];", "frames[1].gain"),
        ("ps_5_1", "TextureBuffer<Frame> frame;", "frame.gain"),
    ] {
        let source = format!("{types}{buffer}\nfloat4 main() : SV_Target {{ return {gain}; }}");
        let text = format!("structs = ['c']\n{}", manifest(profile, "args = ['/WX', '/Qstrip_reflect']"));
        let Some(project) = project(&text, &source) else { return };
        let summary = project.summary("build");
        assert!(lints(&summary).is_empty() && summary["executed"]["layout_probe"] == 1, "{summary}");
        let built = &project.reflection("a")["buffers"];
        assert_eq!(*built, project.kiln(&format!("reflect --compiler fxc a.hlsl -T {profile}")).json()["buffers"]);
        let lights = &built[0]["members"][0];
        assert_eq!((&lights["array_strides"], &lights["members"][0]["name"]), (&json!([96, 32]), &json!("Base")));
        assert!(project.text("build/buffers.kiln.h").contains("kiln_dead"));
        survives_damage(&reference(&project, profile, &[], 0));
    }
}
