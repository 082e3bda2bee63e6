//! The layouts of all the buffers that a shader declares, for its host structs.

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::stages::layout::Layout;

use super::probing::{ConfirmedLayout, Prober, Unconfirmed, reads_same_tokens};
use crate::base::error::{Error, Result};
use crate::base::records::Record;
use crate::base::threads::Analyzer;
use crate::build::{GroupResult, Scheduler, ShaderBuild};
use crate::world::{DeclaredUse, GroupId};

/// One layout of a buffer that a shader declares, whether or not its code uses the buffer.
pub(crate) struct DeclaredLayout {
    pub name: String,
    pub layout: Keyed<Layout>,
    /// The groups in which the buffer has this layout.
    pub groups: Vec<GroupId>,
}

/// A buffer that gets no host struct.
pub(super) struct Omission {
    warning: Box<Finding<Location>>,
    groups: Vec<GroupId>,
    is_fault: bool,
}

/// One declaration of a buffer, and the groups that have it.
struct Question {
    used: DeclaredUse,
    /// The digest of the layout that the binaries of these groups have. None if they do not use the buffer.
    in_binary: Option<Digest>,
    /// The first of them has the first permutation.
    groups: Vec<GroupId>,
}

impl Scheduler<'_> {
    /// Each distinct layout of each buffer that these groups declare, in the order of their first permutations. A
    /// buffer whose layout the compiler does not confirm is left out, and [`Self::warn_of_omitted_layouts`] tells of
    /// it.
    pub fn declared_layouts(&self, build: &ShaderBuild, groups: &[GroupId]) -> Result<Vec<DeclaredLayout>> {
        let questions = self.questions(build, groups);
        let answers = self.context.threads.analyze(&questions, |analyzer, each| self.confirm(each, build, analyzer))?;
        // A probe that was stopped looks like a fault, and must reach no output.
        if self.context.threads.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let mut holders: IndexMap<(Symbol, Keyed<Layout>), Vec<GroupId>> = IndexMap::new();
        let mut omissions = Vec::new();
        for (question, answer) in questions.into_iter().zip(answers) {
            match answer {
                Ok(layout) => holders.entry((question.used.name, layout)).or_default().extend(question.groups),
                Err(omission) => omissions.extend(omission),
            }
        }
        self.layouts.omissions.insert(build.record_key(), omissions);
        let layouts = holders.into_iter();
        Ok(layouts.map(|((name, layout), groups)| DeclaredLayout { name: name.to_string(), layout, groups }).collect())
    }

    /// Adds a warning to each group's result for each buffer that [`Self::declared_layouts`] has left out.
    pub fn warn_of_omitted_layouts(&self, build: &ShaderBuild, results: &mut [GroupResult]) {
        let Some(omissions) = self.layouts.omissions.get(&build.record_key()) else { return };
        for omission in omissions.iter() {
            for group in &omission.groups {
                // The errors of a group that the compiler refuses say enough.
                if let Some(result) = results.get_mut(group.index()).filter(|result| result.binary().is_some()) {
                    result.findings.push((*omission.warning).clone());
                }
            }
        }
    }

    /// Whether a fault has kept a layout out of a shader's outputs. If so, the next build must make them again.
    pub fn has_probe_fault(&self, build: &ShaderBuild, results: &[GroupResult]) -> bool {
        let omissions = self.layouts.omissions.get(&build.record_key());
        omissions.is_some_and(|omissions| omissions.iter().any(|omission| omission.is_fault))
            || results.iter().filter_map(|result| result.read_back).any(|read_back| read_back.has_probe_fault)
    }

    fn confirm(
        &self,
        question: &Question,
        build: &ShaderBuild,
        analyzer: &Analyzer,
    ) -> std::result::Result<Keyed<Layout>, Option<Omission>> {
        let &group = question.groups.first().ok_or(None)?;
        let mut keys = question.in_binary.into_iter().chain([ConfirmedLayout::key(build, group, question.used)]);
        if let Some(ConfirmedLayout(layout)) = keys.find_map(|key| ConfirmedLayout::load(self.context.cache(), &key)) {
            return Ok(layout);
        }
        // If the compiler did not tell its macros, nothing is compiled.
        if build.probe_failure.is_some() {
            return Err(None);
        }
        let prober = Prober { scheduler: self, build, group, analyzer };
        let permutation = prober.permutation();
        let buffer = permutation.probed_buffers().iter().find(|it| DeclaredUse::of(it) == question.used).ok_or(None)?;
        prober.layout(buffer).map_err(|reason| {
            let message =
                format!("`{}` has no host struct, since the compiler did not confirm its layout", question.used.name);
            let warning =
                Finding::new(Lint::LayoutUnconfirmed, message).at(buffer.prediction.at).help(reason.to_string());
            let is_fault = matches!(reason, Unconfirmed::Fault(_));
            Some(Omission { warning: Box::new(permutation.place(&warning)), groups: question.groups.clone(), is_fault })
        })
    }

    /// In the order of their first permutations.
    fn questions(&self, build: &ShaderBuild, groups: &[GroupId]) -> Vec<Question> {
        let analyzed = &build.analyzed;
        let plan = build.plan();
        let mut groups = groups.to_vec();
        groups.sort_by_key(|&group| analyzed.representative(group));
        let mut holders: IndexMap<_, Vec<GroupId>> = IndexMap::new();
        for group in groups {
            let task = plan[group.index()].map(|task| self.fallback(&task).unwrap_or(task));
            let live = task.and_then(|task| self.read_back(&task)).map_or(&[][..], |read_back| &read_back.buffers);
            // Where Kiln's tokens may not be the compiler's, a probe answers for one group only.
            let only_for = (!reads_same_tokens(build, group)).then_some(group);
            for namesakes in analyzed.groups.columns.declared_buffers[group].chunk_by(|a, b| a.name == b.name) {
                for &used in namesakes {
                    // A host struct must fit the binary beside it, so a probe answers only for what that does not use.
                    let in_binary = live.iter().find(|it| it.name == used.name).filter(|_| namesakes.len() == 1);
                    holders.entry((used, in_binary.map(|it| it.layout), only_for)).or_default().push(group);
                }
            }
        }
        holders.into_iter().map(|((used, in_binary, _), groups)| Question { used, in_binary, groups }).collect()
    }
}
