//! A shader's groups, and what is known of each.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use kiln_queries::base::diagnostic::{Anchor, Finding, Location};
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::{Options, RegisterClass};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Analysis, Buffer, Miss, ProbedBuffer};
use kiln_queries::stages::bindings::{Bindings, Doubt, Resource};
use kiln_queries::stages::linkage::{BodyUse, Ports, Read};
use kiln_queries::stages::root_signature::Attached;
use kiln_queries::stages::validation::Slot;
use kiln_queries::stages::vulkan::Binding;
use kiln_queries::syntax::preprocess::Probe;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::column::{Column, Columns, GroupId, Pick, columns};
use super::slips::Slip;
use super::stored::Permutations;
use crate::project::space::{Region, Set, Sets};

pub(crate) type Findings = Vec<Finding<Location>>;

columns! {
    /// What analysis says of each group. A new column is one line here; `visit.rs` gives it its values.
    struct GroupColumns, row GroupRow {
        trace: Column<Trace>,
        /// None if preprocessing failed, or the compiler's language is not modelled.
        slice: Column<Option<SliceInfo>>,
        /// [`Groups::findings`] has these, and those that take all groups to make.
        own_findings: Column<Findings>,
        misses: Column<Vec<Miss<Location>>>,
        live_buffers: Column<Vec<BufferUse>>,
        /// Live or not. Known only where host structs are written.
        declared_buffers: Column<Vec<DeclaredUse>>,
        /// Known for the stages of a pipeline. Other shaders have only their implicit registers.
        linkage: LinkageColumns,
    }
}

columns! {
    /// What the checks between stages need. It is predicted in a check, and read from the bytecode in a build. Each
    /// part is None where it is not known, and has a column of its own, since the checks go by distinct values.
    struct LinkageColumns, row Linkage {
        ports: Column<Option<Ports>>,
        reads: Column<Vec<Read>>,
        bindings: Column<Option<Arc<Bindings>>>,
        root_signature: Column<Option<Keyed<Attached>>>,
        descriptors: Column<Vec<Binding>>,
        registers: Column<Vec<RegisterUse>>,
    }
}

/// A resource whose Direct3D register is known.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RegisterUse {
    pub name: Symbol,
    pub class: RegisterClass,
    pub number: u32,
    pub is_implicit: bool,
    pub at: Anchor,
}

impl RegisterUse {
    fn list(analysis: &Analysis, is_wanted: impl Fn(&Resource) -> bool) -> Vec<Self> {
        let describe = |(resource, slot): (&Resource, &Slot)| {
            let is_implicit = resource.register.is_none();
            if !is_wanted(resource) || is_implicit && matches!(resource.doubt, Some(Doubt::MayMove | Doubt::Unplaced)) {
                return None;
            }
            let Resource { name, class, at, .. } = resource;
            Some(Self { name: Symbol::new(name), class: *class, number: slot.register?, is_implicit, at: *at })
        };
        analysis.bindings.resources.iter().zip(&analysis.validated.slots).filter_map(describe).collect()
    }
}

/// A buffer with one predicted layout. The layout itself is large, and is worked out again in the few cases that need
/// it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BufferUse {
    pub name: Symbol,
    pub layout: Digest,
}

impl BufferUse {
    /// Sorted by name, and without repeats.
    pub fn list(buffers: impl Iterator<Item = Buffer>) -> Vec<Self> {
        let mut list: Vec<Self> =
            buffers.map(|buffer| Self { name: buffer.name, layout: buffer.layout.digest }).collect();
        list.sort_unstable_by_key(|used| used.name.as_str());
        list.dedup();
        list
    }
}

/// A buffer with one declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct DeclaredUse {
    pub name: Symbol,
    /// The digest of its probe, if it has one.
    probe: Option<Digest>,
}

impl DeclaredUse {
    pub fn of(buffer: &ProbedBuffer) -> Self {
        Self { name: buffer.prediction.name, probe: buffer.probe.as_ref().map(|probe| probe.digest) }
    }

    /// Sorted by name, and without repeats or empty buffers.
    pub fn list(buffers: &[ProbedBuffer]) -> Vec<Self> {
        let mut list: Vec<Self> = buffers.iter().filter(|buffer| !buffer.prediction.is_empty()).map(Self::of).collect();
        list.sort_by_key(|used| used.name.as_str());
        list.dedup();
        list
    }
}

