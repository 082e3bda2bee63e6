//! The type check of a slice, as it is stored.

use serde::{Deserialize, Serialize};

use super::layout::Bindless;
use crate::analysis::model::{BoundSlice, Miss};
use crate::base::diagnostic::Finding;
use crate::base::symbol::Symbol;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct TypeCheck {
    pub misses: Vec<Miss>,
    pub findings: Vec<Finding>,
    pub bindless: Vec<Bindless>,
    /// The cbuffers and the other globals with a layout that the code names, sorted by their text.
    pub named_buffers: Vec<Symbol>,
    /// Whether the code has something of which only the flow analysis can tell more.
    pub needs_flow: bool,
}

pub(crate) fn check(slice: &BoundSlice) -> TypeCheck {
    let report = slice.check();
    let mut named_buffers = report.named_buffers;
    named_buffers.sort_unstable();
    named_buffers.dedup();
    named_buffers.sort_unstable_by_key(|name| name.as_str());
    TypeCheck {
        misses: report.misses,
        findings: report.findings,
        bindless: Bindless::list(&report.bindless_reads, slice),
        named_buffers,
        needs_flow: report.has_unclear_code || report.moves_counter,
    }
}
