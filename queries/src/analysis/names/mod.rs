//! Finds the names that live code uses and that nothing declares.
//!
//! This is no type checker. It follows types only as far as it takes to find a member's struct, and says nothing where
//! a template, or code that was not understood, may hold the answer.

mod clean;
mod expression;
mod miss;
#[cfg(test)]
mod tests;
mod walk;

pub use clean::CleanDeclarations;
pub use miss::{Miss, MissKind};
use walk::Walker;

use crate::analysis::semantic::Scope;

/// Each missing name once, at its first use. `clean` only saves work.
pub fn misses(scope: &Scope, clean: &CleanDeclarations) -> Vec<Miss> {
    let mut walker = Walker::new(scope);
    for (index, key) in (0..).zip(clean::keys(scope)) {
        if !clean.contains(key) && walker.declaration(index) && !scope.has_passed_limit() {
            clean.insert(key);
        }
    }
    // Past a limit, a lookup may have come back empty for that reason alone.
    if scope.has_passed_limit() { Vec::new() } else { walker.misses }
}
