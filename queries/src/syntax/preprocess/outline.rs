//! A file cut into directives and runs of text, once, so that a permutation skips a dead branch in one step.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::branches::Branch;
use super::declarators::Declarators;
use super::flaws::{self, Flaw};
use super::macros::{Macro, MacroId};
use super::runaway::Runaways;
use crate::base::limits;
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::lex::{Position, Source, Token, TokenFlags, lex};
use crate::syntax::pool::Pool;

#[derive(Debug)]
pub struct Outline {
    pub source: Arc<Source>,
    pub(super) tokens: Vec<Token>,
    pub(super) pieces: Vec<Piece>,
    /// A fault that no permutation can skip, such as a missing `#endif`.
    pub(super) fault: Option<(Position, &'static str)>,
    /// Where a backslash continues a line in a way that FXC reads differently.
    pub(super) odd_continuation: Option<Position>,
    pub(super) flaws: Vec<Flaw>,
    pub(super) mistyped_guard: Option<[Token; 2]>,
    /// The note that holds the paths under which the file has had its `#pragma once`.
    pub(super) once: Symbol,
    pub(super) runaways: Runaways,
    /// These are built when first needed: most files have no finding and no `__LINE__`, and are in no editor.
    line_ends: OnceLock<Vec<u32>>,
    pub(super) branches: OnceLock<Vec<Branch>>,
    declarators: OnceLock<Declarators>,
}

/// A hash of a branch's file and of the conditions that lead to it, so that it stays the same when the branch is edited
/// or moved. Conditionals that are written alike side by side are told apart by their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct BranchKey(pub u64);

impl BranchKey {
    /// What is outside all conditionals of a file.
    pub const TOP_LEVEL: Self = Self(0);
}

#[derive(Debug)]
pub(super) struct Piece {
    pub kind: PieceKind,
    /// The text, or what follows a directive's name.
    pub tokens: Range<usize>,
    pub at: Position,
    /// What reading it counts toward the limit on tokens.
    pub cost: usize,
    /// In a conditional, the piece of the following `#elif`, `#else` or `#endif`.
    pub next: usize,
    /// The branch that it opens.
    pub branch: Option<BranchKey>,
    /// For text, what it has expanded to so far.
    pub variants: OnceLock<Box<super::reuse::Variants>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum PieceKind {
    Text,
    Define(Symbol, MacroId),
    Undef(Symbol),
    If,
    IfDefined(bool),
    Elif,
    Else,
    Endif,
    Include,
    Pragma,
    Line,
    Error,
    Warning,
    Invalid(&'static str),
}

impl Piece {
    /// Its tokens, and for a directive the one before them, which tells its kind.
    pub fn with_name(&self) -> Range<usize> {
        self.tokens.start - usize::from(self.kind != PieceKind::Text)..self.tokens.end
    }
}

impl PartialEq for Outline {
    fn eq(&self, other: &Self) -> bool {
        self.source.digest == other.source.digest
    }
}

impl Outline {
    pub fn new(source: Arc<Source>, pool: &Pool) -> Self {
        let lexed = lex(source.path, &source.text);
        // A file that the lexer gave up on is refused when it is entered.
        let is_whole = lexed.tokens.len() <= limits::TOKENS;
        let mut pieces = if is_whole { cut(&lexed.tokens, pool) } else { Vec::new() };
        let comment = lexed.unterminated_comment.map(|at| (at, "this comment is never closed with `*/`"));
        let fault = comment.or(link_conditionals(&mut pieces).err());
        assign_branch_keys(&mut pieces, &lexed.tokens, source.path);
        Self {
            once: Symbol::new(&format!("<once>{}", source.path)),
            odd_continuation: super::fxc::odd_continuation(&source.text)
                .map(|offset| Position { file: source.path, offset: offset as u32 }),
            flaws: flaws::find(&source.text, &lexed, &pieces),
            mistyped_guard: flaws::mistyped_guard(&lexed.tokens, &pieces),
            source,
            tokens: lexed.tokens,
            pieces,
            fault,
            runaways: Runaways::new(),
            line_ends: OnceLock::new(),
            branches: OnceLock::new(),
            declarators: OnceLock::new(),
        }
    }

    pub fn declarators(&self) -> &Declarators {
        self.declarators.get_or_init(|| Declarators::of(self))
    }

    /// For a directive, from its `#` to the end of its last token.
    pub(super) fn bytes_of(&self, piece: &Piece) -> Range<u32> {
        let first = piece.with_name().start.saturating_sub(usize::from(piece.kind != PieceKind::Text));
        self.tokens[first].at.offset..self.tokens[piece.tokens.end - 1].end()
    }

    pub(super) fn is_too_long(&self) -> bool {
        self.tokens.len() > limits::TOKENS
    }

    /// Each piece, with the innermost branch that it is in. A conditional's own directives are in the branch around it.
    pub(super) fn pieces_by_branch(&self) -> impl Iterator<Item = (BranchKey, &Piece)> {
        let mut open = Vec::new();
        self.pieces.iter().map(move |piece| {
            if matches!(piece.kind, PieceKind::Elif | PieceKind::Else | PieceKind::Endif) {
                open.pop();
            }
            let around = open.last().copied().unwrap_or(BranchKey::TOP_LEVEL);
            open.extend(piece.branch);
            (around, piece)
        })
    }

    /// The line that holds a byte, counted from 0, and the byte at which it starts.
    pub fn line_at(&self, offset: u32) -> (u32, usize) {
        let ends =
            self.line_ends.get_or_init(|| self.source.text.match_indices('\n').map(|(end, _)| end as u32).collect());
        let line = ends.partition_point(|&end| end < offset);
        (line as u32, ends[..line].last().map_or(0, |&end| end as usize + 1))
    }
}

fn cut(tokens: &[Token], pool: &Pool) -> Vec<Piece> {
    let starts_line = |token: &Token| token.flags.contains(TokenFlags::LINE_START);
    let starts_directive = |token: &Token| token.symbol == sym::HASH && starts_line(token);
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let [first, rest @ ..] = &tokens[start..] {
        let is_directive = starts_directive(first);
        let length =
            rest.iter().position(|token| if is_directive { starts_line(token) } else { starts_directive(token) });
        let end = start + 1 + length.unwrap_or(rest.len());
        let piece = |kind, range: Range<usize>, at| {
            let cost = 1 + super::budget::cost(&tokens[range.clone()]);
            Piece { kind, tokens: range, at, cost, next: 0, branch: None, variants: OnceLock::new() }
        };
        pieces.extend(match &tokens[start + 1..end] {
            _ if !is_directive => Some(piece(PieceKind::Text, start..end, first.at)),
            [] => None,
            [line, ..] if line.symbol.class() == Class::Number => Some(piece(PieceKind::Line, start + 1..end, line.at)),
            [name, rest @ ..] => Some(piece(directive(name.symbol, rest, pool), start + 2..end, name.at)),
        });
        start = end;
    }
    pieces
}

fn directive(name: Symbol, rest: &[Token], pool: &Pool) -> PieceKind {
    match name.as_str() {
        "define" => match Macro::parse(rest) {
            Ok((name, definition)) => PieceKind::Define(name, pool.intern_macro(definition)),
            Err(problem) => PieceKind::Invalid(problem),
        },
        "undef" => match rest.first() {
            Some(name) if name.symbol.is_identifier() => PieceKind::Undef(name.symbol),
            _ => PieceKind::Invalid("`#undef` needs a macro name"),
        },
        "if" => PieceKind::If,
        "ifdef" => PieceKind::IfDefined(true),
        "ifndef" => PieceKind::IfDefined(false),
        "elif" => PieceKind::Elif,
        "else" => PieceKind::Else,
        "endif" => PieceKind::Endif,
        "include" => PieceKind::Include,
        "pragma" => PieceKind::Pragma,
        "line" => PieceKind::Line,
        "error" => PieceKind::Error,
        "warning" => PieceKind::Warning,
        _ => PieceKind::Invalid("DXC has no such preprocessor directive"),
    }
}

fn link_conditionals(pieces: &mut [Piece]) -> Result<(), (Position, &'static str)> {
    // For each open conditional, its first piece and its latest branch.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for index in 0..pieces.len() {
        let Piece { kind, at, .. } = pieces[index];
        match kind {
            PieceKind::If | PieceKind::IfDefined(_) => open.push((index, index)),
            PieceKind::Elif | PieceKind::Else | PieceKind::Endif => {
                let (first, branch) = open.pop().ok_or((at, "this directive has no `#if` before it"))?;
                pieces[branch].next = index;
                if kind != PieceKind::Endif {
                    if pieces[branch].kind == PieceKind::Else {
                        return Err((at, "only `#endif` may follow `#else`"));
                    }
                    open.push((first, index));
                }
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |(first, _)| Err((pieces[first].at, "this conditional has no `#endif`")))
}

fn assign_branch_keys(pieces: &mut [Piece], tokens: &[Token], path: Symbol) {
    // Keys are stored, so only spellings go into them.
    let hash = |earlier: u64, word: Symbol| FxBuildHasher.hash_one((earlier, word.as_str()));
    // For each open conditional, the key of its latest branch.
    let mut open: Vec<u64> = Vec::new();
    let mut repeats: FxHashMap<u64, u32> = FxHashMap::default();
    for piece in pieces {
        let earlier = match piece.kind {
            PieceKind::If | PieceKind::IfDefined(_) => open.last().copied().unwrap_or_else(|| hash(0, path)),
            PieceKind::Elif | PieceKind::Else | PieceKind::Endif => open.pop().unwrap_or_default(),
            _ => continue,
        };
        if piece.kind != PieceKind::Endif {
            let key = tokens[piece.with_name()].iter().map(|token| token.symbol).fold(earlier, hash);
            let key = FxBuildHasher.hash_one((key, *repeats.entry(key).and_modify(|count| *count += 1).or_default()));
            piece.branch = Some(BranchKey(key));
            open.push(key);
        }
    }
}
