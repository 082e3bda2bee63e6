//! What an action runs on a worker: this same program, which compiles a batch as it would at home.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, process};

use kiln_queries::base::digest::{Digest, decode};
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::record;
use crate::compiler::{Compiler, Installation, Request, Settings};
use crate::remote::Answer;

pub(super) const FLAG: &str = "--compile-batch";
pub(super) const BATCH_FILE: &str = "batch";

/// The program that wrote it is the one that reads it, so it needs no version.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub run: [u8; 16],
    pub compiler: String,
    /// What the worker's own compiler must be. An uploaded one needs no check.
    pub identity: Option<Digest>,
    pub timeout: Duration,
    pub jobs: Vec<(Digest, Request)>,
}

/// The names sort as the numbers do, which a command's list of outputs requires.
pub(super) fn answer_file(index: usize) -> String {
    format!("answer-{index:04}")
}

/// Returns at once, unless this process was started to run a batch.
pub(crate) fn serve_batch() {
    if env::args_os().nth(1).is_some_and(|flag| flag == FLAG) {
        let outcome = run().inspect_err(|reason| eprintln!("{reason}"));
        process::exit(if outcome.is_ok() { 0 } else { 2 });
    }
}

/// A job that ends in a fault gets no file.
fn run() -> Result<(), Box<dyn std::error::Error>> {
    let batch: Batch = decode(&fs::read(BATCH_FILE)?).ok_or("the batch is damaged")?;
    let installation = Installation::at(Path::new(&batch.compiler))
        .map_err(|_| format!("there is no compiler at `{}`", batch.compiler))?;
    if let Some(identity) = batch.identity
        && installation.identity(&Cache::in_memory())? != identity.0
    {
        return Err(format!("the worker's `{}` is not the same build as the local compiler", batch.compiler).into());
    }
    let worker: PathBuf = env::current_exe()?;
    let compiler = Compiler::new(installation, Settings { worker: Some(worker), timeout: batch.timeout });
    for (index, (key, request)) in batch.jobs.into_iter().enumerate() {
        let start = Instant::now();
        match compiler.compile(&request) {
            Ok(outcome) => {
                let answer = Answer { key, outcome, milliseconds: start.elapsed().as_millis() as u32 };
                fs::write(answer_file(index), record::write(answer, uuid::Uuid::from_bytes(batch.run))?)?;
            }
            Err(fault) => eprintln!("{fault}"),
        }
    }
    Ok(())
}
