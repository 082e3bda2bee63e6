//! What typing has found in some code.

use std::sync::Arc;

use super::{Entity, Miss, Object, Type};
use crate::base::diagnostic::{Anchor, Finding};
use crate::base::symbol::Symbol;

/// How many misses, and how many findings, are kept. More than this means that a whole header is missing.
const MOST_PROBLEMS: usize = 32;

#[derive(Clone, Default)]
pub struct Report {
    /// Each name once, at its first use.
    pub misses: Vec<Miss>,
    /// Each place once.
    pub findings: Vec<Finding>,
    pub bindless_reads: Vec<BindlessRead>,
    /// The `cbuffer`, `$Globals` or global of each uniform that it names. There may be repeats.
    pub named_buffers: Vec<Symbol>,
    /// Whether it has code that was not understood, or a function that calls itself.
    pub has_unclear_code: bool,
    /// Whether it may move the counter of a buffer.
    pub moves_counter: bool,
    /// The instances of templates that it calls, each with the call. They are typed apart.
    pub(super) instances: Vec<(Entity, Anchor)>,
}

/// A struct that is read from memory that no declaration describes.
#[derive(Clone)]
pub struct BindlessRead {
    /// The buffer that is taken from the descriptor heap. None for a `Load<T>`.
    pub buffer: Option<Arc<Object>>,
    pub element: Type,
}

impl Report {
    pub(super) fn has_room_for_miss(&self, miss: &Miss) -> bool {
        let is_same = |known: &Miss| known.name == miss.name && known.kind == miss.kind;
        self.misses.len() < MOST_PROBLEMS && !self.misses.iter().any(is_same)
    }

    pub(super) fn add_finding(&mut self, finding: Finding) {
        let place = |finding: &Finding| finding.labels.first().map(|(at, _)| *at);
        if self.findings.len() < MOST_PROBLEMS && !self.findings.iter().any(|known| place(known) == place(&finding)) {
            self.findings.push(finding);
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        for miss in &other.misses {
            if self.has_room_for_miss(miss) {
                self.misses.push(miss.clone());
            }
        }
        for finding in &other.findings {
            self.add_finding(finding.clone());
        }
        self.bindless_reads.extend_from_slice(&other.bindless_reads);
        self.named_buffers.extend_from_slice(&other.named_buffers);
        self.has_unclear_code |= other.has_unclear_code;
        self.moves_counter |= other.moves_counter;
        self.instances.extend_from_slice(&other.instances);
    }
}
