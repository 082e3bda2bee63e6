//! What ShaderMake's command line can say. The `kiln` command reads it.

use std::path::PathBuf;

use crate::toolchain::{Backend, FXC, SLANG};

/// The kind of bytecode to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Dxbc,
    Dxil,
    Spirv,
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dxbc => "dxbc",
            Self::Dxil => "dxil",
            Self::Spirv => "spirv",
        }
    }
}

/// Each field stands for the flag of a like name.
#[derive(Debug)]
pub struct Options {
    pub platform: Platform,
    pub config: PathBuf,
    pub compiler: Option<PathBuf>,
    pub model: String,
    pub optimization: i64,
    pub defines: Vec<String>,
    pub include_folders: Vec<String>,
    pub raw_flags: Vec<String>,
    pub source_folder: String,
    pub ignores_config_folder: bool,
    pub vulkan_version: String,
    pub spirv_extensions: Vec<String>,
    pub memory_layout: Option<String>,
    /// By register letter. Empty with `--noRegShifts`.
    pub shifts: Vec<(char, i64)>,
    pub warnings_are_errors: bool,
    pub all_resources_bound: bool,
    pub row_major: bool,
    pub hlsl_2021: bool,
    pub writes_pdb: bool,
    pub embeds_pdb: bool,
    pub strips_reflection: bool,
    pub uses_slang: bool,
    pub slang_reads_hlsl: bool,
    /// The files for each permutation.
    pub loose: Forms,
    /// The files for each shader's blob.
    pub blobs: Forms,
    pub extension: String,
    pub flattens: bool,
    pub is_forced: bool,
    pub continues: bool,
}

/// The forms in which one kind of output is written.
#[derive(Clone, Copy, Debug)]
pub struct Forms {
    pub binary: bool,
    pub header: bool,
}

impl Forms {
    pub fn is_any(self) -> bool {
        self.binary || self.header
    }
}

impl Options {
    /// The compiler that the flags ask for, if they do not leave that to its file's name.
    pub(super) fn backend(&self) -> Option<&'static dyn Backend> {
        if self.uses_slang { Some(SLANG) } else { (self.platform == Platform::Dxbc).then_some(FXC) }
    }
}
