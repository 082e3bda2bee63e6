//! Tells Make, Ninja or CMake when to run Kiln again: a depfile, and a stamp file to be its target.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use kiln_reader::Archive;

use crate::base::disk::{read_bytes, real_path};
use crate::base::error::{Error, Result};
use crate::project::Project;
use crate::publish::write_if_changed;
use crate::summary::{Dependencies, Summary};

/// A prerequisite that never exists, so that the rule always runs.
const ALWAYS: &str = "kiln-always-runs";

/// One run as a rule of a build system.
#[derive(Debug)]
pub struct Rule {
    depfile: Option<PathBuf>,
    stamp: Option<PathBuf>,
    started: SystemTime,
}

impl Rule {
    /// Call it before the project is loaded. It removes the stamp, so that a run that fails or is killed is repeated.
    pub fn begin(depfile: Option<PathBuf>, stamp: Option<PathBuf>) -> Result<Self> {
        if let Some((path, metadata)) = stamp.as_ref().and_then(|path| Some((path, path.metadata().ok()?))) {
            if !metadata.is_file() || metadata.len() > 0 {
                return Err(Error::Usage(format!("`{}` cannot be the stamp: it is not an empty file", path.display())));
            }
            fs::remove_file(path).map_err(Error::io("remove", path))?;
        }
        Ok(Self { depfile, stamp, started: SystemTime::now() })
    }

    /// Renews the stamp without a run, as `make -t` asks.
    pub fn mark_up_to_date(stamp: &Path) -> Result<()> {
        Self::begin(None, Some(stamp.into()))?;
        write_if_changed(stamp, &[])?;
        Ok(())
    }

    /// Writes the depfile, and the stamp unless a shader failed. It may add to the summary's notes.
    pub fn finish(self, project: &Project, summary: &mut Summary) -> Result<()> {
        if let Some(path) = &self.depfile {
            let targets = self.stamp.clone().map_or_else(|| outputs(project), |stamp| vec![stamp]);
            let text = render(&targets, summary)?;
            if read_bytes(path).is_ok_and(|found| !is_depfile(&found, &text)) {
                return Err(Error::Usage(format!(
                    "`{}` is not a depfile and would be overwritten; move it, or name another file",
                    path.display()
                )));
            }
            write_if_changed(path, text.as_bytes())?;
        }
        match &self.stamp {
            Some(path) if summary.is_success() => self.touch(path, summary),
            _ => Ok(()),
        }
    }

    fn touch(&self, stamp: &Path, summary: &Summary) -> Result<()> {
        write_if_changed(stamp, &[])?;
        // A file saved during the run may have been read before that, and must stay newer than the stamp.
        let modified = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
        let was_overtaken = summary.dependencies.files().filter_map(modified).any(|time| time > self.started);
        // Otherwise it must be no older than its folder, which putting it there has just changed.
        let folder = || modified(&Path::new(".").join(stamp.parent()?));
        let time = if was_overtaken { Some(self.started) } else { folder().max(modified(stamp)) };
        let set = |time| File::options().write(true).open(stamp)?.set_modified(time);
        time.map_or(Ok(()), set).map_err(Error::io("write", stamp))
    }
}

/// Whether `found` is a rule as Kiln writes them, a rule for the targets of `new`, or what is left of one.
fn is_depfile(found: &[u8], new: &str) -> bool {
    let first_line = found.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end();
    let targets = new.lines().next().unwrap_or_default().trim_end_matches([' ', '\\']);
    first_line.ends_with(b": \\") || first_line.starts_with(targets.as_bytes()) || is_remnant_of(found, new.as_bytes())
}

/// Whether `found` is `intact` as a loss of power can leave it: cut short, or with zeros for some or all of its bytes.
fn is_remnant_of(found: &[u8], intact: &[u8]) -> bool {
    found.iter().enumerate().all(|(index, byte)| *byte == 0 || intact.get(index) == Some(byte))
}

fn outputs(project: &Project) -> Vec<PathBuf> {
    let shaders = project.shaders.iter().filter(|shader| !shader.is_left_out());
    let modules = project.modules.iter().filter(|module| module.is_selected);
    let modules = modules.map(|module| project.output_folder.join(module.output_name()));
    shaders.map(|shader| project.output_path(shader, Archive::EXTENSION)).chain(modules).collect()
}

fn render(targets: &[PathBuf], summary: &mut Summary) -> Result<String> {
    let prerequisites = prerequisites(targets, &summary.dependencies);
    let target = |path: &PathBuf| {
        escaped(path).ok_or_else(|| Error::Usage(format!("a depfile cannot have `{}` as its target", path.display())))
    };
    let targets = targets.iter().map(target).collect::<Result<Vec<_>>>()?.join(" ");
    let mut words = indexmap::IndexSet::new();
    for path in &prerequisites {
        let word = escaped(path);
        if word.is_none() && !words.contains(ALWAYS) {
            summary.notes.push(format!("a depfile cannot name `{}`, so its rule will always run", path.display()));
        }
        words.insert(word.unwrap_or_else(|| ALWAYS.into()));
    }
    let prerequisites: String = words.iter().map(|word| format!(" \\\n  {word}")).collect();
    // With a rule of its own, a deleted file is no error to Make.
    let empty_rules: String = words.iter().map(|word| format!("\n{word}:\n")).collect();
    Ok(format!("{targets}:{prerequisites}\n{empty_rules}"))
}

/// Make and Ninja take two spellings of a path for two files, and run the rule for a generated file first only if it is
/// spelled as that rule has it. So a file is listed by its absolute path, and also by its path from the working folder.
fn prerequisites(targets: &[PathBuf], dependencies: &Dependencies) -> Vec<PathBuf> {
    // Only a relative target shows that the build tool counts paths from the folder in which Kiln runs.
    let working_folder = if targets.iter().all(|target| target.is_relative()) { real_path(".").ok() } else { None };
    let mut paths = Vec::new();
    for file in dependencies.files().map(without_parent_steps) {
        let relative = working_folder.as_ref().and_then(|folder| pathdiff::diff_paths(&file, folder));
        paths.push(file);
        paths.extend(relative);
    }
    // The relative path of a folder, such as `shaders`, may be the name of a phony target that depends on this rule.
    paths.extend(dependencies.folders().map(PathBuf::from));
    paths
}

/// Makes `/b` of `/a/../b`, unless `a` is a link, whose parent may be elsewhere.
fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && plain.file_name().is_some() && !plain.is_symlink() {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// None if no spelling means this path to both Make and Ninja.
fn escaped(path: &Path) -> Option<String> {
    let text = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    // Make takes `a(b)` for a member of an archive.
    if text.ends_with([')', ':']) {
        return None;
    }
    let mut word = String::new();
    for character in text.chars() {
        match character {
            // A drive's colon.
            ':' if cfg!(windows) => word.push(':'),
            ' ' | '#' | ':' => word.extend(['\\', character]),
            '$' => word.push_str("$$"),
            _ if character.is_control() || "\\;=|%*?[<>^`".contains(character) => return None,
            _ => word.push(character),
        }
    }
    Some(word)
}
