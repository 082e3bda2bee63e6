//! ABI lowering of SPIR-V modules: reads the files, runs the stage and places its faults.

use std::path::{Path, PathBuf};

use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::Keyed;
use kiln_queries::stages::lowering::abi::{Abi, Graph, Kernel};
use kiln_queries::stages::lowering::{self, Fault, Request};
use serde::Deserialize;
use toml::Spanned;

use crate::commands::Answer;
use crate::disk::{read_bytes, slashed};
use crate::error::{Error, Result};
use crate::fan_out::Workers;
use crate::gather::Gatherer;
use crate::manifest::Document;
use crate::output::leftovers::{Ledger, Outputs};
use crate::output::ownership::{Earlier, Kind};
use crate::output::record::Record;
use crate::output::update::{self, Update};
use crate::{Diagnostic, Project};

/// A `[[module]]` of the manifest. Its paths start from the project's folder.
#[derive(Debug)]
pub(crate) struct Module {
    pub name: String,
    pub file: PathBuf,
    pub abi: PathBuf,
    pub is_selected: bool,
}

impl Module {
    pub fn output_name(&self) -> String {
        format!("{}.spv", self.name)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AbiFile {
    #[serde(default)]
    kernel: Vec<Spanned<Kernel>>,
    #[serde(default)]
    graph: Vec<Spanned<Graph>>,
}

struct Job {
    request: Keyed<Request>,
    shown: String,
    /// Where each entry of the ABI stands. The request has no positions, so that a comment costs no work.
    entries: Vec<Location>,
}

impl Job {
    fn read(folder: &Path, module: &Path, abi: &Path) -> Result<Self> {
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
        Ok(Self { request: Keyed::new(Request { module, abi }), shown: slashed(&path), entries })
    }

    fn finding(&self, fault: &Fault) -> Finding<Location> {
        let place = fault.entry.and_then(|entry| self.entries.get(entry));
        Finding {
            labels: place.map(|place| (place.clone(), String::new())).into_iter().collect(),
            help: fault.help.iter().cloned().collect(),
            ..Finding::new(Lint::AbiLowering, format!("cannot lower `{}`: {}", self.shown, fault.message))
        }
    }
}

/// Lowers the SPIR-V file `module` as the TOML file `abi` says, with no manifest and no cache.
pub fn lower(module: impl AsRef<Path>, abi: impl AsRef<Path>) -> Result<Answer<Vec<u8>>> {
    let job = Job::read(Path::new(""), module.as_ref(), abi.as_ref())?;
    let lowered = lowering::lower(&job.request);
    let diagnostic = lowered.as_ref().err().map(|fault| Diagnostic::new(&job.finding(fault), str::to_owned));
    Ok(Answer { value: lowered.ok(), diagnostics: diagnostic.into_iter().collect() })
}

/// Lowers the project's modules. With `outputs`, it writes them and lists them there.
pub(crate) fn run(
    project: &Project,
    mut outputs: Option<(&Ledger, &mut Outputs)>,
    workers: &mut Workers,
    gatherer: &mut Gatherer,
) -> Result<()> {
    let _span = tracing::info_span!("modules").entered();
    let jobs = project.modules.iter().map(|module| Job::read(&project.folder, &module.file, &module.abi));
    let jobs = jobs.collect::<Result<Vec<_>>>()?;
    let results = workers.map(&jobs, |worker, job| worker.database.lowered(&job.request))?;
    for ((module, job), lowered) in project.modules.iter().zip(&jobs).zip(results) {
        if module.is_selected {
            gatherer.add_module((*lowered).as_ref().err().map(|fault| job.finding(fault)));
        }
        if let Some((ledger, outputs)) = &mut outputs {
            let path = project.output_folder.join(module.output_name());
            if path.canonicalize().is_ok_and(|path| project.folder.join(&module.file).canonicalize().ok() == Some(path))
            {
                return Err(Error::Usage(format!(
                    "`{}` would be overwritten; give the module another `name`",
                    job.shown
                )));
            }
            let earlier = Earlier::read(&project.output_folder, module.output_name(), ledger);
            match &*lowered {
                Ok(binary) => {
                    let mut update = Update::new(&earlier, Record::default());
                    let added = update.add(module.output_name(), Kind::Module, binary);
                    // One that is left out gets no new output, but the one that it has is kept true.
                    if module.is_selected || (added.is_ok() && path.exists()) {
                        added?;
                        outputs.extend(update.write()?);
                    }
                }
                // An earlier output would look current.
                Err(_) if earlier.may_remove(&earlier.name) => {
                    update::remove(&path)?;
                    update::remove(&project.output_folder.join(Record::name_for(&earlier.name)))?;
                }
                Err(_) => {}
            }
        }
    }
    Ok(())
}
