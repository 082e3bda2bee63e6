//! Cuts a program down to one declaration of data and all that it names, with no function left in any of them.
//!
//! So the text stays the same whatever is done to a function or a method.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Excerpt, Program, render};
use crate::base::diagnostic::Anchor;
use crate::base::digest::Digest;
use crate::base::options::{Options, Switches};
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::declarations::{Declaration, DeclarationId, Retention};
use crate::syntax::parse::{Annotation, Function, Item, Modifiers, Variable, innermost};
use crate::syntax::pool::Pool;

/// A program's declarations, ready to be sliced many times.
pub struct DataDeclarations {
    candidates: Vec<Candidate>,
    /// The indices of the candidates that define each name.
    definitions: FxHashMap<Symbol, Vec<usize>>,
    /// The index of each candidate, by the name that its anchors have for it.
    by_anchor: FxHashMap<u64, usize>,
}

/// Declarations in source order.
#[derive(Debug)]
pub struct DataSlice {
    declarations: Vec<DeclarationId>,
    /// Of its tokens, without those of its functions.
    pub digest: Digest,
    /// Whether a register in it holds for one stage only, as `register(ps, c4)` does.
    pub names_stage: bool,
}

struct Candidate {
    id: DeclarationId,
    digest: Digest,
    mentions: Vec<Symbol>,
    /// Whether it can change how the others are read, as a `#pragma` can.
    is_directive: bool,
    /// Whether it may add to `$Globals`.
    has_uniform: bool,
    names_stage: bool,
}

impl DataDeclarations {
    pub fn new(program: &Program, pool: &Pool) -> Self {
        let mut all =
            Self { candidates: Vec::new(), definitions: FxHashMap::default(), by_anchor: FxHashMap::default() };
        for &id in &program.declarations {
            let declaration = pool.declaration(id);
            let is_function = matches!(innermost(&declaration.items), Some(Item::Function(_)));
            if declaration.is_macro_definition() || (is_function && declaration.matrix_pragmas.is_empty()) {
                continue;
            }
            let index = all.candidates.len();
            for &name in &declaration.names.defines {
                all.definitions.entry(name).or_default().push(index);
            }
            all.by_anchor.insert(declaration.anchor(0).declaration, index);
            all.candidates.push(Candidate::new(id, declaration, &program.options));
        }
        all
    }

    /// The declaration that holds `root`, and if they are asked for, all that may add to `$Globals`.
    pub fn slice(&self, root: Anchor, with_uniforms: bool) -> DataSlice {
        let is_root = |candidate: &Candidate| candidate.is_directive || (with_uniforms && candidate.has_uniform);
        let mut pending: Vec<usize> =
            (0..self.candidates.len()).filter(|&index| is_root(&self.candidates[index])).collect();
        pending.extend(self.by_anchor.get(&root.declaration));
        let mut is_kept = vec![false; self.candidates.len()];
        let mut followed = FxHashSet::default();
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_kept[index], true) {
                continue;
            }
            for &name in self.candidates[index].mentions.iter().filter(|&&name| followed.insert(name)) {
                pending.extend(self.definitions.get(&name).into_iter().flatten());
            }
        }
        let kept: Vec<&Candidate> = self
            .candidates
            .iter()
            .zip(is_kept)
            .filter_map(|(candidate, is_kept)| is_kept.then_some(candidate))
            .collect();
        DataSlice {
            declarations: kept.iter().map(|candidate| candidate.id).collect(),
            digest: Digest::of(&Vec::from_iter(kept.iter().map(|candidate| candidate.digest))),
            names_stage: kept.iter().any(|candidate| candidate.names_stage),
        }
    }
}

impl DataSlice {
    pub fn render(&self, pool: &Pool) -> String {
        let mut text = String::new();
        for &id in &self.declarations {
            let roles = Roles::of(pool.declaration(id));
            text += &render(&[Excerpt::whole(id, pool)], |anchor| roles.is_omitted(anchor.token as usize), pool).text;
        }
        text
    }
}

