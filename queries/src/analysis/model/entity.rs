//! Entities: the variables, functions and types that environments declare, and the instances of templates.

use std::sync::{Arc, OnceLock};

use super::environment::EnvironmentId;
use super::lookup::Found;
use super::members::Members;
use super::namespace::NamespaceId;
use super::{Body, Constant, Model, RecordType, Scalar, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::{Alias, Buffer, Enum, Function, Path, Record, TemplateParameter, Variable};

/// An entity is also the *context* of the syntax in it: it tells what the names there mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entity(u32);

#[derive(Clone)]
pub(super) enum Kind {
    /// A global, a field or a static member. The other entity is the `cbuffer` or `tbuffer` around it.
    Variable(Arc<Variable>, Option<Entity>),
    Function(Arc<Function>),
    Record(Arc<Record>),
    Enum(Arc<Enum>),
    /// It counts on from the member `start`, which is the nearest that has a value, or else the first.
    Enumerator {
        enumeration: Arc<Enum>,
        index: usize,
        start: usize,
    },
    Alias(Arc<Alias>),
    Buffer(Arc<Buffer>),
    Using(Arc<Path>),
}

/// Where an entity stands.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub environment: EnvironmentId,
    pub namespace: NamespaceId,
    /// The struct, enum or function around it.
    pub parent: Option<Entity>,
    pub genericity: Genericity,
    /// Whether it may see names that lookup does not find.
    pub is_open: bool,
}

/// How an entity relates to templates. One inside another takes the higher of its own and its parent's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Genericity {
    Plain,
    Instance,
    /// A template as it is written, or an instance with an unknown argument.
    Generic,
}

pub(super) struct EntityData {
    pub kind: Kind,
    pub place: Place,
    /// What its template parameters stand for. For a type inside a function, the locals that it may use.
    pub arguments: Vec<(Symbol, Argument)>,
    pub members: OnceLock<Box<Members>>,
    pub ty: OnceLock<Type>,
    /// None if one of them is not known.
    pub bases: OnceLock<Option<Vec<Arc<RecordType>>>>,
    pub constant: OnceLock<Option<Constant>>,
    pub signature: OnceLock<Box<Signature>>,
    pub body: OnceLock<Box<Body>>,
    pub target: OnceLock<Box<Found>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Argument {
    Type(Type),
    Value(i64, Scalar),
}

pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub ty: Type,
    pub is_input: bool,
    pub is_output: bool,
}

impl Argument {
    pub const UNKNOWN: Self = Self::Type(Type::Unknown);

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::Type(ty) => ty.extent().depth,
            Self::Value(..) => 0,
        }
    }

    pub(super) fn is_known(&self) -> bool {
        !matches!(self, Self::Type(ty) if !ty.is_known())
    }

    /// None where either is not known well enough to say.
    pub(super) fn same_as(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Type(a), Self::Type(b)) => a.same_as(b),
            (Self::Value(a, _), Self::Value(b, _)) => Some(a == b),
            _ => None,
        }
    }
}

impl Signature {
    /// None where a type is not known well enough to say.
    pub fn has_same_parameters(&self, other: &Self) -> Option<bool> {
        if self.parameters.len() != other.parameters.len() {
            return Some(false);
        }
        super::types::all_same(self.parameters.iter().zip(&other.parameters).map(|(a, b)| a.ty.same_as(&b.ty)))
    }
}

impl Kind {
    pub fn name(&self) -> Symbol {
        match self {
            Self::Variable(variable, _) => variable.name,
            Self::Function(function) => function.name,
            Self::Record(record) => record.name,
            Self::Enum(enumeration) => enumeration.name,
            Self::Enumerator { enumeration, index, .. } => enumeration.members[*index].name,
            Self::Alias(alias) => alias.variable.name,
            Self::Using(path) => path.name(),
            // No expression can name a `cbuffer`.
            Self::Buffer(_) => sym::END,
        }
    }

