//! What to do about refused slices. One typo refuses thousands, and their originals would all say the same.
//!
//! So an original is compiled only for a slice with an error that no earlier slice had. If the originals confirm all
//! of a slice's errors, it is refused with their wording, which can point into macros. Otherwise the slice itself may
//! be at fault, and its own original decides.

use kiln_queries::base::diagnostic::{Finding, Location};

use super::Scheduler;
use crate::base::error::Result;
use crate::build::{ReadBack, Task};
use crate::world::Findings;

/// An error's message, and its places: its own, if it has one, and then those of its notes.
pub(super) type Identity = (String, Vec<(String, u32, u32)>);

fn identity(error: &Finding<Location>) -> Identity {
    (error.message.clone(), error.labels.iter().map(|(at, _)| (at.file.clone(), at.line, at.column)).collect())
}

/// Gives each of these tasks, whose slices were refused, a read-back for its original.
pub(super) fn resolve(refused: &[Task], scheduler: &mut Scheduler) -> Result<()> {
    let errors: Vec<Vec<Identity>> = scheduler.context.threads.analyze(refused, |analyzer, task| {
        let Some(read_back) = scheduler.read_back(task) else { return Vec::new() };
        let anchored = read_back
            .anchored
            .iter()
            .map(|finding| task.build.analyzed.permutation(analyzer, task.index).place(finding));
        anchored.chain(read_back.placed.clone()).filter(Finding::is_error).map(|error| identity(&error)).collect()
    })?;
    let mut originals = Vec::new();
    for (task, errors) in refused.iter().zip(&errors).filter(|(task, _)| task.is_selected) {
        for error in errors {
            scheduler.first_originals.entry(error.clone()).or_insert_with(|| {
                let original = task.original();
                originals.push(original);
                original.key
            });
        }
    }
    scheduler.run(originals)?;

    let cases: Vec<_> = refused.iter().zip(&errors).collect();
    let wordings = scheduler.context.threads.analyze(&cases, |analyzer, (task, errors)| {
        let permutation = task.build.analyzed.permutation(analyzer, task.index);
        let confirm = |error| {
            let first = scheduler.first_originals.get(error)?;
            let error = confirmed(error, scheduler.read_backs.get(first)?)?;
            // A note about a macro may quote a definition that only that original has.
            let is_own = *first == task.original().key;
            (is_own || error.labels.iter().all(|(at, _)| permutation.reads(at))).then_some(error)
        };
        errors.iter().map(confirm).collect::<Option<Findings>>()
    })?;
    let (mut inferred, mut unsettled) = (Vec::new(), Vec::new());
    for (task, wording) in refused.iter().zip(wordings) {
        match (wording, scheduler.read_back(task)) {
            (Some(placed), Some(slice)) if !placed.is_empty() => {
                let read_back = ReadBack {
                    compile: slice.compile.clone(),
                    action_key: slice.action_key,
                    source_key: slice.source_key,
                    contents: slice.contents.clone(),
                    placed,
                    ..ReadBack::default()
                };
                inferred.push((task.original(), read_back));
            }
            _ => unsettled.push(task.original()),
        }
    }
    scheduler.run(unsettled)?;
    for (original, read_back) in inferred {
        scheduler.infer(&original, read_back);
    }
    Ok(())
}

/// The original's wording of a slice's error.
fn confirmed((message, places): &Identity, original: &ReadBack) -> Option<Finding<Location>> {
    if !original.was_refused() {
        return None;
    }
    let place = places.first();
    let is_same_line = |error: &&Finding<Location>| {
        let own = error.labels.first().map(|(at, _)| (&at.file, at.line));
        own == place.map(|(file, line, _)| (file, *line))
    };
    let same_message = || original.placed.iter().filter(|error| error.is_error() && error.message == *message);
    let exact = same_message().find(|error| identity(error).1.first() == place);
    exact.or_else(|| same_message().find(is_same_line)).or_else(|| same_message().next()).cloned()
}
