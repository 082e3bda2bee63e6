//! Runs the real `kiln` binary on small projects in temporary folders.

mod building;
mod diagnostics;
mod files;
mod incremental;
mod manifest;
mod support;
