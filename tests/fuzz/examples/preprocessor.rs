//! A line of DXC's flags, then source files. Work reused from other permutations must not change a result.

#![no_main]

use kiln_fuzz::{Project, job, on_worker_stack};
use kiln_queries::database::Database;
use kiln_queries::syntax::preprocess::Axis;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_worker_stack(|| check(&String::from_utf8_lossy(bytes))));

fn check(input: &str) {
    let (flags, text) = input.split_once('\n').unwrap_or(("", input));
    let axes = vec![Axis::new("A".into(), vec![None, Some("1".into())])];
    let Some(job) = job(&format!("-T ps_6_0 {flags}"), axes) else { return };
    let project = Project::new(text);
    let second_permutation = |database: &Database| {
        let unit = database.permutation(&job, 1).unit();
        let declarations = unit.declarations().filter(|_| !unit.failed);
        let tokens: Vec<_> = declarations.map(|id| database.pool().declaration(id).tokens.clone()).collect();
        (tokens, unit.findings.clone(), unit.reads.clone(), unit.probes.clone())
    };
    let warm = project.database();
    warm.transcribe(&job);
    warm.permutation(&job, 0).unit();
    assert_eq!(second_permutation(&warm), second_permutation(&project.database()));
}
