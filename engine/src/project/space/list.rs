//! A list of permutations: rows, each of which defines some macros and leaves the others undefined.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::Axis;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

const MOST_MACROS: usize = 4096;
const MOST_ROWS: usize = 1 << 20;

/// A macro that a row defines, and which of that macro's defined values it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Define {
    pub number: u32,
    pub value: u32,
}

/// Its size follows what the rows define, and not the rows times the macros.
#[derive(Debug)]
pub(crate) struct List {
    /// Each macro with its values. "Undefined" is the first, unless every row defines the macro.
    pub(super) macros: Vec<Axis>,
    /// Each row's defines, sorted.
    pub(super) rows: IndexSet<Box<[Define]>, FxBuildHasher>,
    /// Each row's macros, in the order in which they were written.
    written: Vec<Box<[u32]>>,
    /// A row may have several names, or none.
    names: IndexMap<String, u32>,
    first_names: Vec<Option<u32>>,
    /// Of its macros and rows.
    pub(super) digest: Digest,
    /// A digest of its names, and of the order within its rows. Only outputs depend on those.
    pub spelling: Digest,
}

#[derive(Default)]
pub(crate) struct ListBuilder {
    macros: IndexMap<String, IndexSet<String, FxBuildHasher>, FxBuildHasher>,
    rows: IndexSet<Box<[Define]>, FxBuildHasher>,
    written: Vec<Box<[u32]>>,
    names: IndexMap<String, u32>,
    /// Counts the rows that were given, repeats included.
    lines: u64,
    /// For each macro, the last of those that had it, and its value there.
    last_given: Vec<(u64, Option<u32>)>,
}

/// What a row says of one macro.
#[derive(Clone, Copy)]
pub(crate) struct RowItem {
    number: u32,
    value: Option<u32>,
}

impl ListBuilder {
    /// Makes these macros axes, whether or not a row defines them.
    pub(super) fn declare<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        for name in names {
            self.macros.entry(name.into()).or_default();
        }
    }

    /// A macro without a value is left undefined.
    pub fn item(&mut self, name: &str, value: Option<&str>) -> RowItem {
        let number = self
            .macros
            .get_index_of(name)
            .unwrap_or_else(|| self.macros.insert_full(name.into(), IndexSet::default()).0);
        let values = &mut self.macros[number];
        let value =
            value.map(|value| values.get_index_of(value).unwrap_or_else(|| values.insert_full(value.into()).0) as u32);
        RowItem { number: number as u32, value }
    }

    /// Adds a row, unless the list has it already.
    pub fn add(&mut self, name: Option<&str>, items: &[RowItem]) -> Result<(), String> {
        self.lines += 1;
        self.last_given.resize(self.macros.len(), (0, None));
        let mut row = Vec::with_capacity(items.len());
        for &RowItem { number, value } in items {
            match std::mem::replace(&mut self.last_given[number as usize], (self.lines, value)) {
                (line, _) if line != self.lines => row.extend(value.map(|value| Define { number, value })),
                (_, earlier) if earlier == value => {}
                _ => {
                    let name = self.macros.get_index(number as usize).map_or("", |(name, _)| name);
                    return Err(format!("this row gives `{name}` two values"));
                }
            }
        }
        let written = row.iter().map(|define| define.number).collect();
        row.sort_unstable();
        let (row, is_new) = self.rows.insert_full(row.into());
        if is_new {
            self.written.push(written);
        }
        if let Some(name) = name
            && self.names.insert(name.into(), row as u32).is_some_and(|earlier| earlier != row as u32)
        {
            return Err(format!("another row is named `{name}` too"));
        }
        if self.macros.len() > MOST_MACROS || self.rows.len() > MOST_ROWS {
            return Err(format!("a list may have at most {MOST_MACROS} macros and {MOST_ROWS} rows"));
        }
        Ok(())
    }

    /// None if there is no row.
    pub fn finish(self) -> Option<Arc<List>> {
        if self.rows.is_empty() {
            return None;
        }
        let mut uses = vec![0; self.macros.len()];
        for define in self.rows.iter().flatten() {
            uses[define.number as usize] += 1;
        }
        let mut macros = Vec::new();
        for ((name, values), uses) in self.macros.into_iter().zip(uses) {
            let undefined = (uses < self.rows.len()).then_some(None);
            macros.push(Axis::new(name, undefined.into_iter().chain(values.into_iter().map(Some)).collect()));
        }
        let mut first_names = vec![None; self.rows.len()];
        for (position, &row) in self.names.values().enumerate().rev() {
            first_names[row as usize] = Some(position as u32);
        }
        let spelling = Digest::of(&(&self.written, &self.names));
        let digest = Digest::of(&(&macros, &self.rows));
        Some(Arc::new(List {
            macros,
            rows: self.rows,
            written: self.written,
            names: self.names,
            first_names,
            digest,
            spelling,
        }))
    }
}

impl List {
    pub fn len(&self) -> u32 {
        self.rows.len() as u32
    }

    /// Which of a macro's values a row has.
    pub(super) fn value(&self, row: u32, number: usize) -> usize {
        let defines = &self.rows[row as usize];
        let position = defines.binary_search_by_key(&(number as u32), |define| define.number);
        position.map_or(0, |position| self.value_of(defines[position]))
    }

    pub(super) fn value_of(&self, define: Define) -> usize {
        let can_be_undefined = self.macros[define.number as usize].values[0].is_none();
        define.value as usize + usize::from(can_be_undefined)
    }

    /// The macros that a row defines, each with the index of its value.
    pub fn values(&self, row: u32) -> impl Iterator<Item = (usize, usize)> {
        self.rows[row as usize].iter().map(|&define| (define.number as usize, self.value_of(define)))
    }

    /// A row's macros and values, as they were written.
    pub fn defines(&self, row: u32) -> impl Iterator<Item = (&str, &str)> {
        self.written[row as usize].iter().filter_map(move |&number| {
            let axis = &self.macros[number as usize];
            Some((axis.name.as_str(), axis.values[self.value(row, number as usize)].as_deref()?))
        })
    }

    /// The row in which each macro has the value that `value_of` gives for its number.
    pub(super) fn find(&self, value_of: impl Fn(usize) -> Option<usize>) -> Option<u32> {
        let mut defines = Vec::new();
        for (number, axis) in self.macros.iter().enumerate() {
            if let Some(value) = value_of(number)?.checked_sub(usize::from(axis.values[0].is_none())) {
                defines.push(Define { number: number as u32, value: value as u32 });
            }
        }
        Some(self.rows.get_index_of(defines.as_slice())? as u32)
    }

    pub fn name_of(&self, row: u32) -> Option<&str> {
        Some(self.names.get_index(self.first_names[row as usize]? as usize)?.0)
    }

    /// Each name, with its row.
    pub fn names(&self) -> &IndexMap<String, u32> {
        &self.names
    }
}

/// Some rows of a list, in ascending order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Rows(Arc<[u32]>);

impl Rows {
    pub fn contains(&self, row: u32) -> bool {
        self.0.binary_search(&row).is_ok()
    }

    /// The rows that both have. It takes time for the smaller of the two.
    pub(super) fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u32> {
        let (small, large) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        small.iter().copied().filter(|&row| large.contains(row))
    }
}

impl std::ops::Deref for Rows {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0
    }
}

/// In any order, and with repeats.
impl FromIterator<u32> for Rows {
    fn from_iter<I: IntoIterator<Item = u32>>(rows: I) -> Self {
        let mut rows: Vec<u32> = rows.into_iter().collect();
        rows.sort();
        rows.dedup();
        Self(rows.into())
    }
}
