//! The layouts of the buffers in FXC's RDEF part.

use zerocopy::little_endian::U32;

use super::Bytes;
use super::dxbc_records::{BufferRecord, Part, TypeExtension, TypeRecord, VariableRecord};
use crate::formats::layout::direct3d::{Budget, Packing, tight_size};
use crate::formats::layout::{Content, Format, Member, ReflectedBuffer, end_of, make_absolute, unqualified};
use crate::syntax::builtins::{Scalar, Shape};

/// None if the part is damaged. A buffer with a type that is not known here is left out.
pub(super) fn read(part: Bytes) -> Option<Vec<ReflectedBuffer>> {
    let part = Part::new(part)?;
    let mut reader = Reader { part, budget: Budget::default() };
    Some(part.buffers()?.filter_map(|record| reader.buffer(&record)).collect())
}

struct Reader<'a> {
    part: Part<'a>,
    budget: Budget,
}

impl Reader<'_> {
    fn buffer(&mut self, record: &BufferRecord) -> Option<ReflectedBuffer> {
        const CONSTANT: u32 = 0;
        const TEXTURE: u32 = 1;
        const STRUCTURED: u32 = 3;
        let packing = match record.kind.get() {
            CONSTANT | TEXTURE => Packing::Rows,
            STRUCTURED => Packing::Tight,
            _ => return None,
        };
        let name = self.name(record.name, 0)?;
        let mut members = Vec::new();
        for (variable, _) in self.part.variables(record)? {
            members.push(self.variable(&variable, packing)?);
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
            size: is_structured.then_some(record.size.get()),
            members,
            extracted_bits: Vec::new(),
        })
    }

    /// None if the strides that were worked out do not add up to the size that FXC states.
    fn variable(&mut self, record: &VariableRecord, packing: Packing) -> Option<Member> {
        let name = unqualified(&self.name(record.name, 0)?);
        let value = self.value(record.ty, packing, 0)?;
        (value.size == record.size.get()).then_some(Member { name, offset: record.offset.get(), ..value })
    }

    /// A member of the type whose record is at `offset`. An array of arrays is stated as one array.
    fn value(&mut self, offset: U32, packing: Packing, depth: usize) -> Option<Member> {
        const SCALAR: u16 = 0;
        const VECTOR: u16 = 1;
        const ROW_MAJOR: u16 = 2;
        const COLUMN_MAJOR: u16 = 3;
        const STRUCT: u16 = 5;
        let (record, after) = self.part.at(offset)?.split::<TypeRecord>()?;
        let rows = u32::from(record.shape.rows.get());
        let columns = u32::from(record.shape.columns.get());
        let scalar = scalar(record.shape.scalar.get());
        let item = match record.shape.class.get() {
            SCALAR => packing.numeric(scalar?, Shape::Scalar, false)?,
            VECTOR => packing.numeric(scalar?, Shape::Vector(columns), false)?,
            ROW_MAJOR => packing.numeric(scalar?, Shape::Matrix { rows, columns }, true)?,
            COLUMN_MAJOR => packing.numeric(scalar?, Shape::Matrix { rows, columns }, false)?,
            STRUCT => self.structure(&record, after, packing, depth + 1)?,
            _ => return None,
        };
        match record.shape.elements.get() {
            0 => Some(item),
            count => packing.array(item, count.into()),
        }
    }

    /// `after` are the bytes that follow the record.
    fn structure(&mut self, record: &TypeRecord, after: Bytes, packing: Packing, depth: usize) -> Option<Member> {
        let mut members = Vec::new();
        for field in self.part.members(record)? {
            let name = self.name(field.name, depth)?;
            let value = self.value(field.ty, packing, depth)?;
            let name = if name == "$super" { value.content.type_name() } else { name };
            // FXC gives an empty struct no true offset.
            if value.holds_data() {
                members.push(Member { name, offset: field.offset.get(), ..value });
            }
        }
        let name = if self.part.is_model_5() {
            unqualified(&self.name(after.read::<TypeExtension>()?.name, depth)?)
        } else {
            String::new()
        };
        let size = if packing == Packing::Tight { tight_size(&members)? } else { end_of(&members) };
        Some(Member::unnamed(Content::Struct { name, size, members }, size))
    }

    fn name(&mut self, offset: U32, depth: usize) -> Option<String> {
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
