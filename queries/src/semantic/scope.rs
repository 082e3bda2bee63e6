//! Name lookup.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Constant, RecordType, Type};
use crate::declarations::Declaration;
use crate::diagnostic::Anchor;
use crate::options::{Options, Switches};
use crate::parse::{Alias, Buffer, Enum, Function, Item, Modifiers, Opaque, Path, Record, Statement, Variable};
use crate::pool::Pool;
use crate::slice::Program;
use crate::symbol::{Symbol, sym};

/// Everything that a slice declares.
pub struct Scope<'a> {
    pub options: &'a Options,
    pub pool: &'a Pool,
    /// An entry's body is seldom the same in two slices, so its tree goes with the scope and not into the pool.
    pub(crate) entry_body: &'a OnceCell<Vec<Statement>>,
    /// In source order.
    pub globals: Vec<Global<'a>>,
    pub buffers: Vec<Bound<'a, Buffer>>,
    /// Those outside structs, in source order.
    pub functions: Vec<Bound<'a, Function>>,
    pub opaque: Vec<Bound<'a, Opaque>>,
    /// Each with the default matrix order where it starts.
    pub(super) declarations: Vec<(&'a Declaration, Option<bool>)>,
    names: FxHashMap<(u32, Symbol), Entities<'a>>,
    namespaces: Vec<Namespace>,
    /// Methods and static members that are defined outside their struct, with the struct's name.
    detached: Vec<(Symbol, Symbol, Entity<'a>)>,
    pub(super) records: RefCell<FxHashMap<*const Record, Type<'a>>>,
    /// What plain names mean as types at the top level. Nearly every statement asks.
    pub(super) global_types: RefCell<FxHashMap<Symbol, Option<Type<'a>>>>,
    pub(super) constants: RefCell<FxHashMap<*const Variable, Option<Constant>>>,
    /// Depth of, and steps left for, resolving: types and constants can refer to themselves.
    pub(super) depth: Cell<u32>,
    pub(super) fuel: Cell<u32>,
}

pub struct Global<'a> {
    pub variable: &'a Variable,
    pub context: Context<'a>,
    /// The `cbuffer` or `tbuffer` around it.
    pub buffer: Option<usize>,
    /// Marked `static`, or the definition of a struct's static member.
    pub is_static: bool,
}

struct Namespace {
    parent: Option<u32>,
    used: Vec<u32>,
}

/// Where a piece of syntax stands.
#[derive(Clone, Default)]
pub struct Context<'a> {
    pub declaration: u32,
    namespace: u32,
    frames: Option<Rc<(Frame<'a>, Context<'a>)>>,
}

