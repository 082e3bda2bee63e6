//! Notes what one word means at each of its places in an entity, for an editor.
//!
//! The typed body does not tell: it has no types' names, and it has folded constants. If the word is [`sym::CURSOR`],
//! the note is where its name would be looked up.

use rustc_hash::FxHashMap;

use super::names::{Meaning, Qualifier};
use super::{Operand, Typer};
use crate::analysis::model::entity::Kind;
use crate::analysis::model::lookup::{Found, Wanted};
use crate::analysis::model::members::Member;
use crate::analysis::model::namespace::NamespaceId;
use crate::analysis::model::{Entity, LocalId, Node, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::Path;
use crate::syntax::preprocess::Category;

pub struct Notes {
    word: Symbol,
    /// By the token. A token that is noted twice keeps its first note.
    pub places: Vec<(u32, Vec<Target>)>,
    pub lookout: Option<Lookout>,
}

/// What a word may stand for.
#[derive(Clone)]
pub enum Target {
    Entity(Entity),
    Namespace(NamespaceId),
    /// A name that is declared at this token of the same declaration, and is no entity.
    Local {
        at: u32,
        category: Category,
        ty: Type,
        id: Option<LocalId>,
    },
    /// One of the language's own names, or a member of this built-in type.
    Builtin(Option<Type>),
}

/// Where the name at a cursor would be looked up.
pub enum Lookout {
    /// After a `.`.
    Value(Type),
    /// After the `::` of a struct or an enum.
    Owner(Entity),
    Namespace(NamespaceId),
    Bare {
        locals: Vec<Target>,
        context: Entity,
        used: Vec<NamespaceId>,
    },
}

impl Typer<'_, '_> {
    /// Types all that the entity has, but for its members.
    pub fn own_notes(mut self, word: Symbol) -> Notes {
        let empty = || Notes { word, places: Vec::new(), lookout: None };
        self.notes = Some(empty().into());
        self.type_own_code();
        let mut notes = self.notes.take().map_or_else(empty, |notes| *notes);
        // Only now are the chosen overloads known, and the types that locals take from their initializers.
        let chosen = self.callees_named(word);
        for (at, targets) in &mut notes.places {
            if let Some(callees) = chosen.get(at) {
                targets.clone_from(callees);
            }
            for target in targets {
                if let Target::Local { ty, id: Some(id), .. } = target {
                    *ty = self.body.local(*id).ty.clone();
                }
            }
        }
        notes
    }

    /// What each call of this name leads to, by the token of the name.
    fn callees_named(&self, word: Symbol) -> FxHashMap<u32, Vec<Target>> {
        let callees = |id| match self.body.node(id) {
            Node::Call(call) if call.name == word => {
                let own = call.functions.iter().map(|&function| Target::Entity(function));
                Some(own.chain(call.may_be_intrinsic.then_some(Target::Builtin(None))).collect())
            }
            Node::Intrinsic(name, _) if *name == word && self.is_compilers_own(word) => {
                Some(vec![Target::Builtin(None)])
            }
            _ => None,
        };
        self.body.expressions().filter_map(|id| Some((self.body.token(id), callees(id)?))).collect()
    }

    #[inline]
    fn seeks(&self, word: Symbol) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.word == word)
    }

    pub(super) fn seeks_cursor(&self) -> bool {
        self.seeks(sym::CURSOR)
    }

    fn note(&mut self, at: u32, targets: Vec<Target>) {
        if let Some(notes) = self.notes.as_mut().filter(|_| !targets.is_empty()) {
            notes.places.push((at, targets));
        }
    }

    fn note_lookout(&mut self, lookout: Lookout) {
        if let Some(notes) = &mut self.notes {
            notes.lookout.get_or_insert(lookout);
        }
    }

    #[inline]
    pub(super) fn note_local(&mut self, name: Symbol, at: u32) {
        if self.seeks(name) && self.tokens().get(at as usize) == Some(&name) {
            self.note(at, self.local_targets(name));
        }
    }

    #[inline]
    pub(super) fn note_name(&mut self, name: Symbol, at: u32) {
        if self.seeks(name) {
            self.note_path(&Path::simple(name, at), Wanted::Anything);
        }
    }

    #[inline]
    pub(super) fn note_path(&mut self, path: &Path, wanted: Wanted) {
        if self.notes.is_some() && path.segments.iter().any(|segment| self.seeks(segment.name)) {
            self.note_segments(path, wanted);
        }
    }

    fn note_segments(&mut self, path: &Path, wanted: Wanted) {
        let mut scope = path.rooted.then_some(Qualifier::Namespace(NamespaceId::GLOBAL));
        for (index, segment) in path.segments.iter().enumerate() {
            let is_last = index + 1 == path.segments.len();
            if segment.name == sym::CURSOR {
                return self.note_scope(scope);
            }
            if self.seeks(segment.name) {
                let targets =
                    self.targets_in(scope.as_ref(), segment.name, if is_last { wanted } else { Wanted::Type });
                self.note(segment.at, targets);
            }
            if !is_last {
                scope = Some(self.enter(scope, segment));
            }
        }
    }

    fn note_scope(&mut self, scope: Option<Qualifier>) {
        let lookout = match scope {
            Some(Qualifier::Namespace(namespace)) => Lookout::Namespace(namespace),
            Some(Qualifier::Owner(owner)) => Lookout::Owner(owner),
            Some(Qualifier::Unknown) => Lookout::Value(Type::Unknown),
            None => Lookout::Bare {
                locals: self.names.in_scope().flat_map(|name| self.local_targets(name)).collect(),
                context: self.context,
                used: self.names.used_namespaces().into(),
            },
        };
        self.note_lookout(lookout);
    }

    fn targets_in(&self, scope: Option<&Qualifier>, name: Symbol, wanted: Wanted) -> Vec<Target> {
        match self.names.local(name).filter(|_| scope.is_none()) {
            Some(Meaning::Local(_)) if wanted == Wanted::Type => {}
            Some(_) => return self.local_targets(name),
            None => {}
        }
        let found = self.lookup_in(scope, name, wanted);
        if found.members.is_empty() && scope.is_none() && self.is_compilers_own(name) {
            return vec![Target::Builtin(None)];
        }
        self.found_targets(&found, name)
    }

    fn found_targets(&self, found: &Found, name: Symbol) -> Vec<Target> {
        let kind = |entity| &self.resolver.model.entity(entity).kind;
        // As in `ConstantBuffer<View> View`, a value hides a struct of its own name.
        let has_value = found.entities().any(|entity| matches!(kind(entity), Kind::Variable(..)));
        let target = |member: &Member| match *member {
            Member::Entity(entity) => (!has_value || !kind(entity).is_type()).then_some(Target::Entity(entity)),
            Member::Namespace(namespace) => Some(Target::Namespace(namespace)),
            // A template names its parameter before anything else can.
            Member::Argument(_) => {
                let at = self.tokens().iter().position(|token| *token == name)? as u32;
                Some(Target::Local { at, category: Category::Alias, ty: Type::Unknown, id: None })
            }
        };
        found.members.iter().filter(|_| !found.may_be_hidden).filter_map(target).collect()
    }

    fn local_targets(&self, name: Symbol) -> Vec<Target> {
        let Some((meaning, at)) = self.names.declared_local(name) else { return Vec::new() };
        let parameters = self.own_data().function().map_or(0, |function| function.parameters.len());
        let (category, ty, id) = match meaning {
            _ if self.tokens().get(at as usize) != Some(&name) => return Vec::new(),
            Meaning::Local(id) => {
                let category = if (id.0 as usize) < parameters { Category::Parameter } else { Category::Local };
                (category, self.body.local(*id).ty.clone(), Some(*id))
            }
            // These two come from a `using`.
            Meaning::Variable(entity) => return vec![Target::Entity(*entity)],
            Meaning::Functions(found) => return self.found_targets(found, name),
            Meaning::Type(_) if self.tokens()[..at as usize].last() == Some(&sym::SCOPE) => return Vec::new(),
            Meaning::Type(ty) => (Category::Alias, ty.clone(), None),
            _ => return Vec::new(),
        };
        vec![Target::Local { at, category, ty, id }]
    }

    #[inline]
    pub(super) fn note_member(&mut self, base: Operand, member: &Path) {
        if !self.seeks(member.name()) {
            return;
        }
        let ty = match self.ty(base) {
            Type::Object(buffer) if buffer.kind.is_struct_buffer() => buffer.element.clone(),
            other => other.clone(),
        };
        match ty {
            _ if member.name() == sym::CURSOR => self.note_lookout(Lookout::Value(ty)),
            Type::Record(record) if member.segments.len() == 1 => {
                let found = self.resolver.lookup_member(member.name(), Wanted::Anything, record.entity);
                self.note(member.at, self.found_targets(&found, member.name()));
            }
            Type::Record(_) | Type::Unknown => {}
            builtin => self.note(member.at, vec![Target::Builtin(Some(builtin))]),
        }
    }
}
