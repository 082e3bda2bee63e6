//! What Kiln must know of a kind of compiler, and which kind a shader gets.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use kiln_queries::base::options::table::{self, Effect};
use kiln_queries::base::options::{CommandLine, FlagError, Options};
use kiln_queries::syntax::preprocess::Dialect;
use kiln_queries::syntax::preprocess::predefined::{NAMES, Predefined};

use super::worker::Loader;
use super::wrapper::Addition;
use super::{Action, CompileResult, Deadline, Fault, Installation, dxc, fxc, glslang, slang};
use crate::base::error::CompilerError;

/// A path that names no other compiler is taken for this one.
const DEFAULT: &dyn Backend = &dxc::Dxc;
pub(crate) const FXC: &dyn Backend = &fxc::Fxc;
pub(crate) const SLANG: &dyn Backend = &slang::Slang;
const ALL: [&dyn Backend; 4] = [DEFAULT, &glslang::Glslang, FXC, SLANG];

/// One kind of compiler. It has no state: [`start`](Self::start) makes what runs an installation of it.
pub(crate) trait Backend: Debug + Sync + std::panic::RefUnwindSafe {
    fn name(&self) -> &'static str;

    /// The file's name alone decides, so that `kiln check` knows without the program.
    fn is_named_by(&self, path: &Path) -> bool;

    /// Whether it can take the place of the default compiler for a shader with these options.
    fn can_compile(&self, options: &Options) -> bool;

    fn modelling(&self, options: &Options) -> Modelling;

    /// Reads `-T`, `-E` and then the flags that the user wrote.
    fn parse_flags(&self, words: &[String]) -> Result<CommandLine, FlagError> {
        CommandLine::parse(words)
    }

    /// The flags to add to `words` so that it writes a PDB, if one `is_wanted` or `words` imply it.
    fn symbol_flags(&self, _words: &[String], _is_wanted: bool) -> Vec<&'static str> {
        Vec::new()
    }

    /// Says once, before any work, why every compile with these flags would fail.
    fn check_flags(&self, _flags: &[String]) -> Result<(), String> {
        Ok(())
    }

    /// What it predefines, as far as that is known without asking it.
    fn assumed_macros(&self, _options: &Options) -> Predefined {
        Predefined(vec![None; NAMES.len()])
    }

    /// The flags with which to ask it for its macros. None if it cannot be asked.
    fn probe_flags(&self, _line: &CommandLine) -> Option<Vec<String>> {
        None
    }

    /// The files that `code`, which has no comments, may name by other means than `#include`.
    fn imports(&self, _code: &str) -> Vec<String> {
        Vec::new()
    }

    /// Flags that a slice needs besides the shader's own.
    fn slice_flags(&self, _options: &Options) -> Vec<String> {
        Vec::new()
    }

    /// With no path, it looks on `PATH`.
    fn find(&self, path: Option<&Path>) -> Result<Installation, CompilerError>;

    /// `worker` is a program that can load a compiler's library. No process is started yet.
    fn start(&self, installation: &Installation, worker: Option<&Path>) -> Box<dyn Runner>;

    /// How a worker loads its library, if it has one.
    fn loader(&self) -> Option<Loader> {
        None
    }

    /// The command line that does the same compile, in the folder that the action was written to.
    fn command(&self, action: &Action) -> Vec<String>;

    /// The program that shows the user one of its messages again, given the shader's file and flags.
    fn reproducing_program(&self) -> &'static [&'static str];

    /// A shader's flags as [`Self::reproducing_program`] spells them.
    fn reproducing_flags(&self, flags: Vec<String>) -> Vec<String> {
        flags
    }

    /// For a file that holds one binary.
    fn extension(&self, options: &Options) -> &'static str {
        if options.vulkan.is_some() { "spv" } else { "dxil" }
    }

    /// Whether `binary` is of the kind that the action asks for.
    fn is_bytecode(&self, action: &Action, binary: &[u8]) -> bool;

    /// The flags that it gets in place of a shader's. [`Self::strip`] makes up for any that only shape the binary.
    fn compiled_flags(&self, flags: Vec<String>) -> Vec<String> {
        flags
    }

    /// The binary without the parts that a shader's `flags` strip, if Kiln strips those itself so that it can read them
    /// first. None if the binary is to be published as it is.
    fn strip(&self, _flags: &[String], _binary: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Whether its output can hold source text under these flags.
    fn may_embed_source(&self, flags: &[String]) -> bool {
        table::split(flags).iter().any(|argument| argument.effect() == Some(Effect::AsksForDebug))
    }

    /// The flag that makes it print its version.
    fn version_flag(&self) -> &'static str {
        "--version"
    }

    /// A small compile whose result shows the flags that the compiler really got, if it can show them.
    fn sample_action(&self) -> Option<Action> {
        None
    }

    /// In the result of [`Self::sample_action`], the flags that a wrapper added and that matter to Kiln.
    fn additions(&self, _sample: &CompileResult) -> Vec<Addition> {
        Vec::new()
    }

    /// The macros that it always defines, besides those that it is asked for.
    fn fixed_macros(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether one of the compiler's messages is about its installation and not about the shader.
    fn is_about_installation(&self, _message: &str) -> bool {
        false
    }
}

