//! What an action runs on a remote worker: this same program, which compiles a batch as it would locally.

use std::time::Duration;
use std::{env, fs, process};

use kiln_queries::base::digest::{Digest, Keyed, decode};
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::record;
use crate::toolchain::{Action, Choice, Compilers, Limits, backend};

pub(super) const FLAG: &str = "--compile-batch";
pub(super) const BATCH_FILE: &str = "batch";

/// The program that wrote it is the one that reads it, so it needs no version.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub run: [u8; 16],
    pub backend: String,
    pub compiler: String,
    /// What the worker's own compiler must be. An uploaded one needs no check, unless it is a wrapper.
    pub identity: Option<Digest>,
    pub timeout: Duration,
    pub compiles: Vec<Keyed<Action>>,
}

/// The names sort as the numbers do, which a command's list of outputs requires.
pub(super) fn result_file(index: usize) -> String {
    format!("answer-{index:04}")
}

/// Returns at once, unless this process was started to run a batch.
pub(crate) fn serve_batch() {
    if env::args_os().nth(1).is_some_and(|flag| flag == FLAG) {
        let outcome = run().inspect_err(|reason| eprintln!("{reason}"));
        process::exit(if outcome.is_ok() { 0 } else { 2 });
    }
}

/// A compile that ends in a fault gets no file.
fn run() -> Result<(), Box<dyn std::error::Error>> {
    let batch: Batch = decode(&fs::read(BATCH_FILE)?).ok_or("the batch is damaged")?;
    let backend = backend::by_name(&batch.backend).ok_or("the batch names no known compiler")?;
    let limits = Limits { worker: Some(env::current_exe()?), timeout: batch.timeout, ..Limits::default() };
    let choice = Choice::fixed(batch.compiler.clone().into(), Some(backend));
    let compiler = Compilers::new(None, limits)
        .find(&choice, &Cache::in_memory())
        .map_err(|_| format!("there is no compiler at `{}`", batch.compiler))?;
    if batch.identity.is_some_and(|identity| identity != compiler.identity) {
        return Err(format!("the worker's `{}` is not the same build as the local compiler", batch.compiler).into());
    }
    for (index, action) in batch.compiles.iter().enumerate() {
        match compiler.run(action) {
            Ok(finished) => fs::write(result_file(index), record::write(finished, uuid::Uuid::from_bytes(batch.run))?)?,
            Err(fault) => eprintln!("{fault}"),
        }
    }
    Ok(())
}
