//! First fit in declaration order. Clip and cull distances get rows of their own, so that later ones find room.

use smallvec::SmallVec;

use super::PackErrorKind::{self, ClipCullNotAdjacent, ClipCullOverflow, SignatureOverflow};
use super::grid::Grid;
use super::{CLIP_CULL_ROWS, COLUMNS, Numbered, PackClass, PackElement, PackError, Packer, Placement, ROWS};

pub(super) fn pack(packer: Packer, members: &[Numbered], placements: &mut [Placement]) -> Result<(), PackError> {
    let mut grid = Grid::new(packer);
    let mut distances = Distances { packer, private: Grid::new(packer), claimed: SmallVec::new(), first_array: None };
    for &(id, element) in members {
        let placed = if element.class == PackClass::ClipCull {
            distances.insert(id, &element, &mut grid)
        } else {
            grid.insert(&element, 0..ROWS).ok_or(SignatureOverflow)
        };
        placements[id] = placed.map_err(|kind| PackError::new(kind, id))?;
    }
    match distances.first_array {
        Some(id) if distances.are_apart() && !is_valid(members, placements) => {
            Err(PackError::new(ClipCullNotAdjacent, id))
        }
        _ => Ok(()),
    }
}

/// The clip and cull distances so far.
struct Distances {
    packer: Packer,
    /// Its first two rows hold the distances as if nothing else were declared.
    private: Grid,
    /// The real row that stands for each private row in use.
    claimed: SmallVec<[u32; CLIP_CULL_ROWS as usize]>,
    first_array: Option<usize>,
}

impl Distances {
    fn insert(&mut self, id: usize, element: &PackElement, grid: &mut Grid) -> Result<Placement, PackErrorKind> {
        let at = self.private.insert(element, 0..CLIP_CULL_ROWS).ok_or(ClipCullOverflow)?;
        if element.is_array() && self.first_array.is_none() {
            if self.are_apart() {
                return Err(ClipCullNotAdjacent);
            }
            self.first_array = Some(id);
        }
        let missing = (at.row + element.rows).saturating_sub(self.claimed.len() as u32);
        if missing > 0 {
            let whole_rows = PackElement { rows: missing, columns: COLUMNS, ..*element };
            let claim = match self.claimed[..] {
                [first] if element.is_array() => {
                    // DXC accepts a free row further down, but still puts the array on the very next row, even if that
                    // is occupied.
                    let reach = if self.packer == Packer::Dxc { first + 2 } else { 1 };
                    grid.insert(&whole_rows, first + 1..first + 1 + reach).ok_or(ClipCullNotAdjacent)?
                }
                _ => grid.insert(&whole_rows, 0..ROWS).ok_or(SignatureOverflow)?,
            };
            self.claimed.extend(claim.row..claim.row + missing);
        }
        Ok(Placement::new(self.claimed[at.row as usize], at.column))
    }

    fn are_apart(&self) -> bool {
        matches!(self.claimed[..], [first, second] if first + 1 != second)
    }
}

/// The judgement of DXC's validator, needed once an array lies on a row that was not claimed for it.
fn is_valid(members: &[Numbered], placements: &[Placement]) -> bool {
    let mut grid = Grid::new(Packer::Dxc);
    let mut distance_rows = 0_u32;
    for &(id, element) in members {
        let at = placements[id];
        if !grid.admits(&element, at) {
            return false;
        }
        grid.put(&element, at);
        if element.class == PackClass::ClipCull {
            distance_rows = (at.row..at.row + element.rows).fold(distance_rows, |rows, row| rows | 1 << row);
        }
    }
    distance_rows.count_ones() <= CLIP_CULL_ROWS
}
