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
//! done at all. Read what a build wrote with [`Archive`] or [`Pack`], and follow changes with [`Watch`]. A running
//! game asks [`OnDemand`] for one permutation at a time.
//!
//! What is documented here keeps working in later releases. The `remote` feature adds the client behind
//! [`RemoteSettings`].

#![warn(missing_docs)]

// The layers, lowest first. Each uses only those above it in this list.
mod base;

mod toolchain;

mod project;

mod world;

mod summary;

mod build;

mod publish;

mod session;

mod report;
mod watch;

mod on_demand;

#[doc(hidden)]
pub mod editor;

#[doc(hidden)]
pub mod commands;

pub use base::diagnostic::{Diagnostic, Label, Occurrence};
pub use base::error::{CompilerError, Error, LimitError, NameKind, OutputError, RemoteError, RequestError};
pub use base::memory::MemoryFiles;
pub use base::progress::{Phase, Progress};
pub use kiln_queries::base::diagnostic::{Location, Severity};
pub use kiln_reader::{Archive, ArchiveError, Axis, OpenError, Pack, Reflection, reflection};
pub use on_demand::{Answer, OnDemand, Request};
pub use project::{Manifest, ManifestShader, ManifestTarget, Project, Selection, ShaderInfo, Which};
pub use session::{Binary, Canceller, Compiled, Session, Settings};
pub use summary::{Dependencies, Difference, Summary, Verification};
pub use toolchain::remote::{RemoteCounts, RemoteSettings};
pub use watch::{Round, Watch};

/// Lets this program serve as its own compiler worker, here and on a remote executor. Call it first thing in `main`.
///
/// It returns at once in an ordinary run. In a process that Shaderkiln started as a worker, it never returns.
pub fn serve_compiler_worker() {
    toolchain::serve_if_helper();
}

/// Signature packing on its own, for tools that have elements and no HLSL.
pub mod packing {
    pub use kiln_queries::stages::signature::{
        Interpolation, PackClass, PackElement, PackError, PackErrorKind, PackMode, Placement, pack,
    };
}
