//! Compiles one permutation, at the cost of that one.

use std::sync::Arc;

use kiln_queries::formats::container::is_unsigned_dxil;

use super::{Binary, Compiled, Session};
use crate::base::error::{RequestError, Result};
use crate::build::{Scheduler, ShaderBuild, prepare_steps};
use crate::project::{Coverage, Project, Resolved, Which};
use crate::publish::UNSIGNED_DXIL;
use crate::summary::Collector;
use crate::world::{AnalyzedShader, first_macro_read};

/// What a caller learns of a request before its compile.
pub(crate) trait Observer {
    /// The request has been analyzed. It may yet turn out to name no permutation.
    fn analyzed(&mut self, _build: &ShaderBuild) {}
    /// It names the permutation that this line of a `--used` file names.
    fn resolved(&mut self, _line: impl FnOnce() -> String) {}
}

impl Observer for () {}

impl Session {
    /// Compiles one permutation, unless the cache has it, and writes no outputs. The bytes are those that a build gives.
    ///
    /// A macro that is no axis is ignored if the permutation does not read it, and is an error if it does. The same
    /// goes for an axis that is given none of its values, unless a list sets it. An axis that is left out is undefined.
    pub fn compile(&mut self, project: &Project, which: &Which) -> Result<Compiled> {
        let mut binary = None;
        let summary = self.run(project, |session, collector| {
            binary = session.compile_one(project, which, &mut (), collector)?;
            Ok(())
        })?;
        Ok(Compiled { binary, is_stale: false, summary })
    }

    /// As [`compile`](Self::compile), for a caller that knows when sources change, and calls [`Self::refresh`] then.
    /// It also leaves the flushing of the cache to the caller.
    pub(crate) fn compile_as_last_read(
        &mut self,
        project: &Project,
        which: &Which,
        observer: &mut impl Observer,
    ) -> Result<Compiled> {
        let mut collector = self.collector(project);
        let binary = self.compile_one(project, which, observer, &mut collector);
        let summary = self.summarize(collector);
        Ok(Compiled { binary: binary?, is_stale: false, summary })
    }

    fn compile_one(
        &mut self,
        project: &Project,
        which: &Which,
        observer: &mut impl Observer,
        collector: &mut Collector,
    ) -> Result<Option<Arc<Binary>>> {
        let shader = project.shader(which.shader, which.target, which.config)?;
        let resolved = shader.resolve(which)?;
        shader.generate_sources(self.context.sources());
        let step = which.step.map(|name| shader.step_named(name)).transpose()?;
        let only = project.only(shader, resolved.index, step);
        let coverages = only.shaders.iter().map(Coverage::of_request).collect();
        let mut builds = self.prepare(&only, coverages)?;
        prepare_steps(&mut builds, &self.compilers.limits, &self.context)?;
        let Some(build) = builds.first() else { return Ok(None) };
        observer.analyzed(build);
        self.refuse_unfit_macros(&build.analyzed, &resolved)?;
        observer.resolved(|| shader.used_line(resolved.index));

        let mut scheduler = Scheduler::new(&self.context, self.open_remote(project)?);
        let plans = scheduler.plan(&[build]);
        scheduler.complete(&plans)?;
        let mut results = ShaderBuild::results_of_each(&[build], &plans, &scheduler)?;
        scheduler.run_steps(&[build], &mut results)?;
        let groups = results.pop().unwrap_or_default();
        let binary = groups.first().filter(|group| group.binary().is_some()).and_then(|group| {
            let read_back = group.read_back?;
            let result = scheduler.results.with_bytes(read_back.result()?)?;
            let bytes = group.step_outputs.last().map_or(result.binary, |&output| scheduler.results.blob(output))?;
            Some(Binary::new(bytes, result.pdb.map(|(_, content)| content), read_back.reflection.clone()))
        });
        if binary.as_ref().is_some_and(|binary| is_unsigned_dxil(binary.bytecode())) {
            collector.summary.notes.push(UNSIGNED_DXIL.into());
        }
        collector.add_shader(&build.analyzed, &groups.into_iter().map(|group| group.findings).collect());
        scheduler.finish(&[], &mut collector.summary);
        Ok(binary.map(Arc::new))
    }

    fn refuse_unfit_macros(&self, analyzed: &AnalyzedShader, resolved: &Resolved) -> Result<()> {
        let mut axes_read = analyzed.groups.columns.trace.distinct().flat_map(|trace| &trace.axes_read);
        if let Some(&axis) = axes_read.find(|&&axis| resolved.open_axes.contains(&axis.into())) {
            return Err(analyzed.shader.needs_value(axis.into()));
        }
        match first_macro_read(analyzed, resolved.index, &resolved.extra_macros, &self.context)? {
            Some(name) => {
                Err(RequestError::NotAnAxis { shader: analyzed.shader.name.clone(), name: name.into() }.into())
            }
            None => Ok(()),
        }
    }
}
