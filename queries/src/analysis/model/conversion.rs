//! Which types convert to which, and what a conversion costs when an overload is chosen.

use super::environment::Setting;
use super::{Detail, Object, ObjectKind, Scalar, Shape, Type};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Conversion {
    Ranked(Cost),
    /// It may be allowed, at a cost that is not known.
    Unsure,
    /// Only before HLSL 2021 does a struct convert to another with the same fields.
    Outdated,
    Impossible,
}

/// A count for each kind of change. The costs of a call's arguments are added, and the lowest sum wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost([u16; 8]);

/// From the dearest to the cheapest. A scalar goes in two steps: to the type that it has in common with the target, and
/// from there to the target.
#[derive(Clone, Copy)]
enum Change {
    Truncation,
    SourceCast,
    TargetCast,
    SourceSign,
    TargetSign,
    SourcePromotion,
    TargetPromotion,
    Splat,
}

impl Cost {
    pub const FREE: Self = Self([0; 8]);

    fn count(&mut self, change: Change) {
        self.0[change as usize] += 1;
    }

    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].saturating_add(other.0[index])))
    }
}

/// Whether numbers of one shape convert to another, with or without a cast.
pub(super) fn shape_converts(from: Shape, to: Shape) -> bool {
    let is_line = |rows, columns| rows == 1 || columns == 1;
    match (from, to) {
        _ if from.components() == 1 || to.components() == 1 => true,
        (Shape::Matrix { rows, columns }, Shape::Matrix { rows: to_rows, columns: to_columns }) => {
            to_rows <= rows && to_columns <= columns
        }
        (Shape::Matrix { rows, columns }, _) | (_, Shape::Matrix { rows, columns }) if !is_line(rows, columns) => {
            from.components() == to.components()
        }
        _ => to.components() <= from.components(),
    }
}

/// The shape of an operation on two. None if neither converts to the other.
pub(super) fn common_shape(left: Shape, right: Shape) -> Option<Shape> {
    let [larger, smaller] = if left.components() >= right.components() { [left, right] } else { [right, left] };
    if shape_converts(smaller, larger) { Some(larger) } else { shape_converts(larger, smaller).then_some(smaller) }
}

/// The scalar type of an operation on two.
pub(super) fn common_scalar(left: Scalar, right: Scalar) -> Scalar {
    use Scalar::*;
    match (left.min(right), left.max(right)) {
        (lower, higher) if lower == higher => higher,
        (Bool, LiteralInt) => Int,
        (LiteralInt, LiteralFloat) => LiteralFloat,
        (_, LiteralFloat) | (Min16Float, WideHalf) => Float,
        (Min16Uint | Uint16, Int) => Uint,
        (Min16Uint | Uint16 | Uint, Int64) => Uint64,
        (_, higher) => higher,
    }
}

impl Type {
    /// The type that both operands of an operator are converted to.
    pub fn common(&self, other: &Self) -> Self {
        let (Some((a, left)), Some((b, right))) = (self.numeric(), other.numeric()) else { return Self::Unknown };
        common_shape(left, right).map_or(Self::Unknown, |shape| Self::numbers(common_scalar(a, b), shape))
    }
}

/// The conversion that an assignment, an initializer or an argument makes.
pub(super) fn implicit(from: &Type, to: &Type, setting: Setting) -> Conversion {
    match (from, to) {
        (Type::Numeric(a, from_shape, Detail::Plain), Type::Numeric(b, to_shape, Detail::Plain))
            if (a, from_shape) == (b, to_shape) =>
        {
            Conversion::Ranked(Cost::FREE)
        }
        (Type::Unknown | Type::Numeric(_, _, Detail::Pointer), _) => Conversion::Unsure,
        (_, Type::Unknown | Type::Numeric(_, _, Detail::Pointer)) => Conversion::Unsure,
        _ if from.same_as(to) == Some(true) => Conversion::Ranked(Cost::FREE),
        (Type::Numeric(_, from, _), Type::Numeric(_, to, _)) if !shape_converts(*from, *to) => Conversion::Impossible,
        (Type::Numeric(..), Type::Numeric(..)) if from.is_enum() || to.is_enum() => Conversion::Unsure,
        (Type::Numeric(a, from, _), Type::Numeric(b, to, _)) => Conversion::Ranked(cost((*a, *from), (*b, *to))),
        (Type::Record(record), _) if record.converts_itself => Conversion::Unsure,
        (Type::Object(object), _) | (_, Type::Object(object)) if object.kind == ObjectKind::Other => Conversion::Unsure,
        (Type::Object(from), Type::Object(to)) => between_objects(from, to, setting),
        (Type::Object(object), Type::Record(_)) if object.kind.is_struct_buffer() => match object.element.same_as(to) {
            Some(false) if !setting.is_fxc && !may_be_derived(&object.element, to) => Conversion::Impossible,
            _ => Conversion::Unsure,
        },
        (Type::Array(..) | Type::Record(_), Type::Array(..) | Type::Record(_)) => between_aggregates(from, to, setting),
        // FXC converts between numbers and an array or a struct of as many.
        _ if setting.is_fxc && from.scalar_count().zip(to.scalar_count()).is_some_and(|(a, b)| a == b) => {
            Conversion::Unsure
        }
        _ => Conversion::Impossible,
    }
}

