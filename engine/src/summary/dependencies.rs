//! What a run depended on, for a build system that decides when to run it again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::disk::real_path;
use crate::base::sources::Sources;
use crate::project::Project;

/// The paths whose change could change a run's result. All are absolute.
#[derive(Clone, Debug, Default)]
pub struct Dependencies {
    files: BTreeSet<PathBuf>,
    absent: BTreeSet<PathBuf>,
}

impl Dependencies {
    /// The manifest and its fragments, the sources, modules and their ABIs, the compiler's files, and the programs and
    /// inputs of generators and steps.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    /// The folders in which a new entry could shadow an include, supply a missing one, or match a pattern.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let parents: BTreeSet<&Path> = self.absent.iter().filter_map(|path| path.parent()).collect();
        let existing = parents.into_iter().filter_map(|parent| parent.ancestors().find(|folder| folder.is_dir()));
        existing.collect::<BTreeSet<_>>().into_iter()
    }

    pub(crate) fn add_files(&mut self, files: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.files.extend(files.into_iter().filter_map(|file| std::path::absolute(file).ok()));
    }

    pub(crate) fn add_sources(&mut self, project: &Project, sources: &Sources) {
        self.add_files(project.manifest.iter().chain(&project.configuration));
        let modules = project.modules.iter().flat_map(|module| [&module.file, &module.abi]);
        self.add_files(modules.map(|path| sources.root().join(path)));
        let (found, absent) = sources.tried();
        self.add_files(found);
        self.absent.extend(absent);
        // A build changes its own output folder, which would then always look newer than the build.
        let outputs = real_path(&project.output_folder).ok();
        for folder in project.searched_folders.iter().filter_map(|folder| real_path(folder).ok()) {
            if outputs
                .as_ref()
                .is_none_or(|outputs| !folder.starts_with(outputs) || sources.root().starts_with(outputs))
            {
                self.absent.insert(folder.join("*"));
            }
        }
    }
}
