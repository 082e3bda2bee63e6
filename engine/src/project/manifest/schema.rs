//! The shape of `kiln.toml`. `docs/manifest.md` describes each key.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::{Spanned, Value};

pub(super) type Defines = IndexMap<Spanned<String>, Spanned<Value>>;
pub(super) type Words = Vec<Spanned<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest {
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub args: Words,
    #[serde(default)]
    pub defines: Defines,
    pub compiler: Option<String>,
    pub slice: Option<bool>,
    pub loose: Option<Spanned<bool>>,
    #[serde(default)]
    pub target: Vec<TargetTable>,
    #[serde(default)]
    pub shader: Vec<ShaderTable>,
    #[serde(default)]
    pub pipeline: Vec<PipelineTable>,
    #[serde(default)]
    pub module: Vec<ModuleTable>,
    #[serde(default)]
    pub lints: IndexMap<Spanned<String>, kiln_queries::base::diagnostic::Level>,
    #[serde(default)]
    pub remote: RemoteTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RemoteTable {
    pub cache: Option<Spanned<String>>,
    pub executor: Option<Spanned<String>>,
    pub instance: Option<String>,
    pub read_only: Option<bool>,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TargetTable {
    pub name: Spanned<String>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub args: Words,
    #[serde(default)]
    pub defines: Defines,
    pub compiler: Option<String>,
    pub extensions: Option<Vec<String>>,
    pub capabilities: Option<Vec<Spanned<Value>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ShaderTable {
    pub name: Option<Spanned<String>>,
    pub file: Spanned<String>,
    pub entry: Option<String>,
    pub profile: Spanned<String>,
    #[serde(default)]
    pub include: Vec<String>,
    #[serde(default)]
    pub args: Words,
    #[serde(default)]
    pub defines: Defines,
    #[serde(default)]
    pub axes: IndexMap<Spanned<String>, Vec<Spanned<Value>>>,
    #[serde(rename = "where")]
    pub constraint: Option<Spanned<String>>,
    pub targets: Option<Words>,
    pub loose: Option<Spanned<bool>>,
    pub slice: Option<bool>,
}
