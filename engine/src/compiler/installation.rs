//! Finding the files of a DXC or glslang installation.

use std::env::{self, consts};
use std::io;
use std::path::{Path, PathBuf};

use super::ffi::VALIDATOR;
use super::glslang;

/// A compiler on this machine: an executable, a library, or both. Its paths are absolute.
#[derive(Clone, Debug)]
pub(crate) struct Installation {
    pub(super) executable: Option<PathBuf>,
    pub(super) library: Option<PathBuf>,
    pub(super) is_glslang: bool,
    /// Whether [`VALIDATOR_VARIABLE`] chose the validator, so that only this machine can give the same answers.
    #[cfg_attr(not(feature = "remote"), expect(dead_code))]
    pub has_named_validator: bool,
    files: Vec<PathBuf>,
}

/// Why there is no compiler to use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum CompilerError {
    /// None was named, and none is on `PATH`.
    #[error("no HLSL compiler found: `dxc` is not on PATH\n{ADVICE}")]
    NotOnPath,
    /// The path that was named leads to none.
    #[error("no HLSL compiler found at `{}`\n{ADVICE}", path.display())]
    NotFound { path: PathBuf },
    /// glslang was named, and is not there.
    #[error("no glslang found at `{}`\n{GLSLANG_ADVICE}", path.display())]
    NoGlslang { path: PathBuf },
    /// `DXC_DXIL_DLL_PATH` is set, and cannot be honoured.
    #[error("cannot use the validator that {VALIDATOR_VARIABLE} names: {reason}")]
    Validator { reason: &'static str },
    /// One of the compiler's files could not be read.
    #[error("cannot read the compiler's file {}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
}

/// From 1.9 on, the `dxc` executable validates and signs with the library that this names.
const VALIDATOR_VARIABLE: &str = "DXC_DXIL_DLL_PATH";

const ADVICE: &str = "\
    Get DXC from https://github.com/microsoft/DirectXShaderCompiler/releases or with the Vulkan SDK.\n\
    Name it with `--compiler PATH`, the KILN_DXC variable or `compiler` in kiln.toml, or put `dxc` on PATH.\n\
    `kiln check` needs no compiler.";

const GLSLANG_ADVICE: &str = "\
    Get it from https://github.com/KhronosGroup/glslang/releases or with the Vulkan SDK.\n\
    Put it on PATH, or give its path with `--compiler PATH` or as the target's `compiler` in kiln.toml.";

/// Which of these glslang loads depends on its version and on how it was built.
const GLSLANG_LIBRARIES: [&str; 7] = [
    "glslang",
    "glslang-default-resource-limits",
    "HLSL",
    "SPIRV",
    "SPIRV-Tools",
    "SPIRV-Tools-opt",
    "SPIRV-Tools-shared",
];

const LOADER_PATH_VARIABLES: &[&str] = if cfg!(windows) {
    &["PATH"]
} else if cfg!(target_os = "macos") {
    &["DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"]
} else {
    &["LD_LIBRARY_PATH"]
};

impl Installation {
    /// `path` is a `dxc` executable, a bare name to look up on `PATH`, a folder that holds a compiler, or its library; or else
    /// a `glslang` executable or its bare name.
    pub(crate) fn at(path: &Path) -> Result<Installation, CompilerError> {
        let loader_path: Vec<PathBuf> = LOADER_PATH_VARIABLES
            .iter()
            .filter_map(env::var_os)
            .flat_map(|list| env::split_paths(&list).collect::<Vec<_>>())
            .collect();
        if glslang::is_named_by(path) {
            return Installation::glslang(path, &loader_path)
                .ok_or_else(|| CompilerError::NoGlslang { path: path.to_owned() });
        }
        let found =
            Installation::find(path, &loader_path).ok_or_else(|| CompilerError::NotFound { path: path.to_owned() })?;
        match env::var_os(VALIDATOR_VARIABLE) {
            Some(validator) if !validator.is_empty() => found.with_validator(validator.into()),
            _ => Ok(found),
        }
    }

    /// The library knows nothing of the variable, so every compile goes to the executable.
    fn with_validator(mut self, validator: PathBuf) -> Result<Installation, CompilerError> {
        if !validator.is_absolute() || !validator.is_file() {
            return Err(CompilerError::Validator { reason: "it must be the absolute path of a file" });
        }
        if self.executable.is_none() {
            let reason = "only the `dxc` executable reads that variable; name the executable, or unset it";
            return Err(CompilerError::Validator { reason });
        }
        // It counts again even if it stands beside the compiler, which would not use it unasked.
        self.files.push(validator);
        Ok(Installation { library: None, has_named_validator: true, ..self })
    }

    pub(crate) fn on_path() -> Result<Installation, CompilerError> {
        Installation::at(&which::which("dxc").map_err(|_| CompilerError::NotOnPath)?)
    }

    /// Every file that may decide what this compiler produces. It errs towards more, which costs only a rebuild.
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// The first of [`files`](Self::files), by the name that it was found under.
    #[cfg(feature = "remote")]
    pub(crate) fn main_file(&self) -> &Path {
        self.executable.as_deref().or(self.library.as_deref()).unwrap_or(Path::new(""))
    }

