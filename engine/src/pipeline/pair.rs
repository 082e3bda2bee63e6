//! Two stages seen in one space, where a point is a pair of permutations that agree on their shared axes.

use std::hash::Hash;

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Anchor, Finding};
use kiln_queries::stages::linkage::Side;
use kiln_queries::syntax::preprocess::Axis;

use crate::diagnostic::Occurrence;
use crate::error::{Error, Result};
use crate::fan_out::Workers;
use crate::gather::Gatherer;
use crate::space::{self, Set, Sets, Space};
use crate::world::{Column, Swept};

pub(super) struct Pair<'a> {
    name: &'a str,
    stages: [&'a Swept<'a>; 2],
    pub sets: Sets,
    allowed: Set,
    faults: IndexMap<(&'static str, String), Fault>,
}

struct Fault {
    finding: Finding<(Side, Anchor)>,
    first: u64,
    set: Set,
}

impl<'a> Pair<'a> {
    pub fn new(name: &'a str, producer: &'a Swept, consumer: &'a Swept) -> Result<Self> {
        let mut axes: Vec<Axis> = producer.sweep.space.axes().to_vec();
        for axis in consumer.sweep.space.axes() {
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
        let has_selected = !(producer.sweep.is_left_out() && consumer.sweep.is_left_out());
        let [first, second] = [producer, consumer].map(|Swept { sweep, .. }| {
            // A selected stage must still fit one that is left out.
            let (own, set) =
                if sweep.is_left_out() && has_selected { (&sweep.sets, sweep.allowed) } else { sweep.selected() };
            sets.import(own, set)
        });
        Ok(Self { name, stages: [producer, consumer], allowed: sets.and(first, second), sets, faults: IndexMap::new() })
    }

    /// Each distinct value in a column of one stage, with the pairs in which that stage has it.
    pub fn distinct<'c, T: Eq + Hash>(&mut self, side: Side, column: &'c Column<T>) -> Vec<(&'c T, Set)> {
        let Swept { sweep, groups, .. } = self.stages[side as usize];
        let mut own = sweep.sets.clone();
        let rows = column.distinct().iter().zip(column.groups());
        rows.map(|(value, members)| {
            let set = groups.set_of(&members, &mut own);
            let set = self.sets.import(&own, set);
            (value, self.sets.and(set, self.allowed))
        })
        .collect()
    }

    /// Notes a fault in the pairs `set`. Faults with one cause are reported once, as the first pair has them.
    pub fn note(&mut self, cause: (&'static str, String), finding: Finding<(Side, Anchor)>, set: Set) {
        let Some(first) = self.sets.first(set) else { return };
        let fault = self.faults.entry(cause).or_insert_with(|| Fault { finding: finding.clone(), first, set });
        fault.set = self.sets.or(fault.set, set);
        if first < fault.first {
            (fault.finding, fault.first) = (finding, first);
        }
    }

    pub fn report(mut self, workers: &mut Workers, gatherer: &mut Gatherer) -> Result<()> {
        std::mem::take(&mut self.faults).into_values().try_for_each(|fault| self.report_one(fault, workers, gatherer))
    }

    fn report_one(
        &mut self,
        Fault { finding, first, set }: Fault,
        workers: &mut Workers,
        gatherer: &mut Gatherer,
    ) -> Result<()> {
        let indices = self.stages.map(|swept| swept.sweep.space.translate(self.sets.space(), first));
        let placed = workers.map(&[()], |worker, ()| {
            let locate = |side: usize, anchor| {
                worker
                    .permutation(&self.stages[side].job, self.stages[side].representative(indices[side]))
                    .locate(anchor)
            };
            finding
                .relocate(|&(side, anchor)| locate(side as usize, anchor).or_else(|| locate(1 - side as usize, anchor)))
        })?;
        let consumer = self.stages[1].sweep;
        let occurrence = Occurrence {
            shader: self.name.into(),
            target: consumer.target.clone(),
            condition: space::describe(set, self.allowed, &mut self.sets),
            count: self.sets.count(set),
            total: self.sets.count(self.allowed),
            reproduce: gatherer.command(&["kiln", "reflect", "--format", "text"], consumer, indices[1]),
        };
        let blamed = if consumer.is_left_out() { self.stages[0].sweep } else { consumer };
        placed.iter().for_each(|finding| gatherer.record(finding, occurrence.clone(), blamed, (&self.sets, set)));
        Ok(())
    }
}
