//! Searches all branches of a file, taken or not.

use std::ops::Range;

use super::outline::{BranchKey, Outline, Piece, PieceKind};
use crate::base::symbol::Symbol;
use crate::syntax::lex::{Position, Token};

/// One branch of a conditional.
#[derive(Debug)]
pub struct Branch {
    /// Its `#if`, `#elif` or `#else`.
    pub at: Position,
    /// From there to the name of the directive that ends it.
    pub bytes: Range<u32>,
    pub key: BranchKey,
    /// The branch that its conditional is in.
    pub outer: BranchKey,
    /// The index of the branch that is decided just before it: the one above it in its conditional, or else the one
    /// around it.
    pub(super) decided_after: Option<usize>,
    /// The bytes of its directive, from the `#` to the last token.
    pub directive: Range<u32>,
    pub is_include_guard: bool,
    /// Whether it, or an earlier branch of its conditional, tests a macro that a compiler defines.
    pub depends_on_compiler: bool,
}

impl Outline {
    /// All of them, in the order of the source. One that is never closed reaches to the end of the file.
    pub fn branches(&self) -> &[Branch] {
        self.branches.get_or_init(|| {
            let mut branches: Vec<Branch> = Vec::new();
            // For each open conditional, the index of its latest branch.
            let mut open: Vec<usize> = Vec::new();
            for (index, (outer, piece)) in self.pieces_by_branch().enumerate() {
                let (mut depends_on_compiler, decided_after) = (false, open.last().copied());
                if matches!(piece.kind, PieceKind::Elif | PieceKind::Else | PieceKind::Endif)
                    && let Some(earlier) = open.pop()
                {
                    branches[earlier].bytes.end = piece.at.offset;
                    depends_on_compiler = branches[earlier].depends_on_compiler;
                }
                let Some(key) = piece.branch else { continue };
                depends_on_compiler |= self.words_of(piece).any(|word| word.symbol.as_str().starts_with("__"));
                open.push(branches.len());
                branches.push(Branch {
                    at: piece.at,
                    bytes: piece.at.offset..self.source.text.len() as u32 + 1,
                    key,
                    outer,
                    decided_after,
                    directive: self.bytes_of(piece),
                    is_include_guard: self.is_include_guard(index),
                    depends_on_compiler,
                });
            }
            branches
        })
    }

    /// The branches that hold a byte, outermost first. A directive is not in the branch that it opens.
    pub fn branches_around(&self, offset: u32) -> impl Iterator<Item = &Branch> {
        let earlier = self.branches().iter().take_while(move |branch| branch.at.offset < offset);
        earlier.filter(move |branch| branch.directive.end < offset && offset < branch.bytes.end)
    }

    /// The innermost branch that holds a byte.
    pub fn branch_at(&self, offset: u32) -> BranchKey {
        self.branches_around(offset).last().map_or(BranchKey::TOP_LEVEL, |branch| branch.key)
    }

    /// The innermost branch that holds a line, counted from 1.
    pub fn branch_of_line(&self, line: u32) -> BranchKey {
        let earlier = self.pieces_by_branch().take_while(|(_, piece)| self.line_at(piece.at.offset).0 < line);
        earlier.last().map_or(BranchKey::TOP_LEVEL, |(branch, _)| branch)
    }

    fn is_include_guard(&self, index: usize) -> bool {
        let head = &self.pieces[index];
        let is_tested = |name| self.words_of(head).any(|word| word.symbol == name);
        let defines_it = self.pieces.get(index + 1).is_some_and(|next| match next.kind {
            PieceKind::Define(name, _) => is_tested(name),
            _ => false,
        });
        defines_it && head.next + 1 == self.pieces.len()
    }

    fn words_of(&self, piece: &Piece) -> impl Iterator<Item = &Token> {
        self.tokens[piece.tokens.clone()].iter().filter(|token| token.symbol.is_identifier())
    }

    /// The `#include`s that name a file with this base name.
    pub fn includes_of(&self, base_name: &str) -> impl Iterator<Item = Position> {
        let names_it = move |token: &Token| {
            let path = token.symbol.as_str().trim_matches(['"', '<', '>']);
            path.rsplit(['/', '\\']).next().is_some_and(|last| last.eq_ignore_ascii_case(base_name))
        };
        let includes = self.pieces.iter().filter(|piece| piece.kind == PieceKind::Include);
        includes.filter(move |piece| self.tokens[piece.tokens.clone()].iter().any(names_it)).map(|piece| piece.at)
    }

    /// The name in each `#define` of this macro.
    pub fn definitions_of(&self, name: Symbol) -> impl Iterator<Item = Position> {
        let defines_it = move |piece: &&Piece| matches!(piece.kind, PieceKind::Define(defined, _) if defined == name);
        self.pieces.iter().filter(defines_it).map(|piece| self.tokens[piece.tokens.start].at)
    }

    /// The names in `#define` and `#undef`.
    pub fn macro_names(&self) -> impl Iterator<Item = Symbol> {
        self.pieces.iter().filter_map(|piece| match piece.kind {
            PieceKind::Define(name, _) | PieceKind::Undef(name) => Some(name),
            _ => None,
        })
    }
}
