//! Intrinsic functions without effects, by the shape of their result. Any other is assumed to have effects.

use super::{Scalar, Shape, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// Each component comes from the same component of the arguments; the result may have a fixed scalar type.
    PerComponent(Option<Scalar>),
    /// One scalar from all components.
    Reduction(Option<Scalar>),
    Multiply,
    Transpose,
    /// Writes its last arguments, and does nothing else.
    WritesArguments,
    /// A type that is not worked out.
    Other,
}

pub fn is_pure_intrinsic(name: &str) -> bool {
    Intrinsic::from_name(name).is_some_and(|intrinsic| intrinsic != Intrinsic::WritesArguments)
}

impl Intrinsic {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "abs"
            | "acos"
            | "asin"
            | "atan"
            | "atan2"
            | "ceil"
            | "clamp"
            | "cos"
            | "cosh"
            | "cross"
            | "ddx"
            | "ddx_coarse"
            | "ddx_fine"
            | "ddy"
            | "ddy_coarse"
            | "ddy_fine"
            | "degrees"
            | "exp"
            | "exp2"
            | "faceforward"
            | "floor"
            | "fma"
            | "fmod"
            | "frac"
            | "fwidth"
            | "ldexp"
            | "lerp"
            | "log"
            | "log10"
            | "log2"
            | "mad"
            | "max"
            | "min"
            | "normalize"
            | "pow"
            | "radians"
            | "rcp"
            | "reflect"
            | "refract"
            | "reversebits"
            | "round"
            | "rsqrt"
            | "saturate"
            | "select"
            | "sin"
            | "sinh"
            | "smoothstep"
            | "sqrt"
            | "step"
            | "tan"
            | "tanh"
            | "trunc"
            | "NonUniformResourceIndex" => Self::PerComponent(None),
            "asfloat" | "f16tof32" => Self::PerComponent(Some(Scalar::Float)),
            "asuint" | "f32tof16" | "countbits" | "firstbithigh" | "firstbitlow" => {
                Self::PerComponent(Some(Scalar::Uint))
            }
            "asint" | "sign" => Self::PerComponent(Some(Scalar::Int)),
            "asdouble" => Self::PerComponent(Some(Scalar::Double)),
            "asfloat16" => Self::PerComponent(Some(Scalar::Float16)),
            "asint16" => Self::PerComponent(Some(Scalar::Int16)),
            "asuint16" => Self::PerComponent(Some(Scalar::Uint16)),
            "isfinite" | "isinf" | "isnan" | "and" | "or" => Self::PerComponent(Some(Scalar::Bool)),
            "dot" | "length" | "distance" | "determinant" => Self::Reduction(None),
            "any" | "all" | "CheckAccessFullyMapped" => Self::Reduction(Some(Scalar::Bool)),
            "mul" => Self::Multiply,
            "transpose" => Self::Transpose,
            "sincos" | "modf" | "frexp" => Self::WritesArguments,
            "lit" | "dst" | "msad4" | "dot2add" | "dot4add_u8packed" | "dot4add_i8packed" | "D3DCOLORtoUBYTE4" => {
                Self::Other
            }
            _ => return None,
        })
    }

    /// Whether integer arguments become floats.
    pub fn takes_only_floats(self, name: &str) -> bool {
        let takes_integers = matches!(
            name,
            "abs" | "clamp" | "dot" | "mad" | "max" | "min" | "reversebits" | "select" | "NonUniformResourceIndex"
        );
        matches!(self, Self::PerComponent(None) | Self::Reduction(None)) && !takes_integers
    }

    pub fn result<'a>(self, arguments: &[&Type<'a>]) -> Type<'a> {
        let common = || arguments.iter().map(|&ty| ty.clone()).reduce(|a, b| a.common(&b)).unwrap_or(Type::Unknown);
        match (self, arguments) {
            (Self::PerComponent(None) | Self::WritesArguments, _) => common(),
            (Self::PerComponent(Some(scalar)), _) => common().with_scalar(scalar),
            (Self::Reduction(fixed), _) => match fixed.or(common().scalar()) {
                Some(scalar) => Type::scalar_of(scalar),
                None => Type::Unknown,
            },
            (Self::Transpose, [Type::Numeric(scalar, Shape::Matrix { rows, columns }, _)]) => {
                Type::Numeric(*scalar, Shape::Matrix { rows: *columns, columns: *rows }, None)
            }
            (Self::Multiply, [Type::Numeric(a, left, _), Type::Numeric(b, right, _)]) => {
                let shape = match (*left, *right) {
                    (Shape::Scalar, shape) | (shape, Shape::Scalar) => shape,
                    (Shape::Vector(_), Shape::Vector(_)) => Shape::Scalar,
                    (Shape::Vector(_), Shape::Matrix { columns, .. }) => Shape::Vector(columns),
                    (Shape::Matrix { rows, .. }, Shape::Vector(_)) => Shape::Vector(rows),
                    (Shape::Matrix { rows, .. }, Shape::Matrix { columns, .. }) => Shape::Matrix { rows, columns },
                };
                Type::Numeric(*a.max(b), shape, None)
            }
            _ => Type::Unknown,
        }
    }
}
