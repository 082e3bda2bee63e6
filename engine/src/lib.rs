//! An incremental build engine for HLSL ubershaders.
//!
//! Load a [`Project`], open a [`Session`] on it, and [`check`](Session::check) or [`build`](Session::build):
//!
//! ```no_run
//! # fn main() -> Result<(), kiln_engine::Error> {
//! let project = kiln_engine::Project::load("shaders")?;
//! let summary = kiln_engine::Session::open(&project, Default::default())?.build(&project)?;
//! for diagnostic in &summary.diagnostics {
//!     eprintln!("{diagnostic}");
//! }
//! # Ok(()) }
//! ```
//!
//! A faulty shader is an ordinary result: it shows in the [`Summary`]. An [`Error`] means that the work could not be
//! done at all. Read what a build wrote with [`Archive`], and follow changes with [`Watch`].
//!
//! What is documented here keeps working in later releases. The `remote` feature adds the client behind
//! [`RemoteSettings`].

#![warn(missing_docs)]

mod build;
#[doc(hidden)]
pub mod commands;
mod compiler;
mod dependencies;
mod diagnostic;
mod disk;
mod error;
mod fan_out;
mod gather;
mod lowering;
mod manifest;
mod output;
mod pipeline;
mod project;
mod remote;
mod report;
mod selection;
mod session;
mod shadermake;
mod space;
mod store;
mod summary;
mod watch;
mod world;

pub use build::verify::{Difference, Verification};
pub use compiler::CompilerError;
pub use dependencies::Dependencies;
pub use diagnostic::{Diagnostic, Label, Occurrence};
pub use error::Error;
pub use kiln_queries::base::diagnostic::{Location, Severity};
pub use kiln_queries::syntax::preprocess::Axis;
pub use output::archive::{Archive, ArchiveError};
pub use project::Project;
pub use remote::{RemoteCounts, RemoteSettings};
pub use selection::Selection;
pub use session::{Phase, Progress, Session, Settings};
pub use summary::Summary;
pub use watch::{Round, Watch};

/// Lets this program serve as its own compiler worker, here and on a remote executor. Call it first thing in `main`.
///
/// It returns at once in an ordinary run. In a process that Shaderkiln started as a worker, it never returns.
pub fn serve_compiler_worker() {
    compiler::serve_if_worker();
    compiler::serve_if_guard();
    remote::serve_batch();
}

/// Signature packing on its own, for tools that have elements and no HLSL.
pub mod packing {
    pub use kiln_queries::stages::signature::{
        Interpolation, PackClass, PackElement, PackError, PackErrorKind, PackMode, Placement, pack,
    };
}
