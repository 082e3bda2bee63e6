//! The records of FXC's RDEF part. A field for a name, a type or a table holds its offset from the start of the part.

use zerocopy::little_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Bytes;

/// The part, with its header read.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub bytes: Bytes<'a>,
    pub header: Header,
}

#[derive(Clone, Copy, FromBytes)]
#[repr(C)]
pub(super) struct Header {
    buffer_count: U32,
    pub buffers: U32,
    binding_count: U32,
    bindings: U32,
    version: U16,
    _stage: U16,
    _flags: U32,
    pub creator: U32,
}

#[derive(FromBytes)]
#[repr(C)]
pub(super) struct BindingRecord {
    pub name: U32,
    pub kind: U32,
    _return_type: U32,
    _dimension: U32,
    _samples: U32,
    pub register: U32,
    pub count: U32,
    _flags: U32,
}

#[derive(FromBytes)]
#[repr(C)]
pub(super) struct BufferRecord {
    pub name: U32,
    variable_count: U32,
    variables: U32,
    pub size: U32,
    pub flags: U32,
    pub kind: U32,
}

#[derive(FromBytes)]
#[repr(C)]
pub(super) struct VariableRecord {
    pub name: U32,
    pub offset: U32,
    pub size: U32,
    pub flags: U32,
    pub ty: U32,
    /// The offset of the default value, or 0 if there is none.
    pub default: U32,
}

#[derive(FromBytes)]
#[repr(C)]
pub(super) struct TypeRecord {
    pub shape: TypeShape,
    members: U32,
}

#[derive(Clone, Copy, PartialEq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct TypeShape {
    pub class: U16,
    pub scalar: U16,
    pub rows: U16,
    pub columns: U16,
    /// This is 0 unless the type is an array.
    pub elements: U16,
    member_count: U16,
}

/// From shader model 5 on, this follows each [`TypeRecord`].
#[derive(FromBytes)]
#[repr(C)]
pub(super) struct TypeExtension {
    /// These words tell of a class's base and interfaces.
    pub inheritance: [U32; 4],
    pub name: U32,
}

#[derive(FromBytes)]
#[repr(C)]
pub(super) struct MemberRecord {
    pub name: U32,
    pub ty: U32,
    pub offset: U32,
}

impl<'a> Part<'a> {
    pub fn new(bytes: Bytes<'a>) -> Option<Self> {
        Some(Self { bytes, header: bytes.read()? })
    }

    /// From shader model 5 on, the records are longer, and types have names.
    pub fn is_model_5(self) -> bool {
        self.header.version >= 0x500
    }

    pub fn name(self, offset: U32) -> Option<String> {
        self.bytes.name(offset.get())
    }

    pub fn at(self, offset: U32) -> Option<Bytes<'a>> {
        self.bytes.from(offset.get() as usize)
    }

    /// Each binding, with its register space. Shader model 5.1 added the space and an ID to the record.
    pub fn bindings(self) -> Option<impl Iterator<Item = (BindingRecord, u32)>> {
        let added_bytes = if self.header.version >= 0x501 { 8 } else { 0 };
        let table = self.table(self.header.bindings, self.header.binding_count.get(), added_bytes)?;
        Some(table.map(|(binding, added)| (binding, added.word(0).unwrap_or(0))))
    }

    pub fn buffers(self) -> Option<impl Iterator<Item = BufferRecord>> {
        Some(self.table(self.header.buffers, self.header.buffer_count.get(), 0)?.map(|(buffer, _)| buffer))
    }

    /// Each variable, with the words that shader model 5 added for the textures and samplers inside it.
    pub fn variables(self, buffer: &BufferRecord) -> Option<impl Iterator<Item = (VariableRecord, Bytes<'a>)>> {
        self.table(buffer.variables, buffer.variable_count.get(), if self.is_model_5() { 16 } else { 0 })
    }

    pub fn members(self, ty: &TypeRecord) -> Option<impl Iterator<Item = MemberRecord>> {
        Some(self.table(ty.members, ty.shape.member_count.get().into(), 0)?.map(|(member, _)| member))
    }

    /// Each record, with the `added_bytes` that follow it in this shader model.
    fn table<T: FromBytes>(
        self,
        offset: U32,
        count: u32,
        added_bytes: u32,
    ) -> Option<impl Iterator<Item = (T, Bytes<'a>)>> {
        Some(self.at(offset)?.records(count, size_of::<T>() as u32 + added_bytes)?.filter_map(Bytes::split))
    }
}
