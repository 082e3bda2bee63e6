//! Writes a shader's outputs, and remembers them so that an unchanged shader costs only a look at its files.

use std::time::UNIX_EPOCH;

use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::formats::table::{self, SlotTable};
use super::formats::{archive, json, loose};
use super::output_list::{OutputList, Outputs, is_pdb};
use super::ownership::{Earlier, Kind};
use super::record::OutputRecord;
use super::stale::LastGood;
use super::update::Update;
use super::{Archive, has_content, pdb_name};
use crate::base::error::Result;
use crate::base::records::{self, Record};
use crate::build::{Bytes, GroupResult, ReadBack, Results, ShaderBuild, Status};
use crate::project::{Project, Shader};
use crate::world::{Column, Findings, LinkageColumns};

/// A shader's outputs, and the columns that a build adds to its groups.
#[derive(Serialize, Deserialize)]
pub(crate) struct Published {
    inputs: Digest,
    /// The selection, if it left some group without a binary.
    partial_selection: Option<Digest>,
    /// Whether groups without a binary kept their last good one. None if there were no such groups.
    kept_stale: Option<bool>,
    /// The day on which it was made.
    day: u64,
    pub outputs: Outputs,
    pub findings: Column<Findings>,
    pub linkage: LinkageColumns,
    /// Its PDBs that are not in the output folder as it would write them.
    #[serde(skip)]
    other_pdbs: Vec<String>,
}

impl Record for Published {
    const KIND: records::Kind = records::Kind::Published;
    /// [`ShaderBuild::record_key`].
    type Key = Digest;
}

impl Published {
    /// One with no outputs, if the shader is left out and has no archive that could go stale.
    pub fn left_out(build: &ShaderBuild, project: &Project, output_list: &OutputList) -> Option<Self> {
        if !build.shader().is_left_out() || earlier(build.shader(), project, output_list).was_built() {
            return None;
        }
        Some(Self {
            inputs: inputs(build, project),
            partial_selection: Some(build.selection()),
            kept_stale: None,
            day: today(),
            outputs: Outputs::new(),
            findings: Column::default(),
            linkage: build.linkage(&[]),
            other_pdbs: Vec::new(),
        })
    }

    /// The last build's, if nothing that it read or wrote has changed since. PDBs are left to
    /// [`Self::forget_those_without_pdbs`].
    pub fn current(build: &ShaderBuild, project: &Project, keeps_stale: bool, cache: &Cache) -> Option<Self> {
        let mut last = Self::load(cache, &build.record_key())?;
        let covers = last.partial_selection.is_none_or(|selection| selection == build.selection())
            && last.kept_stale.is_none_or(|kept| kept == keeps_stale);
        // Once a day its compiles are read again, so that eviction sees that they are in use.
        if !covers || last.day != today() || last.inputs != inputs(build, project) {
            return None;
        }
        for (name, digest) in &last.outputs {
            if !has_content(&project.output_folder.join(name), *digest) {
                last.other_pdbs.push(is_pdb(name).then(|| name.clone())?);
            }
        }
        Some(last)
    }

    /// `shaders` are the project's. Where several have one PDB, it is the last one's that must be there.
    pub fn forget_those_without_pdbs(shaders: &mut [Option<Self>]) {
        let mut of_later_shaders = FxHashSet::default();
        for shader in shaders.iter_mut().rev() {
            shader.take_if(|shader| !shader.other_pdbs.iter().all(|name| of_later_shaders.contains(name)));
            of_later_shaders
                .extend(shader.iter().flat_map(|shader| shader.outputs.keys()).filter(|name| is_pdb(name)).cloned());
        }
    }

    /// Writes the outputs that have changed.
    pub fn write(
        build: &ShaderBuild,
        groups: Vec<GroupResult>,
        results: &Results,
        project: &Project,
        output_list: &OutputList,
        keeps_stale: bool,
        cache: &Cache,
    ) -> Result<Self> {
        let shader = build.shader();
        let _span = tracing::info_span!("publish", shader = shader.name, target = shader.target_name()).entered();
        let earlier = earlier(shader, project, output_list);
        let kept_stale = groups.iter().any(|group| group.binary().is_none()).then_some(keeps_stale);
        let last_good = if kept_stale == Some(true) { LastGood::read(shader, &earlier) } else { None };
        let outputs =
            write_files(build, &groups, results, &earlier, last_good.as_ref(), &project.symbol_folder(shader))?;
        let has_fault = groups.iter().filter_map(|group| group.read_back).any(|read_back| read_back.result().is_none());
        let not_built: Vec<_> =
            build.analyzed.groups.ids().filter(|group| groups[group.index()].status == Status::NotBuilt).collect();
        let published = Self {
            inputs: inputs(build, project),
            kept_stale,
            partial_selection: (!not_built.is_empty()).then(|| build.selection()),
            day: today(),
            outputs,
            linkage: build.linkage(&groups),
            other_pdbs: Vec::new(),
            findings: groups.into_iter().map(|group| group.findings).collect(),
        };
        // The next build must try again what a fault, or a stop at a failure, has left undone.
        if !has_fault && !not_built.iter().any(|&group| build.analyzed.selects(group)) {
            published.save(cache, &build.record_key());
        }
        Ok(published)
    }
}

