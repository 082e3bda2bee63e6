//! The stable name of each kind of finding. `docs/diagnostics.md` has an entry for every one.

use serde::{Deserialize, Serialize};

use super::{Finding, Severity};

/// Whether a finding is hidden, shown as a warning or treated as an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[serde(alias = "off")]
    Allow,
    #[serde(alias = "warning")]
    Warn,
    #[serde(alias = "error")]
    Deny,
    /// An error after which there is nothing to build, so that it cannot be allowed.
    #[serde(skip_deserializing)]
    Fatal,
}

/// The levels that a manifest sets.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Levels(pub Vec<(Lint, Level)>);

impl Levels {
    /// None if the finding is not to be shown. One that is a warning because it is unsure stays a warning.
    pub fn severity<At>(&self, finding: &Finding<At>) -> Option<Severity> {
        let default = finding.lint.level();
        match self.0.iter().find(|(lint, _)| *lint == finding.lint).map_or(default, |(_, level)| *level) {
            Level::Allow => None,
            Level::Warn => Some(Severity::Warning),
            level if level == default => Some(finding.severity),
            _ => Some(Severity::Error),
        }
    }

    pub fn apply<At: Clone>(&self, finding: &Finding<At>) -> Option<Finding<At>> {
        self.severity(finding).map(|severity| finding.clone().with_severity(severity))
    }

    pub fn is_error<At>(&self, finding: &Finding<At>) -> bool {
        self.severity(finding) == Some(Severity::Error)
    }
}

macro_rules! lints {
    ($($variant:ident $name:literal $level:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Lint { $($variant),* }

        impl Lint {
            pub const ALL: &[Lint] = &[$(Lint::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Lint::$variant => $name),* }
            }

            /// The default level, which the manifest can override.
            pub fn level(self) -> Level {
                match self { $(Lint::$variant => Level::$level),* }
            }
        }
    };
}

lints! {
    Preprocessor "preprocessor" Fatal
    ErrorDirective "error-directive" Fatal
    WarningDirective "warning-directive" Warn
    MacroRedefined "macro-redefined" Warn
    IncludeNotFound "include-not-found" Fatal
    IncludeCase "include-case" Warn
    UnreadableFile "unreadable-file" Fatal
    LimitExceeded "limit-exceeded" Fatal
    Syntax "syntax" Fatal
    NotUnderstood "not-understood" Warn
    MissingEntryPoint "missing-entry-point" Fatal
    MissingAttribute "missing-attribute" Deny
    InvalidAttribute "invalid-attribute" Deny
    ShaderModel "shader-model" Deny
    MissingSemantic "missing-semantic" Deny
    InvalidSemantic "invalid-semantic" Deny
    DuplicateSemantic "duplicate-semantic" Deny
    InvalidInterpolation "invalid-interpolation" Deny
    SignatureOverflow "signature-overflow" Deny
    ClipCullOverflow "clip-cull-overflow" Deny
    ClipCullNotAdjacent "clip-cull-not-adjacent" Deny
    InvalidGeometryStream "invalid-geometry-stream" Deny
    SemanticIndexOutOfRange "semantic-index-out-of-range" Deny
    ClangPacking "clang-packing" Allow
    InvalidLocation "invalid-location" Deny
    StageMismatch "stage-mismatch" Deny
    NarrowerInput "narrower-input" Deny
    OverlappingBindings "overlapping-bindings" Deny
    NoFreeRegister "no-free-register" Deny
    CounterDirection "counter-direction" Deny
    RootSignatureSyntax "root-signature-syntax" Deny
    InvalidRootSignature "invalid-root-signature" Deny
    OverlappingRootRanges "overlapping-root-ranges" Deny
    RootSignatureTooLarge "root-signature-too-large" Warn
    UnboundRegister "unbound-register" Deny
    RootDescriptorKind "root-descriptor-kind" Deny
    DeniedStage "denied-stage" Deny
    RootSignatureMismatch "root-signature-mismatch" Deny
    UnstableRegister "unstable-register" Warn
    SharedBinding "shared-binding" Warn
    RequirementNotAllowed "requirement-not-allowed" Deny
    AbiLowering "abi-lowering" Fatal
    CompilerError "compiler-error" Fatal
    CompilerWarning "compiler-warning" Warn
    CompilerFault "compiler-fault" Fatal
    SliceRejected "slice-rejected" Warn
    InvalidRegister "invalid-register" Deny
    LayoutDiffers "layout-differs" Warn
    LayoutUnconfirmed "layout-unconfirmed" Warn
    UndeclaredName "undeclared-name" Deny
    MissingMember "missing-member" Deny
    ArgumentCount "argument-count" Deny
    UnknownName "unknown-name" Warn
    UnusedAxis "unused-axis" Warn
    MisspelledAxis "misspelled-axis" Warn
    UndefinedComparison "undefined-comparison" Warn
    UndefinedMacro "undefined-macro" Warn
    BindingClash "binding-clash" Deny
    PerPrimitiveMismatch "per-primitive-mismatch" Deny
    PreprocessorWarning "preprocessor-warning" Warn
    IncludedTwice "included-twice" Warn
    MisspelledValue "misspelled-value" Warn
    PatchMismatch "patch-mismatch" Deny
    PayloadMismatch "payload-mismatch" Deny
    TypeMismatch "type-mismatch" Deny
    InvalidSwizzle "invalid-swizzle" Deny
    NotAssignable "not-assignable" Deny
    NotConstant "not-constant" Deny
    OutOfBounds "out-of-bounds" Deny
    MissingReturn "missing-return" Deny
    MisplacedJump "misplaced-jump" Deny
    Redefinition "redefinition" Deny
    NeedsOlderHlsl "needs-older-hlsl" Deny
    StepFailed "step-failed" Fatal
    StepWarning "step-warning" Warn
}

