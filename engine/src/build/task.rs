//! One planned compile. It is known by its key before its text has been written out.

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::database::Permutation;
use kiln_queries::stages::trim::Trimmed;
use kiln_queries::syntax::slice::{Rendered, Slice};

use super::why::Text;
use super::{ShaderBuild, action};
use crate::base::sources::Sources;
use crate::base::threads::Analyzer;
use crate::toolchain::Action;
use crate::world::GroupId;

/// A slice or an original to compile, for one of the groups that need it.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    /// Tasks with the same key have the same result. Others may share an action, if their slices are trimmed alike.
    pub key: Digest,
    pub build: &'a ShaderBuild<'a>,
    pub group: GroupId,
    /// The permutation whose macros an original gets. In a build it is the one that stands for the group.
    pub index: u64,
    pub is_original: bool,
    /// If not, it is never compiled, and only an earlier result can serve it.
    pub is_selected: bool,
}

/// A task, written out.
pub(super) struct Sealed<'t> {
    pub action: Keyed<Action>,
    /// The slice's text with its way back to the source, unless the compiler gets the original.
    pub rendered: Option<Rendered>,
    /// None if Kiln does not model the compiler's language.
    pub permutation: Option<Permutation<'t>>,
    /// The key that the action has with nothing trimmed. Unlike the action's own, it covers all that the binary and its
    /// reflection depend on.
    pub source_key: Digest,
    /// None unless the compiler gets a trimmed slice.
    pub trimmed: Option<Trimmed>,
}

impl<'t> Sealed<'t> {
    pub fn slice(&self) -> Option<&'t Slice> {
        self.permutation?.slice()
    }

    pub fn text<'a>(&'a self, analyzer: &'a Analyzer) -> Option<Text<'a>> {
        let (slice, database) = (self.slice()?, &analyzer.database);
        Some(Text { slice, analysis: database.analyze(slice), trimmed: self.trimmed.as_ref(), pool: database.pool() })
    }
}

impl<'a> Task<'a> {
    pub(super) fn new(build: &'a ShaderBuild<'a>, group: GroupId, is_original: bool) -> Self {
        Self::for_member(build, group, build.analyzed.representative(group), is_original)
    }

    fn for_member(build: &'a ShaderBuild<'a>, group: GroupId, index: u64, is_original: bool) -> Self {
        let (analyzed, shader) = (&build.analyzed, build.shader());
        let key = match analyzed.groups.columns.slice[group] {
            Some(slice) if !is_original => Digest::of(&(build.settings, slice.digest)),
            _ => {
                let (flags, probes) = (shader.full_flags(index, str::to_owned), analyzed.groups.probes_of(group));
                Digest::of(&(
                    build.settings,
                    analyzed.job.options.digest,
                    &analyzed.job.file,
                    &shader.mounts,
                    flags,
                    probes,
                ))
            }
        };
        Self { key, build, group, index, is_original, is_selected: analyzed.selects(group) }
    }

    /// The same group's original source.
    pub(super) fn original(&self) -> Self {
        Self::new(self.build, self.group, true)
    }

    /// The original source of another selected permutation of the group, if it has one. It takes another row, and
    /// axis by axis another value, than this task's permutation wherever the constraints leave one.
    pub(super) fn second_member(&self) -> Option<Self> {
        let shader = self.build.shader();
        let (space, (sets, selected)) = (&shader.space, shader.selected());
        let group = self.build.analyzed.groups.region(self.group);
        let unread = || (0..space.crossed()).filter(|&axis| !group.cube.fixes(axis));
        // A search keeps the index's values on free axes that the set does not split on.
        let mut region = space.without_representative(group);
        if let Some(&row) = sets.rows_in(selected, &region).iter().rfind(|&&row| row != space.row(self.index)) {
            region.rows = Some([row].into_iter().collect());
        }
        for axis in unread() {
            let parts = space.split(&region, axis).into_iter().rev();
            let mut others = parts.filter(|(value, _)| *value != space.value(self.index, axis)).map(|(_, part)| part);
            region = others.find(|part| sets.first_in(selected, part).is_some()).unwrap_or(region);
        }
        let index = sets.first_in(selected, &region)?;
        (index != self.index).then(|| Self::for_member(self.build, self.group, index, true))
    }

    /// A guess at how long it takes.
    pub(super) fn cost(&self) -> u32 {
        self.build.analyzed.groups.columns.slice[self.group].map_or(0, |slice| slice.tokens)
    }

    /// With its slice trimmed, if it has one that can be.
    pub(super) fn seal<'t>(&self, analyzer: &'t Analyzer, sources: &Sources) -> Sealed<'t> {
        let (whole, database) = (self.seal_whole(analyzer, sources), &analyzer.database);
        let Some(slice) = whole.slice().filter(|_| !self.is_original) else { return whole };
        let analysis = database.analyze(slice);
        let Some(trimmed) = database.trim(slice, &analysis) else { return whole };
        let rendered = analysis.render_excerpts(&trimmed.declarations, database.pool());
        let action = self.build.compiler.seal(action::for_slice(self.build, &rendered.text));
        Sealed { action, rendered: Some(rendered), trimmed: Some(trimmed), ..whole }
    }

    pub(super) fn seal_whole<'t>(&self, analyzer: &'t Analyzer, sources: &Sources) -> Sealed<'t> {
        let analyzed = &self.build.analyzed;
        let permutation = (!analyzed.is_opaque()).then(|| analyzed.permutation(analyzer, self.index));
        let rendered = match permutation.and_then(Permutation::slice) {
            Some(slice) if !self.is_original => {
                Some(analyzer.database.analyze(slice).render(slice, analyzer.database.pool()))
            }
            _ => None,
        };
        let action = match &rendered {
            Some(rendered) => action::for_slice(self.build, &rendered.text),
            None => action::for_original(self, permutation.map(Permutation::unit), sources),
        };
        let action = self.build.compiler.seal(action);
        Sealed { source_key: action.digest, action, rendered, permutation, trimmed: None }
    }
}
