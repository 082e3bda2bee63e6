//! Compile-time values and their arithmetic.

use std::sync::Arc;

use super::{Scalar, Shape, Swizzle, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::arithmetic::{compare, integer_arithmetic};
use crate::syntax::lex::literal;

/// Aggregates with more components than this are not tracked: large tables never decide a branch.
const LARGEST: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// Integers and `bool`.
    Integer(i64, Scalar),
    Float(f64, Scalar),
    /// The components of a vector or matrix, the elements of an array, or the fields of a struct.
    List(Arc<[Constant]>),
}

/// Equal constants have the same bits, so that a constant can be part of a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantBits {
    Number(u64, Scalar),
    List(Box<[ConstantBits]>),
}

impl Constant {
    pub fn bits(&self) -> ConstantBits {
        match self {
            Self::Integer(value, scalar) => ConstantBits::Number(*value as u64, *scalar),
            Self::Float(value, scalar) => ConstantBits::Number(value.to_bits(), *scalar),
            Self::List(items) => ConstantBits::List(items.iter().map(Self::bits).collect()),
        }
    }

    pub fn boolean(value: bool) -> Self {
        Self::Integer(value.into(), Scalar::Bool)
    }

    pub fn literal(text: &str) -> Option<Self> {
        if matches!(text, "true" | "false") {
            return Some(Self::boolean(text == "true"));
        }
        if let Some(integer) = literal::integer(text) {
            let long = integer.long || integer.value > u64::from(u32::MAX);
            let scalar = match (integer.unsigned, long) {
                (true, true) => Scalar::Uint64,
                (true, false) => Scalar::Uint,
                (false, _) if integer.long => Scalar::Int64,
                (false, _) => Scalar::LiteralInt,
            };
            return Some(Self::Integer(integer.value as i64, scalar));
        }
        let scalar = match text.as_bytes().last()? {
            b'f' | b'F' => Scalar::Float,
            b'h' | b'H' => Scalar::WideHalf,
            b'l' | b'L' => Scalar::Double,
            _ => Scalar::LiteralFloat,
        };
        Self::Float(literal::float(text)?, Scalar::Double).to_scalar(scalar)
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Integer(_, scalar) | Self::Float(_, scalar) => Some(*scalar),
            Self::List(_) => None,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(value, _) => Some(*value),
            Self::Float(value, _) => value.is_finite().then_some(*value as i64),
            Self::List(_) => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Integer(value, Scalar::Uint64) => Some(*value as u64 as f64),
            Self::Integer(value, _) => Some(*value as f64),
            Self::Float(value, _) => Some(*value),
            Self::List(_) => None,
        }
    }

    /// The truth of a scalar, or of a list whose components agree.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::List(items) => items.iter().map(Self::truth).reduce(|a, b| if a == b { a } else { None })?,
            scalar => Some(scalar.as_float()? != 0.0),
        }
    }

    pub fn any(&self, test: &dyn Fn(f64) -> bool) -> bool {
        match self {
            Self::List(items) => items.iter().any(|item| item.any(test)),
            scalar => scalar.as_float().is_some_and(test),
        }
    }

    fn to_scalar(&self, scalar: Scalar) -> Option<Self> {
        Some(match scalar {
            Scalar::Bool => Self::boolean(self.truth()?),
            Scalar::Double | Scalar::LiteralFloat => Self::Float(self.as_float()?, scalar),
            Scalar::Float | Scalar::WideHalf => Self::Float(f64::from(self.as_float()? as f32), scalar),
            // Without 16-bit rounding, only values that need none are exact.
            Scalar::Float16 | Scalar::Min16Float => Self::Float(
                self.as_float().filter(|value| value.abs() <= 8.0 && (value * 256.0).fract() == 0.0)?,
                scalar,
            ),
            _ => Self::Integer(wrap(self.as_integer()?, scalar), scalar),
        })
    }

    fn flatten_into(&self, components: &mut Vec<Self>) {
        match self {
            Self::List(items) => {
                for item in items.iter() {
                    item.flatten_into(components);
                }
            }
            scalar => components.push(scalar.clone()),
        }
    }

    pub fn list(items: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let items: Arc<[Self]> = items.into_iter().collect::<Option<_>>()?;
        Some(Self::List(items)).filter(|list| list.size() <= LARGEST)
    }

    /// Its components. An empty list counts as one, or arrays of them could grow without bound.
    fn size(&self) -> usize {
        match self {
            Self::List(items) => items.iter().map(Self::size).sum::<usize>().max(1),
            _ => 1,
        }
    }

    /// Converts as a cast or an initializer does. A scalar stands for every component of an aggregate.
    pub fn convert(&self, ty: &Type) -> Option<Self> {
        match (self, ty) {
            (_, Type::Unknown | Type::Void | Type::Object(_)) => None,
            (Self::List(_), _) => {
                let mut components = Vec::new();
                self.flatten_into(&mut components);
                take(&mut components.iter(), ty)
            }
            (_, Type::Numeric(scalar, ..)) => self.to_scalar(*scalar),
            _ => Some(self.clone()),
        }
    }

    /// The `index`-th element or field, whose type is `ty`.
    pub fn part(&self, index: usize, ty: &Type) -> Option<Self> {
        match self {
            Self::List(items) => items.get(index).cloned(),
            scalar => scalar.convert(ty),
        }
    }

    pub fn swizzled(&self, swizzle: Swizzle) -> Option<Self> {
        match (self, swizzle.components()) {
            (Self::List(items), [only]) => items.get(usize::from(*only)).cloned(),
            (Self::List(items), picked) => {
                Self::list(picked.iter().map(|&index| items.get(usize::from(index)).cloned()))
            }
            (scalar, _) => Some(scalar.clone()),
        }
    }

    /// Spells out a scalar that stands for all components of `ty`, as a constructor's argument must be.
    pub fn spread(&self, ty: &Type) -> Option<Self> {
        match (self, ty.components()) {
            (Self::List(_), _) | (_, Some(1)) => Some(self.clone()),
            (_, Some(count)) if count as usize <= LARGEST => Self::list((0..count).map(|_| Some(self.clone()))),
            _ => None,
        }
    }

    pub fn unary(&self, operator: Symbol) -> Option<Self> {
        Some(match (operator, self) {
            (_, Self::List(items)) => Self::list(items.iter().map(|item| item.unary(operator)))?,
            (sym::BANG, _) => Self::boolean(!self.truth()?),
            (sym::PLUS, _) => self.clone(),
            (sym::MINUS, Self::Float(value, scalar)) => Self::Float(-value, *scalar),
            (_, Self::Integer(value, scalar)) => {
                let scalar = promote(*scalar);
                Self::Integer(wrap(if operator == sym::MINUS { value.wrapping_neg() } else { !value }, scalar), scalar)
            }
            _ => return None,
        })
    }

    pub fn binary(&self, operator: Symbol, other: &Self) -> Option<Self> {
        let (left, right) = match (self, other) {
            (Self::List(a), Self::List(b)) => {
                return Self::list(a.iter().zip(b.iter()).map(|(a, b)| a.binary(operator, b)));
            }
            (Self::List(a), b) => return Self::list(a.iter().map(|a| a.binary(operator, b))),
            (a, Self::List(b)) => return Self::list(b.iter().map(|b| a.binary(operator, b))),
            (a, b) => (a.scalar()?, b.scalar()?),
        };
        let shift = matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT);
        let scalar = promote(if shift && left != Scalar::LiteralInt { left } else { left.max(right) });
        if scalar.is_float() {
            let (a, b) = (self.to_scalar(scalar)?.as_float()?, other.to_scalar(scalar)?.as_float()?);
            let value = match operator {
                sym::PLUS => a + b,
                sym::MINUS => a - b,
                sym::STAR => a * b,
                sym::SLASH => a / b,
                sym::PERCENT => a % b,
                _ => return compare(operator, a, b, 0.0).map(Self::boolean),
            };
            if !value.is_finite() {
                return None;
            }
            return Self::Float(value, Scalar::Double).to_scalar(scalar);
        }
        let widen = |value: &Self| {
            let value = wrap(value.as_integer()?, scalar);
            Some(if scalar == Scalar::Uint64 { i128::from(value as u64) } else { i128::from(value) })
        };
        let (a, b) = (widen(self)?, widen(other)?);
        let bits = if scalar == Scalar::LiteralInt { 64 } else { scalar.size() * 8 };
        match compare(operator, a, b, 0) {
            Some(truth) => Some(Self::boolean(truth)),
            None => Some(Self::Integer(wrap(integer_arithmetic(operator, a, b, bits)? as i64, scalar), scalar)),
        }
    }

    /// The few intrinsics that appear in array sizes and conditions.
    pub fn intrinsic(name: &str, arguments: &[Self]) -> Option<Self> {
        let pick = |a: &Self, operator, b: &Self| {
            let scalar = a.scalar()?.max(b.scalar()?);
            if a.binary(operator, b)?.truth()? { a.to_scalar(scalar) } else { b.to_scalar(scalar) }
        };
        match (name, arguments) {
            ("min", [a, b]) => pick(a, sym::LESS, b),
            ("max", [a, b]) => pick(a, sym::GREATER, b),
            ("abs", [a]) if !a.scalar()?.is_unsigned() => pick(a, sym::GREATER, &a.unary(sym::MINUS)?),
            ("any", [a]) => Some(Self::boolean(a.any(&|value| value != 0.0))),
            ("all", [a]) => Some(Self::boolean(!a.any(&|value| value == 0.0))),
            ("and", [a, b]) => a.binary(sym::AND, b),
            ("or", [a, b]) => a.binary(sym::OR, b),
            _ => None,
        }
    }
}

