//! A project's shaders, as the API lists them.

use kiln_reader::Axis;

use super::{Project, public_axes};

/// One shader, for one target and config.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShaderInfo {
    /// What requests call it.
    pub name: String,
    /// The target's name, and a `/` and the config's if there are both. None if the manifest has neither.
    pub target: Option<String>,
    /// Its source, from the project's folder.
    pub file: String,
    /// The name of its entry point.
    pub entry: String,
    /// The axes in the manifest's order, and then the macros of its list.
    pub axes: Vec<Axis>,
    /// How many permutations it has.
    pub permutations: u64,
}

impl Project {
    /// Each shader, once for each of its targets and configs, in the manifest's order.
    pub fn shaders(&self) -> impl ExactSizeIterator<Item = ShaderInfo> {
        self.shaders.iter().map(|shader| ShaderInfo {
            name: shader.name.clone(),
            target: shader.target.clone(),
            file: shader.file.clone(),
            entry: shader.line.options.entry.clone(),
            axes: public_axes(shader.space.axes()),
            permutations: shader.sets.count(shader.allowed),
        })
    }
}
