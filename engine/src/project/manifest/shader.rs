//! One file and entry point of a `[[shader]]` table, combined with each of its targets and configs.

use std::collections::hash_map::Entry;
use std::path::Path;

use kiln_queries::base::options::Switches;
use kiln_queries::syntax::preprocess::join_path;
use toml::{Spanned, Value};

use super::files::SourceFile;
use super::schema::TargetTable;
use super::tables::Shared;
use super::{Reader, extras, flags, macros, mounts, steps};
use crate::base::disk::slashed;
use crate::base::error::{RequestError, Result};
use crate::project::space::{self, Set, Space};
use crate::project::{Loose, Shader, UNDEFINED};
use crate::toolchain::Choice;

/// For one shader and target.
const MOST_LOOSE_FILES: u64 = 10_000;

/// The axis that `-D name=wanted` narrows, if any, and the indices of the values that agree with it.
fn narrowed_axis(space: &Space, name: &str, wanted: &str) -> Option<(usize, Vec<usize>)> {
    let keyword = space.keyword(name);
    let axis = space.axis_named(name).or(keyword.map(|(axis, _)| axis))?;
    let text_at = |value: usize| match keyword {
        Some((_, own)) => (value == own).then_some("1"),
        None => space.axes()[axis].values[value].as_deref(),
    };
    Some((axis, (0..space.len_of(axis)).filter(|&value| text_at(value).unwrap_or(UNDEFINED) == wanted).collect()))
}

