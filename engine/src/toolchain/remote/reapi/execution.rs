//! Running batches of compiles on the server's workers.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use api::execution_client::ExecutionClient;
use bazel_remote_apis::google::longrunning::{Operation, operation};
use futures_util::{StreamExt, stream};
use kiln_queries::base::digest::{Digest, Keyed};
use parking_lot::Mutex;
use prost::Message;
use tonic::{Code, Status, Streaming};

use super::cas::Blob;
use super::connection::{Attempt, Connection, Problem};
use super::inputs::{ToolFolder, batches};
use super::runner::result_file;
use super::{action_cache, api};
use crate::toolchain::{Action, Compiler, FinishedAction};

pub(super) struct Executor {
    server: Arc<Connection>,
    cache: Arc<Connection>,
    /// By the compiler's identity, those that have been uploaded.
    tools: Mutex<HashMap<Digest, Arc<ToolFolder>>>,
    /// When a worker was last seen at one of our actions.
    last_work: Mutex<Instant>,
    /// The server may still be good as a cache.
    has_failed: AtomicBool,
}

/// What the actions of one call share.
struct Setup<'a> {
    store: &'a Connection,
    tools: Arc<ToolFolder>,
    knows_output_paths: bool,
}

impl Executor {
    pub fn new(server: Arc<Connection>, cache: Arc<Connection>) -> Self {
        Self { server, cache, tools: Mutex::default(), last_work: Mutex::new(Instant::now()), has_failed: false.into() }
    }

    pub async fn execute(
        &self,
        compiler: &Compiler,
        compiles: &[&Keyed<Action>],
        mut keep: impl FnMut(Vec<FinishedAction>),
    ) {
        let compiles: Vec<_> =
            compiles.iter().copied().filter(|action| action.absolute_files().next().is_none()).collect();
        if compiles.is_empty() || self.has_failed.load(Ordering::Relaxed) {
            return;
        }
        let work = async {
            let setup = self.set_up(compiler).await?;
            *self.last_work.lock() = Instant::now();
            let runs = stream::iter(batches(&compiles)).map(|batch| self.run_batch(&setup, batch));
            let mut runs = runs.buffer_unordered(self.server.run.plan.jobs);
            while let Some(results) = runs.next().await {
                keep(results?);
            }
            Ok(())
        };
        if let Err(problem) = work.await {
            self.has_failed.store(true, Ordering::Relaxed);
            match problem {
                Problem::Silent(_) => self.server.give_up(&problem),
                _ => self.server.note(&problem),
            }
        }
    }

