//! Expressions, and the places that they can assign to.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Flow;
use super::facts::Relation;
use super::spread::Spread;
use super::value::{Extent, SMALL_ARRAY, Taint, Value};
use crate::analysis::semantic::{Constant, Entity, Field, ObjectKind, Scalar, Shape, Type, swizzle};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::parse::{Expression, Modifiers, Path};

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

    const UNKNOWN: Self = Self::Memory { address: Taint::of(0), is_resource: false };

    pub(super) fn part(mut self, index: usize) -> Self {
        if let Self::Slot { path, extent, .. } = &mut self {
            match extent {
                Extent::Whole => path.push(index as u32),
                _ => *extent = Extent::Part,
            }
        }
        self
    }

    /// The element of an array that a run-time index chooses.
    fn any_element(self, index: Taint) -> Self {
        match self {
            Self::Slot { slot, path, extent: Extent::Whole, address } => {
                Self::Slot { slot, path, extent: Extent::AnyElement, address: address.with(index.doubted()) }
            }
            other => other.somewhere(index),
        }
    }

    /// Somewhere inside, chosen by an index with these sources.
    pub(super) fn somewhere(mut self, index: Taint) -> Self {
        match &mut self {
            Self::Slot { extent, address, .. } => (*extent, *address) = (Extent::Part, address.with(index.doubted())),
            Self::Memory { address, .. } | Self::Shared { address, .. } => *address = address.with(index),
            Self::Nowhere => {}
        }
        self
    }
}

pub(super) type Operand<'a> = (Value<'a>, Place);

