//! What one distinct compiler input comes to: bytecode, reflection and findings.

use kiln_queries::base::diagnostic::{Basis, Finding};
use kiln_queries::base::digest::Digest;
use kiln_queries::database::Database;
use kiln_queries::formats::container::Container;
use kiln_queries::formats::spirv;
use kiln_queries::stages::vulkan::Need;
use kiln_queries::syntax::slice::{Rendered, Slice};
use serde::{Deserialize, Serialize};

use super::compile::Compiled;
use super::messages;
use super::why::Fingerprint;
use crate::disk::Disk;
use crate::output::reflection;
use crate::world::{Findings, Linkage};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Product {
    /// None after a compiler fault.
    pub compiled: Option<Compiled>,
    pub compile_key: Digest,
    pub reflection: String,
    /// These hold for every group with this slice, and are placed for each.
    pub anchored: Vec<Finding>,
    pub placed: Findings,
    /// As the bytecode has it.
    pub linkage: Linkage,
    pub declarations: Vec<Fingerprint>,
}

impl Product {
    /// `rendered` is the slice that the compiler got, if it did not get the original.
    pub fn new(compiled: Compiled, compile_key: Digest, rendered: Option<&Rendered>, disk: &Disk) -> Self {
        let (mut anchored, mut placed) = match rendered {
            Some(rendered) => (messages::on_slice(&compiled, rendered), Vec::new()),
            None => (Vec::new(), messages::on_original(&compiled, disk)),
        };
        // Findings without a place need no second look at each group.
        let unplaced = anchored.extract_if(.., |finding| finding.labels.is_empty());
        placed.extend(unplaced.map(|finding| finding.relocate(|_| None)));
        Self { compiled: Some(compiled), compile_key, reflection: "null".into(), anchored, placed, ..Self::default() }
    }

    /// Replaces what was predicted of the slice with what its bytecode shows.
    pub fn reflect(&mut self, database: &Database, slice: &Slice, bytecode: &[u8]) {
        let predicted = database.analyze(slice).interface;
        let (container, module) = (Container::parse(bytecode).ok(), spirv::reflect(bytecode));
        let interface = match (&container, &module) {
            (Some(container), _) => predicted.settled_by_container(container),
            (_, Some(module)) => predicted.settled_by_module(module),
            (None, None) => predicted.clone(),
        };
        let analysis = database.analyze_built(slice, &interface, bytecode);
        self.anchored.extend(analysis.findings().filter(|finding| finding.lint.basis() == Basis::Resources).cloned());
        if let Some((module, options)) = module.as_ref().zip(slice.options.vulkan.as_ref()) {
            let extensions = module.extensions.iter().cloned().map(Need::Extension);
            let capabilities = module.capabilities.iter().copied().map(Need::Capability);
            self.placed.extend(extensions.chain(capabilities).filter_map(|need| need.refusal(options)));
        }
        let mut report = reflection::describe(&analysis, &slice.options, module);
        if let Some(root_signature) = container.as_ref().and_then(|container| container.part("RTS0")) {
            report["root_signature"] = reflection::hex(root_signature).into();
        }
        self.reflection = report.to_string();
        self.linkage = Linkage::of(&analysis);
    }

    pub fn binary(&self) -> Option<Digest> {
        self.compiled.as_ref()?.binary
    }

    pub fn was_refused(&self) -> bool {
        self.compiled.as_ref().is_some_and(|compiled| compiled.binary.is_none())
    }
}