/// Fails, before the compiles and not after, if the archive's table will not fit, or if a file that is not Kiln's has
/// the name of an output. Only a PDB's name is not known yet.
pub(crate) fn check_outputs(build: &ShaderBuild, project: &Project, output_list: &mut OutputList) -> Result<()> {
    let shader = build.shader();
    table::check_size(shader, build.analyzed.groups.regions())?;
    let earlier = earlier(shader, project, output_list);
    for (extension, kind) in [(Archive::EXTENSION, Kind::Archive), ("json", Kind::Json), ("h", Kind::Header)] {
        earlier.check(&shader.output_name(extension), kind, None)?;
    }
    for (name, _) in loose::names(shader) {
        earlier.check(&name, Kind::Loose, None)?;
    }
    if let Some(record) = earlier.record {
        output_list.add_record(record);
    }
    Ok(())
}

/// The identity of the compiler that made a shader's present outputs.
pub(crate) fn recorded_compiler(shader: &Shader, project: &Project) -> Option<Digest> {
    Some(OutputRecord::read(&project.output_folder, &shader.output_name(Archive::EXTENSION))?.compiler)
}

fn inputs(build: &ShaderBuild, project: &Project) -> Digest {
    let (shader, list) = (build.shader(), build.shader().space.list());
    Digest::of(&(build.inputs(), &shader.loose, project.symbol_folder(shader), list.map(|list| list.spelling)))
}

fn earlier<'a>(shader: &Shader, project: &'a Project, output_list: &'a OutputList) -> Earlier<'a> {
    Earlier::read(&project.output_folder, shader.output_name(Archive::EXTENSION), output_list)
}

fn write_files(
    build: &ShaderBuild,
    groups: &[GroupResult],
    results: &Results,
    earlier: &Earlier,
    last_good: Option<&LastGood>,
    symbol_folder: &str,
) -> Result<Outputs> {
    let shader = build.shader();
    let (mut whole, mut parts) = (Vec::new(), Vec::new());
    for (region, group) in build.analyzed.groups.regions().iter().zip(groups) {
        match last_good {
            Some(last_good) if group.binary().is_none() => parts.extend(last_good.split(region, group.status)),
            _ => whole.push((region, group.status)),
        }
    }
    let table = SlotTable::new(shader, whole.into_iter().chain(parts.iter().map(|(part, status)| (part, *status))))?;
    let read_backs = read_back_of_each_binary(&table, groups);
    let bytes_of = |digest: &Digest| results.blob(*digest).unwrap_or_default();
    let built: Vec<Bytes> = table.binaries.iter().map(bytes_of).collect();
    let stale = last_good.into_iter().flat_map(|last_good| table.stale.iter().map(move |&index| (last_good, index)));
    let stale_binaries = stale.clone().map(|(last_good, index)| last_good.archive.binary(index as usize));
    let binaries: Vec<&[u8]> = built.iter().map(|binary| &**binary).chain(stale_binaries).collect();
    let archive = archive::write(shader, &table, &binaries);
    let stale_reports: Vec<String> = stale.map(|(last_good, index)| last_good.report(index)).collect();
    let reports = read_backs.iter().map(|read_back| &read_back.reflection).chain(&stale_reports);
    let reports: Vec<&str> = reports.map(String::as_str).collect();
    let json = json::write(shader, &table, &reports);
    let pdbs = read_backs.iter().filter_map(|read_back| read_back.result()?.pdb.as_ref());
    let pdbs: Vec<(&String, Bytes)> = pdbs.map(|(name, digest)| (name, bytes_of(digest))).collect();

    let mut update = Update::new(earlier, record_of(build, groups));
    for (name, binary) in loose::files(shader, &table, &binaries) {
        update.add(name, Kind::Loose, binary)?;
    }
    for (name, content) in &pdbs {
        update.add(pdb_name(symbol_folder, name), Kind::Pdb(name), content)?;
    }
    // The old archive may be all that shows the files above to be Kiln's, so it is replaced after them.
    update.add(shader.output_name(Archive::EXTENSION), Kind::Archive, &archive)?;
    update.add(shader.output_name("json"), Kind::Json, json.as_bytes())?;
    update.remove_others_in(&shader.output_name(loose::FOLDER_EXTENSION))?;
    update.write()
}

/// Slices with one binary may differ in their reflection's names. The choice must not depend on the groups' order.
fn read_back_of_each_binary<'a>(table: &SlotTable, groups: &[GroupResult<'a>]) -> Vec<&'a ReadBack> {
    let mut by_binary: FxHashMap<Digest, &ReadBack> = FxHashMap::default();
    for group in groups {
        if let (Some(binary), Some(read_back)) = (group.binary(), group.read_back) {
            let chosen = by_binary.entry(binary).or_insert(read_back);
            *chosen = std::cmp::min_by_key(*chosen, read_back, |read_back| &read_back.reflection);
        }
    }
    table.binaries.iter().filter_map(|binary| by_binary.get(binary).copied()).collect()
}

/// A record of the compiles that gave the groups their binaries.
fn record_of(build: &ShaderBuild, groups: &[GroupResult]) -> OutputRecord {
    let mut record = OutputRecord { compiler: build.compiler.identity, ..OutputRecord::default() };
    for group in groups.iter().filter(|group| group.binary().is_some()) {
        for read_back in group.refused_slice.into_iter().chain(group.read_back) {
            if let Some(result) = read_back.result() {
                record.compiles.entry(read_back.action_key).or_insert_with(|| result.clone());
            }
        }
    }
    record
}

fn today() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() / (24 * 60 * 60))
}
