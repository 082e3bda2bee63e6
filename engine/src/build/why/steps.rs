//! Why a step ran.

use std::collections::{BTreeMap, BTreeSet};

use kiln_queries::base::digest::Digest;
use serde::{Deserialize, Serialize};

use super::changed_paths;
use crate::build::{ReadyStep, ShaderBuild};

/// What a step was made of at one build.
#[derive(Serialize, Deserialize)]
pub(super) struct StepInputs {
    program: Option<Digest>,
    arguments: Vec<String>,
    files: BTreeMap<String, Digest>,
}

impl StepInputs {
    pub fn of(step: &ReadyStep) -> Self {
        Self { program: step.program(), arguments: step.call.arguments.clone(), files: step.file_digests.clone() }
    }

    /// Why the step, which had these inputs at the last build, has no result for one of the shader's binaries.
    pub fn reasons(&self, step: &ReadyStep, build: &ShaderBuild) -> BTreeSet<String> {
        let mut reasons = BTreeSet::from_iter(changed_paths(&self.files, &step.file_digests));
        reasons.extend((self.program != step.program()).then(|| "the program changed".into()));
        reasons.extend((self.arguments != step.call.arguments).then(|| "the command changed".into()));
        if reasons.is_empty() {
            reasons.insert(match step.source {
                Some(index) => format!("the cache had no result for this output of `{}`", build.steps[index].name),
                None => "the cache had no result for this bytecode".into(),
            });
        }
        reasons
    }
}
