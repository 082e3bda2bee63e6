//! Which binary each of a shader's permutations gets.

use std::borrow::Cow;
use std::collections::BTreeMap;

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashMap;

use super::earlier::Earlier;
use super::regions::ArchiveRegions;
use crate::build::{Bytes, GroupResult, Results, ShaderBuild, Status};
use crate::project::space::Region;
use crate::publish::pdb_name;
use crate::world::GroupId;

/// A binary with all that is published beside it.
pub(super) struct Binary {
    pub bytes: Bytes,
    /// Its reflection, as JSON.
    pub report: String,
    /// The PDB's name from the output folder, and its content.
    pub pdb: Option<(String, Bytes)>,
    /// One for each of the shader's steps.
    pub step_outputs: Vec<Bytes>,
}

/// Some permutations of one group, which have the same binary or lack one for the same reason.
pub(super) struct Part<'a> {
    pub group: GroupId,
    pub region: Cow<'a, Region>,
    pub status: Status,
    /// Whether its binary comes from the earlier archive.
    pub is_kept: bool,
}

#[derive(Default)]
pub(super) struct Binaries<'a> {
    /// Where they overlap, the first counts.
    pub parts: Vec<Part<'a>>,
    /// There is one for each status of a part that has a binary.
    pub by_status: FxHashMap<Status, Binary>,
    /// By the source key of each compile, the identity of its binary.
    pub compiles: BTreeMap<Digest, Digest>,
}

impl<'a> Binaries<'a> {
    /// Each group has the binary that this build's results give it, if they give it one.
    pub fn of_results(build: &'a ShaderBuild, groups: &[GroupResult], results: &Results, symbol_folder: &str) -> Self {
        let mut binaries = Self::default();
        let mut chosen = FxHashMap::default();
        for (group, result) in build.analyzed.groups.ids().zip(groups) {
            let region = Cow::Borrowed(build.analyzed.groups.region(group));
            binaries.parts.push(Part { group, region, status: result.status, is_kept: false });
            let (Status::Built(identity), Some(read_back)) = (result.status, result.read_back) else { continue };
            binaries.compiles.insert(read_back.source_key, identity);
            // Slices with one binary may differ in their reflection's names and in their PDBs. The choice between
            // them must not depend on the order of the groups.
            let (known, _) = chosen.entry(identity).or_insert((read_back, &result.step_outputs));
            *known = std::cmp::min_by_key(*known, read_back, |it| (&it.reflection, it.source_key));
        }
        for (identity, (read_back, step_outputs)) in chosen {
            let blob = |digest: Digest| results.blob(digest).unwrap_or_default();
            let pdb = read_back.result().and_then(|result| result.pdb.as_ref());
            let pdb = pdb.map(|(name, content)| (pdb_name(symbol_folder, name), blob(*content)));
            let bytes = read_back.binary().map(blob).unwrap_or_default();
            let step_outputs = step_outputs.iter().copied().map(blob).collect();
            let binary = Binary { bytes, report: read_back.reflection.clone(), pdb, step_outputs };
            binaries.by_status.insert(Status::Built(identity), binary);
        }
        binaries
    }

    /// Gives each group that was left out the earlier binary of its very compile, if there is one.
    pub fn keep_current(&mut self, groups: &[GroupResult], earlier: &Earlier) {
        let mut parts = std::mem::take(&mut self.parts);
        for part in &mut parts {
            let Some(source_key) = groups[part.group.index()].missing_source_key else { continue };
            let Some(index) = earlier.index_of(source_key) else { continue };
            let status = Status::Built(earlier.identity(index));
            if self.take_from(earlier, index, status) {
                part.status = status;
                part.is_kept = true;
                self.compiles.insert(source_key, earlier.identity(index));
            }
        }
        self.parts = parts;
    }

    /// Gives each permutation that still has no binary its last good one.
    pub fn keep_stale(&mut self, regions: &ArchiveRegions, earlier: &Earlier) {
        for part in std::mem::take(&mut self.parts) {
            if !matches!(part.status, Status::Built(_)) {
                for (region, index) in regions.last_good(&part.region) {
                    let status = Status::Stale(index);
                    if self.take_from(earlier, index as usize, status) {
                        self.parts.push(Part { group: part.group, region: Cow::Owned(region), status, is_kept: true });
                    }
                }
            }
            self.parts.push(part);
        }
    }

    /// Returns whether there now is a binary for `status`.
    fn take_from(&mut self, earlier: &Earlier, index: usize, status: Status) -> bool {
        if !self.by_status.contains_key(&status) {
            let binary = earlier.binary(index, matches!(status, Status::Stale(_)));
            self.by_status.extend(binary.map(|binary| (status, binary)));
        }
        self.by_status.contains_key(&status)
    }
}
