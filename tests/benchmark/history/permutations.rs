//! What each permutation of a project includes and what its compiler gets, worked out in this process.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::{CommandLine, Switches};
use kiln_queries::database::{Database, Executions, Host, Work};
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::predefined::{NAMES, Predefined};
use kiln_queries::syntax::preprocess::{Dialect, Job, Lookup};

use crate::baseline::compiles;
use crate::workload::Workload;

pub struct Permutation {
    /// Its file and its flags.
    pub words: Vec<String>,
    /// Whether a build system with a depfile for each permutation would compile it.
    pub includes_change: bool,
    pub slice: Digest,
    /// Of its options and its trimmed slice.
    pub text: Digest,
}

pub fn read(project: &Workload, changed: &BTreeSet<String>, dialect: Dialect) -> Vec<Permutation> {
    let database = Database::new(Arc::new(Folder(project.root.clone(), Executions::default())));
    let mut texts = BTreeMap::new();
    let permutation = |words: Vec<String>| {
        let mut line = CommandLine::parse(&words[1..]).unwrap();
        line.options.switches.set(Switches::DXBC, dialect == Dialect::Fxc);
        let job = Keyed::new(Job {
            file: words[0].clone(),
            include_folders: line.include_folders,
            mounts: Default::default(),
            defines: line.defines,
            axes: Vec::new(),
            predefined: match dialect {
                Dialect::Fxc => Predefined(vec![None; NAMES.len()]),
                _ => Predefined::assumed(&line.options),
            },
            dialect,
            options: Keyed::new(line.options),
        });
        let permutation = database.permutation(&job, 0);
        let slice = permutation.slice().unwrap_or_else(|| panic!("{words:?} has no slice"));
        let text = *texts
            .entry(slice.digest)
            .or_insert_with(|| Digest::of(&(job.options.digest, database.compiled_text(slice))));
        let includes_change = permutation.unit().probes.iter().any(|(path, _)| changed.contains(path.as_str()));
        Permutation { words, includes_change, slice: slice.digest, text }
    };
    compiles(project).into_iter().map(permutation).collect()
}

struct Folder(PathBuf, Executions);

impl Host for Folder {
    fn read(&self, path: &str) -> Lookup<Arc<Source>> {
        let source = |bytes: Vec<u8>| Source::new(path, String::from_utf8_lossy(&bytes).replace('\u{feff}', ""));
        fs::read(self.0.join(path)).map_or(Lookup::Missing, |bytes| Lookup::Found(source(bytes).into()))
    }

    fn load(&self, _: Work, _: Digest) -> Option<Vec<u8>> {
        None
    }

    fn save(&self, _: Work, _: Digest, _: Vec<u8>) {}

    fn executions(&self) -> &Executions {
        &self.1
    }
}
