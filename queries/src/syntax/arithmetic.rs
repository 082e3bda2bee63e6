//! The binary operators that `#if` and the constant expressions of HLSL have in common.

use crate::base::symbol::{Symbol, sym};

/// Comparisons and logical operators; None for any other.
pub fn compare<T: PartialOrd>(operator: Symbol, a: T, b: T, zero: T) -> Option<bool> {
    Some(match operator {
        sym::EQUAL => a == b,
        sym::NOT_EQUAL => a != b,
        sym::LESS => a < b,
        sym::GREATER => a > b,
        sym::LESS_EQUAL => a <= b,
        sym::GREATER_EQUAL => a >= b,
        sym::AND => a != zero && b != zero,
        sym::OR => a != zero || b != zero,
        _ => return None,
    })
}

/// Arithmetic on integers of `bits` bits, before the result is cut to size. None for a division by zero.
pub fn integer_arithmetic(operator: Symbol, a: i128, b: i128, bits: u32) -> Option<i128> {
    let shift = (b as u32) & (bits - 1);
    match operator {
        sym::PLUS => Some(a + b),
        sym::MINUS => Some(a - b),
        sym::STAR => Some(a.wrapping_mul(b)),
        sym::SLASH => a.checked_div(b),
        sym::PERCENT => a.checked_rem(b),
        sym::AMPERSAND => Some(a & b),
        sym::PIPE => Some(a | b),
        sym::CARET => Some(a ^ b),
        sym::SHIFT_LEFT => Some(a.wrapping_shl(shift)),
        sym::SHIFT_RIGHT => Some(a >> shift),
        _ => None,
    }
}
