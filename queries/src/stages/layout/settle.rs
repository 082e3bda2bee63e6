//! Makes a layout of what a binary says of a buffer.
//!
//! Every offset, count and stride is the binary's. The prediction adds only what the binary has no way to say, and only
//! where it fits the binary's numbers: how the source spells a type, the order of the source, the dimensions of an
//! array that FXC has flattened, and for SPIR-V, the padding at the end of a member.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BufferKind, Content, Dimension, Form, Layout, Member, Scalar, Shape};
use crate::formats::layout::{ExtractedBits, Format, ReflectedBuffer, end_of};

/// None if the binary does not tell all of the layout.
pub fn settle(reflected: &ReflectedBuffer, form: Form, predicted: Option<&Layout>) -> Option<Layout> {
    let is_spirv = reflected.format == Format::Spirv;
    // Only the source tells which of SPIR-V's integers hold bit fields.
    if reflected.is_structured != (form.kind == BufferKind::Structured) || (is_spirv && predicted.is_none()) {
        return None;
    }
    let mut members = reflected.members.clone();
    let mut element_name = predicted.and_then(|predicted| predicted.element_name.clone());
    if reflected.is_structured || (form.has_element && !is_spirv) {
        let [element] = <[Member; 1]>::try_from(members).ok()?;
        members = match element.content {
            // FXC states an array of `ConstantBuffer`s as one buffer with an array of one element.
            Content::Struct { name, members, .. } if element.dimensions.is_empty() || !reflected.is_structured => {
                element_name = element_name.or((!name.is_empty()).then_some(name));
                members
            }
            _ => vec![Member { name: String::new(), ..element }],
        };
    }
    let settler = Settler { format: reflected.format, extracted_bits: reflected.extracted_bits.iter().collect() };
    let predicted_members = predicted.map_or(&[][..], |predicted| &predicted.members);
    let members = settler.members(members, predicted_members, reflected.size.unwrap_or(u32::MAX))?;
    Some(Layout { kind: form.kind, size: reflected.size.unwrap_or_else(|| end_of(&members)), element_name, members })
}

struct Settler<'a> {
    format: Format,
    extracted_bits: FxHashSet<&'a ExtractedBits>,
}

impl Settler<'_> {
    /// The members of one struct. None of them may reach past `limit`.
    fn members(&self, reflected: Vec<Member>, predicted: &[Member], limit: u32) -> Option<Vec<Member>> {
        let positions: FxHashMap<&str, usize> = predicted.iter().map(|member| member.name.as_str()).zip(0..).collect();
        let mut starts: Vec<u32> = reflected.iter().filter(|each| each.holds_data()).map(|each| each.offset).collect();
        starts.sort_unstable();
        let mut settled = Vec::new();
        for (index, mut member) in reflected.into_iter().enumerate() {
            // Shader model 4 gives a base struct no name at all.
            let is_base = member.name.is_empty() && matches!(member.content, Content::Struct { .. });
            let position = if is_base { Some(index) } else { positions.get(member.name.as_str()).copied() };
            match position.and_then(|position| predicted.get(position..)) {
                Some(rest @ [Member { content: Content::Bits { .. }, .. }, ..]) if self.format == Format::Spirv => {
                    settled.extend(self.bit_fields(&member, rest)?);
                }
                Some([namesake, ..]) => {
                    let next_start = starts.get(starts.partition_point(|&start| start <= member.offset));
                    self.member(&mut member, namesake, next_start.map_or(limit, |&start| start.min(limit)))?;
                    settled.push(member);
                }
                _ => settled.push(member),
            }
        }
        if settled.iter().all(|member| !member.name.is_empty() && positions.contains_key(member.name.as_str())) {
            settled.sort_by_key(|member| positions.get(member.name.as_str()).copied());
        }
        // A member that the module lacks may be a bit field that Kiln did not take for one.
        let names: FxHashSet<&str> = settled.iter().map(|member| member.name.as_str()).collect();
        let is_there = |member: &Member| !member.holds_data() || names.contains(member.name.as_str());
        let is_complete = self.format != Format::Spirv || predicted.iter().all(is_there);
        is_complete.then_some(settled)
    }

    /// The bit fields at the start of `predicted` that lie in one integer. None unless the module reads each of them
    /// there.
    fn bit_fields(&self, integer: &Member, predicted: &[Member]) -> Option<Vec<Member>> {
        let count = 1 + predicted.iter().skip(1).take_while(|member| !member.has_own_storage()).count();
        let mut fields = Vec::new();
        for field in predicted.iter().take(count) {
            let Content::Bits { shift, width, .. } = field.content else { return None };
            let is_read = self.extracted_bits.contains(&ExtractedBits { offset: integer.offset, shift, width });
            if !is_read || field.size != integer.size {
                return None;
            }
            fields.push(Member { offset: integer.offset, ..field.clone() });
        }
        Some(fields)
    }

    fn member(&self, member: &mut Member, predicted: &Member, limit: u32) -> Option<()> {
        member.name.clone_from(&predicted.name);
        match self.format {
            Format::Dxil => {}
            Format::Dxbc => split_dimensions(member, predicted),
            Format::Spirv => restore_matrix(member, predicted),
        }
        let item_limit = member.dimensions.last().map_or(limit, |inner| member.offset.saturating_add(inner.stride));
        match (&mut member.content, &predicted.content) {
            (Content::Struct { name, members, .. }, Content::Struct { name: written, members: inner, .. }) => {
                name.clone_from(written);
                *members = self.members(std::mem::take(members), inner, item_limit.min(limit))?;
            }
            (content, written) => respell(content, written),
        }
        if self.format == Format::Spirv {
            restore_padding(member, predicted, limit);
        }
        Some(())
    }
}