/// Runs actions on one installation, for many threads at once.
pub(crate) trait Runner: Send + Sync {
    /// The result's messages are in DXC's form, whichever compiler printed them.
    fn run(&self, action: &Action, deadline: &Deadline) -> Result<CompileResult, Fault>;
}

/// How much of a compiler's language Kiln models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Modelling {
    /// Kiln preprocesses as the compiler does, and gives it slices.
    Sliced(Dialect),
    /// Kiln's checks apply, but the compiler may take other branches, so it gets the original source.
    Checked,
    /// Kiln only finds the files that the source could read. The compiler gets the original source.
    Opaque,
}

pub(super) fn by_name(name: &str) -> Option<&'static dyn Backend> {
    ALL.into_iter().find(|backend| backend.name() == name)
}

fn named_by(path: &Path) -> &'static dyn Backend {
    ALL.into_iter().find(|backend| backend.is_named_by(path)).unwrap_or(DEFAULT)
}

fn is_default(backend: &dyn Backend) -> bool {
    backend.name() == DEFAULT.name()
}

/// The compiler that a shader is to get. It need not be installed.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub backend: &'static dyn Backend,
    /// None to look on `PATH`.
    pub path: Option<PathBuf>,
    /// Whether `--compiler` and `KILN_DXC` may replace it.
    can_be_overridden: bool,
}

impl Default for Choice {
    fn default() -> Self {
        Self { backend: DEFAULT, path: None, can_be_overridden: true }
    }
}

impl Choice {
    /// From a manifest's `compiler`. `beside_manifest` is the same name, taken as a path from the manifest's folder.
    pub fn named(name: &str, beside_manifest: PathBuf) -> Self {
        let backend = named_by(Path::new(name));
        // A folder may hold DXC, but one named after another compiler is that project's source.
        let is_there = if is_default(backend) { beside_manifest.exists() } else { beside_manifest.is_file() };
        let path = if is_there || name.contains(['/', '\\']) { beside_manifest } else { name.into() };
        Self { backend, path: Some(path), can_be_overridden: true }
    }

    /// This program and no other. Unless `backend` says what it is, its name does.
    pub fn fixed(path: PathBuf, backend: Option<&'static dyn Backend>) -> Self {
        Self { backend: backend.unwrap_or_else(|| named_by(&path)), path: Some(path), can_be_overridden: false }
    }

    /// The first of `overrides` that suits the shader, or else this choice.
    /// A compiler of another kind replaces only the default one.
    pub(super) fn overridden_by(&self, overrides: &[PathBuf], options: &Options) -> Self {
        for path in overrides {
            let backend = named_by(path);
            let is_same_kind = backend.name() == self.backend.name();
            if self.can_be_overridden && (is_same_kind || (is_default(self.backend) && backend.can_compile(options))) {
                return Self { backend, path: Some(path.clone()), can_be_overridden: false };
            }
        }
        self.clone()
    }
}

/// Whether the file's name without its extension is one of `names`, in any letter case.
pub(super) fn has_stem(path: &Path, names: &[&str]) -> bool {
    path.file_stem().is_some_and(|stem| names.iter().any(|name| stem.eq_ignore_ascii_case(name)))
}
