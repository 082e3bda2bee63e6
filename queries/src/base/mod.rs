//! What every layer uses: digests, symbols, findings, limits and the compiler's options.

pub mod diagnostic;
pub mod digest;
pub(crate) mod interner;
pub mod limits;
pub mod options;
pub mod symbol;
pub(crate) mod symbol_map;
