//! Finds what a file declares in all its branches, taken or not.
//!
//! Text that no permutation reaches cannot be expanded or parsed, so a declared name is told by the tokens around it.
//! That also holds up in text that is still being typed.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outline::{BranchKey, Outline, PieceKind};
use crate::base::limits;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::Scalar;
use crate::syntax::lex::{Position, Token};

/// Template arguments longer than this are taken for a comparison.
const LONGEST_TEMPLATE_ARGUMENTS: usize = 16;

/// What a name stands for. The nearer a name usually is to its use, the earlier its category comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Category {
    Local,
    Parameter,
    Field,
    Method,
    Variable,
    Function,
    Enumerator,
    Struct,
    Enum,
    Alias,
    Buffer,
    Namespace,
    Macro,
    /// A word in a macro's call outside all functions. The macro may declare it.
    MacroArgument,
    /// The language has this one and those below without a declaration.
    Swizzle,
    Intrinsic,
    BuiltinType,
    Keyword,
}

impl Category {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Local | Self::Parameter)
    }

    pub fn is_member(self) -> bool {
        matches!(self, Self::Field | Self::Method)
    }

    pub fn is_builtin(self) -> bool {
        self >= Self::Swizzle
    }
}

/// Where a file seems to declare a name, or defines it as a macro. The ranges are in bytes.
#[derive(Debug)]
pub struct Declarator {
    pub name: Symbol,
    pub category: Category,
    pub at: Position,
    pub branch: BranchKey,
    /// From the start of its declaration up to its body or its initializer.
    pub head: Range<u32>,
    /// The same with the body or the initializer.
    pub extent: Range<u32>,
    /// The index of the declarator whose body or parameters hold it.
    pub parent: Option<usize>,
    /// Where a local goes out of scope.
    pub scope_end: Option<u32>,
}

/// Those of one file, in the order of the source.
#[derive(Debug, Default)]
pub struct Declarators {
    pub all: Vec<Declarator>,
    by_name: FxHashMap<Symbol, SmallVec<[u32; 2]>>,
    /// The name and the branch of each `#undef`.
    undefinitions: Vec<(Symbol, BranchKey)>,
}

impl Declarators {
    pub(super) fn of(outline: &Outline) -> Self {
        let mut reader = Reader::default();
        // For each open conditional, the state at its `#if`. Each of its branches goes on from there.
        let mut conditionals: Vec<State> = Vec::new();
        for (branch, piece) in outline.pieces_by_branch() {
            let tokens = &outline.tokens[piece.tokens.clone()];
            reader.branch = branch;
            match (piece.kind, tokens) {
                (PieceKind::Text, _) => (0..tokens.len()).for_each(|index| reader.read(tokens, index)),
                (PieceKind::Define(..), [name, ..]) => {
                    reader.add(*name, Category::Macro, outline.bytes_of(piece), None);
                }
                (PieceKind::Undef(name), _) => reader.found.undefinitions.push((name, branch)),
                (PieceKind::If | PieceKind::IfDefined(_), _) => conditionals.push(reader.state.clone()),
                (PieceKind::Elif | PieceKind::Else, _) if let Some(state) = conditionals.last() => {
                    reader.state = state.clone();
                }
                (PieceKind::Endif, _) => drop(conditionals.pop()),
                _ => {}
            }
        }
        while !reader.state.scopes.is_empty() {
            reader.close_scope(outline.source.text.len() as u32);
        }
        reader.found
    }

    pub fn named(&self, name: Symbol) -> impl Iterator<Item = &Declarator> {
        self.by_name.get(&name).into_iter().flatten().map(|&index| &self.all[index as usize])
    }

    pub fn parent_of(&self, declarator: &Declarator) -> Option<&Declarator> {
        self.all.get(declarator.parent?)
    }

    /// Innermost first.
    pub fn owners_of<'a>(&'a self, declarator: &'a Declarator) -> impl Iterator<Item = &'a Declarator> {
        std::iter::successors(self.parent_of(declarator), |inner| self.parent_of(inner))
    }

    /// The namespaces and structs around a declaration, such as `Lighting::Surface`.
    pub fn container_of(&self, declarator: &Declarator) -> String {
        let scopes =
            self.owners_of(declarator).filter(|it| matches!(it.category, Category::Namespace | Category::Struct));
        let mut names: Vec<&str> = scopes.map(|owner| owner.name.as_str()).collect();
        names.reverse();
        names.join("::")
    }

    /// The branches that have an `#undef` of this macro.
    pub fn undefinitions_of(&self, name: Symbol) -> impl Iterator<Item = BranchKey> {
        self.undefinitions.iter().filter(move |(own, _)| *own == name).map(|(_, branch)| *branch)
    }

