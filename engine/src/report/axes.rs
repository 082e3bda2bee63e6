//! What each axis costs, and which axes and values change nothing.

use std::cmp::Reverse;
use std::hash::Hash;

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::cut;
use super::listed::ListedAxes;
use super::scope::Scope;
use crate::base::error::Result;
use crate::project::UNDEFINED;
use crate::project::space::Set;
use crate::world::{Column, GroupId, ValueId};

const MOST_VALUES: usize = 32;

type ValueIds = FxHashSet<ValueId>;

/// A slice or a binary for each group.
struct Results<'a> {
    digests: &'a Column<Option<Digest>>,
    total: usize,
    /// A value that only adds an error still changes something.
    outcomes: Column<(Option<Digest>, bool)>,
    groups_by_outcome: Vec<Vec<GroupId>>,
}

/// What one axis does to slices or to binaries.
pub(super) struct Effect {
    /// For each value, how many distinct ones are left if the axis is fixed to it.
    pub left: Vec<usize>,
    /// For each value, another that gives the same result wherever this one is allowed.
    pub same_as: Vec<Option<usize>>,
    /// The fewest and the most that fixing the axis removes.
    pub saves: [usize; 2],
    pub is_idle: bool,
}

/// [`Effect::saves`], over the values that are `used`.
pub(super) fn savings(total: usize, left: &[usize], used: &[usize]) -> [usize; 2] {
    let saved = || used.iter().map(|&value| total - left[value]);
    [saved().min().unwrap_or(0), saved().max().unwrap_or(0)]
}

/// One axis, and for each of its values the permutations that could take it.
struct Split {
    axis: usize,
    contexts: Vec<Set>,
    /// The values that some permutation has, the most widely allowed first.
    used: Vec<usize>,
}

pub(super) fn describe(
    scope: &mut Scope,
    slices: &Column<Option<Digest>>,
    binaries: Option<&Column<Option<Digest>>>,
    failures: &[bool],
) -> Result<Value> {
    let slices = Results::new(slices, failures, scope);
    let binaries = binaries.map(|binaries| Results::new(binaries, failures, scope));
    let axes = scope.analyzed.shader.space.axes().iter().enumerate();
    let listed = |results: &Results| ListedAxes::new(results.digests, &results.outcomes, scope);
    let (listed_slices, listed_binaries) = (listed(&slices)?, binaries.as_ref().map_or(Ok(None), listed)?);
    let described = axes.map(|(number, axis)| {
        let (mut used, on_slices, on_binaries) = match &listed_slices {
            Some(listed) if number >= scope.sets.space().crossed() => {
                (listed.used_values(number), listed.effect(number), listed_binaries.as_ref().map(|it| it.effect(number)))
            }
            _ => {
                let split = Split::new(number, scope);
                let on_binaries = binaries.as_ref().map(|binaries| binaries.effect(&split, scope));
                (split.used.clone(), slices.effect(&split, scope), on_binaries)
            }
        };
        let spell = |value: usize| axis.values[value].as_deref().unwrap_or(UNDEFINED);
        let of_axis = |effect: &Effect| json!({ "saves": effect.saves, "changes_nothing": effect.is_idle });
        used.sort_unstable();
        let values = cut(used.into_iter(), MOST_VALUES, |value| {
            let of_value =
                |effect: &Effect| json!({ "left": effect.left[value], "same_as": effect.same_as[value].map(spell) });
            json!({ "value": spell(value), "slices": of_value(&on_slices), "binaries": on_binaries.as_ref().map(of_value) })
        });
        json!({
            "name": axis.name,
            "slices": of_axis(&on_slices),
            "binaries": on_binaries.as_ref().map(of_axis),
            "values": values,
        })
    });
    Ok(described.collect())
}

