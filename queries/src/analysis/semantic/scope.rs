//! Collects what a slice declares.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::entity::{Entities, add_new, item_entities};
use super::{Bound, Constant, Context, Entity, Type};
use crate::base::diagnostic::Anchor;
use crate::base::limits;
use crate::base::options::{Options, Switches};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::Declaration;
use crate::syntax::parse::{Body, Buffer, Function, Item, Modifiers, Opaque, Record, Statement, Variable};
use crate::syntax::pool::Pool;
use crate::syntax::slice::Program;

/// Everything that a slice declares.
pub struct Scope<'a> {
    pub options: &'a Options,
    /// An entry's body is seldom the same in two slices, so its tree goes with the scope and not into the pool.
    entry_body: &'a OnceCell<(*const Body, Vec<Statement>)>,
    /// In source order.
    pub globals: Vec<Global<'a>>,
    pub buffers: Vec<Bound<'a, Buffer>>,
    /// Those outside structs, in source order.
    pub functions: Vec<Bound<'a, Function>>,
    pub opaque: Vec<Bound<'a, Opaque>>,
    /// Each with the default matrix order where it starts.
    pub(super) declarations: Vec<(&'a Declaration, Option<bool>)>,
    pub(super) names: FxHashMap<(u32, Symbol), Entities<'a>>,
    pub(super) namespaces: Vec<Namespace>,
    /// Methods and static members that are defined outside their struct, by the struct's name and their own.
    pub(super) detached: FxHashMap<(Symbol, Symbol), Entities<'a>>,
    pub(super) records: RefCell<FxHashMap<*const Record, Type<'a>>>,
    /// The names that each wide struct declares. None if a `using` may add others.
    pub(super) member_names: RefCell<FxHashMap<*const Record, Option<FxHashSet<Symbol>>>>,
    /// What plain names mean as types in each namespace. Nearly every statement asks.
    pub(super) named_types: RefCell<FxHashMap<(u32, Symbol), Option<Type<'a>>>>,
    literals: RefCell<FxHashMap<Symbol, Option<Constant>>>,
    pub(super) constants: RefCell<FxHashMap<*const Variable, Option<Constant>>>,
    /// Depth of, and steps left for, resolving: types and constants can refer to themselves.
    pub(super) depth: Cell<usize>,
    pub(super) fuel: Cell<usize>,
    pub(super) passed_limit: Cell<bool>,
}

pub struct Global<'a> {
    pub variable: &'a Variable,
    pub context: Context<'a>,
    /// The `cbuffer` or `tbuffer` around it.
    pub buffer: Option<usize>,
    /// Marked `static`, or the definition of a struct's static member.
    pub is_static: bool,
}

pub(super) struct Namespace {
    pub parent: Option<u32>,
    name: Symbol,
    /// Tells it from other namespaces in every slice.
    pub path_hash: u64,
    /// Those that `using namespace` has brought into it.
    pub used: Vec<u32>,
    /// Whether it declares a struct or an enum.
    pub has_types: bool,
}

impl<'a> Scope<'a> {
    pub fn with<T>(program: &Program, pool: &Pool, work: impl FnOnce(&Scope) -> T) -> T {
        work(&Scope::new(program, pool, &OnceCell::new()))
    }

    fn new(program: &'a Program, pool: &'a Pool, entry_body: &'a OnceCell<(*const Body, Vec<Statement>)>) -> Self {
        let count = program.declarations.len();
        let mut scope = Self {
            options: &program.options,
            entry_body,
            globals: Vec::new(),
            buffers: Vec::new(),
            functions: Vec::with_capacity(count),
            opaque: Vec::new(),
            declarations: Vec::with_capacity(count),
            names: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            namespaces: vec![Namespace {
                parent: None,
                name: sym::END,
                path_hash: 0,
                used: Vec::new(),
                has_types: false,
            }],
            detached: FxHashMap::default(),
            records: RefCell::default(),
            member_names: RefCell::default(),
            named_types: RefCell::default(),
            literals: RefCell::default(),
            constants: RefCell::default(),
            depth: Cell::new(0),
            fuel: Cell::new(limits::RESOLVING_STEPS),
            passed_limit: Cell::new(false),
        };
        scope.globals.reserve(count / 2);
        let mut row_major = None;
        for (index, &id) in (0..).zip(&program.declarations) {
            let declaration = pool.declaration(id);
            scope.declarations.push((declaration, row_major));
            row_major = declaration.matrix_pragmas.last().map(|pragma| pragma.is_row_major).or(row_major);
            scope.declare_all(&declaration.items, &Context::of_declaration(index), None);
        }
        // Types that were looked up during this loop saw only the earlier declarations, so they must not stay cached.
        scope.named_types.get_mut().clear();
        scope
    }

