//! An action's files, laid out in a folder of their own for the compiler to read.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use kiln_queries::base::options::table;
use tempfile::TempDir;

use super::action::is_relative;
use super::process::scratch_folder;
use super::{Action, Fault};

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

impl Snapshot {
    /// The name and content of the PDB that the compiler wrote, if any.
    pub fn read_pdb(&self) -> io::Result<Option<(String, Vec<u8>)>> {
        let mut entries = fs::read_dir(self.working_folder.join(DEBUG_FOLDER))?;
        let Some(entry) = entries.next().transpose()? else { return Ok(None) };
        Ok(Some((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?)))
    }

    /// Empty if the compiler wrote none.
    pub fn read_binary(&self) -> Vec<u8> {
        fs::read(self.working_folder.join(OUTPUT_FILE)).unwrap_or_default()
    }
}

impl Action {
    /// Lays the files out below `folder`, and returns the folder in which to run the compiler.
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

    pub(super) fn snapshot(&self) -> Result<Snapshot, Fault> {
        let write = || -> io::Result<Snapshot> {
            let root = scratch_folder()?;
            let working_folder = self.write_to(root.path())?;
            fs::create_dir_all(working_folder.join(DEBUG_FOLDER))?;
            Ok(Snapshot { root, working_folder })
        };
        write()
            .map_err(|error| Fault::could_not_start(format!("cannot write its input to a temporary folder: {error}")))
    }
}

/// How many folders above its start a path reaches.
pub(crate) fn climb(path: &Path) -> usize {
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

/// Windows removes `..` from a path before it follows links, so no action has one there.
#[cfg(not(unix))]
fn link_folder(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