    /// The token of its name.
    pub fn at(&self) -> u32 {
        match self {
            Self::Variable(variable, _) => variable.at,
            Self::Function(function) => function.at,
            Self::Record(record) => record.tokens.start as u32,
            Self::Enum(enumeration) => enumeration.tokens.start as u32,
            Self::Enumerator { enumeration, index, .. } => enumeration.members[*index].at,
            Self::Alias(alias) => alias.variable.at,
            Self::Using(path) => path.at,
            Self::Buffer(buffer) => buffer.at,
        }
    }

    pub fn template_parameters(&self) -> &[TemplateParameter] {
        let template = match self {
            Self::Function(function) => function.template.as_deref(),
            Self::Record(record) => record.template.as_deref(),
            Self::Alias(alias) => alias.template.as_deref(),
            _ => None,
        };
        template.unwrap_or_default()
    }

    pub fn is_type(&self) -> bool {
        matches!(self, Self::Record(_) | Self::Enum(_) | Self::Alias(_))
    }
}

impl EntityData {
    pub fn function(&self) -> Option<&Arc<Function>> {
        if let Kind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn record(&self) -> Option<&Arc<Record>> {
        if let Kind::Record(record) = &self.kind { Some(record) } else { None }
    }

    pub fn variable(&self) -> Option<&Arc<Variable>> {
        if let Kind::Variable(variable, _) = &self.kind { Some(variable) } else { None }
    }

    /// The place of the entities inside this one, whose handle is `own`.
    pub fn inside(&self, own: Entity) -> Place {
        Place { parent: Some(own), ..self.place }
    }
}

impl Model {
    pub(super) fn entity(&self, entity: Entity) -> &EntityData {
        &self.entities[entity.0 as usize]
    }

    /// An entity as it is written. If it is a template, its parameters are unknown.
    pub(super) fn add_entity(&self, kind: Kind, place: Place) -> Entity {
        self.add_entity_with(kind, place, Vec::new())
    }

    /// `arguments` are for the template's parameters. Those that are left out are unknown.
    fn add_entity_with(&self, kind: Kind, mut place: Place, arguments: Vec<Argument>) -> Entity {
        let given = arguments.into_iter().chain(std::iter::repeat(Argument::UNKNOWN));
        let arguments: Vec<_> = kind.template_parameters().iter().map(|parameter| parameter.name).zip(given).collect();
        for (_, argument) in &arguments {
            let own = if argument.is_known() { Genericity::Instance } else { Genericity::Generic };
            place.genericity = place.genericity.max(own);
        }
        self.add_capturing_entity(kind, place, arguments)
    }

    /// An entity in which each of `names` stands for its argument.
    pub(super) fn add_capturing_entity(&self, kind: Kind, place: Place, names: Vec<(Symbol, Argument)>) -> Entity {
        Entity(self.entities.push(EntityData {
            kind,
            place,
            arguments: names,
            members: OnceLock::new(),
            ty: OnceLock::new(),
            bases: OnceLock::new(),
            constant: OnceLock::new(),
            signature: OnceLock::new(),
            body: OnceLock::new(),
            target: OnceLock::new(),
        }) as u32)
    }

    pub(super) fn instance(&self, template: Entity, arguments: Vec<Argument>) -> Entity {
        self.instance_in(template, self.entity(template).place.parent, arguments)
    }

    /// The instance whose struct is `parent`. That differs from the template's own for a method that is defined outside
    /// a struct template.
    pub(super) fn instance_in(&self, template: Entity, parent: Option<Entity>, arguments: Vec<Argument>) -> Entity {
        let key = (template, parent, arguments);
        if let Some(known) = self.instances.get(&key) {
            return *known;
        }
        let data = self.entity(template);
        let genericity = parent.map_or(Genericity::Plain, |parent| self.entity(parent).place.genericity);
        let instance =
            self.add_entity_with(data.kind.clone(), Place { parent, genericity, ..data.place }, key.2.clone());
        *self.instances.entry(key).or_insert(instance)
    }
}
