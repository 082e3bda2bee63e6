//! How far a run has come.

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being counted.
    pub phase: Phase,
    /// Jobs finished.
    pub done: u64,
    /// Jobs known so far. It grows during analysis.
    pub total: u64,
}

/// A part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Preprocessing and the stages.
    Analyzing,
    /// Running the compiler.
    Compiling,
    /// Waiting for another build to leave the output folder.
    Waiting,
    /// Running one of the targets' steps.
    RunningSteps,
}
