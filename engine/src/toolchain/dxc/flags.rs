//! The flags that DXC gets for an action.

use kiln_queries::base::options::CommandLine;
use kiln_queries::base::options::table::{self, Argument, Effect};

use super::library_call::last_value;
use crate::toolchain::Action;
use crate::toolchain::snapshot::{DEBUG_FOLDER, OUTPUT_FILE};

/// The flags with our outputs in place of the user's, which could divert the messages or write elsewhere.
pub(super) fn with_own_outputs(action: &Action) -> Vec<String> {
    let mut words = Vec::new();
    let arguments = table::split(&action.arguments);
    let is_root_signature = last_value(&arguments, "T").is_some_and(|profile| profile.starts_with("rootsig"));
    for argument in arguments {
        match &argument {
            // A root signature has no PDB, and the executable fails if it is asked for one.
            Argument::Known { name: "Fd", .. } if is_root_signature => {}
            Argument::Known { name: "Fd", .. } => words.extend(["-Fd", DEBUG_FOLDER].map(String::from)),
            _ if argument.effect() == Some(Effect::WritesFile) => {}
            // All of DXC's flags that start so name an output, and a newer compiler may have more of them.
            Argument::Unknown(word) if word.starts_with("-F") || word.starts_with("/F") => {}
            // DXC takes any word that starts with `@` for a response file, unless it is joined to its flag.
            Argument::Known { values, .. } if values.iter().any(|value| value.starts_with('@')) => {
                words.push(argument.words().concat());
            }
            _ => words.extend(argument.words()),
        }
    }
    words.extend(["-Fo", OUTPUT_FILE].map(String::from));
    words
}

/// `-Zs` makes nothing but a PDB, so it implies one. SPIR-V has none.
pub(super) fn for_symbols(words: &[String], is_wanted: bool) -> Vec<&'static str> {
    let arguments = table::split(words);
    let has = |name| arguments.iter().any(|argument| argument.name() == Some(name));
    let mut flags = Vec::new();
    if (is_wanted || has("Zs")) && !has("spirv") {
        if !has("Zi") && !has("Zs") {
            flags.push("-Zi");
        }
        if !has("Fd") {
            flags.extend(["-Fd", "PDB/"]);
        }
    }
    flags
}

/// SPIR-V's debug information quotes the source from the disk, even when it was handed over in memory.
pub(super) fn needs_snapshot(action: &Action) -> bool {
    let is_debug = |name: &str| name == "Zi" || name.starts_with("fspv-debug");
    action.files.len() > 1
        || !action.inputs.is_empty()
        || table::split(&action.arguments).iter().filter_map(Argument::name).any(is_debug)
}

/// The flags that can change a predefined macro. The entry point is left out, so that shaders share one answer.
pub(super) fn for_probe(line: &CommandLine) -> Vec<String> {
    let words = line.compiler_flags.concat();
    let mut kept = Vec::new();
    for argument in table::split(&words) {
        if !argument.name().is_some_and(|name| name == "E" || alters_messages(name)) {
            kept.extend(argument.words());
        }
    }
    kept
}

/// The probe's answers come as messages.
fn alters_messages(name: &str) -> bool {
    ["W", "fdiagnostics-", "verify"].iter().any(|start| name.starts_with(start)) || matches!(name, "w" | "no-warnings")
}
