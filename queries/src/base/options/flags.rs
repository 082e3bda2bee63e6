//! Reads DXC's flags.

use super::table::{self, Argument, Effect, Form};
use super::warnings::{self, Warnings};
use super::{
    Options, Profile, RegisterClass, RegisterMapping, SetBinding, Switches, Version, VulkanLayout, VulkanOptions,
};

/// DXC's flags, sorted by who needs them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandLine {
    pub options: Options,
    pub defines: Vec<(String, String)>,
    pub include_folders: Vec<String>,
    pub input_files: Vec<InputFile>,
    /// Everything else, one flag with its values per entry. A slice needs neither `-D` nor `-I`.
    pub compiler_flags: Vec<Vec<String>>,
}

/// A file that a flag makes the compiler read, such as a binding table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// With its dash.
    pub flag: String,
    pub path: String,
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
    #[error("DXC takes no `=` after `-{flag}`; write `-{flag}` and `{value}` as separate words")]
    EqualsSign { flag: String, value: String },
    #[error("`{0}` is neither a flag nor a flag's value; give each flag and each value as a word of its own")]
    Stray(String),
    #[error("`-{0}` names an output file, and Kiln writes the outputs itself; leave it out")]
    Output(String),
    #[error("`{0}` makes the compiler read or write a file that Kiln does not track; leave it out")]
    Untracked(String),
    #[error("DXC has no `-U`; leave out the `-D`, give an axis the value \"undefined\", or write `#undef {0}`")]
    Undefine(String),
}

/// An unknown flag up to this long, with its dash, is taken to have no value.
const LONGEST_PLAIN_SWITCH: usize = 8;

impl CommandLine {
    pub fn parse(words: &[String]) -> Result<Self, FlagError> {
        let mut line = Self::with_defaults();
        let mut vulkan = VulkanOptions::default();
        let arguments = table::split(words);
        arguments.iter().try_for_each(check_equals_sign)?;
        for (index, argument) in arguments.iter().enumerate() {
            match argument {
                Argument::Known { flag, name, values } => {
                    if values.len() < flag.form.value_count() {
                        return Err(FlagError::MissingValue((*name).into(), flag.form.value_count()));
                    }
                    line.add(argument, flag.effect, &Flag { name, values }, &mut vulkan)?;
                }
                Argument::Unknown(word) => {
                    check_unknown(word.split_once('=').map_or("", |(_, value)| value), word)?;
                    line.options.switches |= Switches::NEEDS_ORIGINAL | Switches::READS_ANY_MACRO;
                    line.compiler_flags.push(vec![format!("-{}", &word[1..])]);
                }
                Argument::Bare(word) => {
                    check_unknown(word, word)?;
                    let follows_unknown_flag = matches!(
                        arguments[..index].last(),
                        Some(Argument::Unknown(flag)) if flag.len() > LONGEST_PLAIN_SWITCH
                    );
                    match line.compiler_flags.last_mut() {
                        Some(flag) if follows_unknown_flag => flag.push((*word).into()),
                        _ => return Err(FlagError::Stray((*word).into())),
                    }
                }
            }
        }
        let has = |name| arguments.iter().any(|argument| argument.name() == Some(name));
        let names: Vec<&str> = arguments.iter().filter_map(Argument::name).collect();
        line.options.warnings = Warnings::of(&names);
        line.options.switches.set(Switches::ALLOWS_BAD_RETURNS, warnings::may_allow_bad_returns(&names));
        line.options.switches.set(Switches::REFUSES_TRUNCATION, warnings::refuse_truncation(&names));
        line.options.switches.set(Switches::STRIPS_REFLECTION, has("Qstrip_reflect") && !has("Qkeep_reflect_in_dxil"));
        if warnings::need_original(&names) {
            line.options.switches |= Switches::NEEDS_ORIGINAL;
        }
        line.options.vulkan = has("spirv").then_some(vulkan);
        if line.options.has(Switches::BACKWARDS_COMPATIBLE) {
            line.options.language.get_or_insert(2016);
        }
        if has("T") { Ok(line) } else { Err(FlagError::NoProfile) }
    }

