//! Reads a file up to an editor's cursor, whatever state the text after it is in.

use std::ops::Range;

use super::macros::{MacroForm, MacroOrigin};
use super::outline::{BranchKey, Outline, PieceKind};
use super::{Branch, Files, Preprocessor, Setup, Unit};
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::declarations::operand_start;
use crate::syntax::lex::{Position, Source, Token, spell};
use crate::syntax::parse::bracket_step;
use crate::syntax::pool::Pool;

/// How far back the statement at a cursor is read. This is a guess.
const LONGEST_STATEMENT: usize = 2048;

/// No preprocessor has this directive, so each stops at it.
const STOP: &str = "\n#kiln_stop\n";

/// A macro as it is defined at a cursor.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MacroValue {
    /// The name in each `#define` that the permutation reads and that may have given it this value.
    pub definitions: Vec<Position>,
    /// None if it takes arguments, or cannot be expanded.
    pub expansion: Option<String>,
    pub takes_arguments: bool,
    pub is_predefined: bool,
}

/// A call whose parentheses hold a cursor.
pub struct OpenCall {
    pub callee: Token,
    /// The index of the argument at the cursor.
    pub argument: u32,
    /// The byte of its `(`.
    parenthesis: u32,
}

impl Outline {
    /// The directive on whose line this byte is, from its `#` to its last token.
    pub fn directive_at(&self, offset: u32) -> Option<Range<u32>> {
        let last = self.token_range(0..offset + 1).end.checked_sub(1)?;
        // The `#` and the name of a directive come just before its piece.
        let piece = self.pieces.get(self.pieces.partition_point(|piece| piece.tokens.end <= last))?;
        let bytes = self.bytes_of(piece);
        let is_on_line = offset <= bytes.end || self.line_at(offset).0 == self.line_at(bytes.end).0;
        (piece.kind != PieceKind::Text && bytes.start <= offset && is_on_line).then_some(bytes)
    }

    pub fn is_in_comment_or_string(&self, offset: u32) -> bool {
        let last = self.tokens[self.token_range(0..offset)].last();
        let end = last.map_or(0, |token| token.end());
        if let Some(quoted) = last.filter(|token| token.symbol.class() == Class::Quoted) {
            let text = quoted.symbol.as_str();
            let is_closed = text.len() > 1 && text.ends_with(['"', '\'']);
            if offset < end || (offset == end && !is_closed) {
                return true;
            }
        }
        let mut gap = self.source.text.get(end as usize..offset as usize).unwrap_or_default();
        while let Some(slash) = gap.find('/') {
            let closer = if gap[slash..].starts_with("/*") { "*/" } else { "\n" };
            match gap.get(slash + 2..).and_then(|inside| inside.split_once(closer)) {
                Some((_, rest)) => gap = rest,
                None => return true,
            }
        }
        false
    }

    /// Whether a number ends at this byte or holds it, as `1.` does.
    pub fn is_in_number(&self, offset: u32) -> bool {
        let last = self.tokens[self.token_range(0..offset)].last();
        last.is_some_and(|token| token.symbol.class() == Class::Number && offset <= token.end())
    }

    /// The tokens of the statement that goes on at this byte, without those of directives.
    fn statement_before(&self, offset: u32) -> Vec<Token> {
        let is_code = |&index: &usize| self.piece_of(index).is_some_and(|piece| piece.kind == PieceKind::Text);
        let earlier = self.token_range(0..offset).rev().take(LONGEST_STATEMENT).filter(is_code);
        let goes_on = |token: &Token| !matches!(token.symbol, sym::SEMICOLON | sym::OPEN_BRACE | sym::CLOSE_BRACE);
        let mut tokens: Vec<Token> = earlier.map(|index| self.tokens[index]).take_while(goes_on).collect();
        tokens.reverse();
        tokens
    }

    /// Where the operand starts that a word at this byte would end: in `a + b[i].c`, the `b` for the `c`.
    pub fn operand_start(&self, offset: u32) -> u32 {
        let tokens = self.statement_before(offset);
        let symbols: Vec<Symbol> = tokens.iter().map(|token| token.symbol).collect();
        tokens.get(operand_start(&symbols, symbols.len())).map_or(offset, |token| token.at.offset)
    }

    /// The end of the arguments that follow a word at this byte. None if none do.
    pub fn arguments_end(&self, offset: u32) -> Option<u32> {
        let after = self.tokens.get(self.token_range(0..offset + 1).end..)?;
        after.first().filter(|open| open.symbol == sym::OPEN_PAREN)?;
        let mut depth = 0;
        let closes = |token: &&Token| {
            depth += bracket_step(token.symbol);
            depth <= 0
        };
        after.iter().take(LONGEST_STATEMENT).find(closes).map(|token| token.end())
    }

    /// The calls around this byte, innermost first.
    pub fn open_calls(&self, offset: u32) -> Vec<OpenCall> {
        let tokens = self.statement_before(offset);
        let (mut calls, mut depth, mut commas) = (Vec::new(), 0, 0);
        for (index, token) in tokens.iter().enumerate().rev() {
            commas += u32::from(depth == 0 && token.symbol == sym::COMMA);
            depth -= bracket_step(token.symbol);
            if depth >= 0 {
                continue;
            }
            let argument = std::mem::take(&mut commas);
            depth = 0;
            if let Some(callee) = callee_of(&tokens[..index]).filter(|_| token.symbol == sym::OPEN_PAREN) {
                calls.push(OpenCall { callee, argument, parenthesis: token.at.offset });
            }
        }
        calls
    }

