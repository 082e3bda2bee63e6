//! What the compiler is given: a slice, or a snapshot of the original files.

use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::lex::{Source, SwallowedCode};
use kiln_queries::syntax::preprocess::{Dialect, Lookup, Unit, join_path};

use super::{ShaderBuild, Task, mounts};
use crate::base::sources::Sources;
use crate::toolchain::{Action, Link, once};

const SLICE_NAME: &str = "slice.hlsl";

pub(super) fn for_slice(build: &ShaderBuild, text: &str) -> Action {
    let (shader, backend) = (build.shader(), build.compiler.backend);
    Action {
        files: vec![(SLICE_NAME.into(), text.into())],
        main: SLICE_NAME.into(),
        arguments: [backend.compiled_flags(shader.flags()), backend.slice_flags(&shader.line.options)].concat(),
        ..Action::default()
    }
}

/// Each file stands under every spelling that found it, decoded. The compiler then reads what Kiln read, even if
/// an include is in another letter case or a file has been saved again since.
///
/// Without a `unit` from the preprocessor, the files are those that a scan found for the task's group.
pub(super) fn for_original(task: &Task, unit: Option<&Unit>, sources: &Sources) -> Action {
    let (build, shader) = (task.build, task.build.shader());
    let has_mounts = !shader.mounts.is_empty();
    let mut paths: Vec<&str> = match unit {
        Some(unit) => unit.probes.iter().map(|(path, _)| path.as_str()).collect(),
        None => build.analyzed.groups.probes_of(task.group).into_iter().map(|(path, _)| path).collect(),
    };
    paths.sort_unstable();
    let links = links(&paths, sources);
    match unit {
        Some(unit) => paths.retain(|path| !unit.passed_over.iter().any(|passed| passed.as_str() == *path)),
        None => paths.retain(|path| !matches!(sources.read(path), Lookup::Unreadable(_))),
    }

    let dialect = build.analyzed.job.dialect;
    // To Kiln's `#pragma once`, paths with one identity are one file. The compiler would tell their copies apart.
    let once_identity = |path: &str, source: &Source| match (dialect, unit) {
        (Dialect::Dxc, Some(_)) if !has_mounts => path.to_ascii_lowercase(),
        _ => source.path.to_string(),
    };
    let identities: Vec<String> =
        paths.iter().filter_map(|path| Some(once_identity(path, sources.read(path).file()?))).collect();
    // The preprocessor has refused swallowed code, unless the compiler may take other branches than it did.
    let may_swallow_code = dialect == Dialect::Foreign || unit.is_none_or(|unit| unit.is_guessed);
    let text = |path: &str| match sources.read(path) {
        Lookup::Missing => None,
        // It exists for `__has_include`, and is an error only if it is entered.
        Lookup::Unreadable(_) => Some("#error Kiln cannot read this file\n".to_owned()),
        Lookup::Found(source) | Lookup::OtherCase(source, _)
            if may_swallow_code && let Some(line) = source.line_that_swallows_code(dialect == Dialect::Fxc) =>
        {
            Some(format!("{}#error {}; {}\n", "\n".repeat(line), SwallowedCode::MESSAGE, SwallowedCode::HELP))
        }
        // FXC has no `#pragma once`.
        Lookup::Found(source) | Lookup::OtherCase(source, _) if dialect == Dialect::Fxc => {
            Some(source.with_lone_returns())
        }
        Lookup::Found(source) | Lookup::OtherCase(source, _) => {
            let identity = once_identity(path, &source);
            let is_spelled_twice = identities.iter().filter(|other| **other == identity).count() > 1;
            let guard = format!("KILN_ONCE_{:x}", Digest::of(&identity).short());
            let may_be_copied = has_mounts && path != build.analyzed.job.file;
            let guarded = if is_spelled_twice || may_be_copied { once::as_guard(&source.text, &guard) } else { None };
            Some(guarded.unwrap_or_else(|| source.text.clone()))
        }
    };
    let mut action = Action {
        files: paths.iter().filter_map(|&path| Some((path.to_owned(), text(path)?.into()))).collect(),
        main: build.analyzed.job.file.clone(),
        arguments: build.compiler.backend.compiled_flags(shader.full_flags(task.index, str::to_owned)),
        inputs: build.input_files.clone(),
        links,
    };
    if has_mounts {
        mounts::apply(&mut action, &shader.mounts, &paths);
    }
    action
}

/// The links that make these paths lead where they do on the disk. There are none unless plain folders would lead
/// elsewhere, which takes a `..` after a link.
fn links(paths: &[&str], sources: &Sources) -> Vec<Link> {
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
            let Some(real) = sources.real_folder(&path) else { break };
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
