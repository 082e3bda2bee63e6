//! Literals, names and casts, and the way into every other kind of expression.

use std::sync::Arc;

use super::call::UNCLEAR_CALL;
use super::names::{Meaning, Role};
use super::problems::conversion_help;
use super::{Access, Operand, Typer};
use crate::analysis::model::conversion::may_cast;
use crate::analysis::model::entity::Kind;
use crate::analysis::model::{Constant, Entity, Node, RecordType, Scalar, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::{Expression, ExpressionKind, Modifiers, Path, TemplateArgument, TypeId, Variable};

const UNCLEAR_NAME: &str = "it is not clear what this name means";

impl<'a> Typer<'_, 'a> {
    #[inline]
    pub(super) fn expression(&mut self, expression: &Expression) -> Operand {
        match self.resolver.nested(|| self.expression_of_kind(&expression.kind, expression.at)) {
            Some(operand) => operand,
            None => self.unknown(Node::Unknown, expression.at),
        }
    }

    fn expression_of_kind(&mut self, kind: &ExpressionKind, at: u32) -> Operand {
        match kind {
            ExpressionKind::Literal(token) => self.literal(token.as_str(), at),
            ExpressionKind::Strings(_) => self.unknown(Node::Unknown, at),
            ExpressionKind::Name(sym::THIS) => self.this(at),
            ExpressionKind::Name(name) => {
                self.note_name(*name, at);
                match self.meaning(*name) {
                    Meaning::Missing => self.missing_value(*name, at),
                    meaning => self.named_value(meaning, *name, at),
                }
            }
            ExpressionKind::Path(path) => self.path_value(path),
            ExpressionKind::Unary(operator, inner) => self.unary(*operator, inner, at),
            ExpressionKind::Step(operator, inner, is_prefix) => self.step(*operator, inner, *is_prefix, at),
            ExpressionKind::Binary(operator, sides) => self.binary(*operator, sides, at),
            ExpressionKind::Assign(operator, sides) => self.assign(*operator, sides, at),
            ExpressionKind::Conditional(parts) => self.conditional(parts, at),
            ExpressionKind::Cast(id, inner) => self.cast(id, inner, at),
            ExpressionKind::Call(callee, arguments) => self.call(callee, arguments),
            ExpressionKind::Member(access) => {
                let base = self.expression(&access.0);
                self.note_member(base, &access.1);
                self.member(base, &access.1)
            }
            ExpressionKind::Index(sides) => self.index(sides, at),
            ExpressionKind::List(items) => self.list(items, Type::Unknown, at),
            ExpressionKind::SizeOf(operand) => self.size_of(operand, at),
        }
    }

    pub(super) fn tokens(&self) -> &'a [Symbol] {
        &self.resolver.declaration_of(self.context).tokens
    }

    fn literal(&mut self, text: &str, at: u32) -> Operand {
        if let Some(value) = Constant::literal(text) {
            let scalar = match value.scalar() {
                Some(Scalar::Int64) if self.setting.is_fxc => Scalar::Int,
                Some(Scalar::Uint64) if self.setting.is_fxc => Scalar::Uint,
                scalar => self.native(scalar.unwrap_or(Scalar::Int)),
            };
            let ty = Type::scalar_of(scalar);
            // After HLSL 2021, a literal without a suffix has a size like any other number.
            let ty = if self.setting.language.is_some_and(|year| year > 2021) { ty.concrete() } else { ty };
            return self.value(Node::Constant(value), ty, at, false);
        }
        // `1.0.xxx` is one token.
        match text.rsplit_once('.').filter(|(number, _)| Constant::literal(number).is_some()) {
            Some((number, letters)) if letters.starts_with(['x', 'r']) => {
                let number = self.literal(number, at);
                self.member(number, &Path::simple(Symbol::new(letters), at))
            }
            _ => self.unknown(Node::Unknown, at),
        }
    }

    fn path_value(&mut self, path: &Path) -> Operand {
        match self.meaning_of_path(path) {
            Meaning::Missing | Meaning::Unsure => {
                self.report_missing_in_path(path, Role::Value);
                // A template's static member is taken for a constant, also where the instance is not known.
                let is_reported = self.body.report.misses.last().is_some_and(|miss| miss.at.token == path.at);
                let is_plain = is_reported || path.segments.iter().rev().skip(1).any(|outer| outer.arguments.is_some());
                self.unknown(if is_plain { Node::Unknown } else { Node::Unfollowed(UNCLEAR_NAME) }, path.at)
            }
            meaning => self.named_value(meaning, path.name(), path.at),
        }
    }

    fn missing_value(&mut self, name: Symbol, at: u32) -> Operand {
        self.report_missing(name, at, Role::Value);
        self.unknown(Node::Unknown, at)
    }

    pub(super) fn named_value(&mut self, meaning: Meaning, name: Symbol, at: u32) -> Operand {
        match meaning {
            Meaning::Local(id) => {
                let local = self.body.local(id);
                let access = if local.is_const { Access::Const } else { Access::Writable };
                let (ty, varies) = (local.ty.clone(), local.varies);
                self.place(Node::Local(id), ty, at, access, varies)
            }
            Meaning::Variable(entity) => self.variable(entity, at),
            Meaning::Constant(value, ty) => self.value(Node::Constant(value), ty, at, false),
            Meaning::Unmodelled if name.as_str().ends_with("DescriptorHeap") => {
                self.body.touches_state = true;
                self.place(Node::Heap, Type::Array(Type::Unknown.into(), None), at, Access::Unsure, true)
            }
            Meaning::Unsure => self.unknown(Node::Unfollowed(UNCLEAR_NAME), at),
            // An intrinsic can only be called, so `length * 2` means a variable.
            Meaning::Intrinsic => self.missing_value(name, at),
            Meaning::Functions(found) if found.members.is_empty() && found.is_complete() => {
                self.missing_value(name, at)
            }
            Meaning::Type(_) | Meaning::Functions(_) if self.is_surely_operand(at) => {
                let (what, help) = match meaning {
                    Meaning::Type(_) => ("a type", "name a variable of that type"),
                    _ => ("a function", "call it, with its arguments in parentheses"),
                };
                self.mismatch(at, format!("`{name}` is {what}, but is used as a value"), help);
                self.unknown(Node::Unknown, at)
            }
            _ => self.unknown(Node::Unknown, at),
        }
    }

    /// False for a name that may be a statement of its own, or part of a cast or a template that was parsed as arithmetic.
    fn is_surely_operand(&self, at: u32) -> bool {
        let token = |index: Option<u32>| index.and_then(|index| self.tokens().get(index as usize)).copied();
        let (before, after) = (token(at.checked_sub(1)), token(Some(at + 1)));
        match after {
            Some(sym::DOT | sym::STAR | sym::PLUS | sym::MINUS | sym::SLASH) => true,
            Some(sym::SEMICOLON) => {
                matches!(before, Some(sym::ASSIGN | sym::RETURN | sym::STAR | sym::PLUS | sym::MINUS))
            }
            _ => false,
        }
    }

    pub(super) fn variable(&mut self, entity: Entity, at: u32) -> Operand {
        let data = self.resolver.model.entity(entity);
        let Kind::Variable(variable, buffer) = &data.kind else { return self.unknown(Node::Unknown, at) };
        let is_member = data.place.parent.is_some();
        if is_member && variable.owner.is_empty() && !variable.has(Modifiers::STATIC) {
            return self.own_field(entity, variable, at);
        }
        let ty = self.resolver.type_of(entity);
        let is_static = is_member || variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED);
        let is_const = variable.has(Modifiers::CONST);
        let access = match ty.without_arrays().0 {
            // Some attributes make a global an output, and DXC decides only later whether a resource may be replaced.
            _ if variable.attributes().any(|attribute| attribute.name.as_str().starts_with("ext_")) => Access::Unsure,
            Type::Object(_) => Access::Unsure,
            _ if is_static && is_const => Access::Const,
            _ if is_static => Access::Writable,
            _ if self.setting.has_writable_uniforms => Access::Unsure,
            _ => Access::Uniform,
        };
        if !is_static {
            self.note_named_buffer(variable, *buffer, ty);
        }
        self.body.touches_state |= !(is_static && is_const) || self.resolver.constant_of(entity).is_none();
        // DXC folds the initializer of a `const` uniform in some places.
        self.place(
            Node::Variable(entity),
            ty.clone(),
            at,
            access,
            !is_const && (is_static || variable.initializer.is_none()),
        )
    }

    fn note_named_buffer(&mut self, variable: &Variable, buffer: Option<Entity>, ty: &Type) {
        let mut note = |name| {
            let named = &mut self.body.report.named_buffers;
            // Code names the same few buffers again and again, so a short look back finds most repeats.
            if !named.iter().rev().take(32).any(|known| *known == name) {
                named.push(name);
            }
        };
        match ty.without_arrays().0 {
            Type::Object(object) if !object.kind.has_layout() => return,
            Type::Object(_) => return note(variable.name),
            // A struct may hold buffers besides its data.
            Type::Record(record) if record.scalar_count.is_none() => note(variable.name),
            _ => {}
        }
        match buffer.map(|buffer| &self.resolver.model.entity(buffer).kind) {
            Some(Kind::Buffer(buffer)) => note(buffer.name),
            _ => note(Symbol::new("$Globals")),
        }
    }

    /// A field that a method names without `this`.
    fn own_field(&mut self, entity: Entity, variable: &Variable, at: u32) -> Operand {
        let Some(record) = self.this_record() else { return self.unknown(Node::Unfollowed(UNCLEAR_NAME), at) };
        let is_it = |&index: &usize| record.fields[index].context == entity;
        let index = record.field_index(variable.name).filter(is_it).or_else(|| (0..record.fields.len()).find(is_it));
        let this = self.this(at);
        match index {
            Some(index) => self.field(this, record, index, at),
            None => self.unknown(Node::Unfollowed(UNCLEAR_NAME), at),
        }
    }

    /// The struct whose method is being typed.
    pub(super) fn this_record(&self) -> Option<&'a Arc<RecordType>> {
        let data = self.own_data();
        let owner = data.place.parent.filter(|_| data.function().is_some())?;
        if let Type::Record(record) = self.resolver.type_of(owner) { Some(record) } else { None }
    }

    pub(super) fn this(&mut self, at: u32) -> Operand {
        let ty = self.this_record().map_or(Type::Unknown, |record| Type::Record(record.clone()));
        self.place(Node::This, ty, at, Access::Writable, true)
    }

    fn cast(&mut self, id: &TypeId, inner: &Expression, at: u32) -> Operand {
        let path = &id.name.path;
        // `(name)(x)` is parsed as a cast, whatever the name is.
        let may_be_call = self.tokens().get(path.at as usize + 2) == Some(&sym::OPEN_PAREN) && path.is_simple();
        if may_be_call && matches!(self.meaning(path.name()), Meaning::Functions(_) | Meaning::Intrinsic) {
            self.expression(inner);
            return self.unknown(Node::Unfollowed(UNCLEAR_CALL), at);
        }
        let ty = self.type_id(id);
        let operand = match &inner.kind {
            ExpressionKind::List(items) if items.len() != 1 => return self.list(items, ty, inner.at),
            ExpressionKind::List(items) => self.expression(&items[0]),
            _ => self.expression(inner),
        };
        if !may_cast(self.ty(operand), &ty, self.setting) {
            let from = self.ty(operand);
            let (message, help) = (format!("`{from}` cannot be cast to `{ty}`"), conversion_help(from, &ty));
            self.mismatch(at, message, &help);
        }
        self.note_heap_read(operand, &ty);
        let access = if operand.access == Access::Temporary { Access::Temporary } else { Access::Unsure };
        let cast = self.place(Node::Cast(operand.id), ty, at, access, operand.varies);
        self.with_requirements_of_type(cast, path)
    }

    fn size_of(&mut self, operand: &TemplateArgument, at: u32) -> Operand {
        let ty = match operand {
            TemplateArgument::Value(expression) => {
                let value = self.expression(expression);
                self.ty(value).clone()
            }
            // A bare name is parsed as a type, and its indices as dimensions.
            TemplateArgument::Type(id) => {
                let whole = match self.meaning_of_path(&id.name.path) {
                    Meaning::Local(local) => Some(self.body.local(local).ty.clone()),
                    Meaning::Variable(entity) => Some(self.resolver.type_of(entity).clone()),
                    Meaning::Constant(_, ty) => Some(ty),
                    Meaning::Type(_) | Meaning::Missing => None,
                    _ => Some(Type::Unknown),
                };
                whole.map_or_else(|| self.type_id(id), |whole| id.dimensions.iter().fold(whole, |ty, _| ty.element()))
            }
        };
        let size = ty.natural_layout().map(|(size, _)| Constant::Integer(size.into(), Scalar::Uint));
        self.value(size.map_or(Node::Unknown, Node::Constant), Type::scalar_of(Scalar::Uint), at, false)
    }
}
