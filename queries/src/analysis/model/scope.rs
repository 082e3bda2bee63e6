//! What a slice declares, as the stages see it.

use std::sync::Arc;

use super::entity::{Genericity, Kind};
use super::namespace::NamespaceId;
use super::resolver::Resolver;
use super::typer::Typer;
use super::{BoundSlice, Constant, Detail, Entity, Model, Parts, Requirement, Signature, Type};
use crate::base::diagnostic::Anchor;
use crate::base::options::{Options, Switches};
use crate::base::symbol::Symbol;
use crate::syntax::declarations::{Declaration, Retention};
use crate::syntax::lex::literal;
use crate::syntax::parse::{
    Buffer, Expression, ExpressionKind, Function, Item, Modifiers, Opaque, Record, TypeName, Variable,
};
use crate::syntax::pool::Pool;
use crate::syntax::slice::Program;

/// A piece of syntax, and the entity that is its context.
pub type Bound<'a, T> = (&'a T, Entity);

pub struct Scope<'a> {
    pub slice: &'a BoundSlice<'a>,
    pub options: &'a Options,
    /// In source order.
    pub globals: Vec<Global<'a>>,
    pub buffers: Vec<Bound<'a, Buffer>>,
    /// Those outside structs, in source order.
    pub functions: Vec<Bound<'a, Function>>,
    /// What was not understood outside structs and functions.
    pub opaque: Vec<(&'a Opaque, &'a Declaration)>,
    /// For each declaration, the index of its first global.
    first_globals: Vec<usize>,
}

pub struct Global<'a> {
    pub variable: &'a Arc<Variable>,
    pub context: Entity,
    /// The `cbuffer` or `tbuffer` around it.
    pub buffer: Option<usize>,
    /// Marked `static`, or the definition of a struct's static member.
    pub is_static: bool,
}

impl<'a> Scope<'a> {
    /// For a stage that reads no function body.
    pub fn of_heads<T>(program: &Program, model: &Model, pool: &Pool, work: impl FnOnce(&Scope) -> T) -> T {
        work(&Scope::new(&BoundSlice::new(program, Parts::Heads, model, pool)))
    }

    pub fn new(slice: &'a BoundSlice<'a>) -> Self {
        let count = slice.declarations.len();
        let mut scope = Self {
            slice,
            options: &slice.program.options,
            globals: Vec::with_capacity(count),
            buffers: Vec::new(),
            functions: Vec::with_capacity(count),
            opaque: Vec::new(),
            first_globals: Vec::with_capacity(count),
        };
        for (bound, declaration) in slice.declarations.iter().zip(slice.all_declarations()) {
            scope.first_globals.push(scope.globals.len());
            for &entity in &slice.resolver.top_level(bound.whole).all {
                scope.add(entity);
            }
            if declaration.names.retention.contains(Retention::DIRECTIVE) {
                scope.add_opaque(&declaration.items, declaration);
            }
        }
        scope
    }

    fn add(&mut self, context: Entity) {
        let data = self.resolver().model.entity(context);
        let is_member = data.place.parent.is_some();
        match &data.kind {
            Kind::Buffer(buffer) => self.buffers.push((buffer, context)),
            Kind::Function(function) if !is_member && !data.place.is_open => self.functions.push((function, context)),
            Kind::Variable(variable, buffer) => self.globals.push(Global {
                variable,
                context,
                buffer: buffer.and_then(|buffer| self.buffers.iter().rposition(|(_, known)| *known == buffer)),
                is_static: variable.has(Modifiers::STATIC)
                    || is_member
                    || data.place.is_open && !variable.owner.is_empty(),
            }),
            _ => {}
        }
    }

    fn add_opaque(&mut self, items: &'a [Item], declaration: &'a Declaration) {
        for item in items {
            match item {
                Item::Opaque(opaque) => self.opaque.push((opaque, declaration)),
                Item::Namespace(_, inner) => self.add_opaque(inner, declaration),
                Item::Buffer(buffer) => self.add_opaque(&buffer.items, declaration),
                _ => {}
            }
        }
    }

    fn resolver(&self) -> &'a Resolver<'a> {
        &self.slice.resolver
    }

    fn typer(&self, context: Entity) -> Typer<'a, 'a> {
        Typer::new(self.resolver(), context)
    }

    /// Whether some answer so far was left unknown for its size alone.
    pub fn has_passed_limit(&self) -> bool {
        self.resolver().has_passed_limit()
    }

    /// Whether the slice has attributes that ask for Vulkan extensions or capabilities.
    pub fn has_requirements(&self) -> bool {
        let first = self.slice.declarations.first();
        first.is_some_and(|first| self.resolver().model.environment(first.head).key.setting.has_requirements)
    }

    pub fn anchor(&self, context: Entity, token: u32) -> Anchor {
        self.resolver().anchor(context, token)
    }

    /// The names of the namespaces around an entity, outermost first.
    pub fn namespace_path(&self, context: Entity) -> Vec<String> {
        let model = self.resolver().model;
        model.namespaces.path(model.entity(context).place.namespace).iter().map(Symbol::to_string).collect()
    }

    /// The index among the globals of the variable that holds this one's value. None for a static member that is
    /// defined only inside its struct.
    pub fn global_index(&self, variable: Entity) -> Option<usize> {
        let definition = self.slice.definition_of(variable)?;
        let position = self.slice.position(definition)?;
        let start = self.first_globals[position];
        let own = &self.globals[start..self.first_globals.get(position + 1).copied().unwrap_or(self.globals.len())];
        let at = self.resolver().model.entity(definition).kind.at();
        Some(start + own.binary_search_by_key(&at, |global| global.variable.at).ok()?)
    }

