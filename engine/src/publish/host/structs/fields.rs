//! A layout as structs of a host language: every byte is a field, and padding is explicit.

use indexmap::IndexMap;
use kiln_queries::stages::layout::{BufferKind, Content, Dimension, Layout, Member, Scalar, Shape};
use rustc_hash::FxHashMap;

use super::spelling::{FieldNames, in_ascii};

/// Each distinct struct once, by its digest, and after the structs that it holds.
#[derive(Default)]
pub(super) struct Structs(IndexMap<blake3::Hash, Struct>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StructId(u32);

pub(super) struct Struct {
    /// The name of its HLSL struct or buffer, in ASCII. Other structs may have the same.
    pub stem: String,
    pub size: u32,
    pub fields: Vec<Field>,
    /// Its size, its offsets and the like, for those who write their structs by hand.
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
    Struct(StructId),
}

/// The structs of one buffer.
pub(super) struct BufferStructs {
    /// The struct of the whole buffer, or of its element. None if it is empty.
    pub whole: Option<StructId>,
    /// Each that stands for an HLSL struct.
    pub declared: Vec<(StructId, Extent)>,
}

/// How a host struct's size compares with that of its HLSL struct.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Exact,
    /// The `T` of a `ConstantBuffer<T>`, filled up to a whole row.
    WholeRows,
    /// An array's item, filled up to the stride.
    Padded,
}

/// What a field is made from: a member, or what is left of one inside some of its dimensions.
#[derive(Clone, Copy)]
struct Part<'a> {
    dimensions: &'a [Dimension],
    content: &'a Content,
    /// The offset that the members of a struct in `content` count from.
    origin: u32,
}

impl Structs {
    pub fn add_buffer(&mut self, name: &str, layout: &Layout) -> BufferStructs {
        // Direct3D and Vulkan both read a constant buffer in whole rows.
        let is_in_rows = matches!(layout.kind, BufferKind::Constant | BufferKind::Texture);
        let size =
            if is_in_rows { layout.size.checked_next_multiple_of(16).unwrap_or(layout.size) } else { layout.size };
        let mut builder = Builder { structs: self, declared: Vec::new(), made: FxHashMap::default() };
        let whole = match &layout.element_name {
            Some(element) => {
                let extent = if size == layout.size { Extent::Exact } else { Extent::WholeRows };
                builder.add_declared(element, &layout.members, 0, size, Some(extent))
            }
            None => builder.add_members(name, &layout.members, 0, size),
        };
        BufferStructs { whole, declared: builder.declared }
    }

    /// Each with its digest, which depends on nothing but its own name and layout.
    pub fn iter(&self) -> impl Iterator<Item = (StructId, &blake3::Hash, &Struct)> {
        (0..).zip(&self.0).map(|(index, (digest, each))| (StructId(index), digest, each))
    }

    /// `hlsl_types` tells apart what the host stores alike, such as the two orders of a matrix.
    fn intern(&mut self, each: Struct, hlsl_types: &str) -> StructId {
        // The digest becomes part of a name in users' programs, so this text must stay as it is.
        let mut text = format!("{} {} {hlsl_types}", each.stem, each.size);
        for Field { name, offset, ty, counts, .. } in &each.fields {
            let ty = match *ty {
                HostType::Byte => "byte".into(),
                HostType::Scalar(scalar) => scalar.stored_name().into(),
                HostType::Struct(id) => self.0.keys()[id.index()].to_string(),
            };
            text += &format!("\n{name} {offset} {ty}");
            text.extend(counts.iter().map(|count| format!(" {count}")));
        }
        text.extend(each.constants.iter().map(|(name, value)| format!("\n{name}={value}")));
        StructId(self.0.insert_full(blake3::hash(text.as_bytes()), each).0 as u32)
    }

    fn size_of(&self, field: &Field) -> u32 {
        let item = match field.ty {
            HostType::Byte => 1,
            HostType::Scalar(scalar) => scalar.size(),
            HostType::Struct(id) => self[id].size,
        };
        field.counts.iter().fold(item, |size, &count| size.saturating_mul(count))
    }

