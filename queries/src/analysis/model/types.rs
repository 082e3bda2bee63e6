//! Types. They borrow nothing, and each struct has one [`RecordType`] for all the slices that share it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::namespace::NamespaceId;
use super::{Argument, Entity, ObjectKind, Scalar, Shape};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Annotation, Expression, Record, Variable};

/// `==` tells whether two are written alike, as keys need. [`Type::same_as`] tells whether they are one type.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Type {
    #[default]
    Unknown,
    Void,
    Numeric(Scalar, Shape, Detail),
    /// No length means unbounded.
    Array(Arc<Type>, Option<u32>),
    Record(Arc<RecordType>),
    Object(Arc<Object>),
}

/// What a numeric type is besides its numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Detail {
    Plain,
    /// A matrix whose order the source states.
    Ordered {
        is_row_major: bool,
    },
    Enum(Entity),
    /// A `vk::BufferPointer`, which is a 64-bit integer only as far as layout goes.
    Pointer,
}

pub struct RecordType {
    pub entity: Entity,
    pub definition: Arc<Record>,
    pub bases: Vec<Arc<RecordType>>,
    /// Those of the bases come first.
    pub fields: Vec<Field>,
    pub(super) field_indices: FxHashMap<Symbol, u32>,
    pub(super) namespace: NamespaceId,
    /// As its users write them, also for a specialization.
    pub(super) arguments: Vec<Argument>,
    /// Whether it stands for any instance of a template.
    pub(super) is_generic: bool,
    /// Whether it defines a conversion operator.
    pub(super) converts_itself: bool,
    pub(super) extent: Extent,
    /// See [`Type::scalar_count`].
    pub(super) scalar_count: Option<u32>,
}

/// How large a type is, for the limits on nesting and on fields.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// Levels of structs, arrays and template arguments.
    pub depth: usize,
    /// Scalars, vectors and objects, not counting array lengths.
    pub leaves: usize,
}

#[derive(Clone)]
pub struct Field {
    pub variable: Arc<Variable>,
    pub ty: Type,
    pub context: Entity,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Object {
    pub kind: ObjectKind,
    pub name: Symbol,
    pub element: Type,
    /// A patch's control points.
    pub count: Option<u32>,
}

impl PartialEq for RecordType {
    fn eq(&self, other: &Self) -> bool {
        self.entity == other.entity
    }
}

impl Eq for RecordType {}

impl Hash for RecordType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entity.hash(state);
    }
}

impl RecordType {
    pub fn field_index(&self, name: Symbol) -> Option<usize> {
        self.field_indices.get(&name).map(|&index| index as usize)
    }

    pub fn inherited_fields(&self) -> usize {
        self.bases.iter().map(|base| base.fields.len()).sum()
    }

    /// A struct counts as derived from itself. None where that cannot be told.
    pub fn derives_from(&self, other: &Self) -> Option<bool> {
        let mut answers =
            std::iter::once(self.same_as(other)).chain(self.bases.iter().map(|base| base.derives_from(other)));
        all_same(answers.by_ref().map(|answer| answer.map(|derives| !derives))).map(|none| !none)
    }

    /// Namesakes may be one struct in two environments, when a later declaration has completed what it names.
    fn same_as(&self, other: &Self) -> Option<bool> {
        if self == other {
            return (!self.is_generic).then_some(true);
        }
        let are_namesakes = (self.definition.name, self.namespace) == (other.definition.name, other.namespace);
        let arguments = self.arguments.iter().zip(&other.arguments).map(|(a, b)| a.same_as(b));
        if are_namesakes && all_same(arguments) != Some(false) { None } else { Some(false) }
    }
}

/// False if any answer is, and otherwise unknown if any answer is.
pub(super) fn all_same(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for answer in answers {
        match answer {
            Some(false) => return answer,
            None => result = None,
            Some(true) => {}
        }
    }
    result
}

impl Detail {
    /// None unless it is a matrix whose order the source states.
    pub fn is_row_major(self) -> Option<bool> {
        if let Self::Ordered { is_row_major } = self { Some(is_row_major) } else { None }
    }

    fn enumeration(self) -> Option<Entity> {
        if let Self::Enum(entity) = self { Some(entity) } else { None }
    }
}

