//! The files of a compiler on this machine, and where to look for them.

use std::env::{self, consts};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::wrapper::Wrapped;
use crate::base::disk::real_path;

/// A compiler on this machine: an executable, a library, or both. Its paths are absolute.
#[derive(Clone, Debug, Default)]
pub(crate) struct Installation {
    pub(super) executable: Option<PathBuf>,
    pub(super) library: Option<PathBuf>,
    /// Every file that may decide what it produces. It errs towards more, which costs only a rebuild.
    pub(super) files: Vec<PathBuf>,
    /// Whether the executable may start a compiler that is not among the files.
    pub(super) is_wrapper: bool,
    /// None until a wrapper has been asked what it runs.
    pub(super) wrapped: Option<Wrapped>,
    /// What a remote worker would lack, if anything keeps one from giving the same results.
    #[cfg_attr(not(feature = "remote"), expect(dead_code))]
    pub(super) local_part: Option<&'static str>,
}

const LOADER_PATH_VARIABLES: &[&str] = if cfg!(windows) {
    &["PATH"]
} else if cfg!(target_os = "macos") {
    &["DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"]
} else {
    &["LD_LIBRARY_PATH"]
};

impl Installation {
    /// Starts its executable, which then loads [`Self::library`] whatever other folders the environment names.
    pub(super) fn command(&self) -> Option<Command> {
        let mut command = Command::new(self.executable.as_ref()?);
        if let Some(folder) = self.library.as_deref().and_then(Path::parent) {
            let others = env::var_os(LOADER_PATH_VARIABLES[0]).filter(|list| !list.is_empty());
            let folders = [folder.to_owned()].into_iter().chain(others.iter().flat_map(env::split_paths));
            command.envs(env::join_paths(folders).map(|list| (LOADER_PATH_VARIABLES[0], list)));
        }
        Some(command)
    }

    /// Also counts the libraries around the executable whose names begin with one of `prefixes`.
    pub(super) fn with_libraries(mut self, prefixes: &[&str]) -> Installation {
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
}

/// The folders in which the system looks for a program's libraries, as far as the environment names them.
pub(super) fn loader_path() -> Vec<PathBuf> {
    let lists = LOADER_PATH_VARIABLES.iter().filter_map(env::var_os);
    lists.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>()).collect()
}

/// The folders, and those below them in which a distribution's package keeps its libraries.
pub(super) fn with_multiarch(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    let multiarch = format!("{}-linux-gnu", consts::ARCH);
    folders.extend(folders.iter().map(|folder| folder.join(&multiarch)).collect::<Vec<_>>());
    folders
}

/// The file of this name in each folder that has one.
pub(super) fn files_named(name: &str, folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    folders.iter().map(move |folder| folder.join(name)).filter(|file| file.is_file())
}

/// Whether the path names no folder.
pub(super) fn is_bare_name(path: &Path) -> bool {
    path.file_name() == Some(path.as_os_str())
}

/// A version may follow the extension, as in `libdxcompiler.so.3.7`.
pub(super) fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let unversioned = name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    [".so", ".dylib", ".dll"].iter().any(|extension| unversioned.ends_with(extension))
}

/// Where a file's companions may stand. A link's target comes first, as it does for the loader.
pub(super) fn folders_around(file: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for file in real_path(file).ok().as_deref().into_iter().chain([file]) {
        let mut above = file.ancestors().skip(1);
        folders.extend(above.next().map(Path::to_owned));
        folders.extend(above.next().into_iter().flat_map(|prefix| [prefix.join("lib"), prefix.join("lib64")]));
    }
    folders.dedup();
    folders
}
