//! What each macro of a list costs. One value stands in for another if each row with it has a twin with the other
//! value, and the same results.

use std::hash::{BuildHasher, Hash, RandomState};

use kiln_queries::base::digest::Digest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::axes::{Effect, savings};
use super::scope::Scope;
use crate::base::error::{LimitError, Result};
use crate::project::space::{Entry, Space, Table};
use crate::world::{Column, ValueId};

/// Far more than any list whose archive can be written takes.
const MOST_STEPS: usize = 1 << 28;

/// The slices, or the binaries, of the selected rows.
pub(super) struct ListedAxes {
    space: Space,
    rows: Vec<Row>,
    total: usize,
    is_read: Vec<bool>,
    hasher: RandomState,
}

struct Row {
    number: u32,
    /// The sum of the hashes of its defines, so that taking one away is a subtraction.
    hash: u64,
    results: FxHashSet<ValueId>,
    /// Equal for rows whose outcomes agree for every combination of the crossed axes.
    outcomes: Entry,
}

impl ListedAxes {
    /// None if the shader has no list. Fails if comparing its rows takes more than [`MOST_STEPS`].
    pub fn new<T: Eq + Hash>(
        digests: &Column<Option<Digest>>,
        outcomes: &Column<T>,
        scope: &Scope,
    ) -> Result<Option<Self>> {
        let (space, groups, hasher) = (scope.sets.space(), &scope.analyzed.groups, RandomState::new());
        let Some(list) = space.list() else { return Ok(None) };
        let values = scope.groups.iter().map(|&group| (groups.region(group), outcomes.value_id(group).index() as u32));
        let table = Table::new(&scope.sets, scope.selected, values, 0, MOST_STEPS)
            .ok_or_else(|| LimitError::ReportSteps { shader: scope.analyzed.shader.name.clone(), most: MOST_STEPS })?;
        let hash_of = |row| list.values(row).map(|define| hash(&hasher, define)).fold(0, u64::wrapping_add);
        let row = |(number, outcomes)| Row { number, hash: hash_of(number), results: FxHashSet::default(), outcomes };
        let mut rows: Vec<Row> = (0..).zip(table.roots).map(row).collect();
        let mut is_read = vec![false; space.axes().len()];
        for &group in &scope.groups {
            for &axis in &groups.columns.trace[group].axes_read {
                is_read[usize::from(axis)] = true;
            }
            if digests[group].is_some() {
                for &row in scope.sets.rows_in(scope.selected, groups.region(group)).iter() {
                    rows[row as usize].results.insert(digests.value_id(group));
                }
            }
        }
        rows.retain(|row| row.outcomes != Entry::Excluded);
        Ok(Some(Self { space: space.clone(), rows, total: scope.distinct(digests), is_read, hasher }))
    }

    fn rows_by_value(&self, axis: usize) -> Vec<Vec<&Row>> {
        let mut rows = vec![Vec::new(); self.space.len_of(axis)];
        for row in &self.rows {
            rows[self.space.row_value(row.number, axis)].push(row);
        }
        rows
    }

    /// The values that some selected row has, the commonest first.
    pub fn used_values(&self, axis: usize) -> Vec<usize> {
        let rows = self.rows_by_value(axis);
        let mut used: Vec<usize> = (0..rows.len()).filter(|&value| !rows[value].is_empty()).collect();
        used.sort_by_key(|&value| std::cmp::Reverse(rows[value].len()));
        used
    }

    pub fn effect(&self, axis: usize) -> Effect {
        let (rows, used) = (self.rows_by_value(axis), self.used_values(axis));
        let distinct = |rows: &Vec<&Row>| rows.iter().flat_map(|row| &row.results).collect::<FxHashSet<_>>().len();
        let left: Vec<usize> = rows.iter().map(distinct).collect();
        let saves = savings(self.total, &left, &used);

        let rest_of =
            |row: &Row, value| row.hash.wrapping_sub(hash(&self.hasher, (axis - self.space.crossed(), value)));
        let mut needed: Vec<(usize, FxHashMap<u64, Entry>)> = Vec::new();
        let mut same_as = vec![None; rows.len()];
        for &value in &used {
            let has_twins = |twins: &FxHashMap<u64, Entry>| {
                rows[value].iter().all(|row| twins.get(&rest_of(row, value)) == Some(&row.outcomes))
            };
            match needed.iter().find(|(_, twins)| has_twins(twins)) {
                // Where nothing came out, nothing can be said to be the same.
                Some((other, _)) if self.total > 0 => same_as[value] = Some(*other),
                _ => needed.push((value, rows[value].iter().map(|row| (rest_of(row, value), row.outcomes)).collect())),
            }
        }
        let is_idle = self.total > 0 && used.len() > 1 && (needed.len() == 1 || !self.is_read[axis]);
        Effect { left, same_as, saves, is_idle }
    }
}

/// A macro's first value counts as nothing, since a row that leaves the macro out has that one.
fn hash(hasher: &RandomState, (number, value): (usize, usize)) -> u64 {
    if value == 0 { 0 } else { hasher.hash_one((number, value)) }
}
