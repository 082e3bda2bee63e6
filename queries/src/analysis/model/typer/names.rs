//! What a name means at one place in the code: the locals in scope, and what lookup finds beyond them.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Typer;
use crate::analysis::model::entity::{Genericity, Kind};
use crate::analysis::model::lookup::{Found, Wanted};
use crate::analysis::model::members::Member;
use crate::analysis::model::namespace::NamespaceId;
use crate::analysis::model::{Argument, Constant, Detail, Entity, LocalId, MissKind, Shape, Type};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::symbol::Symbol;
use crate::base::symbol_map::SymbolMap;
use crate::syntax::builtins::{is_builtin, is_builtin_namespace, is_in_builtin_style, table};
use crate::syntax::parse::{Path, Segment};

/// Searching this many names takes about as long as one step of resolving.
const NAMES_PER_STEP: usize = 256;

#[derive(Clone)]
pub(super) enum Meaning {
    Local(LocalId),
    Variable(Entity),
    Constant(Constant, Type),
    Type(Type),
    /// The shader's own, which may be none if the name is an intrinsic's.
    Functions(Rc<Found>),
    /// An intrinsic that the shader does not overload.
    Intrinsic,
    /// One of the compiler's own names that is not modelled, or a template's parameter.
    Unmodelled,
    /// Code that was not understood may give it any meaning.
    Unsure,
    Missing,
}

/// What a name is used as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Value,
    Callee,
    Type,
}

#[derive(Default)]
pub(super) struct Names {
    /// None for one whose block has ended.
    locals: SymbolMap<Option<Local>>,
    /// What each local has hidden, so that the end of its block can bring that back.
    hidden: Vec<(Symbol, Option<Local>)>,
    /// The start of the innermost block in `hidden`.
    block: usize,
    /// What lookup has found for names that are no locals.
    outer: SymbolMap<Meaning>,
    /// The same for a name after one qualifier.
    qualified: FxHashMap<(Symbol, Symbol), Meaning>,
    usings: FxHashSet<NamespaceId>,
    /// The same, in the order of their lines.
    using_lines: Vec<NamespaceId>,
    /// Whether a `using namespace` in the function has brought in names that are not listed.
    has_unlisted: bool,
    /// The variables of `for` loops that have ended.
    pub ended_loop_variables: Vec<Symbol>,
}

struct Local {
    meaning: Meaning,
    /// Its index in [`Names::hidden`].
    order: usize,
    /// The token of its name.
    at: u32,
    /// Whether a second declaration in its block is surely a mistake.
    is_unique: bool,
}

/// The scope that the segments before the last one lead to.
pub(super) enum Qualifier {
    Namespace(NamespaceId),
    /// A struct or an enum.
    Owner(Entity),
    Unknown,
}

impl Names {
    pub fn local(&self, name: Symbol) -> Option<&Meaning> {
        Some(&self.locals.get(name)?.as_ref()?.meaning)
    }

    /// A local in scope, and the token that declares it.
    pub fn declared_local(&self, name: Symbol) -> Option<(&Meaning, u32)> {
        self.locals.get(name)?.as_ref().map(|local| (&local.meaning, local.at))
    }

    pub fn in_scope(&self) -> impl Iterator<Item = Symbol> {
        self.locals.iter().filter(|(_, local)| local.is_some()).map(|(name, _)| *name)
    }

    pub fn used_namespaces(&self) -> &[NamespaceId] {
        &self.using_lines
    }

    pub fn has_usings(&self) -> bool {
        !self.usings.is_empty() || self.has_unlisted
    }

    /// Whether to declare this name again here would be a mistake.
    pub fn is_taken(&self, name: Symbol) -> bool {
        self.locals.get(name).and_then(Option::as_ref).is_some_and(|it| it.is_unique && it.order >= self.block)
    }

    /// How many declarations are in scope, hidden ones included.
    pub fn count(&self) -> usize {
        self.hidden.len()
    }

    pub fn declared_since(&self, count: usize) -> impl Iterator<Item = Symbol> {
        self.hidden[count..].iter().map(|(name, _)| *name)
    }

