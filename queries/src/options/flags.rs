//! Reads DXC's flags.

use super::{Options, Profile, RegisterClass, SetBinding, Switches, Version, VulkanLayout, VulkanOptions};

/// DXC's flags, sorted by who needs them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    pub options: Options,
    pub defines: Vec<(String, String)>,
    pub include_folders: Vec<String>,
    /// Everything else, one flag with its values per entry. A slice needs neither `-D` nor `-I`.
    pub compiler_flags: Vec<Vec<String>>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("no profile was given; add one such as `-T ps_6_6`")]
    NoProfile,
    #[error("`{0}` is not a profile; write a stage and a shader model, such as `ps_6_6` or `lib_6_3`")]
    BadProfile(String),
    #[error("`-{0}` needs {1} value(s) after it")]
    MissingValue(String, usize),
    #[error("`{value}` is not a valid value for `-{flag}`")]
    BadValue { flag: String, value: String },
    #[error("`{0}` is neither a flag nor a flag's value; give each flag and each value as a word of its own")]
    Stray(String),
    #[error("`-{0}` names an output file, and Kiln writes the outputs itself; leave it out")]
    Output(String),
    #[error("DXC has no `-U`; leave out the `-D`, give an axis the value \"undefined\", or write `#undef {0}`")]
    Undefine(String),
}

/// Flags whose value may be joined to the name, as in `-DA=1`.
const JOINED: [&str; 13] = ["HV", "Fo", "Fd", "Fh", "Fc", "Fe", "Fi", "Vn", "D", "I", "E", "T", "U"];

/// An unknown flag up to this long, with its dash, is taken to have no value.
const LONGEST_PLAIN_SWITCH: usize = 8;

fn value_count(name: &str) -> usize {
    match name {
        "fvk-bind-register" | "vkbr" => 4,
        "fvk-b-shift" | "fvk-s-shift" | "fvk-t-shift" | "fvk-u-shift" | "fvk-bind-globals" | "opt-select" => 2,
        "fvk-bind-resource-heap" | "fvk-bind-sampler-heap" | "fvk-bind-counter-heap" => 2,
        "rootsig-define" | "force-rootsig-ver" | "force_rootsig_ver" | "validator-version" | "exports" => 1,
        "auto-binding-space" | "default-linkage" | "denorm" | "encoding" | "opt-enable" | "opt-disable" => 1,
        "binding-table-define" | "import-binding-table" | "ignore-semdef" | "override-semdef" | "setprivate" => 1,
        "setrootsignature" | "memdep-block-scan-limit" | "fspv-max-id" | "Fre" | "Frs" | "Fsh" | "MF" => 1,
        _ => usize::from(JOINED.contains(&name)),
    }
}

impl CommandLine {
    pub fn parse(words: &[String]) -> Result<Self, FlagError> {
        let mut line = Self::with_defaults();
        let (mut vulkan, mut spirv, mut has_profile) = (VulkanOptions::default(), false, false);
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some(name) = word.strip_prefix(['-', '/']) else {
                // After a flag that Kiln does not know, a bare word may be its value.
                match line.compiler_flags.last_mut() {
                    Some(flag) if flag.len() == 1 && flag[0].len() > LONGEST_PLAIN_SWITCH => flag.push(word.clone()),
                    _ => return Err(FlagError::Stray(word.clone())),
                }
                continue;
            };
            let (name, values) = split_flag(name, &mut words)?;
            let flag = Flag { name, values: &values };
            match name {
                "D" => {
                    let (name, value) = flag.text(0).split_once('=').unwrap_or((flag.text(0), "1"));
                    line.defines.push((name.into(), value.into()));
                }
                "U" => return Err(FlagError::Undefine(flag.text(0).into())),
                "I" => line.include_folders.push(flag.text(0).into()),
                "Fo" | "Fh" | "Fc" | "Fe" | "Fi" | "Fre" | "Frs" | "Fsh" | "MF" | "MD" | "M" | "P" => {
                    return Err(FlagError::Output(name.into()));
                }
                _ => {
                    has_profile |= name == "T";
                    spirv |= name == "spirv";
                    flag.apply(&mut line.options)?;
                    flag.apply_vulkan(&mut vulkan)?;
                    line.compiler_flags.push(std::iter::once(format!("-{name}")).chain(values).collect());
                }
            }
        }
        line.options.vulkan = spirv.then_some(vulkan);
        if line.options.has(Switches::BACKWARDS_COMPATIBLE) {
            line.options.language.get_or_insert(2016);
        }
        if has_profile { Ok(line) } else { Err(FlagError::NoProfile) }
    }

    fn with_defaults() -> Self {
        let options = Options {
            profile: Profile::RootSignature(Version(1, 1)),
            entry: "main".into(),
            language: None,
            switches: Switches::empty(),
            root_signature_macro: None,
            root_signature_version: Version(1, 1),
            validator: None,
            auto_binding_space: None,
            exports: Vec::new(),
            vulkan: None,
        };
        Self { options, defines: Vec::new(), include_folders: Vec::new(), compiler_flags: Vec::new() }
    }
}

