//! The answer to a request for one permutation.

use std::sync::{Arc, OnceLock};

use kiln_queries::base::diagnostic::Lint;
use kiln_queries::base::digest::Digest;
use kiln_reader::Reflection;

use crate::summary::Summary;

/// What one permutation came to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Compiled {
    /// None if the permutation has an error, and no earlier binary is kept in its place.
    pub binary: Option<Arc<Binary>>,
    /// Whether [`Settings::keep_stale`](crate::Settings::keep_stale) has kept the binary from an earlier source.
    pub is_stale: bool,
    /// The diagnostics, and the work that this answer took.
    pub summary: Summary,
}

impl Compiled {
    /// Whether it failed because the compiler crashed or the like, and not for a mistake in the shader.
    pub fn has_compiler_fault(&self) -> bool {
        self.has(Lint::CompilerFault)
    }

    pub(crate) fn has(&self, lint: Lint) -> bool {
        self.summary.diagnostics.iter().any(|diagnostic| diagnostic.name == lint.name())
    }
}

/// Bytecode, with what describes it.
#[derive(Debug)]
pub struct Binary {
    bytecode: Arc<[u8]>,
    pdb: Option<Arc<[u8]>>,
    /// The reflection is read from this when it is first asked for.
    json: String,
    reflection: OnceLock<Option<Reflection>>,
}

impl Binary {
    pub(crate) fn new(bytecode: Arc<[u8]>, pdb: Option<Arc<[u8]>>, json: String) -> Self {
        Self { bytecode, pdb, json, reflection: OnceLock::new() }
    }

    pub(crate) fn of_pack(bytecode: Vec<u8>, reflection: Option<Reflection>) -> Self {
        Self { bytecode: bytecode.into(), pdb: None, json: String::new(), reflection: reflection.into() }
    }

    /// DXIL, DXBC or SPIR-V; or the output of the [step](crate::Which::step) that was asked for.
    pub fn bytecode(&self) -> &[u8] {
        &self.bytecode
    }

    /// Its symbols, if the manifest asks for any. The reflection has their file's name. A pack has none.
    pub fn pdb(&self) -> Option<&[u8]> {
        self.pdb.as_deref()
    }

    /// None if it comes from a pack without reflection.
    pub fn reflection(&self) -> Option<&Reflection> {
        self.reflection.get_or_init(|| Reflection::from_json(&self.json).ok()).as_ref()
    }

    /// Equal for binaries that a program cannot tell apart.
    pub(crate) fn digest(&self) -> Digest {
        let mut hasher = blake3::Hasher::new();
        for part in [&*self.bytecode, self.pdb().unwrap_or_default(), self.json.as_bytes()] {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        Digest(hasher.finalize().into())
    }
}
