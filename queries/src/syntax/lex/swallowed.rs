//! Finds code that is lost if a file which is not UTF-8 is read as UTF-8.
//!
//! In Shift-JIS, GBK and Big5, the second byte of a character may be that of a backslash. If such a character ends a
//! comment, the next line joins the comment. The bytes do not tell whether that was meant, so Kiln refuses the file.

use std::ops::Range;

use super::{Irregularity, Position, Source, Splice, lex, line_length};
use crate::base::symbol::sym;

/// A line of code after a backslash that may be half of a character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SwallowedCode {
    /// Whether blanks follow the backslash.
    has_blanks: bool,
    /// Whether the line may change where a branch ends, so that it matters even in a branch that is not taken.
    pub shapes_branches: bool,
}

impl SwallowedCode {
    pub const MESSAGE: &str =
        "this line is not UTF-8, and its last byte is read as a backslash, which hides the next line";
    pub const HELP: &str = "save the file as UTF-8, or end the line with another character";

    /// FXC does not continue a line that has blanks after its backslash.
    pub fn is_lost(self, is_fxc: bool) -> bool {
        !(is_fxc && self.has_blanks)
    }
}

impl Source {
    /// The first line that swallows code, in any branch. It is counted from 0.
    pub fn line_that_swallows_code(&self, is_fxc: bool) -> Option<usize> {
        if !has_stray_bytes(&self.text) {
            return None;
        }
        let (_, at) = lex(self.path, &self.text).irregularities.into_iter().find(
            |(irregularity, _)| matches!(irregularity, Irregularity::SwallowedCode(code) if code.is_lost(is_fxc)),
        )?;
        Some(self.text.bytes().take(at.offset as usize).filter(|&byte| byte == b'\n').count())
    }
}

/// Bytes that are not UTF-8 were replaced when the file was read.
fn has_stray_bytes(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// `text` has its lines joined, and `comments` are ranges of it.
pub(super) fn find(text: &str, splices: &[Splice], comments: &[Range<usize>]) -> Vec<(Irregularity, Position)> {
    if splices.is_empty() || !has_stray_bytes(text) {
        return Vec::new();
    }
    // Some bytes of another encoding form valid UTF-8 by chance, so any character outside ASCII is in doubt.
    let doubtful: Vec<&Splice> = splices.iter().filter(|splice| splice.follows_non_ascii).collect();
    let mut found = Vec::new();
    for (index, splice) in doubtful.iter().enumerate() {
        // A block comment ends in the same place whether or not its lines are joined.
        if splice.comment(comments).is_some_and(|comment| splice.is_inside_block(comment, text)) {
            continue;
        }
        let end = doubtful.get(index + 1).map_or(text.len(), |next| next.offset);
        let rest = &text[splice.offset..end];
        let next_line = lex(sym::END, &rest[..line_length(rest)]);
        let opens_comment = next_line.unterminated_comment.is_some();
        if next_line.tokens.is_empty() && !opens_comment {
            continue;
        }
        let words: Vec<&str> = next_line.tokens.iter().take(2).map(|token| token.symbol.as_str()).collect();
        let is_conditional = matches!(words[..], ["#", "if" | "ifdef" | "ifndef" | "elif" | "else" | "endif"]);
        let code = SwallowedCode { has_blanks: splice.has_blanks(), shapes_branches: is_conditional || opens_comment };
        found.push((Irregularity::SwallowedCode(code), splice.at));
    }
    found
}