    /// Also counts the libraries around the executable whose names begin with one of `prefixes`.
    pub(crate) fn with_libraries(mut self, prefixes: &[&str]) -> Installation {
        let is_wanted = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let stem = name.strip_prefix("lib").unwrap_or(&name);
            prefixes.iter().any(|prefix| stem.starts_with(prefix)) && is_library(file) && file.is_file()
        };
        let folders = self.executable.iter().flat_map(|executable| folders_around(executable));
        let entries = folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let libraries = entries.map(|entry| entry.path()).filter(is_wanted);
        self.files.extend(libraries.collect::<std::collections::BTreeSet<_>>());
        self
    }

    fn glslang(path: &Path, loader_path: &[PathBuf]) -> Option<Installation> {
        let executable = std::path::absolute(which::which(path).ok()?).ok()?;
        let mut folders = folders_around(&executable);
        let multiarch = format!("{}-linux-gnu", consts::ARCH);
        folders.extend(folders.iter().map(|folder| folder.join(&multiarch)).collect::<Vec<_>>());
        let mut files = indexmap::IndexSet::from([dunce::canonicalize(&executable).ok()?]);
        for entries in folders.iter().chain(loader_path).filter_map(|folder| folder.read_dir().ok()) {
            let mut libraries: Vec<PathBuf> =
                entries.flatten().map(|entry| entry.path()).filter(|file| is_glslang_library(file)).collect();
            libraries.sort();
            files.extend(libraries.iter().filter_map(|file| dunce::canonicalize(file).ok()));
        }
        Some(Installation {
            executable: Some(executable),
            library: None,
            is_glslang: true,
            has_named_validator: false,
            files: files.into_iter().collect(),
        })
    }

    pub(super) fn find(path: &Path, loader_path: &[PathBuf]) -> Option<Installation> {
        let library_name = format!("{}dxcompiler{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
        let named = std::path::absolute(locate(path, &library_name)?).ok()?;
        let mut folders = folders_around(&named);
        let (executable, library) = if is_library(&named) {
            (None, Some(named))
        } else {
            (Some(named), files_named(&library_name, &folders).next())
        };
        folders.extend(library.iter().flat_map(|library| folders_around(library)));
        // Where a distribution's package keeps its libraries.
        let multiarch = format!("{}-linux-gnu", consts::ARCH);
        folders.extend(folders.iter().map(|folder| folder.join(&multiarch)).collect::<Vec<_>>());

        let mut candidates: Vec<PathBuf> = executable.iter().chain(&library).cloned().collect();
        if executable.is_some() {
            candidates.extend(files_named(&library_name, &folders).chain(files_named(&library_name, loader_path)));
        }
        candidates.extend(files_named(VALIDATOR, &folders).chain(files_named(VALIDATOR, loader_path)));
        let mut files = Vec::new();
        for file in candidates.iter().filter_map(|file| dunce::canonicalize(file).ok()) {
            if !files.contains(&file) {
                files.push(file);
            }
        }
        Some(Installation { executable, library, is_glslang: false, has_named_validator: false, files })
    }
}

fn locate(path: &Path, library_name: &str) -> Option<PathBuf> {
    let is_bare_name = path.file_name() == Some(path.as_os_str());
    if is_bare_name && let Ok(found) = which::which(path) {
        return Some(found);
    }
    if path.is_dir() {
        // Microsoft's archives keep the executable in `bin`, and on Windows in a folder per architecture below it.
        let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let folders = [path.to_owned(), path.join("bin"), path.join("bin").join(architecture), path.join("lib")];
        let executable_name = format!("dxc{}", consts::EXE_SUFFIX);
        return files_named(&executable_name, &folders).chain(files_named(library_name, &folders)).next();
    }
    // On Windows `which` also supplies a missing `.exe`.
    if path.is_file() { Some(path.to_owned()) } else { which::which(path).ok() }
}

/// A version may follow the extension, as in `libdxcompiler.so.3.7`.
fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unversioned = name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    [".so", ".dylib", ".dll"].iter().any(|extension| unversioned.ends_with(extension))
}

fn is_glslang_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_prefix("lib").unwrap_or(&name).split('.').next().unwrap_or_default();
    GLSLANG_LIBRARIES.contains(&stem) && is_library(path) && path.is_file()
}

/// Where a file's companions may stand. A link's target comes first, as it does for the loader.
fn folders_around(file: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for file in dunce::canonicalize(file).ok().as_deref().into_iter().chain([file]) {
        let mut above = file.ancestors().skip(1);
        folders.extend(above.next().map(Path::to_owned));
        folders.extend(above.next().into_iter().flat_map(|prefix| [prefix.join("lib"), prefix.join("lib64")]));
    }
    folders.dedup();
    folders
}

fn files_named(name: &str, folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    folders.iter().map(move |folder| folder.join(name)).filter(|file| file.is_file())
}
