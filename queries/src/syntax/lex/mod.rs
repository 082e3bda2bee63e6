//! Text to preprocessing tokens.

pub mod literal;
mod source;
mod swallowed;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
pub use source::Source;
pub use swallowed::SwallowedCode;

use crate::base::limits;
use crate::base::symbol::{Symbol, sym};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub symbol: Symbol,
    pub flags: TokenFlags,
    pub at: Position,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct TokenFlags: u8 {
        const AFTER_SPACE = 1 << 0;
        const LINE_START = 1 << 1;
        /// Names a macro, but was seen inside that macro's own expansion.
        const NEVER_EXPAND = 1 << 2;
        /// Not a token: marks where a macro's expansion ends.
        const MACRO_END = 1 << 3;
        /// Part of a macro's replacement, and not read straight from a file.
        const FROM_MACRO = 1 << 4;
    }
}

/// A byte of a file. What a macro produces stands at the macro's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: Symbol,
    pub offset: u32,
}

impl Token {
    pub fn after_space(self) -> bool {
        self.flags.contains(TokenFlags::AFTER_SPACE)
    }

    /// The byte after it, if it was read from a file and no backslash continues a line inside it.
    pub fn end(self) -> u32 {
        self.at.offset + self.symbol.as_str().len() as u32
    }

    /// Another token in this one's place.
    pub fn respelled(self, symbol: Symbol) -> Self {
        Self { symbol, flags: self.flags & (TokenFlags::AFTER_SPACE | TokenFlags::LINE_START), at: self.at }
    }
}

/// Tokens as they were written, with any white space reduced to one blank.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.after_space() && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.symbol.as_str());
    }
    text
}

pub struct Lexed {
    /// Lexing stops once there are more than [`limits::TOKENS`].
    pub tokens: Vec<Token>,
    pub unterminated_comment: Option<Position>,
    pub irregularities: Vec<(Irregularity, Position)>,
}

/// What a compiler warns of, or Kiln refuses, between the tokens.
#[derive(Clone, Copy)]
pub enum Irregularity {
    /// A block comment holds another `/*`.
    NestedComment,
    /// A backslash has blanks between it and the end of its line.
    BlankAfterBackslash,
    /// A continued line parts the `*` and the `/` that end a comment.
    SplitCommentEnd,
    ContinuedLineComment,
    SwallowedCode(SwallowedCode),
}

pub fn lex(file: Symbol, text: &str) -> Lexed {
    let (text, all_splices) = join_continued_lines(file, text);
    let mut splices = all_splices.iter().peekable();
    // They are kept only if there are splices, whose warnings depend on the comments around them.
    let mut comments = Vec::new();
    let mut removed = 0;
    let mut position = |offset: usize| {
        while let Some(splice) = splices.next_if(|splice| splice.offset <= offset) {
            removed += splice.removed_bytes;
        }
        Position { file, offset: (offset + removed) as u32 }
    };
    // Most words of a file repeat, so a local table avoids taking the shared interner's locks for each.
    let mut seen = FxHashMap::default();
    let mut lexed =
        Lexed { tokens: Vec::with_capacity(text.len() / 6), unterminated_comment: None, irregularities: Vec::new() };
    let (mut offset, mut flags) = (0, TokenFlags::LINE_START);
    // The first token of the latest line that has one.
    let mut line = 0;
    while offset < text.len() && lexed.tokens.len() <= limits::TOKENS {
        let rest = &text[offset..];
        let length = match rest.as_bytes() {
            [b'\n', ..] => {
                flags |= TokenFlags::LINE_START;
                1
            }
            [b' ' | b'\t' | 0 | 0x0b | 0x0c | 0x1a, ..] => 1,
            [0xc2, 0xa0, ..] => 2,
            [0xef, 0xbb, 0xbf, ..] | [0xe3, 0x80, 0x80, ..] => 3,
            [b'/', b'/', ..] => line_length(rest),
            [b'/', b'*', ..] if holds_free_text(directive(&lexed.tokens[line..], flags)) => line_length(rest),
            [b'/', b'*', ..] => match rest[2..].split_once("*/") {
                Some((inside, _)) => {
                    let nested = inside.match_indices("/*").find(|(index, _)| *index > 0);
                    let nested = nested.map(|(index, _)| (Irregularity::NestedComment, position(offset + 2 + index)));
                    lexed.irregularities.extend(nested);
                    inside.len() + 4
                }
                None => {
                    lexed.unterminated_comment = Some(position(offset));
                    rest.len()
                }
            },
            _ => {
                if flags.contains(TokenFlags::LINE_START) {
                    line = lexed.tokens.len();
                }
                let header_name =
                    rest.starts_with('<').then(|| header_name_length(directive(&lexed.tokens[line..], flags), rest));
                let word = &rest[..header_name.flatten().unwrap_or_else(|| token_length(rest))];
                let symbol = *seen.entry(word).or_insert_with(|| Symbol::new(word));
                lexed.tokens.push(Token { symbol, flags, at: position(offset) });
                flags = TokenFlags::empty();
                offset += word.len();
                continue;
            }
        };
        if !all_splices.is_empty() && rest.starts_with('/') {
            comments.push(offset..offset + length);
        }
        offset += length;
        flags |= TokenFlags::AFTER_SPACE;
    }
    lexed.irregularities.extend(splice_irregularities(&text, &all_splices, &comments));
    lexed.irregularities.extend(swallowed::find(&text, &all_splices, &comments));
    lexed
}

