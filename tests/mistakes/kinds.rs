//! The kinds of mistake. Each is an edit of tokens that knows no types, so that Kiln's model has no say in what is tried.

use std::ops::Range;

use kiln_queries::base::symbol::sym;
use kiln_queries::syntax::lex::{Token, lex};

/// Gives the edit that plants the mistake at a token, if that is a place for it.
type EditAt = fn(&Code, usize) -> Option<Edit>;

pub const KINDS: [(&str, EditAt); 20] = [
    ("misspelled variable", misspelled_variable),
    ("misspelled function", misspelled_function),
    ("misspelled type", misspelled_type),
    ("misspelled member", misspelled_member),
    ("missing declaration", missing_declaration),
    ("repeated declaration", repeated_declaration),
    ("bad swizzle", bad_swizzle),
    ("narrower swizzle", narrower_swizzle),
    ("vector of another size", vector_of_another_size),
    ("wrong constructor", wrong_constructor),
    ("missing argument", missing_argument),
    ("extra argument", extra_argument),
    ("swapped arguments", swapped_arguments),
    ("assignment to a constant", assignment_to_a_constant),
    ("reversed assignment", reversed_assignment),
    ("read-only resource", read_only_resource),
    ("texture of another shape", texture_of_another_shape),
    ("missing return", missing_return),
    ("wrong operator", wrong_operator),
    ("missing member or index", missing_member_or_index),
];

const KEYWORDS: [&str; 10] = ["if", "for", "while", "switch", "return", "else", "case", "register", "true", "false"];

pub struct Code<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

/// Tokens, and the text to put in their place.
pub struct Edit(Range<usize>, String);

impl<'a> Code<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, tokens: lex(sym::END, text).tokens }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn edited(&self, Edit(tokens, new): &Edit) -> String {
        format!("{}{new} {}", &self.text[..self.start(tokens.start)], &self.text[self.start(tokens.end)..])
    }

    fn start(&self, index: usize) -> usize {
        self.tokens.get(index).map_or(self.text.len(), |token| token.at.offset as usize)
    }

    fn text_of(&self, tokens: Range<usize>) -> &str {
        &self.text[self.start(tokens.start)..self.start(tokens.end)]
    }

    fn word(&self, index: usize) -> &'static str {
        self.tokens.get(index).map_or("", |token| token.symbol.as_str())
    }

    fn before(&self, index: usize) -> &'static str {
        self.word(index.wrapping_sub(1))
    }

    fn is_name(&self, index: usize) -> bool {
        self.tokens.get(index).is_some_and(|it| it.symbol.is_identifier() && !KEYWORDS.contains(&it.symbol.as_str()))
    }

    fn starts_statement(&self, index: usize) -> bool {
        matches!(self.before(index), ";" | "{" | "}")
    }

    /// The next of the `wanted` tokens outside brackets. None if a bracket around `from` closes first.
    fn find(&self, from: usize, wanted: &[&str]) -> Option<usize> {
        let mut depth = 0usize;
        for index in from..self.len() {
            match self.word(index) {
                word if depth == 0 && wanted.contains(&word) => return Some(index),
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.checked_sub(1)?,
                _ => {}
            }
        }
        None
    }

    /// A name with `(` after it, which is neither being declared nor an attribute.
    fn is_call(&self, index: usize) -> bool {
        let is_declared = self.is_name(index.wrapping_sub(1)) || matches!(self.before(index), "[" | ":");
        self.is_name(index) && self.word(index + 1) == "(" && !is_declared
    }

    /// The arguments of a call that is no constructor, and has some.
    fn arguments(&self, index: usize) -> Option<Vec<Range<usize>>> {
        (self.is_call(index) && vector_type(self.word(index)).is_none() && self.word(index + 2) != ")").then_some(())?;
        let (mut arguments, mut start) = (Vec::new(), index + 2);
        while self.before(start) != ")" {
            let end = self.find(start, &[",", ")"])?;
            arguments.push(start..end);
            start = end + 1;
        }
        Some(arguments)
    }

    /// A statement such as `float x = 1;`.
    fn declaration(&self, index: usize) -> Option<Range<usize>> {
        let is_one = self.starts_statement(index) && self.is_name(index) && self.is_name(index + 1);
        (is_one && self.word(index + 2) == "=").then(|| Some(index..self.find(index, &[";"])? + 1))?
    }

    fn swizzle(&self, index: usize) -> Option<&'static str> {
        let word = self.word(index);
        let is_in = |letters: &str| word.chars().all(|letter| letters.contains(letter));
        (self.before(index) == "." && (1..=4).contains(&word.len()) && (is_in("xyzw") || is_in("rgba"))).then_some(word)
    }

    /// Swaps two letters, drops one, or adds one, as the place decides.
    fn misspell(&self, index: usize) -> Edit {
        let mut letters: Vec<char> = self.word(index).chars().collect();
        let place = index / 3 % letters.len();
        match index % 3 {
            0 if place > 0 => letters.swap(place - 1, place),
            1 if place > 0 => _ = letters.remove(place),
            _ => letters.push('s'),
        }
        replace(index, letters.into_iter().collect())
    }
}

fn replace(index: usize, new: String) -> Edit {
    Edit(index..index + 1, new)
}