    /// The index of the one whose name starts at this byte.
    pub fn index_at(&self, offset: u32) -> Option<usize> {
        self.all.binary_search_by_key(&offset, |declarator| declarator.at.offset).ok()
    }

    pub fn at(&self, offset: u32) -> Option<&Declarator> {
        self.all.get(self.index_at(offset)?)
    }

    /// Those with a body that holds this byte, outermost first.
    pub fn around(&self, offset: u32) -> impl Iterator<Item = &Declarator> {
        self.all.iter().filter(move |it| it.at.offset <= offset && offset <= it.extent.end && has_body(it.category))
    }
}

fn has_body(category: Category) -> bool {
    use Category::*;
    matches!(category, Function | Method | Struct | Enum | Buffer | Namespace)
}

#[derive(Default)]
struct Reader {
    found: Declarators,
    state: State,
    branch: BranchKey,
}

#[derive(Clone, Default)]
struct State {
    scopes: Vec<Scope>,
    /// Braces past the limit on nesting, which open no scope.
    surplus_braces: usize,
    statement: Statement,
    /// The last token read.
    previous: Option<Token>,
}

/// What stands between two braces.
#[derive(Clone)]
struct Scope {
    category: Category,
    owner: Option<usize>,
    /// The index of the first declarator that may be a local of it.
    first: usize,
    /// The statement that goes on after it, as in `struct { ... } name;`.
    outer: Statement,
}

#[derive(Clone, Default)]
struct Statement {
    first: Option<Token>,
    /// Its open brackets. The braces of an initializer are among them.
    depth: usize,
    in_initializer: bool,
    /// Its latest declarator outside brackets. A comma may bring another, and a brace opens its body.
    latest: Option<usize>,
    /// It starts like the call of a macro, outside all functions.
    is_macro_call: bool,
    /// Its last `struct`, `enum` or `operator`, which tells what a brace opens if no name does.
    keyword: Option<Symbol>,
}

impl Reader {
    fn add(&mut self, name: Token, category: Category, head: Range<u32>, parent: Option<usize>) -> usize {
        let index = self.found.all.len();
        self.found.by_name.entry(name.symbol).or_default().push(index as u32);
        self.found.all.push(Declarator {
            name: name.symbol,
            category,
            at: name.at,
            branch: self.branch,
            extent: head.clone(),
            scope_end: None,
            head,
            parent,
        });
        index
    }

    fn scope_category(&self) -> Category {
        self.state.scopes.last().map_or(Category::Namespace, |scope| scope.category)
    }

    fn is_in_function(&self) -> bool {
        matches!(self.scope_category(), Category::Function | Category::Method | Category::Local)
    }

    fn read(&mut self, tokens: &[Token], index: usize) {
        let token = tokens[index];
        let next = tokens.get(index + 1).map_or(sym::SEMICOLON, |next| next.symbol);
        if self.state.statement.first.is_none() {
            self.state.statement.first = Some(token);
            self.state.statement.is_macro_call =
                token.symbol.is_identifier() && next == sym::OPEN_PAREN && !self.is_in_function();
        }
        if let Some(category) = self.category_of(token.symbol, &tokens[..index], next) {
            self.declare(token, category);
        }
        let statement = &mut self.state.statement;
        match token.symbol {
            sym::OPEN_PAREN | sym::OPEN_BRACKET => statement.depth += 1,
            sym::OPEN_BRACE if statement.in_initializer => statement.depth += 1,
            sym::CLOSE_BRACE if statement.in_initializer && statement.depth > 0 => statement.depth -= 1,
            sym::CLOSE_PAREN | sym::CLOSE_BRACKET => {
                statement.depth = statement.depth.saturating_sub(1);
                if statement.is_macro_call && statement.depth == 0 && next != sym::OPEN_BRACE {
                    self.end_statement();
                }
            }
            sym::OPEN_BRACE => self.open_scope(),
            sym::CLOSE_BRACE => self.close_scope(token.end()),
            sym::SEMICOLON => self.end_statement(),
            sym::COMMA if statement.depth == 0 => {
                if self.scope_category() == Category::Enum {
                    self.end_statement();
                } else {
                    self.end_declarator();
                    self.state.statement.in_initializer = false;
                }
            }
            sym::ASSIGN if statement.depth == 0 && !statement.in_initializer && !statement.is_head() => {
                self.end_declarator();
                self.state.statement.in_initializer = true;
            }
            sym::STRUCT | sym::CLASS if statement.keyword == Some(sym::ENUM) => {}
            sym::STRUCT | sym::CLASS | sym::ENUM | sym::OPERATOR => statement.keyword = Some(token.symbol),
            _ => {}
        }
        self.state.previous = Some(token);
    }

