//! A slice's view of the model: its declarations with their environments, and the type check of them all.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashSet;

use super::bind::{BoundDeclaration, Parts, bind};
use super::entity::Kind;
use super::environment::EnvironmentId;
use super::link::{Definitions, Positions};
use super::resolver::Resolver;
use super::typer::Typer;
use super::{Argument, Body, Detail, Entity, Miss, MissKind, Model, Report, Type};
use crate::base::diagnostic::Anchor;
use crate::base::limits;
use crate::base::symbol::Symbol;
use crate::syntax::declarations::Declaration;
use crate::syntax::pool::Pool;
use crate::syntax::slice::Program;

pub struct BoundSlice<'a> {
    pub(super) program: &'a Program,
    pub(super) resolver: Resolver<'a>,
    pub(super) declarations: Vec<BoundDeclaration>,
    pub(super) positions: OnceCell<Positions>,
    pub(super) definitions: OnceCell<Definitions>,
    /// An entry's body is seldom the same in two slices, so it goes with the slice and not into the model.
    entry: OnceCell<(Entity, Body)>,
    parts: Parts,
    newly_typed: Cell<u64>,
}

impl<'a> BoundSlice<'a> {
    pub fn new(program: &'a Program, parts: Parts, model: &'a Model, pool: &'a Pool) -> Self {
        let resolver = Resolver::new(model, pool);
        let declarations = bind(program, parts, &resolver);
        Self {
            program,
            resolver,
            declarations,
            positions: OnceCell::new(),
            definitions: OnceCell::new(),
            entry: OnceCell::new(),
            parts,
            newly_typed: Cell::new(0),
        }
    }

    /// How source outside any namespace names a type. None if it cannot, as for a struct inside a function.
    pub fn source_name(&self, ty: &Type) -> Option<String> {
        let model = self.resolver.model;
        let record = match ty {
            Type::Numeric(scalar, shape, Detail::Plain) if shape.components() <= 16 => {
                return Some(scalar.spelled(*shape));
            }
            Type::Record(record) if !record.definition.name.as_str().contains(' ') => record,
            _ => return None,
        };
        let mut name = match model.entity(record.entity).place.parent {
            Some(parent) => self.source_name(self.resolver.type_of(parent))? + "::",
            None => model.namespaces.path(record.namespace).iter().map(|outer| format!("{outer}::")).collect(),
        };
        name += record.definition.name.as_str();
        if record.definition.template.is_some() {
            self.resolver.spend(record.arguments.len())?;
            let spell = |argument: &Argument| match argument {
                Argument::Type(ty) => self.source_name(ty),
                Argument::Value(value, _) => Some(value.to_string()),
            };
            name += &format!("<{}>", record.arguments.iter().map(spell).collect::<Option<Vec<_>>>()?.join(", "));
        }
        Some(name)
    }

    pub fn all_declarations(&self) -> impl Iterator<Item = &'a Declaration> + use<'a> {
        let pool = self.resolver.pool;
        self.program.declarations.iter().map(move |&id| pool.declaration(id))
    }

    pub fn mentions(&self, name: Symbol) -> bool {
        self.all_declarations().any(|declaration| declaration.names.mentions().contains(&name))
    }

    /// How many declarations [`Self::check`] was the first to type.
    pub fn newly_typed(&self) -> u64 {
        self.newly_typed.get()
    }

    /// The typed code of an entity. A function must be a [definition](Self::definition_of). None past a limit.
    pub fn body(&self, entity: Entity) -> Option<&Body> {
        let data = self.resolver.model.entity(entity);
        if let Some(known) = data.body.get() {
            return Some(known);
        }
        if self.is_entry(entity) {
            let (entry, body) = self.entry.get_or_init(|| (entity, Typer::new(&self.resolver, entity).own_body()));
            if *entry == entity {
                return (!self.resolver.has_passed_limit()).then_some(body);
            }
        }
        self.resolver.body_of(entity)
    }

    fn is_entry(&self, entity: Entity) -> bool {
        let function = self.resolver.model.entity(entity).function();
        function.is_some_and(|function| function.body.is_some() && function.name.as_str() == self.program.options.entry)
    }

    /// Types every declaration, and each instance of a template that they call.
    pub fn check(&self) -> Report {
        let mut report = Report::default();
        for declaration in &self.declarations {
            let known = report.misses.len();
            self.add_declaration(declaration.whole, &mut report);
            for miss in &mut report.misses[known..] {
                if self.is_declared_later(miss, declaration.whole) {
                    miss.kind = MissKind::TooEarly;
                }
            }
        }
        let mut seen = FxHashSet::default();
        for (instance, call) in std::mem::take(&mut report.instances) {
            self.add_instance(instance, call, 0, &mut seen, &mut report);
        }
        // Past a limit, a lookup may have come back empty for that reason alone.
        if self.resolver.has_passed_limit() { Report { has_unclear_code: true, ..Report::default() } } else { report }
    }

    fn add_declaration(&self, id: EnvironmentId, report: &mut Report) {
        let cell = &self.resolver.model.environment(id).report;
        if let Some(known) = cell.get() {
            return report.add(known);
        }
        let mut own = Report::default();
        self.add_entities(&self.resolver.top_level(id).all, &mut own);
        report.add(&own);
        if !self.resolver.has_passed_limit() && cell.set(own).is_ok() {
            self.newly_typed.set(self.newly_typed.get() + 1);
        }
    }

    fn add_entities(&self, entities: &[Entity], report: &mut Report) {
        for &entity in entities {
            if self.parts == Parts::Reports && self.is_entry(entity) {
                report.add(&Typer::new(&self.resolver, entity).own_report());
            } else if let Some(body) = self.body(entity) {
                report.add(&body.report);
            }
            if matches!(self.resolver.model.entity(entity).kind, Kind::Record(_) | Kind::Enum(_)) {
                self.add_entities(&self.resolver.members(entity).all, report);
            }
        }
    }

    /// `call` is in code that is no template.
    fn add_instance(
        &self,
        instance: Entity,
        call: Anchor,
        depth: usize,
        seen: &mut FxHashSet<Entity>,
        report: &mut Report,
    ) {
        if depth == limits::CALL_DEPTH || !seen.insert(instance) {
            return;
        }
        let Some(body) = self.definition_of(instance).and_then(|definition| self.body(definition)) else { return };
        let mut own = body.report.clone();
        for finding in &mut own.findings {
            finding.labels.push((call, "this call gives the template its types".into()));
        }
        let inner = std::mem::take(&mut own.instances);
        report.add(&own);
        for (instance, _) in inner {
            self.add_instance(instance, call, depth + 1, seen, report);
        }
    }

    /// Whether a missing name is declared further down, where `user` would see it if it stood there.
    fn is_declared_later(&self, miss: &Miss, user: EnvironmentId) -> bool {
        let Some(&first) = self.resolver.top_level(user).all.first() else { return false };
        let namespaces = &self.resolver.model.namespaces;
        let here = self.resolver.model.entity(first).place.namespace;
        let declares = |(later, declaration): (&BoundDeclaration, &Declaration)| {
            let is_visible = |member| namespaces.encloses(self.resolver.namespace_of(member), here);
            declaration.offers.has(miss.name)
                && self.resolver.top_level(later.head).named(miss.name).iter().any(is_visible)
        };
        matches!(miss.kind, MissKind::Own | MissKind::MaybeBuiltin)
            && self.declarations.iter().zip(self.all_declarations()).any(declares)
    }
}
