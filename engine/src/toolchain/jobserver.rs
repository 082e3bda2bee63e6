//! Shares the machine through a GNU make jobserver: one compile or step is free, and each further one needs a token.

use std::sync::{Arc, OnceLock};

use jobserver::{Acquired, Client};
use parking_lot::{Condvar, Mutex};

pub(super) struct Jobserver {
    client: Client,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Every process has one token without asking.
    is_implicit_token_taken: bool,
    /// Tokens that have arrived. There are never more than there are threads waiting.
    arrived: Vec<Acquired>,
    waiting: usize,
    is_asking: bool,
}

/// Permission to run one compile or step, until it is dropped.
pub(super) struct Token<'a> {
    jobserver: &'a Jobserver,
    /// None for the implicit token.
    acquired: Option<Acquired>,
}

impl Jobserver {
    /// None if the environment names no jobserver that can be reached.
    #[allow(unsafe_code)]
    pub fn of_this_process() -> Option<Arc<Self>> {
        static CONNECTED: OnceLock<Option<Arc<Jobserver>>> = OnceLock::new();
        let connect = || {
            // SAFETY: the crate adopts the descriptors that the environment names. Make closes them for a rule that
            // it does not trust, so `true` has it refuse any that is no pipe. It uses copies, and closes neither.
            let client = unsafe { Client::from_env_ext(true) }.client.ok()?;
            Some(Arc::new(Self { client, state: Mutex::default(), changed: Condvar::new() }))
        };
        CONNECTED.get_or_init(connect).clone()
    }

    /// A waiting thread must wake when a token arrives or the implicit one is free again, whichever comes first. So
    /// another thread does the blocking read. The crate's own helper thread would install a signal handler.
    pub fn acquire(self: &Arc<Self>) -> Token<'_> {
        let mut state = self.state.lock();
        state.waiting += 1;
        let acquired = loop {
            if !state.is_implicit_token_taken {
                state.is_implicit_token_taken = true;
                break None;
            }
            if let Some(acquired) = state.arrived.pop() {
                break Some(acquired);
            }
            if !state.is_asking {
                state.is_asking = true;
                let jobserver = self.clone();
                // If no thread starts, compiles take turns with the implicit token.
                drop(std::thread::Builder::new().spawn(move || jobserver.ask_for_one()));
            }
            self.changed.wait(&mut state);
        };
        state.waiting -= 1;
        state.release_spares();
        Token { jobserver: self, acquired }
    }

    fn ask_for_one(&self) {
        // After an error `is_asking` stays set, so that nobody asks again.
        let Ok(acquired) = self.client.acquire() else { return };
        let mut state = self.state.lock();
        state.arrived.push(acquired);
        state.is_asking = false;
        state.release_spares();
        self.changed.notify_all();
    }
}

impl State {
    fn release_spares(&mut self) {
        self.arrived.truncate(self.waiting);
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        if self.acquired.is_none() {
            self.jobserver.state.lock().is_implicit_token_taken = false;
            self.jobserver.changed.notify_all();
        }
    }
}
