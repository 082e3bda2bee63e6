//! Resolved types.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Context, ObjectKind, Scalar, Shape};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Annotation, Expression, Item, Record, Variable};

#[derive(Clone, Default)]
pub enum Type<'a> {
    #[default]
    Unknown,
    Void,
    /// For a matrix, also whether it is row-major, if the source says.
    Numeric(Scalar, Shape, Option<bool>),
    /// No length means unbounded.
    Array(Rc<Type<'a>>, Option<u32>),
    Record(Rc<RecordType<'a>>),
    Object(Rc<Object<'a>>),
}

pub struct RecordType<'a> {
    pub definition: &'a Record,
    /// The scope inside the braces.
    pub context: Context<'a>,
    pub bases: Vec<Rc<RecordType<'a>>>,
    /// Those of the bases come first.
    pub fields: Vec<Field<'a>>,
    pub(super) extent: Extent,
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
pub struct Field<'a> {
    pub variable: &'a Variable,
    pub ty: Type<'a>,
    pub context: Context<'a>,
}

pub struct Object<'a> {
    pub kind: ObjectKind,
    pub name: Symbol,
    pub element: Type<'a>,
    /// A patch's control points.
    pub count: Option<u32>,
}

impl<'a> RecordType<'a> {
    pub fn field_index(&self, name: Symbol) -> Option<usize> {
        self.fields.iter().rposition(|field| field.variable.name == name)
    }

    /// False if a template, or a part that was not understood, may give it members that lookup does not find.
    pub fn has_known_members(&self) -> bool {
        !self.context.is_in_template()
            && !self.definition.may_hide_members()
            && self.bases.iter().all(|base| base.has_known_members())
    }

    /// Its fields, and its own methods.
    pub fn member_names(&self) -> Vec<Symbol> {
        let methods = self.definition.items.iter().flatten().filter_map(|item| match item {
            Item::Function(method) => Some(method.name),
            _ => None,
        });
        self.fields.iter().map(|field| field.variable.name).chain(methods).collect()
    }

    pub fn inherited_fields(&self) -> usize {
        self.bases.iter().map(|base| base.fields.len()).sum()
    }

    pub fn derives_from(&self, other: &Self) -> bool {
        std::ptr::eq(self.definition, other.definition) || self.bases.iter().any(|base| base.derives_from(other))
    }
}

impl<'a> Type<'a> {
    pub fn scalar_of(scalar: Scalar) -> Self {
        Self::Numeric(scalar, Shape::Scalar, None)
    }

    pub fn vector_of(scalar: Scalar, count: u32) -> Self {
        Self::Numeric(scalar, if count == 1 { Shape::Scalar } else { Shape::Vector(count) }, None)
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Numeric(scalar, ..) => Some(*scalar),
            _ => None,
        }
    }

    pub fn components(&self) -> Option<u32> {
        match self {
            Self::Numeric(_, shape, _) => Some(shape.components()),
            _ => None,
        }
    }

    pub fn object(&self) -> Option<&Object<'a>> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn with_scalar(&self, scalar: Scalar) -> Self {
        match self {
            Self::Numeric(_, shape, _) => Self::Numeric(scalar, *shape, None),
            _ => Self::Unknown,
        }
    }

    /// The type of an operation on both: scalars spread, and longer vectors are cut.
    pub fn common(&self, other: &Self) -> Self {
        let (Self::Numeric(a, left, _), Self::Numeric(b, right, _)) = (self, other) else { return Self::Unknown };
        let left_wins = right.components() == 1 || (left.components() > 1 && left.components() <= right.components());
        Self::Numeric(*a.max(b), if left_wins { *left } else { *right }, None)
    }

    /// What `[]` gives.
    pub fn element(&self) -> Self {
        match self {
            Self::Array(element, _) => (**element).clone(),
            Self::Object(object) => object.element.clone(),
            Self::Numeric(scalar, Shape::Matrix { columns, .. }, _) => Self::vector_of(*scalar, *columns),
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

    /// None where either side is not known well enough to say.
    pub fn same_as(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Unknown, _) | (_, Self::Unknown) => None,
            (Self::Void, Self::Void) => Some(true),
            (Self::Numeric(a, left, _), Self::Numeric(b, right, _)) => Some(a == b && left == right),
            (Self::Array(a, left), Self::Array(b, right)) if left.zip(*right).is_none_or(|(m, n)| m == n) => {
                a.same_as(b)
            }
            (Self::Record(a), Self::Record(b)) if std::ptr::eq(a.definition, b.definition) => {
                (Rc::ptr_eq(a, b) || a.definition.template.is_none()).then_some(true)
            }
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
}

impl<'a> Field<'a> {
    pub fn is_bit_field(&self) -> bool {
        self.bit_width().is_some()
    }

    pub fn bit_width(&self) -> Option<&'a Expression> {
        self.variable.annotations.iter().find_map(|annotation| match annotation {
            Annotation::BitWidth(width) => Some(width),
            _ => None,
        })
    }
}

/// The components that a member name such as `zyx` or `_m01_m10` picks, in row order.
pub fn swizzle(name: Symbol, shape: Shape) -> Option<SmallVec<[usize; 4]>> {
    const LONGEST: &str = "_m00_m00_m00_m00";
    if name.as_str().len() > LONGEST.len() {
        return None;
    }
    let Shape::Matrix { columns, .. } = shape else {
        let component = |letter| b"xyzwrgba".iter().position(|&known| known == letter).map(|index| index % 4);
        return name.as_str().bytes().map(component).collect();
    };
    let cell = |cell: &str| match *cell.as_bytes() {
        [b'm', row @ b'0'..=b'3', column @ b'0'..=b'3'] => Some((row - b'0', column - b'0')),
        [row @ b'1'..=b'4', column @ b'1'..=b'4'] => Some((row - b'1', column - b'1')),
        _ => None,
    };
    let cells = name.as_str().strip_prefix('_')?.split('_').map(cell);
    cells.map(|cell| cell.map(|(row, column)| usize::from(row) * columns as usize + usize::from(column))).collect()
}
