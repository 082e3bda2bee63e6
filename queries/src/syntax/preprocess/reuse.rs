//! Reuses the expansion of an include, or of a run of text, whenever the macros and files that it read are unchanged.

use std::hash::{BuildHasher, Hash, Hasher};

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::files::{Probe, folder_of};
use super::macros::MacroId;
use super::outline::Outline;
use super::{Preprocessor, Reads, Step};
use crate::base::diagnostic::{Finding, Location};
use crate::base::digest::Digest;
use crate::base::limits;
use crate::base::symbol::Symbol;
use crate::syntax::declarations::Chunk;

/// Expansions kept per file. A header that reads many axes has too many to search; this is a guess.
const VARIANTS: usize = 24;

/// A shorter run of text is quicker to read than to look up.
const SHORTEST_RUN: usize = 24;

#[derive(Default)]
pub struct Expansions {
    /// By the file's digest and a hash of its own folder, the include folders and the mounts.
    indices: DashMap<(Digest, u64), usize, FxBuildHasher>,
    variants: boxcar::Vec<Variants>,
}

pub(super) type Variants = boxcar::Vec<Expansion>;

#[derive(Debug, Default)]
pub(super) struct Expansion {
    /// Defined macros come first, since they are the likeliest to differ.
    inputs: Vec<(Symbol, MacroId)>,
    probes: Vec<Probe>,
    /// Names that it looked for in vain beside its includers. They must be missing beside other includers too.
    not_beside_includers: Vec<Symbol>,
    /// If it found a file beside an includer, a hash of all their folders, which must then be the same.
    includers: Option<u64>,
    reads: Reads,
    outputs: Vec<(Symbol, MacroId)>,
    chunks: Vec<Chunk>,
    findings: Vec<Finding<Location>>,
    /// What it counts toward the limits: tokens, includes, and depth below its includer.
    cost: usize,
    includes: usize,
    depth: usize,
}

impl Expansions {
    fn of(&self, key: (Digest, u64)) -> &Variants {
        let known = self.indices.get(&key).map(|index| *index);
        &self.variants[known
            .unwrap_or_else(|| *self.indices.entry(key).or_insert_with(|| self.variants.push(boxcar::Vec::new())))]
    }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn enter_or_reuse(&mut self, path: Symbol, spelling: Symbol, outline: &'a Outline) -> Step<()> {
        // An include in the middle of a declaration has no declarations of its own to keep.
        if !self.output.cut() || self.transcript.is_some() || self.guesses.survey.is_some() {
            return self.enter(path, spelling, outline);
        }
        let variants = self.pool.expansions.of((outline.source.digest, self.own_context(spelling)));
        self.reuse(variants, |this| this.enter(path, spelling, outline))
    }

    /// Reads the current run of text. A header that reads many axes can seldom be reused whole, but its runs of text
    /// often can.
    pub(super) fn read_or_reuse_text(&mut self, outline: &'a Outline) -> Step<()> {
        let is_plain = self.transcript.is_none() && self.line_marks.is_empty() && !self.setup.legacy_macros;
        let next = self.next_piece();
        let piece = &outline.pieces[next - 1];
        let read = |this: &mut Self| this.unless_runaway(outline, piece, Self::read_text);
        if !is_plain || self.text.len() < SHORTEST_RUN || !self.output.cut() {
            return read(self);
        }
        self.reuse(piece.variants.get_or_init(Box::default), |this| {
            read(this)?;
            // A macro's arguments may have gone on past a directive.
            this.unrepeatable += u32::from(this.next_piece() != next);
            Ok(())
        })?;
        self.text = &[];
        Ok(())
    }

