//! C, C++ and Rust structs for the buffers of a target. `docs/host-structs.md` gives the rules for their names.
//!
//! [`fields`] makes each distinct struct once, [`claims`] finds the names that each shader wants for them, and [`names`]
//! gives out those that are free. [`c`] and [`rust`] write the text.

mod c;
mod claims;
mod fields;
mod names;
mod rust;
mod spelling;

use kiln_queries::base::digest::Keyed;
use kiln_queries::stages::layout::{Layout, Scalar};
use serde::Serialize;

use self::names::{CScope, Name, Names};
use super::header::commented;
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
    let (structs, claims) = claims::collect(buffers);
    let prefix = project.prefix(target);
    let mut texts = Vec::new();
    for language in languages {
        texts.push(match language {
            Language::C => {
                let prefix = format!("{prefix}_");
                c::c(&structs, &Names::new(&structs, &claims, Some(&CScope::new(project, &prefix))), &prefix)
            }
            Language::Cpp => c::cpp(&structs, &Names::new(&structs, &claims, None), &prefix),
            Language::Rust => rust::rust(&structs, &Names::new(&structs, &claims, None), &prefix),
        });
    }
    texts
}

/// A 16-bit float is its bits, and a `bool` takes 32.
fn stored_name(scalar: Scalar) -> &'static str {
    if scalar.stored_name() == "float16" { "uint16" } else { scalar.stored_name() }
}

fn condition_comment(name: &Name) -> String {
    if name.condition.is_empty() { String::new() } else { format!("/* When {} */\n", commented(&name.condition)) }
}

fn ambiguity_comment(name: &str) -> String {
    format!("/* {name} has several layouts. Use one of the longer names that start with it. */\n")
}
