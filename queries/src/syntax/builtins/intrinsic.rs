//! Intrinsic functions without effects, by the shape of their result. Any other is assumed to have effects.

use super::Scalar;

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
}
