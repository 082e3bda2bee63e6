//! Writes a sweep's outputs, and remembers them so that an unchanged sweep costs only a look at its files.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use kiln_queries::base::digest::Digest;
use kiln_storage::Table;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::factory::Factory;
use super::order::Order;
use super::product::Product;
use super::{GroupResult, Target};
use crate::error::Result;
use crate::output::leftovers::{Ledger, Outputs};
use crate::output::ownership::{Earlier, Kind};
use crate::output::record::{Record, RecordedCompile};
use crate::output::table::{SlotTable, Status};
use crate::output::update::Update;
use crate::output::{archive, has_content, loose, pdb_name, reflection};
use crate::store::Store;
use crate::world::{Column, Findings, LinkageColumns};
use crate::{Archive, Project};

/// The columns that a build adds to a sweep's groups.
#[derive(Serialize, Deserialize)]
pub(super) struct Built {
    inputs: Digest,
    /// The selection, if it left some group without a binary.
    partial: Option<Digest>,
    /// The day on which it was made.
    day: u64,
    pub outputs: Outputs,
    pub findings: Column<Findings>,
    pub linkage: LinkageColumns,
}

impl Target<'_> {
    pub(super) fn record_key(&self) -> Digest {
        Digest::of(&(&self.swept.sweep.file, self.swept.sweep.output_name("")))
    }

    /// All that decides which compiles it needs.
    pub(super) fn state(&self) -> Digest {
        Digest::of(&(self.inputs(), self.selection()))
    }

    fn earlier<'a>(&self, project: &'a Project, ledger: &'a Ledger) -> Earlier<'a> {
        Earlier::read(&project.output_folder, self.swept.sweep.output_name(Archive::EXTENSION), ledger)
    }

    /// Fails if a file that is not Kiln's has the name of an output. Only a PDB's name is unknown before the compiles.
    /// Returns the record of the last build.
    pub(super) fn check_names(&self, project: &Project, ledger: &Ledger) -> Result<Option<Record>> {
        let (sweep, earlier) = (self.swept.sweep, self.earlier(project, ledger));
        for (extension, kind) in [(Archive::EXTENSION, Kind::Archive), ("json", Kind::Json), ("h", Kind::Header)] {
            earlier.check(&sweep.output_name(extension), kind, None)?;
        }
        loose::names(sweep).iter().try_for_each(|(name, _)| earlier.check(name, Kind::Loose, None))?;
        Ok(earlier.record)
    }

    /// A record of the compiles that gave the groups their binaries.
    fn record(&self, plan: &[Option<Order>], outcomes: &[GroupResult], factory: &Factory) -> Record {
        let mut record = Record { compiler: self.toolchain.identity, ..Record::default() };
        for (order, outcome) in plan.iter().zip(outcomes) {
            let (Some(order), Status::Built(_)) = (order, outcome.status) else { continue };
            // The two differ when the slice was refused.
            for product in factory.products.get(&order.key).into_iter().chain(outcome.product) {
                let Some(compiled) = &product.compiled else { continue };
                record.compiles.entry(product.compile_key).or_insert_with(|| RecordedCompile {
                    binary: compiled.binary,
                    messages: compiled.messages.clone(),
                    debug: compiled.debug.clone(),
                });
            }
        }
        record
    }

    fn selection(&self) -> Digest {
        Digest::of(&self.swept.sweep.narrowed)
    }

    fn inputs(&self) -> Digest {
        Digest::of(&(
            self.swept.groups.inputs,
            self.compiler_key,
            self.swept.sweep.slices,
            self.swept.sweep.is_loose,
            self.levels,
        ))
    }
}

impl Built {
    /// An empty record, if the sweep is left out and has no archive that could go stale.
    pub fn skipped(target: &Target, project: &Project, ledger: &Ledger) -> Option<Self> {
        (target.swept.sweep.is_left_out() && !target.earlier(project, ledger).was_built()).then(|| Self {
            inputs: target.inputs(),
            partial: Some(target.selection()),
            day: today(),
            outputs: Outputs::new(),
            findings: Column::default(),
            linkage: target.swept.groups.linkage.without_bindings(),
        })
    }

