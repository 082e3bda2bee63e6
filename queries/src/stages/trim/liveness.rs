//! Finds the parts that the entry point needs.
//!
//! A struct is *pinned* if anything may depend on all of its fields: a cast, an initializer list, `sizeof`, a signature,
//! or memory that is not padded. Only a struct that is not pinned loses fields.

use rustc_hash::FxHashSet;

use super::paddable::Paddable;
use super::parts::{Kind, PartId, Parts};
use super::unread_locals::UnreadLocals;
use super::{registers, uses};
use crate::analysis::model::{Entity, Shape, Type};
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::Retention;
use crate::syntax::slice;

pub(super) struct Liveness<'a> {
    pub parts: &'a Parts<'a>,
    pub paddable: &'a Paddable,
    pub unread: &'a UnreadLocals,
    states: Vec<State>,
    /// The parts that are live, and have not been read yet.
    pending: Vec<PartId>,
    pinned: FxHashSet<Entity>,
    /// The types of the variables that are no uniforms, and of the functions' results.
    pub copied: FxHashSet<Type>,
    /// The structs in which [`Self::pin_arrays_in`] has been.
    searched: FxHashSet<Entity>,
    /// The arguments that [`Self::keep_by_name`] has had.
    kept_names: FxHashSet<(Symbol, Reach)>,
}

#[derive(Clone, Copy, Default)]
struct State {
    is_live: bool,
    /// Whether live code names it. A member can be live without that, for its owner's sake.
    is_named: bool,
    is_pinned: bool,
}

/// What a name may mean whose meaning the typed code does not give.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    Members,
    Globals,
    Anything,
}

impl<'a> Liveness<'a> {
    pub fn find(parts: &'a Parts<'a>, paddable: &'a Paddable, unread: &'a UnreadLocals, roots: &[Retention]) -> Self {
        let options = parts.scope.options;
        let mut liveness = Self {
            parts,
            paddable,
            unread,
            states: vec![State::default(); parts.len()],
            pending: Vec::new(),
            pinned: FxHashSet::default(),
            copied: FxHashSet::default(),
            searched: FxHashSet::default(),
            kept_names: FxHashSet::default(),
        };
        liveness.keep_by_name(Symbol::new(options.unqualified_entry()), Reach::Globals);
        if !options.has(Switches::DXBC) {
            liveness.keep_computed_statics();
        }
        let kept = slice::kept_under(options);
        let counts_buffers = roots.iter().any(|root| root.contains(Retention::COUNTS_BUFFERS));
        liveness.keep_roots(roots, kept.difference(Retention::RESOURCE));
        if options.has(Switches::DXBC) {
            liveness.pin_indexable_uniforms();
        }
        let keeps_dead_resources = if options.has(Switches::DXBC) {
            // FXC holds their registers back, which can only move a resource that has none of its own.
            kept.contains(Retention::RESOURCE) && !registers::are_all_stated(&liveness)
        } else {
            // They can leave a trace in DXIL's reflection.
            kept.contains(Retention::RESOURCE) || !options.has(Switches::STRIPS_REFLECTION)
        };
        if keeps_dead_resources || counts_buffers {
            liveness.keep_roots(roots, Retention::RESOURCE);
        }
        liveness
    }

    pub fn is_live(&self, id: PartId) -> bool {
        self.states[id.0].is_live
    }

    pub fn is_named(&self, id: PartId) -> bool {
        self.states[id.0].is_named
    }

    fn keep_roots(&mut self, roots: &[Retention], kept: Retention) {
        for (index, _) in roots.iter().enumerate().filter(|(_, root)| root.intersects(kept)) {
            self.make_live(self.parts.top(index));
        }
        self.follow_pending();
    }

    fn follow_pending(&mut self) {
        while let Some(id) = self.pending.pop() {
            uses::follow(id, self);
        }
    }

    /// Where code indexes into a uniform, the size that FXC declares for its buffer depends on all of that uniform's fields.
    fn pin_indexable_uniforms(&mut self) {
        let (parts, scope) = (self.parts, self.parts.scope);
        loop {
            let pinned = self.pinned.len();
            for global in scope.globals.iter().filter(|global| !global.is_static) {
                let ty = scope.type_of(global.context);
                if parts.of(global.context).is_some_and(|id| self.is_live(id)) && self.is_indexable(ty) {
                    self.pin(ty);
                }
            }
            self.follow_pending();
            if self.pinned.len() == pinned {
                return;
            }
        }
    }

