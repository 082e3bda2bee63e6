//! The front end, from source text to slice. Expected values are DXC 1.8's unless a comment says otherwise.

#![allow(clippy::expect_used, reason = "a failed step should fail the test")]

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
