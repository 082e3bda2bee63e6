//! The grid of one stream, and the rules for sharing its rows.

use std::ops::Range;

use super::{COLUMNS, Interpolation, PackClass, PackElement, Packer, Placement, ROWS};

#[derive(Clone)]
pub(super) struct Grid {
    cells: [[Option<Occupant>; COLUMNS as usize]; ROWS as usize],
    packer: Packer,
}

/// What a neighbour needs to know of a placed element.
#[derive(Clone, Copy)]
struct Occupant {
    class: PackClass,
    interpolation: Interpolation,
    is_16_bit: bool,
    first_row: u8,
    last_row: u8,
}

/// Whether `element` covers at least one cell at `at`, and none outside the grid.
pub(super) fn contains(element: &PackElement, at: Placement) -> bool {
    (1..=ROWS.saturating_sub(at.row)).contains(&element.rows)
        && (1..=COLUMNS.saturating_sub(at.column)).contains(&element.columns)
}

impl Grid {
    pub fn new(packer: Packer) -> Self {
        Self { cells: [[None; COLUMNS as usize]; ROWS as usize], packer }
    }

    /// The lowest row, then the lowest column, at which `element` can lie wholly within `rows`.
    pub fn first_fit(&self, element: &PackElement, rows: Range<u32>) -> Option<Placement> {
        let first_column = if element.class == PackClass::TessFactor && element.is_array() { COLUMNS - 1 } else { 0 };
        (rows.start..=rows.end.checked_sub(element.rows)?)
            .flat_map(|row| (first_column..COLUMNS).map(move |column| Placement::new(row, column)))
            .find(|&at| self.admits(element, at))
    }

    /// Puts `element` at its first fit.
    pub fn insert(&mut self, element: &PackElement, rows: Range<u32>) -> Option<Placement> {
        let at = self.first_fit(element, rows)?;
        self.put(element, at);
        Some(at)
    }

    pub fn admits(&self, element: &PackElement, at: Placement) -> bool {
        if !contains(element, at) {
            return false;
        }
        let newcomer = Occupant::new(element, at);
        // Clang does not notice when a distance drops into a hole on the left of ordinary data.
        let ignores_order = self.packer == Packer::Clang && element.class == PackClass::ClipCull;
        let tolerates = |column: u32, occupant: Occupant| {
            let in_order = if column < at.column {
                occupant.rank() <= newcomer.rank()
            } else {
                column >= at.column + element.columns && (ignores_order || newcomer.rank() <= occupant.rank())
            };
            in_order && occupant.shares_row_with(newcomer)
        };
        self.cells[newcomer.rows()]
            .iter()
            .all(|row| (0..).zip(row).all(|(column, cell)| cell.is_none_or(|occupant| tolerates(column, occupant))))
    }

    /// The place must be one that the grid admits.
    pub fn put(&mut self, element: &PackElement, at: Placement) {
        let occupant = Occupant::new(element, at);
        for row in &mut self.cells[occupant.rows()] {
            row[at.column as usize..][..element.columns as usize].fill(Some(occupant));
        }
    }
}

impl Occupant {
    fn new(element: &PackElement, at: Placement) -> Self {
        Self {
            class: element.class,
            interpolation: element.interpolation,
            is_16_bit: element.is_16_bit,
            first_row: at.row as u8,
            last_row: (at.row + element.rows - 1) as u8,
        }
    }

    fn rows(self) -> Range<usize> {
        usize::from(self.first_row)..usize::from(self.last_row) + 1
    }

    /// Never decreases along a row.
    fn rank(self) -> u8 {
        match self.class {
            PackClass::Ordinary => 0,
            PackClass::SystemValue | PackClass::ClipCull | PackClass::TessFactor => 1,
            PackClass::SystemGenerated => 2,
        }
    }

    fn shares_row_with(self, newcomer: Self) -> bool {
        (self.interpolation == Interpolation::Undefined || self.interpolation == newcomer.interpolation)
            && self.is_16_bit == newcomer.is_16_bit
            && self.allows_indexing_of(newcomer)
            && newcomer.allows_indexing_of(self)
    }

    /// Indexing an array reaches whole rows, and must not sweep up a system value in some of them.
    fn allows_indexing_of(self, other: Self) -> bool {
        other.first_row == other.last_row
            || match self.class {
                PackClass::Ordinary | PackClass::ClipCull => true,
                PackClass::TessFactor => self.first_row <= other.first_row && other.last_row <= self.last_row,
                PackClass::SystemValue | PackClass::SystemGenerated => false,
            }
    }
}
