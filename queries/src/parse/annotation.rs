//! What follows a `:` in a declaration: semantics, registers, offsets and bit widths.

use super::*;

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
                sym::REGISTER => annotations.push(Annotation::Register(self.register()?)),
                sym::PACKOFFSET => annotations.push(Annotation::PackOffset(self.pack_offset()?)),
                // A ray payload's `read(...)` and `write(...)`.
                _ if self.peek() == sym::OPEN_PAREN => self.skip_group(),
                _ => annotations.push(Annotation::Semantic(word, at)),
            }
        }
        // An effect's annotations.
        if self.eat(sym::LESS) {
            while !self.eat(sym::GREATER) {
                (!self.at_end_of_block()).then(|| self.skip_group())?;
            }
        }
        Some(annotations)
    }

    fn register(&mut self) -> Option<Register> {
        self.expect(sym::OPEN_PAREN)?;
        let mut register = Register::default();
        self.list(sym::CLOSE_PAREN, |this| {
            let word = this.identifier()?;
            let (letter, number) = word.as_str().split_at_checked(1)?;
            if let Some(space) = word.as_str().strip_prefix("space") {
                register.space = Some(space.parse().ok()?);
            } else if let Ok(number) = if number.is_empty() { Ok(0) } else { number.parse() } {
                register.slot = Some((letter.chars().next()?.to_ascii_lowercase(), number));
                register.offset = this.dimensions()?.pop().flatten();
            } else {
                register.profile = Some(word);
            }
            Some(())
        })?;
        Some(register)
    }

    fn pack_offset(&mut self) -> Option<u32> {
        self.expect(sym::OPEN_PAREN)?;
        let row: u32 = self.identifier()?.as_str().get(1..)?.parse().unwrap_or(0);
        let column = if self.eat(sym::DOT) { "xyzwrgba".find(self.identifier()?.as_str())? as u32 % 4 } else { 0 };
        self.expect(sym::CLOSE_PAREN)?;
        row.checked_mul(16)?.checked_add(column * 4)
    }
}
