//! The text of one file.

use crate::digest::Digest;
use crate::symbol::Symbol;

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
        // A backslash after an undecodable byte is the second half of a Shift-JIS character. At the end of a
        // comment it would swallow the next line.
        if text.contains("\u{fffd}\\\n") {
            text = text.replace("\u{fffd}\\\n", "\u{fffd}\n");
        }
        let digest = Digest::of(&(path, Digest::of_bytes(text.as_bytes())));
        Self { path: Symbol::new(path), text, digest }
    }
}
