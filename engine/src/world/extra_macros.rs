//! Tells whether a permutation depends on macros that its manifest does not have.

use kiln_queries::base::digest::Keyed;
use kiln_queries::base::symbol::sym;
use kiln_queries::syntax::preprocess::{Axis, Job};

use super::AnalyzedShader;
use crate::base::Context;
use crate::base::error::Result;
use crate::base::threads::Analyzer;

/// The first of these macros that would, or might, change the permutation if it had that value.
pub(crate) fn first_macro_read<'m>(
    analyzed: &AnalyzedShader,
    index: u64,
    macros: &[(&'m str, Option<&str>)],
    context: &Context,
) -> Result<Option<&'m str>> {
    if macros.is_empty() {
        return Ok(None);
    }
    let found = context.threads.analyze(&[()], |analyzer, ()| {
        if analyzed.groups.columns.trace.distinct().any(|trace| trace.needs_original) {
            first_mentioned(analyzed, macros, analyzer)
        } else {
            first_read(analyzed, index, macros, analyzer)
        }
    })?;
    Ok(found.into_iter().flatten().next().map(|position| macros[position].0))
}

/// The name without the parameters that a function-like macro has.
fn bare(name: &str) -> &str {
    name.split('(').next().unwrap_or(name)
}

/// Preprocesses the permutation with the macros as further axes. Whether a macro is read does not depend on its value.
fn first_read(
    analyzed: &AnalyzedShader,
    index: u64,
    macros: &[(&str, Option<&str>)],
    analyzer: &Analyzer,
) -> Option<usize> {
    let (mut job, space) = (Job::clone(&analyzed.job), &analyzed.shader.space);
    job.axes.extend(macros.iter().map(|(name, _)| Axis::new(bare(name).into(), vec![None, Some("1".into())])));
    let listed =
        space.listed_values(index).into_iter().chain(macros.iter().map(|(_, value)| u32::from(value.is_some())));
    let permutation = analyzer.permutation(&Keyed::new(job), index % space.combinations(), listed.collect());
    permutation.unit().reads.axes.iter().find_map(|&axis| usize::from(axis).checked_sub(space.axes().len()))
}

/// Where the compiler may read other code than Kiln does, every axis counts as read. A macro is then known to be unread
/// only if no file and no other macro spells it, or could paste it together.
fn first_mentioned(analyzed: &AnalyzedShader, macros: &[(&str, Option<&str>)], analyzer: &Analyzer) -> Option<usize> {
    let job = &analyzed.job;
    let outlines = analyzed.groups.unsorted_probes().iter().filter_map(|(path, _)| analyzer.database.outline(*path));
    let mut texts: Vec<&str> = outlines.map(|outline| outline.source.text.as_str()).collect();
    texts.extend(job.defines.iter().map(|(_, value)| value.as_str()));
    texts.extend(job.axes.iter().flat_map(|axis| &axis.values).flatten().map(String::as_str));
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_';
    let words: rustc_hash::FxHashSet<&str> =
        texts.iter().flat_map(|text| text.split(|c| !is_word_character(c))).collect();
    let pastes = texts.iter().any(|text| text.contains(sym::PASTE.as_str()));
    let may_be_pasted =
        |name: &str| pastes && (1..name.len()).filter_map(|end| name.get(..end)).any(|start| words.contains(start));
    macros.iter().position(|(name, _)| words.contains(bare(name)) || may_be_pasted(bare(name)))
}
