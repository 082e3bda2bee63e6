//! Makes a random pixel shader for trimming: buffers of nested structs with methods, of which the code reads a few members
//! in ways that do and do not depend on the others. DXC and FXC both accept what is made for them.

use fastrand::Rng;

use super::generator::Program;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Dxil,
    Spirv,
    #[cfg_attr(not(windows), allow(dead_code, reason = "FXC runs only on Windows"))]
    Dxbc,
}

/// Each with what makes a number of it.
#[rustfmt::skip]
const NUMBERS: [(&str, &str); 19] = [
    ("float", ""), ("float", ""), ("uint", ""), ("int", ""), ("bool", ""), ("float2", ".y"), ("float3", ".z"), ("float3", ".x"),
    ("float4", ".w"), ("uint2", ".x"), ("int4", ".y"), ("float1", ".x"), ("float4x4", "._m12"), ("row_major float3x4", "._m23"),
    ("column_major float3x2", "._m21"), ("float2x3", "[1][2]"), ("row_major float4x4", "[which][1]"),
    ("float3x3", "[2][which]"), ("float4", "[which]"),
];
/// No buffer with one of these is padded.
const ODD_NUMBERS: [(&str, &str); 2] = [("min16float", ""), ("float1x3", "._m02")];

/// What is done with the struct `VALUE`, whose type is `TYPE`. `READ` makes a number of such a struct.
const USES_OF_STRUCTS: [&str; 18] = [
    "{ TYPE copy = VALUE; x += copyREAD; }",
    "{ TYPE copy; copy = VALUE; if (x > 3) copy = (TYPE)0; x += copyREAD; }",
    "{ TYPE copy = VALUE; if (x > 3) copyREAD = 1; x += copyREAD; }",
    "x += take_TYPE(VALUE);",
    "x += same_TYPE(VALUE)READ;",
    "{ TYPE copy; fill_TYPE(VALUE, copy); x += copyREAD; }",
    "x += VALUE.get();",
    "x += VALUE.get(x);",
    "x += VALUE.get((int)i);",
    "x += VALUE.get(x * 2, i);",
    "x += choose(VALUE);",
    "x += choose(VALUE, x + 1);",
    "x += (float)VALUE;",
    "{ Holder_TYPE holder = { x, VALUE }; x += holder.innerREAD; }",
    "{ TYPE two[2]; two[0] = VALUE; two[1] = (TYPE)1; x += two[i & 1]READ; }",
    "{ kept_TYPE = VALUE; x += kept_TYPEREAD; }",
    "x += list_TYPE[i]READ;",
    "x += ((TYPE)x)READ;",
];
const USES_FOR_DXC: [&str; 4] = [
    "x += sizeof(TYPE);",
    "{ TYPE copy = VALUE; x += sizeof(copy); }",
    "x += first(VALUE);",
    "x += scaled_TYPE(x, VALUE);",
];
/// `NUMBER` is a member of a buffer.
const USES_OF_NUMBERS: [&str; 14] = [
    "x += NUMBER;",
    "x = (x * NUMBER);",
    "if (x > .50) x -= NUMBER; else x *= 1.250F;",
    "if (x < 2.) if (i > 1) x += NUMBER;",
    "for (uint k$ = 0; k$ < (i & 3); k$++) x += NUMBER;",
    "x += choose((float)NUMBER);",
    "x += choose((int)NUMBER) + choose(i);",
    "x += choose(float2(x, NUMBER));",
    "x += choose(x * 2.0f - (float)NUMBER) + choose(1.5f);",
    "x += choose(choose((min16float)NUMBER)) + choose(choose(i) * x);",
    "x += choose(x * (float)NUMBER, 1.0);",
    "float unread$ = NUMBER;",
    "float4 unread$ = image.SampleLevel(filter, x, NUMBER);",
    "x += image.SampleLevel(filter, x, NUMBER).x;",
];

const SURROUNDINGS: [&str; 5] = [
    "STATEMENT",
    "STATEMENT",
    "STATEMENT",
    "if (x < $) { STATEMENT }",
    "for (uint n$ = 0; n$ < i; n$++) { STATEMENT }",
];

const PRELUDE: &str = "\
static uint which;
float choose(float a) { return a * 3; }
float choose(int a) { return a * 5; }
min16float choose(min16float a) { return a * 9; }
float choose(uint a) { return a * 7; }
float choose(float2 a) { return a.x * a.y; }
float choose(float a, float b, float c = 2) { return a * b - c; }
";

#[derive(Clone)]
struct Member {
    name: String,
    ty: Type,
    length: Option<u32>,
}

#[derive(Clone, Copy)]
enum Type {
    Number(&'static str, &'static str),
    Struct(usize),
}

