//! What the compiler is given: a slice, or a snapshot of the original files.

use std::sync::Arc;

use kiln_queries::digest::{Digest, Keyed};
use kiln_queries::lex::Source;

use crate::compiler::{Request, once};
use crate::disk::Disk;
use crate::project::Sweep;
use crate::world::Swept;

pub(crate) const SLICE_NAME: &str = "slice.hlsl";

pub(crate) fn for_slice(sweep: &Sweep, text: &str) -> Request {
    Request { files: vec![(SLICE_NAME.into(), text.into())], main: SLICE_NAME.into(), arguments: sweep.flags() }
}

/// Each file stands under every spelling that found it, decoded. The compiler then reads what Kiln read, even if
/// an include is in another letter case or a file has been saved again since.
pub(crate) fn for_original(swept: &Swept, group: usize, index: u64, disk: &Disk) -> Request {
    let found =
        swept.groups.probes_of(group).into_iter().filter_map(|(path, _)| Some((path, disk.read(path).file()?.clone())));
    let found: Vec<(&str, Arc<Source>)> = found.collect();
    let text = |source: &Arc<Source>| {
        let is_spelled_twice = found.iter().filter(|(_, other)| other.path == source.path).count() > 1;
        // DXC's `#pragma once` goes by spelling, and Kiln's by file.
        let guarded =
            || once::as_guard(&source.text, &format!("KILN_ONCE_{:x}", Digest::of(source.path.as_str()).short()));
        is_spelled_twice.then(guarded).flatten().unwrap_or_else(|| source.text.clone())
    };
    Request {
        files: found.iter().map(|(path, source)| (path.to_string(), text(source).into())).collect(),
        main: swept.sweep.file.clone(),
        arguments: swept.sweep.full_flags(index, str::to_owned),
    }
}

/// Adds the key of a compile: its text, its flags and the compiler. It is the same in every release.
pub(crate) fn keyed(request: Request, identity: Digest) -> Keyed<Request> {
    Keyed::with_digest(Digest::of(&(&request.files, &request.main, &request.arguments, identity)), request)
}
