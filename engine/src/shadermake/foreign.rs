//! Compiles with FXC or Slang. Kiln does not model their dialects, so they get the original source.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use kiln_queries::base::diagnostic::{Finding, Lint};
use kiln_queries::base::digest::Digest;

use super::config::Config;
use super::options::Options;
use super::permutation::Permutation;
use super::{command, includes};
use crate::build::{Artifact, Compiles};
use crate::compiler::Installation;
use crate::compiler::verbatim::{self, Places};
use crate::disk::Disk;
use crate::error::Result;
use crate::gather::Gatherer;
use crate::{Diagnostic, Session};

/// The beginnings of the names of the libraries that do these compilers' work.
const LIBRARIES: [&str; 2] = ["slang", "d3dcompiler"];

/// For each permutation, its artifact if it compiled.
pub(super) fn compile(
    session: &mut Session,
    options: &Options,
    config: &Config,
    (program, timeout): (&Path, Duration),
    gatherer: &mut Gatherer,
) -> Result<Vec<Option<Artifact>>> {
    let store = &*session.store;
    let identity = Digest(Installation::at(program)?.with_libraries(&LIBRARIES).identity(&store.cache)?);
    let compiles = Compiles::new(store, &session.cache_folder).forced(options.has("force"));
    let (count, has_stopped) = (AtomicU64::new(0), AtomicBool::new(false));
    let results = session.workers.map(&config.permutations, |_, permutation| {
        let key_on = |disk: &Disk| Some(Digest::of(&(identity, inputs(options, config, permutation, disk)?)));
        let key = key_on(&store.disk);
        if let Some(compiled) = key.and_then(|key| compiles.cached(key)) {
            return Some((compiles.artifact(&compiled), String::new()));
        }
        if has_stopped.load(Ordering::Relaxed) {
            return None;
        }
        count.fetch_add(1, Ordering::Relaxed);
        let start = Instant::now();
        match verbatim::compile(program, |places| command::foreign(options, config, permutation, places), timeout) {
            Ok(outcome) => {
                let (artifact, messages) = (Artifact::of(&outcome), outcome.messages.clone());
                // The compiler reads the files themselves, and one may have been saved meanwhile.
                if let Some(key) = key.filter(|_| Disk::new(&config.root).is_ok_and(|disk| key_on(&disk) == key)) {
                    compiles.keep(key, outcome, start.elapsed().as_millis() as u32);
                }
                Some((artifact, messages))
            }
            Err(messages) => {
                has_stopped.fetch_or(!options.has("continue"), Ordering::Relaxed);
                Some((None, messages))
            }
        }
    })?;
    gatherer.summary.permutations = results.len() as u64;
    gatherer.summary.compiled = count.into_inner();
    let mut artifacts = Vec::new();
    for (permutation, result) in config.permutations.iter().zip(results) {
        if let Some((artifact, messages)) = &result {
            gatherer.summary.failed += u64::from(artifact.is_none());
            gatherer.summary.diagnostics.extend(report(permutation, artifact.is_some(), messages));
        }
        artifacts.push(result.and_then(|(artifact, _)| artifact));
    }
    Ok(artifacts)
}

/// The command line and every file that it could read. None if those cannot be known.
fn inputs(options: &Options, config: &Config, permutation: &Permutation, disk: &Disk) -> Option<Digest> {
    let words = command::foreign(options, config, permutation, &Places::default());
    let named_folder = |(index, word): (usize, &String)| match word.strip_prefix("-I").or(word.strip_prefix("/I"))? {
        "" => words.get(index + 1).cloned(),
        joined => Some(joined.to_owned()),
    };
    let folders = words.iter().enumerate().filter_map(named_folder).chain([".".into()]);
    let folders = folders.filter_map(|folder| std::path::absolute(folder).ok()).collect();
    let sources = includes::closure(&permutation.source, folders, options.has("slang"), disk)?;
    // A raw option may name a file, such as a root signature or more options.
    let raw_flags = options.raw_flags.iter().chain(&permutation.raw_flags);
    let content = |word: &String| {
        let path = Path::new(word.trim_start_matches('@'));
        path.is_file().then(|| std::fs::read(path).ok())?.map(|bytes| Digest::of_bytes(&bytes))
    };
    Some(Digest::of(&(&words, sources, raw_flags.map(content).collect::<Vec<_>>())))
}

fn report(permutation: &Permutation, is_built: bool, messages: &str) -> Option<Diagnostic> {
    // FXC announces each file that it saves.
    let lines: Vec<&str> =
        messages.lines().filter(|line| !line.is_empty() && !line.starts_with("compilation ")).collect();
    if is_built && lines.is_empty() {
        return None;
    }
    let lint = if is_built { Lint::CompilerWarning } else { Lint::CompilerError };
    let Permutation { source, entry, .. } = permutation;
    let message = format!("{source} {{{entry}}} {{{}}}\n{}", permutation.key(), lines.join("\n"));
    Some(Diagnostic::new(&Finding::new(lint, message), str::to_owned))
}
