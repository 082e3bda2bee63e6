//! Template arguments: those that are written, those that are deduced, and the specialization that they choose.

use super::Typer;
use super::names::Meaning;
use crate::analysis::model::entity::Genericity;
use crate::analysis::model::lookup::{Found, Wanted};
use crate::analysis::model::types::all_same;
use crate::analysis::model::{Argument, Constant, Entity, Scalar, Shape, Type};
use crate::base::limits;
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Expression, ExpressionKind, Path, TemplateArgument, TemplateParameter};

/// Making an instance takes about as long as this many steps of other kinds.
const STEPS_PER_INSTANCE: usize = 16;

/// For each parameter of a template, its argument so far.
pub(super) type Deduced = Vec<Option<Argument>>;

impl Typer<'_, '_> {
    pub(super) fn template_arguments(&mut self, arguments: &[TemplateArgument]) -> Vec<Argument> {
        arguments.iter().map(|argument| self.template_argument(argument)).collect()
    }

    fn template_argument(&mut self, argument: &TemplateArgument) -> Argument {
        let resolver = self.resolver;
        let value = match argument {
            TemplateArgument::Value(expression) => self.constant(expression),
            // A bare name is parsed as a type, whatever it is.
            TemplateArgument::Type(id) => match self.named_constant(&id.name.path) {
                Some(value) => Some(value).filter(|_| id.dimensions.is_empty()),
                None => return Argument::Type(resolver.nested(|| self.type_id(id)).unwrap_or_default()),
            },
        };
        match value {
            Some(Constant::Integer(value, scalar)) => Argument::Value(value, scalar),
            _ => Argument::UNKNOWN,
        }
    }

    /// None if the path names a type, or anything else that is no known constant.
    fn named_constant(&mut self, path: &Path) -> Option<Constant> {
        let local = self.names.local(path.name()).filter(|_| path.is_simple()).cloned();
        let meaning = match local {
            Some(local) => local,
            None if !path.arguments().is_empty() => return None,
            None => {
                let found = self.lookup_path(path, Wanted::Anything);
                let is_type = |entity| self.resolver.model.entity(entity).kind.is_type();
                if found.members.is_empty() || found.entities().any(|entity| is_type(entity) || entity == self.context)
                {
                    return None;
                }
                self.meaning_of(found, path)
            }
        };
        self.note_path(path, Wanted::Anything);
        match meaning {
            Meaning::Constant(value, _) => Some(value),
            Meaning::Local(local) => self.body.local(local).constant.clone(),
            Meaning::Variable(entity) => self.resolver.constant_of(entity).cloned(),
            _ => None,
        }
    }

    /// The instance with these arguments, and with defaults for those that are None. None past a limit.
    pub(super) fn instantiate(&self, template: Entity, mut given: Deduced) -> Option<Entity> {
        let arguments = self.complete_arguments(template, &mut given)?;
        Some(self.resolver.model.instance(template, arguments))
    }

    fn complete_arguments(&self, template: Entity, given: &mut [Option<Argument>]) -> Option<Vec<Argument>> {
        let model = self.resolver.model;
        let parameters = model.entity(template).kind.template_parameters();
        self.resolver.spend(STEPS_PER_INSTANCE + parameters.len() * parameters.len())?;
        let mut arguments = Vec::with_capacity(parameters.len());
        for (index, parameter) in parameters.iter().enumerate() {
            // A default and the type of a value may name the parameters before them.
            let inside = || Typer::new(self.resolver, model.instance(template, arguments.clone()));
            let default = || self.resolver.nested(|| Some(inside().template_argument(parameter.default.as_ref()?)))?;
            let argument = match (given.get_mut(index).and_then(Option::take).or_else(default), &parameter.ty) {
                (Some(Argument::Type(ty)), None) => {
                    self.resolver.within_limit(ty.extent().depth < limits::NESTING)?;
                    // A matrix loses its order on the way into a template.
                    Argument::Type(ty.with_order(None))
                }
                (Some(Argument::Value(value, scalar)), Some(name)) => {
                    let ty = self.resolver.nested(|| inside().declared_type(name, &[]))?;
                    match Constant::Integer(value, scalar).convert(&ty) {
                        Some(Constant::Integer(value, scalar)) => Argument::Value(value, scalar),
                        _ => Argument::UNKNOWN,
                    }
                }
                _ => Argument::UNKNOWN,
            };
            arguments.push(argument);
        }
        Some(arguments)
    }

