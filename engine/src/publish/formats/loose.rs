//! One file per permutation.

use std::collections::{HashMap, HashSet};

use kiln_queries::syntax::preprocess::{Axis, join_path};

use super::table::SlotTable;
use crate::project::{Loose, Shader, UNDEFINED};

const FOLDER_EXTENSION: &str = "loose";
/// File systems allow 255 bytes, and a digest and an extension may follow.
const LONGEST_STEM: usize = 230;
/// An extension of up to this length fits after the longest stem.
const USUAL_EXTENSION: usize = 8;
const DIGEST_DIGITS: usize = 16;

/// What the files hold.
#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    /// With the extension that the compiler gives it.
    Bytecode(&'a str),
    /// The outputs of the step with this name.
    Step(&'a str),
}

/// For each permutation, its file's name and its slot, which is the index of its binary if it has one. There are
/// none unless the manifest asks for them.
pub(crate) fn files(shader: &Shader, content: Content, table: &SlotTable) -> Vec<(String, usize)> {
    let slot = |index| table.slot(table.diagram.get(&shader.space, index)) as usize;
    names(shader, content).into_iter().map(|(name, index)| (name, slot(index))).collect()
}

/// The names that a step's outputs may have; or else the bytecode, whichever compiler wrote it.
pub(crate) fn possible_names(shader: &Shader, step: Option<&str>) -> impl Iterator<Item = String> {
    let contents = match step {
        Some(step) => vec![Content::Step(step)],
        None => ["dxil", "dxbc", "spv"].map(Content::Bytecode).into(),
    };
    contents.into_iter().flat_map(|content| names(shader, content)).map(|(name, _)| name)
}

/// Each permutation with the name that its file has in the output folder.
fn names(shader: &Shader, content: Content) -> Vec<(String, u64)> {
    let (Some(loose), space) = (&shader.loose, &shader.space) else { return Vec::new() };
    let members = shader.sets.members(shader.allowed).into_iter();
    let (Content::Bytecode(extension) | Content::Step(extension)) = content;
    if let Loose::Pattern(pattern) = loose {
        let fill = |index| match content {
            Content::Bytecode(_) => shader.fill_pattern(pattern, index, extension),
            Content::Step(_) => shader.fill_pattern_for_step(pattern, index, extension),
        };
        // The manifest was refused unless each can be filled.
        return members
            .filter_map(|index| Some((join_path(shader.target_folder(), &fill(index).ok()?), index)))
            .collect();
    }
    let folder = shader.output_name(FOLDER_EXTENSION);
    let mut spellings: Vec<Vec<Spelling>> = space.axes().iter().map(spellings).collect();
    mark_like_named_macros(&mut spellings[space.crossed()..]);
    let longest_stem = LONGEST_STEM - extension.len().saturating_sub(USUAL_EXTENSION);
    let named = |index: u64| {
        let values = (0..space.axes().len()).map(|axis| (axis, space.value(index, axis)));
        // A list has many macros, so a name has only those that its row defines.
        let shown =
            values.filter(|&(axis, value)| axis < space.crossed() || space.axes()[axis].values[value].is_some());
        let parts: Vec<_> = shown.map(|(axis, value)| &spellings[axis][value]).collect();
        (format!("{folder}/{}.{extension}", stem(&parts, longest_stem)), index)
    };
    members.map(named).collect()
}

/// A listed macro has no fixed place in a name, so `fog` and `FOG` could pass for each other.
fn mark_like_named_macros(macros: &mut [Vec<Spelling>]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for spelling in macros.iter().flatten() {
        *counts.entry(spelling.safe.to_lowercase()).or_default() += 1;
    }
    for spelling in macros.iter_mut().flatten() {
        spelling.is_ambiguous |= counts.get(&spelling.safe.to_lowercase()) > Some(&1);
    }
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

fn stem(parts: &[&Spelling], longest: usize) -> String {
    if parts.is_empty() {
        return "default".into();
    }
    let mut stem = parts.iter().map(|part| part.safe.as_str()).collect::<Vec<_>>().join(".");
    if stem.len() > longest || parts.iter().any(|part| part.is_ambiguous) {
        let exact: String = parts.iter().map(|part| part.exact.as_str()).collect();
        stem.truncate(longest);
        stem.extend([".", &blake3::hash(exact.as_bytes()).to_hex()[..DIGEST_DIGITS]]);
    }
    stem
}
