//! The content-addressed store: small blobs in batches, large ones through ByteStream.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use api::content_addressable_storage_client::ContentAddressableStorageClient as CasClient;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use sha2::{Digest as _, Sha256};
use tokio::sync::Notify;
use tonic::Code;

use super::api;
use super::connection::{Attempt, Connection, Problem};

/// What a blob's digest and framing add to a batch, rounded up.
const ITEM_BYTES: usize = 128;
/// Small enough that a slow line still shows progress within the time-out.
const CHUNK_BYTES: usize = 256 << 10;
const TRANSFERS_AT_ONCE: usize = 4;
/// Far above any compile's output. It bounds what a lying server can make us hold.
const LARGEST_DOWNLOAD: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct Blob {
    pub digest: api::Digest,
    bytes: Arc<[u8]>,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { digest: digest_of(&bytes), bytes: bytes.into() }
    }

    pub fn of(message: &impl prost::Message) -> Self {
        Self::new(message.encode_to_vec())
    }
}

fn digest_of(bytes: &[u8]) -> api::Digest {
    api::Digest { hash: format!("{:x}", Sha256::digest(bytes)), size_bytes: bytes.len() as i64 }
}

fn size_of(digest: &api::Digest) -> usize {
    usize::try_from(digest.size_bytes).unwrap_or(usize::MAX)
}

enum Transfer<T> {
    Batch(Vec<T>),
    Stream(T),
}

fn transfers<T>(items: impl Iterator<Item = T>, size: impl Fn(&T) -> usize, limit: usize) -> Vec<Transfer<T>> {
    let (mut transfers, mut batch, mut filled) = (Vec::new(), Vec::new(), 0);
    for item in items {
        let size = size(&item).saturating_add(ITEM_BYTES);
        if size > limit {
            transfers.push(Transfer::Stream(item));
            continue;
        }
        if filled + size > limit {
            transfers.push(Transfer::Batch(std::mem::take(&mut batch)));
            filled = 0;
        }
        batch.push(item);
        filled += size;
    }
    if !batch.is_empty() {
        transfers.push(Transfer::Batch(batch));
    }
    transfers
}

impl Connection {
    pub async fn missing(&self, digests: &[api::Digest]) -> Attempt<HashSet<api::Digest>> {
        let ask = |digests: &[api::Digest]| {
            let request = api::FindMissingBlobsRequest {
                instance_name: self.instance(),
                blob_digests: digests.to_vec(),
                ..Default::default()
            };
            self.call(request, async |channel, request| CasClient::new(channel).find_missing_blobs(request).await)
        };
        let calls: Vec<_> = digests.chunks((1 << 20) / ITEM_BYTES).map(ask).collect();
        Ok(try_join_all(calls).await?.into_iter().flat_map(|response| response.missing_blob_digests).collect())
    }

    /// Sends those that the server lacks.
    pub async fn upload(&self, blobs: &[Blob]) -> Attempt<()> {
        let limit = self.capabilities().await?.batch_bytes;
        let digests: HashSet<_> = blobs.iter().map(|blob| blob.digest.clone()).collect();
        let mut missing = self.missing(&Vec::from_iter(digests)).await?;
        let wanted = blobs.iter().filter(|blob| missing.remove(&blob.digest)).cloned();
        let send = |transfer| async move {
            match transfer {
                Transfer::Batch(blobs) => self.retrying(|| self.write_batch(&blobs)).await,
                Transfer::Stream(blob) => self.retrying(|| self.write_stream(&blob)).await,
            }
        };
        let transfers = transfers(wanted, |blob| blob.bytes.len(), limit);
        stream::iter(transfers).map(send).buffer_unordered(TRANSFERS_AT_ONCE).try_collect().await
    }

    /// The blobs that the server has, each checked against its digest.
    pub async fn download(&self, digests: HashSet<api::Digest>) -> Attempt<HashMap<api::Digest, Vec<u8>>> {
        let limit = self.capabilities().await?.batch_bytes;
        let (digests, oversized): (Vec<_>, Vec<_>) =
            digests.into_iter().partition(|digest| size_of(digest) <= LARGEST_DOWNLOAD);
        let receive = |transfer| async move {
            match transfer {
                Transfer::Batch(digests) => self.read_batch(digests).await,
                Transfer::Stream(digest) => match self.retrying(|| self.read_stream(&digest)).await {
                    Err(problem) if problem.is(Code::NotFound) => Ok(Vec::new()),
                    bytes => Ok(vec![(digest, bytes?)]),
                },
            }
        };
        let received = stream::iter(transfers(digests.into_iter(), size_of, limit)).map(receive);
        let received: Vec<_> = received.buffer_unordered(TRANSFERS_AT_ONCE).try_concat().await?;
        let (intact, damaged): (Vec<_>, Vec<_>) =
            received.into_iter().partition(|(digest, bytes)| digest_of(bytes) == *digest);
        if !damaged.is_empty() || !oversized.is_empty() {
            self.note(&Problem::other("sent a blob that does not match its digest"));
        }
        Ok(intact.into_iter().collect())
    }

