//! `kiln check` as a type checker.

mod bindless;
mod rules;
mod work;
