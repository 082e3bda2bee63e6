//! Makes a shader's outputs, and remembers them so that an unchanged shader costs only a look at its files.

mod binary;
mod earlier;
mod layouts;
pub(super) mod record;
mod regions;
mod steps;

use std::time::UNIX_EPOCH;

use binary::{Binaries, Binary};
use earlier::Earlier;
use kiln_queries::base::digest::Digest;
use kiln_queries::formats::container;
pub(crate) use layouts::BufferLayout;
use layouts::Layouts;
use record::OutputRecord;
use regions::ArchiveRegions;
use serde::{Deserialize, Serialize};

use super::folder::is_pdb;
use super::formats::table::{self, SlotTable};
use super::formats::{archive, json, loose};
use super::{Archive, OutputFolder, Outputs};
use crate::base::error::Result;
use crate::base::memo::Memo;
use crate::base::records::Kind;
use crate::build::{GroupResult, Scheduler, ShaderBuild, Status};
use crate::project::{Coverage, Project, Shader};
use crate::world::{Column, Findings, LinkageColumns};

/// A shader's outputs, and the columns that a build adds to its groups.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Published {
    /// The selection, if it left some permutation without a result.
    partial_selection: Option<Digest>,
    #[serde(skip)]
    pub outputs: Outputs,
    /// Empty unless it has host structs.
    pub buffers: Vec<BufferLayout>,
    pub has_unsigned_dxil: bool,
    pub findings: Column<Findings>,
    pub linkage: LinkageColumns,
}

impl Memo for Published {
    const KIND: Kind = Kind::Published;
    /// [`ShaderBuild::record_key`].
    type Key = Digest;
}

/// What making any shader's outputs takes.
pub(crate) struct Publisher<'a> {
    pub project: &'a Project,
    pub folder: &'a OutputFolder,
    pub keeps_stale: bool,
}

impl Publisher<'_> {
    /// Adds to a shader's coverage what its outputs depend on.
    pub fn extend_coverage(&self, shader: &Shader, coverage: &mut Coverage) {
        // A partial build must take no host struct away.
        coverage.prefers_whole = !shader.extras.structs.is_empty();
        let name = shader.archive_name(None);
        if !coverage.is_whole()
            && self.folder.has(&name)
            && let Ok(archive) = Archive::open(self.folder.path(&name))
        {
            ArchiveRegions::new(shader, &archive).add_to(coverage);
        }
    }

    /// Whether the shader gets no outputs: it is left out, and has no archive that could go stale.
    pub fn skips(&self, shader: &Shader) -> bool {
        shader.is_left_out() && !self.folder.has(&shader.archive_name(None))
    }

    /// A shader that is skipped still has host structs, so that a partial build does not take them away.
    pub fn without_outputs(&self, build: &ShaderBuild, scheduler: &Scheduler) -> Result<Published> {
        let mut published = Published { linkage: build.linkage(&[]), ..Published::default() };
        if has_structs(build) {
            published.buffers = Layouts::of_source(build, &[], scheduler)?.with_conditions(build);
        }
        Ok(published)
    }

    /// The last build's, if nothing that it read or wrote has changed since.
    pub fn current(&self, build: &ShaderBuild, scheduler: &Scheduler) -> Option<Published> {
        let mut outputs = Outputs::default();
        let is_at_hand = |name: &str, digest: Digest| {
            if self.folder.has_content(name, digest) {
                outputs.keep(name.into(), digest);
                return true;
            }
            // The file may be that of another shader with the same code, which may have gone since.
            let pdb = if is_pdb(name) { scheduler.results.blob(digest) } else { None };
            pdb.map(|content| outputs.add(name.into(), content)).is_some()
        };
        let last = Published::recall(scheduler.context.cache(), &build.record_key(), self.inputs(build), is_at_hand)?;
        let covers = last.partial_selection.is_none_or(|selection| selection == build.selection());
        covers.then_some(Published { outputs, ..last })
    }

    /// Fails, before the compiles and not after, if the archive's table will not fit, or if a file that is not Kiln's
    /// has the name of the archive or of one of its companions.
    pub fn check(&self, build: &ShaderBuild) -> Result<()> {
        table::check_size(build.shader(), build.analyzed.groups.regions())?;
        for extension in [Archive::EXTENSION, "json", "h"] {
            self.folder.check(&build.shader().output_name(extension))?;
        }
        for step in build.steps.iter() {
            self.folder.check(&build.shader().archive_name(Some(&step.name)))?;
        }
        Ok(())
    }

    /// The outputs for these results. Nothing is written yet.
    pub fn make(&self, build: &ShaderBuild, mut groups: Vec<GroupResult>, scheduler: &Scheduler) -> Result<Published> {
        let shader = build.shader();
        let _span = tracing::info_span!("publish", shader = shader.name, target = shader.target_name()).entered();
        let symbol_folder = self.project.symbol_folder(&shader.extras.symbols);
        let mut binaries = Binaries::of_results(build, &groups, &scheduler.results, &symbol_folder);
        let lacks_binaries = groups.iter().any(|group| group.binary().is_none());
        let earlier = if lacks_binaries { Earlier::read(build, &symbol_folder, self.folder) } else { None };
        if let Some(earlier) = &earlier {
            binaries.keep_current(&groups, earlier);
            // No host struct could be said to fit a stale binary whose layouts are not known.
            let may_keep_stale = self.keeps_stale && (!has_structs(build) || earlier.layouts.is_some());
            if may_keep_stale {
                binaries.keep_stale(&ArchiveRegions::new(shader, &earlier.archive), earlier);
            }
        }

        let mut record = OutputRecord::default();
        let mut buffers = Vec::new();
        if has_structs(build) {
            let mut layouts = Layouts::of_source(build, &binaries.parts, scheduler)?;
            if let Some(earlier) = &earlier {
                layouts.add_kept(&binaries.parts, earlier);
            }
            record.set_layouts(&layouts.of_binaries());
            buffers = layouts.with_conditions(build);
        }
        let has_unsigned_dxil = binaries.by_status.values().any(|binary| container::is_unsigned_dxil(&binary.bytes));
        let outputs = outputs(build, binaries, record, earlier.as_ref())?;

        let has_fault = groups.iter().filter_map(|group| group.read_back).any(|read_back| read_back.result().is_none());
        let has_fault =
            has_fault || scheduler.has_probe_fault(build, &groups) || groups.iter().any(GroupResult::has_step_failure);
        scheduler.warn_of_omitted_layouts(build, &mut groups);
        let not_built: Vec<_> =
            build.analyzed.groups.ids().filter(|group| groups[group.index()].status == Status::NotBuilt).collect();
        let published = Published {
            partial_selection: (!not_built.is_empty() || shader.is_left_out() || !build.analyzed.coverage.is_whole())
                .then(|| build.selection()),
            outputs,
            buffers,
            has_unsigned_dxil,
            linkage: build.linkage(&groups),
            findings: groups.into_iter().map(|group| group.findings).collect(),
        };
        // The next build must try again what a fault, or a stop at a failure, has left undone.
        if !has_fault && !not_built.iter().any(|&group| build.analyzed.selects(group)) {
            let files = published.outputs.digests();
            published.remember(scheduler.context.cache(), &build.record_key(), self.inputs(build), &files);
        }
        Ok(published)
    }

    fn inputs(&self, build: &ShaderBuild) -> Digest {
        let shader = build.shader();
        let spelling = shader.space.list().map(|list| list.spelling);
        let symbol_folder = self.project.symbol_folder(&shader.extras.symbols);
        // Once a day its compiles are read again, so that eviction sees that they are in use.
        let day = UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() / (24 * 60 * 60));
        Digest::of(&(build.inputs(), &shader.loose, symbol_folder, spelling, has_structs(build), self.keeps_stale, day))
    }
}

