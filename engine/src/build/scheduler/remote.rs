//! Gets many tasks their results from a remote, and offers it those of this machine.

use kiln_queries::base::digest::Digest;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Scheduler;
use crate::base::error::Result;
use crate::build::{ReadBack, ShaderBuild, Task};

impl Scheduler<'_> {
    /// Whether a shader that is up to date must still be built, since the shared cache may lack its compiles.
    pub fn may_have_more_to_share(&self, build: &ShaderBuild) -> bool {
        self.sharing.as_ref().is_some_and(|sharing| sharing.lock().may_lack_compiles_of(build, self.context.cache()))
    }

    /// `advance` is told how many results came.
    pub(super) fn ask_remote(&mut self, tasks: &[Task], mut advance: impl FnMut(usize)) -> Result<()> {
        if self.sharing.is_none() {
            return Ok(());
        }
        let (context, results, is_forced) = (self.context, &self.results, self.is_forced);
        let selected: Vec<_> =
            tasks.iter().filter(|task| task.is_selected && task.build.probe_failure.is_none()).collect();
        let missing = context.threads.analyze(&selected, |analyzer, task| {
            let sealed = task.seal(analyzer, context.sources());
            let is_stored = results.get(sealed.action.digest).is_some() || self.has_only_whole_result(&sealed);
            (is_forced || !is_stored).then_some((sealed.action, &*task.build.compiler))
        })?;
        let Some(sharing) = self.sharing.as_mut().map(Mutex::get_mut) else { return Ok(()) };
        let mut missing: Vec<_> = missing.into_iter().flatten().collect();
        let mut keys = FxHashSet::default();
        missing.retain(|(action, _)| keys.insert(action.digest));
        if !is_forced {
            let downloaded = sharing.download(missing.iter().map(|(action, _)| action.digest), context.cache());
            advance(downloaded.len());
            for (key, _) in results.store_all(downloaded) {
                keys.remove(&key);
            }
            missing.retain(|(action, _)| keys.contains(&action.digest));
        }
        sharing.execute(&missing, |finished| {
            advance(finished.len());
            for (key, stored) in results.store_all(finished) {
                self.compiled_remotely.insert(key, stored);
            }
        });
        Ok(())
    }

    /// `read_backs` has one for each task.
    pub(super) fn offer(&mut self, tasks: &[Task], read_backs: &[Option<ReadBack>]) {
        let Some(sharing) = self.sharing.as_mut().map(Mutex::get_mut) else { return };
        let offered = tasks.iter().zip(read_backs).filter(|(task, _)| sharing.takes_compiles_of(task.build));
        let with_results = offered.filter_map(|(_, read_back)| read_back.as_ref().filter(|it| it.compile.is_some()));
        let keys: Vec<Digest> = with_results.map(|read_back| read_back.action_key).collect();
        sharing.offer(keys.into_iter(), &self.results, self.context.cache());
    }
}
