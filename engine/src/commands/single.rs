//! One job, given as DXC's command line, with no manifest and no cache.

use std::path::Path;
use std::sync::Arc;

use kiln_queries::base::diagnostic::{Level, Levels, Lint, Severity};
use kiln_queries::base::digest::Keyed;
use kiln_queries::base::options::Switches;
use kiln_queries::database::Permutation;
use kiln_queries::formats::container::signature_part;
use kiln_queries::formats::container::source_info::SourceInfo;
use kiln_queries::stages::signature::Io;
use kiln_queries::syntax::preprocess::{Job, Lookup, Mount};
use kiln_queries::syntax::slice::Slice;

use crate::base::diagnostic::Diagnostic;
use crate::base::disk::slashed;
use crate::base::error::{Error, Result};
use crate::base::sources::Sources;
use crate::base::store::Store;
use crate::base::threads::{Analyzer, Threads};
use crate::build::reflection;
use crate::project::manifest::check_defines;
use crate::project::space::Space;
use crate::project::{Shader, portable};
use crate::toolchain::{Choice, Modelling};
use crate::world::Findings;

/// One source file with its flags.
pub struct SingleJob {
    job: Keyed<Job>,
    /// For SRCI.
    arguments: Vec<(String, String)>,
    store: Arc<Store>,
    threads: Threads,
}

/// A part of a DXIL container that Kiln can write without a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// ISG1.
    Inputs,
    /// OSG1.
    Outputs,
    /// PSG1.
    PatchConstants,
    /// RTS0.
    RootSignature,
    /// SRCI, uncompressed.
    Sources,
    /// SRCI, compressed with zlib.
    CompressedSources,
}

