//! What slicing needs to know of a declaration: the names that it defines and mentions.

use smallvec::SmallVec;

use super::retention::{self, Retention};
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::builtins::is_pure_intrinsic;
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
    /// Defines an operator, or a function with the name of a pure intrinsic. An expression that looks pure may then run
    /// the user's code.
    pub(crate) hides_calls: bool,
    /// Defines a static with an initializer.
    pub(crate) initializes: bool,
    /// Is the empty copy that stands for the opening of a namespace.
    pub(crate) opens_namespace: bool,
}

impl Names {
    pub(super) fn new(items: &[Item], tokens: &[Symbol], head_length: usize) -> Self {
        let mut names = Self { retention: retention::of_declaration(items, tokens, head_length), ..Self::default() };
        names.opens_namespace = matches!(items, [Item::Namespace(..)]) && innermost(items).is_none();
        names.add_items(items);
        names.add_mentions(&tokens[..head_length]);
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
        let mut found = Vec::with_capacity(tokens.len() / 2);
        for (index, &token) in tokens.iter().enumerate() {
            let before = |distance| index.checked_sub(distance).map_or(sym::END, |index| tokens[index]);
            match token.class() {
                // A member is found through its struct, which is kept whole.
                Class::Identifier if before(1) != sym::DOT || tokens.get(index + 1) == Some(&sym::SCOPE) => {
                    found.push(token)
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
                }
                Item::Function(function) => {
                    self.defines.push(function.name);
                    // Calls of methods are not mentions, so a definition outside its struct goes with the struct.
                    self.defines.extend(function.owner.last().copied());
                    self.hides_calls |= is_pure_intrinsic(function.name.as_str());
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
                Item::UsingNamespace(_) | Item::Using(_) | Item::Ignored | Item::Opaque(_) => {}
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
        Item::Function(method) => !method.name.is_identifier() || is_pure_intrinsic(method.name.as_str()),
        Item::Record(inner) => has_disguised_method(inner),
        _ => false,
    })
}
