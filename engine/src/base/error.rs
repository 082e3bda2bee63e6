//! Failures that are not a shader's fault. A faulty shader is an ordinary result with diagnostics.

use std::fmt;
use std::path::{Path, PathBuf};

use kiln_reader::{ArchiveError, OpenError};

use super::diagnostic::Diagnostic;
use super::text::{MOST_CHOICES, suggest};

/// Why a command could not do its work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in `kiln.toml` or another configuration file.
    #[error("{0}")]
    Configuration(Box<Diagnostic>),
    /// There is no manifest at this path.
    #[error("there is no `{}`; name the folder that has a kiln.toml", .0.display())]
    NoManifest(PathBuf),
    /// What was asked for is not in the project.
    #[error(transparent)]
    Request(#[from] RequestError),
    /// A shader's compiler would refuse every permutation for its flags.
    #[error("cannot build `{shader}`{}: {reason}", target.as_ref().map(|name| format!(" for target `{name}`")).unwrap_or_default())]
    #[allow(missing_docs)]
    Flags { shader: String, target: Option<String>, reason: String },
    /// The permutations of two stages cannot be set side by side.
    #[error("cannot pair the stages of the pipeline `{name}`: {reason}")]
    #[allow(missing_docs)]
    Pipeline { name: String, reason: String },
    /// A shader is past one of the limits in `docs/limits.md`.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// A file cannot be an output, or is none yet.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A mistake on the `kiln` command's own command line.
    #[error("{0}")]
    Usage(String),
    /// A file could not be read or written.
    #[error("cannot {action} `{}`: {source}", path.display())]
    #[allow(missing_docs)]
    Io { action: &'static str, path: PathBuf, source: std::io::Error },
    /// The system refused something other than a file, such as a thread.
    #[error("cannot {action}: {source}")]
    #[allow(missing_docs)]
    System { action: &'static str, source: Box<dyn std::error::Error + Send + Sync> },
    /// The compiler is missing.
    #[error(transparent)]
    Compiler(#[from] CompilerError),
    /// The settings of a shared cache or a remote executor cannot be used.
    #[error(transparent)]
    Remote(#[from] RemoteError),
    /// An archive is damaged, or lacks the permutation.
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    /// The run was called off before its end.
    #[error("the run was cancelled")]
    Cancelled,
    /// Kiln panicked with this message, and went on.
    #[error("a fault in Kiln itself: {0}")]
    Internal(String),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { action, path: path.into(), source }
    }

    pub(crate) fn system<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
        action: &'static str,
    ) -> impl FnOnce(E) -> Self {
        move |source| Self::System { action, source: source.into() }
    }

    /// Says that `name` is none of the known things.
    pub(crate) fn unknown<'a>(kind: NameKind, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        RequestError::Unknown { kind, name: name.into(), known: known.map(String::from).collect() }.into()
    }

    /// The error for what [`std::panic::catch_unwind`] has caught.
    #[doc(hidden)]
    pub fn of_panic(payload: &(dyn std::any::Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::Internal(text.unwrap_or("a panic").into())
    }
}

impl From<OpenError> for Error {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Io { path, source } => Self::Io { action: "read", path, source },
            OpenError::Archive(error) => Self::Archive(error),
        }
    }
}

/// What is wrong with a selection, or with a request for one permutation.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RequestError {
    /// The project has nothing of this name.
    #[error("there is no {kind} `{name}`; {}", suggest(name, &Vec::from_iter(known.iter().map(String::as_str))))]
    Unknown { kind: NameKind, name: String, known: Vec<String> },
    /// A name was left out where there are several.
    #[error("choose one with `--{kind}`: {}", first_choices(choices))]
    Ambiguous { kind: NameKind, choices: Vec<String> },
    /// The project has only modules.
    #[error("the manifest has no shaders")]
    NoShaders,
    /// This cannot be the definition of a macro.
    #[error("`-D {name}={value}`: {reason}")]
    BadDefine { name: String, value: String, reason: &'static str },
    /// A macro that overrides the manifest's leaves a shader no permutation.
    #[error("`{axis}` is an axis of `{shader}`, and no permutation has {axis}={value}")]
    NoSuchValue { shader: String, axis: String, value: String },
    /// A selection's condition cannot be worked out.
    #[error("cannot select `{condition}`: {reason}; {help}")]
    BadCondition { condition: String, reason: String, help: String },
    /// The permutation reads an axis that was left out, or was given none of its values.
    #[error("give the axis `{axis}` of `{shader}` one of its values: {}", first_choices(values))]
    NeedsValue { shader: String, axis: String, values: Vec<String> },
    /// The permutation reads a macro that was given, and that the manifest does not let vary.
    #[error("`{shader}` reads `{name}`, which is none of its axes; add it to `axes` in the manifest")]
    NotAnAxis { shader: String, name: String },
    /// The shader's list lacks the permutation, or its `where` rules it out.
    #[error("the `permutations` or `where` of `{shader}` excludes this permutation")]
    Excluded { shader: String },
    /// A session serves the projects of one folder.
    #[error("this session was opened for a project in another folder")]
    OtherFolder,
}

