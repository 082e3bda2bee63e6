//! From type names to types.

use std::sync::{Arc, LazyLock};

use super::Typer;
use super::names::{Meaning, Role};
use crate::analysis::model::entity::Kind;
use crate::analysis::model::lookup::{Found, Wanted};
use crate::analysis::model::members::Member;
use crate::analysis::model::{Argument, Detail, Object, ObjectKind, Scalar, Shape, Type};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::limits;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::is_builtin_namespace;
use crate::syntax::lex::lex;
use crate::syntax::parse::{Expression, Modifiers, Path, TemplateArgument, TypeId, TypeName};

/// The structs that DXC predefines, each with its name second.
static BUILTIN_RECORDS: LazyLock<[Vec<Symbol>; 2]> = LazyLock::new(|| {
    [
        "struct RayDesc { float3 Origin; float TMin; float3 Direction; float TMax; };",
        "struct BuiltInTriangleIntersectionAttributes { float2 barycentrics; };",
    ]
    .map(|text| lex(sym::END, text).tokens.iter().map(|token| token.symbol).collect())
});

impl Typer<'_, '_> {
    pub(super) fn type_id(&mut self, id: &TypeId) -> Type {
        self.declared_type(&id.name, &id.dimensions)
    }

    pub fn declared_type(&mut self, name: &TypeName, dimensions: &[Option<Expression>]) -> Type {
        let mut ty = self.path_type(&name.path);
        if name.modifiers.contains(Modifiers::UNSIGNED) {
            ty = ty.with_scalar(if ty.scalar() == Some(Scalar::Int64) { Scalar::Uint64 } else { Scalar::Uint });
        }
        if let (Type::Numeric(_, Shape::Matrix { .. }, stated), _) = ty.without_arrays() {
            let written = name.modifiers.intersects(Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR);
            let is_row_major = written.then(|| name.modifiers.contains(Modifiers::ROW_MAJOR)).or(stated.is_row_major());
            ty = ty.with_order(is_row_major.or_else(|| self.order_by_pragma(&name.path)));
        }
        let mut is_known = true;
        for dimension in dimensions.iter().rev() {
            let length = dimension.as_ref().map(|length| self.array_length(length));
            is_known &=
                length != Some(None) && self.resolver.within_limit(ty.extent().depth < limits::NESTING).is_some();
            ty = Type::Array(ty.into(), length.flatten());
        }
        if is_known { ty } else { Type::Unknown }
    }

    fn array_length(&mut self, expression: &Expression) -> Option<u32> {
        let length = self.expression(expression);
        // FXC folds more than DXC does, calls of the shader's own functions among it.
        if length.varies && !self.setting.is_fxc {
            let finding = Finding::new(Lint::NotConstant, "the length of an array must be a constant");
            self.report(expression.at, finding.help("use a literal, a macro or a `static const`"));
        }
        u32::try_from(self.fold(length)?.as_integer()?).ok()
    }

    fn order_by_pragma(&mut self, path: &Path) -> Option<bool> {
        let pragmas = &self.resolver.declaration_of(self.context).matrix_pragmas;
        let own = pragmas.iter().rfind(|pragma| pragma.token < path.at);
        let is_row_major = own.map(|pragma| pragma.is_row_major).or(self.setting.is_row_major)?;
        // DXC applies the pragma as it parses, when a template's parameter is not yet a matrix.
        let is_parameter = matches!(self.lookup_path(path, Wanted::Type).members.last(), Some(Member::Argument(_)));
        (!is_parameter).then_some(is_row_major)
    }

    /// Unknown if the path names no type.
    pub fn path_type(&mut self, path: &Path) -> Type {
        self.note_path(path, Wanted::Type);
        if path.is_simple() {
            match self.meaning_as_type(path.name()) {
                Some(Meaning::Type(ty)) => return ty,
                Some(Meaning::Unsure) => return Type::Unknown,
                _ => {}
            }
        }
        let found = self.lookup_path(path, Wanted::Type);
        if !found.members.is_empty() {
            return self.type_of_found(&found, path.arguments());
        }
        self.builtin_path_type(path).unwrap_or_else(|| {
            // A conversion operator has no result type.
            if path.name() != sym::END {
                self.report_missing_in_path(path, Role::Type);
            }
            self.template_arguments(path.arguments());
            Type::Unknown
        })
    }

