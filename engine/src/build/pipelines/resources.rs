//! A pipeline has one root signature, and one set of bindings for all its stages and permutations.

use kiln_queries::base::diagnostic::{Anchor, Finding, Lint};
use kiln_queries::base::digest::Keyed;
use kiln_queries::stages::linkage::Side;
use kiln_queries::stages::root_signature::Attached;
use kiln_queries::stages::validation::Subject;
use kiln_queries::stages::vulkan::Binding;

use super::{Pair, SIDES, Stage};
use crate::project::space::Set;

pub(super) fn between_stages(pair: &mut Pair, stages: [Stage; 2]) {
    root_signatures(pair, stages);
    descriptors(pair, stages);
}

fn descriptors(pair: &mut Pair, stages: [Stage; 2]) {
    let [producers, consumers] = [0, 1].map(|side| pair.items(SIDES[side], &stages[side].linkage.descriptors));
    for (a, producing) in producers {
        for (b, consuming) in consumers.iter().filter(|(b, _)| a.clashes_with(b)) {
            let finding = clash(a, b, stages.map(|stage| stage.analyzed.shader.name.as_str()));
            let both = pair.sets.and(producing, *consuming);
            pair.note(format!("clash {} {} {:?}", a.name, b.name, finding.severity), finding, both);
        }
    }
}

fn clash(a: &Binding, b: &Binding, [first, second]: [&str; 2]) -> Finding<(Side, Anchor)> {
    a.clash("two stages", a.is_sure && b.is_sure)
        .label((Side::Consumer, b.at), format!("{} in {second}", b.need()))
        .label((Side::Producer, a.at), format!("{} in {first}", a.need()))
}

fn root_signatures(pair: &mut Pair, stages: [Stage; 2]) {
    let [producers, consumers] = [0, 1].map(|side| pair.distinct(SIDES[side], &stages[side].linkage.root_signature));
    for (producer, consumer, both) in pair.sets.overlaps(&producers, &consumers) {
        match (producer, consumer) {
            (Some(producer), Some(consumer)) => {
                if let Some(finding) = disagreement(producer, consumer) {
                    pair.note("root signatures".into(), finding, both);
                }
            }
            (Some(given), None) => check_against(given, Side::Consumer, stages[1], both, pair),
            (None, Some(given)) => check_against(given, Side::Producer, stages[0], both, pair),
            (None, None) => {}
        }
    }
}

/// Checks a stage that has no root signature in the pairs `within` against the other stage's.
fn check_against(given: &Keyed<Attached>, side: Side, stage: Stage, within: Set, pair: &mut Pair) {
    for (bindings, set) in pair.distinct(side, &stage.linkage.bindings) {
        let Some(bindings) = bindings else { continue };
        let subject = Subject::new(bindings.clone(), Some(given.clone()), &stage.analyzed.shader.line.options);
        let set = pair.sets.and(set, within);
        let validated = pair.analyzer.database.validate(subject);
        for finding in validated.findings.iter().filter(|finding| finding.lint.needs_root_signature()) {
            let cause = format!("{} {side:?} {:?} {}", finding.lint.name(), finding.severity, finding.message);
            pair.note(cause, finding.relocate(|&anchor| Some((side, anchor))), set);
        }
    }
}

fn disagreement(producer: &Attached, consumer: &Attached) -> Option<Finding<(Side, Anchor)>> {
    if producer.compiled.bytes()? == consumer.compiled.bytes()? {
        return None;
    }
    let same = producer.text.value.bytes().zip(consumer.text.value.bytes()).take_while(|(a, b)| a == b).count() as u32;
    let finding = Finding::new(Lint::RootSignatureMismatch, "two stages of a pipeline have different root signatures")
        .label((Side::Consumer, consumer.text.anchor(same)?), "this one")
        .label((Side::Producer, producer.text.anchor(same)?), "differs from this one");
    Some(finding.help("give both the same macro, or give it to only one stage"))
}