struct Maker {
    random: Rng,
    format: Format,
    structs: Vec<Vec<Member>>,
    text: String,
    /// The register that the next resource gets, if it gets one.
    register: u32,
    /// How many resources in a hundred have a register.
    stated_percent: u32,
}

pub fn generate(seed: u64, number: u64, format: Format) -> Program {
    let mut random = Rng::with_seed(seed << 32 | number);
    let (profile, flags) = profile_and_flags(format, &mut random);
    let stated_percent = if random.bool() { 100 } else { 50 };
    let mut maker = Maker { random, format, structs: Vec::new(), text: PRELUDE.into(), register: 0, stated_percent };
    if format != Format::Dxbc {
        maker.text += "template <typename T> float first(T value) { return (float)value; }\n";
    }
    for (declaration, class) in [("Texture2D dead", 't'), ("Texture2D image", 't'), ("SamplerState filter", 's')] {
        maker.resource(declaration, class);
    }
    for _ in 0..maker.random.usize(1..5) {
        maker.add_struct();
    }
    let has_templates = format != Format::Dxbc || profile == "ps_5_1";
    let buffers: Vec<Vec<Member>> = (0..3).map(|number| maker.add_buffer(number, has_templates)).collect();
    maker.add_entry(&buffers[1..].concat(), flags.contains(&"-rootsig-define"));
    let name = format!("p{number}");
    Program {
        manifest: format!("[[shader]]\nfile = \"{name}.hlsl\"\nprofile = \"{profile}\"\nargs = {flags:?}\n"),
        flags: format!("-T {profile} {}", flags.join(" ")),
        source: maker.text,
        name,
    }
}

fn profile_and_flags(format: Format, random: &mut Rng) -> (&'static str, Vec<&'static str>) {
    let (profiles, choices): (&[&str], &[(u32, &str)]) = match format {
        Format::Dxil => (
            &["ps_6_0", "ps_6_6"],
            &[(80, "-Qstrip_reflect"), (30, "-rootsig-define ROOT"), (20, "-Zpr"), (10, "-O1"), (5, "-Od")],
        ),
        Format::Spirv => (&["ps_6_0"], &[(100, "-spirv"), (30, "-fvk-use-dx-layout"), (20, "-Zpr")]),
        Format::Dxbc => (
            &["ps_5_0", "ps_5_0", "ps_5_1", "ps_4_0"],
            &[(20, "/Qstrip_reflect"), (20, "/Zpr"), (10, "/O0"), (10, "/O3"), (5, "/Od")],
        ),
    };
    let flags = choices.iter().filter(|(percent, _)| random.u32(..100) < *percent);
    let flags = flags.flat_map(|(_, flag)| flag.split(' ')).collect();
    (random.choice(profiles).unwrap(), flags)
}

