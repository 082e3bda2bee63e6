//! Turns a few lines of HLSL into a [`Scope`], for the tests of this layer.

use super::{BoundSlice, Model, Parts, Scope};
use crate::base::digest::Keyed;
use crate::base::options::CommandLine;
use crate::base::symbol::sym;
use crate::syntax::declarations::Splitter;
use crate::syntax::lex::lex;
use crate::syntax::pool::Pool;
use crate::syntax::slice::Program;

/// What slices share.
#[derive(Default)]
pub struct Fixture {
    model: Model,
    pool: Pool,
}

impl Fixture {
    /// The source is neither preprocessed nor sliced. The profile is `ps_6_0` unless `flags` has another.
    pub fn with_scope<T>(&self, flags: &str, source: &str, work: impl FnOnce(&Scope) -> T) -> T {
        let words: Vec<String> = format!("-T ps_6_0 {flags}").split_whitespace().map(String::from).collect();
        let options = Keyed::new(CommandLine::parse(&words).unwrap().options);
        let mut splitter = Splitter::default();
        for token in lex(sym::END, source).tokens {
            splitter.push(token.symbol, token.at, &self.pool);
        }
        splitter.finish(&self.pool).unwrap();
        let mut declarations = Vec::new();
        for chunk in splitter.into_chunks() {
            declarations.extend(chunk.iter().map(|occurrence| occurrence.declaration));
        }
        work(&Scope::new(&BoundSlice::new(&Program { declarations, options }, Parts::Bodies, &self.model, &self.pool)))
    }
}