    /// Whether some answer so far was left unknown for its size alone.
    pub fn has_passed_limit(&self) -> bool {
        self.passed_limit.get()
    }

    /// As [`Constant::literal`], which is slow to repeat for each call of a function.
    pub fn literal(&self, token: Symbol) -> Option<Constant> {
        self.literals.borrow_mut().entry(token).or_insert_with(|| Constant::literal(token)).clone()
    }

    pub fn declaration(&self, context: &Context) -> &'a Declaration {
        self.declarations[context.declaration as usize].0
    }

    /// The statements of a function's body. A prototype has none.
    pub fn statements(&self, function: &'a Function, context: &Context) -> &'a [Statement] {
        let Some(body) = &function.body else { return &[] };
        let tokens = &self.declaration(context).tokens;
        if function.name.as_str() == self.options.entry {
            let (parsed, statements) = self.entry_body.get_or_init(|| (body, body.parse(tokens)));
            if std::ptr::eq(*parsed, body) {
                return statements;
            }
        }
        body.statements(tokens)
    }

    /// The index of the declaration that holds an entity. None for a namespace or a template's parameter.
    pub fn declaration_of(&self, entity: &Entity<'a>) -> Option<u32> {
        let context = match entity {
            Entity::Global(index) => &self.globals[*index].context,
            Entity::Member((_, context))
            | Entity::Function((_, context))
            | Entity::Record((_, context))
            | Entity::Enum((_, context))
            | Entity::Enumerator((_, context), _)
            | Entity::Alias((_, context)) => context,
            Entity::Namespace(_) | Entity::Argument(_) => return None,
        };
        Some(context.declaration)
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

    /// The names of the namespaces around a place, outermost first.
    pub fn namespace_path(&self, context: &Context) -> Vec<String> {
        let mut path = Vec::new();
        let mut namespace = &self.namespaces[context.namespace as usize];
        while let Some(parent) = namespace.parent {
            path.insert(0, namespace.name.to_string());
            namespace = &self.namespaces[parent as usize];
        }
        path
    }

    /// Whether a global has data in the implicit `$Globals` buffer.
    pub fn is_in_globals_buffer(&self, global: &Global<'a>) -> bool {
        global.buffer.is_none()
            && !global.is_static
            && !global.variable.has(Modifiers::GROUPSHARED)
            && !self.stands_apart(global.variable)
            && self.variable_type(global.variable, &global.context).contains(&|ty| ty.object().is_none())
    }

    /// Whether a Vulkan attribute takes a global out of `$Globals`.
    pub fn stands_apart(&self, variable: &Variable) -> bool {
        const ATTRIBUTES: [&str; 7] = [
            "vk::push_constant",
            "vk::shader_record_nv",
            "vk::shader_record_ext",
            "vk::constant_id",
            "vk::ext_storage_class",
            "vk::ext_builtin_input",
            "vk::ext_builtin_output",
        ];
        self.options.vulkan.is_some() && ATTRIBUTES.iter().any(|name| variable.attribute(name).is_some())
    }

    /// Whether a matrix is row-major, given what its type says.
    pub fn is_row_major(&self, stated: Option<bool>) -> bool {
        stated.unwrap_or(self.options.has(Switches::ROW_MAJOR))
    }

    fn declare_all(&mut self, items: &'a [Item], context: &Context<'a>, buffer: Option<usize>) {
        for item in items {
            self.namespaces[context.namespace as usize].has_types |= matches!(item, Item::Record(_) | Item::Enum(_));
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
                    add_new(self.names.entry((context.namespace, path.name())).or_default(), found);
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
        let path_hash = FxBuildHasher.hash_one((self.namespaces[parent as usize].path_hash, name));
        self.namespaces.push(Namespace { parent: Some(parent), name, path_hash, used: Vec::new(), has_types: false });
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
            None => self.detached.entry((owner.last().copied().unwrap_or(sym::END), name)).or_default().push(entity),
        }
    }
}