    async fn set_up(&self, compiler: &Compiler) -> Attempt<Setup<'_>> {
        let capabilities = self.server.capabilities().await?;
        if !capabilities.executes {
            return Err(Problem::other("does not execute actions with SHA-256 digests"));
        }
        // A scheduler may have an address of its own, and read its inputs from the cache's store.
        let probe = [Blob::new(Vec::new()).digest];
        let has_store = !self.server.missing(&probe).await.is_err_and(|problem| problem.is(Code::Unimplemented));
        let store = if has_store { &*self.server } else { &*self.cache };
        let known = self.tools.lock().get(&compiler.identity).cloned();
        let folder = match known {
            Some(folder) => folder,
            None => Arc::new(ToolFolder::read(compiler, &self.server.run)?),
        };
        store.upload(&folder.blobs).await?;
        self.tools.lock().insert(compiler.identity, folder.clone());
        Ok(Setup { store, tools: folder, knows_output_paths: capabilities.knows_output_paths })
    }

    async fn run_batch(&self, setup: &Setup<'_>, compiles: Vec<&Keyed<Action>>) -> Attempt<Vec<FinishedAction>> {
        let (action, blobs) = setup.tools.action(&compiles, &self.server.run, setup.knows_output_paths)?;
        setup.store.upload(&blobs).await?;
        let result = match self.run_action(&action).await {
            // The store has evicted an input since.
            Err(problem) if problem.is(Code::FailedPrecondition) => {
                setup.store.upload(&[blobs.as_slice(), &setup.tools.blobs].concat()).await?;
                self.run_action(&action).await?
            }
            result => result?,
        };
        *self.last_work.lock() = Instant::now();
        let output = |(index, action): (usize, &&Keyed<Action>)| {
            Some((action.digest, action_cache::output(&result, &result_file(index))?))
        };
        let wanted: Vec<_> = compiles.iter().enumerate().filter_map(output).collect();
        if result.exit_code != 0 {
            let said = errors(setup.store, &result).await;
            return Err(Problem::other(format!("could not run the compiler (exit code {}): {said}", result.exit_code)));
        }
        let results = action_cache::read_results(setup.store, wanted).await?;
        if results.len() < compiles.len() {
            let said = errors(setup.store, &result).await;
            self.server.note(&Problem::other(format!("gave no result for a compile: {said}")));
        }
        Ok(results)
    }

    /// After a broken stream it waits for the operation, and executes again only if that is gone or has failed.
    async fn run_action(&self, action: &api::Digest) -> Attempt<api::ActionResult> {
        let (server, name) = (&self.server, Mutex::new(None));
        let attempt = || async {
            let mut client = ExecutionClient::new(server.channel.clone());
            let known: Option<String> = name.lock().clone();
            let opened = match known {
                Some(name) => {
                    self.patiently(client.wait_execution(server.request(api::WaitExecutionRequest { name })), true)
                        .await
                }
                None => {
                    let request = api::ExecuteRequest {
                        instance_name: server.instance(),
                        action_digest: Some(action.clone()),
                        ..Default::default()
                    };
                    self.patiently(client.execute(server.request(request)), true).await
                }
            };
            match async { self.follow(opened?.into_inner(), &name).await }.await {
                Err(problem) if problem.is(Code::NotFound) && name.lock().take().is_some() => {
                    Err(Status::unavailable("the operation was lost").into())
                }
                result => result,
            }
        };
        // Queueing is bounded by `patiently`; this bounds a worker that hangs.
        let patience = server.run.options.compile_timeout.saturating_mul(2).saturating_add(server.run.plan.timeout);
        let result = tokio::time::timeout(patience, server.retrying(attempt)).await;
        result.map_err(|_| Problem::other(format!("did not finish an action in {patience:?}")))?
    }

    async fn follow(
        &self,
        mut updates: Streaming<Operation>,
        name: &Mutex<Option<String>>,
    ) -> Attempt<api::ActionResult> {
        // A server need not tell the stage, so only one that says "queued" is taken to be idle.
        let mut is_running = true;
        while let Some(update) = self.patiently(updates.message(), is_running).await? {
            let metadata = update.metadata.and_then(|any| api::ExecuteOperationMetadata::decode(&*any.value).ok());
            is_running = metadata.is_none_or(|metadata| metadata.stage() != api::execution_stage::Value::Queued);
            self.check_queue(is_running)?;
            *name.lock() = Some(update.name).filter(|name| !update.done && !name.is_empty());
            if !update.done {
                continue;
            }
            match update.result {
                Some(operation::Result::Response(any)) => {
                    let response = api::ExecuteResponse::decode(&*any.value).unwrap_or_default();
                    Problem::unless_ok(response.status)?;
                    return response.result.ok_or_else(|| Problem::other("finished an action without a result"));
                }
                Some(operation::Result::Error(status)) => Problem::unless_ok(Some(status))?,
                None => {}
            }
        }
        Err(Status::unavailable("the operation's stream ended early").into())
    }

    /// An action may be silent for long, so each time-out only asks whether the server is still there.
    async fn patiently<T>(&self, step: impl Future<Output = Result<T, Status>>, is_running: bool) -> Attempt<T> {
        let mut step = std::pin::pin!(step);
        loop {
            match self.server.timely(&mut step).await {
                Err(Problem::Silent(_)) => {
                    self.server.greet().await?;
                    self.check_queue(is_running)?;
                }
                result => return result,
            }
        }
    }

    /// Fails if no worker has had any of our actions for long, as when none has the platform's properties.
    fn check_queue(&self, is_running: bool) -> Attempt<()> {
        let (mut last_work, patience) = (self.last_work.lock(), self.server.run.plan.timeout.saturating_mul(2));
        if is_running {
            *last_work = Instant::now();
        }
        if last_work.elapsed() >= patience {
            return Err(Problem::other(format!("had no worker for us in {patience:?}; check the platform properties")));
        }
        Ok(())
    }
}

/// What the runner wrote to stderr, as far as it can be had.
async fn errors(store: &Connection, result: &api::ActionResult) -> String {
    let stored = store.download(result.stderr_digest.iter().cloned().collect()).await.unwrap_or_default();
    String::from_utf8_lossy(stored.values().next().unwrap_or(&result.stderr_raw)).into_owned()
}
