//! Warnings about directives: those that the flags ask the compiler for, and Kiln's own about conditions.

use super::macros::{MacroForm, MacroId};
use super::outline::Outline;
use super::{Preprocessor, Step};
use crate::base::diagnostic::Lint;
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Position, Token};

/// The pseudo-macro that stands for a `#pragma` about `-Wundef`. No identifier can spell it.
const UNDEF_PRAGMA: &str = "<pragma -Wundef>";

impl Preprocessor<'_> {
    /// The compiler must see the directives to give its own answer.
    pub(super) fn leave_to_compiler_if(&mut self, switch: Switches) {
        if self.setup.warnings.contains(switch) {
            self.leave_to_compiler();
        }
    }

    fn leave_to_compiler(&mut self) {
        self.needs_original = true;
        self.unrepeatable += 1;
    }

    pub(super) fn check_file(&mut self, outline: &Outline) {
        if outline.has_extra_tokens {
            self.leave_to_compiler_if(Switches::CHECKS_EXTRA_TOKENS);
        }
        if outline.has_nested_comment {
            self.leave_to_compiler_if(Switches::CHECKS_COMMENTS);
        }
    }

    pub(super) fn check_redefinition(&mut self, name: Symbol, definition: MacroId) {
        if self.setup.warnings.contains(Switches::CHECKS_REDEFINITIONS)
            && self.read_macro(name).is_some_and(|old| old.form != MacroForm::Absent)
            && self.macros.peek(name) != definition
        {
            self.leave_to_compiler();
        }
    }

    /// After a `#pragma` that turns `-Wundef` on or off, only the compiler knows where it applies.
    pub(super) fn check_pragma(&mut self, tokens: &[Token]) {
        if tokens.iter().any(|token| matches!(token.symbol.unquoted(), Some("-Wundef" | "-Weverything"))) {
            self.macros.write(Symbol::new(UNDEF_PRAGMA), self.setup.marker);
            self.leave_to_compiler();
        }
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
        if !self.setup.warnings.contains(Switches::WARNS_OF_UNDEFINED)
            || self.macros.read(Symbol::new(UNDEF_PRAGMA)) != MacroId::UNDEFINED
        {
            return Ok(());
        }
        let is_refused = self.setup.warnings.contains(Switches::REFUSES_UNDEFINED);
        let lint = if is_refused { Lint::Preprocessor } else { Lint::UndefinedMacro };
        self.leave_to_compiler_if(Switches::REFUSES_UNDEFINED);
        for (name, &at) in symbols.iter().zip(positions).filter(|(name, _)| undefined.contains(name)) {
            let finding = self.finding(lint, at, format!("`{name}` is not defined, and counts as 0 [-Wundef]"));
            self.warn(finding.help(format!("define it, or test `defined({name})`")), at)?;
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
