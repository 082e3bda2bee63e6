//! Reads the Vulkan interface of a compiled SPIR-V module.
//!
//! Inline SPIR-V may hold any opcode or enumerant, which rspirv's loader refuses, so only its names are used.

pub mod interface;
mod module;
mod placements;
mod resources;
mod stage;
mod types;

use interface::VulkanInterface;
use module::Module;
pub use placements::{Placement, placements};

/// Whether these bytes start as a SPIR-V module does, in either byte order.
pub fn is_module(bytes: &[u8]) -> bool {
    let magic = rspirv::spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// Whether these bytes are a module that is not cut short.
pub fn is_whole(bytes: &[u8]) -> bool {
    module::words(bytes).is_some_and(|words| Module::read(&words).is_some())
}

/// None if the module is damaged. Descriptors are ordered by set and binding, and all else as in the module.
pub fn reflect(bytes: &[u8]) -> Option<VulkanInterface> {
    let words = module::words(bytes)?;
    let module = Module::read(&words)?;
    let mut interface = VulkanInterface {
        extensions: module.extensions.clone(),
        capabilities: module.capabilities.clone(),
        ..VulkanInterface::default()
    };
    stage::describe(&module, &mut interface)?;
    resources::describe(&module, &mut interface)?;
    Some(interface)
}

/// An enumerant's name, or its number if it is newer than our tables.
fn spelled<T: std::fmt::Debug>(known: Option<T>, number: u32) -> String {
    known.map_or_else(|| number.to_string(), |known| format!("{known:?}"))
}