    fn is_indexable(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(..) | Type::Numeric(_, Shape::Matrix { .. }, _) => true,
            Type::Object(object) => self.is_indexable(&object.element),
            Type::Record(record) => record.fields.iter().any(|field| {
                self.parts.of(field.context).is_some_and(|id| self.is_live(id)) && self.is_indexable(&field.ty)
            }),
            _ => false,
        }
    }

    /// DXC splits variables in the order of a heap that also holds dead statics, unless those are plain numbers. That order
    /// can decide how a sum is grouped, so trimming leaves the heap as it is.
    fn keep_computed_statics(&mut self) {
        let (parts, scope) = (self.parts, self.parts.scope);
        for global in scope.globals.iter().filter(|global| global.is_static) {
            let Some(id) = parts.of(global.context) else { continue };
            let initializer =
                parts.tokens_around(id).get(global.variable.initializer_tokens.clone()).unwrap_or_default();
            let has_call = initializer.windows(2).any(|pair| pair[0].is_identifier() && pair[1] == sym::OPEN_PAREN);
            let is_scalar = matches!(scope.type_of(global.context), Type::Numeric(_, Shape::Scalar, _));
            if has_call || !is_scalar || scope.constant_of(global.context).is_none() {
                self.make_live(id);
            }
        }
    }

    /// Keeps a part that live code names.
    pub fn keep(&mut self, id: PartId) {
        self.states[id.0].is_named = true;
        self.make_live(id);
    }

    pub fn keep_all(&mut self, ids: &[PartId]) {
        ids.iter().for_each(|&id| self.keep(id));
    }

    fn make_live(&mut self, id: PartId) {
        if std::mem::replace(&mut self.states[id.0].is_live, true) {
            return;
        }
        self.pending.push(id);
        if let Some(owner) = self.parts[id].owner {
            self.make_live(owner);
        }
        self.keep_members(id);
    }

    /// Keeps those members of a live part that stay whether or not code names them.
    fn keep_members(&mut self, id: PartId) {
        let parts = self.parts;
        let keeps_fields = self.states[id.0].is_pinned || !self.paddable.contains(id);
        for &member in &parts[id].members {
            let stays = match parts[member].kind {
                Kind::Fields => keeps_fields,
                // An operator is called without its name, and a prototype is needed for the definition outside.
                Kind::Function => {
                    let method = parts.scope.function(parts[member].entity());
                    method.is_none_or(|method| method.body.is_none() || !method.name.is_identifier())
                }
                Kind::Struct | Kind::Nothing => false,
                Kind::Variables | Kind::Buffer | Kind::Other => true,
            };
            if stays {
                self.make_live(member);
            }
        }
    }

    /// Keeps all that has this name, and pins the types of that, since nothing tells what the code does with it.
    pub fn keep_by_name(&mut self, name: Symbol, reach: Reach) {
        let parts = self.parts;
        let Some(namesakes) = parts.named(name).filter(|_| self.kept_names.insert((name, reach))) else { return };
        let is_method = |id: PartId| parts[id].owner.is_some();
        let functions = namesakes.functions.iter().filter(|&&id| match reach {
            Reach::Members => is_method(id),
            Reach::Globals => !is_method(id),
            Reach::Anything => true,
        });
        let fields = namesakes.fields.iter().filter(|_| reach != Reach::Globals);
        let globals = namesakes.variables.iter().chain(&namesakes.types).filter(|_| reach != Reach::Members);
        for &id in functions.chain(fields).chain(globals) {
            self.keep(id);
            parts[id].entities.iter().for_each(|&entity| self.pin_types_of(entity));
        }
        self.keep_all(&namesakes.others);
    }

    pub fn pin_types_of(&mut self, entity: Entity) {
        let scope = self.parts.scope;
        if scope.function(entity).is_none() {
            return self.pin(scope.type_of(entity));
        }
        if let Some(signature) = scope.signature(entity) {
            self.pin(&signature.result);
            signature.parameters.iter().for_each(|parameter| self.pin(&parameter.ty));
        }
    }

    /// Pins every struct in a type.
    pub fn pin(&mut self, ty: &Type) {
        match ty {
            Type::Array(element, _) => self.pin(element),
            Type::Object(object) => self.pin(&object.element),
            Type::Record(record) if self.pinned.insert(record.entity) => {
                if let Some(id) = self.parts.of_struct(record) {
                    self.states[id.0].is_pinned = true;
                    if self.is_live(id) {
                        self.keep_members(id);
                    }
                }
                record.fields.iter().for_each(|field| self.pin(&field.ty));
            }
            _ => {}
        }
    }

    /// For the type of a variable that is no uniform, or of a function's result.
    pub fn add_copied(&mut self, ty: &Type) {
        if matches!(ty, Type::Record(_) | Type::Array(..)) && self.copied.insert(ty.clone()) {
            self.pin_arrays_in(ty);
        }
    }

    /// A compiler may keep a copy of an array in memory, with all its fields.
    fn pin_arrays_in(&mut self, ty: &Type) {
        match ty {
            Type::Array(element, _) => self.pin(element),
            Type::Record(record) if self.searched.insert(record.entity) => {
                record.fields.iter().for_each(|field| self.pin_arrays_in(&field.ty));
            }
            _ => {}
        }
    }
}