/// Takes the source's name for a type that is stored alike, such as `bool` for a `uint`.
fn respell(content: &mut Content, written: &Content) {
    let Some(written_scalar) = written.scalar() else { return };
    let is_alike =
        |scalar: Scalar| scalar.size() == written_scalar.size() && scalar.is_float() == written_scalar.is_float();
    match content {
        Content::Vector { scalar, shape } if is_alike(*scalar) => {
            *scalar = written_scalar;
            if let Content::Vector { shape: written_shape, .. } = *written
                && written_shape.components() == shape.components()
            {
                *shape = written_shape;
            }
        }
        Content::Matrix { scalar, .. } | Content::Bits { scalar, .. } if is_alike(*scalar) => *scalar = written_scalar,
        _ => {}
    }
}

/// FXC states an array of arrays as one array of all the items.
fn split_dimensions(member: &mut Member, predicted: &Member) {
    let &[Dimension { count: total, mut stride }] = member.dimensions.as_slice() else { return };
    let product = predicted.dimensions.iter().try_fold(1u32, |product, each| product.checked_mul(each.count));
    if predicted.dimensions.len() < 2 || product != Some(total) {
        return;
    }
    member.dimensions.clone_from(&predicted.dimensions);
    for dimension in member.dimensions.iter_mut().rev() {
        dimension.stride = stride;
        stride = stride.saturating_mul(dimension.count);
    }
}

/// SPIR-V has an array in place of a matrix of integers, and of a single row or column that is spread out.
fn restore_matrix(member: &mut Member, predicted: &Member) {
    let Content::Matrix { is_row_major, vectors: expected, length: expected_length, .. } = predicted.content else {
        return;
    };
    let Content::Vector { scalar, shape } = member.content else { return };
    let Some(&vectors) = member.dimensions.last().filter(|_| member.dimensions.len() == predicted.dimensions.len() + 1)
    else {
        return;
    };
    let length = shape.components();
    let (rows, columns) =
        if is_row_major { (expected.count, expected_length) } else { (expected_length, expected.count) };
    // The items are rows, unless they are the single numbers of one row.
    let is_row_major = (vectors.count, length) == (rows, columns);
    if is_row_major || (shape == Shape::Scalar && (1, vectors.count) == (rows, columns)) {
        member.dimensions.pop();
        member.content = Content::Matrix { scalar, is_row_major, vectors, length };
    }
}

/// A module does not say how much padding follows the last number of a member. The predicted padding is taken if the
/// member is otherwise as predicted, and if nothing else lies there.
fn restore_padding(member: &mut Member, predicted: &Member, limit: u32) {
    if let Content::Struct { size, members, .. } = &mut member.content {
        // The struct's own members may have been padded.
        let padded_size = end_of(members).saturating_sub(member.offset);
        member.size = member.size.saturating_add(padded_size.saturating_sub(*size));
        *size = padded_size;
    }
    let fits = predicted.size >= member.size && member.offset.saturating_add(predicted.size) <= limit;
    if !fits || member.dimensions != predicted.dimensions {
        return;
    }
    match (&mut member.content, &predicted.content) {
        (Content::Struct { size, members, .. }, Content::Struct { size: padded_size, members: expected, .. }) => {
            if places(members, member.offset).ne(places(expected, predicted.offset)) {
                return;
            }
            *size = *padded_size;
        }
        (content, expected) if content == expected => {}
        _ => return,
    }
    member.size = predicted.size;
}

/// The offset and the size of each member, within a struct that is at `start`.
fn places(members: &[Member], start: u32) -> impl Iterator<Item = (u32, u32)> {
    members.iter().map(move |member| (member.offset.saturating_sub(start), member.size))
}
