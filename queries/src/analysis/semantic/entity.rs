//! What a name can mean, and the contexts that names stand in.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Constant, RecordType, Type};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Alias, Enum, Function, Item, Record, Variable};

/// Where a piece of syntax stands.
#[derive(Clone, Default)]
pub struct Context<'a> {
    pub declaration: u32,
    pub(super) namespace: u32,
    pub(super) frames: Option<Rc<(Frame<'a>, Context<'a>)>>,
}

pub enum Frame<'a> {
    Template(Vec<(Symbol, Argument<'a>)>),
    /// Local types.
    Items(&'a [Item]),
    Record(&'a Record, Vec<Rc<RecordType<'a>>>),
}

#[derive(Clone)]
pub enum Argument<'a> {
    Type(Type<'a>),
    Value(Constant),
}

pub type Bound<'a, T> = (&'a T, Context<'a>);

#[derive(Clone)]
pub enum Entity<'a> {
    Global(usize),
    /// A field or a static member.
    Member(Bound<'a, Variable>),
    Function(Bound<'a, Function>),
    Record(Bound<'a, Record>),
    Enum(Bound<'a, Enum>),
    Enumerator(Bound<'a, Enum>, usize),
    Alias(Bound<'a, Alias>),
    Namespace(u32),
    Argument(Argument<'a>),
}

pub type Entities<'a> = SmallVec<[Entity<'a>; 1]>;

impl<'a> Context<'a> {
    /// The top level of one of the slice's declarations.
    pub fn of_declaration(declaration: u32) -> Self {
        Self { declaration, ..Self::default() }
    }

    pub fn in_declaration(&self, declaration: u32) -> Self {
        Self { declaration, ..self.clone() }
    }

    pub fn in_namespace(&self, namespace: u32) -> Self {
        Self { namespace, ..self.clone() }
    }

    pub fn with(&self, frame: Frame<'a>) -> Self {
        Self { frames: Some(Rc::new((frame, self.clone()))), ..*self }
    }

    /// How many frames a lookup may have to pass.
    pub fn depth(&self) -> usize {
        std::iter::successors(self.frames.as_deref(), |(_, outer)| outer.frames.as_deref()).count()
    }

    /// Outside any namespace, struct or template.
    pub fn is_global(&self) -> bool {
        self.namespace == 0 && self.is_at_namespace_level()
    }

    /// Outside any struct or template.
    pub fn is_at_namespace_level(&self) -> bool {
        self.frames.is_none()
    }

    pub fn is_in_template(&self) -> bool {
        self.frames
            .as_deref()
            .is_some_and(|(frame, outer)| matches!(frame, Frame::Template(_)) || outer.is_in_template())
    }

    pub fn is_in_record(&self) -> bool {
        self.frames.as_deref().is_some_and(|(frame, outer)| matches!(frame, Frame::Record(..)) || outer.is_in_record())
    }

    /// Outside any template or function, where a declaration means the same at each use.
    pub(super) fn is_fixed(&self) -> bool {
        self.frames.as_deref().is_none_or(|(frame, outer)| matches!(frame, Frame::Record(..)) && outer.is_fixed())
    }
}

impl Argument<'_> {
    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Type(ty) => ty.extent().depth,
            Self::Value(_) => 0,
        }
    }
}

impl Entity<'_> {
    /// Whether both stand for one declaration.
    fn is_same(&self, other: &Self) -> bool {
        use std::ptr::eq;
        match (self, other) {
            (Self::Global(a), Self::Global(b)) => a == b,
            (Self::Namespace(a), Self::Namespace(b)) => a == b,
            (Self::Member(a), Self::Member(b)) => eq(a.0, b.0),
            (Self::Function(a), Self::Function(b)) => eq(a.0, b.0),
            (Self::Record(a), Self::Record(b)) => eq(a.0, b.0),
            (Self::Enum(a), Self::Enum(b)) => eq(a.0, b.0),
            (Self::Enumerator(a, first), Self::Enumerator(b, second)) => eq(a.0, b.0) && first == second,
            (Self::Alias(a), Self::Alias(b)) => eq(a.0, b.0),
            _ => false,
        }
    }
}

/// Adds those of `more` that are not there yet.
pub fn add_new<'a>(entities: &mut Entities<'a>, more: Entities<'a>) {
    for entity in more {
        if !entities.iter().any(|known| known.is_same(&entity)) {
            entities.push(entity);
        }
    }
}

/// Offers each name that an item declares, with a way to make its entity.
pub(super) fn item_entities<'a>(
    item: &'a Item,
    context: &Context<'a>,
    offer: &mut dyn FnMut(Symbol, &dyn Fn() -> Entity<'a>),
) {
    match item {
        Item::Variable(variable) => offer(variable.name, &|| Entity::Member((variable, context.clone()))),
        Item::Function(function) => offer(function.name, &|| Entity::Function((function, context.clone()))),
        Item::Record(record) => offer(record.name, &|| Entity::Record((record, context.clone()))),
        Item::Alias(alias) => offer(alias.variable.name, &|| Entity::Alias((alias, context.clone()))),
        Item::Enum(enumeration) => {
            offer(enumeration.name, &|| Entity::Enum((enumeration, context.clone())));
            if !enumeration.scoped {
                for (index, member) in enumeration.members.iter().enumerate() {
                    offer(member.name, &|| Entity::Enumerator((enumeration, context.clone()), index));
                }
            }
        }
        _ => {}
    }
}
