//! Names, types and constants of one slice. This is no type checker: what it cannot tell is `Unknown`.

mod bit_fields;
mod constant;
mod entity;
mod evaluate;
#[cfg(test)]
pub(super) mod fixture;
mod intrinsic;
mod lookup;
mod resolve;
mod scope;
#[cfg(test)]
mod tests;
mod types;

pub use bit_fields::BitFieldPacker;
pub use constant::Constant;
pub use entity::{Argument, Bound, Context, Entities, Entity, Frame, add_new};
pub use scope::{Global, Scope};
pub use types::{Field, Object, RecordType, Type, swizzle};

pub use crate::syntax::builtins::{Intrinsic, ObjectKind, Scalar, Shape};
