//! `kiln cache`.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::{Args, Subcommand};
use kiln_engine::Error;
use kiln_engine::commands::CacheFolder;

use crate::{Status, render};

#[derive(Subcommand)]
pub enum Request {
    /// Say what the cache holds
    Stats(Place),
    /// Evict what was least recently used, down to a size
    Gc {
        #[command(flatten)]
        place: Place,
        /// Such as 500MB or 2GiB
        #[arg(long, value_name = "SIZE", default_value = "5GB")]
        max_size: ByteSize,
    },
    /// Empty the cache. The outputs stay
    Clear(Place),
}

#[derive(Args)]
pub struct Place {
    /// The folder that holds kiln.toml
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Where the cache is [default: DIR/.kiln]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Print what the cache holds afterwards as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(request: &Request) -> Result<Status, Error> {
    let (place, limit) = match request {
        Request::Stats(place) => (place, None),
        Request::Gc { place, max_size } => (place, Some(max_size.as_u64())),
        Request::Clear(place) => (place, Some(0)),
    };
    let stats = CacheFolder::new(&place.folder, place.cache_dir.as_deref())?.trim(limit)?;
    render::notes(&stats.notes);
    let size = |bytes| ByteSize(bytes).display().si();
    let text = match place.json {
        true => format!("{:#}\n", serde_json::json!(stats)),
        false => format!(
            "{}: {}\n  compiles: {}\n  binaries: {} ({})\n  analyses: {} ({})\n",
            stats.folder,
            size(stats.bytes),
            stats.compiles,
            stats.binaries,
            size(stats.binary_bytes),
            stats.analyses,
            size(stats.analysis_bytes)
        ),
    };
    render::print(&text).map(|()| Status::Success)
}