    fn reuse(&mut self, variants: &Variants, read: impl FnOnce(&mut Self) -> Step<()>) -> Step<()> {
        if let Some((_, expansion)) = variants.iter().find(|(_, expansion)| self.fits(expansion)) {
            self.replay(expansion);
            return Ok(());
        }
        if variants.count() >= VARIANTS {
            return read(self);
        }
        let mark = self.macros.start_recording();
        let (probes, findings, chunks) = (self.probes.len(), self.findings.len(), self.output.chunks().len());
        let searches = &self.searches;
        let (misses, passed_all, found_at) =
            (searches.misses.len(), searches.passed_all.len(), searches.found_at.len());
        let (unrepeatable, spent, includes) = (self.unrepeatable, self.spent.total, self.includes);
        let outer_deepest = std::mem::replace(&mut self.deepest, self.open_files.len());
        let (entered, mut reads) = self.with_own_reads(read);
        entered?;
        if !self.output.cut() || self.unrepeatable != unrepeatable {
            // This expansion cannot be reused. Store an entry whose cost is too high ever to match: it counts toward
            // `VARIANTS`, so that recording stops for a file that is never reusable.
            variants.push(Expansion { cost: limits::TOKENS + 1, ..Expansion::default() });
        } else {
            let mut inputs: Vec<_> = self.macros.reads_since(mark).collect();
            inputs.sort_by_key(|(_, value)| *value == MacroId::UNDEFINED);
            let mut probes = self.probes[probes..].to_vec();
            let depth = self.open_files.len();
            probes.extend(
                self.searches.misses[misses..].iter().filter(|miss| miss.depth >= depth).map(|miss| miss.probe()),
            );
            let mut not_beside_includers = self.searches.passed_all[passed_all..].to_vec();
            not_beside_includers.sort_unstable();
            not_beside_includers.dedup();
            let needs_includers = self.searches.found_at[found_at..].iter().any(|&found| found < depth);
            probes.sort_unstable();
            probes.dedup();
            reads.tidy();
            variants.push(Expansion {
                inputs,
                probes,
                not_beside_includers,
                includers: needs_includers.then(|| self.includers_context()),
                reads,
                outputs: self.macros.writes_since(mark).collect(),
                chunks: self.output.chunks()[chunks..].to_vec(),
                findings: self.findings[findings..].to_vec(),
                cost: self.spent.total - spent,
                includes: self.includes - includes,
                depth: self.deepest - self.open_files.len(),
            });
        }
        self.deepest = self.deepest.max(outer_deepest);
        self.macros.end_recording(mark);
        Ok(())
    }

    /// A hash of all that decides where the includes of the file at `path` are found.
    pub(super) fn search_context(&self, path: Symbol) -> u64 {
        FxBuildHasher.hash_one((self.own_context(path), self.includers_context()))
    }

    fn own_context(&self, path: Symbol) -> u64 {
        let setup = self.setup;
        FxBuildHasher.hash_one((
            folder_of(path),
            &setup.include_folders,
            &setup.mounts,
            setup.dialect,
            setup.legacy_macros,
            setup.ignore_line_directives,
            setup.warnings,
        ))
    }

    fn includers_context(&self) -> u64 {
        let mut hasher = FxHasher::default();
        let mut previous = None;
        for folder in self.open_files.iter().map(|file| folder_of(file.spelling)) {
            if previous.replace(folder) != Some(folder) {
                folder.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    fn fits(&self, expansion: &Expansion) -> bool {
        let state = |path| self.files.open(path).state(|outline| outline.source.digest);
        let is_not_beside =
            |name: &Symbol| self.beside_open_files(name.as_str()).iter().all(|miss| self.is_missing(miss));
        // One that would pass a limit is read again, so that it stops just where it would without reuse.
        self.spent.total + expansion.cost <= limits::TOKENS
            && self.includes + expansion.includes <= limits::INCLUDES
            && self.open_files.len() + expansion.depth < limits::INCLUDE_DEPTH
            && self.macros.holds(&expansion.inputs)
            && expansion.probes.iter().all(|&(path, expected)| state(path) == expected)
            && expansion.includers.is_none_or(|includers| includers == self.includers_context())
            && expansion.not_beside_includers.iter().all(is_not_beside)
    }

    fn replay(&mut self, expansion: &Expansion) {
        self.spent.total += expansion.cost;
        self.includes += expansion.includes;
        self.deepest = self.deepest.max(self.open_files.len() + expansion.depth);
        if self.macros.is_recording() {
            for &(name, _) in &expansion.inputs {
                self.macros.read(name);
            }
        }
        for &(name, value) in &expansion.outputs {
            self.macros.write(name, value);
        }
        self.reads.extend(&expansion.reads);
        self.probes.extend(&expansion.probes);
        for &name in &expansion.not_beside_includers {
            let misses = self.beside_open_files(name.as_str());
            self.searches.misses.extend(misses);
            self.searches.passed_all.push(name);
        }
        // Which includer's folder it needs is not kept, so it is taken to be the outermost.
        self.searches.found_at.extend(expansion.includers.map(|_| 0));
        self.findings.extend_from_slice(&expansion.findings);
        self.output.append(&expansion.chunks);
    }
}
