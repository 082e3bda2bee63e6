//! The resources that a container lists: in PSV0 for a shader, in RDAT for a library.

use serde::Serialize;
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Bytes;
use super::runtime_data::{RESOURCES, ResourceRecord, STRINGS};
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

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Registers {
    space: U32,
    first: U32,
    last: U32,
}

fn bound(name: Option<String>, class: RegisterClass, registers: &Registers, has_counter: bool) -> BoundResource {
    let first = registers.first.get();
    let given = |value: u32| (value != u32::MAX).then_some(value);
    let count = given(registers.last.get()).map(|last| last.wrapping_sub(first).wrapping_add(1));
    let space = given(registers.space.get());
    BoundResource { name, class, space, register: given(first), count, has_counter, is_typed: false }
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
        let resource = bound(None, class, &record.from(4)?.read()?, kind == STRUCTURED_WITH_COUNTER);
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
        let record: ResourceRecord = record.read()?;
        let class = *[RegisterClass::Srv, RegisterClass::Uav, RegisterClass::Cbv, RegisterClass::Sampler]
            .get(record.class.get() as usize)?;
        let name = strings.name(record.name.get())?;
        Some(bound(Some(name), class, &record.registers, record.flags.get() & COUNTER_FLAG != 0))
    };
    table.from(8)?.records(table.word(0)?, table.word(4)?)?.map(resource).collect()
}