impl Split {
    fn new(axis: usize, scope: &mut Scope) -> Self {
        let values = 0..scope.analyzed.shader.space.len_of(axis);
        let contexts: Vec<Set> = values.clone().map(|value| scope.sets.given(scope.selected, axis, value)).collect();
        let mut used: Vec<usize> = values.filter(|&value| contexts[value] != Set::NONE).collect();
        used.sort_by_cached_key(|&value| Reverse(scope.sets.count(contexts[value])));
        Self { axis, contexts, used }
    }

    /// The column's ids that come with every value of the axis, and those that each value has besides.
    fn value_ids<T: Eq + Hash>(&self, column: &Column<T>, scope: &Scope) -> (ValueIds, Vec<ValueIds>) {
        let space = &scope.analyzed.shader.space;
        let is_constrained = scope.sets.support(scope.selected) >> self.axis & 1 == 1;
        let (mut common, mut own) = (ValueIds::default(), vec![ValueIds::default(); self.contexts.len()]);
        for &group in &scope.groups {
            let (region, id) = (scope.analyzed.groups.region(group), column.value_id(group));
            if region.cube.fixes(self.axis) {
                own[space.value(region.cube.index, self.axis)].insert(id);
            } else if is_constrained {
                for &value in
                    self.used.iter().filter(|&&value| scope.sets.first_in(self.contexts[value], region).is_some())
                {
                    own[value].insert(id);
                }
            } else {
                common.insert(id);
            }
        }
        (common, own)
    }
}

impl<'a> Results<'a> {
    fn new(digests: &'a Column<Option<Digest>>, failures: &[bool], scope: &Scope) -> Self {
        let outcomes: Column<_> =
            scope.analyzed.groups.ids().zip(failures).map(|(group, &fails)| (digests[group], fails)).collect();
        let groups_by_outcome = outcomes.by_value().into_iter().map(|(_, groups)| groups).collect();
        Self { digests, total: scope.distinct(digests), groups_by_outcome, outcomes }
    }

    fn effect(&self, split: &Split, scope: &mut Scope) -> Effect {
        let (common, own) = split.value_ids(self.digests, scope);
        let is_present = |id: &&ValueId| self.digests.value(**id).is_some();
        let shared = common.iter().filter(is_present).count();
        let left: Vec<usize> =
            own.iter().map(|own| shared + own.difference(&common).filter(is_present).count()).collect();
        let saves = savings(self.total, &left, &split.used);
        // Where nothing came out, nothing can be said to be the same.
        let same_as = if self.total == 0 { vec![None; left.len()] } else { self.stand_ins(split, scope) };
        let needed = split.used.iter().filter(|&&value| same_as[value].is_none()).count();
        let is_read = scope.groups.iter().any(|&group| scope.analyzed.groups.region(group).cube.fixes(split.axis));
        let is_idle = self.total > 0 && split.used.len() > 1 && (needed == 1 || !is_read);
        Effect { left, same_as, saves, is_idle }
    }

    fn stand_ins(&self, split: &Split, scope: &mut Scope) -> Vec<Option<usize>> {
        let (common, own) = split.value_ids(&self.outcomes, scope);
        let (mut same_as, mut needed) = (vec![None; own.len()], Vec::<usize>::new());
        for &value in &split.used {
            same_as[value] = needed.iter().copied().find(|&other| {
                // The first test is cheap, and settles nearly all pairs.
                own[value].iter().all(|outcome| own[other].contains(outcome) || common.contains(outcome))
                    && scope.sets.without(split.contexts[value], split.contexts[other]) == Set::NONE
                    && own[value].iter().all(|&outcome| self.keeps(outcome, split.axis, [value, other], scope))
            });
            if same_as[value].is_none() {
                needed.push(value);
            }
        }
        same_as
    }

    /// Whether every permutation with this outcome still has it when one value is replaced by the other.
    fn keeps(&self, outcome: ValueId, axis: usize, values: [usize; 2], scope: &mut Scope) -> bool {
        let set = scope.set_of(&self.groups_by_outcome[outcome.index()]);
        let [before, after] = values.map(|value| scope.sets.given(set, axis, value));
        before == after || scope.sets.without(before, after) == Set::NONE
    }
}
