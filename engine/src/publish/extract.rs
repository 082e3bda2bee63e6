//! Reads one permutation back from the outputs.

use super::Archive;
use crate::base::error::{Error, NameKind, OutputError, Result};
use crate::project::Project;

/// One permutation of a project. Start from `default()`; a name may be left out where there is only one.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Which<'a> {
    /// The shader's name.
    pub shader: Option<&'a str>,
    /// The target's name.
    pub target: Option<&'a str>,
    /// The config's name.
    pub config: Option<&'a str>,
    /// The name of a row of the shader's list, which stands for that row's macros.
    pub row: Option<&'a str>,
    /// Macros and their values.
    pub defines: &'a [(&'a str, &'a str)],
}

impl Project {
    /// The bytecode that the last build gave one permutation. A name may be left out where there is only one.
    pub fn extract(&self, shader: Option<&str>, target: Option<&str>, defines: &[(&str, &str)]) -> Result<Vec<u8>> {
        self.extract_permutation(&Which { shader, target, defines, ..Which::default() })
    }

    /// As [`extract`](Self::extract), and it can also name a config and a row.
    pub fn extract_permutation(&self, which: &Which) -> Result<Vec<u8>> {
        let Which { shader, target, config, row, defines } = *which;
        let shader = self.shader(shader, target, config)?;
        let mut varying = Vec::new();
        if let Some(name) = row {
            let list = shader.space.list();
            let known = list.iter().flat_map(|list| list.names().keys().map(String::as_str));
            let found = list.and_then(|list| Some(list.defines(*list.names().get(name)?)));
            varying.extend(found.ok_or_else(|| Error::unknown(NameKind::Row, name, known))?);
        }
        let path = self.output_path(shader, Archive::EXTENSION);
        if !path.exists() {
            return Err(OutputError::Missing(path).into());
        }
        let is_fixed = |&&(name, value): &&(&str, &str)| {
            shader.line.defines.iter().any(|fixed| fixed.0 == name && fixed.1 == value)
        };
        varying.extend(defines.iter().filter(|define| !is_fixed(define)));
        let archive = Archive::open(path)?;
        let index = archive.index_of(&varying)?;
        if archive.is_stale(index) {
            return Err(OutputError::Stale.into());
        }
        Ok(archive.binary(index).to_vec())
    }
}