impl Reader<'_> {
    pub(super) fn add_shaders(&mut self, name: &str, file: &SourceFile, entry: &str, shared: &Shared) -> Result<()> {
        for layers in &shared.variants {
            let mut shader = self.shader(file, entry, shared, layers)?;
            shader.name = name.into();
            shader.steps = match self.steps.entry(shader.target_folder().into()) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(place) => {
                    place.insert(steps::read(layers, self.origin, &mut self.finder)?.into()).clone()
                }
            };
            self.narrow(&mut shader, shared)?;
            self.set_loose(&mut shader, shared, layers)?;
            self.shaders.push(shader);
        }
        Ok(())
    }

    fn shader(&self, file: &SourceFile, entry: &str, shared: &Shared, layers: &[&TargetTable]) -> Result<Shader> {
        let (manifest, document, table) = (self.manifest, &self.origin.document, shared.table);
        let compiler =
            match layers.iter().rev().find_map(|layer| layer.compiler.as_ref()).or(manifest.compiler.as_ref()) {
                Some(name) => Choice::named(name, Path::new(".").join(join_path(&slashed(&self.finder.folder), name))),
                None => Choice::default(),
            };
        let wants_symbols = extras::asks_for_symbols(manifest, layers);
        let mut line = flags::command_line(
            (&manifest.args, self.origin),
            (table, shared.origin),
            entry,
            layers,
            compiler.backend,
            wants_symbols,
        )?;
        line.include_folders.extend(table.include.iter().map(|folder| shared.origin.path(folder)));
        let folders = layers.iter().rev().flat_map(|layer| &layer.include);
        line.include_folders.extend(folders.chain(&manifest.include).cloned());
        for defines in [&manifest.defines].into_iter().chain(layers.iter().map(|layer| &layer.defines)) {
            macros::define(document, defines, &mut line.defines)?;
        }
        macros::define(&shared.origin.document, &table.defines, &mut line.defines)?;
        for (name, value) in self.defines.iter().filter(|(name, _)| !self.choices.contains(name.as_str())) {
            line.defines.retain(|(earlier, _)| earlier != name);
            line.defines.extend((value != UNDEFINED).then(|| (name.clone(), value.clone())));
        }
        line.defines.retain(|(name, _)| shared.space.axis_setting(name).is_none());
        if let Some(vulkan) = &mut line.options.vulkan {
            vulkan.extensions = layers.iter().rev().find_map(|layer| layer.extensions.clone());
            let capabilities = layers.iter().rev().find_map(|layer| layer.capabilities.as_ref());
            vulkan.capabilities =
                capabilities.map(|list| list.iter().map(|value| self.capability(value)).collect()).transpose()?;
        }
        let mut shader = Shader::new(&self.root, &file.path, line, shared.space.clone());
        let inherited = [&manifest.mounts].into_iter().chain(layers.iter().map(|layer| &layer.mounts));
        let inherited = inherited.map(|table| (table, self.origin));
        shader.mounts = mounts::read(inherited.chain([(&table.mounts, shared.origin)]), &self.root)?;
        let forced = manifest.force_include.iter().chain(layers.iter().flat_map(|layer| &layer.force_include));
        let own = shared.forced_includes.iter().map(|it| (&it.name, it.is_found, &shared.origin.document));
        for (name, is_found, document) in forced.map(|name| (name, false, document)).chain(own) {
            if [name.get_ref(), &shader.file].iter().any(|path| path.contains(|c: char| c == '"' || c.is_control())) {
                let help = "neither it nor the shader's file can have a quote or a line break in its name";
                return Err(document.error(name.span(), "this cannot be written after `#include`", help));
            }
            let name = join_path("", name.get_ref());
            shader.forced_includes.push(if is_found { shader.mounts.bypass(&name) } else { name });
        }
        let names: Vec<&str> = layers.iter().map(|layer| layer.name.get_ref().as_str()).collect();
        shader.target = (!names.is_empty()).then(|| names.join("/"));
        if !manifest.config.is_empty() {
            shader.config = names.last().map(|&name| name.into());
        }
        shader.compiler = compiler;
        shader.levels = shared.levels.clone();
        shader.extras = extras::read(manifest, layers, &shader.line, document)?;
        if let Some(slices) = table.slice.or(layers.iter().rev().find_map(|layer| layer.slice)).or(manifest.slice) {
            shader.slices = slices && !shader.line.options.has(Switches::NEEDS_ORIGINAL);
        }
        Ok(shader)
    }

    /// Applies `where`, and the command line's defines of axes.
    fn narrow(&self, shader: &mut Shader, shared: &Shared) -> Result<()> {
        if let Some(text) = &shared.table.constraint {
            shader.allowed =
                space::constraint(text.get_ref(), &shader.space, &shader.line.defines, &mut shader.sets)
                    .map_err(|problem| shared.origin.document.error(text.span(), problem.message, problem.help))?;
        }
        for (name, wanted) in self.defines {
            let Some((axis, values)) = narrowed_axis(&shader.space, name, wanted) else { continue };
            let mut agreeing = Set::NONE;
            for &value in &values {
                let having = shader.sets.having(axis, value);
                agreeing = shader.sets.or(agreeing, having);
            }
            shader.allowed = shader.sets.and(shader.allowed, agreeing);
            shader.fixed_axes.push((axis, values));
            if shader.allowed == Set::NONE {
                let (shader, axis, value) = (shader.name.clone(), name.clone(), wanted.clone());
                return Err(RequestError::NoSuchValue { shader, axis, value }.into());
            }
        }
        Ok(())
    }

    fn set_loose(&mut self, shader: &mut Shader, shared: &Shared, layers: &[&TargetTable]) -> Result<()> {
        let of_layers = layers.iter().rev().find_map(|layer| layer.loose.as_ref());
        let (key, origin) = match (&shared.table.loose, of_layers.or(self.manifest.loose.as_ref())) {
            (Some(own), _) => (own, shared.origin),
            (None, Some(inherited)) => (inherited, self.origin),
            (None, None) => return Ok(()),
        };
        let error = |message: String, help: &str| origin.document.error(key.span(), message, help);
        let pattern_hint = "write `true`, or a pattern that tells the files apart, such as \"{name}{defines}.cso\"";
        shader.loose = match key.get_ref() {
            Value::Boolean(false) => return Ok(()),
            Value::Boolean(true) => Some(Loose::InFolder),
            Value::String(pattern) => Some(Loose::Pattern(pattern.replace('\\', "/"))),
            _ => return Err(error("`loose` is a boolean or a string".into(), pattern_hint)),
        };
        let count = shader.sets.count(shader.allowed);
        if count > MOST_LOOSE_FILES {
            let message =
                format!("`{}` would have {count} loose files, and the limit is {MOST_LOOSE_FILES}", shader.name);
            return Err(error(message, "narrow it with `where`, or load it from its archive"));
        }
        self.loose_names.add(shader).map_err(|problem| error(problem, pattern_hint))
    }

    fn capability(&self, value: &Spanned<Value>) -> Result<u32> {
        let number = value.get_ref().as_integer().and_then(|number| number.try_into().ok());
        number.or_else(|| kiln_queries::stages::vulkan::capability_named(value.get_ref().as_str()?)).ok_or_else(|| {
            self.origin.document.error(
                value.span(),
                "this is not a SPIR-V capability",
                "give its number, or its name as in \"Float16\"",
            )
        })
    }
}
