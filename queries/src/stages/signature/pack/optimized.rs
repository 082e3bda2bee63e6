//! First fit after sorting, so that small elements fill the gaps that large ones leave.

use std::cmp::Reverse;

use super::PackErrorKind::{ClipCullOverflow, SignatureOverflow};
use super::grid::Grid;
use super::{CLIP_CULL_ROWS, COLUMNS, Numbered, PackClass, PackElement, PackError, Packer, Placement, ROWS};

/// In the order in which they are packed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    FullRows,
    FactorArrays,
    Ordinary,
    SystemValues,
    Distances,
    Generated,
}

impl Group {
    fn of(element: &PackElement) -> Self {
        match element.class {
            PackClass::Ordinary | PackClass::SystemValue if element.columns == COLUMNS => Self::FullRows,
            PackClass::TessFactor if element.is_array() => Self::FactorArrays,
            PackClass::Ordinary => Self::Ordinary,
            PackClass::SystemValue | PackClass::TessFactor => Self::SystemValues,
            PackClass::ClipCull => Self::Distances,
            PackClass::SystemGenerated => Self::Generated,
        }
    }
}

pub(super) fn pack(packer: Packer, mut members: Vec<Numbered>, placements: &mut [Placement]) -> Result<(), PackError> {
    members.sort_unstable_by_key(|&(id, element)| {
        (Group::of(&element), element.interpolation, Reverse(element.rows), Reverse(element.columns), id)
    });
    let mut grid = Grid::new(packer);
    for group in members.chunk_by(|left, right| Group::of(&left.1) == Group::of(&right.1)) {
        if Group::of(&group[0].1) == Group::Distances {
            // Pack the distances into an empty grid first. That separates "too many distances" from "no room left", and
            // decides which of the two rows each is in.
            insert_all(&mut Grid::new(packer), group, 0..CLIP_CULL_ROWS, placements)
                .map_err(|id| PackError::new(ClipCullOverflow, id))?;
            match group.iter().find(|(_, element)| element.is_array()) {
                Some(&(id, _)) => insert_in_adjacent_rows(&mut grid, group, placements).ok_or(id),
                None => move_rows(&mut grid, group, placements),
            }
        } else {
            insert_all(&mut grid, group, 0..ROWS, placements)
        }
        .map_err(|id| PackError::new(SignatureOverflow, id))?;
    }
    Ok(())
}

/// Fails with the first element that has no room.
fn insert_all(
    grid: &mut Grid,
    group: &[Numbered],
    rows: std::ops::Range<u32>,
    placements: &mut [Placement],
) -> Result<(), usize> {
    for &(id, element) in group {
        placements[id] = grid.insert(&element, rows.clone()).ok_or(id)?;
    }
    Ok(())
}

fn insert_in_adjacent_rows(grid: &mut Grid, distances: &[Numbered], placements: &mut [Placement]) -> Option<()> {
    *grid = (0..=ROWS - CLIP_CULL_ROWS).find_map(|row| {
        let mut trial = grid.clone();
        insert_all(&mut trial, distances, row..row + CLIP_CULL_ROWS, placements).ok().map(|()| trial)
    })?;
    Some(())
}

/// Moves each row of distances, as `placements` has them when they are alone, into `grid` in one piece.
fn move_rows(grid: &mut Grid, distances: &[Numbered], placements: &mut [Placement]) -> Result<(), usize> {
    let (upper, lower): (Vec<Numbered>, _) = distances.iter().partition(|(id, _)| placements[*id].row == 0);
    for row in [upper, lower] {
        let Some(&(first_id, first)) = row.first() else { continue };
        let block = PackElement { columns: row.iter().map(|(_, element)| element.columns).sum(), ..first };
        let mut at = grid.first_fit(&block, 0..ROWS).ok_or(first_id)?;
        for (id, element) in row {
            grid.put(&element, at);
            placements[id] = at;
            at.column += element.columns;
        }
    }
    Ok(())
}
