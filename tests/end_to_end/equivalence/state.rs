//! A small project with knobs, each of which stands for one kind of edit.

use std::collections::BTreeMap;

/// What can be edited, and how many values each has. The first values make a project without errors.
pub const KNOBS: [(&str, u8); 39] = [
    ("body", 4),
    ("feature", 3),
    ("dead", 3),
    ("blank lines", 3),
    ("comment", 3),
    ("line number", 3),
    ("uncalled", 4),
    ("calls dead", 2),
    ("other branch", 3),
    ("macro", 3),
    ("condition", 3),
    ("header", 3),
    ("shadow on path", 3),
    ("shadow beside", 3),
    ("includes extra", 2),
    ("optional", 3),
    ("mistake", 5),
    ("axes", 9),
    ("define", 3),
    ("flags", 7),
    ("slice", 2),
    ("loose", 2),
    ("vertex shader", 2),
    ("targets", 2),
    ("lints", 3),
    ("compiler", 3),
    ("symbols", 3),
    ("pack", 3),
    ("structs", 2),
    ("layout", 3),
    ("twin", 3),
    ("unread member", 3),
    ("root signature", 3),
    ("fragments", 3),
    ("has mounts", 2),
    ("mount", 3),
    ("mounted header", 3),
    ("steps", 4),
    ("step input", 3),
];

