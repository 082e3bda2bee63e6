//! Reads `kiln.toml` into a [`Project`].

mod module;
mod pipeline;
mod remote;
mod schema;
mod shader;

use std::path::{Path, PathBuf};

use kiln_queries::base::diagnostic::{Level, Lint};
use toml::Spanned;

use super::Project;
use crate::base::disk::canonical_folder;
use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::base::text::suggest;

pub(crate) const FILE_NAME: &str = "kiln.toml";

/// `path` is the manifest or its folder.
pub(crate) fn locate(path: &Path) -> Result<PathBuf> {
    let file = if path.is_file() { path.into() } else { path.join(FILE_NAME) };
    let file: PathBuf = file.strip_prefix(".").unwrap_or(&file).into();
    if !file.is_file() {
        return Err(Error::Usage(format!("there is no `{}`; name the folder that has a {FILE_NAME}", file.display())));
    }
    Ok(file)
}

pub(crate) fn load(path: &Path) -> Result<Project> {
    let file = locate(path)?;
    let document = Document::read(&file)?;
    let manifest: schema::Manifest = document.parse_toml()?;
    let folder: PathBuf = file.parent().unwrap_or(Path::new("")).into();
    let reader =
        shader::Reader { document: &document, manifest: &manifest, folder: &folder, root: canonical_folder(&folder)? };
    let mut project = Project::empty(folder.clone());
    project.configuration.push(file);
    let mut names = Vec::new();
    for target in &manifest.target {
        check_name(&document, &target.name, &names)?;
        names.push(target.name.get_ref());
    }
    let mut names: Vec<String> = Vec::new();
    for shader in &manifest.shader {
        let name = reader.name_of(shader);
        check_name(&document, &name, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
        project.shaders.extend(reader.shaders(name.get_ref(), shader)?);
        names.push(name.into_inner());
    }
    project.remote = remote::read(&manifest.remote, &document)?;
    project.modules = module::read(&manifest.module, &document)?;
    for table in &manifest.pipeline {
        project.pipelines.extend(pipeline::read(table, &project.shaders, &document)?);
    }
    for &stage in project.pipelines.iter().flat_map(|pipeline| &pipeline.stages) {
        project.shaders[stage].is_linked = true;
    }
    for (name, &level) in &manifest.lints {
        project.levels.0.extend(lint(name, level, &document)?.map(|lint| (lint, level)));
    }
    Ok(project)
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

/// Names become file names, so they must not lead out of the output folder.
fn check_name(document: &Document, name: &Spanned<String>, earlier: &[&str]) -> Result<()> {
    let text = name.get_ref();
    if text.is_empty()
        || text.len() > 200
        || text.starts_with('.')
        || text.contains(|c: char| c.is_control() || "/\\:".contains(c))
    {
        let help = "a name becomes a file name: it cannot start with a dot, or hold `/`, `\\` or `:`";
        return Err(document.error(name.span(), format!("`{text}` cannot be a name"), help));
    }
    if earlier.iter().any(|other| other.eq_ignore_ascii_case(text)) {
        return Err(document.error(
            name.span(),
            format!("the name `{text}` is used twice"),
            "give each a `name` of its own; letter case does not count",
        ));
    }
    Ok(())
}
