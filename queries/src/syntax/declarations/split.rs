//! Cuts the preprocessor's output into top-level declarations.

use std::sync::Arc;

use super::positions::Positions;
use super::{Declaration, DeclarationId};
use crate::base::limits;
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::lex::{Position, Token};
use crate::syntax::pool::Pool;

/// A declaration, and where its tokens stand in one permutation.
#[derive(Debug)]
pub struct Occurrence {
    pub declaration: DeclarationId,
    pub positions: Positions,
}

/// Consecutive declarations, shared by the permutations that reuse an include.
pub type Chunk = Arc<[Occurrence]>;

/// A declaration inside a namespace is wrapped in its own copy of the namespace's braces, so that it stands alone.
#[derive(Default)]
pub struct Splitter {
    /// The openings of the enclosing namespaces, then the declaration so far.
    symbols: Vec<Symbol>,
    positions: Positions,
    /// Where in `symbols` each open namespace's `{` ends.
    namespaces: Vec<usize>,
    /// Where in `symbols` each open bracket stands.
    open: Vec<usize>,
    /// Whether the first top-level braces end the declaration, once they have been seen.
    ends_at_brace: Option<bool>,
    /// Inside an effect's `< type name = value; >`, where `;` ends nothing.
    in_annotation: bool,
    /// Top-level `<` not yet closed, counted up to the initializer.
    angles: usize,
    in_initializer: bool,
    fault: Option<(Position, String)>,
    finished: Vec<Occurrence>,
    chunks: Vec<Chunk>,
    weight: usize,
    /// See [`Self::take_copied`].
    copied: usize,
    /// See [`Self::take_irregular`].
    is_irregular: bool,
}

impl Splitter {
    pub fn with_room() -> Self {
        Self { symbols: Vec::with_capacity(1024), chunks: Vec::with_capacity(32), ..Self::default() }
    }

    fn start(&self) -> usize {
        self.namespaces.last().copied().unwrap_or(0)
    }

    #[inline]
    pub fn push(&mut self, symbol: Symbol, at: Position, pool: &Pool) {
        self.symbols.push(symbol);
        self.positions.extend([at].into_iter());
        match symbol {
            sym::OPEN_PAREN | sym::OPEN_BRACKET | sym::OPEN_BRACE => self.open_bracket(symbol, at, pool),
            sym::CLOSE_PAREN | sym::CLOSE_BRACKET | sym::CLOSE_BRACE => self.close_bracket(symbol, at, pool),
            _ if self.open.is_empty() => self.at_top_level(pool),
            _ => {}
        }
    }

    /// Does what [`Self::push`] would for the first few `tokens`, and returns how many. It takes those that leave the
    /// outermost bracket open, as most of a function's body does. There must be one.
    pub fn push_inside_brackets(&mut self, tokens: &[Token]) -> usize {
        let start = self.symbols.len();
        self.symbols.extend(tokens.iter().map(|token| token.symbol));
        let mut end = self.symbols.len();
        for index in brackets(&self.symbols[start..]).map(|index| start + index) {
            let is_closed = |&opener: &usize| closer_of(self.symbols[opener]) == Some(self.symbols[index]);
            if self.open.len() > 1 && self.open.last().is_some_and(is_closed) {
                self.open.pop();
            } else if closer_of(self.symbols[index]).is_some() && self.has_room_to_nest() {
                self.open.push(index);
            } else {
                end = index;
                break;
            }
        }
        self.symbols.truncate(end);
        self.positions.extend(tokens[..end - start].iter().map(|token| token.at));
        end - start
    }

    pub fn is_inside_brackets(&self) -> bool {
        !self.open.is_empty()
    }

    fn has_room_to_nest(&self) -> bool {
        self.open.len() + self.namespaces.len() < limits::NESTING
    }

