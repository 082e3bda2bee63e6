//! Reads `kiln.toml` into a [`Project`].

mod module;
mod pipeline;
mod remote;
mod schema;
mod shader;

use std::ops::Range;
use std::path::{Path, PathBuf};

use kiln_queries::base::diagnostic::{Level, Lint, Location};
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::Diagnostic;
use crate::disk::{canonical_folder, read_text, slashed};
use crate::error::{Error, Result, suggest};
use crate::project::Project;
pub(crate) use shader::UNDEFINED;

pub(crate) const FILE_NAME: &str = "kiln.toml";

/// A configuration file, for pointing at its mistakes.
pub(crate) struct Document {
    path: String,
    pub text: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: slashed(path), text: read_text(path).map_err(Error::io("read", path))? })
    }

    /// For a file of one item per line. A line may end in LF, CR LF or a bare CR; in `text` each ends in LF.
    pub fn read_lines(path: &Path) -> Result<Self> {
        let document = Self::read(path)?;
        Ok(Self { text: document.text.replace("\r\n", "\n").replace('\r', "\n"), ..document })
    }

    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let (span, message) = (error.span().unwrap_or(0..0), error.message().trim());
            // Serde quotes the key, and then each one that it expected.
            let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
            match quoted.split_first() {
                Some((key, known)) if message.starts_with("unknown field") => {
                    self.error(span, format!("unknown key `{key}`"), suggest(key, known))
                }
                Some((word, known)) if message.starts_with("unknown variant") => {
                    self.error(span, format!("unknown value `{word}`"), suggest(word, known))
                }
                _ if let Some(pasted) = self.text.get(span.start..).and_then(lookalike_in_line) => {
                    let help = format!(
                        "this line has U+{:04X}, as pasted text does; type a plain space or quote",
                        u32::from(pasted)
                    );
                    self.error(span, message, help)
                }
                _ if message.contains("escape") || message.contains("unicode") => {
                    self.error(span, message, "write a path with forward slashes, or in 'single quotes'")
                }
                _ => self.error(
                    span,
                    message.replace("missing field", "missing key"),
                    "docs/manifest.md lists the keys and their types",
                ),
            }
        })
    }

    pub fn error(&self, span: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Error {
        let location = Location::of_span(&self.path, &self.text, span);
        Error::Configuration(Diagnostic::configuration(message.into(), location, help.into()).into())
    }

    /// Names become file names, so they must not lead out of the output folder.
    fn check_name(&self, name: &Spanned<String>, earlier: &[&str]) -> Result<()> {
        let text = name.get_ref();
        if text.is_empty()
            || text.len() > 200
            || text.starts_with('.')
            || text.contains(|c: char| c.is_control() || "/\\:".contains(c))
        {
            let help = "a name becomes a file name: it cannot start with a dot, or hold `/`, `\\` or `:`";
            return Err(self.error(name.span(), format!("`{text}` cannot be a name"), help));
        }
        if earlier.iter().any(|other| other.eq_ignore_ascii_case(text)) {
            return Err(self.error(
                name.span(),
                format!("the name `{text}` is used twice"),
                "give each a `name` of its own; letter case does not count",
            ));
        }
        Ok(())
    }
}

/// A space or quote that is not ASCII, before the line's end or comment.
fn lookalike_in_line(text: &str) -> Option<char> {
    text.chars()
        .take_while(|c| !"\n#".contains(*c))
        .find(|c| !c.is_ascii() && (c.is_whitespace() || "“”‘’".contains(*c)))
}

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
    let reader = shader::Reader { document: &document, manifest: &manifest, root: canonical_folder(&folder)? };
    let mut project = Project::empty(folder);
    project.configuration.push(file);
    let mut names = Vec::new();
    for target in &manifest.target {
        document.check_name(&target.name, &names)?;
        names.push(target.name.get_ref());
    }
    let mut names: Vec<String> = Vec::new();
    for shader in &manifest.shader {
        let name = reader.name_of(shader);
        document.check_name(&name, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
        project.sweeps.extend(reader.sweeps(name.get_ref(), shader)?);
        names.push(name.into_inner());
    }
    project.remote = remote::read(&manifest.remote, &document)?;
    project.modules = module::read(&manifest.module, &document)?;
    for table in &manifest.pipeline {
        project.pipelines.extend(pipeline::read(table, &project.sweeps, &document)?);
    }
    for &stage in project.pipelines.iter().flat_map(|pipeline| &pipeline.stages) {
        project.sweeps[stage].is_linked = true;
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
