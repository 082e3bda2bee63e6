//! What the checks between the stages of a pipeline need to know of each group.

use std::sync::Arc;

use kiln_queries::base::digest::Keyed;
use kiln_queries::database::Analysis;
use kiln_queries::stages::bindings::Bindings;
use kiln_queries::stages::linkage::Ports;
use kiln_queries::stages::root_signature::Attached;
use serde::{Deserialize, Serialize};

use super::Column;

/// Predicted in a check, and read from the bytecode in a build. Each part is None where it is not known.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Linkage {
    pub ports: Option<Ports>,
    pub bindings: Option<Arc<Bindings>>,
    pub root_signature: Option<Keyed<Attached>>,
}

/// A column for each part, since the checks go by pairs of distinct values.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LinkageColumns {
    pub ports: Column<Option<Ports>>,
    pub bindings: Column<Option<Arc<Bindings>>>,
    pub root_signatures: Column<Option<Keyed<Attached>>>,
}

impl Linkage {
    pub fn of(analysis: &Analysis) -> Self {
        Self {
            ports: analysis.interface.entries.first().and_then(Ports::of),
            bindings: Some(analysis.bindings.clone()),
            root_signature: analysis.interface.root_signature.clone(),
        }
    }
}

impl LinkageColumns {
    pub fn push(&mut self, linkage: Linkage) {
        self.ports.push(linkage.ports);
        self.bindings.push(linkage.bindings);
        self.root_signatures.push(linkage.root_signature);
    }

    pub fn get(&self, group: usize) -> Linkage {
        Linkage {
            ports: self.ports.get(group).clone(),
            bindings: self.bindings.get(group).clone(),
            root_signature: self.root_signatures.get(group).clone(),
        }
    }

    /// For a build that has no bytecode to read the resources from.
    pub fn without_bindings(&self) -> Self {
        Self { bindings: (0..self.bindings.len()).map(|_| None).collect(), ..self.clone() }
    }
}
