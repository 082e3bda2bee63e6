//! Says in few words which permutations a set holds.

use super::{Cube, Set, Sets, smallest};
use crate::project::UNDEFINED;

/// Terms joined by "or" before the rest is summed up.
const MOST_TERMS: usize = 4;

/// Values of one axis that a term is tried with one by one.
const MOST_VALUES: usize = 256;

/// For each axis, which values are admitted.
pub(super) type Term = Vec<Vec<bool>>;

/// The axes that are likely to be the cause. In a list many macros go together, and several conditions fit.
#[derive(Default)]
pub(crate) struct Suspects {
    /// Those of the `#if`s around the place in question.
    pub around: Vec<usize>,
    /// Those that the preprocessor read.
    pub read: Vec<usize>,
}

/// Such as `SKINNED=1 and LIGHTS=8`. Empty if `set` is all of `allowed`; what is not allowed counts either way.
pub(crate) fn describe(set: Set, allowed: Set, suspects: &Suspects, sets: &mut Sets) -> String {
    let outside = sets.without(allowed, set);
    let mut uncovered = sets.and(set, allowed);
    let mut terms: Vec<Term> = Vec::new();
    while uncovered != Set::NONE && terms.len() < MOST_TERMS {
        let term = match sets.space().list() {
            Some(_) => smallest::next_term(uncovered, outside, suspects, sets),
            None => next_term(uncovered, outside, sets),
        };
        let Some(term) = term else { break };
        let covered = set_of(&term, sets);
        uncovered = sets.without(uncovered, covered);
        terms.push(term);
    }
    // A term found early may be covered by those found after it.
    for index in (0..terms.len()).rev() {
        let mut own = set_of(&terms[index], sets);
        own = sets.and(own, allowed);
        for other in (0..terms.len()).filter(|&other| other != index) {
            let other = set_of(&terms[other], sets);
            own = sets.without(own, other);
        }
        if own == Set::NONE {
            terms.remove(index);
        }
    }
    let mut clauses: Vec<Vec<String>> = terms.iter().map(|term| spell(term, sets)).collect();
    clauses.sort();
    let several = clauses.len() > 1;
    let joined = clauses.iter().map(|clause| {
        if several && clause.len() > 1 { format!("({})", clause.join(" and ")) } else { clause.join(" and ") }
    });
    joined.chain((uncovered != Set::NONE).then(|| "in other cases".into())).collect::<Vec<_>>().join(" or ")
}

pub(super) fn set_of(term: &Term, sets: &mut Sets) -> Set {
    sets.product(|axis, value| term[axis][value])
}

fn avoids(term: &Term, outside: Set, sets: &mut Sets) -> bool {
    let set = set_of(term, sets);
    sets.and(set, outside) == Set::NONE
}

/// One term for all that is uncovered if there is one; otherwise one grown from its first member.
fn next_term(uncovered: Set, outside: Set, sets: &mut Sets) -> Option<Term> {
    let space = sets.space().clone();
    let build = |admits: &dyn Fn(usize, usize) -> bool| -> Term {
        (0..space.axes().len()).map(|axis| (0..space.len_of(axis)).map(|value| admits(axis, value)).collect()).collect()
    };
    let hull =
        build(&|axis, value| sets.first_in(uncovered, &space.with(Cube::default(), axis, value).into()).is_some());
    let first = sets.first(uncovered)?;
    let start = if avoids(&hull, outside, sets) {
        hull.clone()
    } else {
        build(&|axis, value| space.value(first, axis) == value)
    };
    // Which axes can be dropped depends on the order of trying, so try both.
    let axes: Vec<usize> = (0..start.len()).collect();
    let grown = [axes.iter().rev().copied().collect(), axes].map(|order: Vec<usize>| {
        let mut term = start.clone();
        for &axis in &order {
            widen(&mut term, axis, |values| values.fill(true), outside, sets);
        }
        for &axis in &order {
            for value in (0..hull[axis].len().min(MOST_VALUES)).filter(|&value| hull[axis][value]) {
                widen(&mut term, axis, |values| values[value] = true, outside, sets);
            }
        }
        term
    });
    grown.into_iter().min_by_key(|term| term.iter().filter(|values| values.contains(&false)).count())
}

fn widen(term: &mut Term, axis: usize, change: impl Fn(&mut Vec<bool>), outside: Set, sets: &mut Sets) {
    let before = term[axis].clone();
    change(&mut term[axis]);
    if term[axis] != before && !avoids(term, outside, sets) {
        term[axis] = before;
    }
}

fn spell(term: &Term, sets: &Sets) -> Vec<String> {
    let constrained =
        sets.space().axes().iter().zip(term).enumerate().filter(|(_, (_, admitted))| admitted.contains(&false));
    constrained
        .map(|(number, (axis, admitted))| {
            let those = |wanted| {
                axis.values
                    .iter()
                    .zip(admitted)
                    .filter(|(_, admitted)| **admitted == wanted)
                    .map(|(value, _)| value.as_deref())
                    .collect::<Vec<_>>()
            };
            match (those(true).as_slice(), those(false).as_slice()) {
                ([None], _) => format!("{} is undefined", axis.name),
                // As a list writes it.
                ([Some("1")], [None]) if number >= sets.space().crossed() => axis.name.clone(),
                ([Some(only)], _) => format!("{}={only}", axis.name),
                (_, [None]) => format!("{} is defined", axis.name),
                (values, _) => {
                    let values: Vec<&str> = values.iter().map(|value| value.unwrap_or(UNDEFINED)).collect();
                    format!("{} in {{{}}}", axis.name, values.join(", "))
                }
            }
        })
        .collect()
}
