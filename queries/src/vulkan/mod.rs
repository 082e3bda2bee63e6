//! An HLSL entry as DXC maps it to Vulkan.

mod locations;

pub use locations::{Placing, StageVariable, locate};
