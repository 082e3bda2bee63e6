//! What is known of a value: its type, perhaps its constant, and the resources that it comes from.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::facts::Relation;
use super::sources::Sources;
use super::spread::Spread;
use crate::analysis::model::{Constant, Field, Scalar, Type};

/// Arrays up to this length are followed element by element.
pub const SMALL_ARRAY: u32 = 16;

/// A value with more parts than this, nested ones included, is followed as a whole.
const MOST_PARTS: u32 = 1 << 15;

/// The resources that a value comes from. `may` is an upper bound; `some` and `every` are lower bounds.
///
/// It is packed because values are copied at every step, and the 16-byte alignment of its sets would pad them.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, packed(8))]
pub struct Taint {
    pub may: Sources,
    /// Sources that at least one component surely depends on.
    pub some: Sources,
    /// Sources that each component surely depends on.
    pub every: Sources,
    /// What the optimizer can know of the range of each component that is not constant.
    pub spread: Spread,
}

impl Taint {
    pub const fn of(sources: Sources) -> Self {
        Self { may: sources, some: sources, every: sources, spread: Spread::Full }
    }

    pub fn spread_as(self, spread: Spread) -> Self {
        Self { spread, ..self }
    }

    /// The result of an operation, component by component.
    pub fn with(self, other: Self) -> Self {
        Self {
            may: self.may | other.may,
            some: self.some | other.some,
            every: self.every | other.every,
            spread: self.spread.mixed_with(other.spread),
        }
    }

    /// The components of both, side by side.
    pub fn beside(self, other: Self) -> Self {
        Self { every: self.every & other.every, spread: self.spread.either(other.spread), ..self.with(other) }
    }

    /// Only some of the components.
    pub fn narrowed(self) -> Self {
        Self { some: self.every, ..self }
    }

    /// All components mixed into each.
    pub fn mixed(self) -> Self {
        Self { every: self.some, ..self }
    }

    pub fn doubted(self) -> Self {
        Self { some: 0, every: 0, ..self }
    }
}

/// How much of a variable, or of a part of one, a store writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// One whole element of an array, which may be any.
    AnyElement,
    /// Some of the old value stays.
    Part,
}

#[derive(Clone, Default)]
pub struct Value {
    pub ty: Type,
    pub constant: Option<Constant>,
    /// Empty when the value has parts.
    pub taint: Taint,
    /// Fields or elements, once they differ.
    pub parts: Option<Rc<Parts>>,
    /// The one resource that this handle stands for.
    pub resource: Option<u32>,
    /// Values with the same number, unless it is 0, are the same at run time, give or take a constant or a `!`.
    pub number: u32,
    pub relation: Relation,
    /// Whether surely nothing has been stored in it. A value with parts leaves that to them.
    pub is_unset: bool,
}

#[derive(Clone)]
pub struct Parts {
    pub values: Vec<Value>,
    /// See [`Value::size`] and [`Value::whole`].
    size: u32,
    whole: Taint,
}

impl Value {
    pub fn new(ty: Type, taint: Taint) -> Self {
        Self {
            ty,
            constant: None,
            taint,
            parts: None,
            resource: None,
            number: 0,
            relation: Relation::Own,
            is_unset: false,
        }
    }

    pub fn unset(ty: Type) -> Self {
        Self { is_unset: true, ..Self::new(ty, Taint::default()) }
    }

    pub fn known(constant: Constant, ty: Type) -> Self {
        Self { constant: Some(constant), ..Self::new(ty, Taint::default()) }
    }

    pub fn from_parts(ty: Type, values: Vec<Self>) -> Self {
        let size = values.iter().fold(0u32, |size, part| size.saturating_add(part.size() + 1));
        let whole = values.iter().map(Self::whole).reduce(Taint::beside).unwrap_or_default();
        if size > MOST_PARTS {
            return Self::new(ty, whole);
        }
        Self { parts: Some(Parts { values, size, whole }.into()), ..Self::new(ty, Taint::default()) }
    }

    /// The number of something computed from this value alone.
    pub fn derived(&self, how: impl Hash) -> u32 {
        if self.number == 0 { 0 } else { FxBuildHasher.hash_one((self.number, how)) as u32 | 1 }
    }

    /// The same sources under another number, from which each part then gets its own.
    pub fn renumbered(&self, number: u32) -> Self {
        let mut value = Self { number, ..self.clone() };
        if let Some(parts) = &self.parts {
            let parts = parts.values.iter().enumerate().map(|(index, part)| part.renumbered(value.derived(index)));
            value = Self { number, ..Self::from_parts(self.ty.clone(), parts.collect()) };
        }
        value
    }

