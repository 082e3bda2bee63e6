//! One `[[shader]]` table, combined with each of its targets.

use std::path::{Path, PathBuf};

use kiln_queries::base::options::{CommandLine, FlagError};
use kiln_queries::syntax::preprocess::{Axis, check_definition};
use toml::{Spanned, Value};

use super::Document;
use super::schema::{Defines, Manifest, Shader, Target};
use crate::error::{Result, suggest};
use crate::output::loose::MOST_FILES;
use crate::project::Sweep;
use crate::space::{self, Space};

/// The value that leaves a macro undefined.
pub(crate) const UNDEFINED: &str = "undefined";

pub(super) struct Reader<'a> {
    pub document: &'a Document,
    pub manifest: &'a Manifest,
    pub root: PathBuf,
}

impl Reader<'_> {
    /// By default the file's stem, with as much of the entry and profile as it takes to tell shaders apart.
    pub fn name_of(&self, shader: &Shader) -> Spanned<String> {
        let parts = |shader: &Shader| {
            let file = shader.file.get_ref().replace('\\', "/");
            let stem = Path::new(&file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
            [stem, shader.entry.clone().unwrap_or_else(|| "main".into()), shader.profile.get_ref().clone()]
        };
        shader.name.clone().unwrap_or_else(|| {
            let own = parts(shader);
            let unnamed = || self.manifest.shader.iter().filter(|other| other.name.is_none());
            let is_unique =
                |&length: &usize| unnamed().filter(|other| parts(other)[..length] == own[..length]).count() == 1;
            Spanned::new(shader.file.span(), own[..(1..3).find(is_unique).unwrap_or(3)].join("_"))
        })
    }

    pub fn sweeps(&self, name: &str, shader: &Shader) -> Result<Vec<Sweep>> {
        let known: Vec<&str> = self.manifest.target.iter().map(|target| target.name.get_ref().as_str()).collect();
        if let Some(wrong) = shader.targets.iter().flatten().find(|name| !known.contains(&name.get_ref().as_str())) {
            return Err(self.document.error(
                wrong.span(),
                format!("there is no target `{}`", wrong.get_ref()),
                suggest(wrong.get_ref(), &known),
            ));
        }
        if known.is_empty() {
            return Ok(vec![self.sweep(name, shader, None)?]);
        }
        let is_wanted = |target: &&Target| shader.targets.as_ref().is_none_or(|names| names.contains(&target.name));
        self.manifest.target.iter().filter(is_wanted).map(|target| self.sweep(name, shader, Some(target))).collect()
    }

    fn sweep(&self, name: &str, shader: &Shader, target: Option<&Target>) -> Result<Sweep> {
        let mut line = self.command_line(shader, target)?;
        let folders =
            shader.include.iter().chain(target.iter().flat_map(|target| &target.include)).chain(&self.manifest.include);
        line.include_folders.extend(folders.cloned());
        for defines in [Some(&self.manifest.defines), target.map(|target| &target.defines), Some(&shader.defines)]
            .into_iter()
            .flatten()
        {
            self.define(defines, &mut line.defines)?;
        }
        if let Some((vulkan, target)) = line.options.vulkan.as_mut().zip(target) {
            vulkan.extensions = target.extensions.clone();
            vulkan.capabilities = target
                .capabilities
                .as_ref()
                .map(|list| list.iter().map(|value| self.capability(value)).collect())
                .transpose()?;
        }
        let axes =
            shader.axes.iter().map(|(name, values)| self.axis(name, values, shader)).collect::<Result<Vec<_>>>()?;
        line.defines.retain(|(name, _)| axes.iter().all(|axis| axis.name != *name));
        let space = Space::new(axes).map_err(|problem| {
            self.document.error(shader.file.span(), problem, "split the shader, or fix some axes with `defines`")
        })?;
        let mut sweep = Sweep::new(&self.root, shader.file.get_ref(), line, space);
        if let Some(text) = &shader.constraint {
            sweep.allowed = space::constraint(text.get_ref(), &sweep.space, &sweep.line.defines, &mut sweep.sets)
                .map_err(|problem| self.document.error(text.span(), problem.message, problem.help))?;
        }
        sweep.name = name.into();
        sweep.target = target.map(|target| target.name.get_ref().clone());
        sweep.compiler = target.and_then(|target| target.compiler.clone()).or(self.manifest.compiler.clone());
        sweep.slices &= shader.slice.or(self.manifest.slice).unwrap_or(true);
        sweep.is_loose = self.is_loose(shader, &sweep)?;
        Ok(sweep)
    }

    fn is_loose(&self, shader: &Shader, sweep: &Sweep) -> Result<bool> {
        let Some(key) = shader.loose.as_ref().or(self.manifest.loose.as_ref()).filter(|key| *key.get_ref()) else {
            return Ok(false);
        };
        let count = sweep.sets.count(sweep.allowed);
        if count > MOST_FILES {
            let message = format!("`{}` would have {count} loose files, and the limit is {MOST_FILES}", sweep.name);
            return Err(self.document.error(
                key.span(),
                message,
                "narrow it with `where`, or load it from its archive",
            ));
        }
        Ok(true)
    }

    fn command_line(&self, shader: &Shader, target: Option<&Target>) -> Result<CommandLine> {
        let written: Vec<_> = self
            .manifest
            .args
            .iter()
            .chain(&shader.args)
            .chain(target.iter().flat_map(|target| &target.args))
            .collect();
        let mut words = vec![
            "-T".into(),
            shader.profile.get_ref().clone(),
            "-E".into(),
            shader.entry.clone().unwrap_or_else(|| "main".into()),
        ];
        words.extend(written.iter().map(|word| word.get_ref().clone()));
        let line = CommandLine::parse(&words).map_err(|error| {
            let culprit = match &error {
                FlagError::MissingValue(word, _)
                | FlagError::Stray(word)
                | FlagError::Output(word)
                | FlagError::Untracked(word)
                | FlagError::Undefine(word)
                | FlagError::BadValue { flag: word, .. } => {
                    written.iter().find(|written| written.get_ref().contains(word))
                }
                _ => None,
            };
            let span = culprit.map_or(shader.profile.span(), |word| word.span());
            self.document.error(span, error.to_string(), "`profile` and `args` are written as on DXC's command line")
        })?;
        for (name, value) in &line.defines {
            check_definition(name, value).map_err(|problem| {
                self.document.error(shader.file.span(), problem, format!("see `-D {name}` in `args`"))
            })?;
        }
        Ok(line)
    }

    fn capability(&self, value: &Spanned<Value>) -> Result<u32> {
        let number = value.get_ref().as_integer().and_then(|number| number.try_into().ok());
        number.or_else(|| kiln_queries::stages::vulkan::capability_named(value.get_ref().as_str()?)).ok_or_else(|| {
            self.document.error(
                value.span(),
                "this is not a SPIR-V capability",
                "give its number, or its name as in \"Float16\"",
            )
        })
    }

    fn define(&self, defines: &Defines, all: &mut Vec<(String, String)>) -> Result<()> {
        for (name, value) in defines {
            all.retain(|(earlier, _)| earlier != name.get_ref());
            all.extend(self.value(name, value)?.map(|value| (name.get_ref().clone(), value)));
        }
        Ok(())
    }

    fn axis(&self, name: &Spanned<String>, written: &[Spanned<Value>], shader: &Shader) -> Result<Axis> {
        let error = |message: &str, help| {
            Err(self.document.error(name.span(), format!("the axis `{}` {message}", name.get_ref()), help))
        };
        if written.is_empty() {
            return error("has no values", "list at least one, as in `[0, 1]`");
        }
        if shader.defines.contains_key(name) {
            return error("is also among this shader's `defines`", "remove one of the two");
        }
        let mut values = indexmap::IndexSet::new();
        for value in written {
            if !values.insert(self.value(name, value)?) {
                return error("has a value twice", "remove one of the two");
            }
        }
        Ok(Axis::new(name.get_ref().clone(), values.into_iter().collect()))
    }

    fn value(&self, name: &Spanned<String>, value: &Spanned<Value>) -> Result<Option<String>> {
        let is_name = |text: &str| {
            !text.starts_with(|c: char| c.is_ascii_digit()) && text.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        if !name.get_ref().split('(').next().is_some_and(|name| !name.is_empty() && is_name(name)) {
            return Err(self.document.error(
                name.span(),
                format!("`{}` cannot be a macro's name", name.get_ref()),
                "use letters, digits and `_`",
            ));
        }
        let text = match value.get_ref() {
            Value::String(text) if text == UNDEFINED => return Ok(None),
            Value::String(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Boolean(truth) => u8::from(*truth).to_string(),
            _ => {
                return Err(self.document.error(
                    value.span(),
                    "a macro's value must be a number, a string or a boolean",
                    "lists of values go under `axes`",
                ));
            }
        };
        check_definition(name.get_ref(), &text).map_err(|problem| {
            self.document.error(value.span(), problem, "the value is read as the body of a `#define`")
        })?;
        Ok(Some(text))
    }
}
