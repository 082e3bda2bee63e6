//! Names, types and constants of one slice. This is no type checker: what it cannot tell is `Unknown`.

mod bit_fields;
mod constant;
mod entity;
mod evaluate;
mod intrinsic;
mod lookup;
mod object;
mod resolve;
mod scalar;
mod scope;
mod types;

pub use bit_fields::BitFieldPacker;
pub use constant::{Constant, compare, integer_arithmetic};
pub use entity::{Argument, Bound, Context, Entity, Frame, add_new};
pub use intrinsic::{Intrinsic, is_pure_intrinsic};
pub use object::ObjectKind;
pub use scalar::{Scalar, Shape};
pub use scope::{Global, Scope};
pub use types::{Field, Object, RecordType, Type, swizzle};