    fn add(
        &mut self,
        argument: &Argument,
        effect: Effect,
        flag: &Flag,
        vulkan: &mut VulkanOptions,
    ) -> Result<(), FlagError> {
        self.options.switches |= match effect {
            Effect::Inert | Effect::Modelled => Switches::empty(),
            Effect::AsksForDebug => Switches::DEBUG_INFORMATION,
            Effect::NeedsOriginal | Effect::ReadsFile => Switches::NEEDS_ORIGINAL,
            Effect::ReadsAnyMacro => Switches::NEEDS_ORIGINAL | Switches::READS_ANY_MACRO,
            Effect::WritesFile => return Err(FlagError::Output(flag.name.into())),
            Effect::Unsupported => return Err(FlagError::Untracked(format!("-{}", flag.name))),
        };
        flag.apply(&mut self.options)?;
        flag.apply_vulkan(vulkan)?;
        match flag.name {
            "D" => {
                let (name, value) = flag.text(0).split_once('=').unwrap_or((flag.text(0), "1"));
                self.defines.push((name.into(), value.into()));
            }
            "U" => return Err(FlagError::Undefine(flag.text(0).into())),
            "I" => self.include_folders.push(flag.text(0).into()),
            name if effect == Effect::ReadsFile => {
                self.input_files.push(InputFile { flag: format!("-{name}"), path: flag.text(0).into() });
            }
            _ => self.compiler_flags.push(argument.words()),
        }
        Ok(())
    }

    fn with_defaults() -> Self {
        let options = Options {
            profile: Profile::RootSignature(Version(1, 1)),
            entry: "main".into(),
            language: None,
            switches: Switches::empty(),
            warnings: Warnings::default(),
            root_signature_macro: None,
            binding_table_macro: None,
            root_signature_version: Version(1, 1),
            validator: None,
            auto_binding_space: None,
            exports: Vec::new(),
            vulkan: None,
        };
        Self {
            options,
            defines: Vec::new(),
            include_folders: Vec::new(),
            input_files: Vec::new(),
            compiler_flags: Vec::new(),
        }
    }
}

/// DXC does not know `-exports=a`, and reads `-denorm=ftz` as the value `=ftz`. Only a folder's name may start so.
fn check_equals_sign(argument: &Argument) -> Result<(), FlagError> {
    let joined = match argument {
        Argument::Unknown(word) => word[1..].split_once('=').filter(|(name, _)| table::takes_separate_value(name)),
        Argument::Known { flag, name, values } if flag.form == Form::JoinedOrSeparate && *name != "I" => {
            values.first().and_then(|value| value.strip_prefix('=')).map(|value| (*name, value))
        }
        Argument::Known { .. } | Argument::Bare(_) => None,
    };
    match joined {
        Some((flag, value)) => Err(FlagError::EqualsSign { flag: flag.into(), value: value.into() }),
        None => Ok(()),
    }
}

/// The compiler runs in a folder that holds only tracked files, so only a response file or an absolute path could
/// reach another.
fn check_unknown(value: &str, word: &str) -> Result<(), FlagError> {
    let has_drive = matches!(value.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    if value.starts_with(['@', '/', '\\']) || has_drive { Err(FlagError::Untracked(word.into())) } else { Ok(()) }
}

struct Flag<'a> {
    name: &'a str,
    values: &'a [&'a str],
}

