//! Writes each target's host structs.

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;

use super::TargetFiles;
use super::host::structs::{HostBuffer, ProjectNames, file_name, render};
use super::ownership::Kind;
use crate::base::error::Result;
use crate::build::{Scheduler, ShaderBuild};
use crate::project::space::{self, Suspects};
use crate::world::AnalyzedShader;

/// `shaders` has one for each of the project's. Returns notes for the user.
pub(crate) fn write_all(files: &mut TargetFiles, builds: &[ShaderBuild], scheduler: &Scheduler) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let project_names = ProjectNames::new(&files.project.shaders);
    for (target, indices) in files.project.shaders_by_target() {
        let shaders: Vec<&AnalyzedShader> = indices.iter().map(|&index| &builds[index].analyzed).collect();
        let Some(languages) = shaders.first().map(|first| &first.shader.extras.structs).filter(|list| !list.is_empty())
        else {
            continue;
        };
        let names: Vec<_> =
            languages.iter().map(|&language| (join_path(target, file_name(language)), Kind::Header)).collect();
        for analyzed in shaders.iter().filter(|analyzed| !analyzed.has_known_layouts()) {
            let compiler = analyzed.backend.name();
            notes.push(format!(
                "`{}` gets no host structs, since Kiln does not know {compiler}'s layouts",
                analyzed.shader.name
            ));
        }
        // While a file is half typed, its buffers would come and go.
        let is_unread = |analyzed: &&AnalyzedShader| {
            analyzed.has_known_layouts() && analyzed.groups.columns.slice.distinct().any(Option::is_none)
        };
        if shaders.iter().any(is_unread) {
            names.iter().for_each(|(name, _)| files.keep(name));
            notes.push("the host structs were left as they were, since a shader could not be preprocessed".into());
            continue;
        }
        let mut all = Vec::new();
        for &index in &indices {
            let (build, shader) = (&builds[index], builds[index].shader());
            let declared = scheduler.declared_layouts(build, &Vec::from_iter(build.analyzed.groups.ids()))?;
            for each in &declared {
                let mut condition = String::new();
                if declared.iter().filter(|other| other.name == each.name).count() > 1 {
                    let mut sets = shader.sets.clone();
                    let set = build.analyzed.groups.set_of(&each.groups, &mut sets);
                    condition = space::describe(set, shader.allowed, &Suspects::default(), &mut sets);
                }
                all.push((&shader.name, each.name.clone(), condition, each.layout.clone()));
            }
        }
        let buffers: Vec<_> = all
            .iter()
            .map(|(shader, name, condition, layout)| HostBuffer { shader, name, condition, layout })
            .collect();
        files.update(&names, Digest::of(&(&buffers, &project_names)), || {
            Ok(render(&buffers, target, &project_names, languages).into_iter().map(String::into_bytes).collect())
        })?;
    }
    Ok(notes)
}
