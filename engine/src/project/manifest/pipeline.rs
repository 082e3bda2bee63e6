//! `[[pipeline]]` tables.

use kiln_queries::base::options::Stage;

use super::{Document, schema};
use crate::base::error::Result;
use crate::base::text::suggest;
use crate::project::Pipeline;
use crate::project::Shader;

/// Each stage, and the stages that can stand straight before it.
const FOLLOWS: [(Stage, &[Stage]); 5] = [
    (Stage::Hull, &[Stage::Vertex]),
    (Stage::Domain, &[Stage::Hull]),
    (Stage::Geometry, &[Stage::Vertex, Stage::Domain]),
    (Stage::Mesh, &[Stage::Amplification]),
    (Stage::Pixel, &[Stage::Vertex, Stage::Domain, Stage::Geometry, Stage::Mesh]),
];

/// One pipeline for each target that all its stages are built for.
pub(super) fn read(table: &schema::PipelineTable, shaders: &[Shader], document: &Document) -> Result<Vec<Pipeline>> {
    let names = table.stages.get_ref();
    let known: indexmap::IndexSet<&str> = shaders.iter().map(|shader| shader.name.as_str()).collect();
    if let Some(wrong) = names.iter().find(|name| !known.contains(name.get_ref().as_str())) {
        let help = suggest(wrong.get_ref(), &Vec::from_iter(known));
        return Err(document.error(wrong.span(), format!("there is no shader `{}`", wrong.get_ref()), help));
    }
    let name = table
        .name
        .clone()
        .unwrap_or_else(|| names.iter().map(|name| name.get_ref().as_str()).collect::<Vec<_>>().join(" + "));
    let stage = |index: usize| shaders[index].line.options.profile.stage();
    let mut pipelines = Vec::new();
    for target in shaders.iter().map(|shader| &shader.target).collect::<indexmap::IndexSet<_>>() {
        let find = |name: &toml::Spanned<String>| {
            shaders.iter().position(|shader| shader.name == *name.get_ref() && shader.target == *target)
        };
        let Some(mut stages) = names.iter().map(find).collect::<Option<Vec<_>>>() else { continue };
        stages.sort_by_key(|&index| FOLLOWS.iter().position(|(later, _)| Some(*later) == stage(index)));
        let follows = |pair: &[usize]| {
            FOLLOWS.iter().any(|(later, earlier)| {
                Some(*later) == stage(pair[1]) && stage(pair[0]).is_some_and(|first| earlier.contains(&first))
            }) && shaders[pair[0]].line.options.vulkan.is_some() == shaders[pair[1]].line.options.vulkan.is_some()
        };
        if let Some(pair) = stages.windows(2).find(|pair| !follows(pair)) {
            let message =
                format!("`{}` cannot follow `{}` in a pipeline", shaders[pair[1]].name, shaders[pair[0]].name);
            return Err(document.error(
                table.stages.span(),
                message,
                "list one shader per stage, with no stage missing between them, all for one API",
            ));
        }
        pipelines.push(Pipeline { name: name.clone(), stages });
    }
    if pipelines.is_empty() {
        return Err(document.error(
            table.stages.span(),
            "these shaders have no target in common",
            "check their `targets`",
        ));
    }
    Ok(pipelines)
}
