//! Reuses an include's expansion whenever the macros and files that it read are unchanged.

use std::hash::{Hash, Hasher};

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::include::{Probe, folder_of};
use super::macros::MacroId;
use super::outline::Outline;
use super::{Preprocessor, Reads, Step};
use crate::declarations::Chunk;
use crate::diagnostic::{Finding, Location};
use crate::digest::Digest;
use crate::symbol::Symbol;

/// Expansions kept per file. A header that reads many axes has too many to search; this is a guess.
const VARIANTS: usize = 24;

#[derive(Default)]
pub struct Expansions {
    /// By the file's digest and a hash of the folders that its own includes would be searched in.
    indices: DashMap<(Digest, u64), usize, FxBuildHasher>,
    variants: boxcar::Vec<boxcar::Vec<Expansion>>,
}

struct Expansion {
    /// Defined macros come first, since they are the likeliest to differ.
    inputs: Vec<(Symbol, MacroId)>,
    probes: Vec<Probe>,
    reads: Reads,
    outputs: Vec<(Symbol, MacroId)>,
    chunks: Vec<Chunk>,
    findings: Vec<Finding<Location>>,
    cost: usize,
}

impl Expansions {
    fn of(&self, key: (Digest, u64)) -> &boxcar::Vec<Expansion> {
        let known = self.indices.get(&key).map(|index| *index);
        &self.variants[known
            .unwrap_or_else(|| *self.indices.entry(key).or_insert_with(|| self.variants.push(boxcar::Vec::new())))]
    }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn enter_or_reuse(&mut self, path: Symbol, outline: &'a Outline) -> Step<()> {
        // An include in the middle of a declaration has no declarations of its own to keep.
        if !self.output.cut() || self.transcript.is_some() {
            return self.enter(path, outline);
        }
        let variants = self.pool.expansions.of((outline.source.digest, self.search_context(path)));
        if let Some((_, expansion)) = variants.iter().find(|(_, expansion)| self.fits(expansion)) {
            return self.replay(expansion, outline);
        }
        if variants.count() >= VARIANTS {
            return self.enter(path, outline);
        }
        let mark = self.macros.enter_file();
        let outer_reads = std::mem::take(&mut self.reads);
        let (probes, findings, chunks) = (self.probes.len(), self.findings.len(), self.output.chunks().len());
        let (unrepeatable, spent) = (self.unrepeatable, self.spent);
        let entered = self.enter(path, outline);
        let reads = std::mem::replace(&mut self.reads, outer_reads);
        self.reads.extend(&reads);
        entered?;
        if self.output.cut() && self.unrepeatable == unrepeatable {
            let mut inputs: Vec<_> = self.macros.reads_since(mark).iter().map(|read| (read.name, read.value)).collect();
            inputs.sort_by_key(|(_, value)| *value == MacroId::UNDEFINED);
            let mut probes = self.probes[probes..].to_vec();
            probes.sort_unstable();
            probes.dedup();
            variants.push(Expansion {
                inputs,
                probes,
                reads,
                outputs: self.macros.writes_since(mark).collect(),
                chunks: self.output.chunks()[chunks..].to_vec(),
                findings: self.findings[findings..].to_vec(),
                cost: self.spent - spent,
            });
        }
        self.macros.leave_file(mark);
        Ok(())
    }

    fn search_context(&self, path: Symbol) -> u64 {
        let mut hasher = FxHasher::default();
        let mut previous = None;
        for folder in self.open_files.iter().map(|file| file.path).chain([path]).map(folder_of) {
            if previous.replace(folder) != Some(folder) {
                folder.hash(&mut hasher);
            }
        }
        (&self.setup.include_folders, self.setup.legacy_macros, self.setup.ignore_line_directives).hash(&mut hasher);
        hasher.finish()
    }

    fn fits(&self, expansion: &Expansion) -> bool {
        let state = |path| self.files.open(path).state(|outline| outline.source.digest);
        expansion.inputs.iter().all(|&(name, value)| self.macros.peek(name) == value)
            && expansion.probes.iter().all(|&(path, expected)| state(path) == expected)
    }

    fn replay(&mut self, expansion: &Expansion, outline: &Outline) -> Step<()> {
        self.spend(expansion.cost, crate::lex::Position { file: outline.source.path, offset: 0 })?;
        for &(name, _) in &expansion.inputs {
            self.macros.read(name);
        }
        for &(name, value) in &expansion.outputs {
            self.macros.write(name, value);
        }
        self.reads.extend(&expansion.reads);
        self.probes.extend(&expansion.probes);
        self.findings.extend_from_slice(&expansion.findings);
        self.output.append(&expansion.chunks);
        Ok(())
    }
}
