//! The containers of DXIL and of FXC's DXBC, and their parts, read and written.

mod bitcode;
mod bitstream;
mod bytes;
pub mod comparison;
mod dxbc;
mod dxbc_buffers;
mod dxbc_definitions;
mod dxbc_records;
mod dxil_buffers;
mod metadata;
mod pdb;
mod pipeline_state;
mod program;
mod renumbering;
mod resources;
mod rewrite;
mod runtime_data;
pub mod signature_part;
pub mod source_info;

use bytes::Bytes;
pub use dxbc_definitions::Definitions;
pub use pdb::is_cut_pdb;
pub use pipeline_state::PipelineState;
pub use resources::BoundResource;
use runtime_data::{Entry, RuntimeData};
use source_info::SourceInfo;

use crate::base::options::{Profile, Stage, Version};
use crate::formats::layout::ReflectedBuffer;
use crate::formats::ray_tracing::{FunctionSizes, Subobject};

/// Why bytes could not be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContainerError {
    #[error("it is not a DXIL or DXBC container, a SPIR-V module or a Kiln archive")]
    Unrecognized,
    #[error("its {0} is cut short or damaged")]
    Damaged(&'static str),
    #[error("its sources unpack to more than the limit of {} MiB", crate::base::limits::INFLATED_BYTES >> 20)]
    TooLarge,
}

/// Whether these bytes are one container, not cut short, with a DXIL program or a root signature in it.
pub fn is_whole(bytes: &[u8]) -> bool {
    let has_code = |container: Container| ["DXIL", "RTS0"].iter().any(|name| container.part(name).is_some());
    Bytes(bytes).word(24) == bytes.len().try_into().ok() && Container::parse(bytes).is_ok_and(has_code)
}

/// Whether these bytes start as a container does, and are fewer than its header says.
pub fn is_cut(bytes: &[u8]) -> bool {
    bytes.starts_with(b"DXBC") && Bytes(bytes).word(24).is_none_or(|size| bytes.len() < size as usize)
}

/// Whether these bytes are a DXIL program that no validator has signed, and that Direct3D 12 will therefore refuse.
pub fn is_unsigned_dxil(bytes: &[u8]) -> bool {
    // A `lib_6_x` is only ever linked offline, and is never signed.
    let is_for_the_runtime = |container: Container| {
        container.part("DXIL").is_some()
            && !matches!(container.program(), Some((Stage::Library, Version(_, Profile::OFFLINE_MINOR))))
    };
    bytes.get(4..20) == Some(&[0; 16]) && Container::parse(bytes).is_ok_and(is_for_the_runtime)
}

pub struct Container {
    parts: Vec<([u8; 4], std::ops::Range<usize>)>,
    bytes: Vec<u8>,
}

impl Container {
    /// Also takes a PDB, which wraps a container.
    pub fn parse(bytes: &[u8]) -> Result<Self, ContainerError> {
        let bytes = if pdb::is_pdb(bytes) {
            pdb::container(bytes).ok_or(ContainerError::Damaged("PDB"))?
        } else {
            bytes.to_vec()
        };
        if !bytes.starts_with(b"DXBC") {
            return Err(ContainerError::Unrecognized);
        }
        let file = Bytes(&bytes);
        let part = |index: u32| {
            let start = file.word(32 + index as usize * 4)? as usize;
            let range =
                start + 8..(start + 8).checked_add(file.word(start + 4)? as usize).filter(|&end| end <= bytes.len())?;
            Some((file.word(start)?.to_le_bytes(), range))
        };
        let parts = file.word(28).and_then(|count| (0..count).map(part).collect());
        Ok(Self { parts: parts.ok_or(ContainerError::Damaged("table of parts"))?, bytes })
    }

    pub fn parts(&self) -> impl Iterator<Item = (String, &[u8])> {
        self.parts.iter().map(|(name, range)| (String::from_utf8_lossy(name).into_owned(), &self.bytes[range.clone()]))
    }

