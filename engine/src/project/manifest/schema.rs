//! The shape of `kiln.toml`. `docs/manifest.md` describes each key.

use std::fmt;

use indexmap::IndexMap;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::{Spanned, Value};

use crate::project::Language;

pub(super) type Defines = IndexMap<Spanned<String>, Spanned<Value>>;
pub(super) type Lints = IndexMap<Spanned<String>, kiln_queries::base::diagnostic::Level>;
pub(super) type MountTable = IndexMap<Spanned<String>, String>;
pub(super) type Words = Vec<Spanned<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Manifest {
    #[serde(default)]
    pub import: Words,
    #[serde(default)]
    pub generator: Vec<GeneratorTable>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub mounts: MountTable,
    #[serde(default)]
    pub force_include: Words,
    #[serde(default)]
    pub args: Words,
    #[serde(default)]
    pub defines: Defines,
    pub compiler: Option<String>,
    pub slice: Option<bool>,
    pub loose: Option<Spanned<Value>>,
    pub symbols: Option<Spanned<Value>>,
    pub pack: Option<Spanned<Value>>,
    pub structs: Option<Vec<Language>>,
    #[serde(default)]
    pub target: Vec<TargetTable>,
    #[serde(default)]
    pub config: Vec<TargetTable>,
    #[serde(default)]
    pub shader: Vec<ShaderTable>,
    #[serde(default)]
    pub pipeline: Vec<PipelineTable>,
    #[serde(default)]
    pub module: Vec<ModuleTable>,
    #[serde(default)]
    pub lints: Lints,
    #[serde(default)]
    pub remote: RemoteTable,
}

/// A file that `import` names.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Imported {
    pub shader: Vec<ShaderTable>,
    pub pipeline: Vec<PipelineTable>,
    pub import: Words,
    pub generator: Vec<GeneratorTable>,
}

/// What a generator prints.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Printed {
    pub shader: Vec<ShaderTable>,
    pub pipeline: Vec<PipelineTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GeneratorTable {
    pub command: Spanned<Words>,
    pub inputs: Option<Words>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RemoteTable {
    pub cache: Option<Spanned<String>>,
    pub executor: Option<Spanned<String>>,
    pub instance: Option<String>,
    pub read_only: Option<bool>,
    pub share_source: Option<bool>,
    #[serde(default)]
    pub platform: std::collections::BTreeMap<String, String>,
    pub compiler: Option<String>,
    pub jobs: Option<std::num::NonZeroU16>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PipelineTable {
    pub name: Option<String>,
    pub stages: Spanned<Words>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ModuleTable {
    pub name: Option<Spanned<String>>,
    pub file: Spanned<String>,
    pub abi: std::path::PathBuf,
}

/// A `[[target]]` or a `[[config]]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct TargetTable {
    pub name: Spanned<String>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub mounts: MountTable,
    #[serde(default)]
    pub force_include: Words,
    #[serde(default)]
    pub args: Words,
    #[serde(default)]
    pub defines: Defines,
    pub compiler: Option<String>,
    pub model: Option<Spanned<String>>,
    pub slice: Option<bool>,
    pub loose: Option<Spanned<Value>>,
    pub symbols: Option<Spanned<Value>>,
    pub pack: Option<Spanned<Value>>,
    pub structs: Option<Vec<Language>>,
    pub extensions: Option<Vec<String>>,
    pub capabilities: Option<Vec<Spanned<Value>>>,
    #[serde(default)]
    pub step: Vec<StepTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StepTable {
    pub name: Spanned<String>,
    pub command: Spanned<Words>,
    #[serde(default)]
    pub inputs: Words,
    pub from: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ShaderTable {
    pub name: Option<Spanned<String>>,
    pub file: Spanned<OneOrMore>,
    pub entry: Option<Spanned<OneOrMore>>,
    pub profile: Spanned<String>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub mounts: MountTable,
    #[serde(default)]
    pub force_include: Words,
    #[serde(default)]
    pub args: Words,
    #[serde(default)]
    pub defines: Defines,
    #[serde(default)]
    pub axes: IndexMap<Spanned<String>, AxisValues>,
    pub permutations: Option<Spanned<Permutations>>,
    #[serde(default)]
    pub lints: Lints,
    #[serde(rename = "where")]
    pub constraint: Option<Spanned<String>>,
    pub targets: Option<Words>,
    pub loose: Option<Spanned<Value>>,
    pub slice: Option<bool>,
}

impl ShaderTable {
    pub fn has_several_entries(&self) -> bool {
        matches!(self.entry.as_ref().map(Spanned::get_ref), Some(OneOrMore::Several(all)) if all.len() > 1)
    }

    pub fn entries(&self) -> Words {
        self.entry.as_ref().map_or_else(|| vec![Spanned::new(self.file.span(), "main".into())], OneOrMore::words)
    }
}

// Serde's untagged enums would lose the positions of what is inside them, so these have visitors.

pub(super) enum OneOrMore {
    One(String),
    Several(Words),
}

impl OneOrMore {
    pub fn words(written: &Spanned<Self>) -> Words {
        match written.get_ref() {
            Self::One(text) => vec![Spanned::new(written.span(), text.clone())],
            Self::Several(all) => all.clone(),
        }
    }
}

pub(super) enum AxisValues {
    Values(Vec<Spanned<Value>>),
    OneOf(Words),
}

pub(super) enum Permutations {
    Path(String),
    Rows(Vec<Spanned<Defines>>),
    NamedRows(IndexMap<Spanned<String>, Defines>),
}

impl<'de> Deserialize<'de> for OneOrMore {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMoreVisitor;

        impl<'de> Visitor<'de> for OneOrMoreVisitor {
            type Value = OneOrMore;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string, or an array of them")
            }

            fn visit_str<E>(self, text: &str) -> Result<OneOrMore, E> {
                Ok(OneOrMore::One(text.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<OneOrMore, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(items)).map(OneOrMore::Several)
            }
        }
        deserializer.deserialize_any(OneOrMoreVisitor)
    }
}

impl<'de> Deserialize<'de> for AxisValues {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AxisVisitor;

        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        struct Choice {
            one_of: Words,
        }

        impl<'de> Visitor<'de> for AxisVisitor {
            type Value = AxisValues;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an array of values, or a table with `one-of`")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<AxisValues, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(values)).map(AxisValues::Values)
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<AxisValues, A::Error> {
                Choice::deserialize(MapAccessDeserializer::new(table)).map(|choice| AxisValues::OneOf(choice.one_of))
            }
        }
        deserializer.deserialize_any(AxisVisitor)
    }
}

impl<'de> Deserialize<'de> for Permutations {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct PermutationsVisitor;

        impl<'de> Visitor<'de> for PermutationsVisitor {
            type Value = Permutations;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("the path of a list, an array of tables, or a table of tables")
            }

            fn visit_str<E>(self, path: &str) -> Result<Permutations, E> {
                Ok(Permutations::Path(path.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> Result<Permutations, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(rows)).map(Permutations::Rows)
            }

            fn visit_map<A: MapAccess<'de>>(self, rows: A) -> Result<Permutations, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(rows)).map(Permutations::NamedRows)
            }
        }
        deserializer.deserialize_any(PermutationsVisitor)
    }
}
