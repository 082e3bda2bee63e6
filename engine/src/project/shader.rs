//! One shader for one target.

use std::path::Path;
use std::sync::Arc;

use kiln_queries::base::diagnostic::Levels;
use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::options::{CommandLine, Switches};
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Dialect, Job, Mounts, join_path};

use super::space::{Region, Set, Sets, Space};
use super::{Extras, Loose, Step};
use crate::base::disk::relative_to;
use crate::base::sources::Sources;
use crate::toolchain::{Backend, Choice, Modelling};

/// A `[[shader]]` of the manifest, with the settings of one of its targets.
#[derive(Clone, Debug)]
pub(crate) struct Shader {
    pub name: String,
    /// With configs, the target's name, a `/` and the config's.
    pub target: Option<String>,
    pub config: Option<String>,
    /// Like the include folders, relative to the project's folder.
    pub file: String,
    /// Included before the first line of `file`, as they would be named after `#include` in the project's folder.
    pub forced_includes: Vec<String>,
    pub mounts: Mounts,
    pub line: CommandLine,
    pub space: Space,
    pub sets: Sets,
    /// The permutations that `where` admits.
    pub allowed: Set,
    /// The axes that the command line's defines have narrowed `allowed` by, each with the indices of its values.
    pub fixed_axes: Vec<(usize, Vec<usize>)>,
    /// The selected ones, if not all. Their sets are a copy of `sets` with more in it.
    pub selection: Option<(Sets, Set)>,
    pub compiler: Choice,
    /// Whether the compiler may be given slices.
    pub slices: bool,
    /// Whether each permutation also gets a file of its own.
    pub loose: Option<Loose>,
    pub extras: Extras,
    /// Its target's, and then its config's.
    pub steps: Arc<[Step]>,
    pub levels: Levels,
    /// Whether it is a stage of a pipeline.
    pub is_linked: bool,
}

/// A path as keys have it: from the project's folder `root`, and with forward slashes.
pub(crate) fn portable(root: &Path, path: &str) -> String {
    relative_to(root, Path::new(&join_path("", path)))
}

struct Wrapper {
    path: String,
    text: String,
}

impl Shader {
    /// `root` is the project's folder, absolute.
    pub fn new(root: &Path, file: &str, mut line: CommandLine, space: Space) -> Self {
        let portable = |path: &str| portable(root, path);
        line.include_folders = line.include_folders.iter().map(|folder| portable(folder)).collect();
        line.input_files.iter_mut().for_each(|input| input.path = portable(&input.path));
        Self {
            name: file.into(),
            target: None,
            config: None,
            file: portable(file),
            slices: !line.options.switches.intersects(Switches::NEEDS_ORIGINAL | Switches::DEBUG_INFORMATION),
            line,
            sets: Sets::new(&space),
            space,
            allowed: Set::ALL,
            fixed_axes: Vec::new(),
            selection: None,
            compiler: Choice::default(),
            loose: None,
            extras: Extras::default(),
            steps: Arc::default(),
            levels: Levels::default(),
            forced_includes: Vec::new(),
            mounts: Mounts::default(),
            is_linked: false,
        }
    }

    /// DXC has no flag for a forced include, so a shader with any is compiled through a file that Kiln makes up.
    fn wrapper(&self) -> Option<Wrapper> {
        if self.forced_includes.is_empty() {
            return None;
        }
        let file = self.mounts.bypass(&self.file);
        let text: String =
            self.forced_includes.iter().chain([&file]).map(|name| format!("#include \"{name}\"\n")).collect();
        Some(Wrapper { path: format!("force-include.{:?}.hlsl", Digest::of(&text)), text })
    }

    /// Lets `sources` serve the main file of its jobs.
    pub fn generate_sources(&self, sources: &Sources) {
        if let Some(Wrapper { path, text }) = self.wrapper() {
            sources.generate(&path, &text);
        }
    }

    /// What the front end needs, for a compiler of this kind that defines these macros.
    pub fn job(&self, backend: &dyn Backend, predefined: Predefined) -> Keyed<Job> {
        let dialect = match backend.modelling(&self.line.options) {
            Modelling::Sliced(dialect) => dialect,
            Modelling::Checked | Modelling::Opaque => Dialect::Foreign,
        };
        let mut options = self.line.options.clone();
        if dialect == Dialect::Fxc {
            options.switches |= Switches::DXBC | Switches::RESERVE_REGISTERS;
        }
        Keyed::new(Job {
            file: self.wrapper().map_or_else(|| self.file.clone(), |wrapper| wrapper.path),
            include_folders: self.line.include_folders.clone(),
            mounts: self.mounts.clone(),
            defines: self.line.defines.clone(),
            axes: self.space.axes().to_vec(),
            predefined,
            dialect,
            options: Keyed::new(options),
        })
    }

    pub fn output_name(&self, extension: &str) -> String {
        join_path(self.target_folder(), &format!("{}.{extension}", self.name))
    }

    /// Where its outputs go, from the output folder. Empty without targets and configs.
    pub fn target_folder(&self) -> &str {
        self.target.as_deref().unwrap_or_default()
    }

    pub fn target_name(&self) -> &str {
        self.target.as_deref().unwrap_or("default")
    }

    /// Its target's name without its config's, and with it.
    pub fn target_names(&self) -> [&str; 2] {
        let whole = self.target_name();
        [whole.split('/').next().unwrap_or(whole), whole]
    }

    pub fn selected(&self) -> (&Sets, Set) {
        self.selection.as_ref().map_or((&self.sets, self.allowed), |(sets, set)| (sets, *set))
    }

    pub fn is_left_out(&self) -> bool {
        matches!(self.selection, Some((_, Set::NONE)))
    }

    /// Whether any permutation of this group is selected.
    pub fn selects(&self, group: &Region) -> bool {
        self.selection.as_ref().is_none_or(|(sets, set)| sets.first_in(*set, group).is_some())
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
