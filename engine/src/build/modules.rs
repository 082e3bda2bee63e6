//! ABI lowering of SPIR-V modules: reads the files, runs the stage and places its faults.

use std::path::Path;
use std::sync::Arc;

use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::Keyed;
use kiln_queries::stages::lowering::abi::{Abi, Graph, Kernel};
use kiln_queries::stages::lowering::{Fault, Input, Lowered};
use serde::Deserialize;
use toml::Spanned;

use crate::base::Context;
use crate::base::disk::{read_bytes, slashed};
use crate::base::document::Document;
use crate::base::error::Result;
use crate::project::Project;
use crate::summary::Collector;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AbiFile {
    #[serde(default)]
    kernel: Vec<Spanned<Kernel>>,
    #[serde(default)]
    graph: Vec<Spanned<Graph>>,
}

/// A module and its ABI, read from their files.
pub(crate) struct ModuleFiles {
    pub input: Keyed<Input>,
    shown: String,
    /// Where each entry of the ABI stands. The input has no positions, so that a comment costs no work.
    entries: Vec<Location>,
}

impl ModuleFiles {
    pub fn read(folder: &Path, module: &Path, abi: &Path) -> Result<Self> {
        let document = Document::read(&folder.join(abi))?;
        let AbiFile { kernel, graph } = document.parse_toml()?;
        let spans = kernel.iter().map(Spanned::span).chain(graph.iter().map(Spanned::span));
        let entries: Vec<_> = spans.map(|span| Location::of_span(&slashed(abi), &document.text, span)).collect();
        if entries.is_empty() {
            return Err(document.error(0..0, "the ABI has no entry", "add a `[[kernel]]` or a `[[graph]]`"));
        }
        let abi = Abi {
            kernels: kernel.into_iter().map(Spanned::into_inner).collect(),
            graphs: graph.into_iter().map(Spanned::into_inner).collect(),
        };
        let path = folder.join(module);
        let module = read_bytes(&path)?;
        Ok(Self { input: Keyed::new(Input { module, abi }), shown: slashed(&path), entries })
    }

    pub fn finding(&self, fault: &Fault) -> Finding<Location> {
        let place = fault.entry.and_then(|entry| self.entries.get(entry));
        Finding {
            labels: place.map(|place| (place.clone(), String::new())).into_iter().collect(),
            help: fault.help.iter().cloned().collect(),
            ..Finding::new(Lint::AbiLowering, format!("cannot lower `{}`: {}", self.shown, fault.message))
        }
    }
}

/// Lowers each of the project's modules.
pub(crate) fn lower_all(project: &Project, context: &Context, collector: &mut Collector) -> Result<Vec<Arc<Lowered>>> {
    let _span = tracing::info_span!("modules").entered();
    let all = project.modules.iter().map(|module| ModuleFiles::read(&project.folder, &module.file, &module.abi));
    let all = all.collect::<Result<Vec<_>>>()?;
    let results = context.threads.analyze(&all, |analyzer, files| analyzer.database.lowered(&files.input))?;
    for ((module, files), lowered) in project.modules.iter().zip(&all).zip(&results) {
        if module.is_selected {
            collector.add_module((**lowered).as_ref().err().map(|fault| files.finding(fault)));
        }
    }
    Ok(results)
}
