//! The compilers of a session. They are kept, with their worker processes, from one run to the next.

use std::path::PathBuf;
use std::sync::Arc;

use kiln_queries::base::options::Options;
use kiln_storage::Cache;
use rustc_hash::FxHashMap;

use super::{Choice, Compiler, Installation, Limits, wrapper};
use crate::base::error::CompilerError;

/// A backend's name, and the path that the user gave.
type Place = (&'static str, Option<PathBuf>);

pub(crate) struct Compilers {
    pub limits: Limits,
    /// The path that the user gave for all shaders.
    named: Option<PathBuf>,
    /// That path, and then `KILN_DXC` as it was at the start of this run.
    overrides: Vec<PathBuf>,
    found_in_this_run: FxHashMap<Place, Arc<Compiler>>,
    found_earlier: FxHashMap<Place, Arc<Compiler>>,
}

impl Compilers {
    pub fn new(named: Option<PathBuf>, limits: Limits) -> Self {
        Self {
            limits,
            named,
            overrides: Vec::new(),
            found_in_this_run: FxHashMap::default(),
            found_earlier: FxHashMap::default(),
        }
    }

    /// Every run looks for its compilers again, since one may have been replaced.
    pub fn begin_run(&mut self) {
        let from_environment = std::env::var_os("KILN_DXC").filter(|path| !path.is_empty()).map(PathBuf::from);
        self.overrides = self.named.iter().cloned().chain(from_environment).collect();
        if !self.found_in_this_run.is_empty() {
            self.found_earlier = std::mem::take(&mut self.found_in_this_run);
        }
    }

    /// The compiler for a shader whose manifest names `named`.
    pub fn choose(&self, named: &Choice, options: &Options) -> Choice {
        named.overridden_by(&self.overrides, options)
    }

    pub fn find(&mut self, choice: &Choice, cache: &Cache) -> Result<Arc<Compiler>, CompilerError> {
        let place = (choice.backend.name(), choice.path.clone());
        if let Some(found) = self.found_in_this_run.get(&place) {
            return Ok(found.clone());
        }
        let mut installation = choice.backend.find(choice.path.as_deref())?;
        let stamp = installation.stamp();
        if installation.is_wrapper || installation.executable.as_deref().is_some_and(wrapper::is_script) {
            // A library beside a wrapper would compile without what the wrapper does.
            installation = Installation { is_wrapper: true, library: None, ..installation };
            let deadline = self.limits.deadline();
            installation.wrapped = Some(wrapper::ask_what_it_runs(choice.backend, &installation, &deadline)?);
        }
        let identity = installation.identity(cache)?;
        let compiler = match self.found_earlier.remove(&place) {
            Some(earlier)
                if earlier.identity == identity && earlier.files() == installation.files && earlier.is_unchanged() =>
            {
                earlier
            }
            _ => Arc::new(Compiler::new(choice.backend, installation, identity, stamp, &self.limits)),
        };
        self.found_in_this_run.insert(place, compiler.clone());
        Ok(compiler)
    }
}
