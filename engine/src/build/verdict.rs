//! Sets Kiln's findings on a group beside the compiler's result. The compiler has the last word.

use kiln_queries::base::diagnostic::{Basis, Finding, Levels, Lint, Location, Severity, Topic};
use kiln_queries::base::options::{Options, Switches};
use kiln_queries::database::Permutation;
use kiln_queries::syntax::slice::warnings;

use super::ReadBack;
use crate::world::Findings;

/// What is left of the `predicted` findings, and then the compile's own, placed in this permutation.
pub(super) fn findings<'a>(
    predicted: &Findings,
    read_back: &ReadBack,
    options: &Options,
    levels: &Levels,
    permutation: impl Fn() -> Permutation<'a>,
) -> Findings {
    let mut own = read_back.placed.clone();
    for finding in &read_back.anchored {
        own.extend(placed(finding, read_back, options, permutation()));
    }
    let mut findings = predicted.clone();
    if read_back.binary().is_some() {
        findings = findings.into_iter().filter_map(|finding| after_acceptance(finding, &own, options)).collect();
        // A predicted requirement knows its place, where the module's has only a likely one.
        own.retain(|finding| !findings.iter().any(|kept| is_same_requirement(kept, finding)));
    } else {
        // The compiler has checked the types itself, and Kiln knows nothing more of those mistakes than it does.
        if own.iter().any(|said| said.lint == Lint::CompilerError && !said.labels.is_empty()) {
            findings.retain(|finding| finding.lint.basis() != Basis::Type);
        }
        // A prediction that the manifest has made a warning cannot stand in for an error.
        let errors = || findings.iter().filter(|prediction| levels.is_error(prediction));
        own.retain(|finding| !errors().any(|prediction| foretells(prediction, finding)));
    }
    // What the compiler says for itself needs no warning from Kiln beside it.
    // Only messages about the original come already placed, and only those can be about its directives.
    let is_said = |warning: &Finding<Location>| match warning.lint.basis() {
        _ if warning.lint.is_given_for_compiler() => read_back.placed.iter().any(|said| share_a_line(warning, said)),
        Basis::Name => own.iter().any(|said| said.is_error() && quotes_its_name(warning, said)),
        _ => false,
    };
    findings.retain(|finding| levels.is_error(finding) || !is_said(finding));
    findings.extend(own);
    findings
}

/// None for a warning that only the slice draws.
fn placed(
    finding: &Finding,
    read_back: &ReadBack,
    options: &Options,
    permutation: Permutation,
) -> Option<Finding<Location>> {
    let mut placed = permutation.place(finding);
    if finding.lint == Lint::CompilerWarning
        && let Topic::Message { flag: Some(flag), .. } = &finding.topic
        && let Some(context) = warnings::context_of(flag)
        && let Some(&(anchor, _)) = finding.labels.first()
    {
        if !permutation.draws(context, anchor) {
            return None;
        }
        // The slice was exempt from `-WX` for this warning, and the original is not.
        if options.has(Switches::WARNINGS_ARE_ERRORS) && read_back.binary().is_some() {
            (placed.lint, placed.severity) = (Lint::CompilerError, Severity::Error);
        }
    }
    Some(placed)
}

/// What becomes of one of Kiln's findings on a shader that the compiler has accepted.
fn after_acceptance(finding: Finding<Location>, own: &Findings, options: &Options) -> Option<Finding<Location>> {
    match finding.lint.basis() {
        Basis::Fact => Some(finding),
        // The validator might have agreed, had it run.
        Basis::Refusal if options.has(Switches::NO_VALIDATION) => Some(finding.with_severity(Severity::Warning)),
        Basis::Refusal | Basis::Name | Basis::Type | Basis::Bytecode | Basis::Doubt => None,
        Basis::Requirement => own.iter().any(|built| is_same_requirement(built, &finding)).then_some(finding),
    }
}

/// Whether one of the compiler's errors says, less well, what a finding of Kiln's does.
fn foretells(prediction: &Finding<Location>, error: &Finding<Location>) -> bool {
    // DXC aborts with no message when a signature does not fit.
    if error.topic == Topic::Crash {
        return matches!(prediction.lint, Lint::SignatureOverflow | Lint::ClipCullOverflow | Lint::ClipCullNotAdjacent);
    }
    if !prediction.is_error() || error.lint != Lint::CompilerError || prediction.lint.basis() == Basis::Requirement {
        return false;
    }
    if error.labels.first().zip(prediction.labels.first()).is_some_and(|((a, _), (b, _))| a == b) {
        return true;
    }
    if prediction.lint.basis() == Basis::Name {
        return quotes_its_name(prediction, error);
    }
    // The validator's errors have no place.
    if error.labels.is_empty() || (quotes_its_name(prediction, error) && share_a_line(prediction, error)) {
        return true;
    }
    let message = error.message.to_lowercase();
    match compiler_words(prediction.lint) {
        [] => share_a_line(prediction, error),
        words => words.iter().any(|word| message.contains(word)),
    }
}

fn is_same_requirement(a: &Finding<Location>, b: &Finding<Location>) -> bool {
    a.lint.basis() == Basis::Requirement && (a.lint, &a.topic) == (b.lint, &b.topic)
}

/// Semantics, alone among names, have no fixed letter case.
fn quotes_its_name(prediction: &Finding<Location>, said: &Finding<Location>) -> bool {
    let (Topic::Name(name), Topic::Message { names, .. }) = (&prediction.topic, &said.topic) else { return false };
    let is_semantic = prediction.lint.basis() != Basis::Name;
    names.iter().any(|quoted| quoted == name || (is_semantic && quoted.eq_ignore_ascii_case(name)))
}

/// Whether the compiler's message is on one of the lines that the prediction shows.
pub(super) fn share_a_line(prediction: &Finding<Location>, said: &Finding<Location>) -> bool {
    let Some((place, _)) = said.labels.first() else { return false };
    prediction.labels.iter().any(|(at, _)| (&at.file, at.line) == (&place.file, place.line))
}

/// Words that DXC uses for the same mistakes. It often points at the entry point, so the line does not tell.
fn compiler_words(lint: Lint) -> &'static [&'static str] {
    use Lint::*;
    match lint {
        // One bracket out of place can draw any error, anywhere.
        Syntax => &[""],
        MissingEntryPoint => &["entry point"],
        MissingAttribute | InvalidAttribute | ShaderModel => &[
            "attribute",
            "thread",
            "wavesize",
            "wave size",
            "shader model",
            "entry point",
            "topology",
            "control point",
        ],
        MissingSemantic | InvalidSemantic | DuplicateSemantic | SemanticIndexOutOfRange => {
            &["semantic", "sv_", "signature", "tessfactor"]
        }
        InvalidInterpolation => &["interpolation"],
        SignatureOverflow | ClipCullOverflow | ClipCullNotAdjacent | InvalidGeometryStream => {
            &["signature", "distance", "stream"]
        }
        InvalidLocation => &["location"],
        RootSignatureSyntax | InvalidRootSignature | OverlappingRootRanges => &["root signature"],
        OverlappingBindings | NoFreeRegister => &["overlap", "could not be allocated"],
        CounterDirection => &["counter"],
        UnboundRegister | RootDescriptorKind | DeniedStage => &["root signature"],
        _ => &[],
    }
}
