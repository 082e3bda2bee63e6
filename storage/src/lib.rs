//! Shaderkiln's cache: digests to bytes, in one SQLite file that several processes may share.
//!
//! This crate is internal to Shaderkiln and promises no stable API. It knows nothing of HLSL or salsa.
//!
//! Once open, a cache never fails its caller: whatever cannot be read is a miss, and the reason waits in
//! [`Cache::take_problems`].

mod buffer;
mod cache;
mod connection;
mod database;
mod erase;
mod open;
mod ownership;
mod problems;
mod schema;
#[cfg(test)]
mod tests;
mod upkeep;

pub use cache::Cache;
pub use open::CacheError;
pub use schema::Table;
pub use upkeep::{Contents, Usage, trim};

/// A digest of everything that a stored value depends on.
pub type Key = [u8; 32];
