//! Answers questions about entities, and caches each answer in its entity.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};

use super::entity::Kind;
use super::environment::Environment;
use super::lookup::{Found, Wanted};
use super::typer::Typer;
use super::{Body, Constant, Entity, Model, RecordType, Signature, Type};
use crate::base::diagnostic::Anchor;
use crate::base::limits;
use crate::syntax::declarations::Declaration;
use crate::syntax::pool::Pool;

#[derive(Clone, Copy, PartialEq)]
enum Question {
    Type,
    Bases,
    Constant,
    Signature,
    Body,
    Target,
    Other,
}

/// One slice's access to the model. It bounds the work, since types and constants can refer to themselves or multiply.
pub(super) struct Resolver<'a> {
    pub model: &'a Model,
    pub pool: &'a Pool,
    depth: Cell<usize>,
    fuel: Cell<usize>,
    passed_limit: Cell<bool>,
    in_progress: RefCell<Vec<(Entity, Question)>>,
    /// The index of the outermost question in progress that has been asked again. The answers to those inside it lack
    /// its own, so they are not kept.
    cycle_start: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(model: &'a Model, pool: &'a Pool) -> Self {
        Self {
            model,
            pool,
            depth: Cell::new(0),
            fuel: Cell::new(limits::RESOLVING_STEPS),
            passed_limit: Cell::new(false),
            in_progress: RefCell::default(),
            cycle_start: Cell::new(usize::MAX),
        }
    }

    /// Whether some answer so far was left unknown for its size alone. Nothing is cached after that.
    pub fn has_passed_limit(&self) -> bool {
        self.passed_limit.get()
    }

    /// None once the slice has used up its steps.
    pub fn spend(&self, steps: usize) -> Option<()> {
        let left = self.fuel.get().checked_sub(steps);
        self.fuel.set(left.unwrap_or(0));
        self.within_limit(left.is_some())
    }

    pub fn within_limit(&self, holds: bool) -> Option<()> {
        if !holds {
            self.passed_limit.set(true);
        }
        holds.then_some(())
    }

    /// Runs one level of a recursion. None if that is too deep.
    #[inline]
    pub fn nested<T>(&self, run: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        self.within_limit(depth < limits::RESOLVING_DEPTH)?;
        self.depth.set(depth + 1);
        let result = run();
        self.depth.set(depth);
        Some(result)
    }

    /// None if `answer` is already running for this entity.
    pub fn without_cycle<T>(&self, entity: Entity, answer: impl FnOnce() -> T) -> Option<T> {
        self.ask(entity, Question::Other, answer)
    }

    fn ask<T>(&self, entity: Entity, question: Question, answer: impl FnOnce() -> T) -> Option<T> {
        let own = self.in_progress.borrow().len();
        if let Some(start) = self.in_progress.borrow().iter().position(|asked| *asked == (entity, question)) {
            self.cycle_start.set(self.cycle_start.get().min(start));
            return None;
        }
        self.spend(1)?;
        self.in_progress.borrow_mut().push((entity, question));
        let outer_cycle = self.cycle_start.replace(usize::MAX);
        let result = self.nested(answer);
        self.in_progress.borrow_mut().pop();
        let is_inside_cycle = self.cycle_start.get() < own;
        self.cycle_start.set(if is_inside_cycle { self.cycle_start.get().min(outer_cycle) } else { outer_cycle });
        result.filter(|_| !is_inside_cycle && !self.has_passed_limit())
    }

    /// Two threads may both work out an answer. They agree, and the first is kept.
    #[inline]
    fn cached<T>(
        &self,
        entity: Entity,
        question: Question,
        cell: &'a OnceLock<T>,
        answer: impl FnOnce() -> T,
    ) -> Option<&'a T> {
        cell.get().or_else(|| self.ask(entity, question, answer).map(|answer| cell.get_or_init(|| answer)))
    }

    /// The type that an entity has or is.
    pub fn type_of(&self, entity: Entity) -> &'a Type {
        let data = self.model.entity(entity);
        if let Some(known) = data.ty.get() {
            return known;
        }
        // The bases come first, so that `struct D : Base<D>` gives the same whichever is asked for.
        if matches!(data.kind, Kind::Record(_)) && self.bases_of(entity).is_none() {
            return &Type::Unknown;
        }
        self.cached(entity, Question::Type, &data.ty, || Typer::new(self, entity).own_type()).unwrap_or(&Type::Unknown)
    }

    /// None if a base of the struct is not known.
    pub fn bases_of(&self, record: Entity) -> Option<&'a [Arc<RecordType>]> {
        let cell = &self.model.entity(record).bases;
        self.cached(record, Question::Bases, cell, || Typer::new(self, record).own_bases())?.as_deref()
    }

    /// The value of an enumerator or a `static const`.
    pub fn constant_of(&self, entity: Entity) -> Option<&'a Constant> {
        let cell = &self.model.entity(entity).constant;
        self.cached(entity, Question::Constant, cell, || Typer::new(self, entity).own_constant())?.as_ref()
    }

    pub fn signature_of(&self, function: Entity) -> Option<&'a Signature> {
        let cell = &self.model.entity(function).signature;
        let answer = || Typer::new(self, function).own_signature().into();
        self.cached(function, Question::Signature, cell, answer).map(Box::as_ref)
    }

    /// The entity's own code, typed. A function must be that of a whole environment.
    pub fn body_of(&self, entity: Entity) -> Option<&'a Body> {
        let answer = || Typer::new(self, entity).own_body().shrunk().into();
        self.cached(entity, Question::Body, &self.model.entity(entity).body, answer).map(Box::as_ref)
    }

    /// What a `using` declaration names.
    pub(super) fn target_of(&self, using: Entity) -> Option<&'a Found> {
        let data = self.model.entity(using);
        let Kind::Using(path) = &data.kind else { return None };
        let answer = || Typer::new(self, using).lookup_path(path, Wanted::Anything).into();
        self.cached(using, Question::Target, &data.target, answer).map(Box::as_ref)
    }

    pub fn environment_of(&self, entity: Entity) -> &'a Environment {
        self.model.environment(self.model.entity(entity).place.environment)
    }

    pub fn declaration_of(&self, entity: Entity) -> &'a Declaration {
        self.pool.declaration(self.environment_of(entity).declaration)
    }

    /// Of a token in the entity's declaration.
    pub fn anchor(&self, context: Entity, token: u32) -> Anchor {
        self.declaration_of(context).anchor(token)
    }
}