impl Lint {
    /// Whether this lint compares a resource with a root signature.
    pub fn needs_root_signature(self) -> bool {
        matches!(self, Self::UnboundRegister | Self::RootDescriptorKind | Self::DeniedStage)
    }

    /// Whether this lint finds, in one shader, what the compiler accepts and only Direct3D or Vulkan refuses.
    pub fn is_rule_of_runtime(self) -> bool {
        matches!(self, Self::BindingClash | Self::PayloadMismatch)
    }

    /// Whether Kiln gives this warning for the compiler, which gives it too when it gets the original source.
    pub fn is_given_for_compiler(self) -> bool {
        matches!(self, Self::WarningDirective | Self::MacroRedefined | Self::PreprocessorWarning | Self::UndefinedMacro)
    }

    /// Whether a stage's finding of this kind is also true for FXC, which has other rules for signatures and registers.
    pub(crate) fn holds_for_fxc(self) -> bool {
        matches!(self, Self::MissingEntryPoint | Self::MissingSemantic | Self::MissingAttribute)
    }

    pub fn basis(self) -> Basis {
        match self {
            Self::WarningDirective
            | Self::MacroRedefined
            | Self::PreprocessorWarning
            | Self::IncludedTwice
            | Self::IncludeCase
            | Self::LimitExceeded
            | Self::ClangPacking
            | Self::RootSignatureTooLarge
            | Self::UndefinedComparison
            | Self::UndefinedMacro
            | Self::SharedBinding => Basis::Fact,
            Self::UndeclaredName | Self::MissingMember | Self::ArgumentCount | Self::UnknownName => Basis::Name,
            Self::TypeMismatch
            | Self::InvalidSwizzle
            | Self::NotAssignable
            | Self::NotConstant
            | Self::OutOfBounds
            | Self::MissingReturn
            | Self::MisplacedJump
            | Self::Redefinition
            | Self::NeedsOlderHlsl => Basis::Type,
            Self::NotUnderstood => Basis::Doubt,
            Self::RequirementNotAllowed => Basis::Requirement,
            Self::OverlappingBindings | Self::NoFreeRegister | Self::CounterDirection => Basis::Bytecode,
            _ if self.is_rule_of_runtime() => Basis::Bytecode,
            _ if self.needs_root_signature() => Basis::Bytecode,
            _ => Basis::Refusal,
        }
    }
}

/// The evidence behind a finding. It decides whether the finding is kept once the compiler has accepted the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// It is true whatever the compiler says.
    Fact,
    /// As an error, it predicts that the compiler refuses the shader.
    Refusal,
    /// It predicts that the compiler does not find the name that is its topic.
    Name,
    /// It predicts that the compiler's own type check refuses the shader.
    Type,
    /// It is worked out again from the bytecode, which alone shows such things as the resources that survive.
    Bytecode,
    /// It depends on what the SPIR-V module requires.
    Requirement,
    /// It says that Kiln could not predict something.
    Doubt,
}
