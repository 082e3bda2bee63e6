//! Puts a slice's entry points and root signature together, from the stages that read no function body.

use std::sync::Arc;

use super::Db;
use super::stages::{self, DeclaredKey, FactsKey, RootSignatureKey, SliceKey};
use crate::base::diagnostic::Finding;
use crate::base::digest::Keyed;
use crate::base::options::{Options, Stage, Switches};
use crate::stages::attributes::{Collected, EntryAttributes, Text};
use crate::stages::entry::{Entry, Packing};
use crate::stages::metadata::{self, Facts, Module};
use crate::stages::root_signature::{self, Attached};
use crate::stages::signature::{self, Declared, EntryParameters, Io, Signature};
use crate::stages::vulkan;

/// The part of an analysis that no function body affects.
#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub module: Module,
    pub entries: Vec<Entry>,
    pub root_signature: Option<Keyed<Attached>>,
    pub findings: Vec<Finding>,
}

#[salsa::tracked]
pub(super) fn interface<'db>(db: &'db dyn Db, key: SliceKey<'db>) -> Interface {
    let options = &key.input(db).options;
    let collected = stages::attributes(db, key);
    let (module, mut findings) = metadata::module(options);
    findings.extend_from_slice(&collected.findings);
    let pairs = collected.entries.iter().zip(stages::parameters(db, key).iter());
    let entries =
        pairs.map(|(attributes, parameters)| entry(db, options, attributes, parameters, &mut findings)).collect();
    let root_signature = root_signature(db, options, collected, &mut findings);
    if options.has(Switches::DXBC) {
        findings.retain(|finding| finding.lint.holds_for_fxc());
    }
    Interface { module, entries, root_signature, findings }
}

/// The macro's if there is one, or else the entry's. Those of a library's entries are only checked.
fn root_signature(
    db: &dyn Db,
    options: &Options,
    collected: &Collected,
    findings: &mut Vec<Finding>,
) -> Option<Keyed<Attached>> {
    if options.vulkan.is_some() {
        return None;
    }
    let mut texts = collected
        .root_signature_macro
        .iter()
        .chain(collected.entries.iter().filter_map(|entry| entry.root_signature.as_ref()));
    let mut attach = |text: &Text| {
        let source = root_signature::Source {
            text: text.value.clone(),
            version: options.root_signature_version,
            may_be_local: options.is_library() || options.profile.stage().is_none(),
        };
        let compiled = stages::root_signature(db, RootSignatureKey::new(db, Keyed::new(source))).clone();
        findings.extend(compiled.findings.iter().map(|finding| finding.relocate(|&offset| text.anchor(offset))));
        Keyed::new(Attached { compiled, text: text.clone() })
    };
    if options.is_library() {
        for text in texts {
            attach(text);
        }
        return None;
    }
    texts.next().map(attach)
}

fn entry(
    db: &dyn Db,
    options: &Options,
    attributes: &EntryAttributes,
    parameters: &EntryParameters,
    findings: &mut Vec<Finding>,
) -> Entry {
    let EntryAttributes { name, stage, at, .. } = attributes;
    let varyings = parameters.signatures.clone().map(Option::unwrap_or_default);
    let signatures = Io::ALL.map(|io| packed(db, options, *stage, io, parameters));
    let stage_variables = vulkan::locate(*stage, &varyings, options, findings);
    let anchor = |io: Io, leaf: usize| varyings[io as usize].get(leaf).map(|varying| varying.at);
    let mut report =
        |finding: Finding| findings.push(if finding.labels.is_empty() { finding.at(*at) } else { finding });
    for finding in &parameters.findings {
        report(finding.clone());
    }
    for (io, signature) in Io::ALL.into_iter().zip(&signatures) {
        let Some(signature) = signature else { continue };
        for finding in &signature.findings {
            report(finding.relocate(|&leaf| anchor(io, leaf)));
        }
    }
    if let [Some(input), Some(output), Some(patch)] = &signatures {
        let together = signature::check_together(*stage, input, output, patch);
        for finding in &together {
            report(finding.relocate(|&(io, leaf)| anchor(io, leaf)));
        }
        if let Some(finding) = signature::check_matrix_target(output, &varyings[Io::Output as usize]) {
            report(finding);
        }
    }
    let facts = Facts {
        stage: *stage,
        model: options.profile.model(),
        is_vulkan: options.vulkan.is_some(),
        attributes: attributes.attributes.iter().map(|(attribute, _)| attribute.clone()).collect(),
        geometry: parameters.geometry.clone(),
        // Only these two stages have limits on components, and no other should be analyzed again when they change.
        components: [Io::Output, Io::PatchConstant].map(|io| match (&signatures[io as usize], stage) {
            (Some(signature), Stage::Geometry | Stage::Mesh) => signature.components(),
            _ => 0,
        }),
    };
    let (metadata, problems) = &**stages::metadata(db, FactsKey::new(db, Keyed::new(facts)));
    for finding in problems {
        report(finding.relocate(|index| Some(attributes.attributes.get((*index)?)?.1)));
    }
    Entry {
        name: name.clone(),
        stage: *stage,
        at: *at,
        metadata: metadata.clone(),
        signatures,
        varyings,
        domain: parameters.domain,
        stage_variables,
        payload_parameter: parameters.payload_parameter,
        packing: if options.has(Switches::DXBC) { Packing::UnknownDxbc } else { Packing::Dxil },
    }
}

fn packed(
    db: &dyn Db,
    options: &Options,
    stage: Stage,
    io: Io,
    parameters: &EntryParameters,
) -> Option<Arc<Signature>> {
    let varyings = parameters.signatures[io as usize].as_ref()?;
    let has_factors = io == Io::PatchConstant && matches!(stage, Stage::Hull | Stage::Domain);
    if options.vulkan.is_some() || (varyings.is_empty() && !has_factors) {
        return Some(Arc::default());
    }
    let declared = Declared {
        stage,
        io,
        model: options.profile.model(),
        pack_optimized: options.has(Switches::PACK_OPTIMIZED),
        domain: if has_factors { parameters.domain } else { None },
        leaves: varyings.iter().map(|varying| varying.leaf.clone()).collect(),
    };
    Some(stages::signature(db, DeclaredKey::new(db, Keyed::new(declared))).clone())
}
