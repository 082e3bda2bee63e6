//! What a worker and its parent say to each other.
//!
//! Jobs go to the worker's stdin. Replies share its stdout with whatever the compiler prints, so each frame follows a
//! marker. The compiling thread writes the replies too, so nothing is printed in the middle of one.

use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const WORKER_FLAG: &str = "--compiler-worker";

/// Not valid UTF-8, so no echo of a shader can contain it.
const MARKER: &[u8] = b"\xFF\xFEkiln frame 1\xFF\n";

/// Printed text beyond this many bytes is dropped.
const PRINTED_LIMIT: usize = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct WorkerJob {
    /// The snapshot to work in. Without one the compiler may read no files.
    pub folder: Option<OsString>,
    pub name: String,
    pub source: String,
    pub flags: Vec<String>,
    /// Paths and texts, for a library that takes its includes from memory.
    pub includes: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply {
    /// The library has loaded.
    Ready,
    Accepted {
        binary: Vec<u8>,
        messages: String,
        pdb: Option<(String, Vec<u8>)>,
    },
    Refused {
        status: i32,
        messages: String,
    },
    /// The library would not load, or gave no result.
    Failed(String),
}

pub(crate) fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(message).map_err(io::Error::other)?;
    output.write_all(&[MARKER, &(body.len() as u64).to_le_bytes(), &body].concat())?;
    output.flush()
}

/// Reads the next frame, and adds what came before it to `printed`.
pub(crate) fn receive<T: DeserializeOwned>(input: &mut impl BufRead, printed: &mut Vec<u8>) -> io::Result<T> {
    loop {
        printed.truncate(PRINTED_LIMIT);
        if input.read_until(b'\n', printed)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if printed.ends_with(MARKER) {
            printed.truncate(printed.len() - MARKER.len());
            break;
        }
    }
    let mut length = [0; 8];
    input.read_exact(&mut length)?;
    let mut body = Vec::new();
    input.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
