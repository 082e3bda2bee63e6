//! The names that HLSL predefines: numeric types, object types and intrinsic functions.
//!
//! The parser and the slicer have no symbol table, so these are the only names whose meaning they know.

mod labels;
mod names;
mod object;
mod scalar;
pub mod table;
mod texture;

pub use names::{
    RESERVED_WORDS, STATEMENT_WORDS, common_builtin_names, is_builtin, is_builtin_namespace, is_in_builtin_style,
};
pub use object::ObjectKind;
pub use scalar::{Scalar, Shape};
pub use texture::TextureShape;
