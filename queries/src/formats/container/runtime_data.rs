//! The functions and subobjects that a library's RDAT part lists, without their order and their offsets into the part.

use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::Bytes;
use super::resources::Registers;
use crate::formats::ray_tracing::{FunctionSizes, Subobject, SubobjectKind};

// The kinds of section.
pub(super) const STRINGS: u32 = 1;
const INDEX_ARRAYS: u32 = 2;
pub(super) const RESOURCES: u32 = 3;
const FUNCTIONS: u32 = 4;
const RAW_BYTES: u32 = 5;
const SUBOBJECTS: u32 = 6;

// The kinds of subobject.
const GLOBAL_ROOT_SIGNATURE: u32 = 1;
const LOCAL_ROOT_SIGNATURE: u32 = 2;
const ASSOCIATION: u32 = 8;
const SHADER_CONFIG: u32 = 9;
const HIT_GROUP: u32 = 11;

/// The function that runs static initializers is listed, though it is no export. The source file's name follows this.
const CONSTRUCTOR_PREFIX: &str = "_GLOBAL__sub_I_";
/// Any number of records may refer to one long list, so the entries of a part are limited to this much in all.
const MOST_BYTES: usize = 64 << 20;

/// Each list is sorted. The tables of work graph nodes are left out, since the module's metadata says the same.
pub(super) struct RuntimeData {
    pub resources: Vec<Entry>,
    pub functions: Vec<Entry>,
    pub subobjects: Vec<Entry>,
}

/// A record, with what it refers to in place of its references.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    names: Vec<String>,
    bytes: Vec<u8>,
}

impl Entry {
    /// For one of the functions.
    pub fn sizes(&self) -> Option<FunctionSizes> {
        let words = Bytes(&self.bytes);
        let name = self.names.get(1)?.clone();
        Some(FunctionSizes { name, payload_bytes: words.word(4)?, attribute_bytes: words.word(8)? })
    }

    /// For one of the subobjects. None for a kind that limits no size.
    pub fn subobject(&self) -> Option<Subobject> {
        let words = Bytes(&self.bytes);
        let (name, rest) = self.names.split_first()?;
        let kind = match words.word(0)? {
            SHADER_CONFIG => {
                SubobjectKind::ShaderConfig { payload_bytes: words.word(4)?, attribute_bytes: words.word(8)? }
            }
            ASSOCIATION => {
                let (subobject, exports) = rest.split_first()?;
                SubobjectKind::Association { subobject: subobject.clone(), exports: exports.to_vec() }
            }
            HIT_GROUP => SubobjectKind::HitGroup { shaders: rest.to_vec() },
            _ => return None,
        };
        Some(Subobject { name: name.clone(), kind })
    }
}

impl RuntimeData {
    pub fn read(part: Bytes) -> Option<Self> {
        let mut reader = Reader { sections: Vec::new(), room: MOST_BYTES };
        for offset in part.from(8)?.records(part.word(4)?, 4)? {
            let section = part.from(offset.word(0)? as usize)?;
            reader.sections.push((section.word(0)?, section.slice(8, section.word(4)?)?));
        }
        // A part has at most one section of each kind, and there are few kinds.
        if reader.sections.len() > 64 {
            return None;
        }
        let mut functions = reader.entries(FUNCTIONS, Reader::function)?;
        functions.retain(|function| !function.names.first().is_some_and(|name| name.contains(CONSTRUCTOR_PREFIX)));
        Some(Self {
            resources: reader.entries(RESOURCES, Reader::resource)?,
            functions,
            subobjects: reader.entries(SUBOBJECTS, Reader::subobject)?,
        })
    }
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct ResourceRecord {
    pub class: U32,
    _kind: U32,
    _id: U32,
    pub registers: Registers,
    pub name: U32,
    pub flags: U32,
}

/// The fields at the start of a function's record, which all refer to other sections.
#[derive(FromBytes)]
#[repr(C)]
struct FunctionReferences {
    mangled_name: U32,
    name: U32,
    resources: U32,
    dependencies: U32,
}

struct Reader<'a> {
    sections: Vec<(u32, Bytes<'a>)>,
    /// What is left of [`MOST_BYTES`].
    room: usize,
}

impl<'a> Reader<'a> {
    fn section(&self, kind: u32) -> Option<Bytes<'a>> {
        self.sections.iter().find(|section| section.0 == kind).map(|section| section.1)
    }

