//! Compiles that ask the compiler a question, and whose binaries are not published.

use kiln_queries::base::digest::Keyed;
use kiln_queries::database::Work;
use kiln_queries::formats::container::Container;

use super::Scheduler;
use crate::base::threads::Analyzer;
use crate::build::results::StoredCompile;
use crate::build::task::Sealed;
use crate::build::{Bytes, Task};
use crate::toolchain::{Action, Compiler, Fault};

impl Scheduler<'_> {
    /// From the cache, or else from the compiler, which counts as `work`.
    pub(in crate::build) fn probe(
        &self,
        compiler: &Compiler,
        action: &Keyed<Action>,
        work: Work,
    ) -> Result<StoredCompile, Fault> {
        let _turn = self.context.turns.take(action.digest, || self.context.threads.is_cancelled());
        if let Some(stored) = self.results.get(action.digest) {
            return Ok(stored);
        }
        let finished = tracing::info_span!("probe", file = action.main).in_scope(|| compiler.run_probe(action))?;
        self.context.store.executions.count(work);
        self.check_inputs_unchanged(action)?;
        Ok(self.results.store(finished))
    }

    /// The same compile without `-Qstrip_reflect`, if only that can tell which resources `binary` has.
    pub(super) fn probe_names(
        &self,
        task: &Task,
        sealed: &Sealed,
        binary: &[u8],
        analyzer: &Analyzer,
    ) -> Result<Option<Bytes>, Fault> {
        let strips = |word: &String| word.strip_prefix(['-', '/']) == Some("Qstrip_reflect");
        let Some(slice) = sealed.slice().filter(|_| sealed.action.arguments.iter().any(strips)) else {
            return Ok(None);
        };
        let bound = Container::parse(binary).ok().and_then(|container| container.resources().ok()?).unwrap_or_default();
        if bound.iter().all(|found| found.name.is_some()) || analyzer.database.analyze(slice).bindings.can_name(&bound)
        {
            return Ok(None);
        }
        // The buffers of a trimmed slice would be described with their padding.
        let mut action = Action::clone(&task.seal_whole(analyzer, self.context.sources()).action);
        action.arguments.retain(|word| !strips(word));
        let compiler = &task.build.compiler;
        let stored = self.probe(compiler, &compiler.seal(action), Work::NameProbe)?;
        Ok(self.results.binary(&stored))
    }
}
