//! Reads what Shaderkiln has built. A game that compiles nothing needs only this crate.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let pack = kiln_reader::Pack::open("build/shaders.kilnpack")?;
//! let bytecode = pack.find("lit", &[("SHADOWS", "1")])?;
//! # Ok(()) }
//! ```
//!
//! What is documented here keeps working in later releases.

#![warn(missing_docs)]

mod archive;
mod error;
#[doc(hidden)]
pub mod format;
mod pack;
pub mod reflection;
mod table;

pub use archive::Archive;
pub use error::{ArchiveError, OpenError};
pub use pack::Pack;
pub use reflection::Reflection;
pub use table::Axis;