    pub fn part(&self, name: &str) -> Option<&[u8]> {
        self.parts.iter().find(|part| part.0 == name.as_bytes()).map(|(_, range)| &self.bytes[range.clone()])
    }

    /// Whether FXC made it.
    pub fn is_dxbc(&self) -> bool {
        self.dxbc_program().is_some()
    }

    fn dxbc_program(&self) -> Option<&[u8]> {
        dxbc::PROGRAM_PARTS.iter().find_map(|name| self.part(name))
    }

    pub fn program(&self) -> Option<(Stage, Version)> {
        dxbc::version(Bytes(self.part("DXIL").or(self.part("ILDB")).or(self.dxbc_program())?))
    }

    /// None for a library, and for a validator before 1.1.
    pub fn pipeline_state(&self) -> Option<PipelineState> {
        match self.dxbc_program() {
            Some(program) => dxbc::pipeline_state(self, Bytes(program)),
            None => pipeline_state::read(Bytes(self.part("PSV0")?)),
        }
    }

    /// The resources that survived optimization. None if no part lists them.
    pub fn resources(&self) -> Result<Option<Vec<BoundResource>>, ContainerError> {
        let resources = if let Some(part) = self.part("PSV0") {
            resources::from_validation_info(Bytes(part)).ok_or(ContainerError::Damaged("PSV0 part"))?
        } else if let Some(part) = self.part("RDAT") {
            resources::from_runtime_data(Bytes(part)).ok_or(ContainerError::Damaged("RDAT part"))?
        } else if let Some(part) = self.part("RDEF") {
            dxbc::resources(Bytes(part)).ok_or(ContainerError::Damaged("RDEF part"))?
        } else {
            return Ok(None);
        };
        Ok(Some(resources))
    }

    /// The sizes of a library's functions, and its subobjects. None if it is no library.
    pub fn ray_tracing(&self) -> Option<(Vec<FunctionSizes>, Vec<Subobject>)> {
        let data = RuntimeData::read(Bytes(self.part("RDAT")?))?;
        let sizes = data.functions.iter().filter_map(Entry::sizes).collect();
        Some((sizes, data.subobjects.iter().filter_map(Entry::subobject).collect()))
    }

    /// The buffers that its reflection describes in full.
    pub(super) fn buffers(&self) -> Vec<ReflectedBuffer> {
        let buffers = match self.part("RDEF") {
            Some(part) => dxbc_buffers::read(Bytes(part)),
            None => self.dxil_reflection().and_then(dxil_buffers::read),
        };
        buffers.unwrap_or_default()
    }

    /// Without a part of its own, the reflection may have been kept in the program.
    fn dxil_reflection(&self) -> Option<Bytes<'_>> {
        self.part("STAT").or(self.part("DXIL")).map(Bytes)
    }

    /// The version of the validator that the program was made for.
    pub fn validator_version(&self) -> Option<Version> {
        bitcode::validator_version(Bytes(self.part("DXIL")?))
    }

    /// What debuggers and crash dumps know the shader by: DXIL's shader hash, or the checksum of DXBC.
    pub fn shader_hash(&self) -> Option<&[u8]> {
        if self.is_dxbc() { self.bytes.get(4..20) } else { self.part("HASH")?.get(4..20) }
    }

    /// The name of its PDB.
    pub fn debug_name(&self) -> Option<String> {
        Bytes(self.part("ILDN")?).name(4)
    }

    /// The names of the resources that survived in DXIL. None if it has no reflection.
    pub fn resource_names(&self) -> Option<rustc_hash::FxHashSet<String>> {
        bitcode::resource_names(self.dxil_reflection()?)
    }

    /// From the SRCI part, or else from the debug module.
    pub fn sources(&self) -> Result<Option<SourceInfo>, ContainerError> {
        let embedded = || self.part("ILDB").map(|part| bitcode::sources(Bytes(part)));
        self.part("SRCI").map(SourceInfo::read).or_else(embedded).transpose()
    }
}
