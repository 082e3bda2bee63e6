//! What one distinct compiler input comes to: bytecode, reflection and findings.

use std::sync::Arc;

use kiln_queries::bindings::Bindings;
use kiln_queries::database::Database;
use kiln_queries::diagnostic::Finding;
use kiln_queries::digest::Digest;
use kiln_queries::slice::{Rendered, Slice};
use kiln_queries::spirv;
use kiln_queries::vulkan::Need;
use serde::{Deserialize, Serialize};

use super::compile::Compiled;
use super::messages;
use super::why::Fingerprint;
use crate::disk::Disk;
use crate::output::reflection;
use crate::world::Findings;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Product {
    /// None after a compiler fault.
    pub compiled: Option<Compiled>,
    pub compile_key: Digest,
    pub reflection: String,
    /// These hold for every group with this slice, and are placed for each.
    pub anchored: Vec<Finding>,
    pub placed: Findings,
    /// The resources that survived.
    pub bindings: Option<Arc<Bindings>>,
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
        let analysis = database.analyze_built(slice, bytecode);
        self.anchored.extend(analysis.findings().filter(|finding| finding.lint.is_prediction()).cloned());
        let module = slice.options.vulkan.as_ref().and_then(|_| spirv::reflect(bytecode));
        if let Some((module, options)) = module.as_ref().zip(slice.options.vulkan.as_ref()) {
            let extensions = module.extensions.iter().cloned().map(Need::Extension);
            let capabilities = module.capabilities.iter().copied().map(Need::Capability);
            self.placed.extend(extensions.chain(capabilities).filter_map(|need| need.refusal(options)));
        }
        self.reflection = reflection::describe(&analysis, &slice.options, module).to_string();
        self.bindings = Some(analysis.bindings);
    }

    pub fn binary(&self) -> Option<Digest> {
        self.compiled.as_ref()?.binary
    }

    pub fn was_refused(&self) -> bool {
        self.compiled.as_ref().is_some_and(|compiled| compiled.binary.is_none())
    }
}
