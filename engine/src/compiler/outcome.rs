//! How a compile ended, and whether the shader or something else is to blame.

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::time::Duration;

use super::parse_messages;

/// The compiler's answer, which is the same every time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Outcome {
    /// `None` when the compiler refused the shader; `messages` then holds at least one error.
    pub binary: Option<Vec<u8>>,
    pub messages: String,
    /// The PDB's file name and bytes, when the request held `-Fd`.
    pub debug: Option<(String, Vec<u8>)>,
}

/// The compiler gave no answer. Another try may go better, so this is never cached.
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
    #[error("the compiler did not tell which macros it predefines{}", below(printed))]
    NoMacros { printed: String },
    #[error("the compiler's files changed during the build")]
    Replaced,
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

impl Outcome {
    pub(crate) fn accepted(binary: Vec<u8>, messages: String, debug: Option<(String, Vec<u8>)>) -> Result<Self, Fault> {
        if binary.is_empty() {
            return Err(Fault::NoOutput { printed: messages });
        }
        Ok(Outcome { binary: Some(binary), messages, debug })
    }

    /// A failure is an answer only if the compiler said what is wrong with the shader.
    pub(crate) fn refused(messages: String, status: impl Display) -> Result<Self, Fault> {
        let parsed = parse_messages(&messages);
        let is_own_failure = parsed.iter().filter(|message| message.file.is_none()).any(|message| {
            message.text.to_lowercase().lines().any(|line| OWN_FAILURES.iter().any(|words| line.starts_with(words)))
        });
        if is_own_failure || !parsed.iter().any(|message| message.is_error) {
            return Err(Fault::Crashed { how: status.to_string(), printed: messages });
        }
        Ok(Outcome { binary: None, messages, debug: None })
    }
}