/// `text` has its lines joined, and `comments` are ranges of it.
fn splice_irregularities(text: &str, splices: &[Splice], comments: &[Range<usize>]) -> Vec<(Irregularity, Position)> {
    let mut found = Vec::new();
    for splice in splices {
        let irregularity = match splice.comment(comments) {
            Some(block) if splice.is_inside_block(block, text) => {
                (splice.offset + 1 == block.end).then_some(Irregularity::SplitCommentEnd)
            }
            _ if splice.has_blanks() => Some(Irregularity::BlankAfterBackslash),
            Some(line) if text[line.clone()].starts_with("//") => Some(Irregularity::ContinuedLineComment),
            _ => None,
        };
        found.extend(irregularity.map(|it| (it, splice.at)));
    }
    found
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

/// What follows the `#`, if `line` is a directive and the next token, with these `flags`, continues it.
fn directive(line: &[Token], flags: TokenFlags) -> &[Token] {
    match line {
        [hash, rest @ ..] if hash.symbol == sym::HASH && !flags.contains(TokenFlags::LINE_START) => rest,
        _ => &[],
    }
}

/// DXC reads these to the end of the line, so `/*` opens no comment in them.
fn holds_free_text(directive: &[Token]) -> bool {
    let word = |index: usize| directive.get(index).map_or("", |token| token.symbol.as_str());
    matches!((word(0), word(1)), ("warning", _) | ("pragma", "mark"))
}

/// The `<name>` of an include is one token, since it may hold `//`, quotes and runs of blanks.
fn header_name_length(directive: &[Token], text: &str) -> Option<usize> {
    if !matches!(directive, [name] if name.symbol.as_str() == "include") {
        return None;
    }
    text[..line_length(text)].find('>').map(|close| close + 1)
}

/// A place where two lines were joined.
struct Splice {
    /// In the joined text.
    offset: usize,
    removed_bytes: usize,
    /// The backslash in the file.
    at: Position,
    follows_non_ascii: bool,
}

impl Splice {
    fn has_blanks(&self) -> bool {
        self.removed_bytes > "\\\n".len()
    }

    /// The comment that it stands in, or at the end of.
    fn comment<'c>(&self, comments: &'c [Range<usize>]) -> Option<&'c Range<usize>> {
        let comment = comments.get(comments.partition_point(|comment| comment.end < self.offset));
        comment.filter(|comment| comment.start < self.offset)
    }

    fn is_inside_block(&self, comment: &Range<usize>, text: &str) -> bool {
        text[comment.clone()].starts_with("/*") && self.offset < comment.end
    }
}

/// Removes each backslash that ends a line, together with the line break.
fn join_continued_lines(file: Symbol, text: &str) -> (Cow<'_, str>, Vec<Splice>) {
    let (mut joined, mut splices, mut copied) = (String::new(), Vec::new(), 0);
    for (backslash, _) in text.match_indices('\\') {
        if let Some(next_line) = text[backslash + 1..].trim_start_matches([' ', '\t']).strip_prefix('\n') {
            joined.push_str(&text[copied..backslash]);
            copied = text.len() - next_line.len();
            splices.push(Splice {
                offset: joined.len(),
                removed_bytes: copied - backslash,
                at: Position { file, offset: backslash as u32 },
                follows_non_ascii: text[..backslash].ends_with(|c: char| !c.is_ascii()),
            });
        }
    }
    if splices.is_empty() { (text.into(), splices) } else { ((joined + &text[copied..]).into(), splices) }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The length in bytes of the token that `text` starts with.
pub fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [] => 0,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(bytes),
        [quote @ (b'"' | b'\''), ..] => quoted_length(bytes, *quote),
        [b'L', quote @ (b'"' | b'\''), ..] => 1 + quoted_length(&bytes[1..], *quote),
        [first, ..] if is_word_byte(*first) || !first.is_ascii() => {
            let continues = |c: char| if c.is_ascii() { is_word_byte(c as u8) } else { c.is_alphanumeric() };
            text.find(|c| !continues(c)).unwrap_or(text.len()).max(text.ceil_char_boundary(1))
        }
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] | [b'-', b'>', b'*', ..] => 3,
        [b'-', b'>', ..] | [b'.', b'*', ..] => 2,
        [first @ (b'+' | b'-' | b'&' | b'|' | b'<' | b'>' | b':' | b'#'), second, ..] if first == second => 2,
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..] => 2,
        _ => 1,
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match &bytes[length - 1..] {
            // `1.xxx` is a swizzle of 1.
            [_, b'.', b'x' | b'r', ..] => return length,
            [b'.', b'#', b'I', b'N', b'F', ..] => 4,
            [b'e' | b'E', b'+' | b'-', ..] | [_, b'.', ..] => 1,
            [b'p' | b'P', b'+' | b'-', ..] if matches!(bytes, [b'0', b'x' | b'X', ..]) => 1,
            [_, next, ..] if is_word_byte(*next) => 1,
            _ => return length,
        };
    }
}

/// A quote that is never closed takes the rest of its line, hiding any macro or `/*` there.
fn quoted_length(bytes: &[u8], quote: u8) -> usize {
    let mut length = 1;
    loop {
        match bytes[length..] {
            [] | [b'\n', ..] => return length,
            [b'\\', escaped, ..] if escaped != b'\n' => length += 2,
            [byte, ..] if byte == quote => return length + 1,
            _ => length += 1,
        }
    }
}
