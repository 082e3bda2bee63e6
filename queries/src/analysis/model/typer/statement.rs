//! Statements and local declarations, and whether the end of a function is reached.

use rustc_hash::FxHashSet;

use super::names::Meaning;
use super::{Operand, Typer};
use crate::analysis::model::entity::{Genericity, Kind};
use crate::analysis::model::lookup::Wanted;
use crate::analysis::model::{Argument, Condition, Constant, Local, LocalId, Loop, Node, Statement, Type};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::symbol::Symbol;
use crate::syntax::parse::{self, Expression, Function, Item, Modifiers, Variable};

/// What DXC's graph of the control flow surely shows. It folds constant conditions, and nothing else.
#[derive(Default)]
pub(super) struct Reachability {
    is_in_body: bool,
    /// Whether the present code may be unreachable.
    is_doubtful: bool,
    /// Counts the statements that may jump.
    jumps: u32,
    pub may_return: bool,
    /// For the innermost loop or switch, whether a `break` is surely reached. None outside any.
    breaks: Option<bool>,
    /// The same for the innermost loop and `continue`.
    continues: Option<bool>,
}

impl Reachability {
    pub fn is_in_body(&self) -> bool {
        self.is_in_body
    }

    pub fn is_sure(&self) -> bool {
        !self.is_doubtful
    }

    pub fn set(&mut self, is_sure: bool) {
        self.is_doubtful = !is_sure;
    }

    fn jump(&mut self) {
        self.jumps += 1;
        self.is_doubtful = true;
    }
}

impl Typer<'_, '_> {
    pub(super) fn function_body(&mut self, function: &Function) {
        let Some(tokens) = &function.body else { return };
        self.reachability.is_in_body = true;
        let type_all = |this: &mut Self| {
            let mut typed = Vec::new();
            if this.wants_only_report && this.can_share_statements() {
                this.check_statements(function);
            } else {
                function.statements(this.tokens()).for_each(|statement| this.statement(&statement, &mut typed));
            }
            typed
        };
        // FXC lets a local hide a parameter.
        self.body.statements = if self.setting.is_fxc { self.in_block(type_all) } else { type_all(self) };
        // FXC follows the paths only of functions that are called, and folds more conditions.
        let reaches_end = if self.setting.is_fxc { !self.reachability.may_return } else { self.reachability.is_sure() };
        if reaches_end && self.checks_returns() && !matches!(self.result, Type::Void) {
            let message = format!("`{}` can end without returning its `{}`", function.name, self.result);
            let finding = Finding::new(Lint::MissingReturn, message).help("add a `return` to every path");
            self.report(tokens.end as u32 - 1, finding);
        }
    }

    fn checks_returns(&self) -> bool {
        !self.setting.allows_bad_returns
            && self.result.is_known()
            && self.own_data().place.genericity != Genericity::Generic
    }

    /// Types an expression that a constant condition may leave out.
    pub(super) fn perhaps_unreached(&mut self, expression: &Expression) -> Operand {
        let was_doubtful = std::mem::replace(&mut self.reachability.is_doubtful, true);
        let operand = self.expression(expression);
        self.reachability.is_doubtful = was_doubtful;
        operand
    }

    fn statements(&mut self, statements: &[parse::Statement]) -> Vec<Statement> {
        let mut typed = Vec::with_capacity(statements.len());
        for statement in statements {
            self.statement(statement, &mut typed);
        }
        typed
    }

    fn block(&mut self, statements: &[parse::Statement]) -> Vec<Statement> {
        self.in_block(|this| this.statements(statements))
    }

    fn branch(&mut self, statement: &parse::Statement) -> Vec<Statement> {
        self.block(inside_braces(statement))
    }

    /// Under FXC, the name that `if (c) float x;` declares stays in scope, though only some uses of it are accepted.
    fn let_out_of(&mut self, branch: &parse::Statement) {
        let (parse::Statement::Declaration(items), true) = (branch, self.setting.is_fxc) else { return };
        for item in items {
            if let Item::Variable(variable) = item {
                self.declare(variable.name, Meaning::Unsure, variable.at, false);
            }
        }
    }

