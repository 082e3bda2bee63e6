//! Checks between the stages of a `[[pipeline]]`.
//!
//! They work on pairs of distinct interfaces, each with the set of permutations that has it, and never on pairs of
//! permutations.

mod pair;
mod resources;

use kiln_queries::stages::linkage::{self, Side};
use pair::Pair;

use crate::error::Result;
use crate::fan_out::Workers;
use crate::gather::Gatherer;
use crate::space::Set;
use crate::world::{LinkageColumns, Swept};

/// Shaders that are used together, for one target.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub name: String,
    /// Indices of sweeps, in the order in which they run.
    pub stages: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub swept: &'a Swept<'a>,
    pub linkage: &'a LinkageColumns,
}

/// `all` is in the order of the project's sweeps.
pub(crate) fn check(
    pipelines: &[Pipeline],
    all: &[Stage],
    workers: &mut Workers,
    gatherer: &mut Gatherer,
) -> Result<()> {
    let _span = tracing::info_span!("pipelines").entered();
    for pipeline in pipelines {
        let stages: Vec<Stage> = pipeline.stages.iter().map(|&index| all[index]).collect();
        for (index, &earlier) in stages.iter().enumerate() {
            for (distance, &later) in stages[index..].iter().enumerate() {
                let mut pair = Pair::new(&pipeline.name, earlier.swept, later.swept)?;
                if distance == 0 {
                    resources::between_permutations(&mut pair, earlier);
                } else {
                    resources::between_stages(&mut pair, [earlier, later]);
                }
                if distance == 1 {
                    varyings(&mut pair, earlier, later);
                }
                pair.report(workers, gatherer)?;
            }
        }
    }
    Ok(())
}

fn varyings(pair: &mut Pair, producer: Stage, consumer: Stage) {
    let consumers = pair.distinct(Side::Consumer, &consumer.linkage.ports);
    for (producer, producing) in pair.distinct(Side::Producer, &producer.linkage.ports) {
        for &(consumer, consuming) in &consumers {
            let both = pair.sets.and(producing, consuming);
            if let Some((producer, consumer)) = producer.as_ref().zip(consumer.as_ref()).filter(|_| both != Set::NONE) {
                linkage::check(&linkage::Link { producer: producer.clone(), consumer: consumer.clone() })
                    .into_iter()
                    .for_each(|mismatch| pair.note(("varying", mismatch.cause), mismatch.finding, both));
            }
        }
    }
}
