//! How much input Kiln accepts. Each limit is far above real use and is listed in `docs/limits.md`.

/// Bytes in one source file.
pub const FILE_BYTES: u64 = 64 << 20;
/// Files open through `#include` at once. DXC stops at the same depth.
pub const INCLUDE_DEPTH: usize = 200;
/// `#include` directives followed for one permutation.
pub const INCLUDES: usize = 100_000;
/// Tokens in one file, and in one permutation, counting each step of macro expansion.
pub const TOKENS: usize = 16 << 20;
/// Tokens in the expansion of one macro call or one directive, counted in the same way.
pub const EXPANSION_TOKENS: usize = 2 << 20;
/// A token counts once more for each this many bytes of its spelling.
pub const BYTES_PER_TOKEN: usize = 32;
/// Depth of brackets, namespaces, macro arguments and `#if` expressions. DXC stops brackets at the same depth.
pub const NESTING: usize = 256;
/// Depth of a syntax tree. Chains of operators and `else if` count, so it is higher than [`NESTING`].
pub const TREE_DEPTH: usize = 1024;
/// Fields in one struct, nested ones included and array lengths not.
pub const FIELDS: usize = 16_384;
/// Steps in resolving the names, types and constants of one slice.
pub const RESOLVING_STEPS: usize = 4_000_000;
/// Expressions, types and constants in progress while they are resolved.
pub const RESOLVING_DEPTH: usize = 4 * TREE_DEPTH;
/// Expressions and statements run in following one slice's code.
pub const FLOW_STEPS: u32 = 3_000_000;
/// The same over all runs, when a shader has so many resources and inputs that it is followed several times.
pub const FLOW_STEPS_IN_ALL_RUNS: u32 = 8 * FLOW_STEPS;
/// Calls in progress. HLSL has no recursion, so only a faulty shader or a recursive template gets this deep.
pub const CALL_DEPTH: usize = 64;
/// Expressions and statements in progress, over all those calls.
pub const FLOW_DEPTH: usize = 4 * TREE_DEPTH;
/// Stack of a thread that runs the front end, enough for the depths above.
pub const STACK_BYTES: usize = 128 << 20;
/// Bytes in a line that findings show. Each holds a copy of it.
pub const SHOWN_LINE_BYTES: usize = 16 << 10;
/// Bytes that a compressed part of a container may unpack to.
pub const INFLATED_BYTES: u64 = 256 << 20;
/// A permutation is spared edits of its dead code only if it was this far below [`TOKENS`], and until they add as much.
pub const SPARE_TOKENS: usize = TOKENS / 2;
