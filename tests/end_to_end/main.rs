//! Runs the real `kiln` binary on small projects in temporary folders.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod bindings;
mod building;
mod diagnostics;
mod files;
mod glslang;
mod incremental;
mod manifest;
mod pipelines;
mod report;
mod selection;
mod signatures;
mod support;
mod vulkan;
mod watch;
