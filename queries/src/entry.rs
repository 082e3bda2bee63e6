//! What the stages say of one entry point, gathered for those that build on several of them.

use std::sync::Arc;

use crate::diagnostic::Anchor;
use crate::metadata::Metadata;
use crate::options::Stage;
use crate::signature::{Domain, Signature, Varying};
use crate::vulkan::Located;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub stage: Stage,
    pub at: Anchor,
    pub metadata: Metadata,
    /// In the order of [`crate::signature::Io`]. None where a type was not understood. Vulkan packs nothing, so there they are empty.
    pub signatures: [Option<Arc<Signature>>; 3],
    /// What each signature's elements came from.
    pub varyings: [Vec<Varying>; 3],
    pub domain: Option<Domain>,
    /// For Vulkan, the inputs and the outputs.
    pub stage_variables: Option<Located>,
}
