//! Follows the values of typed code: which fields and functions they use, and which structs they pin.

use super::{Reader, Role, calls};
use crate::analysis::model::{Body, Call, Entity, ExpressionId, Node, Shape, Statement, Type};
use crate::base::symbol::sym;
use crate::stages::trim::liveness::Reach;
use crate::syntax::parse::group_end;

/// The values of one body.
struct Values<'b> {
    body: &'b Body,
    /// For each expression, whether its user takes it whole as its own type, or takes one named part of it. Such a use
    /// does not depend on which other fields a struct has.
    is_only_moved: Vec<bool>,
}

impl Values<'_> {
    fn mark(&mut self, value: ExpressionId) {
        self.is_only_moved[value.index()] = true;
    }
}

impl<'a> Reader<'_, 'a> {
    /// `own` is the type of the variable, or of the function's result.
    pub(super) fn read_body(&mut self, entity: Entity, body: &'a Body, own: &Type) {
        let mut values = Values { body, is_only_moved: vec![false; body.expressions().len()] };
        for id in body.expressions() {
            if self.is_dropped(body.token(id) as usize) {
                values.mark(id);
            } else {
                self.read_expression(id, entity, &mut values);
            }
        }
        if let Some(initializer) = body.initializer {
            self.pass(initializer, own, &mut values);
        }
        self.read_statements(&body.statements, own, &mut values);
        for id in body.expressions().filter(|id| !values.is_only_moved[id.index()]) {
            self.liveness.pin(body.ty(id));
        }
    }

    fn read_statements(&mut self, statements: &[Statement], result: &Type, values: &mut Values) {
        for statement in statements {
            match statement {
                Statement::Expression(value) => values.mark(*value),
                Statement::Declare(local, Some(value)) => self.pass(*value, &values.body.local(*local).ty, values),
                Statement::Return(Some(value)) => self.pass(*value, result, values),
                Statement::Block(inner) => self.read_statements(inner, result, values),
                Statement::If(condition, then, otherwise) => {
                    for inner in [&condition.declarations[..], then, otherwise] {
                        self.read_statements(inner, result, values);
                    }
                }
                Statement::Loop(repeated) => {
                    let declarations = repeated.condition.as_ref().map_or(&[][..], |it| &it.declarations);
                    self.read_statements(declarations, result, values);
                    self.read_statements(&repeated.body, result, values);
                }
                Statement::Switch(selector, inner) => {
                    self.read_statements(&selector.declarations, result, values);
                    self.read_statements(inner, result, values);
                }
                _ => {}
            }
        }
    }

    /// A value is given to something of the type `target`. A conversion pins both sides.
    fn pass(&mut self, value: ExpressionId, target: &Type, values: &mut Values) {
        if calls::is_same_type(values.body.ty(value), target) {
            values.mark(value);
        } else {
            self.liveness.pin(target);
        }
    }

    fn read_expression(&mut self, id: ExpressionId, entity: Entity, values: &mut Values) {
        let body = values.body;
        let (at, ty) = (body.token(id), body.ty(id));
        match body.node(id) {
            Node::This => {}
            Node::Local(local) => drop(self.explain(at, body.local(*local).name)),
            Node::Variable(variable) => {
                let name = self.scope.name(*variable);
                self.explain(at, name);
                if let Some(namesakes) = self.parts.named(name) {
                    self.liveness.keep_all(&namesakes.variables);
                    self.liveness.keep_all(&namesakes.others);
                }
            }
            Node::Field(base, index) => {
                let Type::Record(record) = body.ty(*base) else { return self.liveness.pin(ty) };
                values.mark(*base);
                let field = record.fields.get(*index as usize);
                if let Some((field, part)) = field.and_then(|field| Some((field, self.parts.of(field.context)?))) {
                    self.explain(at, field.variable.name);
                    self.liveness.keep(part);
                }
            }
            Node::Swizzle(..)
                if self.token((at as usize).wrapping_sub(1)) == sym::DOT
                    && self.token(at as usize + 1) != sym::OPEN_PAREN =>
            {
                self.assign(at as usize, Role::Explained);
            }
            Node::Content(base) | Node::Index([base, _]) => values.mark(*base),
            Node::Assign(None, [target, value]) => {
                if !self.counts_copies() && calls::is_same_type(body.ty(*target), body.ty(*value)) {
                    values.mark(*target);
                    values.mark(*value);
                }
            }
            Node::Cast(value) => self.read_cast(id, *value, values),
            Node::Call(call) => self.read_call(id, call, entity, values),
            Node::Method(name, operands) => {
                if body.list(*operands).first().is_some_and(|&object| body.ty(object).is_resource()) {
                    self.explain(at, *name);
                }
                self.liveness.pin(ty);
            }
            _ => self.liveness.pin(ty),
        }
    }

    /// `(S)0` gives each field its value, whichever fields there are.
    fn read_cast(&mut self, id: ExpressionId, value: ExpressionId, values: &mut Values) {
        let (ty, at) = (values.body.ty(id), values.body.token(id) as usize);
        if !matches!(values.body.ty(value), Type::Numeric(_, Shape::Scalar, _)) {
            self.pass(value, ty, values);
        }
        if let Type::Record(record) = ty
            && self.token(at) == sym::OPEN_PAREN
            && let Some(name) = group_end(self.tokens, at).checked_sub(2)
            && self.token(name) == record.definition.name
        {
            self.assign(name, Role::TypeName);
        }
    }

    fn read_call(&mut self, id: ExpressionId, call: &Call, entity: Entity, values: &mut Values) {
        let (body, at) = (values.body, values.body.token(id));
        let site = calls::Site { call, body, at, caller: self.id, is_generic: self.scope.is_generic(entity) };
        let callees = if self.explain(at, call.name) { calls::callees(&site, self.parts) } else { None };
        if let Some(object) = call.object {
            values.mark(object);
        }
        let Some(callees) = callees else {
            self.liveness.keep_by_name(call.name, Reach::Anything);
            return self.liveness.pin(body.ty(id));
        };
        self.liveness.keep_all(&callees);
        let signatures = callees.iter().map(|&callee| self.scope.signature(self.parts[callee].entity()));
        let signatures: Vec<_> = signatures.flatten().collect();
        for signature in signatures.iter().filter(|it| !calls::is_same_type(&it.result, body.ty(id))) {
            self.liveness.pin(&signature.result);
            self.liveness.pin(body.ty(id));
        }
        for (index, &argument) in body.list(call.arguments).iter().enumerate() {
            let parameters = signatures.iter().filter_map(|signature| signature.parameters.get(index));
            let mut is_only_moved = true;
            for parameter in parameters.filter(|it| !calls::is_same_type(&it.ty, body.ty(argument))) {
                self.liveness.pin(&parameter.ty);
                is_only_moved = false;
            }
            values.is_only_moved[argument.index()] = is_only_moved;
        }
    }
}
