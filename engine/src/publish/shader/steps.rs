//! The archives of a shader's steps. Each has the table of the bytecode's archive, and so the same keys and reflection.

use kiln_queries::base::digest::Digest;
use serde::{Deserialize, Serialize};

use super::binary::Binary;
use super::record::{OutputRecord, read_recorded};
use crate::base::disk::read_bytes;
use crate::base::error::Result;
use crate::build::{ReadyStep, ShaderBuild};
use crate::publish::folder::private;
use crate::publish::formats::table::SlotTable;
use crate::publish::formats::{archive, loose};
use crate::publish::{Archive, OutputFolder, Outputs};

const FIRST_LINE: &str = "Kiln step record 1";

/// The hidden file beside a step's archive. With it, a partial build keeps outputs that the cache has lost.
///
/// Later releases must be able to read this: a new field needs a new version.
#[derive(Serialize, Deserialize)]
struct StepRecord {
    program: Digest,
    /// [`ReadyStep::settings`].
    settings: Digest,
    /// The digests of the step's archive, and of the bytecode's that was written with it.
    archive: Digest,
    bytecode_archive: Digest,
}

/// A step's archive that is about to be replaced.
pub(super) struct EarlierStep {
    pub archive: Archive,
    /// Whether the step is still the one that made it. A program that is not installed is taken to be the same.
    pub is_current: bool,
    program: Digest,
}

impl EarlierStep {
    /// None unless the archive is whole, and was written with the bytecode's archive that has this digest.
    pub fn read(
        build: &ShaderBuild,
        step: &ReadyStep,
        bytecode_archive: Digest,
        folder: &OutputFolder,
    ) -> Option<Self> {
        let name = build.shader().archive_name(Some(&step.name));
        let record = read_bytes(&folder.path(&OutputRecord::name_for(&name))).ok()?;
        let record: StepRecord = private::from_bytes(FIRST_LINE, &record)?;
        if record.bytecode_archive != bytecode_archive {
            return None;
        }
        let bytes = read_recorded(&name, record.archive, folder)?;
        let is_current = record.settings == step.settings && step.program().is_none_or(|now| now == record.program);
        Some(Self { archive: Archive::from_bytes(bytes).ok()?, is_current, program: record.program })
    }
}

/// Adds the files of each step to those of the bytecode. `binaries` are in the table's order, and `earlier` is empty or
/// has one for each step.
pub(super) fn add_outputs(
    build: &ShaderBuild,
    table: &SlotTable,
    binaries: &[&Binary],
    earlier: &[Option<EarlierStep>],
    outputs: &mut Outputs,
) -> Result<()> {
    let shader = build.shader();
    for (position, step) in build.steps.iter().enumerate() {
        let contents: Vec<_> = binaries.iter().filter_map(|binary| binary.step_outputs.get(position)).collect();
        let mut own = Outputs::default();
        for (name, index) in loose::files(shader, loose::Content::Step(&step.name), table) {
            if let Some(&content) = contents.get(index) {
                own.add(name, content.clone());
            }
        }
        let name = shader.archive_name(Some(&step.name));
        own.add(
            name.clone(),
            archive::write(shader, Some(&step.name), table, &Vec::from_iter(contents.iter().map(|it| &***it))),
        );
        let recorded_program = || Some(earlier.get(position)?.as_ref()?.program);
        let record = StepRecord {
            program: step.program().or_else(recorded_program).unwrap_or_default(),
            settings: step.settings,
            archive: own.digest(&name).unwrap_or_default(),
            bytecode_archive: outputs.digest(&shader.archive_name(None)).unwrap_or_default(),
        };
        own.add(OutputRecord::name_for(&name), private::to_bytes(FIRST_LINE, &record)?);
        outputs.extend(own)?;
    }
    Ok(())
}
