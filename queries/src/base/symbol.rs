//! Interned spellings. A token, a name and a path are each one `u32`.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::base::limits::BYTES_PER_TOKEN;

/// An interned string, with its lexical class and whether it is long in the low bits.
///
/// The number depends on thread timing, so it must reach no digest and decide no order that users see.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol(u32);

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.0);
    }

    /// Hashers take bytes in bulk much faster than words one by one, and every declaration is looked up by its tokens.
    fn hash_slice<H: Hasher>(symbols: &[Self], state: &mut H) {
        let (blocks, rest) = symbols.as_chunks::<32>();
        blocks.iter().for_each(|block| state.write(block.map(|symbol| symbol.0.to_ne_bytes()).as_flattened()));
        rest.iter().for_each(|symbol| symbol.hash(state));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Identifier,
    Number,
    /// A string or character literal.
    Quoted,
    /// A whole `#pragma` or `#include` line that is passed on to the compiler.
    Directive,
    Punctuation,
}

const CLASS_MASK: u32 = 0b111;
const IS_LONG: u32 = 0b1000;
const INDEX_SHIFT: u32 = 4;

const fn pack(index: usize, text: &str) -> Symbol {
    let class = match text.as_bytes() {
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..] => Class::Identifier,
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Class::Number,
        [b'"' | b'\'', ..] => Class::Quoted,
        [b'#', b'a'..=b'z', ..] => Class::Directive,
        _ => Class::Punctuation,
    };
    let length = if text.len() >= BYTES_PER_TOKEN { IS_LONG } else { 0 };
    Symbol((index as u32) << INDEX_SHIFT | length | class as u32)
}

struct Interner {
    texts: boxcar::Vec<&'static str>,
    symbols: DashMap<&'static str, Symbol, FxBuildHasher>,
}

// Process-wide and never freed: distinct spellings are few, and reading one takes no lock.
static INTERNER: LazyLock<Interner> = LazyLock::new(|| Interner {
    texts: sym::TEXTS.iter().copied().collect(),
    symbols: sym::TEXTS.iter().enumerate().map(|(index, text)| (*text, pack(index, text))).collect(),
});

impl Symbol {
    pub fn new(text: &str) -> Self {
        if let Some(symbol) = INTERNER.symbols.get(text) {
            return *symbol;
        }
        let text: &'static str = Box::leak(text.into());
        *INTERNER.symbols.entry(text).or_insert_with(|| pack(INTERNER.texts.push(text), text))
    }

    pub fn as_str(self) -> &'static str {
        INTERNER.texts.get(self.index()).copied().unwrap_or_default()
    }

    /// For the first 64 of [`sym`], mostly punctuation: a byte that stands for it in every run, and starts no text.
    pub(crate) fn fixed_byte(self) -> Option<u8> {
        (self.index() < 64).then(|| 0x80 | self.index() as u8)
    }

    /// Counts from 0, without gaps.
    pub(crate) fn index(self) -> usize {
        (self.0 >> INDEX_SHIFT) as usize
    }

    /// How many tokens it counts as toward the limits.
    pub(crate) fn cost(self) -> usize {
        if self.0 & IS_LONG == 0 { 1 } else { 1 + self.as_str().len() / BYTES_PER_TOKEN }
    }

    pub fn class(self) -> Class {
        match self.0 & CLASS_MASK {
            0 => Class::Identifier,
            1 => Class::Number,
            2 => Class::Quoted,
            3 => Class::Directive,
            _ => Class::Punctuation,
        }
    }

    pub fn is_identifier(self) -> bool {
        self.class() == Class::Identifier
    }

    /// The text between the quotes of a string literal, with escapes as written.
    pub fn unquoted(self) -> Option<&'static str> {
        self.as_str().strip_prefix('"')?.strip_suffix('"')
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        /// Symbols that can be matched on.
        pub mod sym {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Index { $($name),* }
            $(pub const $name: super::Symbol = super::pack(Index::$name as usize, $text);)*
            pub(super) const TEXTS: &[&str] = &[$($text),*];
        }
    };
}

// The splitter relies on the six brackets being together.
known_symbols! {
    END "" OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{" CLOSE_BRACE "}"
    COMMA "," SEMICOLON ";" COLON ":" SCOPE "::" DOT "." ELLIPSIS "..." QUESTION "?" HASH "#" PASTE "##"
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" AMPERSAND "&" PIPE "|" CARET "^" TILDE "~" BANG "!"
    LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!=" AND "&&" OR "||"
    SHIFT_LEFT "<<" SHIFT_RIGHT ">>" INCREMENT "++" DECREMENT "--" ASSIGN "="
    PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" STAR_ASSIGN "*=" SLASH_ASSIGN "/=" PERCENT_ASSIGN "%=" AMPERSAND_ASSIGN "&="
    PIPE_ASSIGN "|=" CARET_ASSIGN "^=" SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>="
    ZERO "0" ONE "1" TRUE "true" FALSE "false"
    DEFINED "defined" VA_ARGS "__VA_ARGS__" PRAGMA_OPERATOR "_Pragma" FILE "__FILE__" LINE "__LINE__"
    COUNTER "__COUNTER__" INCLUDE_LEVEL "__INCLUDE_LEVEL__" HAS_INCLUDE "__has_include"
    HAS_FEATURE "__has_feature" HAS_EXTENSION "__has_extension" HAS_BUILTIN "__has_builtin"
    HAS_ATTRIBUTE "__has_attribute" HAS_CPP_ATTRIBUTE "__has_cpp_attribute" HAS_WARNING "__has_warning"
    STRUCT "struct" CLASS "class" INTERFACE "interface" ENUM "enum" TYPEDEF "typedef" USING "using"
    NAMESPACE "namespace" TEMPLATE "template" TYPENAME "typename" CBUFFER "cbuffer" TBUFFER "tbuffer"
    OPERATOR "operator" SIZEOF "sizeof" THIS "this" REGISTER "register" PACKOFFSET "packoffset" CONST "const"
    UNSIGNED "unsigned" IF "if" ELSE "else" FOR "for" WHILE "while" DO "do" SWITCH "switch" CASE "case"
    DEFAULT "default" BREAK "break" CONTINUE "continue" RETURN "return" DISCARD "discard" VK "vk"
    STATIC "static" CURSOR "__kiln_cursor"
}

impl serde::Serialize for Symbol {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> serde::Deserialize<'de> for Symbol {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&str>::deserialize(deserializer).map(Self::new)
    }
}
