//! The generated structs compile, and what a program puts into them is what a shader reads.

use super::{generators, gpu};
use crate::loading::run_c;
use crate::support::{Scratch, lavapipe, manifest, program};

const DECLARATIONS: &str = "\
struct Light { float3 position; float radius[2]; uint kind : 3; uint shadow : 5; };
cbuffer Frame : register(b2, space1) {
    float time; float3 wind; float weights[2]; float after; float2x3 warp; row_major float2x3 rows; double precise_;
    Light lights[2]; float type;
}
struct Vertex { float3 position; float3 normal; float2 uv[2]; int index; };
StructuredBuffer<Vertex> vertices : register(t1);
struct Push { uint count; float3 offset; float2 scale; };
[[vk::push_constant]] Push push;
RWStructuredBuffer<float> copied : register(u3);
";

/// Each scalar as the shader names it, and as the host does under Vulkan's own rules, Direct3D's, and the scalar rule.
/// An empty name is the one before it.
const MEMBERS: [[&str; 4]; 18] = [
    ["time", "frame.time", "", ""],
    ["wind.z", "frame.wind[2]", "", ""],
    ["weights[0]", "frame.weights[0].value", "", "frame.weights[0]"],
    ["weights[1]", "frame.weights[1].value", "frame.weights_last", "frame.weights[1]"],
    ["after", "frame.after", "", ""],
    ["warp._m10", "frame.warp[0].value[1]", "", "frame.warp[0][1]"],
    ["warp._m02", "frame.warp[2].value[0]", "", "frame.warp[2][0]"],
    ["rows._m12", "frame.rows[1].value[2]", "", "frame.rows[1][2]"],
    ["precise_", "frame.precise_", "", ""],
    ["lights[0].position.y", "frame.lights[0].position[1]", "", ""],
    [
        "lights[0].radius[1]",
        "frame.lights[0].radius[1].value",
        "frame.lights[0].radius_last",
        "frame.lights[0].radius[1]",
    ],
    [
        "lights[1].position.x",
        "frame.lights[1].position[0]",
        "frame.lights_last.position[0]",
        "frame.lights[1].position[0]",
    ],
    ["type", "frame.type_", "", ""],
    ["vertices[0].normal.x", "vertex[0].normal[0]", "", ""],
    ["vertices[1].uv[1].y", "vertex[1].uv[1][1]", "", ""],
    ["vertices[1].index", "vertex[1].index", "", ""],
    ["push.offset.y", "pushed.offset[1]", "", ""],
    ["push.scale.y", "pushed.scale[1]", "", ""],
];

fn cpp_program(members: &[&str]) -> String {
    let statements: String = members.iter().zip(1..).map(|(name, value)| format!("{name} = {value};\n")).collect();
    format!(
        r#"#include <cstdio>
        #include "build/buffers.kiln.hpp"
        template <typename T> void save(const char *name, const T &value) {{
            std::FILE *file = std::fopen(name, "wb");
            std::fwrite(&value, sizeof value, 1, file);
            std::fclose(file);
        }}
        int main() {{
            kiln::Frame frame = {{}}; kiln::vertices vertex[2] = {{}}; kiln::push pushed = {{}};
            {statements}
            frame.lights[0].kind_bits = 19 << kiln::Frame_lights_SHIFT_shadow;
            save("Frame", frame); save("vertices", vertex); save("push", pushed);
        }}"#
    )
}

fn rust_program(members: &[&str]) -> String {
    let statements: String = members.iter().zip(1..).map(|(name, value)| format!("{name} = {value} as _;\n")).collect();
    format!(
        r#"include!("build/buffers.kiln.rs");
        fn save<T>(name: &str, value: &T) {{
            let bytes = unsafe {{ std::slice::from_raw_parts((value as *const T).cast::<u8>(), size_of::<T>()) }};
            std::fs::write(name, bytes).unwrap();
        }}
        fn main() {{
            let (mut frame, mut vertex, mut pushed) = (Frame::ZERO, [vertices::ZERO; 2], push::ZERO);
            {statements}
            frame.lights[0].kind_bits = 19 << Frame_lights::SHIFT_shadow;
            save("Frame", &frame); save("vertices", &vertex); save("push", &pushed);
        }}"#
    )
}

