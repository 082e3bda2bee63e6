//! The data of `kiln report`. Its field names are a promise to users; `docs/report.md` lists them.

mod axes;
mod facts;
mod listed;
mod scope;

use std::cmp::Reverse;

use kiln_queries::base::diagnostic::Severity;
use kiln_queries::base::digest::Digest;
use scope::Scope;
use serde_json::{Value, json};

use crate::base::Context;
use crate::base::error::Result;
use crate::build::recall::{PastBuild, Recalled};
use crate::project::Project;
use crate::session::Session;
use crate::world::Column;

const VERSION: u32 = 1;
const MOST_COMPILES: usize = 10;
const MOST_DIAGNOSTICS: usize = 100;

impl Session {
    /// Checks, and describes each shader and target. It compiles nothing: binaries and compile times come from the
    /// cache, where that holds a build of the present source.
    pub fn report(&mut self, project: &Project) -> Result<Value> {
        let mut shaders = Vec::new();
        let mut summary = self.check_with_last_build(project, |recalled, context| {
            shaders.push(describe_shader(recalled, project, context)?);
            Ok(())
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

fn describe_shader(recalled: &Recalled, project: &Project, context: &Context) -> Result<Value> {
    let Recalled { analyzed, build } = recalled;
    let (shader, groups) = (analyzed.shader, &analyzed.groups);
    let mut scope = Scope::new(analyzed, context.sources());
    let slices: Column<Option<Digest>> =
        groups.ids().map(|group| groups.columns.slice[group].map(|slice| slice.digest)).collect();
    let binaries = build.as_ref().map(|build| &build.binaries);
    let fails = |group| recalled.findings()[group].iter().any(|finding| shader.levels.is_error(finding));
    let failures: Vec<bool> = groups.ids().map(fails).collect();
    let mut report = json!({
        "name": shader.name,
        "target": shader.target,
        "file": project.shown(&shader.file),
        "stage": shader.line.options.profile.stage(),
        "permutations": scope.sets.count(scope.selected),
        "slices": scope.distinct(&slices),
        "binaries": binaries.map(|binaries| scope.distinct(binaries)),
        "compile_milliseconds": build.as_ref().map(|build| build.compiles.iter().map(|compile| u64::from(compile.milliseconds)).sum::<u64>()),
        "axes": axes::describe(&mut scope, &slices, binaries, &failures)?,
        "slowest": build.as_ref().map(|build| slowest(build, &mut scope)),
    });
    for (name, list) in facts::describe(&mut scope, context)? {
        report[name] = list;
    }
    Ok(report)
}

fn slowest(build: &PastBuild, scope: &mut Scope) -> Value {
    let mut compiles: Vec<_> = build.compiles.iter().collect();
    compiles.sort_by_key(|compile| (Reverse(compile.milliseconds), scope.first(&compile.groups)));
    cut(compiles.into_iter(), MOST_COMPILES, |compile| {
        scope.with_condition(json!({ "milliseconds": compile.milliseconds }), &compile.groups)
    })
}
