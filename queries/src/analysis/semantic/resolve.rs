//! From type names to types.

use std::rc::Rc;
use std::sync::LazyLock;

use super::entity::Entities;
use super::types::Extent;
use super::{
    Argument, Bound, Context, Entity, Field, Frame, Object, ObjectKind, RecordType, Scalar, Scope, Shape, Type,
};
use crate::base::limits;
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::{
    Expression, Item, Modifiers, Path, Record, TemplateArgument, TemplateParameter, TypeId, TypeName, Variable,
};

/// Building a struct's type takes about as long as this many steps of other kinds, besides its fields.
const STEPS_PER_RECORD: usize = 16;

static BUILTIN_RECORDS: LazyLock<Vec<Item>> = LazyLock::new(|| {
    let text = "struct RayDesc { float3 Origin; float TMin; float3 Direction; float TMax; };
                struct BuiltInTriangleIntersectionAttributes { float2 barycentrics; };";
    crate::syntax::parse::declaration(
        &crate::syntax::lex::lex(sym::END, text).tokens.iter().map(|token| token.symbol).collect::<Vec<_>>(),
    )
});

impl<'a> Scope<'a> {
    /// Runs one step of resolving, unless types or constants refer to themselves or multiply without end.
    pub(super) fn guarded<T>(&self, resolve: impl FnOnce() -> Option<T>) -> Option<T> {
        self.spend(1)?;
        let depth = self.depth.get();
        self.depth.set(depth + 1);
        let result = if depth < limits::TREE_DEPTH { resolve() } else { None };
        self.depth.set(depth);
        result
    }

    /// None once the slice has used up its steps.
    pub fn spend(&self, steps: usize) -> Option<()> {
        let left = self.fuel.get().checked_sub(steps);
        self.fuel.set(left.unwrap_or(0));
        self.within_limit(left.is_some())
    }

    fn within_limit(&self, holds: bool) -> Option<()> {
        self.passed_limit.set(self.passed_limit.get() || !holds);
        if holds { Some(()) } else { None }
    }