    /// The full specialization that matches, or else the partial one, or else the primary template.
    /// None if that cannot be told, as when two partial specializations match.
    pub(super) fn choose_record(&mut self, found: &Found, written: &[TemplateArgument]) -> Option<Entity> {
        let model = self.resolver.model;
        let named = found.entities().next_back()?;
        let data = model.entity(named);
        let record = data.record()?;
        let is_own_name = data.place.genericity != Genericity::Plain && written.is_empty() && self.is_inside(named);
        if is_own_name || (record.template.is_none() && record.items.is_some()) {
            return Some(named);
        }
        let later = self.resolver.declared_later(record.name, model.entity(self.context).place);
        let mut primary = None;
        let mut specializations = Vec::new();
        for entity in found.entities().chain(later) {
            let other = model.entity(entity);
            match other.record().filter(|_| other.place.namespace == data.place.namespace) {
                Some(record) if record.specialization.is_some() => specializations.push(entity),
                Some(record) if record.items.is_some() || primary.is_none() => primary = Some(entity),
                _ => {}
            }
        }
        let is_defined = |entity: &Entity| model.entity(*entity).record().is_some_and(|record| record.items.is_some());
        if record.template.is_none() {
            return primary.filter(is_defined);
        }
        let mut given: Deduced = self.template_arguments(written).into_iter().map(Some).collect();
        let arguments = self.complete_arguments(primary?, &mut given)?;
        let mut matching = Vec::new();
        for specialization in specializations.into_iter().filter(is_defined) {
            match self.specialize(specialization, &arguments)? {
                Some(instance) if instance == specialization => return Some(instance),
                instance => matching.extend(instance),
            }
        }
        match matching[..] {
            [] => Some(model.instance(primary.filter(is_defined)?, arguments)),
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether the context is in this struct, or in one that is derived from it.
    fn is_inside(&self, record: Entity) -> bool {
        let model = self.resolver.model;
        let is_instance = model.entity(record).place.genericity == Genericity::Instance;
        is_instance
            || std::iter::successors(Some(self.context), |&inner| model.entity(inner).place.parent)
                .any(|outer| outer == record)
    }

    /// The specialization's instance for these arguments, if it has one. The outer None means that this cannot be told.
    fn specialize(&self, specialization: Entity, arguments: &[Argument]) -> Option<Option<Entity>> {
        let record = self.resolver.model.entity(specialization).record()?;
        let (pattern, parameters) = (record.specialization.as_deref()?, record.template.as_deref().unwrap_or_default());
        let mut instance = specialization;
        if !parameters.is_empty() {
            let mut deduced = vec![None; parameters.len()];
            for (part, argument) in pattern.iter().zip(arguments) {
                deduce_argument(parameters, part, argument, &mut deduced);
            }
            if deduced.iter().any(Option::is_none) || pattern.iter().any(has_modifiers) {
                return None;
            }
            instance = self.instantiate(specialization, deduced)?;
        }
        let expected = self.resolver.nested(|| Typer::new(self.resolver, instance).template_arguments(pattern))?;
        let matches = all_same(expected.iter().zip(arguments).map(|(a, b)| a.same_as(b)))?;
        Some(matches.then_some(instance))
    }
}

/// Kiln's types do not tell `const T` from `T`.
fn has_modifiers(pattern: &TemplateArgument) -> bool {
    matches!(pattern, TemplateArgument::Type(id) if !id.name.modifiers.is_empty())
}

fn deduce_argument(
    parameters: &[TemplateParameter],
    pattern: &TemplateArgument,
    argument: &Argument,
    deduced: &mut Deduced,
) {
    match (pattern, argument) {
        (TemplateArgument::Type(id), Argument::Type(ty)) => {
            deduce(parameters, &id.name.path, &id.dimensions, ty, deduced)
        }
        (TemplateArgument::Type(id), value) if id.name.path.is_simple() => {
            set_parameter(parameters, id.name.path.name(), value.clone(), deduced);
        }
        _ => {}
    }
}

/// Gives values to the parameters in a type's name, so that the name may stand for `ty`. The first value of each stays.
pub(super) fn deduce(
    parameters: &[TemplateParameter],
    path: &Path,
    dimensions: &[Option<Expression>],
    mut ty: &Type,
    deduced: &mut Deduced,
) {
    let count = |count: u32| Argument::Value(count.into(), Scalar::Int);
    for dimension in dimensions {
        let Type::Array(element, length) = ty else { return };
        if let (Some(Expression { kind: ExpressionKind::Name(name), .. }), Some(length)) = (dimension, length) {
            set_parameter(parameters, *name, count(*length), deduced);
        }
        ty = element;
    }
    if path.is_simple() {
        return set_parameter(parameters, path.name(), Argument::Type(ty.concrete()), deduced);
    }
    let scalar = |scalar: &Scalar| Argument::Type(Type::scalar_of(*scalar).concrete());
    let arguments = match (ty, path.name().as_str()) {
        (Type::Numeric(own, Shape::Vector(length), _), "vector") => vec![scalar(own), count(*length)],
        (Type::Numeric(own, Shape::Matrix { rows, columns }, _), "matrix") => {
            vec![scalar(own), count(*rows), count(*columns)]
        }
        (Type::Object(object), _) if object.name == path.name() => {
            [Argument::Type(object.element.clone())].into_iter().chain(object.count.map(count)).collect()
        }
        (Type::Record(record), _) if record.definition.name == path.name() => record.arguments.clone(),
        _ => return,
    };
    for (pattern, argument) in path.arguments().iter().zip(&arguments) {
        deduce_argument(parameters, pattern, argument, deduced);
    }
}

fn set_parameter(parameters: &[TemplateParameter], name: Symbol, argument: Argument, deduced: &mut Deduced) {
    if let Some(index) = parameters.iter().position(|parameter| parameter.name == name) {
        deduced[index].get_or_insert(argument);
    }
}
