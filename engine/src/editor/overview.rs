//! What one check has left for the editor's questions.

use std::path::{Path, PathBuf};

use fixedbitset::FixedBitSet;
use kiln_queries::base::digest::Keyed;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::Permutation;
use kiln_queries::syntax::preprocess::{BranchKey, Dialect, Job};
use rustc_hash::FxHashMap;

use crate::base::Context;
use crate::base::diagnostic::Diagnostic;
use crate::base::disk::relative_to;
use crate::base::threads::Analyzer;
use crate::project::Shader;
use crate::project::space::{Set, Sets};
use crate::world::{AnalyzedShader, GroupId, Groups};

#[derive(Default)]
pub(super) struct Overview {
    /// The [version](super::checker::State::version) of the texts that were checked.
    pub version: u64,
    pub shaders: Vec<ShaderView>,
    pub permutations: u64,
    pub diagnostics: Vec<Diagnostic>,
    pub notes: Vec<String>,
    /// What kept the manifest from being read or checked.
    pub failure: Option<Diagnostic>,
    pub withheld_generators: Vec<Diagnostic>,
    /// The open files in the manifest's folder that none of its shaders reads.
    pub unread_files: Vec<PathBuf>,
}

pub(super) struct ShaderView {
    pub shader: Shader,
    pub job: Keyed<Job>,
    pub groups: Groups,
    /// Whether it was made up for a file that no manifest's shader reads.
    pub is_lone: bool,
    /// The groups that take each branch.
    takers: FxHashMap<BranchKey, FixedBitSet>,
    /// The groups that read each file, by the path that identifies it.
    readers: FxHashMap<Symbol, FixedBitSet>,
}

/// A branch of a file, or its top level.
pub(super) type FileBranch = (Symbol, BranchKey);

impl Overview {
    pub fn reads(&self, root: &Path, file: &Path) -> bool {
        self.readers_of(Symbol::new(&relative_to(root, file))).next().is_some()
    }

    /// The shaders that read a file, each with its index.
    pub fn readers_of(&self, file: Symbol) -> impl Iterator<Item = (usize, &ShaderView)> {
        self.shaders.iter().enumerate().filter(move |(_, view)| view.readers.contains_key(&file))
    }

    pub fn is_taken(&self, branch: FileBranch) -> bool {
        self.shaders.iter().any(|view| view.takers(branch).is_some())
    }
}

impl ShaderView {
    pub fn new(analyzed: AnalyzedShader, is_lone: bool, context: &Context) -> Self {
        let takers = analyzed.takers(context.cache());
        let AnalyzedShader { shader, job, groups, .. } = analyzed;
        let readers = groups.readers(|path| Some(context.sources().read(path.as_str()).file()?.path));
        Self { shader: shader.clone(), job, groups, is_lone, takers, readers }
    }

    /// None if no group takes the branch.
    pub fn takers(&self, (file, key): FileBranch) -> Option<&FixedBitSet> {
        if key == BranchKey::TOP_LEVEL { self.readers.get(&file) } else { self.takers.get(&key) }
    }

    pub fn files(&self) -> impl Iterator<Item = Symbol> {
        self.readers.keys().copied()
    }

    /// Whether the compiler surely takes the branches that were found for the groups that read this file, and no others.
    pub fn knows_branches_of(&self, file: Symbol) -> bool {
        let is_sure = self.groups.columns.trace.test(|trace| trace.has_all_inputs && !trace.is_guessed);
        let mut readers = self.readers.get(&file).into_iter().flat_map(FixedBitSet::ones);
        self.job.dialect != Dialect::Foreign && readers.all(|group| is_sure(GroupId::new(group)))
    }

    pub fn representative(&self, group: GroupId) -> u64 {
        self.groups.region(group).cube.index
    }

    pub fn permutation<'t>(&self, analyzer: &'t Analyzer, index: u64) -> Permutation<'t> {
        let space = &self.shader.space;
        analyzer.permutation(&self.job, index % space.combinations(), space.listed_values(index))
    }

    /// The allowed permutations of these groups. `sets` began as a copy of the shader's.
    pub fn set_of(&self, groups: impl Iterator<Item = GroupId>, sets: &mut Sets) -> Set {
        let set = sets.of_regions(groups.map(|group| self.groups.region(group)));
        sets.and(set, self.shader.allowed)
    }

    /// Its name, with its target's if it has one.
    pub fn title(&self) -> String {
        let Shader { name, target, .. } = &self.shader;
        target.as_ref().map_or_else(|| name.clone(), |target| format!("{name} for {target}"))
    }
}