/// How a group's source was read.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Trace {
    /// In the order in which they were first read.
    pub axes_read: Vec<u16>,
    pub(super) macros_read: MacrosRead,
    pub needs_original: bool,
    /// Whether the preprocessor had to guess, so that the compiler may read other tokens.
    pub is_guessed: bool,
    /// Whether its probes are all that the compiler could read. They are not after most errors of preprocessing.
    pub has_all_inputs: bool,
    /// Whether any edit of its files counts as reaching it, even one that only moves a line.
    pub reads_whole_text: bool,
    /// A power of two that is no less than the number of times that it entered a file.
    pub most_files_read: u32,
}

/// The predefined macros that were read, and their values then.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct MacrosRead {
    /// A bit for each name.
    pub names: u64,
    values: Digest,
}

impl MacrosRead {
    pub fn new(predefined: &Predefined, names: u64) -> Self {
        Self { names, values: if names == 0 { Digest::default() } else { Digest::of(&predefined.subset(names)) } }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct SliceInfo {
    pub digest: Digest,
    /// Its length, as a guess at how long it takes to compile.
    pub tokens: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Groups {
    /// A digest of everything that the columns were computed from.
    pub inputs: Digest,
    /// What `inputs` was when the tokens of a file last changed.
    pub tokens: Digest,
    /// What `inputs` was when the columns were last stored.
    pub(super) stored_inputs: Digest,
    /// Names the exploration that found them. It stays while edits spare all groups.
    pub(super) exploration: Digest,
    pub(super) permutations: Permutations,
    /// The most tokens that edits of dead code can have added to a group since it was visited.
    pub(super) growth: usize,
    /// Whether a group may read a listed axis that its trace lacks, because it was visited before the list had that
    /// macro. No row of the group defines the macro then.
    pub(super) may_lack_reads: bool,
    /// The index of each one's cube is the permutation that stands for the group.
    pub(super) regions: Vec<Region>,
    pub columns: GroupColumns,
    /// All that is predicted for each group.
    pub findings: Column<Findings>,
    pub slips: Vec<Slip>,
    /// Each path that any group tried, with its state then.
    probes: IndexSet<Probe, FxBuildHasher>,
    /// For each group, its indices into `probes`.
    probes_by_group: Column<Vec<u32>>,
}

impl Groups {
    pub fn len(&self) -> usize {
        self.regions.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.len() as u32).map(GroupId)
    }

    pub fn region(&self, group: GroupId) -> &Region {
        &self.regions[group.index()]
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The permutations of these groups, allowed or not.
    pub fn set_of(&self, groups: &[GroupId], sets: &mut Sets) -> Set {
        sets.of_regions(groups.iter().map(|&group| self.region(group)))
    }

    /// Adds a group to one thread's table, which has no regions.
    pub(super) fn push(&mut self, probes: &[Probe], row: GroupRow) {
        let mut indices: Vec<u32> = probes.iter().map(|&probe| self.probes.insert_full(probe).0 as u32).collect();
        indices.sort_unstable();
        self.probes_by_group.push(indices);
        self.columns.push(row);
    }

    /// The picked groups of several tables, with these regions.
    pub(super) fn gather(tables: &[&Self], picks: &[Pick], regions: Vec<Region>) -> Self {
        let mut probes = IndexSet::default();
        let renumber = |indices: &Vec<u32>, table: usize| {
            let new_index = |&index: &u32| probes.insert_full(tables[table].probes[index as usize]).0 as u32;
            let mut indices: Vec<u32> = indices.iter().map(new_index).collect();
            indices.sort_unstable();
            indices
        };
        let by_group: Vec<_> = tables.iter().map(|table| &table.probes_by_group).collect();
        let probes_by_group = Column::gather_with(&by_group, picks, renumber);
        let columns = Columns::gather(&Vec::from_iter(tables.iter().map(|table| &table.columns)), picks);
        Self { regions, columns, probes, probes_by_group, ..Self::default() }
    }

    /// Tells of a group whether a predefined macro that it read has another value now.
    pub(super) fn reads_other_macros(&self, predefined: &Predefined) -> impl Fn(GroupId) -> bool {
        self.columns.trace.test(|trace| trace.macros_read != MacrosRead::new(predefined, trace.macros_read.names))
    }

    /// Tells of a group whether it tried a path that passes the test.
    pub(super) fn tries(&self, passes: impl Fn(Symbol) -> bool) -> impl Fn(GroupId) -> bool {
        let passing: Vec<bool> = self.probes.iter().map(|(path, _)| passes(*path)).collect();
        self.probes_by_group.test(move |indices| indices.iter().any(|&index| passing[index as usize]))
    }

    /// Tells of a group whether its row shows a line of a file that passes the test.
    pub(super) fn shows(&self, passes: impl Fn(&str) -> bool + Copy) -> impl Fn(GroupId) -> bool {
        let has_label = move |finding: &Finding<Location>| finding.labels.iter().any(|(at, _)| passes(&at.file));
        let in_findings = self.columns.own_findings.test(move |findings| findings.iter().any(has_label));
        let in_misses = self.columns.misses.test(move |misses| misses.iter().any(|miss| passes(&miss.at.file)));
        move |group| in_findings(group) || in_misses(group)
    }

    /// For each file, the indices of the groups that read it. `file_at` tells which file a path leads to.
    pub fn readers(&self, file_at: impl Fn(Symbol) -> Option<Symbol>) -> FxHashMap<Symbol, FixedBitSet> {
        let files: Vec<Option<Symbol>> = self.probes.iter().map(|(path, _)| file_at(*path)).collect();
        let mut readers: FxHashMap<Symbol, FixedBitSet> = FxHashMap::default();
        for (indices, groups) in self.probes_by_group.by_value() {
            for file in indices.iter().filter_map(|&index| files[index as usize]) {
                let own = readers.entry(file).or_insert_with(|| FixedBitSet::with_capacity(self.len()));
                own.extend(groups.iter().map(|group| group.index()));
            }
        }
        readers
    }

    /// How many paths a group tried.
    pub fn probe_count(&self, group: GroupId) -> usize {
        self.probes_by_group[group].len()
    }

    /// Gives each probe the state that its path has now.
    pub(super) fn renew_probes(&mut self, state: impl Fn(Symbol) -> Digest) {
        self.probes = self.probes.iter().map(|&(path, _)| (path, state(path))).collect();
    }

    pub fn unsorted_probes(&self) -> &IndexSet<Probe, FxBuildHasher> {
        &self.probes
    }

    /// The paths that a group tried, with their states.
    pub fn probes_of(&self, group: GroupId) -> Vec<(&'static str, Digest)> {
        sorted(self.probes_by_group[group].iter().map(|&index| &self.probes[index as usize]))
    }

    /// The paths that any group tried, with their states.
    pub fn probes(&self) -> Vec<(&'static str, Digest)> {
        sorted(self.probes.iter())
    }
}

/// In an order that does not depend on thread timing.
fn sorted<'a>(probes: impl Iterator<Item = &'a Probe>) -> Vec<(&'static str, Digest)> {
    let mut probes: Vec<_> = probes.map(|(path, state)| (path.as_str(), *state)).collect();
    probes.sort_unstable();
    probes
}

impl Linkage {
    /// `built` is what the bytecode shows of the entry's code, if there is any.
    pub fn of(analysis: &Analysis, options: &Options, built: Option<BodyUse>) -> Self {
        let entry = analysis.interface.entries.first();
        let predicted = || Some(BodyUse::predicted(entry?, analysis.interface_use(), options));
        let body = built.or_else(predicted).unwrap_or_default();
        Self {
            ports: entry.and_then(|entry| Ports::of(entry, options, &body)),
            reads: body.reads,
            bindings: Some(analysis.bindings.clone()),
            root_signature: analysis.interface.root_signature.clone(),
            descriptors: analysis.vulkan.map(|vulkan| vulkan.bindings.clone()).unwrap_or_default(),
            registers: RegisterUse::list(analysis, |_| true),
        }
    }

    /// For a shader that is in no pipeline. Only its implicit registers are compared, between its permutations.
    pub fn of_lone_shader(analysis: &Analysis) -> Self {
        Self { registers: RegisterUse::list(analysis, |resource| resource.register.is_none()), ..Self::default() }
    }

    /// The part that [`Self::of_lone_shader`] gives.
    pub fn for_lone_shader(&self) -> Self {
        Self { registers: self.registers.iter().copied().filter(|used| used.is_implicit).collect(), ..Self::default() }
    }
}
