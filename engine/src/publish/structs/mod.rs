//! C, C++ and Rust structs for the buffers of a target.
//!
//! They cover every buffer that a shader declares, whether or not its code uses it, so that only a change of a layout
//! changes the files.

mod host;
mod render;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;

use super::TargetFiles;
use super::ownership::Kind;
use crate::base::error::Result;
use crate::base::threads::Threads;
use crate::project::Language;
use crate::project::space::{self, Suspects};
use crate::world::{AnalyzedShader, BufferUse, GroupId};

/// One layout of a buffer.
struct Variant<'a> {
    used: BufferUse,
    /// The first shader that has it, and a group there.
    shader: &'a AnalyzedShader<'a>,
    example: GroupId,
    /// The words of its struct's name.
    name: Vec<String>,
    /// Which of that shader's permutations have it, if not all do.
    condition: String,
}

/// `shaders` has one for each of the project's. Returns notes for the user.
pub(crate) fn write_all(
    files: &mut TargetFiles,
    shaders: &[&AnalyzedShader],
    threads: &Threads,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for (target, indices) in files.project.shaders_by_target() {
        let shaders: Vec<&AnalyzedShader> = indices.into_iter().map(|index| shaders[index]).collect();
        let Some(languages) = shaders.first().map(|first| &first.shader.extras.structs).filter(|list| !list.is_empty())
        else {
            continue;
        };
        let names: Vec<_> =
            languages.iter().map(|&language| (join_path(target, file_name(language)), Kind::Header)).collect();
        for analyzed in shaders.iter().filter(|analyzed| !analyzed.has_known_layouts()) {
            let compiler = analyzed.backend.name();
            notes.push(format!(
                "`{}` gets no host structs, since Kiln does not know {compiler}'s layouts",
                analyzed.shader.name
            ));
        }
        // While a file is half typed, its buffers would come and go.
        let is_unread = |analyzed: &&AnalyzedShader| {
            analyzed.has_known_layouts() && analyzed.groups.columns.slice.distinct().any(Option::is_none)
        };
        if shaders.iter().any(is_unread) {
            names.iter().for_each(|(name, _)| files.keep(name));
            notes.push("the host structs were left as they were, since a shader could not be preprocessed".into());
            continue;
        }
        let variants = variants(&shaders);
        let inputs: Vec<_> = variants.iter().map(|variant| (variant.used, &variant.name, &variant.condition)).collect();
        files.update(&names, Digest::of(&inputs), || {
            let buffers = threads.analyze(&variants, |analyzer, variant| {
                variant.shader.buffer(variant.example, variant.used, analyzer)
            })?;
            let mut structs = host::Structs::default();
            for (variant, buffer) in variants.iter().zip(&buffers) {
                if let Some(buffer) = buffer {
                    structs.add_buffer(&variant.name, &variant.condition, &buffer.layout);
                }
            }
            let structs = structs.finish();
            Ok(languages.iter().map(|&language| render::render(&structs, target, language).into()).collect())
        })?;
    }
    Ok(notes)
}

fn file_name(language: Language) -> &'static str {
    match language {
        Language::C => "buffers.kiln.h",
        Language::Cpp => "buffers.kiln.hpp",
        Language::Rust => "buffers.kiln.rs",
    }
}

/// In the order of the buffers' names. A buffer with one layout gives its struct its own name. Otherwise the first shader
/// with each layout adds its name, and a number if it is the first with several.
fn variants<'a>(shaders: &[&'a AnalyzedShader<'a>]) -> Vec<Variant<'a>> {
    let mut by_buffer: BTreeMap<&str, Vec<Variant>> = BTreeMap::new();
    for &shader in shaders {
        let mut holders: IndexMap<BufferUse, Vec<GroupId>> = IndexMap::new();
        for (uses, groups) in shader.groups.columns.declared_buffers.by_value() {
            for &used in uses {
                holders.entry(used).or_default().extend(&groups);
            }
        }
        holders.sort_by_cached_key(|_, groups| groups.iter().map(|&group| shader.representative(group)).min());
        for (&used, groups) in &holders {
            let known = by_buffer.entry(used.name.as_str()).or_default();
            if known.iter().any(|known| known.used == used) {
                continue;
            }
            let Some(&example) = groups.first() else { continue };
            let (mut name, mut condition) = (vec![used.name.to_string(), shader.shader.name.clone()], String::new());
            let mut namesakes = holders.keys().filter(|other| other.name == used.name);
            if namesakes.clone().nth(1).is_some() {
                name.extend(namesakes.position(|other| *other == used).map(|index| (index + 1).to_string()));
                let mut sets = shader.shader.sets.clone();
                let set = shader.groups.set_of(groups, &mut sets);
                condition = space::describe(set, shader.shader.allowed, &Suspects::default(), &mut sets);
            }
            known.push(Variant { used, shader, example, name, condition });
        }
    }
    for variants in by_buffer.values_mut() {
        if let [only] = variants.as_mut_slice() {
            only.name.truncate(1);
        }
    }
    by_buffer.into_values().flatten().collect()
}
