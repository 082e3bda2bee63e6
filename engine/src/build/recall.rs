//! What earlier builds left in the cache for the present source. No compiler is looked for or run.

use indexmap::IndexMap;
use kiln_queries::base::digest::Digest;

use super::prepare::LastCompiler;
use super::{GroupResult, Scheduler, ShaderBuild};
use crate::base::Context;
use crate::base::error::Result;
use crate::base::records::Record;
use crate::project::Project;
use crate::toolchain::Compiler;
use crate::world::{AnalyzedShader, Column, Findings, GroupId, LinkageColumns, explore};

pub(crate) struct Recalled<'a> {
    pub analyzed: AnalyzedShader<'a>,
    /// None unless the cache has the compiler's result for every selected group that needs one.
    pub build: Option<PastBuild>,
}

impl Recalled<'_> {
    /// The last build's, or else the predicted ones.
    pub fn findings(&self) -> &Column<Findings> {
        self.build.as_ref().map_or(&self.analyzed.groups.findings, |build| &build.findings)
    }

    pub fn linkage(&self) -> &LinkageColumns {
        self.build.as_ref().map_or(&self.analyzed.groups.columns.linkage, |build| &build.linkage)
    }
}

/// Each column has a row for each group.
pub(crate) struct PastBuild {
    pub binaries: Column<Option<Digest>>,
    pub findings: Column<Findings>,
    pub linkage: LinkageColumns,
    pub compiles: Vec<PastCompile>,
}

pub(crate) struct PastCompile {
    pub milliseconds: u32,
    /// The selected groups that it served.
    pub groups: Vec<GroupId>,
}

/// Analyzes each shader with the macros of the compiler that last built it, so that its slices are that build's.
pub(crate) fn recall<'a>(project: &'a Project, context: &Context) -> Result<Vec<Recalled<'a>>> {
    let (mut shaders, mut compilers) = (Vec::new(), Vec::new());
    for (shader, coverage) in project.shaders.iter().zip(project.coverages()) {
        let backend = shader.compiler.backend;
        let compiler =
            LastCompiler::load(context.cache(), &shader.output_name("")).map(|last| Compiler::absent(backend, last.0));
        let predefined = compiler.as_ref().and_then(|compiler| compiler.predefined(&shader.line, context.cache()).ok());
        shaders.push(AnalyzedShader::new(shader, coverage, backend, predefined));
        compilers.push(compiler);
    }
    explore(&mut shaders, context)?;
    let (mut scheduler, mut recalled) = (Scheduler::new(context, None), Vec::new());
    for (analyzed, compiler) in shaders.into_iter().zip(compilers) {
        recalled.push(match compiler {
            Some(compiler) => {
                let build = ShaderBuild::new(analyzed, compiler, None, context.sources())?;
                Recalled { build: past_build(&build, &mut scheduler)?, analyzed: build.analyzed }
            }
            None => Recalled { analyzed, build: None },
        });
    }
    Ok(recalled)
}

fn past_build(build: &ShaderBuild, scheduler: &mut Scheduler) -> Result<Option<PastBuild>> {
    let plan = build.plan();
    let mut compiles: IndexMap<Digest, PastCompile> = IndexMap::new();
    for task in plan.iter().flatten().filter(|task| task.is_selected) {
        if !scheduler.recall(task) {
            return Ok(None);
        }
        let last = scheduler.fallback(task).unwrap_or(*task);
        if !scheduler.recall(&last) {
            return Ok(None);
        }
        if let Some(read_back) = scheduler.read_back(&last)
            && let Some(stored) = &read_back.compile
        {
            let first_use = || PastCompile { milliseconds: stored.milliseconds, groups: Vec::new() };
            compiles.entry(read_back.action_key).or_insert_with(first_use).groups.push(task.group);
        }
    }
    let results = ShaderBuild::results_of_each(&[build], &[plan], scheduler)?.pop().unwrap_or_default();
    Ok(Some(PastBuild {
        compiles: compiles.into_values().collect(),
        binaries: results.iter().map(GroupResult::binary).collect(),
        linkage: build.linkage(&results),
        findings: results.into_iter().map(|result| result.findings).collect(),
    }))
}
