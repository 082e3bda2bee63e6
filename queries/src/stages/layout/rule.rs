//! The rules for placing members, for HLSL's types and SPIR-V's alike.

/// How members are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Rule {
    Std140,
    Std430,
    /// As the two above, except that a vector need only be aligned to its scalar and not cross 16 bytes.
    Relaxed140,
    Relaxed430,
    /// Direct3D's constant buffers.
    Dx,
    /// Also Direct3D's structured buffers.
    Scalar,
}

/// The room that a type takes. Sizes saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub size: u32,
    pub alignment: u32,
    /// Between the elements of an array, or the vectors of a matrix; otherwise 0.
    pub stride: u32,
    vector: Option<Vector>,
}

/// What decides whether a vector can share a row of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Vector {
    scalar_size: u32,
    size: u32,
}

pub(super) fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment.max(1)).unwrap_or(u32::MAX)
}

impl Footprint {
    /// It is placed as before, and the next member comes this far after its start.
    pub(crate) fn with_size(self, size: u32) -> Self {
        Self { size, ..self }
    }
}

impl Rule {
    /// The least alignment of an array or a struct.
    fn aggregate_alignment(self) -> u32 {
        if matches!(self, Self::Std140 | Self::Relaxed140 | Self::Dx) { 16 } else { 1 }
    }

    /// A scalar is a vector of length 1.
    pub fn vector(self, scalar_size: u32, length: u32) -> Footprint {
        let multiple = if matches!(self, Self::Dx | Self::Scalar) { 1 } else { length.min(4).next_power_of_two() };
        let (size, alignment) = (scalar_size.saturating_mul(length), scalar_size.saturating_mul(multiple));
        Footprint { size, alignment, stride: 0, vector: Some(Vector { scalar_size, size }) }
    }

    /// A matrix is an array of its vectors. A runtime array has length 0.
    pub fn array(self, element: Footprint, length: u32) -> Footprint {
        let alignment = element.alignment.max(self.aggregate_alignment());
        let stride = round_up(element.size, alignment);
        let last = if self == Self::Dx { element.size } else { stride };
        Footprint {
            size: length.checked_sub(1).map_or(0, |rest| stride.saturating_mul(rest).saturating_add(last)),
            alignment,
            stride,
            vector: None,
        }
    }

    /// Each member may have an offset of its own. Also returns the offsets.
    pub fn structure(self, members: impl IntoIterator<Item = (Footprint, Option<u32>)>) -> (Footprint, Vec<u32>) {
        let (mut next, mut end, mut alignment, mut offsets) = (0, 0, self.aggregate_alignment(), Vec::new());
        for (member, given) in members {
            let offset = given.unwrap_or_else(|| self.place(member, next));
            next = offset.saturating_add(member.size);
            (end, alignment) = (next.max(end), member.alignment.max(alignment));
            offsets.push(offset);
        }
        (
            Footprint {
                size: if self == Self::Dx { end } else { round_up(end, alignment) },
                alignment,
                stride: 0,
                vector: None,
            },
            offsets,
        )
    }

    /// Where a member goes, if the one before it ends at `next`.
    pub(crate) fn place(self, member: Footprint, next: u32) -> u32 {
        let relaxes_vectors = matches!(self, Self::Relaxed140 | Self::Relaxed430 | Self::Dx);
        let Vector { scalar_size, size } = match member.vector {
            Some(vector) if relaxes_vectors => vector,
            _ => return round_up(next, member.alignment),
        };
        let offset = round_up(next, if scalar_size <= 4 { scalar_size } else { member.alignment });
        if offset % 16 + size.min(16) > 16 { round_up(offset, 16) } else { offset }
    }
}

#[cfg(test)]
mod tests {
    use super::Rule::*;

    #[test]
    fn each_rule_places_a_mixed_struct() {
        for (rule, expected) in [
            (Relaxed140, [0, 4, 16, 48, 64]),
            (Relaxed430, [0, 4, 16, 24, 32]),
            (Std140, [0, 16, 32, 64, 80]),
            (Std430, [0, 16, 28, 36, 40]),
            (Dx, [0, 4, 16, 36, 48]),
            (Scalar, [0, 4, 16, 24, 28]),
        ] {
            let float = |length| rule.vector(4, length);
            let members = [float(1), float(3), rule.array(float(1), 2), float(1), rule.array(float(2), 3)];
            assert_eq!(rule.structure(members.map(|member| (member, None))).1, expected, "{rule:?}");
        }
    }
}
