//! A compile job, and the snapshot on disk that the compiler sees of it.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use kiln_queries::base::options::table::{self, Argument, Effect};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Fault;

/// All that the compiler may read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Request {
    /// Texts by relative path, with forward slashes and perhaps `..`. One at an absolute path is read where it stands.
    pub files: Vec<(String, Arc<str>)>,
    /// The name of one of `files`.
    pub main: String,
    /// DXC's flags, with relative `-I` folders and no input file.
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

/// Debug information records the arguments, so the outputs have the same names in every job.
pub(super) const OUTPUT_FILE: &str = "kiln-output.bin";
/// Given a folder, DXC names the PDB after the shader's hash, which is how debuggers look for it.
pub(super) const DEBUG_FOLDER: &str = "kiln-debug/";

/// A longer run of `../` in a text is no include path, and padding for it would only overflow the path limit.
const LONGEST_CLIMB_IN_TEXT: usize = 32;

pub(super) struct Snapshot {
    pub root: TempDir,
    pub working_folder: PathBuf,
}

impl Request {
    /// Lays the files out below `folder`, and returns the folder in which to run `dxc <arguments> <main>`.
    pub(crate) fn write_to(&self, folder: &Path) -> io::Result<PathBuf> {
        let arguments = table::split(&self.arguments);
        let includes = arguments.iter().filter_map(|argument| argument.value_of("I")).map(Path::new);
        let includes: Vec<&Path> = includes.filter(|path| is_relative(path)).collect();
        let texts = self.files.iter().map(|(name, text)| (Path::new(name), text.as_bytes()));
        let inputs = self.inputs.iter().map(|(name, bytes)| (Path::new(name), &**bytes));
        let files: Vec<_> = texts.chain(inputs).filter(|(path, _)| is_relative(path)).collect();

        let linked = || self.links.iter().flat_map(|link| [&link.path, &link.target]).map(Path::new);
        let paths = || includes.iter().copied().chain(files.iter().map(|(path, _)| *path)).chain(linked());
        // An include that is tried in vain climbs too, from any of these folders.
        let depth = paths().map(climb).max().unwrap_or(0)
            + linked().map(climb).max().unwrap_or(0)
            + self.files.iter().map(|(_, text)| climb_in_text(text)).max().unwrap_or(0);
        // Were a path to name the padding, `../_/a.h` and `a.h` would be one file.
        let mut padding = String::from("_");
        while paths().any(|path| path.iter().any(|part| part == padding.as_str())) {
            padding.push('_');
        }
        let mut working_folder = folder.to_owned();
        working_folder.extend(std::iter::repeat_n(&padding, depth));
        let working_folder = std::path::absolute(working_folder)?;
        fs::create_dir_all(&working_folder)?;

        for link in &self.links {
            let target = create_folders(&working_folder, Path::new(&link.target))?;
            link_folder(&target, &place_of(&working_folder, Path::new(&link.path))?)?;
        }
        for include in &includes {
            create_folders(&working_folder, include)?;
        }
        for (path, bytes) in &files {
            fs::write(place_of(&working_folder, path)?, bytes)?;
        }
        Ok(working_folder)
    }

    /// The files that the compiler reads where they stand, and not from the snapshot.
    pub(crate) fn absolute_files(&self) -> impl Iterator<Item = &str> {
        let names = self.files.iter().map(|(name, _)| name).chain(self.inputs.iter().map(|(name, _)| name));
        names.map(String::as_str).filter(|name| !is_relative(Path::new(name)))
    }

    pub(super) fn snapshot(&self) -> Result<Snapshot, Fault> {
        let write = || -> io::Result<Snapshot> {
            let root = tempfile::Builder::new().prefix("kiln-").tempdir()?;
            let working_folder = self.write_to(root.path())?;
            Ok(Snapshot { root, working_folder })
        };
        write()
            .map_err(|error| Fault::could_not_start(format!("cannot write its input to a temporary folder: {error}")))
    }

