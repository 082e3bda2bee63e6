//! Reads `kiln.toml` into a [`Project`].

mod axes;
mod extras;
mod files;
mod flags;
mod list;
mod macros;
mod module;
mod names;
mod pipeline;
mod remote;
mod schema;
mod shader;

use std::path::{Path, PathBuf};

pub(crate) use files::EntryPattern;
use kiln_queries::base::diagnostic::{Level, Levels, Lint};
use kiln_queries::syntax::preprocess::check_definition;
use names::{LooseNames, Names};
use toml::Spanned;

use super::Project;
use crate::base::disk::canonical_folder;
use crate::base::document::Document;
use crate::base::error::{Error, RequestError, Result};
use crate::base::text::suggest;

pub(crate) const FILE_NAME: &str = "kiln.toml";

/// `path` is the manifest or its folder.
pub(crate) fn locate(path: &Path) -> Result<PathBuf> {
    let file = if path.is_file() { path.into() } else { path.join(FILE_NAME) };
    let file: PathBuf = file.strip_prefix(".").unwrap_or(&file).into();
    if !file.is_file() {
        return Err(Error::NoManifest(file));
    }
    Ok(file)
}

/// Something that is about to be read, besides the manifest itself.
pub(crate) enum Input<'a> {
    File(&'a Path),
    /// Some entries of a folder.
    Entries(&'a Path, &'a EntryPattern),
}

/// A manifest that is being read, and the project so far.
struct Reader<'a> {
    document: &'a Document,
    manifest: &'a schema::Manifest,
    /// From the command line.
    defines: &'a [(String, String)],
    observer: &'a dyn Fn(Input),
    /// The project's folder, absolute.
    root: PathBuf,
    project: Project,
    loose_names: LooseNames,
}

/// `defines` override the manifest's.
pub(crate) fn load(path: &Path, defines: &[(String, String)], observer: &dyn Fn(Input)) -> Result<Project> {
    check_defines(defines)?;
    let file = locate(path)?;
    let document = Document::read(&file)?;
    let mut project = Project::empty(file.parent().unwrap_or(Path::new("")).into());
    project.configuration.push(file);
    read(&document, project, defines, observer)
}

pub(crate) fn from_text(folder: &Path, text: &str, observer: &dyn Fn(Input)) -> Result<Project> {
    let document = Document { path: "<manifest in memory>".into(), text: text.trim_start_matches('\u{feff}').into() };
    read(&document, Project::empty(Path::new(".").join(folder)), &[], observer)
}

/// Fills in an empty project.
fn read(
    document: &Document,
    project: Project,
    defines: &[(String, String)],
    observer: &dyn Fn(Input),
) -> Result<Project> {
    let manifest: &schema::Manifest = &document.parse_toml()?;
    for tables in [&manifest.target, &manifest.config] {
        let mut names = Names::default();
        tables.iter().try_for_each(|table| names.add_without_folder(&table.name, document))?;
    }
    // A mistake there counts even if there are only modules.
    levels(manifest.lints.iter(), document)?;

    let root = canonical_folder(&project.folder)?;
    let mut reader =
        Reader { document, manifest, defines, observer, root, project, loose_names: LooseNames::default() };
    let files = files::of_tables(&manifest.shader, &mut reader)?;
    let (default_names, mut names) = (files::DefaultNames::new(&manifest.shader, &files), Names::default());
    for (table, files) in manifest.shader.iter().zip(&files) {
        let shared = reader.shared(table)?;
        for file in files {
            for entry in &shared.entries {
                let name = default_names.name_of(table, file, entry);
                names.add(&name, document)?;
                reader.add_shaders(name.get_ref(), file, entry, &shared)?;
            }
        }
    }
    let mut project = reader.project;
    project.remote = remote::read(&manifest.remote, document)?;
    project.modules = module::read(&manifest.module, document)?;
    if manifest.shader.is_empty() && manifest.module.is_empty() {
        let help = "add a `[[shader]]` table with a `file` and a `profile`";
        return Err(document.error(0..0, "this manifest has no shader", help));
    }
    project.pipelines = pipeline::read_all(&manifest.pipeline, &project.shaders, document)?;
    for &stage in project.pipelines.iter().flat_map(|pipeline| &pipeline.stages) {
        project.shaders[stage].is_linked = true;
    }
    Ok(project)
}

/// Checks what `-D` defines on Kiln's own command line.
pub(crate) fn check_defines(defines: &[(String, String)]) -> Result<()> {
    for (name, value) in defines {
        check_definition(name, value).map_err(|reason| RequestError::BadDefine {
            name: name.clone(),
            value: value.clone(),
            reason,
        })?;
    }
    Ok(())
}

/// Where a lint is named twice, the first counts.
fn levels<'a>(named: impl Iterator<Item = (&'a Spanned<String>, &'a Level)>, document: &Document) -> Result<Levels> {
    let mut levels = Levels::default();
    for (name, &level) in named {
        levels.0.extend(lint(name, level, document)?.map(|lint| (lint, level)));
    }
    Ok(levels)
}

/// None if the level is the only one that the lint can have.
fn lint(name: &Spanned<String>, level: Level, document: &Document) -> Result<Option<Lint>> {
    let (text, names) = (name.get_ref().replace('_', "-"), Lint::ALL.iter().map(|lint| lint.name()));
    match Lint::ALL.iter().find(|lint| lint.name() == text) {
        None => Err(document.error(
            name.span(),
            format!("there is no diagnostic `{text}`"),
            suggest(&text, &names.collect::<Vec<_>>()),
        )),
        Some(lint) if lint.level() != Level::Fatal => Ok(Some(*lint)),
        Some(_) if level == Level::Deny => Ok(None),
        Some(_) => {
            Err(document.error(name.span(), format!("`{text}` is always an error"), "it leaves nothing to build"))
        }
    }
}
