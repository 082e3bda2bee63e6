//! A program that a target runs on each of its distinct binaries.

use kiln_queries::base::diagnostic::Location;

use super::Shader;
use crate::base::error::{Error, NameKind, Result};

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// It is also the extension of the step's files.
    pub name: String,
    pub program: String,
    /// Where the manifest names the program.
    pub location: Location,
    pub arguments: Vec<String>,
    /// The files that it reads besides its input, by absolute paths or from the project's folder.
    pub files: Vec<String>,
    /// The index of the earlier step whose output is its input. None for the bytecode.
    pub source: Option<usize>,
}

impl Shader {
    /// The index of the step with this name.
    pub fn step_named(&self, name: &str) -> Result<usize> {
        let names = || self.steps.iter().map(|step| step.name.as_str());
        names().position(|own| own == name).ok_or_else(|| Error::unknown(NameKind::Step, name, names()))
    }

    /// The step with this index, after those that it needs.
    pub fn steps_up_to(&self, last: usize) -> Vec<Step> {
        let chain: Vec<usize> = std::iter::successors(Some(last), |&index| self.steps[index].source).collect();
        let steps = chain.into_iter().rev().map(|index| self.steps[index].clone());
        steps.enumerate().map(|(place, step)| Step { source: place.checked_sub(1), ..step }).collect()
    }

    /// The name of the archive that holds a step's outputs, or else the bytecode.
    pub fn archive_name(&self, step: Option<&str>) -> String {
        let extension = kiln_reader::Archive::EXTENSION;
        self.output_name(&step.map_or_else(|| extension.into(), |step| format!("{step}.{extension}")))
    }
}
