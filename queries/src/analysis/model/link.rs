//! From what a declaration sees to what the slice has: the body behind a head, and the definition behind a prototype.

use rustc_hash::FxHashMap;

use super::environment::EnvironmentId;
use super::{Argument, BoundSlice, Entity};
use crate::base::symbol::Symbol;

/// The index of the declaration that each environment belongs to.
pub(super) type Positions = FxHashMap<EnvironmentId, u32>;

/// The functions with a body and the variables outside structs, by their own name and that of their struct.
pub(super) type Definitions = FxHashMap<(Symbol, Option<Symbol>), Vec<Entity>>;

impl BoundSlice<'_> {
    fn positions(&self) -> &Positions {
        self.positions.get_or_init(|| {
            let mut positions = Positions::default();
            positions.reserve(2 * self.declarations.len());
            for (index, declaration) in (0..).zip(&self.declarations) {
                positions.insert(declaration.head, index);
                for other in [declaration.whole, declaration.first_head] {
                    if other != declaration.head {
                        positions.insert(other, index);
                    }
                }
            }
            positions
        })
    }

    /// The index of the declaration that holds an entity. None for a struct that the compiler predefines.
    pub fn position(&self, entity: Entity) -> Option<usize> {
        let environment = self.resolver.model.entity(entity).place.environment;
        self.positions().get(&environment).map(|&index| index as usize)
    }

    /// The entity that has the code or the storage of a function or a variable. None if the slice only declares it.
    pub fn definition_of(&self, entity: Entity) -> Option<Entity> {
        let data = self.resolver.model.entity(entity);
        let is_declared_apart = match data.function() {
            Some(function) => function.body.is_none(),
            None => data.variable().is_some_and(|variable| data.place.parent.is_some() && variable.owner.is_empty()),
        };
        if is_declared_apart {
            return self.separate_definition_of(entity);
        }
        if data.function().is_some() && self.resolver.environment_of(entity).is_whole {
            return Some(entity);
        }
        let whole = self.declarations[self.position(entity)?].whole;
        if whole == data.place.environment {
            return Some(entity);
        }
        let namesakes = self.resolver.top_level(whole).named(data.kind.name()).iter();
        let is_at_same_token = |&other: &Entity| self.resolver.model.entity(other).kind.at() == data.kind.at();
        namesakes.filter_map(|member| member.entity()).find(is_at_same_token)
    }

    fn separate_definition_of(&self, declared: Entity) -> Option<Entity> {
        let model = self.resolver.model;
        let data = model.entity(declared);
        let mut candidates = self.definitions().get(&self.name_and_owner(declared))?.iter().copied();
        let is_beside = |other: &Entity| model.entity(*other).place.namespace == data.place.namespace;
        if data.function().is_none() {
            return candidates.rfind(|other| is_beside(other) && model.entity(*other).variable().is_some());
        }
        let signature = self.resolver.signature_of(declared)?;
        let mut likely = None;
        for candidate in candidates.filter(is_beside) {
            self.resolver.spend(1)?;
            let Some(candidate) = self.instance_like(candidate, declared) else { continue };
            match signature.has_same_parameters(self.resolver.signature_of(candidate)?) {
                Some(true) => return Some(candidate),
                None => likely = likely.or(Some(candidate)),
                Some(false) => {}
            }
        }
        likely
    }

    /// A function's definition with the template arguments of a prototype, or of the prototype's struct. None if it
    /// takes other ones.
    fn instance_like(&self, definition: Entity, prototype: Entity) -> Option<Entity> {
        let model = self.resolver.model;
        let data = model.entity(prototype);
        let owner = data.place.parent.map(|parent| model.entity(parent));
        let bound = owner.filter(|_| data.arguments.is_empty()).map_or(&data.arguments, |owner| &owner.arguments);
        let arguments: Vec<Argument> = bound.iter().map(|(_, argument)| argument.clone()).collect();
        let expected = model.entity(definition).function()?.template.as_ref().map_or(0, Vec::len);
        match expected == arguments.len() {
            true if expected == 0 => Some(definition),
            true => Some(model.instance_in(definition, data.place.parent, arguments)),
            false => None,
        }
    }

    fn name_and_owner(&self, entity: Entity) -> (Symbol, Option<Symbol>) {
        let data = self.resolver.model.entity(entity);
        let written =
            data.function().and_then(|function| function.owner.last().copied()).filter(|_| data.place.is_open);
        (data.kind.name(), data.place.parent.map(|parent| self.resolver.model.entity(parent).kind.name()).or(written))
    }

    fn definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| {
            let mut definitions = Definitions::default();
            for declaration in &self.declarations {
                for &entity in &self.resolver.top_level(declaration.whole).all {
                    let data = self.resolver.model.entity(entity);
                    let has_body = data.function().is_some_and(|function| function.body.is_some());
                    if has_body || data.variable().is_some_and(|variable| !variable.owner.is_empty()) {
                        definitions.entry(self.name_and_owner(entity)).or_default().push(entity);
                    }
                }
            }
            definitions
        })
    }
}