    /// None unless the word stands where a declaration has its name. `before` are the earlier tokens of its run of text.
    fn category_of(&self, word: Symbol, before: &[Token], next: Symbol) -> Option<Category> {
        use sym::*;
        if !word.is_identifier() || matches!(word, STRUCT | CLASS | OPERATOR) || word.as_str() == "alignas" {
            return None;
        }
        let (statement, scope) = (&self.state.statement, self.scope_category());
        let previous = self.state.previous.map_or(END, |token| token.symbol);
        let first = statement.first.map_or(END, |token| token.symbol);
        if statement.is_macro_call && statement.depth > 0 {
            return Some(Category::MacroArgument);
        }
        let is_outermost = statement.depth == 0 && !statement.in_initializer;
        let opens_type = matches!(next, OPEN_BRACE | COLON | SEMICOLON | LESS);
        match previous {
            NAMESPACE => return (first == NAMESPACE).then_some(Category::Namespace),
            CBUFFER | TBUFFER => return Some(Category::Buffer),
            ENUM | STRUCT | CLASS if opens_type && statement.keyword == Some(ENUM) => return Some(Category::Enum),
            STRUCT | CLASS | INTERFACE if opens_type => return Some(Category::Struct),
            // An attribute or an `alignas` may stand between the keyword and the name.
            CLOSE_PAREN | CLOSE_BRACKET if opens_type && is_outermost && statement.keyword == Some(STRUCT) => {
                return statement.latest.is_none().then_some(Category::Struct);
            }
            USING => return (next == ASSIGN).then_some(Category::Alias),
            SCOPE if is_outermost && next == OPEN_PAREN && scope == Category::Namespace => {
                return Some(Category::Method);
            }
            _ if scope == Category::Enum => return (word == first && is_outermost).then_some(Category::Enumerator),
            _ => {}
        }
        let follows_type = match previous {
            RETURN | ELSE | CASE | DO | TYPENAME | CLASS | OPERATOR => false,
            COMMA => is_outermost && statement.latest.is_some_and(|it| !has_body(self.found.all[it].category)),
            CLOSE_BRACE => is_outermost && statement.keyword.is_some(),
            GREATER | SHIFT_RIGHT => ends_template_arguments(before),
            _ => previous.is_identifier(),
        };
        let ends_declarator = matches!(
            next,
            OPEN_PAREN | CLOSE_PAREN | OPEN_BRACKET | OPEN_BRACE | CLOSE_BRACE | SEMICOLON | COMMA | COLON | ASSIGN
        );
        if !follows_type || !ends_declarator || Scalar::parse(word.as_str()).is_some() {
            return None;
        }
        Some(match scope {
            _ if self.is_in_function() => Category::Local,
            _ if statement.depth > 0 => Category::Parameter,
            _ if first == TYPEDEF => Category::Alias,
            Category::Struct if next == OPEN_PAREN => Category::Method,
            Category::Struct => Category::Field,
            _ if next == OPEN_PAREN => Category::Function,
            _ => Category::Variable,
        })
    }

    fn declare(&mut self, name: Token, category: Category) {
        let statement = &self.state.statement;
        let start = statement.first.map_or(name.at.offset, |first| first.at.offset);
        let owner = self.state.scopes.iter().rev().find_map(|scope| scope.owner);
        if statement.depth == 0 {
            self.state.statement.latest = Some(self.add(name, category, start..name.end(), owner));
            return;
        }
        // The type of a parameter or of a loop's variable is the word before it.
        let start = self.state.previous.filter(|_| category.is_local()).map_or(start, |ty| ty.at.offset);
        let parent = if category == Category::Parameter { statement.latest } else { owner };
        self.add(name, category, start..name.end(), parent);
    }

    /// The latest declarator reaches up to the last token read.
    fn end_declarator(&mut self) {
        let State { statement, previous, .. } = &self.state;
        let Some((index, last)) = statement.latest.zip(*previous) else { return };
        let declarator = &mut self.found.all[index];
        declarator.extent.end = declarator.extent.end.max(last.end());
        if !statement.in_initializer {
            declarator.head.end = declarator.head.end.max(last.end());
        }
    }

    fn end_statement(&mut self) {
        self.end_declarator();
        self.state.statement = Statement::default();
    }

