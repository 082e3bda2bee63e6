//! The text of one file.

use crate::base::digest::Digest;
use crate::base::symbol::Symbol;

#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    /// The resolved path from the project's folder. It identifies the file, however an include spells it.
    pub path: Symbol,
    pub text: String,
    /// The line ends of `text` that the file has as a carriage return alone, which FXC takes for a blank.
    pub lone_returns: Vec<usize>,
    /// Of all the above.
    pub digest: Digest,
}

impl Source {
    /// Makes line ends uniform, so that no digest depends on how the file was checked out.
    pub fn new(path: &str, mut text: String) -> Self {
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
        }
        let digest = Digest::of(&(path, Digest::of_bytes(text.as_bytes())));
        let lone_returns: Vec<usize> = text.match_indices('\r').map(|(offset, _)| offset).collect();
        if !lone_returns.is_empty() {
            text = text.replace('\r', "\n");
        }
        Self { path: Symbol::new(path), text, lone_returns, digest }
    }

    /// The text as FXC must get it.
    pub fn with_lone_returns(&self) -> String {
        let mut text = self.text.clone();
        for &offset in &self.lone_returns {
            text.replace_range(offset..=offset, "\r");
        }
        // A lone return before a line end stood before a CRLF, and must not become a part of one.
        text.replace("\r\n", "\r\r\n")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lone_return_stays_one_even_before_a_line_end() {
        let source = super::Source::new("a.hlsl", "a\rb\r\r\nc\r\nd".into());
        assert_eq!(source.text, "a\nb\n\nc\nd");
        assert_eq!(source.with_lone_returns(), "a\rb\r\r\nc\nd");
    }
}
