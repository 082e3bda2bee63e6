//! A layout as structs of a host language: every byte is a field, and padding is explicit.

use kiln_queries::stages::layout::{BufferKind, Content, Dimension, Layout, Member, Scalar, Shape};
use rustc_hash::FxHashSet;

use crate::publish::host::identifiers::{identifier, separate};

/// Each comes after the structs that it holds.
#[derive(Default)]
pub(super) struct Structs(Vec<Struct>);

pub(super) struct Struct {
    pub name: String,
    pub comment: String,
    pub size: u32,
    pub fields: Vec<Field>,
    /// Offsets and the like, for those who write their structs by hand.
    pub constants: Vec<(String, u32)>,
    alignment: u32,
    /// Some field, or its end, is not where the language would put it.
    pub is_packed: bool,
}

pub(super) struct Field {
    pub name: String,
    pub offset: u32,
    pub ty: HostType,
    /// Outermost first.
    pub counts: Vec<u32>,
    pub is_padding: bool,
}

#[derive(Clone, Copy)]
pub(super) enum HostType {
    Byte,
    Scalar(Scalar),
    /// An index into the structs.
    Struct(usize),
}

/// What a field is made from: a member, or what is left of one inside some of its dimensions.
#[derive(Clone, Copy)]
struct Part<'a> {
    dimensions: &'a [Dimension],
    content: &'a Content,
    /// The offset that the members of a struct in `content` count from.
    origin: u32,
}

/// Keywords of the three languages that HLSL allows as names, and names that system headers define as macros.
#[rustfmt::skip]
const RESERVED: [&str; 70] = [
    "alignas", "alignof", "and", "as", "asm", "async", "await", "become", "bitand", "bitor", "box", "compl", "concept",
    "constexpr", "crate", "decltype", "dyn", "errno", "far", "final", "fn", "gen", "impl", "let", "linux", "loop", "macro",
    "match", "mod", "move", "mut", "near", "noexcept", "not", "nullptr", "or", "override", "priv", "pub", "ref", "requires",
    "restrict", "self", "Self", "small", "stderr", "stdin", "stdout", "super", "trait", "type", "typeid", "typeof", "unix",
    "unsafe", "unsized", "use", "where", "xor", "yield", "abstract", "NULL", "in", "out", "f32", "f64", "u8", "u16", "u32", "i32",
];

/// A name that all three languages accept.
fn host_name(words: &[&str]) -> String {
    let name = identifier(words);
    match name.chars().next() {
        None | Some('0'..='9') => format!("value{name}"),
        _ if RESERVED.contains(&name.as_str()) => name + "_",
        _ => name,
    }
}

impl Structs {
    pub fn add_buffer(&mut self, words: &[String], condition: &str, layout: &Layout) {
        let name = host_name(&words.iter().map(String::as_str).collect::<Vec<_>>());
        // Direct3D and Vulkan both read a constant buffer in whole rows.
        let is_in_rows = matches!(layout.kind, BufferKind::Constant | BufferKind::Texture);
        let size =
            if is_in_rows { layout.size.checked_next_multiple_of(16).unwrap_or(layout.size) } else { layout.size };
        if let Some(index) = self.add_members(&name, &layout.members, 0, size) {
            self.0[index].comment = if condition.is_empty() { String::new() } else { format!("When {condition}") };
        }
    }

    pub fn finish(mut self) -> Vec<Struct> {
        let meaning = |each: &Struct| format!("{:?}", (each.size, &each.constants, &each.comment));
        let meanings: Vec<String> = self.0.iter().map(meaning).collect();
        separate(self.0.iter_mut().map(|each| &mut each.name).zip(meanings).collect());
        self.0
    }

    /// None if the struct would be empty, which C does not allow.
    fn add_members(&mut self, name: &str, members: &[Member], origin: u32, size: u32) -> Option<usize> {
        let mut taken = FxHashSet::default();
        let mut named: Vec<(String, &Member)> =
            members.iter().map(|member| (unique(host_name(&[&member.name]), &mut taken), member)).collect();
        let mut constants = Vec::new();
        for (name, member) in &named {
            constants.push((format!("OFFSET_{name}"), member.offset - origin));
            if let Content::Bits { shift, width, .. } = member.content {
                constants.extend([(format!("SHIFT_{name}"), shift), (format!("WIDTH_{name}"), width)]);
            }
        }
        named.retain(|(_, member)| member.has_own_storage() && member.size > 0);
        named.sort_by_key(|(_, member)| member.offset);
        let mut fields = Vec::new();
        for (index, (field, member)) in named.iter().enumerate() {
            let offset = member.offset - origin;
            let end = named.get(index + 1).map_or(size, |(_, next)| (next.offset - origin).min(size));
            let part = Part { dimensions: &member.dimensions, content: &member.content, origin: member.offset };
            let is_bits = matches!(member.content, Content::Bits { .. });
            let field = if is_bits { unique(identifier(&[field, "bits"]), &mut taken) } else { field.clone() };
            for mut made in self.fields(&identifier(&[name, &field]), &field, part, end.saturating_sub(offset)) {
                made.offset += offset;
                if made.name != field {
                    made.name = unique(made.name, &mut taken);
                }
                fields.push(made);
            }
        }
        self.add_struct(name, fields, constants, size)
    }

