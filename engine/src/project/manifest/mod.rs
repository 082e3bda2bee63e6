//! Reads `kiln.toml` into a [`Project`].

mod axes;
mod command;
mod extras;
mod files;
mod finder;
mod flags;
mod fragments;
mod generator;
mod list;
mod macros;
mod module;
mod mounts;
mod names;
mod origin;
mod pipeline;
mod remote;
mod schema;
mod shader;
mod steps;
mod tables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use finder::Finder;
pub(crate) use finder::{EntryPattern, Input};
use fragments::{Fragment, Gatherer, Placed};
use generator::Generators;
pub(crate) use generator::{CachePlace, LoadSettings};
use kiln_queries::base::diagnostic::{Level, Levels, Lint};
use kiln_queries::syntax::preprocess::check_definition;
use names::{LooseNames, Names};
use origin::Origin;
use rustc_hash::{FxHashMap, FxHashSet};
use toml::Spanned;

use super::{Project, Shader, Step};
use crate::base::disk::{canonical_folder, real_path};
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

/// A manifest that is being read, and its shaders so far.
struct Reader<'a> {
    /// Of the manifest itself.
    origin: &'a Origin,
    manifest: &'a schema::Manifest,
    /// From the command line.
    defines: &'a [(String, String)],
    /// The names of all the `one-of` axes, which are no macros in any shader.
    choices: FxHashSet<&'a str>,
    finder: Finder<'a>,
    /// The project's folder, absolute.
    root: PathBuf,
    shaders: Vec<Shader>,
    loose_names: LooseNames,
    /// The steps that have been read so far, by the folder of their target and config.
    steps: FxHashMap<String, Arc<[Step]>>,
}

/// `defines` override the manifest's.
pub(crate) fn load(
    path: &Path,
    defines: &[(String, String)],
    observer: &dyn Fn(Input),
    settings: &LoadSettings,
) -> Result<Project> {
    check_defines(defines)?;
    let file = locate(path)?;
    let document = Document::read_over(&file, &settings.unsaved)?;
    let mut project = Project::empty(file.parent().unwrap_or(Path::new("")).into());
    project.manifest = Some(file);
    read(document, project, defines, observer, settings)
}

pub(crate) fn from_text(
    folder: &Path,
    text: &str,
    observer: &dyn Fn(Input),
    settings: &LoadSettings,
) -> Result<Project> {
    let document = Document { path: "<manifest in memory>".into(), text: text.trim_start_matches('\u{feff}').into() };
    read(document, Project::empty(Path::new(".").join(folder)), &[], observer, settings)
}

/// Fills in an empty project.
fn read(
    document: Document,
    mut project: Project,
    defines: &[(String, String)],
    observer: &dyn Fn(Input),
    settings: &LoadSettings,
) -> Result<Project> {
    let origin = &Origin { document, folder: String::new() };
    let document = &origin.document;
    let manifest: &schema::Manifest = &document.parse_toml()?;
    for tables in [&manifest.target, &manifest.config] {
        let mut names = Names::default();
        tables.iter().try_for_each(|table| names.add_without_folder(&table.name, document))?;
    }
    // A mistake there counts even if there are only modules.
    levels(&manifest.lints, document)?;

    let root = canonical_folder(&project.folder)?;
    let mut finder = Finder::new(project.folder.clone(), observer, &settings.unsaved);
    let mut generators = Generators::new(settings);
    let mut fragments = Vec::new();
    if !manifest.import.is_empty() || !manifest.generator.is_empty() {
        let seen = project.manifest.iter().filter_map(|path| real_path(path).ok()).collect();
        let mut gatherer = Gatherer { finder: &mut finder, generators: &mut generators, root: &root, seen };
        fragments = gatherer.gather(&manifest.import, &manifest.generator, origin, 0)?;
    }
    let tables = placed(&manifest.shader, origin, &fragments, |fragment| &fragment.shaders);
    let pipelines = placed(&manifest.pipeline, origin, &fragments, |fragment| &fragment.pipelines);

    let choices = tables.iter().flat_map(|(table, _)| axes::names_of_choices(table)).collect();
    let mut reader = Reader {
        origin,
        manifest,
        defines,
        choices,
        finder,
        root,
        shaders: Vec::new(),
        loose_names: LooseNames::default(),
        steps: FxHashMap::default(),
    };
    reader.add_tables(&tables)?;
    project.shaders = reader.shaders;
    project.configuration = reader.finder.files;
    project.searched_folders = reader.finder.searched_folders;
    project.remote = remote::read(&manifest.remote, document)?;
    project.modules = module::read(&manifest.module, document)?;
    // A pipeline may name the shaders of a generator that has not run.
    project.withheld_generators = std::mem::take(&mut generators.withheld);
    let is_whole = project.withheld_generators.is_empty();
    if is_whole && tables.is_empty() && manifest.module.is_empty() {
        let help = "add a `[[shader]]` table with a `file` and a `profile`";
        return Err(document.error(0..0, "this manifest has no shader", help));
    }
    project.pipelines = pipeline::read_all(if is_whole { &pipelines } else { &[] }, &project.shaders)?;
    for &stage in project.pipelines.iter().flat_map(|pipeline| &pipeline.stages) {
        project.shaders[stage].is_linked = true;
    }
    (project.generators, project.notes) = generators.finish();
    Ok(project)
}

/// The manifest's `own` tables of one kind, and then those of its fragments.
fn placed<'a, Table>(
    own: &'a [Table],
    origin: &'a Origin,
    fragments: &'a [Fragment],
    tables_of: fn(&Fragment) -> &[Table],
) -> Vec<Placed<'a, Table>> {
    let others = fragments.iter().map(|fragment| (tables_of(fragment), &fragment.origin));
    let all = [(own, origin)].into_iter().chain(others);
    all.flat_map(|(tables, origin)| tables.iter().map(move |table| (table, origin))).collect()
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

fn levels(named: &schema::Lints, document: &Document) -> Result<Levels> {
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
