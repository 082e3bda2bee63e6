//! A declaration of a unit, while its slice is being found.

use crate::syntax::declarations::{Declaration, DeclarationId, Retention};

#[derive(Clone)]
pub(super) struct Candidate<'a> {
    pub id: DeclarationId,
    pub declaration: &'a Declaration,
    /// Its own flags, and those that it gets from other declarations.
    pub retention: Retention,
    pub is_live: bool,
}
