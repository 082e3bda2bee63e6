//! What slicing needs to know of a declaration: the names that it defines and mentions.

use smallvec::SmallVec;

use super::retention::{self, Retention, is_inert_callee};
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::lex::literal;
use crate::syntax::parse::{Item, Modifiers, Record, innermost};

#[derive(Debug, Default)]
pub struct Names {
    /// Without qualifiers, so that one mention keeps every overload and specialization, in every namespace.
    pub defines: SmallVec<[Symbol; 2]>,
    /// Without repeats; those of the head come first.
    mentions: Vec<Symbol>,
    head_mentions: usize,
    pub retention: Retention,
    /// The structs that it declares, nested ones and those without members included. It may have other words too.
    pub(crate) structs: Box<[Symbol]>,
    /// Defines an operator, or a function with the name of a pure intrinsic or a numeric type. An expression that looks
    /// pure may then run the user's code.
    pub(crate) hides_calls: bool,
    /// Other code may use it without mentioning any of `defines`: it is a free operator, or was not understood.
    pub(crate) is_used_unnamed: bool,
    /// May be a variable template, or the definition of a struct template's static member.
    pub(crate) is_static_template: bool,
    /// Defines a static with an initializer.
    pub(crate) initializes: bool,
    /// Is the empty copy that stands for the opening of a namespace.
    pub(crate) opens_namespace: bool,
}

impl Names {
    /// A static template mentions this, which no source can spell. It tells whoever has only the mentions of a slice
    /// that a function can change that slice without being called.
    pub(crate) const STATIC_TEMPLATE: Symbol = sym::HASH;

    pub(super) fn new(items: &[Item], tokens: &[Symbol], head_length: usize) -> Self {
        let mut names = Self { retention: retention::of_declaration(items, tokens, head_length), ..Self::default() };
        names.opens_namespace = matches!(items, [Item::Namespace(..)]) && innermost(items).is_none();
        let head = &tokens[..head_length];
        names.hides_calls = head.contains(&sym::OPERATOR);
        names.add_items(items);
        if names.opens_namespace {
            // `namespace A::B {` is also the first opening of `A`.
            names.defines.extend(tokens.windows(2).filter(|pair| pair[1] == sym::SCOPE).map(|pair| pair[0]));
        }
        if head_length == tokens.len() {
            names.structs = declared_structs(tokens);
            names.is_static_template = is_static_template(items, tokens);
        }
        if names.is_static_template {
            names.mentions.push(Self::STATIC_TEMPLATE);
        }
        names.add_mentions(head);
        names.head_mentions = names.mentions.len();
        names.add_mentions(&tokens[head_length..]);
        names
    }

    pub fn mentions(&self) -> &[Symbol] {
        &self.mentions
    }

    pub fn head_mentions(&self) -> &[Symbol] {
        &self.mentions[..self.head_mentions]
    }

    fn add_mentions(&mut self, tokens: &[Symbol]) {
        let mut found = Vec::with_capacity(tokens.len() / 4);
        // Leaving out most repeats here makes the sort much shorter.
        let mut recent = [sym::END; 256];
        for (index, &token) in tokens.iter().enumerate() {
            let before = |distance| index.checked_sub(distance).map_or(sym::END, |index| tokens[index]);
            match token.class() {
                // A member is found through its struct, which is kept whole.
                Class::Identifier if before(1) != sym::DOT || tokens.get(index + 1) == Some(&sym::SCOPE) => {
                    let is_repeat = std::mem::replace(&mut recent[token.index() % 256], token) == token;
                    found.extend((!is_repeat).then_some(token));
                }
                Class::Quoted if before(2).as_str().eq_ignore_ascii_case("patchconstantfunc") => {
                    let pieces = tokens[index..].iter().map_while(|piece| piece.unquoted());
                    let name: String = pieces.map(literal::unescape).collect();
                    found.extend(name.rsplit("::").next().map(Symbol::new));
                }
                _ => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        self.mentions.extend(found);
    }

    fn add_items(&mut self, items: &[Item]) {
        for item in items {
            match item {
                Item::Namespace(name, inner) if inner.is_empty() => self.defines.push(*name),
                Item::Namespace(_, inner) => self.add_items(inner),
                Item::Variable(variable) => {
                    self.defines.push(variable.name);
                    self.defines.extend(variable.owner.last().copied());
                    self.initializes |= is_initialized_static(item);
                    // In `static struct { .. } a, b = { a + 1 };`, the operator is in this very declaration.
                    if self.hides_calls && is_initialized_static(item) {
                        self.retention |= Retention::ALWAYS;
                    }
                }
                Item::Function(function) => {
                    self.defines.push(function.name);
                    // Calls of methods are not mentions, so a definition outside its struct goes with the struct.
                    self.defines.extend(function.owner.last().copied());
                    self.hides_calls |= is_inert_callee(function.name);
                    self.is_used_unnamed |= function.owner.is_empty() && !function.name.is_identifier();
                }
                Item::Record(record) => {
                    self.defines.push(record.name);
                    self.hides_calls |= has_disguised_method(record);
                    self.initializes |= is_initialized_static(item);
                }
                Item::Alias(alias) => self.defines.push(alias.variable.name),
                Item::Enum(enumeration) => {
                    self.defines.push(enumeration.name);
                    self.defines.extend(enumeration.members.iter().map(|member| member.name));
                }
                Item::Buffer(buffer) => self.add_items(&buffer.items),
                Item::Opaque(_) => self.is_used_unnamed = true,
                Item::UsingNamespace(_) | Item::Using(_) | Item::Ignored => {}
            }
        }
    }
}

/// Whether the item is a static with an initializer, or a struct that has such a member.
fn is_initialized_static(item: &Item) -> bool {
    match item {
        Item::Variable(variable) => variable.has(Modifiers::STATIC) && !variable.initializer_tokens.is_empty(),
        Item::Record(record) => record.items.iter().flatten().any(is_initialized_static),
        _ => false,
    }
}

fn has_disguised_method(record: &Record) -> bool {
    record.items.iter().flatten().any(|item| match item {
        Item::Function(method) => is_inert_callee(method.name),
        Item::Record(inner) => has_disguised_method(inner),
        _ => false,
    })
}

/// The words between each `struct` or `class` and the members or bases. They are read from the tokens, since the parser
/// keeps no trace of the declaration in `typedef struct S T;`.
fn declared_structs(tokens: &[Symbol]) -> Box<[Symbol]> {
    let mut words = Vec::new();
    let mut follows_keyword = false;
    for &token in tokens {
        match token {
            sym::STRUCT | sym::CLASS => follows_keyword = true,
            sym::OPEN_BRACE | sym::COLON | sym::SEMICOLON => follows_keyword = false,
            _ if follows_keyword && token.is_identifier() => words.push(token),
            _ => {}
        }
    }
    words.into()
}

fn is_static_template(items: &[Item], tokens: &[Symbol]) -> bool {
    let may_be_static = match innermost(items) {
        Some(Item::Variable(_)) => true,
        // What was not understood has the shape `template <..> .. name<..> = value`, if it is a partial specialization.
        Some(Item::Opaque(_)) => {
            tokens.windows(2).any(|pair| matches!(pair, [sym::GREATER | sym::SHIFT_RIGHT, sym::ASSIGN]))
        }
        _ => false,
    };
    may_be_static
        && tokens.windows(3).any(|words| matches!(words, [sym::TEMPLATE, sym::LESS, next] if *next != sym::GREATER))
}
