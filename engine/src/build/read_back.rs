//! What is read from one compile's result: reflection, linkage and findings.

use kiln_queries::base::diagnostic::{Basis, Finding, Location};
use kiln_queries::base::digest::Digest;
use kiln_queries::formats::container::Container;
use kiln_queries::formats::spirv;
use kiln_queries::formats::spirv::interface::VulkanInterface;
use kiln_queries::stages::linkage::BodyUse;
use kiln_queries::stages::vulkan::{Binding, Need, clashes, likely_cause};
use kiln_queries::syntax::slice::Slice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::layouts::LiveLayouts;
use super::results::StoredCompile;
use super::task::Sealed;
use super::why::Contents;
use super::{Scheduler, ShaderBuild, Task, messages, reflection};
use crate::base::records::{Kind, Record};
use crate::base::sources::Sources;
use crate::base::threads::Analyzer;
use crate::toolchain::CompileResult;
use crate::world::{BufferUse, Findings, Linkage};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ReadBack {
    /// None after a compiler fault.
    pub(super) compile: Option<StoredCompile>,
    pub(super) action_key: Digest,
    /// See [`Sealed::source_key`].
    pub source_key: Digest,
    /// As JSON.
    pub reflection: String,
    /// See [`reflection::identity`]. None without a binary.
    pub(super) identity: Option<Digest>,
    /// These hold for every group with this slice, and are placed for each.
    pub(super) anchored: Vec<Finding>,
    pub(super) placed: Findings,
    /// As the bytecode has it.
    pub(super) linkage: Linkage,
    pub(super) contents: Contents,
    /// The layouts in the reflection.
    pub(super) buffers: Vec<BufferUse>,
    /// Whether a probe for it ended in a fault. Such a read-back is not stored.
    pub(super) has_probe_fault: bool,
}

impl Record for ReadBack {
    const KIND: Kind = Kind::ReadBack;
    /// The task's key.
    type Key = Digest;
}

impl ReadBack {
    pub(super) fn of_fault(fault: Finding<Location>) -> Self {
        Self { placed: vec![fault], ..Self::default() }
    }

    /// Reads the messages.
    pub(super) fn new(compile: StoredCompile, sealed: &Sealed, build: &ShaderBuild, sources: &Sources) -> Self {
        let backend = build.compiler.backend;
        let (mut anchored, mut placed) = match &sealed.rendered {
            Some(rendered) => (messages::on_slice(&compile.result, backend, rendered), Vec::new()),
            None => (Vec::new(), messages::on_original(&compile.result, backend, &build.shader().mounts, sources)),
        };
        // Findings without a place need no second look at each group.
        let unplaced = anchored.extract_if(.., |finding| finding.labels.is_empty());
        placed.extend(unplaced.map(|finding| finding.relocate(|_| None)));
        Self {
            compile: Some(compile),
            action_key: sealed.action.digest,
            source_key: sealed.source_key,
            anchored,
            placed,
            ..Self::default()
        }
    }

    /// Reads the bytecode, with its reflection where that is needed.
    pub(super) fn reflect(
        &mut self,
        task: &Task,
        sealed: &Sealed,
        bytecode: Option<&[u8]>,
        scheduler: &Scheduler,
        analyzer: &Analyzer,
    ) {
        self.contents = sealed.text(analyzer).map(|text| Contents::of(&text)).unwrap_or_default();
        let report = bytecode.and_then(|bytecode| self.describe(task, sealed, bytecode, scheduler, analyzer));
        let report = report.unwrap_or_default();
        self.identity = self.binary().map(|binary| reflection::identity(binary, &report));
        self.reflection = report.to_string();
    }

