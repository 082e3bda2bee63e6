//! From analyzed groups to compile results: plan, execute, read back; and the checks between stages.
//!
//! Slices are trimmed, and each distinct text is compiled once. If the compiler refuses a slice, it gets the original
//! source: either its errors are the ones to show, or its output is used with a warning.

mod action;
mod faults;
pub(crate) mod known_errors;
mod layouts;
mod messages;
pub(crate) mod modules;
mod mounts;
pub(crate) mod pipelines;
mod prepare;
mod read_back;
pub(crate) mod recall;
pub(crate) mod reflection;
mod restore;
mod results;
mod scheduler;
mod shader;
mod sharing;
mod source_filter;
mod steps;
mod task;
mod verdict;
pub(crate) mod verify;
pub(crate) mod why;

pub(crate) use prepare::{check_flags, prepare};
pub(crate) use read_back::ReadBack;
pub(crate) use results::{Bytes, Results};
pub(crate) use scheduler::Scheduler;
pub(crate) use shader::{GroupResult, Plan, ShaderBuild, Status};
pub(crate) use sharing::Sharing;
pub(crate) use steps::{ReadyStep, prepare_steps};
pub(crate) use task::Task;
