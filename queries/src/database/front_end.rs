//! Queries from a file to a slice.

use std::sync::Arc;

use super::stages::{self, SliceKey};
use super::{Database, Db, File, Miss, ProbedBuffer, Work};
use crate::base::diagnostic::{Anchor, Finding, Location, Severity};
use crate::base::digest::Keyed;
use crate::base::options::Options;
use crate::base::symbol::Symbol;
use crate::stages::type_check::TypeCheck;
use crate::syntax::lex::{Position, Source};
use crate::syntax::pool::Pool;
use crate::syntax::preprocess::{self, Dialect, Files, Job, Lookup, Outline, Setup, Unit, WarningContext};
use crate::syntax::slice::{self, Slice};

#[salsa::interned]
pub(super) struct SourceKey<'db> {
    pub source: Keyed<Source>,
}

#[salsa::interned]
pub(super) struct JobKey<'db> {
    pub job: Keyed<Job>,
}

#[salsa::interned]
struct PermutationKey<'db> {
    #[returns(copy)]
    job: JobKey<'db>,
    #[returns(copy)]
    index: u64,
    listed: Box<[u32]>,
}

/// Keyed on content, so that a file is lexed once however its includes spell it.
#[salsa::tracked]
pub(super) fn outline<'db>(db: &'db dyn Db, key: SourceKey<'db>) -> Arc<Outline> {
    Outline::new(key.source(db).value.clone(), db.shared_pool()).into()
}

#[salsa::tracked]
fn opened(db: &dyn Db, file: File) -> Lookup<Arc<Outline>> {
    file.content(db).map(|source| outline(db, source_key(db, source)).clone())
}

pub(super) fn source_key<'db>(db: &'db dyn Db, source: &Arc<Source>) -> SourceKey<'db> {
    SourceKey::new(db, Keyed { digest: source.digest, value: source.clone() })
}

#[salsa::tracked]
pub(super) fn setup<'db>(db: &'db dyn Db, key: JobKey<'db>) -> Setup {
    Setup::new(key.job(db), db.shared_pool())
}

#[salsa::tracked(no_eq)]
fn unit<'db>(db: &'db dyn Db, key: PermutationKey<'db>) -> Unit {
    db.host().executions().count(Work::Preprocess);
    preprocess::preprocess(setup(db, key.job(db)), values(db, key), &Inputs(db), db.shared_pool())
}

/// The index of its value on each axis.
fn values<'db>(db: &'db dyn Db, key: PermutationKey<'db>) -> impl Iterator<Item = usize> + Clone {
    let (axes, listed) = (&key.job(db).job(db).axes, key.listed(db));
    let crossed = &axes[..axes.len().saturating_sub(listed.len())];
    preprocess::values_at(crossed, key.index(db)).chain(listed.iter().map(|&value| value as usize))
}

#[salsa::tracked]
fn sliced<'db>(db: &'db dyn Db, key: PermutationKey<'db>) -> Option<Slice> {
    let unit = unit(db, key);
    (!unit.failed).then(|| slice::slice(unit.declarations(), &key.job(db).job(db).options, db.shared_pool()))
}

pub(super) struct Inputs<'db>(pub &'db dyn Db);

impl Files for Inputs<'_> {
    fn open(&self, path: Symbol) -> &Lookup<Arc<Outline>> {
        opened(self.0, self.0.file(path))
    }
}

/// One permutation of a job.
#[derive(Clone, Copy)]
pub struct Permutation<'db> {
    pub(super) db: &'db Database,
    key: PermutationKey<'db>,
}

impl Database {
    /// See [`preprocess::transcribe`].
    pub fn transcribe(&self, job: &Keyed<Job>) -> (Unit, String) {
        preprocess::transcribe(setup(self, JobKey::new(self, job)), &Inputs(self), self.pool())
    }

    /// None if there is no readable file at `path`.
    pub fn outline(&self, path: Symbol) -> Option<&Arc<Outline>> {
        opened(self, self.file(path)).file()
    }

    /// The line and column of a byte, whatever `#line` says.
    pub fn location_of(&self, at: Position) -> Location {
        preprocess::locate(at, &Inputs(self), &[])
    }

    pub fn permutation(&self, job: &Keyed<Job>, index: u64) -> Permutation<'_> {
        self.listed_permutation(job, index, Box::default())
    }

    /// `listed` has the values of the job's last axes, and `index` numbers the combination of the others.
    pub fn listed_permutation(&self, job: &Keyed<Job>, index: u64, listed: Box<[u32]>) -> Permutation<'_> {
        Permutation { db: self, key: PermutationKey::new(self, JobKey::new(self, job), index, listed) }
    }
}

impl<'db> Permutation<'db> {
    pub fn unit(self) -> &'db Unit {
        unit(self.db, self.key)
    }

    /// None if preprocessing failed.
    pub fn slice(self) -> Option<&'db Slice> {
        sliced(self.db, self.key).as_ref()
    }

    /// Of all that the permutation declares, live or not.
    pub fn probed_buffers(self) -> &'db [ProbedBuffer] {
        let options = self.options();
        let bindless = self.slice().map_or(&[][..], |slice| &self.db.analyze(slice).types.bindless);
        self.db.probed_buffers(self.unit().declarations(), bindless, options)
    }

    /// The type check of all that the permutation declares, live or not.
    pub fn check_all_code(self) -> &'db TypeCheck {
        let options = self.options();
        stages::types(self.db, SliceKey::new(self.db, slice::whole(self.unit().declarations(), options, self.pool())))
    }

    pub fn locate(self, anchor: Anchor) -> Option<Location> {
        self.unit().locate(anchor, &Inputs(self.db), self.db.pool())
    }

    pub(super) fn location_of(self, at: Position) -> Location {
        self.unit().location_of(at, &Inputs(self.db))
    }

    pub(super) fn outline(self, path: Symbol) -> Option<&'db Arc<Outline>> {
        self.db.outline(path)
    }

    pub(super) fn options(self) -> &'db Keyed<Options> {
        &self.key.job(self.db).job(self.db).options
    }

    pub(super) fn setup(self) -> &'db Setup {
        setup(self.db, self.key.job(self.db))
    }

    pub(super) fn values(self) -> impl Iterator<Item = usize> + Clone {
        values(self.db, self.key)
    }

    pub(super) fn pool(self) -> &'db Pool {
        self.db.pool()
    }

    /// What a type check has found, placed in this permutation. [`Self::explain`] makes findings of the misses.
    pub fn mistakes(self, types: &TypeCheck) -> (Vec<Finding<Location>>, Vec<Miss<Location>>) {
        // Nothing is sure if the compiler may read other code than Kiln, or by other rules.
        if self.unit().is_guessed || self.key.job(self.db).job(self.db).dialect == Dialect::Foreign {
            return Default::default();
        }
        let findings = types.findings.iter().map(|finding| self.place(finding)).collect();
        (findings, types.misses.iter().filter_map(|miss| Some(miss.relocate(self.locate(miss.at)?))).collect())
    }

    /// Gives a finding this permutation's lines and columns. One that rests on a guess is no error.
    pub fn place(self, finding: &Finding) -> Finding<Location> {
        let placed = finding.relocate(|anchor| self.locate(*anchor));
        if self.unit().is_guessed { placed.with_severity(Severity::Warning) } else { placed }
    }

    /// See [`Unit::draws`].
    pub fn draws(self, context: WarningContext, anchor: Anchor) -> bool {
        self.unit().draws(context, anchor, &Inputs(self.db), self.db.pool())
    }
}