    /// True if the name was already declared in this block.
    pub fn declare(&mut self, name: Symbol, meaning: Meaning, at: u32, is_unique: bool) -> bool {
        let is_repeated = is_unique && self.is_taken(name);
        let earlier =
            self.locals.get_or_default(name).replace(Local { meaning, order: self.hidden.len(), at, is_unique });
        self.hidden.push((name, earlier));
        is_repeated
    }

    pub fn with_capacity(names: usize) -> Self {
        Self { locals: SymbolMap::with_capacity(names), outer: SymbolMap::with_capacity(names), ..Self::default() }
    }

    /// A `using namespace` line has come into scope, or has left it.
    fn forget_lookups(&mut self) {
        self.outer.clear();
        self.qualified = FxHashMap::default();
    }
}

impl Typer<'_, '_> {
    /// Forgets the names that `run` brings into scope.
    pub(super) fn in_block<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.names.hidden.len();
        let outer_block = std::mem::replace(&mut self.names.block, start);
        let using_lines = self.names.using_lines.len();
        let result = run(self);
        let names = &mut self.names;
        for (name, earlier) in names.hidden.drain(start..).rev() {
            names.locals.insert(name, earlier);
        }
        for used in names.using_lines.split_off(using_lines) {
            names.usings.remove(&used);
            names.forget_lookups();
        }
        names.block = outer_block;
        result
    }

    pub(super) fn declare(&mut self, name: Symbol, meaning: Meaning, at: u32, is_unique: bool) {
        let is_repeated = self.names.declare(name, meaning, at, is_unique && name.is_identifier());
        self.note_local(name, at);
        if is_repeated {
            let finding = Finding::new(Lint::Redefinition, format!("`{name}` is already declared in this block"));
            self.report(at, finding.about(name).help("rename it, or assign to the first one"));
        }
    }

    pub(super) fn use_namespace(&mut self, path: &Path) {
        self.note_path(path, Wanted::Type);
        let is_builtin = path.segments.first().is_some_and(|first| is_builtin_namespace(first.name.as_str()));
        let used = match self.lookup_path(path, Wanted::Type).members.first() {
            Some(Member::Namespace(used)) => Some(*used),
            _ => None,
        };
        self.names.has_unlisted |= is_builtin || used.is_none();
        self.names.using_lines.extend(used.filter(|&used| self.names.usings.insert(used)));
        self.names.forget_lookups();
    }

    #[inline]
    pub(super) fn meaning(&mut self, name: Symbol) -> Meaning {
        if let Some(known) = self.names.local(name).or_else(|| self.names.outer.get(name)) {
            return known.clone();
        }
        let meaning = self.outer_meaning(name);
        // Other typers can nest by the thousand, and each map in use takes room for all symbols.
        if self.reachability.is_in_body() {
            self.names.outer.insert(name, meaning.clone());
        }
        meaning
    }

    fn outer_meaning(&mut self, name: Symbol) -> Meaning {
        let found = self.lookup(name, Wanted::Anything);
        self.meaning_of(found, &Path::simple(name, 0))
    }

    pub(super) fn meaning_of_path(&mut self, path: &Path) -> Meaning {
        self.note_path(path, Wanted::Anything);
        if let ([only], false) = (path.segments.as_slice(), path.rooted)
            && let Some(local) = self.names.local(only.name)
        {
            return local.clone();
        }
        let key = match path.segments.as_slice() {
            [Segment { name: owner, arguments: None, .. }, Segment { name, arguments: None, .. }] if !path.rooted => {
                self.names.local(*owner).is_none().then_some((*owner, *name))
            }
            _ => None,
        };
        if let Some(known) = key.and_then(|key| self.names.qualified.get(&key)) {
            return known.clone();
        }
        let found = self.lookup_path(path, Wanted::Anything);
        let meaning = self.meaning_of(found, path);
        self.names.qualified.extend(key.map(|key| (key, meaning.clone())));
        meaning
    }

    pub(super) fn meaning_of(&mut self, found: Found, path: &Path) -> Meaning {
        let model = self.resolver.model;
        let is_function = |entity| model.entity(entity).function().is_some();
        // As in `ConstantBuffer<View> View`, a value hides a struct of its own name.
        let mut values =
            found.entities().filter(|&entity| !model.entity(entity).kind.is_type() && !is_function(entity));
        let (value, other_value) = (values.next_back(), values.next_back());
        drop(values);
        match (value, found.members.last()) {
            (_, None) => self.builtin_meaning(found, path),
            _ if found.may_be_hidden && !found.entities().all(|entity| model.entity(entity).kind.is_type()) => {
                Meaning::Unsure
            }
            (Some(a), _) if other_value.is_some_and(|b| self.resolver.type_of(a) != self.resolver.type_of(b)) => {
                Meaning::Unsure
            }
            (Some(entity), _) => match (&model.entity(entity).kind, self.resolver.type_of(entity)) {
                (Kind::Variable(..), _) => Meaning::Variable(entity),
                (_, ty) => match self.resolver.constant_of(entity) {
                    Some(value) => Meaning::Constant(value.clone(), ty.clone()),
                    None => Meaning::Unmodelled,
                },
            },
            _ if found.entities().any(is_function) => Meaning::Functions(found.into()),
            (_, Some(Member::Argument(Argument::Value(value, scalar)))) => {
                Meaning::Constant(Constant::Integer(*value, *scalar), Type::scalar_of(*scalar))
            }
            (_, Some(Member::Argument(Argument::Type(Type::Unknown)) | Member::Namespace(_))) => Meaning::Unmodelled,
            _ if path.arguments().is_empty() => Meaning::Type(self.type_of_found(&found, path.arguments())),
            _ => Meaning::Type(self.path_type(path)),
        }
    }

    fn builtin_meaning(&mut self, found: Found, path: &Path) -> Meaning {
        let name = path.name();
        if let Some(ty) = self.builtin_path_type(path) {
            return Meaning::Type(ty);
        }
        let is_intrinsic = path.segments.len() == 1 && !table::intrinsic(name).is_empty();
        match () {
            _ if path.segments.len() > 1 && is_builtin_namespace(path.segments[0].name.as_str()) => Meaning::Unmodelled,
            _ if found.may_be_hidden => Meaning::Unsure,
            _ if !found.hidden.is_empty() || (is_intrinsic && found.is_partial) => Meaning::Functions(found.into()),
            _ if is_intrinsic => Meaning::Intrinsic,
            _ if found.is_partial => Meaning::Unsure,
            _ if path.segments.len() == 1 && self.is_compilers_own(name) => Meaning::Unmodelled,
            _ => Meaning::Missing,
        }
    }

    pub(super) fn is_compilers_own(&self, name: Symbol) -> bool {
        // FXC ignores letter case in many of its keywords.
        let is_fxc_keyword = || {
            let lower = Symbol::new(&name.as_str().to_ascii_lowercase());
            is_builtin(lower) && table::intrinsic(lower).is_empty() || matches!(lower.as_str(), "true" | "false")
        };
        is_builtin(name) || (self.setting.is_fxc && is_fxc_keyword())
    }

    pub(super) fn lookup(&self, name: Symbol, wanted: Wanted) -> Found {
        let viewpoint = self.resolver.viewpoint(self.context).and_usings(&self.names.usings);
        self.resolver.lookup(name, wanted, self.context, &viewpoint)
    }

    /// Locals are not looked at, unless they are the first qualifier.
    pub fn lookup_path(&mut self, path: &Path, wanted: Wanted) -> Found {
        let Some((last, qualifiers)) = path.segments.split_last() else { return Found::unsure() };
        let mut scope = path.rooted.then_some(Qualifier::Namespace(NamespaceId::GLOBAL));
        for segment in qualifiers {
            scope = Some(self.enter(scope, segment));
        }
        let wanted = if wanted == Wanted::Type && last.arguments.is_some() { Wanted::Template } else { wanted };
        self.lookup_in(scope.as_ref(), last.name, wanted)
    }

    pub(super) fn lookup_in(&self, scope: Option<&Qualifier>, name: Symbol, wanted: Wanted) -> Found {
        match scope {
            None => self.lookup(name, wanted),
            Some(Qualifier::Unknown) => Found::unsure(),
            Some(Qualifier::Namespace(namespace)) => {
                let mut found =
                    self.resolver.lookup_in_namespace(name, *namespace, wanted, &self.resolver.viewpoint(self.context));
                found.is_partial |= self.is_in_builtin_namespace(*namespace);
                found
            }
            Some(Qualifier::Owner(owner)) => {
                let mut found = self.resolver.lookup_member(name, wanted, *owner);
                found.is_partial |= self.resolver.model.entity(*owner).place.genericity == Genericity::Generic;
                self.with_separate_definition(found, name)
            }
        }
    }

    /// A static member may get its value outside its struct, as in `const int S::count = 3;`.
    fn with_separate_definition(&self, mut found: Found, name: Symbol) -> Found {
        let model = self.resolver.model;
        let [Member::Entity(member)] = found.members[..] else { return found };
        if model.entity(member).variable().is_some_and(|variable| variable.initializer.is_none()) {
            let heads = model.each_head(self.resolver.environment_of(self.context).key.earlier(name));
            let mut namesakes =
                heads.flat_map(|head| self.resolver.top_level(head).named(name)).filter_map(Member::entity);
            let owner = model.entity(member).place.parent;
            if let Some(definition) = namesakes.find(|&other| model.entity(other).place.parent == owner) {
                found.members[0] = Member::Entity(definition);
            }
        }
        found
    }

    /// Goes through one `name::`.
    pub(super) fn enter(&mut self, scope: Option<Qualifier>, segment: &Segment) -> Qualifier {
        let ty = match self.names.local(segment.name).filter(|_| scope.is_none()) {
            Some(Meaning::Type(ty)) => ty.clone(),
            Some(Meaning::Unsure) => Type::Unknown,
            _ => {
                let wanted = if segment.arguments.is_some() { Wanted::Template } else { Wanted::Type };
                let found = self.lookup_in(scope.as_ref(), segment.name, wanted);
                let arguments = segment.arguments.as_deref().unwrap_or_default();
                match found.members.last() {
                    Some(Member::Namespace(namespace)) => return Qualifier::Namespace(*namespace),
                    // A struct's members can be named while its own type is still being worked out.
                    Some(Member::Entity(last)) if self.resolver.model.entity(*last).record().is_some() => {
                        return self.choose_record(&found, arguments).map_or(Qualifier::Unknown, Qualifier::Owner);
                    }
                    _ => self.type_of_found(&found, arguments),
                }
            }
        };
        match ty {
            Type::Record(record) => Qualifier::Owner(record.entity),
            Type::Numeric(_, _, Detail::Enum(enumeration)) => Qualifier::Owner(enumeration),
            _ => Qualifier::Unknown,
        }
    }

    fn is_in_builtin_namespace(&self, namespace: NamespaceId) -> bool {
        let path = self.resolver.model.namespaces.path(namespace);
        path.first().is_some_and(|outermost| is_builtin_namespace(outermost.as_str()))
    }

    /// Reports a name that has no meaning, unless the compiler may know one.
    pub(super) fn report_missing(&mut self, name: Symbol, at: u32, role: Role) {
        let place = self.resolver.model.entity(self.context).place;
        let is_variable = role == Role::Value && name.as_str().starts_with(|first: char| first.is_ascii_lowercase());
        let has_unlisted_names =
            self.setting.has_unlisted_names || self.names.has_unlisted || self.is_in_builtin_namespace(place.namespace);
        self.resolver.spend(self.names.ended_loop_variables.len() / NAMES_PER_STEP);
        if role == Role::Value && self.setting.language.is_none() && self.names.ended_loop_variables.contains(&name) {
            let message = format!("`{name}` ends with its loop in HLSL 2021");
            return self.needs_older_hlsl(at, message, "declare it before the loop");
        }
        // A template's call is looked up again where the template is used.
        if (role == Role::Callee && place.genericity != Genericity::Plain) || (has_unlisted_names && !is_variable) {
            return;
        }
        let kind = if could_be_added(name.as_str(), role) { MissKind::MaybeBuiltin } else { MissKind::Own };
        self.miss(name, kind, at, |this| {
            let members = place.parent.map_or(&[][..], |owner| &this.resolver.members(owner).all);
            let members = members.iter().map(|&member| this.resolver.model.entity(member).kind.name());
            this.names.in_scope().chain(members).collect()
        });
    }

    /// Reports the first segment of a path that is missing from a scope whose members are all known.
    pub(super) fn report_missing_in_path(&mut self, path: &Path, role: Role) {
        let mut scope = path.rooted.then_some(Qualifier::Namespace(NamespaceId::GLOBAL));
        let mut owner: Option<Symbol> = None;
        for (index, segment) in path.segments.iter().enumerate() {
            let is_last = index + 1 == path.segments.len();
            let is_local = scope.is_none() && self.names.local(segment.name).is_some();
            let found = self.lookup_in(scope.as_ref(), segment.name, Wanted::Anything);
            // In `ConstantBuffer<View> View`, the variable is no answer to the question about its type.
            let is_itself = |member: &Member| role == Role::Type && member.entity() == Some(self.context);
            if found.members.iter().all(|member| is_itself(member) && self.own_data().variable().is_some()) && !is_local
            {
                match (owner, scope) {
                    _ if !found.is_complete() => {}
                    (None, _) if self.is_compilers_own(segment.name) => {}
                    (None, _) => self.report_missing(segment.name, path.at, if is_last { role } else { Role::Type }),
                    (_, Some(Qualifier::Owner(record))) if self.resolver.model.entity(record).record().is_some() => {
                        self.report_missing_member(record, segment.name, path.at);
                    }
                    (Some(owner), _) => self.miss(segment.name, MissKind::Qualified(owner), path.at, |_| Vec::new()),
                }
                return;
            }
            scope = Some(self.enter(scope, segment));
            owner = Some(segment.name);
        }
    }

    pub(super) fn report_missing_member(&mut self, record: Entity, name: Symbol, at: u32) {
        let owner = self.resolver.model.entity(record).kind.name();
        self.miss(name, MissKind::Member(owner), at, |this| {
            let model = this.resolver.model;
            let own = this.resolver.members(record).all.iter().map(|&member| model.entity(member).kind.name());
            let inherited = this.resolver.bases_of(record).into_iter().flatten().flat_map(|base| &base.fields);
            own.chain(inherited.map(|field| field.variable.name)).collect()
        });
    }

    /// Whether an argument of this type leads to the namespace of a function. None if that cannot be told.
    pub(super) fn is_beside(&self, function: Entity, ty: &Type) -> Option<bool> {
        let model = self.resolver.model;
        let namespace = model.entity(function).place.namespace;
        match ty.without_arrays().0 {
            Type::Record(record) if record.namespace == namespace => Some(true),
            Type::Record(record) if record.bases.is_empty() && record.arguments.is_empty() => Some(false),
            Type::Numeric(_, _, Detail::Enum(enumeration)) => {
                Some(model.entity(*enumeration).place.namespace == namespace)
            }
            Type::Numeric(_, Shape::Scalar, _) => Some(false),
            // DXC's vectors and matrices are templates of the global namespace.
            Type::Numeric(..) => Some(namespace == NamespaceId::GLOBAL),
            _ => None,
        }
    }
}

/// Whether a name is spelled as the compilers spell their own for this role, so that a newer one may have it.
fn could_be_added(name: &str, role: Role) -> bool {
    let has_lower = name.contains(|letter: char| letter.is_ascii_lowercase());
    match role {
        Role::Value => !has_lower || name.ends_with("Heap"),
        Role::Callee | Role::Type => !has_lower || is_in_builtin_style(name),
    }
}
