//! Cuts the preprocessor's output into top-level declarations.

use std::sync::Arc;

use super::DeclarationId;
use crate::base::limits;
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::lex::Position;
use crate::syntax::pool::Pool;

/// A declaration, and where its tokens stand in one permutation.
#[derive(Debug)]
pub struct Occurrence {
    pub declaration: DeclarationId,
    pub positions: Box<[Position]>,
}

/// Consecutive declarations, shared by the permutations that reuse an include.
pub type Chunk = Arc<[Occurrence]>;

/// A declaration inside a namespace is wrapped in its own copy of the namespace's braces, so that it stands alone.
#[derive(Default)]
pub struct Splitter {
    /// The openings of the enclosing namespaces, then the declaration so far.
    symbols: Vec<Symbol>,
    positions: Vec<Position>,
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
    emitted: usize,
    /// See [`Self::take_copied`].
    copied: usize,
    /// See [`Self::take_irregular`].
    is_irregular: bool,
}

impl Splitter {
    pub fn with_room() -> Self {
        Self {
            symbols: Vec::with_capacity(1024),
            positions: Vec::with_capacity(1024),
            chunks: Vec::with_capacity(32),
            ..Self::default()
        }
    }

    fn start(&self) -> usize {
        self.namespaces.last().copied().unwrap_or(0)
    }

    #[inline]
    pub fn push(&mut self, symbol: Symbol, at: Position, pool: &Pool) {
        self.symbols.push(symbol);
        self.positions.push(at);
        match symbol {
            sym::OPEN_PAREN | sym::OPEN_BRACKET | sym::OPEN_BRACE => self.open_bracket(symbol, at, pool),
            sym::CLOSE_PAREN | sym::CLOSE_BRACKET | sym::CLOSE_BRACE => self.close_bracket(symbol, at, pool),
            _ if self.open.is_empty() => self.at_top_level(pool),
            _ => {}
        }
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
        if self.open.len() + self.namespaces.len() >= limits::NESTING {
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
            self.emitted += self.symbols.len();
            let declaration = pool.intern_declaration(&self.symbols);
            self.finished.push(Occurrence { declaration, positions: self.positions.as_slice().into() });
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
        self.positions.resize(self.symbols.len(), at);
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
        self.emitted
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
        if let Some(index) = self.open.last().copied().or(self.start().checked_sub(1)) {
            return Err((self.positions[index], format!("this `{}` is never closed", self.symbols[index])));
        }
        if !self.symbols.is_empty() {
            self.emit(pool);
        }
        Ok(())
    }

    pub fn into_chunks(mut self) -> Vec<Chunk> {
        self.cut();
        self.chunks
    }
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
