//! Unary and binary operators, assignments, and `?:`.

use super::{Access, Operand, Typer};
use crate::analysis::model::conversion::{common_scalar, common_shape};
use crate::analysis::model::{Node, ObjectKind, Scalar, Shape, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::Expression;

fn is_comparison(operator: Symbol) -> bool {
    matches!(operator, sym::EQUAL | sym::NOT_EQUAL | sym::LESS | sym::GREATER | sym::LESS_EQUAL | sym::GREATER_EQUAL)
}

fn needs_integers(operator: Symbol) -> bool {
    matches!(operator, sym::AMPERSAND | sym::PIPE | sym::CARET | sym::TILDE | sym::SHIFT_LEFT | sym::SHIFT_RIGHT)
}

/// DXC cuts the operands of these without a warning.
fn is_shift(operator: Symbol) -> bool {
    matches!(operator, sym::SHIFT_LEFT | sym::SHIFT_RIGHT)
}

fn as_number(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::Int } else { scalar }
}

impl Typer<'_, '_> {
    /// The numbers of an operator's operand. None if they are not known, or with a finding if it has none that will do.
    #[inline]
    fn numbers_for(&mut self, operator: Symbol, operand: Operand, at: u32) -> Option<(Scalar, Shape)> {
        self.check_bounds(operand);
        let ty = self.ty(operand);
        let (needed, help) = match ty {
            Type::Numeric(scalar, ..) if scalar.is_float() && needs_integers(operator) => {
                ("integers", "convert it with a cast, or take its bits with `asuint`")
            }
            Type::Numeric(scalar, shape, _) => return Some((*scalar, *shape)),
            Type::Unknown => return None,
            Type::Record(record) if record.converts_itself || record.is_generic || self.setting.has_free_operators => {
                return None;
            }
            Type::Object(object) if object.kind == ObjectKind::Other => return None,
            _ => ("numbers", "give it a scalar, a vector or a matrix"),
        };
        self.mismatch(at, format!("`{operator}` takes {needed}, but is given `{ty}`"), help);
        None
    }

    pub(super) fn unary(&mut self, operator: Symbol, inner: &Expression, at: u32) -> Operand {
        let operand = self.expression(inner);
        if matches!(self.ty(operand), Type::Record(_)) {
            return self.operator(operator, operand, &[], at);
        }
        let ty = match self.numbers_for(operator, operand, at) {
            Some((_, shape)) if operator == sym::BANG => Type::numbers(Scalar::Bool, shape),
            Some((scalar, shape)) => Type::numbers(as_number(scalar), shape),
            None => Type::Unknown,
        };
        // DXC lets `+x` stand for `x`.
        let access = if operator == sym::PLUS { Access::Unsure } else { Access::Temporary };
        self.place(Node::Unary(operator, operand.id), ty, at, access, operand.varies)
    }

    pub(super) fn step(&mut self, operator: Symbol, inner: &Expression, is_prefix: bool, at: u32) -> Operand {
        let operand = self.expression(inner);
        let written = if operator == sym::PLUS { sym::INCREMENT } else { sym::DECREMENT };
        let ty = match self.numbers_for(written, operand, at) {
            Some((scalar, _)) => {
                self.require_writable(operand, at);
                self.refuse_bool(scalar, written.as_str(), at);
                self.ty(operand).clone()
            }
            None => Type::Unknown,
        };
        let access = if is_prefix { Access::Unsure } else { Access::Temporary };
        self.place(Node::Step(operator, operand.id, is_prefix), ty, at, access, true)
    }

    fn refuse_bool(&mut self, scalar: Scalar, operator: &str, at: u32) {
        if scalar == Scalar::Bool && !self.setting.is_fxc {
            self.mismatch(at, format!("`{operator}` cannot change a `bool`"), "make it an `int`, or use `|=` or `&=`");
        }
    }

    pub(super) fn binary(&mut self, operator: Symbol, [left, right]: &[Expression; 2], at: u32) -> Operand {
        let left = self.expression(left);
        let is_logical = matches!(operator, sym::AND | sym::OR);
        let right = if is_logical && !left.varies { self.perhaps_unreached(right) } else { self.expression(right) };
        let node = Node::Binary(operator, [left.id, right.id]);
        if operator == sym::COMMA {
            return self.place(node, self.ty(right).clone(), at, Access::Unsure, right.varies);
        }
        if matches!(self.ty(left), Type::Record(_)) {
            return self.operator(operator, left, &[right], at);
        }
        let ty = self.binary_type(operator, left, right, at).unwrap_or_default();
        // A constant can decide these alone, as in `x * 0`.
        let may_be_decided = is_logical || matches!(operator, sym::STAR | sym::AMPERSAND);
        let is_undecided = |operand: Operand| operand.varies || !may_be_decided || self.leaves_open(operator, operand);
        let varies = (left.varies || right.varies) && is_undecided(left) && is_undecided(right);
        self.value(node, ty, at, varies)
    }

