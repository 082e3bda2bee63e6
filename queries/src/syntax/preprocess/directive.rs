//! Carries out directives.

use smallvec::SmallVec;

use super::condition::{self, ConditionError};
use super::flaws::Arrival;
use super::macros::{Macro, MacroForm, MacroId, MacroOrigin, Part, PartKind};
use super::outline::{Outline, Piece, PieceKind};
use super::{LineMark, Preprocessor, Step};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::Warning;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Position, Token, TokenFlags, literal, spell};

impl<'a> Preprocessor<'a> {
    /// Runs directives up to the next live text of the current file. False at the file's end.
    pub(super) fn advance_to_text(&mut self, in_macro_call: bool) -> Step<bool> {
        loop {
            let Some(file) = self.open_files.last_mut() else { return Ok(false) };
            let (outline, index) = (file.outline, file.next_piece);
            let Some(piece) = outline.pieces.get(index) else { return Ok(false) };
            file.next_piece += 1;
            let tokens = &outline.tokens[piece.tokens.clone()];
            self.begin(piece, in_macro_call)?;
            if self.is_fxc() {
                self.check_directive_for_fxc(piece, tokens, in_macro_call)?;
            }
            match piece.kind {
                PieceKind::Text => {
                    self.check_flaws(outline, Some(index), Arrival::InOrder)?;
                    self.text = tokens;
                    return Ok(true);
                }
                PieceKind::If | PieceKind::IfDefined(_) => self.choose_branch(outline, index, in_macro_call)?,
                PieceKind::Elif | PieceKind::Else => self.leave_conditional(outline, index)?,
                PieceKind::Endif => {}
                PieceKind::Define(_, definition) => self.define(tokens, definition)?,
                PieceKind::Undef(_) => self.define(tokens, MacroId::UNDEFINED)?,
                PieceKind::Include if in_macro_call => {
                    return Err(self.error(piece.at, "`#include` cannot stand among a macro's arguments"));
                }
                PieceKind::Include => self.include(tokens, piece.at)?,
                PieceKind::Pragma => self.pragma(tokens, piece.at)?,
                PieceKind::Line => self.line(tokens, piece.at)?,
                PieceKind::Error => {
                    let message = format!("#error {}", spell(tokens));
                    self.stop_if_sure(self.finding(Lint::ErrorDirective, piece.at, message), piece.at)?;
                }
                PieceKind::Warning => {
                    let message = format!("#warning {}", spell(tokens));
                    self.report(Warning::Requested, Finding::new(Lint::WarningDirective, message), piece.at)?;
                }
                PieceKind::Invalid(problem) => return Err(self.error(piece.at, problem)),
            }
            self.check_flaws(outline, Some(index), Arrival::InOrder)?;
        }
    }

    /// Counts a piece toward the limits. Among a macro's arguments, it goes on with that macro's expansion.
    fn begin(&mut self, piece: &Piece, in_macro_call: bool) -> Step<()> {
        if !in_macro_call {
            self.spent.expansion = 0;
        }
        self.spend(piece.cost, piece.at)
    }

    fn resume_after(&mut self, outline: &Outline, piece: usize) -> Step<()> {
        if let Some(file) = self.open_files.last_mut() {
            file.next_piece = piece + 1;
        }
        self.check_flaws(outline, Some(piece), Arrival::Jump)
    }

    fn choose_branch(&mut self, outline: &'a Outline, mut index: usize, in_macro_call: bool) -> Step<()> {
        loop {
            let piece = &outline.pieces[index];
            let tokens = &outline.tokens[piece.tokens.clone()];
            let taken = match piece.kind {
                PieceKind::If | PieceKind::Elif => {
                    self.unless_runaway(outline, piece, |this| this.condition(tokens, piece.at))?
                }
                PieceKind::IfDefined(wanted) => self.is_defined(tokens.first().copied(), piece.at)? == wanted,
                _ => true,
            };
            if taken {
                self.reads.branches.extend(piece.branch);
                return self.resume_after(outline, index);
            }
            index = piece.next;
            self.begin(&outline.pieces[index], in_macro_call)?;
        }
    }

    fn leave_conditional(&mut self, outline: &Outline, mut index: usize) -> Step<()> {
        while outline.pieces[index].kind != PieceKind::Endif {
            index = outline.pieces[index].next;
        }
        self.resume_after(outline, index)
    }

    pub(super) fn is_defined(&mut self, name: Option<Token>, at: Position) -> Step<bool> {
        let Some(name) = name.filter(|name| name.symbol.is_identifier()) else {
            return Err(self.error(at, "expected the name of a macro"));
        };
        if self.is_fxc() {
            self.check_name_for_fxc(name.symbol, at)?;
        }
        let Some(definition) = self.pool.definition(self.macros.read(name.symbol)) else { return Ok(false) };
        // The answer is the same along an axis that is defined at every value.
        if !matches!(definition.origin, MacroOrigin::Axis { always_defined: true, .. }) {
            self.reads.note(definition.origin);
        }
        Ok(definition.form != MacroForm::Absent)
    }