impl Maker {
    fn is_chosen(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn register(&mut self, class: char) -> String {
        self.register += 1;
        if self.is_chosen(self.stated_percent) {
            format!(" : register({class}{})", self.register)
        } else {
            String::new()
        }
    }

    fn resource(&mut self, declaration: &str, class: char) {
        let register = self.register(class);
        self.text += &format!("{declaration}{register};\n");
    }

    /// Returns them with their declarations.
    fn members(&mut self, prefix: &str) -> (Vec<Member>, String) {
        let (mut members, mut text) = (Vec::new(), String::new());
        for index in 0..self.random.usize(1..8) {
            let numbers: &[_] = if self.is_chosen(1) { &ODD_NUMBERS } else { &NUMBERS };
            let &(name, read) = self.random.choice(numbers).unwrap();
            let is_struct = !self.structs.is_empty() && self.is_chosen(30);
            let ty = if is_struct {
                Type::Struct(self.random.usize(..self.structs.len()))
            } else {
                Type::Number(name, read)
            };
            let length = self.is_chosen(20).then(|| self.random.u32(1..4));
            let member = Member { name: format!("{prefix}{index}"), ty, length };
            let dimension = length.map(|length| format!("[{length}]")).unwrap_or_default();
            text += &format!("    {} {}{dimension}", member.type_name(), member.name);
            if self.is_chosen(5) {
                text += &format!(", {}_twin", member.name);
                members.push(Member { name: format!("{}_twin", member.name), length: None, ty });
            }
            text += ";\n";
            members.push(member);
        }
        (members, text)
    }

    fn add_struct(&mut self) {
        let (members, fields) = self.members("m");
        let name = format!("S{}", self.structs.len());
        let methods = ["get()", "get(float a)", "get(int a)", "get(float a, uint i)"];
        let mut method = |head: &str| format!("    float {head} {{ return {} + 1; }}\n", self.number(&members, "0"));
        let methods: String = methods.into_iter().map(&mut method).collect();
        let [a, b, c, d] = [(); 4].map(|()| self.number(&members, "0"));
        self.text += &format!(
            "struct {name} {{\n{fields}{methods}}};\n\
             struct Holder_{name} {{ float outer; {name} inner; }};\n\
             static {name} kept_{name};\n\
             float take_{name}({name} s) {{ return s.{a}; }}\n\
             {name} same_{name}({name} s) {{ return s; }}\n\
             void fill_{name}({name} from, out {name} to) {{ to = from; }}\n\
             float choose({name} s) {{ return s.{b}; }}\n\
             float choose({name} s, float a) {{ return s.{c} * a; }}\n"
        );
        if self.format != Format::Dxbc {
            self.text += &format!("template <typename T> T scaled_{name}(T a, {name} s) {{ return a * s.{d}; }}\n");
        }
        self.resource(&format!("StructuredBuffer<{name}> list_{name}"), 't');
        self.structs.push(members);
    }

    /// Returns the globals that it declares.
    fn add_buffer(&mut self, number: usize, has_templates: bool) -> Vec<Member> {
        if has_templates && self.is_chosen(30) {
            let content = self.random.usize(..self.structs.len());
            self.resource(&format!("ConstantBuffer<S{content}> buffer{number}"), 'b');
            let in_buffer =
                |member: &Member| Member { name: format!("buffer{number}.{}", member.name), ..member.clone() };
            return self.structs[content].iter().map(in_buffer).collect();
        }
        let (mut members, mut fields) = self.members(&format!("b{number}_"));
        if self.is_chosen(15) {
            members.retain(|member| matches!(member.ty, Type::Number(..)) && !member.name.ends_with("twin"));
            members.push(Member { name: format!("b{number}_last"), ty: Type::Number("float", ""), length: None });
            members.iter_mut().for_each(|member| member.length = None);
            let field = |(member, row): (&Member, u32)| {
                format!("    {} {} : packoffset(c{});\n", member.type_name(), member.name, 5 * row)
            };
            fields = members.iter().zip(0..).map(field).collect();
        }
        let register = self.register('b');
        self.text += &format!("cbuffer Buffer{number}{register} {{\n{fields}}};\n");
        members
    }

    fn add_entry(&mut self, globals: &[Member], has_root_signature_macro: bool) {
        let mut body = String::new();
        for count in 0..self.random.usize(1..5) {
            let global = self.random.choice(globals).unwrap();
            let statement = match global.ty {
                Type::Struct(index) if self.is_chosen(70) => {
                    let for_dxc = self.format != Format::Dxbc && self.is_chosen(20);
                    let uses: &[&str] = if for_dxc { &USES_FOR_DXC } else { &USES_OF_STRUCTS };
                    let statement = self.random.choice(uses).unwrap();
                    let read = self.number(&self.structs[index].clone(), "0");
                    let value = self.element(global, "i");
                    statement
                        .replace("TYPE", &global.type_name())
                        .replace("VALUE", &value)
                        .replace("READ", &format!(".{read}"))
                }
                _ => self.random.choice(USES_OF_NUMBERS).unwrap().replace("NUMBER", &self.number(globals, "i")),
            };
            let statement = self.random.choice(SURROUNDINGS).unwrap().replace("STATEMENT", &statement);
            body += &format!("    {}\n", statement.replace('$', &count.to_string()));
        }
        if self.format == Format::Dxil {
            self.text += "#define ROOT \"DescriptorTable(CBV(b0, numDescriptors = 16), SRV(t0, numDescriptors = 16)), \" \
                          \"DescriptorTable(Sampler(s0, numDescriptors = 16))\"\n";
            if !has_root_signature_macro && self.is_chosen(30) {
                self.text += "[RootSignature(ROOT)]\n";
            }
        }
        self.text += &format!(
            "float4 main(float x : X, nointerpolation uint i : I) : SV_Target {{\n    which = i;\n{body}    return (x);\n}}\n"
        );
    }

    /// An expression for a number in one of these members. `index` may choose among the elements of an array.
    fn number(&mut self, members: &[Member], index: &str) -> String {
        let member = self.random.choice(members).unwrap();
        let element = self.element(member, index);
        match member.ty {
            Type::Number(_, read) => element + read,
            Type::Struct(inner) => format!("{element}.{}", self.number(&self.structs[inner].clone(), index)),
        }
    }

    fn element(&mut self, member: &Member, index: &str) -> String {
        match member.length {
            Some(2..) if self.random.bool() => format!("{}[{index}]", member.name),
            Some(length) => format!("{}[{}]", member.name, length - 1),
            None => member.name.clone(),
        }
    }
}

impl Member {
    fn type_name(&self) -> String {
        match self.ty {
            Type::Number(name, _) => name.into(),
            Type::Struct(index) => format!("S{index}"),
        }
    }
}
