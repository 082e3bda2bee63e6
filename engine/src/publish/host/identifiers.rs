//! C identifiers for a project's shaders, axes and values: readable, and distinct across all its headers.
//!
//! Each has a prefix, which keeps it clear of keywords and macros. Where several would be the same, all of them get a
//! suffix, so that a change to the manifest can break a name but not hand it to another value.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::project::{Shader, UNDEFINED};

pub(super) struct ShaderNames {
    pub key: String,
    pub find: String,
    /// The function that gives the key with the first value of each axis. Only a header with named rows has it.
    pub first_key: String,
    pub axes: Vec<AxisNames>,
    /// For each name of a row, the function that gives its key.
    pub rows: Vec<String>,
}

pub(super) struct AxisNames {
    pub field: String,
    pub enumeration: String,
    pub values: Vec<String>,
}

/// The names that a project's manifest takes in C. The host structs avoid them, so their text depends on this.
#[derive(Serialize)]
pub(crate) struct ProjectNames {
    /// Every name that a shader's header declares at file scope.
    pub(super) in_headers: BTreeSet<String>,
    /// For each target's folder, its C++ namespace, which also starts the names of its C structs.
    pub(super) prefixes: BTreeMap<String, String>,
}

impl ProjectNames {
    /// `shaders` are all of the project's, of every target.
    pub fn new(shaders: &[Shader]) -> Self {
        let mut in_headers = BTreeSet::new();
        for names in assign(shaders) {
            in_headers.extend([names.key, names.find]);
            if !names.rows.is_empty() {
                in_headers.insert(names.first_key);
            }
            in_headers.extend(names.rows);
            for axis in names.axes {
                in_headers.insert(axis.enumeration);
                in_headers.extend(axis.values);
            }
        }
        let mut prefixes = BTreeMap::new();
        for target in shaders.iter().map(Shader::target_folder) {
            prefixes.insert(target.to_owned(), identifier(&["kiln", target]));
        }
        // A namespace cannot share its name with anything in a header, whose names are settled and stay as they are.
        let mut taken: Vec<String> = prefixes.values().filter(|prefix| in_headers.contains(*prefix)).cloned().collect();
        let taken = taken.iter_mut().map(|name| (name, String::new()));
        separate(prefixes.iter_mut().map(|(target, prefix)| (prefix, target.clone())).chain(taken).collect());
        Self { in_headers, prefixes }
    }

    pub(super) fn prefix(&self, target: &str) -> String {
        self.prefixes.get(target).cloned().unwrap_or_else(|| identifier(&["kiln", target]))
    }
}

/// One for each shader.
pub(super) fn assign(shaders: &[Shader]) -> Vec<ShaderNames> {
    let mut all: Vec<ShaderNames> = shaders.iter().map(plain_names).collect();
    let mut global = Vec::new();
    for (shader, names) in shaders.iter().zip(&mut all) {
        let (rows, axes, shader) = (row_names(shader), shader.space.axes(), shader.output_name(""));
        if !names.rows.is_empty() {
            global.push((&mut names.first_key, shader.clone()));
        }
        global.extend(names.rows.iter_mut().zip(rows).map(|(name, row)| (name, format!("{shader}\0@{row}"))));
        separate(names.axes.iter_mut().zip(axes).map(|(names, axis)| (&mut names.field, axis.name.clone())).collect());
        global.extend([(&mut names.key, shader.clone()), (&mut names.find, shader.clone())]);
        for (names, axis) in names.axes.iter_mut().zip(axes) {
            global.push((&mut names.enumeration, format!("{shader}\0{}", axis.name)));
            for (name, value) in names.values.iter_mut().zip(&axis.values) {
                global.push((name, format!("{shader}\0{}\0{}", axis.name, value.as_deref().unwrap_or(UNDEFINED))));
            }
        }
    }
    separate(global);
    all
}

fn plain_names(shader: &Shader) -> ShaderNames {
    let prefix = identifier(&["kiln", shader.target_folder(), &shader.name]);
    let axes = shader.space.axes().iter().map(|axis| {
        let value = |value: &Option<String>| {
            let text = value.as_deref().unwrap_or(UNDEFINED);
            identifier(&[&prefix, &axis.name, if text.starts_with('-') { "minus" } else { "" }, text])
        };
        AxisNames {
            field: identifier(&["axis", &axis.name]),
            enumeration: identifier(&[&prefix, &axis.name]),
            values: axis.values.iter().map(value).collect(),
        }
    });
    let rows = row_names(shader).map(|name| identifier(&[&prefix, "row", name]));
    ShaderNames {
        key: format!("{prefix}_key"),
        find: format!("{prefix}_find"),
        first_key: format!("{prefix}_key_default"),
        axes: axes.collect(),
        rows: rows.collect(),
    }
}

fn row_names(shader: &Shader) -> impl Iterator<Item = &String> {
    shader.space.list().into_iter().flat_map(|list| list.names().keys())
}

/// Never has two underscores in a row, which C++ reserves.
pub(super) fn identifier(parts: &[&str]) -> String {
    let words = parts.iter().flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Each name comes with the exact text of what it stands for.
fn separate(mut names: Vec<(&mut String, String)>) {
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for (name, _) in &names {
        *counts.entry(name.to_string()).or_default() += 1;
    }
    for (name, meaning) in &mut names {
        let mut is_taken = counts.get(name.as_str()).is_some_and(|&count| count > 1);
        while is_taken {
            name.extend(["_", &blake3::hash(meaning.as_bytes()).to_hex()[..8]]);
            is_taken = counts.contains_key(name.as_str());
            counts.entry(name.to_string()).or_insert(1);
        }
    }
}
