//! Names, types and constants of one slice. This is no type checker: what it cannot tell is `Unknown`.

mod constant;
mod evaluate;
mod intrinsic;
mod object;
mod resolve;
mod scalar;
mod scope;
mod types;

pub use constant::{Constant, compare, integer_arithmetic};
pub use intrinsic::{Intrinsic, is_pure_intrinsic};
pub use object::ObjectKind;
pub use scalar::{Scalar, Shape};
pub use scope::{Argument, Bound, Context, Entity, Frame, Global, Scope};
pub use types::{Field, Object, RecordType, Type, swizzle};
