//! DXC's command line, as far as it changes what a shader means. [`table`] says what becomes of each flag.

mod flags;
mod profile;
mod register;
pub mod table;
mod warnings;

pub use flags::{CommandLine, FlagError, InputFile};
pub use profile::{Profile, Stage, Version};
pub use register::RegisterClass;
pub(crate) use register::describe_range;
use serde::Serialize;
pub(crate) use warnings::Warning;
pub use warnings::Warnings;

/// The settings that the front end and the stages depend on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Options {
    pub profile: Profile,
    pub entry: String,
    /// `-HV`, if given.
    pub language: Option<u32>,
    pub switches: Switches,
    pub warnings: Warnings,
    pub root_signature_macro: Option<String>,
    pub binding_table_macro: Option<String>,
    pub root_signature_version: Version,
    pub validator: Option<Version>,
    pub auto_binding_space: Option<u32>,
    /// Functions named by `-exports`.
    pub exports: Vec<String>,
    /// Present with `-spirv`.
    pub vulkan: Option<VulkanOptions>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
    pub struct Switches: u32 {
        const NATIVE_16_BIT = 1 << 0;
        const ROW_MAJOR = 1 << 1;
        const PACK_OPTIMIZED = 1 << 2;
        const LEGACY_MACROS = 1 << 3;
        /// Dead resources keep their explicit registers.
        const RESERVE_REGISTERS = 1 << 4;
        /// The output may depend on dead code or on the text itself, so no slice will do.
        const NEEDS_ORIGINAL = 1 << 5;
        /// Every function of a library is exported.
        const EXTERNAL_LINKAGE = 1 << 6;
        const UNOPTIMIZED = 1 << 7;
        const NO_VALIDATION = 1 << 8;
        /// Bindings come from a table or a mode that Kiln does not model.
        const FOREIGN_BINDINGS = 1 << 9;
        /// FXC's rules: globals are writable, and Direct3D 9 semantics are accepted.
        const BACKWARDS_COMPATIBLE = 1 << 10;
        const IGNORE_LINE_DIRECTIVES = 1 << 11;
        /// The compiler may look up macros by names that Kiln does not know.
        const READS_ANY_MACRO = 1 << 12;
        const WARNINGS_ARE_ERRORS = 1 << 13;
        /// FXC compiles it, so the rules of DXIL do not apply.
        const DXBC = 1 << 14;
        const DEBUG_INFORMATION = 1 << 15;
        const NO_PAYLOAD_QUALIFIERS = 1 << 16;
        /// As under `-Wno-return-type`.
        const ALLOWS_BAD_RETURNS = 1 << 17;
        /// As under `-WX`, unless another flag may turn that warning off.
        const REFUSES_TRUNCATION = 1 << 18;
        /// No part of the DXIL container names the members of a buffer.
        const STRIPS_REFLECTION = 1 << 19;
        /// The output is the root signature alone, or lacks it.
        const SEPARATES_ROOT_SIGNATURE = 1 << 20;
        /// Constant buffers are not laid out in rows.
        const OTHER_BUFFER_LAYOUT = 1 << 21;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct VulkanOptions {
    pub environment: Option<String>,
    pub layout: VulkanLayout,
    /// Class, amount and set; no set means all of them.
    pub shifts: Vec<(RegisterClass, u32, Option<u32>)>,
    pub shift_implicit: bool,
    pub flatten_arrays: bool,
    /// `-fspv-preserve-bindings`: resources that no live code uses stay in the module.
    pub preserve_bindings: bool,
    /// `-fspv-preserve-interface`: inputs that no live code reads stay in the module.
    pub preserve_interface: bool,
    pub alphabetical_io: bool,
    pub entry_name: Option<String>,
    pub uses_nv_mesh: bool,
    /// What the manifest's target allows, if it says.
    pub extensions: Option<Vec<String>>,
    pub capabilities: Option<Vec<u32>>,
    pub globals: Option<SetBinding>,
    /// The resource, sampler and counter heaps.
    pub heaps: [Option<SetBinding>; 3],
    pub registers: Vec<RegisterMapping>,
}

/// `-fvk-bind-register`: the set and binding of one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RegisterMapping {
    pub class: RegisterClass,
    pub register: u32,
    pub space: u32,
    pub target: SetBinding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct SetBinding {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum VulkanLayout {
    #[default]
    Relaxed,
    Gl,
    Dx,
    Scalar,
}

impl VulkanOptions {
    /// The SPIR-V version that the target environment implies.
    pub fn spirv_version(&self) -> Version {
        let minor = match self.environment.as_deref() {
            None | Some("vulkan1.0") => 0,
            Some("vulkan1.1") => 3,
            Some("vulkan1.1spirv1.4") => 4,
            Some("vulkan1.2" | "universal1.5") => 5,
            Some(_) => 6,
        };
        Version(1, minor)
    }
}

impl Options {
    pub fn has(&self, switch: Switches) -> bool {
        self.switches.contains(switch)
    }

    /// The entry point's name without its namespaces.
    pub fn unqualified_entry(&self) -> &str {
        self.entry.rsplit(':').next().unwrap_or_default()
    }

    pub fn is_library(&self) -> bool {
        self.profile.stage() == Some(Stage::Library)
    }

    /// Whether a library may export functions that are marked neither `export` nor `[shader]`.
    pub fn links_every_function(&self) -> bool {
        let internal_by_default = (Version(6, 3)..Version(6, Profile::OFFLINE_MINOR)).contains(&self.profile.model());
        self.has(Switches::EXTERNAL_LINKAGE) || !self.exports.is_empty() || !internal_by_default
    }

    /// The macro that the compiler reads a root signature from.
    pub fn macro_read_by_compiler(&self) -> Option<&str> {
        match self.profile {
            Profile::RootSignature(_) => Some(&self.entry),
            Profile::Shader(..) => self.root_signature_macro.as_deref(),
        }
    }
}
