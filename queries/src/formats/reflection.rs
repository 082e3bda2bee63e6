//! Reads the buffers of a binary of any format.

use super::container::Container;
use super::layout::ReflectedBuffer;
use super::spirv;

/// Each buffer that the binary describes in full. There are none if it is damaged, or stripped of its reflection.
pub fn reflected_buffers(bytecode: &[u8]) -> Vec<ReflectedBuffer> {
    match Container::parse(bytecode) {
        Ok(container) => container.buffers(),
        Err(_) => spirv::buffers(bytecode).unwrap_or_default(),
    }
}
