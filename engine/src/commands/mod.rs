//! What only the `kiln` command needs. It is no part of the API, and may change in any release.

mod depfile;
mod inspect;
mod lower;
pub mod shadermake;
mod single;
mod starter;
mod upkeep;

pub use depfile::Rule;
pub use inspect::inspect;
pub use lower::lower;
pub use single::{Answer, Part, SingleJob};
pub use starter::init;
pub use upkeep::{CacheFolder, CacheStats};

pub use crate::build::why::Cause;
