//! The names that HLSL predefines: numeric types, object types and intrinsic functions.
//!
//! The parser and the slicer have no symbol table, so these are the only names whose meaning they know.

mod intrinsic;
mod names;
mod object;
mod scalar;

pub use intrinsic::{Intrinsic, is_pure_intrinsic};
pub use names::{is_builtin, is_builtin_function, is_builtin_namespace, may_be_builtin_method, other_builtin_names};
pub use object::ObjectKind;
pub use scalar::{Scalar, Shape};
