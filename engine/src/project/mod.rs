//! What to build: each shader for each of its targets, with its permutations.

mod extras;
mod in_code;
mod listing;
mod loose;
pub(crate) mod manifest;
mod selection;
mod shader;
pub(crate) mod space;
mod step;
mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) use extras::{Compression, Extras, Language, SymbolFolder};
pub use in_code::{Manifest, ManifestShader, ManifestTarget};
use indexmap::{IndexMap, IndexSet};
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::{Axis, join_path};
pub(crate) use kiln_reader::format::UNDEFINED;
pub use listing::ShaderInfo;
pub(crate) use loose::Loose;
pub(crate) use selection::{Coverage, Resolved, regions_of_line};
pub use selection::{Selection, Which};
pub(crate) use shader::{Shader, portable};
pub(crate) use step::Step;

use crate::base::diagnostic::Diagnostic;
use crate::base::disk::slashed;
use crate::base::error::{Error, NameKind, RequestError, Result};
use crate::toolchain::remote::RemoteSettings;

/// A manifest that has been read and checked.
#[derive(Debug)]
pub struct Project {
    /// As the user named it; empty for the working directory.
    pub(crate) folder: PathBuf,
    pub(crate) output_folder: PathBuf,
    /// None if it was not read from a file.
    pub(crate) manifest: Option<PathBuf>,
    /// The other files that this was read from, or that its generators rest on.
    pub(crate) configuration: Vec<PathBuf>,
    /// The folders in which a new file could match a pattern of the manifest.
    pub(crate) searched_folders: Vec<PathBuf>,
    pub(crate) shaders: Vec<Shader>,
    pub(crate) pipelines: Vec<Pipeline>,
    pub(crate) modules: Vec<Module>,
    pub(crate) remote: RemoteSettings,
    pub(crate) generators: Vec<Generator>,
    /// For each generator that an editor has not let run, why not.
    pub(crate) withheld_generators: Vec<Diagnostic>,
    /// Warnings from reading it, which each run repeats.
    pub(crate) notes: Vec<String>,
}

/// A `[[generator]]`, whose tables have become part of the project.
#[derive(Debug)]
pub(crate) struct Generator {
    /// It tells this one from all others.
    pub key: Digest,
    pub command: String,
    /// The digests of its program and its inputs, by their paths.
    pub inputs: BTreeMap<String, Digest>,
}

/// Shaders that are used together, for one target.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub name: String,
    /// Indices of the project's shaders, in the order in which they run.
    pub stages: Vec<usize>,
}

/// A `[[module]]` of the manifest. Its paths start from the project's folder.
#[derive(Debug)]
pub(crate) struct Module {
    pub name: String,
    pub file: PathBuf,
    pub abi: PathBuf,
    pub is_selected: bool,
}

impl Module {
    pub fn output_name(&self) -> String {
        format!("{}.spv", self.name)
    }
}

impl Project {
    /// Reads `kiln.toml`. `path` is that file or its folder. This runs the manifest's generators, unless the cache in
    /// `.kiln/` beside it has what they print.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &[])
    }

    /// As [`load`](Self::load), with macros that override the manifest's. One that is a shader's axis fixes that axis.
    pub fn load_with(path: impl AsRef<Path>, defines: &[(String, String)]) -> Result<Self> {
        manifest::load(path.as_ref(), defines, &|_| (), &Default::default())
    }

    /// Reads a manifest from memory, as if it were the `kiln.toml` of `folder`. [`Manifest`] writes such a text.
    pub fn from_text(folder: impl AsRef<Path>, manifest: &str) -> Result<Self> {
        manifest::from_text(folder.as_ref(), manifest, &|_| (), &Default::default())
    }

    pub(crate) fn empty(folder: PathBuf) -> Self {
        Self {
            output_folder: folder.join("build"),
            folder,
            manifest: None,
            configuration: Vec::new(),
            shaders: Vec::new(),
            pipelines: Vec::new(),
            modules: Vec::new(),
            searched_folders: Vec::new(),
            remote: RemoteSettings::default(),
            generators: Vec::new(),
            withheld_generators: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Sends archives and their companions to `folder`, and not to `build/` beside the manifest.
    pub fn set_output_folder(&mut self, folder: impl Into<PathBuf>) {
        self.output_folder = folder.into();
    }

    pub(crate) fn output_path(&self, shader: &Shader, extension: &str) -> PathBuf {
        self.output_folder.join(shader.output_name(extension))
    }

    /// The path of a folder for PDBs, from the output folder.
    pub(crate) fn symbol_folder(&self, symbols: &SymbolFolder) -> String {
        match symbols {
            SymbolFolder::FromOutputs(folder) => folder.clone(),
            SymbolFolder::FromProject(folder) => {
                let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or(path.into());
                let folder = absolute(&self.folder.join(folder));
                // After a link, `..` would not lead back out of the output folder.
                slashed(folder.strip_prefix(absolute(&self.output_folder)).unwrap_or(&folder))
            }
        }
    }

    /// The indices of the shaders of each target and config, by their [folder](Shader::target_folder).
    pub(crate) fn shaders_by_target(&self) -> IndexMap<&str, Vec<usize>> {
        let mut targets: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (index, shader) in self.shaders.iter().enumerate() {
            targets.entry(shader.target_folder()).or_default().push(index);
        }
        targets
    }

    /// A name may be left out where there is only one.
    pub(crate) fn shader(&self, shader: Option<&str>, target: Option<&str>, config: Option<&str>) -> Result<&Shader> {
        let named = narrow(self.shaders.iter().collect(), NameKind::Shader, shader, |shader| &shader.name)?;
        let (target, config) = match target.and_then(|target| target.split_once('/')) {
            Some((target, config)) => (Some(target), Some(config)),
            None => (target, config),
        };
        let named = narrow(named, NameKind::Config, config, |shader| shader.config.as_deref().unwrap_or("default"))?;
        let found = narrow(named, NameKind::Target, target, |shader| shader.target_names()[0])?;
        found.first().copied().ok_or_else(|| RequestError::NoShaders.into())
    }

    /// A path of the project, as the user would type it.
    pub(crate) fn shown(&self, path: &str) -> String {
        join_path(&slashed(&self.folder), path)
    }
}

/// The front end's axes, as archives and the API have them.
pub(crate) fn public_axes(axes: &[Axis]) -> Vec<kiln_reader::Axis> {
    axes.iter().map(|axis| kiln_reader::Axis::new(axis.name.clone(), axis.values.clone(), axis.is_one_of)).collect()
}

fn narrow<'a>(
    mut shaders: Vec<&'a Shader>,
    kind: NameKind,
    wanted: Option<&str>,
    name: fn(&Shader) -> &str,
) -> Result<Vec<&'a Shader>> {
    let names: IndexSet<&str> = shaders.iter().map(|shader| name(shader)).collect();
    match wanted {
        Some(wanted) if !names.contains(wanted) => return Err(Error::unknown(kind, wanted, names.into_iter())),
        Some(wanted) => shaders.retain(|shader| name(shader) == wanted),
        None if names.len() > 1 => {
            return Err(RequestError::Ambiguous { kind, choices: names.into_iter().map(String::from).collect() }.into());
        }
        None => {}
    }
    Ok(shaders)
}
