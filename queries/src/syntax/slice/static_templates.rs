//! Keeps the dead code that may instantiate a static whose initializer has effects.
//!
//! A variable template, or a static member of a struct template, has an instance for each use anywhere in the source.
//! The initializer of each instance runs before the entry point, even if the use is in a function that nothing calls.

use super::candidate::Candidate;
use super::users::Users;
use crate::syntax::declarations::Retention;

/// If `has_hidden_calls`, a template's argument may bring an operator into an initializer that looks pure.
pub(super) fn keep_users(candidates: &mut [Candidate], templates: &[usize], has_hidden_calls: bool) {
    let may_have_effects = |&template: &usize| {
        has_hidden_calls || candidates[template].retention.intersects(Retention::ALWAYS | Retention::DIRECTIVE)
    };
    if !templates.iter().any(may_have_effects) {
        return;
    }
    let mut users = Users::default();
    for (index, candidate) in candidates.iter().enumerate() {
        users.add(index, candidate.declaration.names.mentions());
    }
    // All of the templates count, since the parser does not find the name in a partial specialization of one.
    let names = templates.iter().flat_map(|&template| &candidates[template].declaration.names.defines);
    let found = users.take_all(names.copied().collect(), candidates);
    let has_unnamed_user = found.iter().any(|&user| candidates[user].declaration.names.is_used_unnamed);
    for (index, candidate) in candidates.iter_mut().enumerate() {
        if has_unnamed_user || found.contains(&index) {
            candidate.retention |= Retention::ALWAYS;
        }
    }
}
