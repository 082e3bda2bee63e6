//! The values of literals.

use std::iter::Peekable;
use std::str::Chars;

pub struct Integer {
    pub value: u64,
    pub unsigned: bool,
    pub long: bool,
}

pub fn integer(text: &str) -> Option<Integer> {
    if let Some(value) = character(text) {
        return Some(Integer { value: u64::from(value as u32), unsigned: false, long: false });
    }
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', b'b' | b'B', ..] => (&number[2..], 2),
        [b'0', ..] => (number, 8),
        _ => (number, 10),
    };
    let suffix = &text[number.len()..];
    let value = u64::from_str_radix(digits, radix).ok()?;
    Some(Integer { value, unsigned: suffix.contains(['u', 'U']), long: suffix.contains(['l', 'L']) })
}

/// A plain character is a signed byte; several are packed, the first highest.
pub fn character(text: &str) -> Option<i32> {
    let narrow = text.strip_prefix('L').unwrap_or(text);
    let content = unescape(narrow.strip_prefix('\'')?.strip_suffix('\'')?);
    let packed = content.chars().map(|character| character as i32).reduce(|high, low| high << 8 | low)?;
    let is_byte = narrow.len() == text.len() && content.chars().count() == 1;
    Some(if is_byte { i32::from(packed as i8) } else { packed })
}

pub fn float(text: &str) -> Option<f64> {
    if text.contains("#INF") {
        return Some(f64::INFINITY);
    }
    text.trim_end_matches(['f', 'F', 'h', 'H', 'l', 'L']).parse().ok()
}

/// Resolves the escapes in the text between a literal's quotes.
pub fn unescape(text: &str) -> String {
    let mut characters = text.chars().peekable();
    let mut result = String::with_capacity(text.len());
    while let Some(character) = characters.next() {
        result.push(match (character == '\\').then(|| characters.next()).flatten() {
            None => character,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some('x') => numeric_escape(0, &mut characters, 16, usize::MAX),
            Some(digit @ '0'..='7') => numeric_escape(digit as u32 - '0' as u32, &mut characters, 8, 2),
            Some(other) => other,
        });
    }
    result
}

fn numeric_escape(start: u32, characters: &mut Peekable<Chars>, radix: u32, most_digits: usize) -> char {
    let digits = std::iter::from_fn(|| characters.next_if(|next| next.is_digit(radix))?.to_digit(radix));
    let code = digits.take(most_digits).fold(start, |code, digit| code.saturating_mul(radix).saturating_add(digit));
    char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// A string literal that holds `text`.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
