//! Makes a random program: an entry point, declarations that it uses or does not, and flags.

use fastrand::Rng;

use super::declarations::{self, Declaration, Needs};
use super::operators::static_that_calls_an_operator;

pub struct Program {
    pub name: String,
    pub source: String,
    /// As a command line, with the profile.
    pub flags: String,
    /// Its `[[shader]]` table.
    pub manifest: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Vertex,
    Pixel,
    Compute,
    Hull,
    Library,
}

struct Setting {
    stage: Stage,
    is_spirv: bool,
    minor_version: u32,
    has_heaps: bool,
    flags: Vec<&'static str>,
}

/// How many declarations in a hundred are statics that call an operator.
const OPERATOR_PERCENT: u32 = 5;

/// Each entry is one choice among flags that exclude each other, and how often in a hundred it is made.
type FlagChoices = &'static [(u32, &'static [&'static str])];

const COMMON_FLAGS: FlagChoices = &[
    (45, &["-Od", "-Od", "-O1", "-O3"]),
    (25, &["-HV 2018", "-HV 2021", "-HV 2017"]),
    (20, &["-Zpr", "-Zpc"]),
    (20, &["-enable-16bit-types"]),
    (10, &["-WX"]),
    (10, &["-Gis", "-Ges", "-all-resources-bound"]),
    (3, &["-Zi"]),
];
const DXIL_FLAGS: FlagChoices = &[
    (20, &["-flegacy-resource-reservation"]),
    (15, &["-Qstrip_reflect", "-Qkeep_reflect_in_dxil", "-res-may-alias", "-auto-binding-space 5"]),
];
const DXIL_LIBRARY_FLAGS: FlagChoices = &[
    (40, &["-default-linkage external", "-default-linkage External", "-default-linkage INTERNAL"]),
    (20, &["-exports main", "-exports renamed=main", "-export-shaders-only"]),
];
const SPIRV_FLAGS: FlagChoices = &[
    (50, &["-fspv-target-env=vulkan1.1", "-fspv-target-env=vulkan1.2", "-fspv-target-env=vulkan1.3"]),
    (20, &["-fspv-preserve-bindings"]),
    (20, &["-fspv-preserve-interface"]),
    (20, &["-fspv-reflect"]),
    (20, &["-fvk-use-dx-layout", "-fvk-use-scalar-layout", "-fvk-t-shift 40 0", "-fvk-auto-shift-bindings"]),
];

impl Program {
    /// The same seed and number give the same program, however many others are made.
    pub fn generate(seed: u64, number: u64, has_spirv_heaps: bool) -> Self {
        let mut random = Rng::with_seed(seed << 32 | number);
        let setting = Setting::choose(&mut random, has_spirv_heaps);
        let source = source(&setting, &mut random);
        let name = format!("p{number}");
        let profile = format!("{}_6_{}", setting.stage.prefix(), setting.minor_version);
        let flags: Vec<&str> = setting.flags.iter().flat_map(|flag| flag.split(' ')).collect();
        let macros = ["axes = { MODE = [0, 1] }\ndefines = { LEVEL = 2 }", "axes = { LEVEL = [1, 2] }"];
        let macros = macros.get(random.usize(..6)).unwrap_or(&"defines = { LEVEL = 3 }");
        let manifest = format!(
            "[[shader]]\nname = \"{name}\"\nfile = \"{name}.hlsl\"\nprofile = \"{profile}\"\nargs = {flags:?}\n{macros}\n"
        );
        Self { name, source, flags: format!("-T {profile} {}", flags.join(" ")), manifest }
    }
}

fn source(setting: &Setting, random: &mut Rng) -> String {
    let mut text = String::from("RWBuffer<float> sink;\nstatic float counter = 1;\n");
    let (mut usages, mut live) = (Vec::<String>::new(), Vec::new());
    let kinds: Vec<&Declaration> =
        declarations::ALL.iter().copied().flatten().filter(|kind| setting.allows(kind.needs)).collect();
    for number in 0..random.usize(4..12) {
        let kind = random.choice(&kinds).unwrap();
        if kind.text.contains("only_once") && text.contains("only_once") {
            continue;
        }
        let (template, usage) = if setting.allows(Needs::Hlsl2021) && random.u32(..100) < OPERATOR_PERCENT {
            (static_that_calls_an_operator(random), "s$")
        } else {
            (kind.text.to_owned(), kind.usage)
        };
        let mut fill = |template: &str| {
            let earlier = usages.get(random.usize(..2 * usages.len() + 1));
            template.replace('$', &number.to_string()).replace('@', earlier.map_or("0.75", String::as_str))
        };
        let (declaration, usage) = (fill(&template), fill(usage));
        text += &format!("{declaration}\n");
        if random.u32(..3) == 0 {
            live.push(usage.clone());
        }
        usages.push(usage);
    }
    let sum: String = live.iter().map(|usage| format!("    x = x * 2 + {usage};\n")).collect();
    text += &format!("float result(float x) {{\n{sum}    return x + counter;\n}}\n");
    text += "float never_called(float x) { return result(x) + 1; }\n";
    text + setting.stage.entry_point()
}

impl Setting {
    fn choose(random: &mut Rng, has_spirv_heaps: bool) -> Self {
        use Stage::*;
        let stage = random.choice([Vertex, Vertex, Pixel, Pixel, Compute, Compute, Hull, Library, Library, Library]);
        let (stage, is_spirv) = (stage.unwrap(), random.u32(..5) < 2);
        let mut flags = Vec::new();
        let tables = match (is_spirv, stage) {
            (true, _) => [COMMON_FLAGS, SPIRV_FLAGS, &[]],
            (false, Library) => [COMMON_FLAGS, DXIL_FLAGS, DXIL_LIBRARY_FLAGS],
            (false, _) => [COMMON_FLAGS, DXIL_FLAGS, &[]],
        };
        for &(percent, choices) in tables.into_iter().flatten() {
            if random.u32(..100) < percent {
                flags.extend(random.choice(choices));
            }
        }
        if is_spirv {
            flags.push("-spirv");
            if stage == Library {
                flags.retain(|flag| !flag.starts_with("-fspv-target-env"));
                flags.push("-fspv-target-env=vulkan1.2");
            }
        } else if random.u32(..100) < 5 {
            // It means an old version of the language, and DXC refuses it beside a newer one or strict mode.
            flags.retain(|flag| !flag.starts_with("-HV") && !["-Ges", "-enable-16bit-types"].contains(flag));
            flags.push("-Gec");
        }
        if flags.contains(&"-HV 2017") {
            flags.retain(|flag| *flag != "-enable-16bit-types");
        }
        let minor_version = random.choice([3, 5, 6, 6]).unwrap();
        let has_heaps = minor_version >= 6 && (has_spirv_heaps || !is_spirv);
        Self { stage, is_spirv, minor_version, has_heaps, flags }
    }

    fn allows(&self, needs: Needs) -> bool {
        let has = |flag| self.flags.contains(&flag);
        match needs {
            Needs::Nothing => true,
            Needs::Hlsl2021 => !has("-HV 2018") && !has("-HV 2017") && !has("-Gec"),
            Needs::Dxil => !self.is_spirv,
            Needs::Hlsl2021Dxil => self.allows(Needs::Hlsl2021) && self.allows(Needs::Dxil),
            Needs::DxilLibrary => !self.is_spirv && self.stage == Stage::Library,
            Needs::Library => self.stage == Stage::Library,
            Needs::Spirv => self.is_spirv,
            Needs::SpirvVertex => self.is_spirv && self.stage == Stage::Vertex,
            Needs::Compute => self.stage == Stage::Compute,
            Needs::Heaps => self.has_heaps,
            Needs::SmallTypes => has("-enable-16bit-types"),
        }
    }
}

impl Stage {
    fn prefix(self) -> &'static str {
        match self {
            Self::Vertex => "vs",
            Self::Pixel => "ps",
            Self::Compute => "cs",
            Self::Hull => "hs",
            Self::Library => "lib",
        }
    }

    fn entry_point(self) -> &'static str {
        match self {
            Self::Vertex => "float4 main(float x : X) : SV_Position { return result(x); }\n",
            Self::Pixel => "float4 main(float x : X) : SV_Target { return result(x); }\n",
            Self::Compute => "[numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) { sink[i] = result(i); }\n",
            Self::Hull => {
                "struct Point { float x : X; };\n\
                 struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };\n\
                 Factors factors(InputPatch<Point, 3> patch) { return (Factors)result(patch[0].x); }\n\
                 [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")]\n\
                 [outputcontrolpoints(3)] [patchconstantfunc(\"factors\")]\n\
                 Point main(InputPatch<Point, 3> patch, uint i : SV_OutputControlPointID) { return patch[i]; }\n"
            }
            Self::Library => "[shader(\"raygeneration\")] void main() { sink[0] = result(sink[1]); }\n",
        }
    }
}
