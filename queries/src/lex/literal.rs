//! The values of literals.

pub struct Integer {
    pub value: u64,
    pub unsigned: bool,
    pub long: bool,
}

pub fn integer(text: &str) -> Option<Integer> {
    if let Some(character) = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\'')) {
        return Some(Integer { value: unescape(character).chars().next()? as u64, unsigned: false, long: false });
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

pub fn float(text: &str) -> Option<f64> {
    if text.contains("#INF") {
        return Some(f64::INFINITY);
    }
    text.trim_end_matches(['f', 'F', 'h', 'H', 'l', 'L']).parse().ok()
}

/// Resolves the escapes in the text between a literal's quotes.
pub fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let mut result = String::with_capacity(text.len());
    while let Some(character) = characters.next() {
        result.push(match (character == '\\').then(|| characters.next()).flatten() {
            None => character,
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some('0') => '\0',
            Some(other) => other,
        });
    }
    result
}

/// A string literal that holds `text`.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
