//! The layouts that a build publishes. Each is read from a binary: the shader's own, or else that of a probe.

mod declared;
mod flags;
mod live;
mod probing;

use std::sync::{Arc, OnceLock};

use dashmap::{DashMap, DashSet};
use declared::Omission;
use kiln_queries::base::digest::Digest;
pub(super) use live::LiveLayouts;
use probing::Answer;
pub(super) use probing::{Prober, Unconfirmed};

/// What the threads of one run share while they work out layouts.
#[derive(Default)]
pub(super) struct Layouts {
    /// By the key of the probe's action. A thread that needs an answer waits for the one that is getting it.
    answers: DashMap<Digest, Arc<OnceLock<Answer>>>,
    /// The digests of the binaries' layouts that this run has stored.
    stored: DashSet<Digest>,
    /// The buffers that get no host struct, by the [`record_key`](super::ShaderBuild::record_key) of their shader.
    omissions: DashMap<Digest, Vec<Omission>>,
}
