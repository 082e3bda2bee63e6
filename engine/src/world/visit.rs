//! Analyzes one permutation, which gives the row of its whole group.

use std::borrow::Cow;

use kiln_queries::base::diagnostic::{Finding, Lint};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::{BranchKey, Lookup, Probe};
use kiln_queries::syntax::slice::Slice;

use super::AnalyzedShader;
use super::groups::{BufferUse, DeclaredUse, GroupRow, Linkage, MacrosRead, SliceInfo, Trace};
use crate::base::sources::Sources;
use crate::base::threads::Analyzer;
use crate::toolchain::scan::{folder_of, scan};

pub(super) struct Visit<'t> {
    pub probes: Cow<'t, [Probe]>,
    /// Those that it takes.
    pub branches: &'t [BranchKey],
    pub slice: Option<&'t Slice>,
    pub row: GroupRow,
}

pub(super) fn visit<'t>(analyzed: &AnalyzedShader, index: u64, analyzer: &'t Analyzer, sources: &Sources) -> Visit<'t> {
    if analyzed.is_opaque() {
        return visit_opaque(analyzed, index, analyzer, sources);
    }
    let permutation = analyzed.permutation(analyzer, index);
    let unit = permutation.unit();
    let trace = Trace {
        axes_read: unit.reads.axes.to_vec(),
        macros_read: MacrosRead::new(&analyzed.job.predefined, unit.reads.predefined),
        needs_original: unit.needs_original,
        is_guessed: unit.is_guessed,
        has_all_inputs: unit.has_all_inputs,
        reads_whole_text: unit.reads.whole_text,
        most_files_read: (unit.includes + 1).next_power_of_two() as u32,
    };
    let mut row = GroupRow { trace, own_findings: unit.findings.clone(), ..GroupRow::default() };
    if let Some(slice) = permutation.slice() {
        let (database, pool) = (&analyzer.database, analyzer.database.pool());
        let analysis =
            if analyzed.shader.is_linked { database.analyze_with_flow(slice) } else { database.analyze(slice) };
        let tokens = slice.declarations.iter().map(|&id| pool.declaration(id).tokens.len() as u32).sum();
        row.slice = Some(SliceInfo { digest: slice.digest, tokens });
        row.own_findings.extend(analysis.findings().map(|finding| permutation.place(finding)));
        // A place inside a string is found by searching all branches for that string.
        let mut labels = analysis.findings().flat_map(|finding| &finding.labels);
        row.trace.reads_whole_text |= labels.any(|(anchor, _)| anchor.inside > 0);
        let types = if analyzed.checks_dead_code { permutation.check_all_code() } else { analysis.types };
        let (mistakes, misses) = permutation.mistakes(types);
        row.own_findings.extend(mistakes);
        row.misses = misses;
        if analyzed.has_known_layouts() {
            row.live_buffers = BufferUse::list(analysis.live_buffers().map(|(_, buffer)| buffer));
            if !analyzed.shader.extras.structs.is_empty() {
                row.declared_buffers = DeclaredUse::list(permutation.probed_buffers());
            }
        }
        if !unit.is_guessed {
            row.linkage = if analyzed.shader.is_linked {
                Linkage::of(&analysis, &slice.options, None)
            } else {
                Linkage::of_lone_shader(&analysis)
            };
        }
    }
    Visit { probes: unit.probes.as_slice().into(), branches: &unit.reads.branches, slice: permutation.slice(), row }
}

/// The compiler may read any axis, so each permutation is a group of its own.
fn visit_opaque(analyzed: &AnalyzedShader, index: u64, analyzer: &Analyzer, sources: &Sources) -> Visit<'static> {
    let job = &analyzed.job;
    let scan_from = |files| {
        let folders = job.include_folders.iter().cloned().chain([String::new()]).collect();
        scan(files, folders, &job.mounts, |path, _| vec![folder_of(path, sources)], analyzed.backend, sources)
    };
    let mut found = scan_from(vec![job.file.clone()]);
    if found.has_computed_include {
        // Kiln's own preprocessor works out the names. If it errs, the compiler misses a file, and nothing is stale.
        let probes = &analyzed.permutation(analyzer, index).unit().probes;
        found = scan_from(probes.iter().map(|(path, _)| path.to_string()).collect());
    }
    let problem = match sources.read(&job.file) {
        Lookup::Missing => Some("there is no such file".into()),
        Lookup::Unreadable(reason) => Some(reason),
        Lookup::Found(_) | Lookup::OtherCase(..) => None,
    };
    let unreadable = |reason| Finding::new(Lint::UnreadableFile, format!("cannot read `{}`: {reason}", job.file));
    let trace = Trace {
        axes_read: (0..job.axes.len() as u16).collect(),
        needs_original: true,
        has_all_inputs: problem.is_none(),
        reads_whole_text: true,
        ..Trace::default()
    };
    Visit {
        probes: found.states.into_iter().map(|(path, state)| (Symbol::new(&path), state)).collect(),
        branches: &[],
        slice: None,
        row: GroupRow { trace, own_findings: problem.map(unreadable).into_iter().collect(), ..GroupRow::default() },
    }
}
