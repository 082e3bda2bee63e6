//! What only the `kiln` command needs. It is no part of the API, and may change in any release.

mod depfile;
mod inspect;
mod single;
pub(crate) mod starter;
mod upkeep;

pub use depfile::Rule;
pub use inspect::inspect;
pub use single::{Answer, Part, Shader};
pub use starter::init;
pub use upkeep::{CacheFolder, CacheStats};

pub use crate::build::why::Cause;
pub use crate::lowering::lower;
pub use crate::shadermake::ShaderMake;
