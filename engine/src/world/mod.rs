//! The world: for each sweep, its groups and their columns.
//!
//! A group is the permutations that agree on every axis that the preprocessor read. It is preprocessed once, and
//! holds only handles; the data hangs on the distinct things that they point to.

mod census;
mod column;
mod explore;
mod linkage;

pub(crate) use column::Column;
pub(crate) use explore::explore;
use indexmap::IndexSet;
use kiln_queries::base::diagnostic::{Finding, Location};
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::Job;
use kiln_queries::syntax::preprocess::predefined::Predefined;
pub(crate) use linkage::{Linkage, LinkageColumns};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::project::Sweep;
use crate::space::{Cube, Set, Sets};

pub(crate) type Findings = Vec<Finding<Location>>;

/// One sweep, analyzed.
pub(crate) struct Swept<'a> {
    pub sweep: &'a Sweep,
    pub job: Keyed<Job>,
    pub groups: Groups,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Groups {
    /// A digest of everything that the columns were computed from.
    pub inputs: Digest,
    /// Each cube's index is the permutation that stands for the group.
    pub cubes: Vec<Cube>,
    /// The axes that each group read, in order, one after another; `cubes` gives no count, so each run ends in 255.
    read_order: Vec<u8>,
    pub traces: Column<Trace>,
    pub slices: Column<Option<SliceInfo>>,
    pub findings: Column<Findings>,
    /// Known only for the stages of a pipeline.
    pub linkage: LinkageColumns,
    /// Each path tried, with its state then. Traces point here.
    pub probes: IndexSet<(Symbol, Digest), FxBuildHasher>,
}

/// What a group's tokens depend on, besides its axes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub probes: Vec<u32>,
    /// Which predefined macros were read, and a digest of their values.
    predefined: (u64, Digest),
    pub needs_original: bool,
    /// Whether the probes are all that the compiler could read. They are not after most errors of preprocessing.
    pub has_all_inputs: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SliceInfo {
    pub digest: Digest,
    /// A guess at how long it takes to compile.
    pub tokens: u32,
}

impl Swept<'_> {
    /// The permutation that stands for the group of this one.
    pub fn representative(&self, index: u64) -> u64 {
        self.groups.cubes.iter().find(|cube| self.sweep.space.holds(**cube, index)).map_or(index, |cube| cube.index)
    }
}

impl Groups {
    pub fn set_of(&self, groups: &[usize], sets: &mut Sets) -> Set {
        sets.of_cubes(&mut groups.iter().map(|&group| self.cubes[group]).collect::<Vec<_>>())
    }

    pub fn len(&self) -> usize {
        self.cubes.len()
    }

    /// For each distinct trace, whether it still holds.
    fn current_traces(&self, disk: &Disk, predefined: &Predefined) -> Vec<bool> {
        let unchanged: Vec<bool> =
            self.probes.iter().map(|(path, state)| disk.state(path.as_str()) == *state).collect();
        let holds = |trace: &Trace| {
            trace.probes.iter().all(|&probe| unchanged[probe as usize])
                && trace.predefined == predefined_read(predefined, trace.predefined.0)
        };
        self.traces.distinct().iter().map(holds).collect()
    }

    /// The paths that a group tried, in an order that does not depend on thread timing.
    pub fn probes_of(&self, group: usize) -> Vec<(&'static str, Digest)> {
        sorted(self.traces.get(group).probes.iter().map(|&probe| &self.probes[probe as usize]))
    }
}

fn sorted<'a>(probes: impl Iterator<Item = &'a (Symbol, Digest)>) -> Vec<(&'static str, Digest)> {
    let mut probes: Vec<_> = probes.map(|(path, state)| (path.as_str(), *state)).collect();
    probes.sort_unstable();
    probes
}

fn predefined_read(predefined: &Predefined, read: u64) -> (u64, Digest) {
    (read, if read == 0 { Digest::default() } else { Digest::of(&predefined.subset(read)) })
}
