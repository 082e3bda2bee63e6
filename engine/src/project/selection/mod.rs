//! Which permutations a run is about.

mod coverage;
mod request;
mod used;

use std::path::{Path, PathBuf};

pub(crate) use coverage::Coverage;
use glob::Pattern;
use indexmap::IndexSet;
pub(crate) use request::Resolved;
pub use request::Which;
use used::Mistakes;
pub(crate) use used::regions_of_line;

use crate::base::error::{Error, NameKind, RequestError, Result};
use crate::project::space::{self, Set, Sets};
use crate::project::{Project, Shader};

/// A part of a project: the permutations that pass every field. The default is everything.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Names of shaders or modules, or patterns with `*` and `?`. Empty for all.
    pub shaders: Vec<String>,
    /// Names of targets, or patterns. Empty for all.
    pub targets: Vec<String>,
    /// Names of configs, or patterns. Empty for all.
    pub configs: Vec<String>,
    /// An expression like the manifest's `where`. It does not narrow a shader that lacks one of its names.
    pub condition: Option<String>,
    /// A file with a line `shader [target] A=1 B=2` for each permutation that is wanted.
    pub used: Option<PathBuf>,
}

impl Project {
    /// Limits compiles, counts and diagnostics to `selection`, in place of any earlier one.
    pub fn select(&mut self, selection: &Selection) -> Result<()> {
        let names =
            self.shaders.iter().map(|shader| &*shader.name).chain(self.modules.iter().map(|module| &*module.name));
        let shaders = Chosen::new(NameKind::Shader, &selection.shaders, names)?;
        let targets =
            Chosen::new(NameKind::Target, &selection.targets, self.shaders.iter().flat_map(Shader::target_names))?;
        let configs = Chosen::new(
            NameKind::Config,
            &selection.configs,
            self.shaders.iter().filter_map(|shader| shader.config.as_deref()),
        )?;
        let start = |shader: &Shader| {
            let is_named = shaders.admits([shader.name.as_str()])
                && targets.admits(shader.target_names())
                && configs.admits(shader.config.as_deref());
            (shader.sets.clone(), if is_named { shader.allowed } else { Set::NONE })
        };
        let mut chosen: Vec<(Sets, Set)> = self.shaders.iter().map(start).collect();
        if let Some(condition) = &selection.condition {
            narrow_by(condition, &self.shaders, &mut chosen)?;
        }
        if let Some(path) = &selection.used {
            self.configuration.push(path.clone());
            for ((sets, set), regions) in chosen.iter_mut().zip(used::read(path, &self.shaders, Mistakes::Refused)?) {
                let listed = sets.of_regions(&regions);
                *set = sets.and(*set, listed);
            }
        }
        for (shader, chosen) in self.shaders.iter_mut().zip(chosen) {
            shader.selection = (chosen.1 != shader.allowed).then_some(chosen);
        }
        let takes_modules = selection.targets.is_empty() && selection.configs.is_empty() && selection.used.is_none();
        for module in &mut self.modules {
            module.is_selected = takes_modules && shaders.admits([module.name.as_str()]);
        }
        Ok(())
    }

    /// Narrows the selection of the shaders that pass the test to what a `used` file names, or programs have `asked`
    /// for. The lines of the second file may be as old as the cache, so those that no longer fit are passed over.
    pub(crate) fn narrow_to_needed(
        &mut self,
        used: Option<&Path>,
        asked: &Path,
        passes: impl Fn(&Shader) -> bool,
    ) -> Result<()> {
        let none = || vec![Vec::new(); self.shaders.len()];
        let used = used.map_or_else(|| Ok(none()), |path| used::read(path, &self.shaders, Mistakes::Refused))?;
        let asked = used::read(asked, &self.shaders, Mistakes::PassedOver).unwrap_or_else(|_| none());
        for (shader, (used, asked)) in self.shaders.iter_mut().zip(used.iter().zip(&asked)) {
            if passes(shader) {
                let (sets, selected) = shader.selected();
                let mut sets = sets.clone();
                let needed = sets.of_regions(used.iter().chain(asked));
                let set = sets.and(selected, needed);
                shader.selection = (set != shader.allowed).then_some((sets, set));
            }
        }
        Ok(())
    }
}

/// The names that were asked for. None for all.
struct Chosen(Option<IndexSet<String>>);

impl Chosen {
    /// Each of `wanted` must be one of the `known` names, or else a pattern that matches some.
    fn new<'a>(kind: NameKind, wanted: &[String], known: impl Iterator<Item = &'a str>) -> Result<Self> {
        if wanted.is_empty() {
            return Ok(Self(None));
        }
        let (known, mut chosen): (IndexSet<&str>, _) = (known.collect(), IndexSet::new());
        for word in wanted {
            let matching: Vec<&str> = match Pattern::new(word) {
                _ if known.contains(word.as_str()) => vec![word],
                Ok(pattern) => known.iter().copied().filter(|name| pattern.matches(name)).collect(),
                Err(_) => Vec::new(),
            };
            if matching.is_empty() {
                return Err(Error::unknown(kind, word, known.into_iter()));
            }
            chosen.extend(matching.into_iter().map(String::from));
        }
        Ok(Self(Some(chosen)))
    }

    /// Whether something that goes by these names is chosen.
    fn admits<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> bool {
        self.0.as_ref().is_none_or(|chosen| names.into_iter().any(|name| chosen.contains(name)))
    }
}

fn narrow_by(condition: &str, shaders: &[Shader], chosen: &mut [(Sets, Set)]) -> Result<()> {
    let lacking: Vec<_> =
        shaders.iter().map(|shader| space::unknown_names(condition, &shader.space, &shader.line.defines)).collect();
    if let Some(name) = lacking.iter().flatten().find(|name| lacking.iter().all(|names| names.contains(name))) {
        let known: IndexSet<&str> =
            shaders.iter().flat_map(|shader| space::known_names(&shader.space, &shader.line.defines)).collect();
        return Err(Error::unknown(NameKind::Word, name.as_str(), known.into_iter()));
    }
    for ((shader, (sets, set)), lacking) in shaders.iter().zip(chosen).zip(lacking) {
        if !lacking.is_empty() {
            continue;
        }
        let holding = space::constraint(condition, &shader.space, &shader.line.defines, sets).map_err(|error| {
            RequestError::BadCondition {
                condition: condition.into(),
                reason: error.message.to_string(),
                help: error.help.to_string(),
            }
        })?;
        *set = sets.and(*set, holding);
    }
    Ok(())
}
