//! Files that are made of all the shaders of a target. Making them takes a while, so what they were made of is stored.

use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::has_content;
use super::output_list::{OutputList, Outputs};
use super::ownership::{Earlier, Kind};
use crate::base::error::{Error, Result};
use crate::base::records::{self, Record};
use crate::project::Project;

#[derive(Serialize, Deserialize)]
struct Made {
    inputs: Digest,
    /// The digest of each file's content.
    contents: Vec<Digest>,
}

impl Record for Made {
    const KIND: records::Kind = records::Kind::TargetFiles;
    /// The files' names.
    type Key = [String];
}

pub(crate) struct TargetFiles<'a> {
    pub project: &'a Project,
    pub output_list: &'a OutputList,
    pub cache: &'a Cache,
    /// All the outputs of this build so far.
    pub outputs: &'a mut Outputs,
}

impl TargetFiles<'_> {
    /// `make` gives the content of each of `files`. It is not called if they are as these `inputs` last left them.
    pub(super) fn update(
        &mut self,
        files: &[(String, Kind)],
        inputs: Digest,
        make: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<()> {
        let root = &self.project.output_folder;
        let names: Vec<String> = files.iter().map(|(name, _)| name.clone()).collect();
        if let Some(name) = names.iter().find(|name| self.outputs.contains_key(*name)) {
            return Err(Error::Usage(format!(
                "a shader's output is named `{name}` too; give the shader another `name`"
            )));
        }
        let is_intact =
            |made: &Made| names.iter().zip(&made.contents).all(|(name, digest)| has_content(&root.join(name), *digest));
        let made = match Made::load(self.cache, &names).filter(|made| made.inputs == inputs && is_intact(made)) {
            Some(made) => made,
            None => {
                let contents = make()?;
                for ((name, kind), content) in files.iter().zip(&contents) {
                    Earlier::read(root, name.clone(), self.output_list).check(name, *kind, Some(content))?;
                    self.output_list.write(root, name, content)?;
                }
                let made =
                    Made { inputs, contents: contents.iter().map(|content| Digest::of_bytes(content)).collect() };
                made.save(self.cache, &names);
                made
            }
        };
        self.outputs.extend(names.into_iter().zip(made.contents));
        Ok(())
    }

    /// Leaves a file as the last build wrote it.
    pub(super) fn keep(&mut self, name: &str) {
        self.outputs.extend(self.output_list.digest_of(name).map(|digest| (name.into(), digest)));
    }
}
