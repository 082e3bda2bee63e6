//! Gives the elements of a signature their places in a grid of 32 rows by 4 columns, as DXC does.

mod grid;
mod optimized;
mod prefix_stable;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use self::grid::Grid;
use crate::formats::signature::Interpolation;

pub(super) const ROWS: u32 = 32;
pub(super) const STREAMS: u32 = 4;
pub(super) const TARGETS: u32 = 8;
const COLUMNS: u32 = 4;
const CLIP_CULL_ROWS: u32 = 2;

/// How places are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PackMode {
    /// For vertex inputs: each element starts a new row.
    Stacked,
    /// For render targets: an element's row is its semantic index.
    Indexed,
    /// The default between stages: first fit in order, so that appending an element moves no other.
    PrefixStable,
    /// `-pack-optimized`: sorted to fill gaps. Two stages agree only if they declare the same elements.
    Optimized,
}

/// What an element is, as far as sharing a row goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PackClass {
    /// The author's own data, which goes to the left of all else.
    Ordinary,
    /// A value that the pipeline reads, such as `SV_Position`. It shares no row with an array.
    SystemValue,
    /// `SV_ClipDistance` and `SV_CullDistance`, which have two rows between them.
    ClipCull,
    /// `SV_TessFactor` and `SV_InsideTessFactor`. An array of them takes the last column.
    TessFactor,
    /// A value that the pipeline supplies, such as `SV_IsFrontFace`. It goes last, and shares no row with an array.
    SystemGenerated,
}

/// A block that needs a place. It takes the same columns in each of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PackElement {
    pub class: PackClass,
    pub rows: u32,
    pub columns: u32,
    /// Elements of different modes share no row.
    pub interpolation: Interpolation,
    /// Of a native 16-bit type. It still takes whole columns, and shares no row with 32-bit elements.
    pub is_16_bit: bool,
    /// Each output stream of a geometry shader has a grid of its own.
    pub stream: u32,
    /// Read only by [`PackMode::Indexed`].
    pub semantic_index: u32,
}

impl PackElement {
    /// A 32-bit, linearly interpolated element in stream 0.
    pub fn new(class: PackClass, rows: u32, columns: u32) -> Self {
        let interpolation = Interpolation::Linear;
        Self { class, rows, columns, interpolation, is_16_bit: false, stream: 0, semantic_index: 0 }
    }

    pub fn with_interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    pub fn with_16_bit(self, is_16_bit: bool) -> Self {
        Self { is_16_bit, ..self }
    }

    pub fn with_stream(self, stream: u32) -> Self {
        Self { stream, ..self }
    }

    pub fn with_semantic_index(self, semantic_index: u32) -> Self {
        Self { semantic_index, ..self }
    }

    fn is_array(&self) -> bool {
        self.rows > 1
    }
}

/// The top left cell of an element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Placement {
    pub row: u32,
    pub column: u32,
}

impl Placement {
    pub fn new(row: u32, column: u32) -> Self {
        Self { row, column }
    }
}

/// Why a signature could not be packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[error("signature element {element} cannot be placed: {kind}")]
#[non_exhaustive]
pub struct PackError {
    pub kind: PackErrorKind,
    /// The index of the element that has no place.
    pub element: usize,
}

impl PackError {
    pub fn new(kind: PackErrorKind, element: usize) -> Self {
        Self { kind, element }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum PackErrorKind {
    /// Also for an element that is empty or larger than the grid, and for a render target whose row is taken.
    #[error("the signature has no room for it")]
    SignatureOverflow,
    #[error("the two rows for clip and cull distances have no room for it")]
    ClipCullOverflow,
    #[error("it needs the two rows for clip and cull distances to be adjacent")]
    ClipCullNotAdjacent,
    /// A stream above 3, or above 0 among vertex inputs or render targets.
    #[error("its stream does not exist")]
    InvalidGeometryStream,
    #[error("it is past the last render target")]
    SemanticIndexOutOfRange,
}

/// Whose packer to follow where DXC's and Clang's differ.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Packer {
    Dxc,
    Clang,
}

/// An element and its index in the caller's list.
type Numbered = (usize, PackElement);

/// Places `elements`, and returns their places in the same order.
///
/// The places are those that DXC chooses.
///
/// # Errors
///
/// Fails where DXC's packer finds no place, and where it finds one that its validator then rejects.
pub fn pack(elements: &[PackElement], mode: PackMode) -> Result<Vec<Placement>, PackError> {
    pack_as(Packer::Dxc, elements, mode)
}

/// Like [`pack`], but with Clang's treatment of clip and cull distances.
pub(super) fn pack_like_clang(elements: &[PackElement], mode: PackMode) -> Result<Vec<Placement>, PackError> {
    pack_as(Packer::Clang, elements, mode)
}

fn pack_as(packer: Packer, elements: &[PackElement], mode: PackMode) -> Result<Vec<Placement>, PackError> {
    let streams = if matches!(mode, PackMode::Stacked | PackMode::Indexed) { 1 } else { STREAMS };
    if let Some(id) = elements.iter().position(|element| element.stream >= streams) {
        return Err(PackError::new(PackErrorKind::InvalidGeometryStream, id));
    }
    let mut placements = vec![Placement::default(); elements.len()];
    for stream in 0..streams {
        let members: Vec<Numbered> =
            elements.iter().copied().enumerate().filter(|(_, element)| element.stream == stream).collect();
        match mode {
            _ if members.is_empty() => {}
            PackMode::Stacked => pack_stacked(&members, &mut placements)?,
            PackMode::Indexed => pack_indexed(&members, &mut placements)?,
            PackMode::PrefixStable => prefix_stable::pack(packer, &members, &mut placements)?,
            PackMode::Optimized => optimized::pack(packer, members, &mut placements)?,
        }
    }
    Ok(placements)
}

fn pack_stacked(members: &[Numbered], placements: &mut [Placement]) -> Result<(), PackError> {
    let mut row = 0;
    for &(id, element) in members {
        placements[id] = Placement::new(row, 0);
        if !grid::contains(&element, placements[id]) {
            return Err(PackError::new(PackErrorKind::SignatureOverflow, id));
        }
        row += element.rows;
    }
    Ok(())
}

fn pack_indexed(members: &[Numbered], placements: &mut [Placement]) -> Result<(), PackError> {
    let mut grid = Grid::new(Packer::Dxc);
    for &(id, element) in members {
        if element.semantic_index.saturating_add(element.rows) > TARGETS {
            return Err(PackError::new(PackErrorKind::SemanticIndexOutOfRange, id));
        }
        placements[id] = Placement::new(element.semantic_index, 0);
        if !grid.admits(&element, placements[id]) {
            return Err(PackError::new(PackErrorKind::SignatureOverflow, id));
        }
        grid.put(&element, placements[id]);
    }
    Ok(())
}
