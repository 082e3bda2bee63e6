//! The layout of a buffer, and what a binary says of it.

pub(super) mod direct3d;
mod reflected;

pub use reflected::{ExtractedBits, Format, ReflectedBuffer};
use serde::{Deserialize, Serialize};

use crate::syntax::builtins::{Scalar, Shape};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub kind: BufferKind,
    /// Up to the end of the last member. For a structured buffer, the stride.
    pub size: u32,
    /// The name of the struct whose members these are, such as `T` for a `ConstantBuffer<T>`. None for a `cbuffer`,
    /// and for an element that is no struct.
    pub element_name: Option<String>,
    /// In the order of the source. If a structured buffer's element is no struct, it is one member without a name.
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BufferKind {
    Constant,
    Texture,
    Structured,
    PushConstant,
    ShaderRecord,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// A base struct goes by the name of its type.
    pub name: String,
    /// From the start of the buffer or element. Within an array, that of its first item.
    pub offset: u32,
    /// Of the whole member, with every item of an array.
    pub size: u32,
    /// Outermost first.
    pub dimensions: Vec<Dimension>,
    /// What is inside the dimensions.
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dimension {
    pub count: u32,
    pub stride: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// A scalar is a vector of one. A matrix with one row or column is a vector wherever it is stored as one.
    Vector {
        scalar: Scalar,
        shape: Shape,
    },
    /// `vectors` are its rows or its columns, each with `length` scalars.
    Matrix {
        scalar: Scalar,
        is_row_major: bool,
        vectors: Dimension,
        length: u32,
    },
    /// `width` bits of an integer, above its lowest `shift`.
    Bits {
        scalar: Scalar,
        shift: u32,
        width: u32,
    },
    Struct {
        name: String,
        size: u32,
        members: Vec<Member>,
    },
}

impl Dimension {
    /// From the start of the first item to the end of the last.
    pub(super) fn extent(self, item_size: u32) -> Option<u32> {
        self.stride.checked_mul(self.count.checked_sub(1)?)?.checked_add(item_size)
    }
}

impl Member {
    /// A member without a name, at offset 0.
    pub(crate) fn unnamed(content: Content, size: u32) -> Self {
        Self { name: String::new(), offset: 0, size, dimensions: Vec::new(), content }
    }

    pub(crate) fn end(&self) -> u32 {
        self.offset.saturating_add(self.size)
    }

    /// False for a struct with no number in it.
    pub(crate) fn holds_data(&self) -> bool {
        match &self.content {
            Content::Struct { members, .. } => members.iter().any(Self::holds_data),
            _ => true,
        }
    }

    /// False for a bit field that lies in the integer of the one before it.
    pub fn has_own_storage(&self) -> bool {
        !matches!(self.content, Content::Bits { shift: 1.., .. })
    }
}

impl Content {
    /// None for a struct.
    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Self::Vector { scalar, .. } | Self::Matrix { scalar, .. } | Self::Bits { scalar, .. } => Some(scalar),
            Self::Struct { .. } => None,
        }
    }

    /// As HLSL spells it.
    pub fn type_name(&self) -> String {
        match *self {
            Self::Vector { scalar, shape } => scalar.spelled(shape),
            Self::Matrix { scalar, is_row_major, vectors: Dimension { count, .. }, length } => {
                let (rows, columns) = if is_row_major { (count, length) } else { (length, count) };
                scalar.spelled(Shape::Matrix { rows, columns })
            }
            Self::Bits { scalar, .. } => scalar.spelled(Shape::Scalar),
            Self::Struct { ref name, .. } => name.clone(),
        }
    }
}

/// Where the last of these members ends.
pub(crate) fn end_of(members: &[Member]) -> u32 {
    members.iter().map(Member::end).max().unwrap_or(0)
}

/// Turns offsets from the start of each struct into offsets from the start of the buffer.
pub(crate) fn make_absolute(members: &mut [Member], start: u32) {
    for member in members {
        member.offset = member.offset.saturating_add(start);
        if let Content::Struct { members, .. } = &mut member.content {
            make_absolute(members, member.offset);
        }
    }
}

/// A name that a compiler wrote, without its namespaces and its template arguments.
pub(super) fn unqualified(name: &str) -> String {
    let mut outside_brackets = String::new();
    let mut depth = 0usize;
    for character in name.chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside_brackets.push(character),
            _ => {}
        }
    }
    outside_brackets.rsplit("::").next().unwrap_or_default().to_owned()
}
