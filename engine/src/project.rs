//! What to build: each shader for each of its targets, with its permutations.

use std::path::{Path, PathBuf};

use kiln_queries::base::diagnostic::Levels;
use kiln_queries::base::digest::Keyed;
use kiln_queries::base::options::{CommandLine, Switches};
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Dialect, Job, join_path};

use crate::disk::{relative_to, slashed};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use crate::space::{Cube, Set, Sets, Space};
use crate::{Archive, RemoteSettings, manifest};

/// A manifest that has been read and checked.
#[derive(Debug)]
pub struct Project {
    /// As the user named it; empty for the working directory.
    pub(crate) folder: PathBuf,
    pub(crate) output_folder: PathBuf,
    /// The files that this was read from.
    pub(crate) configuration: Vec<PathBuf>,
    pub(crate) sweeps: Vec<Sweep>,
    pub(crate) pipelines: Vec<Pipeline>,
    pub(crate) modules: Vec<crate::lowering::Module>,
    pub(crate) levels: Levels,
    pub(crate) remote: RemoteSettings,
}

/// One shader for one target.
#[derive(Debug)]
pub(crate) struct Sweep {
    pub name: String,
    pub target: Option<String>,
    /// Like the include folders, relative to the project's folder.
    pub file: String,
    pub line: CommandLine,
    pub space: Space,
    pub sets: Sets,
    /// The permutations that `where` admits.
    pub allowed: Set,
    /// The selected ones, if not all. They have sets of their own, because `sets` is part of a cache key.
    pub narrowed: Option<(Sets, Set)>,
    pub compiler: Option<String>,
    /// Whether the compiler may be given slices.
    pub slices: bool,
    /// Whether each permutation also gets a file of its own.
    pub is_loose: bool,
    /// Whether it is a stage of a pipeline.
    pub is_linked: bool,
}

impl Project {
    /// Reads `kiln.toml`. `path` is that file or its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        manifest::load(path.as_ref())
    }

    pub(crate) fn empty(folder: PathBuf) -> Self {
        Self {
            output_folder: folder.join("build"),
            folder,
            configuration: Vec::new(),
            sweeps: Vec::new(),
            pipelines: Vec::new(),
            modules: Vec::new(),
            levels: Levels::default(),
            remote: RemoteSettings::default(),
        }
    }

    /// Sends archives and their companions to `folder`, and not to `build/` beside the manifest.
    pub fn set_output_folder(&mut self, folder: impl Into<PathBuf>) {
        self.output_folder = folder.into();
    }

    pub(crate) fn output_path(&self, sweep: &Sweep, extension: &str) -> PathBuf {
        self.output_folder.join(sweep.output_name(extension))
    }

    /// The bytecode that the last build gave one permutation. A name may be left out where there is only one.
    pub fn extract(&self, shader: Option<&str>, target: Option<&str>, defines: &[(&str, &str)]) -> Result<Vec<u8>> {
        let sweep = self.sweep(shader, target)?;
        let path = self.output_path(sweep, Archive::EXTENSION);
        if !path.exists() {
            return Err(Error::Usage(format!("there is no `{}` yet; run `kiln build` first", path.display())));
        }
        let is_fixed = |&&(name, value): &&(&str, &str)| {
            sweep.line.defines.iter().any(|fixed| fixed.0 == name && fixed.1 == value)
        };
        let varying: Vec<_> = defines.iter().filter(|define| !is_fixed(define)).copied().collect();
        Ok(Archive::open(path)?.find(&varying)?.to_vec())
    }

    fn sweep(&self, shader: Option<&str>, target: Option<&str>) -> Result<&Sweep> {
        let named = narrow(self.sweeps.iter().collect(), "shader", shader, |sweep| &sweep.name)?;
        let found = narrow(named, "target", target, Sweep::target_name)?;
        found.first().copied().ok_or_else(|| Error::Usage("the manifest has no shaders".into()))
    }

    /// A path of the project, as the user would type it.
    pub(crate) fn shown(&self, path: &str) -> String {
        join_path(&slashed(&self.folder), path)
    }
}

