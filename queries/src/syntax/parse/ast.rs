//! The syntax tree. `at` is the index of a token in the declaration.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Modifiers;
use crate::base::symbol::{Symbol, sym};

#[derive(Debug)]
pub enum Item {
    Variable(Arc<Variable>),
    Function(Arc<Function>),
    Record(Arc<Record>),
    Enum(Arc<Enum>),
    /// `typedef` or `using name = type`.
    Alias(Arc<Alias>),
    /// `cbuffer` or `tbuffer`.
    Buffer(Arc<Buffer>),
    /// An anonymous namespace has the empty name.
    Namespace(Symbol, Vec<Item>),
    UsingNamespace(Path),
    Using(Arc<Path>),
    /// Understood, and of no meaning to any stage: a technique, a static assertion.
    Ignored,
    Opaque(Opaque),
}

/// Tokens that the parser did not understand.
#[derive(Debug)]
pub struct Opaque {
    pub tokens: Range<usize>,
    /// The token that it stopped at.
    pub at: u32,
}

/// A global, local, field or parameter; also a function's result and a typedef.
#[derive(Debug)]
pub struct Variable {
    /// Empty for an unnamed parameter.
    pub name: Symbol,
    /// The qualifiers in `A::B::name`.
    pub owner: Vec<Symbol>,
    pub at: u32,
    pub ty: Arc<TypeName>,
    /// Outermost first. None is `[]`.
    pub dimensions: Vec<Option<Expression>>,
    pub annotations: Vec<Annotation>,
    /// Those after the name, as in `x [[vk::location(1)]]`. The others are in `ty`.
    pub late_attributes: Vec<Attribute>,
    pub initializer: Option<Expression>,
    pub initializer_tokens: Range<usize>,
    /// Whether `template` stands before it. The parameters are not kept.
    pub is_template: bool,
}

/// All that stands before a declared name.
#[derive(Debug)]
pub struct TypeName {
    pub attributes: Vec<Attribute>,
    pub modifiers: Modifiers,
    pub path: Path,
}

/// What follows a `:` in a declaration.
#[derive(Debug)]
pub enum Annotation {
    Semantic(Symbol, u32),
    Register(Register),
    /// In bytes.
    PackOffset(u32),
    BitWidth(Expression),
}

#[derive(Debug, Default)]
pub struct Register {
    /// As in `register(ps, t0)`.
    pub profile: Option<Symbol>,
    /// The letter, in lower case, and the number.
    pub slot: Option<(char, u32)>,
    pub is_upper_case: bool,
    /// As in `register(t0[2])`.
    pub offset: Option<Expression>,
    pub space: Option<u32>,
    /// A word that is no profile, register or space.
    pub misspelled: Option<Symbol>,
    pub at: u32,
}

impl Register {
    /// Whether it names the register of a texture, a UAV or a sampler.
    pub fn is_for_resource(&self) -> bool {
        matches!(self.slot, Some(('t' | 'u' | 's', _)))
    }
}

#[derive(Debug)]
pub struct Attribute {
    pub is_vulkan: bool,
    pub name: Symbol,
    pub arguments: Vec<Expression>,
    pub at: u32,
    pub tokens: Range<usize>,
}

#[derive(Debug)]
pub struct Path {
    /// Starts with `::`.
    pub rooted: bool,
    /// Never empty.
    pub segments: SmallVec<[Segment; 1]>,
    pub at: u32,
}

#[derive(Debug)]
pub struct Segment {
    pub name: Symbol,
    pub at: u32,
    pub arguments: Option<Vec<TemplateArgument>>,
}

/// A bare name is read as a type; it may turn out to be a constant.
#[derive(Debug)]
pub enum TemplateArgument {
    Type(Box<TypeId>),
    Value(Expression),
}

/// A type with no declared name, as in a cast.
#[derive(Debug)]
pub struct TypeId {
    pub name: TypeName,
    pub dimensions: Vec<Option<Expression>>,
}

#[derive(Debug)]
pub struct TemplateParameter {
    pub name: Symbol,
    /// None if the parameter is itself a type.
    pub ty: Option<TypeName>,
    pub default: Option<TemplateArgument>,
}

#[derive(Debug)]
pub struct Function {
    /// An operator's name is its first token, such as `+` or `[`.
    pub name: Symbol,
    pub owner: Vec<Symbol>,
    pub at: u32,
    /// Some, and empty, for an explicit specialization.
    pub template: Option<Vec<TemplateParameter>>,
    /// The arguments in `name<...>`.
    pub specialization: Vec<TemplateArgument>,
    /// Its type name also holds the function's attributes and modifiers.
    pub result: Variable,
    pub parameters: Vec<Variable>,
    /// The tokens of its body, braces included. They are parsed only when the function is typed, since most functions of
    /// an ubershader are dead.
    pub body: Option<Range<usize>>,
}

#[derive(Debug)]
pub struct Record {
    pub name: Symbol,
    /// From its name to its closing brace.
    pub tokens: Range<usize>,
    pub template: Option<Vec<TemplateParameter>>,
    /// The arguments in `struct Name<...>`.
    pub specialization: Option<Vec<TemplateArgument>>,
    pub bases: Vec<Path>,
    /// None for a forward declaration.
    pub items: Option<Vec<Item>>,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Symbol,
    /// From its name to its closing brace.
    pub tokens: Range<usize>,
    pub scoped: bool,
    pub underlying: Option<TypeName>,
    pub members: Vec<Enumerator>,
}

#[derive(Debug)]
pub struct Enumerator {
    pub name: Symbol,
    pub at: u32,
    pub value: Option<Expression>,
}