    fn at_top_level(&mut self, pool: &Pool) {
        match &self.symbols[self.start()..] {
            [sym::SEMICOLON] => self.discard(),
            [only] if only.class() == Class::Directive => self.emit(pool),
            [first, .., sym::LESS, _, _, sym::ASSIGN] if *first != sym::TEMPLATE => self.in_annotation = true,
            [.., sym::SEMICOLON, sym::GREATER] => (self.in_annotation, self.angles) = (false, 0),
            [sym::TEMPLATE, .., sym::SEMICOLON] | [.., sym::CLOSE_BRACE, sym::SEMICOLON] if !self.in_annotation => {
                self.emit(pool)
            }
            [.., sym::SEMICOLON] if !self.in_annotation && self.angles == 0 => self.emit(pool),
            [.., sym::SEMICOLON] => (self.in_annotation, self.is_irregular) = (true, true),
            [.., sym::OPERATOR, _] => {}
            [first, .., sym::ASSIGN] if self.angles > 0 && *first != sym::TEMPLATE => self.in_annotation = true,
            [.., sym::LESS] if !self.in_initializer => self.angles += 1,
            [.., sym::GREATER] => self.angles = self.angles.saturating_sub(1),
            [.., sym::SHIFT_RIGHT] => self.angles = self.angles.saturating_sub(2),
            [.., sym::ASSIGN] if self.angles == 0 => self.in_initializer = true,
            _ => {}
        }
    }

    fn open_bracket(&mut self, symbol: Symbol, at: Position, pool: &Pool) {
        if !self.has_room_to_nest() {
            self.fault.get_or_insert_with(|| (at, format!("brackets nest more than {} deep", limits::NESTING)));
        }
        if symbol == sym::OPEN_BRACE && self.open.is_empty() && self.fault.is_none() {
            let head = &self.symbols[self.start()..];
            if head.first() == Some(&sym::NAMESPACE) {
                // Every declaration inside gets a copy of the openings, three tokens to a level.
                if self.symbols.len() > 3 * limits::NESTING {
                    self.fault = Some((at, format!("namespaces nest more than {} deep", limits::NESTING)));
                }
                self.is_irregular |= self.namespaces.len() >= limits::NESTING / 2;
                // An empty copy declares the name, for `using namespace`.
                self.namespaces.push(self.symbols.len());
                return self.emit(pool);
            }
            self.ends_at_brace.get_or_insert_with(|| body_ends_declaration(head));
        }
        self.open.push(self.symbols.len() - 1);
    }

    fn close_bracket(&mut self, symbol: Symbol, at: Position, pool: &Pool) {
        match (self.open.pop().map(|index| self.symbols[index]), symbol) {
            (Some(sym::OPEN_PAREN), sym::CLOSE_PAREN) | (Some(sym::OPEN_BRACKET), sym::CLOSE_BRACKET) => {}
            (Some(sym::OPEN_BRACE), sym::CLOSE_BRACE) => {
                if self.open.is_empty() && self.ends_at_brace == Some(true) {
                    self.emit(pool);
                }
            }
            (None, sym::CLOSE_BRACE) if self.symbols.len() == self.start() + 1 && self.namespaces.pop().is_some() => {
                self.discard();
            }
            (Some(opener), _) => {
                self.fault.get_or_insert_with(|| (at, format!("found `{symbol}` while a `{opener}` is still open")));
            }
            (None, _) => {
                self.fault.get_or_insert_with(|| (at, format!("this `{symbol}` closes nothing")));
            }
        }
    }

    fn emit(&mut self, pool: &Pool) {
        if self.fault.is_none() {
            self.symbols.extend(self.namespaces.iter().map(|_| sym::CLOSE_BRACE));
            self.copied += self.symbols[..self.start()].iter().map(|symbol| symbol.cost()).sum::<usize>();
            let known = pool.declaration_count();
            let declaration = pool.intern_declaration(&self.symbols);
            self.weight += weight_of(pool.declaration(declaration), declaration.0 as usize >= known);
            self.finished.push(Occurrence { declaration, positions: self.positions.clone() });
        }
        self.discard();
    }

    fn discard(&mut self) {
        self.symbols.truncate(self.start());
        self.positions.truncate(self.start());
        self.ends_at_brace = None;
        (self.in_annotation, self.angles, self.in_initializer) = (false, 0, false);
    }

    /// Adds tokens as one declaration, whatever they hold.
    pub fn push_whole(&mut self, symbols: &[Symbol], at: Position, pool: &Pool) {
        self.symbols.extend(symbols);
        self.positions.extend(symbols.iter().map(|_| at));
        self.emit(pool);
    }

    /// Ends the current chunk. False inside a declaration or a namespace.
    pub fn cut(&mut self) -> bool {
        if !self.finished.is_empty() {
            self.chunks.push(self.finished.drain(..).collect());
        }
        self.symbols.is_empty() && self.fault.is_none()
    }

    /// The tokens of namespace openings that were copied into declarations since the last call.
    pub fn take_copied(&mut self) -> usize {
        std::mem::take(&mut self.copied)
    }

