//! The stable name of each kind of finding. `docs/diagnostics.md` has an entry for every one.

use serde::{Deserialize, Serialize};

use super::Severity;

macro_rules! lints {
    ($($variant:ident $name:literal $severity:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Lint { $($variant),* }

        impl Lint {
            pub const ALL: &[Lint] = &[$(Lint::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Lint::$variant => $name),* }
            }

            /// The severity that a finding has unless the manifest says otherwise.
            pub fn severity(self) -> Severity {
                match self { $(Lint::$variant => Severity::$severity),* }
            }
        }
    };
}

lints! {
    Preprocessor "preprocessor" Error
    ErrorDirective "error-directive" Error
    WarningDirective "warning-directive" Warning
    MacroRedefined "macro-redefined" Warning
    IncludeNotFound "include-not-found" Error
    IncludeCase "include-case" Warning
    UnreadableFile "unreadable-file" Error
    LimitExceeded "limit-exceeded" Error
    Syntax "syntax" Error
    NotUnderstood "not-understood" Warning
    MissingEntryPoint "missing-entry-point" Error
    MissingAttribute "missing-attribute" Error
    InvalidAttribute "invalid-attribute" Error
    ShaderModel "shader-model" Error
    MissingSemantic "missing-semantic" Error
    InvalidSemantic "invalid-semantic" Error
    DuplicateSemantic "duplicate-semantic" Error
    InvalidInterpolation "invalid-interpolation" Error
    SignatureOverflow "signature-overflow" Error
    ClipCullOverflow "clip-cull-overflow" Error
    ClipCullNotAdjacent "clip-cull-not-adjacent" Error
    InvalidGeometryStream "invalid-geometry-stream" Error
    SemanticIndexOutOfRange "semantic-index-out-of-range" Error
    ClangPacking "clang-packing" Warning
    OverlappingBindings "overlapping-bindings" Error
    NoFreeRegister "no-free-register" Error
    CompilerError "compiler-error" Error
    CompilerWarning "compiler-warning" Warning
    CompilerFault "compiler-fault" Error
    SliceRejected "slice-rejected" Warning
}
