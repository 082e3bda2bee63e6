//! Compiler warnings that a slice can draw though its original does not.
//!
//! A slice is one file with no macros, laid out anew and without dead code. Clang holds some warnings back inside a
//! macro's expansion or a header, or goes by line breaks, or by whether anything uses a declaration.

use crate::base::options::{Options, Switches};

/// What a warning depends on besides the tokens of the slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// Whether the statement was written out, or came from macros.
    Macros,
    /// That, and whether its `;` stands on a line of its own.
    Lines,
    /// Outside a function's body, on dead code and on which file holds the declaration.
    Uses,
    /// On macros anywhere in the function.
    Function,
}

/// By the name of the warning's `-W` flag.
const WARNINGS: [(&str, Context); 21] = [
    ("bitwise-op-parentheses", Context::Macros),
    ("constant-logical-operand", Context::Macros),
    ("logical-op-parentheses", Context::Macros),
    ("parentheses-equality", Context::Macros),
    ("self-assign", Context::Macros),
    ("tautological-compare", Context::Macros),
    ("tautological-constant-out-of-range-compare", Context::Macros),
    ("tautological-overlap-compare", Context::Macros),
    ("unused-comparison", Context::Macros),
    ("unused-result", Context::Macros),
    ("unused-value", Context::Macros),
    ("empty-body", Context::Lines),
    ("unneeded-internal-declaration", Context::Uses),
    ("unneeded-member-function", Context::Uses),
    ("unused-const-variable", Context::Uses),
    ("unused-function", Context::Uses),
    ("unused-member-function", Context::Uses),
    ("unused-variable", Context::Uses),
    ("unreachable-code", Context::Function),
    ("unreachable-code-break", Context::Function),
    ("unreachable-code-return", Context::Function),
];

/// None if the original draws this warning whenever the slice does. `message` ends in its flag, as in `[-Wunused]`.
pub fn context_of(message: &str) -> Option<Context> {
    let (_, flag) = message.lines().next()?.strip_suffix(']')?.rsplit_once("-W")?;
    WARNINGS.iter().find(|(name, _)| *name == flag).map(|(_, context)| *context)
}

/// Flags that keep `-WX` from failing a slice for these. Whoever passes them makes errors of the warnings that hold.
pub fn exemptions(options: &Options) -> Vec<String> {
    if !options.has(Switches::WARNINGS_ARE_ERRORS) {
        return Vec::new();
    }
    WARNINGS.iter().map(|(name, _)| format!("-Wno-error={name}")).collect()
}
