//! What a DXIL signature consists of. The container's parts store these types, and the signature stage predicts them.

mod element;
mod interpolation;
mod system_value;

pub use element::{ComponentType, Element, Signature};
pub use interpolation::Interpolation;
use serde::{Deserialize, Serialize};
pub use system_value::SystemValue;
pub(crate) use system_value::is_reserved;

use crate::base::options::Stage;

/// Which of a stage's signatures is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Io {
    Input,
    Output,
    /// A hull shader's patch constant outputs, a domain shader's other inputs, a mesh shader's primitive outputs.
    PatchConstant,
}

impl Io {
    pub const ALL: [Self; 3] = [Self::Input, Self::Output, Self::PatchConstant];

    /// Whether a shader of this stage reads the signature, and does not write it.
    pub fn is_read_by(self, stage: Stage) -> bool {
        self == Self::Input || (self, stage) == (Self::PatchConstant, Stage::Domain)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Domain {
    Isoline,
    Triangle,
    Quad,
}
