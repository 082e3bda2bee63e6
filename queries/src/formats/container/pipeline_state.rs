//! The signatures, thread counts and sizes in the PSV0 part.

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::Bytes;
use crate::base::options::Stage;
use crate::formats::signature::{ComponentType, Element, Interpolation, SystemValue};

/// Where fields stand in the runtime information, which grew with each version of the part.
const STAGE: usize = 24;
const ELEMENT_COUNTS: usize = 28;
const THREAD_COUNTS: usize = 36;

pub struct PipelineState {
    /// In the order of [`crate::formats::signature::Io`]. No element has its `leaf` or `min_precision`, and a `bool`
    /// is a `uint32`.
    pub signatures: [Vec<Element>; 3],
    pub numthreads: Option<[u32; 3]>,
    /// Of an amplification or mesh shader.
    pub payload_bytes: Option<u32>,
    /// Those that a hull shader gives, or that a domain shader takes.
    pub control_points: Option<u32>,
}

/// None if the part is damaged, or older than its signatures.
pub(super) fn read(part: Bytes) -> Option<PipelineState> {
    let runtime = part.slice(4, part.word(0)?)?;
    let counts = runtime.slice(ELEMENT_COUNTS, 3)?.0;
    let threads = [0, 4, 8].map(|offset| runtime.word(THREAD_COUNTS + offset).unwrap_or(0));

    let mut rest = part.from(4 + runtime.0.len())?;
    rest = match rest.word(0)? as usize {
        0 => rest.from(4)?,
        resources => rest.from(resources.checked_mul(rest.word(4)? as usize)?.checked_add(8)?)?,
    };
    let names = rest.slice(4, rest.word(0)?)?;
    rest = rest.from(4 + names.0.len())?;
    let indices = rest.slice(4, rest.word(0)?.checked_mul(4)?)?;
    rest = rest.from(4 + indices.0.len())?;

    let mut signatures: [Vec<Element>; 3] = Default::default();
    let total: u32 = counts.iter().map(|&count| u32::from(count)).sum();
    if total > 0 {
        let mut records = rest.from(4)?.records(total, rest.word(0)?)?;
        for (signature, &count) in signatures.iter_mut().zip(counts) {
            let elements = records.by_ref().take(count.into()).map(|record| element(record, names, indices));
            *signature = elements.collect::<Option<_>>()?;
        }
    }
    // The first words mean something else for each stage.
    let (payload_bytes, control_points) = match Stage::from_kind(runtime.word(STAGE)? & 0xff) {
        Some(Stage::Amplification) => (runtime.word(0), None),
        Some(Stage::Mesh) => (runtime.word(8), None),
        Some(Stage::Hull) => (None, runtime.word(4)),
        Some(Stage::Domain) => (None, runtime.word(0).filter(|&points| points > 0)),
        _ => (None, None),
    };
    let numthreads = (!threads.contains(&0)).then_some(threads);
    Some(PipelineState { signatures, numthreads, payload_bytes, control_points })
}

#[derive(FromBytes)]
#[repr(C)]
struct ElementRecord {
    semantic: U32,
    /// The place of its first row among the semantic indices.
    first_index: U32,
    rows: u8,
    start_row: u8,
    /// Four bits hold the number of columns, two the first column, and one whether the element is placed.
    columns: u8,
    kind: u8,
    component: u8,
    interpolation: u8,
    /// The stream is in the two bits above the lowest four.
    stream: u8,
}

fn element(record: Bytes, names: Bytes, indices: Bytes) -> Option<Element> {
    const IS_PLACED: u8 = 1 << 6;
    let ElementRecord { semantic, first_index, rows, start_row, columns, kind, component, interpolation, stream } =
        record.read()?;
    let system_value = usize::from(kind).checked_sub(1).and_then(|index| SystemValue::ALL.get(index)).copied();
    let first_index = first_index.get() as usize;
    Some(Element {
        leaf: 0,
        semantic: match system_value {
            Some(value) => value.name().into(),
            None => names.name(semantic.get())?,
        },
        indices: (0..usize::from(rows)).map(|row| indices.word(4 * (first_index + row))).collect::<Option<_>>()?,
        system_value,
        component: component_type(component)?,
        min_precision: false,
        interpolation: interpolation_mode(interpolation)?,
        rows: rows.into(),
        columns: (columns & 0xf).into(),
        start: (columns & IS_PLACED != 0).then_some((start_row.into(), (columns >> 4 & 3).into())),
        stream: (stream >> 4 & 3).into(),
    })
}

fn component_type(code: u8) -> Option<ComponentType> {
    use ComponentType::*;
    // Validators before 1.5 write 0 for `bool`.
    [Uint32, Uint32, Int32, Float32, Uint16, Int16, Float16].get(usize::from(code)).copied()
}

fn interpolation_mode(code: u8) -> Option<Interpolation> {
    use Interpolation::*;
    let modes = [
        Undefined,
        Constant,
        Linear,
        LinearCentroid,
        LinearNoperspective,
        LinearNoperspectiveCentroid,
        LinearSample,
        LinearNoperspectiveSample,
    ];
    modes.get(usize::from(code)).copied()
}
