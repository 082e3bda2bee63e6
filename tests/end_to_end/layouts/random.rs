//! Random structs in every kind of buffer.

use fastrand::Rng;

const SCALARS: [&str; 8] = ["float", "float", "float", "int", "uint", "bool", "double", "uint64_t"];

pub struct Generator {
    pub rng: Rng,
    pub is_vulkan: bool,
    pub has_16_bit_types: bool,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    /// `structs` is how many it may use.
    fn type_name(&mut self, structs: usize) -> String {
        let narrow = if self.has_16_bit_types { ["float16_t", "uint16_t"] } else { ["min16float", "half"] };
        let scalar = if self.rng.u8(..5) == 0 { self.pick(&narrow) } else { self.pick(&SCALARS) };
        match self.rng.u8(..10) {
            0..3 => scalar.into(),
            3..6 => format!("{scalar}{}", self.rng.u8(1..=4)),
            6..8 if structs > 0 => format!("S{}", self.rng.usize(..structs)),
            6 => "E".into(),
            _ => {
                // SPIR-V has only matrices of floats.
                let scalar = if self.is_vulkan { self.pick(&["float", "float", "double", narrow[0]]) } else { scalar };
                let order = self.pick(&["", "row_major ", "column_major "]);
                format!("{order}{scalar}{}x{}", self.rng.u8(1..=4), self.rng.u8(1..=4))
            }
        }
    }

    fn members(&mut self, prefix: &str, structs: usize, has_bit_fields: bool) -> String {
        let mut text = String::new();
        for index in 0..self.rng.usize(1..6) {
            if has_bit_fields && self.rng.u8(..8) == 0 {
                for bit in 0..self.rng.usize(1..4) {
                    text += &format!(
                        "{} {prefix}{index}_{bit} : {}; ",
                        self.pick(&["uint", "uint", "int"]),
                        self.rng.u8(1..20)
                    );
                }
            }
            let dimensions = self.pick(&["", "", "", "", "[1]", "[2]", "[3]", "[2][3]"]);
            text += &format!("{} {prefix}{index}{dimensions}; ", self.type_name(structs));
        }
        text
    }

    /// A compute shader that uses each of its buffers.
    pub fn shader(&mut self) -> String {
        const STRUCTS: usize = 3;
        let mut text = String::from("enum E { First };\n");
        for index in 0..STRUCTS {
            let base = if index > 0 && self.rng.u8(..5) == 0 { " : S0" } else { "" };
            text += &format!("struct S{index}{base} {{ {}}};\n", self.members(&format!("s{index}_"), index, true));
        }
        text += &format!("struct T {{ {}float last; }};\n", self.members("t", STRUCTS, true));
        text += &format!("cbuffer Loose {{ {}float loose; }}\n", self.members("c", STRUCTS, false));
        // DXC 1.8 moves a push constant into `$Globals`, so no shader has both.
        let is_pushed = self.is_vulkan && self.rng.bool();
        if is_pushed {
            text += "[[vk::push_constant]] T pushed; static float global;\n";
        } else {
            let (members, row) = (self.members("g", STRUCTS, false), self.rng.u8(..3));
            text += &format!("static T pushed; {members}float global; float4 fixed : register(c{row});\n");
        }
        // For SPIR-V, DXC wants the offsets in ascending order.
        let (early, late) = ("float3 early : packoffset(c0.y);", "float2 late : packoffset(c2.z);");
        let [first, second] = if self.is_vulkan { [early, late] } else { [late, early] };
        text += &format!("cbuffer Packed {{ {first} {second} }}\n");
        text += "ConstantBuffer<T> constant; StructuredBuffer<T> structured; RWStructuredBuffer<float3> result;\n";
        text + "[numthreads(1, 1, 1)] void main() {\n\
                result[0] = loose + global + early + constant.last + structured[0].last + pushed.last;\n}\n"
    }
}
