//! Tells, without preprocessing, that a function definition can change nothing in any permutation of a shader.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Shape;
use super::brackets::is_balanced;
use super::shape::TYPE_KEYWORDS;
use crate::base::options::Options;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::is_builtin;
use crate::syntax::declarations::{Declaration, Names, Retention};
use crate::syntax::parse::Item;
use crate::syntax::pool::Pool;
use crate::syntax::preprocess::macros::{Macro, MacroForm, MacroId, MacroOrigin, PartKind};
use crate::syntax::preprocess::{Dialect, Setup, fxc};

/// Tokens in a macro's body, and in its arguments. Even with a macro for each of those, an expansion stays far below its
/// limit.
const LONGEST_PLAIN_MACRO: usize = 64;

pub(crate) struct DeadFunctions<'a> {
    setup: &'a Setup,
    options: &'a Options,
    files: Vec<&'a Shape>,
    /// Each definition that any file or the command line gives a macro.
    macros: FxHashMap<Symbol, Vec<&'a Macro>>,
    used: &'a FxHashSet<Symbol>,
}

impl<'a> DeadFunctions<'a> {
    /// `files` are all that the shader reads, and `used` has every name that any of its slices mentions. None if no
    /// function is sure to be dead.
    pub fn new(
        setup: &'a Setup,
        options: &'a Options,
        files: Vec<&'a Shape>,
        used: &'a FxHashSet<Symbol>,
        pool: &'a Pool,
    ) -> Option<Self> {
        let mut given = command_line_macros(setup).filter_map(|(_, id)| pool.definition(id));
        let has_shape = given.all(|definition| is_balanced(definition.own_tokens()));
        let in_files = files.iter().flat_map(|file| &file.macros).copied();
        let mut macros: FxHashMap<Symbol, Vec<&Macro>> = FxHashMap::default();
        for (name, id) in in_files.chain(command_line_macros(setup)) {
            macros.entry(name).or_default().extend(pool.definition(id));
        }
        let dead = Self { setup, options, files, macros, used };
        // A library may export any function, and any function may instantiate a static template.
        let may_keep_any = options.is_library() || used.contains(&Names::STATIC_TEMPLATE);
        (has_shape && !may_keep_any && !dead.may_mistake_braces()).then_some(dead)
    }

    /// Whether a macro could make a struct or an initializer of what looks like a function, a buffer or a namespace.
    fn may_mistake_braces(&self) -> bool {
        let head_words = self.files.iter().flat_map(|file| &file.head_words).copied();
        let mut seen: FxHashSet<Symbol> = head_words.filter(|word| self.macros.contains_key(word)).collect();
        let mut pending = Vec::from_iter(seen.iter().copied());
        while let Some(word) = pending.pop() {
            for token in self.definitions(word).flat_map(Macro::own_tokens) {
                if token == sym::ASSIGN || TYPE_KEYWORDS.contains(&token) {
                    return true;
                }
                if token.is_identifier() && seen.insert(token) {
                    pending.push(token);
                }
            }
        }
        false
    }

    /// `declaration` is as the file has it, with no macro expanded.
    pub fn contains(&self, declaration: &Declaration) -> bool {
        let [Item::Function(function)] = declaration.items.as_slice() else { return false };
        let (head, body) = declaration.tokens.split_at(declaration.head_length);
        let only_libraries_keep = Retention::LINKABLE | Retention::EXPORTED;
        function.owner.is_empty()
            && !self.may_be_used(function.name)
            && only_libraries_keep.contains(declaration.names.retention)
            && !head.iter().any(|&token| self.may_be_macro(token))
            && if self.setup.dialect == Dialect::Fxc {
                declaration.tokens.iter().all(|&token| fxc::is_plain(token) && !self.may_be_macro(token))
            } else {
                (0..body.len()).all(|index| self.expands_plainly(body[index], &body[index + 1..]))
            }
    }

    /// The most that the tokens of a function count toward the limit, if [`Self::contains`] holds for it. An argument
    /// counts when it is read, when it is expanded, and wherever the body has it.
    pub fn most_cost(&self, tokens: &[Symbol]) -> usize {
        let expansion = |definition: &Macro, rest: &[Symbol]| {
            let given = arguments(rest).filter(|_| definition.form != MacroForm::Object);
            let given = given.map_or(0, |(_, tokens)| self.most_cost(tokens));
            2 * definition.own_tokens().map(Symbol::cost).sum::<usize>() + (2 + definition.body.len()) * given
        };
        let cost = |(index, token): (usize, &Symbol)| {
            let expansions = self.definitions(*token).map(|definition| expansion(definition, &tokens[index + 1..]));
            token.cost() + expansions.max().unwrap_or(0)
        };
        tokens.iter().enumerate().map(cost).sum()
    }

    /// Whether a static stays in a slice can depend on what its initializer names, even while the static is dead.
    fn may_be_used(&self, name: Symbol) -> bool {
        self.used.contains(&name)
            || is_builtin(name)
            || self.options.entry.split("::").any(|part| part == name.as_str())
            || self.files.iter().any(|file| file.other_words.contains(&name))
    }

    fn definitions(&self, name: Symbol) -> impl Iterator<Item = &Macro> {
        self.macros.get(&name).into_iter().flatten().copied()
    }

    fn may_be_macro(&self, token: Symbol) -> bool {
        token.is_identifier() && self.definitions(token).next().is_some()
    }

    /// Whether a token is no macro, or one whose expansion cannot fail, run away, read an axis or have an effect.
    fn expands_plainly(&self, token: Symbol, rest: &[Symbol]) -> bool {
        let takes_arguments = |&word: &Symbol| self.definitions(word).any(|each| each.form != MacroForm::Object);
        let is_plain = |definition: &Macro| {
            let is_called_right = match definition.form {
                MacroForm::Object => true,
                MacroForm::Function { parameters, variadic: false } => {
                    arguments(rest).is_some_and(|(count, tokens)| {
                        count == parameters
                            && tokens.len() <= LONGEST_PLAIN_MACRO
                            && !tokens.iter().any(takes_arguments)
                    })
                }
                _ => false,
            };
            is_called_right
                && definition.body.len() <= LONGEST_PLAIN_MACRO
                && definition.origin == MacroOrigin::Text
                && !definition.body.iter().any(|part| part.pasted || matches!(part.kind, PartKind::Stringified(_)))
                && !definition.own_tokens().any(|word| self.may_be_macro(word))
        };
        !token.is_identifier() || self.definitions(token).all(is_plain)
    }
}

/// With the compiler's own, and each value of each axis.
fn command_line_macros(setup: &Setup) -> impl Iterator<Item = (Symbol, MacroId)> {
    setup.macros.iter().chain(setup.axes.iter().flatten()).copied()
}

/// The number of arguments that `tokens` start with, and what is between their parentheses.
fn arguments(tokens: &[Symbol]) -> Option<(usize, &[Symbol])> {
    let inside = tokens.strip_prefix(&[sym::OPEN_PAREN])?;
    let (mut depth, mut commas) = (0, 0);
    for (index, &token) in inside.iter().enumerate() {
        match token {
            sym::OPEN_PAREN => depth += 1,
            sym::CLOSE_PAREN if depth > 0 => depth -= 1,
            sym::CLOSE_PAREN => return Some((if index == 0 { 0 } else { commas + 1 }, &inside[..index])),
            sym::COMMA if depth == 0 => commas += 1,
            _ => {}
        }
    }
    None
}
