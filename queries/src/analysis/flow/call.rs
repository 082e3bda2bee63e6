//! Calls of the shader's own functions, methods and operators.

use std::rc::Rc;

use super::expression::{Operand, Place};
use super::value::{Extent, Taint, Value};
use super::{Call, Flow, Slots};
use crate::analysis::model::{self, Entity, ExpressionId, List, Parameter, Type};
use crate::base::limits::CALL_DEPTH;
use crate::base::symbol::Symbol;
use crate::syntax::builtins::table;
use crate::syntax::parse::Item;

const UNCLEAR_CALL: &str = "it is not clear which function this calls";

#[derive(Default)]
pub(super) struct Returned {
    pub result: Value,
    /// The final value of each `out` parameter, by its index.
    pub outputs: Vec<(usize, Rc<Value>)>,
    pub this: Option<Rc<Value>>,
}

impl Flow<'_> {
    fn operands(&mut self, expressions: &[ExpressionId]) -> Vec<Operand> {
        let mut operands = Vec::with_capacity(expressions.len());
        for &expression in expressions {
            let mut place = Place::Nowhere;
            operands.push((self.evaluate(expression, &mut place), place));
        }
        operands
    }

    pub(super) fn call_intrinsic(&mut self, name: Symbol, arguments: List, ty: &Type, at: u32) -> Value {
        let arguments = self.operands(self.call.body.list(arguments));
        if table::intrinsic(name).is_empty() {
            self.check_nothing_is_named(name, at);
        }
        self.intrinsic(name, &arguments, ty.clone())
    }

    pub(super) fn call_builtin_method(&mut self, name: Symbol, operands: List, ty: &Type, at: u32) -> Operand {
        let operands = self.operands(self.call.body.list(operands));
        let Some((object, arguments)) = operands.split_first() else { return Operand::default() };
        if object.0.ty.object().is_none_or(|object| object.kind.is_struct_buffer()) {
            self.check_nothing_is_named(name, at);
        }
        self.builtin_method(object, name.as_str(), arguments, ty.clone(), at)
    }

    /// A call that the model could not place is taken for a built-in, unless the shader has a function of that name.
    fn check_nothing_is_named(&mut self, name: Symbol, at: u32) {
        if self.scope.slice.all_declarations().any(|declaration| defines_function(&declaration.items, name)) {
            self.give_up(at, UNCLEAR_CALL);
        }
    }

    pub(super) fn call(&mut self, call: &model::Call, ty: &Type, at: u32) -> Value {
        let this = call.object.map(|object| self.operand(object));
        let arguments = self.operands(self.call.body.list(call.arguments));
        let run = |flow: &mut Self, function| flow.call_function(function, this.as_ref(), &arguments, at);
        let Some((&last, others)) = call.functions.split_last() else { return Value::default() };
        if others.is_empty() && !call.may_be_intrinsic {
            return run(self, last);
        }
        // Each candidate runs on a path of its own, under a condition that cannot be decided.
        let (before, outer) = (self.slots.clone(), self.control);
        self.control.doubtful = true;
        let mut result =
            if call.may_be_intrinsic { self.intrinsic(call.name, &arguments, ty.clone()) } else { run(self, last) };
        for &candidate in if call.may_be_intrinsic { &call.functions } else { others } {
            let earlier = std::mem::replace(&mut self.slots, before.clone());
            let value = run(self, candidate);
            self.resume(Some(earlier), 0);
            result = Value { ty: ty.clone(), ..result.or(&value, 0, &mut false) };
        }
        self.control = outer;
        result
    }

    fn call_function(&mut self, declared: Entity, this: Option<&Operand>, arguments: &[Operand], at: u32) -> Value {
        let definition = self.scope.slice.definition_of(declared);
        let entity = definition.unwrap_or(declared);
        let Some((function, signature)) = self.scope.function(entity).zip(self.scope.signature(entity)) else {
            return Value::default();
        };
        self.reach(&function.result, entity, definition.is_none());
        if definition.is_none() {
            for parameter in &function.parameters {
                self.reach(parameter, entity, false);
            }
            return Value { ty: signature.result.clone(), ..self.unknown_call(arguments) };
        }
        if self.depth >= CALL_DEPTH {
            self.give_up(at, "calls nest too deep here");
            return Value::default();
        }
        // The model adds the defaults only where it is sure of the overload.
        if arguments.len() != signature.parameters.len() {
            self.give_up(at, UNCLEAR_CALL);
            return Value::default();
        }
        let this = this.filter(|_| self.scope.takes_this(entity));
        let values = arguments.iter().map(|(value, _)| value);
        if this.is_none()
            && let Some(result) = self.summarized(function.name, entity, signature, values)
        {
            return result;
        }
        // What is passed by reference may have been changed by a later argument.
        let pass = |(argument, parameter): (&Operand, &Parameter)| {
            Rc::new(if parameter.is_output { self.reread(argument) } else { argument.0.clone() })
        };
        let values = arguments.iter().zip(&signature.parameters).map(pass).collect();
        let outputs = self.outputs.len();
        for (slot, ((_, place), parameter)) in (self.slots.len()..).zip(arguments.iter().zip(&signature.parameters)) {
            let is_entry_output = matches!(place, Place::Slot { slot, .. } if self.outputs.contains(slot));
            if is_entry_output && parameter.is_output {
                self.outputs.push(slot);
            }
        }
        // A method's writes to a static object show through the object's own name before the method returns.
        if matches!(this, Some((_, Place::Slot { slot, .. })) if *slot < self.static_slots.len()) {
            self.outputs.push(self.slots.len() + function.parameters.len());
        }
        let returned = self.invoke(entity, this.map(|this| self.reread(this)), values);
        self.outputs.truncate(outputs);
        for (index, value) in returned.outputs {
            if let Some((argument, place)) = arguments.get(index) {
                self.store(place, Rc::unwrap_or_clone(value).converted(&argument.ty));
            }
        }
        if let Some(((_, place), changed)) = this.zip(returned.this) {
            self.store(place, Rc::unwrap_or_clone(changed));
        }
        returned.result
    }

    fn reread(&self, (value, place): &Operand) -> Value {
        let Place::Slot { slot, path, extent: Extent::Whole, .. } = place else { return value.clone() };
        path.iter().fold(self.variable(*slot), |whole, &index| whole.part(index as usize)).converted(&value.ty)
    }

    /// `definition` is a function that has a body.
    pub(super) fn invoke(&mut self, definition: Entity, this: Option<Value>, arguments: Slots) -> Returned {
        let scope = self.scope;
        let (Some(function), Some(signature), Some(body)) =
            (scope.function(definition), scope.signature(definition), scope.slice.body(definition))
        else {
            return Returned::default();
        };
        self.chain.push(function.name);
        let base = self.slots.len();
        let mut call = Call::new(Some(definition), body, function.at);
        call.result_type = signature.result.clone();
        let parameters = function.parameters.iter().zip(&signature.parameters);
        for (((syntax, parameter), slot), mut argument) in parameters.zip(&mut call.locals).zip(arguments) {
            self.reach(syntax, definition, true);
            *slot = self.slots.len() as u32;
            let value = Rc::make_mut(&mut argument);
            value.convert(&parameter.ty);
            self.give_number(value);
            // DXC passes `out` by reference where it can, so what was there may survive.
            if !parameter.is_input && value.parts.is_none() {
                *value = Value { is_unset: value.is_unset, ..Value::new(value.ty.clone(), value.taint.doubted()) };
            }
            self.slots.push(argument);
        }
        let this = this.map(Rc::new);
        call.this = this.as_ref().map(|_| self.slots.len());
        self.slots.extend(this.clone());
        let (caller, control) = (std::mem::replace(&mut self.call, call), self.control);
        self.depth += 1;
        self.body(&body.statements);
        self.depth -= 1;
        let mut call = std::mem::replace(&mut self.call, caller);
        self.resume(call.returned.take(), self.control.gate());
        (self.control, self.reachable) = (control, true);
        let outputs = signature.parameters.iter().enumerate().filter(|(_, parameter)| parameter.is_output);
        let final_this = call.this.and_then(|slot| self.slots.get(slot)).zip(this);
        let outputs = outputs.filter_map(|(index, _)| Some((index, self.slots.get(base + index)?.clone()))).collect();
        let this = final_this.filter(|(after, before)| !Rc::ptr_eq(after, before)).map(|(after, _)| after.clone());
        self.slots.truncate(base);
        self.chain.pop();
        let Call { result, result_type, .. } = *call;
        Returned { outputs, this, result: result.unwrap_or_else(|| Value::new(result_type, Taint::default())) }
    }
}

fn defines_function(items: &[Item], name: Symbol) -> bool {
    items.iter().any(|item| match item {
        Item::Function(function) => function.name == name,
        Item::Namespace(_, inner) => defines_function(inner, name),
        Item::Record(record) => defines_function(record.items.as_deref().unwrap_or_default(), name),
        _ => false,
    })
}