    pub(super) fn statement(&mut self, statement: &parse::Statement, typed: &mut Vec<Statement>) {
        let next = match statement {
            parse::Statement::Expression(expression) => Statement::Expression(self.expression(expression).id),
            parse::Statement::Declaration(items) => return self.local_items(items, true, typed),
            parse::Statement::Block(statements) => Statement::Block(self.block(statements)),
            parse::Statement::If(condition, then, otherwise) => {
                let choice = self.in_block(|this| this.choice(condition, then, otherwise.as_deref()));
                [Some(then), otherwise.as_ref()].into_iter().flatten().for_each(|branch| self.let_out_of(branch));
                choice
            }
            parse::Statement::Loop(repeated) if self.is_hlsl_2021() => {
                let mut inner = Vec::with_capacity(2);
                self.in_block(|this| this.repeat(repeated, &mut inner));
                Statement::Block(inner)
            }
            // Before HLSL 2021, a loop's variable outlives the loop.
            parse::Statement::Loop(repeated) => return self.repeat(repeated, typed),
            parse::Statement::Switch(selector, body) => self.in_block(|this| this.switch(selector, body)),
            parse::Statement::Case(label) => Statement::Case(label.as_ref().map(|label| self.expression(label).id)),
            parse::Statement::Return(value, at) => self.leave_function(value.as_ref(), *at),
            parse::Statement::Break(at) => {
                self.reachability.breaks =
                    self.jump(self.reachability.breaks, "`break` stands outside any loop or switch", *at);
                Statement::Break
            }
            parse::Statement::Continue(at) => {
                self.reachability.continues =
                    self.jump(self.reachability.continues, "`continue` stands outside any loop", *at);
                Statement::Continue
            }
            parse::Statement::Discard => Statement::Discard,
            parse::Statement::Opaque(opaque) => {
                // It may declare any of its words, and it may jump.
                // Before a cursor it is more likely unfinished, and its words keep their meanings.
                let words = if self.seeks_cursor() { &[] } else { &self.tokens()[opaque.tokens.clone()] };
                for &word in words.iter().filter(|word| word.is_identifier()) {
                    self.declare(word, Meaning::Unsure, opaque.at, false);
                }
                self.body.report.has_unclear_code = true;
                self.reachability.may_return = true;
                self.reachability.jump();
                Statement::Opaque(opaque.at)
            }
        };
        typed.push(next);
    }

    /// `target` tells whether an earlier jump to the same place is surely reached. The result includes this one.
    fn jump(&mut self, target: Option<bool>, misplaced: &str, at: u32) -> Option<bool> {
        if target.is_none() {
            self.report(at, Finding::new(Lint::MisplacedJump, misplaced).help("use `return` to leave the function"));
        }
        let is_sure = self.reachability.is_sure();
        self.reachability.jump();
        target.map(|earlier| earlier || is_sure)
    }

    fn leave_function(&mut self, value: Option<&Expression>, at: u32) -> Statement {
        let result = self.result.clone();
        let operand = value.map(|value| self.expression(value));
        match (operand, &result) {
            (Some(operand), Type::Void) => {
                if self.checks_returns() && !matches!(self.ty(operand), Type::Void | Type::Unknown) {
                    let message = format!("this function is `void`, but returns `{}`", self.ty(operand));
                    self.mismatch(at, message, "give the function that type, or return nothing");
                }
            }
            (Some(operand), _) => self.convert(operand, &result, at, "returned as"),
            (None, _) if self.checks_returns() && !matches!(result, Type::Void) => {
                let finding =
                    Finding::new(Lint::MissingReturn, format!("this `return` lacks the function's `{result}`"));
                self.report(at, finding.help("give it a value"));
            }
            (None, _) => {}
        }
        self.reachability.may_return = true;
        self.reachability.jump();
        Statement::Return(operand.map(|operand| operand.id))
    }

