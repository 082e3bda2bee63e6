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

mod attributes;
pub mod bindings;
pub mod container;
pub mod database;
pub mod declarations;
pub mod diagnostic;
pub mod digest;
mod entry;
mod flow;
pub mod lex;
pub mod limits;
pub mod linkage;
pub mod lowering;
mod metadata;
pub mod options;
mod parse;
pub mod pool;
pub mod preprocess;
pub mod root_signature;
mod semantic;
pub mod signature;
pub mod slice;
pub mod spirv;
pub mod symbol;
pub mod validation;
pub mod vulkan;
