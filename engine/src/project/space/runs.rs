//! The children of a node of a decision diagram.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Set;

/// A child for each value of an axis. Neighbours with the same child are kept as one run, so a set of one value is as
/// small on an axis of thousands as on one of two.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Runs(Vec<Run>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Run {
    /// The first value after it.
    end: u32,
    child: Set,
}

impl Runs {
    /// Gives this child to all values before `end` that have none yet.
    pub fn push(&mut self, end: usize, child: Set) {
        match self.0.last_mut() {
            _ if end == 0 => {}
            Some(last) if last.end as usize >= end => {}
            Some(last) if last.child == child => last.end = end as u32,
            _ => self.0.push(Run { end: end as u32, child }),
        }
    }

    /// The child of all values, if they have just one.
    pub fn only_child(&self) -> Option<Set> {
        if let [only] = *self.0 { Some(only.child) } else { None }
    }

    /// The child of a value, and the end of its run.
    pub fn at(&self, value: usize) -> (Set, usize) {
        let run = self.0[self.0.partition_point(|run| run.end as usize <= value)];
        (run.child, run.end as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<usize>, Set)> {
        self.0
            .iter()
            .scan(0, |start, run| Some((std::mem::replace(start, run.end as usize)..run.end as usize, run.child)))
    }
}

/// Each item is as [`Runs::push`] takes it.
impl FromIterator<(usize, Set)> for Runs {
    fn from_iter<I: IntoIterator<Item = (usize, Set)>>(items: I) -> Self {
        let mut runs = Self::default();
        items.into_iter().for_each(|(end, child)| runs.push(end, child));
        runs
    }
}