    fn open_scope(&mut self) {
        if self.state.scopes.len() >= limits::NESTING {
            self.state.surplus_braces += 1;
            return self.end_statement();
        }
        self.end_declarator();
        let outer = std::mem::take(&mut self.state.statement);
        let owner = outer.latest.filter(|&latest| has_body(self.found.all[latest].category));
        let category = match (owner, outer.keyword) {
            (Some(owner), _) => self.found.all[owner].category,
            (None, Some(sym::STRUCT | sym::CLASS)) => Category::Struct,
            (None, Some(sym::ENUM)) => Category::Enum,
            (None, _) if self.is_in_function() => Category::Local,
            (None, _) if outer.is_macro_call => Category::Buffer,
            (None, _) if outer.first.is_some_and(|first| first.symbol == sym::NAMESPACE) => Category::Namespace,
            (None, _) => Category::Function,
        };
        let first = owner.map_or(self.found.all.len(), |owner| owner + 1);
        self.state.scopes.push(Scope { category, owner, first, outer });
    }

    fn close_scope(&mut self, end: u32) {
        self.end_statement();
        if self.state.surplus_braces > 0 {
            self.state.surplus_braces -= 1;
            return;
        }
        let Some(Scope { category, owner, first, outer }) = self.state.scopes.pop() else { return };
        // The locals of an inner block have their end already.
        if matches!(category, Category::Function | Category::Method | Category::Local) {
            for local in self.found.all[first..].iter_mut().filter(|it| it.category.is_local()) {
                local.scope_end.get_or_insert(end);
            }
        }
        if let Some(owner) = owner {
            self.found.all[owner].extent.end = end;
        }
        if matches!(category, Category::Struct | Category::Enum) {
            self.state.statement = Statement { latest: None, ..outer };
        }
    }
}

impl Statement {
    /// Whether an `=` in it is a part of an operator's name or a template's default, and starts no initializer.
    fn is_head(&self) -> bool {
        let is_template = self.first.is_some_and(|first| first.symbol == sym::TEMPLATE);
        self.keyword == Some(sym::OPERATOR) || (is_template && self.latest.is_none())
    }
}

/// Whether the `>` that ends these tokens closes a template's arguments.
fn ends_template_arguments(tokens: &[Token]) -> bool {
    let may_be_argument = |symbol: &Symbol| {
        !matches!(*symbol, sym::SEMICOLON | sym::OPEN_PAREN | sym::CLOSE_PAREN | sym::AND | sym::OR | sym::ASSIGN)
    };
    let arguments = tokens.iter().rev().take(LONGEST_TEMPLATE_ARGUMENTS).map(|token| token.symbol);
    arguments.take_while(may_be_argument).any(|symbol| symbol == sym::LESS)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::syntax::lex::Source;
    use crate::syntax::pool::Pool;

    #[test]
    fn every_branch_has_its_declarations_and_their_owners() {
        let text = "#define N 2
            namespace A { struct S : B { float3 p : POS, q; int m(int k) { return k; } } s; }
            cbuffer C : register(b0) { Texture2D<float4> t; }
            DECLARE(u)
            enum class E : uint { X = N, Y };
            typedef float T[2];
            static const int v[2] = { 1, N }, w = 3;
            #if 0
            [numthreads(1, 1, 1)] void f(int a) {
            #else
            void g(float b = 1) {
            #endif
                for (int i = 0; i < b; i++) { float z = h(i); }
            }
            int A::S::n() { return 1; }
            struct alignas(16) V { int j; };";
        let outline = Outline::new(Arc::new(Source::new("a.hlsl", text.into())), &Pool::default());
        let found = outline.declarators();
        let show = |it: &Declarator| {
            let parent = found.parent_of(it).map_or("", |parent| parent.name.as_str());
            let head = &text[it.head.start as usize..it.head.end as usize];
            format!("{:?} {parent}.{}: {head}", it.category, it.name)
        };
        let expected = [
            "Macro .N: #define N 2",
            "Namespace .A: namespace A",
            "Struct A.S: struct S : B",
            "Field S.p: float3 p : POS",
            "Field S.q: float3 p : POS, q",
            "Method S.m: int m(int k)",
            "Parameter m.k: int k",
            "Variable A.s: struct S : B { float3 p : POS, q; int m(int k) { return k; } } s",
            "Buffer .C: cbuffer C : register(b0)",
            "Variable C.t: Texture2D<float4> t",
            "MacroArgument .u: DECLARE(u",
            "Enum .E: enum class E : uint",
            "Enumerator E.X: X",
            "Enumerator E.Y: Y",
            "Alias .T: typedef float T[2]",
            "Variable .v: static const int v[2]",
            "Variable .w: static const int v[2] = { 1, N }, w",
            "Function .f: [numthreads(1, 1, 1)] void f(int a)",
            "Parameter f.a: int a",
            "Function .g: void g(float b = 1)",
            "Parameter g.b: float b",
            "Local g.i: int i",
            "Local g.z: float z",
            "Method .n: int A::S::n()",
            "Struct .V: struct alignas(16) V",
            "Field V.j: int j",
        ];
        assert_eq!(found.all.iter().map(show).collect::<Vec<_>>(), expected);
    }
}