impl<'a> Flow<'_, 'a> {
    pub(super) fn value(&mut self, expression: &'a Expression) -> Value<'a> {
        self.operand(expression).0
    }

    pub(super) fn operand(&mut self, expression: &'a Expression) -> Operand<'a> {
        self.step(|this| this.evaluate(expression))
    }

    fn evaluate(&mut self, expression: &'a Expression) -> Operand<'a> {
        let value = match expression {
            Expression::Name(name, _) => {
                let operand = self.name(*name);
                self.spend_on(operand.0.size as usize);
                return operand;
            }
            Expression::Path(path) => return self.path(path),
            Expression::Member(base, member) => {
                let base = self.operand(base);
                let base = self.as_qualified(base, member);
                return self.member_of(base, member.name());
            }
            Expression::Index(sides) => return self.index(&sides[0], &sides[1]),
            Expression::Assign(operator, sides) => return self.assign(*operator, &sides[0], &sides[1]),
            Expression::Cast(id, inner) => {
                let ty = self.scope.type_id(id, &self.call.context);
                if self.has_requirements {
                    self.reach_type(&id.name.path, &self.call.context.clone());
                }
                if let Expression::List(items) = &**inner {
                    return (self.initializer_list(items, ty), Place::Nowhere);
                }
                let (value, place) = self.operand(inner);
                return (value.converted(&ty), place.somewhere(Taint::default()));
            }
            Expression::Call(callee, arguments) => return self.call(callee, arguments),
            Expression::Literal(token) => known(Constant::literal(*token)),
            Expression::SizeOf(operand) => known(self.scope.size_of(operand, &self.call.context)),
            Expression::Strings(..) => Value::default(),
            Expression::List(items) => self.initializer_list(items, Type::Unknown),
            Expression::Unary(operator, inner) => self.unary(*operator, inner),
            Expression::Step(operator, inner, is_prefix) => {
                let (old, place) = self.operand(inner);
                let new = self
                    .arithmetic(*operator, old.clone(), known(Some(Constant::Integer(1, Scalar::LiteralInt))))
                    .converted(&old.ty);
                self.store(&place, new.clone());
                return if *is_prefix { (new, place) } else { (old, Place::Nowhere) };
            }
            Expression::Binary(operator @ (sym::AND | sym::OR), sides) => self.logical(*operator, &sides[0], &sides[1]),
            Expression::Binary(operator, sides) => {
                let (left, right) = (self.value(&sides[0]), self.value(&sides[1]));
                if *operator == sym::COMMA { right } else { self.arithmetic(*operator, left, right) }
            }
            Expression::Conditional(parts) => self.choice(&parts[0], &parts[1], &parts[2]),
        };
        (value, Place::Nowhere)
    }

    pub(super) fn store(&mut self, place: &Place, value: Value<'a>) {
        match place {
            Place::Slot { slot, path, extent, address } => {
                let value = self.numbered(value.under(self.control.sources.may | address.may));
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

    pub(super) fn variable(&self, slot: usize) -> Operand<'a> {
        (self.slots.get(slot).map(|value| (**value).clone()).unwrap_or_default(), Place::slot(slot))
    }

    pub(super) fn local(&self, name: Symbol) -> Option<usize> {
        Some(self.call.locals.iter().rfind(|(local, _)| *local == name)?.1)
    }

    fn name(&mut self, name: Symbol) -> Operand<'a> {
        self.spend_on(self.call.locals.len());
        if let Some(slot) = self.local(name) {
            return self.variable(slot);
        }
        if name == sym::THIS
            && let Some(slot) = self.call.this
        {
            return self.variable(slot);
        }
        let found = self.scope.lookup(name, &self.call.context);
        if found.is_empty() && name.as_str().ends_with("DescriptorHeap") {
            return (Value::new(Type::Array(Type::Unknown.into(), None), Taint::of(super::INPUT)), Place::UNKNOWN);
        }
        self.entity(&found)
    }

    fn path(&mut self, path: &'a Path) -> Operand<'a> {
        let found = self.scope.lookup_path(path, &self.call.context);
        self.entity(&found)
    }

    fn entity(&mut self, found: &[Entity<'a>]) -> Operand<'a> {
        match (found.last(), self.call.this) {
            (Some(Entity::Global(index)), _) => {
                let global = &self.scope.globals[*index];
                self.reach(global.variable.name, &global.variable.ty, &global.context, true);
                if let Some(&slot) = self.static_slots.get(index) {
                    return self.variable(slot);
                }
                let value = self.uniform(*index);
                if global.variable.has(Modifiers::GROUPSHARED) {
                    let place = Place::Shared { global: *index, address: Taint::default() };
                    return (self.load_shared(*index, value), place);
                }
                self.touched |= value.whole().may;
                self.note_named(&value);
                (value, Place::UNKNOWN)
            }
            (Some(Entity::Member((field, _))), Some(this)) if !field.has(Modifiers::STATIC) => {
                let (value, place) = self.variable(this);
                let Type::Record(record) = &value.ty else { return self.member_of((value, place), field.name) };
                match record.fields.iter().position(|own| std::ptr::eq(own.variable, *field)) {
                    Some(index) => (value.part(index), place.part(index)),
                    None => self.member_of((value, place), field.name),
                }
            }
            (last, _) => match (self.scope.named_constant(found), last) {
                (Some((constant, ty)), _) => (Value::known(constant, ty), Place::Nowhere),
                (_, Some(Entity::Member((variable, context)))) => {
                    (Value::new(self.scope.variable_type(variable, context), Taint::default()), Place::UNKNOWN)
                }
                _ => (Value::default(), Place::UNKNOWN),
            },
        }
    }

    /// In `x.Base::name`, `x` as a `Base`.
    pub(super) fn as_qualified(&mut self, (value, place): Operand<'a>, member: &'a Path) -> Operand<'a> {
        let (Type::Record(record), [.., qualifier, _]) = (&value.ty, member.segments.as_slice()) else {
            return (value, place);
        };
        let mut base = record.clone();
        // A first base's fields have the same indices as in the whole.
        while base.definition.name != qualifier.name {
            let Some(first) = base.bases.first().cloned() else {
                self.give_up(member.at, "it is not clear which base this names");
                break;
            };
            base = first;
        }
        (value.converted(&Type::Record(base)), place)
    }

    fn member_of(&mut self, (base, place): Operand<'a>, name: Symbol) -> Operand<'a> {
        let ty = match &base.ty {
            Type::Record(record) => match record.field_index(name) {
                Some(index) if record.fields[index].is_bit_field() => {
                    let field = &record.fields[index];
                    let taint = base.whole().narrowed().spread_as(self.spread_of_bit_field(field));
                    let value = Value { number: base.derived(index), ..Value::new(field.ty.clone(), taint) };
                    return (value, place.somewhere(Taint::default()));
                }
                Some(index) => return (base.part(index), place.part(index)),
                None => return self.entity(&self.scope.lookup_in_frame(name, &record.context)),
            },
            Type::Numeric(scalar, shape, _) => {
                let picked = swizzle(name, *shape).unwrap_or_default();
                let is_all = (0..shape.components() as usize).all(|component| picked.contains(&component));
                let value = Value {
                    constant: base.constant.as_ref().and_then(|constant| constant.swizzled(name, *shape)),
                    number: if shape.components() == 1 { base.number } else { base.derived(name) },
                    relation: if shape.components() == 1 { base.relation } else { Relation::Own },
                    ..Value::new(
                        Type::vector_of(*scalar, picked.len() as u32),
                        if is_all { base.taint } else { base.taint.narrowed() },
                    )
                };
                let in_order = is_all && picked.is_sorted();
                return (value, if in_order { place } else { place.somewhere(Taint::default()) });
            }
            Type::Object(object) if matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) => {
                let content = Value::new(object.element.clone(), base.taint.spread_as(Spread::Full));
                return self.member_of((Value { number: base.number, ..content }, place), name);
            }
            // `texture.mips[level]` and `texture.sample[index]` are textures again.
            Type::Object(_) => return (Value { ty: Type::Array(base.ty.clone().into(), None), ..base }, place),
            _ => Type::Unknown,
        };
        (Value::new(ty, base.whole().narrowed()), place.somewhere(Taint::default()))
    }

    fn spread_of_bit_field(&self, field: &Field<'a>) -> Spread {
        let width = field.bit_width().and_then(|width| self.scope.count(width, &field.context));
        match (field.ty.scalar(), width) {
            (Some(Scalar::Uint), Some(width @ 1..=32)) => Spread::Bits(u32::MAX >> (32 - width)),
            _ => Spread::Limited,
        }
    }

    fn index(&mut self, base: &'a Expression, index: &'a Expression) -> Operand<'a> {
        let ((base, place), index) = (self.operand(base), self.value(index));
        let known = index.constant.as_ref().and_then(|index| usize::try_from(index.as_integer()?).ok());
        // The range of an index does not limit the range of the element that it selects.
        let address = index.whole().narrowed().spread_as(Spread::Full);
        match (&base.ty, known) {
            (Type::Record(_), _) => {
                (self.operator(sym::OPEN_BRACKET, (base, place), vec![(index, Place::Nowhere)]), Place::Nowhere)
            }
            (Type::Object(object), _) => {
                self.note_use(&base);
                let address = base.taint.with(address);
                (
                    Value {
                        number: index.identity().map_or(0, |index| base.derived(index)),
                        ..Value::new(object.element.clone(), address)
                    },
                    Place::Memory { address, is_resource: object.kind.register_class().is_some() },
                )
            }
            (Type::Array(..), Some(known)) if base.has_part(known) => (base.part(known), place.part(known)),
            (Type::Array(..) | Type::Numeric(_, Shape::Vector(_), _), Some(known)) => {
                (base.part(known), place.somewhere(address))
            }
            // What is not understood may be a resource, and writing to it an effect.
            (Type::Unknown, _) => {
                let address = base.whole().with(address).doubted();
                self.live.may |= address.may;
                (Value::new(Type::Unknown, address), place.somewhere(address))
            }
            _ => {
                let is_any = matches!(base.ty, Type::Array(..)) && index.is_free();
                let table = if is_any { base.any_element() } else { base.whole().narrowed() };
                let taint = table.with(if base.whole().every == 0 { address.doubted() } else { address });
                let number = index.identity().map_or(0, |index| base.derived(index));
                (
                    Value { resource: base.resource, number, ..Value::new(base.ty.element(), taint) },
                    if is_any { place.any_element(address) } else { place.somewhere(address) },
                )
            }
        }
    }

    fn assign(&mut self, operator: Option<Symbol>, target: &'a Expression, source: &'a Expression) -> Operand<'a> {
        let source = self.value(source);
        let (old, place) = self.operand(target);
        let ty = old.ty.clone();
        let value = match operator {
            Some(operator) => self.arithmetic(operator, old, source),
            None => source,
        };
        let value = value.converted(&ty);
        self.store(&place, value.clone());
        (value, place)
    }

    /// `{ a, b }`, or a constructor's arguments.
    pub(super) fn initializer_list(&mut self, items: &'a [Expression], ty: Type<'a>) -> Value<'a> {
        let values: SmallVec<[Value; 4]> = items.iter().map(|item| self.value(item)).collect();
        let part_types: Vec<&Type> = match &ty {
            Type::Numeric(..) if values.len() == 1 && values[0].ty.components().is_some() => {
                return values[0].clone().converted(&ty);
            }
            Type::Record(record) => record.fields.iter().map(|field| &field.ty).collect(),
            Type::Array(element, length) if values.len() <= SMALL_ARRAY as usize => {
                vec![&**element; length.map_or(values.len(), |length| length.min(SMALL_ARRAY + 1) as usize)]
            }
            _ => Vec::new(),
        };
        let fits = |(value, ty): (&Value<'a>, &&Type<'a>)| {
            value.ty.same_as(ty) == Some(true)
                || ty.components().is_some_and(|count| value.ty.components() == Some(count))
        };
        if !values.is_empty() && part_types.len() == values.len() && values.iter().zip(&part_types).all(fits) {
            let parts = values.into_iter().zip(part_types).map(|(value, ty)| value.converted(ty)).collect();
            return Value::from_parts(ty, parts);
        }
        let constant = Constant::list(values.iter().map(|value| value.constant.as_ref()?.spread(&value.ty)));
        let constant = if matches!(ty, Type::Unknown) { constant } else { constant.and_then(|list| list.convert(&ty)) };
        Value { constant, ..Value::new(ty, values.iter().map(Value::whole).reduce(Taint::beside).unwrap_or_default()) }
    }
}

pub(super) fn known<'a>(constant: Option<Constant>) -> Value<'a> {
    let ty = constant.as_ref().and_then(Constant::scalar).map(Type::scalar_of).unwrap_or_default();
    Value { constant, ..Value::new(ty, Taint::default()) }
}
