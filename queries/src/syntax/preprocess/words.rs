//! The words of a file as it is written, in all its branches and directives.

use std::ops::Range;

use super::Declarator;
use super::include::HeaderName;
use super::outline::{BranchKey, Outline, Piece, PieceKind};
use crate::base::digest::Digest;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Position, Token, spell};

#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub symbol: Symbol,
    pub at: Position,
    pub role: WordRole,
    /// Whether a `.` stands before it.
    pub is_member: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WordRole {
    Code,
    /// The name after `#define` or `#undef`.
    MacroName,
    /// In the definition of this macro.
    MacroBody(Symbol),
    /// A parameter in the definition of a macro, with the byte at which it is declared.
    MacroParameter(u32),
    /// In any other directive.
    Directive,
}

/// An `#include` whose name is written out.
pub struct Include {
    pub name: String,
    pub is_angled: bool,
    pub bytes: Range<u32>,
    pub branch: BranchKey,
}

impl Word {
    pub fn bytes(&self) -> Range<u32> {
        self.at.offset..self.at.offset + self.symbol.as_str().len() as u32
    }
}

impl Outline {
    /// The indices of the tokens that start in these bytes.
    pub(super) fn token_range(&self, bytes: Range<u32>) -> Range<usize> {
        let index = |offset| self.tokens.partition_point(|token| token.at.offset < offset);
        index(bytes.start)..index(bytes.end.max(bytes.start))
    }

