//! Types the syntax of one entity, and lowers its code to a [`Body`].
//!
//! A mistake is reported only where the compiler surely refuses it. Its expression then has the type `Unknown`, so that
//! nothing follows from it.

mod builtin_call;
mod call;
mod clean_statements;
mod declaration;
mod expression;
mod initializer;
mod member;
mod names;
mod notes;
mod operator;
mod overload;
mod problems;
mod requirements;
mod statement;
mod template;
mod type_name;

pub(super) use clean_statements::CleanStatements;
use names::Names;
use notes::Notes;
pub(super) use notes::{Lookout, Target};
use statement::Reachability;

use super::environment::Setting;
use super::resolver::Resolver;
use super::{Body, Constant, Detail, Entity, ExpressionId, Node, Type};
use crate::syntax::parse::Expression;

pub(super) struct Typer<'r, 'a> {
    resolver: &'r Resolver<'a>,
    context: Entity,
    setting: Setting,
    body: Body,
    names: Names,
    /// What the function returns.
    result: Type,
    reachability: Reachability,
    /// Whether the typed code will be thrown away.
    wants_only_report: bool,
    /// Only an editor asks for these.
    notes: Option<Box<Notes>>,
}

/// A typed expression, with what only its users need to know.
#[derive(Clone, Copy)]
struct Operand {
    id: ExpressionId,
    access: Access,
    /// Whether the compiler surely cannot fold it to a constant.
    varies: bool,
    /// Whether it is an element past the end. DXC minds that only where the element is used as a whole.
    is_out_of_bounds: bool,
}

/// Whether an expression can be written to, and if not, why.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Writable,
    Unsure,
    Const,
    Uniform,
    ReadOnlyResource,
    RepeatedComponent,
    Temporary,
}

impl Access {
    fn is_read_only(self) -> bool {
        !matches!(self, Self::Writable | Self::Unsure)
    }
}

impl<'r, 'a> Typer<'r, 'a> {
    pub fn new(resolver: &'r Resolver<'a>, context: Entity) -> Self {
        Self {
            resolver,
            context,
            setting: resolver.environment_of(context).key.setting,
            body: Body::default(),
            names: Names::default(),
            result: Type::Unknown,
            reachability: Reachability::default(),
            wants_only_report: false,
            notes: None,
        }
    }

    /// None if the expression is not known to be constant.
    pub fn constant(&mut self, expression: &Expression) -> Option<Constant> {
        let operand = self.expression(expression);
        self.fold(operand)
    }

    fn fold(&self, operand: Operand) -> Option<Constant> {
        if operand.varies { None } else { self.resolver.fold(&self.body, operand.id) }
    }

    fn ty(&self, operand: Operand) -> &Type {
        self.body.ty(operand.id)
    }

    fn token(&self, operand: Operand) -> u32 {
        self.body.token(operand.id)
    }

    #[inline]
    fn place(&mut self, node: Node, ty: Type, at: u32, access: Access, varies: bool) -> Operand {
        // A buffer pointer is a number only in a layout.
        let ty = if matches!(ty, Type::Numeric(_, _, Detail::Pointer)) { Type::Unknown } else { ty };
        let access = if matches!(ty, Type::Unknown) { Access::Unsure } else { access };
        self.body.report.has_unclear_code |= matches!(node, Node::Unfollowed(_));
        Operand { id: self.body.push(node, ty, at), access, varies, is_out_of_bounds: false }
    }

    #[inline]
    fn value(&mut self, node: Node, ty: Type, at: u32, varies: bool) -> Operand {
        self.place(node, ty, at, Access::Temporary, varies)
    }

    /// An expression of which nothing is known.
    fn unknown(&mut self, node: Node, at: u32) -> Operand {
        self.value(node, Type::Unknown, at, false)
    }

    /// Without `-HV`, the compiler's release decides, and this is the choice of DXC 1.8 and later.
    fn is_hlsl_2021(&self) -> bool {
        !self.setting.is_fxc && self.setting.language.is_none_or(|year| year >= 2021)
    }
}
