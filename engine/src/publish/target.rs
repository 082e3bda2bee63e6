//! The outputs that take all the shaders of a project or of a target to make: headers, host structs and packs.

use std::cell::LazyCell;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;
use serde::{Deserialize, Serialize};

use super::formats::pack;
use super::host::structs::{self, HostBuffer, ProjectNames};
use super::shader::{BufferLayout, Published};
use super::{Archive, OutputFolder, Outputs, host};
use crate::base::Context;
use crate::base::disk::read_bytes;
use crate::base::error::Result;
use crate::base::memo::Memo;
use crate::base::records::Kind;
use crate::project::{Project, Shader};

/// The pack of a step's outputs; or else that of the bytecode, and the header that reads them all.
pub(super) fn pack_files(step: Option<&str>) -> Vec<String> {
    match step {
        Some(step) => vec![format!("shaders.{step}.kilnpack")],
        None => vec!["shaders.kilnpack".into(), "shaders.kilnpack.h".into()],
    }
}

/// Says that some files were made of these inputs. Making them takes a while.
#[derive(Serialize, Deserialize)]
struct Made;

impl Memo for Made {
    const KIND: Kind = Kind::TargetFiles;
    /// The files' names.
    type Key = [String];
}

pub(crate) struct TargetFiles<'a> {
    pub project: &'a Project,
    pub folder: &'a OutputFolder,
    pub context: &'a Context,
    /// All the outputs of this build so far.
    pub outputs: &'a mut Outputs,
}

impl TargetFiles<'_> {
    /// `published` has one for each of the project's shaders.
    pub fn add_all(&mut self, published: &[Published]) -> Result<()> {
        self.add_headers()?;
        let project_names = LazyCell::new(|| ProjectNames::new(&self.project.shaders));
        for (target, indices) in self.project.shaders_by_target() {
            let shaders: Vec<&Shader> = indices.iter().map(|&index| &self.project.shaders[index]).collect();
            if !shaders[0].extras.structs.is_empty() {
                let buffers: Vec<&[BufferLayout]> = indices.iter().map(|&index| &*published[index].buffers).collect();
                self.add_structs(target, &shaders, &buffers, &project_names)?;
            }
            self.add_pack(target, &shaders, None)?;
            for step in shaders[0].steps.iter() {
                self.add_pack(target, &shaders, Some(&step.name))?;
            }
        }
        Ok(())
    }

    fn add_headers(&mut self) -> Result<()> {
        let mut headers = Outputs::default();
        for (shader, text) in self.project.shaders.iter().zip(host::header::for_shaders(&self.project.shaders)) {
            if self.archive_digest(shader, None).is_some() {
                headers.add(shader.output_name("h"), text.into_bytes());
            }
        }
        self.outputs.extend(headers)
    }

    /// `layouts` has those of each of the `shaders`.
    fn add_structs(
        &mut self,
        target: &str,
        shaders: &[&Shader],
        layouts: &[&[BufferLayout]],
        project_names: &ProjectNames,
    ) -> Result<()> {
        let languages = &shaders[0].extras.structs;
        let mut buffers = Vec::new();
        for (shader, layouts) in shaders.iter().zip(layouts) {
            for BufferLayout { name, condition, layout } in *layouts {
                buffers.push(HostBuffer { shader: &shader.name, name, condition, layout });
            }
        }
        let names: Vec<_> = languages.iter().map(|&language| join_path(target, structs::file_name(language))).collect();
        let made = self.reuse_or_make(&names, Digest::of(&(&buffers, project_names)), || {
            Ok(structs::render(&buffers, target, project_names, languages)
                .into_iter()
                .map(String::into_bytes)
                .collect())
        })?;
        self.outputs.extend(made)
    }

    /// A `step` has a pack of its own, so that a game need not ship the bytecode beside its outputs.
    fn add_pack(&mut self, target: &str, shaders: &[&Shader], step: Option<&str>) -> Result<()> {
        let Some(compression) = shaders.iter().find_map(|shader| shader.extras.pack) else { return Ok(()) };
        let mut built: Vec<_> = shaders.iter().filter_map(|it| Some((*it, self.archive_digest(it, step)?))).collect();
        if built.is_empty() {
            return Ok(());
        }
        built.sort_by_key(|(shader, _)| &shader.name);
        let contents: Vec<_> = built
            .iter()
            .map(|(shader, digest)| (&shader.name, digest, self.outputs.digest(&shader.output_name("json"))))
            .collect();
        let names: Vec<String> = pack_files(step).iter().map(|name| join_path(target, name)).collect();
        let made = self.reuse_or_make(&names, Digest::of(&(compression, contents)), || {
            let mut members = Vec::new();
            for (shader, _) in &built {
                let archive = Archive::from_bytes(self.content(&shader.archive_name(step))?)?;
                let json = String::from_utf8_lossy(&self.content(&shader.output_name("json"))?).into_owned();
                members.push(pack::Member { name: &shader.name, archive, json });
            }
            let header = step.is_none().then(|| host::header::for_pack().into());
            Ok([pack::write(&members, compression, &self.context.threads)?].into_iter().chain(header).collect())
        })?;
        self.outputs.extend(made)
    }

    fn archive_digest(&self, shader: &Shader, step: Option<&str>) -> Option<Digest> {
        self.outputs.digest(&shader.archive_name(step))
    }

    fn content(&self, name: &str) -> Result<Vec<u8>> {
        match self.outputs.content(name) {
            Some(content) => Ok(content.to_vec()),
            None => read_bytes(&self.folder.path(name)),
        }
    }

    /// `make` gives the content of each file. It is not called if the files are as these `inputs` last left them.
    fn reuse_or_make(
        &self,
        names: &[String],
        inputs: Digest,
        make: impl FnOnce() -> Result<Vec<Vec<u8>>>,
    ) -> Result<Outputs> {
        let mut outputs = Outputs::default();
        let is_intact = |name: &str, digest: Digest| {
            outputs.keep(name.into(), digest);
            self.folder.has_content(name, digest)
        };
        if Made::recall(self.context.cache(), names, inputs, is_intact).is_none() {
            for (name, content) in names.iter().zip(make()?) {
                outputs.add(name.clone(), content);
            }
            Made.remember(self.context.cache(), names, inputs, &outputs.digests());
        }
        Ok(outputs)
    }
}
