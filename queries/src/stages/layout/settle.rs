//! Corrects a layout from a SPIR-V module, since releases of DXC differ. For one, 1.8 does not pad the end of a struct
//! under the scalar rule.

use super::{BufferKind, Content, Layout, Member};
use crate::formats::spirv::Placement;

impl Layout {
    /// With the module's offsets and strides. None if the module has other members.
    pub fn settled_by(&self, buffer: &Placement) -> Option<Self> {
        let mut settled = self.clone();
        if self.kind != BufferKind::Structured {
            settle_all(&mut settled.members, &mut settled.size, &buffer.members, [0, 0])?;
            return Some(settled);
        }
        let [elements] = buffer.members.as_slice() else { return None };
        if self.members.iter().all(|member| !member.name.is_empty()) {
            settle_all(&mut settled.members, &mut settled.size, &elements.members, [0, 0])?;
        }
        Some(Self { size: *elements.strides.first()?, ..settled })
    }
}

/// The members of one struct, which was thought to be at `predicted_start` and is at `start`. If any moves within it,
/// its `size` becomes their end.
fn settle_all(
    members: &mut [Member],
    size: &mut u32,
    placed: &[Placement],
    [predicted_start, start]: [u32; 2],
) -> Option<()> {
    let (mut placed, mut latest, mut has_moved, mut end) = (placed.iter(), None, false, 0);
    for member in members {
        if member.has_own_storage() {
            latest = placed.next();
        }
        let storage = latest?;
        let predicted = (member.offset.checked_sub(predicted_start)?, member.size);
        settle(member, storage, start)?;
        has_moved |= predicted != (storage.offset, member.size);
        end = end.max(storage.offset.saturating_add(member.size));
    }
    if has_moved {
        *size = end;
    }
    placed.next().is_none().then_some(())
}

fn settle(member: &mut Member, placed: &Placement, start: u32) -> Option<()> {
    let predicted_offset = std::mem::replace(&mut member.offset, start.saturating_add(placed.offset));
    match &mut member.content {
        Content::Struct { size, members, .. } => {
            settle_all(members, size, &placed.members, [predicted_offset, member.offset])?;
            if member.dimensions.is_empty() {
                member.size = *size;
            }
        }
        Content::Matrix { vectors, .. } => vectors.stride = placed.matrix_stride.unwrap_or(vectors.stride),
        Content::Vector { .. } | Content::Bits { .. } => {}
    }
    // From the innermost out, so that the outermost gives the size.
    for (dimension, &stride) in member.dimensions.iter_mut().zip(&placed.strides).rev() {
        if std::mem::replace(&mut dimension.stride, stride) != stride {
            member.size = stride.saturating_mul(dimension.count);
        }
    }
    Some(())
}
