//! FXC's RDEF part, read whole and written again as FXC writes it, so that the description of a buffer can be replaced.
//!
//! The part has a header and the bindings, then the buffers, their variables and their types, and last the compiler's
//! name. Each of those refers to the others by offsets.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;
use zerocopy::little_endian::U32;

use super::Bytes;
use super::bytes::put_words;
use super::dxbc_records::{BufferRecord, Header, Part, TypeExtension, TypeRecord, TypeShape, VariableRecord};
use crate::formats::layout::direct3d::Budget;

const BUFFER_WORDS: u32 = 6;
/// Where the header has the offset of the compiler's name.
const CREATOR_FIELD: usize = std::mem::offset_of!(Header, creator);
/// FXC fills the gaps before aligned records with this.
const FILLER: u8 = 0xAB;
/// The flag of a variable that the code reads.
const USED: u32 = 2;
const STRUCTURED_BUFFER: u32 = 3;

#[derive(PartialEq)]
pub struct Definitions {
    /// The header, the bindings and their names, but with no offset of the compiler's name.
    start: Vec<u8>,
    binding_names: Vec<(String, u32)>,
    /// From shader model 5 on, the records are longer, and types have names.
    is_model_5: bool,
    buffers: Vec<Buffer>,
    creator: String,
}

#[derive(Clone, PartialEq)]
struct Buffer {
    name: String,
    variables: Vec<Variable>,
    size: u32,
    flags: u32,
    kind: u32,
}

#[derive(Clone, PartialEq)]
struct Variable {
    name: String,
    offset: u32,
    size: u32,
    flags: u32,
    ty: Type,
    default: Option<Vec<u8>>,
    /// The textures and samplers inside it.
    resources: Vec<u32>,
}

#[derive(Clone)]
struct Type {
    shape: TypeShape,
    /// Each with its name and its offset.
    members: Vec<(String, Type, u32)>,
    name: Option<String>,
    /// FXC repeats a record for a type that has another modifier, such as `const`. This counts those before it.
    repeat: usize,
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        (self.shape, &self.name, &self.members) == (other.shape, &other.name, &other.members)
    }
}

/// FXC writes a type's record once for each of these places.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Variable,
    MemberOfVariable,
    StructuredBuffer,
}

impl Place {
    fn in_buffer(kind: u32) -> Self {
        if kind == STRUCTURED_BUFFER { Self::StructuredBuffer } else { Self::Variable }
    }

    fn of_members(self) -> Self {
        if self == Self::Variable { Self::MemberOfVariable } else { self }
    }
}

impl Definitions {
    /// None if the part is damaged, or describes classes or interfaces.
    pub(super) fn read(part: Bytes) -> Option<Self> {
        let part = Part::new(part)?;
        let mut reader = Reader { part, budget: Budget::default(), repeats: FxHashMap::default() };
        let buffers = part.buffers()?.map(|record| reader.buffer(&record)).collect::<Option<_>>()?;
        let mut binding_names = Vec::new();
        for (binding, _) in part.bindings()? {
            binding_names.push((reader.name(binding.name)?, binding.name.get()));
        }
        let mut start = part.bytes.slice(0, part.header.buffers.get())?.0.to_vec();
        start.get_mut(CREATOR_FIELD..CREATOR_FIELD + 4)?.fill(0);
        let creator = reader.name(part.header.creator)?;
        Some(Self { start, binding_names, is_model_5: part.is_model_5(), buffers, creator })
    }

