//! Expressions, and the places that they can assign to.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Flow;
use super::facts::Relation;
use super::sources::INPUT;
use super::spread::Spread;
use super::value::{Extent, SMALL_ARRAY, Taint, Value};
use crate::analysis::model::{Constant, Entity, ExpressionId, Field, Node, Scalar, Shape, Swizzle, Type};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::Modifiers;

#[derive(Clone, Default)]
pub(super) enum Place {
    #[default]
    Nowhere,
    /// Part of a variable. `address` holds the sources of indices that are not known.
    Slot { slot: usize, path: SmallVec<[u32; 4]>, extent: Extent, address: Taint },
    /// A resource, whose writes are sure to stay, or other memory that is not followed.
    Memory { address: Taint, is_resource: bool },
    /// Part of the `groupshared` variable with this index among the globals.
    Shared { global: usize, address: Taint },
}

impl Place {
    pub(super) fn slot(slot: usize) -> Self {
        Self::Slot { slot, path: SmallVec::new(), extent: Extent::Whole, address: Taint::default() }
    }

    pub(super) const UNKNOWN: Self = Self::Memory { address: Taint::of(0), is_resource: false };

    pub(super) fn enter_part(&mut self, index: usize) {
        if let Self::Slot { path, extent, .. } = self {
            match extent {
                Extent::Whole => path.push(index as u32),
                _ => *extent = Extent::Part,
            }
        }
    }

    /// Goes to the element of an array that a run-time index chooses.
    fn enter_any_element(&mut self, index: Taint) {
        match self {
            Self::Slot { extent: extent @ Extent::Whole, address, .. } => {
                (*extent, *address) = (Extent::AnyElement, address.with(index.doubted()));
            }
            other => other.enter_somewhere(index),
        }
    }

    /// Goes somewhere inside, chosen by an index with these sources.
    fn enter_somewhere(&mut self, index: Taint) {
        match self {
            Self::Slot { extent, address, .. } => (*extent, *address) = (Extent::Part, address.with(index.doubted())),
            Self::Memory { address, .. } | Self::Shared { address, .. } => *address = address.with(index),
            Self::Nowhere => {}
        }
    }
}

pub(super) type Operand = (Value, Place);

