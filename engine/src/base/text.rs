//! Words and numbers for messages.

use std::borrow::Cow;

/// How many choices a hint lists.
pub(crate) const MOST_CHOICES: usize = 32;

/// With commas between thousands.
pub(crate) fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Such as `1 slice` or `2,048 slices`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A hint for a `word` that is none of the `known` ones.
pub(crate) fn suggest(word: &str, known: &[&str]) -> String {
    match kiln_queries::base::diagnostic::closest(word, known.iter().copied()) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None if known.is_empty() => "there are none".into(),
        None if known.len() > MOST_CHOICES => {
            let others = grouped((known.len() - MOST_CHOICES) as u64);
            format!("the choices are `{}` and {others} more", known[..MOST_CHOICES].join("`, `"))
        }
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}

/// Words quoted for a POSIX shell, where they need it.
pub(crate) fn command_line<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let is_plain = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"=_-./,+".contains(&byte))
    };
    let quote = |word| if is_plain(word) { word.into() } else { shlex::try_quote(word).unwrap_or_default() };
    words.map(quote).collect::<Vec<Cow<str>>>().join(" ")
}
