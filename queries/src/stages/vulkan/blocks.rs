//! The live uniform, texture and push-constant blocks.

use serde::{Deserialize, Serialize};

use super::descriptors;
use crate::analysis::flow::{Doubt, Usage};
use crate::analysis::model::{ObjectKind, Scope};
use crate::base::diagnostic::Anchor;
use crate::base::options::VulkanOptions;
use crate::formats::spirv::interface::{Block, DescriptorType, PushConstant, VulkanInterface};
use crate::stages::layout::{BufferKind, Layout};

const PUSH_CONSTANT: &str = "PushConstant";
const SHADER_RECORD: &str = "ShaderRecordBufferKHR";

/// Its members come from the layout stage.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveBlock {
    pub name: String,
    pub at: Anchor,
    storage_class: String,
}

pub(super) fn live(scope: &Scope, usage: &Usage, options: &VulkanOptions) -> Vec<LiveBlock> {
    let mut blocks = Vec::new();
    let whole = usage.resources.iter().filter(|found| found.member.is_empty());
    for found in whole.filter(|found| matches!(found.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)) {
        let Some(declarator) = found.origin.declarator(scope) else { continue };
        let unbound = BufferKind::from_attributes(&declarator.attributes);
        if found.doubt == Some(Doubt::Unused) && !(options.preserve_bindings && unbound.is_none()) {
            continue;
        }
        let storage_class = match unbound {
            Some(BufferKind::PushConstant) => PUSH_CONSTANT,
            Some(_) => SHADER_RECORD,
            None if found.kind == ObjectKind::TextureBuffer => {
                descriptors::storage_class(DescriptorType::StorageBuffer, options)
            }
            None => "Uniform",
        };
        let (name, at) = (declarator.name.into(), declarator.anchor(scope));
        blocks.push(LiveBlock { name, at, storage_class: storage_class.into() });
    }
    blocks
}

impl LiveBlock {
    pub fn has_descriptor(&self) -> bool {
        ![PUSH_CONSTANT, SHADER_RECORD].contains(&self.storage_class.as_str())
    }

    /// Adds the block, and its range if it holds push constants.
    pub fn add_to(&self, interface: &mut VulkanInterface, layout: &Layout) {
        let stored = layout.members.iter().filter(|member| member.has_own_storage());
        let (members, offsets): (Vec<_>, Vec<_>) = stored.map(|member| (member.name.clone(), member.offset)).unzip();
        let (name, storage_class, size) = (self.name.clone(), self.storage_class.clone(), layout.size);
        if storage_class == PUSH_CONSTANT {
            let offset = offsets.iter().copied().min().unwrap_or(0);
            interface.push_constants.push(PushConstant { name: name.clone(), offset, size: size - offset });
        }
        interface.blocks.push(Block { name, storage_class, size, members, offsets });
    }
}