    /// The names of its buffers, with their namespaces.
    pub fn buffer_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.iter().map(|buffer| buffer.name.as_str())
    }

    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.iter().flat_map(|buffer| &buffer.variables).map(|variable| variable.name.as_str())
    }

    /// The bytes of each default value, with the name of its buffer and the offset of its variable.
    pub fn default_values(&self) -> impl Iterator<Item = (&str, u32, &[u8])> {
        self.buffers.iter().flat_map(|buffer| {
            buffer.variables.iter().filter_map(|it| Some((buffer.name.as_str(), it.offset, it.default.as_deref()?)))
        })
    }

    /// Describes a padded buffer as `whole` does, and keeps which of its variables the code reads. None unless each of
    /// those stands where it does in `whole`.
    pub fn restore(&mut self, name: &str, whole: &Self, is_padding: fn(&str) -> bool) -> Option<()> {
        let mut restored = whole.buffers.iter().find(|buffer| buffer.name == name)?.clone();
        let padded = self.buffers.iter_mut().find(|buffer| buffer.name == name)?;
        let mut unmatched = FxHashMap::default();
        for variable in &padded.variables {
            if !is_padding(&variable.name) {
                unmatched.insert(variable.name.as_str(), variable);
            } else if variable.flags & USED != 0 {
                return None;
            }
        }
        for variable in &mut restored.variables {
            variable.flags = match unmatched.remove(variable.name.as_str()) {
                Some(own) if own.offset == variable.offset && own.ty.is_part_of(&variable.ty, is_padding) => own.flags,
                Some(_) => return None,
                None => variable.flags & !USED,
            };
        }
        unmatched.is_empty().then_some(())?;
        *padded = restored;
        Some(())
    }

    pub(super) fn write(&self) -> Vec<u8> {
        let mut writer = Writer {
            bytes: self.start.clone(),
            is_model_5: self.is_model_5,
            names: self.binding_names.iter().map(|(name, offset)| (name.as_str(), *offset)).collect(),
            records: FxHashMap::default(),
        };
        let table = writer.reserve(self.buffers.len() * BUFFER_WORDS as usize);
        let records: Vec<u32> = self.buffers.iter().flat_map(|buffer| writer.buffer(buffer)).collect();
        writer.fill(table, &records);
        let creator = writer.name(&self.creator);
        writer.fill(CREATOR_FIELD as u32, &[creator]);
        writer.align();
        writer.bytes
    }
}

impl Type {
    fn is_array(&self) -> bool {
        self.shape.elements != 0
    }

    /// Its own and those of its members, which tell it from other structs. Shader model 4 has only the latter.
    fn names(&self) -> Vec<&str> {
        self.name.iter().chain(self.members.iter().map(|(name, ..)| name)).map(String::as_str).collect()
    }

    /// Whether each of its members but for padding is a member of `whole`, at the same offset.
    fn is_part_of(&self, whole: &Self, is_padding: fn(&str) -> bool) -> bool {
        let mut others = whole.members.iter();
        self.members.iter().filter(|(name, ..)| !is_padding(name)).all(|(name, ty, offset)| {
            let namesake = others.find(|(other, ..)| other == name);
            namesake.is_some_and(|(_, other, at)| at == offset && ty.is_part_of(other, is_padding))
        })
    }
}

struct Reader<'a> {
    part: Part<'a>,
    budget: Budget,
    /// The offsets of the records of types that have the same content.
    repeats: FxHashMap<(Place, &'a [u8]), IndexSet<u32>>,
}

impl Reader<'_> {
    fn name(&mut self, offset: U32) -> Option<String> {
        let name = self.part.name(offset)?;
        self.budget.charge(&name, 0)?;
        // A name that is not UTF-8 would not be written back as it was.
        (!name.contains(char::REPLACEMENT_CHARACTER)).then_some(name)
    }

    fn buffer(&mut self, record: &BufferRecord) -> Option<Buffer> {
        let place = Place::in_buffer(record.kind.get());
        let name = self.name(record.name)?;
        let mut variables = Vec::new();
        for (variable, resources) in self.part.variables(record)? {
            variables.push(self.variable(&variable, resources, place)?);
        }
        Some(Buffer { name, variables, size: record.size.get(), flags: record.flags.get(), kind: record.kind.get() })
    }

    fn variable(&mut self, record: &VariableRecord, resources: Bytes, place: Place) -> Option<Variable> {
        let size = record.size.get();
        let default = match record.default.get() {
            0 => None,
            offset => Some(self.part.bytes.slice(offset as usize, size)?.0.to_vec()),
        };
        self.budget.spend(default.as_ref().map_or(0, Vec::len))?;
        Some(Variable {
            name: self.name(record.name)?,
            offset: record.offset.get(),
            size,
            flags: record.flags.get(),
            ty: self.ty(record.ty, place, 0)?,
            default,
            resources: resources.0.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect(),
        })
    }

    fn ty(&mut self, offset: U32, place: Place, depth: usize) -> Option<Type> {
        self.budget.charge("", depth)?;
        let start = self.part.at(offset)?;
        let (record, after) = start.split::<TypeRecord>()?;
        let mut members = Vec::new();
        for member in self.part.members(&record)? {
            let name = self.name(member.name)?;
            members.push((name, self.ty(member.ty, place.of_members(), depth + 1)?, member.offset.get()));
        }
        let mut name = None;
        let mut size = size_of::<TypeRecord>();
        if self.part.is_model_5() {
            let extension: TypeExtension = after.read()?;
            if extension.inheritance != [U32::ZERO; 4] {
                return None;
            }
            name = Some(self.name(extension.name)?);
            size += size_of::<TypeExtension>();
        }
        let repeat = self.repeats.entry((place, start.0.get(..size)?)).or_default().insert_full(offset.get()).0;
        Some(Type { shape: record.shape, members, name, repeat })
    }
}

