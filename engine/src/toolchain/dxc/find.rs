//! Finding the files of a DXC installation.

use std::env::{self, consts};
use std::path::{Path, PathBuf};

use super::ffi::VALIDATOR;
use crate::base::disk::real_path;
use crate::base::error::CompilerError;
use crate::toolchain::Installation;
use crate::toolchain::installation::{
    files_named, folders_around, is_bare_name, is_library, loader_path, with_multiarch,
};

/// From 1.9 on, the `dxc` executable validates and signs with the library that this names.
const VALIDATOR_VARIABLE: &str = "DXC_DXIL_DLL_PATH";

/// `path` is a `dxc` executable, a bare name to look up on `PATH`, a folder that holds a compiler, or its library.
pub(super) fn at(path: &Path) -> Result<Installation, CompilerError> {
    let mut found = around(path, &loader_path()).ok_or_else(|| CompilerError::NotFound { path: path.to_owned() })?;
    // DXC is in its library. A program with none in sight may be a package manager's shim for one elsewhere.
    let is_compiler = |file: &PathBuf| file.file_name().unwrap_or_default().to_string_lossy().contains("dxcompiler");
    found.is_wrapper = found.library.is_none() && !found.files.iter().any(is_compiler);
    match env::var_os(VALIDATOR_VARIABLE) {
        Some(validator) if !validator.is_empty() => with_validator(found, validator.into()),
        _ => Ok(found),
    }
}

/// The library knows nothing of the variable, so every compile goes to the executable.
fn with_validator(mut found: Installation, validator: PathBuf) -> Result<Installation, CompilerError> {
    if !validator.is_absolute() || !validator.is_file() {
        return Err(CompilerError::Validator { reason: "it must be the absolute path of a file" });
    }
    if found.executable.is_none() {
        let reason = "only the `dxc` executable reads that variable; name the executable, or unset it";
        return Err(CompilerError::Validator { reason });
    }
    // It counts again even if it stands beside the compiler, which would not use it unasked.
    found.files.push(validator);
    Ok(Installation { library: None, local_part: Some("the validator that DXC_DXIL_DLL_PATH names"), ..found })
}

/// The program at `path`, with the DXC libraries that it may load. The system takes a library from `loader_path` only
/// if none is beside the compiler, and then the first.
pub(in crate::toolchain) fn around(path: &Path, loader_path: &[PathBuf]) -> Option<Installation> {
    let library_name = format!("{}dxcompiler{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let named = std::path::absolute(locate(path, &library_name)?).ok()?;
    let mut folders = folders_around(&named);
    let (executable, library) = if is_library(&named) {
        (None, Some(named))
    } else {
        (Some(named), files_named(&library_name, &folders).next())
    };
    folders.extend(library.iter().flat_map(|library| folders_around(library)));
    let folders = with_multiarch(folders);

    let mut candidates: Vec<PathBuf> = executable.iter().chain(&library).cloned().collect();
    if executable.is_some() {
        candidates.extend(files_named(&library_name, &folders));
    }
    if library.is_none() {
        candidates.extend(files_named(&library_name, loader_path).next());
    }
    candidates.extend(files_named(VALIDATOR, &folders));
    if !library.as_ref().is_some_and(|library| library.with_file_name(VALIDATOR).is_file()) {
        candidates.extend(files_named(VALIDATOR, loader_path).next());
    }
    let mut files = Vec::new();
    for file in candidates.iter().filter_map(|file| real_path(file).ok()) {
        if !files.contains(&file) {
            files.push(file);
        }
    }
    Some(Installation { executable, library, files, ..Installation::default() })
}

fn locate(path: &Path, library_name: &str) -> Option<PathBuf> {
    if is_bare_name(path)
        && let Ok(found) = which::which(path)
    {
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