    fn describe(
        &mut self,
        task: &Task,
        sealed: &Sealed,
        bytecode: &[u8],
        scheduler: &Scheduler,
        analyzer: &Analyzer,
    ) -> Option<Value> {
        let (analyzed, slice) = (&task.build.analyzed, sealed.slice());
        let container = Container::parse(bytecode).ok();
        let mut report = match slice {
            Some(slice) => self.settle(task, slice, bytecode, container.as_ref(), scheduler, analyzer),
            None if sealed.permutation.is_none() => {
                reflection::describe_opaque(&analyzed.shader.line.options, bytecode)
            }
            None => return None,
        };
        if slice.is_some() && !analyzed.has_known_layouts() {
            report["buffers"] = Value::Null;
        }
        // A DXBC container is known by its checksum, which stripping changes.
        let shipped = self.binary().and_then(|binary| Container::parse(&scheduler.results.blob(binary)?).ok());
        report["shader_hash"] = shipped.as_ref().and_then(Container::shader_hash).map(reflection::hex).into();
        report["pdb"] = self.result().and_then(|result| Some(result.pdb.as_ref()?.0.as_str())).into();
        Some(report)
    }

    /// Replaces what was predicted of the slice with what its bytecode shows, and returns the reflection.
    fn settle(
        &mut self,
        task: &Task,
        slice: &Slice,
        bytecode: &[u8],
        container: Option<&Container>,
        scheduler: &Scheduler,
        analyzer: &Analyzer,
    ) -> Value {
        let database = &analyzer.database;
        let predicted = database.analyze(slice).interface;
        let module = spirv::reflect(bytecode);
        let interface = match (container, &module) {
            (Some(container), _) => predicted.settled_by_container(container),
            (_, Some(module)) => predicted.settled_by_module(module),
            (None, None) => predicted.clone(),
        };
        let analysis = database.analyze_built(slice, &interface, container);
        if let Some((module, options)) = module.as_ref().zip(slice.options.vulkan.as_ref()) {
            let extensions = module.extensions.iter().cloned().map(Need::Extension);
            let capabilities = module.capabilities.iter().copied().map(Need::Capability);
            for need in extensions.chain(capabilities) {
                let Some(mut finding) = need.refusal(options) else { continue };
                if let Some(cause) = likely_cause(&need, slice, database.pool()) {
                    finding = finding.label(cause, "this is the likely cause");
                }
                self.anchored.push(finding);
            }
        }
        let body = match (container, &module, predicted.entries.first()) {
            (Some(container), ..) => Some(BodyUse::of_container(container)),
            (_, Some(module), Some(entry)) => Some(BodyUse::of_module(module, entry, analysis.interface_use())),
            _ => None,
        };
        self.linkage = Linkage::of(&analysis, &slice.options, body);
        if let Some(module) = &module {
            self.linkage.descriptors = built_bindings(module, &self.linkage.descriptors);
            self.anchored.extend(clashes(&self.linkage.descriptors, &slice.options));
        } else {
            self.anchored
                .extend(analysis.findings().filter(|finding| finding.lint.basis() == Basis::Bytecode).cloned());
        }
        let layouts = LiveLayouts::of(task, slice, &analysis, bytecode, scheduler, analyzer);
        self.buffers = layouts.store(scheduler);
        self.has_probe_fault = layouts.has_fault;
        let buffers = layouts.buffers;
        let mut report = reflection::describe(&analysis, slice, database, Some(reflection::Built { module, buffers }));
        if let Some(root_signature) = container.and_then(|container| container.part("RTS0")) {
            report["root_signature"] = reflection::hex(root_signature).into();
        }
        if let Some(definitions) = container.and_then(Container::definitions) {
            reflection::add_default_values(&mut report, &definitions);
        }
        report
    }

    /// None after a compiler fault.
    pub fn result(&self) -> Option<&CompileResult<Digest>> {
        self.compile.as_ref().map(|compile| &compile.result)
    }

    pub fn binary(&self) -> Option<Digest> {
        self.result()?.binary
    }

    pub(super) fn was_refused(&self) -> bool {
        self.result().is_some_and(|result| result.binary.is_none())
    }
}

/// The module's descriptors, each at the declaration of its `predicted` namesake.
fn built_bindings(module: &VulkanInterface, predicted: &[Binding]) -> Vec<Binding> {
    let place = |name: &str| predicted.iter().find(|binding| binding.name == name).map(|binding| binding.at);
    let built = module.descriptors.iter();
    built.map(|descriptor| Binding::new(descriptor, true, place(&descriptor.name).unwrap_or_default())).collect()
}
