//! Stage signatures: from an entry's parameters to packed elements.
//!
//! [`parameters`] flattens types into [`Declared`] leaves; [`resolve`] interprets and packs them, and sees no code.

mod conflicts;
mod declared;
mod flatten;
mod interpreted;
mod leaf_rules;
mod pack;
mod parameters;
mod point;
mod requests;
mod resolve;
#[cfg(test)]
mod resolve_tests;
mod together;

pub use declared::{Declared, Leaf};
pub(crate) use flatten::split_semantic;
pub use flatten::{Placing, Varying};
pub use pack::{PackClass, PackElement, PackError, PackErrorKind, PackMode, Placement, pack};
pub use parameters::{EntryParameters, Geometry, Primitive, Topology, parameters};
pub use point::{SemanticKind, classify, legacy_system_value};
pub use resolve::resolve;
pub use together::{check_matrix_target, check_together};

pub use crate::formats::signature::{ComponentType, Domain, Element, Interpolation, Io, Signature, SystemValue};
