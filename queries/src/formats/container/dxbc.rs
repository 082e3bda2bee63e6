//! The parts that FXC writes: its program, its signatures and its resource definitions.

use super::dxbc_records::{BindingRecord, Part};
use super::signature_part::{self, Record};
use super::{BoundResource, Bytes, Container, PipelineState};
use crate::base::options::{RegisterClass, Stage, Version};
use crate::formats::signature::{ComponentType, Element, Interpolation, SystemValue};

/// Shader model 5 has the first, and 4 the second.
pub(super) const PROGRAM_PARTS: [&str; 2] = ["SHEX", "SHDR"];

pub(super) fn pipeline_state(container: &Container, program: Bytes) -> Option<PipelineState> {
    let mut signatures: [Vec<Element>; 3] = Default::default();
    for (signature, records) in signatures.iter_mut().zip(signature_part::read_all(container).ok()?) {
        *signature = records.into_iter().map(element).collect();
    }
    Some(PipelineState { signatures, numthreads: thread_group(program), payload_bytes: None, control_points: None })
}

/// FXC has one record for each row, and so each row is an element here.
fn element(record: Record) -> Element {
    let system_value = SystemValue::from_name(&record.semantic);
    let start = record.register.map(|register| (register, record.mask.trailing_zeros().min(3)));
    Element {
        leaf: 0,
        semantic: system_value.map_or(record.semantic, |value| value.name().into()),
        indices: vec![record.index],
        system_value,
        component: match (record.component, record.is_min_precision) {
            ("uint32", false) => ComponentType::Uint32,
            ("uint32", true) => ComponentType::Uint16,
            ("int32", false) => ComponentType::Int32,
            ("int32", true) => ComponentType::Int16,
            (_, false) => ComponentType::Float32,
            (_, true) => ComponentType::Float16,
        },
        min_precision: record.is_min_precision,
        interpolation: Interpolation::Undefined,
        rows: 1,
        columns: record.mask.count_ones(),
        start,
        stream: record.stream,
    }
}

/// The operands of the program's `dcl_thread_group`.
fn thread_group(program: Bytes) -> Option<[u32; 3]> {
    const CUSTOM_DATA: u32 = 53;
    const THREAD_GROUP: u32 = 155;
    let mut instruction = program.from(8)?;
    loop {
        let first = instruction.word(0)?;
        let words = match first & 0x7ff {
            THREAD_GROUP => return Some([instruction.word(4)?, instruction.word(8)?, instruction.word(12)?]),
            CUSTOM_DATA => instruction.word(4)?,
            _ => first >> 24 & 0x7f,
        };
        instruction = instruction.from((words.max(1) as usize).checked_mul(4)?)?;
    }
}

/// The stage and shader model in the first word of a program, which DXIL and DXBC lay out alike.
pub(super) fn version(program: Bytes) -> Option<(Stage, Version)> {
    let word = program.word(0)?;
    Some((Stage::from_kind(word >> 16)?, Version(word >> 4 & 15, word & 15)))
}

/// From the RDEF part.
pub(super) fn resources(part: Bytes) -> Option<Vec<BoundResource>> {
    const WITH_COUNTER: [u32; 3] = [9, 10, 11];
    let part = Part::new(part)?;
    let resource = |(binding, space): (BindingRecord, u32)| {
        let kind = binding.kind.get();
        let class = match kind {
            0 => RegisterClass::Cbv,
            1 | 2 | 5 | 7 => RegisterClass::Srv,
            3 => RegisterClass::Sampler,
            _ => RegisterClass::Uav,
        };
        Some(BoundResource {
            name: Some(part.name(binding.name)?),
            class,
            space: Some(space),
            register: Some(binding.register.get()),
            count: Some(binding.count.get()).filter(|count| ![0, u32::MAX].contains(count)),
            has_counter: WITH_COUNTER.contains(&kind),
            is_typed: false,
        })
    };
    part.bindings()?.map(resource).collect()
}