    /// SPIR-V's debug information quotes the source from the disk, even when it was handed over in memory.
    pub(super) fn needs_snapshot(&self) -> bool {
        let is_debug = |name: &str| name == "Zi" || name.starts_with("fspv-debug");
        self.files.len() > 1
            || !self.inputs.is_empty()
            || table::split(&self.arguments).iter().filter_map(Argument::name).any(is_debug)
    }

    /// Whether `binary` is what these flags ask for: a SPIR-V module or a DXIL container.
    pub(crate) fn is_answered_by(&self, binary: &[u8]) -> bool {
        if table::split(&self.arguments).iter().any(|argument| argument.name() == Some("spirv")) {
            kiln_queries::formats::spirv::is_whole(binary)
        } else {
            kiln_queries::formats::container::is_whole(binary)
        }
    }

    pub(super) fn main_text(&self) -> Result<&str, Fault> {
        let file = self.files.iter().find(|(name, _)| *name == self.main);
        file.map(|(_, text)| &**text).ok_or_else(|| Fault::could_not_start(format!("no text for `{}`", self.main)))
    }

    /// The main file's name, spelled so that it cannot pass for a flag or a response file.
    pub(super) fn input_name(&self) -> String {
        if self.main.starts_with(['-', '@']) { format!("./{}", self.main) } else { self.main.clone() }
    }

    /// The flags with our outputs in place of the user's, which could divert the messages or write elsewhere.
    pub(super) fn flags(&self) -> Vec<String> {
        let mut words = Vec::new();
        for argument in table::split(&self.arguments) {
            match &argument {
                Argument::Known { name: "Fd", .. } => words.extend(["-Fd", DEBUG_FOLDER].map(String::from)),
                _ if argument.effect() == Some(Effect::WritesFile) => {}
                // All of DXC's flags that start so name an output, and a newer compiler may have more of them.
                Argument::Unknown(word) if word.starts_with("-F") || word.starts_with("/F") => {}
                // DXC takes any word that starts with `@` for a response file, unless it is joined to its flag.
                Argument::Known { values, .. } if values.iter().any(|value| value.starts_with('@')) => {
                    words.push(argument.words().concat());
                }
                _ => words.extend(argument.words()),
            }
        }
        words.extend(["-Fo", OUTPUT_FILE].map(String::from));
        words
    }
}

/// Stricter than `Path::is_relative`, which on Windows passes `/a` and `C:a`.
fn is_relative(path: &Path) -> bool {
    !path.components().any(|part| matches!(part, Component::Prefix(_) | Component::RootDir))
}

/// How many folders above its start a path reaches.
fn climb(path: &Path) -> usize {
    let (mut below, mut above) = (0, 0);
    for part in path.components() {
        match part {
            Component::ParentDir if below == 0 => above += 1,
            Component::ParentDir => below -= 1,
            Component::Normal(_) => below += 1,
            _ => {}
        }
    }
    above
}

fn climb_in_text(text: &str) -> usize {
    let climbs = |line: &str| line.matches("../").count() + line.matches("..\\").count();
    text.lines().filter(|line| line.contains("..")).map(climbs).max().unwrap_or(0).min(LONGEST_CLIMB_IN_TEXT)
}

/// Creates every folder on the way, since the system follows `a/../b` only if `a` exists.
fn create_folders(start: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut folder = start.to_owned();
    for part in path.components() {
        match part {
            Component::ParentDir => {
                folder.pop();
            }
            Component::Normal(name) => {
                folder.push(name);
                match fs::read_link(&folder) {
                    Ok(target) => folder = target,
                    Err(_) => fs::create_dir_all(&folder)?,
                }
            }
            _ => {}
        }
    }
    Ok(folder)
}

/// Where a file or link with this path goes, with the folders up to it in place.
fn place_of(start: &Path, path: &Path) -> io::Result<PathBuf> {
    let parent = create_folders(start, path.parent().unwrap_or(Path::new("")))?;
    Ok(parent.join(path.file_name().ok_or(io::ErrorKind::InvalidFilename)?))
}

#[cfg(unix)]
fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    match std::os::unix::fs::symlink(target, link) {
        // A reproducer was written before, or the two names differ only in a letter case that this disk ignores.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}

/// Windows removes `..` from a path before it follows links, so no request has one there.
#[cfg(not(unix))]
fn link_folder(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
