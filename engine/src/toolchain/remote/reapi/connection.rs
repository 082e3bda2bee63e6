//! One server: its channel, what it can do, and when to try again or give up on it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use prost::Message;
use tokio::sync::{OnceCell, watch};
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, BinaryMetadataValue, MetadataMap};
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Request, Response, Status};
use tonic_types::StatusExt;

use super::{Run, api};
use crate::base::error::{Error, RemoteError, Result};
use crate::toolchain::remote::{Address, Plan};

/// A server that is up tells its capabilities at once, so an absent one need not cost the whole time-out.
const GREETING_TIMEOUT: Duration = Duration::from_secs(5);
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
/// gRPC's usual limit on a message is 4 MiB, which has to hold more than the blobs.
const LARGEST_BATCH: usize = 3 << 20;

pub(super) struct Connection {
    pub address: Address,
    pub run: Arc<Run>,
    pub channel: Channel,
    metadata: MetadataMap,
    capabilities: OnceCell<Capabilities>,
    given_up: watch::Sender<bool>,
    /// Set by the first refusal, which ends publishing and nothing else.
    pub refuses_results: AtomicBool,
}

pub(super) struct Capabilities {
    pub batch_bytes: usize,
    pub takes_results: bool,
    pub executes: bool,
    /// Before 2.1, a command names its outputs in another field.
    pub knows_output_paths: bool,
}

/// Each completes "the remote ADDRESS ...".
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("failed with {:?}: {}", .0.code(), innermost_message(.0))]
    Refused(#[from] Status),
    #[error("gave no answer in {0:?}")]
    Silent(Duration),
    #[error("{0}")]
    Other(String),
    /// The reason has been noted already.
    #[error("was given up")]
    GivenUp,
}

pub(super) type Attempt<T> = std::result::Result<T, Problem>;

fn innermost_message(status: &Status) -> String {
    let causes = std::iter::successors(std::error::Error::source(status), |error| error.source());
    causes.last().map_or_else(|| status.message().into(), ToString::to_string)
}

impl Problem {
    pub fn other(text: impl Into<String>) -> Self {
        Self::Other(text.into())
    }

    pub fn is(&self, code: Code) -> bool {
        matches!(self, Self::Refused(status) if status.code() == code)
    }

    /// The status of one part of a response, as a result.
    pub fn unless_ok(status: Option<bazel_remote_apis::google::rpc::Status>) -> Attempt<()> {
        let Some(status) = status.filter(|status| status.code != 0) else { return Ok(()) };
        Err(Status::with_details(status.code.into(), status.message.clone(), status.encode_to_vec().into()).into())
    }

    /// How long to wait before another try, if one may go better.
    pub fn pause(&self, tries: u32) -> Option<Duration> {
        use Code::{Aborted, Cancelled, Internal, ResourceExhausted, Unavailable, Unknown};
        let Self::Refused(status) = self else { return None };
        let asked_for = status.get_details_retry_info().and_then(|info| info.retry_delay);
        // A broken connection shows as `Unknown` or `Cancelled`.
        let is_transient =
            matches!(status.code(), Aborted | Cancelled | Internal | ResourceExhausted | Unavailable | Unknown);
        (tries < RETRIES && (is_transient || asked_for.is_some()))
            .then(|| asked_for.unwrap_or(FIRST_PAUSE * 3u32.pow(tries)))
    }
}

