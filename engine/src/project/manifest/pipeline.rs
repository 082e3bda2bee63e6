//! `[[pipeline]]` tables.

use indexmap::IndexMap;
use kiln_queries::base::options::Stage;

use super::{Document, Placed, schema};
use crate::base::error::Result;
use crate::base::text::suggest;
use crate::project::{Pipeline, Shader};

/// Each stage, and the stages that can stand straight before it.
const FOLLOWS: [(Stage, &[Stage]); 5] = [
    (Stage::Hull, &[Stage::Vertex]),
    (Stage::Domain, &[Stage::Hull]),
    (Stage::Geometry, &[Stage::Vertex, Stage::Domain]),
    (Stage::Mesh, &[Stage::Amplification]),
    (Stage::Pixel, &[Stage::Vertex, Stage::Domain, Stage::Geometry, Stage::Mesh]),
];

/// For each shader's name, its index for each of its targets.
type Indices<'a> = IndexMap<&'a str, IndexMap<Option<&'a str>, usize>>;

pub(super) fn read_all(tables: &[Placed<schema::PipelineTable>], shaders: &[Shader]) -> Result<Vec<Pipeline>> {
    let (mut indices, mut pipelines) = (Indices::new(), Vec::new());
    for (index, shader) in shaders.iter().enumerate() {
        indices.entry(&shader.name).or_default().insert(shader.target.as_deref(), index);
    }
    for (table, origin) in tables {
        pipelines.extend(read(table, shaders, &indices, &origin.document)?);
    }
    Ok(pipelines)
}

/// One pipeline for each target that all its stages are built for.
fn read(
    table: &schema::PipelineTable,
    shaders: &[Shader],
    indices: &Indices,
    document: &Document,
) -> Result<Vec<Pipeline>> {
    let names = table.stages.get_ref();
    let mut by_stage = Vec::new();
    for name in names {
        let Some(by_target) = indices.get(name.get_ref().as_str()) else {
            let help = suggest(name.get_ref(), &indices.keys().copied().collect::<Vec<_>>());
            return Err(document.error(name.span(), format!("there is no shader `{}`", name.get_ref()), help));
        };
        by_stage.push(by_target);
    }
    let name = table
        .name
        .clone()
        .unwrap_or_else(|| names.iter().map(|name| name.get_ref().as_str()).collect::<Vec<_>>().join(" + "));
    let stage = |index: usize| shaders[index].line.options.profile.stage();
    let mut pipelines = Vec::new();
    for target in by_stage.first().into_iter().flat_map(|by_target| by_target.keys()) {
        let stages = by_stage.iter().map(|by_target| by_target.get(target).copied());
        let Some(mut stages) = stages.collect::<Option<Vec<_>>>() else { continue };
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
    if pipelines.is_empty() && !names.is_empty() {
        return Err(document.error(
            table.stages.span(),
            "these shaders have no target in common",
            "check their `targets`",
        ));
    }
    Ok(pipelines)
}
