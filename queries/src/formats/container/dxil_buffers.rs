//! The layouts of the buffers in a DXIL module that still has its reflection.
//!
//! Each resource has an LLVM type, and each struct has an annotation with its fields' names, their HLSL types and their
//! offsets in a constant buffer. In a structured buffer, the fields are where the LLVM type has them.

use rustc_hash::FxHashMap;

use super::Bytes;
use super::metadata::{Field, LlvmType, Metadata};
use crate::base::limits;
use crate::formats::layout::direct3d::{Budget, Packing, tight_alignment, tight_size};
use crate::formats::layout::{Content, Format, Member, ReflectedBuffer, make_absolute, unqualified};
use crate::syntax::builtins::{ObjectKind, Scalar, Shape};

// The tags in a field's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT_TYPE: u32 = 7;
const BIT_FIELDS: u32 = 11;
const BIT_WIDTH: u32 = 12;

/// None if the part is damaged, or has no resources. A buffer that is not described in full is left out.
pub(super) fn read(part: Bytes) -> Option<Vec<ReflectedBuffer>> {
    let metadata = Metadata::read(part)?;
    let &[views, unordered_views, constant_buffers, ..] = metadata.tuple(metadata.list("dx.resources").next()?)? else {
        return None;
    };
    let mut reader = Reader { metadata: &metadata, annotations: annotations(&metadata), budget: Budget::default() };
    let mut buffers = Vec::new();
    for &resource in metadata.tuple(constant_buffers).unwrap_or_default() {
        buffers.extend(reader.buffer(resource, Packing::Rows));
    }
    for list in [views, unordered_views] {
        for &resource in metadata.tuple(list).unwrap_or_default() {
            buffers.extend(reader.view(resource));
        }
    }
    Some(buffers)
}

/// Each struct's annotation, by the number of its type. It has the size in a constant buffer, and then the fields.
fn annotations(metadata: &Metadata) -> FxHashMap<u64, &[Field]> {
    const OF_STRUCTS: u32 = 0;
    let mut lists = metadata.list("dx.typeAnnotations").filter_map(|list| metadata.tuple(list)?.split_first());
    let of_structs = lists.find(|(tag, _)| metadata.integer(**tag) == Some(OF_STRUCTS));
    let pairs = of_structs.map(|(_, pairs)| pairs).unwrap_or_default().as_chunks().0;
    pairs.iter().filter_map(|&[value, list]| Some((metadata.type_of(value)?, metadata.tuple(list)?))).collect()
}

struct Reader<'a> {
    metadata: &'a Metadata,
    annotations: FxHashMap<u64, &'a [Field]>,
    budget: Budget,
}

