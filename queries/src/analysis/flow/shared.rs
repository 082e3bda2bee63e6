//! Values that pass through `groupshared` memory.
//!
//! The optimizer cannot see past a barrier. A store that reaches one is kept as long as anything reads its variable,
//! and what is read after it is a run-time value. Between two barriers a store may be overwritten or forwarded to a
//! load, so there nothing is sure.

use rustc_hash::FxHashMap;

use super::Flow;
use super::sources::{INPUT, Sources};
use super::value::{Taint, Value};
use crate::analysis::model::Type;

/// Each map goes by a variable's index among the globals.
#[derive(Default)]
pub(super) struct SharedMemory {
    /// The sure sources of each variable's latest store, if no barrier has followed it.
    pub unsettled: FxHashMap<usize, Sources>,
    /// The sure sources of all stores that have reached a barrier.
    settled: FxHashMap<usize, Sources>,
}

impl Flow<'_> {
    pub(super) fn store_shared(&mut self, global: usize, taint: Taint) {
        self.sink(taint.doubted());
        let sure = if self.control.doubtful { 0 } else { taint.with(self.control.sources).some };
        self.shared.unsettled.insert(global, sure);
    }

    /// An atomic operation is never removed, and its result is never known.
    pub(super) fn update_shared(&mut self, global: usize, taint: Taint) {
        self.sink(taint);
        if !self.control.doubtful {
            *self.shared.settled.entry(global).or_default() |= INPUT;
        }
    }

    pub(super) fn pass_barrier(&mut self) {
        if self.control.doubtful {
            return;
        }
        for (global, sources) in self.shared.unsettled.drain() {
            *self.shared.settled.entry(global).or_default() |= sources;
        }
    }

    /// `value` is the variable with nothing known of it.
    pub(super) fn load_shared(&self, global: usize, value: Value) -> Value {
        // A struct may be split into a variable for each field.
        if self.shared.unsettled.contains_key(&global) || matches!(value.ty, Type::Record(_)) {
            return value;
        }
        match self.shared.settled.get(&global) {
            // The optimizer may remove every store to a variable, unless one of them is sure or it is an array.
            Some(&sources) if sources != 0 || matches!(value.ty, Type::Array(..)) => {
                Value { taint: Taint::of(sources | INPUT), ..value }
            }
            _ => value,
        }
    }

    /// For a path that starts where `earlier` was taken, and so has not passed the barriers since then.
    pub(super) fn unsettle_shared(&mut self, earlier: &FxHashMap<usize, Sources>) {
        for &global in earlier.keys() {
            self.shared.unsettled.entry(global).or_default();
        }
    }
}
