//! Which permutations a run is about. The rest are still analyzed, so that no output goes stale.

mod used;

use std::path::PathBuf;

use indexmap::IndexSet;

use crate::base::error::{Error, Result};
use crate::project::space::{self, Set, Sets};
use crate::project::{Project, Shader};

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
        let shaders = self.shaders.iter().map(|shader| shader.name.as_str());
        check_names("shader", &selection.shaders, shaders.chain(self.modules.iter().map(|module| &*module.name)))?;
        check_names("target", &selection.targets, self.shaders.iter().map(Shader::target_name))?;
        let admits = |names: &[String], name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
        let start = |shader: &Shader| {
            let is_named = admits(&selection.shaders, &shader.name) && admits(&selection.targets, shader.target_name());
            (shader.sets.clone(), if is_named { shader.allowed } else { Set::NONE })
        };
        let mut chosen: Vec<(Sets, Set)> = self.shaders.iter().map(start).collect();
        if let Some(condition) = &selection.condition {
            narrow_by(condition, &self.shaders, &mut chosen)?;
        }
        if let Some(path) = &selection.used {
            self.configuration.push(path.clone());
            for ((sets, set), mut cubes) in chosen.iter_mut().zip(used::read(path, &self.shaders)?) {
                let listed = sets.of_cubes(&mut cubes);
                *set = sets.and(*set, listed);
            }
        }
        for (shader, chosen) in self.shaders.iter_mut().zip(chosen) {
            shader.selection = (chosen.1 != shader.allowed).then_some(chosen);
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

fn narrow_by(condition: &str, shaders: &[Shader], chosen: &mut [(Sets, Set)]) -> Result<()> {
    let lacking: Vec<_> =
        shaders.iter().map(|shader| space::unknown_names(condition, &shader.space, &shader.line.defines)).collect();
    if let Some(name) = lacking.iter().flatten().find(|name| lacking.iter().all(|names| names.contains(name))) {
        let known: IndexSet<&str> =
            shaders.iter().flat_map(|shader| space::known_names(&shader.space, &shader.line.defines)).collect();
        return Err(Error::unknown("axis, value or define", name.as_str(), known.into_iter()));
    }
    for ((shader, (sets, set)), lacking) in shaders.iter().zip(chosen).zip(lacking) {
        if !lacking.is_empty() {
            continue;
        }
        let holding = space::constraint(condition, &shader.space, &shader.line.defines, sets)
            .map_err(|error| Error::Usage(format!("cannot select `{condition}`: {}; {}", error.message, error.help)))?;
        *set = sets.and(*set, holding);
    }
    Ok(())
}
