//! Two stages seen in one space, where a point is a pair of permutations that agree on their shared axes.

use std::hash::Hash;

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Anchor, Finding};
use kiln_queries::stages::linkage::Side;
use kiln_queries::syntax::preprocess::Axis;

use super::Problem;
use crate::base::error::{Error, Result};
use crate::base::threads::Analyzer;
use crate::project::Shader;
use crate::project::space::{self, Set, Sets, Space};
use crate::world::{AnalyzedShader, Column};

pub(super) struct Pair<'a> {
    pub analyzer: &'a Analyzer<'a>,
    stages: [&'a AnalyzedShader<'a>; 2],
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
        let mut axes: Vec<Axis> = producer.shader.space.axes().to_vec();
        for axis in consumer.shader.space.axes() {
            match axes.iter_mut().find(|shared| shared.name == axis.name) {
                Some(shared) => shared.values.retain(|value| axis.values.contains(value)),
                None => axes.push(axis.clone()),
            }
        }
        let problem =
            |problem: String| Error::Usage(format!("cannot pair the stages of the pipeline `{name}`: {problem}"));
        if let Some(axis) = axes.iter().find(|axis| axis.values.is_empty()) {
            return Err(problem(format!("they have no value of `{}` in common", axis.name)));
        }
        let mut sets = Sets::new(&Space::new(axes).map_err(problem)?);
        let has_selected = !(producer.shader.is_left_out() && consumer.shader.is_left_out());
        let [first, second] = [producer, consumer].map(|AnalyzedShader { shader, .. }| {
            // A selected stage must still fit one that is left out.
            let (own, set) =
                if shader.is_left_out() && has_selected { (&shader.sets, shader.allowed) } else { shader.selected() };
            sets.import(own, set)
        });
        Ok(Self {
            analyzer,
            stages: [producer, consumer],
            allowed: sets.and(first, second),
            sets,
            faults: IndexMap::new(),
        })
    }

    /// Each distinct value in a column of one stage, with the pairs in which that stage has it.
    pub fn distinct<'c, T: Eq + Hash>(&mut self, side: Side, column: &'c Column<T>) -> Vec<(&'c T, Set)> {
        let AnalyzedShader { shader, groups, .. } = self.stages[side as usize];
        let mut own = shader.sets.clone();
        let rows = column.by_value().into_iter();
        rows.map(|(value, members)| {
            let set = groups.set_of(&members, &mut own);
            let set = self.sets.import(&own, set);
            (value, self.sets.and(set, self.allowed))
        })
        .collect()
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
    pub fn problems(mut self, blamed: &Shader) -> Vec<Problem> {
        std::mem::take(&mut self.faults).into_values().map(|fault| self.problem(fault, blamed)).collect()
    }

    fn problem(&mut self, Fault { finding, first, set }: Fault, blamed: &Shader) -> Problem {
        let indices = self.stages.map(|analyzed| analyzed.shader.space.translate(self.sets.space(), first));
        let locate = |side: usize, anchor| {
            let analyzed = self.stages[side];
            let index = analyzed.representative(analyzed.group_of(indices[side])?);
            analyzed.permutation(self.analyzer, index).locate(anchor)
        };
        let finding = finding
            .relocate(|&(side, anchor)| locate(side as usize, anchor).or_else(|| locate(1 - side as usize, anchor)));
        let mut blamed_sets = Sets::new(&blamed.space);
        let blamed_set = blamed_sets.import(&self.sets, set);
        Problem {
            finding,
            condition: space::describe(set, self.allowed, &mut self.sets),
            count: self.sets.count(set),
            total: self.sets.count(self.allowed),
            example: indices[1],
            blamed: blamed_sets.detach(blamed_set),
        }
    }
}
