//! Shaderkiln's HLSL front end and analysis stages. Internal: the public API is `kiln-engine`.
//!
//! Each stage is a plain function on plain data, in a folder of its own. [`database`] puts a thin salsa query in
//! front of each. Nothing here touches a disk, a process or a thread.
//!
//! ```text
//! lex -> preprocess -> declarations (parse) -> slice -> semantic -+-> attributes -> metadata, root_signature
//!                                                                 +-> signature -> linkage
//!                                                                 +-> flow -+-> bindings -> validation
//!                                                                           +-> vulkan
//!
//! compiled bytes -> container (DXIL), spirv, lowering
//! ```

mod analysis;
pub mod base;
pub mod database;
pub mod formats;
pub mod stages;
pub mod syntax;

/// A digest of this crate's source. What it works out is stored under keys that include this.
pub const SOURCE_DIGEST: &str = env!("KILN_SOURCE_DIGEST");
