//! Where each member of a buffer is, for Direct3D and for Vulkan.
//!
//! [`declared`] reads each buffer's types from the source into a [`Definition`], which holds nothing else. [`lay_out`]
//! places them. So a layout is worked out once, however many shaders and permutations have that buffer.

mod declared;
mod definition;
mod place;
mod resources;
mod rule;
mod settle;

pub use declared::{BufferKind, Declared, DeclaredBuffer, declared};
pub use definition::Definition;
pub use place::lay_out;
pub use resources::{ResourceType, ResourceTypes, without_indices};
pub use rule::{Footprint, Rule};
use serde::{Deserialize, Serialize};

pub use crate::syntax::builtins::{Scalar, Shape};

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

impl Member {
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
