//! A team's shared cache and remote compiles. The protocol is all in `reapi`, behind the `remote` feature.
//!
//! A remote never fails a build: whatever it does not deliver is compiled here, and the run gets one warning.

#![cfg_attr(not(feature = "remote"), allow(dead_code))]

#[cfg(not(feature = "remote"))]
mod absent;
#[cfg(feature = "remote")]
mod reapi;
mod settings;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[cfg(not(feature = "remote"))]
pub(crate) use absent::{Client, serve_batch};
use kiln_queries::base::digest::Digest;
#[cfg(feature = "remote")]
pub(crate) use reapi::{Client, serve_batch};
use serde::Serialize;
pub use settings::RemoteSettings;
pub(crate) use settings::{Address, Plan};

/// What a run had from a remote, and gave it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RemoteCounts {
    /// Compiles that the shared cache had.
    pub downloaded: u64,
    /// Compiles that the executor ran.
    pub compiled: u64,
    /// Compiles given to the shared cache.
    pub published: u64,
}

/// What a client takes from its session.
pub(crate) struct ClientOptions {
    /// The program that runs a batch on a worker.
    pub runner: Option<PathBuf>,
    pub compile_timeout: Duration,
    pub cancelled: Arc<AtomicBool>,
}

/// How a run's dealings with the remote ended.
#[derive(Default)]
pub(crate) struct Report {
    pub published: Vec<Digest>,
    /// The first thing that went wrong.
    pub problem: Option<String>,
}
