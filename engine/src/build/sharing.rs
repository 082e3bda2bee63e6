//! A build's use of a remote: what to ask it for, and what it has yet to be given.

use indexmap::{IndexMap, IndexSet};
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::source_filter::{embeds_source, without_source};
use super::{Results, ShaderBuild};
use crate::base::error::Result;
use crate::base::records::{Kind, Record};
use crate::summary::Summary;
use crate::toolchain::remote::{Client, ClientOptions, Plan, RemoteCounts};
use crate::toolchain::{Action, Compiler, FinishedAction, Limits};

/// How many compiles are looked up, and held in memory, at once.
const BATCH_SIZE: usize = 4096;
/// An executor gets at least this many compiles for each of its actions in flight.
const COMPILES_PER_REMOTE_ACTION: usize = 64;

pub(crate) struct Sharing {
    client: Client,
    /// A digest of the shared cache's address, and of whether it gets source. It holds no secret.
    address: Digest,
    shares_source: bool,
    warning: Option<String>,
    pub(super) batch_size: usize,
    counts: RemoteCounts,
}

/// Says that a shared cache has something, because it was downloaded from there or published to it.
#[derive(Serialize, Deserialize)]
struct Shared(bool);

#[derive(Serialize)]
enum Subject {
    Compile { action_key: Digest },
    AllCompilesOf { inputs: Digest, selection: Digest },
}

impl Record for Shared {
    const KIND: Kind = Kind::Shared;
    /// The digest of the address, and what it has.
    type Key = (Digest, Subject);
}

impl Subject {
    fn all_compiles_of(build: &ShaderBuild) -> Self {
        Self::AllCompilesOf { inputs: build.inputs(), selection: build.selection() }
    }
}

impl Sharing {
    pub fn open(plan: Plan, limits: &Limits) -> Result<Self> {
        let address = Digest::of(&(plan.cache.to_string(), &plan.instance, plan.shares_source));
        let shares_source = plan.shares_source;
        let warning = plan.withheld_headers();
        let for_executor = plan.executor.as_ref().map_or(0, |_| plan.jobs * COMPILES_PER_REMOTE_ACTION);
        let options = ClientOptions {
            runner: limits.worker.clone(),
            compile_timeout: limits.timeout,
            cancelled: limits.cancelled.clone(),
        };
        let client = Client::new(plan, options)?;
        Ok(Self {
            client,
            address,
            shares_source,
            warning,
            batch_size: BATCH_SIZE.max(for_executor),
            counts: RemoteCounts::default(),
        })
    }

    /// The results that the shared cache has for these actions.
    pub(super) fn download(&mut self, keys: impl Iterator<Item = Digest>, cache: &Cache) -> Vec<FinishedAction> {
        let keys: Vec<Digest> = keys.collect();
        if keys.is_empty() {
            return Vec::new();
        }
        let _span = tracing::info_span!("remote lookup", jobs = keys.len()).entered();
        let downloaded = self.client.fetch(&keys);
        for finished in &downloaded {
            Shared(true).save(cache, &(self.address, Subject::Compile { action_key: finished.key }));
        }
        self.counts.downloaded += downloaded.len() as u64;
        downloaded
    }

    /// Has the executor, if there is one, run these actions. `take` gets the results as they arrive.
    pub(super) fn execute(
        &mut self,
        actions: &[(Keyed<Action>, &Compiler)],
        mut take: impl FnMut(Vec<FinishedAction>),
    ) {
        let mut by_compiler: IndexMap<Digest, (&Compiler, Vec<&Keyed<Action>>)> = IndexMap::new();
        for (action, compiler) in actions {
            by_compiler.entry(compiler.identity).or_insert((compiler, Vec::new())).1.push(action);
        }
        for (compiler, actions) in by_compiler.into_values() {
            let _span = tracing::info_span!("remote execution", jobs = actions.len()).entered();
            self.client.execute(compiler, &actions, |finished| {
                self.counts.compiled += finished.len() as u64;
                take(finished);
            });
        }
    }

    /// Publishes those of these compiles that the shared cache is not known to have.
    pub(super) fn offer(&mut self, keys: impl Iterator<Item = Digest>, results: &Results, cache: &Cache) {
        if !self.client.accepts_results() {
            return;
        }
        let keys: IndexSet<Digest> =
            keys.filter(|&action_key| !self.has(Subject::Compile { action_key }, cache)).collect();
        for keys in Vec::from_iter(keys).chunks(BATCH_SIZE) {
            self.client.publish(keys.iter().filter_map(|&key| self.shareable(results.export(key)?)).collect());
        }
    }

    /// Whether any of a shader's compiles may be offered.
    pub(super) fn takes_compiles_of(&self, build: &ShaderBuild) -> bool {
        self.shares_source || !build.may_embed_source
    }

    /// Whether what steps make of this bytecode may be offered. It can hold no source that the bytecode lacks.
    pub(super) fn takes_steps_on(&self, bytecode: &[u8], build: &ShaderBuild) -> bool {
        self.takes_compiles_of(build) && (self.shares_source || !embeds_source(bytecode))
    }

    fn shareable(&self, finished: FinishedAction) -> Option<FinishedAction> {
        if self.shares_source {
            return Some(finished);
        }
        Some(FinishedAction { result: without_source(finished.result)?, ..finished })
    }

    /// Whether a shader that is up to date may still have compiles to publish, as when it was built off line.
    pub fn may_lack_compiles_of(&self, build: &ShaderBuild, cache: &Cache) -> bool {
        self.client.accepts_results()
            && self.takes_compiles_of(build)
            && !self.has(Subject::all_compiles_of(build), cache)
    }

    /// `offered` are the shaders all of whose compiles have been offered.
    pub(super) fn finish(self, offered: &[&ShaderBuild], cache: &Cache, summary: &mut Summary) {
        let _span = tracing::info_span!("remote publishing").entered();
        let accepts_results = self.client.accepts_results();
        let report = self.client.finish();
        let mut shared: Vec<Subject> =
            report.published.iter().map(|&action_key| Subject::Compile { action_key }).collect();
        if accepts_results && report.problem.is_none() {
            shared.extend(offered.iter().map(|build| Subject::all_compiles_of(build)));
        }
        for subject in shared {
            Shared(true).save(cache, &(self.address, subject));
        }
        summary.remote = Some(RemoteCounts { published: report.published.len() as u64, ..self.counts });
        summary.notes.extend(self.warning.into_iter().chain(report.problem));
    }

    fn has(&self, subject: Subject, cache: &Cache) -> bool {
        Shared::load(cache, &(self.address, subject)).is_some()
    }
}
