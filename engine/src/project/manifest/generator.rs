//! Runs the `[[generator]]` tables. What a generator printed is kept until its program or one of its inputs changes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::command;
use super::finder::{Finder, Found, Listing};
use super::origin::Origin;
use super::schema::{GeneratorTable, Printed};
use crate::base::diagnostic::Diagnostic;
use crate::base::disk::{decode_text, read_bytes, slashed};
use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::base::memo::Memo;
use crate::base::memory::MemoryFiles;
use crate::base::records::Kind;
use crate::base::store::DEFAULT_FOLDER;
use crate::base::text::command_line;
use crate::project::Generator;
use crate::toolchain::tool::{Tool, ToolFailure, shown_words};
use crate::toolchain::{DEFAULT_TIMEOUT, Deadline, scratch_folder, stamp_of};

/// What reading a manifest takes.
#[derive(Clone)]
pub(crate) struct LoadSettings {
    pub cache: CachePlace,
    pub deadline: Deadline,
    /// An editor's texts, which stand over the manifest, its imports and its lists.
    pub unsaved: MemoryFiles,
    /// False in an editor that has opened a folder which the user has not trusted.
    pub runs_generators: bool,
}

#[derive(Clone)]
pub(crate) enum CachePlace {
    Open(Arc<Cache>),
    /// It is opened for the first generator, so that other projects pay nothing. None stands for the usual folder.
    Folder(Option<PathBuf>),
}

