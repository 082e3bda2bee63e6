//! Two stages seen in one space, where a point is a pair of permutations that agree on their shared axes.

use std::hash::Hash;

use kiln_queries::diagnostic::{Anchor, Finding};
use kiln_queries::linkage::Side;
use kiln_queries::preprocess::Axis;

use crate::diagnostic::Occurrence;
use crate::error::{Error, Result};
use crate::fan_out::Workers;
use crate::space::{self, Set, Sets, Space};
use crate::summary::Gatherer;
use crate::world::{Column, Groups, Swept};

pub(super) struct Pair<'a> {
    name: &'a str,
    stages: [&'a Swept<'a>; 2],
    pub sets: Sets,
    allowed: Set,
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
        let [first, second] = [producer, consumer].map(|swept| sets.import(&swept.sweep.sets, swept.sweep.allowed));
        Ok(Self { name, stages: [producer, consumer], allowed: sets.and(first, second), sets })
    }

    /// Each distinct value in a column of one stage, with the pairs in which that stage has it.
    pub fn distinct<T: Eq + Hash>(
        &mut self,
        side: Side,
        column: fn(&Groups) -> &Column<Option<T>>,
    ) -> Vec<(&'a T, Set)> {
        let Swept { sweep, groups, .. } = self.stages[side as usize];
        let mut own = sweep.sets.clone();
        let rows = column(groups).distinct().iter().zip(column(groups).groups());
        rows.filter_map(|(value, members)| {
            let set = groups.set_of(&members, &mut own);
            let set = self.sets.import(&own, set);
            Some((value.as_ref()?, self.sets.and(set, self.allowed)))
        })
        .collect()
    }

    /// Places a finding in the pair numbered `example`, and reports it for all of `set`.
    pub fn report(
        &mut self,
        finding: &Finding<(Side, Anchor)>,
        example: u64,
        set: Set,
        workers: &mut Workers,
        gatherer: &mut Gatherer,
    ) -> Result<()> {
        let indices = self.stages.map(|swept| swept.sweep.space.translate(self.sets.space(), example));
        let placed = workers.map(&[()], |worker, ()| {
            finding.relocate(|&(side, anchor)| {
                let swept = self.stages[side as usize];
                worker.permutation(&swept.job, swept.representative(indices[side as usize])).locate(anchor)
            })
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
        placed.iter().for_each(|finding| gatherer.record(finding, occurrence.clone(), consumer, (&self.sets, set)));
        Ok(())
    }
}