    fn condition(&mut self, condition: &parse::Statement) -> (Condition, Operand) {
        let mut declarations = Vec::new();
        let value = match condition {
            parse::Statement::Expression(expression) => self.expression(expression),
            other => {
                self.statement(other, &mut declarations);
                match declarations.last() {
                    Some(&Statement::Declare(local, _)) => {
                        self.named_value(Meaning::Local(local), self.body.local(local).name, 0)
                    }
                    _ => self.unknown(Node::Unknown, 0),
                }
            }
        };
        if declarations.is_empty() {
            self.require_scalar(value);
        }
        (Condition { declarations: declarations.into(), value: value.id }, value)
    }

    /// Whether a condition surely may be true, and whether it surely may be false.
    fn outcomes(&self, condition: Operand) -> (bool, bool) {
        let truth = self.fold(condition).and_then(|value| value.truth());
        (condition.varies || truth == Some(true), condition.varies || truth == Some(false))
    }

    fn choice(
        &mut self,
        condition: &parse::Statement,
        then: &parse::Statement,
        otherwise: Option<&parse::Statement>,
    ) -> Statement {
        let (condition, value) = self.condition(condition);
        let (may_hold, may_fail) = self.outcomes(value);
        let (was_sure, jumps) = (self.reachability.is_sure(), self.reachability.jumps);
        self.reachability.set(was_sure && may_hold);
        let then = self.branch(then);
        let after_then = self.reachability.is_sure();
        self.reachability.set(was_sure && may_fail);
        let otherwise = otherwise.map(|otherwise| self.branch(otherwise)).unwrap_or_default();
        let has_no_jump = self.reachability.jumps == jumps;
        self.reachability.set(after_then || self.reachability.is_sure() || (was_sure && has_no_jump));
        Statement::If(condition, then, otherwise)
    }

    fn repeat(&mut self, repeated: &parse::Loop, typed: &mut Vec<Statement>) {
        match &repeated.start {
            Some(parse::Statement::Declaration(items)) => {
                // Only an explicit HLSL 2021 surely refuses a second variable of the same name.
                self.local_items(items, false, typed);
                let names =
                    items.iter().filter_map(|item| if let Item::Variable(it) = item { Some(it.name) } else { None });
                self.names.ended_loop_variables.extend(names);
            }
            Some(start) => self.statement(start, typed),
            None => {}
        }
        let outer = (self.reachability.breaks.replace(false), self.reachability.continues.replace(false));
        let (typed_loop, ends) = self.in_block(|this| {
            if repeated.tests_first { this.loop_with_test_first(repeated) } else { this.do_loop(repeated) }
        });
        // A loop that might not end counts as a jump.
        if !ends {
            self.reachability.jump();
        }
        self.reachability.set(ends || self.reachability.breaks == Some(true));
        (self.reachability.breaks, self.reachability.continues) = outer;
        typed.push(Statement::Loop(typed_loop.into()));
        self.let_out_of(&repeated.body);
    }

    /// Also whether its condition surely may end it.
    fn loop_with_test_first(&mut self, repeated: &parse::Loop) -> (Loop, bool) {
        let (condition, value) = repeated.condition.as_ref().map(|condition| self.condition(condition)).unzip();
        let (may_hold, may_fail) = value.map_or((true, false), |value| self.outcomes(value));
        let was_sure = self.reachability.is_sure();
        let step = repeated.step.as_ref().map(|step| self.perhaps_unreached(step).id);
        self.reachability.set(was_sure && may_hold);
        (Loop { condition, step, body: self.branch(&repeated.body), tests_first: true }, was_sure && may_fail)
    }

    fn do_loop(&mut self, repeated: &parse::Loop) -> (Loop, bool) {
        let body = self.branch(&repeated.body);
        self.reachability.set(self.reachability.is_sure() || self.reachability.continues == Some(true));
        let (condition, value) = repeated.condition.as_ref().map(|condition| self.condition(condition)).unzip();
        let ends = self.reachability.is_sure() && value.is_some_and(|value| self.outcomes(value).1);
        (Loop { condition, step: None, body, tests_first: false }, ends)
    }

