//! Name lookup.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::entity::{Entities, item_entities};
use super::{Bound, Context, Entity, Frame, RecordType, Scope, Type};
use crate::base::options::Switches;
use crate::base::symbol::Symbol;
use crate::syntax::parse::{Function, Item, Path, Record, Segment};

/// Members from which a struct is worth indexing. A guess.
const WIDE_RECORD: usize = 64;

impl<'a> Scope<'a> {
    /// All that an unqualified name means in the innermost scope that has it.
    pub fn lookup(&self, name: Symbol, context: &Context<'a>) -> Entities<'a> {
        self.lookup_in_frames(name, context).unwrap_or_else(|| self.lookup_outward(name, context.namespace))
    }

    /// Looks in the functions, structs and templates around a context.
    #[inline]
    pub(super) fn lookup_in_frames(&self, name: Symbol, context: &Context<'a>) -> Option<Entities<'a>> {
        let mut inner = context;
        while let Some((_, outer)) = inner.frames.as_deref() {
            let found = self.lookup_in_frame(name, inner);
            if !found.is_empty() {
                return Some(found);
            }
            inner = outer;
        }
        None
    }

    /// Looks in a namespace, and then in those around it.
    pub(super) fn lookup_outward(&self, name: Symbol, mut namespace: u32) -> Entities<'a> {
        loop {
            let found = self.lookup_in_namespace(name, namespace);
            match self.namespaces[namespace as usize].parent {
                Some(parent) if found.is_empty() => namespace = parent,
                _ => return found,
            }
        }
    }

    /// Each name, with a namespace that declares it. None if a `using namespace` lets others see names too.
    pub fn names_by_namespace(&self) -> Option<impl Iterator<Item = (u32, Symbol)>> {
        self.namespaces.iter().all(|namespace| namespace.used.is_empty()).then(|| self.names.keys().copied())
    }

    /// A hash of a namespace's path, and what that namespace itself declares under a name.
    pub fn declared_in(&self, namespace: u32, name: Symbol) -> (u64, &[Entity<'a>]) {
        let entities = self.names.get(&(namespace, name)).map_or(&[][..], SmallVec::as_slice);
        (self.namespaces[namespace as usize].path_hash, entities)
    }

    /// Functions of this name in the namespace of a struct, for argument-dependent lookup.
    pub fn lookup_beside(&self, name: Symbol, record: &RecordType<'a>) -> Entities<'a> {
        self.lookup_in_namespace(name, record.context.namespace)
    }

    /// Whether argument-dependent lookup could find a function that plain lookup does not.
    pub fn is_function_of_other_namespace(&self, name: Symbol, context: &Context<'a>) -> bool {
        let visible = self.lookup(name, context);
        let is_visible = |function: &Function| {
            visible
                .iter()
                .any(|entity| matches!(entity, Entity::Function((found, _)) if std::ptr::eq(*found, function)))
        };
        let is_hidden = |entity: &Entity| matches!(entity, Entity::Function((function, _)) if !is_visible(function));
        // Only the types that a namespace declares lead into it.
        let mut namespaces = (0..).zip(&self.namespaces).filter(|(_, namespace)| namespace.has_types);
        namespaces.any(|(index, _)| self.names.get(&(index, name)).is_some_and(|found| found.iter().any(is_hidden)))
    }

    /// The context inside `namespace name { ... }`.
    pub fn in_namespace(&self, name: Symbol, context: &Context<'a>) -> Context<'a> {
        match self.names.get(&(context.namespace, name)).and_then(|found| found.first()) {
            Some(Entity::Namespace(inner)) => context.in_namespace(*inner),
            _ => context.clone(),
        }
    }

    fn lookup_in_namespace(&self, name: Symbol, namespace: u32) -> Entities<'a> {
        if self.namespaces[namespace as usize].used.is_empty() {
            return self.names.get(&(namespace, name)).cloned().unwrap_or_default();
        }
        let (mut searched, mut next, mut found): (SmallVec<[u32; 4]>, _, _) =
            (smallvec![namespace], 0, Entities::new());
        while let Some(&namespace) = searched.get(next) {
            found.extend(self.names.get(&(namespace, name)).into_iter().flatten().cloned());
            for used in &self.namespaces[namespace as usize].used {
                if !searched.contains(used) {
                    searched.push(*used);
                }
            }
            next += 1;
        }
        found
    }

    /// Looks in the innermost frame alone; for a struct, also in its bases.
    pub fn lookup_in_frame(&self, name: Symbol, context: &Context<'a>) -> Entities<'a> {
        let mut found = Entities::new();
        let mut search = |items: &'a [Item]| {
            for item in items {
                match item {
                    Item::Using(path) if path.name() == name => found.extend(self.lookup_from_outside(path, context)),
                    Item::UsingNamespace(path) => {
                        let used = self.used_namespace(path, context);
                        found.extend(used.into_iter().flat_map(|used| self.lookup_in_namespace(name, used)));
                    }
                    _ => item_entities(item, context, &mut |declared, entity| {
                        found.extend((declared == name).then(entity))
                    }),
                }
            }
        };
        match context.frames.as_deref().map(|(frame, _)| frame) {
            None => {}
            Some(Frame::Items(items)) => search(items),
            Some(Frame::Template(arguments)) => {
                found.extend(
                    arguments.iter().filter(|bound| bound.0 == name).map(|bound| Entity::Argument(bound.1.clone())),
                );
            }
            Some(Frame::Record(record, bases)) => {
                if self.may_declare(record, name, context) {
                    search(record.items.as_deref().unwrap_or_default());
                }
                for entity in self.detached.get(&(record.name, name)).into_iter().flatten() {
                    match entity {
                        Entity::Function((function, place)) => {
                            found.push(Entity::Function((
                                function,
                                Context { declaration: place.declaration, ..context.clone() },
                            )));
                        }
                        definition => found = smallvec![definition.clone()],
                    }
                }
                if found.is_empty() {
                    found.extend(bases.iter().flat_map(|base| self.lookup_in_frame(name, &base.context)));
                }
            }
        }
        found
    }

    /// False if the struct surely has no member of this name. Each field's type is first looked up among the members,
    /// which would be quadratic in a wide struct without an index.
    fn may_declare(&self, record: &'a Record, name: Symbol, context: &Context<'a>) -> bool {
        let items = record.items.as_deref().unwrap_or_default();
        let index = || {
            let mut names = FxHashSet::default();
            for item in items {
                if matches!(item, Item::Using(_) | Item::UsingNamespace(_)) {
                    return None;
                }
                item_entities(item, context, &mut |name, _| names.extend([name]));
            }
            Some(names)
        };
        if items.len() < WIDE_RECORD {
            return true;
        }
        let mut indices = self.member_names.borrow_mut();
        indices.entry(record).or_insert_with(index).as_ref().is_none_or(|names| names.contains(&name))
    }

    /// Resolves the target of a local `using namespace`. Looking outside the function first finds most targets without
    /// searching each earlier `using`.
    fn used_namespace(&self, path: &'a Path, context: &Context<'a>) -> Option<u32> {
        let only_namespace = |found: Entities| if let [Entity::Namespace(used)] = *found { Some(used) } else { None };
        only_namespace(self.lookup_path(path, &Context { frames: None, ..*context }))
            .or_else(|| only_namespace(self.lookup_from_outside(path, context)))
    }

    fn lookup_from_outside(&self, path: &'a Path, context: &Context<'a>) -> Entities<'a> {
        // Each `using` is looked up through all those before it.
        let found = self.guarded(|| {
            self.spend(context.depth())?;
            Some(self.lookup_path(path, &context.frames.as_deref()?.1))
        });
        found.unwrap_or_default()
    }

    pub fn lookup_path(&self, path: &'a Path, context: &Context<'a>) -> Entities<'a> {
        self.lookup_segments(path.rooted, &path.segments, context)
    }

    pub fn lookup_segments(&self, is_rooted: bool, segments: &'a [Segment], context: &Context<'a>) -> Entities<'a> {
        let Some(first) = segments.first() else { return Entities::new() };
        let mut found =
            if is_rooted { self.lookup_in_namespace(first.name, 0) } else { self.lookup(first.name, context) };
        for pair in segments.windows(2) {
            let name = pair[1].name;
            found = match found.last() {
                Some(Entity::Namespace(namespace)) => self.lookup_in_namespace(name, *namespace),
                Some(Entity::Enum(bound)) => {
                    let index = bound.0.members.iter().position(|member| member.name == name);
                    index.map(|index| Entity::Enumerator(bound.clone(), index)).into_iter().collect()
                }
                _ => match self.type_of_entities(&found, pair[0].arguments.as_deref().unwrap_or_default(), context) {
                    Some(Type::Record(record)) => self.lookup_in_frame(name, &record.context),
                    _ => Entities::new(),
                },
            };
        }
        found
    }

    /// The definition of the function that `-E` names. DXC looks for it at the top level alone.
    pub fn entry_function(&self) -> Option<&Bound<'a, Function>> {
        let found = self.function_named(&self.options.entry)?;
        let is_top_level = found.1.namespace == 0 && !self.options.entry.contains("::");
        (is_top_level || self.options.has(Switches::DXBC)).then_some(found)
    }

    /// The definition of a function, in any namespace, as `patchconstantfunc` names it.
    pub fn function_named(&self, name: &str) -> Option<&Bound<'a, Function>> {
        let (qualified, name) = name.rsplit_once("::").map_or((false, name), |(_, name)| (true, name));
        let definitions =
            self.functions.iter().filter(|(function, _)| function.body.is_some() && function.name.as_str() == name);
        definitions.max_by_key(|(_, context)| (context.namespace != 0) == qualified)
    }
}
