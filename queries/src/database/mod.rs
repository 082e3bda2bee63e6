//! The salsa database: file inputs, and a thin query in front of each stage.
//!
//! Queries never fan out. The engine does that, with a clone of the database for each job.

mod analysis;
mod buffers;
mod editor;
mod edits;
mod explain;
mod front_end;
mod interface;
mod settled;
mod stages;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use analysis::Analysis;
pub use buffers::{Buffer, Buffers, Prediction, ProbedBuffer};
use dashmap::DashMap;
pub use front_end::Permutation;
pub use interface::Interface;
use rustc_hash::FxBuildHasher;
use salsa::Setter;

use crate::analysis::flow::Summaries;
use crate::analysis::model::Model;
pub use crate::analysis::model::{Candidates, Home, Miss, NameUse, Named};
use crate::base::digest::{Digest, Keyed};
use crate::base::symbol::Symbol;
pub use crate::stages::entry::{Entry, Packing};
use crate::stages::linkage::{Link, Mismatch};
use crate::stages::lowering;
use crate::stages::validation::{Subject, Validated};
use crate::syntax::lex::Source;
use crate::syntax::pool::Pool;
use crate::syntax::preprocess::Lookup;

/// What the database needs from outside.
pub trait Host: Send + Sync {
    fn read(&self, path: &str) -> Lookup<Arc<Source>>;
    /// The text that an earlier run found at a path, by the [state](Lookup::state) that the path had then.
    fn earlier_text(&self, _state: Digest) -> Option<String> {
        None
    }
    /// A stage's result from an earlier run.
    fn load(&self, work: Work, input: Digest) -> Option<Vec<u8>>;
    fn save(&self, work: Work, input: Digest, result: Vec<u8>);
    fn executions(&self) -> &Executions;
}

macro_rules! work {
    ($($variant:ident $name:literal)*) => {
        /// The kinds of work that are counted.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Work { $($variant),* }

        impl Work {
            pub const ALL: &[Work] = &[$(Work::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Work::$variant => $name),* }
            }
        }
    };
}

work! {
    Preprocess "preprocess"
    Attributes "attributes"
    Parameters "parameters"
    Metadata "metadata"
    Signature "signature"
    Types "types"
    TypedDeclarations "typed_declarations"
    Bindings "bindings"
    NameProbe "name_probe"
    RootSignature "root_signature"
    RootSignatureProbe "root_signature_probe"
    Validation "validation"
    Buffers "buffers"
    Layout "layout"
    LayoutProbe "layout_probe"
    Vulkan "vulkan"
    Lowering "lowering"
    Linkage "linkage"
}

/// How often each kind of work was really done, and not served from memory or the host.
#[derive(Default)]
pub struct Executions([AtomicU64; Work::ALL.len()]);

impl Executions {
    pub fn count(&self, work: Work) {
        self.add(work, 1);
    }

    fn add(&self, work: Work, times: u64) {
        self.0[work as usize].fetch_add(times, Ordering::Relaxed);
    }

    /// Reads the counts and starts again from zero.
    pub fn take(&self) -> Vec<(Work, u64)> {
        Work::ALL.iter().map(|&work| (work, self.0[work as usize].swap(0, Ordering::Relaxed))).collect()
    }
}

/// What is at one path. A path that was tried and not found has one too.
#[salsa::input]
struct File {
    content: Lookup<Arc<Source>>,
}

#[salsa::db]
trait Db: salsa::Database {
    fn host(&self) -> &dyn Host;
    fn shared_pool(&self) -> &Pool;
    fn summaries(&self) -> &Summaries;
    fn model(&self) -> &Model;
    fn file(&self, path: Symbol) -> File;
}

#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    host: Arc<dyn Host>,
    shared: Arc<Shared>,
}

/// Shared by all clones, so that one path never has two inputs.
#[derive(Default)]
struct Shared {
    pool: Pool,
    summaries: Summaries,
    model: Model,
    files: DashMap<Symbol, File, FxBuildHasher>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn host(&self) -> &dyn Host {
        &*self.host
    }

    fn shared_pool(&self) -> &Pool {
        &self.shared.pool
    }

    fn summaries(&self) -> &Summaries {
        &self.shared.summaries
    }

    fn model(&self) -> &Model {
        &self.shared.model
    }

    fn file(&self, path: Symbol) -> File {
        let known = self.shared.files.get(&path).map(|file| *file);
        known.unwrap_or_else(|| {
            *self.shared.files.entry(path).or_insert_with(|| File::new(self, self.host.read(path.as_str())))
        })
    }
}

impl Database {
    pub fn new(host: Arc<dyn Host>) -> Self {
        Self { storage: salsa::Storage::default(), host, shared: Arc::default() }
    }

    /// Lets go of the host at once, and returns the rest, which takes long to free.
    pub fn into_memory(self) -> impl Send + 'static {
        (self.storage, self.shared)
    }

    pub fn pool(&self) -> &Pool {
        &self.shared.pool
    }

    pub fn lowered(&self, input: &Keyed<lowering::Input>) -> Arc<lowering::Lowered> {
        stages::lowering(self, stages::LoweringKey::new(self, input.clone())).clone()
    }

    /// What keeps one stage from following another.
    pub fn mismatches(&self, link: Link) -> Arc<Vec<Mismatch>> {
        stages::linkage(self, stages::LinkKey::new(self, Keyed::new(link))).clone()
    }

    /// Assigns registers, and checks them against each other and the root signature.
    pub fn validate(&self, subject: Subject) -> &Validated {
        stages::validation(self, stages::SubjectKey::new(self, Keyed::new(subject)))
    }

    /// Reads every known path again, and starts a new revision if any has changed. Returns the bytes to lex again.
    pub fn refresh(&mut self) -> usize {
        let mut bytes = 0;
        let files: Vec<(Symbol, File)> = self.shared.files.iter().map(|entry| (*entry.key(), *entry.value())).collect();
        for (path, file) in files {
            let content = self.host.read(path.as_str());
            // A setter does not compare, and would make everything that read the file run again.
            if content.state(|source| source.digest) != file.content(self).state(|source| source.digest) {
                if let Lookup::Found(source) | Lookup::OtherCase(source, _) = &content {
                    bytes += source.text.len();
                }
                file.set_content(self).to(content);
            }
        }
        bytes
    }
}