fn first_choices(choices: &[String]) -> String {
    let more = if choices.len() > MOST_CHOICES { ", ..." } else { "" };
    format!("{}{more}", choices[..choices.len().min(MOST_CHOICES)].join(", "))
}

/// What a name in a request or a selection stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum NameKind {
    Shader,
    Target,
    Config,
    /// A row of a list.
    Row,
    /// A word of a selection's condition.
    Word,
    Step,
}

impl fmt::Display for NameKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Shader => "shader",
            Self::Target => "target",
            Self::Config => "config",
            Self::Row => "row",
            Self::Step => "step",
            Self::Word => "axis, value or define",
        })
    }
}

/// Which limit a shader has passed. `most` is that limit.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LimitError {
    /// Too many of the permutations that were asked for differ in the macros that they read.
    #[error(
        "`{shader}` has more than {most} permutations that differ; narrow it with `where`, or ask for a part with \
         `--where` or `--used`"
    )]
    Permutations { shader: String, most: u64 },
    /// The table of its archive would take too long to make.
    #[error(
        "the table of `{shader}` would take more than {most} steps, too many for one archive; split the shader, or list \
         its axes in the order in which its source tests them"
    )]
    TableSteps { shader: String, most: usize },
    /// Its report would take too long to make.
    #[error("comparing the rows of `{shader}` would take more than {most} steps; narrow the report with `--where`")]
    ReportSteps { shader: String, most: usize },
    /// One of its binaries does not fit a pack.
    #[error("`{shader}` has a binary of over {} MiB, too large for a pack", most >> 20)]
    PackedBinary { shader: String, most: usize },
    /// Its permutations do not fit a ShaderMake blob.
    #[error("`{shader}` is too large for a blob")]
    Blob { shader: String },
}

/// Why a file cannot be written as an output, or read as one.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// A file that Kiln did not write has an output's name.
    #[error(
        "`{}` is not Kiln's and would be overwritten; move it, change the `name` in the manifest, or choose another \
         `--out-dir`",
        .0.display()
    )]
    NotKilns(PathBuf),
    /// A module's output would replace this input.
    #[error("`{0}` would be overwritten; give the module another `name`")]
    IsInput(String),
    /// Two outputs have this name.
    #[error("two outputs are named `{0}`; give the shader another `name`")]
    SameName(String),
    /// This name leads out of the output folders.
    #[error("`{0}` cannot be the name of an output")]
    BadName(String),
    /// No build has written this archive.
    #[error("there is no `{}` yet; run `kiln build` first", .0.display())]
    Missing(PathBuf),
    /// The archive has a binary only from an earlier source.
    #[error("this permutation has only a stale binary, which `--keep-stale` kept")]
    Stale,
}

/// What is wrong with the settings of a remote. No message shows a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RemoteError {
    /// An address cannot be read. `which` tells it from the others without quoting it.
    #[error("cannot use {which}: {help}")]
    Address { which: String, help: String },
    /// The header with this number, from 1, cannot be sent.
    #[error("remote header {number} is not `NAME=VALUE` in printable ASCII")]
    Header { number: usize },
    /// A certificate or the like is unusable.
    #[error("cannot set up the connection to {address}: {reason}")]
    Connection { address: String, reason: String },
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
