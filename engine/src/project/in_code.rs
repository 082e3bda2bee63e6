//! A manifest that a program puts together. It is written out as TOML, so that one reader checks every manifest.

#![allow(missing_docs, reason = "each field is the manifest's key of that name, which the manual describes")]

use std::fmt;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::Project;
use crate::base::error::Result;

/// The common keys of a `kiln.toml`. Start from `default()`. For any other key, use [`Project::from_text`].
///
/// ```
/// # use kiln_engine::{Manifest, ManifestShader};
/// let mut manifest = Manifest::default();
/// manifest.shaders.push(ManifestShader::new("lit.hlsl", "ps_6_0").with_axis("LIGHTS", [1, 4]));
/// assert_eq!(manifest.load(".")?.shaders().next().map(|shader| shader.permutations), Some(2));
/// # Ok::<(), kiln_engine::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Manifest {
    pub include: Vec<String>,
    pub args: Vec<String>,
    #[serde(serialize_with = "as_table")]
    pub defines: Vec<(String, String)>,
    pub compiler: Option<String>,
    #[serde(rename = "target")]
    pub targets: Vec<ManifestTarget>,
    #[serde(rename = "shader")]
    pub shaders: Vec<ManifestShader>,
}

/// A `[[target]]` table.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ManifestTarget {
    pub name: String,
    pub args: Vec<String>,
    #[serde(serialize_with = "as_table")]
    pub defines: Vec<(String, String)>,
    pub compiler: Option<String>,
}

/// A `[[shader]]` table.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ManifestShader {
    pub name: Option<String>,
    pub file: String,
    pub entry: Option<String>,
    pub profile: String,
    pub include: Vec<String>,
    pub args: Vec<String>,
    #[serde(serialize_with = "as_table")]
    pub defines: Vec<(String, String)>,
    #[serde(serialize_with = "as_table")]
    pub axes: Vec<(String, Vec<String>)>,
    /// The key `where`.
    #[serde(rename = "where")]
    pub condition: Option<String>,
}

impl Manifest {
    /// The project whose paths start from `folder`. A mistake is shown in the text that `to_string` gives.
    pub fn load(&self, folder: impl AsRef<Path>) -> Result<Project> {
        Project::from_text(folder, &self.to_string())
    }
}

/// Writes it as TOML.
impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl ManifestTarget {
    pub fn new(name: &str, args: &[&str]) -> Self {
        Self { name: name.into(), args: args.iter().map(|&word| word.into()).collect(), ..Self::default() }
    }
}

impl ManifestShader {
    pub fn new(file: &str, profile: &str) -> Self {
        Self { file: file.into(), profile: profile.into(), ..Self::default() }
    }

    /// Adds an axis. The value `"undefined"` leaves its macro undefined.
    pub fn with_axis(mut self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.axes.push((name.into(), values.into_iter().map(|value| value.to_string()).collect()));
        self
    }
}

fn as_table<S: Serializer>(pairs: &[(String, impl Serialize)], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}