impl Reader<'_> {
    /// None unless the view is a texture buffer or a structured buffer.
    fn view(&mut self, resource: Field) -> Option<ReflectedBuffer> {
        const STRUCTURED_BUFFER: u32 = 12;
        const TEXTURE_BUFFER: u32 = 15;
        const STRIDE: u32 = 1;
        let metadata = self.metadata;
        let fields = metadata.tuple(resource)?;
        match metadata.integer(*fields.get(6)?)? {
            TEXTURE_BUFFER => self.buffer(resource, Packing::Rows),
            STRUCTURED_BUFFER => {
                let stride = metadata.integer(metadata.tagged(*fields.last()?, STRIDE)?)?;
                // The stride is the one number that is stated, so it shows whether the LLVM type was read rightly.
                self.buffer(resource, Packing::Tight).filter(|buffer| buffer.size == Some(stride))
            }
            _ => None,
        }
    }

    fn buffer(&mut self, resource: Field, packing: Packing) -> Option<ReflectedBuffer> {
        let metadata = self.metadata;
        let &[_, variable, name, ..] = metadata.tuple(resource)? else { return None };
        let name = metadata.string(name)?;
        self.budget.charge(&name, 0)?;
        let &LlvmType::Pointer { target } = metadata.llvm_type(metadata.type_of(variable)?)? else { return None };
        let (held, _) = self.without_arrays(target)?;
        let Content::Struct { size, mut members, .. } = self.structure(held, packing, 0)?.content else { return None };
        make_absolute(&mut members, 0);
        let is_structured = packing == Packing::Tight;
        let extracted_bits = Vec::new();
        Some(ReflectedBuffer { name, format: Format::Dxil, is_structured, size: Some(size), members, extracted_bits })
    }

    /// The type inside all arrays, and their lengths from the outermost in.
    fn without_arrays(&self, mut number: u64) -> Option<(u64, Vec<u32>)> {
        let mut counts = Vec::new();
        while let &LlvmType::Array { count, item } = self.metadata.llvm_type(number)? {
            if counts.len() > limits::NESTING {
                return None;
            }
            counts.push(u32::try_from(count).ok()?);
            number = item;
        }
        Some((number, counts))
    }

    fn structure(&mut self, number: u64, packing: Packing, depth: usize) -> Option<Member> {
        let metadata = self.metadata;
        let LlvmType::Struct { name, is_packed: false, fields } = metadata.llvm_type(number)? else { return None };
        self.budget.charge(name, depth)?;
        let name = hlsl_name(name);
        let Some((&stated_size, annotations)) = self.annotations.get(&number).and_then(|&all| all.split_first()) else {
            let content = Content::Struct { name, size: 0, members: Vec::new() };
            return self.is_empty(number, depth).then(|| Member::unnamed(content, 0));
        };
        let mut members: Vec<Member> = Vec::new();
        for (&field, &annotation) in fields.iter().zip(annotations.get(..fields.len())?) {
            let (item, counts) = self.without_arrays(field)?;
            if self.is_resource(item) {
                self.budget.charge("", depth)?;
                continue;
            }
            let value = self.value(item, counts, annotation, packing, depth + 1)?;
            let offset = match packing {
                Packing::Rows => metadata.integer(metadata.tagged(annotation, OFFSET)?)?,
                Packing::Tight => {
                    members.last().map_or(0, Member::end).checked_next_multiple_of(tight_alignment(&value))?
                }
            };
            self.add_field(Member { offset, ..value }, annotation, &mut members)?;
        }
        let size = if packing == Packing::Rows { metadata.integer(stated_size)? } else { tight_size(&members)? };
        Some(Member::unnamed(Content::Struct { name, size, members }, size))
    }

    /// Whether a struct has nothing in it but empty structs. DXC gives such a struct no annotation.
    fn is_empty(&mut self, number: u64, depth: usize) -> bool {
        let Some(LlvmType::Struct { fields, .. }) = self.metadata.llvm_type(number) else { return false };
        self.budget.charge("", depth).is_some() && fields.iter().all(|&field| self.is_empty(field, depth + 1))
    }

    fn is_resource(&self, number: u64) -> bool {
        let Some(LlvmType::Struct { name, .. }) = self.metadata.llvm_type(number) else { return false };
        let template = name.split('<').next().unwrap_or_default();
        let is_global = !template.contains("::");
        is_global && ObjectKind::from_name(&hlsl_name(template)).is_some_and(|kind| kind.register_class().is_some())
    }

    /// Adds the field under its name, or else the bit fields that it holds.
    fn add_field(&mut self, field: Member, annotation: Field, members: &mut Vec<Member>) -> Option<()> {
        let metadata = self.metadata;
        let Some(bit_fields) = metadata.tagged(annotation, BIT_FIELDS) else {
            // In older releases, the integer of some bit fields has no name and does not list them.
            let name = self.field_name(annotation).filter(|name| !name.is_empty())?;
            members.push(Member { name, ..field });
            return Some(());
        };
        for &bit_field in metadata.tuple(bit_fields)? {
            let shift = metadata.integer(metadata.tagged(bit_field, OFFSET)?)?;
            let width = metadata.integer(metadata.tagged(bit_field, BIT_WIDTH)?)?;
            let scalar = integer(u64::from(field.size) * 8, self.component_type(bit_field))?;
            let name = self.field_name(bit_field).unwrap_or_default();
            self.budget.charge("", 0)?;
            let content = Content::Bits { scalar, shift, width };
            members.push(Member { name, offset: field.offset, ..Member::unnamed(content, field.size) });
        }
        Some(())
    }

    fn field_name(&mut self, annotation: Field) -> Option<String> {
        let name = self.metadata.string(self.metadata.tagged(annotation, NAME)?)?;
        self.budget.charge(&name, 0)?;
        Some(unqualified(&name))
    }

    fn component_type(&self, annotation: Field) -> Option<u32> {
        self.metadata.integer(self.metadata.tagged(annotation, COMPONENT_TYPE)?)
    }

    /// A field that has arrays of these `counts` around the type `item`.
    fn value(
        &mut self,
        item: u64,
        mut counts: Vec<u32>,
        annotation: Field,
        packing: Packing,
        depth: usize,
    ) -> Option<Member> {
        let mut value = match (self.metadata.tagged(annotation, MATRIX), self.metadata.llvm_type(item)?) {
            (Some(matrix), _) => self.matrix(matrix, item, &mut counts, annotation, packing)?,
            (None, LlvmType::Struct { .. }) => self.structure(item, packing, depth)?,
            (None, &LlvmType::Vector { count, item }) => {
                packing.numeric(self.scalar(item, annotation)?, Shape::Vector(count.try_into().ok()?), false)?
            }
            (None, _) => packing.numeric(self.scalar(item, annotation)?, Shape::Scalar, false)?,
        };
        for &count in counts.iter().rev() {
            self.budget.charge("", depth)?;
            value = packing.array(value, count)?;
        }
        Some(value)
    }

    /// A matrix is a struct around its vectors, or else the last of `counts` is the number of those and is taken away.
    fn matrix(
        &self,
        matrix: Field,
        item: u64,
        counts: &mut Vec<u32>,
        annotation: Field,
        packing: Packing,
    ) -> Option<Member> {
        const ROW_MAJOR: u32 = 1;
        let metadata = self.metadata;
        let &[rows, columns, order] = metadata.tuple(matrix)? else { return None };
        let rows = metadata.integer(rows)?;
        let columns = metadata.integer(columns)?;
        let is_row_major = metadata.integer(order)? == ROW_MAJOR;
        let (count, length) = if is_row_major { (rows, columns) } else { (columns, rows) };
        let vector = match metadata.llvm_type(item)? {
            LlvmType::Struct { fields, .. } => self.without_arrays(*fields.first()?)?.0,
            _ if count == 1 || counts.pop() == Some(count) => item,
            _ => return None,
        };
        let &LlvmType::Vector { item: component, .. } = metadata.llvm_type(vector)? else { return None };
        let scalar = self.scalar(component, annotation)?;
        let mut value = packing.numeric(scalar, Shape::Matrix { rows, columns }, is_row_major)?;
        // In a constant buffer, DXC counts four bytes for each 16-bit number of a matrix's last vector.
        if packing == Packing::Rows && scalar.size() == 2 {
            value.size = value.size.checked_add(length.checked_mul(2)?)?;
        }
        Some(value)
    }

    /// The LLVM type gives the size in memory. The annotation tells the sign, and whether the precision is lower.
    fn scalar(&self, number: u64, annotation: Field) -> Option<Scalar> {
        const HALVES: [u32; 3] = [8, 11, 12];
        let component_type = self.component_type(annotation);
        match *self.metadata.llvm_type(number)? {
            LlvmType::Integer { bits: 16 } if self.metadata.widens_16_bits => integer(32, component_type),
            LlvmType::Float { bits: 16 } if self.metadata.widens_16_bits => Some(Scalar::Min16Float),
            LlvmType::Integer { bits } => integer(bits, component_type),
            LlvmType::Float { bits: 16 } => Some(Scalar::Float16),
            LlvmType::Float { bits: 64 } => Some(Scalar::Double),
            LlvmType::Float { .. } if component_type.is_some_and(|ty| HALVES.contains(&ty)) => Some(Scalar::Min16Float),
            LlvmType::Float { .. } => Some(Scalar::Float),
            _ => None,
        }
    }
}

fn integer(bits: u64, component_type: Option<u32>) -> Option<Scalar> {
    const I1: u32 = 1;
    const I16: u32 = 2;
    const U16: u32 = 3;
    const I32: u32 = 4;
    const I64: u32 = 6;
    let is_signed = matches!(component_type, Some(I16 | I32 | I64));
    Some(match (bits, component_type) {
        (1, _) | (32, Some(I1)) => Scalar::Bool,
        (32, Some(I16)) => Scalar::Min16Int,
        (32, Some(U16)) => Scalar::Min16Uint,
        (16, _) if is_signed => Scalar::Int16,
        (16, _) => Scalar::Uint16,
        (32, _) if is_signed => Scalar::Int,
        (32, _) => Scalar::Uint,
        (64, _) if is_signed => Scalar::Int64,
        (64, _) => Scalar::Uint64,
        _ => return None,
    })
}

/// From an LLVM name such as `hostlayout.struct.Light.1`.
fn hlsl_name(llvm_name: &str) -> String {
    let name = unqualified(llvm_name);
    let is_name = |part: &&str| !matches!(*part, "hostlayout" | "struct" | "class");
    name.split('.').find(is_name).unwrap_or_default().to_owned()
}
