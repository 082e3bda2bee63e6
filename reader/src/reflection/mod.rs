//! What a binary declares, as Rust values.
//!
//! The fields are those of the JSON, which `docs/reflection.md` describes. One that a binary's JSON lacks has its default.

#![allow(missing_docs, reason = "the manual describes each field")]

/// Declares structs that are read from JSON, and to which later releases may add fields.
macro_rules! from_json {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$about:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$about])* pub $field: $type,)*
        }
    )*};
}

mod entry;
mod vulkan;

pub use entry::{Element, Entry, Geometry, Mesh, Node, Stage, Tessellation, WaveSize};
use serde::{Deserialize, Serialize};
pub use vulkan::{
    Block, Descriptor, DescriptorType, EntryPoint, ExecutionMode, PushConstant, Requirement, SpecializationConstant,
    StageVariable, Vulkan,
};

use crate::ArchiveError;

from_json! {
    /// One binary.
    struct Reflection {
        /// In a library it has only the stage, and [`entries`](Self::entries) has the functions.
        #[serde(flatten)]
        entry_point: Entry,
        shader_model: Option<String>,
        dxil_version: Option<String>,
        validator_version: Option<String>,
        /// The live ones. A Vulkan binary has descriptors in their place.
        resources: Vec<Resource>,
        /// None if Kiln does not know the compiler's layouts.
        buffers: Option<Vec<Buffer>>,
        /// The RTS0 part, in hexadecimal digits.
        root_signature: Option<String>,
        vulkan: Option<Vulkan>,
        entries: Vec<Entry>,
        shader_hash: Option<String>,
        pdb: Option<String>,
        stale: bool,
    }

    /// A resource of a Direct3D binary.
    struct Resource {
        name: String,
        class: ResourceClass,
        space: Option<u32>,
        register: Option<u32>,
        /// None when unbounded.
        count: Option<u32>,
        kind: String,
        certain: bool,
        #[serde(flatten)]
        resource_type: ResourceType,
    }

    /// What a resource or a descriptor holds.
    struct ResourceType {
        dimension: Option<String>,
        element_type: Option<String>,
        comparison: Option<bool>,
    }

    /// The layout of a buffer.
    struct Buffer {
        name: String,
        kind: BufferKind,
        /// For a structured buffer, the stride.
        size: u32,
        members: Vec<Member>,
    }

    /// A member of a buffer, or of a struct in one.
    struct Member {
        name: String,
        #[serde(rename = "type")]
        type_name: String,
        offset: u32,
        size: u32,
        array_counts: Vec<u32>,
        array_strides: Vec<u32>,
        matrix_order: Option<MatrixOrder>,
        matrix_stride: Option<u32>,
        bit_offset: Option<u32>,
        bit_width: Option<u32>,
        /// Its bytes in hexadecimal. Only FXC keeps default values.
        default_value: Option<String>,
        members: Vec<Member>,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ResourceClass {
    #[default]
    Cbv,
    Srv,
    Uav,
    Sampler,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BufferKind {
    Constant,
    Texture,
    Structured,
    PushConstant,
    ShaderRecord,
    /// One that a later release has added.
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatrixOrder {
    RowMajor,
    ColumnMajor,
}

impl Reflection {
    /// Reads the object that describes one binary.
    pub fn from_json(text: &str) -> Result<Self, ArchiveError> {
        Ok(parse::<Option<Self>>(text)?.unwrap_or_default())
    }

    /// Reads the JSON file beside an archive. The result has one for each of the archive's binaries, in their order.
    pub fn of_archive(text: &str) -> Result<Vec<Self>, ArchiveError> {
        #[derive(Deserialize)]
        struct File {
            binaries: Vec<Option<Reflection>>,
        }
        Ok(parse::<File>(text)?.binaries.into_iter().map(Option::unwrap_or_default).collect())
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, ArchiveError> {
    serde_json::from_str(text).map_err(|_| ArchiveError::Damaged)
}