fn split_flag<'a>(word: &'a str, rest: &mut std::slice::Iter<'_, String>) -> Result<(&'a str, Vec<String>), FlagError> {
    let count = value_count(word);
    if count > 0 {
        let values: Vec<String> = rest.take(count).cloned().collect();
        return if values.len() == count {
            Ok((word, values))
        } else {
            Err(FlagError::MissingValue(word.into(), count))
        };
    }
    let joined = JOINED.iter().find_map(|name| Some((*name, word.strip_prefix(name)?)));
    Ok(match joined.or_else(|| word.split_once('=').filter(|(name, _)| value_count(name) == 1)) {
        Some((name, value)) => (name, vec![value.trim_start().into()]),
        None => (word, Vec::new()),
    })
}

struct Flag<'a> {
    name: &'a str,
    values: &'a [String],
}

impl Flag<'_> {
    fn text(&self, index: usize) -> &str {
        self.values.get(index).map_or("", String::as_str)
    }

    fn value<T>(&self, index: usize, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, FlagError> {
        parse(self.text(index))
            .ok_or_else(|| FlagError::BadValue { flag: self.name.into(), value: self.text(index).into() })
    }

    fn number(&self, index: usize) -> Result<u32, FlagError> {
        self.value(index, |text| text.parse().ok())
    }

    fn set_binding(&self, index: usize) -> Result<SetBinding, FlagError> {
        Ok(SetBinding { binding: self.number(index)?, set: self.number(index + 1)? })
    }

    fn apply(&self, options: &mut Options) -> Result<(), FlagError> {
        let switches = &mut options.switches;
        match self.name {
            "T" => {
                options.profile =
                    Profile::parse(self.text(0)).ok_or_else(|| FlagError::BadProfile(self.text(0).into()))?;
                match options.profile {
                    Profile::RootSignature(version) => options.root_signature_version = version,
                    Profile::Shader(_, model) if model <= Version(5, 0) => *switches |= Switches::RESERVE_REGISTERS,
                    Profile::Shader(..) => {}
                }
            }
            "E" => options.entry = self.text(0).into(),
            "HV" => options.language = Some(self.value(0, |text| text.replace("202x", "2029").parse().ok())?),
            "rootsig-define" => options.root_signature_macro = Some(self.text(0).into()),
            "force-rootsig-ver" | "force_rootsig_ver" => {
                options.root_signature_version = self.value(0, |text| match Profile::parse(text)? {
                    Profile::RootSignature(version) => Some(version),
                    Profile::Shader(..) => None,
                })?;
            }
            "validator-version" => options.validator = Some(self.value(0, |text| Version::parse(text, '.'))?),
            "auto-binding-space" => options.auto_binding_space = Some(self.number(0)?),
            "exports" => options.exports.extend(self.text(0).split([';', ',', '=']).map(String::from)),
            "default-linkage" => switches.set(Switches::EXTERNAL_LINKAGE, self.text(0) == "external"),
            "enable-16bit-types" => *switches |= Switches::NATIVE_16_BIT,
            "Zpr" | "Zpc" => switches.set(Switches::ROW_MAJOR, self.name == "Zpr"),
            "pack-optimized" | "pack_optimized" => *switches |= Switches::PACK_OPTIMIZED,
            "flegacy-macro-expansion" => *switches |= Switches::LEGACY_MACROS,
            "flegacy-resource-reservation" => *switches |= Switches::RESERVE_REGISTERS,
            "Od" | "O0" | "O1" | "O2" | "O3" => switches.set(Switches::UNOPTIMIZED, matches!(self.name, "Od" | "O0")),
            "Vd" => *switches |= Switches::NO_VALIDATION,
            "Gec" => *switches |= Switches::BACKWARDS_COMPATIBLE,
            "ignore-line-directives" => *switches |= Switches::IGNORE_LINE_DIRECTIVES,
            "binding-table-define" | "import-binding-table" => {
                *switches |= Switches::NEEDS_ORIGINAL | Switches::FOREIGN_BINDINGS;
            }
            "Zi" | "Zs" | "Zss" | "Qembed_debug" | "Qsource_in_debug_module" => *switches |= Switches::NEEDS_ORIGINAL,
            name if name.starts_with("fspv-debug") => *switches |= Switches::NEEDS_ORIGINAL,
            "fdxc-unused-resource-bindings=reserve-all" | "fhlsl-unused-resource-bindings=reserve-all" => {
                *switches |= Switches::NEEDS_ORIGINAL | Switches::FOREIGN_BINDINGS;
            }
            _ => {}
        }
        Ok(())
    }

    fn apply_vulkan(&self, vulkan: &mut VulkanOptions) -> Result<(), FlagError> {
        match self.name {
            "fvk-use-gl-layout" => vulkan.layout = VulkanLayout::Gl,
            "fvk-use-dx-layout" => vulkan.layout = VulkanLayout::Dx,
            "fvk-use-scalar-layout" => vulkan.layout = VulkanLayout::Scalar,
            "fvk-auto-shift-bindings" => vulkan.shift_implicit = true,
            "fspv-preserve-bindings" => vulkan.preserve_bindings = true,
            "fspv-flatten-resource-arrays" => vulkan.flatten_arrays = true,
            "fspv-extension=SPV_NV_mesh_shader" => vulkan.uses_nv_mesh = true,
            "fvk-stage-io-order=alpha" => vulkan.alphabetical_io = true,
            "fvk-bind-globals" => vulkan.globals = Some(self.set_binding(0)?),
            "fvk-bind-resource-heap" => vulkan.heaps[0] = Some(self.set_binding(0)?),
            "fvk-bind-sampler-heap" => vulkan.heaps[1] = Some(self.set_binding(0)?),
            "fvk-bind-counter-heap" => vulkan.heaps[2] = Some(self.set_binding(0)?),
            "fvk-bind-register" | "vkbr" => {
                let (class, register) = self.value(0, RegisterClass::parse_register)?;
                vulkan.registers.push(((class, register, self.number(1)?), self.set_binding(2)?));
            }
            "fvk-b-shift" | "fvk-s-shift" | "fvk-t-shift" | "fvk-u-shift" => {
                let set = if self.text(1).eq_ignore_ascii_case("all") { None } else { Some(self.number(1)?) };
                let class = self.name.chars().nth(4).and_then(RegisterClass::from_letter);
                let amount = self.number(0)?;
                vulkan.shifts.extend(class.map(|class| (class, amount, set)));
            }
            name => match name.split_once('=') {
                Some(("fspv-target-env", value)) => vulkan.environment = Some(value.into()),
                Some(("fspv-entrypoint-name", value)) => vulkan.entry_name = Some(value.into()),
                _ => {}
            },
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undefining_is_refused_as_dxc_refuses_it() {
        for words in [["-Tps_6_0", "-U", "A"], ["-Tps_6_0", "-DA", "-UA"]] {
            assert_eq!(CommandLine::parse(&words.map(String::from)), Err(FlagError::Undefine("A".into())));
        }
    }
}
