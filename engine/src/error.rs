//! Failures that are not a shader's fault. A faulty shader is an ordinary result with diagnostics.

use std::path::{Path, PathBuf};

use crate::{ArchiveError, CompilerError, Diagnostic};

/// Why a command could not do its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in `kiln.toml` or another configuration file.
    #[error("{0}")]
    Configuration(Box<Diagnostic>),
    /// A mistake in what was asked for.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("cannot {action} `{}`: {source}", path.display())]
    #[allow(missing_docs)]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },
    /// The compiler is missing.
    #[error(transparent)]
    Compiler(#[from] CompilerError),
    /// An archive is damaged, or lacks the permutation.
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    /// The run was called off before its end.
    #[error("the run was cancelled")]
    Cancelled,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }

    /// Says that `name` is none of the known things, with a suggestion.
    pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        Self::Usage(format!("there is no {what} `{name}`; {}", suggest(name, &known.collect::<Vec<_>>())))
    }
}

pub(crate) fn suggest(word: &str, known: &[&str]) -> String {
    match kiln_queries::base::diagnostic::closest(word, known.iter().copied()) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}
