//! Shares the machine through a GNU make jobserver: one compile is free, and each further one needs a token.

use std::sync::Arc;

use jobserver::{Acquired, Client, HelperThread};
use parking_lot::{Condvar, Mutex};

/// A thread that waits must be woken by a token or by the end of the free compile, whichever comes first. So none
/// reads from the jobserver itself; the crate's helper does.
pub(crate) struct Tokens {
    /// Without it, compiles take turns.
    helper: Option<HelperThread>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_implicit_taken: bool,
    /// Never more than there are threads waiting.
    arrived: Vec<Acquired>,
    waiting: usize,
    requested: usize,
}

/// Leave to run one compile, until it is dropped.
pub(crate) struct Token<'a> {
    shared: &'a Shared,
    /// None for the implicit token, which every process has.
    acquired: Option<Acquired>,
}

impl Tokens {
    pub fn new(client: Client) -> Self {
        let shared = Arc::<Shared>::default();
        let receiver = shared.clone();
        let helper = client.into_helper_thread(move |token| {
            let mut state = receiver.state.lock();
            state.requested = state.requested.saturating_sub(1);
            // After an error nobody is woken, or they would ask again without end.
            if let Ok(token) = token
                && state.arrived.len() < state.waiting
            {
                state.arrived.push(token);
                receiver.changed.notify_all();
            }
        });
        Self { helper: helper.ok(), shared }
    }

    pub fn acquire(&self) -> Token<'_> {
        let mut state = self.shared.state.lock();
        state.waiting += 1;
        let acquired = loop {
            if !std::mem::replace(&mut state.is_implicit_taken, true) {
                break None;
            }
            if let Some(token) = state.arrived.pop() {
                break Some(token);
            }
            if let Some(helper) = self.helper.as_ref().filter(|_| state.requested < state.waiting) {
                state.requested += 1;
                helper.request_token();
            }
            self.shared.changed.wait(&mut state);
        };
        let waiting = state.waiting - 1;
        state.waiting = waiting;
        state.arrived.truncate(waiting);
        Token { shared: &self.shared, acquired }
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        if self.acquired.is_none() {
            self.shared.state.lock().is_implicit_taken = false;
            self.shared.changed.notify_all();
        }
    }
}
