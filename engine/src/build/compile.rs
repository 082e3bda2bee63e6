//! Runs the compiler, unless the cache has its answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use dashmap::{DashMap, DashSet};
use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::{Digest, Keyed, decode, encode};
use kiln_queries::syntax::preprocess::predefined::NAMES;
use kiln_storage::Table;
use serde::{Deserialize, Serialize};

use super::Target;
use super::toolchain::{Toolchain, probe_flags};
use crate::compiler::{Compiler, Fault, Outcome, ProbeFailure, Request};
use crate::gather::command_line;
use crate::remote::Answer;
use crate::store::Store;

/// A compiler's answer, as the cache stores it. Later releases must be able to read this: add no fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Compiled {
    /// None if the compiler refused the shader.
    pub binary: Option<Digest>,
    pub messages: String,
    /// The PDB's name and content.
    pub debug: Option<(String, Digest)>,
    pub milliseconds: u32,
}

impl Compiled {
    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        self.binary.into_iter().chain(self.debug.as_ref().map(|debug| debug.1))
    }
}

/// Compiles for one run, and holds the bytes that its outputs will need.
pub(crate) struct Compiles<'a> {
    store: &'a Store,
    reproducers: PathBuf,
    blobs: DashMap<Digest, Arc<[u8]>>,
    count: AtomicU64,
    /// What an executor compiled in this run.
    adopted: DashMap<Digest, Compiled>,
    is_forced: bool,
    pub notes: DashSet<String>,
}

impl<'a> Compiles<'a> {
    pub fn new(store: &'a Store, cache_folder: &Path) -> Self {
        Self {
            store,
            reproducers: cache_folder.join(crate::store::REPRODUCERS),
            blobs: DashMap::new(),
            count: AtomicU64::new(0),
            adopted: DashMap::new(),
            is_forced: false,
            notes: DashSet::new(),
        }
    }

    /// When forced, no stored answer counts as whole, so each is made and stored anew.
    pub fn forced(self, is_forced: bool) -> Self {
        Self { is_forced, ..self }
    }

    pub fn is_forced(&self) -> bool {
        self.is_forced
    }

    pub fn count(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }

    pub fn blob(&self, digest: Digest) -> Option<Arc<[u8]>> {
        let held = self.blobs.get(&digest).map(|bytes| bytes.clone());
        held.or_else(|| Some(self.blobs.entry(digest).insert(self.store.blob(digest)?.into()).clone()))
    }

    /// Whether all its bytes are still there. Eviction may have taken them.
    pub fn is_whole(&self, compiled: &Compiled) -> bool {
        !self.is_forced && compiled.blobs().all(|digest| self.blob(digest).is_some())
    }

    pub fn cached(&self, key: Digest) -> Option<Compiled> {
        self.stored(key).filter(|compiled| self.is_whole(compiled))
    }

    /// Earlier releases stored whatever a compiler wrote.
    pub fn is_bytecode(&self, compiled: &Compiled, request: &Request) -> bool {
        compiled.binary.is_none_or(|binary| self.blob(binary).is_some_and(|bytes| request.is_answered_by(&bytes)))
    }

    fn stored(&self, key: Digest) -> Option<Compiled> {
        decode(&self.store.cache.get(Table::Compile, &key.0)?)
    }

    /// A stored answer with its bytes, for a shared cache.
    pub fn answer(&self, key: Digest) -> Option<Answer> {
        let Compiled { binary, messages, debug, milliseconds } = self.stored(key)?;
        let bytes = |digest| self.blob(digest).map(|bytes| bytes.to_vec());
        let binary = binary.map_or(Some(None), |digest| bytes(digest).map(Some))?;
        let debug = debug.map_or(Some(None), |(name, digest)| Some(Some((name, bytes(digest)?))))?;
        Some(Answer { key, outcome: Outcome { binary, messages, debug }, milliseconds })
    }

    /// Takes an executor's answers in place of compiles of our own.
    pub fn adopt(&self, answers: Vec<Answer>) {
        for (key, compiled) in self.keep_all(answers) {
            self.adopted.insert(key, compiled);
        }
    }

    pub fn adopted(&self, key: Digest) -> Option<Compiled> {
        self.adopted.get(&key).map(|compiled| compiled.clone())
    }

