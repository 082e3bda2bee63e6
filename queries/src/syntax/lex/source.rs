//! The text of one file.

use crate::base::digest::Digest;
use crate::base::symbol::Symbol;

#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// The resolved path from the project's folder. It identifies the file, however an include spells it.
    pub path: Symbol,
    pub text: String,
    /// Of the path and the text.
    pub digest: Digest,
}

impl Source {
    /// Makes line ends uniform, so that no digest depends on how the file was checked out.
    pub fn new(path: &str, mut text: String) -> Self {
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        if text.contains('\u{fffd}') {
            text = text.split('\n').map(without_trail_byte).collect::<Vec<_>>().join("\n");
        }
        let digest = Digest::of(&(path, Digest::of_bytes(text.as_bytes())));
        Self { path: Symbol::new(path), text, digest }
    }
}

/// In a comment that is not UTF-8, a backslash straight after a foreign byte is the second half of a Shift-JIS
/// character. At the end of the line it would swallow the next one.
fn without_trail_byte(line: &str) -> &str {
    line.strip_suffix('\\')
        .filter(|rest| rest.contains('\u{fffd}') && rest.ends_with(|c: char| !c.is_ascii()))
        .unwrap_or(line)
}
