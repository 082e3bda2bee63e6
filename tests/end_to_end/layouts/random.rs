//! Random structs in every kind of buffer.

use fastrand::Rng;

const SCALARS: [&str; 8] = ["float", "float", "float", "int", "uint", "bool", "double", "uint64_t"];
const STRUCTS: usize = 3;

pub struct Generator {
    pub rng: Rng,
    pub format: Format,
    pub has_16_bit_types: bool,
    pub has_bit_fields: bool,
    /// Whether it also writes what few shaders have, such as empty structs and textures in structs.
    pub has_odd_forms: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Dxil,
    Dxbc,
    Spirv,
}

/// What a list of members is inside.
#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Struct,
    /// A struct that only a `cbuffer` holds, and that may therefore hold resources.
    Material,
    Block,
    Globals,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    /// `structs` is how many it may use.
    fn type_name(&mut self, structs: usize) -> String {
        let narrow = if self.has_16_bit_types { ["float16_t", "uint16_t"] } else { ["min16float", "half"] };
        let scalar = if self.rng.u8(..5) == 0 { self.pick(&narrow) } else { self.pick(&SCALARS) };
        let scalar = match (self.format, scalar) {
            // FXC has no 64-bit integers, and takes no global of the type `half`.
            (Format::Dxbc, "uint64_t" | "half") => "min16int",
            _ => scalar,
        };
        match self.rng.u8(..10) {
            0..3 => scalar.into(),
            3..6 => format!("{scalar}{}", self.rng.u8(1..=4)),
            6..8 if structs > 0 => format!("S{}", self.rng.usize(..structs)),
            6 => "E".into(),
            _ => {
                // SPIR-V has only matrices of floats.
                let floats = ["float", "float", "double", narrow[0]];
                let scalar = if self.format == Format::Spirv { self.pick(&floats) } else { scalar };
                let order = self.pick(&["", "row_major ", "column_major "]);
                // Under Direct3D's rule for SPIR-V, DXC copies a buffer that has a matrix of one row or column, and
                // gets the bit fields of the copy wrong.
                let is_risky = self.format == Format::Spirv && self.has_bit_fields && self.has_odd_forms;
                let [rows, columns] = [(); 2].map(|()| self.rng.u8(1..=4).max(if is_risky { 2 } else { 1 }));
                format!("{order}{scalar}{rows}x{columns}")
            }
        }
    }

    /// One declaration, or nothing if the form that was drawn is not valid here.
    fn odd_member(&mut self, name: &str, holder: Holder) -> String {
        let is_variable = matches!(holder, Holder::Block | Holder::Globals);
        // Registers that are this far apart leave room for a vector.
        let row = 100 + 2 * self.rng.u32(..400);
        match self.rng.u8(..9) {
            0 => format!("Empty {name}; "),
            1 => format!("Rows {name}; "),
            2 if self.format != Format::Dxbc => {
                format!("Scaled<{}> {name}; ", self.pick(&["Rows", "float3x2", "float2"]))
            }
            3 if self.format == Format::Spirv => format!("row_major int2x3 {name}; "),
            3 | 4 if holder != Holder::Struct && self.format != Format::Spirv => {
                format!("Texture2D {name}{}; ", self.pick(&["", "[2]"]))
            }
            5 if is_variable => {
                let values = self.pick(&["1, 2", "1, 2, 3, 4", "float2(1, 2), { 3, -4 }, (float2)5"]);
                format!("{} {name}[] = {{ {values} }}; ", self.pick(&["float", "float2"]))
            }
            6 if is_variable => format!("float2 {name} : register(c{row}); "),
            7 if holder == Holder::Globals => {
                let [first, second] = [self.pick(&["vs, ", "cs, "]), self.pick(&["ps, ", "gs, "])];
                format!("float3 {name} : register({first}c{row}) : register({second}c{}); ", row + 1)
            }
            8 if !self.has_16_bit_types => format!("min16float {name}[2]; "),
            _ => String::new(),
        }
    }

    fn members(&mut self, prefix: &str, structs: usize, holder: Holder) -> String {
        let mut text = String::new();
        for index in 0..self.rng.usize(1..6) {
            if holder == Holder::Struct && self.has_bit_fields && self.rng.u8(..8) == 0 {
                for bit in 0..self.rng.usize(1..4) {
                    let ty = self.pick(&["uint", "uint", "int"]);
                    text += &format!("{ty} {prefix}{index}_{bit} : {}; ", self.rng.u8(1..20));
                }
            }
            let dimensions = self.pick(&["", "", "", "", "[1]", "[2]", "[3]", "[2][3]"]);
            let ty = self.type_name(structs);
            // For SPIR-V, DXC 1.8 gives no stride to a matrix in an array of arrays, and so confirms no layout.
            let lacks_stride = self.format == Format::Spirv && dimensions == "[2][3]" && ty.contains('x');
            text += &format!("{ty} {prefix}{index}{}; ", if lacks_stride { "[3]" } else { dimensions });
            if self.has_odd_forms && self.rng.u8(..3) == 0 {
                text += &self.odd_member(&format!("{prefix}{index}_odd"), holder);
            }
        }
        text
    }

    fn types(&mut self) -> String {
        let mut text =
            String::from(if self.format == Format::Dxbc { "typedef int E;\n" } else { "enum E { First };\n" });
        if self.has_odd_forms {
            text += self.pick(&["", "", "#pragma pack_matrix(row_major)\n", "#pragma pack_matrix(column_major)\n"]);
            text += "struct Empty {};\ntypedef row_major float2x4 Rows;\n";
            if self.format != Format::Dxbc {
                text += "template <typename V> struct Scaled { V value; float scale; };\n";
            }
        }
        for index in 0..STRUCTS {
            let base = if index > 0 && self.rng.u8(..5) == 0 { " : S0" } else { "" };
            let members = self.members(&format!("s{index}_"), index, Holder::Struct);
            text += &format!("struct S{index}{base} {{ {members}}};\n");
        }
        text + &format!("struct T {{ {}float last; }};\n", self.members("t", STRUCTS, Holder::Struct))
    }

    /// A compute shader that uses each of its buffers, unless `DEAD` is defined.
    pub fn shader(&mut self) -> String {
        let mut text = self.types();
        let mut used = vec!["loose", "global", "early.x", "constant.last", "structured[0].last", "pushed.last"];
        text += &format!("cbuffer Loose {{ {}float loose; }}\n", self.members("c", STRUCTS, Holder::Block));
        // DXC 1.8 moves a push constant into `$Globals`, so no shader has both.
        if self.format == Format::Spirv && self.rng.bool() {
            text += "[[vk::push_constant]] T pushed; static float global;\n";
        } else {
            let members = self.members("g", STRUCTS, Holder::Globals);
            let row = self.rng.u8(..3);
            text += &format!("static T pushed; {members}float global; float4 fixed : register(c{row});\n");
        }
        // For SPIR-V, DXC wants the offsets in ascending order.
        let (early, late) = ("float3 early : packoffset(c0.y);", "float2 late : packoffset(c2.z);");
        let [first, second] = if self.format == Format::Spirv { [early, late] } else { [late, early] };
        text += &format!("cbuffer Packed {{ {first} {second} }}\n");
        if self.has_odd_forms {
            text += &format!("struct Material {{ {}}};\n", self.members("m", 1, Holder::Material));
            text += "cbuffer Draw { float before; Material material; float after; }\n";
            text += &format!("tbuffer Table {{ {}float tabled; }}\n", self.members("b", 1, Holder::Block));
            used.extend(["after", "tabled"]);
        }
        // FXC has `ConstantBuffer<T>` only from shader model 5.1 on.
        text += if self.format == Format::Dxbc {
            "cbuffer Whole { T constant; }\n"
        } else {
            "ConstantBuffer<T> constant; "
        };
        text += "StructuredBuffer<T> structured; RWStructuredBuffer<float3> result;\n";
        text + &format!(
            "[numthreads(1, 1, 1)] void main() {{\n#ifndef DEAD\nresult[0] = {};\n#endif\n}}\n",
            used.join(" + ")
        )
    }
}