    /// The last build's record, if nothing that it read or wrote has changed since.
    pub fn current(target: &Target, project: &Project, store: &Store) -> Option<Self> {
        let built: Self = store.recall(Table::Trace, "built", target.record_key())?;
        let is_intact = |(name, digest): (&String, &Digest)| has_content(&project.output_folder.join(name), *digest);
        let covers = built.partial.is_none_or(|selection| selection == target.selection());
        // Once a day its compiles are read again, so that eviction sees that they are in use.
        (covers && built.day == today() && built.inputs == target.inputs() && built.outputs.iter().all(is_intact))
            .then_some(built)
    }

    pub fn publish(
        target: &Target,
        plan: &[Option<Order>],
        outcomes: Vec<GroupResult>,
        project: &Project,
        ledger: &Ledger,
        factory: &Factory,
    ) -> Result<Self> {
        let sweep = target.swept.sweep;
        let _span = tracing::info_span!("publish", shader = sweep.name, target = sweep.target_name()).entered();
        let statuses: Vec<_> =
            target.swept.groups.cubes.iter().zip(&outcomes).map(|(cube, outcome)| (*cube, outcome.status)).collect();
        let table = SlotTable::new(sweep, &statuses)?;
        // Slices with one binary may differ in their reflection's names; the choice must not depend on group order.
        let mut by_binary: FxHashMap<Digest, &Product> = FxHashMap::default();
        for outcome in &outcomes {
            if let (Status::Built(binary), Some(product)) = (outcome.status, outcome.product) {
                let chosen = by_binary.entry(binary).or_insert(product);
                *chosen = std::cmp::min_by_key(*chosen, product, |product| &product.reflection);
            }
        }
        let products: Vec<&Product> =
            table.binaries.iter().filter_map(|binary| by_binary.get(binary).copied()).collect();
        let binaries: Vec<Arc<[u8]>> =
            table.binaries.iter().map(|&binary| factory.compiles.blob(binary).unwrap_or_default()).collect();
        let binaries: Vec<&[u8]> = binaries.iter().map(|binary| &**binary).collect();
        let archive = archive::write(sweep.space.axes(), &table, &binaries);
        let reports: Vec<&str> = products.iter().map(|product| product.reflection.as_str()).collect();
        let json = reflection::write(sweep, &table, &reports);
        let pdbs = products.iter().filter_map(|product| product.compiled.as_ref()?.debug.as_ref());
        let pdbs: Vec<(&String, Arc<[u8]>)> =
            pdbs.map(|(name, digest)| (name, factory.compiles.blob(*digest).unwrap_or_default())).collect();

        let earlier = target.earlier(project, ledger);
        let mut update = Update::new(&earlier, target.record(plan, &outcomes, factory));
        for (name, binary) in loose::files(sweep, &table, &binaries) {
            update.add(name, Kind::Loose, binary)?;
        }
        for (name, content) in &pdbs {
            update.add(pdb_name(name), Kind::Pdb(name), content)?;
        }
        // The old archive may be all that shows the files above to be Kiln's, so it is replaced after them.
        update.add(sweep.output_name(Archive::EXTENSION), Kind::Archive, &archive)?;
        update.add(sweep.output_name("json"), Kind::Json, json.as_bytes())?;
        update.remove_others_in(&sweep.output_name(loose::FOLDER_EXTENSION))?;
        let outputs = update.write()?;

        let has_faults =
            outcomes.iter().filter_map(|outcome| outcome.product).any(|product| product.compiled.is_none());
        let built = Self {
            inputs: target.inputs(),
            partial: outcomes.iter().any(|outcome| outcome.status == Status::NotBuilt).then(|| target.selection()),
            day: today(),
            outputs,
            linkage: target.linkage(&outcomes),
            findings: outcomes.into_iter().map(|outcome| outcome.findings).collect(),
        };
        if !has_faults {
            factory.store.remember(Table::Trace, "built", target.record_key(), &built);
        }
        Ok(built)
    }
}

fn today() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs() / (24 * 60 * 60))
}
