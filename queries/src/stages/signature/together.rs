//! The rules that need more than one resolved signature.

use super::flatten::Varying;
use super::pack::ROWS;
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::Stage;
use crate::formats::signature::{Interpolation, Io, Signature, SystemValue};

/// Checks an entry's resolved signatures against each other. A place is a signature and one of its leaves.
pub fn check_together(
    stage: Stage,
    input: &Signature,
    output: &Signature,
    patch: &Signature,
) -> Vec<Finding<(Io, usize)>> {
    match stage {
        Stage::Pixel => check_conservative_depth(input, output).into_iter().collect(),
        Stage::Mesh => check_mesh_rows(output, patch).into_iter().collect(),
        _ => Vec::new(),
    }
}

/// Conservative depth is a bound relative to the input depth. The pixel's centre may lie outside the primitive, so the
/// position must be sampled at a covered point.
fn check_conservative_depth(input: &Signature, output: &Signature) -> Option<Finding<(Io, usize)>> {
    let depth = output.find(SystemValue::DepthLessEqual).or_else(|| output.find(SystemValue::DepthGreaterEqual))?;
    let position = input.find(SystemValue::Position)?;
    let per_sample = input.find(SystemValue::SampleIndex).is_some()
        || input.elements.iter().any(|element| element.interpolation.is_per_sample());
    (position.interpolation == Interpolation::LinearNoperspective && !per_sample).then(|| {
        let message = format!("`SV_Position` must be `centroid` or `sample` in a shader with `{}`", depth.semantic);
        Finding::new(Lint::InvalidInterpolation, message)
            .at((Io::Input, position.leaf as usize))
            .label((Io::Output, depth.leaf as usize), "conservative depth is declared here")
            .help("add `centroid` to the position")
    })
}

fn check_mesh_rows(vertex: &Signature, primitive: &Signature) -> Option<Finding<(Io, usize)>> {
    let (vertex_rows, primitive_rows) = (vertex.rows(), primitive.rows());
    let room = ROWS.saturating_sub(vertex_rows);
    let element = primitive
        .elements
        .iter()
        .find(|element| element.start.is_some_and(|(row, _)| row.saturating_add(element.rows) > room))?;
    let message = format!("`{}` does not fit in the {ROWS} rows that a mesh shader's outputs share", element.semantic);
    let help = format!("vertices take {vertex_rows} rows and primitives {primitive_rows}; pass fewer values");
    Some(Finding::new(Lint::SignatureOverflow, message).at((Io::PatchConstant, element.leaf as usize)).help(help))
}

/// An array of targets is legal and a matrix is not, though both flatten to the same rows.
pub fn check_matrix_target(output: &Signature, varyings: &[Varying]) -> Option<Finding> {
    let targets = output.elements.iter().filter(|element| element.system_value == Some(SystemValue::Target));
    let matrix = targets
        .filter_map(|element| varyings.get(element.leaf as usize))
        .find(|varying| varying.is_matrix && varying.leaf.rows > 1)?;
    Some(
        Finding::new(Lint::InvalidSemantic, "`SV_Target` cannot be a matrix of several rows")
            .at(matrix.at)
            .help("use an array of vectors"),
    )
}
