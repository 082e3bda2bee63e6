//! Every kind of record that the engine keeps in the cache.
//!
//! To add one, list it in [`Kind`] and implement [`Record`] for its value, or [`Memo`](super::memo::Memo) if that can
//! go out of date. The stages' results are not listed here:
//! [`Store`](super::store::Store) keeps those for the queries.

use kiln_queries::base::digest::{Digest, decode, encode};
use kiln_storage::{Cache, Table};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Digests of Kiln's own source. What Kiln works out is stored under them, so no release reads another's.
pub(super) const SOURCE_DIGESTS: [&str; 2] = [kiln_queries::SOURCE_DIGEST, env!("KILN_SOURCE_DIGEST")];

#[derive(Clone, Copy, Serialize)]
pub(crate) enum Kind {
    /// The digest of one of a compiler's files.
    CompilerFile,
    /// The macros that a compiler defines under some flags.
    PredefinedMacros,
    /// The compiler that last built a shader.
    LastCompiler,
    /// A wrapper script defines none of the names in some sources.
    WrapperMacros,
    /// A shader's groups and their columns.
    Groups,
    /// A compiler's result for one action. Its key and its form are the same in every release.
    Compile,
    /// What was read from a compile's result.
    ReadBack,
    /// A buffer's layout, as a compiler gave it.
    ConfirmedLayout,
    /// The shared cache has this compile, or all of this shader's.
    Shared,
    /// What is wrong between two stages of a pipeline.
    StagePair,
    /// What a shader's last build was made of, for `kiln why`.
    BuildInputs,
    /// Why the last build compiled what it did.
    Causes,
    /// A shader's last outputs and findings.
    Published,
    /// A file that is made of a whole target's shaders: host structs, or a pack.
    TargetFiles,
    /// All the files that a build of release 0.1.0 wrote. It is only read.
    OutputList,
    /// Signatures and bindings for `kiln report`.
    ReportFacts,
    /// The runs of `kiln shadermake` that `kiln why` can explain.
    ShaderMakeRuns,
    /// Which parts of the source each of a shader's groups depends on.
    Footprints,
    /// A source file as a run read it, to compare its next version with.
    SourceText,
    /// The states of the files for which a shader's groups still hold.
    GroupsRenewal,
    /// A list of permutations as a run read it, to compare its next version with.
    List,
    /// What a generator last printed.
    GeneratorOutput,
    /// The inputs that a generator had at the last build, for `kiln why`.
    GeneratorInputs,
}

impl Kind {
    pub(super) fn row(self, key: &(impl Serialize + ?Sized)) -> Digest {
        Digest::of(&(SOURCE_DIGESTS, self, key))
    }

    /// A `Trace` row is large, or is replaced as its subject changes. The other rows never change.
    pub fn table(self) -> Table {
        match self {
            Self::Compile => Table::Compile,
            Self::ReadBack | Self::ConfirmedLayout | Self::Shared => Table::Stage,
            _ => Table::Trace,
        }
    }
}

/// The value of one kind of record.
pub(crate) trait Record: Serialize + DeserializeOwned {
    const KIND: Kind;
    type Key: Serialize + ?Sized;

    /// The key of its row in the cache. A record that later releases must find overrides this.
    fn row(key: &Self::Key) -> Digest {
        Self::KIND.row(key)
    }

    fn load(cache: &Cache, key: &Self::Key) -> Option<Self> {
        decode(&cache.get(Self::KIND.table(), &Self::row(key).0)?)
    }

    /// The row reaches the disk when the cache is next flushed. A value with no stored form is left out.
    fn save(&self, cache: &Cache, key: &Self::Key) {
        if let Ok(bytes) = encode(self) {
            cache.put(Self::KIND.table(), Self::row(key).0, bytes);
        }
    }
}
