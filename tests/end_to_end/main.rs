//! Runs the real `kiln` binary on small projects in temporary folders.

#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod backends;
mod bindings;
mod build_systems;
mod building;
mod cache;
mod comparing;
mod diagnostics;
mod differential;
mod editor;
mod edits;
mod engines;
#[cfg(target_os = "linux")]
mod equivalence;
mod explaining;
#[cfg(target_os = "linux")]
mod faults;
mod files;
mod fitting_structs;
mod foreign_cache;
#[cfg(windows)]
mod fxc;
#[cfg(unix)]
mod glslang;
mod incremental;
mod instantiation;
mod keys;
mod last_word;
mod layers;
mod layouts;
mod limits;
mod linkage;
mod lists;
mod loading;
mod macros;
mod manifest;
mod messages;
mod names;
mod originals;
mod outputs;
mod ownership;
mod pipelines;
mod predictions;
mod preprocessor;
mod refusals;
#[cfg(all(feature = "remote", target_os = "linux"))]
mod remote;
mod report;
mod requests;
mod said_once;
mod selection;
mod shadermake;
mod shipping;
mod short_manifests;
mod signatures;
mod sparse;
mod stage_clashes;
mod stored_formats;
mod support;
mod symbols;
mod trimming;
mod types;
mod verifying;
mod vulkan;
mod watch;
#[cfg(windows)]
mod windows;
#[cfg(unix)]
mod wrappers;