    async fn write_batch(&self, blobs: &[Blob]) -> Attempt<()> {
        let item = |blob: &Blob| api::batch_update_blobs_request::Request {
            digest: Some(blob.digest.clone()),
            data: blob.bytes.to_vec(),
            ..Default::default()
        };
        let request = self.request(api::BatchUpdateBlobsRequest {
            instance_name: self.instance(),
            requests: blobs.iter().map(item).collect(),
            ..Default::default()
        });
        let response = self.timely(CasClient::new(self.channel.clone()).batch_update_blobs(request)).await?;
        response.into_inner().responses.into_iter().try_for_each(|item| Problem::unless_ok(item.status))
    }

    async fn read_batch(&self, digests: Vec<api::Digest>) -> Attempt<Vec<(api::Digest, Vec<u8>)>> {
        let request = api::BatchReadBlobsRequest { instance_name: self.instance(), digests, ..Default::default() };
        let response = self
            .call(request, async |channel, request| CasClient::new(channel).batch_read_blobs(request).await)
            .await?;
        let mut blobs = Vec::new();
        for item in response.responses {
            match Problem::unless_ok(item.status) {
                Ok(()) => blobs.extend(item.digest.map(|digest| (digest, item.data))),
                // An evicted blob is an ordinary miss.
                Err(problem) if problem.is(Code::NotFound) => {}
                Err(problem) => self.note(&problem),
            }
        }
        Ok(blobs)
    }

    fn resource(&self, path: &str, digest: &api::Digest) -> String {
        let name = format!("{}/{path}/{}/{}", self.instance(), digest.hash, digest.size_bytes);
        name.trim_start_matches('/').into()
    }

    /// The time-out counts from the last chunk that left, since a compiler takes long on a slow line.
    async fn write_stream(&self, blob: &Blob) -> Attempt<()> {
        let name = self.resource(&format!("uploads/{}/blobs", uuid::Uuid::new_v4()), &blob.digest);
        let (bytes, progress) = (blob.bytes.clone(), Arc::new(Notify::new()));
        let sent = progress.clone();
        let chunks = (0..bytes.len().max(1)).step_by(CHUNK_BYTES).map(move |start| {
            sent.notify_one();
            let end = bytes.len().min(start + CHUNK_BYTES);
            WriteRequest {
                resource_name: if start == 0 { name.clone() } else { String::new() },
                write_offset: start as i64,
                finish_write: end == bytes.len(),
                data: bytes[start..end].to_vec(),
            }
        });
        let mut client = ByteStreamClient::new(self.channel.clone());
        let mut call = std::pin::pin!(client.write(self.request(stream::iter(chunks))));
        let response = loop {
            tokio::select! {
                response = self.timely(&mut call) => break response?,
                () = progress.notified() => {}
            }
        };
        if response.into_inner().committed_size != blob.digest.size_bytes {
            return Err(Problem::other("kept only a part of an upload"));
        }
        Ok(())
    }

    async fn read_stream(&self, digest: &api::Digest) -> Attempt<Vec<u8>> {
        let request = self.request(ReadRequest { resource_name: self.resource("blobs", digest), ..Default::default() });
        let mut chunks = self.timely(ByteStreamClient::new(self.channel.clone()).read(request)).await?.into_inner();
        let mut bytes = Vec::new();
        while bytes.len() <= size_of(digest)
            && let Some(chunk) = self.timely(chunks.message()).await?
        {
            bytes.extend(chunk.data);
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_batch_passes_the_limit_and_what_fits_none_is_streamed() {
        let limit = 1000 + 2 * ITEM_BYTES;
        let sizes = |transfer| match transfer {
            Transfer::Batch(sizes) => format!("{sizes:?}"),
            Transfer::Stream(size) => format!("stream {size}"),
        };
        let planned = transfers([600, 400, 5000, 1, 1000].into_iter(), |&size| size, limit);
        assert_eq!(planned.into_iter().map(sizes).collect::<Vec<_>>(), ["stream 5000", "[600, 400]", "[1]", "[1000]"]);
    }
}
