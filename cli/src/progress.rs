//! What shows while a run is under way: the errors that are known early, and on a terminal a progress bar.

use std::sync::mpsc;

use indicatif::{ProgressBar, ProgressStyle};
use kiln_engine::{Diagnostic, Phase, Session};

use crate::render;

/// Also returns the diagnostics that have been shown.
pub fn during<T>(session: &mut Session, work: impl FnOnce(&mut Session) -> T) -> (T, Vec<Diagnostic>) {
    let style = ProgressStyle::with_template("{msg:>10.bold.cyan} [{bar:30}] {human_pos}/{human_len} {elapsed}");
    let bar =
        ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> "));
    if !bar.is_hidden() {
        let bar = bar.clone();
        session.on_progress(move |progress| {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
            bar.set_message(match progress.phase {
                Phase::Compiling => "compiling",
                Phase::RunningSteps => "running steps",
                Phase::Waiting => "waiting for another build",
                _ => "analyzing",
            });
        });
    }
    let (sender, shown) = mpsc::channel();
    let hidden = bar.clone();
    session.on_known_errors(move |errors| {
        // A session may outlive this call, and nobody listens then.
        let _ = sender.send(hidden.suspend(|| render::first_diagnostics(errors)).to_vec());
    });
    let result = work(session);
    bar.finish_and_clear();
    (result, shown.try_iter().flatten().collect())
}
