//! The values of constant expressions: array sizes, attribute arguments, `static const` initializers.

use super::resolver::Resolver;
use super::{Body, Constant, ExpressionId, Node, Shape, Type};

impl Resolver<'_> {
    /// None if the expression is not known to be constant.
    pub(super) fn fold(&self, body: &Body, id: ExpressionId) -> Option<Constant> {
        self.nested(|| self.fold_node(body, id))?
    }

    fn fold_node(&self, body: &Body, id: ExpressionId) -> Option<Constant> {
        let ty = body.ty(id);
        let fold = |operand: ExpressionId| self.fold(body, operand);
        match *body.node(id) {
            Node::Constant(ref value) => Some(value.clone()),
            Node::Local(local) => body.local(local).constant.clone(),
            Node::Variable(entity) => self.constant_of(entity).cloned(),
            Node::Requires(_, inner) => fold(inner),
            Node::Cast(inner) => fold(inner)?.convert(ty),
            Node::Field(base, index) => fold(base)?.part(index as usize, ty),
            Node::Swizzle(base, swizzle) => fold(base)?.swizzled(swizzle),
            Node::Index([base, _]) if matches!(body.ty(base), Type::Numeric(_, Shape::Matrix { .. }, _)) => None,
            Node::Index([base, index]) => fold(base)?.part(usize::try_from(fold(index)?.as_integer()?).ok()?, ty),
            Node::Unary(operator, inner) => fold(inner)?.unary(operator),
            Node::Binary(operator, [left, right]) => fold(left)?.binary(operator, &fold(right)?),
            Node::Conditional([condition, then, otherwise]) => {
                let value = fold(if fold(condition)?.truth()? { then } else { otherwise })?;
                if ty.scalar().is_some() { value.convert(ty) } else { Some(value) }
            }
            Node::Construct(items) => match body.list(items) {
                [only] if ty.scalar().is_some() => fold(*only)?.convert(ty),
                items => {
                    let list = Constant::list(items.iter().map(|&item| fold(item)?.spread(body.ty(item))))?;
                    if matches!(ty, Type::Unknown) { Some(list) } else { list.convert(ty) }
                }
            },
            Node::Intrinsic(name, arguments) => {
                let arguments: Option<Vec<_>> = body.list(arguments).iter().map(|&argument| fold(argument)).collect();
                Constant::intrinsic(name.as_str(), &arguments?)
            }
            _ => None,
        }
    }
}
