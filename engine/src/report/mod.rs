//! The data of `kiln report`. Its field names are a promise to users; `docs/report.md` lists them.

mod axes;
mod facts;
mod scope;

use std::cmp::Reverse;

use kiln_queries::base::digest::Digest;
use scope::Scope;
use serde_json::{Value, json};

use crate::build::recall::{PastBuild, Recalled, recall};
use crate::error::Result;
use crate::world::{Column, Findings};
use crate::{Project, Session, Severity, lowering, pipeline};

const VERSION: u32 = 1;
const MOST_COMPILES: usize = 10;
const MOST_DIAGNOSTICS: usize = 100;

impl Session {
    /// Checks, and describes each shader and target. It compiles nothing: binaries and compile times come from the
    /// cache, where that holds a build of the present source.
    pub fn report(&mut self, project: &Project) -> Result<Value> {
        let mut shaders = Vec::new();
        let mut summary = self.run(project, |session, gatherer| {
            lowering::run(project, None, &mut session.workers, gatherer)?;
            let all = recall(session, project)?;
            for recalled in all.iter().filter(|recalled| !recalled.swept.sweep.is_left_out()) {
                gatherer.add(&recalled.swept, findings(recalled));
                shaders.push(shader(recalled, project, session)?);
            }
            let stages = all.iter().map(|Recalled { swept, build }| pipeline::Stage {
                swept,
                linkage: build.as_ref().map_or(&swept.groups.linkage, |build| &build.linkage),
            });
            pipeline::check(&project.pipelines, &stages.collect::<Vec<_>>(), &mut session.workers, gatherer)
        })?;
        // A cut must not hide errors behind warnings.
        summary.diagnostics.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
        Ok(json!({
            "version": VERSION,
            "permutations": summary.permutations,
            "slices": summary.slices,
            "failed": summary.failed,
            "shaders": shaders,
            "diagnostics": cut(summary.diagnostics.iter(), MOST_DIAGNOSTICS, |diagnostic| json!(diagnostic)),
            "notes": summary.notes,
        }))
    }
}

/// The first items of a list, and how many there are in all.
fn cut<T>(items: impl ExactSizeIterator<Item = T>, most: usize, describe: impl FnMut(T) -> Value) -> Value {
    json!({ "total": items.len(), "items": items.take(most).map(describe).collect::<Value>() })
}

fn findings<'a>(recalled: &'a Recalled) -> &'a Column<Findings> {
    recalled.build.as_ref().map_or(&recalled.swept.groups.findings, |build| &build.findings)
}

fn shader(recalled: &Recalled, project: &Project, session: &mut Session) -> Result<Value> {
    let Recalled { swept, build } = recalled;
    let (sweep, groups) = (swept.sweep, &swept.groups);
    let mut scope = Scope::new(swept);
    let slices: Column<Option<Digest>> =
        (0..groups.len()).map(|group| groups.slices.get(group).map(|slice| slice.digest)).collect();
    let binaries = build.as_ref().map(|build| &build.binaries);
    let fails = |group| findings(recalled).get(group).iter().any(|finding| project.levels.is_error(finding));
    let failures: Vec<bool> = (0..groups.len()).map(fails).collect();
    let mut report = json!({
        "name": sweep.name,
        "target": sweep.target,
        "file": project.shown(&sweep.file),
        "stage": sweep.line.options.profile.stage(),
        "permutations": scope.sets.count(scope.selected),
        "slices": scope.distinct(&slices),
        "binaries": binaries.map(|binaries| scope.distinct(binaries)),
        "compile_milliseconds": build.as_ref().map(|build| build.compiles.iter().map(|compile| u64::from(compile.0)).sum::<u64>()),
        "axes": axes::describe(&mut scope, &slices, binaries, &failures),
        "slowest": build.as_ref().map(|build| slowest(build, &mut scope)),
    });
    for (name, list) in facts::describe(&mut scope, session)? {
        report[name] = list;
    }
    Ok(report)
}

fn slowest(build: &PastBuild, scope: &mut Scope) -> Value {
    let mut compiles: Vec<_> = build.compiles.iter().collect();
    compiles.sort_by_key(|(milliseconds, groups)| (Reverse(*milliseconds), scope.first(groups)));
    cut(compiles.into_iter(), MOST_COMPILES, |(milliseconds, groups)| {
        scope.with_condition(json!({ "milliseconds": milliseconds }), groups)
    })
}