impl Default for LoadSettings {
    fn default() -> Self {
        Self {
            cache: CachePlace::Folder(None),
            deadline: Deadline::new(DEFAULT_TIMEOUT),
            unsaved: MemoryFiles::default(),
            runs_generators: true,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Output {
    text: String,
    /// What it printed on its standard error.
    remarks: String,
}

impl Memo for Output {
    const KIND: Kind = Kind::GeneratorOutput;
    /// A digest of the table and its folder. The folder is absolute, since a generator may print where it runs.
    type Key = Digest;
}

/// The generators of one reading of a manifest.
pub(super) struct Generators<'a> {
    settings: &'a LoadSettings,
    cache: Option<Arc<Cache>>,
    /// The new outputs, each with its key and a digest of its inputs.
    unsaved: Vec<(Output, Digest, Digest)>,
    all: Vec<Generator>,
    /// For each one that was not run, why not.
    pub withheld: Vec<Diagnostic>,
    notes: Vec<String>,
}

impl<'a> Generators<'a> {
    pub fn new(settings: &'a LoadSettings) -> Self {
        Self { settings, cache: None, unsaved: Vec::new(), all: Vec::new(), withheld: Vec::new(), notes: Vec::new() }
    }

    /// What the generator prints. None if it may not run. `root` is the project's folder, absolute.
    pub fn read(
        &mut self,
        table: &GeneratorTable,
        origin: &Origin,
        root: &Path,
        finder: &mut Finder,
    ) -> Result<Option<(Document, Printed)>> {
        let (program, arguments) = command::split(&table.command, origin, finder)?;
        let shown = command_line(table.command.get_ref().iter().map(|word| word.get_ref().as_str()));
        if !self.settings.runs_generators {
            self.withhold(table, origin, &shown, "trust this folder to run it");
            return Ok(None);
        }
        let (folder, cache) = (root.join(&origin.folder), self.cache(root));
        let tool = Tool::find(program.get_ref(), &folder, &cache)
            .map_err(|problem| origin.document.error(program.span(), problem.message, problem.help))?;
        finder.files.push(tool.path.clone());

        let written = table.inputs.clone().unwrap_or_default();
        let listing = command::inputs(&table.command, &written, origin, finder)?;
        self.warn_of_missing_inputs(&listing, &shown, finder);
        let mut inputs = BTreeMap::from([(slashed(tool.path.strip_prefix(root).unwrap_or(&tool.path)), tool.identity)]);
        let stamps_before = stamps(&listing, finder);
        for Found { path, .. } in listing.files {
            let place = finder.depend_on(&path);
            inputs
                .insert(path, if place.exists() { Digest::of_bytes(&read_bytes(&place)?) } else { Digest::default() });
        }

        let key = Digest::of(&(folder.as_os_str(), &table.command, &table.inputs));
        let state = Digest::of(&inputs);
        let stored = Output::recall(&cache, &key, state, |_, _| true);
        let is_new = stored.is_none();
        let output = match stored {
            Some(output) => output,
            // A command that is half typed may do anything.
            None if finder.is_unsaved(&origin.document) => {
                self.withhold(table, origin, &shown, "save this file to run it");
                return Ok(None);
            }
            None => {
                self.run(&tool, &arguments, &folder).map_err(|failure| self.error(&failure, &shown, table, origin))?
            }
        };
        let document = Document { path: format!("<output of {shown}>"), text: output.text.clone() };
        let printed = document.parse_toml().map_err(|error| with_remarks(error, &output.remarks))?;
        if !output.remarks.is_empty() {
            self.notes.push(format!("the generator `{shown}` says: {}", output.remarks));
        }
        // If an input was saved while the generator ran, nothing tells which text it read.
        if is_new && table.inputs.is_some() {
            let listing = command::inputs(&table.command, &written, origin, finder)?;
            if tool.is_unchanged() && stamps(&listing, finder) == stamps_before {
                self.unsaved.push((output, key, state));
            } else {
                self.notes.push(format!(
                    "an input of the generator `{shown}` was written while it ran, so it will run again"
                ));
            }
        }
        self.all.push(Generator { key, command: shown, inputs });
        Ok(Some((document, printed)))
    }

    fn withhold(&mut self, table: &GeneratorTable, origin: &Origin, shown: &str, help: &str) {
        let message = format!("the generator `{shown}` has not been run, so its shaders are missing");
        self.withheld.push(origin.document.diagnostic(table.command.span(), message, help));
    }

    fn cache(&mut self, root: &Path) -> Arc<Cache> {
        let open = || match &self.settings.cache {
            CachePlace::Open(cache) => cache.clone(),
            CachePlace::Folder(folder) => {
                let folder = folder.clone().unwrap_or_else(|| root.join(DEFAULT_FOLDER));
                // The session that follows warns of a cache that cannot be opened.
                Cache::open(folder).unwrap_or_else(|_| Cache::in_memory()).into()
            }
        };
        self.cache.get_or_insert_with(open).clone()
    }

    /// An input that is missing may yet appear, but is more likely misspelled.
    fn warn_of_missing_inputs(&mut self, listing: &Listing, shown: &str, finder: &Finder) {
        let missing = listing.files.iter().map(|found| &found.path).filter(|path| !finder.folder.join(path).exists());
        for name in missing.chain(listing.barren.iter().map(|pattern| pattern.get_ref())) {
            self.notes.push(format!("no file matches `{name}`, which is among the inputs of the generator `{shown}`"));
        }
    }

    fn run(&self, tool: &Tool, arguments: &[String], folder: &Path) -> std::result::Result<Output, ToolFailure> {
        let _span = tracing::info_span!("generator", program = %tool.path.display()).entered();
        let scratch = scratch_folder()?;
        let printed = tool.run(arguments, folder, Stdio::null(), scratch.path(), &self.settings.deadline)?;
        Ok(Output { text: decode_text(&printed.stdout)?, remarks: shown_words(&printed.stderr) })
    }

    fn error(&self, failure: &ToolFailure, shown: &str, table: &GeneratorTable, origin: &Origin) -> Error {
        if self.settings.deadline.is_cancelled() {
            return Error::Cancelled;
        }
        let message = failure.describe(&format!("the generator `{shown}`"));
        origin.document.error(table.command.span(), message, "it runs in this file's folder, and should print TOML")
    }

    /// Stores the new outputs, and returns the generators and the warnings about them. It is called once the whole
    /// manifest has been accepted: a generator that printed nonsense may do better next time.
    pub fn finish(mut self) -> (Vec<Generator>, Vec<String>) {
        if let Some(cache) = &self.cache {
            for (output, key, state) in &self.unsaved {
                output.remember(cache, key, *state, &[]);
            }
            cache.flush();
            self.notes.extend(cache.take_problems());
        }
        (self.all, self.notes)
    }
}

/// These differ once any of the files has been written, has come or has gone.
fn stamps(listing: &Listing, finder: &Finder) -> Vec<Digest> {
    listing.files.iter().map(|found| stamp_of(&finder.folder.join(&found.path))).collect()
}

fn with_remarks(mut error: Error, remarks: &str) -> Error {
    if let Error::Configuration(diagnostic) = &mut error {
        diagnostic.help.push("a generator prints only `[[shader]]` and `[[pipeline]]` tables".into());
        diagnostic.help.extend((!remarks.is_empty()).then(|| format!("it also said: {remarks}")));
    }
    error
}
