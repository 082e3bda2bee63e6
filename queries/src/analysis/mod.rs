//! What a slice means: names, types, constants, and the flow of values.

pub(crate) mod entry_points;
pub(crate) mod flow;
pub(crate) mod model;
