//! Runs the packer for a signature, and explains what it refuses.

use super::declared::Declared;
use super::interpreted::{Interpreted, describe, spell};
use super::pack::{
    PackClass, PackElement, PackError, PackErrorKind, PackMode, Placement, ROWS, STREAMS, TARGETS, pack,
    pack_like_clang,
};
use super::point::Point;
use crate::analysis::model::Scalar;
use crate::base::diagnostic::{Finding, Lint, Severity};
use crate::base::options::Stage;
use crate::formats::signature::{Element, Io, Signature, SystemValue};

/// The elements that need a location.
#[derive(Default)]
pub(super) struct PackRequests {
    requests: Vec<PackElement>,
    /// For each request, its index among the signature's elements.
    ids: Vec<usize>,
    /// The leaf through which a pixel shader takes `SV_ViewID`.
    view_id: Option<usize>,
}

impl PackRequests {
    pub fn add(&mut self, id: usize, element: &Element, class: PackClass, scalar: Scalar) {
        let request = PackElement::new(class, element.rows, element.columns)
            .with_interpolation(element.interpolation)
            .with_16_bit(scalar.size() == 2)
            .with_stream(element.stream)
            .with_semantic_index(first_index(element));
        self.requests.push(request);
        self.ids.push(id);
    }

    pub fn add_unlisted(&mut self, item: &Interpreted) {
        if item.point == Point::PixelIn && item.is(SystemValue::ViewId) {
            self.view_id = Some(item.at);
        }
    }

    pub fn apply(&self, declared: &Declared, signature: &mut Signature) {
        let mode = match (declared.stage, declared.io) {
            (Stage::Vertex, Io::Input) => PackMode::Stacked,
            (Stage::Pixel, Io::Output) => PackMode::Indexed,
            _ if declared.pack_optimized => PackMode::Optimized,
            _ => PackMode::PrefixStable,
        };
        match pack(&self.requests, mode) {
            Ok(placements) => {
                for (&id, placement) in self.ids.iter().zip(&placements) {
                    signature.elements[id].start = Some((placement.row, placement.column));
                }
                signature.findings.extend(self.compare_with_clang(mode, &placements, &signature.elements));
                signature.findings.extend(self.check_view_id_room(signature));
            }
            Err(error) => {
                let mut finding = explain(declared, error, &signature.elements[self.ids[error.element]]);
                if mode == PackMode::PrefixStable && pack(&self.requests, PackMode::Optimized).is_ok() {
                    finding = finding.help("it fits with `-pack-optimized`, given to the stages on both sides");
                }
                signature.findings.push(finding);
            }
        }
    }

    fn compare_with_clang(&self, mode: PackMode, ours: &[Placement], elements: &[Element]) -> Option<Finding<usize>> {
        // The two packers differ only over clip and cull distances.
        if self.requests.iter().all(|request| request.class != PackClass::ClipCull) {
            return None;
        }
        let (request, difference) = match pack_like_clang(&self.requests, mode) {
            Err(error) => (error.element, "finds no place for it".into()),
            Ok(theirs) => {
                let (request, there) = theirs.iter().enumerate().find(|(request, there)| **there != ours[*request])?;
                (request, format!("at row {}, column {}", there.row, there.column))
            }
        };
        let element = &elements[self.ids[request]];
        let Placement { row, column } = ours[request];
        let message = format!("dxc puts `{}` at row {row}, column {column}, but clang {difference}", name(element));
        let help = if mode == PackMode::Optimized {
            "build the stages on both sides with the same compiler, or without `-pack-optimized`"
        } else {
            "declare the clip and cull distances next to each other"
        };
        Some(Finding::new(Lint::ClangPacking, message).at(element.leaf as usize).help(help))
    }

    /// The validator wants a whole row, but only if the optimized code reads the value: hence a warning.
    fn check_view_id_room(&self, signature: &Signature) -> Option<Finding<usize>> {
        let leaf = self.view_id?;
        (signature.rows() == ROWS).then(|| {
            Finding::new(Lint::SignatureOverflow, "the inputs leave no room for `SV_ViewID`")
                .with_severity(Severity::Warning)
                .at(leaf)
                .help(format!("a pixel shader that reads it must leave one of its {ROWS} input rows free"))
        })
    }
}

fn first_index(element: &Element) -> u32 {
    element.indices.first().copied().unwrap_or(0)
}

fn name(element: &Element) -> String {
    spell(&element.semantic, first_index(element))
}

fn explain(declared: &Declared, error: PackError, element: &Element) -> Finding<usize> {
    let (lint, problem, help) = match error.kind {
        PackErrorKind::SignatureOverflow => (
            Lint::SignatureOverflow,
            format!("does not fit in the {ROWS} rows for {}s", describe(declared)),
            "pass fewer values, or merge small ones into vectors of four".into(),
        ),
        PackErrorKind::ClipCullOverflow => (
            Lint::ClipCullOverflow,
            "does not fit in the two rows for clip and cull distances".into(),
            "each row holds four distances of one interpolation mode; declare them as at most two vectors".into(),
        ),
        PackErrorKind::ClipCullNotAdjacent => (
            Lint::ClipCullNotAdjacent,
            "needs the two rows for clip and cull distances to be adjacent".into(),
            "declare it before the other distances, or as a vector instead of an array".into(),
        ),
        PackErrorKind::InvalidGeometryStream => (
            Lint::InvalidGeometryStream,
            format!("is in stream {}, which does not exist", element.stream),
            format!("a geometry shader has at most {STREAMS} output streams"),
        ),
        PackErrorKind::SemanticIndexOutOfRange => (
            Lint::SemanticIndexOutOfRange,
            "is past the last render target".into(),
            format!("use indices 0 to {}", TARGETS - 1),
        ),
    };
    Finding::new(lint, format!("`{}` {problem}", name(element))).at(element.leaf as usize).help(help)
}