    /// A function's body names the same few types again and again, so there the answer is remembered. Elsewhere, asking
    /// for any meaning could lead from a variable's type back to that variable.
    fn meaning_as_type(&mut self, name: Symbol) -> Option<Meaning> {
        if self.reachability.is_in_body() { Some(self.meaning(name)) } else { self.names.local(name).cloned() }
    }

    pub(super) fn type_of_found(&mut self, found: &Found, arguments: &[TemplateArgument]) -> Type {
        let model = self.resolver.model;
        let entity = match found.members.last() {
            Some(Member::Argument(Argument::Type(ty))) => return ty.clone(),
            Some(Member::Entity(entity)) => *entity,
            _ => return Type::Unknown,
        };
        let chosen = match &model.entity(entity).kind {
            Kind::Record(_) => self.choose_record(found, arguments),
            Kind::Alias(alias) if alias.template.is_some() => {
                let given = self.template_arguments(arguments);
                self.instantiate(entity, given.into_iter().map(Some).collect())
            }
            Kind::Alias(_) | Kind::Enum(_) => Some(entity),
            _ => None,
        };
        chosen.map_or(Type::Unknown, |chosen| self.resolver.type_of(chosen).clone())
    }

    /// None if the compiler has no type of this name.
    pub(super) fn builtin_path_type(&mut self, path: &Path) -> Option<Type> {
        if path.segments.len() > 1 && !is_builtin_namespace(path.segments[0].name.as_str()) {
            return None;
        }
        let name = path.name();
        if let Some((scalar, shape)) = Scalar::parse(name.as_str()) {
            return Some(Type::numbers(self.native(scalar), shape));
        }
        let ty = match name.as_str() {
            "void" => Some(Type::Void),
            "unsigned" => Some(Type::scalar_of(Scalar::Uint)),
            "BufferPointer" => Some(Type::Numeric(Scalar::Uint64, Shape::Scalar, Detail::Pointer)),
            "RayDesc" | "BuiltInTriangleIntersectionAttributes" => self.builtin_record(name),
            "vector" => {
                let arguments = self.template_arguments(path.arguments());
                let count = count_at(&arguments, 1);
                scalar_of(&arguments).zip(count).map(|(scalar, count)| Type::numbers(scalar, Shape::Vector(count)))
            }
            "matrix" => {
                let arguments = self.template_arguments(path.arguments());
                let shape = count_at(&arguments, 1).zip(count_at(&arguments, 2));
                let shape = shape.map(|(rows, columns)| Shape::Matrix { rows, columns });
                scalar_of(&arguments).zip(shape).map(|(scalar, shape)| Type::numbers(scalar, shape))
            }
            other => self.object_type(ObjectKind::from_name(other)?, path),
        };
        Some(ty.unwrap_or_default())
    }

    pub(super) fn native(&self, scalar: Scalar) -> Scalar {
        if self.setting.has_16_bit_types { scalar.native() } else { scalar }
    }

    fn object_type(&mut self, kind: ObjectKind, path: &Path) -> Option<Type> {
        let arguments = self.template_arguments(path.arguments());
        let element = match arguments.first() {
            Some(Argument::Type(ty)) => ty.clone(),
            _ => Type::vector_of(Scalar::Float, 4),
        };
        let count = arguments.get(1).and_then(|_| count_at(&arguments, 1));
        self.resolver.within_limit(element.extent().depth < limits::NESTING)?;
        Some(Type::Object(Arc::new(Object { kind, name: path.name(), element, count })))
    }

    /// It is declared by its own tokens, in an environment that holds nothing else.
    fn builtin_record(&self, name: Symbol) -> Option<Type> {
        let tokens = BUILTIN_RECORDS.iter().find(|tokens| tokens.get(1) == Some(&name))?;
        let members = self.resolver.top_level(self.resolver.lone_environment(tokens));
        Some(self.resolver.type_of(*members.all.first()?).clone())
    }
}

/// The scalar type in `vector<T, N>` or `matrix<T, R, C>`.
fn scalar_of(arguments: &[Argument]) -> Option<Scalar> {
    match arguments.first() {
        None => Some(Scalar::Float),
        Some(Argument::Type(ty)) => ty.scalar(),
        Some(Argument::Value(..)) => None,
    }
}

fn count_at(arguments: &[Argument], index: usize) -> Option<u32> {
    match arguments.get(index) {
        None => Some(4),
        Some(Argument::Value(count, _)) => u32::try_from(*count).ok().filter(|count| (1..=1024).contains(count)),
        Some(Argument::Type(_)) => None,
    }
}