/// `float3` as `float` and 3.
fn vector_type(word: &str) -> Option<(&str, u32)> {
    let (scalar, count) = word.split_at_checked(word.len().checked_sub(1)?)?;
    ["float", "half", "int", "uint", "bool", "min16float"].contains(&scalar).then_some((scalar, count.parse().ok()?))
}

fn resized(code: &Code, index: usize) -> Option<Edit> {
    let (scalar, count) = vector_type(code.word(index))?;
    Some(replace(index, format!("{scalar}{}", 2 + (count + 2 + index as u32 % 2) % 3)))
}

fn misspelled_variable(code: &Code, index: usize) -> Option<Edit> {
    let is_operand = matches!(code.before(index), "=" | "+" | "-" | "*" | "/" | "(" | "," | "return");
    (code.is_name(index) && is_operand && code.word(index + 1) != "(" && !code.is_name(index + 1))
        .then(|| code.misspell(index))
}

fn misspelled_function(code: &Code, index: usize) -> Option<Edit> {
    (code.is_call(index) && code.before(index) != ".").then(|| code.misspell(index))
}

fn misspelled_type(code: &Code, index: usize) -> Option<Edit> {
    code.declaration(index).map(|_| code.misspell(index))
}

fn misspelled_member(code: &Code, index: usize) -> Option<Edit> {
    (code.before(index) == "." && code.is_name(index) && code.swizzle(index).is_none()).then(|| code.misspell(index))
}

fn missing_declaration(code: &Code, index: usize) -> Option<Edit> {
    code.declaration(index).map(|tokens| Edit(tokens, String::new()))
}

fn repeated_declaration(code: &Code, index: usize) -> Option<Edit> {
    code.declaration(index).map(|tokens| Edit(tokens.clone(), code.text_of(tokens).repeat(2)))
}

fn bad_swizzle(code: &Code, index: usize) -> Option<Edit> {
    let swizzle = code.swizzle(index)?;
    Some(replace(index, format!("{}{}", &swizzle[1..], ["w", "q", "a", "z"][index % 4])))
}

fn narrower_swizzle(code: &Code, index: usize) -> Option<Edit> {
    code.swizzle(index).filter(|swizzle| swizzle.len() > 2).map(|swizzle| replace(index, swizzle[1..].into()))
}

fn vector_of_another_size(code: &Code, index: usize) -> Option<Edit> {
    resized(code, index).filter(|_| code.is_name(index + 1))
}

fn wrong_constructor(code: &Code, index: usize) -> Option<Edit> {
    resized(code, index).filter(|_| code.is_call(index))
}

fn missing_argument(code: &Code, index: usize) -> Option<Edit> {
    let last = code.arguments(index)?.pop()?;
    Some(Edit(last.start - usize::from(code.before(last.start) == ",")..last.end, String::new()))
}

fn extra_argument(code: &Code, index: usize) -> Option<Edit> {
    Some(replace(code.arguments(index)?.pop()?.end, ", 1.0)".into()))
}

fn swapped_arguments(code: &Code, index: usize) -> Option<Edit> {
    let [first, second] = code.arguments(index)?.first_chunk()?.clone();
    Some(Edit(first.start..second.end, format!("{}, {}", code.text_of(second), code.text_of(first))))
}

fn assignment_to_a_constant(code: &Code, index: usize) -> Option<Edit> {
    code.declaration(index).map(|_| Edit(index..index, "const".into()))
}

fn reversed_assignment(code: &Code, index: usize) -> Option<Edit> {
    (code.starts_statement(index) && code.is_name(index) && !code.is_name(index + 1)).then_some(())?;
    let sign = code.find(index, &["=", ";"]).filter(|&sign| code.word(sign) == "=")?;
    let end = code.find(sign, &[";"])?;
    Some(Edit(index..end, format!("{} = {}", code.text_of(sign + 1..end), code.text_of(index..sign))))
}

/// Its register changes with it, or that would be the mistake.
fn read_only_resource(code: &Code, index: usize) -> Option<Edit> {
    let (name, end) = (code.word(index).strip_prefix("RW")?, code.find(index, &[":", ";"])?);
    Some(Edit(index..code.find(index, &[";"])?, format!("{name} {}", code.text_of(index + 1..end))))
}

fn texture_of_another_shape(code: &Code, index: usize) -> Option<Edit> {
    code.word(index).ends_with("Texture2D").then(|| replace(index, code.word(index).replace('2', "3")))
}

fn missing_return(code: &Code, index: usize) -> Option<Edit> {
    let end = (code.word(index) == "return").then(|| code.find(index, &[";"]))??;
    Some(Edit(index..if index.is_multiple_of(2) { end } else { index + 1 }, String::new()))
}

fn wrong_operator(code: &Code, index: usize) -> Option<Edit> {
    matches!(code.word(index), "*" | "+" | "/").then(|| replace(index, ["&", "<<", "^", "|"][index % 4].into()))
}

fn missing_member_or_index(code: &Code, index: usize) -> Option<Edit> {
    let end = match code.word(index) {
        "." if code.word(index + 2) != "(" => index + 1,
        "[" if code.is_name(index.wrapping_sub(1)) => code.find(index + 1, &["]"])?,
        _ => return None,
    };
    Some(Edit(index..end + 1, String::new()))
}