pub enum Frame<'a> {
    Template(Vec<(Symbol, Argument<'a>)>),
    /// Local types.
    Items(&'a [Item]),
    Record(&'a Record, Vec<Rc<RecordType<'a>>>),
}

#[derive(Clone)]
pub enum Argument<'a> {
    Type(Type<'a>),
    Value(Constant),
}

pub type Bound<'a, T> = (&'a T, Context<'a>);

#[derive(Clone)]
pub enum Entity<'a> {
    Global(usize),
    /// A field or a static member.
    Member(Bound<'a, Variable>),
    Function(Bound<'a, Function>),
    Record(Bound<'a, Record>),
    Enum(Bound<'a, Enum>),
    Enumerator(Bound<'a, Enum>, usize),
    Alias(Bound<'a, Alias>),
    Namespace(u32),
    Argument(Argument<'a>),
}

pub type Entities<'a> = SmallVec<[Entity<'a>; 1]>;

impl<'a> Context<'a> {
    pub fn with(&self, frame: Frame<'a>) -> Self {
        Self { frames: Some(Rc::new((frame, self.clone()))), ..*self }
    }

    pub(super) fn outermost(&self) -> Self {
        Self { declaration: self.declaration, ..Self::default() }
    }

    /// Outside any namespace, struct or template.
    pub fn is_global(&self) -> bool {
        self.namespace == 0 && self.frames.is_none()
    }

    pub fn is_in_template(&self) -> bool {
        self.frames
            .as_deref()
            .is_some_and(|(frame, outer)| matches!(frame, Frame::Template(_)) || outer.is_in_template())
    }

    pub fn is_in_record(&self) -> bool {
        self.frames.as_deref().is_some_and(|(frame, outer)| matches!(frame, Frame::Record(..)) || outer.is_in_record())
    }

    /// Outside any template or function, where a declaration means the same at each use.
    pub(super) fn is_fixed(&self) -> bool {
        self.frames.as_deref().is_none_or(|(frame, outer)| matches!(frame, Frame::Record(..)) && outer.is_fixed())
    }
}

impl<'a> Scope<'a> {
    pub fn with<T>(program: &Program, pool: &Pool, work: impl FnOnce(&Scope) -> T) -> T {
        work(&Scope::new(program, pool, &OnceCell::new()))
    }

    fn new(program: &'a Program, pool: &'a Pool, entry_body: &'a OnceCell<Vec<Statement>>) -> Self {
        let count = program.declarations.len();
        let mut scope = Self {
            options: &program.options,
            pool,
            entry_body,
            globals: Vec::new(),
            buffers: Vec::new(),
            functions: Vec::with_capacity(count),
            opaque: Vec::new(),
            declarations: Vec::with_capacity(count),
            names: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            namespaces: vec![Namespace { parent: None, used: Vec::new() }],
            detached: Vec::new(),
            records: RefCell::default(),
            global_types: RefCell::default(),
            constants: RefCell::default(),
            depth: Cell::new(0),
            fuel: Cell::new(4_000_000),
        };
        scope.globals.reserve(count / 2);
        let mut row_major = None;
        for (index, &id) in (0..).zip(&program.declarations) {
            let declaration = pool.declaration(id);
            scope.declarations.push((declaration, row_major));
            row_major = declaration.matrix_pragmas.last().map(|pragma| pragma.1).or(row_major);
            scope.declare_all(&declaration.items, &Context { declaration: index, ..Context::default() }, None);
        }
        // What was asked while declaring may have had only part of its answer.
        scope.global_types.get_mut().clear();
        scope
    }

    pub fn declaration(&self, context: &Context) -> &'a Declaration {
        self.declarations[context.declaration as usize].0
    }

    pub fn all_declarations(&self) -> impl Iterator<Item = &'a Declaration> {
        self.declarations.iter().map(|(declaration, _)| *declaration)
    }

    pub fn mentions(&self, name: Symbol) -> bool {
        self.all_declarations().any(|declaration| declaration.names.mentions().contains(&name))
    }

    pub fn anchor(&self, context: &Context, token: u32) -> Anchor {
        self.declaration(context).anchor(token)
    }

    /// Whether a matrix is row-major, given what its type says.
    pub fn is_row_major(&self, stated: Option<bool>) -> bool {
        stated.unwrap_or(self.options.has(Switches::ROW_MAJOR))
    }

    fn declare_all(&mut self, items: &'a [Item], context: &Context<'a>, buffer: Option<usize>) {
        for item in items {
            match item {
                Item::Namespace(sym::END, inner) => self.declare_all(inner, context, buffer),
                Item::Namespace(name, inner) => {
                    let namespace = self.open_namespace(*name, context.namespace);
                    self.declare_all(inner, &Context { namespace, ..context.clone() }, buffer);
                }
                Item::Buffer(inner) => {
                    self.buffers.push((inner, context.clone()));
                    self.declare_all(&inner.items, context, Some(self.buffers.len() - 1));
                }
                Item::Variable(variable) => {
                    let is_static =
                        variable.has(Modifiers::STATIC) || self.owning_namespace(&variable.owner, context).is_none();
                    self.globals.push(Global { variable, context: context.clone(), buffer, is_static });
                    self.declare(&variable.owner, variable.name, Entity::Global(self.globals.len() - 1), context);
                }
                Item::Function(function) => {
                    let namespace = self.owning_namespace(&function.owner, context);
                    let bound =
                        (&**function, Context { namespace: namespace.unwrap_or(context.namespace), ..context.clone() });
                    self.functions.extend(namespace.map(|_| bound.clone()));
                    self.declare(&function.owner, function.name, Entity::Function(bound), context);
                }
                Item::UsingNamespace(path) => {
                    if let [Entity::Namespace(used)] = *self.lookup_path(path, context) {
                        self.namespaces[context.namespace as usize].used.push(used);
                    }
                }
                Item::Using(path) => {
                    let found = self.lookup_path(path, context);
                    self.names.entry((context.namespace, path.name())).or_default().extend(found);
                }
                Item::Opaque(opaque) => self.opaque.push((opaque, context.clone())),
                _ => item_entities(item, context, &mut |name, entity| self.declare(&[], name, entity(), context)),
            }
        }
    }

    fn open_namespace(&mut self, name: Symbol, parent: u32) -> u32 {
        let entities = self.names.entry((parent, name)).or_default();
        if let Some(Entity::Namespace(known)) = entities.first() {
            return *known;
        }
        entities.insert(0, Entity::Namespace(self.namespaces.len() as u32));
        self.namespaces.push(Namespace { parent: Some(parent), used: Vec::new() });
        self.namespaces.len() as u32 - 1
    }

    /// None if the qualifiers name a struct.
    fn owning_namespace(&self, owner: &[Symbol], context: &Context<'a>) -> Option<u32> {
        owner.iter().try_fold(context.namespace, |namespace, &name| {
            match *self.lookup(name, &Context { namespace, ..context.clone() }) {
                [Entity::Namespace(inner), ..] => Some(inner),
                _ => None,
            }
        })
    }

    fn declare(&mut self, owner: &[Symbol], name: Symbol, entity: Entity<'a>, context: &Context<'a>) {
        match self.owning_namespace(owner, context) {
            Some(namespace) => self.names.entry((namespace, name)).or_default().push(entity),
            None => self.detached.extend(owner.last().map(|&record| (record, name, entity))),
        }
    }

    /// All that an unqualified name means in the innermost scope that has it.
    pub fn lookup(&self, name: Symbol, context: &Context<'a>) -> Entities<'a> {
        let mut inner = context;
        while let Some((_, outer)) = inner.frames.as_deref() {
            let found = self.lookup_in_frame(name, inner);
            if !found.is_empty() {
                return found;
            }
            inner = outer;
        }
        let chain =
            std::iter::successors(Some(context.namespace), |&namespace| self.namespaces[namespace as usize].parent);
        chain
            .map(|namespace| self.lookup_in_namespace(name, namespace))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// What a name means at the top level. With `using namespace` there, every name counts as that namespace.
    pub fn lookup_global(&self, name: Symbol) -> &[Entity<'a>] {
        if !self.namespaces[0].used.is_empty() {
            return &[Entity::Namespace(0)];
        }
        self.names.get(&(0, name)).map_or(&[], SmallVec::as_slice)
    }

    /// Functions of this name in the namespace of a struct, for argument-dependent lookup.
    pub fn lookup_beside(&self, name: Symbol, record: &RecordType<'a>) -> Entities<'a> {
        self.lookup_in_namespace(name, record.context.namespace)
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
                        if let [Entity::Namespace(used)] = *self.lookup_from_outside(path, context) {
                            found.extend(self.lookup_in_namespace(name, used));
                        }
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
                search(record.items.as_deref().unwrap_or_default());
                for (.., entity) in self.detached.iter().filter(|member| (member.0, member.1) == (record.name, name)) {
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

    fn lookup_from_outside(&self, path: &'a Path, context: &Context<'a>) -> Entities<'a> {
        context.frames.as_deref().map(|(_, outer)| self.lookup_path(path, outer)).unwrap_or_default()
    }

    pub fn lookup_path(&self, path: &'a Path, context: &Context<'a>) -> Entities<'a> {
        let Some(first) = path.segments.first() else { return Entities::new() };
        let mut found =
            if path.rooted { self.lookup_in_namespace(first.name, 0) } else { self.lookup(first.name, context) };
        for pair in path.segments.windows(2) {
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

    /// The definition of the function that `-E` or `patchconstantfunc` names.
    pub fn function_named(&self, name: &str) -> Option<&Bound<'a, Function>> {
        let (qualified, name) = name.rsplit_once("::").map_or((false, name), |(_, name)| (true, name));
        let definitions =
            self.functions.iter().filter(|(function, _)| function.body.is_some() && function.name.as_str() == name);
        definitions.max_by_key(|(_, context)| (context.namespace != 0) == qualified)
    }
}

/// Offers each name that an item declares, with a way to make its entity.
fn item_entities<'a>(item: &'a Item, context: &Context<'a>, offer: &mut dyn FnMut(Symbol, &dyn Fn() -> Entity<'a>)) {
    match item {
        Item::Variable(variable) => offer(variable.name, &|| Entity::Member((variable, context.clone()))),
        Item::Function(function) => offer(function.name, &|| Entity::Function((function, context.clone()))),
        Item::Record(record) => offer(record.name, &|| Entity::Record((record, context.clone()))),
        Item::Alias(alias) => offer(alias.variable.name, &|| Entity::Alias((alias, context.clone()))),
        Item::Enum(enumeration) => {
            offer(enumeration.name, &|| Entity::Enum((enumeration, context.clone())));
            for (index, member) in enumeration.members.iter().enumerate().filter(|_| !enumeration.scoped) {
                offer(member.name, &|| Entity::Enumerator((enumeration, context.clone()), index));
            }
        }
        _ => {}
    }
}
