//! Shaderkiln's HLSL front end and analysis stages. Internal: the public API is `kiln-engine`.
//!
//! The folders are layers. Each uses only itself and the layers above it in this table. Inside a layer, each module
//! uses only modules to its left.
//!
//! ```text
//! base       limits, digest, symbol, symbol_map, interner, diagnostic, options
//! syntax     arithmetic, builtins, lex, parse, (declarations, preprocess, pool), slice
//! analysis   model, entry_points, flow
//! formats    signature, spirv, container
//! stages     attributes, signature, metadata, entry, linkage, bindings, root_signature, validation, layout, vulkan,
//!            lowering, type_check
//! database   a thin salsa query in front of the front end and of each stage
//! ```
//!
//! The one cycle is in parentheses: the pool interns declarations and macros, and the code that makes them puts them
//! into the pool.
//!
//! Each stage is a plain function on plain data. Nothing here touches a disk, a process or a thread.

mod analysis;
pub mod base;
pub mod database;
pub mod formats;
pub mod stages;
pub mod syntax;

/// A digest of this crate's source. What it works out is stored under keys that include this.
pub const SOURCE_DIGEST: &str = env!("KILN_SOURCE_DIGEST");
