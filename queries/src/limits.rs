//! How much input Kiln accepts. Each limit is far above real use and is listed in `docs/limits.md`.

/// Bytes in one source file.
pub const FILE_BYTES: u64 = 64 << 20;
/// Files open through `#include` at once. DXC stops at the same depth.
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives followed for one permutation.
pub const INCLUDES: usize = 100_000;
/// Tokens in one permutation, counting each step of macro expansion.
pub const TOKENS: usize = 16 << 20;
/// Depth of brackets, namespaces, macro arguments and `#if` expressions. DXC stops brackets at the same depth.
pub const NESTING: usize = 256;
/// Depth of a syntax tree. Chains of operators and `else if` count, so it is higher than [`NESTING`].
pub const TREE_DEPTH: usize = 1024;
/// Stack of a thread that runs the front end, enough for the depths above.
pub const STACK_BYTES: usize = 128 << 20;
/// Bytes that a compressed part of a container may unpack to.
pub const INFLATED_BYTES: u64 = 256 << 20;
