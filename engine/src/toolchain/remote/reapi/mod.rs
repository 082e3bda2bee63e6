//! A client of the Bazel Remote Execution API, version 2.
//!
//! An action of that API runs a batch of Kiln's own actions. To keep the two apart, Kiln's are called compiles here.

mod action_cache;
mod cas;
mod connection;
mod execution;
mod inputs;
mod record;
mod runner;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use connection::{Connection, Problem};
use execution::Executor;
use kiln_queries::base::digest::{Digest, Keyed};
use parking_lot::Mutex;
pub(crate) use runner::serve_batch;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use uuid::Uuid;

use super::{ClientOptions, Plan, Report};
use crate::base::error::{Error, Result};
use crate::toolchain::deadline::POLL_INTERVAL;
use crate::toolchain::{Action, Compiler, FinishedAction};

/// Serves one run. It connects when it is first asked for something.
pub(crate) struct Client {
    run: Arc<Run>,
    cache: Arc<Connection>,
    executor: Option<Executor>,
    publishing: Option<JoinHandle<Vec<Digest>>>,
    published: Vec<Digest>,
    runtime: Runtime,
}

/// What the parts of a client share.
struct Run {
    id: Uuid,
    plan: Plan,
    options: ClientOptions,
    problem: Mutex<Option<String>>,
}

impl Run {
    /// Keeps the run's first problem, with the headers' values hidden: a server may quote those that it refused.
    fn note(&self, connection: &Connection, problem: &Problem) {
        let values = self.plan.headers.iter().flat_map(|(_, value)| value.split_whitespace());
        let told = values.fold(problem.to_string(), |told, secret| told.replace(secret, "***"));
        let told: String = told.chars().map(|c| if c.is_control() { ' ' } else { c }).take(400).collect();
        self.problem.lock().get_or_insert_with(|| {
            format!("the remote {} {}; the build went on without what it did not do", connection.address, told.trim())
        });
    }
}

impl Client {
    pub fn new(plan: Plan, options: ClientOptions) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let runtime = runtime.map_err(Error::system("start the remote's threads"))?;
        let run = Arc::new(Run { id: Uuid::new_v4(), plan, options, problem: Mutex::default() });
        let entered = runtime.enter();
        let cache = Arc::new(Connection::new(&run.plan.cache, &run)?);
        let executor = match &run.plan.executor {
            Some(address) if *address == run.plan.cache => Some(cache.clone()),
            Some(address) => Some(Connection::new(address, &run)?.into()),
            None => None,
        };
        drop(entered);
        let executor = executor.map(|connection| Executor::new(connection, cache.clone()));
        Ok(Self { run, cache, executor, publishing: None, published: Vec::new(), runtime })
    }

    pub fn accepts_results(&self) -> bool {
        !self.run.plan.is_read_only && !self.cache.is_given_up() && !self.cache.refuses_results.load(Ordering::Relaxed)
    }

    /// The results that the shared cache has.
    pub fn fetch(&self, keys: &[Digest]) -> Vec<FinishedAction> {
        self.wait(action_cache::fetch(&self.cache, keys))
    }

    /// Hands over each batch's results as they arrive. A compile may get none.
    pub fn execute(&self, compiler: &Compiler, compiles: &[&Keyed<Action>], keep: impl FnMut(Vec<FinishedAction>)) {
        if let Some(executor) = &self.executor {
            self.wait(executor.execute(compiler, compiles, keep));
        }
    }

    /// Uploads while the build goes on. It waits for the upload before, which bounds the memory.
    pub fn publish(&mut self, results: Vec<FinishedAction>) {
        self.await_publishing();
        let cache = self.cache.clone();
        self.publishing = Some(self.runtime.spawn(async move { action_cache::publish(&cache, results).await }));
    }

    pub fn finish(mut self) -> Report {
        self.await_publishing();
        // A lookup of a host's name cannot be stopped, and must not hold up the end of the build.
        self.runtime.shutdown_background();
        Report { published: self.published, problem: self.run.problem.lock().take() }
    }

    fn await_publishing(&mut self) {
        if let Some(task) = self.publishing.take() {
            let published = self.wait(async { task.await.unwrap_or_default() });
            self.published.extend(published);
        }
    }

    /// Gives the default if the run is cancelled first.
    fn wait<T: Default>(&self, work: impl Future<Output = T>) -> T {
        let cancellation = async {
            while !self.run.options.cancelled.load(Ordering::Relaxed) {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        self.runtime.block_on(async {
            tokio::select! {
                result = work => result,
                () = cancellation => T::default(),
            }
        })
    }
}
