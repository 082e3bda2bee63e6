//! From text to a slice: lexing, preprocessing, declarations, parsing and slicing.

pub(crate) mod arithmetic;
pub(crate) mod builtins;
pub mod declarations;
pub mod lex;
pub(crate) mod parse;
pub mod pool;
pub mod preprocess;
pub mod slice;
