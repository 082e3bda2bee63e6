//! Gives the binary of a trimmed slice back what was left out of its text: FXC's description of whole buffers, and the
//! root signature. Both come from probes, which all shaders share.

use kiln_queries::base::diagnostic::Anchor;
use kiln_queries::base::options::table;
use kiln_queries::database::{ProbedBuffer, Work};
use kiln_queries::formats::container::{Container, Definitions};
use kiln_queries::formats::reflection::reflected_buffers;
use kiln_queries::stages::layout::PROBE_ENTRY;
use kiln_queries::stages::root_signature::Attached;
use kiln_queries::stages::trim::{Trimmed, is_padding};
use kiln_queries::syntax::lex::literal;
use kiln_queries::syntax::slice::Slice;

use super::layouts::{Prober, Unconfirmed};
use crate::toolchain::Action;

const PROBE_FILE: &str = "root_signature.hlsl";

/// Why a binary could not be restored. The compiler then gets the whole slice.
#[derive(PartialEq)]
pub(super) enum Unrestored {
    /// The compiler's answers are not what trimming relied on.
    Unconfirmed,
    /// A probe ended in a fault, and another try may go better.
    Fault,
}

impl From<Unconfirmed> for Unrestored {
    fn from(reason: Unconfirmed) -> Self {
        if matches!(reason, Unconfirmed::Fault(_)) { Self::Fault } else { Self::Unconfirmed }
    }
}

/// `binary` is the result for `trimmed`. None if it lacks nothing.
pub(super) fn restore(
    binary: &[u8],
    trimmed: &Trimmed,
    slice: &Slice,
    prober: &Prober,
) -> Result<Option<Vec<u8>>, Unrestored> {
    if trimmed.padded_buffers.is_empty() && trimmed.root_signature.is_none() {
        return Ok(None);
    }
    // Only a container has a place for either.
    let Ok(container) = Container::parse(binary) else { return Ok(None) };
    let padded = padded_buffers(&trimmed.padded_buffers, slice, prober)?;
    if container.is_dxbc() {
        return with_whole_buffers(&container, &padded, prober);
    }
    // A wrapper script may have kept the reflection.
    if !padded.is_empty() && !reflected_buffers(binary).is_empty() {
        return Err(Unrestored::Unconfirmed);
    }
    padded.iter().try_for_each(|buffer| confirm_layout(buffer, prober))?;
    trimmed.root_signature.as_ref().map(|attached| with_root_signature(&container, attached, slice, prober)).transpose()
}

fn padded_buffers<'a>(
    names: &[Anchor],
    slice: &Slice,
    prober: &Prober<'a>,
) -> Result<Vec<&'a ProbedBuffer>, Unrestored> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let all = prober.analyzer.database.probed_buffers(slice.declarations.iter().copied(), &[], &slice.options);
    names
        .iter()
        .map(|&name| all.iter().find(|buffer| buffer.prediction.at == name).ok_or(Unrestored::Unconfirmed))
        .collect()
}

/// The padding keeps each member at its predicted offset, so that must be the compiler's.
fn confirm_layout(buffer: &ProbedBuffer, prober: &Prober) -> Result<(), Unrestored> {
    if Some(prober.layout(buffer)?) == buffer.prediction.layout { Ok(()) } else { Err(Unrestored::Unconfirmed) }
}

fn with_whole_buffers(
    container: &Container,
    padded: &[&ProbedBuffer],
    prober: &Prober,
) -> Result<Option<Vec<u8>>, Unrestored> {
    let mut definitions = container.definitions().ok_or(Unrestored::Unconfirmed)?;
    for buffer in padded {
        // FXC describes only the buffers that the code reads.
        let Some(name) = name_in(&definitions, buffer) else { continue };
        confirm_layout(buffer, prober)?;
        let whole = Container::parse(&prober.binary(buffer)?).ok().and_then(|probe| probe.definitions());
        whole.and_then(|whole| definitions.restore(&name, &whole, is_padding)).ok_or(Unrestored::Unconfirmed)?;
    }
    if definitions.variable_names().any(is_padding) {
        return Err(Unrestored::Unconfirmed);
    }
    container.with_definitions(&definitions).map(Some).ok_or(Unrestored::Unconfirmed)
}

/// With its namespaces.
fn name_in(definitions: &Definitions, buffer: &ProbedBuffer) -> Option<String> {
    let is_its_name = |name: &&str| name.rsplit("::").next() == Some(buffer.prediction.name.as_str());
    definitions.buffer_names().find(is_its_name).map(String::from)
}

fn with_root_signature(
    container: &Container,
    attached: &Attached,
    slice: &Slice,
    prober: &Prober,
) -> Result<Vec<u8>, Unrestored> {
    // The compiler is left to say what is wrong with a root signature that does not fit.
    let fits = || {
        let resources = container.resources().ok()??;
        Some(attached.compiled.signature.as_ref()?.binds(&resources, slice.options.profile.stage()?))
    };
    let predicted = attached.compiled.bytes().filter(|_| fits() == Some(true)).ok_or(Unrestored::Unconfirmed)?;
    let compiler = &prober.build.compiler;
    let action = compiler.seal(root_signature_probe(attached, &prober.build.shader().flags()));
    let stored = prober.scheduler.probe(compiler, &action, Work::RootSignatureProbe).map_err(|_| Unrestored::Fault)?;
    let probe = prober.scheduler.results.binary(&stored).and_then(|binary| Container::parse(&binary).ok());
    if probe.as_ref().and_then(|probe| probe.part("RTS0")) != Some(&predicted) {
        return Err(Unrestored::Unconfirmed);
    }
    container.with_root_signature(&predicted).ok_or(Unrestored::Unconfirmed)
}

/// A shader that has the root signature and nothing else. `flags` are those of a shader that has it too.
fn root_signature_probe(attached: &Attached, flags: &[String]) -> Action {
    let text = literal::quote(&attached.text.value).replace('\n', "\\n").replace('\r', "\\r");
    let mut arguments = ["-T", "cs_6_0", "-E", PROBE_ENTRY].map(String::from).to_vec();
    for argument in table::split(flags) {
        if matches!(argument.name(), Some("force-rootsig-ver" | "force_rootsig_ver")) {
            arguments.extend(argument.words());
        }
    }
    let source = format!("[RootSignature({text})]\n[numthreads(1, 1, 1)] void {PROBE_ENTRY}() {{}}\n");
    Action { files: vec![(PROBE_FILE.into(), source.into())], main: PROBE_FILE.into(), arguments, ..Action::default() }
}
