//! A compile job, and the snapshot on disk that the compiler sees of it.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Fault;
use super::command_line::{self, Argument};

/// All that the compiler may read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    /// Texts by relative path, with forward slashes and perhaps `..`. One at an absolute path is read where it stands.
    pub files: Vec<(String, Arc<str>)>,
    /// The name of one of `files`.
    pub main: String,
    /// DXC's flags, with relative `-I` folders and no input file.
    pub arguments: Vec<String>,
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
        let arguments = command_line::parse(&self.arguments);
        let includes = arguments.iter().filter_map(|argument| argument.value_of("-I")).map(Path::new);
        let includes: Vec<&Path> = includes.filter(|path| is_relative(path)).collect();
        let files = self.files.iter().map(|(name, text)| (Path::new(name), text));
        let files: Vec<_> = files.filter(|(path, _)| is_relative(path)).collect();
        let paths = || includes.iter().copied().chain(files.iter().map(|(path, _)| *path));

        // An include that is tried in vain climbs too, from any of these folders.
        let depth = paths().map(climb).max().unwrap_or(0)
            + self.files.iter().map(|(_, text)| climb_in_text(text)).max().unwrap_or(0);
        // Were a path to name the padding, `../_/a.h` and `a.h` would be one file.
        let mut padding = String::from("_");
        while paths().any(|path| path.iter().any(|part| part == padding.as_str())) {
            padding.push('_');
        }
        let mut working_folder = folder.to_owned();
        working_folder.extend(std::iter::repeat_n(&padding, depth));
        fs::create_dir_all(&working_folder)?;

        for include in &includes {
            create_folders(&working_folder, include)?;
        }
        for (path, text) in &files {
            let parent = create_folders(&working_folder, path.parent().unwrap_or(Path::new("")))?;
            fs::write(parent.join(path.file_name().ok_or(io::ErrorKind::InvalidFilename)?), text.as_bytes())?;
        }
        Ok(working_folder)
    }

    /// The files that the compiler reads where they stand, and not from the snapshot.
    pub(crate) fn absolute_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str()).filter(|name| !is_relative(Path::new(name)))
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
        let arguments = command_line::parse(&self.arguments);
        let mut switches = arguments.iter().filter_map(|argument| argument.switch());
        self.files.len() > 1 || switches.any(|name| name == "Zi" || name.starts_with("fspv-debug"))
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
        for argument in command_line::parse(&self.arguments) {
            match argument {
                Argument::Valued { flag: "-Fd", .. } => words.extend(["-Fd", DEBUG_FOLDER].map(String::from)),
                Argument::Valued { flag, .. } if flag.starts_with("-F") => {}
                // DXC takes any word that starts with `@` for a response file, unless it is joined to its flag.
                Argument::Valued { flag, value } if value.starts_with('@') => words.push(format!("{flag}{value}")),
                kept => kept.append_to(&mut words),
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
                fs::create_dir_all(&folder)?;
            }
            _ => {}
        }
    }
    Ok(folder)
}
