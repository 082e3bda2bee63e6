//! A resolved signature: what the compiled shader will declare, and where.

use serde::{Deserialize, Serialize};

use super::interpolation::Interpolation;
use super::system_value::SystemValue;
use crate::base::diagnostic::Finding;
use crate::syntax::builtins::Scalar;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// In DXIL's order.
    pub elements: Vec<Element>,
    /// Their places are indices of declared leaves. A finding about the whole signature has none.
    pub findings: Vec<Finding<usize>>,
}

impl Signature {
    /// The number of rows up to and including the last one in use, in any stream.
    pub fn rows(&self) -> u32 {
        let ends = self.elements.iter().filter_map(|element| Some(element.start?.0.saturating_add(element.rows)));
        ends.max().unwrap_or(0)
    }

    /// The number of scalars over all elements and streams.
    pub fn components(&self) -> u32 {
        self.elements.iter().map(|element| element.rows.saturating_mul(element.columns)).fold(0, u32::saturating_add)
    }

    /// The first element that is the system value `value`.
    pub fn find(&self, value: SystemValue) -> Option<&Element> {
        self.elements.iter().find(|element| element.system_value == Some(value))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Element {
    /// The index of the declared leaf that it comes from.
    pub leaf: u32,
    /// Without an index. A system value has its usual spelling, anything else the author's.
    pub semantic: String,
    pub indices: Vec<u32>,
    /// `None` for an ordinary semantic, which an `SV_` name can be where it has no special meaning.
    pub system_value: Option<SystemValue>,
    pub component: ComponentType,
    /// The 16-bit `component` is only a lower bound, and is stored in 32 bits.
    pub min_precision: bool,
    pub interpolation: Interpolation,
    pub rows: u32,
    pub columns: u32,
    /// Row and column. `None` for a system value that takes no room, and for what an error kept from being placed.
    pub start: Option<(u32, u32)>,
    pub stream: u32,
}

/// The type of each scalar of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ComponentType {
    Bool,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float16,
    Float32,
}

impl ComponentType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int16 => "int16",
            Self::Uint16 => "uint16",
            Self::Int32 => "int32",
            Self::Uint32 => "uint32",
            Self::Float16 => "float16",
            Self::Float32 => "float32",
        }
    }

    /// No signature holds 64-bit types; they are listed as 32-bit ones beside their error.
    pub(crate) fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::Bool,
            Scalar::Min16Int | Scalar::Int16 => Self::Int16,
            Scalar::Min16Uint | Scalar::Uint16 => Self::Uint16,
            Scalar::LiteralInt | Scalar::Int | Scalar::Int64 => Self::Int32,
            Scalar::Uint | Scalar::Uint64 => Self::Uint32,
            Scalar::Min16Float | Scalar::Float16 => Self::Float16,
            Scalar::LiteralFloat | Scalar::WideHalf | Scalar::Float | Scalar::Double => Self::Float32,
        }
    }
}
