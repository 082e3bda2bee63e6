//! The world: for each shader, its groups and their columns.
//!
//! A group is the permutations that agree on every axis that the preprocessor read. It is preprocessed once, and is
//! only a handle. Its data is in columns, which hold each distinct value once.

mod census;
mod column;
mod explore;
mod extra_macros;
mod footprints;
mod groups;
mod last_run;
mod merge;
mod names;
mod reach;
mod slips;
mod stored;
mod visit;

pub(crate) use column::{Column, Columns, GroupId, ValueId};
pub(crate) use explore::explore;
pub(crate) use extra_macros::first_macro_read;
use fixedbitset::FixedBitSet;
use footprints::Footprints;
pub(crate) use groups::{BufferUse, DeclaredUse, Findings, Groups, Linkage, LinkageColumns, RegisterUse};
use kiln_queries::base::digest::Keyed;
use kiln_queries::database::{Buffer, Permutation};
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Axis, BranchKey, Job};
use kiln_storage::Cache;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::records::Record;
use crate::base::threads::Analyzer;
use crate::project::{Coverage, Shader};
use crate::toolchain::{Backend, Modelling};

/// One shader, as one kind of compiler will read it.
pub(crate) struct AnalyzedShader<'a> {
    pub shader: &'a Shader,
    pub backend: &'static dyn Backend,
    pub job: Keyed<Job>,
    /// Whether the type check also covers the code that the entry point does not reach.
    pub checks_dead_code: bool,
    pub coverage: Coverage,
    /// Those that have a permutation of the coverage.
    pub groups: Groups,
}

impl<'a> AnalyzedShader<'a> {
    /// It has no groups until [`explore`] has found them. With no `predefined`, the backend's assumed macros stand in.
    pub fn new(
        shader: &'a Shader,
        coverage: Coverage,
        backend: &'static dyn Backend,
        predefined: Option<Predefined>,
    ) -> Self {
        let predefined = predefined.unwrap_or_else(|| backend.assumed_macros(&shader.line.options));
        Self {
            shader,
            backend,
            job: shader.job(backend, predefined),
            checks_dead_code: false,
            coverage,
            groups: Groups::default(),
        }
    }

    /// Whether the cache keeps its groups for the next run.
    fn stores_groups(&self) -> bool {
        !self.coverage.is_request && !self.coverage.is_empty()
    }

    pub fn is_opaque(&self) -> bool {
        self.backend.modelling(&self.shader.line.options) == Modelling::Opaque
    }

    /// Other compilers place members by rules of their own.
    pub fn has_known_layouts(&self) -> bool {
        matches!(self.backend.modelling(&self.shader.line.options), Modelling::Sliced(_))
    }

    /// False if some permutations were not explored, or an error ended the preprocessing of some group.
    pub fn has_read_everything(&self) -> bool {
        self.coverage.is_whole() && self.groups.columns.trace.distinct().all(|trace| trace.has_all_inputs)
    }

    /// The axes that none of its groups reads.
    pub fn unread_axes(&self) -> impl Iterator<Item = &Axis> {
        let traces = self.groups.columns.trace.distinct();
        let read: FxHashSet<u16> = traces.flat_map(|trace| &trace.axes_read).copied().collect();
        let axes = (0..).zip(&self.job.axes);
        axes.filter(move |(number, _)| !read.contains(number)).map(|(_, axis)| axis)
    }

    /// The buffer that a group's [`BufferUse`] stands for.
    pub fn buffer(&self, group: GroupId, used: BufferUse, analyzer: &Analyzer) -> Option<Buffer> {
        let permutation = self.permutation(analyzer, self.representative(group));
        analyzer.database.analyze(permutation.slice()?).buffers.get(used.name.as_str())
    }

    /// False if the group's code names that buffer, but uses nothing that it gives.
    pub fn has_live(&self, group: GroupId, used: BufferUse, analyzer: &Analyzer) -> bool {
        self.permutation(analyzer, self.representative(group)).slice().is_some_and(|slice| {
            analyzer.database.analyze_with_flow(slice).live_buffers().any(|(_, buffer)| buffer.name == used.name)
        })
    }

    /// What the front end makes of one permutation.
    pub fn permutation<'t>(&self, analyzer: &'t Analyzer, index: u64) -> Permutation<'t> {
        let space = &self.shader.space;
        analyzer.permutation(&self.job, index % space.combinations(), space.listed_values(index))
    }

    /// The permutation that stands for a group.
    pub fn representative(&self, group: GroupId) -> u64 {
        self.groups.region(group).cube.index
    }

    /// For each branch that is taken, the indices of the groups that take it. The run must not have ended.
    pub fn takers(&self, cache: &Cache) -> FxHashMap<BranchKey, FixedBitSet> {
        let footprints = Footprints::load(cache, &stored::key(self));
        footprints.filter(|found| found.exploration == self.groups.exploration).unwrap_or_default().takers()
    }

    /// The group that holds a permutation.
    pub fn group_of(&self, index: u64) -> Option<GroupId> {
        self.groups.ids().find(|&group| self.shader.space.holds(self.groups.region(group), index))
    }

    /// Whether any permutation of the group is selected.
    pub fn selects(&self, group: GroupId) -> bool {
        self.shader.selects(self.groups.region(group))
    }
}