    /// Whether an operand is a literal that leaves the result to the other one.
    fn leaves_open(&self, operator: Symbol, operand: Operand) -> bool {
        matches!(self.body.node(operand.id), Node::Constant(value) if value.truth() == Some(operator != sym::OR))
    }

    /// None if it is not known.
    fn binary_type(&mut self, operator: Symbol, left: Operand, right: Operand, at: u32) -> Option<Type> {
        // An operand of an unknown type may be a struct whose operator takes anything.
        let (a, left_shape) = self.numbers_for(operator, left, at)?;
        let (b, right_shape) = self.numbers_for(operator, right, at)?;
        let shape = self.shape_of_both(operator, (left, left_shape), (right, right_shape), at)?;
        if self.setting.refuses_truncation && !is_shift(operator) {
            self.check_truncation(left, &Type::numbers(a, shape), at);
            self.check_truncation(right, &Type::numbers(b, shape), at);
        }
        let scalar = match operator {
            sym::AND | sym::OR => {
                if left_shape != Shape::Scalar || right_shape != Shape::Scalar {
                    let message =
                        format!("`{operator}` takes scalars in HLSL 2021, but is given `{}`", Type::numbers(a, shape));
                    self.needs_older_hlsl(
                        at,
                        message,
                        if operator == sym::AND { "use `and(a, b)`" } else { "use `or(a, b)`" },
                    );
                }
                Scalar::Bool
            }
            _ if is_comparison(operator) => Scalar::Bool,
            sym::SHIFT_LEFT | sym::SHIFT_RIGHT => match (a, b) {
                (Scalar::LiteralInt, Scalar::LiteralInt | Scalar::Uint) => b,
                (Scalar::LiteralInt, _) => Scalar::Int,
                _ => as_number(a),
            },
            _ => as_number(common_scalar(a, b)),
        };
        let keeps_enum = self.ty(left).is_enum() && self.ty(left) == self.ty(right) && scalar == a;
        Some(if keeps_enum { self.ty(left).clone() } else { Type::numbers(scalar, shape) })
    }

    fn shape_of_both(
        &mut self,
        operator: Symbol,
        left: (Operand, Shape),
        right: (Operand, Shape),
        at: u32,
    ) -> Option<Shape> {
        let is_matrix = |shape| matches!(shape, Shape::Matrix { .. });
        let shape = common_shape(left.1, right.1);
        // FXC cuts two matrices to the corner that they share, and has rules of its own for a matrix and a vector.
        if self.setting.is_fxc && left.1 != right.1 && [left.1, right.1].iter().all(|shape| shape.components() > 1) {
            return shape.filter(|_| !is_matrix(left.1) && !is_matrix(right.1));
        }
        if shape.is_none() {
            let message = format!("`{operator}` cannot combine `{}` and `{}`", self.ty(left.0), self.ty(right.0));
            let help = if operator == sym::STAR {
                "`*` works on each component; use `mul` for a product of matrices"
            } else {
                "give both the same shape"
            };
            self.mismatch(at, message, help);
        }
        shape
    }

    pub(super) fn assign(&mut self, operator: Option<Symbol>, [target, source]: &[Expression; 2], at: u32) -> Operand {
        let (target, source) = (self.expression(target), self.expression(source));
        self.check_bounds(target);
        let ty = self.ty(target).clone();
        if self.require_writable(target, at) {
            match operator {
                None => self.convert(source, &ty, at, "assigned to"),
                Some(operator) => self.check_compound_assignment(operator, target, source, at),
            }
        }
        self.place(Node::Assign(operator, [target.id, source.id]), ty, at, Access::Unsure, true)
    }

