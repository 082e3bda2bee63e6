//! What follows a `:` in a declaration: semantics, registers, offsets and bit widths.

use super::*;

/// What DXC takes for a profile in `register(ps, t0)` or `register(ps_5_0, t0)`.
fn is_profile(word: &str) -> bool {
    matches!(word, "vs" | "ps" | "gs" | "cs") || (word.contains('_') && word.contains(|c: char| c.is_ascii_digit()))
}

impl Parser<'_> {
    pub(super) fn annotations(&mut self) -> Option<Vec<Annotation>> {
        let mut annotations = Vec::new();
        while self.eat(sym::COLON) {
            let (at, word) = (self.at(), self.peek());
            if !word.is_identifier() || binary_precedence(self.ahead(1)).is_some_and(|_| self.ahead(1) != sym::LESS) {
                annotations.push(Annotation::BitWidth(self.binary(ANY_OPERATOR)?));
                continue;
            }
            self.bump();
            match word {
                sym::REGISTER => annotations.push(Annotation::Register(self.register(at)?)),
                sym::PACKOFFSET => annotations.push(Annotation::PackOffset(self.pack_offset()?)),
                // A ray payload's `read(...)` and `write(...)`.
                _ if self.peek() == sym::OPEN_PAREN => self.skip_group(),
                _ => annotations.push(Annotation::Semantic(word, at)),
            }
        }
        // An effect's annotations.
        if self.eat(sym::LESS) {
            while !self.eat(sym::GREATER) {
                if self.at_end_of_block() {
                    return None;
                }
                self.skip_group();
            }
        }
        Some(annotations)
    }

    fn register(&mut self, at: u32) -> Option<Register> {
        self.expect(sym::OPEN_PAREN)?;
        let mut register = Register { at, ..Register::default() };
        self.list(sym::CLOSE_PAREN, |this| {
            let word = this.identifier()?;
            let (letter, digits) = word.as_str().split_at_checked(1)?;
            let letter = letter.chars().next()?;
            let number = if digits.is_empty() { Ok(0) } else { digits.parse() };
            if let Some(Ok(space)) = word.as_str().strip_prefix("space").map(str::parse) {
                register.space = Some(space);
            } else if let Ok(number) = number
                && "bcistu".contains(letter.to_ascii_lowercase())
                && register.slot.is_none()
            {
                register.slot = Some((letter.to_ascii_lowercase(), number));
                register.is_upper_case = letter.is_ascii_uppercase();
            } else if is_profile(word.as_str()) && this.peek() == sym::COMMA {
                register.profile = Some(word);
            } else {
                register.misspelled.get_or_insert(word);
            }
            if let Some(offset) = this.dimensions()?.pop() {
                register.offset = offset;
            }
            Some(())
        })?;
        Some(register)
    }

    fn pack_offset(&mut self) -> Option<u32> {
        self.expect(sym::OPEN_PAREN)?;
        let digits = self.identifier()?.as_str().get(1..)?;
        let row: u32 = if digits.is_empty() { 0 } else { digits.parse().ok()? };
        let column = if self.eat(sym::DOT) { "xyzwrgba".find(self.identifier()?.as_str())? as u32 % 4 } else { 0 };
        self.expect(sym::CLOSE_PAREN)?;
        row.checked_mul(16)?.checked_add(column * 4)
    }
}
