//! Control flow.

use std::rc::Rc;

use super::facts::Relation;
use super::labels::{Case, Labels, SwitchTarget};
use super::sources::Sources;
use super::value::{Taint, Value};
use super::{Call, Flow, Slots};
use crate::analysis::model::{Condition, Constant, ExpressionId, LocalId, Loop, Scalar, Statement, Type};

/// Rounds after which a loop's state must have settled. Each round only loses constants or adds sources.
const ROUNDS: usize = 64;

/// Selects the field of a call that collects the states at each `return`, each `break` or each `continue`.
type Target<'a> = for<'c> fn(&'c mut Call<'a>) -> &'c mut Option<Slots>;

/// Merges `other` into the slots that both have. True if `slots` now says less than before.
fn merge(slots: &mut [Rc<Value>], other: &[Rc<Value>], gate: Sources) -> bool {
    let mut grew = false;
    for (slot, other) in slots.iter_mut().zip(other).filter(|(slot, other)| !Rc::ptr_eq(slot, other)) {
        *slot = slot.or(other, gate, &mut grew).into();
    }
    grew
}

impl<'a> Flow<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    /// Runs a function's body. A last `return` that is also the only one has no other path to meet, so it need not set
    /// the state aside.
    pub(super) fn body(&mut self, statements: &'a [Statement]) {
        let [before @ .., last @ Statement::Return(expression)] = statements else {
            return self.statements(statements);
        };
        self.statements(before);
        if !self.reachable || self.call.returned.is_some() {
            self.statement(last);
        } else if let Some(expression) = expression {
            self.add_result(*expression);
        }
    }

    fn scoped(&mut self, run: impl FnOnce(&mut Self)) {
        let slots = self.slots.len();
        run(self);
        self.slots.truncate(slots);
    }

    fn block(&mut self, statements: &'a [Statement]) {
        self.scoped(|this| this.statements(statements));
    }

    fn statement(&mut self, statement: &'a Statement) {
        if self.reachable && self.begin_step() {
            self.run(statement);
            self.end_step();
        }
    }

    fn run(&mut self, statement: &'a Statement) {
        match statement {
            Statement::Expression(expression) => drop(self.value(*expression)),
            Statement::Declare(local, initializer) => self.declare(*local, *initializer),
            Statement::Block(statements) => self.block(statements),
            Statement::If(condition, then, otherwise) => self.scoped(|this| {
                let condition = this.condition(condition);
                match condition.truth() {
                    Some(holds) => this.block(if holds { then } else { otherwise }),
                    None => drop(this.fork(&condition, |this| this.block(then), |this| this.block(otherwise))),
                }
            }),
            Statement::Loop(repeated) => self.repeat(repeated),
            Statement::Switch(selector, body) => self.scoped(|this| this.switch(selector, body)),
            Statement::Return(expression) => self.leave_function(*expression),
            Statement::Break => self.jump(|call| &mut call.broken),
            Statement::Continue => self.jump(|call| &mut call.continued),
            Statement::Discard => self.sink(Taint::default()),
            Statement::Case(_) => {}
            Statement::Opaque(at) => self.give_up(*at, "this statement was not understood"),
        }
    }

    fn declare(&mut self, id: LocalId, initializer: Option<ExpressionId>) {
        let local = self.call.body.local(id);
        // Its own initializer may name it, and must not find the slot that it had in an earlier round.
        self.call.locals[id.0 as usize] = u32::MAX;
        let mut value = self.initial_value(&local.ty, initializer, local.is_static);
        if local.is_static && !local.is_const {
            // It outlives the call, so its first value is not known, and a later call may read any store.
            self.sink(value.whole().doubted());
            self.outputs.push(self.slots.len());
            value = Value::new(value.ty.clone(), value.whole().doubted());
        }
        self.give_number(&mut value);
        self.add_local(id, value);
    }

    fn add_local(&mut self, id: LocalId, value: Value) {
        self.call.locals[id.0 as usize] = self.slots.len() as u32;
        self.slots.push(value.into());
    }

    pub(super) fn initial_value(&mut self, ty: &Type, initializer: Option<ExpressionId>, is_static: bool) -> Value {
        match initializer {
            Some(initializer) => self.value(initializer).converted(ty),
            None if is_static => {
                Value::known(Constant::Integer(0, Scalar::LiteralInt), Type::scalar_of(Scalar::LiteralInt))
                    .converted(ty)
            }
            None => Value::unset(ty.clone()),
        }
    }

    fn condition(&mut self, condition: &'a Condition) -> Value {
        self.statements(&condition.declarations);
        self.value(condition.value)
    }

    /// Runs both sides of a condition that is not known, and joins their states.
    pub(super) fn fork<A, B>(
        &mut self,
        condition: &Value,
        then: impl FnOnce(&mut Self) -> A,
        otherwise: impl FnOnce(&mut Self) -> B,
    ) -> (A, B) {
        self.spend_on(self.slots.len());
        let (outer, exits, before) = (self.control, self.call.exits, self.slots.clone());
        let gate = self.gate_of(condition);
        self.control = outer.and(condition, gate == 0);
        self.assume(outer.facts, condition.as_condition(true));
        let unsettled = self.shared.unsettled.clone();
        let first = then(self);
        self.unsettle_shared(&unsettled);
        let after_then = self.suspend(before);
        self.assume(outer.facts, condition.as_condition(false));
        let second = otherwise(self);
        // What follows knows the outcome if only one of the branches leads there.
        if after_then.is_some() && self.call.exits != exits {
            let fact = if self.reachable { Relation::involving([condition]) } else { condition.as_condition(true) };
            self.assume(outer.facts, fact);
        }
        self.resume(after_then, gate);
        // After a branch that may jump away, what follows depends on its condition too.
        if self.call.exits == exits {
            self.control = outer;
        }
        (first, second)
    }

    /// Sets the present path aside, and goes on from `slots`.
    fn suspend(&mut self, slots: Slots) -> Option<Slots> {
        let path = std::mem::replace(&mut self.slots, slots);
        std::mem::replace(&mut self.reachable, true).then_some(path)
    }

    /// Joins another path with the present one.
    pub(super) fn resume(&mut self, other: Option<Slots>, gate: Sources) {
        match other {
            None => {}
            Some(other) if self.reachable => drop(merge(&mut self.slots, &other, gate)),
            Some(other) => {
                for (slot, value) in self.slots.iter_mut().zip(other) {
                    *slot = value;
                }
                self.reachable = true;
            }
        }
    }

    /// Merges the current state into those that have already jumped to the same target.
    fn leave_for(&mut self, target: Target<'a>) {
        self.spend_on(self.slots.len());
        match target(&mut self.call) {
            Some(waiting) => drop(merge(waiting, &self.slots, self.control.gate())),
            empty => *empty = Some(self.slots.clone()),
        }
    }

    fn jump(&mut self, target: Target<'a>) {
        self.leave_for(target);
        self.reachable = false;
        self.call.exits += 1;
    }

    fn add_result(&mut self, expression: ExpressionId) {
        let mut value = self.value(expression);
        value.convert(&self.call.result_type);
        value.put_under(self.control.sources.may);
        self.call.result = Some(match &self.call.result {
            Some(earlier) => earlier.or(&value, self.control.gate(), &mut false),
            None => value,
        });
    }

    pub(super) fn leave_function(&mut self, expression: Option<ExpressionId>) {
        if let Some(expression) = expression {
            self.add_result(expression);
        }
        self.call.returns += 1;
        self.jump(|call| &mut call.returned);
    }

    /// Runs a loop or a switch, and then joins the paths that break out of it.
    fn breakable(&mut self, run: impl FnOnce(&mut Self)) {
        let (outer, broken, exits, returns) =
            (self.control, self.call.broken.take(), self.call.exits, self.call.returns);
        let was_continued = self.call.continued.is_some();
        run(self);
        let inner = std::mem::replace(&mut self.call.broken, broken);
        self.resume(inner, self.control.gate());
        if self.call.returns == returns && !was_continued && self.call.continued.is_none() {
            (self.control, self.call.exits) = (outer, exits);
        }
    }

    fn repeat(&mut self, repeated: &'a Loop) {
        self.breakable(|this| {
            let continued = this.call.continued.take();
            // The first round runs on its own, so that what it surely does stays sure.
            this.round(repeated);
            let mut head = this.slots.clone();
            for round in 0..=ROUNDS {
                if !this.reachable {
                    break;
                }
                let control = this.control.sources.may;
                this.round(repeated);
                if this.reachable && (merge(&mut head, &this.slots, 0) || this.control.sources.may != control) {
                    this.slots.clone_from(&head);
                    if round == ROUNDS {
                        this.give_up(this.call.at, "a loop in this function is too tangled to follow");
                    }
                } else {
                    this.reachable = false;
                }
            }
            // A loop that might not end is kept, and so is all that decides when it does.
            this.live.may |= this.control.sources.may;
            this.call.continued = continued;
        });
    }

    fn round(&mut self, repeated: &'a Loop) {
        self.scoped(|this| {
            if repeated.tests_first {
                this.test(repeated);
            }
            this.block(&repeated.body);
            let continued = this.call.continued.take();
            this.resume(continued, this.control.gate());
            if this.reachable
                && let Some(step) = repeated.step
            {
                this.value(step);
            }
            if !repeated.tests_first {
                this.test(repeated);
            }
        });
    }

    fn test(&mut self, repeated: &'a Loop) {
        if !self.reachable {
            return;
        }
        let Some(condition) = &repeated.condition else { return };
        let condition = self.condition(condition);
        if condition.truth().is_none() {
            self.control = self.control.and(&condition, self.may_decide(&condition));
        }
        if condition.truth() != Some(true) {
            self.leave_for(|call| &mut call.broken);
        }
        self.reachable = condition.truth() != Some(false);
    }

    fn switch(&mut self, selector: &'a Condition, body: &'a [Statement]) {
        let selector = self.condition(selector);
        let labels = self.labels(body);
        let target = labels.target(&selector);
        self.breakable(|this| {
            if target == SwitchTarget::Unknown {
                let selector = Value { constant: None, ..selector.clone() };
                let is_open = labels.are_all_reachable(&selector);
                // Forget the exact relation, so that any earlier test of the selector makes the switch doubtful.
                let selector = Value { relation: Relation::involving([&selector]), ..selector };
                this.control = this.control.and(&selector, !is_open || this.may_decide(&selector));
                this.assume(this.control.facts, selector.relation);
            }
            let may_skip_body = match target {
                SwitchTarget::Unknown => labels.default.is_none(),
                SwitchTarget::Label(_) => false,
                SwitchTarget::End => true,
            };
            if may_skip_body {
                this.leave_for(|call| &mut call.broken);
            }
            let (entry, unsettled) = (this.slots.clone(), this.shared.unsettled.clone());
            this.reachable = false;
            for (index, statement) in body.iter().enumerate() {
                match statement {
                    Statement::Case(_) if target == SwitchTarget::Unknown || target == SwitchTarget::Label(index) => {
                        this.unsettle_shared(&unsettled);
                        this.resume(Some(entry.clone()), this.control.gate())
                    }
                    // A later case may use a variable whose declaration was skipped.
                    Statement::Declare(local, _) if !this.reachable => {
                        this.add_local(*local, Value::new(this.call.body.local(*local).ty.clone(), Taint::default()));
                    }
                    _ => this.statement(statement),
                }
            }
        });
    }

    fn labels(&mut self, body: &'a [Statement]) -> Labels {
        let mut labels = Labels::default();
        for (index, statement) in body.iter().enumerate() {
            match statement {
                Statement::Case(Some(label)) => {
                    match self.value(*label).constant.as_ref().and_then(Constant::as_integer) {
                        Some(value) => labels.cases.push(Case { index, value: value as u32 }),
                        None => labels.has_unknown_case = true,
                    }
                }
                Statement::Case(None) if labels.default.is_none() => labels.default = Some(index),
                _ => {}
            }
        }
        labels
    }
}