    /// The piece that has the token with this index. None for the `#` and the name of a directive.
    pub(super) fn piece_of(&self, token: usize) -> Option<&Piece> {
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.tokens.end <= token))?;
        piece.tokens.contains(&token).then_some(piece)
    }

    fn word(&self, index: usize) -> Option<Word> {
        let Token { symbol, at, .. } = *self.tokens.get(index).filter(|token| token.symbol.is_identifier())?;
        let piece = self.piece_of(index)?;
        let role = match piece.kind {
            PieceKind::Text => WordRole::Code,
            PieceKind::Define(..) | PieceKind::Undef(_) if index == piece.tokens.start => WordRole::MacroName,
            PieceKind::Define(name, _) => match self.parameters_of(piece).find(|it| it.symbol == symbol) {
                Some(parameter) => WordRole::MacroParameter(parameter.at.offset),
                None => WordRole::MacroBody(name),
            },
            PieceKind::Error | PieceKind::Warning => return None,
            _ => WordRole::Directive,
        };
        let is_member = self.tokens[..index].last().is_some_and(|before| before.symbol == sym::DOT);
        Some(Word { symbol, at, role, is_member })
    }

    fn parameters_of(&self, definition: &Piece) -> impl Iterator<Item = &Token> {
        let list = match &self.tokens[definition.tokens.clone()] {
            [_, open, rest @ ..] if open.symbol == sym::OPEN_PAREN && !open.after_space() => rest,
            _ => &[],
        };
        list.iter().take_while(|token| token.symbol != sym::CLOSE_PAREN)
    }

    /// Those of the macro whose name in its `#define` starts at this byte.
    pub fn macro_parameters(&self, name: u32) -> impl Iterator<Item = Symbol> {
        let list = self.piece_of(self.token_range(0..name).end).into_iter().flat_map(|piece| self.parameters_of(piece));
        list.map(|token| token.symbol).filter(|&symbol| symbol != sym::COMMA)
    }

    /// The tokens in these bytes on one line, without comments.
    pub fn spelling(&self, bytes: Range<u32>) -> String {
        spell(&self.tokens[self.token_range(bytes)])
    }

    /// The words of the conditions that decide whether the wanted branches are taken: their own, those above them in
    /// their conditionals, and those around them.
    pub fn tested_words(&self, is_wanted: impl Fn(BranchKey) -> bool) -> Vec<Symbol> {
        let (mut decides, mut words) = (vec![false; self.branches().len()], Vec::new());
        for (index, branch) in self.branches().iter().enumerate().rev() {
            if decides[index] || is_wanted(branch.key) {
                branch.decided_after.inspect(|&earlier| decides[earlier] = true);
                words.extend(self.words_in(branch.directive.clone()).map(|word| word.symbol));
            }
        }
        words
    }

    /// The comment on the lines just above a declaration, or else the one that ends its line, without its markers.
    pub fn comment_on(&self, declarator: &Declarator) -> String {
        let text = &self.source.text;
        let gap_before = |index: usize| {
            let start = self.tokens[..index].last().map_or(0, |token| token.end() as usize);
            text.get(start..self.tokens.get(index).map_or(text.len(), |token| token.at.offset as usize)).unwrap_or("")
        };
        let first = self.token_range(0..declarator.head.start).end;
        // The gap starts on the line of the token before it, and ends with the declaration's indentation.
        let lines: Vec<&str> = gap_before(first).split('\n').skip(usize::from(first > 0)).collect();
        let above = lines.iter().rev().skip(1).take_while(|line| !line.trim().is_empty()).count();
        let mut comment = lines[lines.len().saturating_sub(above + 1)..].to_vec();
        if above == 0 {
            let mut gaps = (self.token_range(0..declarator.at.offset + 1).end..=self.tokens.len()).map(gap_before);
            comment = Vec::from_iter(gaps.find(|gap| gap.contains('\n')).and_then(|gap| gap.lines().next()));
        }
        let words =
            comment.iter().map(|line| line.trim().trim_end_matches("*/").trim_start_matches(['/', '*', '!']).trim());
        Vec::from_iter(words).join("\n").trim_matches(['\n', '\\']).into()
    }

    /// The word that holds this byte, or ends just before it.
    pub fn word_at(&self, offset: u32) -> Option<Word> {
        let after = self.tokens.partition_point(|token| token.at.offset <= offset);
        let near = (after.saturating_sub(2)..after).rev();
        near.filter_map(|index| self.word(index)).find(|word| offset <= word.bytes().end)
    }

    pub fn words_in(&self, bytes: Range<u32>) -> impl Iterator<Item = Word> {
        self.token_range(bytes).filter_map(|index| self.word(index))
    }

    /// Every place that has this word.
    pub fn places_of(&self, word: Symbol) -> impl Iterator<Item = Word> {
        (0..self.tokens.len()).filter(move |&index| self.tokens[index].symbol == word).filter_map(|it| self.word(it))
    }

    /// Where a string literal holds this word, as `patchconstantfunc("Main")` does.
    pub fn string_with(&self, word: Symbol) -> Option<Position> {
        let has_it = |text: &str| text.split([';', ':', '=', ' ']).any(|part| part == word.as_str());
        let is_string = |&index: &usize| self.tokens[index].symbol.unquoted().is_some_and(has_it);
        let is_code = |&index: &usize| {
            self.piece_of(index).is_some_and(|piece| matches!(piece.kind, PieceKind::Text | PieceKind::Define(..)))
        };
        (0..self.tokens.len()).filter(is_string).find(is_code).map(|index| self.tokens[index].at)
    }

    pub fn includes(&self) -> impl Iterator<Item = Include> {
        let directives = self.pieces_by_branch().filter(|(_, piece)| piece.kind == PieceKind::Include);
        directives.filter_map(|(branch, piece)| {
            let HeaderName { text, angled } = HeaderName::parse(&self.tokens[piece.tokens.clone()])?;
            Some(Include { name: text, is_angled: angled, bytes: self.bytes_of(piece), branch })
        })
    }

    /// While it stays the same, so do the branches that each permutation takes.
    pub fn directives_digest(&self) -> Digest {
        let directives = self.pieces.iter().filter(|piece| piece.kind != PieceKind::Text);
        let tokens = directives.flat_map(|piece| &self.tokens[piece.with_name()]);
        Digest::of(&Vec::from_iter(tokens.map(|token| (token.symbol, token.after_space()))))
    }
}
