//! Which permutations a run is about. The rest are still analyzed, so that no output goes stale.

mod used;

use std::path::PathBuf;

use indexmap::IndexSet;

use crate::error::{Error, Result};
use crate::project::{Project, Sweep};
use crate::space::{self, Set, Sets};

/// A part of a project: the permutations that pass every field. The default is everything.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Names of shaders or modules. Empty for all.
    pub shaders: Vec<String>,
    /// Names of targets. Empty for all.
    pub targets: Vec<String>,
    /// An expression like the manifest's `where`. It does not narrow a shader that lacks one of its names.
    pub condition: Option<String>,
    /// A file with a line `shader [target] A=1 B=2` for each permutation that is wanted.
    pub used: Option<PathBuf>,
}

impl Project {
    /// Limits compiles, counts and diagnostics to `selection`, in place of any earlier one.
    pub fn select(&mut self, selection: &Selection) -> Result<()> {
        let shaders = self.sweeps.iter().map(|sweep| sweep.name.as_str());
        check_names("shader", &selection.shaders, shaders.chain(self.modules.iter().map(|module| &*module.name)))?;
        check_names("target", &selection.targets, self.sweeps.iter().map(Sweep::target_name))?;
        let admits = |names: &[String], name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
        let start = |sweep: &Sweep| {
            let is_named = admits(&selection.shaders, &sweep.name) && admits(&selection.targets, sweep.target_name());
            (sweep.sets.clone(), if is_named { sweep.allowed } else { Set::NONE })
        };
        let mut chosen: Vec<(Sets, Set)> = self.sweeps.iter().map(start).collect();
        if let Some(condition) = &selection.condition {
            narrow_by(condition, &self.sweeps, &mut chosen)?;
        }
        if let Some(path) = &selection.used {
            self.configuration.push(path.clone());
            for ((sets, set), mut cubes) in chosen.iter_mut().zip(used::read(path, &self.sweeps)?) {
                let listed = sets.of_cubes(&mut cubes);
                *set = sets.and(*set, listed);
            }
        }
        for (sweep, chosen) in self.sweeps.iter_mut().zip(chosen) {
            sweep.narrowed = (chosen.1 != sweep.allowed).then_some(chosen);
        }
        let takes_modules = selection.targets.is_empty() && selection.used.is_none();
        for module in &mut self.modules {
            module.is_selected = takes_modules && admits(&selection.shaders, &module.name);
        }
        Ok(())
    }
}

fn check_names<'a>(what: &str, wanted: &[String], known: impl Iterator<Item = &'a str>) -> Result<()> {
    let known: IndexSet<&str> = known.collect();
    let unknown = wanted.iter().find(|name| !known.contains(name.as_str()));
    unknown.map_or(Ok(()), |name| Err(Error::unknown(what, name, known.into_iter())))
}

fn narrow_by(condition: &str, sweeps: &[Sweep], chosen: &mut [(Sets, Set)]) -> Result<()> {
    let lacking: Vec<_> =
        sweeps.iter().map(|sweep| space::unknown_names(condition, &sweep.space, &sweep.line.defines)).collect();
    if let Some(name) = lacking.iter().flatten().find(|name| lacking.iter().all(|names| names.contains(name))) {
        let known: IndexSet<&str> =
            sweeps.iter().flat_map(|sweep| space::known_names(&sweep.space, &sweep.line.defines)).collect();
        return Err(Error::unknown("axis, value or define", name.as_str(), known.into_iter()));
    }
    for ((sweep, (sets, set)), _) in sweeps.iter().zip(chosen).zip(lacking).filter(|(_, names)| names.is_empty()) {
        let holding = space::constraint(condition, &sweep.space, &sweep.line.defines, sets)
            .map_err(|error| Error::Usage(format!("cannot select `{condition}`: {}; {}", error.message, error.help)))?;
        *set = sets.and(*set, holding);
    }
    Ok(())
}
