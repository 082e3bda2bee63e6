//! How a compile ended, and whether the shader or something else is to blame.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::time::Duration;

use kiln_queries::base::digest::Digest;
use serde::{Deserialize, Serialize};

use super::parse_messages;

/// What the compiler made of an action. It is the same every time.
///
/// `Bytes` is the content of a file, or its digest in the cache. Later releases must be able to read the stored form:
/// add no fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CompileResult<Bytes = Vec<u8>> {
    /// `None` when the compiler refused the shader; `messages` then holds at least one error.
    pub binary: Option<Bytes>,
    pub messages: String,
    /// The PDB's file name and content, when the action held `-Fd`.
    pub pdb: Option<(String, Bytes)>,
}

/// An action's key, its result, and how long it took.
pub(crate) struct FinishedAction {
    pub key: Digest,
    pub result: CompileResult,
    pub milliseconds: u32,
}

impl<Bytes> CompileResult<Bytes> {
    /// The binary and the PDB.
    pub fn files(&self) -> impl Iterator<Item = &Bytes> {
        self.binary.iter().chain(self.pdb.iter().map(|(_, content)| content))
    }

    /// The same result with its files in another form. None if one of them has none.
    pub fn convert<Other>(&self, convert: impl Fn(&Bytes) -> Option<Other>) -> Option<CompileResult<Other>> {
        let mut converted = CompileResult { binary: None, messages: self.messages.clone(), pdb: None };
        if let Some(binary) = &self.binary {
            converted.binary = Some(convert(binary)?);
        }
        if let Some((name, content)) = &self.pdb {
            converted.pdb = Some((name.clone(), convert(content)?));
        }
        Some(converted)
    }
}

/// The compiler gave no result. Another try may go better, so this is never cached.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the compiler crashed ({how}){}", below(printed))]
    Crashed { how: String, printed: String },
    #[error("the compiler was stopped after {after:?}{}", below(printed))]
    TimedOut { after: Duration, printed: String },
    #[error("the compiler reported success but produced nothing{}", below(printed))]
    NoOutput { printed: String },
    #[error("the compiler reported success, but its output is no DXIL container or SPIR-V module{}", below(printed))]
    NoBytecode { printed: String },
    #[error("the compiler reported success, but its PDB is missing or cut short; is the disk full?{}", below(printed))]
    NoPdb { printed: String },
    #[error("the compiler did not tell which macros it predefines{}", below(printed))]
    NoMacros { printed: String },
    #[error("the compiler's files changed during the build")]
    Replaced,
    #[error("`{path}` changed during the build")]
    InputChanged { path: String },
    #[error("the compiler could not start: {reason}{}", below(printed))]
    CouldNotStart { reason: String, printed: String },
}

impl Fault {
    pub(super) fn of_program(program: &Path, error: &io::Error) -> Fault {
        Fault::could_not_start(format!("{}: {error}", program.display()))
    }

    pub(super) fn could_not_start(reason: impl Display) -> Fault {
        Fault::CouldNotStart { reason: reason.to_string(), printed: String::new() }
    }
}

fn below(printed: &str) -> String {
    if printed.trim().is_empty() { String::new() } else { format!("\n{}", printed.trim_end()) }
}

/// How DXC words a failure of its own, as opposed to one of the shader's.
const OWN_FAILURES: [&str; 5] = [
    "internal compiler error",
    "out of memory",
    "error code 0x",
    "compilation failed - ",
    "unable to load support for external dll",
];

impl CompileResult {
    pub(crate) fn accepted(binary: Vec<u8>, messages: String, pdb: Option<(String, Vec<u8>)>) -> Result<Self, Fault> {
        if binary.is_empty() {
            return Err(Fault::NoOutput { printed: messages });
        }
        Ok(CompileResult { binary: Some(binary), messages, pdb })
    }

    /// A failure is a result only if the compiler said what is wrong with the shader.
    pub(crate) fn refused(messages: String, status: impl Display) -> Result<Self, Fault> {
        let parsed = parse_messages(&messages);
        let is_own_failure = parsed.iter().filter(|message| message.file.is_none()).any(|message| {
            message.text.to_lowercase().lines().any(|line| OWN_FAILURES.iter().any(|words| line.starts_with(words)))
        });
        if is_own_failure || !parsed.iter().any(|message| message.is_error) {
            return Err(Fault::Crashed { how: status.to_string(), printed: messages });
        }
        Ok(CompileResult { binary: None, messages, pdb: None })
    }
}
