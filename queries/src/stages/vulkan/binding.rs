//! A descriptor as the checks between stages see it.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::Anchor;
use crate::formats::spirv::interface::{Descriptor, DescriptorType};

/// Where a stage expects a descriptor, and of which type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorType,
    pub is_unbounded: bool,
    /// Whether it surely survives optimization, at this place.
    pub is_sure: bool,
    pub at: Anchor,
}

impl Binding {
    pub fn new(descriptor: &Descriptor, is_sure: bool, at: Anchor) -> Self {
        let Descriptor { name, set, binding, kind, count, .. } = descriptor.clone();
        Self { name, set, binding, kind, is_unbounded: count.is_none(), is_sure, at }
    }

    /// Whether both are at one place, and no one descriptor can serve them.
    pub fn clashes_with(&self, other: &Self) -> bool {
        use DescriptorType::*;
        // Bindless tables are aliased on purpose, as mutable descriptors.
        let may_be_mutable = |each: &Self| each.kind == Mutable || each.is_unbounded;
        let is_part_of_combined = |each: &Self| matches!(each.kind, Sampler | SampledImage | CombinedImageSampler);
        (self.set, self.binding) == (other.set, other.binding)
            && self.kind != other.kind
            && !(may_be_mutable(self) && may_be_mutable(other))
            && !(is_part_of_combined(self) && is_part_of_combined(other))
    }
}
