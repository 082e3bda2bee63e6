//! Typed code: an arena of expressions with their columns, and the statements over them. No name is left to look up.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Constant, Entity, Report, Swizzle, Type};
use crate::base::symbol::Symbol;
use crate::syntax::parse::TypeName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExpressionId(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalId(pub u32);

/// Consecutive entries of [`Body::lists`].
#[derive(Clone, Copy)]
pub struct List {
    start: u32,
    end: u32,
}

/// The code of one entity: a function's body, or a variable's initializer.
#[derive(Default)]
pub struct Body {
    nodes: Vec<Node>,
    types: Vec<Type>,
    pub(super) tokens: Vec<u32>,
    lists: Vec<ExpressionId>,
    /// A function's parameters come first.
    pub locals: Vec<Local>,
    pub statements: Vec<Statement>,
    pub initializer: Option<ExpressionId>,
    /// The arguments of a function's `clipplanes` attribute.
    pub clip_planes: Vec<ExpressionId>,
    /// The functions that it may call. There may be repeats.
    pub callees: Vec<Entity>,
    /// Whether it names any variable but its own locals and known constants.
    pub touches_state: bool,
    pub report: Report,
}

#[derive(Clone)]
pub struct Local {
    pub name: Symbol,
    pub ty: Type,
    pub is_const: bool,
    pub is_static: bool,
    /// Whether it is surely no constant expression.
    pub(super) varies: bool,
    pub(super) constant: Option<Constant>,
}

pub enum Node {
    Constant(Constant),
    Local(LocalId),
    This,
    /// A global or a static member.
    Variable(Entity),
    /// `ResourceDescriptorHeap` or `SamplerDescriptorHeap`.
    Heap,
    /// By its index among the fields of the operand's struct.
    Field(ExpressionId, u32),
    Swizzle(ExpressionId, Swizzle),
    /// The struct in a `ConstantBuffer` or a `TextureBuffer`.
    Content(ExpressionId),
    /// A member that is no field: `mips` of a texture, or any of an unknown type.
    Part(ExpressionId),
    Index([ExpressionId; 2]),
    Unary(Symbol, ExpressionId),
    /// `++` or `--` as `+` or `-`, and whether it stands first.
    Step(Symbol, ExpressionId, bool),
    Binary(Symbol, [ExpressionId; 2]),
    Assign(Option<Symbol>, [ExpressionId; 2]),
    Conditional([ExpressionId; 3]),
    Cast(ExpressionId),
    /// A constructor or an initializer list.
    Construct(List),
    Call(Box<Call>),
    /// Also any function that is not declared.
    Intrinsic(Symbol, List),
    /// A method of a built-in object or of an unknown type. The object comes first in the list.
    Method(Symbol, List),
    /// An expression that reaches these attributes.
    Requires(Box<[Requirement]>, ExpressionId),
    /// A value that comes from no resource, such as a string or a constant of the compiler's own.
    Unknown,
    /// It may mean anything, for this reason.
    Unfollowed(&'static str),
}

/// A call of the shader's own function, method or operator.
pub struct Call {
    pub name: Symbol,
    /// The chosen overload, or all that may be chosen if the arguments' types do not tell.
    pub functions: SmallVec<[Entity; 1]>,
    /// Whether the intrinsic of this name may be chosen instead.
    pub may_be_intrinsic: bool,
    pub object: Option<ExpressionId>,
    /// With the defaults of the chosen overload.
    pub arguments: List,
}

/// A declaration that has a `vk::ext_extension` or `vk::ext_capability` attribute.
pub struct Requirement {
    pub name: Symbol,
    pub declared: Arc<TypeName>,
    pub context: Entity,
    /// Every DXC honours it on a variable, a parameter or an instruction; older ones not on anything else.
    pub is_portable: bool,
}

pub enum Statement {
    Expression(ExpressionId),
    Declare(LocalId, Option<ExpressionId>),
    Block(Vec<Statement>),
    If(Condition, Vec<Statement>, Vec<Statement>),
    Loop(Box<Loop>),
    Switch(Condition, Vec<Statement>),
    /// None is `default`.
    Case(Option<ExpressionId>),
    Return(Option<ExpressionId>),
    Break,
    Continue,
    Discard,
    /// It was not understood, at this token.
    Opaque(u32),
}

pub struct Condition {
    /// What it declares, as `if (int x = f())` does.
    pub declarations: Box<[Statement]>,
    pub value: ExpressionId,
}

/// The first clause of a `for` stands before it, as a statement of its own.
pub struct Loop {
    pub condition: Option<Condition>,
    pub step: Option<ExpressionId>,
    pub body: Vec<Statement>,
    pub tests_first: bool,
}

impl ExpressionId {
    /// Its place among the [expressions](Body::expressions) of its body.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Body {
    /// Every expression that was typed, also one that no statement holds. Each comes after its operands.
    pub fn expressions(&self) -> impl ExactSizeIterator<Item = ExpressionId> + use<> {
        (0..self.nodes.len() as u32).map(ExpressionId)
    }

    pub fn node(&self, id: ExpressionId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    pub fn ty(&self, id: ExpressionId) -> &Type {
        &self.types[id.0 as usize]
    }

    /// The token of its operator, name or opening bracket.
    pub fn token(&self, id: ExpressionId) -> u32 {
        self.tokens[id.0 as usize]
    }

    pub fn list(&self, list: List) -> &[ExpressionId] {
        &self.lists[list.start as usize..list.end as usize]
    }

    pub fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.0 as usize]
    }

    #[inline]
    pub(super) fn push(&mut self, node: Node, ty: Type, token: u32) -> ExpressionId {
        self.nodes.push(node);
        self.types.push(ty);
        self.tokens.push(token);
        ExpressionId(self.nodes.len() as u32 - 1)
    }

    pub(super) fn add_local(&mut self, local: Local) -> LocalId {
        self.locals.push(local);
        LocalId(self.locals.len() as u32 - 1)
    }

    pub(super) fn push_list(&mut self, items: impl Iterator<Item = ExpressionId>) -> List {
        let start = self.lists.len() as u32;
        self.lists.extend(items);
        List { start, end: self.lists.len() as u32 }
    }

    pub(super) fn reserve(&mut self, expressions: usize) {
        self.nodes.reserve(expressions);
        self.types.reserve(expressions);
        self.tokens.reserve(expressions);
    }

    /// Without spare room, for a body that is kept.
    pub(super) fn shrunk(mut self) -> Self {
        self.nodes.shrink_to_fit();
        self.types.shrink_to_fit();
        self.tokens.shrink_to_fit();
        self
    }
}
