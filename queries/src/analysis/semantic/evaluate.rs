//! Constant expressions: array sizes, attribute arguments, `static const` initializers.

use super::{Argument, Bound, Constant, Context, Entity, Scalar, Scope, Shape, Type, swizzle};
use crate::base::symbol::sym;
use crate::syntax::lex::literal;
use crate::syntax::parse::{Enum, Expression, Modifiers, TemplateArgument, Variable};

type Typed<'a> = (Constant, Type<'a>);

fn with_own_type<'a>(constant: Constant, otherwise: Type<'a>) -> Typed<'a> {
    let ty = match (constant.scalar(), otherwise.components()) {
        (Some(scalar), Some(1) | None) => Type::scalar_of(scalar),
        _ => otherwise,
    };
    (constant, ty)
}

impl<'a> Scope<'a> {
    pub fn constant(&self, expression: &'a Expression, context: &Context<'a>) -> Option<Constant> {
        self.typed_constant(expression, context).map(|(value, _)| value)
    }

    /// The type of a constant expression, or of one that names its type.
    pub fn constant_type(&self, expression: &'a Expression, context: &Context<'a>) -> Option<Type<'a>> {
        let named = match expression {
            Expression::Cast(id, _) => Some(self.type_id(id, context)),
            Expression::Call(callee, _) => self.constructed_type(callee, context),
            _ => None,
        };
        named.or_else(|| Some(self.typed_constant(expression, context)?.1))
    }

    pub fn count(&self, expression: &'a Expression, context: &Context<'a>) -> Option<u32> {
        u32::try_from(self.constant(expression, context)?.as_integer()?).ok()
    }

    /// Adjacent string literals, joined.
    pub fn string(&self, expression: &Expression) -> Option<String> {
        let Expression::Strings(pieces, _) = expression else { return None };
        pieces.iter().map(|piece| piece.unquoted().map(literal::unescape)).collect()
    }

    fn typed_constant(&self, expression: &'a Expression, context: &Context<'a>) -> Option<Typed<'a>> {
        let operand = |expression| self.typed_constant(expression, context);
        let list = |items: &'a [Expression]| {
            Constant::list(items.iter().map(|item| operand(item).and_then(|(value, ty)| value.spread(&ty))))
        };
        self.guarded(|| match expression {
            Expression::Literal(token) => Some(with_own_type(Constant::literal(*token)?, Type::Unknown)),
            Expression::Name(name, _) => self.named_constant(&self.lookup(*name, context)),
            Expression::Path(path) => self.named_constant(&self.lookup_path(path, context)),
            Expression::Unary(operator, inner) => {
                let (value, ty) = operand(inner)?;
                Some(with_own_type(value.unary(*operator)?, ty))
            }
            Expression::Binary(operator, sides) => {
                let ((left, left_type), (right, right_type)) = (operand(&sides[0])?, operand(&sides[1])?);
                Some(with_own_type(left.binary(*operator, &right)?, left_type.common(&right_type)))
            }
            Expression::Conditional(parts) => {
                let [chosen, other] = if operand(&parts[0])?.0.truth()? { [1, 2] } else { [2, 1] };
                let (value, ty) = operand(&parts[chosen])?;
                // The result has the type that both arms convert to.
                match operand(&parts[other]).map(|(_, other)| ty.common(&other)) {
                    Some(common @ Type::Numeric(..)) => Some((value.convert(&common)?, common)),
                    _ => Some((value, ty)),
                }
            }
            Expression::Cast(id, inner) => {
                let ty = self.type_id(id, context);
                Some((operand(inner)?.0.convert(&ty)?, ty))
            }
            Expression::List(items) => Some((list(items)?, Type::Unknown)),
            Expression::Call(callee, arguments) => match self.constructed_type(callee, context) {
                Some(ty) if arguments.len() == 1 => Some((operand(&arguments[0])?.0.convert(&ty)?, ty)),
                Some(ty) => Some((list(arguments)?.convert(&ty)?, ty)),
                None => {
                    let Expression::Name(name, _) = **callee else { return None };
                    // The user's own function may have an intrinsic's name.
                    if !self.lookup(name, context).is_empty() {
                        return None;
                    }
                    let arguments: Option<Vec<_>> =
                        arguments.iter().map(|argument| self.constant(argument, context)).collect();
                    Some(with_own_type(Constant::intrinsic(name.as_str(), &arguments?)?, Type::Unknown))
                }
            },
            Expression::Member(inner, member) => match operand(inner)? {
                (value, Type::Record(record)) => {
                    let index = record.field_index(member.name())?;
                    Some((value.part(index, &record.fields[index].ty)?, record.fields[index].ty.clone()))
                }
                (value, Type::Numeric(scalar, shape, _)) => {
                    let count = swizzle(member.name(), shape)?.len() as u32;
                    Some((value.swizzled(member.name(), shape)?, Type::vector_of(scalar, count)))
                }
                _ => None,
            },
            Expression::Index(sides) => {
                let (value, ty) =
                    operand(&sides[0]).filter(|(_, ty)| !matches!(ty, Type::Numeric(_, Shape::Matrix { .. }, _)))?;
                Some((value.part(self.count(&sides[1], context)? as usize, &ty.element())?, ty.element()))
            }
            Expression::SizeOf(inner) => Some(with_own_type(self.size_of(inner, context)?, Type::Unknown)),
            _ => None,
        })
    }

    /// The type that a call constructs, if its callee names one.
    pub fn constructed_type(&self, callee: &'a Expression, context: &Context<'a>) -> Option<Type<'a>> {
        match callee {
            Expression::Name(name, _) => self.named_type(*name, context),
            Expression::Path(path) => self.path_type(path, context),
            _ => None,
        }
    }

    pub fn size_of(&self, operand: &'a TemplateArgument, context: &Context<'a>) -> Option<Constant> {
        let ty = match operand {
            TemplateArgument::Value(expression) => self.typed_constant(expression, context)?.1,
            TemplateArgument::Type(id) => match *self.lookup_path(&id.name.path, context) {
                [Entity::Global(index)] if id.dimensions.is_empty() => {
                    self.variable_type(self.globals[index].variable, &self.globals[index].context)
                }
                _ => self.type_id(id, context),
            },
        };
        Some(Constant::Integer(ty.natural_layout()?.0.into(), Scalar::Uint))
    }

    pub fn named_constant(&self, found: &[Entity<'a>]) -> Option<Typed<'a>> {
        match found.last()? {
            Entity::Global(index) => self.variable_constant(
                self.globals[*index].variable,
                &self.globals[*index].context,
                self.globals[*index].is_static,
            ),
            Entity::Member((variable, context)) => {
                self.variable_constant(variable, context, variable.has(Modifiers::STATIC))
            }
            Entity::Enumerator(bound, index) => Some(with_own_type(self.enumerator(bound, *index)?, Type::Unknown)),
            Entity::Argument(Argument::Value(value)) => Some(with_own_type(value.clone(), Type::Unknown)),
            _ => None,
        }
    }

    fn variable_constant(&self, variable: &'a Variable, context: &Context<'a>, is_static: bool) -> Option<Typed<'a>> {
        // A global that is `const` but not `static` is a uniform; its initializer is ignored.
        if !is_static || !variable.has(Modifiers::CONST) {
            return None;
        }
        let initializer = variable.initializer.as_ref()?;
        let (ty, key) = (self.variable_type(variable, context), std::ptr::from_ref(variable));
        if let Some(known) = self.constants.borrow().get(&key) {
            return Some((known.clone()?, ty));
        }
        let value = self.constant(initializer, context).and_then(|value| value.convert(&ty));
        if context.is_fixed() {
            self.constants.borrow_mut().insert(key, value.clone());
        }
        Some((value?, ty))
    }

    fn enumerator(&self, (enumeration, context): &Bound<'a, Enum>, index: usize) -> Option<Constant> {
        let earlier = || enumeration.members[..=index].iter().rev().zip(0..);
        let scalar = match &enumeration.underlying {
            Some(name) => self.path_type(&name.path, context)?.scalar()?,
            None => Scalar::LiteralInt,
        };
        // Counts on from the nearest member that has a value.
        let (start, distance) = match earlier().find_map(|(member, distance)| Some((member.value.as_ref()?, distance)))
        {
            None => (Constant::Integer(0, scalar), index as i64),
            Some((value, distance)) if enumeration.scoped => {
                let siblings = &enumeration.members[..index - distance as usize];
                let named = siblings.iter().enumerate().filter(|(_, sibling)| mentions(value, sibling.name));
                let bound = (*enumeration, context.clone());
                let values = named.map(|(index, sibling)| {
                    Some((sibling.name, Argument::Value(self.guarded(|| self.enumerator(&bound, index))?)))
                });
                (self.constant(value, &context.with(super::Frame::Template(values.collect::<Option<_>>()?)))?, distance)
            }
            Some((value, distance)) => (self.constant(value, context)?, distance),
        };
        start.binary(sym::PLUS, &Constant::Integer(distance, Scalar::LiteralInt))?.convert(&Type::scalar_of(scalar))
    }
}

/// Whether simple arithmetic uses a name.
fn mentions(expression: &Expression, name: crate::base::symbol::Symbol) -> bool {
    match expression {
        Expression::Name(used, _) => *used == name,
        Expression::Unary(_, inner) | Expression::Cast(_, inner) => mentions(inner, name),
        Expression::Binary(_, sides) => sides.iter().any(|side| mentions(side, name)),
        _ => false,
    }
}
