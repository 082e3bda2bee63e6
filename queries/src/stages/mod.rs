//! The stages. Each is a plain function from its narrowest input to a result with findings.

pub(crate) mod attributes;
pub mod bindings;
pub(crate) mod entry;
pub mod layout;
pub mod linkage;
pub mod lowering;
pub(crate) mod metadata;
pub(crate) mod ray_limits;
pub mod root_signature;
pub mod signature;
pub mod trim;
pub mod type_check;
pub mod validation;
pub mod vulkan;
