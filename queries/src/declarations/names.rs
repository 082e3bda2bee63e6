//! What slicing needs to know of a declaration: the names that it defines and mentions.

use smallvec::SmallVec;

use crate::parse::{Item, Modifiers, Record, Variable};
use crate::semantic::{ObjectKind, Scalar, is_pure_intrinsic};
use crate::symbol::{Class, Symbol, sym};

#[derive(Debug, Default)]
pub struct Names {
    /// Unqualified, so that one name keeps every overload, specialization and namesake.
    pub defines: SmallVec<[Symbol; 2]>,
    /// Without repeats; those of the head come first.
    mentions: Vec<Symbol>,
    head_mentions: usize,
    pub retention: Retention,
    /// Defines code that runs where nothing looks like a call with effects: an operator, or an intrinsic's namesake.
    pub(crate) hides_calls: bool,
    /// Defines a static with an initializer.
    pub(crate) initializes: bool,
}

bitflags::bitflags! {
    /// Reasons to keep a declaration that nothing live names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Retention: u8 {
        /// `#pragma`, `using`, free operators, and whatever was not understood.
        const DIRECTIVE = 1 << 0;
        /// `$Globals` members, subobjects, and statics whose initializers may have effects.
        const STATE = 1 << 1;
        const RESOURCE = 1 << 2;
        /// Marked `export` or `[shader]`.
        const EXPORTED = 1 << 3;
        /// A function that a library with external linkage exports.
        const LINKABLE = 1 << 4;
    }
}

impl Names {
    pub(super) fn new(items: &[Item], tokens: &[Symbol], head_length: usize) -> Self {
        let mut names = Self::default();
        names.add_items(items, tokens);
        if tokens.iter().any(|token| token.class() == Class::Directive) {
            names.retention |= Retention::DIRECTIVE;
        }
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
                    found.extend(token.unquoted().and_then(|name| name.rsplit("::").next()).map(Symbol::new));
                }
                _ => {}
            }
        }
        found.sort_unstable();
        found.dedup();
        self.mentions.extend(found);
    }

    fn add_items(&mut self, items: &[Item], tokens: &[Symbol]) {
        for item in items {
            match item {
                Item::Namespace(name, inner) if inner.is_empty() => self.defines.push(*name),
                Item::Namespace(_, inner) => self.add_items(inner, tokens),
                Item::Variable(variable) => {
                    self.defines.push(variable.name);
                    self.defines.extend(variable.owner.last().copied());
                    self.retention |= variable_retention(variable, tokens);
                    self.initializes |= variable.has(Modifiers::STATIC) && !variable.initializer_tokens.is_empty();
                }
                Item::Function(function) => {
                    self.defines.push(function.name);
                    // Calls of methods are not mentions, so a definition outside its struct goes with the struct.
                    self.defines.extend(function.owner.last().copied());
                    self.hides_calls |= is_pure_intrinsic(function.name.as_str());
                    let modifiers = function.result.ty.modifiers;
                    if modifiers.contains(Modifiers::EXPORT) || function.attribute("shader").is_some() {
                        self.retention |= Retention::EXPORTED;
                    }
                    if !modifiers.contains(Modifiers::STATIC) {
                        self.retention |= Retention::LINKABLE;
                    }
                    if !function.name.is_identifier() {
                        self.retention |= Retention::DIRECTIVE;
                    }
                }
                Item::Record(record) => {
                    self.defines.push(record.name);
                    self.hides_calls |= has_disguised_method(record);
                }
                Item::Alias(alias) => self.defines.push(alias.variable.name),
                Item::Enum(enumeration) => {
                    self.defines.push(enumeration.name);
                    self.defines.extend(enumeration.members.iter().map(|member| member.name));
                }
                Item::Buffer(buffer) => {
                    let mut members = Self::default();
                    members.add_items(&buffer.items, tokens);
                    self.defines.extend(members.defines);
                    self.retention |= Retention::RESOURCE | (members.retention & Retention::DIRECTIVE);
                    self.hides_calls |= members.hides_calls;
                    self.initializes |= members.initializes;
                    // Its other variables are no members of `$Globals`.
                    for member in &buffer.items {
                        if let Item::Variable(variable) = member
                            && variable.has(Modifiers::STATIC)
                        {
                            self.retention |= variable_retention(variable, tokens);
                        }
                    }
                }
                Item::UsingNamespace(_) | Item::Using(_) | Item::Ignored | Item::Opaque(_) => {
                    self.retention |= Retention::DIRECTIVE;
                }
            }
        }
    }
}

fn has_disguised_method(record: &Record) -> bool {
    record.items.iter().flatten().any(|item| match item {
        Item::Function(method) => !method.name.is_identifier() || is_pure_intrinsic(method.name.as_str()),
        Item::Record(inner) => has_disguised_method(inner),
        _ => false,
    })
}

fn variable_retention(variable: &Variable, tokens: &[Symbol]) -> Retention {
    if variable.ty.modifiers.intersects(Modifiers::STATIC | Modifiers::GROUPSHARED) {
        let initializer = tokens.get(variable.initializer_tokens.clone()).unwrap_or_default();
        return if may_have_effects(initializer) { Retention::STATE } else { Retention::empty() };
    }
    match ObjectKind::from_name(variable.ty.path.name().as_str()) {
        Some(kind) if kind.register_class().is_some() => Retention::RESOURCE,
        _ => Retention::STATE,
    }
}

fn may_have_effects(initializer: &[Symbol]) -> bool {
    let is_pure = |name: &str| Scalar::parse(name).is_some() || is_pure_intrinsic(name) || name == "sizeof";
    (1..=initializer.len()).any(|end| match initializer[..end] {
        [.., sym::INCREMENT | sym::DECREMENT] | [.., sym::GREATER | sym::SHIFT_RIGHT, sym::OPEN_PAREN] => true,
        [.., callee, sym::CLOSE_PAREN, sym::OPEN_PAREN] | [.., callee, sym::OPEN_PAREN] => {
            callee.is_identifier() && !is_pure(callee.as_str())
        }
        [.., last] => crate::parse::assignment(last).is_some(),
        [] => false,
    })
}
