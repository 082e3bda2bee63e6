//! The actions for a list of compiles: how they are batched, and the files that each action gets.

use std::collections::BTreeMap;
use std::path::Path;

use kiln_queries::base::digest::{Digest, Keyed, encode};
use kiln_storage::Cache;

use super::cas::Blob;
use super::connection::{Attempt, Problem};
use super::runner::{BATCH_FILE, Batch, FLAG, result_file};
use super::{Run, api};
use crate::toolchain::{Action, Compiler};

/// A folder named `lib` suits a program that looks beside itself, and one that looks in `../lib`. It is not at the
/// top, since some workers make the inputs their root and mount the system's `/lib` there.
const TOOL_FOLDER: [&str; 2] = ["kiln-tools", "lib"];
const RUNNER: &str = if cfg!(windows) { "kiln-runner.exe" } else { "kiln-runner" };

/// An action costs up to a fifth of a second besides its compiles, so each gets about a second of them.
const BATCH_MICROSECONDS: usize = 1_000_000;
/// A compile's time, fitted to FSR2's slices.
const MICROSECONDS_PER_COMPILE: usize = 15_000;
const MICROSECONDS_PER_BYTE: usize = 2;

pub(super) fn batches<'a>(compiles: &[&'a Keyed<Action>]) -> Vec<Vec<&'a Keyed<Action>>> {
    let (mut batches, mut filled) = (Vec::<Vec<_>>::new(), 0);
    for &compile in compiles {
        let bytes: usize = compile.files.iter().map(|(_, text)| text.len()).sum();
        let cost = MICROSECONDS_PER_COMPILE + bytes * MICROSECONDS_PER_BYTE;
        filled += cost;
        match batches.last_mut() {
            Some(batch) if filled <= BATCH_MICROSECONDS => batch.push(compile),
            _ => {
                batches.push(vec![compile]);
                filled = cost;
            }
        }
    }
    batches
}

/// The runner and, unless the workers have it, the compiler.
pub(super) struct ToolFolder {
    pub blobs: Vec<Blob>,
    digest: api::Digest,
    backend: &'static str,
    compiler: String,
    identity: Option<Digest>,
}

impl ToolFolder {
    pub fn read(compiler: &Compiler, run: &Run) -> Attempt<Self> {
        let read = |path: &Path| {
            let refusal = |error| Problem::other(format!("cannot be sent `{}`: {error}", path.display()));
            std::fs::read(path).map(Blob::new).map_err(refusal)
        };
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let installation = compiler.installation().ok_or_else(|| Problem::other("has no compiler to run"))?;
        if let Some(part) = installation.local_part {
            return Err(Problem::other(format!("cannot use {part}")));
        }
        let runner =
            run.options.runner.as_ref().ok_or_else(|| Problem::other("needs `Settings::worker` to compile"))?;
        let mut files = BTreeMap::from([(RUNNER.to_owned(), read(runner)?)]);
        let (path, identity) = match &run.plan.compiler {
            Some(path) => (path.clone(), Some(compiler.identity)),
            None => {
                let main =
                    installation.executable.as_deref().or(installation.library.as_deref()).unwrap_or(Path::new(""));
                files.insert(name_of(main), read(main)?);
                for path in installation.files.iter().skip(1) {
                    let blob = read(path)?;
                    for name in loader_names(&name_of(path)) {
                        files.entry(name.into()).or_insert_with(|| blob.clone());
                    }
                }
                if installation.identity(&Cache::in_memory()).ok() != Some(compiler.identity) {
                    return Err(Problem::other("was not sent the compiler, which changed during the build"));
                }
                // On a worker, a wrapper may start another compiler than it does here.
                (tool_path(&name_of(main)), installation.is_wrapper.then_some(compiler.identity))
            }
        };
        let nodes = files.iter().map(|(name, blob)| file_node(name, blob, true));
        let folder = Blob::of(&api::Directory { files: nodes.collect(), ..Default::default() });
        let outer = Blob::of(&api::Directory {
            directories: vec![folder_node(TOOL_FOLDER[1], &folder.digest)],
            ..Default::default()
        });
        Ok(Self {
            digest: outer.digest.clone(),
            blobs: files.into_values().chain([folder, outer]).collect(),
            backend: compiler.backend.name(),
            compiler: path,
            identity,
        })
    }

    /// The action's digest, and what it needs besides the tools.
    pub fn action(
        &self,
        compiles: &[&Keyed<Action>],
        run: &Run,
        knows_output_paths: bool,
    ) -> Attempt<(api::Digest, Vec<Blob>)> {
        let batch = encode(&Batch {
            run: run.id.into_bytes(),
            backend: self.backend.into(),
            compiler: self.compiler.clone(),
            identity: self.identity,
            timeout: run.options.compile_timeout,
            compiles: compiles.iter().map(|&compile| compile.clone()).collect(),
        });
        let batch = Blob::new(batch.map_err(|error| Problem::other(format!("cannot be sent a batch: {error}")))?);
        let root = Blob::of(&api::Directory {
            files: vec![file_node(BATCH_FILE, &batch, false)],
            directories: vec![folder_node(TOOL_FOLDER[0], &self.digest)],
            ..Default::default()
        });
        let property = |(name, value)| api::platform::Property { name, value };
        let platform =
            Some(api::Platform { properties: run.plan.platform.clone().into_iter().map(property).collect() });
        let outputs: Vec<_> = (0..compiles.len()).map(result_file).collect();
        let (output_paths, output_files) =
            if knows_output_paths { (outputs, Vec::new()) } else { (Vec::new(), outputs) };
        let variable =
            |name: &str, value: &str| api::command::EnvironmentVariable { name: name.into(), value: value.into() };
        // An uploaded compiler must load the libraries beside it, not the worker's. A sandbox may have no `/tmp`.
        let loader_path = self.identity.is_none().then(|| variable("LD_LIBRARY_PATH", "$ORIGIN"));
        #[allow(deprecated, reason = "servers before 2.2 read only these fields")]
        let command = Blob::of(&api::Command {
            arguments: vec![tool_path(RUNNER), FLAG.into()],
            environment_variables: loader_path.into_iter().chain([variable("TMPDIR", ".")]).collect(),
            output_paths,
            output_files,
            platform: platform.clone(),
            ..Default::default()
        });
        let action = Blob::of(&api::Action {
            command_digest: Some(command.digest.clone()),
            input_root_digest: Some(root.digest.clone()),
            // No batch comes twice, and one may hold a crash. Its results are published one by one.
            do_not_cache: true,
            platform,
            ..Default::default()
        });
        Ok((action.digest.clone(), vec![batch, root, command, action]))
    }
}

fn tool_path(name: &str) -> String {
    [TOOL_FOLDER[0], TOOL_FOLDER[1], name].join(std::path::MAIN_SEPARATOR_STR)
}

fn folder_node(name: &str, digest: &api::Digest) -> api::DirectoryNode {
    api::DirectoryNode { name: name.into(), digest: Some(digest.clone()) }
}

fn file_node(name: &str, blob: &Blob, is_executable: bool) -> api::FileNode {
    api::FileNode { name: name.into(), digest: Some(blob.digest.clone()), is_executable, ..Default::default() }
}

/// A program may ask for `liba.so.1.2` as `liba.so.1` or `liba.so`.
fn loader_names(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| {
        name.rsplit_once('.').filter(|(_, version)| version.parse::<u32>().is_ok()).map(|(rest, _)| rest)
    })
}
