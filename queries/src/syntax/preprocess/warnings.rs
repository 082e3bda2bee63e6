//! Gives the warnings of the compiler's preprocessor, which a slice cannot draw, and Kiln's own about conditions.

use super::condition::Remark;
use super::flaws::{Arrival, FlawKind};
use super::macros::{Macro, MacroForm, MacroId, MacroOrigin, Part};
use super::outline::{Outline, PieceKind};
use super::{Dialect, Preprocessor, Step};
use crate::base::diagnostic::{Finding, Lint, Location, Severity};
use crate::base::limits;
use crate::base::options::Warning;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Position, SwallowedCode, Token};

/// The note that holds each `push`, and each flag that a `#pragma dxc diagnostic` has set since.
const PRAGMAS: &str = "<diagnostic pragmas>";

/// A comment block that is full of `/*` needs no warning for each.
const MOST_FLAWS_IN_A_ROW: usize = 8;

impl Preprocessor<'_> {
    /// The compiler must see the directives to give its own answer.
    pub(super) fn leave_to_compiler(&mut self) {
        self.needs_original = true;
        self.unrepeatable += 1;
    }

    /// Whether it is Kiln's business to give this warning here.
    fn gives(&mut self, warning: Warning) -> bool {
        let is_known = match self.setup.dialect {
            Dialect::Dxc => true,
            Dialect::Fxc => matches!(warning, Warning::MacroRedefined | Warning::Requested),
            Dialect::Foreign => warning == Warning::Requested,
        };
        let is_named = |flag: &Symbol| flag.as_str() == "everything" || warning.flags().contains(&flag.as_str());
        is_known && self.setup.warnings.shows(warning) && !self.read_note(Symbol::new(PRAGMAS)).iter().any(is_named)
    }

    /// Gives a warning as the flags and pragmas have it. As an error it is only a prediction, which the compiler gets
    /// to confirm.
    pub(super) fn report(&mut self, warning: Warning, finding: Finding<Location>, at: Position) -> Step<()> {
        if !self.gives(warning) {
            return Ok(());
        }
        let mut finding = finding.at(self.locate(at));
        if let (Some(flag), Dialect::Dxc) = (warning.flags().first(), self.setup.dialect) {
            finding.message += &format!(" [-W{flag}]");
        }
        if self.setup.warnings.is_error(warning) {
            self.leave_to_compiler();
            if self.setup.dialect == Dialect::Dxc {
                (finding.lint, finding.severity) = (Lint::Preprocessor, Severity::Error);
            }
        }
        self.warn(finding, at)
    }

    /// For a warning that may arise here, and that Kiln has no words for.
    pub(super) fn leave_warning_to_compiler(&mut self, warning: Warning) {
        if self.gives(warning) {
            self.leave_to_compiler();
        }
    }

    /// Reports the flaws in and after a piece, or at the start of the file.
    #[inline]
    pub(super) fn check_flaws(&mut self, outline: &Outline, piece: Option<usize>, arrival: Arrival) -> Step<()> {
        let later = &outline.flaws[outline.flaws.partition_point(|flaw| flaw.piece < piece)..];
        let own = later.iter().take_while(|flaw| flaw.piece == piece);
        for (index, flaw) in own.enumerate() {
            let is_shown = index < MOST_FLAWS_IN_A_ROW || matches!(flaw.kind, FlawKind::SwallowedCode(_));
            if is_shown && flaw.arrival.is_none_or(|needed| needed == arrival) {
                self.report_flaw(flaw.kind, flaw.at, arrival)?;
            }
        }
        Ok(())
    }

    /// Call it before the file's conditionals are trusted, since one of them may have been swallowed.
    pub(super) fn check_swallowed_conditionals(&mut self, outline: &Outline) -> Step<()> {
        for flaw in &outline.flaws {
            if let FlawKind::SwallowedCode(code) = flaw.kind
                && code.shapes_branches
            {
                self.refuse_swallowed(code, flaw.at)?;
            }
        }
        Ok(())
    }

    fn refuse_swallowed(&mut self, code: SwallowedCode, at: Position) -> Step<()> {
        if !code.is_lost(self.is_fxc()) {
            return Ok(());
        }
        Err(self.stop(self.finding(Lint::Preprocessor, at, SwallowedCode::MESSAGE).help(SwallowedCode::HELP)))
    }

    fn report_flaw(&mut self, kind: FlawKind, at: Position, arrival: Arrival) -> Step<()> {
        const EXTRA: &str = "the rest of this line is no part of the directive";
        let (warning, message, help) = match kind {
            FlawKind::SwallowedCode(code) => return self.refuse_swallowed(code, at),
            FlawKind::Rare(warning) => {
                self.leave_warning_to_compiler(warning);
                return Ok(());
            }
            FlawKind::ExtraTokens(directive) if self.is_fxc() => {
                // FXC skips the whole line that ends a branch which it skips.
                if arrival == Arrival::Jump || matches!(directive, PieceKind::Else | PieceKind::Pragma) {
                    return Ok(());
                }
                self.leave_to_compiler();
                return self.warn(self.finding(Lint::Preprocessor, at, EXTRA).help("FXC refuses it; remove it"), at);
            }
            FlawKind::ExtraTokens(PieceKind::IfDefined(_)) => {
                (Warning::ExtraTokens, EXTRA, "to test several macros, write `#if defined(A) || defined(B)`")
            }
            FlawKind::ExtraTokens(_) => (Warning::ExtraTokens, EXTRA, "remove it, or put `//` before it"),
            FlawKind::NestedComment => {
                (Warning::Comment, "this `/*` is inside another comment", "the first `*/` ends both; was one left out?")
            }
            FlawKind::BlankAfterBackslash => (
                Warning::BackslashNewline,
                "this backslash has blanks after it, and still continues the line",
                "remove the blanks",
            ),
            FlawKind::UnclosedQuote => {
                (Warning::InvalidToken, "this quote is never closed", "it takes the rest of the line; remove it")
            }
            FlawKind::NoBlankAfterName => {
                (Warning::Unnamed, "the macro's value starts straight after its name", "put a blank between the two")
            }
        };
        self.report(warning, Finding::new(Lint::PreprocessorWarning, message).help(help), at)
    }

    /// Call it at the end of the file.
    pub(super) fn check_guard(&mut self, outline: &Outline) -> Step<()> {
        let Some([tested, defined]) = outline.mistyped_guard else { return Ok(()) };
        if self.is_defined(Some(tested), tested.at)? {
            return Ok(());
        }
        let message = format!("this include guard tests `{}`, and defines `{}`", tested.symbol, defined.symbol);
        let finding = Finding::new(Lint::PreprocessorWarning, message).help("give both lines the same name");
        self.report(Warning::HeaderGuard, finding, tested.at)
    }

    /// Call it before a `#define` or, with no `definition`, an `#undef` takes effect.
    pub(super) fn check_redefinition(&mut self, name: Token, definition: MacroId) -> Step<()> {
        let new = self.pool.definition(definition);
        // Only builtin macros matter to `#undef`, and a look at any other would keep its file from being reused.
        if new.is_none() && !name.symbol.as_str().starts_with('_') {
            return Ok(());
        }
        let Some(old) = self.pool.definition(self.macros.read(name.symbol)) else { return Ok(()) };
        if old.form == MacroForm::Builtin {
            self.leave_warning_to_compiler(Warning::BuiltinRedefined);
            return Ok(());
        }
        let Some(new) = new else { return Ok(()) };
        let redefined = |message| Finding::new(Lint::MacroRedefined, message);
        // Overriding an axis makes all of its values alike, so that is reported whatever the flags and the value are.
        if matches!(old.origin, MacroOrigin::Axis { .. }) && !self.setup.warnings.is_error(Warning::MacroRedefined) {
            if !self.is_defined(Some(name), name.at)? {
                return Ok(());
            }
            let finding = redefined(format!("this overrides the axis `{}`", name.symbol)).at(self.locate(name.at));
            return self
                .warn(finding.help(format!("to give a default, put it under `#ifndef {}`", name.symbol)), name.at);
        }
        self.reads.note(old.origin);
        if old.form == MacroForm::Absent || self.are_alike(old, new) {
            return Ok(());
        }
        let finding = redefined(format!("`{}` is defined again, with another value", name.symbol))
            .about(name.symbol)
            .help(format!("`#undef` it first, or put this under `#ifndef {}`", name.symbol));
        self.report(Warning::MacroRedefined, finding, name.at)
    }

    /// FXC minds neither blanks nor the names of parameters.
    fn are_alike(&self, old: &Macro, new: &Macro) -> bool {
        if self.is_fxc() {
            let meaning = |part: &Part| (part.kind, part.pasted);
            return old.form == new.form && old.body.iter().map(meaning).eq(new.body.iter().map(meaning));
        }
        (old.form, &old.parameters, &old.body) == (new.form, &new.parameters, &new.body)
    }

    /// Follows `#pragma dxc diagnostic`. Kiln is silent on each flag that one has set, and leaves to the compiler those
    /// that it turns on.
    pub(super) fn check_pragma(&mut self, tokens: &[Token]) {
        let words: Vec<&str> = tokens.iter().take(4).map(|token| token.symbol.as_str()).collect();
        let ["dxc", "diagnostic", action, ref rest @ ..] = words[..] else { return };
        let (key, push) = (Symbol::new(PRAGMAS), Symbol::new("push"));
        let mut state = self.read_note(key).to_vec();
        let flag = rest.first().and_then(|flag| flag.strip_prefix("\"-W")?.strip_suffix('"'));
        match (action, flag.filter(|flag| Warning::is_flag(flag))) {
            ("push", _) => state.push(push),
            ("pop", _) => state.truncate(state.iter().rposition(|word| *word == push).unwrap_or(state.len())),
            (_, Some(flag)) => {
                state.extend(Some(Symbol::new(flag)).filter(|flag| !state.contains(flag)));
                if action != "ignored" {
                    self.leave_to_compiler();
                }
            }
            _ => return,
        }
        if state.len() > limits::NESTING {
            return self.leave_to_compiler();
        }
        self.write_note(key, state);
    }

    pub(super) fn report_remark(&mut self, remark: Remark, at: Position) -> Step<()> {
        match remark {
            Remark::MadeUnsigned => {
                let message = "a negative number meets an unsigned one here, and so counts as a huge positive one";
                let finding =
                    Finding::new(Lint::PreprocessorWarning, message).help("take the `u` off the other number");
                return self.report(Warning::Unnamed, finding, at);
            }
            Remark::Overflow => self.leave_warning_to_compiler(Warning::Unnamed),
            Remark::HugeLiteral => self.leave_warning_to_compiler(Warning::UnsignedLiteral),
            Remark::Multichar => self.leave_warning_to_compiler(Warning::Multichar),
        }
        Ok(())
    }

    /// `undefined` are the words of the expanded condition whose value mattered, and was taken as 0.
    pub(super) fn check_condition(
        &mut self,
        symbols: &[Symbol],
        positions: &[Position],
        undefined: &[Symbol],
    ) -> Step<()> {
        if let Some((index, left, right)) = compared_words(symbols, undefined) {
            let message = format!("`{left}` and `{right}` are both undefined, so they compare as equal");
            let finding = self.finding(Lint::UndefinedComparison, positions[index], message);
            self.warn(
                finding.help(format!("give each a number of its own, as in `#define {right} 1`")),
                positions[index],
            )?;
        }
        if !self.setup.warnings.shows(Warning::Undef) {
            return Ok(());
        }
        for (name, &at) in symbols.iter().zip(positions).filter(|(name, _)| undefined.contains(name)) {
            let finding = Finding::new(Lint::UndefinedMacro, format!("`{name}` is not defined, and counts as 0"));
            self.report(Warning::Undef, finding.help(format!("define it, or test `defined({name})`")), at)?;
        }
        Ok(())
    }
}

/// The first `A == B` or `A != B` between two different words, with the index of its operator.
fn compared_words(symbols: &[Symbol], undefined: &[Symbol]) -> Option<(usize, Symbol, Symbol)> {
    // The word beside the operator, if it is the whole operand.
    let operand = |side: &mut dyn Iterator<Item = &Symbol>| {
        let mut side = side.copied().filter(|symbol| !matches!(*symbol, sym::OPEN_PAREN | sym::CLOSE_PAREN));
        let word = side.next().filter(|word| undefined.contains(word))?;
        matches!(side.next(), None | Some(sym::AND | sym::OR | sym::QUESTION | sym::COLON)).then_some(word)
    };
    let mut operators = (0..symbols.len()).filter(|&index| matches!(symbols[index], sym::EQUAL | sym::NOT_EQUAL));
    operators.find_map(|index| {
        let (left, right) = (operand(&mut symbols[..index].iter().rev())?, operand(&mut symbols[index + 1..].iter())?);
        (left != right).then_some((index, left, right))
    })
}
