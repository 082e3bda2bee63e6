//! The buffers that a binary describes, in one form for DXIL, DXBC and SPIR-V.

use super::Member;

/// A buffer as the compiler laid it out. Its types are those in memory, so SPIR-V has a `uint` for a `bool`.
#[derive(Debug)]
pub struct ReflectedBuffer {
    /// As the compiler spells it, perhaps with a namespace or an index.
    pub name: String,
    pub format: Format,
    pub is_structured: bool,
    /// The stride of a structured buffer, or the size of another if the binary states it.
    pub size: Option<u32>,
    /// The one member of a structured buffer is its element. So is that of a `ConstantBuffer<T>`, but for SPIR-V.
    pub members: Vec<Member>,
    /// SPIR-V's types have no bit fields. These are the ones that its code reads.
    pub extracted_bits: Vec<ExtractedBits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Dxil,
    Dxbc,
    Spirv,
}

/// `width` bits above the lowest `shift`, in the integer at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExtractedBits {
    pub offset: u32,
    pub shift: u32,
    pub width: u32,
}
