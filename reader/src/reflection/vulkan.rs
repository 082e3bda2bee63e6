//! The interface of a SPIR-V module. `docs/vulkan.md` describes the fields.

use serde::{Deserialize, Serialize};

use super::ResourceType;

from_json! {
    /// All that a program needs to bind a SPIR-V module.
    struct Vulkan {
        entry_points: Vec<EntryPoint>,
        descriptors: Vec<Descriptor>,
        blocks: Vec<Block>,
        push_constants: Vec<PushConstant>,
        specialization_constants: Vec<SpecializationConstant>,
        inputs: Vec<StageVariable>,
        outputs: Vec<StageVariable>,
        extensions: Vec<String>,
        capabilities: Vec<u32>,
        requirements: Vec<Requirement>,
    }

    struct EntryPoint {
        name: String,
        execution_model: String,
        execution_modes: Vec<ExecutionMode>,
    }

    struct ExecutionMode {
        name: String,
        operands: Vec<u32>,
    }

    struct Descriptor {
        name: String,
        set: u32,
        binding: u32,
        #[serde(rename = "type")]
        descriptor_type: DescriptorType,
        /// None when unbounded.
        count: Option<u32>,
        storage_class: String,
        #[serde(flatten)]
        resource_type: ResourceType,
    }

    struct Block {
        name: String,
        storage_class: String,
        size: u32,
        members: Vec<String>,
        offsets: Vec<u32>,
    }

    /// A `VkPushConstantRange`.
    struct PushConstant {
        name: String,
        offset: u32,
        size: u32,
    }

    struct SpecializationConstant {
        name: String,
        id: u32,
        #[serde(rename = "type")]
        type_name: String,
        default: Option<f64>,
    }

    /// An input or an output. It has a location, or else is a built-in.
    struct StageVariable {
        semantic: String,
        location: Option<u32>,
        built_in: Option<String>,
        component: u32,
        index: Option<u32>,
        #[serde(rename = "type")]
        type_name: String,
        rows: u32,
        cols: u32,
        per_patch: bool,
    }

    /// An extension or a capability that an attribute asks for, with the calls that lead to it.
    struct Requirement {
        extension: Option<String>,
        capability: Option<u32>,
        chain: Vec<String>,
    }
}

/// Each has the number of its `VkDescriptorType`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[repr(u32)]
#[non_exhaustive]
pub enum DescriptorType {
    Sampler = 0,
    CombinedImageSampler = 1,
    SampledImage = 2,
    StorageImage = 3,
    UniformTexelBuffer = 4,
    StorageTexelBuffer = 5,
    UniformBuffer = 6,
    StorageBuffer = 7,
    InputAttachment = 10,
    AccelerationStructure = 1_000_150_000,
    Mutable = 1_000_351_000,
    Tensor = 1_000_460_000,
    /// One that a later release has added.
    #[default]
    #[serde(other)]
    Other = 0x7FFF_FFFF,
}
