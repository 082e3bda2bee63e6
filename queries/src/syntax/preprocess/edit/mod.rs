//! Compares two versions of a file, to tell which permutations the edit cannot reach.
//!
//! A permutation reads the top level of each of its files, and the branches that it takes. If all of those have the same
//! tokens as before, it preprocesses to the same declarations, though they may have moved. A function that no slice
//! uses may even differ.

mod brackets;
mod dead;
mod shape;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use dead::DeadFunctions;
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use shape::Shape;

use super::outline::{BranchKey, Outline, PieceKind};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::Declaration;
use crate::syntax::lex::{Token, TokenFlags};

/// How two versions of a file differ.
#[derive(Default)]
pub struct Edit {
    /// The functions that only one of them has, in that form.
    functions: Vec<Function>,
    /// The branches in which anything else differs.
    branches: Vec<BranchKey>,
}

struct Function {
    branch: BranchKey,
    tokens: Arc<[Symbol]>,
    /// A large edit is not worth parsing, so this waits until it is asked for.
    parsed: OnceLock<Declaration>,
}

/// One version of a file.
pub(crate) struct Version<'a> {
    pub outline: &'a Outline,
    pub shape: Option<&'a Shape>,
}

type Content = Vec<(Symbol, TokenFlags)>;

impl Edit {
    pub(crate) fn new(old: &Version, new: &Version) -> Self {
        let is_odd = |file: &Outline| {
            file.fault.is_some()
                || file.odd_continuation.is_some()
                || file.is_too_long()
                || !file.source.lone_returns.is_empty()
        };
        let warnings = |file: &Outline| {
            let flaws: Vec<_> = file.flaws.iter().map(|flaw| (flaw.kind, flaw.piece, flaw.arrival)).collect();
            (flaws, file.mistyped_guard.is_some())
        };
        if is_odd(old.outline) || is_odd(new.outline) || warnings(old.outline) != warnings(new.outline) {
            return Self { functions: Vec::new(), branches: vec![BranchKey::TOP_LEVEL] };
        }
        let mut edit = Self::default();
        let before = contents(old.outline, &edit.take_functions(old, new));
        let after = contents(new.outline, &edit.take_functions(new, old));
        // A branch that only the new version has was added by a change in the branch around it.
        edit.branches.extend(before.iter().filter(|(key, tokens)| after.get(key) != Some(tokens)).map(|(key, _)| key));
        edit
    }

    /// Adds the functions that `other` lacks, and returns their tokens' ranges.
    fn take_functions(&mut self, own: &Version, other: &Version) -> Vec<Range<usize>> {
        let (Some(own_shape), Some(other_shape)) = (own.shape, other.shape) else { return Vec::new() };
        let content = |file: &Version, range: &Range<usize>| -> Content {
            file.outline.tokens[range.clone()].iter().map(without_place).collect()
        };
        let shared: FxHashSet<_> =
            other_shape.functions.iter().map(|(branch, range)| (*branch, content(other, range))).collect();
        let mut ranges = Vec::new();
        for (branch, range) in &own_shape.functions {
            if !shared.contains(&(*branch, content(own, range))) {
                let tokens = own.outline.tokens[range.clone()].iter().map(|token| token.symbol).collect();
                self.functions.push(Function { branch: *branch, tokens, parsed: OnceLock::new() });
                ranges.push(range.clone());
            }
        }
        ranges
    }

    /// Whether only comments, blank lines and indentation differ.
    pub fn only_moves_lines(&self) -> bool {
        self.functions.is_empty() && self.branches.is_empty()
    }

    /// The size of the functions that differ, in both their versions.
    pub fn function_tokens(&self) -> usize {
        self.functions.iter().map(|function| function.tokens.len()).sum()
    }

    /// The branches in which anything differs.
    pub fn all_branches(&self) -> Vec<BranchKey> {
        self.functions.iter().map(|function| function.branch).chain(self.branches.iter().copied()).collect()
    }

    /// The branches in which anything but a dead function differs.
    pub(crate) fn live_branches(&self, mut is_dead: impl FnMut(&Declaration) -> bool) -> Vec<BranchKey> {
        let mut branches = self.branches.clone();
        for Function { branch, tokens, parsed } in &self.functions {
            if !is_dead(parsed.get_or_init(|| Declaration::new(tokens.clone()))) {
                branches.push(*branch);
            }
        }
        branches
    }
}

/// The tokens of each branch, without those of the branches inside it. `left_out` is in ascending order.
fn contents(outline: &Outline, left_out: &[Range<usize>]) -> FxHashMap<BranchKey, Content> {
    const SEPARATOR: (Symbol, TokenFlags) = (sym::END, TokenFlags::empty());
    let mut contents = FxHashMap::from_iter([(BranchKey::TOP_LEVEL, Content::new())]);
    let mut left_out = left_out.iter().peekable();
    for (branch, piece) in outline.pieces_by_branch() {
        let content = contents.entry(branch).or_default();
        let before = content.len();
        if piece.kind != PieceKind::Text {
            content.push((sym::HASH, TokenFlags::LINE_START));
        }
        for index in piece.with_name() {
            while left_out.next_if(|range| range.end <= index).is_some() {}
            if !left_out.peek().is_some_and(|range| range.contains(&index)) {
                content.push(without_place(&outline.tokens[index]));
            }
        }
        if content.len() > before {
            content.push(SEPARATOR);
        }
        if let Some(opened) = piece.branch {
            contents.entry(opened).or_default().push(SEPARATOR);
        }
    }
    contents
}

/// The start of a line counts as a blank, on the first line too.
fn without_place(token: &Token) -> (Symbol, TokenFlags) {
    let starts_line = token.flags.contains(TokenFlags::LINE_START);
    (token.symbol, if starts_line { TokenFlags::LINE_START } else { token.flags })
}
