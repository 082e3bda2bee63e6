//! HLSL's scalar types and the names of its numeric types.

use serde::{Deserialize, Serialize};

/// In order of rank: an operation on two types has the later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    /// A literal without a suffix, which takes the type of what it meets.
    LiteralInt,
    Min16Int,
    Int16,
    Min16Uint,
    Uint16,
    Int,
    Uint,
    Int64,
    Uint64,
    LiteralFloat,
    Min16Float,
    /// `half` without `-enable-16bit-types`: a 32-bit float that overloads tell apart from `float`.
    WideHalf,
    Float16,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    Scalar,
    Vector(u32),
    Matrix { rows: u32, columns: u32 },
}

impl Shape {
    pub fn components(self) -> u32 {
        match self {
            Self::Scalar => 1,
            Self::Vector(count) => count,
            Self::Matrix { rows, columns } => rows.saturating_mul(columns),
        }
    }
}

impl Scalar {
    pub fn is_float(self) -> bool {
        self >= Self::LiteralFloat
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Min16Uint | Self::Uint16 | Self::Uint | Self::Uint64)
    }

    /// Bytes in memory. Minimum-precision types take a whole word.
    pub fn size(self) -> u32 {
        match self {
            Self::Int16 | Self::Uint16 | Self::Float16 => 2,
            Self::Int64 | Self::Uint64 | Self::Double => 8,
            _ => 4,
        }
    }

    /// The type as SPIR-V stores it in a buffer or passes it between stages.
    pub fn stored_name(self) -> &'static str {
        match self {
            Self::Int16 => "int16",
            Self::Uint16 => "uint16",
            Self::Float16 => "float16",
            Self::Int64 => "int64",
            Self::Uint64 => "uint64",
            Self::Double => "float64",
            Self::Bool | Self::Uint | Self::Min16Uint => "uint32",
            _ if self.is_float() => "float32",
            _ => "int32",
        }
    }

    /// The usual name of a numeric type, such as `float4x3`.
    pub fn spelled(self, shape: Shape) -> String {
        let name = match self {
            Self::Bool => "bool",
            Self::LiteralInt | Self::Int => "int",
            Self::Uint => "uint",
            Self::Min16Int => "min16int",
            Self::Min16Uint => "min16uint",
            Self::Int16 => "int16_t",
            Self::Uint16 => "uint16_t",
            Self::Int64 => "int64_t",
            Self::Uint64 => "uint64_t",
            Self::LiteralFloat | Self::Float => "float",
            Self::Min16Float => "min16float",
            Self::WideHalf => "half",
            Self::Float16 => "float16_t",
            Self::Double => "double",
        };
        match shape {
            Shape::Scalar => name.into(),
            Shape::Vector(count) => format!("{name}{count}"),
            Shape::Matrix { rows, columns } => format!("{name}{rows}x{columns}"),
        }
    }

    pub(crate) fn is_min_precision(self) -> bool {
        matches!(self, Self::Min16Int | Self::Min16Uint | Self::Min16Float)
    }

    /// What the type means once `-enable-16bit-types` is given.
    pub fn native(self) -> Self {
        match self {
            Self::Min16Int => Self::Int16,
            Self::Min16Uint => Self::Uint16,
            Self::Min16Float | Self::WideHalf => Self::Float16,
            other => other,
        }
    }

    /// Reads a built-in name such as `uint`, `half3` or `float16_t4x4`.
    pub fn parse(name: &str) -> Option<(Self, Shape)> {
        let dimension = |digit: &u8| u32::from(digit - b'0');
        let (suffix, shape) = match name.as_bytes() {
            [.., rows @ b'1'..=b'4', b'x', columns @ b'1'..=b'4'] => {
                (3, Shape::Matrix { rows: dimension(rows), columns: dimension(columns) })
            }
            [.., count @ b'1'..=b'4'] => (1, Shape::Vector(dimension(count))),
            _ => (0, Shape::Scalar),
        };
        let scalar = match &name[..name.len() - suffix] {
            "bool" => Self::Bool,
            "int" | "int32_t" => Self::Int,
            "uint" | "uint32_t" | "dword" | "int8_t4_packed" | "uint8_t4_packed" => Self::Uint,
            "float" | "float32_t" => Self::Float,
            "half" => Self::WideHalf,
            "double" | "float64_t" => Self::Double,
            "int16_t" => Self::Int16,
            "uint16_t" => Self::Uint16,
            "float16_t" => Self::Float16,
            "int64_t" => Self::Int64,
            "uint64_t" => Self::Uint64,
            "min16int" | "min12int" => Self::Min16Int,
            "min16uint" => Self::Min16Uint,
            "min16float" | "min10float" => Self::Min16Float,
            _ => return None,
        };
        Some((scalar, shape))
    }
}
