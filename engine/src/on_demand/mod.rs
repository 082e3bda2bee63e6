//! Compiles what a running program asks for, and compiles it again after an edit.
//!
//! [`state`] has an entry for each request, under one lock. Each [`worker`] is a session of its own with one thread,
//! so a long compile holds up no other request, and an edit cancels only the compiles that it reaches. The [`checker`]
//! follows the files. It hands a worker's result on only once it has found the same content in all that the result
//! rests on.

mod checker;
mod live;
mod loader;
mod packed;
mod recorder;
mod request;
mod state;
mod worker;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kiln_reader::Pack;
use live::Live;
use loader::Origin;
use packed::Packed;
pub use request::Request;

use crate::base::error::{Error, Result};
use crate::project::{Which, manifest};
use crate::session::{Compiled, Settings};

/// What a request came to. A faulty shader is a [`Compiled`] with diagnostics, and no error.
pub type Answer = std::result::Result<Arc<Compiled>, Arc<Error>>;

/// Gives a running program its shaders, from a project's sources or from a pack. It may be used from any thread.
///
/// ```no_run
/// # use kiln_engine::{OnDemand, Which};
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let shaders = OnDemand::open("shaders", Default::default())?;
/// let lit = shaders.get(&Which::new("lit", &[("SHADOWS", "1")]))?;
/// // Once a frame:
/// while let Some((request, answer)) = shaders.next_replaced() { /* make the pipeline again */ }
/// # Ok(()) }
/// ```
///
/// Macros are matched as for [`Session::compile`](crate::Session::compile). Dropping it stops its compiles.
pub struct OnDemand(Source);

enum Source {
    Project(Live),
    Pack(Packed),
}

impl OnDemand {
    /// Serves the project of a manifest. `path` is that file or its folder. [`Settings::threads`] is the number of
    /// compiles at once, to which one is added for a request that would otherwise wait behind those after an edit.
    pub fn open(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let manifest = manifest::locate(path.as_ref())?;
        let manifest = std::path::absolute(&manifest).map_err(Error::io("open", &manifest))?;
        Ok(Self(Source::Project(Live::start(Origin::File(manifest), settings)?)))
    }

    /// As [`open`](Self::open), for a manifest in memory. See [`Project::from_text`](crate::Project::from_text).
    pub fn from_text(folder: impl AsRef<Path>, manifest: &str, settings: Settings) -> Result<Self> {
        let folder = std::path::absolute(Path::new(".").join(&folder)).map_err(Error::io("open", folder.as_ref()))?;
        Ok(Self(Source::Project(Live::start(Origin::Text { folder, manifest: manifest.into() }, settings)?)))
    }

    /// Answers the same requests from a pack, with no compiler, no sources and no threads.
    pub fn from_pack(pack: Pack) -> Self {
        Self(Source::Pack(Packed::new(pack)))
    }

    /// Waits for the permutation. An answer that is already there costs one lookup.
    pub fn get(&self, which: &Which) -> Answer {
        self.ask(which, || None).unwrap_or_else(|| Err(Error::Cancelled.into()))
    }

    /// Starts on the permutation if that is needed, and waits at most this long. None if it is not ready by then, as
    /// it is not for a moment after each save.
    pub fn poll(&self, which: &Which, timeout: Duration) -> Option<Answer> {
        self.ask(which, || Instant::now().checked_add(timeout))
    }

    fn ask(&self, which: &Which, deadline: impl FnOnce() -> Option<Instant>) -> Option<Answer> {
        match &self.0 {
            Source::Project(live) => live.ask(which, deadline),
            Source::Pack(packed) => Some(packed.get(which)),
        }
    }

    /// Forgets a request, and stops its compile. Whoever waits for it gets [`Error::Cancelled`].
    pub fn cancel(&self, which: &Which) {
        match &self.0 {
            Source::Project(live) => live.cancel(which),
            Source::Pack(packed) => packed.forget(which),
        }
    }

    /// A request whose binary, diagnostics or error an edit has changed, with its new answer. Each is given once,
    /// however many edits there were.
    pub fn next_replaced(&self) -> Option<(Arc<Request>, Answer)> {
        self.live()?.next_replaced()
    }

    /// Makes every later answer rest on the files as they are now. The system tells of a save within milliseconds, so
    /// this is for a program that has just written a file itself, and for volumes that tell nothing.
    pub fn refresh(&self) {
        self.live().into_iter().for_each(Live::refresh);
    }

    /// Adds a line to this file for each permutation that is compiled or found from now on, unless it has that line.
    /// `kiln build --used` reads such a file. With a pack, this does nothing.
    pub fn record_to(&self, path: impl AsRef<Path>) -> Result<()> {
        self.live().map_or(Ok(()), |live| live.record_to(path.as_ref()))
    }

    fn live(&self) -> Option<&Live> {
        if let Source::Project(live) = &self.0 { Some(live) } else { None }
    }
}
