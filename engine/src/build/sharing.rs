//! A build's use of a remote: what to ask it for, and what it has yet to be given.

use kiln_queries::base::digest::Digest;
use kiln_storage::Table;

use super::Target;
use super::compile::Compiles;
use super::toolchain::Toolchain;
use crate::error::Result;
use crate::remote::{Answer, Client, Context, Job, RemoteCounts, Tools};
use crate::store::Store;
use crate::summary::Summary;
use crate::{Project, Session};

/// How many compiles are looked up, and held in memory, at once. An executor gets enough to keep its actions in flight.
const WAVE: usize = 4096;
const WAVE_PER_ACTION: usize = 64;

pub(super) struct Sharing {
    client: Client,
    /// Tells this cache from others in the marks of what has been shared. It holds no secret.
    cache: Digest,
    pub wave: usize,
    counts: RemoteCounts,
}

impl Sharing {
    /// None unless the user has named an address.
    pub fn open(session: &Session, project: &Project) -> Result<Option<Self>> {
        let settings = &session.toolchains.settings;
        let Some(plan) = settings.remote.over(&project.remote)? else { return Ok(None) };
        let cache = Digest::of(&(plan.cache.to_string(), &plan.instance));
        let wave = WAVE.max(plan.executor.as_ref().map_or(0, |_| plan.jobs * WAVE_PER_ACTION));
        let context = Context {
            runner: settings.worker.clone(),
            compile_timeout: settings.timeout,
            cancelled: session.workers.cancelled.clone(),
        };
        Ok(Some(Self { client: Client::new(plan, context)?, cache, wave, counts: RemoteCounts::default() }))
    }

    /// Gives `compiles` whatever the shared cache has and the executor can make. `advance` is told how many came.
    pub fn obtain(
        &mut self,
        mut jobs: Vec<(Job, &Toolchain)>,
        compiles: &Compiles,
        store: &Store,
        advance: impl Fn(usize),
    ) {
        let mut open = rustc_hash::FxHashSet::default();
        jobs.retain(|(job, _)| open.insert(job.digest));
        if !jobs.is_empty() && !compiles.is_forced() {
            let _span = tracing::info_span!("remote lookup", jobs = jobs.len()).entered();
            let answers = self.client.fetch(&jobs.iter().map(|(job, _)| job.digest).collect::<Vec<_>>());
            for answer in &answers {
                open.remove(&answer.key);
                mark(self.cache, answer.key, store);
            }
            self.counts.downloaded += answers.len() as u64;
            advance(answers.len());
            compiles.keep_all(answers);
        }
        let mut by_compiler: indexmap::IndexMap<Digest, (&Toolchain, Vec<&Job>)> = Default::default();
        for (job, toolchain) in jobs.iter().filter(|(job, _)| open.contains(&job.digest)) {
            by_compiler.entry(toolchain.identity).or_insert((toolchain, Vec::new())).1.push(job);
        }
        for (identity, (toolchain, jobs)) in by_compiler {
            let Some(installation) = &toolchain.installation else { continue };
            let _span = tracing::info_span!("remote execution", jobs = jobs.len()).entered();
            self.client.execute(&Tools { installation, identity }, &jobs, |answers| {
                self.counts.compiled += answers.len() as u64;
                advance(answers.len());
                compiles.adopt(answers);
            });
        }
    }

    /// Publishes those of these compiles that this cache has neither given nor been given.
    pub fn offer(&mut self, keys: impl Iterator<Item = Digest>, compiles: &Compiles, store: &Store) {
        if !self.client.accepts_results() {
            return;
        }
        let keys: indexmap::IndexSet<Digest> = keys.filter(|&key| !self.is_marked(key, store)).collect();
        for keys in Vec::from_iter(keys).chunks(WAVE) {
            let answers: Vec<Answer> = keys.iter().filter_map(|&key| compiles.answer(key)).collect();
            self.client.publish(answers);
        }
    }

    /// Whether a target that is up to date may still have compiles to publish, as when it was built off line.
    pub fn is_owed(&self, target: &Target, store: &Store) -> bool {
        self.client.accepts_results() && !self.is_marked(target.state(), store)
    }

    /// `offered` are the targets all of whose compiles have been offered.
    pub fn finish(self, offered: &[&Target], store: &Store, summary: &mut Summary) {
        let _span = tracing::info_span!("remote publishing").entered();
        let Self { client, cache, counts, .. } = self;
        let accepts_results = client.accepts_results();
        let report = client.finish();
        let is_settled = accepts_results && report.problem.is_none();
        let targets = offered.iter().filter(|_| is_settled).map(|target| target.state());
        report.published.iter().copied().chain(targets).for_each(|key| mark(cache, key, store));
        summary.remote = Some(RemoteCounts { published: report.published.len() as u64, ..counts });
        summary.notes.extend(report.problem);
    }

    fn is_marked(&self, key: Digest, store: &Store) -> bool {
        store.recall::<bool>(Table::Stage, "shared", Digest::of(&(self.cache, key))).is_some()
    }
}

fn mark(cache: Digest, key: Digest, store: &Store) {
    store.remember(Table::Stage, "shared", Digest::of(&(cache, key)), &true);
}
