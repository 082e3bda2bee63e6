//! Configuration files, and errors that point into them.

use std::ops::Range;
use std::path::Path;

use kiln_queries::base::diagnostic::Location;
use serde::de::DeserializeOwned;

use super::diagnostic::Diagnostic;
use super::disk::{decode_text, read_text, slashed};
use super::error::{Error, Result};
use super::memory::MemoryFiles;
use super::text::suggest;

/// A configuration file, for pointing at its mistakes.
pub(crate) struct Document {
    pub path: String,
    pub text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: slashed(path), text: read_text(path).map_err(Error::io("read", path))? })
    }

    /// As [`Self::read`], but a text in memory comes first.
    pub fn read_over(path: &Path, unsaved: &MemoryFiles) -> Result<Self> {
        let Some(bytes) = unsaved.text_at(path) else { return Self::read(path) };
        Ok(Self { path: slashed(path), text: decode_text(&bytes).map_err(Error::io("read", path))? })
    }

    /// For a file of one item per line. A line may end in LF, CR LF or a bare CR; in the result each ends in LF.
    pub fn with_plain_line_ends(self) -> Self {
        if !self.text.contains('\r') {
            return self;
        }
        Self { text: self.text.replace("\r\n", "\n").replace('\r', "\n"), ..self }
    }

    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let (span, message) = (error.span().unwrap_or(0..0), error.message().trim());
            // Serde quotes the key, and then each one that it expected.
            let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
            match quoted.split_first() {
                Some((key, known)) if message.starts_with("unknown field") => {
                    self.error(span, format!("unknown key `{key}`"), suggest(key, known))
                }
                Some((word, known)) if message.starts_with("unknown variant") => {
                    self.error(span, format!("unknown value `{word}`"), suggest(word, known))
                }
                _ if let Some(pasted) = self.text.get(span.start..).and_then(lookalike_in_line) => {
                    let help = format!(
                        "this line has U+{:04X}, as pasted text does; type a plain space or quote",
                        u32::from(pasted)
                    );
                    self.error(span, message, help)
                }
                _ if message.contains("escape") || message.contains("unicode") => {
                    self.error(span, message, "write a path with forward slashes, or in 'single quotes'")
                }
                _ => self.error(
                    span,
                    message.replace("missing field", "missing key"),
                    "docs/manifest.md lists the keys and their types",
                ),
            }
        })
    }

    /// An error at `word`, which is a part of the document's own text.
    pub fn error_at(&self, word: &str, message: impl Into<String>, help: impl Into<String>) -> Error {
        let start = word.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        self.error(start..start + word.len(), message, help)
    }

    pub fn error(&self, span: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Error {
        Error::Configuration(self.diagnostic(span, message, help).into())
    }

    pub fn diagnostic(&self, span: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::configuration(
            message.into(),
            Some(Location::of_span(&self.path, &self.text, span)),
            vec![help.into()],
        )
    }
}

/// A space or quote that is not ASCII, before the line's end or comment.
fn lookalike_in_line(text: &str) -> Option<char> {
    text.chars()
        .take_while(|c| !"\n#".contains(*c))
        .find(|c| !c.is_ascii() && (c.is_whitespace() || "“”‘’".contains(*c)))
}
