//! Reads one live part, and keeps what it uses.
//!
//! The typed code explains most of a part's names. Every name that it does not explain keeps all of its namesakes, so a
//! gap in the model costs a compile and never a wrong binary.

mod calls;
mod values;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::{Liveness, Reach};
use super::parts::{Kind, PartId, Parts};
use crate::analysis::model::{Body, Entity, Scope, Type};
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::{Modifiers, group_end};

/// The typed code does not show all that is done with a type which one of these words declares or deduces.
const OBSCURING_WORDS: [&str; 9] =
    ["struct", "class", "enum", "typedef", "using", "auto", "decltype", "typeof", "__typeof__"];

pub(super) fn follow(id: PartId, liveness: &mut Liveness) {
    let parts = liveness.parts;
    let part = &parts[id];
    let mut reader = Reader {
        liveness,
        parts,
        scope: parts.scope,
        id,
        tokens: parts.tokens_around(id),
        roles: vec![Role::Unexplained; part.tokens.len()],
        declared: FxHashMap::default(),
    };
    match (part.kind, reader.bodies()) {
        (Kind::Struct | Kind::Buffer, _) => reader.read_owner(),
        (Kind::Function | Kind::Variables | Kind::Fields, Some(bodies)) => reader.read_typed(&bodies),
        _ => reader.read_untyped(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Unexplained,
    /// What it names has been kept.
    Explained,
    /// It names a type, in a way that does not pin a struct.
    TypeName,
}

struct Reader<'r, 'a> {
    liveness: &'r mut Liveness<'a>,
    parts: &'a Parts<'a>,
    scope: &'a Scope<'a>,
    id: PartId,
    /// Of the whole declaration.
    tokens: &'a [Symbol],
    /// For each of the part's own tokens.
    roles: Vec<Role>,
    /// The types of the part's entities and locals, by their names. A function has that of its result.
    declared: FxHashMap<Symbol, Vec<&'a Type>>,
}

impl<'a> Reader<'_, 'a> {
    fn range(&self) -> Range<usize> {
        self.parts[self.id].tokens.clone()
    }

    fn token(&self, at: usize) -> Symbol {
        self.tokens.get(at).copied().unwrap_or(sym::END)
    }

    fn is_dropped(&self, at: usize) -> bool {
        self.liveness.unread.contains(self.id, at)
    }

    fn assign(&mut self, at: usize, role: Role) {
        if let Some(own) = at.checked_sub(self.range().start).and_then(|at| self.roles.get_mut(at)) {
            *own = role;
        }
    }

    /// FXC decides whether to flatten a branch by the number of values that it assigns, whether or not they are read.
    fn counts_copies(&self) -> bool {
        self.scope.options.has(Switches::DXBC)
    }

    /// False if another name stands there. A default argument has the token of its call.
    fn explain(&mut self, at: u32, name: Symbol) -> bool {
        let is_there = self.token(at as usize) == name;
        if is_there {
            self.assign(at as usize, Role::Explained);
        }
        is_there
    }

    /// None unless the typed code of each entity can be relied on.
    fn bodies(&self) -> Option<Vec<(Entity, &'a Body)>> {
        let part = &self.parts[self.id];
        let is_obscuring = |token: &Symbol| token.is_identifier() && OBSCURING_WORDS.contains(&token.as_str());
        if !matches!(part.kind, Kind::Function | Kind::Variables | Kind::Fields)
            || self.tokens[self.range()].iter().any(is_obscuring)
        {
            return None;
        }
        part.entities.iter().map(|&entity| Some((entity, self.parts.clear_body(entity)?))).collect()
    }

    /// A struct or a `cbuffer`, without its members.
    fn read_owner(&mut self) {
        let part = &self.parts[self.id];
        self.assign(self.scope.token(part.entity()) as usize, Role::Explained);
        for &member in &part.members {
            self.parts[member].tokens.clone().for_each(|at| self.assign(at, Role::Explained));
        }
        self.read_names(Reach::Globals);
    }

    fn read_untyped(&mut self) {
        self.pin_owner();
        self.read_names(Reach::Anything);
    }

    /// For code that may do anything with `this`.
    fn pin_owner(&mut self) {
        if let Some(owner) = self.parts[self.id].owner {
            self.liveness.pin_types_of(self.parts[owner].entity());
        }
    }

    fn read_typed(&mut self, bodies: &[(Entity, &'a Body)]) {
        for &(entity, body) in bodies {
            let ty = match self.scope.function(entity) {
                Some(_) => self.scope.signature(entity).map_or(&Type::Unknown, |signature| &signature.result),
                None => self.scope.type_of(entity),
            };
            self.explain(self.scope.token(entity), self.scope.name(entity));
            self.declared.entry(self.scope.name(entity)).or_default().push(ty);
            self.read_storage(entity, ty);
            for local in &body.locals {
                self.declared.entry(local.name).or_default().push(&local.ty);
                self.liveness.add_copied(&local.ty);
            }
            if let Some(signature) = self.scope.function(entity).and_then(|_| self.scope.signature(entity))
                && self.counts_copies()
            {
                self.liveness.pin(&signature.result);
                signature.parameters.iter().filter(|it| it.is_output).for_each(|output| self.liveness.pin(&output.ty));
            }
            self.read_body(entity, body, ty);
        }
        self.explain_declarations(bodies);
        self.read_names(Reach::Globals);
    }

    /// A declaration is no expression, so the typed code has no token for a local's name or for the name of a type.
    fn explain_declarations(&mut self, bodies: &[(Entity, &'a Body)]) {
        const AFTER_NAME: [Symbol; 6] =
            [sym::ASSIGN, sym::SEMICOLON, sym::COMMA, sym::CLOSE_PAREN, sym::OPEN_BRACKET, sym::COLON];
        let locals: FxHashSet<Symbol> = bodies.iter().flat_map(|(_, body)| &body.locals).map(|it| it.name).collect();
        let is_typed = |types: &[&Type]| types.iter().all(|ty| ty.is_known());
        let typed: FxHashSet<Symbol> = self.declared.iter().filter(|(_, it)| is_typed(it)).map(|(&it, _)| it).collect();
        let Range { start, end } = self.range();
        for at in start..end {
            let (before, name, after) = (self.token(at.wrapping_sub(1)), self.token(at), self.token(at + 1));
            if !name.is_identifier() || self.roles[at - start] != Role::Unexplained {
                continue;
            }
            let names_no_type = || self.parts.named(name).is_none_or(|namesakes| namesakes.types.is_empty());
            let is_declared = !matches!(before, sym::DOT | sym::SCOPE | sym::LESS) && AFTER_NAME.contains(&after);
            if typed.contains(&after) {
                self.assign(at, Role::TypeName);
            } else if is_declared && locals.contains(&name) && names_no_type() {
                self.assign(at, Role::Explained);
            }
        }
    }

    /// Pins what the place where a variable is stored demands.
    fn read_storage(&mut self, entity: Entity, ty: &Type) {
        let part = &self.parts[self.id];
        let Some(variable) = self.scope.variable(entity) else { return self.liveness.add_copied(ty) };
        let is_in = |kind| part.owner.is_some_and(|owner| self.parts[owner].kind == kind);
        if part.kind == Kind::Fields && is_in(Kind::Struct) {
            // Its struct's storage decides.
        } else if variable.has(Modifiers::STATIC) && !variable.has(Modifiers::GROUPSHARED) {
            self.liveness.add_copied(ty);
        } else if !self.liveness.paddable.contains(part.owner.unwrap_or(self.id)) {
            self.liveness.pin(ty);
        } else if part.owner.is_none() {
            // This is the `T` of a `ConstantBuffer<T>`.
            self.assign((variable.at as usize).wrapping_sub(2), Role::TypeName);
        }
    }

    /// Keeps what the names may mean that are not explained. `bare` is the reach of one that has no qualifier.
    fn read_names(&mut self, bare: Reach) {
        let Range { start, end } = self.range();
        let mut end_of_sizeof = 0;
        for at in (start..end).filter(|&at| self.tokens[at].is_identifier()) {
            if self.is_dropped(at) {
                continue;
            }
            let (name, role) = (self.tokens[at], self.roles[at - start]);
            let (before, after) = (self.token(at.wrapping_sub(1)), self.token(at + 1));
            if role == Role::Unexplained && name == sym::SIZEOF && at >= end_of_sizeof {
                end_of_sizeof = if after == sym::OPEN_PAREN { group_end(self.tokens, at + 1) } else { end };
                self.pin_owner();
            } else if at < end_of_sizeof {
                for ty in self.declared.get(&name).into_iter().flatten() {
                    self.liveness.pin(ty);
                }
                self.liveness.keep_by_name(name, Reach::Anything);
            } else if role == Role::Explained {
                continue;
            } else if after == sym::OPEN_PAREN && name.as_str().eq_ignore_ascii_case("patchconstantfunc") {
                for &name in self.parts.declarations[self.parts[self.id].declaration].names.head_mentions() {
                    self.liveness.keep_by_name(name, Reach::Globals);
                }
            } else if role == Role::TypeName
                || before == sym::NAMESPACE
                || (after == sym::SCOPE && bare != Reach::Anything)
            {
                if let Some(namesakes) = self.parts.named(name) {
                    self.liveness.keep_all(&namesakes.types);
                    self.liveness.keep_all(&namesakes.others);
                }
            } else {
                let reach = match before {
                    sym::DOT if after != sym::SCOPE => Reach::Members,
                    sym::SCOPE | sym::TEMPLATE => Reach::Anything,
                    _ => bare,
                };
                self.liveness.keep_by_name(name, reach);
            }
        }
    }
}
