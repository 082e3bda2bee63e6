//! The strides of Direct3D's buffers. Its reflection gives types and offsets, and the format fixes the rest.

use super::{Content, Dimension, Member};
use crate::base::limits;
use crate::syntax::builtins::{Scalar, Shape};

const ROW_BYTES: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::formats) enum Packing {
    /// In constant and texture buffers, each item of an array and each vector of a matrix starts a row.
    Rows,
    /// In structured buffers, the only padding is that which aligns a scalar.
    Tight,
}

impl Packing {
    pub fn numeric(self, scalar: Scalar, shape: Shape, is_row_major: bool) -> Option<Member> {
        let whole_size = scalar.size().checked_mul(shape.components())?;
        let as_vector = Member::unnamed(Content::Vector { scalar, shape }, whole_size);
        let Shape::Matrix { rows, columns } = shape else { return Some(as_vector) };
        let (count, length) = if is_row_major { (rows, columns) } else { (columns, rows) };
        if count == 1 || (length == 1 && self == Self::Tight) {
            return Some(as_vector);
        }
        let (vectors, size) = self.repeat(scalar.size().checked_mul(length)?, count)?;
        Some(Member::unnamed(Content::Matrix { scalar, is_row_major, vectors, length }, size))
    }

    /// An array of `count` of these items.
    pub fn array(self, mut item: Member, count: u32) -> Option<Member> {
        let (dimension, size) = self.repeat(item.size, count)?;
        item.dimensions.insert(0, dimension);
        Some(Member { size, ..item })
    }

    /// Also returns the size of all the items. The last of them has no padding.
    fn repeat(self, item_size: u32, count: u32) -> Option<(Dimension, u32)> {
        let stride = if self == Self::Rows { item_size.checked_next_multiple_of(ROW_BYTES)? } else { item_size };
        let dimension = Dimension { count, stride };
        Some((dimension, dimension.extent(item_size)?))
    }
}

/// The alignment of a member of a structured buffer, which is that of its widest scalar.
pub(in crate::formats) fn tight_alignment(member: &Member) -> u32 {
    match &member.content {
        Content::Struct { members, .. } => members.iter().map(tight_alignment).max().unwrap_or(1),
        other => other.scalar().map_or(1, Scalar::size),
    }
}

/// The size of a struct in a structured buffer.
pub(in crate::formats) fn tight_size(members: &[Member]) -> Option<u32> {
    super::end_of(members).checked_next_multiple_of(members.iter().map(tight_alignment).max().unwrap_or(1))
}

/// Counts what is read from one container. Types can share their parts, so a small one could describe very many
/// members.
#[derive(Default)]
pub(in crate::formats) struct Budget {
    spent_bytes: usize,
}

impl Budget {
    const BYTES_PER_MEMBER: usize = 128;
    const MOST_BYTES: usize = 1 << 26;

    /// Counts a member with this name. None once there are too many, or if it is nested too deeply.
    pub fn charge(&mut self, name: &str, depth: usize) -> Option<()> {
        self.spend(Self::BYTES_PER_MEMBER + name.len()).filter(|()| depth <= limits::NESTING)
    }

    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        self.spent_bytes = self.spent_bytes.saturating_add(bytes);
        (self.spent_bytes <= Self::MOST_BYTES).then_some(())
    }
}