#[derive(Debug)]
pub struct Alias {
    pub template: Option<Vec<TemplateParameter>>,
    pub variable: Variable,
}

#[derive(Debug)]
pub struct Buffer {
    pub name: Symbol,
    pub at: u32,
    pub is_texture_buffer: bool,
    pub attributes: Vec<Attribute>,
    pub annotations: Vec<Annotation>,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub enum Statement {
    Expression(Expression),
    Declaration(Vec<Item>),
    Block(Vec<Statement>),
    If(Box<Statement>, Box<Statement>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    Switch(Box<Statement>, Vec<Statement>),
    /// None is `default`.
    Case(Option<Expression>),
    /// Each jump has the token of its keyword.
    Return(Option<Expression>, u32),
    Break(u32),
    Continue(u32),
    Discard,
    Opaque(Opaque),
}

/// `for`, `while` or `do`. A condition is an expression or a declaration.
#[derive(Debug)]
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Statement>,
    pub step: Option<Expression>,
    pub body: Statement,
    pub tests_first: bool,
}

#[derive(Debug)]
pub struct Expression {
    /// Its operator, name or opening bracket.
    pub at: u32,
    pub kind: ExpressionKind,
}

#[derive(Debug)]
pub enum ExpressionKind {
    /// A number, a character, `true` or `false`.
    Literal(Symbol),
    /// Adjacent string literals.
    Strings(Vec<Symbol>),
    Name(Symbol),
    /// A name with qualifiers or template arguments.
    Path(Box<Path>),
    Unary(Symbol, Box<Expression>),
    /// `++` or `--` as `+` or `-`, and whether it stands first.
    Step(Symbol, Box<Expression>, bool),
    /// The comma operator included.
    Binary(Symbol, Box<[Expression; 2]>),
    /// With the operator of a compound assignment.
    Assign(Option<Symbol>, Box<[Expression; 2]>),
    Conditional(Box<[Expression; 3]>),
    Cast(Box<TypeId>, Box<Expression>),
    Call(Box<Expression>, Vec<Expression>),
    Member(Box<(Expression, Path)>),
    Index(Box<[Expression; 2]>),
    List(Vec<Expression>),
    SizeOf(Box<TemplateArgument>),
}

impl ExpressionKind {
    pub(super) fn at(self, at: u32) -> Expression {
        Expression { at, kind: self }
    }
}

impl Path {
    pub fn simple(name: Symbol, at: u32) -> Self {
        Self { rooted: false, segments: [Segment { name, at, arguments: None }].into(), at }
    }

    /// The last segment's name.
    pub fn name(&self) -> Symbol {
        self.segments.last().map_or(sym::END, |segment| segment.name)
    }

    /// The last segment's template arguments.
    pub fn arguments(&self) -> &[TemplateArgument] {
        self.segments.last().and_then(|segment| segment.arguments.as_deref()).unwrap_or_default()
    }

    pub fn is_simple(&self) -> bool {
        !self.rooted && matches!(self.segments.as_slice(), [Segment { arguments: None, .. }])
    }
}

impl Attribute {
    /// HLSL's own attributes ignore case.
    pub fn is(&self, name: &str) -> bool {
        match name.strip_prefix("vk::") {
            Some(name) => self.is_vulkan && self.name.as_str() == name,
            None => !self.is_vulkan && self.name.as_str().eq_ignore_ascii_case(name),
        }
    }

    /// Whether it asks for a Vulkan extension or capability.
    pub fn is_requirement(&self) -> bool {
        self.is("vk::ext_extension") || self.is("vk::ext_capability")
    }
}

impl Variable {
    pub(super) fn new(
        name: Symbol,
        at: u32,
        ty: Arc<TypeName>,
        dimensions: Vec<Option<Expression>>,
        annotations: Vec<Annotation>,
    ) -> Self {
        Self {
            name,
            owner: Vec::new(),
            at,
            ty,
            dimensions,
            annotations,
            late_attributes: Vec::new(),
            initializer: None,
            initializer_tokens: 0..0,
            is_template: false,
        }
    }

    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.ty.attributes.iter().chain(&self.late_attributes)
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes().find(|attribute| attribute.is(name))
    }

    pub fn has(&self, modifiers: Modifiers) -> bool {
        self.ty.modifiers.intersects(modifiers)
    }

    /// For a parameter, whether the caller gives it a value.
    pub fn is_input(&self) -> bool {
        self.has(Modifiers::IN) || !self.has(Modifiers::OUT)
    }

    pub fn semantic(&self) -> Option<(Symbol, u32)> {
        self.annotations.iter().find_map(|annotation| match annotation {
            Annotation::Semantic(name, at) => Some((*name, *at)),
            _ => None,
        })
    }
}

impl Record {
    /// Whether it has a part that was not understood, or an unnamed struct whose fields may count as its own.
    pub fn may_hide_members(&self) -> bool {
        let items = self.items.as_deref().unwrap_or_default();
        items.iter().enumerate().any(|(index, item)| match item {
            Item::Opaque(_) => true,
            Item::Record(inner) if inner.name.as_str().contains(' ') => {
                !matches!(items.get(index + 1), Some(Item::Variable(next)) if next.ty.path.name() == inner.name)
            }
            _ => false,
        })
    }
}

impl Function {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.result.attribute(name)
    }
}

/// The last item of a declaration, inside any namespaces that wrap it.
pub fn innermost(items: &[Item]) -> Option<&Item> {
    match items.last()? {
        Item::Namespace(_, inner) => innermost(inner),
        item => Some(item),
    }
}
