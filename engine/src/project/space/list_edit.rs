//! How a list differs from the one that an earlier run had. Rows match by their macros, wherever they stand.

use kiln_queries::syntax::preprocess::Axis;
use serde::{Deserialize, Serialize};

use super::list::Define;
use super::{List, Region, Rows, Space, positions};

/// The part of a [`List`] that gives its row numbers and axis numbers their meaning.
#[derive(Serialize, Deserialize)]
pub(crate) struct EarlierList {
    macros: Vec<Axis>,
    rows: Vec<Box<[Define]>>,
}

impl From<&List> for EarlierList {
    fn from(list: &List) -> Self {
        Self { macros: list.macros.clone(), rows: list.rows.iter().cloned().collect() }
    }
}

pub(crate) struct ListEdit {
    /// For each earlier axis, its number now. None for a macro that no row has any more.
    axes: Vec<Option<u16>>,
    /// For each earlier row, its number now.
    rows: Vec<Option<u32>>,
    /// The rows that both lists have, and those that only the present one has.
    kept: Rows,
    added: Rows,
    /// Whether the preprocessor now counts as a read of an axis something that it did not count before.
    pub has_new_reads: bool,
}

impl ListEdit {
    /// The crossed axes have not changed. None if the rows that both lists have would be grouped otherwise now.
    pub fn new(earlier: &EarlierList, space: &Space) -> Option<Self> {
        let list = space.list()?;
        let numbers: Vec<Option<usize>> =
            earlier.macros.iter().map(|old| list.macros.iter().position(|axis| axis.name == old.name)).collect();
        let mut has_new_reads = numbers.iter().flatten().count() < list.macros.len();
        for (old, number) in earlier.macros.iter().zip(&numbers) {
            // An `#ifdef` reads an axis only if that can be undefined, and a read tells all its values apart.
            if let Some(new) = number.map(|number| &list.macros[number])
                && old.values.contains(&None) != new.values.contains(&None)
            {
                if [old, new].iter().any(|axis| axis.values.iter().flatten().count() > 1) {
                    return None;
                }
                has_new_reads = true;
            }
        }
        let translate = |(old, number): (&Axis, &Option<usize>)| -> Vec<Option<Define>> {
            let Some(number) = *number else { return Vec::new() };
            // A row's defines count only the values that define the macro.
            let [old, new] =
                [old, &list.macros[number]].map(|axis| axis.values.strip_prefix(&[None]).unwrap_or(&axis.values));
            let define = |value: Option<usize>| Some(Define { number: number as u32, value: value? as u32 });
            positions(old, new).into_iter().map(define).collect()
        };
        let defines: Vec<_> = earlier.macros.iter().zip(&numbers).map(translate).collect();
        let find = |old: &[Define]| {
            let row = old.iter().map(|define| *defines.get(define.number as usize)?.get(define.value as usize)?);
            let mut row: Vec<Define> = row.collect::<Option<_>>()?;
            row.sort_unstable();
            Some(list.rows.get_index_of(row.as_slice())? as u32)
        };
        let rows: Vec<Option<u32>> = earlier.rows.iter().map(|row| find(row)).collect();
        let kept: Rows = rows.iter().flatten().copied().collect();
        let listed = numbers.iter().map(|number| Some((space.crossed() + (*number)?) as u16));
        Some(Self {
            axes: (0..space.crossed() as u16).map(Some).chain(listed).collect(),
            added: (0..list.len()).filter(|&row| !kept.contains(row)).collect(),
            rows,
            kept,
            has_new_reads,
        })
    }

    pub fn axis(&self, earlier: u16) -> Option<u16> {
        *self.axes.get(usize::from(earlier))?
    }

    /// An earlier region, with the numbers that its rows have now.
    pub fn region(&self, earlier: &Region) -> Region {
        let renumbered = |rows: &Rows| rows.iter().filter_map(|&row| *self.rows.get(row as usize)?).collect();
        Region { cube: earlier.cube, rows: Some(earlier.rows.as_ref().map_or_else(|| self.kept.clone(), renumbered)) }
    }

    /// The first row of the region that only the present list has.
    pub fn added_row_in(&self, region: &Region) -> Option<u32> {
        match &region.rows {
            Some(rows) => rows.common(&self.added).next(),
            None => self.added.first().copied(),
        }
    }
}
