//! Where each member of a buffer is, for Direct3D and for Vulkan.
//!
//! [`declared`] reads each buffer's types from the source into a [`Definition`], which holds nothing else. [`lay_out`]
//! places them. So a layout is predicted once, however many shaders and permutations have that buffer.
//!
//! A build publishes no prediction. [`settle`] takes each layout from a binary, which is the shader's own or that of a
//! [`Probe`].

mod bindless;
mod declared;
mod definition;
mod place;
mod probe;
mod reading;
mod resources;
mod rule;
mod settle;
mod written;

pub use bindless::Bindless;
pub use declared::{Declared, DeclaredBuffer, Form, declared};
pub use definition::Definition;
pub use place::lay_out;
pub use probe::{PROBE_ENTRY, Probe, probe_suffix, probes};
pub use resources::{ResourceType, ResourceTypes, without_indices};
pub use rule::{Footprint, Rule};
pub use settle::settle;

pub use crate::formats::layout::{BufferKind, Content, Dimension, Layout, Member};
pub use crate::syntax::builtins::{Scalar, Shape};