impl Candidate {
    fn new(id: DeclarationId, declaration: &Declaration, options: &Options) -> Self {
        let roles = Roles::of(declaration);
        let mut spellings = Vec::new();
        let mut mentions = Vec::new();
        let mut has_directive = false;
        for (&token, &role) in declaration.tokens.iter().zip(&roles.by_token) {
            if role != Role::Omitted {
                spellings.push(token.as_str());
                has_directive |= token.class() == Class::Directive;
            }
            if role == Role::Kept && token.is_identifier() {
                mentions.push(token);
            }
        }
        let retention = declaration.names.retention;
        // Under FXC an array of resources starts a row of `$Globals`.
        let moves_globals = |variable: &Variable| {
            retention.contains(Retention::ALWAYS) || (options.has(Switches::DXBC) && !variable.dimensions.is_empty())
        };
        let is_data = matches!(innermost(&declaration.items), Some(Item::Record(_) | Item::Buffer(_)));
        Self {
            id,
            digest: Digest::of(&spellings),
            mentions,
            // A struct counts as a directive even if its only pragma is in a method.
            is_directive: has_directive || (!is_data && retention.contains(Retention::DIRECTIVE)),
            has_uniform: has_global(&declaration.items, &moves_globals),
            names_stage: roles.names_stage,
        }
    }
}

/// Whether one of these items is a variable that the host gives a value, and that passes the test.
fn has_global(items: &[Item], test: &dyn Fn(&Variable) -> bool) -> bool {
    items.iter().any(|item| match item {
        Item::Namespace(_, inner) => has_global(inner, test),
        Item::Variable(variable) => !variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED) && test(variable),
        _ => false,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Kept,
    /// The name that a variable or a member is given. It mentions no other declaration.
    DeclaredName,
    Omitted,
}

/// What becomes of each token of a declaration.
struct Roles {
    by_token: Vec<Role>,
    names_stage: bool,
}

impl Roles {
    fn of(declaration: &Declaration) -> Self {
        let mut roles = Self { by_token: vec![Role::Kept; declaration.tokens.len()], names_stage: false };
        roles.add_items(&declaration.items, &declaration.tokens);
        // This pragma holds after the function that it is in.
        for pragma in &declaration.matrix_pragmas {
            roles.assign(pragma.token as usize..pragma.token as usize + 1, Role::Kept);
        }
        roles
    }

    fn is_omitted(&self, token: usize) -> bool {
        self.by_token.get(token) == Some(&Role::Omitted)
    }

    fn assign(&mut self, tokens: Range<usize>, role: Role) {
        self.by_token.get_mut(tokens).unwrap_or_default().fill(role);
    }

    fn add_items(&mut self, items: &[Item], tokens: &[Symbol]) {
        for item in items {
            match item {
                Item::Namespace(_, inner) => self.add_items(inner, tokens),
                Item::Buffer(buffer) => self.add_items(&buffer.items, tokens),
                Item::Record(record) => self.add_items(record.items.as_deref().unwrap_or_default(), tokens),
                Item::Function(function) => self.assign(definition_tokens(function, tokens), Role::Omitted),
                Item::Variable(variable) => {
                    self.assign(variable.at as usize..variable.at as usize + 1, Role::DeclaredName);
                    self.names_stage |= names_stage(variable);
                }
                _ => {}
            }
        }
    }
}

fn names_stage(variable: &Variable) -> bool {
    variable.annotations.iter().any(|annotation| match annotation {
        // The parser takes a stage that only FXC knows, such as `hs`, for a misspelling.
        Annotation::Register(register) => register.profile.is_some() || register.misspelled.is_some(),
        _ => false,
    })
}

/// From the end of what stands before a function to the end of its body. A prototype is left where it is.
fn definition_tokens(function: &Function, tokens: &[Symbol]) -> Range<usize> {
    let Some(body) = &function.body else { return 0..0 };
    let before = tokens.get(..function.at as usize).unwrap_or_default();
    let ends_item = |token: &Symbol| matches!(*token, sym::SEMICOLON | sym::OPEN_BRACE | sym::CLOSE_BRACE);
    let start = before.iter().rposition(ends_item).map_or(0, |end| end + 1);
    let has_semicolon = tokens.get(body.end) == Some(&sym::SEMICOLON);
    start..body.end + usize::from(has_semicolon)
}
