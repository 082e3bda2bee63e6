//! What the optimizer can know of the values that a run-time number takes.
//!
//! LLVM tracks known bits and ranges, and folds a test that they decide, such as `(x & 1) == 2`. Kiln does not repeat
//! that work. It follows only masks, and doubts any test of a number whose range the optimizer may know better.

use crate::analysis::model::{Constant, Scalar};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::arithmetic::compare;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Spread {
    /// Any value of its type.
    #[default]
    Full,
    /// Any combination of these bits, and no other bit.
    Bits(u32),
    /// The optimizer may know of some limit.
    Limited,
}

impl Spread {
    /// The spread of a value that is computed from two others.
    pub fn mixed_with(self, other: Self) -> Self {
        if (self, other) == (Self::Full, Self::Full) { Self::Full } else { Self::Limited }
    }

    /// The spread of a value that is one of two others, depending on a branch.
    pub fn either(self, other: Self) -> Self {
        if self == other { self } else { Self::Limited }
    }

    pub fn converted(self, from: Scalar, to: Scalar) -> Self {
        let is_word = |scalar| matches!(scalar, Scalar::Int | Scalar::Uint);
        match self {
            _ if from == to || (is_word(from) && is_word(to)) => self,
            Self::Limited => Self::Limited,
            _ if to == Scalar::Bool => Self::Full,
            _ if from == Scalar::Bool && is_word(to) => Self::Bits(1),
            Self::Full if from.is_float() && (!to.is_float() || to.size() <= from.size()) => Self::Full,
            _ => Self::Limited,
        }
    }

    /// The bits that a 32-bit integer may have, if they are independent of one another.
    fn bits(self) -> Option<u32> {
        match self {
            Self::Full => Some(u32::MAX),
            Self::Bits(bits) => Some(bits),
            Self::Limited => None,
        }
    }
}

/// One side of a binary operator, already converted to the type of the operation.
#[derive(Clone, Copy)]
pub enum Side<'c> {
    Known(&'c Constant),
    Varying(Spread),
}

/// The spread of `left operator right` on numbers of type `scalar`. None if the optimizer may find it constant.
pub fn of_operation(operator: Symbol, scalar: Scalar, left: Side, right: Side) -> Option<Spread> {
    use Side::{Known, Varying};
    use Spread::{Bits, Full, Limited};
    let is_comparison = compare(operator, 0, 0, 0).is_some();
    match (operator, left, right) {
        (_, Known(_), Known(_)) => None,
        (sym::AND | sym::OR, Varying(Limited), _) | (sym::AND | sym::OR, _, Varying(Limited)) => None,
        (sym::AND | sym::OR, ..) => Some(Full),
        (_, Varying(spread), Known(constant)) if is_comparison => {
            is_open(operator, scalar, spread, constant).then_some(Full)
        }
        (_, Known(constant), Varying(spread)) if is_comparison => {
            is_open(mirrored(operator), scalar, spread, constant).then_some(Full)
        }
        (_, Varying(a), Varying(b)) if is_comparison => (a == Full || b == Full).then_some(Full),
        (sym::AMPERSAND, Varying(spread), Known(mask)) | (sym::AMPERSAND, Known(mask), Varying(spread)) => {
            match mask.as_integer() {
                Some(mask) if matches!(scalar, Scalar::Int | Scalar::Uint) => {
                    let bits = spread.bits()? & mask as u32;
                    (bits != 0).then_some(Bits(bits))
                }
                _ => (spread == Full).then_some(Limited),
            }
        }
        (sym::AMPERSAND, Varying(Full), Varying(other)) | (sym::AMPERSAND, Varying(other), Varying(Full)) => {
            Some(other)
        }
        (sym::AMPERSAND, ..) => None,
        (sym::PLUS | sym::MINUS | sym::CARET, Varying(Full), _)
        | (sym::PLUS | sym::MINUS | sym::CARET, _, Varying(Full)) => Some(Full),
        (sym::STAR | sym::SLASH, Varying(Full), _) | (sym::STAR | sym::SLASH, _, Varying(Full))
            if scalar.is_float() =>
        {
            Some(Full)
        }
        (sym::STAR | sym::SLASH, Varying(Full), Varying(Full)) => Some(Full),
        (sym::PLUS | sym::MINUS | sym::CARET, ..) => Some(Limited),
        (sym::STAR | sym::SLASH, ..) if scalar.is_float() => Some(Limited),
        // The few bits that are left may be shifted or divided away, as in `(x & 3) / 4`.
        (sym::SLASH, Varying(Bits(_) | Limited), _) => None,
        (sym::SHIFT_LEFT | sym::SHIFT_RIGHT | sym::PERCENT, Varying(Bits(_) | Limited), _) => None,
        _ => Some(Limited),
    }
}

/// The comparison that gives the same answer with its sides exchanged.
pub fn mirrored(operator: Symbol) -> Symbol {
    match operator {
        sym::LESS => sym::GREATER,
        sym::GREATER => sym::LESS,
        sym::LESS_EQUAL => sym::GREATER_EQUAL,
        sym::GREATER_EQUAL => sym::LESS_EQUAL,
        other => other,
    }
}

/// Whether `value operator constant` surely has both outcomes. It is tried at the extremes, and at the constant.
fn is_open(operator: Symbol, scalar: Scalar, spread: Spread, constant: &Constant) -> bool {
    let Some(bits) = spread.bits() else { return false };
    let is_decided = |limit: f64| {
        let tried = match scalar {
            _ if scalar.is_float() => return !limit.is_finite(),
            Scalar::Uint => [0, bits, limit as i64 as u32 & bits].map(f64::from),
            Scalar::Int => {
                let sign = 1 << 31;
                [bits & sign, bits & !sign, limit as i64 as u32 & bits].map(|word| f64::from(word as i32))
            }
            // Every other integer type has the values from 0 to this.
            _ => return !(1.0..f64::from(i16::MAX)).contains(&limit),
        };
        let limit =
            if scalar == Scalar::Uint { f64::from(limit as i64 as u32) } else { f64::from(limit as i64 as i32) };
        let [lowest, highest, nearest] = tried.map(|value| compare(operator, value, limit, 0.0));
        lowest == highest && lowest == nearest
    };
    let is_zero_test = matches!(operator, sym::EQUAL | sym::NOT_EQUAL) && !constant.any(&|limit| limit != 0.0);
    is_zero_test || !constant.any(&is_decided)
}
