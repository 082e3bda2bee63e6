//! How a value varies across a primitive.

use serde::{Deserialize, Serialize};

use crate::syntax::parse::Modifiers;

/// An interpolation mode. The order is DXIL's numbering, by which optimized packing sorts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interpolation {
    /// For values that never reach the rasterizer, such as vertex inputs and patch constants.
    Undefined,
    Constant,
    Linear,
    LinearCentroid,
    LinearNoperspective,
    LinearNoperspectiveCentroid,
    LinearSample,
    LinearNoperspectiveSample,
}

impl Interpolation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Undefined => "undefined",
            Self::Constant => "constant",
            Self::Linear => "linear",
            Self::LinearCentroid => "linear_centroid",
            Self::LinearNoperspective => "linear_noperspective",
            Self::LinearNoperspectiveCentroid => "linear_noperspective_centroid",
            Self::LinearSample => "linear_sample",
            Self::LinearNoperspectiveSample => "linear_noperspective_sample",
        }
    }

    /// The mode that `modifiers` ask for, if they ask for one.
    pub(crate) fn written(modifiers: Modifiers) -> Option<Self> {
        let mode = if modifiers.contains(Modifiers::NO_INTERPOLATION) {
            Self::Constant
        } else if modifiers.contains(Modifiers::SAMPLE) {
            Self::LinearSample
        } else if modifiers.contains(Modifiers::CENTROID) {
            Self::LinearCentroid
        } else if modifiers.intersects(Modifiers::INTERPOLATION) {
            Self::Linear
        } else {
            return None;
        };
        Some(if modifiers.contains(Modifiers::NO_PERSPECTIVE) { mode.without_perspective() } else { mode })
    }

    pub(crate) fn without_perspective(self) -> Self {
        match self {
            Self::Linear => Self::LinearNoperspective,
            Self::LinearCentroid => Self::LinearNoperspectiveCentroid,
            Self::LinearSample => Self::LinearNoperspectiveSample,
            other => other,
        }
    }

    pub(crate) fn has_perspective(self) -> bool {
        self != self.without_perspective()
    }

    pub(crate) fn is_linear(self) -> bool {
        self >= Self::Linear
    }

    pub(crate) fn is_per_sample(self) -> bool {
        matches!(self, Self::LinearSample | Self::LinearNoperspectiveSample)
    }
}
