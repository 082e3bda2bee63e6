//! Queries that compare a file with the version that an earlier run read.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::front_end::{JobKey, SourceKey, outline, setup, source_key};
use super::{Database, Db, File};
use crate::base::digest::{Digest, Keyed};
use crate::base::symbol::Symbol;
use crate::syntax::declarations::Declaration;
use crate::syntax::lex::Source;
use crate::syntax::preprocess::{BranchKey, DeadFunctions, Edit, Job, Probe, Shape, Version};

#[salsa::interned]
struct EditKey<'db> {
    #[returns(copy)]
    file: File,
    #[returns(copy)]
    earlier_state: Digest,
}

#[salsa::tracked]
fn shape<'db>(db: &'db dyn Db, key: SourceKey<'db>) -> Option<Shape> {
    Shape::of(outline(db, key), db.shared_pool())
}

#[salsa::tracked(no_eq)]
fn edit<'db>(db: &'db dyn Db, key: EditKey<'db>) -> Option<Edit> {
    let (content, state) = (key.file(db).content(db), key.earlier_state(db));
    let new = content.file()?;
    let old = Arc::new(Source::new(new.path.as_str(), db.host().earlier_text(state)?));
    if content.state(|_| old.digest) != state {
        return None;
    }
    let [old, new] = [&old, new].map(|source| {
        let key = source_key(db, source);
        Version { outline: outline(db, key), shape: shape(db, key).as_ref() }
    });
    Some(Edit::new(&old, &new))
}

impl Database {
    /// What has been done to a file since it was probed. None if it has come or gone, if the path leads to another file
    /// now, or if the earlier text is not known.
    pub fn edit_since(&self, (path, state): Probe) -> Option<&Edit> {
        edit(self, EditKey::new(self, self.file(path), state)).as_ref()
    }

    /// For each edit, the branches in which it may change the job's permutations; and the most that the dead functions
    /// which it has left out of those count toward the limit on tokens. `files` are all that the job reads, and `used`
    /// has every name that its slices mentioned before the edits.
    pub fn changed_branches(
        &self,
        edits: &[&Edit],
        job: &Keyed<Job>,
        files: &[Symbol],
        used: &FxHashSet<Symbol>,
    ) -> (Vec<Vec<BranchKey>>, usize) {
        // This lexes every file, so it waits until a function with an unused name needs it.
        let dead = LazyCell::new(|| {
            let sources = files.iter().filter_map(|&path| self.file(path).content(self).file());
            let shapes = sources.map(|source| shape(self, source_key(self, source)).as_ref()).collect::<Option<_>>()?;
            DeadFunctions::new(setup(self, JobKey::new(self, job)), &job.options, shapes, used, self.pool())
        });
        let mut dead_tokens = 0;
        let mut is_dead = |function: &Declaration| {
            if function.names.defines.iter().any(|name| used.contains(name)) {
                return false;
            }
            let Some(dead) = dead.as_ref().filter(|dead| dead.contains(function)) else { return false };
            dead_tokens += dead.most_cost(&function.tokens);
            true
        };
        let branches = edits.iter().map(|edit| edit.live_branches(&mut is_dead)).collect();
        (branches, dead_tokens)
    }
}
