//! `kiln cache`.

use bytesize::ByteSize;
use kiln_engine::commands::CacheFolder;

use super::Outcome;
use crate::arguments::Cache;
use crate::{Status, render};

pub fn run(request: &Cache) -> Outcome {
    let (place, limit) = match request {
        Cache::Stats(place) => (place, None),
        Cache::Gc { place, max_size } => (place, Some(max_size.as_u64())),
        Cache::Clear(place) => (place, Some(0)),
    };
    let stats = CacheFolder::new(&place.folder, place.cache_dir.as_deref())?.trim(limit)?;
    render::notes(&stats.notes);
    let size = |bytes| ByteSize(bytes).display().si();
    let text = if place.json {
        format!("{:#}\n", serde_json::json!(stats))
    } else {
        format!(
            "{}: {}\n  compiles: {}\n  binaries: {} ({})\n  analyses: {} ({})\n",
            stats.folder,
            size(stats.bytes),
            stats.compiles,
            stats.binaries,
            size(stats.binary_bytes),
            stats.analyses,
            size(stats.analysis_bytes)
        )
    };
    render::print(&text).map(|()| Status::Success)
}
