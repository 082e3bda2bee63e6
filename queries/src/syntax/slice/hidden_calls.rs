//! Finds the initializers that may run the user's code although they look pure, as `a + b` and `abs(a)` do.
//!
//! A name is *suspect* if its declaration defines an operator or overloads a pure intrinsic, or if the head of its
//! declaration mentions a suspect name. An initializer that mentions a suspect name stays. Only the declarations before
//! the initializer count, since the compiler sees no others there.

use rustc_hash::FxHashSet;

use super::candidate::Candidate;
use super::users::Users;
use crate::base::symbol::Symbol;
use crate::syntax::declarations::Retention;

#[derive(Default)]
pub(super) struct HiddenCalls {
    suspects: FxHashSet<Symbol>,
    /// A suspect declaration can be used without a name that Kiln knows of, so any initializer may use it.
    suspects_everything: bool,
    /// The structs that have been declared so far, with or without their members.
    structs: FxHashSet<Symbol>,
    /// The mentions in the heads of the first `indexed` candidates. Most shaders never need them.
    users: Users,
    indexed: usize,
}

impl HiddenCalls {
    /// Reads the last of the candidates, and returns the flags that it gets from the others. It must be called for each
    /// candidate, in source order.
    pub fn read_last(&mut self, candidates: &[Candidate]) -> Retention {
        let Some(last) = candidates.last() else { return Retention::empty() };
        let names = &last.declaration.names;
        let mentions_suspect = self.has_found_any() && names.head_mentions().iter().any(|name| self.is_suspect(*name));
        if mentions_suspect || names.hides_calls {
            self.suspects_everything |= names.is_used_unnamed;
            for &name in &names.defines {
                if self.suspects.insert(name) && self.structs.contains(&name) {
                    self.suspect_earlier_users(name, candidates);
                }
            }
        }
        self.structs.extend(&names.structs);
        if mentions_suspect && names.initializes { Retention::ALWAYS } else { Retention::empty() }
    }

    pub fn has_found_any(&self) -> bool {
        self.suspects_everything || !self.suspects.is_empty()
    }

    fn is_suspect(&self, name: Symbol) -> bool {
        self.suspects_everything || self.suspects.contains(&name)
    }

    /// A specialization, or the definition of a struct that was only declared, gives operators to a type that earlier
    /// typedefs, templates and prototypes have already named.
    fn suspect_earlier_users(&mut self, name: Symbol, candidates: &[Candidate]) {
        for (index, candidate) in candidates.iter().enumerate().skip(self.indexed) {
            self.users.add(index, candidate.declaration.names.head_mentions());
        }
        self.indexed = candidates.len();
        for user in self.users.take_all(vec![name], candidates) {
            let names = &candidates[user].declaration.names;
            self.suspects.extend(&names.defines);
            self.suspects_everything |= names.is_used_unnamed;
        }
    }
}
