//! Failures that are not a shader's fault. A faulty shader is an ordinary result with diagnostics.

use std::path::{Path, PathBuf};

use super::diagnostic::Diagnostic;
use super::text::suggest;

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

/// Why there is no compiler to use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum CompilerError {
    /// None was named, and none is on `PATH`.
    #[error("no HLSL compiler found: `dxc` is not on PATH\n{DXC_ADVICE}")]
    NotOnPath,
    /// The path that was named leads to none.
    #[error("no HLSL compiler found at `{}`\n{DXC_ADVICE}", path.display())]
    NotFound { path: PathBuf },
    /// glslang was named, and is not there.
    #[error("no glslang found at `{}`\n{GLSLANG_ADVICE}", path.display())]
    NoGlslang { path: PathBuf },
    /// Another compiler was named, and is not there.
    #[error("no {name} found at `{}`\n{advice}", path.display())]
    Missing { name: &'static str, path: PathBuf, advice: &'static str },
    /// `DXC_DXIL_DLL_PATH` is set, and cannot be honoured.
    #[error("cannot use the validator that DXC_DXIL_DLL_PATH names: {reason}")]
    Validator { reason: &'static str },
    /// The program that was named starts the compiler with a flag that Kiln would have to know of.
    #[error("`{}` adds `{added}` to the compiler's flags, where Kiln cannot follow it\n{WRAPPER_ADVICE}", path.display())]
    Wrapper { path: PathBuf, added: String },
    /// One of the compiler's files could not be read.
    #[error("cannot read the compiler's file {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: std::io::Error },
}

const DXC_ADVICE: &str = "\
    Get DXC from https://github.com/microsoft/DirectXShaderCompiler/releases or with the Vulkan SDK.\n\
    Name it with `--compiler PATH`, the KILN_DXC variable or `compiler` in kiln.toml, or put `dxc` on PATH.\n\
    `kiln check` needs no compiler.";

const WRAPPER_ADVICE: &str = "\
    Move that flag from the wrapper to `args` in kiln.toml, or to the command line of `kiln shadermake`.";

const GLSLANG_ADVICE: &str = "\
    Get it from https://github.com/KhronosGroup/glslang/releases or with the Vulkan SDK.\n\
    Put it on PATH, or give its path with `--compiler PATH` or as the target's `compiler` in kiln.toml.";

/// Why an [`Archive`](crate::Archive) cannot be read, or has no binary to give.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArchiveError {
    /// It does not start as an archive does.
    #[error("this is not a Kiln archive")]
    NotAnArchive,
    /// A later release wrote it.
    #[error("this archive has format version {0}, which needs a newer Kiln")]
    Newer(u32),
    /// It is cut short, or fails its checksum.
    #[error("this archive is damaged; run `kiln build` to write it again")]
    Damaged,
    /// The request names no permutation.
    #[error("{0}")]
    BadKey(String),
    /// The shader's list lacks the permutation, or its `where` rules it out.
    #[error("the shader's `permutations` or `where` excludes this permutation")]
    Excluded,
    /// The permutation had errors.
    #[error("this permutation failed in the last build")]
    Failed,
    /// The last build was partial, and did not cover the permutation.
    #[error("the last build left this permutation out")]
    NotBuilt,
}