    /// Whether, since the last call, a `;` outside all brackets has ended nothing, or namespaces have used up half the
    /// limit on nesting. A function that is added there may not stand by itself.
    pub fn take_irregular(&mut self) -> bool {
        std::mem::take(&mut self.is_irregular)
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    pub fn append(&mut self, chunks: &[Chunk]) {
        self.chunks.extend_from_slice(chunks);
    }

    pub fn finish(&mut self, pool: &Pool) -> Result<(), (Position, String)> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        if let Some(index) = self.open.last().copied().or(self.start().checked_sub(1))
            && let Some(at) = self.positions.get(index)
        {
            return Err((at, format!("this `{}` is never closed", self.symbols[index])));
        }
        if !self.symbols.is_empty() {
            self.emit(pool);
        }
        Ok(())
    }

    /// Ends a declaration that breaks off at [`sym::CURSOR`], so that it parses. False if none does.
    pub fn finish_at_cursor(&mut self, pool: &Pool) -> bool {
        if self.symbols.last() != Some(&sym::CURSOR) {
            return false;
        }
        let start = self.start();
        let written: Vec<_> = self.symbols.iter().copied().zip(self.positions.iter()).skip(start).collect();
        let open: Vec<usize> = self.open.iter().map(|index| index.saturating_sub(start)).collect();
        self.discard();
        self.fault = None;
        for (symbol, at) in super::unfinished::finish(&written, &open) {
            self.symbols.push(symbol);
            self.positions.extend([at].into_iter());
        }
        self.emit(pool);
        true
    }

    pub fn into_chunks(mut self) -> Vec<Chunk> {
        self.cut();
        self.chunks
    }
}

/// The memory that an occurrence adds, in parsed tokens. A function's body is not kept as a tree, and a declaration that
/// the pool already has adds only its positions.
fn weight_of(declaration: &Declaration, is_new: bool) -> usize {
    let (head, all) = (declaration.head_length, declaration.tokens.len());
    if is_new { head + (all - head) / 3 } else { 1 + all / 16 }
}

fn closer_of(opener: Symbol) -> Option<Symbol> {
    match opener {
        sym::OPEN_PAREN => Some(sym::CLOSE_PAREN),
        sym::OPEN_BRACKET => Some(sym::CLOSE_BRACKET),
        sym::OPEN_BRACE => Some(sym::CLOSE_BRACE),
        _ => None,
    }
}

/// The indices of the brackets. They are found 32 tokens at a time, since a branch for each token is often mispredicted.
fn brackets(symbols: &[Symbol]) -> impl Iterator<Item = usize> {
    symbols.chunks(32).enumerate().flat_map(|(block, symbols)| {
        let is_bracket = |symbol: &Symbol| (sym::OPEN_PAREN..=sym::CLOSE_BRACE).contains(symbol);
        let mut bits = symbols.iter().rev().fold(0u32, |bits, symbol| bits << 1 | u32::from(is_bracket(symbol)));
        std::iter::from_fn(move || {
            let index = bits.trailing_zeros() as usize;
            bits &= bits.checked_sub(1)?;
            Some(32 * block + index)
        })
    })
}

/// Whether `head`, which ends in `{`, opens a function, a buffer or a technique: those need no `;`.
pub(crate) fn body_ends_declaration(head: &[Symbol]) -> bool {
    let (mut depth, mut angles, mut previous, mut has_parameters) = (0, 0, sym::END, false);
    for &symbol in head {
        match symbol {
            sym::OPEN_PAREN | sym::OPEN_BRACKET => {
                let is_annotation =
                    matches!(previous, sym::REGISTER | sym::PACKOFFSET) || previous.as_str() == "alignas";
                has_parameters |= depth == 0 && angles == 0 && symbol == sym::OPEN_PAREN && !is_annotation;
                depth += 1;
            }
            sym::CLOSE_PAREN | sym::CLOSE_BRACKET => depth -= 1,
            _ if depth > 0 => {}
            sym::OPERATOR | sym::CBUFFER | sym::TBUFFER => return true,
            sym::LESS => angles += 1,
            sym::GREATER => angles -= 1,
            sym::SHIFT_RIGHT => angles -= 2,
            sym::ASSIGN if angles <= 0 => return false,
            _ => {}
        }
        previous = symbol;
    }
    has_parameters || head.first().is_some_and(|first| crate::syntax::parse::is_technique(*first))
}
