//! A request that is kept. It is found by a [`Which`] without any allocation.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::Equivalent;

use crate::project::Which;

/// A [`Which`] that owns its texts. It is as the program gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Request {
    pub shader: Option<String>,
    pub target: Option<String>,
    pub config: Option<String>,
    pub row: Option<String>,
    pub step: Option<String>,
    pub defines: Vec<(String, String)>,
}

impl Request {
    pub(super) fn new(which: &Which) -> Arc<Self> {
        let [shader, target, config, row, step] =
            [which.shader, which.target, which.config, which.row, which.step].map(|name| name.map(String::from));
        let defines = which.defines.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Arc::new(Self { shader, target, config, row, step, defines })
    }

    /// Lends it out as a [`Which`].
    pub fn as_which<T>(&self, borrow: impl FnOnce(&Which) -> T) -> T {
        let defines: Vec<(&str, &str)> = self.defines.iter().map(|(name, value)| (&**name, &**value)).collect();
        let [shader, target, config, row, step] = self.names();
        borrow(&Which { shader, target, config, row, step, defines: &defines })
    }

    fn names(&self) -> [Option<&str>; 5] {
        [&self.shader, &self.target, &self.config, &self.row, &self.step].map(Option::as_deref)
    }
}

impl Hash for Request {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_which(|which| which.hash(state));
    }
}

impl Equivalent<Arc<Request>> for Which<'_> {
    fn equivalent(&self, request: &Arc<Request>) -> bool {
        [self.shader, self.target, self.config, self.row, self.step] == request.names()
            && self.defines.iter().copied().eq(request.defines.iter().map(|(name, value)| (&**name, &**value)))
    }
}