/// What a record must have in common with an earlier one, besides its content, for FXC to share it.
#[derive(PartialEq, Eq, Hash)]
enum Sharing<'a> {
    /// Tables of members, and default values.
    Content,
    Type {
        place: Place,
        repeat: usize,
    },
    /// Each declaration of an array makes a type of its own.
    Array {
        place: Place,
        owner: Vec<&'a str>,
        declared: &'a str,
    },
}

struct Writer<'a> {
    bytes: Vec<u8>,
    is_model_5: bool,
    names: FxHashMap<&'a str, u32>,
    records: FxHashMap<(Sharing<'a>, Vec<u8>), u32>,
}

impl<'a> Writer<'a> {
    fn align(&mut self) -> u32 {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), FILLER);
        self.bytes.len() as u32
    }

    fn reserve(&mut self, words: usize) -> u32 {
        let offset = self.align();
        self.bytes.resize(self.bytes.len() + 4 * words, 0);
        offset
    }

    fn fill(&mut self, offset: u32, words: &[u32]) {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        self.bytes.iter_mut().skip(offset as usize).zip(bytes).for_each(|(old, new)| *old = new);
    }

    fn name(&mut self, name: &'a str) -> u32 {
        *self.names.entry(name).or_insert_with(|| {
            let offset = self.bytes.len() as u32;
            self.bytes.extend(name.bytes().chain([0]));
            offset
        })
    }

    fn record(&mut self, sharing: Sharing<'a>, content: Vec<u8>) -> u32 {
        let key = (sharing, content);
        if let Some(&offset) = self.records.get(&key) {
            return offset;
        }
        let offset = self.align();
        self.bytes.extend(&key.1);
        self.records.insert(key, offset);
        offset
    }

    /// Writes all that the buffer's record refers to, and returns that record.
    fn buffer(&mut self, buffer: &'a Buffer) -> [u32; BUFFER_WORDS as usize] {
        let name = self.name(&buffer.name);
        let table = self.reserve(buffer.variables.iter().map(|variable| 6 + variable.resources.len()).sum());
        let mut records = Vec::new();
        for variable in &buffer.variables {
            let name = self.name(&variable.name);
            let ty = self.ty(&variable.ty, Place::in_buffer(buffer.kind), None, &variable.name);
            let default = variable.default.clone().map_or(0, |value| self.record(Sharing::Content, value));
            records.extend([name, variable.offset, variable.size, variable.flags, ty, default]);
            records.extend(&variable.resources);
        }
        self.fill(table, &records);
        [name, buffer.variables.len() as u32, table, buffer.size, buffer.flags, buffer.kind]
    }

    /// `declared` is the name of the variable that has this type, or of that member of `owner`.
    fn ty(&mut self, ty: &'a Type, place: Place, owner: Option<&'a Type>, declared: &'a str) -> u32 {
        let name = ty.name.as_deref().map(|name| self.name(name));
        let mut members = Vec::new();
        for (name, inner, offset) in &ty.members {
            let words = [self.name(name), self.ty(inner, place.of_members(), Some(ty), name), *offset];
            put_words(&mut members, words);
        }
        let table = if members.is_empty() { 0 } else { self.record(Sharing::Content, members) };
        let mut record = ty.shape.as_bytes().to_vec();
        put_words(&mut record, [table]);
        if self.is_model_5 {
            put_words(&mut record, [0; 4].into_iter().chain(name));
        }
        let sharing = if ty.is_array() {
            Sharing::Array { place, owner: owner.map(Type::names).unwrap_or_default(), declared }
        } else {
            Sharing::Type { place, repeat: ty.repeat }
        };
        self.record(sharing, record)
    }
}