impl Flow<'_> {
    #[inline]
    pub(super) fn value(&mut self, expression: ExpressionId) -> Value {
        self.evaluate(expression, &mut Place::Nowhere)
    }

    pub(super) fn operand(&mut self, expression: ExpressionId) -> Operand {
        let mut place = Place::Nowhere;
        (self.evaluate(expression, &mut place), place)
    }

    /// `place` comes in as nowhere, and is set if the expression has one. Values and places are large, and returning the
    /// two together would copy both at every level of the tree.
    #[inline]
    pub(super) fn evaluate(&mut self, expression: ExpressionId, place: &mut Place) -> Value {
        if !self.begin_step() {
            return Value::default();
        }
        let value = self.evaluate_node(expression, place);
        self.end_step();
        value
    }

    /// Kept apart so that each arm can write its result straight to the caller.
    #[inline(never)]
    fn evaluate_node(&mut self, expression: ExpressionId, place: &mut Place) -> Value {
        let body = self.call.body;
        let ty = body.ty(expression);
        match *body.node(expression) {
            Node::Constant(ref constant) => Value::known(constant.clone(), ty.clone()),
            Node::Local(local) => self.named_slot(self.call.locals[local.0 as usize] as usize, place),
            Node::This => self.named_slot(self.call.this.unwrap_or(usize::MAX), place),
            Node::Variable(variable) => self.global(variable, ty, place),
            Node::Heap => {
                *place = Place::UNKNOWN;
                Value::new(ty.clone(), Taint::of(INPUT))
            }
            Node::Field(base, index) => self.field(base, index as usize, ty, place),
            Node::Swizzle(base, swizzle) => self.swizzle(base, swizzle, ty, place),
            Node::Content(buffer) => {
                let buffer = self.evaluate(buffer, place);
                Value { number: buffer.number, ..Value::new(ty.clone(), buffer.taint.spread_as(Spread::Full)) }
            }
            Node::Part(base) => self.unnamed_part(base, ty, place),
            Node::Index([base, index]) => self.index(base, index, ty, place),
            Node::Unary(operator, inner) => self.unary(operator, inner, ty),
            Node::Step(operator, inner, is_prefix) => self.increment(operator, inner, is_prefix, place),
            Node::Binary(operator @ (sym::AND | sym::OR), sides) => self.logical(operator, sides, ty),
            Node::Binary(operator, [left, right]) => self.binary(operator, left, right, ty),
            Node::Assign(operator, [target, source]) => self.assign(operator, target, source, place),
            Node::Conditional(parts) => self.choice(parts, ty),
            Node::Cast(inner) => {
                let value = self.evaluate(inner, place);
                place.enter_somewhere(Taint::default());
                value.converted(ty)
            }
            Node::Construct(items) => self.initializer_list(body.list(items), ty.clone()),
            Node::Call(ref call) => self.call(call, ty, body.token(expression)),
            Node::Intrinsic(name, arguments) => self.call_intrinsic(name, arguments, ty, body.token(expression)),
            Node::Method(name, operands) => {
                let value;
                (value, *place) = self.call_builtin_method(name, operands, ty, body.token(expression));
                value
            }
            Node::Requires(ref requirements, inner) => {
                self.require(requirements);
                self.evaluate(inner, place)
            }
            Node::Unknown => Value::new(ty.clone(), Taint::default()),
            Node::Unfollowed(reason) => {
                self.give_up(body.token(expression), reason);
                Value::default()
            }
        }
    }

    fn binary(&mut self, operator: Symbol, left: ExpressionId, right: ExpressionId, ty: &Type) -> Value {
        let left = self.value(left);
        if operator == sym::COMMA {
            return self.value(right);
        }
        let right = self.value(right);
        self.arithmetic(operator, &left, &right, ty.clone())
    }

    fn increment(&mut self, operator: Symbol, inner: ExpressionId, is_prefix: bool, place: &mut Place) -> Value {
        let old = self.evaluate(inner, place);
        let one = known(Some(Constant::Integer(1, Scalar::LiteralInt)));
        let new = self.arithmetic(operator, &old, &one, old.ty.clone()).converted(&old.ty);
        self.store(place, new.clone());
        if is_prefix {
            return new;
        }
        *place = Place::Nowhere;
        old
    }

    pub(super) fn store(&mut self, place: &Place, mut value: Value) {
        match place {
            Place::Slot { slot, path, extent, address } => {
                value.put_under(self.control.sources.may | address.may);
                self.give_number(&mut value);
                if self.outputs.contains(slot) {
                    self.live.may |= value.whole().may;
                }
                if let Some(variable) = self.slots.get_mut(*slot) {
                    Rc::make_mut(variable).store(path, value, *extent);
                }
            }
            Place::Memory { address, is_resource: true } => self.sink(address.with(value.whole())),
            Place::Memory { address, .. } => self.sink(address.with(value.whole()).doubted()),
            Place::Shared { global, address } => self.store_shared(*global, address.with(value.whole())),
            Place::Nowhere => self.sink(value.whole().doubted()),
        }
    }

    pub(super) fn variable(&self, slot: usize) -> Value {
        match self.slots.get(slot) {
            Some(value) => Value::clone(value),
            None => Value::default(),
        }
    }

    fn named_slot(&mut self, slot: usize, place: &mut Place) -> Value {
        let Some(value) = self.slots.get(slot) else {
            *place = Place::UNKNOWN;
            return Value::default();
        };
        let value = Value::clone(value);
        self.spend_on(value.size() as usize);
        *place = Place::slot(slot);
        value
    }

    fn global(&mut self, variable: Entity, ty: &Type, place: &mut Place) -> Value {
        *place = Place::UNKNOWN;
        if let Some(syntax) = self.scope.variable(variable).filter(|_| self.has_requirements) {
            self.reach(syntax, variable, true);
        }
        if let Some(constant) = self.scope.constant_of(variable) {
            return Value::known(constant.clone(), ty.clone());
        }
        let Some(index) = self.scope.global_index(variable) else { return Value::new(ty.clone(), Taint::default()) };
        if let Some(&slot) = self.static_slots.get(&index) {
            return self.named_slot(slot, place);
        }
        let value = self.uniform(index);
        self.spend_on(value.size() as usize);
        if self.scope.globals[index].variable.has(Modifiers::GROUPSHARED) {
            *place = Place::Shared { global: index, address: Taint::default() };
            return self.load_shared(index, value);
        }
        self.touched |= value.whole().may;
        self.note_named(&value);
        value
    }

    /// A base's fields have the same indices in every struct that is derived from it.
    fn field(&mut self, base: ExpressionId, index: usize, ty: &Type, place: &mut Place) -> Value {
        let base = self.evaluate(base, place);
        match &base.ty {
            Type::Record(record) if let Some(field) = record.fields.get(index) => {
                if !field.is_bit_field() {
                    place.enter_part(index);
                    return base.part(index);
                }
                let taint = base.whole().narrowed().spread_as(self.spread_of_bit_field(field));
                place.enter_somewhere(Taint::default());
                Value { number: base.derived(index), ..Value::new(ty.clone(), taint) }
            }
            _ => {
                place.enter_somewhere(Taint::default());
                Value::new(ty.clone(), base.whole().narrowed())
            }
        }
    }

    fn swizzle(&mut self, base: ExpressionId, swizzle: Swizzle, ty: &Type, place: &mut Place) -> Value {
        let count = self.call.body.ty(base).components().unwrap_or(0);
        let base = self.evaluate(base, place);
        let picked = swizzle.components();
        let is_all = count <= 4 && (0..count as u8).all(|component| picked.contains(&component));
        if !is_all || !picked.is_sorted() {
            place.enter_somewhere(Taint::default());
        }
        Value {
            constant: base.constant.as_ref().and_then(|constant| constant.swizzled(swizzle)),
            number: if count == 1 { base.number } else { base.derived(swizzle) },
            relation: if count == 1 { base.relation } else { Relation::Own },
            ..Value::new(ty.clone(), if is_all { base.whole() } else { base.whole().narrowed() })
        }
    }

    fn unnamed_part(&mut self, base: ExpressionId, ty: &Type, place: &mut Place) -> Value {
        let base = self.evaluate(base, place);
        // `texture.mips[level]` and `texture.sample[index]` are textures again.
        if matches!(ty, Type::Array(..)) {
            return Value { ty: ty.clone(), ..base };
        }
        place.enter_somewhere(Taint::default());
        Value::new(Type::Unknown, base.whole().narrowed())
    }

    fn spread_of_bit_field(&self, field: &Field) -> Spread {
        let width = field.bit_width().and_then(|width| self.scope.count(width, field.context));
        match (field.ty.scalar(), width) {
            (Some(Scalar::Uint), Some(width @ 1..=32)) => Spread::Bits(u32::MAX >> (32 - width)),
            _ => Spread::Limited,
        }
    }

    fn index(&mut self, base: ExpressionId, index: ExpressionId, ty: &Type, place: &mut Place) -> Value {
        let base = self.evaluate(base, place);
        let index = self.value(index);
        let known = index.constant.as_ref().and_then(|index| usize::try_from(index.as_integer()?).ok());
        // The range of an index does not limit the range of the element that it selects.
        let address = index.whole().narrowed().spread_as(Spread::Full);
        let number = index.identity().map_or(0, |index| base.derived(index));
        if let Some(vertex) = self.interface.vertex_of(&base)
            && self.interface.has_only_inputs(address.may)
        {
            let mut vertex = vertex.renumbered(number);
            vertex.put_under(address.may);
            match known.filter(|&known| base.has_part(known)) {
                Some(known) => place.enter_part(known),
                None => place.enter_somewhere(address),
            }
            return vertex;
        }
        match (&base.ty, known) {
            (Type::Record(_), _) => {
                self.give_up(self.call.at, "it is not clear which operator this function uses");
                Value::default()
            }
            (Type::Object(object), _) => {
                self.note_use(&base);
                let address = base.taint.with(address);
                *place = Place::Memory { address, is_resource: object.kind.register_class().is_some() };
                Value { number, ..Value::new(object.element.clone(), address) }
            }
            (Type::Array(..), Some(known)) if base.has_part(known) => {
                place.enter_part(known);
                base.part(known)
            }
            (Type::Array(..) | Type::Numeric(_, Shape::Vector(_), _), Some(known)) => {
                place.enter_somewhere(address);
                base.part(known)
            }
            // What is not understood may be a resource, and writing to it an effect.
            (Type::Unknown, _) => {
                let address = base.whole().with(address).doubted();
                self.live.may |= address.may;
                place.enter_somewhere(address);
                Value::new(Type::Unknown, address)
            }
            _ => {
                let table = if matches!(base.ty, Type::Array(..)) && index.is_free() {
                    place.enter_any_element(address);
                    base.any_element()
                } else {
                    place.enter_somewhere(address);
                    base.whole().narrowed()
                };
                let taint = table.with(if base.whole().every == 0 { address.doubted() } else { address });
                Value { resource: base.resource, number, ..Value::new(ty.clone(), taint) }
            }
        }
    }

    fn assign(
        &mut self,
        operator: Option<Symbol>,
        target: ExpressionId,
        source: ExpressionId,
        place: &mut Place,
    ) -> Value {
        let mut value = self.value(source);
        let old = self.evaluate(target, place);
        if let Some(operator) = operator {
            value = self.arithmetic(operator, &old, &value, old.ty.common(&value.ty));
        }
        value.convert(&old.ty);
        // The old value shares the variable's parts, which the store would have to copy.
        drop(old);
        self.store(place, value.clone());
        value
    }

    /// `{ a, b }`, or a constructor's arguments.
    pub(super) fn initializer_list(&mut self, items: &[ExpressionId], ty: Type) -> Value {
        let mut values: Vec<Value> = Vec::with_capacity(items.len());
        for &item in items {
            values.push(self.value(item));
        }
        let part_types: Vec<&Type> = match &ty {
            Type::Numeric(..) if values.len() == 1 && values[0].ty.components().is_some() => {
                return values.swap_remove(0).converted(&ty);
            }
            Type::Record(record) => record.fields.iter().map(|field| &field.ty).collect(),
            Type::Array(element, length) if values.len() <= SMALL_ARRAY as usize => {
                vec![&**element; length.map_or(values.len(), |length| length.min(SMALL_ARRAY + 1) as usize)]
            }
            _ => Vec::new(),
        };
        let fits = |(value, ty): (&Value, &&Type)| {
            value.ty.same_as(ty) == Some(true)
                || ty.components().is_some_and(|count| value.ty.components() == Some(count))
        };
        if !values.is_empty() && part_types.len() == values.len() && values.iter().zip(&part_types).all(fits) {
            for (value, ty) in values.iter_mut().zip(part_types) {
                value.convert(ty);
            }
            return Value::from_parts(ty, values);
        }
        let mut constant = None;
        if values.iter().all(|value| value.constant.is_some()) {
            constant = Constant::list(values.iter().map(|value| value.constant.as_ref()?.spread(&value.ty)));
        }
        let constant = if matches!(ty, Type::Unknown) { constant } else { constant.and_then(|list| list.convert(&ty)) };
        Value { constant, ..Value::new(ty, values.iter().map(Value::whole).reduce(Taint::beside).unwrap_or_default()) }
    }
}

pub(super) fn known(constant: Option<Constant>) -> Value {
    let ty = constant.as_ref().and_then(Constant::scalar).map(Type::scalar_of).unwrap_or_default();
    Value { constant, ..Value::new(ty, Taint::default()) }
}
