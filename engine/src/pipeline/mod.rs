//! Checks between the stages of a `[[pipeline]]`.
//!
//! They work on pairs of distinct interfaces, each with the set of permutations that has it, and never on pairs of
//! permutations.

mod pair;

use indexmap::IndexMap;
use kiln_queries::diagnostic::Finding;
use kiln_queries::linkage::{self, Side};
use pair::Pair;

use crate::error::Result;
use crate::fan_out::Workers;
use crate::space::Set;
use crate::summary::Gatherer;
use crate::world::Swept;

/// Shaders that are used together, for one target.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub name: String,
    /// Indices of sweeps, in the order in which they run.
    pub stages: Vec<usize>,
}

/// `swept` is in the order of the project's sweeps.
pub(crate) fn check(
    pipelines: &[Pipeline],
    swept: &[&Swept],
    workers: &mut Workers,
    gatherer: &mut Gatherer,
) -> Result<()> {
    for pipeline in pipelines {
        for stages in pipeline.stages.windows(2) {
            let mut pair = Pair::new(&pipeline.name, swept[stages[0]], swept[stages[1]])?;
            for (finding, set) in mismatches(&mut pair) {
                pair.report(&finding.0, finding.1, set, workers, gatherer)?;
            }
        }
    }
    Ok(())
}

/// A finding as the first pair with that fault has it, and that pair.
type Example = (Finding<(Side, kiln_queries::diagnostic::Anchor)>, u64);

fn mismatches(pair: &mut Pair) -> Vec<(Example, Set)> {
    let [producers, consumers] =
        [Side::Producer, Side::Consumer].map(|side| pair.distinct(side, |groups| &groups.ports));
    let mut faults: IndexMap<_, (Example, Set)> = IndexMap::new();
    for (producer, producing) in &producers {
        for (consumer, consuming) in &consumers {
            let both = pair.sets.and(*producing, *consuming);
            let Some(first) = pair.sets.first(both) else { continue };
            for mismatch in linkage::check(producer, consumer) {
                let (example, set) =
                    faults.entry(mismatch.cause).or_insert(((mismatch.finding.clone(), first), Set::NONE));
                *set = pair.sets.or(*set, both);
                if first < example.1 {
                    *example = (mismatch.finding, first);
                }
            }
        }
    }
    faults.into_values().collect()
}