/// What came of a [`SingleJob`], or of [`lower`](super::lower()).
#[derive(Debug)]
#[non_exhaustive]
pub struct Answer<T> {
    /// None if an error kept it from being made.
    pub value: Option<T>,
    /// In the order found.
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Answer<T> {
    fn new(value: Option<T>, findings: &Findings) -> Self {
        // These commands stand for the compiler, and so fail only where it would.
        let lenient = Lint::ALL.iter().filter(|lint| lint.is_rule_of_runtime());
        let levels = Levels(lenient.map(|&lint| (lint, Level::Warn)).collect());
        let distinct: indexmap::IndexSet<_> = findings.iter().filter_map(|finding| levels.apply(finding)).collect();
        Self {
            value,
            diagnostics: distinct.into_iter().map(|finding| Diagnostic::new(&finding, str::to_owned)).collect(),
        }
    }

    /// Whether the shader is at fault.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl SingleJob {
    /// `flags` are DXC's, with paths from the working directory, `-include FILE` for a forced include, and
    /// `-mount NAME=FOLDER` for a mount.
    /// With a `compiler`, whose name alone counts, the flags are that compiler's and the source is read as it would.
    pub fn new(file: impl AsRef<Path>, flags: &[String], compiler: Option<&Path>) -> Result<Self> {
        let compiler = compiler.map_or_else(Choice::default, |path| Choice::fixed(path.into(), None));
        let mut flags = flags.to_vec();
        let forced_includes = take_values("-include", &mut flags);
        let mounts = take_values("-mount", &mut flags);
        let line = compiler.backend.parse_flags(&flags).map_err(|error| Error::Usage(error.to_string()))?;
        if compiler.backend.modelling(&line.options) == Modelling::Opaque {
            let name = compiler.backend.name();
            return Err(Error::Usage(format!("Kiln does not model {name} with this profile and these flags")));
        }
        check_defines(&line.defines)?;
        let store =
            Store::new(Sources::new(Path::new("."), Default::default())?, kiln_storage::Cache::in_memory().into());
        let mut shader = Shader::new(store.sources.root(), &slashed(file.as_ref()), line, Space::default());
        shader.forced_includes = forced_includes;
        for written in mounts {
            let mount = written
                .split_once('=')
                .and_then(|(name, folder)| Mount::new(name, portable(store.sources.root(), folder)));
            shader
                .mounts
                .insert(mount.ok_or_else(|| Error::Usage(format!("`-mount {written}` is not `-mount NAME=FOLDER`")))?);
        }
        shader.generate_sources(&store.sources);
        if store.sources.read(&shader.file) == Lookup::Missing {
            return Err(Error::Usage(format!("there is no file `{}`", file.as_ref().display())));
        }
        Ok(Self {
            job: shader.job(compiler.backend, compiler.backend.assumed_macros(&shader.line.options)),
            arguments: recorded_arguments(&shader),
            threads: Threads::new(1, store.clone())?,
            store,
        })
    }

    /// The preprocessed text.
    pub fn preprocess(&mut self) -> Result<Answer<String>> {
        self.run(|analyzer, job| {
            let (unit, text) = analyzer.database.transcribe(job);
            Answer::new((!unit.failed).then_some(text), &unit.findings)
        })
    }

    /// The text that a build hands to the compiler.
    pub fn slice(&mut self) -> Result<Answer<String>> {
        self.with_slice(|analyzer, permutation, slice, findings| {
            let analysis = analyzer.database.analyze(slice);
            let missing_entry = analysis.findings().filter(|finding| finding.lint == Lint::MissingEntryPoint);
            findings.extend(missing_entry.map(|finding| permutation.place(finding)));
            analyzer.database.compiled_text(slice)
        })
    }

    /// The report that `docs/reflection.md` describes.
    pub fn reflect(&mut self) -> Result<Answer<serde_json::Value>> {
        self.with_slice(|analyzer, permutation, slice, findings| {
            let analysis = analyzer.database.analyze_with_flow(slice);
            findings.extend(analysis.findings().map(|finding| permutation.place(finding)));
            let mut files: Vec<_> = permutation.unit().probes.iter().map(|(path, _)| *path).collect();
            files.sort_by_key(|path| path.as_str());
            let (mistakes, misses) = permutation.mistakes(analysis.types);
            findings.extend(mistakes);
            findings.extend(misses.iter().map(|miss| permutation.explain(miss, &files)));
            reflection::describe(&analysis, slice, &analyzer.database, None)
        })
    }

    /// A part's data, without its name and size. None if the shader has errors, or has no such part.
    pub fn part(&mut self, part: Part) -> Result<Option<Vec<u8>>> {
        let (store, arguments, main) = (self.store.clone(), self.arguments.clone(), self.job.file.clone());
        let answer = self.with_slice(|analyzer, permutation, slice, findings| {
            let analysis = analyzer.database.analyze(slice);
            findings.extend(analysis.findings().map(|finding| permutation.place(finding)));
            let io = match part {
                Part::Inputs => Io::Input,
                Part::Outputs => Io::Output,
                Part::PatchConstants => Io::PatchConstant,
                Part::RootSignature => return analysis.interface.root_signature.as_ref()?.compiled.bytes(),
                Part::Sources | Part::CompressedSources => {
                    let paths = permutation.unit().probes.iter().map(|(path, _)| path.as_str());
                    let info =
                        SourceInfo { files: source_files(&store.sources, &main, paths), arguments: arguments.clone() };
                    return Some(info.write(part == Part::CompressedSources));
                }
            };
            if slice.options.vulkan.is_some() || slice.options.is_library() || slice.options.has(Switches::DXBC) {
                return None;
            }
            let entry = analysis.interface.entries.first()?;
            let is_input = io.is_read_by(entry.stage);
            Some(signature_part::write(
                entry.signatures[io as usize].as_ref()?,
                is_input,
                entry.domain,
                analysis.interface.module.validator,
            ))
        })?;
        Ok(if answer.has_errors() { None } else { answer.value.flatten() })
    }

    fn with_slice<T: Send>(
        &mut self,
        make: impl Fn(&Analyzer, Permutation, &Slice, &mut Findings) -> T + Sync,
    ) -> Result<Answer<T>> {
        self.run(|analyzer, job| {
            let permutation = analyzer.permutation(job, 0, Box::default());
            let mut findings = permutation.unit().findings.clone();
            let value = permutation.slice().map(|slice| make(analyzer, permutation, slice, &mut findings));
            Answer::new(value, &findings)
        })
    }

    /// On a thread of the pool, whose stack is large enough for the front end.
    fn run<T: Send>(&mut self, work: impl Fn(&Analyzer, &Keyed<Job>) -> T + Sync) -> Result<T> {
        self.threads.analyze(std::slice::from_ref(&self.job), work)?.pop().ok_or(Error::Cancelled)
    }
}

/// Removes each use of a flag that has one value, and returns the values.
fn take_values(flag: &str, words: &mut Vec<String>) -> Vec<String> {
    let mut values = Vec::new();
    while let Some(position) = words.windows(2).position(|pair| pair[0] == flag) {
        values.extend(words.drain(position..position + 2).nth(1));
    }
    values
}

/// The command line as names and values. The file comes first, and has no name.
fn recorded_arguments(shader: &Shader) -> Vec<(String, String)> {
    let flags = shader.line.compiler_flags.iter().filter_map(|flag| flag.split_first());
    let flags = flags.map(|(name, values)| (name.chars().skip(1).collect(), values.join(" ")));
    let defines = shader.line.defines.iter().map(|(name, value)| ("D".into(), format!("{name}={value}")));
    let folders = shader.line.include_folders.iter().map(|folder| ("I".into(), folder.clone()));
    [(String::new(), shader.file.clone())].into_iter().chain(flags).chain(defines).chain(folders).collect()
}

/// The main file first, and then the others by path.
fn source_files<'a>(sources: &Sources, main: &'a str, paths: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
    let mut files: Vec<_> =
        [main].into_iter().chain(paths).filter_map(|path| sources.read(path).file().cloned()).collect();
    let first = files.first().map(|source| source.path);
    files.sort_by_key(|source| (Some(source.path) != first, source.path.as_str()));
    files.dedup_by_key(|source| source.path);
    files.iter().map(|source| (source.path.to_string(), source.text.clone())).collect()
}