fn promote(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }
}

fn wrap(value: i64, scalar: Scalar) -> i64 {
    match scalar {
        Scalar::Int16 | Scalar::Min16Int => (value as i16).into(),
        Scalar::Uint16 | Scalar::Min16Uint => (value as u16).into(),
        Scalar::Int => (value as i32).into(),
        Scalar::Uint => (value as u32).into(),
        _ => value,
    }
}

/// Builds a value of type `ty` from the next components.
fn take(components: &mut std::slice::Iter<Constant>, ty: &Type) -> Option<Constant> {
    match ty {
        Type::Numeric(scalar, shape, _) if shape.components() == 1 => components.next()?.to_scalar(*scalar),
        // Casting to a smaller matrix keeps its top left corner, not its first components.
        Type::Numeric(_, shape @ Shape::Matrix { .. }, _) if components.len() != shape.components() as usize => None,
        Type::Numeric(scalar, shape, _) => {
            Constant::list((0..shape.components()).map(|_| components.next()?.to_scalar(*scalar)))
        }
        Type::Array(element, length) => {
            let (mut items, most) = (Vec::new(), length.map_or(LARGEST, |length| length as usize));
            while items.len() < most.min(LARGEST) && (length.is_some() || components.len() > 0) {
                items.push(Some(take(components, element)?));
            }
            Constant::list(items)
        }
        Type::Record(record) if record.fields.iter().any(|field| field.is_bit_field()) => None,
        Type::Record(record) => Constant::list(record.fields.iter().map(|field| take(components, &field.ty))),
        _ => None,
    }
}
