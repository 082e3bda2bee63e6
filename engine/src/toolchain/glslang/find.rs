//! Finding the files of a glslang installation.

use std::path::{Path, PathBuf};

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
    let folders = [with_multiarch(folders_around(&executable)), loader_path()].concat();
    let mut files = indexmap::IndexSet::from([dunce::canonicalize(&executable).ok()?]);
    for entries in folders.iter().filter_map(|folder| folder.read_dir().ok()) {
        let mut libraries: Vec<PathBuf> =
            entries.flatten().map(|entry| entry.path()).filter(|file| is_glslang_library(file)).collect();
        libraries.sort();
        files.extend(libraries.iter().filter_map(|file| dunce::canonicalize(file).ok()));
    }
    Some(Installation { executable: Some(executable), files: files.into_iter().collect(), ..Installation::default() })
}

fn is_glslang_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_prefix("lib").unwrap_or(&name).split('.').next().unwrap_or_default();
    LIBRARIES.contains(&stem) && is_library(path) && path.is_file()
}
