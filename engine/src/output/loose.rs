//! One file per permutation, in a folder beside the archive.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;

use kiln_queries::preprocess::Axis;

use super::table::SlotTable;
use crate::error::{Error, Result};
use crate::manifest::UNDEFINED;
use crate::project::Sweep;
use crate::space::Cube;

/// For one shader and target.
pub(crate) const MOST_FILES: u64 = 10_000;
pub(crate) const FOLDER_EXTENSION: &str = "loose";
const DXIL: &str = "dxil";
const SPIRV: &str = "spv";
/// File systems allow 255 bytes, and a digest and an extension may follow.
const LONGEST_STEM: usize = 230;

/// The name and content of each permutation that has a binary. None unless the manifest asks for them.
pub(crate) fn files<'a>(sweep: &Sweep, table: &SlotTable, binaries: &[&'a [u8]]) -> Vec<(String, &'a [u8])> {
    if !sweep.is_loose {
        return Vec::new();
    }
    let extension = if sweep.line.options.vulkan.is_some() { SPIRV } else { DXIL };
    let spellings: Vec<Vec<Spelling>> = sweep.space.axes().iter().map(spellings).collect();
    let file = |cube: Cube| {
        let values = || (0..spellings.len()).map(|axis| (axis, sweep.space.value(cube.index, axis)));
        let slot: usize = values().map(|(axis, value)| value * table.strides[axis] as usize).sum();
        let binary = binaries.get(*table.slots.get(slot)? as usize)?;
        let parts: Vec<_> = values().map(|(axis, value)| &spellings[axis][value]).collect();
        Some((format!("{}.{extension}", stem(&parts)), *binary))
    };
    permutations(sweep).into_iter().filter_map(file).collect()
}

/// Prunes as it goes, since `where` may leave few of a vast number.
fn permutations(sweep: &Sweep) -> Vec<Cube> {
    let space = &sweep.space;
    (0..space.axes().len()).fold(vec![Cube::default()], |cubes, axis| {
        let split = |cube| (0..space.len_of(axis)).map(move |value| space.with(cube, axis, value));
        cubes.into_iter().flat_map(split).filter(|&cube| sweep.sets.first_in(sweep.allowed, cube).is_some()).collect()
    })
}

/// One axis with one of its values.
struct Spelling {
    exact: String,
    safe: String,
    /// Whether `safe` could be another value's, on a file system that ignores letter case.
    is_ambiguous: bool,
}

fn spellings(axis: &Axis) -> Vec<Spelling> {
    let safe = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let values = || axis.values.iter().map(|value| value.as_deref().unwrap_or(UNDEFINED));
    let mut seen = HashSet::new();
    let repeated: HashSet<String> =
        values().map(|value| safe(value).to_lowercase()).filter(|folded| !seen.insert(folded.clone())).collect();
    let spell = |value| Spelling {
        exact: format!("{}={value}\0", axis.name),
        safe: format!("{}-{}", safe(&axis.name), safe(value)),
        is_ambiguous: repeated.contains(&safe(value).to_lowercase()),
    };
    values().map(spell).collect()
}

fn stem(parts: &[&Spelling]) -> String {
    if parts.is_empty() {
        return "default".into();
    }
    let mut stem = parts.iter().map(|part| part.safe.as_str()).collect::<Vec<_>>().join(".");
    if stem.len() > LONGEST_STEM || parts.iter().any(|part| part.is_ambiguous) {
        let exact: String = parts.iter().map(|part| part.exact.as_str()).collect();
        stem.truncate(LONGEST_STEM);
        stem.extend([".", &blake3::hash(exact.as_bytes()).to_hex()[..16]]);
    }
    stem
}

/// Removes the folder's other binaries, and the folder if nothing is left.
pub(crate) fn remove_stale(folder: &Path, files: &[(String, &[u8])]) -> Result<()> {
    let wanted: HashSet<&OsStr> = files.iter().map(|(name, _)| name.as_ref()).collect();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        let is_binary = path.extension().is_some_and(|extension| extension == DXIL || extension == SPIRV);
        if is_binary && !wanted.contains(entry.file_name().as_os_str()) {
            std::fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
    }
    if files.is_empty() {
        // This fails if the folder is absent or holds the user's files, and both are fine.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}
