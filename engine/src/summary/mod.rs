//! What a run did.

mod collector;
mod dependencies;
mod suspects;
mod verification;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use collector::{Collector, check_command};
pub use dependencies::Dependencies;
use serde::Serialize;
pub(crate) use suspects::{axes_around, suspects};
pub use verification::{Difference, Verification};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{counted, grouped};
use crate::toolchain::remote::RemoteCounts;

/// The result of a check or a build.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Over all shaders and targets.
    pub permutations: u64,
    /// How many distinct slices those come to.
    pub slices: u64,
    /// Permutations with an error.
    pub failed: u64,
    /// Shaders that a compiler was run on, on this machine, in this run.
    pub compiled: u64,
    /// How often the program of a target's step was run.
    pub steps: u64,
    /// The outputs that were written or removed, by their paths from the output folder, or by absolute paths if they
    /// are outside it. None unless this was a build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<Vec<String>>,
    /// None unless this was a build with a remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<RemoteCounts>,
    /// None unless this was [`Session::verify`](crate::Session::verify).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
    /// For each stage, how often it ran, and was not served from memory or the cache.
    pub executed: BTreeMap<&'static str, u64>,
    /// Each distinct one once, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
    /// Warnings about this run and not about any shader, such as a cache that could not be written.
    pub notes: Vec<String>,
    /// What the run read or looked for. It is not part of the JSON.
    #[serde(skip)]
    pub dependencies: Dependencies,
}

impl Summary {
    /// Whether no permutation failed, and no slice mismatched its original.
    pub fn is_success(&self) -> bool {
        self.failed == 0 && self.verification.as_ref().is_none_or(|verification| verification.mismatched == 0)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", counted(self.permutations, "permutation"), counted(self.slices, "distinct slice"))?;
        write!(f, ", {} compiled", grouped(self.compiled))?;
        if self.steps > 0 {
            write!(f, ", {} run", counted(self.steps, "step"))?;
        }
        let remote = self.remote.unwrap_or_default();
        let counts = [
            (remote.compiled, "compiled remotely"),
            (remote.downloaded, "downloaded"),
            (remote.published, "published"),
        ];
        for (count, what) in counts.into_iter().filter(|&(count, _)| count > 0) {
            write!(f, ", {} {what}", grouped(count))?;
        }
        write!(f, ", {} failed", grouped(self.failed))
    }
}
