//! The front end, from source text to slice. Expected values are DXC 1.8's unless a comment says otherwise.

#[macro_use]
mod support;

mod bad_input;
mod conditions;
mod directives;
mod includes;
mod macros;
mod parser;
mod reuse;
mod slicing;
