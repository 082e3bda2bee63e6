//! Where each token of a declaration stands, in about one byte a token.
//!
//! Every permutation has its own positions for a function with an `#if` inside, and only a finding reads them.

use crate::base::symbol::sym;
use crate::syntax::lex::Position;

/// The step to a token that is not a little way after the one before it.
const JUMP: u8 = u8::MAX;
const NOWHERE: Position = Position { file: sym::END, offset: u32::MAX };

#[derive(Clone, Debug)]
pub struct Positions {
    /// For each token, its distance in bytes from the one before.
    steps: Vec<u8>,
    /// The position for each [`JUMP`].
    jumps: Vec<Position>,
    last: Position,
}

impl Default for Positions {
    fn default() -> Self {
        Self { steps: Vec::new(), jumps: Vec::new(), last: NOWHERE }
    }
}

impl Positions {
    #[inline]
    pub(super) fn extend(&mut self, positions: impl Iterator<Item = Position>) {
        let (jumps, mut last) = (&mut self.jumps, self.last);
        self.steps.extend(positions.map(|at| {
            let before = std::mem::replace(&mut last, at);
            match at.offset.checked_sub(before.offset).and_then(|step| u8::try_from(step).ok()) {
                Some(step) if step != JUMP && at.file == before.file => step,
                _ => {
                    jumps.push(at);
                    JUMP
                }
            }
        }));
        self.last = last;
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.steps.truncate(length);
        self.jumps.truncate(self.steps.iter().filter(|&&step| step == JUMP).count());
        self.last = NOWHERE;
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Position> {
        let (mut jumps, mut at) = (self.jumps.iter().copied(), NOWHERE);
        self.steps.iter().map(move |&step| {
            at = match step {
                JUMP => jumps.next().unwrap_or(at),
                _ => Position { offset: at.offset.saturating_add(step.into()), ..at },
            };
            at
        })
    }

    /// It takes time for all the tokens before this one.
    pub fn get(&self, token: usize) -> Option<Position> {
        self.iter().nth(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_position_comes_back() {
        let places = [(sym::DOT, 0), (sym::DOT, 254), (sym::DOT, 509), (sym::DOT, 509), (sym::DOT, 3), (sym::HASH, 4)];
        let given = places.map(|(file, offset)| Position { file, offset });
        let mut positions = Positions::default();
        positions.extend(given.into_iter());
        assert!(positions.iter().eq(given));
        positions.truncate(3);
        positions.extend(given[3..].iter().copied());
        assert!(positions.iter().eq(given));
    }
}