fn narrow<'a>(
    mut sweeps: Vec<&'a Sweep>,
    what: &str,
    wanted: Option<&str>,
    name: fn(&Sweep) -> &str,
) -> Result<Vec<&'a Sweep>> {
    let names: indexmap::IndexSet<&str> = sweeps.iter().map(|sweep| name(sweep)).collect();
    match wanted {
        Some(wanted) if !names.contains(wanted) => return Err(Error::unknown(what, wanted, names.into_iter())),
        Some(wanted) => sweeps.retain(|sweep| name(sweep) == wanted),
        None if names.len() > 1 => {
            return Err(Error::Usage(format!("choose one with `--{what}`: {}", Vec::from_iter(names).join(", "))));
        }
        None => {}
    }
    Ok(sweeps)
}

impl Sweep {
    /// `root` is the project's folder, absolute.
    pub fn new(root: &Path, file: &str, mut line: CommandLine, space: Space) -> Self {
        let portable = |path: &str| relative_to(root, Path::new(&join_path("", path)));
        line.include_folders = line.include_folders.iter().map(|folder| portable(folder)).collect();
        line.input_files.iter_mut().for_each(|input| input.path = portable(&input.path));
        Self {
            name: file.into(),
            target: None,
            file: portable(file),
            slices: !line.options.has(Switches::NEEDS_ORIGINAL),
            line,
            sets: Sets::new(&space),
            space,
            allowed: Set::ALL,
            narrowed: None,
            compiler: None,
            is_loose: false,
            is_linked: false,
        }
    }

    pub fn names_glslang(&self) -> bool {
        self.compiler.as_ref().is_some_and(|name| crate::compiler::glslang::is_named_by(Path::new(name)))
    }

    /// Its job for the compiler that the manifest names, as far as that is known without asking it.
    pub fn assumed_job(&self) -> Keyed<Job> {
        if self.names_glslang() { self.glslang_job() } else { self.dxc_job(Predefined::assumed(&self.line.options)) }
    }

    pub fn glslang_job(&self) -> Keyed<Job> {
        self.job(Predefined::assumed_of_glslang(&self.line.options), Dialect::Foreign)
    }

    pub fn dxc_job(&self, predefined: Predefined) -> Keyed<Job> {
        self.job(predefined, Dialect::Dxc)
    }

    fn job(&self, predefined: Predefined, dialect: Dialect) -> Keyed<Job> {
        Keyed::new(Job {
            file: self.file.clone(),
            include_folders: self.line.include_folders.clone(),
            defines: self.line.defines.clone(),
            axes: self.space.axes().to_vec(),
            predefined,
            dialect,
            options: Keyed::new(self.line.options.clone()),
        })
    }

    pub fn output_name(&self, extension: &str) -> String {
        join_path(self.target.as_deref().unwrap_or_default(), &format!("{}.{extension}", self.name))
    }

    pub fn target_name(&self) -> &str {
        self.target.as_deref().unwrap_or("default")
    }

    pub fn selected(&self) -> (&Sets, Set) {
        self.narrowed.as_ref().map_or((&self.sets, self.allowed), |(sets, set)| (sets, *set))
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self.narrowed, Some((_, Set::NONE)))
    }

    /// Whether any permutation of this group is selected.
    pub fn selects(&self, group: Cube) -> bool {
        self.narrowed.as_ref().is_none_or(|(sets, set)| sets.first_in(*set, group).is_some())
    }

    /// The flags that a slice is compiled with.
    pub fn flags(&self) -> Vec<String> {
        self.line.compiler_flags.concat()
    }

    /// The flags that compile one permutation's original source, with `show` applied to each path.
    pub fn full_flags(&self, index: u64, show: impl Fn(&str) -> String) -> Vec<String> {
        let fixed = self.line.defines.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let defines =
            fixed.chain(self.space.defines(index)).flat_map(|(name, value)| ["-D".into(), format!("{name}={value}")]);
        let folders = self.line.include_folders.iter().map(|folder| show(folder));
        let folders = folders.flat_map(|folder| ["-I".into(), if folder.is_empty() { ".".into() } else { folder }]);
        let inputs = self.line.input_files.iter().flat_map(|input| [input.flag.clone(), show(&input.path)]);
        self.flags().into_iter().chain(inputs).chain(defines).chain(folders).collect()
    }
}