/// Whether a cast may be allowed.
pub(super) fn may_cast(from: &Type, to: &Type, setting: Setting) -> bool {
    match (from, to) {
        (_, Type::Void) => true,
        _ if implicit(from, to, setting) != Conversion::Impossible => true,
        (Type::Void, _) => false,
        (Type::Numeric(..), Type::Numeric(..)) => setting.is_fxc && from.components() >= to.components(),
        (Type::Object(object), Type::Numeric(..)) => object.kind.is_struct_buffer(),
        _ => match from.scalar_count().zip(to.scalar_count()) {
            Some((given, needed)) => given == 1 || given >= needed,
            None => true,
        },
    }
}

fn may_be_derived(from: &Type, to: &Type) -> bool {
    matches!((from, to), (Type::Record(from), Type::Record(to)) if from.derives_from(to) != Some(false))
}

fn between_objects(from: &Object, to: &Object, setting: Setting) -> Conversion {
    let is_comparison = |object: &Object| object.name.as_str() == "SamplerComparisonState";
    let are_alike = match from.kind {
        _ if from.kind != to.kind => false,
        ObjectKind::Sampler => is_comparison(from) == is_comparison(to) || setting.is_fxc,
        _ if !from.name.as_str().eq_ignore_ascii_case(to.name.as_str()) => false,
        _ => setting.is_fxc || !surely_differ(&from.element, &to.element),
    };
    if are_alike { Conversion::Unsure } else { Conversion::Impossible }
}

/// Whether two types differ in more than the precision of their numbers, which the flags and the release can change.
fn surely_differ(a: &Type, b: &Type) -> bool {
    match (a.numeric(), b.numeric()) {
        (Some((a, left)), Some((b, right))) => left.components() != right.components() || a.is_float() != b.is_float(),
        _ => a.same_as(b) == Some(false),
    }
}

fn between_aggregates(from: &Type, to: &Type, setting: Setting) -> Conversion {
    let has_floats = |ty: &Type| ty.contains(&|leaf| leaf.scalar().is_some_and(Scalar::is_float));
    let Some((given, needed)) = from.scalar_count().zip(to.scalar_count()).filter(|_| !may_be_derived(from, to)) else {
        let are_named =
            matches!((from, to), (Type::Record(_), Type::Record(to)) if !to.definition.name.as_str().contains(' '));
        let is_outdated = are_named && from.same_as(to) == Some(false) && !may_be_derived(from, to);
        return if is_outdated { Conversion::Outdated } else { Conversion::Unsure };
    };
    match (from, to) {
        _ if from.same_as(to).is_none() => Conversion::Unsure,
        _ if given != needed => Conversion::Impossible,
        _ if setting.is_fxc => Conversion::Unsure,
        _ if has_floats(from) != has_floats(to) => Conversion::Impossible,
        (_, Type::Record(record)) if record.definition.name.as_str().contains(' ') => Conversion::Unsure,
        (Type::Array(..), Type::Array(..)) => Conversion::Unsure,
        _ => Conversion::Outdated,
    }
}

fn cost((from, from_shape): (Scalar, Shape), (to, to_shape): (Scalar, Shape)) -> Cost {
    let mut cost = Cost::FREE;
    if to_shape.components() < from_shape.components() {
        cost.count(Change::Truncation);
    } else if to_shape.components() > from_shape.components() {
        cost.count(Change::Splat);
    }
    let common = common_scalar(from, to);
    let steps = [
        (from, common, [Change::SourcePromotion, Change::SourceSign, Change::SourceCast]),
        (common, to, [Change::TargetPromotion, Change::TargetSign, Change::TargetCast]),
    ];
    for (from, to, [promotion, sign, cast]) in steps {
        match step(from, to) {
            Step::Free => {}
            Step::Promotion => cost.count(promotion),
            Step::Sign => cost.count(sign),
            Step::Cast => cost.count(cast),
        }
    }
    cost
}

enum Step {
    Free,
    Promotion,
    Sign,
    Cast,
}

fn step(from: Scalar, to: Scalar) -> Step {
    use Scalar::*;
    let is_sized_integer = |scalar| matches!(scalar, Int16 | Uint16 | Int | Uint | Int64 | Uint64);
    match (from, to) {
        _ if from == to => Step::Free,
        (LiteralInt, other) | (other, LiteralInt) if is_sized_integer(other) => Step::Free,
        (LiteralFloat, Float16 | WideHalf | Float | Double) | (Float16 | WideHalf | Float | Double, LiteralFloat) => {
            Step::Free
        }
        (Min16Float, Float16 | WideHalf | Float | Double) | (Float16, WideHalf) => Step::Promotion,
        (Float16 | WideHalf, Float | Double) | (Float, Double) => Step::Promotion,
        (Min16Int, Int | Int64) | (Min16Uint, Uint | Uint64) => Step::Promotion,
        _ if is_sized_integer(from) && is_sized_integer(to) && from.size() < to.size() => Step::Promotion,
        _ if is_sized_integer(from) && is_sized_integer(to) && from.size() == to.size() => Step::Sign,
        _ => Step::Cast,
    }
}
