//! Seeing through a script, or another small program, that starts the real compiler.
//!
//! A wrapper's own bytes tell neither which compiler it starts nor what it adds to the command line. So each run asks
//! it, and the answers are part of the compiler's identity. Kiln preprocesses and slices by itself, so a wrapper that
//! adds what would change either is refused.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::predefined::NAMES;
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::{Action, Backend, Compiler, Deadline, Fault, Installation, process};
use crate::base::error::CompilerError;
use crate::base::records::{Kind, Record};

const PROBE_FILE: &str = "kiln-wrapper.hlsl";
/// Stands before the name of a macro in the compiler's message.
const TAG: &str = "kiln_finds_defined_";

/// What a wrapper said when it was asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wrapped {
    /// Of its version, and of what it made of a small shader.
    pub digest: Digest,
    pub needs_original: bool,
}

/// A flag that a wrapper adds, and that Kiln cannot ignore.
pub(crate) enum Addition {
    /// A slice could give other code than the original source does.
    NeedsOriginal,
    /// Kiln would have to read the source differently. This holds the flag.
    Refused(String),
}

pub(super) fn is_script(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let mut start = [0; 2];
    let has_interpreter = File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!";
    has_interpreter || extension.eq_ignore_ascii_case("bat") || extension.eq_ignore_ascii_case("cmd")
}

pub(super) fn ask_what_it_runs(
    backend: &dyn Backend,
    installation: &Installation,
    deadline: &Deadline,
) -> Result<Wrapped, CompilerError> {
    let mut needs_original = false;
    let mut answers = vec![answer(version(backend, installation, deadline))];
    if let Some(action) = backend.sample_action() {
        let result = backend.start(installation, None).run(&action, deadline);
        for addition in result.iter().flat_map(|result| backend.additions(result)) {
            match addition {
                Addition::NeedsOriginal => needs_original = true,
                Addition::Refused(flag) => return Err(refusal(installation, flag)),
            }
        }
        answers.push(answer(result));
    }
    Ok(Wrapped { digest: Digest::of(&answers), needs_original })
}

/// Any answer tells compilers apart, even a complaint about the flag.
fn version(backend: &dyn Backend, installation: &Installation, deadline: &Deadline) -> Result<String, Fault> {
    let mut command = installation.command().ok_or_else(|| Fault::could_not_start("it is no program"))?;
    let snapshot = Action::default().snapshot()?;
    command.arg(backend.version_flag()).current_dir(&snapshot.working_folder);
    let (_, printed) = process::run_to_end(command, snapshot.root.path(), deadline)?;
    Ok(printed)
}

/// A fault says nothing of the compiler, so it must not equal the answer of any other run.
fn answer(result: Result<impl Serialize, Fault>) -> Digest {
    result.map_or_else(|_| Digest::of(&SystemTime::now()), |answer| Digest::of(&answer))
}

fn refusal(installation: &Installation, added: String) -> CompilerError {
    CompilerError::Wrapper { path: installation.executable.clone().unwrap_or_default(), added }
}

/// Says that a wrapper defines none of some names.
#[derive(Serialize, Deserialize)]
struct DefinesNone(bool);

impl Record for DefinesNone {
    const KIND: Kind = Kind::WrapperMacros;
    /// The key of the action that asked.
    type Key = Digest;
}

impl Compiler {
    pub fn is_wrapper(&self) -> bool {
        self.installation().is_some_and(|installation| installation.is_wrapper)
    }

    /// Whether a wrapper's flags rule slices out.
    pub fn needs_original(&self) -> bool {
        self.installation().and_then(|installation| installation.wrapped).is_some_and(|it| it.needs_original)
    }

    /// Fails if, under these flags, the wrapper defines a macro that one of the `sources` mentions.
    pub fn refuse_added_macros<'a>(
        &self,
        sources: impl Iterator<Item = &'a str>,
        flags: Vec<String>,
        cache: &Cache,
    ) -> Result<(), CompilerError> {
        let Some(installation) = self.installation() else { return Ok(()) };
        let words = sources.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        let names: BTreeSet<&str> = words.filter(|word| self.could_be_added(word)).collect();
        let tests: String = names.iter().map(|name| format!("#ifdef {name}\n#error {TAG}{name}\n#endif\n")).collect();
        let files = vec![(PROBE_FILE.into(), (tests + "#error end of the probe\n").into())];
        let action = self.seal(Action { files, main: PROBE_FILE.into(), arguments: flags, ..Action::default() });
        if DefinesNone::load(cache, &action.digest).is_some() {
            return Ok(());
        }
        let _token = self.token();
        // A compiler that cannot even do this has the same fault on each shader, where it is reported.
        let Ok(result) = self.run_at_once(&action) else { return Ok(()) };
        if let Some((_, rest)) = result.messages.split_once(TAG) {
            let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
            return Err(refusal(installation, format!("-D {name}")));
        }
        DefinesNone(true).save(cache, &action.digest);
        Ok(())
    }

    /// False for a word that cannot be a macro, or that may be one of the compiler's own.
    fn could_be_added(&self, word: &str) -> bool {
        let is_name = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && word != "defined";
        let is_own = word.starts_with("__") || word == "_Pragma" || NAMES.contains(&word);
        is_name && !is_own && !self.backend.fixed_macros().contains(&word)
    }
}
