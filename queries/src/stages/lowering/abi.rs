//! What `ABI.toml` says. `docs/lowering.md` describes each key.

use std::num::NonZeroU32;

use rspirv::spirv::StorageClass;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize)]
pub struct Abi {
    pub kernels: Vec<Kernel>,
    pub graphs: Vec<Graph>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub name: String,
    /// Among the module's functions, for one without a debug name.
    pub index: Option<usize>,
    #[serde(default)]
    pub arguments: Vec<Slot>,
    pub workgroup_size: Option<Vec<NonZeroU32>>,
    pub subgroup_size: Option<NonZeroU32>,
    pub target_width: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Graph {
    pub name: String,
    /// Among the module's graphs, for one without a debug name.
    pub index: Option<usize>,
    #[serde(default)]
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

/// Where one argument or result is bound.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub storage_class: Option<Class>,
}

/// The storage classes that a host can bind.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Class {
    StorageBuffer,
    Uniform,
    UniformConstant,
    PushConstant,
}

impl From<Class> for StorageClass {
    fn from(class: Class) -> Self {
        match class {
            Class::StorageBuffer => Self::StorageBuffer,
            Class::Uniform => Self::Uniform,
            Class::UniformConstant => Self::UniformConstant,
            Class::PushConstant => Self::PushConstant,
        }
    }
}
