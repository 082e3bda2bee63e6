//! Two stages seen in one space, where a point is a pair of permutations that agree on their shared axes.

use std::hash::Hash;

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Anchor, Finding};
use kiln_queries::stages::linkage::Side;
use rustc_hash::FxBuildHasher;

use super::Problem;
use crate::base::error::{Error, Result};
use crate::base::sources::Sources;
use crate::base::threads::Analyzer;
use crate::project::Shader;
use crate::project::space::{self, Import, Set, Sets, Suspects};
use crate::summary::axes_around;
use crate::world::{AnalyzedShader, Column, GroupId};

pub(super) struct Pair<'a> {
    pub analyzer: &'a Analyzer,
    stages: [&'a AnalyzedShader<'a>; 2],
    /// From the space of each stage.
    imports: [Import; 2],
    pub sets: Sets,
    allowed: Set,
    /// By their cause.
    faults: IndexMap<String, Fault>,
}

struct Fault {
    finding: Finding<(Side, Anchor)>,
    first: u64,
    set: Set,
}

impl<'a> Pair<'a> {
    pub fn new(
        name: &str,
        producer: &'a AnalyzedShader,
        consumer: &'a AnalyzedShader,
        analyzer: &'a Analyzer,
    ) -> Result<Self> {
        let stages = [producer, consumer];
        let space = producer.shader.space.join(&consumer.shader.space);
        let space = space.map_err(|reason| Error::Pipeline { name: name.into(), reason })?;
        let imports = stages.map(|analyzed| Import::new(&analyzed.shader.space, &space));
        let (mut sets, mut allowed) = (Sets::new(&space), Set::ALL);
        for (AnalyzedShader { shader, .. }, import) in stages.into_iter().zip(&imports) {
            // A selected stage must still fit one that is left out.
            let (own, set) = if shader.is_left_out() { (&shader.sets, shader.allowed) } else { shader.selected() };
            let set = import.carry(own, set, &mut sets);
            allowed = sets.and(allowed, set);
        }
        Ok(Self { analyzer, stages, imports, sets, allowed, faults: IndexMap::new() })
    }

    /// Each distinct value in a column of one stage, with the pairs in which that stage has it.
    pub fn distinct<'c, T: Eq + Hash>(&mut self, side: Side, column: &'c Column<T>) -> Vec<(&'c T, Set)> {
        self.in_pairs(side, column.by_value())
    }

    /// The same for each distinct item of a column of lists. There are far fewer of those than of the lists.
    pub fn items<'c, T: Eq + Hash>(&mut self, side: Side, column: &'c Column<Vec<T>>) -> Vec<(&'c T, Set)> {
        let mut holders: IndexMap<&T, Vec<GroupId>, FxBuildHasher> = IndexMap::default();
        for (list, groups) in column.by_value() {
            for item in list {
                holders.entry(item).or_default().extend(&groups);
            }
        }
        self.in_pairs(side, holders)
    }

    fn in_pairs<T>(&mut self, side: Side, holders: impl IntoIterator<Item = (T, Vec<GroupId>)>) -> Vec<(T, Set)> {
        holders.into_iter().map(|(value, groups)| (value, self.set_of(side, &groups))).collect()
    }

    /// The pairs in which one stage is in one of these groups.
    pub fn set_of(&mut self, side: Side, members: &[GroupId]) -> Set {
        let AnalyzedShader { shader, groups, .. } = self.stages[side as usize];
        let mut own = Sets::new(&shader.space);
        let set = groups.set_of(members, &mut own);
        let set = self.imports[side as usize].carry(&own, set, &mut self.sets);
        self.sets.and(set, self.allowed)
    }

    /// Notes a fault in the pairs `set`. Faults with one cause are reported once, as the first pair has them.
    pub fn note(&mut self, cause: String, finding: Finding<(Side, Anchor)>, set: Set) {
        let Some(first) = self.sets.first(set) else { return };
        let fault = self.faults.entry(cause).or_insert_with(|| Fault { finding: finding.clone(), first, set });
        fault.set = self.sets.or(fault.set, set);
        if first < fault.first {
            (fault.finding, fault.first) = (finding, first);
        }
    }

    /// The faults, placed in the source. They fail permutations of `blamed`.
    pub fn problems(mut self, blamed: &Shader, sources: &Sources) -> Vec<Problem> {
        std::mem::take(&mut self.faults).into_values().map(|fault| self.problem(fault, blamed, sources)).collect()
    }

    fn problem(&mut self, Fault { finding, first, set }: Fault, blamed: &Shader, sources: &Sources) -> Problem {
        let indices = self.stages.map(|analyzed| analyzed.shader.space.translate(self.sets.space(), first));
        let locate = |side: usize, anchor| {
            let analyzed = self.stages[side];
            let index = analyzed.representative(analyzed.group_of(indices[side])?);
            analyzed.permutation(self.analyzer, index).locate(anchor)
        };
        let finding = finding
            .relocate(|&(side, anchor)| locate(side as usize, anchor).or_else(|| locate(1 - side as usize, anchor)));
        let mut blamed_sets = Sets::new(&blamed.space);
        let blamed_set = Import::new(self.sets.space(), &blamed.space).carry(&self.sets, set, &mut blamed_sets);
        let suspects = Suspects { around: axes_around(&finding.labels, self.sets.space(), sources), read: Vec::new() };
        Problem {
            finding,
            condition: space::describe(set, self.allowed, &suspects, &mut self.sets),
            count: self.sets.count(set),
            total: self.sets.count(self.allowed),
            example: indices,
            blamed: blamed_sets.detach(blamed_set),
        }
    }
}