    fn condition(&mut self, tokens: &'a [Token], at: Position) -> Step<bool> {
        // Most conditions are one macro whose value is 0 or 1.
        if let [name] = tokens
            && let Some(Macro { form: MacroForm::Object, body, .. }) = self.read_macro(name.symbol)
            && let [Part { kind: PartKind::Token(value @ (sym::ZERO | sym::ONE)), .. }] = body[..]
        {
            return Ok(value == sym::ONE);
        }
        let mut symbols: SmallVec<[Symbol; 64]> = SmallVec::new();
        let mut positions: SmallVec<[Position; 64]> = SmallVec::new();
        self.isolated(&[], |this| {
            this.text = tokens;
            while let Some(token) = this.next_expanded()? {
                if this.is_fxc() {
                    this.check_token_for_fxc(token)?;
                }
                symbols.push(if token.symbol == sym::DEFINED {
                    this.defined_operator(token.at)?
                } else {
                    token.symbol
                });
                positions.push(token.at);
            }
            Ok(())
        })?;
        let mut undefined: SmallVec<[Symbol; 4]> = SmallVec::new();
        let outcome = condition::evaluate_directive(&symbols, self.is_fxc(), &mut |name| undefined.push(name));
        let (holds, remarks) = outcome.map_err(|ConditionError { message, token }| {
            self.error(positions.get(token).copied().unwrap_or(at), format!("{message} in this condition"))
        })?;
        for (remark, token) in remarks {
            self.report_remark(remark, positions[token])?;
        }
        if !undefined.is_empty() {
            self.check_condition(&symbols, &positions, &undefined)?;
        }
        Ok(holds)
    }

    fn defined_operator(&mut self, at: Position) -> Step<Symbol> {
        let parenthesized = self.next_is(sym::OPEN_PAREN) && self.next_token().is_some();
        let name = self.next_token();
        let defined = self.is_defined(name, at)?;
        if parenthesized && self.next_token().is_none_or(|close| close.symbol != sym::CLOSE_PAREN) {
            return Err(self.error(at, "expected `)` after the name in `defined(...)`"));
        }
        Ok(if defined { sym::ONE } else { sym::ZERO })
    }

    /// Carries out a `#define`, or with [`MacroId::UNDEFINED`] an `#undef`. `tokens` start with the macro's name.
    fn define(&mut self, tokens: &[Token], definition: MacroId) -> Step<()> {
        let Some(&name) = tokens.first() else { return Ok(()) };
        self.check_redefinition(name, definition)?;
        self.macros.write(name.symbol, definition);
        Ok(())
    }

    pub(super) fn pragma(&mut self, tokens: &[Token], at: Position) -> Step<()> {
        let name = tokens.first().map_or("", |name| name.symbol.as_str());
        self.check_pragma(tokens);
        match name {
            "" => {}
            "mark" | "region" | "endregion" if !self.is_fxc() => {}
            "once" if !self.is_fxc() => self.pragma_once(tokens[0].at)?,
            // The compiler expands macros in these two, and a slice defines none.
            "message" | "pack_matrix" => {
                let operand = spell(&self.expand_all(&tokens[1..])?);
                self.pass_on(&format!("#pragma {name} {operand}"), at);
            }
            // `push_macro` and `pop_macro` are among these: DXC ignores them.
            _ => self.pass_on(&format!("#pragma {}", spell(tokens)), at),
        }
        Ok(())
    }

    /// Puts a directive into the output as one token.
    pub(super) fn pass_on(&mut self, line: &str, at: Position) {
        self.emit(Token { symbol: Symbol::new(line), flags: TokenFlags::empty(), at });
    }

    fn line(&mut self, tokens: &[Token], at: Position) -> Step<()> {
        let tokens = self.expand_all(tokens)?;
        let Some(line) = tokens.first().and_then(|number| number.symbol.as_str().parse().ok()) else {
            return Err(self.error(at, "`#line` needs a line number"));
        };
        if !self.setup.ignore_line_directives {
            let name = tokens.get(1).and_then(|name| name.symbol.unquoted()).map(literal::unescape);
            let earlier =
                self.marks_in_force(at).iter().rfind(|mark| mark.at.file == at.file && mark.at.offset < at.offset);
            let name = name.or_else(|| earlier?.name.clone());
            self.reads.whole_text = true;
            self.line_marks.push(LineMark { at, line, name });
            self.unrepeatable += 1;
        }
        Ok(())
    }
}
