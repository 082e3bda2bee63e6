//! The inside of a worker process: it holds the compiler library and runs one job at a time.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::{env, io, thread};

use super::protocol::{self, Reply, WorkerJob};
use super::{Library, Loader};

/// A compiler recurses on the shape of the shader. Pages that it never touches cost nothing.
const STACK_SIZE: usize = 256 << 20;

/// This thread only reads, so it notices the end of stdin, and thus the parent's death, even during a compile.
pub(in crate::toolchain) fn serve(load: Loader, path: PathBuf) -> ! {
    let (sender, jobs) = mpsc::channel();
    let compiling = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        if let Err(reason) = load(&path).and_then(|library| answer(&*library, &jobs).map_err(|error| error.to_string()))
        {
            // If even this cannot be sent, the parent is gone.
            let _ = reply(&Reply::Failed(reason));
        }
        exit_at_once()
    });
    if compiling.is_ok() {
        let mut input = io::stdin().lock();
        while protocol::receive(&mut input, &mut Vec::new()).is_ok_and(|job| sender.send(job).is_ok()) {}
    }
    exit_at_once()
}

fn answer(library: &dyn Library, jobs: &Receiver<WorkerJob>) -> io::Result<()> {
    reply(&Reply::Ready)?;
    for job in jobs {
        if let Some(folder) = &job.folder {
            env::set_current_dir(folder)?;
        }
        let answer = library.compile(&job);
        if job.folder.is_some() {
            // Windows cannot delete a folder that a process stands in.
            env::set_current_dir(env::temp_dir())?;
        }
        reply(&answer)?;
    }
    Ok(())
}

fn reply(reply: &Reply) -> io::Result<()> {
    protocol::send(&mut io::stdout().lock(), reply)
}

/// Ends the process without running the library's destructors, which could hang or crash under a compiling thread.
#[allow(unsafe_code)]
fn exit_at_once() -> ! {
    // SAFETY: every C runtime has `_exit` with this signature, and it has no preconditions.
    unsafe extern "C" {
        safe fn _exit(status: i32) -> !;
    }
    _exit(0)
}
