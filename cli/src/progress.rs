//! The progress bar. It draws only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use kiln_engine::{Phase, Session};

pub fn during<T>(session: &mut Session, work: impl FnOnce(&mut Session) -> T) -> T {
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
                Phase::Waiting => "waiting for another build",
                _ => "analyzing",
            });
        });
    }
    let result = work(session);
    bar.finish_and_clear();
    result
}