impl Connection {
    pub fn new(address: &Address, run: &Arc<Run>) -> Result<Self> {
        let refusal = |error: tonic::transport::Error| {
            let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}")).unwrap_or_default();
            Error::from(RemoteError::Connection { address: address.to_string(), reason: format!("{error}{cause}") })
        };
        let scheme = if address.is_encrypted { "https" } else { "http" };
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{}", address.authority)).map_err(refusal)?;
        if address.is_encrypted {
            endpoint = endpoint.tls_config(tls(&run.plan)?).map_err(refusal)?;
        }
        Ok(Self {
            address: address.clone(),
            run: run.clone(),
            channel: endpoint.connect_lazy(),
            metadata: metadata(address, run)?,
            capabilities: OnceCell::new(),
            given_up: watch::Sender::new(false),
            refuses_results: AtomicBool::new(false),
        })
    }

    pub fn instance(&self) -> String {
        self.run.plan.instance.clone()
    }

    pub fn request<T>(&self, message: T) -> Request<T> {
        Request::from_parts(self.metadata.clone(), Default::default(), message)
    }

    pub fn is_given_up(&self) -> bool {
        *self.given_up.borrow()
    }

    /// Ends every call under way, and refuses all later ones.
    pub fn give_up(&self, problem: &Problem) {
        self.note(problem);
        self.given_up.send_replace(true);
    }

    /// For trouble with one item, which leaves the server worth asking about others.
    pub fn note(&self, problem: &Problem) {
        if !matches!(problem, Problem::GivenUp) {
            self.run.note(self, problem);
        }
    }

    /// Does the work unless the server has been given up, and gives it up if the work fails.
    pub async fn or_give_up<T>(&self, work: impl Future<Output = Attempt<T>>) -> Option<T> {
        let mut given_up = self.given_up.subscribe();
        tokio::select! {
            biased;
            _ = given_up.wait_for(|&is_given_up| is_given_up) => None,
            result = work => result.inspect_err(|problem| self.give_up(problem)).ok(),
        }
    }

    /// Waits for one step of a call, as long as the server may stay silent.
    pub async fn timely<T>(&self, step: impl Future<Output = std::result::Result<T, Status>>) -> Attempt<T> {
        let timeout = self.run.plan.timeout;
        Ok(tokio::time::timeout(timeout, step).await.map_err(|_| Problem::Silent(timeout))??)
    }

    pub async fn retrying<T, F: Future<Output = Attempt<T>>>(&self, mut attempt: impl FnMut() -> F) -> Attempt<T> {
        let mut tries = 0;
        loop {
            let result = attempt().await;
            let pause = result.as_ref().err().and_then(|problem| problem.pause(tries));
            match pause.filter(|&pause| pause <= self.run.plan.timeout) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return result,
            }
            tries += 1;
        }
    }

    /// A call with one request and one response.
    pub async fn call<M: Clone, T, F>(&self, message: M, send: impl Fn(Channel, Request<M>) -> F) -> Attempt<T>
    where
        F: Future<Output = std::result::Result<Response<T>, Status>>,
    {
        let attempt = || self.timely(send(self.channel.clone(), self.request(message.clone())));
        self.retrying(attempt).await.map(Response::into_inner)
    }

    pub async fn capabilities(&self) -> Attempt<&Capabilities> {
        if self.is_given_up() {
            return Err(Problem::GivenUp);
        }
        self.capabilities.get_or_try_init(async || Capabilities::of(self.greet().await?)).await
    }

    /// Also shows that the server is still there.
    pub async fn greet(&self) -> Attempt<api::ServerCapabilities> {
        let call =
            self.call(api::GetCapabilitiesRequest { instance_name: self.instance() }, async |channel, request| {
                api::capabilities_client::CapabilitiesClient::new(channel).get_capabilities(request).await
            });
        tokio::time::timeout(GREETING_TIMEOUT, call).await.map_err(|_| Problem::Silent(GREETING_TIMEOUT))?
    }
}

impl Capabilities {
    fn of(server: api::ServerCapabilities) -> Attempt<Self> {
        let sha_256 = api::digest_function::Value::Sha256 as i32;
        let lowest = server.deprecated_api_version.or(server.low_api_version);
        let highest = server.high_api_version.map(|version| (version.major, version.minor));
        if lowest.is_some_and(|version| version.major > 2) {
            return Err(Problem::other("does not speak version 2 of the Remote Execution API"));
        }
        let cache = server.cache_capabilities.unwrap_or_default();
        if !cache.digest_functions.is_empty() && !cache.digest_functions.contains(&sha_256) {
            return Err(Problem::other("does not take SHA-256 digests"));
        }
        let limit = usize::try_from(cache.max_batch_total_size_bytes).ok().filter(|&limit| limit > 0);
        Ok(Self {
            batch_bytes: limit.map_or(LARGEST_BATCH, |limit| limit.min(LARGEST_BATCH)),
            takes_results: cache.action_cache_update_capabilities.is_some_and(|updates| updates.update_enabled),
            executes: server.execution_capabilities.is_some_and(|execution| {
                execution.exec_enabled
                    && (execution.digest_function == sha_256 || execution.digest_functions.contains(&sha_256))
            }),
            knows_output_paths: highest.is_none_or(|version| version >= (2, 1)),
        })
    }
}

fn tls(plan: &Plan) -> Result<ClientTlsConfig> {
    let read = |path: &Path| crate::base::disk::read_text(path).map_err(Error::io("read", path));
    let config = match &plan.tls_certificate {
        Some(path) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(path)?)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    Ok(match &plan.tls_client {
        Some((certificate, key)) => config.identity(Identity::from_pem(read(certificate)?, read(key)?)),
        None => config,
    })
}

fn metadata(address: &Address, run: &Run) -> Result<MetadataMap> {
    let mut metadata = MetadataMap::new();
    for (index, (name, value)) in run.plan.headers_for(address).iter().enumerate() {
        // A mistyped header may have its secret where the name belongs.
        let refusal = || RemoteError::Header { number: index + 1 };
        let mut value: AsciiMetadataValue = value.parse().map_err(|_| refusal())?;
        value.set_sensitive(true);
        metadata.append(name.parse::<AsciiMetadataKey>().map_err(|_| refusal())?, value);
    }
    let about = api::RequestMetadata {
        tool_details: Some(api::ToolDetails {
            tool_name: "kiln".into(),
            tool_version: env!("CARGO_PKG_VERSION").into(),
        }),
        tool_invocation_id: run.id.to_string(),
        ..Default::default()
    };
    let about = BinaryMetadataValue::from_bytes(&about.encode_to_vec());
    metadata.insert_bin("build.bazel.remote.execution.v2.requestmetadata-bin", about);
    Ok(metadata)
}
