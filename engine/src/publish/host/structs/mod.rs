//! C, C++ and Rust structs for the buffers of a target.

mod fields;
mod render;

use std::collections::BTreeMap;

use kiln_queries::base::digest::Keyed;
use kiln_queries::stages::layout::Layout;
use serde::Serialize;

pub(crate) use super::identifiers::ProjectNames;
use crate::project::Language;

/// One layout that one shader gives a buffer.
#[derive(Serialize)]
pub(crate) struct HostBuffer<'a> {
    pub shader: &'a str,
    pub name: &'a str,
    /// Which of the shader's permutations have this layout. It is empty unless the shader gives the buffer several.
    pub condition: &'a str,
    pub layout: &'a Keyed<Layout>,
}

pub(crate) fn file_name(language: Language) -> &'static str {
    match language {
        Language::C => "buffers.kiln.h",
        Language::Cpp => "buffers.kiln.hpp",
        Language::Rust => "buffers.kiln.rs",
    }
}

/// The text for each language. `buffers` are in the order of the manifest's shaders, and then of their permutations.
pub(crate) fn render(
    buffers: &[HostBuffer],
    target: &str,
    project: &ProjectNames,
    languages: &[Language],
) -> Vec<String> {
    let mut by_name: BTreeMap<&str, Vec<(Vec<String>, &HostBuffer)>> = BTreeMap::new();
    for buffer in buffers {
        let known = by_name.entry(buffer.name).or_default();
        if known.iter().all(|(_, known)| known.layout != buffer.layout) {
            let mut words = vec![buffer.name.to_owned(), buffer.shader.to_owned()];
            if !buffer.condition.is_empty() {
                let mut namesakes = buffers.iter().filter(|it| (it.name, it.shader) == (buffer.name, buffer.shader));
                words.extend(namesakes.position(|it| it.layout == buffer.layout).map(|index| (index + 1).to_string()));
            }
            known.push((words, buffer));
        }
    }
    let mut structs = fields::Structs::default();
    for variants in by_name.values() {
        for (words, buffer) in variants {
            structs.add_buffer(if variants.len() == 1 { &words[..1] } else { words }, buffer.condition, buffer.layout);
        }
    }
    let structs = structs.finish();
    let prefix = project.prefix(target);
    languages.iter().map(|&language| render::render(&structs, &prefix, language)).collect()
}