    fn check_compound_assignment(&mut self, operator: Symbol, target: Operand, source: Operand, at: u32) {
        let Some((scalar, _)) = self.numbers_for(operator, target, at) else { return };
        if self.numbers_for(operator, source, at).is_some() {
            if !matches!(operator, sym::AMPERSAND | sym::PIPE | sym::CARET) {
                self.refuse_bool(scalar, &format!("{operator}="), at);
            }
            if !is_shift(operator) || self.ty(source).components() <= self.ty(target).components() {
                self.convert(source, &self.ty(target).clone(), at, "assigned to");
            }
        }
    }

    pub(super) fn conditional(&mut self, [condition, then, otherwise]: &[Expression; 3], at: u32) -> Operand {
        let condition = self.expression(condition);
        let [then, otherwise] = [then, otherwise]
            .map(|arm| if condition.varies { self.expression(arm) } else { self.perhaps_unreached(arm) });
        let ty = self.conditional_type(condition, then, otherwise, at).unwrap_or_default();
        self.place(Node::Conditional([condition.id, then.id, otherwise.id]), ty, at, Access::Unsure, condition.varies)
    }

    fn conditional_type(&mut self, condition: Operand, then: Operand, otherwise: Operand, at: u32) -> Option<Type> {
        let chooser = self.numbers_for(sym::QUESTION, condition, at).map(|(_, shape)| shape);
        if chooser.is_some_and(|shape| shape != Shape::Scalar) {
            let message = format!("`?:` takes a scalar condition in HLSL 2021, but is given `{}`", self.ty(condition));
            self.needs_older_hlsl(at, message, "use `select(condition, a, b)`");
        }
        let (first, second) = (self.ty(then), self.ty(otherwise));
        let Some(((a, left), (b, right))) = first.numeric().zip(second.numeric()) else {
            let is_aggregate = |ty: &Type| matches!(ty, Type::Record(_) | Type::Array(..));
            if is_aggregate(first) && is_aggregate(second) && !self.setting.is_fxc
                || first.numeric().xor(second.numeric()).is_some() && first.is_known() && second.is_known()
            {
                let message = format!("`?:` chooses between numbers, but is given `{first}` and `{second}`");
                self.mismatch(at, message, "use an `if` for a struct or an array");
                return None;
            }
            return (first.same_as(second) == Some(true)).then(|| first.clone());
        };
        if first.is_enum() && first == second {
            return Some(first.clone());
        }
        let arms = self.shape_of_both(sym::QUESTION, (then, left), (otherwise, right), at)?;
        // Before HLSL 2021 an unknown condition may be a vector, which would spread two scalars.
        let chooser =
            chooser.or((self.setting.language >= Some(2021) || arms.components() > 1).then_some(Shape::Scalar))?;
        let shape = match (arms.components(), chooser.components()) {
            (1, _) => chooser,
            (_, 1) => arms,
            (a, b) if a == b => arms,
            _ if self.setting.is_fxc => return None,
            _ => {
                let message =
                    format!("the condition is `{}`, but `?:` chooses `{}`", self.ty(condition), Type::numbers(a, arms));
                self.mismatch(at, message, "give the condition one component, or as many as the values have");
                return None;
            }
        };
        // DXC takes a single row for a vector here, and a single component for a scalar.
        Some(match shape {
            Shape::Matrix { rows: 2.., .. } => Type::numbers(common_scalar(a, b), shape),
            _ => Type::vector_of(common_scalar(a, b), shape.components()),
        })
    }

    /// Checks what `if` or a loop tests.
    pub(super) fn require_scalar(&mut self, condition: Operand) {
        let ty = self.ty(condition);
        let fits = match ty {
            Type::Record(record) => record.converts_itself || record.is_generic || self.setting.is_fxc,
            other => matches!(other, Type::Unknown) || other.components() == Some(1),
        };
        if !fits {
            let help = if ty.scalar().is_some() { "test its components with `any` or `all`" } else { "test a number" };
            self.mismatch(self.token(condition), format!("a condition must be a scalar, but this is `{ty}`"), help);
        }
    }

    /// Reports an operator that a struct does not define.
    pub(super) fn refuse_operator(&mut self, operator: Symbol, object: Operand, at: u32) {
        let ty = self.ty(object);
        let message = match operator {
            sym::OPEN_BRACKET => format!("`{ty}` cannot be indexed"),
            sym::OPEN_PAREN => format!("`{ty}` cannot be called"),
            _ => format!("`{operator}` takes numbers, but is given `{ty}`"),
        };
        self.mismatch(at, message, "name one of its fields, or define the operator in the struct");
    }
}