/// This many of the first files make up the manifest, and so cannot stand in memory.
pub const MANIFEST_FILES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct State(pub BTreeMap<&'static str, u8>);

impl State {
    pub fn get(&self, knob: &str) -> u8 {
        self.0.get(knob).copied().unwrap_or(0)
    }

    fn pick(&self, knob: &str, texts: &[&'static str]) -> &'static str {
        texts.get(usize::from(self.get(knob))).unwrap_or(&texts[0])
    }

    /// Each file's text, or None where there is to be no file.
    pub fn files(&self) -> [(&'static str, Option<String>); 12] {
        let header = |value: u8| {
            let (dead, feature) = (self.get("dead"), self.get("feature"));
            let uncalled = [
                "",
                "float spare() { return SCALE; }\n",
                "float tint(float v) { return v; }\n",
                "float spare() { return __COUNTER__; }\n",
            ];
            // The header draws a warning from the compiler where `feature` is a function.
            format!(
                "{}#pragma once\n#define SCALE {}\nTexture2D<float4> map : register(t0);\n{}\
                 float dead() {{ return {dead}; }}\nfloat4 tint(float4 v) {{ return v + {value} + __COUNTER__; }}\n\
                 #if {}\nfloat4 feature(float4 v) {{ float2 cut = v; return {} * map[uint2({feature}, cut.x)]; }}\n\
                 #else\n#define feature(v) (v + {}{})\n#endif\n",
                self.pick("comment", &["", "// moved\n", "/* moved\n twice */\n"]),
                self.get("macro") + 2,
                self.pick("uncalled", &uncalled),
                self.pick("condition", &["A", "B", "A && B"]),
                self.pick("line number", &["v", "v * __LINE__", "v * absent"]),
                self.get("other branch"),
                self.pick("calls dead", &["", " + dead()"]),
            )
        };
        let present = |knob| Some(self.get(knob)).filter(|&value| value > 0);
        [
            ("kiln.toml", Some(self.manifest())),
            ("second/part.toml", Some(self.fragment())),
            ("second/twin.txt", Some(self.twin(if self.get("fragments") == 0 { "../a.hlsl" } else { "a.hlsl" }))),
            (
                "second/lib.h",
                Some(format!("#pragma once\nstatic const float mounted = {};\n", self.get("mounted header"))),
            ),
            ("first/lib.h", Some("#include \"../second/lib.h\"\n#define mounted (mounted + 5)\n".into())),
            ("tail.txt", Some(self.get("step input").to_string())),
            ("a.hlsl", Some(self.shader())),
            ("second/common.h", Some(self.get("header")).filter(|&value| value < 2).map(header)),
            ("first/common.h", present("shadow on path").map(|value| header(value + 4))),
            ("common.h", present("shadow beside").map(|value| header(value + 6))),
            ("second/extra.h", Some("#include \"common.h\"\n#undef SCALE\n#define SCALE 9\n".into())),
            ("first/optional.h", present("optional").map(|value| format!("#define BIAS {value}\n"))),
        ]
    }

    fn shader(&self) -> String {
        let mistakes = ["", "v += missing;", "v += map[uint2(1, 1)] + twin[uint2(1, 1)];", "\n#error not this one\n"];
        format!(
            "{}#include \"{}lib.h\"\n#include \"common.h\"\n{}#if __has_include(<optional.h>)\n#include <optional.h>\n#else\n#define BIAS 0\n#endif\n\
             Texture2D<float4> twin : register(t0);\ncbuffer Frame : register(b0) {{ {} float gain; {} }};\n\
             #define ROOT \"CBV(b0), DescriptorTable(SRV(t0)){}\"\n\
             void vertex(out float4 v : {}, out float4 p : SV_Position) {{ v = SCALE; p = 1; }}\n\
             float4 main(float4 v : COLOR) : SV_Target {{\n#if A\n{}\n#else\nfloat2 warned = v; v += warned.x;\n#endif\n\
             return feature(tint(v)) * SCALE * gain + BIAS + LEVEL + mounted + {};\n}}\n",
            "\n".repeat(self.get("blank lines").into()),
            self.pick("has mounts", &["/Lib/", ""]),
            self.pick("includes extra", &["", "#include \"extra.h\"\n"]),
            self.pick("layout", &["", "float3 moved;", "\n#if A\nfloat2 moved;\n#endif\n"]),
            self.pick("unread member", &["", "float2 added;", "\n#if B\nfloat added;\n#endif\n"]),
            self.pick("root signature", &["", ", CBV(b1)", ", UAV(u0)"]),
            if self.get("mistake") == 4 { "OTHER" } else { "COLOR" },
            self.pick("mistake", &mistakes),
            self.get("body"),
        )
    }

    fn vertex(&self, file: &str) -> String {
        let text = "[[shader]]\nname = 'v'\nfile = 'FILE'\nentry = 'vertex'\nprofile = 'vs_6_0'\n[[pipeline]]\nstages = ['v', 'p']\n";
        self.pick("vertex shader", &[text, ""]).replace("FILE", file)
    }

    /// This shader has the code of the first, and so shares its PDBs. A generator prints it.
    fn twin(&self, file: &str) -> String {
        let text = "[[shader]]\nname = 'q'\nfile = 'FILE'\nprofile = 'ps_6_0'\ndefines = { A = 1, B = 1 }\n";
        self.pick("twin", &["", text, text])
            .replace("FILE", file)
            .replace("B = 1", self.pick("twin", &["B = 1", "B = 1", "B = 0"]))
    }

    fn fragment(&self) -> String {
        self.vertex("../a.hlsl") + &if self.get("fragments") == 0 { generator("twin.txt") } else { String::new() }
    }

    /// The last step is always named `last`. One kind of it refuses about half of its inputs.
    fn targets(&self) -> String {
        let step = |name: &str, command: &str| {
            format!("[[target.step]]\nname = '{name}'\ncommand = [{command}]\ninputs = ['tail.txt']\n")
        };
        let append = "'cat', '{input}', 'tail.txt'";
        let steps = match self.get("steps") {
            0 => step("last", append),
            1 => String::new(),
            2 => step("first", append) + &step("last", "'cksum'"),
            _ => step("last", "'sh', '-c', 'cat $0 tail.txt | cksum | grep \"[02468] \"', '{input}'"),
        };
        match (self.get("targets"), steps.is_empty()) {
            (0, true) => String::new(),
            (0, false) => format!("[[target]]\nname = 'd3d'\n{steps}"),
            _ => format!("[[target]]\nname = 'd3d'\n{steps}[[target]]\nname = 'vk'\nargs = ['-spirv']"),
        }
    }

    fn manifest(&self) -> String {
        let axes = [
            "axes = { A = [0, 1], B = [0, 1] }",
            "axes = { B = [1, 0], A = [1, 0] }",
            "axes = { A = [0, 1], B = [0, 1] }\nwhere = \"A != B\"",
            "axes = { A = [0, 1], UNREAD = [1, 2, 3] }",
            "axes = { A = [1], B = [\"undefined\", 1] }",
            "permutations = [{ A = 1 }, { A = 0 }]",
            "permutations = [{ A = 1, B = 1 }, { A = 0 }, { A = 1 }]",
            "permutations = [{ A = 0, B = 1 }, { A = 1, B = 1 }, { A = 1 }]",
            "axes = { choice = { one-of = ['undefined', 'A', 'B'] } }",
        ];
        let mounts = self.pick("mount", &["Lib = 'second'", "Lib = 'first'", "'/lib' = 'first', Unused = 'second'"]);
        let (imports, tables) = match self.get("fragments") {
            0 => ("'second/*.toml'", String::new()),
            1 => ("'second/part.toml'", generator("second/twin.txt")),
            _ => ("", generator("second/twin.txt") + &self.vertex("a.hlsl")),
        };
        format!(
            "import = [{imports}]\nmounts = {{ {} }}\ninclude = [\"first\", \"second\"]\ndefines = {{ LEVEL = {} }}\nargs = [{}]\nslice = {}\nloose = {}\n\
             symbols = {}\npack = {}\nstructs = [{}]\n\
             [[shader]]\nname = \"p\"\nfile = \"a.hlsl\"\nprofile = \"ps_6_0\"\n{}\n{tables}\n{}\n[lints]\n{}\n",
            self.pick("has mounts", &[mounts, ""]),
            self.get("define"),
            self.pick(
                "flags",
                &[
                    "",
                    "'-Od'",
                    "'-WX'",
                    "'-Zi', '-Qembed_debug'",
                    "'-HV', '2018'",
                    "'-Qstrip_reflect'",
                    "'-Qstrip_reflect', '-rootsig-define', 'ROOT'"
                ]
            ),
            self.get("slice") != 1,
            self.get("loose") == 1,
            self.pick("symbols", &["false", "true", "'symbols'"]),
            self.pick("pack", &["true", "'zstd'", "false"]),
            self.pick("structs", &["'c', 'rust'", ""]),
            self.pick("axes", &axes),
            self.targets(),
            self.pick("lints", &["compiler-warning = 'allow'", "compiler-warning = 'deny'", ""]),
        )
    }
}

fn generator(file: &str) -> String {
    format!("[[generator]]\ncommand = ['sh', '-c', 'cat {file}']\ninputs = ['{file}*']\n")
}
