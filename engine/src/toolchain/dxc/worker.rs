//! The inside of a worker process: it holds the compiler library and runs one job at a time.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::{env, io, thread};

use kiln_queries::base::options::table;

use super::ffi::{self, Dxc, Input, Operation};
use super::library_call::LibraryCall;
use super::protocol::{self, Reply, WORKER_FLAG, WorkerJob};

/// DXC recurses on the shape of the shader. Pages that it never touches cost nothing.
const STACK_SIZE: usize = 256 << 20;

/// Returns at once, unless this process was started as a worker.
pub(crate) fn serve_if_worker() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|flag| flag == WORKER_FLAG)
        && let Some(library) = arguments.next()
    {
        serve(library.into());
    }
}

/// This thread only reads, so it notices the end of stdin, and thus the parent's death, even during a compile.
pub(super) fn serve(library: PathBuf) -> ! {
    let (sender, jobs) = mpsc::channel();
    let compiling = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        if let Err(reason) = Dxc::load(&library).and_then(|dxc| answer(&dxc, &jobs).map_err(|error| error.to_string()))
        {
            // If even this cannot be sent, the parent is gone.
            let _ = reply(&Reply::Failed(reason));
        }
        ffi::exit_at_once()
    });
    if compiling.is_ok() {
        let mut input = io::stdin().lock();
        while protocol::receive(&mut input, &mut Vec::new()).is_ok_and(|job| sender.send(job).is_ok()) {}
    }
    ffi::exit_at_once()
}

fn answer(dxc: &Dxc, jobs: &Receiver<WorkerJob>) -> io::Result<()> {
    reply(&Reply::Ready)?;
    for job in jobs {
        if let Some(folder) = &job.folder {
            env::set_current_dir(folder)?;
        }
        let answer = compile(dxc, &job);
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

fn compile(dxc: &Dxc, job: &WorkerJob) -> Reply {
    let call = match LibraryCall::new(&table::split(&job.flags)) {
        Ok(call) => call,
        Err(message) => return Reply::Refused { status: 1, messages: message.to_owned() },
    };
    let input = Input {
        name: &job.name,
        source: job.source.as_bytes(),
        arguments: &call.arguments,
        reads_files: job.folder.is_some(),
    };
    let operation = Operation::Compile { entry: &call.entry, profile: &call.profile, wants_debug: call.wants_debug };
    match dxc.run(&input, &operation) {
        Ok(output) => {
            let messages = format!("{}{}", call.warning, output.messages.replace("\r\n", "\n"));
            if output.status < 0 {
                Reply::Refused { status: output.status, messages }
            } else {
                Reply::Accepted { binary: output.object, messages, debug: output.debug }
            }
        }
        Err(reason) => Reply::Failed(reason),
    }
}
