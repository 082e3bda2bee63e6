//! Mistakes with axes. Shaders share headers and axes, so these show only when the whole project is seen.

use kiln_queries::base::diagnostic::{Finding, Lint};
use kiln_queries::syntax::preprocess::Axis;
use rustc_hash::FxHashSet;

use super::Stage;
use crate::summary::Collector;
use crate::world::AnalyzedShader;

pub(super) fn check(stages: &[Stage], collector: &mut Collector) {
    let shaders = || stages.iter().map(|stage| stage.analyzed);
    let read: FxHashSet<&str> = shaders().flat_map(axes_read).collect();
    let is_set_anywhere = |word: &str| {
        shaders().any(|AnalyzedShader { job, .. }| {
            job.axes.iter().flat_map(Axis::macros).any(|name| name == word)
                || job.defines.iter().any(|(name, _)| name == word)
        })
    };
    for analyzed in shaders().filter(|analyzed| analyzed.shader.selection.is_none()) {
        for slip in analyzed.groups.slips.iter().filter(|slip| !is_set_anywhere(slip.word.as_str())) {
            collector.add_to_shader(&slip.finding, analyzed, slip.axis_value);
        }
        for axis in analyzed.job.axes.iter().filter(|axis| axis.values.len() > 1 && !read.contains(&*axis.name)) {
            let name = &axis.name;
            let help = if axis.is_one_of {
                "check the spelling of its keywords, or remove it"
            } else if axis.values.iter().all(Option::is_some) {
                "check its spelling, and that it is tested with `#if`: `#ifdef` holds for all its values"
            } else {
                "check its spelling, or remove it"
            };
            let finding = Finding::new(Lint::UnusedAxis, format!("no shader depends on the axis `{name}`")).help(help);
            collector.add_to_shader(&finding, analyzed, None);
        }
    }
}

/// All of them if any source was not read, or might not have been, since that may read any. A build covers more than
/// its selection where the outputs need that, and its diagnostics must not depend on the outputs.
fn axes_read<'a>(analyzed: &'a AnalyzedShader) -> impl Iterator<Item = &'a str> {
    let is_known = analyzed.shader.selection.is_none() && analyzed.has_read_everything();
    let unread: FxHashSet<&str> = analyzed.unread_axes().filter(|_| is_known).map(|axis| axis.name.as_str()).collect();
    let axes = analyzed.job.axes.iter();
    axes.map(|axis| axis.name.as_str()).filter(move |name| !unread.contains(name))
}
