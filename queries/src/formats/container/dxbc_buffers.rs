//! The layouts of the buffers in FXC's RDEF part.

use super::Bytes;
use crate::formats::layout::direct3d::{Budget, Packing, tight_size};
use crate::formats::layout::{Content, Format, Member, ReflectedBuffer, end_of, make_absolute, unqualified};
use crate::syntax::builtins::{Scalar, Shape};

/// None if the part is damaged. A buffer with a type that is not known here is left out.
pub(super) fn read(part: Bytes) -> Option<Vec<ReflectedBuffer>> {
    const BUFFER_BYTES: u32 = 24;
    let mut reader = Reader { part, is_model_5: part.half(16)? >= 0x500, budget: Budget::default() };
    let table = part.from(part.word(4)? as usize)?;
    Some(table.records(part.word(0)?, BUFFER_BYTES)?.filter_map(|record| reader.buffer(record)).collect())
}

struct Reader<'a> {
    part: Bytes<'a>,
    /// From shader model 5 on, the records are longer, and types have names.
    is_model_5: bool,
    budget: Budget,
}

impl Reader<'_> {
    fn buffer(&mut self, record: Bytes) -> Option<ReflectedBuffer> {
        const CONSTANT: u32 = 0;
        const TEXTURE: u32 = 1;
        const STRUCTURED: u32 = 3;
        let packing = match record.word(20)? {
            CONSTANT | TEXTURE => Packing::Rows,
            STRUCTURED => Packing::Tight,
            _ => return None,
        };
        let name = self.name(record.word(0)?, 0)?;
        let table = self.part.from(record.word(8)? as usize)?;
        let mut members = Vec::new();
        for variable in table.records(record.word(4)?, if self.is_model_5 { 40 } else { 24 })? {
            members.push(self.variable(variable, packing)?);
        }
        members.retain(Member::holds_data);
        make_absolute(&mut members, 0);
        let is_structured = packing == Packing::Tight;
        // Only `$Globals` can mix precisions in a row. FXC then describes its structs so in every buffer, whatever the
        // code does.
        if !is_structured && name != "$Globals" && mixes_precisions(&members, &mut false) {
            return None;
        }
        Some(ReflectedBuffer {
            // FXC puts this before the name of a `TextureBuffer<T>`.
            name: name.strip_prefix("$$").unwrap_or(&name).to_owned(),
            format: Format::Dxbc,
            is_structured,
            // The size of any other buffer is rounded up to whole rows.
            size: record.word(12).filter(|_| is_structured),
            members,
            extracted_bits: Vec::new(),
        })
    }

    /// None if the strides that were worked out do not add up to the size that FXC states.
    fn variable(&mut self, record: Bytes, packing: Packing) -> Option<Member> {
        let name = unqualified(&self.name(record.word(0)?, 0)?);
        let value = self.value(record.word(16)?, packing, 0)?;
        (value.size == record.word(8)?).then_some(Member { name, offset: record.word(4)?, ..value })
    }

    /// A member of the type whose record is at `offset`. An array of arrays is stated as one array.
    fn value(&mut self, offset: u32, packing: Packing, depth: usize) -> Option<Member> {
        const SCALAR: u16 = 0;
        const VECTOR: u16 = 1;
        const ROW_MAJOR: u16 = 2;
        const COLUMN_MAJOR: u16 = 3;
        const STRUCT: u16 = 5;
        let record = self.part.from(offset as usize)?;
        let rows = u32::from(record.half(4)?);
        let columns = u32::from(record.half(6)?);
        let scalar = scalar(record.half(2)?);
        let item = match record.half(0)? {
            SCALAR => packing.numeric(scalar?, Shape::Scalar, false)?,
            VECTOR => packing.numeric(scalar?, Shape::Vector(columns), false)?,
            ROW_MAJOR => packing.numeric(scalar?, Shape::Matrix { rows, columns }, true)?,
            COLUMN_MAJOR => packing.numeric(scalar?, Shape::Matrix { rows, columns }, false)?,
            STRUCT => self.structure(record, packing, depth + 1)?,
            _ => return None,
        };
        match record.half(8)? {
            0 => Some(item),
            count => packing.array(item, count.into()),
        }
    }

    fn structure(&mut self, record: Bytes, packing: Packing, depth: usize) -> Option<Member> {
        const FIELD_BYTES: u32 = 12;
        let table = self.part.from(record.word(12)? as usize)?;
        let mut members = Vec::new();
        for field in table.records(record.half(10)?.into(), FIELD_BYTES)? {
            let name = self.name(field.word(0)?, depth)?;
            let value = self.value(field.word(4)?, packing, depth)?;
            let name = if name == "$super" { value.content.type_name() } else { name };
            // FXC gives an empty struct no true offset.
            if value.holds_data() {
                members.push(Member { name, offset: field.word(8)?, ..value });
            }
        }
        let name = if self.is_model_5 { unqualified(&self.name(record.word(32)?, depth)?) } else { String::new() };
        let size = if packing == Packing::Tight { tight_size(&members)? } else { end_of(&members) };
        Some(Member::unnamed(Content::Struct { name, size, members }, size))
    }

    fn name(&mut self, offset: u32, depth: usize) -> Option<String> {
        let name = self.part.name(offset)?;
        self.budget.charge(&name, depth)?;
        Some(name)
    }
}

/// Whether a row has numbers both of minimum and of full precision. `is_narrow_row` says which kind came last.
fn mixes_precisions(members: &[Member], is_narrow_row: &mut bool) -> bool {
    members.iter().any(|member| match &member.content {
        Content::Struct { members, .. } => mixes_precisions(members, is_narrow_row),
        numbers => {
            let is_narrow = numbers.scalar().is_some_and(Scalar::is_min_precision);
            std::mem::replace(is_narrow_row, is_narrow) != is_narrow && member.offset % 16 != 0
        }
    })
}

/// From a `D3D_SHADER_VARIABLE_TYPE`.
fn scalar(number: u16) -> Option<Scalar> {
    Some(match number {
        1 => Scalar::Bool,
        2 => Scalar::Int,
        3 => Scalar::Float,
        19 => Scalar::Uint,
        39 => Scalar::Double,
        53 | 54 => Scalar::Min16Float,
        55 | 56 => Scalar::Min16Int,
        57 => Scalar::Min16Uint,
        _ => return None,
    })
}
