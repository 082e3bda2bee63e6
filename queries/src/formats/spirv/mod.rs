//! Reads a compiled SPIR-V module: its Vulkan interface, the layouts of its buffers, or its instructions.
//!
//! Inline SPIR-V may hold any opcode or enumerant, which rspirv's parser refuses. So [`reflect`] and `buffers`
//! read the words themselves, and take only names from rspirv.

mod bit_fields;
mod buffers;
mod instructions;
pub mod interface;
mod module;
mod resources;
mod stage;
mod types;

pub use buffers::buffer_names;
pub(super) use buffers::buffers;
pub(crate) use instructions::parse_instructions;
use interface::VulkanInterface;
use module::Module;
use rspirv::spirv::MAGIC_NUMBER;

const HEADER_WORDS: usize = 5;

/// Whether these bytes start as a SPIR-V module does, in either byte order.
pub fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// None unless the bytes start as a module does and are whole words.
pub(crate) fn words(bytes: &[u8]) -> Option<Vec<u32>> {
    let (chunks, []) = bytes.as_chunks::<4>() else { return None };
    let read = if *chunks.first()? == MAGIC_NUMBER.to_le_bytes() { u32::from_le_bytes } else { u32::from_be_bytes };
    is_module(bytes).then(|| chunks.iter().copied().map(read).collect())
}

/// Whether these bytes are a module that is not cut short.
pub fn is_whole(bytes: &[u8]) -> bool {
    words(bytes).is_some_and(|words| Module::read(&words).is_some())
}

/// None if the module is damaged. Descriptors are ordered by set and binding, and all else as in the module.
pub fn reflect(bytes: &[u8]) -> Option<VulkanInterface> {
    let words = words(bytes)?;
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