    /// A fault may be the machine's doing, so it is never cached.
    pub fn run(&self, request: &Keyed<Request>, toolchain: &Toolchain) -> Result<Compiled, Finding<Location>> {
        let _token = toolchain.tokens.as_ref().map(|tokens| tokens.acquire());
        self.count.fetch_add(1, Ordering::Relaxed);
        let _span = tracing::info_span!("compile", file = request.main, flags = request.arguments.join(" ")).entered();
        let start = Instant::now();
        let outcome = toolchain.compiler.compile(request).map_err(|fault| {
            if toolchain.compiler.is_cancelled() {
                Finding::new(Lint::CompilerFault, "cancelled")
            } else {
                self.report(&fault, request, toolchain)
            }
        })?;
        // The answer would be stored under a key that it does not belong to.
        let changed = |message: String| Finding::new(Lint::CompilerFault, message).help("build again");
        if !toolchain.is_unchanged() {
            return Err(changed(Fault::Replaced.to_string()));
        }
        if let Some(path) = request.absolute_files().find(|path| self.store.disk.has_changed(path)) {
            return Err(changed(format!("`{path}` changed during the build")));
        }
        Ok(self.keep(request.digest, outcome, start.elapsed().as_millis() as u32))
    }

    /// Stores an answer at once, so that it outlives a killed process.
    pub fn keep(&self, key: Digest, outcome: Outcome, milliseconds: u32) -> Compiled {
        let compiled = self.hold(outcome, milliseconds);
        self.write(&[(key, compiled.clone())]);
        compiled
    }

    pub fn keep_all(&self, answers: Vec<Answer>) -> Vec<(Digest, Compiled)> {
        let held = answers.into_iter().map(|answer| (answer.key, self.hold(answer.outcome, answer.milliseconds)));
        let held: Vec<_> = held.collect();
        self.write(&held);
        held
    }

    fn hold(&self, outcome: Outcome, milliseconds: u32) -> Compiled {
        if outcome.messages.contains(super::messages::UNSIGNED) {
            self.notes.insert("this DXC does not sign DXIL; put libdxil (dxil.dll) beside it before you ship".into());
        }
        let hold = |bytes: Vec<u8>| *self.blobs.entry(Digest::of_bytes(&bytes)).or_insert(bytes.into()).key();
        let debug = outcome.debug.map(|(name, bytes)| (name, hold(bytes)));
        Compiled { binary: outcome.binary.map(hold), messages: outcome.messages, debug, milliseconds }
    }

    fn write(&self, answers: &[(Digest, Compiled)]) {
        let digests = answers.iter().flat_map(|(_, compiled)| compiled.blobs());
        let blobs: Vec<_> = digests.filter_map(|digest| Some((digest, self.blob(digest)?))).collect();
        let records: Vec<_> =
            answers.iter().filter_map(|(key, compiled)| Some((key, encode(compiled).ok()?))).collect();
        let blobs = blobs.iter().map(|(digest, bytes)| (Table::Blob, digest.0, &**bytes));
        let records = records.iter().map(|(key, record)| (Table::Compile, key.0, record.as_slice()));
        self.store.cache.put_now(&blobs.chain(records).collect::<Vec<_>>());
    }

    /// What each permutation fails with when the compiler did not tell its macros.
    pub(super) fn report_probe(&self, failure: &ProbeFailure, target: &Target) -> Finding<Location> {
        match failure {
            ProbeFailure::Refused(errors) => Finding::new(Lint::CompilerError, errors),
            ProbeFailure::Fault(fault) => {
                let probe = Compiler::probe(&NAMES, &probe_flags(target.swept.sweep));
                self.report(fault, &Keyed::new(probe), &target.toolchain)
            }
        }
    }

    fn report(&self, fault: &Fault, request: &Keyed<Request>, toolchain: &Toolchain) -> Finding<Location> {
        let finding = Finding::new(Lint::CompilerFault, fault.to_string());
        let command = command_line(toolchain.compiler.command(request).iter().map(String::as_str));
        let written = request
            .write_to(&self.reproducers.join(format!("{:?}", request.digest)))
            .and_then(|folder| std::fs::write(folder.join("command.txt"), command + "\n"));
        match written {
            Ok(()) => finding.help(format!("its input and command line are under `{}`", self.reproducers.display())),
            Err(_) => finding,
        }
    }
}