    pub fn variable_type(&self, variable: &'a Variable, context: &Context<'a>) -> Type<'a> {
        self.declared_type(&variable.ty, &variable.dimensions, context)
    }

    /// The type without the variable's own array dimensions, which may be unknown when this is not.
    pub fn base_type(&self, variable: &'a Variable, context: &Context<'a>) -> Type<'a> {
        self.declared_type(&variable.ty, &[], context)
    }

    /// Whether a type name stands for an enum or an array of one. Its [`Type`] is only the underlying integer.
    pub fn is_enum(&self, name: &'a TypeName, context: &Context<'a>) -> bool {
        let found = self.guarded(|| match self.lookup_path(&name.path, context).last()? {
            Entity::Enum(_) => Some(true),
            Entity::Alias((alias, place)) => Some(self.is_enum(&alias.variable.ty, place)),
            _ => None,
        });
        found == Some(true)
    }

    /// Whether a type name is a typedef of a matrix that has an orientation.
    pub fn is_oriented_typedef(&self, name: &'a TypeName, context: &Context<'a>) -> bool {
        matches!(self.path_type(&name.path, context), Some(Type::Numeric(_, Shape::Matrix { .. }, Some(_))))
    }

    pub fn type_id(&self, id: &'a TypeId, context: &Context<'a>) -> Type<'a> {
        self.declared_type(&id.name, &id.dimensions, context)
    }

    fn declared_type(
        &self,
        name: &'a TypeName,
        dimensions: &'a [Option<Expression>],
        context: &Context<'a>,
    ) -> Type<'a> {
        let mut ty = self.path_type(&name.path, context).unwrap_or_default();
        if name.modifiers.contains(Modifiers::UNSIGNED) {
            ty = ty.with_scalar(if ty.scalar() == Some(Scalar::Int64) { Scalar::Uint64 } else { Scalar::Uint });
        }
        if let (Type::Numeric(_, Shape::Matrix { .. }, stated), _) = ty.without_arrays() {
            let written = name.modifiers.intersects(Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR);
            let row_major = written.then(|| name.modifiers.contains(Modifiers::ROW_MAJOR)).or(*stated);
            ty = with_order(&ty, row_major.or_else(|| self.order_by_pragma(&name.path, context)));
        }
        for dimension in dimensions.iter().rev() {
            let length = match dimension {
                Some(expression) => {
                    let Some(length) = self.count(expression, context) else { return Type::Unknown };
                    Some(length)
                }
                None => None,
            };
            if self.within_limit(ty.extent().depth < limits::NESTING).is_none() {
                return Type::Unknown;
            }
            ty = Type::Array(ty.into(), length);
        }
        ty
    }

    fn order_by_pragma(&self, path: &'a Path, context: &Context<'a>) -> Option<bool> {
        let (declaration, before) = self.declarations[context.declaration as usize];
        let own = declaration.matrix_pragmas.iter().rfind(|pragma| pragma.token < path.at);
        let is_row_major = own.map(|pragma| pragma.is_row_major).or(before)?;
        // DXC applies the pragma as it parses, when a template's parameter is not yet a matrix.
        let is_parameter =
            context.is_in_template() && matches!(self.lookup_path(path, context).last(), Some(Entity::Argument(_)));
        (!is_parameter).then_some(is_row_major)
    }

    /// None if the path names no type.
    pub fn path_type(&self, path: &'a Path, context: &Context<'a>) -> Option<Type<'a>> {
        if path.is_simple() {
            return self.named_type(path.name(), context);
        }
        let found = self.lookup_path(path, context);
        self.type_of_entities(&found, path.arguments(), context)
            .or_else(|| self.builtin_type(path.name(), path.arguments(), context))
    }

    pub fn named_type(&self, name: Symbol, context: &Context<'a>) -> Option<Type<'a>> {
        let of_entities = |found: Entities<'a>| {
            self.type_of_entities(&found, &[], context).or_else(|| self.builtin_type(name, &[], context))
        };
        if let Some(found) = self.lookup_in_frames(name, context) {
            return of_entities(found);
        }
        let key = (context.namespace, name);
        if let Some(known) = self.named_types.borrow().get(&key) {
            return known.clone();
        }
        let ty = of_entities(self.lookup_outward(name, context.namespace));
        if !matches!(ty, Some(Type::Unknown)) {
            self.named_types.borrow_mut().insert(key, ty.clone());
        }
        ty
    }

    pub fn type_of_entities(
        &self,
        found: &[Entity<'a>],
        arguments: &'a [TemplateArgument],
        context: &Context<'a>,
    ) -> Option<Type<'a>> {
        let ty = match found
            .iter()
            .rfind(|entity| !matches!(entity, Entity::Global(_) | Entity::Member(_) | Entity::Function(_)))?
        {
            Entity::Argument(Argument::Type(ty)) => Some(ty.clone()),
            Entity::Record(_) => self.guarded(|| self.choose_record(found, self.arguments(arguments, context))),
            Entity::Alias((alias, place)) => self.guarded(|| {
                let place = self.bind(alias.template.as_deref(), self.arguments(arguments, context), place);
                Some(self.variable_type(&alias.variable, &place))
            }),
            Entity::Enum((enumeration, place)) => match &enumeration.underlying {
                Some(name) => self.guarded(|| Some(self.declared_type(name, &[], place))),
                None => Some(Type::scalar_of(Scalar::Int)),
            },
            _ => return None,
        };
        Some(ty.unwrap_or_default())
    }

    fn builtin_type(&self, name: Symbol, arguments: &'a [TemplateArgument], context: &Context<'a>) -> Option<Type<'a>> {
        let native = |scalar: Scalar| if self.options.has(Switches::NATIVE_16_BIT) { scalar.native() } else { scalar };
        if let Some((scalar, shape)) = Scalar::parse(name.as_str()) {
            return Some(Type::Numeric(native(scalar), shape, None));
        }
        let argument = |index: usize| arguments.get(index).map(|argument| self.argument(argument, context));
        let scalar = || match argument(0) {
            None => Some(Scalar::Float),
            Some(Argument::Type(ty)) => ty.scalar(),
            Some(Argument::Value(_)) => None,
        };
        let count = |index| match argument(index) {
            None => Some(4),
            Some(Argument::Value(value)) => {
                u32::try_from(value.as_integer()?).ok().filter(|count| (1..=1024).contains(count))
            }
            Some(Argument::Type(_)) => None,
        };
        let ty = match name.as_str() {
            "void" => Some(Type::Void),
            "RayDesc" | "BuiltInTriangleIntersectionAttributes" => BUILTIN_RECORDS.iter().find_map(|item| match item {
                Item::Record(record) if record.name == name => {
                    self.record_type(&(record, Context::of_declaration(context.declaration)), Vec::new())
                }
                _ => None,
            }),
            // A physical address, as far as layout goes.
            "BufferPointer" => Some(Type::scalar_of(Scalar::Uint64)),
            "unsigned" => Some(Type::scalar_of(Scalar::Uint)),
            "vector" => scalar().zip(count(1)).map(|(scalar, count)| Type::Numeric(scalar, Shape::Vector(count), None)),
            "matrix" => scalar()
                .zip(count(1).zip(count(2)))
                .map(|(scalar, (rows, columns))| Type::Numeric(scalar, Shape::Matrix { rows, columns }, None)),
            other => {
                let kind = ObjectKind::from_name(other)?;
                let element = match argument(0) {
                    Some(Argument::Type(ty)) => ty,
                    _ => Type::vector_of(Scalar::Float, 4),
                };
                let count = arguments.get(1).and_then(|_| count(1));
                self.within_limit(element.extent().depth < limits::NESTING)
                    .map(|()| Type::Object(Object { kind, name, element, count }.into()))
            }
        };
        Some(ty.unwrap_or_default())
    }

    pub fn arguments(&self, arguments: &'a [TemplateArgument], context: &Context<'a>) -> Vec<Argument<'a>> {
        arguments.iter().map(|argument| self.argument(argument, context)).collect()
    }

    fn argument(&self, argument: &'a TemplateArgument, context: &Context<'a>) -> Argument<'a> {
        let value = match argument {
            TemplateArgument::Value(expression) => self.constant(expression, context),
            TemplateArgument::Type(id) => match self.type_id(id, context) {
                Type::Unknown => self.named_constant(&self.lookup_path(&id.name.path, context)).map(|(value, _)| value),
                ty => return Argument::Type(ty),
            },
        };
        value.map_or(Argument::Type(Type::Unknown), Argument::Value)
    }

    /// The scope inside a template, with defaults for the arguments that are not given.
    pub fn bind(
        &self,
        parameters: Option<&'a [TemplateParameter]>,
        arguments: Vec<Argument<'a>>,
        context: &Context<'a>,
    ) -> Context<'a> {
        let Some(parameters) = parameters else { return context.clone() };
        let (mut bound, mut arguments) = (Vec::new(), arguments.into_iter());
        for parameter in parameters {
            let default =
                || Some(self.argument(parameter.default.as_ref()?, &context.with(Frame::Template(bound.clone()))));
            let argument = arguments.next().or_else(default).unwrap_or(Argument::Type(Type::Unknown));
            // A matrix loses its order on the way into a template.
            let argument = match argument {
                Argument::Type(ty) => Argument::Type(with_order(&ty, None)),
                value => value,
            };
            bound.push((parameter.name, argument));
        }
        context.with(Frame::Template(bound))
    }

    /// The full specialization that matches, or else the partial one, or else the primary template.
    /// None if that cannot be told, as when two partial specializations match.
    fn choose_record(&self, found: &[Entity<'a>], arguments: Vec<Argument<'a>>) -> Option<Type<'a>> {
        let mut primary = None;
        let mut partial = Vec::new();
        for entity in found {
            let Entity::Record(bound @ (record, _)) = entity else { continue };
            match &record.specialization {
                _ if record.items.is_none() => {}
                None => primary = Some(bound),
                Some(pattern) => match self.match_pattern(bound, pattern, &arguments)? {
                    Match::Differs => {}
                    Match::Binds(deduced) if deduced.is_empty() => return self.record_type(bound, deduced),
                    Match::Binds(deduced) => partial.push((bound, deduced)),
                },
            }
        }
        match partial.pop() {
            None => self.record_type(primary?, arguments),
            Some((bound, deduced)) if partial.is_empty() => self.record_type(bound, deduced),
            Some(_) => None,
        }
    }

    /// Each part of the pattern must be a bare parameter, or not depend on any. None otherwise.
    fn match_pattern(
        &self,
        (record, place): &Bound<'a, Record>,
        pattern: &'a [TemplateArgument],
        arguments: &[Argument<'a>],
    ) -> Option<Match<'a>> {
        let parameters = record.template.as_deref().unwrap_or_default();
        if !parameters.is_empty() && pattern.len() != arguments.len() {
            return None;
        }
        // Inside the pattern, the parameters hide other names and are unknown.
        let inside = self.bind(Some(parameters), Vec::new(), place);
        let mut deduced: Vec<Option<Argument>> = vec![None; parameters.len()];
        let mut matches = true;
        for (part, argument) in pattern.iter().zip(arguments) {
            let parameter = parameters.iter().position(|parameter| is_bare_name(part, parameter.name));
            let expected = match parameter {
                Some(index) => deduced[index].replace(argument.clone()),
                None => Some(self.argument(part, &inside)),
            };
            matches &= match (expected, argument) {
                (None, _) => true,
                (Some(Argument::Type(a)), Argument::Type(b)) => a.same_as(b)?,
                (Some(Argument::Value(a)), Argument::Value(b)) => a.as_integer() == b.as_integer(),
                _ => return None,
            };
        }
        let deduced = deduced.into_iter().collect::<Option<_>>()?;
        Some(if matches { Match::Binds(deduced) } else { Match::Differs })
    }

    fn record_type(&self, (record, place): &Bound<'a, Record>, arguments: Vec<Argument<'a>>) -> Option<Type<'a>> {
        let key = (place.is_fixed() && arguments.is_empty()).then_some(std::ptr::from_ref(*record));
        if let Some(key) = key {
            // The placeholder ends a struct that contains itself.
            if let Some(known) = self.records.borrow().get(&key) {
                return Some(known.clone());
            }
            self.records.borrow_mut().insert(key, Type::Unknown);
        }
        self.spend(STEPS_PER_RECORD + record.items.as_ref().map_or(0, Vec::len))?;
        let argument_depth = arguments.iter().map(Argument::depth).max().unwrap_or(0);
        let outer = self.bind(record.template.as_deref(), arguments, place);
        let base = |path| match self.path_type(path, &outer)? {
            Type::Record(base) => Some(base),
            _ => None,
        };
        let bases: Vec<Rc<RecordType>> = record.bases.iter().map(base).collect::<Option<_>>()?;
        let mut fields: Vec<Field> = bases.iter().flat_map(|base| base.fields.iter().cloned()).collect();
        let context = outer.with(Frame::Record(record, bases.clone()));
        for item in record.items.iter().flatten() {
            match item {
                Item::Variable(variable) if !variable.has(Modifiers::STATIC) => {
                    fields.push(Field {
                        variable,
                        ty: self.variable_type(variable, &context),
                        context: context.clone(),
                    });
                }
                Item::Opaque(_) => return None,
                _ => {}
            }
        }
        let parts = fields.iter().map(|field| field.ty.extent()).chain(bases.iter().map(|base| base.extent));
        let extent = parts.fold(Extent { depth: argument_depth + 1, leaves: 1 }, |total, part| Extent {
            depth: total.depth.max(part.depth + 1),
            leaves: total.leaves.saturating_add(part.leaves),
        });
        self.within_limit(extent.depth <= limits::NESTING && extent.leaves <= limits::FIELDS + 1)?;
        let ty = Type::Record(RecordType { definition: record, context, bases, fields, extent }.into());
        self.records.borrow_mut().extend(key.map(|key| (key, ty.clone())));
        Some(ty)
    }
}

/// How template arguments compare with the pattern of a specialization.
enum Match<'a> {
    Differs,
    /// With the values of the specialization's own parameters.
    Binds(Vec<Argument<'a>>),
}

fn is_bare_name(argument: &TemplateArgument, name: Symbol) -> bool {
    let TemplateArgument::Type(id) = argument else { return false };
    id.dimensions.is_empty() && id.name.modifiers.is_empty() && id.name.path.is_simple() && id.name.path.name() == name
}

fn with_order<'a>(ty: &Type<'a>, row_major: Option<bool>) -> Type<'a> {
    match ty {
        Type::Array(element, length) => Type::Array(with_order(element, row_major).into(), *length),
        Type::Numeric(scalar, shape, _) => Type::Numeric(*scalar, *shape, row_major),
        other => other.clone(),
    }
}
