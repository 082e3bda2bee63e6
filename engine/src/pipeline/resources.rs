//! A pipeline has one root signature, and one set of bindings for all its stages and permutations.

use std::collections::BTreeMap;

use kiln_queries::diagnostic::{Anchor, Finding, Lint};
use kiln_queries::linkage::Side;
use kiln_queries::root_signature::Attached;
use kiln_queries::validation::{Subject, validate};

use super::{Pair, Stage};
use crate::space::Set;

const SIDES: [Side; 2] = [Side::Producer, Side::Consumer];
const HELP: &str = "implicit registers are given out after dead resources are removed; give it a `register(...)`";

/// One register that a resource has in some permutations.
struct Placement {
    register: String,
    is_implicit: bool,
    at: Anchor,
    set: Set,
}

/// By the resource's name.
fn placements(pair: &mut Pair, side: Side, stage: Stage) -> BTreeMap<String, Vec<Placement>> {
    let mut placements: BTreeMap<String, Vec<Placement>> = BTreeMap::new();
    let options = &stage.swept.sweep.line.options;
    for (bindings, set) in pair.distinct(side, stage.bindings) {
        let Some(bindings) = bindings.as_ref().filter(|_| options.vulkan.is_none() && set != Set::NONE) else {
            continue;
        };
        for (resource, slot) in
            bindings.resources.iter().zip(validate(&Subject::new(bindings.clone(), None, options)).slots)
        {
            let Some(number) = slot.register else { continue };
            let register = format!("{}{number}", resource.class.letter());
            let known = placements.entry(resource.name.clone()).or_default();
            match known.iter_mut().find(|known| known.register == register && known.at == resource.at) {
                Some(known) => known.set = pair.sets.or(known.set, set),
                None => {
                    known.push(Placement { register, is_implicit: resource.register.is_none(), at: resource.at, set })
                }
            }
        }
    }
    placements
}

fn differ(a: &Placement, b: &Placement) -> bool {
    a.register != b.register && (a.is_implicit || b.is_implicit)
}

pub(super) fn between_permutations(pair: &mut Pair, stage: Stage) {
    for (name, placements) in placements(pair, Side::Consumer, stage) {
        let Some(usual) = placements.iter().min_by_key(|placement| pair.sets.first(placement.set)) else { continue };
        for moved in placements.iter().filter(|other| differ(usual, other)) {
            let finding =
                Finding::new(Lint::UnstableRegister, format!("the register of `{name}` differs between permutations"))
                    .label((Side::Consumer, moved.at), format!("moves from {} to {}", usual.register, moved.register));
            pair.note(("moves", name.clone()), finding.help(HELP), moved.set);
        }
    }
}

pub(super) fn between_stages(pair: &mut Pair, stages: [Stage; 2]) {
    let [first, second] = [0, 1].map(|side| placements(pair, SIDES[side], stages[side]));
    let [first_name, second_name] = stages.map(|stage| &stage.swept.sweep.name);
    for (name, ours) in &first {
        for (a, b) in ours
            .iter()
            .flat_map(|a| second.get(name).into_iter().flatten().map(move |b| (a, b)))
            .filter(|(a, b)| differ(a, b))
        {
            let finding =
                Finding::new(Lint::UnstableRegister, format!("the register of `{name}` differs between stages"))
                    .label((Side::Consumer, b.at), format!("{} in {second_name}", b.register))
                    .label((Side::Producer, a.at), format!("{} in {first_name}", a.register));
            let both = pair.sets.and(a.set, b.set);
            pair.note(("differs", name.clone()), finding.help(HELP), both);
        }
    }
    root_signatures(pair, stages);
}

/// A stage without a root signature of its own is checked against the other's.
fn root_signatures(pair: &mut Pair, stages: [Stage; 2]) {
    let roots = [0, 1].map(|side| pair.distinct(SIDES[side], &stages[side].swept.groups.root_signatures));
    for (giver, taker) in [(0, 1), (1, 0)] {
        for ((given, giving), (own, owning)) in
            roots[giver].iter().flat_map(|given| roots[taker].iter().map(move |own| (given, own)))
        {
            let both = pair.sets.and(*giving, *owning);
            match (given, own) {
                _ if both == Set::NONE => {}
                (Some(given), Some(own)) if giver == 0 => disagreement(given, own)
                    .into_iter()
                    .for_each(|finding| pair.note(("roots", String::new()), finding, both)),
                (Some(given), None) => {
                    for (bindings, set) in pair.distinct(SIDES[taker], stages[taker].bindings) {
                        let Some(bindings) = bindings else { continue };
                        let subject = Subject::new(
                            bindings.clone(),
                            Some(given.clone()),
                            &stages[taker].swept.sweep.line.options,
                        );
                        for finding in
                            validate(&subject).findings.iter().filter(|finding| finding.lint.needs_root_signature())
                        {
                            let (cause, set) = (
                                (finding.lint.name(), format!("{taker} {:?} {}", finding.severity, finding.message)),
                                pair.sets.and(set, both),
                            );
                            pair.note(cause, finding.relocate(|&anchor| Some((SIDES[taker], anchor))), set);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn disagreement(producer: &Attached, consumer: &Attached) -> Option<Finding<(Side, Anchor)>> {
    (producer.compiled.bytes()? != consumer.compiled.bytes()?).then_some(())?;
    let same = producer.text.value.bytes().zip(consumer.text.value.bytes()).take_while(|(a, b)| a == b).count() as u32;
    let finding = Finding::new(Lint::RootSignatureMismatch, "two stages of a pipeline have different root signatures")
        .label((Side::Consumer, consumer.text.anchor(same)?), "this one")
        .label((Side::Producer, producer.text.anchor(same)?), "differs from this one");
    Some(finding.help("give both the same macro, or give it to only one stage"))
}
