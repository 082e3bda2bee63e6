//! One `[[shader]]` table, combined with each of its targets.

use std::path::{Path, PathBuf};

use kiln_queries::base::options::{CommandLine, FlagError};
use kiln_queries::syntax::preprocess::{Axis, check_definition, join_path};
use toml::{Spanned, Value};

use super::Document;
use super::schema::{Defines, Manifest, ShaderTable, TargetTable};
use crate::base::disk::slashed;
use crate::base::error::Result;
use crate::base::text::suggest;
use crate::project::space::{self, Space};
use crate::project::{Shader, UNDEFINED};
use crate::toolchain::Choice;

/// For one shader and target.
const MOST_LOOSE_FILES: u64 = 10_000;

pub(super) struct Reader<'a> {
    pub document: &'a Document,
    pub manifest: &'a Manifest,
    /// The manifest's folder as the user named it, and absolute.
    pub folder: &'a Path,
    pub root: PathBuf,
}

impl Reader<'_> {
    /// By default the file's stem, with as much of the entry and profile as it takes to tell shaders apart.
    pub fn name_of(&self, table: &ShaderTable) -> Spanned<String> {
        let parts = |table: &ShaderTable| {
            let file = table.file.get_ref().replace('\\', "/");
            let stem = Path::new(&file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
            [stem, table.entry.clone().unwrap_or_else(|| "main".into()), table.profile.get_ref().clone()]
        };
        table.name.clone().unwrap_or_else(|| {
            let own = parts(table);
            let unnamed = || self.manifest.shader.iter().filter(|other| other.name.is_none());
            let is_unique =
                |&length: &usize| unnamed().filter(|other| parts(other)[..length] == own[..length]).count() == 1;
            Spanned::new(table.file.span(), own[..(1..3).find(is_unique).unwrap_or(3)].join("_"))
        })
    }

    pub fn shaders(&self, name: &str, table: &ShaderTable) -> Result<Vec<Shader>> {
        let known: Vec<&str> = self.manifest.target.iter().map(|target| target.name.get_ref().as_str()).collect();
        if let Some(wrong) = table.targets.iter().flatten().find(|name| !known.contains(&name.get_ref().as_str())) {
            return Err(self.document.error(
                wrong.span(),
                format!("there is no target `{}`", wrong.get_ref()),
                suggest(wrong.get_ref(), &known),
            ));
        }
        if known.is_empty() {
            return Ok(vec![self.shader(name, table, None)?]);
        }
        let is_wanted = |target: &&TargetTable| table.targets.as_ref().is_none_or(|names| names.contains(&target.name));
        self.manifest.target.iter().filter(is_wanted).map(|target| self.shader(name, table, Some(target))).collect()
    }

    fn shader(&self, name: &str, table: &ShaderTable, target: Option<&TargetTable>) -> Result<Shader> {
        let compiler = self.compiler(target);
        let mut line = self.command_line(table, target, &compiler)?;
        let folders =
            table.include.iter().chain(target.iter().flat_map(|target| &target.include)).chain(&self.manifest.include);
        line.include_folders.extend(folders.cloned());
        for defines in [Some(&self.manifest.defines), target.map(|target| &target.defines), Some(&table.defines)]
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
            table.axes.iter().map(|(name, values)| self.axis(name, values, table)).collect::<Result<Vec<_>>>()?;
        line.defines.retain(|(name, _)| axes.iter().all(|axis| axis.name != *name));
        let space = Space::new(axes).map_err(|problem| {
            self.document.error(table.file.span(), problem, "split the shader, or fix some axes with `defines`")
        })?;
        let mut shader = Shader::new(&self.root, table.file.get_ref(), line, space);
        if let Some(text) = &table.constraint {
            shader.allowed = space::constraint(text.get_ref(), &shader.space, &shader.line.defines, &mut shader.sets)
                .map_err(|problem| self.document.error(text.span(), problem.message, problem.help))?;
        }
        shader.name = name.into();
        shader.target = target.map(|target| target.name.get_ref().clone());
        shader.compiler = compiler;
        shader.slices &= table.slice.or(self.manifest.slice).unwrap_or(true);
        shader.is_loose = self.is_loose(table, &shader)?;
        Ok(shader)
    }

    fn is_loose(&self, table: &ShaderTable, shader: &Shader) -> Result<bool> {
        let Some(key) = table.loose.as_ref().or(self.manifest.loose.as_ref()).filter(|key| *key.get_ref()) else {
            return Ok(false);
        };
        let count = shader.sets.count(shader.allowed);
        if count > MOST_LOOSE_FILES {
            let message =
                format!("`{}` would have {count} loose files, and the limit is {MOST_LOOSE_FILES}", shader.name);
            return Err(self.document.error(
                key.span(),
                message,
                "narrow it with `where`, or load it from its archive",
            ));
        }
        Ok(true)
    }

    fn compiler(&self, target: Option<&TargetTable>) -> Choice {
        match target.and_then(|target| target.compiler.as_ref()).or(self.manifest.compiler.as_ref()) {
            Some(name) => Choice::named(name, Path::new(".").join(join_path(&slashed(self.folder), name))),
            None => Choice::default(),
        }
    }

    fn command_line(
        &self,
        table: &ShaderTable,
        target: Option<&TargetTable>,
        compiler: &Choice,
    ) -> Result<CommandLine> {
        let written: Vec<_> =
            self.manifest.args.iter().chain(&table.args).chain(target.iter().flat_map(|target| &target.args)).collect();
        let mut words = vec![
            "-T".into(),
            table.profile.get_ref().clone(),
            "-E".into(),
            table.entry.clone().unwrap_or_else(|| "main".into()),
        ];
        words.extend(written.iter().map(|word| word.get_ref().clone()));
        let line = compiler.backend.parse_flags(&words).map_err(|error| {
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
            let span = culprit.map_or(table.profile.span(), |word| word.span());
            self.document.error(span, error.to_string(), "`profile` and `args` are written as on DXC's command line")
        })?;
        for (name, value) in &line.defines {
            check_definition(name, value).map_err(|problem| {
                self.document.error(table.file.span(), problem, format!("see `-D {name}` in `args`"))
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

    fn axis(&self, name: &Spanned<String>, written: &[Spanned<Value>], table: &ShaderTable) -> Result<Axis> {
        let error = |message: &str, help| {
            Err(self.document.error(name.span(), format!("the axis `{}` {message}", name.get_ref()), help))
        };
        if written.is_empty() {
            return error("has no values", "list at least one, as in `[0, 1]`");
        }
        if table.defines.contains_key(name) {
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
