//! An index from a name to the declarations that mention it, which leads against the direction of a slice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::Candidate;
use crate::base::symbol::Symbol;

#[derive(Default)]
pub(super) struct Users(FxHashMap<Symbol, Vec<usize>>);

impl Users {
    pub fn add(&mut self, candidate: usize, mentions: &[Symbol]) {
        for &name in mentions {
            self.0.entry(name).or_default().push(candidate);
        }
    }

    /// The candidates that mention one of these names, or a name that such a candidate defines, and so on. The names that
    /// are followed leave the index, so that no list is walked twice.
    pub fn take_all(&mut self, mut names: Vec<Symbol>, candidates: &[Candidate]) -> FxHashSet<usize> {
        let mut found = FxHashSet::default();
        while let Some(name) = names.pop() {
            for user in self.0.remove(&name).unwrap_or_default() {
                if found.insert(user) {
                    names.extend(&candidates[user].declaration.names.defines);
                }
            }
        }
        found
    }
}
