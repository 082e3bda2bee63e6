//! Operators: what they fold to, and when the optimizer may cancel an operand.

use super::Flow;
use super::expression::{Place, known};
use super::facts::Relation;
use super::spread::{self, Side, Spread};
use super::value::Value;
use crate::analysis::semantic::{Constant, Scalar, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::arithmetic::compare;
use crate::syntax::parse::Expression;

impl<'a> Flow<'_, 'a> {
    pub(super) fn unary(&mut self, operator: Symbol, inner: &'a Expression) -> Value<'a> {
        let value = self.value(inner);
        if matches!(value.ty, Type::Record(_)) {
            return self.operator(operator, (value, Place::Nowhere), &[]);
        }
        let ty = if operator == sym::BANG { value.ty.with_scalar(Scalar::Bool) } else { promoted(value.ty.clone()) };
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
            ..Value::new(ty, value.whole().spread_as(spread))
        }
    }

    pub(super) fn arithmetic(&mut self, operator: Symbol, left: &Value<'a>, right: &Value<'a>) -> Value<'a> {
        if matches!(left.ty, Type::Record(_)) || matches!(right.ty, Type::Record(_)) {
            return self.operator(operator, (left.clone(), Place::Nowhere), &[(right.clone(), Place::Nowhere)]);
        }
        let is_comparison = compare(operator, 0, 0, 0).is_some();
        let common = left.ty.common(&right.ty);
        let cut = |value: &Value| {
            if value.ty.components() > common.components() { value.taint.narrowed() } else { value.taint }
        };
        let (a, b) = (cut(left), cut(right));
        let ty = match (operator, left.ty.scalar()) {
            _ if is_comparison => common.with_scalar(Scalar::Bool),
            (sym::SHIFT_LEFT | sym::SHIFT_RIGHT, Some(scalar)) if scalar != Scalar::LiteralInt => {
                promoted(common.with_scalar(scalar))
            }
            _ => promoted(common.clone()),
        };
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
            a.may & b.may & !super::INPUT
        } else {
            0
        };
        (taint.some, taint.every) = (taint.some & !shared, taint.every & !shared);
        let scalar = promoted(common).scalar();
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

    /// The type of an expression that is not run.
    fn type_without_running(&mut self, expression: &'a Expression) -> Type<'a> {
        self.spend_on(self.slots.len() + self.resources.len());
        let saved = (
            self.slots.clone(),
            self.live,
            self.touched,
            self.effects,
            std::mem::take(&mut self.has_requirements),
            self.resources.clone(),
        );
        let ty = self.value(expression).ty;
        let resources;
        (self.slots, self.live, self.touched, self.effects, self.has_requirements, resources) = saved;
        for (index, found) in self.resources.iter_mut().enumerate() {
            found.forget_uses_since(resources.get(index));
        }
        ty
    }

    /// Runs an operand whose value cannot matter. Old language versions still have its effects.
    fn discard_operand(&mut self, expression: &'a Expression) {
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

    pub(super) fn logical(&mut self, operator: Symbol, left: &'a Expression, right: &'a Expression) -> Value<'a> {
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
                Value { relation: right.as_condition(true), ..Value::new(right.ty.with_scalar(Scalar::Bool), taint) }
            }
            (None, None) => {
                // The right side matters only where the left has not decided, and there it may be known.
                let facts = self.facts.add(self.control.facts, left.as_condition(!deciding));
                let may_be_known = self.facts.may_decide(facts, &right);
                let value = self.arithmetic(operator, &left, &right);
                if may_be_known { Value { taint: value.taint.doubted(), ..value } } else { value }
            }
            _ => self.arithmetic(operator, &left, &right),
        }
    }

    pub(super) fn choice(
        &mut self,
        condition: &'a Expression,
        then: &'a Expression,
        otherwise: &'a Expression,
    ) -> Value<'a> {
        let condition = self.value(condition);
        if let Some(holds) = condition.truth() {
            self.discard_operand(if holds { otherwise } else { then });
            let value = self.value(if holds { then } else { otherwise });
            if value.ty.scalar().is_none() {
                return value;
            }
            let ty = value.ty.common(&self.type_without_running(if holds { otherwise } else { then }));
            return Value { ty: ty.clone(), ..value.converted(&ty) };
        }
        let (a, b) = match self.short_circuits() {
            true => self.fork(&condition, |this| this.value(then), |this| this.value(otherwise)),
            false => (self.value(then), self.value(otherwise)),
        };
        let ty = if a.ty.scalar().is_some() {
            a.ty.common(&b.ty).common(&condition.ty.with_scalar(Scalar::Bool))
        } else {
            a.ty.clone()
        };
        let ty = if matches!(condition.ty, Type::Unknown) && a.ty.scalar().is_some() { a.ty.common(&b.ty) } else { ty };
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

fn promoted(ty: Type) -> Type {
    if ty.scalar() == Some(Scalar::Bool) { ty.with_scalar(Scalar::Int) } else { ty }
}