    /// The syntax of an entity that is a function.
    pub fn function(&self, entity: Entity) -> Option<&'a Function> {
        self.resolver().model.entity(entity).function().map(Arc::as_ref)
    }

    /// The syntax of an entity that is a variable.
    pub fn variable(&self, entity: Entity) -> Option<&'a Variable> {
        self.resolver().model.entity(entity).variable().map(Arc::as_ref)
    }

    /// The syntax of an entity that is a struct.
    pub fn record(&self, entity: Entity) -> Option<&'a Record> {
        self.resolver().model.entity(entity).record().map(Arc::as_ref)
    }

    pub fn name(&self, entity: Entity) -> Symbol {
        match &self.resolver().model.entity(entity).kind {
            Kind::Buffer(buffer) => buffer.name,
            kind => kind.name(),
        }
    }

    /// The token of an entity's name.
    pub fn token(&self, entity: Entity) -> u32 {
        self.resolver().model.entity(entity).kind.at()
    }

    /// What the declaration with this index declares outside any struct, in source order.
    pub fn entities_in(&self, declaration: usize) -> &'a [Entity] {
        &self.resolver().top_level(self.slice.declarations[declaration].whole).all
    }

    /// The members of a struct, in source order.
    pub fn members(&self, record: Entity) -> &'a [Entity] {
        &self.resolver().members(record).all
    }

    /// Whether an entity is a template as it is written, or stands inside one.
    pub fn is_generic(&self, entity: Entity) -> bool {
        self.resolver().model.entity(entity).place.genericity == Genericity::Generic
    }

    /// Whether a function is called on an object.
    pub fn takes_this(&self, function: Entity) -> bool {
        let data = self.resolver().model.entity(function);
        data.place.parent.is_some() && data.function().is_some_and(|function| !function.result.has(Modifiers::STATIC))
    }

    /// None past a limit.
    pub fn signature(&self, function: Entity) -> Option<&'a Signature> {
        self.resolver().signature_of(function)
    }

    /// The type of a global or a field.
    pub fn type_of(&self, variable: Entity) -> &'a Type {
        self.resolver().type_of(variable)
    }

    /// The value of a `static const`.
    pub fn constant_of(&self, variable: Entity) -> Option<&'a Constant> {
        self.resolver().constant_of(variable)
    }

    /// The type of a parameter or a result, whose context is its function.
    pub fn variable_type(&self, variable: &Variable, context: Entity) -> Type {
        self.typer(context).declared_type(&variable.ty, &variable.dimensions)
    }

    /// The type without the variable's own array dimensions, which may be unknown when this is not.
    pub fn base_type(&self, variable: &Variable, context: Entity) -> Type {
        self.typer(context).declared_type(&variable.ty, &[])
    }

    /// Whether a type name is a typedef of a matrix that has an orientation.
    pub fn is_oriented_typedef(&self, name: &TypeName, context: Entity) -> bool {
        matches!(self.typer(context).path_type(&name.path), Type::Numeric(_, _, Detail::Ordered { .. }))
    }

    pub fn constant(&self, expression: &Expression, context: Entity) -> Option<Constant> {
        self.typer(context).constant(expression)
    }

    pub fn count(&self, expression: &Expression, context: Entity) -> Option<u32> {
        u32::try_from(self.constant(expression, context)?.as_integer()?).ok()
    }

    /// Adjacent string literals, joined.
    pub fn string(&self, expression: &Expression) -> Option<String> {
        let ExpressionKind::Strings(pieces) = &expression.kind else { return None };
        pieces.iter().map(|piece| piece.unquoted().map(literal::unescape)).collect()
    }

    /// The Vulkan requirements of a declared name: its own, and those of its type.
    pub fn requirements(&self, variable: &Variable, context: Entity, is_portable: bool) -> Vec<Requirement> {
        self.typer(context).requirements_of(variable, is_portable)
    }

    /// Whether a global has data in the implicit `$Globals` buffer.
    pub fn is_in_globals_buffer(&self, global: &Global) -> bool {
        global.buffer.is_none()
            && !global.is_static
            && !global.variable.has(Modifiers::GROUPSHARED)
            && !self.stands_apart(global.variable)
            && self.type_of(global.context).contains(&|ty| ty.object().is_none())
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
    pub fn is_row_major(&self, detail: Detail) -> bool {
        detail.is_row_major().unwrap_or(self.options.has(Switches::ROW_MAJOR))
    }

    /// The definition of the function that `-E` names. DXC looks for it at the top level alone.
    pub fn entry_function(&self) -> Option<&Bound<'a, Function>> {
        let found = self.function_named(&self.options.entry)?;
        let is_top_level = self.is_top_level(found.1) && !self.options.entry.contains("::");
        (is_top_level || self.options.has(Switches::DXBC)).then_some(found)
    }

    /// The definition of a function, in any namespace, as `patchconstantfunc` names it.
    pub fn function_named(&self, name: &str) -> Option<&Bound<'a, Function>> {
        let (qualified, name) = name.rsplit_once("::").map_or((false, name), |(_, name)| (true, name));
        let definitions =
            self.functions.iter().filter(|(function, _)| function.body.is_some() && function.name.as_str() == name);
        definitions.max_by_key(|(_, context)| self.is_top_level(*context) != qualified)
    }

    fn is_top_level(&self, entity: Entity) -> bool {
        self.resolver().model.entity(entity).place.namespace == NamespaceId::GLOBAL
    }
}
