//! Ends a compiler's process, and all that it started, even if ours is killed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use parking_lot::Mutex;
pub(super) use system::{Guard, serve_if_guard};

/// macOS marks a new pipe close-on-exec in a second step. A child started in between would hold it open, and so hide
/// the death of a worker from us, or ours from the worker.
pub(super) fn one_spawn_at_a_time<T>(spawn: impl FnOnce() -> T) -> T {
    static SPAWNING: Mutex<()> = Mutex::new(());
    let _guard = cfg!(target_os = "macos").then(|| SPAWNING.lock());
    spawn()
}