#[test]
fn a_shader_reads_back_what_cpp_and_rust_wrote() {
    let (Some(driver), Some(cpp), Some(rustc)) = (lavapipe(), program("c++"), program("rustc")) else { return };
    let read = MEMBERS.iter().map(|names| names[0]).chain(["lights[0].shadow"]);
    let copies: String = read.enumerate().map(|(index, name)| format!("copied[{index}] = float({name});\n")).collect();
    let source = format!("{DECLARATIONS}[numthreads(1, 1, 1)] void main() {{\n{copies}}}\n");
    for (rule, column) in
        [("", 1), ("'-fvk-use-gl-layout'", 1), ("'-fvk-use-dx-layout'", 2), ("'-fvk-use-scalar-layout'", 3)]
    {
        let shader = manifest("cs_6_0", &format!("args = ['-spirv', '-HV', '2021', {rule}]"));
        let files = [("kiln.toml", &*format!("structs = ['c++', 'rust']\n{shader}")), ("a.hlsl", &source)];
        let Some(project) = Scratch::with_dxc(&files) else { return };
        project.summary("build");
        let members = MEMBERS.map(|names| *names[..=column].iter().rfind(|name| !name.is_empty()).unwrap());
        project.write("main.cpp", cpp_program(&members));
        project.write("main.rs", rust_program(&members));
        for (compiler, arguments) in
            [(&cpp, "-std=c++11 -Wall -Wextra -Werror main.cpp"), (&rustc, "--edition 2021 -Dwarnings main.rs")]
        {
            project.run(compiler, &format!("{arguments} -o fill")).succeeds();
            project.run(project.root.join("fill"), "").succeeds();
            let mut contents: gpu::Contents =
                ["Frame", "vertices", "push"].map(|name| (name.into(), project.read(name))).into();
            contents.insert("copied".into(), vec![0; 4 * 19]);
            let after = gpu::run(&driver, &project.extract(""), &project.reflection("a"), &contents);
            let copied: Vec<u8> =
                after["copied"].as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes) as u8).collect();
            assert_eq!(copied, Vec::from_iter(1..=19), "{rule} {arguments}");
        }
    }
}

/// The files assert each offset and size, so it is enough that they compile.
#[test]
fn the_structs_of_random_buffers_compile_in_each_language() {
    let (Some(cpp), Some(rustc), Some(project)) = (program("c++"), program("rustc"), Scratch::with_dxc(&[])) else {
        return;
    };
    let mut text = String::from("structs = ['c', 'c++', 'rust']\n");
    for (index, (flags, mut generator)) in generators(2).enumerate() {
        let args: Vec<&str> = flags.split_whitespace().chain(["-Vd"]).collect();
        let variants: String =
            (0..4).map(|value| format!("#if V == {value}\n{}#endif\n", generator.shader())).collect();
        project.write(&format!("s{index}.hlsl"), variants);
        text += &format!(
            "[[shader]]\nfile = 's{index}.hlsl'\nprofile = 'cs_6_2'\nargs = {args:?}\naxes = {{ V = [0, 1, 2, 3] }}\n"
        );
    }
    project.write("kiln.toml", text);
    project.summary("build --shader s0 --where V==0");
    assert!(project.text("build/buffers.kiln.h").contains("/* When V=3 */\ntypedef kiln_Loose_"));
    assert!(project.text("build/buffers.kiln.h").contains(" kiln_Loose_s11_4;"));
    assert!(run_c(&project, "#include \"build/buffers.kiln.h\"\nint main(void) { (void)load; return 0; }\n"));
    project
        .run(cpp, "-std=c++11 -Wall -Wextra -pedantic -Werror -fsyntax-only -x c++ build/buffers.kiln.hpp")
        .succeeds();
    project
        .run(
            rustc,
            "--edition 2021 --crate-type lib --crate-name buffers --emit metadata -Dwarnings build/buffers.kiln.rs",
        )
        .succeeds();
}
