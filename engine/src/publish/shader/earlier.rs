//! The binaries of the archive that is about to be replaced. A build keeps some of them for the permutations that it
//! did not compile: current ones that the cache has lost, and stale ones on request.

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::binary::Binary;
use super::record::{BinaryLayouts, OutputRecord, read_recorded};
use super::steps::EarlierStep;
use crate::build::ShaderBuild;
use crate::build::reflection::identity;
use crate::publish::{Archive, OutputFolder, pdb_name};

pub(super) struct Earlier<'a> {
    pub archive: Archive,
    /// None if the shader had no host structs then.
    pub layouts: Option<BinaryLayouts>,
    /// One for each of the shader's present steps.
    pub steps: Vec<Option<EarlierStep>>,
    /// The reflection of each binary.
    reports: Vec<Value>,
    identities: Vec<Digest>,
    /// By the source key of each compile, the index of its binary.
    compiles: FxHashMap<Digest, usize>,
    symbol_folder: &'a str,
    folder: &'a OutputFolder,
}

impl<'a> Earlier<'a> {
    /// None unless the archive, its JSON and its record are whole, and were written together.
    pub fn read(build: &ShaderBuild, symbol_folder: &'a str, folder: &'a OutputFolder) -> Option<Self> {
        let shader = build.shader();
        let name = shader.archive_name(None);
        let record = OutputRecord::read(&folder.path(""), &name)?;
        let archive = Archive::from_bytes(read_recorded(&name, record.archive, folder)?).ok()?;
        let json = read_recorded(&shader.output_name("json"), record.json, folder)?;
        let mut json: Value = serde_json::from_slice(&json).ok()?;
        let mut reports: Vec<Value> = serde_json::from_value(json.get_mut("binaries")?.take()).ok()?;
        if record.has_predicted_layouts {
            for buffers in reports.iter_mut().filter_map(|report| report.get_mut("buffers")?.as_array_mut()) {
                buffers.clear();
            }
        }
        let digests: Vec<Digest> = archive.binaries().map(Digest::of_bytes).collect();
        let identities: Vec<Digest> = digests.iter().zip(&reports).map(|(it, report)| identity(*it, report)).collect();
        // Stale binaries come last, and one may equal a current one. A record of version 1 knows them by their digests.
        let keys = identities.iter().enumerate().chain(digests.iter().enumerate());
        let indices: FxHashMap<&Digest, usize> = keys.rev().map(|(at, key)| (key, at)).collect();
        let compiles = record.compiles.iter().filter_map(|(key, binary)| Some((*key, *indices.get(binary)?))).collect();
        let steps = build.steps.iter().map(|step| EarlierStep::read(build, step, record.archive, folder)).collect();
        Some(Self { archive, layouts: record.layouts(), steps, reports, identities, compiles, symbol_folder, folder })
    }

    /// The index of the binary that this very compile gave. Its key covers the source, the flags and the compiler, so
    /// that binary is never stale.
    pub fn index_of(&self, source_key: Digest) -> Option<usize> {
        self.compiles.get(&source_key).copied()
    }

    pub fn identity(&self, index: usize) -> Digest {
        self.identities.get(index).copied().unwrap_or_default()
    }

    /// None if it names a PDB that is no longer there, since no binary is published without its own. The same
    /// goes for the outputs of its steps, which may be out of date only if the binary `is_stale` anyway.
    pub fn binary(&self, index: usize, is_stale: bool) -> Option<Binary> {
        let mut report = self.reports.get(index)?.clone();
        let mut pdb = None;
        if let Some(name) = report["pdb"].as_str() {
            let name = pdb_name(self.symbol_folder, name);
            pdb = Some((name.clone(), self.folder.read(&name)?.into()));
        }
        if let Some(fields) = report.as_object_mut().filter(|_| is_stale) {
            fields.insert("stale".into(), true.into());
        }
        let output_of = |step: &Option<EarlierStep>| {
            Some(step.as_ref().filter(|step| step.is_current || is_stale)?.archive.binary(index).into())
        };
        let step_outputs = self.steps.iter().map(output_of).collect::<Option<_>>()?;
        Some(Binary { bytes: self.archive.binary(index).into(), report: report.to_string(), pdb, step_outputs })
    }
}
