//! The words, numbers and punctuation of a root signature.

use super::keywords::Names;
use crate::base::diagnostic::{Finding, Lint, closest};

pub(super) type Parsed<T> = Result<T, Finding<u32>>;

pub(super) struct Scanner<'a> {
    text: &'a str,
    position: usize,
}

pub(super) fn error<T>(at: u32, message: impl Into<String>, help: impl Into<String>) -> Parsed<T> {
    Err(Finding::new(Lint::RootSignatureSyntax, message).at(at).help(help))
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// Where the next token starts. Only the space character separates tokens.
    pub fn at(&self) -> u32 {
        (self.text.len() - self.text[self.position..].trim_start_matches(' ').len()) as u32
    }

    /// Empty at the end.
    pub fn peek(&self) -> &'a str {
        let rest = &self.text[self.at() as usize..];
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let length = rest
            .find(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || is_number && "+-.".contains(c)))
            .unwrap_or(rest.len());
        &rest[..length.max(rest.ceil_char_boundary(1))]
    }

    pub fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.position = self.at() as usize + token.len();
        token
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        self.peek().eq_ignore_ascii_case(wanted) && !self.next().is_empty()
    }

    pub fn unexpected<T>(&self, wanted: &str, help: impl Into<String>) -> Parsed<T> {
        match self.peek() {
            "" => error(self.at(), format!("expected {wanted} at the end of the root signature"), help),
            "\t" | "\n" | "\r" => {
                error(self.at(), "a root signature cannot hold a tab or a line break", "separate its words with spaces")
            }
            found => error(self.at(), format!("expected {wanted} in the root signature, found `{found}`"), help),
        }
    }

    pub fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) {
            Ok(())
        } else {
            self.unexpected(
                &format!("`{wanted}`"),
                "an element reads like `CBV(b0, space = 1)`, with commas between elements",
            )
        }
    }

    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, wanted: &str, help: &str, read: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let Some(value) = read(self.peek()) else { return self.unexpected(wanted, help) };
        self.next();
        Ok(value)
    }

    pub fn integer(&mut self) -> Parsed<u32> {
        self.take("a number", "write a decimal integer that fits 32 bits", |token| token.parse().ok())
    }

    pub fn float(&mut self) -> Parsed<f32> {
        let read = |token: &str| match token.parse::<i64>() {
            Ok(integer) => (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&integer).then_some(integer as f32),
            Err(_) => token
                .strip_suffix(['f', 'F'])
                .unwrap_or(token)
                .parse::<f64>()
                .ok()
                .filter(|value| value.abs() <= f64::from(f32::MAX))
                .map(|value| value as f32),
        };
        self.take("a number", "write a decimal number that fits a float", read)
    }

    pub fn register(&mut self, letter: char) -> Parsed<u32> {
        self.take(
            &format!("a register such as `{letter}0`"),
            "the letter is lower case, and must suit the element",
            |token| token.strip_prefix(letter)?.parse().ok(),
        )
    }

    /// One of `choices`, in any letter case, by its index.
    pub fn word(&mut self, what: &str, choices: &[impl AsRef<str>]) -> Parsed<usize> {
        let names = || choices.iter().map(AsRef::as_ref);
        let Some(index) = names().position(|choice| choice.eq_ignore_ascii_case(self.peek())) else {
            let suggestion = closest(self.peek(), names()).map(|name| format!("did you mean `{name}`?"));
            return self.unexpected(
                what,
                suggestion.unwrap_or_else(|| format!("the choices are {}", names().collect::<Vec<_>>().join(", "))),
            );
        };
        self.next();
        Ok(index)
    }

    pub fn named(&mut self, what: &str, prefix: &str, names: &Names) -> Parsed<u32> {
        let choices: Vec<String> = names.iter().map(|(name, _)| format!("{prefix}{name}")).collect();
        Ok(names[self.word(what, &choices)?].1)
    }

    /// `0`, or names joined by `|`.
    pub fn flags(&mut self, names: &Names) -> Parsed<u32> {
        if self.peek().parse() == Ok(0u32) {
            self.next();
            return Ok(0);
        }
        let mut flags = self.named("a flag", "", names)?;
        while self.eat("|") {
            flags |= self.named("a flag", "", names)?;
        }
        Ok(flags)
    }
}