impl Flag<'_> {
    fn text(&self, index: usize) -> &str {
        self.values.get(index).copied().unwrap_or_default()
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
            "default-linkage" => {
                switches.set(Switches::EXTERNAL_LINKAGE, self.text(0).eq_ignore_ascii_case("external"))
            }
            "WX" => *switches |= Switches::WARNINGS_ARE_ERRORS,
            "enable-16bit-types" => *switches |= Switches::NATIVE_16_BIT,
            "Zpr" | "Zpc" => switches.set(Switches::ROW_MAJOR, self.name == "Zpr"),
            "pack-optimized" | "pack_optimized" => *switches |= Switches::PACK_OPTIMIZED,
            "flegacy-macro-expansion" => *switches |= Switches::LEGACY_MACROS,
            "flegacy-resource-reservation" => *switches |= Switches::RESERVE_REGISTERS,
            "Od" | "O0" | "O1" | "O2" | "O3" => switches.set(Switches::UNOPTIMIZED, matches!(self.name, "Od" | "O0")),
            "Qstrip_rootsignature" | "extractrootsignature" => *switches |= Switches::SEPARATES_ROOT_SIGNATURE,
            "no-legacy-cbuf-layout" | "not_use_legacy_cbuf_load" => *switches |= Switches::OTHER_BUFFER_LAYOUT,
            "Vd" => *switches |= Switches::NO_VALIDATION,
            "disable-payload-qualifiers" => *switches |= Switches::NO_PAYLOAD_QUALIFIERS,
            "Gec" => *switches |= Switches::BACKWARDS_COMPATIBLE,
            "ignore-line-directives" => *switches |= Switches::IGNORE_LINE_DIRECTIVES,
            "binding-table-define" => {
                options.binding_table_macro = Some(self.text(0).into());
                *switches |= Switches::FOREIGN_BINDINGS;
            }
            "import-binding-table"
            | "fspv-use-descriptor-heap"
            | "fdxc-unused-resource-bindings=reserve-all"
            | "fhlsl-unused-resource-bindings=reserve-all" => *switches |= Switches::FOREIGN_BINDINGS,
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
            "fspv-preserve-interface" => vulkan.preserve_interface = true,
            "fspv-flatten-resource-arrays" => vulkan.flatten_arrays = true,
            "fspv-extension=SPV_NV_mesh_shader" => vulkan.uses_nv_mesh = true,
            "fvk-stage-io-order=alpha" => vulkan.alphabetical_io = true,
            "fvk-bind-globals" => vulkan.globals = Some(self.set_binding(0)?),
            "fvk-bind-resource-heap" => vulkan.heaps[0] = Some(self.set_binding(0)?),
            "fvk-bind-sampler-heap" => vulkan.heaps[1] = Some(self.set_binding(0)?),
            "fvk-bind-counter-heap" => vulkan.heaps[2] = Some(self.set_binding(0)?),
            "fvk-bind-register" | "vkbr" => {
                let (class, register) = self.value(0, RegisterClass::parse_register)?;
                vulkan.registers.push(RegisterMapping {
                    class,
                    register,
                    space: self.number(1)?,
                    target: self.set_binding(2)?,
                });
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

    fn parse(flags: &str) -> Result<CommandLine, FlagError> {
        CommandLine::parse(&format!("-Tps_6_0 {flags}").split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn undefining_is_refused_as_dxc_refuses_it() {
        for flags in ["-U A", "-DA -UA"] {
            assert_eq!(parse(flags), Err(FlagError::Undefine("A".into())));
        }
    }

    #[test]
    fn an_equals_sign_before_a_separate_value_is_refused() {
        for (flag, value) in [("exports", "b=a"), ("denorm", "ftz"), ("HV", "2021"), ("fvk-t-shift", "1")] {
            let error = FlagError::EqualsSign { flag: flag.into(), value: value.into() };
            assert_eq!(parse(&format!("-{flag}={value}")), Err(error));
        }
        assert!(parse("-exports b=a -DA=1 -fspv-extension=KHR -fnew=1").is_ok());
    }

    #[test]
    fn only_flags_that_are_known_to_be_harmless_allow_a_slice() {
        let needs_original = |flags| parse(flags).unwrap().options.has(Switches::NEEDS_ORIGINAL);
        for flags in ["-O3 -WX -Wno-conversion -Qstrip_debug", "-spirv -fspv-extension=KHR -fvk-invert-y", "/Ges"] {
            assert!(!needs_original(flags), "{flags}");
        }
        for flags in ["-fspv-preserve-interface", "-Oconfig=-O", "-fnew-flag", "-fnew-flag 3", "-setprivate a"] {
            assert!(needs_original(flags), "{flags}");
        }
    }

    #[test]
    fn no_flag_reaches_a_file_unseen() {
        let table = InputFile { flag: "-import-binding-table".into(), path: "t.csv".into() };
        for flags in ["-import-binding-table t.csv", "/import-binding-tablet.csv"] {
            assert_eq!(parse(flags).unwrap().input_files, std::slice::from_ref(&table));
        }
        for flags in
            ["@more", "-Qstrip_debug @more", "-fnew-flag @more", "-fnew=/etc/a", r"-fnew-flag C:\a", "-external a"]
        {
            assert!(matches!(parse(flags), Err(FlagError::Untracked(_))), "{flags}");
        }
        for flags in ["-ftime-trace=a", "-getprivate a", "-MFa", "-Po"] {
            assert!(matches!(parse(flags), Err(FlagError::Output(_))), "{flags}");
        }
    }
}
