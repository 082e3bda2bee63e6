//! Shares the machine through a GNU make jobserver: one compile is free, and each further one needs a token.
//!
//! Adopting an inherited descriptor takes `unsafe`, so the pipe is opened anew by its name under `/dev/fd`.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

pub(crate) struct Tokens {
    reader: File,
    writer: File,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_implicit_taken: bool,
    /// Never more than there are threads waiting.
    arrived: Vec<u8>,
    waiting: usize,
    is_reading: bool,
}

/// Leave to run one compile, until it is dropped.
pub(crate) struct Token<'a> {
    tokens: &'a Tokens,
    /// None for the implicit token, which every process has.
    byte: Option<u8>,
}

/// Make closes the descriptors for a rule that it does not trust, and their numbers may then be any file's.
#[cfg(unix)]
fn open_pipe(path: &str, reads: bool, writes: bool) -> Option<File> {
    use std::os::unix::fs::FileTypeExt;
    std::fs::metadata(path)
        .ok()?
        .file_type()
        .is_fifo()
        .then(|| File::options().read(reads).write(writes).open(path).ok())?
}

#[cfg(not(unix))]
fn open_pipe(_path: &str, _reads: bool, _writes: bool) -> Option<File> {
    None
}

impl Tokens {
    /// None if the flags name no jobserver that can be reached.
    pub fn connect(make_flags: &str) -> Option<Arc<Self>> {
        let named = make_flags
            .rsplit(' ')
            .find_map(|word| word.strip_prefix("--jobserver-auth=").or(word.strip_prefix("--jobserver-fds=")))?;
        let (reader, writer) = match (named.strip_prefix("fifo:"), named.split_once(',')) {
            (Some(path), _) => (open_pipe(path, true, true)?, open_pipe(path, true, true)?),
            (_, ends) => (
                open_pipe(&format!("/dev/fd/{}", ends?.0), true, false)?,
                open_pipe(&format!("/dev/fd/{}", ends?.1), false, true)?,
            ),
        };
        Some(Self { reader, writer, state: Mutex::default(), changed: Condvar::new() }.into())
    }

    /// A thread that waits must be woken by a token or by the end of the free compile, whichever comes first. So
    /// none reads from the jobserver itself.
    pub fn acquire(self: &Arc<Self>) -> Token<'_> {
        let mut state = self.state.lock();
        state.waiting += 1;
        let byte = loop {
            if !std::mem::replace(&mut state.is_implicit_taken, true) {
                break None;
            }
            if let Some(byte) = state.arrived.pop() {
                break Some(byte);
            }
            if !std::mem::replace(&mut state.is_reading, true) {
                let tokens = self.clone();
                // If no thread starts, compiles take turns.
                drop(std::thread::Builder::new().spawn(move || tokens.read_one()));
            }
            self.changed.wait(&mut state);
        };
        state.waiting -= 1;
        self.return_spares(&mut state);
        Token { tokens: self, byte }
    }

    fn read_one(&self) {
        let mut byte = [0];
        while let Err(error) = (&self.reader).read_exact(&mut byte) {
            if error.kind() != ErrorKind::WouldBlock {
                // `is_reading` stays set, so that nobody asks again.
                return;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let mut state = self.state.lock();
        state.arrived.extend(byte);
        state.is_reading = false;
        self.return_spares(&mut state);
        self.changed.notify_all();
    }

    fn return_spares(&self, state: &mut State) {
        let needed = state.waiting.min(state.arrived.len());
        state.arrived.drain(needed..).for_each(|byte| self.give_back(byte));
    }

    fn give_back(&self, byte: u8) {
        // It fails only if the jobserver is gone, and then nobody needs the token.
        let _ = (&self.writer).write_all(&[byte]);
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        match self.byte {
            Some(byte) => self.tokens.give_back(byte),
            None => {
                self.tokens.state.lock().is_implicit_taken = false;
                self.tokens.changed.notify_all();
            }
        }
    }
}
