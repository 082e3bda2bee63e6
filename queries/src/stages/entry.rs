//! What the stages say of one entry point, gathered for those that build on several of them.

use std::sync::Arc;

use crate::base::diagnostic::Anchor;
use crate::base::options::Stage;
use crate::formats::spirv::interface::StageVariable;
use crate::stages::metadata::Metadata;
use crate::stages::signature::{Domain, Signature, Varying};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub stage: Stage,
    pub at: Anchor,
    pub metadata: Metadata,
    /// In the order of [`crate::stages::signature::Io`]. None where a type was not understood. Vulkan packs nothing,
    /// so there they are empty.
    pub signatures: [Option<Arc<Signature>>; 3],
    /// What each signature's elements came from.
    pub varyings: [Vec<Varying>; 3],
    pub domain: Option<Domain>,
    /// For Vulkan, the inputs and the outputs.
    pub stage_variables: Option<Located>,
    pub packing: Packing,
}

/// Whose rules placed the elements of an entry's signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Packing {
    Dxil,
    /// As FXC's bytecode has them.
    Dxbc,
    /// Kiln does not predict where FXC puts them. Their rows and columns say only whether they take any room.
    UnknownDxbc,
}

/// An entry's inputs and its outputs, each with its declaration.
pub type Located = [Vec<(StageVariable, Anchor)>; 2];
