//! `--trace`: the engine's spans as a Chrome trace.

use std::fs::File;

use kiln_engine::Error;
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::arguments::Run;

/// The file is complete when the guard is dropped.
pub fn start(run: &Run) -> Result<Option<FlushGuard>, Error> {
    let Some(path) = &run.trace else { return Ok(None) };
    let file = File::create(path).map_err(|source| Error::Io { action: "write", path: path.clone(), source })?;
    let (layer, guard) = ChromeLayerBuilder::new().writer(file).include_args(true).include_locations(false).build();
    // Salsa has spans too, for every query of every permutation.
    let ours = Targets::new().with_target("kiln_engine", LevelFilter::INFO);
    let subscriber = tracing_subscriber::registry().with(layer).with(ours);
    subscriber.try_init().map_err(|error| Error::Usage(format!("cannot trace: {error}")))?;
    Ok(Some(guard))
}