impl Type {
    pub fn numbers(scalar: Scalar, shape: Shape) -> Self {
        Self::Numeric(scalar, shape, Detail::Plain)
    }

    pub fn scalar_of(scalar: Scalar) -> Self {
        Self::numbers(scalar, Shape::Scalar)
    }

    pub fn vector_of(scalar: Scalar, count: u32) -> Self {
        Self::numbers(scalar, if count == 1 { Shape::Scalar } else { Shape::Vector(count) })
    }

    pub fn scalar(&self) -> Option<Scalar> {
        self.numeric().map(|(scalar, _)| scalar)
    }

    pub fn components(&self) -> Option<u32> {
        self.numeric().map(|(_, shape)| shape.components())
    }

    pub fn numeric(&self) -> Option<(Scalar, Shape)> {
        if let Self::Numeric(scalar, shape, _) = self { Some((*scalar, *shape)) } else { None }
    }

    pub fn object(&self) -> Option<&Object> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    /// Whether it is an enum or an array of one.
    pub fn is_enum(&self) -> bool {
        matches!(self.without_arrays().0, Self::Numeric(_, _, Detail::Enum(_)))
    }

    /// False if it is unknown, or is made of something that is. The fields of a struct do not count.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Unknown => false,
            Self::Array(element, _) => element.is_known(),
            Self::Object(object) => object.element.is_known(),
            Self::Record(record) => !record.is_generic,
            Self::Void | Self::Numeric(..) => true,
        }
    }

    pub fn with_scalar(&self, scalar: Scalar) -> Self {
        self.numeric().map_or(Self::Unknown, |(_, shape)| Self::numbers(scalar, shape))
    }

    /// With this order for the matrices in it.
    pub(super) fn with_order(&self, is_row_major: Option<bool>) -> Self {
        match self {
            Self::Array(element, length) => Self::Array(element.with_order(is_row_major).into(), *length),
            Self::Numeric(scalar, shape @ Shape::Matrix { .. }, _) => {
                let detail = is_row_major.map_or(Detail::Plain, |is_row_major| Detail::Ordered { is_row_major });
                Self::Numeric(*scalar, *shape, detail)
            }
            other => other.clone(),
        }
    }

    /// The type that a value of this type has in a variable, where a literal cannot stay without a size.
    pub(super) fn concrete(&self) -> Self {
        match self.scalar() {
            Some(Scalar::LiteralInt) => self.with_scalar(Scalar::Int),
            Some(Scalar::LiteralFloat) => self.with_scalar(Scalar::Float),
            _ => self.clone(),
        }
    }

    /// What `[]` gives.
    pub fn element(&self) -> Self {
        match self {
            Self::Array(element, _) => (**element).clone(),
            Self::Object(object) => object.element.clone(),
            Self::Numeric(scalar, Shape::Matrix { columns, .. }, _) => Self::numbers(*scalar, Shape::Vector(*columns)),
            Self::Numeric(scalar, ..) => Self::scalar_of(*scalar),
            _ => Self::Unknown,
        }
    }

    /// The type inside all array dimensions, and how many of it there are. No count means unbounded.
    pub fn without_arrays(&self) -> (&Self, Option<u32>) {
        let (mut ty, mut count) = (self, Some(1u32));
        while let Self::Array(element, length) = ty {
            count = count.zip(*length).map(|(count, length)| count.saturating_mul(length));
            ty = element;
        }
        (ty, count)
    }

    /// Whether this type, or any field or element in it, passes the test.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        match self.without_arrays().0 {
            Self::Record(record) => record.fields.iter().any(|field| field.ty.contains(test)),
            leaf => test(leaf),
        }
    }

    pub fn is_resource(&self) -> bool {
        self.object().is_some_and(|object| object.kind.register_class().is_some())
    }

    /// How many numbers an initializer list must give it. None if it holds anything else, or if that is not known.
    pub fn scalar_count(&self) -> Option<u32> {
        match self {
            Self::Numeric(_, _, Detail::Pointer) => None,
            Self::Array(element, length) => element.scalar_count()?.checked_mul((*length)?),
            Self::Record(record) => record.scalar_count,
            other => other.components(),
        }
    }

    /// None where either side is not known well enough to say.
    pub fn same_as(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => None,
            (Self::Void, Self::Void) => Some(true),
            (Self::Numeric(a, left, first), Self::Numeric(b, right, second)) if (a, left) == (b, right) => {
                match (first.enumeration(), second.enumeration()) {
                    (Some(first), Some(second)) => (first == second).then_some(true),
                    (first, second) => Some(first == second),
                }
            }
            (Self::Array(a, left), Self::Array(b, right)) if left.zip(*right).is_none_or(|(m, n)| m == n) => {
                a.same_as(b)
            }
            (Self::Record(a), Self::Record(b)) => a.same_as(b),
            (Self::Object(a), Self::Object(b)) if a.name == b.name => a.element.same_as(&b.element),
            _ => Some(false),
        }
    }

    /// Size and alignment with nothing but natural padding, as `sizeof` and payloads have them.
    pub fn natural_layout(&self) -> Option<(u32, u32)> {
        match self {
            Self::Numeric(scalar, shape, _) => Some((scalar.size().checked_mul(shape.components())?, scalar.size())),
            Self::Array(element, length) => {
                let (size, alignment) = element.natural_layout()?;
                Some((size.checked_mul((*length)?)?, alignment))
            }
            Self::Record(record) if record.fields.iter().all(|field| !field.is_bit_field()) => {
                let (mut end, mut largest) = (0u32, 1);
                for field in &record.fields {
                    let (size, alignment) = field.ty.natural_layout()?;
                    end = end.checked_next_multiple_of(alignment)?.checked_add(size)?;
                    largest = largest.max(alignment);
                }
                Some((end.checked_next_multiple_of(largest)?, largest))
            }
            _ => None,
        }
    }

    pub(super) fn extent(&self) -> Extent {
        match self {
            Self::Array(element, _) => {
                let inner = element.extent();
                Extent { depth: inner.depth + 1, ..inner }
            }
            Self::Object(object) => Extent { depth: object.element.extent().depth + 1, leaves: 1 },
            Self::Record(record) => record.extent,
            _ => Extent { depth: 0, leaves: 1 },
        }
    }

    /// As messages spell it. Template arguments are shown to this depth, since they can double at each level.
    fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        let Some(depth) = depth.checked_sub(1) else { return f.write_str("..") };
        match self {
            Self::Unknown => f.write_str("?"),
            Self::Void => f.write_str("void"),
            Self::Numeric(_, _, Detail::Enum(_)) => f.write_str("enum"),
            Self::Numeric(scalar, shape, _) => f.write_str(&scalar.spelled(*shape)),
            Self::Array(..) => {
                self.without_arrays().0.write(f, depth + 1)?;
                let mut ty = self;
                while let Self::Array(element, length) = ty {
                    write!(f, "[{}]", length.map(|length| length.to_string()).unwrap_or_default())?;
                    ty = element;
                }
                Ok(())
            }
            // A struct without a name has an invented one, with spaces in it.
            Self::Record(record) if record.definition.name.as_str().contains(' ') => f.write_str("struct"),
            Self::Record(record) => write_template(f, record.definition.name, &record.arguments, depth),
            Self::Object(object) if object.kind.has_element() => {
                write_template(f, object.name, &[Argument::Type(object.element.clone())], depth)
            }
            Self::Object(object) => write!(f, "{}", object.name),
        }
    }
}

fn write_template(f: &mut fmt::Formatter<'_>, name: Symbol, arguments: &[Argument], depth: usize) -> fmt::Result {
    write!(f, "{name}")?;
    for (index, argument) in arguments.iter().enumerate() {
        f.write_str(if index == 0 { "<" } else { ", " })?;
        match argument {
            Argument::Type(ty) => ty.write(f, depth)?,
            Argument::Value(value, _) => write!(f, "{value}")?,
        }
    }
    f.write_str(if arguments.is_empty() { "" } else { ">" })
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 3)
    }
}

impl Field {
    pub fn is_bit_field(&self) -> bool {
        self.bit_width().is_some()
    }

    pub fn bit_width(&self) -> Option<&Expression> {
        self.variable.annotations.iter().find_map(|annotation| match annotation {
            Annotation::BitWidth(width) => Some(width),
            _ => None,
        })
    }
}
