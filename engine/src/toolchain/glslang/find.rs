//! Finding the files of a glslang installation.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::disk::real_path;
use crate::toolchain::Installation;
use crate::toolchain::installation::{folders_around, is_library, loader_path, with_multiarch};

/// Which of these glslang loads depends on its version and on how it was built.
const LIBRARIES: [&str; 7] = [
    "glslang",
    "glslang-default-resource-limits",
    "HLSL",
    "SPIRV",
    "SPIRV-Tools",
    "SPIRV-Tools-opt",
    "SPIRV-Tools-shared",
];

/// `path` is the executable, or its bare name on `PATH`.
pub(super) fn at(path: &Path) -> Option<Installation> {
    let executable = std::path::absolute(which::which(path).ok()?).ok()?;
    let around = libraries_in(&with_multiarch(folders_around(&executable)));
    // Windows looks beside a program first, and the other systems last. Each takes the first file with a name.
    let beside = if cfg!(windows) { around.as_slice() } else { &[] };
    let mut taken: HashSet<_> = beside.iter().map(|file| file.file_name().map(OsStr::to_owned)).collect();
    let mut elsewhere = libraries_in(&loader_path());
    elsewhere.retain(|file| taken.insert(file.file_name().map(OsStr::to_owned)));
    let mut files = indexmap::IndexSet::from([real_path(&executable).ok()?]);
    files.extend(around.iter().chain(&elsewhere).filter_map(|file| real_path(file).ok()));
    Some(Installation { executable: Some(executable), files: files.into_iter().collect(), ..Installation::default() })
}

fn libraries_in(folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut libraries = Vec::new();
    for entries in folders.iter().filter_map(|folder| folder.read_dir().ok()) {
        let first = libraries.len();
        libraries.extend(entries.flatten().map(|entry| entry.path()).filter(|file| is_glslang_library(file)));
        libraries[first..].sort();
    }
    libraries
}

fn is_glslang_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_prefix("lib").unwrap_or(&name).split('.').next().unwrap_or_default();
    LIBRARIES.contains(&stem) && is_library(path) && path.is_file()
}
