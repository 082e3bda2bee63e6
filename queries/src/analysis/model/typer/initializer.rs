//! Initializers and constructors, in which only the count of numbers matters.

use smallvec::SmallVec;

use super::declaration::is_auto;
use super::problems::numbers;
use super::{Operand, Typer};
use crate::analysis::model::{ExpressionId, Node, Type};
use crate::base::symbol::sym;
use crate::syntax::parse::{Expression, ExpressionKind, Variable};

pub(super) type Operands = SmallVec<[Operand; 8]>;

impl Typer<'_, '_> {
    /// The variable's type, which its initializer may complete, and that initializer.
    pub(super) fn initialize(&mut self, variable: &Variable, ty: Type) -> (Type, Option<Operand>) {
        let Some(initializer) = &variable.initializer else { return (ty, None) };
        if let ExpressionKind::List(items) = &initializer.kind {
            let is_open = matches!(ty, Type::Array(_, None));
            let list = self.list(items, ty.clone(), initializer.at);
            return (if is_open { self.ty(list).clone() } else { ty }, Some(list));
        }
        let value = self.expression(initializer);
        if is_auto(variable) && matches!(ty, Type::Unknown) {
            return (self.ty(value).concrete(), Some(value));
        }
        self.convert(value, &ty, variable.at, "used to initialize");
        (ty, Some(value))
    }

    pub(super) fn operands(&mut self, expressions: &[Expression]) -> Operands {
        let mut operands = Operands::new();
        for expression in expressions {
            operands.push(self.expression(expression));
        }
        operands
    }

    /// `{ a, b }` for a value of this type. An array without a length takes it from the list.
    pub(super) fn list(&mut self, items: &[Expression], mut ty: Type, at: u32) -> Operand {
        let operands = self.operands(items);
        let given = self.count_numbers(&operands);
        if let Type::Array(element, length @ None) = &mut ty
            && let Some((given, each @ 1..)) = given.zip(element.scalar_count())
        {
            *length = Some(given.div_ceil(each)).filter(|&length| length > 0);
        }
        // Later releases of the language may allow `{}`.
        if !items.is_empty() {
            self.check_count(&ty, given, at);
        }
        self.construction(&operands, ty, at)
    }

    /// `T(a, b)`.
    pub(super) fn construct(&mut self, ty: Type, arguments: &[Expression], at: u32) -> Operand {
        let operands = self.operands(arguments);
        match (&ty, &operands[..]) {
            (Type::Numeric(..), _) => {
                let given = self.count_numbers(&operands);
                let is_number =
                    |&operand: &Operand| self.ty(operand).scalar_count().is_some() || self.may_hold_numbers(operand);
                match operands.iter().find(|operand| !is_number(operand)) {
                    Some(&other) => {
                        let message = format!("`{ty}` is made of numbers, but is given `{}`", self.ty(other));
                        self.mismatch(self.token(other), message, "give it scalars, vectors or matrices");
                    }
                    None => self.check_count(&ty, given, at),
                }
            }
            (Type::Record(_), [_, _, ..]) => {
                self.mismatch(
                    at,
                    format!("`{ty}` is a struct, and has no constructor"),
                    "initialize a variable with `{ ... }`",
                );
            }
            (_, [only]) => self.note_heap_read(*only, &ty),
            _ => {}
        }
        self.construction(&operands, ty, at)
    }

    fn may_hold_numbers(&self, operand: Operand) -> bool {
        match self.ty(operand) {
            Type::Void => false,
            Type::Object(object) => object.kind.is_struct_buffer(),
            _ => true,
        }
    }

    fn construction(&mut self, operands: &[Operand], ty: Type, at: u32) -> Operand {
        let items = self.body.push_list(operands.iter().map(|operand| operand.id));
        self.value(Node::Construct(items), ty, at, operands.iter().any(|operand| operand.varies))
    }

    fn count_numbers(&self, operands: &[Operand]) -> Option<u32> {
        operands.iter().try_fold(0u32, |sum, operand| sum.checked_add(self.numbers_in(operand.id)?))
    }

    /// A list inside a list has no type of its own.
    fn numbers_in(&self, id: ExpressionId) -> Option<u32> {
        let is_list = self.tokens().get(self.body.token(id) as usize) == Some(&sym::OPEN_BRACE);
        match (self.body.node(id), self.body.ty(id)) {
            (Node::Construct(items), Type::Unknown) if is_list => {
                self.body.list(*items).iter().try_fold(0u32, |sum, &item| sum.checked_add(self.numbers_in(item)?))
            }
            (_, ty) => ty.scalar_count(),
        }
    }

    fn check_count(&mut self, ty: &Type, given: Option<u32>, at: u32) {
        if let Some((needed @ 1.., given)) = ty.scalar_count().zip(given)
            && needed != given
        {
            let help = match given {
                1 => format!("a cast, as in `({ty})value`, gives them all one value"),
                _ => "each vector counts with all its components".into(),
            };
            self.mismatch(at, format!("`{ty}` takes {}, but is given {given}", numbers(needed)), &help);
        }
    }
}