    fn switch(&mut self, selector: &parse::Statement, body: &[parse::Statement]) -> Statement {
        let (selector, value) = self.condition(selector);
        let reaches_cases = self.reachability.is_sure() && value.varies;
        // DXC takes the cases of an enum to be all there are.
        let reaches_default = reaches_cases && self.ty(value).scalar().is_some() && !self.ty(value).is_enum();
        let outer = self.reachability.breaks.replace(false);
        let mut typed = Vec::with_capacity(body.len());
        let mut values = FxHashSet::default();
        let mut has_default = false;
        self.reachability.jump();
        self.in_block(|this| {
            for statement in body {
                match statement {
                    parse::Statement::Case(label) => {
                        has_default |= label.is_none();
                        this.reachability.set(
                            this.reachability.is_sure()
                                || if label.is_some() { reaches_cases } else { reaches_default },
                        );
                        typed.push(Statement::Case(label.as_ref().map(|label| this.case(label, &mut values).id)));
                    }
                    other => this.statement(other, &mut typed),
                }
            }
        });
        let breaks = std::mem::replace(&mut self.reachability.breaks, outer) == Some(true);
        let is_understood = !typed.iter().any(|statement| matches!(statement, Statement::Opaque(_)));
        self.reachability
            .set(self.reachability.is_sure() || breaks || (reaches_default && !has_default && is_understood));
        Statement::Switch(selector, typed)
    }

    /// `values` are those of the earlier cases.
    fn case(&mut self, label: &Expression, values: &mut FxHashSet<i64>) -> Operand {
        let operand = self.expression(label);
        if operand.varies && !self.setting.is_fxc {
            let finding = Finding::new(Lint::NotConstant, "the value of a `case` must be a constant");
            self.report(label.at, finding.help("use a literal, an enumerator or a `static const`"));
        } else if let Some(Constant::Integer(value, _)) = self.fold(operand)
            && !values.insert(value)
            && !self.setting.is_fxc
        {
            let finding = Finding::new(Lint::Redefinition, format!("this switch already has a `case` for {value}"));
            self.report(label.at, finding.help("remove one of them"));
        }
        operand
    }

    pub(super) fn declare_parameter(&mut self, parameter: &Variable, ty: Type) {
        let is_const = parameter.has(Modifiers::CONST) && !parameter.has(Modifiers::OUT);
        self.declare_local(
            Local { name: parameter.name, ty, is_const, is_static: false, varies: true, constant: None },
            parameter.at,
            true,
        );
    }

    fn declare_local(&mut self, local: Local, at: u32, is_unique: bool) -> LocalId {
        let (name, id) = (local.name, self.body.add_local(local));
        self.declare(name, Meaning::Local(id), at, is_unique);
        id
    }

    /// `is_unique` tells whether a second variable of the same name in this block is a mistake.
    fn local_items(&mut self, items: &[Item], is_unique: bool, typed: &mut Vec<Statement>) {
        for item in items {
            match item {
                Item::Variable(variable) => {
                    self.add_requirements(variable, true, typed);
                    typed.push(self.local_variable(variable, is_unique));
                }
                Item::Alias(alias) => {
                    let variable = &alias.variable;
                    self.add_requirements(variable, false, typed);
                    let ty = self.declared_type(&variable.ty, &variable.dimensions);
                    self.declare(variable.name, Meaning::Type(ty), variable.at, false);
                }
                Item::Record(record) => self.local_type(Kind::Record(record.clone()), record.tokens.clone()),
                Item::Enum(enumeration) => self.local_type(Kind::Enum(enumeration.clone()), enumeration.tokens.clone()),
                Item::UsingNamespace(path) => self.use_namespace(path),
                Item::Using(path) => {
                    self.note_path(path, Wanted::Anything);
                    let found = self.lookup_path(path, Wanted::Anything);
                    // The functions that it names are added to those of any other `using` of that name.
                    let is_repeated = self.names.local(path.name()).is_some();
                    let meaning = if is_repeated { Meaning::Unsure } else { self.meaning_of(found, path) };
                    let is_template = matches!(meaning, Meaning::Type(Type::Unknown) | Meaning::Missing);
                    self.declare(path.name(), if is_template { Meaning::Unsure } else { meaning }, path.at, false);
                }
                Item::Function(prototype) => self.declare(prototype.name, Meaning::Unsure, prototype.at, false),
                Item::Buffer(_) | Item::Namespace(..) | Item::Ignored | Item::Opaque(_) => {}
            }
        }
    }

