//! Counts the compiles that some real commits take.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::CommandLine;
use kiln_queries::database::{Database, Executions, Host, Work};
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Dialect, Job, Lookup};

use crate::baseline::compiles;
use crate::real::community_sources;
use crate::table::row;
use crate::workload::Workload;

const COMMITS: usize = 15;

/// Stands in for `fxc`. Only the number of compiles is wanted, so it accepts everything and writes a digest of its input.
pub fn fake_compile(words: &[String]) -> ExitCode {
    let output = words.iter().skip_while(|word| *word != "-Fo").nth(1).unwrap();
    fs::write(output, Digest::of(&fs::read(words.last().unwrap()).unwrap()).0).unwrap();
    ExitCode::SUCCESS
}

pub fn run(project: &Workload, clone: &Path) {
    community_sources(project, clone, COMMITS);
    project.count_compiles();
    let (mut kiln, mut baseline) = (0, 0);
    for back in (0..COMMITS).rev() {
        let changed = community_sources(project, clone, back);
        baseline += permutations_that_include(project, &changed);
        kiln += project.count_compiles();
    }
    let ratio = format!("{:.2}× fewer", baseline as f64 / kiln as f64);
    let cells = [format!("{kiln} compiles"), format!("baseline, {baseline} compiles"), ratio, String::new()];
    row("community", &format!("`build` after each of {COMMITS} commits"), cells, true);
}

/// What a build system with a depfile for each permutation would compile.
fn permutations_that_include(project: &Workload, changed: &BTreeSet<String>) -> usize {
    let database = Database::new(Arc::new(Folder(project.root.clone(), Executions::default())));
    let includes_one = |words: &&Vec<String>| {
        let line = CommandLine::parse(&words[1..]).unwrap();
        let job = Keyed::new(Job {
            file: words[0].clone(),
            include_folders: line.include_folders,
            defines: line.defines,
            axes: Vec::new(),
            predefined: Predefined::assumed(&line.options),
            dialect: Dialect::Dxc,
            options: Keyed::new(line.options),
        });
        database.permutation(&job, 0).unit().probes.iter().any(|(path, _)| changed.contains(path.as_str()))
    };
    compiles(project).iter().filter(includes_one).count()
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