    /// The fields for a part that has `room` bytes, from offset 0. There are none if another member overlaps it.
    /// `type_name` is for a struct that it needs.
    fn fields(&mut self, type_name: &str, name: &str, part: Part, room: u32) -> Vec<Field> {
        let field = |ty, counts| Field { name: name.into(), offset: 0, ty, counts, is_padding: false };
        if let Some((&outer, dimensions)) = part.dimensions.split_first() {
            return self.array(type_name, name, outer, Part { dimensions, ..part }, room);
        }
        let made = match *part.content {
            Content::Vector { scalar, shape } => {
                field(HostType::Scalar(scalar), Vec::from_iter(Some(shape.components()).filter(|&count| count > 1)))
            }
            Content::Bits { scalar, .. } => field(HostType::Scalar(scalar), Vec::new()),
            Content::Matrix { scalar, vectors, length, .. } => {
                let content = &Content::Vector { scalar, shape: Shape::Vector(length) };
                return self.array(type_name, name, vectors, Part { content, ..part }, room);
            }
            Content::Struct { size, ref members, .. } => {
                let Some(index) = self.add_members(type_name, members, part.origin, size.min(room)) else {
                    return Vec::new();
                };
                field(HostType::Struct(index), Vec::new())
            }
        };
        if self.size_of(&made) <= room { vec![made] } else { Vec::new() }
    }

    /// Direct3D lets the next member stand in the padding of the last item. That item is then a field of its own.
    fn array(&mut self, type_name: &str, name: &str, outer: Dimension, item: Part, room: u32) -> Vec<Field> {
        let Dimension { count, stride } = outer;
        let padded_count = room.checked_div(stride).unwrap_or(0).min(count);
        let mut fields = Vec::new();
        if padded_count > 0
            && let Some(mut padded) = self.padded(type_name, item, stride)
        {
            padded.counts.insert(0, padded_count);
            fields.push(Field { name: name.into(), ..padded });
        }
        if padded_count + 1 == count {
            let (last, offset) = (identifier(&[name, "last"]), padded_count * stride);
            let tail = self.fields(&identifier(&[type_name, "last"]), &last, item, room - offset);
            fields.extend(tail.into_iter().map(|field| Field { offset: field.offset + offset, ..field }));
        }
        fields
    }

    /// One field that takes exactly `stride` bytes.
    fn padded(&mut self, type_name: &str, item: Part, stride: u32) -> Option<Field> {
        let whole = |index| Field {
            name: String::new(),
            offset: 0,
            ty: HostType::Struct(index),
            counts: Vec::new(),
            is_padding: false,
        };
        if let ([], Content::Struct { members, .. }) = (item.dimensions, item.content) {
            return self.add_members(type_name, members, item.origin, stride).map(whole);
        }
        let mut fields = self.fields(&identifier(&[type_name, "item"]), "value", item, stride);
        if matches!(fields.as_slice(), [only] if self.size_of(only) == stride) {
            return fields.pop();
        }
        self.add_struct(type_name, fields, Vec::new(), stride).map(whole)
    }

    /// `placed` are in order of their offsets, and do not overlap.
    fn add_struct(
        &mut self,
        name: &str,
        placed: Vec<Field>,
        constants: Vec<(String, u32)>,
        size: u32,
    ) -> Option<usize> {
        if size == 0 {
            return None;
        }
        let alignment = placed.iter().map(|field| self.alignment_of(field.ty)).max().unwrap_or(1);
        let is_packed = !size.is_multiple_of(alignment)
            || placed.iter().any(|field| !field.offset.is_multiple_of(self.alignment_of(field.ty)));
        let (mut fields, mut end) = (Vec::new(), 0);
        let padding = |start: u32, end: u32| {
            let counts = vec![end.checked_sub(start).filter(|&bytes| bytes > 0)?];
            Some(Field {
                name: format!("_padding{start}"),
                offset: start,
                ty: HostType::Byte,
                counts,
                is_padding: true,
            })
        };
        for field in placed {
            fields.extend(padding(end, field.offset));
            end = field.offset + self.size_of(&field);
            fields.push(field);
        }
        fields.extend(padding(end, size));
        let alignment = if is_packed { 1 } else { alignment };
        self.0.push(Struct {
            name: name.into(),
            comment: String::new(),
            size,
            fields,
            constants,
            alignment,
            is_packed,
        });
        Some(self.0.len() - 1)
    }

    fn size_of(&self, field: &Field) -> u32 {
        let item = match field.ty {
            HostType::Byte => 1,
            HostType::Scalar(scalar) => scalar.size(),
            HostType::Struct(index) => self.0[index].size,
        };
        field.counts.iter().fold(item, |size, &count| size.saturating_mul(count))
    }

    fn alignment_of(&self, ty: HostType) -> u32 {
        match ty {
            HostType::Byte => 1,
            HostType::Scalar(scalar) => scalar.size(),
            HostType::Struct(index) => self.0[index].alignment,
        }
    }
}

fn unique(mut name: String, taken: &mut FxHashSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name.push('x');
    }
    name
}
