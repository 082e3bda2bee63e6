//! What one stage of a pipeline hands to a later one.

use kiln_queries::base::diagnostic::Severity;
use kiln_queries::stages::linkage::{Link, Mismatch, Read, Role, Side};

use super::{Pair, Stage};
use crate::project::space::Set;

pub(super) fn check(pair: &mut Pair, producer: Stage, consumer: Stage) {
    let consumers = pair.distinct(Side::Consumer, &consumer.linkage.ports);
    // Most pipelines have no mismatch that depends on a read.
    let mut reads = None;
    let producers = pair.distinct(Side::Producer, &producer.linkage.ports);
    for (producer, ports, both) in pair.sets.overlaps(&producers, &consumers) {
        let (Some(producer), Some(ports)) = (producer, ports) else { continue };
        let link = Link { producer: producer.clone(), consumer: ports.clone() };
        let mismatches = pair.analyzer.database.mismatches(link);
        if reads.is_none() && mismatches.iter().any(|mismatch| mismatch.if_read.is_some()) {
            reads = Some(pair.items(Side::Consumer, &consumer.linkage.reads));
        }
        note(pair, &mismatches, both, reads.as_deref().unwrap_or_default());
    }
}

/// Notes each mismatch of one link, in those of the pairs `both` where it is a mistake of its own.
fn note(pair: &mut Pair, mismatches: &[Mismatch], both: Set, reads: &[(&Read, Set)]) {
    // The pairs that have a mistake which can displace other varyings: surely, and at least perhaps.
    let mut broken = Set::NONE;
    let mut doubted = Set::NONE;
    for mismatch in mismatches {
        let mut sure = where_it_holds(pair, mismatch, both, reads, true);
        let mut unsure = where_it_holds(pair, mismatch, both, reads, false);
        unsure = pair.sets.without(unsure, sure);
        if mismatch.role == Role::Consequence {
            sure = pair.sets.without(sure, broken);
            unsure = pair.sets.without(unsure, doubted);
        }
        if mismatch.role != Role::Independent {
            broken = pair.sets.or(broken, sure);
            doubted = [sure, unsure].into_iter().fold(doubted, |all, set| pair.sets.or(all, set));
        }
        pair.note(mismatch.cause.clone(), mismatch.finding.clone(), sure);
        if unsure != Set::NONE {
            let help = "this is not sure: the optimizer may remove the read; `kiln build` decides from the bytecode";
            let finding = mismatch.finding.clone().with_severity(Severity::Warning).help(help);
            pair.note(format!("perhaps {}", mismatch.cause), finding, unsure);
        }
    }
}

/// The pairs among `both` that make the read on which a mismatch depends, either surely or not.
fn where_it_holds(pair: &mut Pair, mismatch: &Mismatch, both: Set, reads: &[(&Read, Set)], is_sure: bool) -> Set {
    let Some(wanted) = &mismatch.if_read else { return if is_sure { both } else { Set::NONE } };
    let meeting = reads.iter().filter(|(read, _)| read.is_sure == is_sure && wanted.is_met_by(read));
    let reading = meeting.fold(Set::NONE, |all, (_, set)| pair.sets.or(all, *set));
    pair.sets.and(both, reading)
}
