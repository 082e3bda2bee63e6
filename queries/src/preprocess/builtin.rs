//! Macros that the preprocessor computes: `__LINE__`, `__has_include`, `_Pragma` and the like.

use super::{Preprocessor, Step};
use crate::lex::{Token, lex, literal, spell};
use crate::symbol::{Symbol, sym};

pub(super) const NAMES: [Symbol; 12] = [
    sym::FILE,
    sym::LINE,
    sym::COUNTER,
    sym::INCLUDE_LEVEL,
    sym::PRAGMA_OPERATOR,
    sym::HAS_INCLUDE,
    sym::HAS_FEATURE,
    sym::HAS_EXTENSION,
    sym::HAS_BUILTIN,
    sym::HAS_ATTRIBUTE,
    sym::HAS_CPP_ATTRIBUTE,
    sym::HAS_WARNING,
];

impl Preprocessor<'_> {
    /// The token that stands for a builtin macro. `_Pragma` is left for [`Self::pragma_operator`].
    pub(super) fn builtin(&mut self, name: Token) -> Step<Token> {
        let text = match name.symbol {
            sym::PRAGMA_OPERATOR => return Ok(name),
            sym::FILE => literal::quote(&self.locate(name.at).file),
            sym::LINE => self.locate(name.at).line.to_string(),
            sym::COUNTER => {
                self.unrepeatable += 1;
                self.counter += 1;
                (self.counter - 1).to_string()
            }
            sym::INCLUDE_LEVEL => {
                self.unrepeatable += 1;
                self.open_files.len().saturating_sub(1).to_string()
            }
            sym::HAS_INCLUDE => {
                let operand = self.operand(name)?;
                u8::from(self.has_include(&operand, name.at)?).to_string()
            }
            _ => {
                // Only the compiler knows the answer, so it must see the question.
                let operand = spell(&self.operand(name)?);
                self.note_question_for_compiler(name, &operand);
                "0".into()
            }
        };
        Ok(name.respelled(Symbol::new(&text)))
    }

    pub(super) fn pragma_operator(&mut self, name: Token) -> Step<()> {
        let operand = self.operand(name)?;
        let operand = self.expand_all(&operand)?;
        let Some(text) = operand.first().and_then(|string| string.symbol.unquoted()) else {
            return Err(self.error(name.at, "`_Pragma` takes one string literal"));
        };
        let mut tokens = lex(name.at.file, &literal::unescape(text)).tokens;
        tokens.iter_mut().for_each(|token| token.at = name.at);
        self.pragma(&tokens, name.at)
    }

    fn operand(&mut self, name: Token) -> Step<Vec<Token>> {
        if !self.next_is(sym::OPEN_PAREN) {
            return Err(self.error(name.at, format!("expected `(` after `{}`", name.symbol)));
        }
        Ok(self.arguments(name, 1, true)?.pop().unwrap_or_default())
    }

    fn note_question_for_compiler(&mut self, name: Token, operand: &str) {
        let message = format!("Kiln cannot answer `{}({operand})`, and reads it as 0", name.symbol);
        let finding = self.finding(crate::diagnostic::Lint::NotUnderstood, name.at, message);
        self.findings.push(finding.help("the compiler gets the original source, and answers for itself"));
        self.needs_original = true;
        self.unrepeatable += 1;
    }
}
