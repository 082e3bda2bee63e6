//! Operators: what they fold to, and when the optimizer may cancel an operand.

use super::Flow;
use super::expression::known;
use super::facts::Relation;
use super::sources::INPUT;
use super::spread::{self, Side, Spread};
use super::value::Value;
use crate::analysis::model::{Constant, ExpressionId, Scalar, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::arithmetic::compare;

impl Flow<'_> {
    /// A struct that has passed through an unknown type may have operators, which the model has not seen.
    fn require_numbers(&mut self, operand: &Value) {
        if matches!(operand.ty, Type::Record(_)) {
            self.give_up(self.call.at, "it is not clear which operator this function uses");
        }
    }

    pub(super) fn unary(&mut self, operator: Symbol, inner: ExpressionId, ty: &Type) -> Value {
        let value = self.value(inner);
        self.require_numbers(&value);
        let spread = value.spread_in(ty.scalar());
        let (spread, relation) = match operator {
            sym::PLUS => (spread, value.relation),
            sym::BANG => (spread, value.as_condition(false)),
            _ => (spread.mixed_with(Spread::Full), Relation::involving([&value])),
        };
        let spread = if value.constant.is_some() { Spread::Full } else { spread };
        Value {
            constant: value.constant.as_ref().and_then(|constant| constant.unary(operator)),
            number: value.number,
            relation,
            ..Value::new(ty.clone(), value.whole().spread_as(spread))
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Symbol, left: &Value, right: &Value, ty: Type) -> Value {
        self.require_numbers(left);
        self.require_numbers(right);
        let is_comparison = compare(operator, 0, 0, 0).is_some();
        let common = left.ty.common(&right.ty);
        let cut = |value: &Value| {
            if value.ty.components() > common.components() { value.taint.narrowed() } else { value.taint }
        };
        let (a, b) = (cut(left), cut(right));
        if let (Some(left), Some(right)) = (&left.constant, &right.constant) {
            return Value { constant: left.binary(operator, right), ..Value::new(ty, a.with(b)) };
        }
        // An operand counts only if the other cannot cancel it, as in `x * 0`, `x | ~0`, `x - x` or `x < 0u`.
        let cancels = |other: &Value, harmless| match (operator, &other.constant) {
            (sym::PLUS, _) | (sym::MINUS | sym::CARET | sym::EQUAL | sym::NOT_EQUAL, Some(_)) => false,
            (_, None) => other.may_fold(),
            (sym::STAR | sym::SLASH | sym::AND | sym::AMPERSAND, Some(constant)) => constant.any(&|value| value == 0.0),
            (sym::OR | sym::PIPE | sym::SHIFT_LEFT | sym::SHIFT_RIGHT | sym::PERCENT, _) => true,
            (_, Some(constant)) => {
                common.scalar().is_none_or(Scalar::is_unsigned)
                    && constant.any(&|value| value == 0.0)
                    && operator != harmless
            }
        };
        let mut taint = if cancels(right, sym::GREATER) { a.doubted() } else { a }.with(if cancels(left, sym::LESS) {
            b.doubted()
        } else {
            b
        });
        let is_repeated = left.number != 0 && left.number == right.number && !matches!(operator, sym::PLUS | sym::STAR);
        let shared = if is_repeated {
            !0
        } else if matches!(operator, sym::MINUS | sym::CARET) {
            a.may & b.may & !INPUT
        } else {
            0
        };
        (taint.some, taint.every) = (taint.some & !shared, taint.every & !shared);
        let scalar = common.scalar().map(|scalar| if scalar == Scalar::Bool { Scalar::Int } else { scalar });
        // `logical` has a finer test for `&&` and `||`.
        let are_related = !matches!(operator, sym::AND | sym::OR) && left.is_related_to(right);
        let taint = match spread_of(operator, scalar, left, right) {
            // As in `(x & 1) > x` or `(x & 1) & ~x`.
            Some(_) if are_related && (is_comparison || operator == sym::AMPERSAND) => taint.doubted(),
            // A square is not negative, and a doubled integer is even.
            Some(_) if are_related => taint.spread_as(Spread::Limited),
            Some(spread) => taint.spread_as(spread),
            None => taint.doubted().spread_as(Spread::Limited),
        };
        let number = match (operator, right.identity()) {
            (sym::PLUS | sym::MINUS, _) if right.constant.is_some() => left.number,
            (sym::EQUAL | sym::NOT_EQUAL, Some(other)) => left.derived(other),
            (_, other) => other.map_or(0, |other| left.derived((operator, other))),
        };
        Value { number, relation: Relation::of_operation(operator, scalar, left, right), ..Value::new(ty, taint) }
    }

    /// Runs an operand whose value cannot matter. Old language versions still have its effects.
    fn discard_operand(&mut self, expression: ExpressionId) {
        if !self.short_circuits() {
            let (effects, touched, has_requirements) =
                (self.effects, self.touched, std::mem::take(&mut self.has_requirements));
            self.value(expression);
            self.has_requirements = has_requirements;
            if self.effects == effects {
                self.touched = touched;
            }
        }
    }

    pub(super) fn logical(&mut self, operator: Symbol, [left, right]: [ExpressionId; 2], ty: &Type) -> Value {
        let deciding = operator == sym::OR;
        let decided = || known(Some(Constant::boolean(deciding)));
        let left = self.value(left);
        let right = match left.truth() {
            Some(truth) if truth == deciding && left.ty.components() == Some(1) => {
                self.discard_operand(right);
                return decided();
            }
            None if self.short_circuits() => self.fork(&left, |this| this.value(right), |_| ()).0,
            _ => self.value(right),
        };
        match (left.truth(), right.truth()) {
            (_, Some(truth))
                if truth == deciding && left.ty.components() == Some(1) && right.ty.components() == Some(1) =>
            {
                decided()
            }
            (Some(truth), None) if truth != deciding => {
                let taint = right.whole().spread_as(right.spread_in(Some(Scalar::Bool)));
                Value { relation: right.as_condition(true), ..Value::new(ty.clone(), taint) }
            }
            (None, None) => {
                // The right side matters only where the left has not decided, and there it may be known.
                let facts = self.facts.add(self.control.facts, left.as_condition(!deciding));
                let may_be_known = self.facts.may_decide(facts, &right);
                let value = self.arithmetic(operator, &left, &right, ty.clone());
                if may_be_known { Value { taint: value.taint.doubted(), ..value } } else { value }
            }
            _ => self.arithmetic(operator, &left, &right, ty.clone()),
        }
    }

    pub(super) fn choice(&mut self, [condition, then, otherwise]: [ExpressionId; 3], ty: &Type) -> Value {
        let condition = self.value(condition);
        if let Some(holds) = condition.truth() {
            self.discard_operand(if holds { otherwise } else { then });
            let value = self.value(if holds { then } else { otherwise });
            return if value.ty.scalar().is_none() { value } else { Value { ty: ty.clone(), ..value.converted(ty) } };
        }
        let (a, b) = match self.short_circuits() {
            true => self.fork(&condition, |this| this.value(then), |this| this.value(otherwise)),
            false => (self.value(then), self.value(otherwise)),
        };
        // A resource keeps its type, also where the other arm is one from the heap.
        let ty = if a.ty.scalar().is_none() && matches!(ty, Type::Unknown) { a.ty.clone() } else { ty.clone() };
        let mut chosen = a.converted(&ty).or(&b.converted(&ty), self.gate_of(&condition), &mut false);
        chosen.put_under(condition.whole().may);
        Value { ty, ..chosen }
    }
}

/// None if the optimizer may find the result constant.
fn spread_of(operator: Symbol, scalar: Option<Scalar>, left: &Value, right: &Value) -> Option<Spread> {
    fn side<'v>(value: &'v Value, scalar: Scalar) -> Side<'v> {
        value.constant.as_ref().map_or_else(|| Side::Varying(value.spread_in(Some(scalar))), Side::Known)
    }
    // What has no known type is taken for an integer, of which the optimizer knows the most.
    let scalar = if matches!(operator, sym::AND | sym::OR) { Scalar::Bool } else { scalar.unwrap_or(Scalar::Uint) };
    spread::of_operation(operator, scalar, side(left, scalar), side(right, scalar))
}