    fn alignment_of(&self, ty: HostType) -> u32 {
        match ty {
            HostType::Byte => 1,
            HostType::Scalar(scalar) => scalar.size(),
            HostType::Struct(id) => self[id].alignment,
        }
    }
}

impl std::ops::Index<StructId> for Structs {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.0[id.index()]
    }
}

impl StructId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Field {
    /// It is at offset 0, and has no name yet.
    fn new(ty: HostType, counts: Vec<u32>) -> Self {
        Self { name: String::new(), offset: 0, ty, counts, is_padding: false }
    }
}

/// Adds the structs of one buffer.
struct Builder<'a> {
    structs: &'a mut Structs,
    declared: Vec<(StructId, Extent)>,
    /// By their members and size. An array can need its item in two sizes, which would double the work at each level.
    made: FxHashMap<(*const Member, u32), Option<StructId>>,
}

impl Builder<'_> {
    /// `extent` is None for a struct that the next member cuts short, which is known by no name of HLSL's.
    fn add_declared(
        &mut self,
        name: &str,
        members: &[Member],
        origin: u32,
        size: u32,
        extent: Option<Extent>,
    ) -> Option<StructId> {
        let key = (members.as_ptr(), size);
        // Empty lists of members all have one address.
        if !members.is_empty()
            && let Some(&known) = self.made.get(&key)
        {
            return known;
        }
        let id = self.add_members(name, members, origin, size);
        self.made.insert(key, id);
        if !name.is_empty() {
            self.declared.extend(id.zip(extent));
        }
        id
    }

    /// None if the struct would be empty, which C does not allow.
    fn add_members(&mut self, name: &str, members: &[Member], origin: u32, size: u32) -> Option<StructId> {
        let mut names = FieldNames::default();
        let member_names = names.for_members(&Vec::from_iter(members.iter().map(|member| member.name.as_str())));
        let mut named: Vec<(String, &Member)> = member_names.into_iter().zip(members).collect();
        let mut constants = Vec::new();
        let mut hlsl_types = String::new();
        for (name, member) in &named {
            constants.push((format!("OFFSET_{name}"), member.offset.saturating_sub(origin)));
            if let Content::Bits { shift, width, .. } = member.content {
                constants.extend([(format!("SHIFT_{name}"), shift), (format!("WIDTH_{name}"), width)]);
            }
            let is_row_major = matches!(member.content, Content::Matrix { is_row_major: true, .. });
            hlsl_types += &format!("{} {} {is_row_major};", member.name, member.content.type_name());
        }
        named.retain(|(_, member)| member.has_own_storage() && member.size > 0);
        named.sort_by_key(|(_, member)| member.offset);
        let mut fields = Vec::new();
        for (index, (name, member)) in named.iter().enumerate() {
            let offset = member.offset.saturating_sub(origin);
            let end = named.get(index + 1).map_or(size, |(_, next)| next.offset.saturating_sub(origin).min(size));
            let part = Part { dimensions: &member.dimensions, content: &member.content, origin: member.offset };
            for mut field in self.fields(name, part, end.saturating_sub(offset)) {
                field.offset += offset;
                if field.name != *name {
                    field.name = names.make_up(field.name);
                }
                fields.push(field);
            }
        }
        let each = self.with_padding(in_ascii(name), fields, names, constants, size)?;
        Some(self.structs.intern(each, &hlsl_types))
    }

    /// The fields for a part that has `room` bytes, from offset 0. There are none if another member overlaps it.
    fn fields(&mut self, name: &str, part: Part, room: u32) -> Vec<Field> {
        if let Some((&outer, dimensions)) = part.dimensions.split_first() {
            return self.array(name, outer, Part { dimensions, ..part }, room);
        }
        let mut field = match *part.content {
            Content::Vector { scalar, shape } => {
                let count = Some(shape.components()).filter(|&count| count > 1);
                Field::new(HostType::Scalar(scalar), Vec::from_iter(count))
            }
            Content::Bits { scalar, .. } => Field::new(HostType::Scalar(scalar), Vec::new()),
            Content::Matrix { scalar, vectors, length, .. } => {
                let content = &Content::Vector { scalar, shape: Shape::Vector(length) };
                return self.array(name, vectors, Part { content, ..part }, room);
            }
            Content::Struct { ref name, size, ref members } => {
                let mut id = self.add_declared(name, members, part.origin, size, Some(Extent::Exact));
                if room < size {
                    id = self.add_declared(name, members, part.origin, room, None);
                }
                let Some(id) = id else { return Vec::new() };
                Field::new(HostType::Struct(id), Vec::new())
            }
        };
        field.name = if matches!(part.content, Content::Bits { .. }) { suffixed(name, "bits") } else { name.into() };
        if self.structs.size_of(&field) <= room { vec![field] } else { Vec::new() }
    }

    /// Direct3D lets the next member stand in the padding of the last item. That item is then a field of its own.
    fn array(&mut self, name: &str, outer: Dimension, item: Part, room: u32) -> Vec<Field> {
        let Dimension { count, stride } = outer;
        let padded_count = room.checked_div(stride).unwrap_or(0).min(count);
        let mut fields = Vec::new();
        if padded_count > 0
            && let Some(mut padded) = self.padded(item, stride)
        {
            padded.counts.insert(0, padded_count);
            fields.push(Field { name: name.into(), ..padded });
        }
        if count.checked_sub(1) == Some(padded_count) {
            let offset = padded_count * stride;
            let tail = self.fields(&suffixed(name, "last"), item, room - offset);
            fields.extend(tail.into_iter().map(|field| Field { offset: field.offset + offset, ..field }));
        }
        fields
    }

    /// One field that takes exactly `stride` bytes.
    fn padded(&mut self, item: Part, stride: u32) -> Option<Field> {
        let mut fields = self.fields("value", item, stride);
        if matches!(fields.as_slice(), [only] if self.structs.size_of(only) == stride) {
            return fields.pop();
        }
        let id = match (item.dimensions, item.content) {
            ([], Content::Struct { name, members, .. }) => {
                self.add_declared(name, members, item.origin, stride, Some(Extent::Padded))?
            }
            _ => {
                let each = self.with_padding("padded".into(), fields, FieldNames::default(), Vec::new(), stride)?;
                self.structs.intern(each, "")
            }
        };
        Some(Field::new(HostType::Struct(id), Vec::new()))
    }

    /// `placed` are in order of their offsets, and do not overlap.
    fn with_padding(
        &self,
        stem: String,
        placed: Vec<Field>,
        mut names: FieldNames,
        mut constants: Vec<(String, u32)>,
        size: u32,
    ) -> Option<Struct> {
        if size == 0 {
            return None;
        }
        let alignment = placed.iter().map(|field| self.structs.alignment_of(field.ty)).max().unwrap_or(1);
        let is_packed = !size.is_multiple_of(alignment)
            || placed.iter().any(|field| !field.offset.is_multiple_of(self.structs.alignment_of(field.ty)));
        let mut padding = |start: u32, end: u32| {
            let counts = vec![end.checked_sub(start).filter(|&bytes| bytes > 0)?];
            let name = names.make_up(format!("_padding{start}"));
            Some(Field { name, offset: start, ty: HostType::Byte, counts, is_padding: true })
        };
        let mut fields = Vec::new();
        let mut end = 0;
        for field in placed {
            fields.extend(padding(end, field.offset));
            end = field.offset + self.structs.size_of(&field);
            fields.push(field);
        }
        fields.extend(padding(end, size));
        constants.insert(0, ("SIZE".into(), size));
        Some(Struct { stem, size, fields, constants, alignment: if is_packed { 1 } else { alignment }, is_packed })
    }
}

/// The `_` that a keyword has gained is not needed before a suffix: the last item of `type` is `type_last`.
pub(super) fn suffixed(name: &str, suffix: &str) -> String {
    format!("{}_{suffix}", name.strip_suffix('_').unwrap_or(name))
}