    /// A key that is equal for operands with the same value. None if the value has no number.
    pub fn identity(&self) -> Option<u64> {
        match &self.constant {
            Some(constant) => Some(constant_identity(constant)),
            None => (self.number != 0).then_some(self.number.into()),
        }
    }

    /// The spread once the value is converted to `scalar`.
    pub fn spread_in(&self, scalar: Option<Scalar>) -> Spread {
        let spread = self.whole().spread;
        self.ty.scalar().zip(scalar).map_or(spread, |(from, to)| spread.converted(from, to))
    }

    pub fn truth(&self) -> Option<bool> {
        self.constant.as_ref()?.truth()
    }

    /// The sources of all parts together.
    #[inline]
    pub fn whole(&self) -> Taint {
        self.parts.as_ref().map_or(self.taint, |parts| parts.whole)
    }

    /// How many parts it has, nested ones included. They may share memory, but a walk visits each.
    pub fn size(&self) -> u32 {
        self.parts.as_ref().map_or(0, |parts| parts.size)
    }

    /// Neither a known constant nor surely a run-time value: the optimizer may know more than we do.
    pub fn may_fold(&self) -> bool {
        self.constant.is_none() && self.whole().every == 0
    }

    /// Whether it is a run-time value of which the optimizer knows no range.
    pub fn is_free(&self) -> bool {
        self.constant.is_none() && self.whole().every != 0 && self.whole().spread == Spread::Full
    }

    /// The sources of an element of this array, if the index may choose any.
    pub fn any_element(&self) -> Taint {
        let in_one_element = self.parts.iter().flat_map(|parts| &parts.values).map(|part| part.whole().every);
        let whole = self.whole();
        Taint { every: in_one_element.fold(whole.every, |all, one| all | one), ..whole }
    }

    fn part_count(&self) -> Option<usize> {
        match (&self.parts, &self.ty) {
            (Some(parts), _) => Some(parts.values.len()),
            (_, Type::Record(record)) => Some(record.fields.len()),
            (_, Type::Array(element, Some(length @ ..=SMALL_ARRAY))) if !matches!(**element, Type::Array(..)) => {
                Some(*length as usize)
            }
            _ => None,
        }
    }

    pub fn has_part(&self, index: usize) -> bool {
        self.part_count().is_some_and(|count| index < count)
    }

    /// A field, or an element at a known index.
    pub fn part(&self, index: usize) -> Self {
        if let Some(part) = self.parts.as_ref().and_then(|parts| parts.values.get(index)) {
            return part.clone();
        }
        let ty = match &self.ty {
            Type::Record(record) => record.fields.get(index).map(|field| field.ty.clone()).unwrap_or_default(),
            other => other.element(),
        };
        let constant = self.constant.as_ref().and_then(|constant| constant.part(index, &ty));
        Self {
            constant,
            resource: self.resource,
            number: self.derived(index),
            is_unset: self.is_unset,
            ..Self::new(ty, self.whole().narrowed())
        }
    }

    /// Writes `value` along a path of parts.
    pub fn store(&mut self, path: &[u32], value: Self, extent: Extent) {
        match path.split_first() {
            Some((&index, rest)) if self.has_part(index as usize) => {
                let mut parts = match self.parts.take() {
                    Some(parts) => Rc::unwrap_or_clone(parts).values,
                    None => (0..self.part_count().unwrap_or(0)).map(|index| self.part(index)).collect(),
                };
                parts[index as usize].store(rest, value, extent);
                *self = Self::from_parts(self.ty.clone(), parts);
            }
            None if extent == Extent::Whole => *self = value.converted(&self.ty),
            None if extent == Extent::AnyElement => {
                let taint = self.whole().narrowed().beside(value.whole());
                *self = Self::new(self.ty.clone(), Taint { every: value.whole().every, ..taint });
            }
            _ => *self = Self::new(self.ty.clone(), self.whole().narrowed().beside(value.whole())),
        }
    }

    /// Adds the sources of the conditions under which the value is assigned.
    pub fn put_under(&mut self, control: Sources) {
        match &mut self.parts {
            _ if control == 0 => {}
            Some(parts) => {
                let parts = Rc::make_mut(parts);
                parts.whole.may |= control;
                for part in &mut parts.values {
                    part.put_under(control);
                }
            }
            None => self.taint.may |= control,
        }
    }

    /// An implicit or explicit conversion. To a type that is not known, it keeps all but the constant.
    #[inline]
    pub fn converted(mut self, ty: &Type) -> Self {
        self.convert(ty);
        self
    }