    fn local_variable(&mut self, variable: &Variable, is_unique: bool) -> Statement {
        self.attributes(variable.attributes());
        let declared = self.variable_type(variable);
        let (is_const, is_static) = (variable.has(Modifiers::CONST), variable.has(Modifiers::STATIC));
        self.body.touches_state |= is_static && !is_const;
        let local =
            Local { name: variable.name, ty: declared.clone(), is_const, is_static, varies: !is_const, constant: None };
        // Under FXC, a variable is not yet in scope in its own initializer.
        let (id, ty, initializer);
        if self.setting.is_fxc {
            (ty, initializer) = self.initialize(variable, declared);
            id = self.declare_local(local, variable.at, is_unique);
        } else {
            id = self.declare_local(local, variable.at, is_unique);
            (ty, initializer) = self.initialize(variable, declared);
        }
        let value = initializer.filter(|_| is_const);
        let constant = value.and_then(|value| self.fold(value)?.convert(&ty));
        let local = &mut self.body.locals[id.0 as usize];
        local.varies |= value.is_some_and(|value| value.varies);
        (local.ty, local.constant) = (ty, constant);
        Statement::Declare(id, initializer.map(|initializer| initializer.id))
    }

    /// A struct or an enum inside a function. It takes along the locals that its `tokens` name.
    fn local_type(&mut self, kind: Kind, tokens: std::ops::Range<usize>) {
        let (model, resolver) = (self.resolver.model, self.resolver);
        let words: FxHashSet<Symbol> = self.tokens()[tokens].iter().copied().collect();
        let captured =
            words.into_iter().filter_map(|word| Some((word, self.as_argument(self.names.local(word)?)))).collect();
        let mut place = self.own_data().inside(self.context);
        place.is_open |= self.names.has_usings();
        let (name, at) = (kind.name(), kind.at());
        let is_unscoped_enum = matches!(&kind, Kind::Enum(enumeration) if !enumeration.scoped);
        let entity = model.add_capturing_entity(kind, place, captured);
        self.body.touches_state = true;
        self.declare(name, Meaning::Type(resolver.type_of(entity).clone()), at, false);
        for &member in &resolver.members(entity).all {
            if let Some(body) = resolver.body_of(member) {
                self.body.report.add(&body.report);
            }
            if is_unscoped_enum {
                let value = resolver.constant_of(member).cloned();
                let meaning = value
                    .map_or(Meaning::Unmodelled, |value| Meaning::Constant(value, resolver.type_of(member).clone()));
                self.declare(model.entity(member).kind.name(), meaning, at, false);
            }
        }
    }

    fn as_argument(&self, local: &Meaning) -> Argument {
        let value = match local {
            Meaning::Type(ty) => return Argument::Type(ty.clone()),
            Meaning::Constant(value, _) => Some(value),
            Meaning::Local(id) => {
                self.body.local(*id).constant.as_ref().filter(|_| self.body.local(*id).ty.components() == Some(1))
            }
            _ => None,
        };
        match value {
            Some(Constant::Integer(value, scalar)) => Argument::Value(*value, *scalar),
            _ => Argument::UNKNOWN,
        }
    }
}

fn inside_braces(statement: &parse::Statement) -> &[parse::Statement] {
    match statement {
        parse::Statement::Block(statements) => statements,
        other => std::slice::from_ref(other),
    }
}
