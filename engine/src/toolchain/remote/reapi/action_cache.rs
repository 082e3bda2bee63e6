//! The shared cache: one entry of the action cache for each compile, whichever machine or batch ran it.
//!
//! The entry's action is never executed. It only names the compile's key, so no source is uploaded for the cache.

use std::sync::atomic::Ordering;

use api::action_cache_client::ActionCacheClient;
use futures_util::{StreamExt, TryStreamExt, stream};
use kiln_queries::base::digest::Digest;
use tonic::Code;

use super::cas::Blob;
use super::connection::{Attempt, Connection, Problem};
use super::{api, record};
use crate::toolchain::FinishedAction;

/// Part of each entry's digest, so another name would lose all that has been published.
const OUTPUT: &str = "answer";
/// The action cache has no batch calls, so they overlap instead.
const CALLS_AT_ONCE: usize = 64;

/// The action and its command.
fn action(key: Digest) -> [Blob; 2] {
    let command = Blob::of(&api::Command {
        arguments: vec!["kiln".into(), format!("compile-v{}", record::FORMAT), key.to_string()],
        output_paths: vec![OUTPUT.into()],
        ..Default::default()
    });
    let action = api::Action {
        command_digest: Some(command.digest.clone()),
        input_root_digest: Some(Blob::of(&api::Directory::default()).digest),
        ..Default::default()
    };
    [Blob::of(&action), command]
}

pub(super) async fn fetch(cache: &Connection, keys: &[Digest]) -> Vec<FinishedAction> {
    let work = async {
        cache.capabilities().await?;
        let found = stream::iter(keys).map(|&key| look_up(cache, key)).buffer_unordered(CALLS_AT_ONCE);
        let found: Vec<_> = found.try_collect().await?;
        read_results(cache, found.into_iter().flatten().collect()).await
    };
    cache.or_give_up(work).await.unwrap_or_default()
}

async fn look_up(cache: &Connection, key: Digest) -> Attempt<Option<(Digest, api::Digest)>> {
    let [action, _] = action(key);
    let request = api::GetActionResultRequest {
        instance_name: cache.instance(),
        action_digest: Some(action.digest),
        ..Default::default()
    };
    let call =
        cache.call(request, async |channel, request| ActionCacheClient::new(channel).get_action_result(request).await);
    match call.await {
        Err(problem) if problem.is(Code::NotFound) => Ok(None),
        result => Ok(output(&result?, OUTPUT).map(|digest| (key, digest))),
    }
}

pub(super) fn output(result: &api::ActionResult, path: &str) -> Option<api::Digest> {
    result.output_files.iter().find(|file| file.path == path)?.digest.clone()
}

/// Downloads each key's record, and leaves out any that is gone, or is no result for its key.
pub(super) async fn read_results(
    store: &Connection,
    wanted: Vec<(Digest, api::Digest)>,
) -> Attempt<Vec<FinishedAction>> {
    let blobs = store.download(wanted.iter().map(|(_, digest)| digest.clone()).collect()).await?;
    let read = |(key, digest): (Digest, api::Digest)| {
        let finished = record::read(blobs.get(&digest)?, key);
        if finished.is_none() {
            store.note(&Problem::other("sent a result that is not the one asked for"));
        }
        finished
    };
    Ok(wanted.into_iter().filter_map(read).collect())
}

/// Returns the keys that were published. A server that refuses results is still good for lookups.
/// One that allows anonymous reads, as bazel-remote can, refuses them as unauthenticated.
pub(super) async fn publish(cache: &Connection, results: Vec<FinishedAction>) -> Vec<Digest> {
    let work = async {
        match try_publish(cache, results).await {
            Err(problem) if problem.is(Code::PermissionDenied) || problem.is(Code::Unauthenticated) => {
                cache.refuses_results.store(true, Ordering::Relaxed);
                let refusal = "takes no results from this client (`--remote-read-only` stops trying)";
                cache.note(&Problem::other(format!("{refusal}: it {problem}")));
                Ok(Vec::new())
            }
            published => published,
        }
    };
    cache.or_give_up(work).await.unwrap_or_default()
}

async fn try_publish(cache: &Connection, results: Vec<FinishedAction>) -> Attempt<Vec<Digest>> {
    if !cache.capabilities().await?.takes_results {
        return Err(tonic::Status::permission_denied("").into());
    }
    let (mut blobs, mut updates) = (Vec::new(), Vec::new());
    for finished in results {
        let (key, [action, command]) = (finished.key, action(finished.key));
        let Ok(record) = record::write(finished, cache.run.id).map(Blob::new) else { continue };
        let file = api::OutputFile { path: OUTPUT.into(), digest: Some(record.digest.clone()), ..Default::default() };
        updates.push((
            key,
            api::UpdateActionResultRequest {
                instance_name: cache.instance(),
                action_digest: Some(action.digest.clone()),
                action_result: Some(api::ActionResult { output_files: vec![file], ..Default::default() }),
                ..Default::default()
            },
        ));
        blobs.extend([action, command, record]);
    }
    cache.upload(&blobs).await?;
    let update = |(key, request)| async move {
        let call = cache.call(request, async |channel, request| {
            ActionCacheClient::new(channel).update_action_result(request).await
        });
        call.await.map(|_| key)
    };
    stream::iter(updates).map(update).buffer_unordered(CALLS_AT_ONCE).try_collect().await
}