    fn entries(&mut self, kind: u32, read: fn(&mut Self, Bytes) -> Option<Entry>) -> Option<Vec<Entry>> {
        let Some(table) = self.section(kind) else { return Some(Vec::new()) };
        let records = table.from(8)?.records(table.word(0)?, table.word(4)?)?;
        let mut entries = records.map(|record| read(self, record)).collect::<Option<Vec<_>>>()?;
        entries.sort();
        Some(entries)
    }

    fn string(&mut self, offset: u32) -> Option<String> {
        let name = self.section(STRINGS)?.name(offset)?;
        self.room = self.room.checked_sub(name.len() + size_of::<String>())?;
        Some(name)
    }

    /// The sorted names for the numbers in an index array.
    fn names(&mut self, array: u32, name: fn(&mut Self, u32) -> Option<String>) -> Option<Vec<String>> {
        if array == u32::MAX {
            return Some(Vec::new());
        }
        let array = self.section(INDEX_ARRAYS)?.from((array as usize).checked_mul(4)?)?;
        let numbers = array.from(4)?.records(array.word(0)?, 4)?;
        let mut names = numbers.map(|number| name(self, number.word(0)?)).collect::<Option<Vec<_>>>()?;
        names.sort();
        Some(names)
    }

    fn resource_name(&mut self, index: u32) -> Option<String> {
        let table = self.section(RESOURCES)?;
        let record = table.from(8)?.from((index as usize).checked_mul(table.word(4)? as usize)?)?;
        self.string(record.read::<ResourceRecord>()?.name.get())
    }

    fn resource(&mut self, record: Bytes) -> Option<Entry> {
        let (mut resource, rest) = record.split::<ResourceRecord>()?;
        // The offset of the name must not tell two entries apart.
        let name = self.string(std::mem::take(&mut resource.name).get())?;
        Some(Entry { names: vec![name], bytes: [resource.as_bytes(), rest.0].concat() })
    }

    fn function(&mut self, record: Bytes) -> Option<Entry> {
        let (function, rest) = record.split::<FunctionReferences>()?;
        let mut names = vec![self.string(function.mangled_name.get())?, self.string(function.name.get())?];
        names.extend(self.names(function.resources.get(), Self::resource_name)?);
        names.extend(self.names(function.dependencies.get(), Self::string)?);
        // The stage, payload sizes, features and flags. What may follow them is an index into a node table.
        let bytes = rest.0.iter().take(32).copied().collect();
        Some(Entry { names, bytes })
    }

    fn subobject(&mut self, record: Bytes) -> Option<Entry> {
        let mut entry = Entry { names: vec![self.string(record.word(4)?)?], bytes: record.slice(0, 4)?.0.to_vec() };
        match record.word(0)? {
            GLOBAL_ROOT_SIGNATURE | LOCAL_ROOT_SIGNATURE => {
                let data = self.section(RAW_BYTES)?.slice(record.word(8)? as usize, record.word(12)?)?;
                self.room = self.room.checked_sub(data.0.len())?;
                entry.bytes.extend(data.0);
            }
            ASSOCIATION => {
                entry.names.push(self.string(record.word(8)?)?);
                entry.names.extend(self.names(record.word(12)?, Self::string)?);
            }
            HIT_GROUP => {
                entry.bytes.extend(record.slice(8, 4)?.0);
                for offset in [12, 16, 20] {
                    entry.names.push(self.string(record.word(offset)?)?);
                }
            }
            _ => entry.bytes.extend(record.from(8)?.0),
        }
        Some(entry)
    }
}
