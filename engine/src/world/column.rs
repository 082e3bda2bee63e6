//! Handles, and columns that hold a value for each.

use std::hash::Hash;
use std::ops::Index;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// One group of a shader. Handles count from 0, in the order of the permutations that stand for the groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GroupId(pub(super) u32);

impl GroupId {
    /// The one with this [index](Self::index).
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its place in a list that has an item for each group.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One of the distinct values of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ValueId(u32);

impl ValueId {
    /// Its place among the column's distinct values.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A group in one of several tables.
#[derive(Clone, Copy)]
pub(crate) struct Pick {
    pub table: u32,
    pub group: GroupId,
}

/// A value for each group. Values repeat, so each distinct one is stored once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column<T: Eq + Hash> {
    distinct: IndexSet<T, FxBuildHasher>,
    by_group: Vec<ValueId>,
}

impl<T: Eq + Hash> Default for Column<T> {
    fn default() -> Self {
        Self { distinct: IndexSet::default(), by_group: Vec::new() }
    }
}

/// An `IndexSet` alone would compare equal in any order.
impl<T: Eq + Hash> PartialEq for Column<T> {
    fn eq(&self, other: &Self) -> bool {
        self.by_group == other.by_group && self.distinct().eq(other.distinct())
    }
}

impl<T: Eq + Hash> Column<T> {
    pub fn value_id(&self, group: GroupId) -> ValueId {
        self.by_group[group.index()]
    }

    pub fn value(&self, id: ValueId) -> &T {
        &self.distinct[id.index()]
    }

    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &T> {
        self.distinct.iter()
    }

    /// Tells of a group whether its value passes a test, which runs once for each distinct value.
    pub fn test(&self, passes: impl Fn(&T) -> bool) -> impl Fn(GroupId) -> bool {
        let results: Vec<bool> = self.distinct.iter().map(passes).collect();
        move |group| results[self.value_id(group).index()]
    }

    /// As [`Columns::gather`]. `convert` gets each distinct value that is picked, and the index of its table.
    pub fn gather_with(tables: &[&Self], picks: &[Pick], mut convert: impl FnMut(&T, usize) -> T) -> Self {
        let mut distinct = IndexSet::default();
        let mut new_ids: Vec<_> = tables.iter().map(|table| vec![None; table.distinct.len()]).collect();
        let new_id = |pick: &Pick| {
            let table = pick.table as usize;
            let id = tables[table].value_id(pick.group);
            let add = || ValueId(distinct.insert_full(convert(tables[table].value(id), table)).0 as u32);
            *new_ids[table][id.index()].get_or_insert_with(add)
        };
        let by_group = picks.iter().map(new_id).collect();
        Self { distinct, by_group }
    }

    /// Each distinct value, with the groups that have it.
    pub fn by_value(&self) -> Vec<(&T, Vec<GroupId>)> {
        let mut values: Vec<_> = self.distinct.iter().map(|value| (value, Vec::new())).collect();
        for (group, id) in (0..).map(GroupId).zip(&self.by_group) {
            values[id.index()].1.push(group);
        }
        values
    }
}

impl<T: Eq + Hash> Index<GroupId> for Column<T> {
    type Output = T;

    fn index(&self, group: GroupId) -> &T {
        self.value(self.value_id(group))
    }
}

impl<T: Eq + Hash> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut distinct = IndexSet::default();
        let by_group = values.into_iter().map(|value| ValueId(distinct.insert_full(value).0 as u32)).collect();
        Self { distinct, by_group }
    }
}

/// One column, or several side by side.
pub(crate) trait Columns {
    /// What one group has in them.
    type Row;

    /// Adds the next group.
    fn push(&mut self, row: Self::Row);
    fn row(&self, group: GroupId) -> Self::Row;
    /// The picked groups, in that order.
    fn gather(tables: &[&Self], picks: &[Pick]) -> Self;
}

impl<T: Clone + Eq + Hash> Columns for Column<T> {
    type Row = T;

    fn push(&mut self, value: T) {
        self.by_group.push(ValueId(self.distinct.insert_full(value).0 as u32));
    }

    fn row(&self, group: GroupId) -> T {
        self[group].clone()
    }

    fn gather(tables: &[&Self], picks: &[Pick]) -> Self {
        Self::gather_with(tables, picks, |value, _| value.clone())
    }
}

/// Declares a struct of columns, and a struct with the same fields for one group's row.
macro_rules! columns {
    ($(#[$doc:meta])* struct $columns:ident, row $row:ident { $($(#[$field_doc:meta])* $field:ident: $column:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
        pub(crate) struct $columns {
            $($(#[$field_doc])* pub $field: $column,)*
        }

        #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
        pub(crate) struct $row {
            $(pub $field: <$column as Columns>::Row,)*
        }

        impl Columns for $columns {
            type Row = $row;

            fn push(&mut self, row: $row) {
                $(self.$field.push(row.$field);)*
            }

            fn row(&self, group: GroupId) -> $row {
                $row { $($field: self.$field.row(group),)* }
            }

            fn gather(tables: &[&Self], picks: &[Pick]) -> Self {
                Self { $($field: Columns::gather(&Vec::from_iter(tables.iter().map(|table| &table.$field)), picks),)* }
            }
        }
    };
}
pub(super) use columns;
