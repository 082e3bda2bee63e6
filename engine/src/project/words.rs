//! Cuts a line of a list, or of a `--used` file, into its words.

use crate::base::document::Document;
use crate::base::error::Error;

/// The words of a line of `document`, up to its comment. Blanks stay inside a word where brackets or quotes hold them.
/// `hint` says how such a line reads.
pub(super) fn split<'t>(line: &'t str, document: &Document, hint: &str) -> Result<Vec<&'t str>, Error> {
    let unclosed = |rest| document.error_at(rest, "this bracket or quote is never closed", hint);
    let mut words = Vec::with_capacity(line.len() / 8);
    let mut rest = line.trim_start();
    while !rest.is_empty() && !starts_comment(rest) {
        let (word, after) = rest.split_at(word_length(rest).map_err(unclosed)?);
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

/// The `#` of `1.#INF` starts none.
fn starts_comment(text: &str) -> bool {
    text.starts_with("//") || (text.starts_with('#') && !text.starts_with("#INF"))
}

/// For each byte, whether it is a letter, a digit, `_` or `=`.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'=';
        byte += 1;
    }
    table
};

/// An error is the rest of the text from a bracket or a quote that is never closed.
fn word_length(text: &str) -> Result<usize, &str> {
    // Lists can be megabytes of words such as `LIGHTS=4`, which need no scanner.
    let plain = text.bytes().position(|byte| !IS_PLAIN[usize::from(byte)]).unwrap_or(text.len());
    if matches!(text.as_bytes().get(plain), None | Some(b' ')) {
        return Ok(plain);
    }
    let mut scanner = Scanner::default();
    let end = text
        .char_indices()
        .find(|&(index, c)| scanner.is_outside(index, c) && (c.is_whitespace() || starts_comment(&text[index..])));
    match (end, scanner.opened_at) {
        (Some((end, _)), _) => Ok(end),
        (None, None) => Ok(text.len()),
        (None, Some(start)) => Err(&text[start..]),
    }
}

/// Follows the brackets and quotes of a text, one character at a time.
#[derive(Default)]
struct Scanner {
    depth: usize,
    quote: Option<char>,
    is_escaped: bool,
    /// Where the outermost of those that are open starts.
    opened_at: Option<usize>,
}

impl Scanner {
    /// Whether this character stands outside them all.
    fn is_outside(&mut self, index: usize, c: char) -> bool {
        let was_outside = self.opened_at.is_none();
        match (self.quote, c) {
            (Some(quote), _) => {
                self.quote = Some(quote).filter(|_| c != quote || self.is_escaped);
                self.is_escaped = c == '\\' && !self.is_escaped;
            }
            (None, '"' | '\'') => self.quote = Some(c),
            (None, '(' | '[' | '{') => self.depth += 1,
            (None, ')' | ']' | '}') => self.depth = self.depth.saturating_sub(1),
            (None, _) => {}
        }
        self.opened_at = self.opened_at.or(Some(index)).filter(|_| self.depth > 0 || self.quote.is_some());
        was_outside && self.opened_at.is_none()
    }
}

/// The name and the value in `NAME=VALUE`. Quotes around the whole are taken off, and so are single ones around a
/// value with blanks. Double quotes around a value make it a string, and stay.
pub(super) fn definition(word: &str) -> (&str, Option<&str>) {
    let word = unquoted(word);
    let Some((name, value)) = word.split_once('=') else { return (word, None) };
    let is_phrase = |text: &&str| text.len() > 1 && text.contains(char::is_whitespace);
    (name, Some(inside(value, '\'').filter(is_phrase).unwrap_or(value)))
}

fn inside(text: &str, quote: char) -> Option<&str> {
    text.strip_prefix(quote)?.strip_suffix(quote)
}

/// A word without the quotes around it, if it has any.
pub(super) fn unquoted(word: &str) -> &str {
    inside(word, '"').or(inside(word, '\'')).unwrap_or(word)
}

/// The word that [`unquoted`] reads as this name.
pub(super) fn of_name(name: &str) -> String {
    spelled(name, |word| unquoted(word) == name)
}

/// The word that [`definition`] reads as this macro.
pub(super) fn of_definition(name: &str, value: &str) -> String {
    spelled(&format!("{name}={value}"), |word| definition(word) == (name, Some(value)))
}

/// The text as it is or in quotes, whichever is first read back right as one word.
fn spelled(text: &str, is_read_right: impl Fn(&str) -> bool) -> String {
    let spellings = [text.to_owned(), format!("\"{text}\""), format!("'{text}'")];
    let is_one_word = |word: &str| !starts_comment(word) && word_length(word) == Ok(word.len());
    spellings.into_iter().find(|word| is_one_word(word) && is_read_right(word)).unwrap_or_else(|| text.into())
}

/// Whether a word runs on into another definition, as `A=1;B=1` and `A=1,` do.
pub(super) fn runs_on(word: &str) -> bool {
    let mut scanner = Scanner::default();
    let outside: String =
        word.char_indices().filter(|&(index, c)| scanner.is_outside(index, c)).map(|(_, c)| c).collect();
    let value = outside.split_once('=').map_or("", |(_, value)| value);
    let without_comparisons = ["==", "!=", "<=", ">="].iter().fold(value.to_owned(), |text, it| text.replace(it, ""));
    // The comma of `vector<float,2>` belongs to the value.
    let is_in_template = |comma: usize| value[..comma].contains('<') && value[comma..].contains('>');
    without_comparisons.contains([';', '=']) || value.match_indices(',').any(|(comma, _)| !is_in_template(comma))
}
