//! Worker processes as their parent sees them: started on demand, reused, and replaced after any fault.

use std::io::{self, BufReader, PipeReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;
use std::{env, thread};

use parking_lot::Mutex;

use super::protocol::{self, Reply, WORKER_FLAG, WorkerJob};
use crate::toolchain::guard::one_spawn_at_a_time;
use crate::toolchain::{CompileResult, Deadline, Fault};

pub(crate) struct Pool {
    program: PathBuf,
    library: PathBuf,
    /// The name of the library's backend.
    backend: &'static str,
    idle: Mutex<Vec<Worker>>,
}

pub(crate) struct Worker {
    process: Child,
    /// Its standard input. It is closed before the process is waited for.
    input: Option<Box<dyn Write + Send>>,
    events: Receiver<Event>,
    jobs_done: u32,
}

/// A reply, or with `None` the end of the worker's output.
struct Event {
    reply: Option<Reply>,
    printed: String,
}

/// Separate from the limit on a compile, which may be shorter than loading the library from a cold disk.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How long to wait for a killed worker's last words.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_secs(1);
/// Bounds whatever the compiler leaks. A guess: a restart costs about as much as one compile.
const JOBS_PER_WORKER: u32 = 1000;

/// DXC makes and frees many small objects. A larger thread cache saves about 2% of its instructions, and a heap on
/// huge pages that is not given back saves about half of its time in the kernel.
const GLIBC_TUNABLES: &str = "glibc.malloc.tcache_count=4096:glibc.malloc.hugetlb=1:glibc.malloc.top_pad=33554432:\
                              glibc.malloc.trim_threshold=268435456:glibc.malloc.mmap_threshold=33554432";

impl Pool {
    pub fn new(program: PathBuf, library: PathBuf, backend: &'static str) -> Pool {
        Pool { program, library, backend, idle: Mutex::default() }
    }

    pub fn take(&self) -> Result<Worker, Fault> {
        loop {
            let Some(mut worker) = self.idle.lock().pop() else { return Worker::start(self) };
            // One that was killed while idle must not cost a job.
            if matches!(worker.process.try_wait(), Ok(None)) {
                return Ok(worker);
            }
        }
    }

    pub fn compile(&self, mut worker: Worker, job: &WorkerJob, deadline: &Deadline) -> Result<CompileResult, Fault> {
        let result = worker.compile(job, deadline)?;
        if worker.jobs_done < JOBS_PER_WORKER {
            self.idle.lock().push(worker);
        }
        Ok(result)
    }
}

impl Worker {
    fn start(pool: &Pool) -> Result<Worker, Fault> {
        let mut worker = Worker::spawn(pool).map_err(|error| Fault::of_program(&pool.program, &error))?;
        let (reason, printed) = match worker.next_reply(&Deadline::new(START_TIMEOUT)) {
            Ok((Reply::Ready, _)) => return Ok(worker),
            Ok((Reply::Failed(reason), printed)) | Err(Fault::Crashed { how: reason, printed }) => (reason, printed),
            Err(Fault::TimedOut { printed, .. }) | Ok((_, printed)) => ("the worker did not answer".into(), printed),
            Err(fault) => return Err(fault),
        };
        Err(Fault::CouldNotStart { reason: format!("cannot load {}: {reason}", pool.library.display()), printed })
    }

    fn spawn(pool: &Pool) -> io::Result<Worker> {
        let (process, input, output) = one_spawn_at_a_time(|| -> io::Result<_> {
            let (output, writer) = io::pipe()?;
            let (input, reader) = input_channel()?;
            let mut command = Command::new(&pool.program);
            command.arg(WORKER_FLAG).arg(&pool.library).arg(pool.backend);
            command.stdin(reader).stdout(writer.try_clone()?).stderr(writer);
            if cfg!(target_os = "linux") && env::var_os("GLIBC_TUNABLES").is_none() {
                command.env("GLIBC_TUNABLES", GLIBC_TUNABLES);
            }
            Ok((command.spawn()?, input, output))
        })?;
        let (sender, events) = mpsc::channel();
        let worker = Worker { process, input: Some(input), events, jobs_done: 0 };
        // A pipe has no portable read with a time limit; a channel has.
        thread::Builder::new().name("compiler output".into()).spawn(move || forward(output, &sender))?;
        Ok(worker)
    }

    fn compile(&mut self, job: &WorkerJob, deadline: &Deadline) -> Result<CompileResult, Fault> {
        if let Some(input) = &mut self.input {
            // This fails only if the worker has died, and the end of its output tells that better.
            let _ = protocol::send(input, job);
        }
        self.jobs_done += 1;
        // Printed text stays out of a result: C's buffering could have carried it over from an earlier job.
        match self.next_reply(deadline)? {
            (Reply::Accepted { binary, messages, pdb }, printed) => {
                CompileResult::accepted(binary, messages, pdb).map_err(|fault| with_printed(fault, &printed))
            }
            (Reply::Refused { status, messages }, printed) => {
                CompileResult::refused(messages, format_args!("error code {status:#010x}"))
                    .map_err(|fault| with_printed(fault, &printed))
            }
            (Reply::Failed(how), printed) => Err(Fault::Crashed { how, printed }),
            (Reply::Ready, printed) => Err(Fault::NoOutput { printed }),
        }
    }

    fn next_reply(&mut self, deadline: &Deadline) -> Result<(Reply, String), Fault> {
        let event = deadline.wait(|longest_pause| match self.events.recv_timeout(longest_pause) {
            Err(RecvTimeoutError::Timeout) => None,
            event => Some(event),
        });
        match event.unwrap_or(Err(RecvTimeoutError::Timeout)) {
            Ok(Event { reply: Some(reply), printed }) => Ok((reply, printed)),
            Ok(Event { reply: None, printed }) => Err(Fault::Crashed { how: self.stop(), printed }),
            Err(RecvTimeoutError::Disconnected) => Err(Fault::Crashed { how: self.stop(), printed: String::new() }),
            Err(RecvTimeoutError::Timeout) => {
                self.stop();
                let printed = self.events.recv_timeout(LAST_WORDS_TIMEOUT).map(|event| event.printed);
                Err(Fault::TimedOut { after: deadline.timeout, printed: printed.unwrap_or_default() })
            }
        }
    }

    /// Ends the process if it still runs, and tells how it ended.
    fn stop(&mut self) -> String {
        // Should the kill fail, the end of its input ends a worker too.
        self.input = None;
        let _ = self.process.kill();
        self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A socket, since a write to the pipe of a dead worker raises `SIGPIPE`, which ends a C program that holds Kiln.
#[cfg(unix)]
fn input_channel() -> io::Result<(Box<dyn Write + Send>, Stdio)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    Ok((Box::new(ours), std::os::fd::OwnedFd::from(theirs).into()))
}

#[cfg(not(unix))]
fn input_channel() -> io::Result<(Box<dyn Write + Send>, Stdio)> {
    let (theirs, ours) = io::pipe()?;
    Ok((Box::new(ours), theirs.into()))
}

fn with_printed(mut fault: Fault, more: &str) -> Fault {
    if let Fault::Crashed { printed, .. } | Fault::NoOutput { printed } = &mut fault {
        printed.push_str(more);
    }
    fault
}

fn forward(output: PipeReader, events: &Sender<Event>) {
    let mut output = BufReader::new(output);
    loop {
        let mut printed = Vec::new();
        let reply = protocol::receive(&mut output, &mut printed).ok();
        let is_last = reply.is_none();
        if events.send(Event { reply, printed: String::from_utf8_lossy(&printed).into_owned() }).is_err() || is_last {
            return;
        }
    }
}
