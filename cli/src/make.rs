//! The jobserver of the build system that started this process.

use std::sync::OnceLock;

use jobserver::Client;

static INHERITED: OnceLock<Client> = OnceLock::new();

/// Must run before this process opens any file.
pub fn inherit_jobserver() {
    // SAFETY: nothing is open yet, so a descriptor that MAKEFLAGS names is either closed or inherited, and nothing
    // else here owns it. The crate checks that it is an open pipe.
    #[allow(unsafe_code, reason = "there is no safe way to adopt an inherited descriptor")]
    let found = unsafe { Client::from_env_ext(true) };
    if let Ok(client) = found.client {
        INHERITED.get_or_init(|| client);
    }
}

pub fn jobserver() -> Option<Client> {
    INHERITED.get().cloned()
}
