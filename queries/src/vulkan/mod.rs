//! An HLSL entry as DXC maps it to Vulkan.

pub mod interface;
pub mod layout;
mod locations;

pub use locations::{Located, Placing, locate};
