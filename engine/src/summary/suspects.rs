//! Which axes are likely to be the cause of a finding. They only choose among conditions that are all true.

use kiln_queries::base::diagnostic::Location;
use rustc_hash::FxHashSet;

use crate::base::sources::Sources;
use crate::project::space::{Space, Suspects};
use crate::world::{AnalyzedShader, GroupId};

/// For a finding with these labels that these groups have.
pub(crate) fn suspects(
    analyzed: &AnalyzedShader,
    groups: &[GroupId],
    labels: &[(Location, String)],
    sources: &Sources,
) -> Suspects {
    let (space, traces) = (&analyzed.shader.space, &analyzed.groups.columns.trace);
    if space.list().is_none() {
        return Suspects::default();
    }
    let distinct: FxHashSet<_> = groups.iter().map(|&group| traces.value_id(group)).collect();
    let read: FxHashSet<u16> = distinct.into_iter().flat_map(|trace| &traces.value(trace).axes_read).copied().collect();
    Suspects { around: axes_around(labels, space, sources), read: read.into_iter().map(usize::from).collect() }
}

/// The axes that are named in the conditionals around these places.
pub(crate) fn axes_around(labels: &[(Location, String)], space: &Space, sources: &Sources) -> Vec<usize> {
    // Only a list's conditions are chosen by suspects.
    if space.list().is_none() {
        return Vec::new();
    }
    let mut axes = Vec::new();
    for (location, _) in labels {
        let content = sources.read(&location.file);
        let Some(source) = content.file() else { continue };
        // For each open conditional, the conditions of its branches so far.
        let mut open: Vec<Vec<&str>> = Vec::new();
        for line in source.text.lines().take(location.line as usize) {
            let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else { continue };
            if directive.starts_with("if") {
                open.push(vec![directive]);
            } else if directive.starts_with("endif") {
                open.pop();
            } else if directive.starts_with("elif")
                && let Some(branches) = open.last_mut()
            {
                branches.push(directive);
            }
        }
        let words = open.iter().flatten().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        axes.extend(words.filter_map(|word| space.axis_setting(word)));
    }
    axes.sort_unstable();
    axes.dedup();
    axes
}
