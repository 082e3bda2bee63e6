//! The smallest condition for a set of a list's permutations.
//!
//! With hundreds of macros, trying to drop each in turn is slow and keeps accidents. So a condition is grown instead:
//! each permutation that it wrongly admits is added to the counterexamples, and the fewest axes that rule out all of
//! those are chosen anew.

use super::describe::{Suspects, Term, set_of};
use super::{Region, Set, Sets};

/// Conditions on up to this many axes are tried in full, as far as the steps go. Beyond that the choice is greedy.
const MOST_EXACT_AXES: usize = 4;
const MOST_STEPS: usize = 200_000;

/// One term for all that is uncovered if there is one; otherwise one that holds its first member.
pub(super) fn next_term(uncovered: Set, outside: Set, suspects: &Suspects, sets: &mut Sets) -> Option<Term> {
    let (space, first) = (sets.space().clone(), sets.first(uncovered)?);
    let all: Vec<usize> = (0..space.axes().len()).collect();
    let own_values = |axis| (0..space.len_of(axis)).map(|value| value == space.value(first, axis)).collect();
    let counts = value_counts(uncovered, sets);
    let hull: Term = counts.iter().map(|counts| counts.iter().map(|&count| count > 0).collect()).collect();
    let point: Term = all.iter().map(|&axis| own_values(axis)).collect();
    for candidates in [&suspects.around, &suspects.read, &all] {
        for start in [&hull, &point] {
            let mut candidates: Vec<usize> =
                candidates.iter().copied().filter(|&axis| start[axis].contains(&false)).collect();
            // Among equally small conditions, the one that holds for more of the set is the likelier cause.
            candidates.sort_by_key(|&axis| (std::cmp::Reverse(counts[axis][space.value(first, axis)]), axis));
            if let Some(term) = shrink(start, &candidates, outside, sets) {
                return Some(term);
            }
        }
    }
    None
}

/// For each value of each axis, in how many rows the set has it.
fn value_counts(set: Set, sets: &Sets) -> Vec<Vec<usize>> {
    let (space, everything) = (sets.space(), Region::default());
    let rows = sets.rows_in(set, &everything);
    let mut counts: Vec<Vec<usize>> = space.axes().iter().map(|axis| vec![0; axis.values.len()]).collect();
    let (crossed, listed) = counts.split_at_mut(space.crossed());
    for (axis, counts) in crossed.iter_mut().enumerate() {
        for (value, part) in space.split(&everything, axis) {
            counts[value] = sets.rows_in(set, &part).len();
        }
    }
    for (number, value) in space.list().iter().flat_map(|list| rows.iter().flat_map(|&row| list.values(row))) {
        listed[number][value] += 1;
    }
    for counts in listed {
        // The rows that do not define a macro have its first value.
        counts[0] += rows.len() - counts.iter().sum::<usize>();
    }
    counts
}

/// `start` on as few of the candidates as keep it clear of `outside`. None if all of them together do not.
fn shrink(start: &Term, candidates: &[usize], outside: Set, sets: &mut Sets) -> Option<Term> {
    // For each counterexample, the candidates that rule it out.
    let mut counterexamples: Vec<Vec<usize>> = Vec::new();
    let (mut chosen, mut steps_left) = (candidates.to_vec(), MOST_STEPS);
    let mut is_first_try = true;
    loop {
        let mut term: Term = start.iter().map(|values| vec![true; values.len()]).collect();
        for &axis in &chosen {
            term[axis].clone_from(&start[axis]);
        }
        let admitted = set_of(&term, sets);
        let wrong = sets.and(admitted, outside);
        match sets.first(wrong) {
            None if !is_first_try => return Some(term),
            None => is_first_try = false,
            Some(_) if is_first_try => return None,
            Some(index) => {
                let rules_out = |&&axis: &&usize| !start[axis][sets.space().value(index, axis)];
                counterexamples.push(candidates.iter().filter(rules_out).copied().collect());
            }
        }
        let exact = (0..=MOST_EXACT_AXES).find_map(|most| fewest(&counterexamples, Vec::new(), most, &mut steps_left));
        chosen = exact.unwrap_or_else(|| greedy(&counterexamples, candidates));
    }
}

/// `chosen` with at most `most` more axes, so that each counterexample is ruled out.
fn fewest(
    counterexamples: &[Vec<usize>],
    chosen: Vec<usize>,
    most: usize,
    steps_left: &mut usize,
) -> Option<Vec<usize>> {
    *steps_left = steps_left.checked_sub(1)?;
    let open = counterexamples.iter().filter(|axes| !axes.iter().any(|axis| chosen.contains(axis)));
    let Some(hardest) = open.min_by_key(|axes| axes.len()) else { return Some(chosen) };
    let most = most.checked_sub(1)?;
    hardest.iter().find_map(|&axis| fewest(counterexamples, [&chosen[..], &[axis]].concat(), most, steps_left))
}

fn greedy(counterexamples: &[Vec<usize>], candidates: &[usize]) -> Vec<usize> {
    let (mut open, mut chosen): (Vec<&Vec<usize>>, _) = (counterexamples.iter().collect(), Vec::new());
    let mut counts = vec![0; candidates.iter().max().map_or(0, |last| last + 1)];
    while !open.is_empty() {
        counts.fill(0);
        for &axis in open.iter().copied().flatten() {
            counts[axis] += 1;
        }
        let Some(&best) = candidates.iter().rev().max_by_key(|&&axis| counts[axis]) else { break };
        chosen.push(best);
        open.retain(|axes| !axes.contains(&best));
    }
    chosen
}