    /// The `#` of the `#if` that starts the conditional of the directive whose `#` is at this byte.
    fn conditional_start(&self, mut hash: u32) -> u32 {
        let name_after = |hash| self.tokens.get(self.token_range(0..hash).end + 1).map(|name| name.at.offset);
        for branch in self.branches().iter().rev() {
            if name_after(hash) == Some(branch.bytes.end) {
                hash = branch.directive.start;
            }
        }
        hash
    }

    /// Where the preprocessor stands when it reads this byte. It reads a later branch's condition where its `#if` is.
    fn reading_point(&self, offset: u32) -> u32 {
        self.directive_at(offset).map_or(offset, |directive| self.conditional_start(directive.start))
    }

    /// The branches that a permutation must take to read this byte, outermost first.
    pub fn branches_read_at(&self, offset: u32) -> impl Iterator<Item = &Branch> {
        self.branches_around(self.reading_point(offset))
    }

    /// The file up to this byte, and then [`sym::CURSOR`]. In a directive, it ends before that directive. The
    /// `opened` innermost of the branches around it lose their conditions.
    pub fn cut_at(&self, offset: u32, opened: usize) -> Source {
        let end = self.reading_point(offset);
        let mut text = self.source.text.as_bytes()[..self.source.text.floor_char_boundary(end as usize)].to_owned();
        let mut overwrite =
            |bytes: Range<u32>, byte| text.get_mut(bytes.start as usize..bytes.end as usize).map(|it| it.fill(byte));
        // A macro whose arguments never end would stop the preprocessor before the cursor.
        for OpenCall { parenthesis, .. } in self.open_calls(end) {
            overwrite(parenthesis..parenthesis + 1, b',');
        }
        let mut around: Vec<&Branch> = self.branches_around(end).collect();
        for branch in around.split_off(around.len().saturating_sub(opened)) {
            overwrite(self.conditional_start(branch.directive.start)..branch.directive.end, b' ');
        }
        let ending = format!(" {}{STOP}{}", sym::CURSOR, "#endif\n".repeat(around.len()));
        Source::new(self.source.path.as_str(), String::from_utf8_lossy(&text).into_owned() + &ending)
    }
}

/// The name that these tokens end with, perhaps before template arguments.
fn callee_of(tokens: &[Token]) -> Option<Token> {
    let name = match tokens.last()?.symbol {
        sym::GREATER => tokens[..tokens.iter().rposition(|token| token.symbol == sym::LESS)?].last()?,
        _ => tokens.last()?,
    };
    let is_keyword = matches!(name.symbol, sym::IF | sym::FOR | sym::WHILE | sym::SWITCH | sym::RETURN);
    (name.symbol.is_identifier() && !is_keyword).then_some(*name)
}

/// Preprocesses files of which one is [cut](Outline::cut_at). The unit's last declaration has the cursor. None if the
/// permutation does not get there.
pub(crate) fn preprocess_to_cursor(
    setup: &Setup,
    values: impl Iterator<Item = usize>,
    files: &dyn Files,
    pool: &Pool,
) -> Option<Unit> {
    let mut preprocessor = Preprocessor::new(setup, values, files, pool);
    let failed = preprocessor.run().is_err();
    preprocessor.output.finish_at_cursor(pool).then(|| preprocessor.into_pass(failed).unit)
}

/// The same for the value of one macro at the cursor. None if it is not defined there.
pub(crate) fn macro_at_cursor(
    name: Symbol,
    setup: &Setup,
    values: impl Iterator<Item = usize>,
    files: &dyn Files,
    pool: &Pool,
) -> Option<MacroValue> {
    let mut preprocessor = Preprocessor::new(setup, values, files, pool);
    preprocessor.run().err()?;
    let id = preprocessor.macros.peek(name);
    let definition = pool.definition(id).filter(|definition| definition.form != MacroForm::Absent)?;
    preprocessor.reads.tidy();
    let is_taken = |branch| branch == BranchKey::TOP_LEVEL || preprocessor.reads.branches.contains(&branch);
    let mut definitions = Vec::new();
    for outline in preprocessor.probes.iter().filter_map(|(path, _)| files.open(*path).file()) {
        for (branch, piece) in outline.pieces_by_branch() {
            let at = outline.tokens.get(piece.tokens.start).map(|name| name.at);
            if piece.kind == PieceKind::Define(name, id) && is_taken(branch) {
                definitions.extend(at.filter(|at| !definitions.contains(at)));
            }
        }
    }
    let start = Position { file: sym::END, offset: 0 };
    let expanded = (definition.form == MacroForm::Object).then(|| preprocessor.final_value(Some(name), start));
    let expansion = expanded.and_then(|result| result.ok().flatten()).map(|(_, tokens)| spell(&tokens));
    let is_predefined = definition.form == MacroForm::Builtin || matches!(definition.origin, MacroOrigin::Compiler(_));
    Some(MacroValue {
        definitions,
        expansion,
        takes_arguments: matches!(definition.form, MacroForm::Function { .. }),
        is_predefined,
    })
}
