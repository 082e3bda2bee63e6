//! The projects that the benchmark makes up.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

use crate::workload::Workload;

const MAD: &str = "#define MAD(a, b, c) ((a) * (b) + (c))\n";
const LIBRARY_HEADERS: usize = 8;
const LIBRARY_FUNCTIONS: usize = 25;
const TREE_FUNCTIONS: usize = 44;

fn each(numbers: Range<usize>, text: impl FnMut(usize) -> String) -> String {
    numbers.map(text).collect()
}

/// Axes with the values 0 and 1, as a manifest has them.
pub fn switches(names: impl Iterator<Item = String>) -> String {
    format!("axes = {{ {} }}\n", Vec::from_iter(names.map(|name| name + " = [0, 1]")).join(", "))
}

/// Three steps, each through an intrinsic or through a function of the library's first `headers`.
fn function(name: &str, headers: usize, random: &mut Rng) -> String {
    let steps = each(0..3, |_| {
        let call = if headers > 0 && random.u8(..10) < 3 {
            format!("lib{}_{}(v.yzwx, k)", random.usize(..headers), random.usize(..LIBRARY_FUNCTIONS))
        } else {
            format!("{}(v)", random.choice(["sin", "frac", "saturate"]).unwrap())
        };
        format!("    v = MAD({call}, {:.3}, v * k);\n", random.f32())
    });
    format!("float4 {name}(float4 v, float k) {{\n{steps}    return v;\n}}\n")
}

/// A pixel shader in which each axis brings a texture and a function, and every fourth a varying. All its permutations
/// differ.
pub fn uber(project: &Workload, axes: usize) {
    let random = &mut Rng::with_seed(1);
    for header in 0..LIBRARY_HEADERS {
        let start = header.checked_sub(1).map_or(MAD.into(), |earlier| format!("#include \"lib{earlier}.hlsli\"\n"));
        let functions = each(0..LIBRARY_FUNCTIONS, |index| function(&format!("lib{header}_{index}"), header, random));
        project.write(&format!("lib{header}.hlsli"), format!("#pragma once\n{start}{functions}"));
    }
    let (mut features, mut fields, mut steps) = (String::new(), String::new(), String::new());
    for axis in 0..axes {
        let add = |text: &mut String, lines: &str| write!(text, "#if FEATURE_{axis}\n{lines}#endif\n").unwrap();
        let function = function(&format!("feature{axis}"), LIBRARY_HEADERS, random);
        add(&mut features, &format!("Texture2D<float4> map{axis} : register(t{axis});\n{function}"));
        let mut weight = "uv".to_owned();
        if axis % 4 == 0 {
            weight = format!("extra{axis}");
            add(&mut fields, &format!("    float{} {weight} : EXTRA{axis};\n", 1 + axis / 4 % 3));
        }
        let sample = format!("map{axis}.Sample(linearSampler, input.uv)");
        add(&mut steps, &format!("    color += feature{axis}({sample}, input.{weight}.x);\n"));
    }
    let (last, sampler) = (LIBRARY_HEADERS - 1, "SamplerState linearSampler : register(s0);");
    project.write("features.hlsli", format!("#pragma once\n#include \"lib{last}.hlsli\"\n{sampler}\n{features}"));
    let main = format!(
        "#include \"features.hlsli\"\n\
         struct Varyings {{\n    float4 position : SV_Position;\n    float2 uv : TEXCOORD0;\n{fields}}};\n\
         [RootSignature(\"DescriptorTable(SRV(t0, numDescriptors = {axes})), StaticSampler(s0)\")]\n\
         float4 main(Varyings input) : SV_Target {{\n    float4 color = 0;\n{steps}    return color;\n}}\n"
    );
    project.write("uber.hlsl", main);
    let axes = switches((0..axes).map(|axis| format!("FEATURE_{axis}")));
    let shader = "file = \"uber.hlsl\"\nprofile = \"ps_6_2\"\nargs = [\"-enable-16bit-types\"]";
    project.write("kiln.toml", format!("[[shader]]\n{shader}\n{axes}"));
}

/// A binary tree of headers of about 10 KB, and `common.hlsli`, which includes them all.
fn header_tree(project: &Workload, count: usize) {
    let mut random = Rng::with_seed(1);
    let include = |header| format!("#include \"lib{header}.hlsli\"\n");
    for header in 0..count {
        let start = if header == 0 { MAD.into() } else { include(header / 2) };
        let register = format!("b{}, space{}", header % 14, header / 14);
        let buffer = format!("cbuffer Buffer{header} : register({register}) {{ float4 scale{header}; }}\n");
        let functions = each(0..TREE_FUNCTIONS, |index| {
            let step = |_| format!("    v = MAD(sin(v), {:.3}, v * k); // a remark about this step\n", random.f32());
            format!("float4 lib{header}_{index}(float4 v, float k) {{\n{}    return v;\n}}\n", each(0..3, step))
        });
        project.write(&format!("include/lib{header}.hlsli"), format!("#pragma once\n{start}{buffer}{functions}"));
    }
    project.write("include/common.hlsli", each(0..count, include));
}

/// Writes a shader on the header tree, and returns its table for the manifest.
fn small_shader(project: &Workload, file: &str, body: &str) -> String {
    let main = format!("float4 main(float4 v : V) : SV_Target {{\n{body}    return v;\n}}\n");
    project.write(file, format!("#include \"common.hlsli\"\n{main}"));
    format!("[[shader]]\nfile = \"{file}\"\nprofile = \"ps_6_0\"\n")
}

/// Small shaders, each in a folder of its own, on 25 shared headers.
pub fn folders(project: &Workload, shaders: usize) {
    header_tree(project, 25);
    let tables = each(0..shaders, |index| {
        let body = format!("    v = lib{}_{}(v, {index}.5);\n", index % 25, index % TREE_FUNCTIONS);
        small_shader(project, &format!("materials/m{index}/m{index}.hlsl"), &body)
    });
    project.write("kiln.toml", format!("include = [\"include\"]\n{tables}"));
}

/// One shader with 256 permutations on many headers.
pub fn tree(project: &Workload, headers: usize) {
    header_tree(project, headers);
    let body = each(0..8, |axis| format!("#if F{axis}\n    v = lib{axis}_1(v, 1);\n#endif\n"));
    let (table, axes) = (small_shader(project, "tree.hlsl", &body), switches((0..8).map(|axis| format!("F{axis}"))));
    project.write("kiln.toml", format!("include = [\"include\"]\n{table}{axes}"));
}