    /// As [`Self::converted`], in place. Most conversions change nothing.
    #[inline]
    pub fn convert(&mut self, ty: &Type) {
        let is_same =
            matches!((&self.ty, ty), (Type::Numeric(a, m, i), Type::Numeric(b, n, j)) if (a, m, i) == (b, n, j));
        if !is_same || self.constant.is_some() || self.parts.is_some() {
            *self = self.conversion(ty);
        }
    }

    fn conversion(&self, ty: &Type) -> Self {
        let keeps_components = match (&self.ty, ty) {
            (_, Type::Unknown) => return Self { constant: None, ..self.clone() },
            (Type::Record(from), Type::Record(to)) if self.parts.is_some() && from.derives_from(to) == Some(true) => {
                if from == to {
                    return self.clone();
                }
                let index = |field: &Field| from.fields.iter().position(|own| own.context == field.context);
                return Self::from_parts(
                    ty.clone(),
                    to.fields.iter().map(|field| self.part(index(field).unwrap_or(usize::MAX))).collect(),
                );
            }
            (Type::Array(..), Type::Array(..)) if self.ty.same_as(ty) == Some(true) => return self.clone(),
            (Type::Numeric(_, from, _), Type::Numeric(_, to, _)) => from.components() <= to.components(),
            _ => false,
        };
        let constant = self.constant.as_ref().and_then(|constant| constant.convert(ty));
        let taint = if keeps_components { self.whole() } else { self.whole().narrowed() };
        let taint = if constant.is_some() { taint } else { taint.spread_as(self.spread_in(ty.scalar())) };
        let relation = match ty.scalar() {
            scalar if scalar == self.ty.scalar() => self.relation,
            Some(Scalar::Bool) => self.as_condition(true),
            _ => Relation::involving([self]),
        };
        let Self { resource, number, is_unset, .. } = *self;
        Self { constant, resource, number, relation, is_unset, ..Self::new(ty.clone(), taint) }
    }

    /// Either value, where two paths meet. `gate` holds the sure sources of the condition that chooses; it is empty
    /// if the optimizer may decide that condition. Sets `grew` if the result says less than `self` did.
    pub fn or(&self, other: &Self, gate: Sources, grew: &mut bool) -> Self {
        if let (Some(a), Some(b)) = (&self.parts, &other.parts)
            && Rc::ptr_eq(a, b)
        {
            return self.clone();
        }
        if (self.parts.is_some() || other.parts.is_some())
            && let Some(count) = self.part_count()
            && other.part_count() == Some(count)
        {
            let parts = (0..count).map(|index| self.part(index).or(&other.part(index), gate, grew));
            return Self::from_parts(self.ty.clone(), parts.collect());
        }
        let (a, b) = (self.whole(), other.whole());
        let constant = if self.constant == other.constant { self.constant.clone() } else { None };
        let taint = if gate == 0 {
            Taint { may: a.may | b.may, some: a.some & b.some, every: a.every & b.every, ..a }
        } else if a.some != b.some || (constant.is_none() && self.constant.is_some() && other.constant.is_some()) {
            a.with(b).with(Taint { some: gate, ..Taint::default() })
        } else {
            a.with(b)
        };
        let taint = taint.spread_as(a.spread.either(b.spread));
        let resource = if self.resource == other.resource { self.resource } else { None };
        *grew |= taint.may != a.may || taint.spread != a.spread || constant.is_some() != self.constant.is_some();
        let is_unset = self.is_unset && other.is_unset;
        *grew |= is_unset != self.is_unset;
        let number = if self.number == other.number { self.number } else { 0 };
        let relation = if self.relation == other.relation { self.relation } else { Relation::involving([self, other]) };
        Self { constant, resource, number, relation, is_unset, ..Self::new(self.ty.clone(), taint) }
    }
}

fn constant_identity(constant: &Constant) -> u64 {
    match constant {
        Constant::List(items) => {
            items.iter().fold(0, |hash, item| FxBuildHasher.hash_one((hash, constant_identity(item))))
        }
        scalar => scalar.as_float().map_or(0, f64::to_bits),
    }
}

/// The number of what a built-in function gives, which is the same for the same operands. 0 if one has no identity.
pub fn number_of_call<'v>(name: &str, operands: impl IntoIterator<Item = &'v Value>) -> u32 {
    let mut hash = FxBuildHasher.hash_one(name);
    for operand in operands {
        let Some(identity) = operand.identity() else { return 0 };
        hash = FxBuildHasher.hash_one((hash, identity));
    }
    hash as u32 | 1
}
