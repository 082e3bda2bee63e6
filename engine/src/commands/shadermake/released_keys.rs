//! Finds what release 0.1.0 compiled with FXC and Slang, whose keys were made from ShaderMake's command lines.

use std::path::Path;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::Lookup;
use rustc_hash::FxHashMap;

use super::command;
use super::config::Config;
use super::options::Options;
use super::permutation::Permutation;
use crate::base::disk::{Disk, real_path, slashed};
use crate::build::{EarlierResults, Results, Step};
use crate::project::Project;
use crate::toolchain::scan::scan;
use crate::toolchain::{Backend, CompileResult};

pub(super) struct ReleasedKeys<'a> {
    options: &'a Options,
    config: &'a Config,
    /// By the name of the shader that stands for each.
    permutations: FxHashMap<&'a str, &'a Permutation>,
}

impl<'a> ReleasedKeys<'a> {
    /// None for DXC, whose keys have not changed.
    pub fn new(options: &'a Options, config: &'a Config, project: &'a Project) -> Option<Self> {
        options.backend()?;
        let names = project.shaders.iter().map(|shader| shader.name.as_str());
        Some(Self { options, config, permutations: names.zip(&config.permutations).collect() })
    }

    /// A digest of the command line and every file that it could read. None if that release stored no such compile.
    fn inputs(&self, permutation: &Permutation, backend: &dyn Backend, disk: &Disk) -> Option<Digest> {
        let words = command::whole_line(self.options, self.config, permutation);
        let named_folder = |(index, word): (usize, &String)| match word.strip_prefix("-I").or(word.strip_prefix("/I"))?
        {
            "" => words.get(index + 1).cloned(),
            joined => Some(joined.to_owned()),
        };
        let folders = words.iter().enumerate().filter_map(named_folder).chain([".".into()]);
        let folders = folders.filter_map(|folder| Some(slashed(&std::path::absolute(folder).ok()?))).collect();
        let real_folders = |path: &str, file: &Source| {
            let spelled = Path::new(path).parent().and_then(|folder| real_path(folder).ok());
            let target = real_path(disk.root().join(file.path.as_str())).ok();
            spelled.as_deref().into_iter().chain(target.as_deref().and_then(Path::parent)).map(slashed).collect()
        };
        let found = scan(vec![permutation.source.clone()], folders, real_folders, backend, disk);
        if found.has_computed_include
            || found.states.keys().any(|path| matches!(disk.read(path), Lookup::Unreadable(_)))
        {
            return None;
        }
        let content = |word: &String| {
            let bytes = crate::base::disk::read_bytes(Path::new(word.trim_start_matches('@')));
            bytes.ok().map(|bytes| Digest::of_bytes(&bytes))
        };
        let named_files: Vec<_> = self.options.raw_flags.iter().chain(&permutation.raw_flags).map(content).collect();
        Some(Digest::of(&(&words, found.states, named_files)))
    }
}

impl EarlierResults for ReleasedKeys<'_> {
    fn find(&self, step: &Step, _: Digest, results: &Results, disk: &Disk) -> Option<CompileResult> {
        let (compiler, permutation) = (&step.build.compiler, self.permutations.get(step.build.shader().name.as_str())?);
        let key = Digest::of(&(compiler.identity, self.inputs(permutation, compiler.backend, disk)?));
        // That release stored messages as the compiler printed them, and never showed them again.
        Some(CompileResult { messages: String::new(), ..results.export(key)?.result })
    }

    fn offer(&self) -> Option<Digest> {
        None
    }
}
