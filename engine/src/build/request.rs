//! What the compiler is given: a slice, or a snapshot of the original files.

use std::sync::Arc;

use indexmap::IndexSet;
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::{Lookup, Unit, join_path};
use kiln_queries::syntax::slice::warnings;

use super::Target;
use crate::compiler::{Link, Request, once};
use crate::disk::Disk;
use crate::project::Sweep;

pub(crate) const SLICE_NAME: &str = "slice.hlsl";

pub(crate) fn for_slice(sweep: &Sweep, text: &str) -> Request {
    Request {
        files: vec![(SLICE_NAME.into(), text.into())],
        main: SLICE_NAME.into(),
        arguments: [sweep.flags(), warnings::exemptions(&sweep.line.options)].concat(),
        ..Request::default()
    }
}

/// Each file stands under every spelling that found it, decoded. The compiler then reads what Kiln read, even if
/// an include is in another letter case or a file has been saved again since.
pub(super) fn for_original(target: &Target, index: u64, unit: &Unit, disk: &Disk) -> Request {
    let mut paths: Vec<&str> = unit.probes.iter().map(|(path, _)| path.as_str()).collect();
    paths.sort_unstable();
    let links = links(&paths, disk);
    paths.retain(|path| !unit.passed_over.iter().any(|passed| passed.as_str() == *path));

    let sources: Vec<Arc<Source>> = paths.iter().filter_map(|path| disk.read(path).file().cloned()).collect();
    let text = |path: &str| match disk.read(path) {
        Lookup::Missing => None,
        // It exists for `__has_include`, and is an error only if it is entered.
        Lookup::Unreadable(_) => Some("#error Kiln cannot read this file\n".to_owned()),
        Lookup::Found(source) | Lookup::OtherCase(source, _) => {
            let is_spelled_twice = sources.iter().filter(|other| other.path == source.path).count() > 1;
            // DXC's `#pragma once` goes by spelling, and Kiln's by file.
            let guard = format!("KILN_ONCE_{:x}", Digest::of(source.path.as_str()).short());
            let guarded = if is_spelled_twice { once::as_guard(&source.text, &guard) } else { None };
            Some(guarded.unwrap_or_else(|| source.text.clone()))
        }
    };
    let sweep = target.swept.sweep;
    Request {
        files: paths.iter().filter_map(|&path| Some((path.to_owned(), text(path)?.into()))).collect(),
        main: sweep.file.clone(),
        arguments: sweep.full_flags(index, str::to_owned),
        inputs: target.input_files.clone(),
        links,
    }
}

/// The links that make these paths lead where they do on the disk. There are none unless plain folders would lead
/// elsewhere, which takes a `..` after a link.
fn links(paths: &[&str], disk: &Disk) -> Vec<Link> {
    let climbs = |path: &&str| path.trim_start_matches("../").contains("../");
    if !cfg!(unix) || !paths.iter().any(climbs) {
        return Vec::new();
    }
    let folders: IndexSet<&str> = paths.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    let (mut links, mut leaves_a_link) = (IndexSet::new(), false);
    for folder in folders.into_iter().filter(|folder| !folder.starts_with('/')) {
        let (mut current, mut is_in_link) = (String::new(), false);
        for part in folder.split('/') {
            let path = join_path(&current, part);
            let Some(real) = disk.real_folder(&path) else { break };
            if part == ".." {
                leaves_a_link |= is_in_link;
            } else if real != path {
                is_in_link |= !real.eq_ignore_ascii_case(&path);
                links.insert(Link { path, target: real.clone() });
            }
            current = real;
        }
    }
    if leaves_a_link { links.into_iter().collect() } else { Vec::new() }
}

/// Adds the key of a compile: its text, its flags and the compiler. It is the same in every release.
pub(crate) fn keyed(request: Request, identity: Digest) -> Keyed<Request> {
    let Request { files, main, arguments, inputs, links } = &request;
    let mut key = Digest::of(&(files, main, arguments, identity));
    if !inputs.is_empty() || !links.is_empty() {
        key = Digest::of(&(key, inputs, links));
    }
    Keyed::with_digest(key, request)
}

/// The key of the same slice under plain `-WX`, as release 0.1.0 compiled it. A binary stored there drew no warning.
pub(super) fn strict_key(request: &Request, target: &Target) -> Option<Digest> {
    let arguments = target.swept.sweep.flags();
    let is_exempt = request.main == SLICE_NAME && request.arguments != arguments;
    is_exempt.then(|| keyed(Request { arguments, ..request.clone() }, target.toolchain.identity).digest)
}
