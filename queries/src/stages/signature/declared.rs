//! The narrowest input of the signature stage: an entry's flattened parameters, with no names or positions.

use serde::{Deserialize, Serialize};

use crate::analysis::model::Scalar;
use crate::base::options::{Stage, Version};
use crate::formats::signature::{Domain, Io};
use crate::syntax::parse::Modifiers;

/// One signature as the source declares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declared {
    pub stage: Stage,
    pub io: Io,
    pub model: Version,
    pub pack_optimized: bool,
    /// Only for the patch constants of hull and domain shaders.
    pub domain: Option<Domain>,
    /// In element order: the return value, then parameters from left to right, fields depth first.
    pub leaves: Vec<Leaf>,
}

/// A scalar, vector or matrix, or an array of one, with its semantic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leaf {
    /// As written, without its trailing digits.
    pub semantic: String,
    /// One per row, except under an array of structs whose fields carry their own semantics.
    pub indices: Vec<u32>,
    /// Already native under `-enable-16bit-types`.
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
    /// The interpolation modifiers in force, its own or inherited.
    pub modifiers: Modifiers,
    pub stream: u32,
    /// Among the inputs of a hull or geometry shader: not part of the patch or primitive array.
    pub loose: bool,
    /// With `loose`: a parameter of the patch constant function.
    pub in_patch_function: bool,
}
