//! A small compile whose PDB records DXC's version and the whole command line that DXC got.

use kiln_queries::base::options::table::{self, Argument, Effect};
use kiln_queries::formats::container::Container;

use super::flags::with_own_outputs;
use crate::toolchain::verbatim::owned;
use crate::toolchain::wrapper::Addition;
use crate::toolchain::{Action, CompileResult};

const FILE: &str = "kiln-sample.hlsl";
/// Kiln's checks read these flags, but a slice is the same with or without them.
const LEAVE_SLICES_ALONE: [&str; 4] = ["O1", "O2", "O3", "Vd"];
/// These keep some dead code in the binary, and do not touch the preprocessor.
const KEEP_DEAD_CODE: [&str; 2] = ["Od", "O0"];

pub(super) fn action() -> Action {
    Action {
        files: vec![(FILE.into(), "[numthreads(1, 1, 1)] void main() {}\n".into())],
        main: FILE.into(),
        arguments: owned(&["-T", "cs_6_0", "-E", "main", "-Zi", "-Fd", "PDB/"]),
        ..Action::default()
    }
}

/// What DXC got besides the sample's own flags, as far as that could change what a slice must hold.
pub(super) fn additions(result: &CompileResult) -> Vec<Addition> {
    let words = recorded_words(result).unwrap_or_default();
    let own_words = with_own_outputs(&action());
    let own = table::split(&own_words);
    let mut additions = Vec::new();
    for argument in table::split(&words).into_iter().filter(|argument| !own.contains(argument)) {
        let name = argument.name().unwrap_or_default();
        // A wrapper may respell a path, as one for Wine does.
        let is_path = matches!(name, "Fo" | "Fd") || matches!(argument, Argument::Bare(_));
        if KEEP_DEAD_CODE.contains(&name) {
            additions.push(Addition::NeedsOriginal);
        } else if !is_path && !LEAVE_SLICES_ALONE.contains(&name) && argument.effect() != Some(Effect::Inert) {
            additions.push(Addition::Refused(argument.words().join(" ")));
        }
    }
    additions
}

fn recorded_words(result: &CompileResult) -> Option<Vec<String>> {
    let (_, pdb) = result.pdb.as_ref()?;
    let mut words = Vec::new();
    for (name, value) in Container::parse(pdb).ok()?.sources().ok()??.arguments {
        words.extend((!name.is_empty()).then(|| format!("-{name}")));
        words.extend((!value.is_empty()).then_some(value));
    }
    Some(words)
}
