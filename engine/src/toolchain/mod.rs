//! Running compilers: finding one, telling its builds apart, and keeping its crashes away from ours.
//!
//! An [`Action`] holds all that the compiler may read, so a [`CompileResult`] is a function of the action and the
//! compiler's identity, and may be cached. A [`Fault`] may be the machine's doing, and must not be.
//!
//! Each compiler has a folder with its [`Backend`]. No code outside that folder asks which compiler it has, except
//! `kiln shadermake`, whose flags name the compiler and differ with it.

mod action;
mod backend;
mod compiler;
mod compilers;
mod deadline;
mod dxc;
mod fxc;
mod glslang;
mod guard;
mod identity;
mod installation;
mod jobserver;
mod messages;
pub(crate) mod once;
mod probe;
mod process;
mod program;
pub(crate) mod remote;
mod result;
pub(crate) mod scan;
mod slang;
mod snapshot;
mod step;
pub(crate) mod tool;
mod verbatim;
mod worker;
mod wrapper;

pub(crate) use action::{Action, Link};
pub(crate) use backend::{Backend, Choice, FXC, Modelling, SLANG};
pub(crate) use compiler::{Compiler, Limits};
pub(crate) use compilers::Compilers;
pub(crate) use deadline::{DEFAULT_TIMEOUT, Deadline};
pub(crate) use identity::stamp_of;
use installation::Installation;
pub(crate) use messages::{Message, parse_messages, without_quoted_source};
pub(crate) use probe::ProbeFailure;
pub(crate) use process::scratch_folder;
pub(crate) use result::{CompileResult, Fault, FinishedAction};
pub(crate) use snapshot::climb;
pub(crate) use step::{StepCall, StepRunner};

/// Returns at once, unless Kiln started this process to help it compile.
pub(crate) fn serve_if_helper() {
    serve_if_worker();
    guard::serve_if_guard();
    remote::serve_batch();
}

fn serve_if_worker() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if let [flag, library, name] = arguments.as_slice()
        && flag == worker::protocol::WORKER_FLAG
        && let Some(load) = name.to_str().and_then(backend::by_name).and_then(Backend::loader)
    {
        worker::serve(load, library.into());
    }
}