/// The identity of the compiler that made a shader's present outputs.
pub(crate) fn recorded_compiler(shader: &Shader, project: &Project) -> Option<Digest> {
    Some(OutputRecord::read(&project.output_folder, &shader.archive_name(None))?.compiler)
}

/// Whether a file is a record, which is no output that a game would load.
pub(crate) fn is_record(name: &str) -> bool {
    OutputRecord::is_name(name)
}

fn has_structs(build: &ShaderBuild) -> bool {
    !build.shader().extras.structs.is_empty() && build.analyzed.has_known_layouts()
}

fn outputs(
    build: &ShaderBuild,
    binaries: Binaries,
    mut record: OutputRecord,
    earlier: Option<&Earlier>,
) -> Result<Outputs> {
    let shader = build.shader();
    let table = SlotTable::new(shader, binaries.parts.iter().map(|part| (&*part.region, part.status)))?;
    let current = table.binaries.iter().copied().map(Status::Built);
    let statuses = current.chain(table.stale.iter().copied().map(Status::Stale));
    let in_order: Vec<&Binary> = statuses.filter_map(|status| binaries.by_status.get(&status)).collect();
    let bytecode: Vec<&[u8]> = in_order.iter().map(|binary| &*binary.bytes).collect();
    let reports: Vec<&str> = in_order.iter().map(|binary| binary.report.as_str()).collect();

    let mut outputs = Outputs::default();
    // Of two PDBs with one name the later stays, and that should not be a stale binary's.
    for (name, content) in in_order.iter().rev().filter_map(|binary| binary.pdb.clone()) {
        outputs.add(name, content);
    }
    let extension = build.compiler.backend.extension(&shader.line.options);
    for (name, index) in loose::files(shader, loose::Content::Bytecode(extension), &table) {
        if let Some(binary) = in_order.get(index) {
            outputs.add(name, binary.bytes.clone());
        }
    }
    let archive_name = shader.archive_name(None);
    let json_name = shader.output_name("json");
    outputs.add(archive_name.clone(), archive::write(shader, None, &table, &bytecode));
    outputs.add(json_name.clone(), json::write(shader, &table, &reports).into_bytes());
    steps::add_outputs(build, &table, &in_order, earlier.map_or(&[], |earlier| &earlier.steps), &mut outputs)?;
    record.compiler = build.compiler.identity;
    record.archive = outputs.digest(&archive_name).unwrap_or_default();
    record.json = outputs.digest(&json_name).unwrap_or_default();
    record.compiles = binaries.compiles;
    outputs.add(OutputRecord::name_for(&archive_name), record.to_bytes()?);
    Ok(outputs)
}
