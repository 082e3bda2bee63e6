//! One compile, with all that the compiler may read.

use std::path::{Component, Path};
use std::sync::Arc;

use kiln_queries::base::options::table;
use kiln_queries::formats::{container, spirv};
use serde::{Deserialize, Serialize};

use super::Fault;

/// All that the compiler may read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Action {
    /// Texts by relative path, with forward slashes and perhaps `..`. One at an absolute path is read where it stands.
    pub files: Vec<(String, Arc<str>)>,
    /// The name of one of `files`.
    pub main: String,
    /// The flags as the backend's `parse_flags` reads them, with relative `-I` folders and no input file.
    pub arguments: Vec<String>,
    /// The files that flags name, by the same paths.
    pub inputs: Vec<(String, Arc<[u8]>)>,
    /// Folders that are links, outermost first. There are some only where a `..` leads back out through one.
    pub links: Vec<Link>,
}

/// Both paths are relative to the working folder, and pass through no link.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Link {
    pub path: String,
    pub target: String,
}

impl Action {
    /// The files that the compiler reads where they stand, and not from the snapshot.
    pub(crate) fn absolute_files(&self) -> impl Iterator<Item = &str> {
        let names = self.files.iter().map(|(name, _)| name).chain(self.inputs.iter().map(|(name, _)| name));
        names.map(String::as_str).filter(|name| !is_relative(Path::new(name)))
    }

    /// Whether `binary` is what DXC's flags ask for: a SPIR-V module or a DXIL container.
    pub(super) fn asks_for(&self, binary: &[u8]) -> bool {
        if table::split(&self.arguments).iter().any(|argument| argument.name() == Some("spirv")) {
            spirv::is_whole(binary)
        } else {
            container::is_whole(binary)
        }
    }

    pub(super) fn asks_for_pdb(&self) -> bool {
        self.arguments.iter().any(|word| word.starts_with("-Fd") || word.starts_with("/Fd"))
    }

    pub(super) fn main_text(&self) -> Result<&str, Fault> {
        let file = self.files.iter().find(|(name, _)| *name == self.main);
        file.map(|(_, text)| &**text).ok_or_else(|| Fault::could_not_start(format!("no text for `{}`", self.main)))
    }

    /// The main file's name, spelled so that it cannot pass for a flag or a response file.
    pub(super) fn input_name(&self) -> String {
        if self.main.starts_with(['-', '@']) { format!("./{}", self.main) } else { self.main.clone() }
    }
}

/// Stricter than `Path::is_relative`, which on Windows passes `/a` and `C:a`.
pub(super) fn is_relative(path: &Path) -> bool {
    !path.components().any(|part| matches!(part, Component::Prefix(_) | Component::RootDir))
}
