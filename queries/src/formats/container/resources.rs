//! The resources that a container lists: in PSV0 for a shader, in RDAT for a library.

use serde::Serialize;

use super::Bytes;
use super::runtime_data::{RESOURCES, STRINGS};
use crate::base::options::RegisterClass;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BoundResource {
    /// Only libraries and DXBC keep names.
    pub name: Option<String>,
    pub class: RegisterClass,
    /// None where a library leaves it to the linker.
    pub space: Option<u32>,
    pub register: Option<u32>,
    /// None when unbounded.
    pub count: Option<u32>,
    pub has_counter: bool,
    /// Whether PSV0 says that it is a texture or a typed buffer.
    #[serde(skip)]
    pub is_typed: bool,
}

/// `range` holds the space, the first register and the last.
fn bound(name: Option<String>, class: RegisterClass, range: Bytes, has_counter: bool) -> Option<BoundResource> {
    let (space, first, last) = (range.word(0)?, range.word(4)?, range.word(8)?);
    let given = |value: u32| (value != u32::MAX).then_some(value);
    let count = given(last).map(|last| last.wrapping_sub(first).wrapping_add(1));
    Some(BoundResource {
        name,
        class,
        space: given(space),
        register: given(first),
        count,
        has_counter,
        is_typed: false,
    })
}

pub(super) fn from_validation_info(part: Bytes) -> Option<Vec<BoundResource>> {
    const TYPED: [u32; 2] = [3, 6];
    const STRUCTURED_WITH_COUNTER: u32 = 9;
    let table = part.from(4 + part.word(0)? as usize)?;
    let count = table.word(0)?;
    if count == 0 {
        return Some(Vec::new());
    }
    let resource = |record: Bytes| {
        let kind = record.word(0)?;
        let class = match kind {
            1 => RegisterClass::Sampler,
            2 => RegisterClass::Cbv,
            3..=5 => RegisterClass::Srv,
            _ => RegisterClass::Uav,
        };
        let resource = bound(None, class, record.from(4)?, kind == STRUCTURED_WITH_COUNTER)?;
        Some(BoundResource { is_typed: TYPED.contains(&kind), ..resource })
    };
    table.from(8)?.records(count, table.word(4)?)?.map(resource).collect()
}

pub(super) fn from_runtime_data(part: Bytes) -> Option<Vec<BoundResource>> {
    const COUNTER_FLAG: u32 = 2;
    let section = |wanted| {
        let mut sections =
            part.from(8)?.records(part.word(4)?, 4)?.filter_map(|offset| part.from(offset.word(0)? as usize));
        sections.find(|section| section.word(0) == Some(wanted))?.from(8)
    };
    let (Some(strings), Some(table)) = (section(STRINGS), section(RESOURCES)) else { return Some(Vec::new()) };
    let resource = |record: Bytes| {
        let class = *[RegisterClass::Srv, RegisterClass::Uav, RegisterClass::Cbv, RegisterClass::Sampler]
            .get(record.word(0)? as usize)?;
        bound(Some(strings.name(record.word(24)?)?), class, record.from(12)?, record.word(28)? & COUNTER_FLAG != 0)
    };
    table.from(8)?.records(table.word(0)?, table.word(4)?)?.map(resource).collect()
}
