//! What the compiler is given: a slice, or a snapshot of the original files.

use std::sync::Arc;

use kiln_queries::digest::Digest;
use kiln_queries::lex::Source;

use crate::compiler::Request;
use crate::disk::Disk;
use crate::project::Sweep;
use crate::world::Swept;

pub(crate) const SLICE_NAME: &str = "slice.hlsl";

pub(crate) fn for_slice(sweep: &Sweep, text: &str) -> Request {
    Request { files: vec![(SLICE_NAME.into(), text.into())], main: SLICE_NAME.into(), arguments: sweep.flags() }
}

/// Each file stands under every spelling that found it, decoded. The compiler then reads what Kiln read, even if
/// an include is in another letter case or a file has been saved again since.
pub(crate) fn for_original(swept: &Swept, group: usize, disk: &Disk) -> Request {
    let found =
        swept.groups.probes_of(group).into_iter().filter_map(|(path, _)| Some((path, disk.read(path).file()?.clone())));
    let found: Vec<(&str, Arc<Source>)> = found.collect();
    let text = |source: &Arc<Source>| {
        let is_spelled_twice = found.iter().filter(|(_, other)| other.path == source.path).count() > 1;
        if is_spelled_twice { with_guard(source) } else { source.text.clone() }
    };
    Request {
        files: found.iter().map(|(path, source)| (path.to_string(), text(source).into())).collect(),
        main: swept.sweep.file.clone(),
        arguments: swept.sweep.full_flags(swept.groups.cubes[group].index, str::to_owned),
    }
}

/// DXC's `#pragma once` goes by spelling and Kiln's by file, so the pragma becomes an include guard.
fn with_guard(source: &Source) -> String {
    let is_once = |line: &str| {
        line.trim_start().strip_prefix('#').is_some_and(|rest| rest.split_whitespace().take(2).eq(["pragma", "once"]))
    };
    if !source.text.lines().any(is_once) {
        return source.text.clone();
    }
    let guard = format!("KILN_ONCE_{:x}", Digest::of(source.path.as_str()).short());
    let lines: Vec<String> =
        source.text.lines().map(|line| if is_once(line) { format!("#define {guard}") } else { line.into() }).collect();
    format!("#ifndef {guard}\n#line 1\n{}\n\n#endif\n", lines.join("\n"))
}

/// The key of a compile: its text, its flags and the compiler. It is the same in every release.
pub(crate) fn key(request: &Request, identity: Digest) -> Digest {
    Digest::of(&(&request.files, &request.main, &request.arguments, identity))
}
