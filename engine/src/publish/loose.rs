//! One file per permutation, in a folder beside the archive.

use std::collections::HashSet;

use kiln_queries::syntax::preprocess::Axis;

use super::table::SlotTable;
use crate::project::Shader;
use crate::project::UNDEFINED;
use crate::project::space::Cube;

pub(crate) const FOLDER_EXTENSION: &str = "loose";
const DXIL: &str = "dxil";
const SPIRV: &str = "spv";
/// File systems allow 255 bytes, and a digest and an extension may follow.
const LONGEST_STEM: usize = 230;
const DIGEST_DIGITS: usize = 16;

/// The name and content of each permutation that has a binary. None unless the manifest asks for them.
pub(crate) fn files<'a>(shader: &Shader, table: &SlotTable, binaries: &[&'a [u8]]) -> Vec<(String, &'a [u8])> {
    let file = |(name, cube): (String, Cube)| {
        let steps = table.strides.iter().enumerate();
        let slot: usize = steps.map(|(axis, &stride)| shader.space.value(cube.index, axis) * stride as usize).sum();
        Some((name, *binaries.get(*table.slots.get(slot)? as usize)?))
    };
    names(shader).into_iter().filter_map(file).collect()
}

/// Each permutation with the name that its file has in the output folder.
pub(crate) fn names(shader: &Shader) -> Vec<(String, Cube)> {
    if !shader.is_loose {
        return Vec::new();
    }
    let folder = shader.output_name(FOLDER_EXTENSION);
    let extension = if shader.line.options.vulkan.is_some() { SPIRV } else { DXIL };
    let spellings: Vec<Vec<Spelling>> = shader.space.axes().iter().map(spellings).collect();
    let named = |cube: Cube| {
        let parts: Vec<_> =
            spellings.iter().enumerate().map(|(axis, values)| &values[shader.space.value(cube.index, axis)]).collect();
        (format!("{folder}/{}.{extension}", stem(&parts)), cube)
    };
    permutations(shader).into_iter().map(named).collect()
}

/// Prunes as it goes, since `where` may leave few of a vast number.
fn permutations(shader: &Shader) -> Vec<Cube> {
    let space = &shader.space;
    (0..space.axes().len()).fold(vec![Cube::default()], |cubes, axis| {
        let split = |cube| (0..space.len_of(axis)).map(move |value| space.with(cube, axis, value));
        cubes.into_iter().flat_map(split).filter(|&cube| shader.sets.first_in(shader.allowed, cube).is_some()).collect()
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
        stem.extend([".", &blake3::hash(exact.as_bytes()).to_hex()[..DIGEST_DIGITS]]);
    }
    stem
}

/// Whether a permutation of these axes could have a file at this path.
pub(super) fn could_be_named(axes: &[Axis], path: &str) -> bool {
    let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
    let Some((stem, DXIL | SPIRV)) = name.rsplit_once('.') else { return false };
    if axes.is_empty() {
        return stem == "default";
    }
    let is_digest = |text: &str| text.len() == DIGEST_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem = match stem.rsplit_once('.') {
        Some((start, digest)) if is_digest(digest) && start.len() == LONGEST_STEM => return true,
        Some((start, digest)) if is_digest(digest) => start,
        _ => stem,
    };
    let is_value_of = |(part, axis): (&str, &Axis)| spellings(axis).iter().any(|spelling| spelling.safe == part);
    stem.split('.').count() == axes.len() && stem.split('.').zip(axes).all(is_value_of)
}
