//! Names become file names, so they must not lead out of the output folder, nor be another output's.

use rustc_hash::{FxHashMap, FxHashSet};
use toml::Spanned;

use crate::base::document::Document;
use crate::base::error::Result;
use crate::project::{Loose, Shader};

const LONGEST_NAME: usize = 200;
const HINT: &str = "a name becomes a file name: it cannot start with a dot, or hold `\\` or `:`";

/// The names so far of one kind of table.
#[derive(Default)]
pub(super) struct Names(FxHashSet<String>);

impl Names {
    /// A `/` in the name leads into a folder.
    pub fn add(&mut self, name: &Spanned<String>, document: &Document) -> Result<()> {
        let text = name.get_ref();
        if !is_path_of_plain_names(text) {
            return Err(document.error(name.span(), format!("`{text}` cannot be a name"), HINT));
        }
        if is_refused_by_the_system(text) {
            let hint = "Windows keeps `aux`, `con`, `nul`, `prn`, `com1` and their kin for devices, and `<>\"|?*` too";
            return Err(document.error(name.span(), format!("`{text}` cannot be a name on Windows"), hint));
        }
        if !self.0.insert(text.to_lowercase()) {
            let help = "give each a `name` of its own; letter case does not count";
            return Err(document.error(name.span(), format!("the name `{text}` is used twice"), help));
        }
        Ok(())
    }

    pub fn add_without_folder(&mut self, name: &Spanned<String>, document: &Document) -> Result<()> {
        if name.get_ref().contains('/') {
            let message = format!("`{}` cannot be a name", name.get_ref());
            return Err(document.error(name.span(), message, "only the name of a shader or a module can hold a `/`"));
        }
        self.add(name, document)
    }
}

fn is_path_of_plain_names(path: &str) -> bool {
    let is_plain = |name: &str| (1..=LONGEST_NAME).contains(&name.len()) && !name.starts_with('.');
    path.split('/').all(is_plain) && !path.contains(|c: char| c.is_control() || "\\:".contains(c))
}

/// Other systems take these names, and a manifest that only they build may use them.
fn is_refused_by_the_system(path: &str) -> bool {
    let is_device = |name: &str| {
        let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
        let port = stem.strip_suffix(|c: char| c.is_ascii_digit() || "¹²³".contains(c));
        matches!(stem.as_str(), "aux" | "con" | "nul" | "prn") || matches!(port, Some("com" | "lpt"))
    };
    cfg!(windows) && (path.contains(['<', '>', '"', '|', '?', '*']) || path.split('/').any(is_device))
}

/// The files that patterns have named so far, in lower case, each with the shader that it is for.
#[derive(Default)]
pub(super) struct LooseNames(FxHashMap<String, String>);

impl LooseNames {
    /// An error says what is wrong with the shader's pattern.
    pub fn add(&mut self, shader: &Shader) -> std::result::Result<(), String> {
        let Some(Loose::Pattern(pattern)) = &shader.loose else { return Ok(()) };
        let extension = shader.compiler.backend.extension(&shader.line.options);
        for index in shader.sets.members(shader.allowed) {
            self.add_name(shader, shader.fill_pattern(pattern, index, extension)?)?;
            for step in shader.steps.iter() {
                self.add_name(shader, shader.fill_pattern_for_step(pattern, index, &step.name)?)?;
            }
        }
        Ok(())
    }

    fn add_name(&mut self, shader: &Shader, name: String) -> std::result::Result<(), String> {
        let folded = format!("{}/{name}", shader.target_name()).to_lowercase();
        let is_another_output = [".kiln", ".json", ".h"].iter().any(|ending| folded.ends_with(ending));
        if !is_path_of_plain_names(&name) || is_refused_by_the_system(&name) || is_another_output {
            return Err(format!("`{name}` cannot be the name of a loose file"));
        }
        match self.0.insert(folded, shader.name.clone()) {
            Some(other) if other == shader.name => Err(format!("two permutations of `{other}` would be `{name}`")),
            Some(other) => Err(format!("both `{other}` and `{}` would write `{name}`", shader.name)),
            None => Ok(()),
        }
    }
}
