//! Stage signatures: from an entry's parameters to packed elements.
//!
//! [`parameters`] flattens types into [`Declared`] leaves; [`resolve`] interprets and packs them, and sees no code.

mod conflicts;
mod declared;
mod element;
mod flatten;
mod interpolation;
mod interpreted;
mod layout;
mod leaf_rules;
mod pack;
mod parameters;
mod point;
mod resolve;
#[cfg(test)]
mod resolve_tests;
mod system_value;
mod together;

pub use declared::{Declared, Domain, Io, Leaf};
pub use element::{ComponentType, Element, Signature};
pub use flatten::Varying;
pub use interpolation::Interpolation;
pub use pack::{PackClass, PackElement, PackError, PackErrorKind, PackMode, Placement, pack};
pub use parameters::{EntryParameters, Geometry, Primitive, Topology, parameters};
pub use point::{SemanticKind, classify, legacy_system_value};
pub use resolve::resolve;
pub use system_value::SystemValue;
pub use together::{check_matrix_target, check_together};
