//! Pads the gaps that dropped members leave in constant buffers.
//!
//! The padding depends on nothing but the offsets of the members that stay, so an edit that moves none of those does
//! not change it. `packoffset` would be shorter, but it makes FXC swap the operands of some instructions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::Liveness;
use super::parts::{Kind, PartId, Parts};
use crate::analysis::model::{Detail, Entity, ObjectKind, Scalar, Shape, Type};
use crate::base::diagnostic::Anchor;
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::stages::layout::{Footprint, Rule};
use crate::syntax::parse::{Annotation, Item, Modifiers, innermost};

const NAME_PREFIX: &str = "kiln_pad_";
const ROW: u32 = 16;
const WORD: u32 = 4;
const LARGEST_MATRIX: u32 = 4 * ROW;
/// Direct3D's limit for a constant buffer. The compiler is left to refuse a larger one.
const MOST_BYTES: u32 = 4096 * ROW;

/// Whether a member of a buffer is one that Kiln has put there. The name may have its namespaces.
pub fn is_padding(name: &str) -> bool {
    name.contains(NAME_PREFIX)
}

/// The constant buffers and structs that may lose members.
///
/// They hold only numbers of 32 bits, which all compilers place alike.
#[derive(Default)]
pub(super) struct Paddable {
    /// Each is a `cbuffer`, or the declaration of a `ConstantBuffer<T>`.
    buffers: Vec<PartId>,
    /// The buffers, and every struct in them.
    parts: FxHashSet<PartId>,
    /// By the part of a struct or a `cbuffer`. None if it holds anything else.
    layouts: FxHashMap<PartId, Option<WholeLayout>>,
}

struct WholeLayout {
    footprint: Footprint,
    /// For each statement that declares members, the offset of the first.
    offsets: Vec<(PartId, u32)>,
    /// Whether each member has a `packoffset`, and so needs no padding before it.
    states_offsets: bool,
}

#[derive(Default)]
pub(super) struct Padding {
    pub pads: Vec<Pad>,
    /// The live buffers that have lost members.
    pub buffers: Vec<Anchor>,
}

pub(super) struct Pad {
    pub declaration: usize,
    /// The token that it stands before.
    pub before: usize,
    pub tokens: Vec<Symbol>,
}

impl Paddable {
    pub fn find(parts: &Parts) -> Self {
        let scope = parts.scope;
        let mut counts: FxHashMap<Symbol, usize> = FxHashMap::default();
        let outside_buffers = scope.globals.iter().filter(|global| global.buffer.is_none()).map(|it| it.variable.name);
        for name in scope.buffers.iter().map(|(buffer, _)| buffer.name).chain(outside_buffers) {
            *counts.entry(name).or_default() += 1;
        }
        let mut paddable = Self::default();
        for id in (0..parts.declarations.len()).map(|index| parts.top(index)) {
            // A binary tells its buffers apart by their names.
            if let Some(content) = content_of(id, parts).filter(|_| counts.get(&parts.name(id)) == Some(&1))
                && paddable.whole(content, parts).is_some()
            {
                paddable.buffers.push(id);
                paddable.parts.insert(id);
                paddable.add_structs_in(content, parts);
            }
        }
        paddable
    }

    pub fn contains(&self, id: PartId) -> bool {
        self.parts.contains(&id)
    }

    fn add_structs_in(&mut self, owner: PartId, parts: &Parts) {
        self.parts.insert(owner);
        for inner in fields(owner, parts).filter_map(|field| struct_in(field, parts)) {
            if !self.parts.contains(&inner) {
                self.add_structs_in(inner, parts);
            }
        }
    }

    /// The footprint of a struct or a `cbuffer` with all of its members.
    fn whole(&mut self, owner: PartId, parts: &Parts) -> Option<Footprint> {
        if !self.layouts.contains_key(&owner) {
            let layout = self.lay_out(owner, parts);
            self.layouts.insert(owner, layout);
        }
        Some(self.layouts.get(&owner)?.as_ref()?.footprint)
    }

    fn lay_out(&mut self, owner: PartId, parts: &Parts) -> Option<WholeLayout> {
        let scope = parts.scope;
        let has_only_own_fields = scope.record(parts[owner].entities[0]).is_none_or(|record| {
            record.bases.is_empty() && record.template.is_none() && !scope.is_generic(parts[owner].entities[0])
        });
        if !has_only_own_fields || parts[owner].members.iter().any(|&member| parts[member].kind == Kind::Other) {
            return None;
        }
        let (mut footprints, mut starts) = (Vec::new(), Vec::new());
        let mut stated = Vec::new();
        for field in fields(owner, parts) {
            let entities = &parts[field].entities;
            // No padding can stand between the names of one statement.
            if entities.len() > 1 && struct_in(field, parts).is_some() {
                return None;
            }
            starts.push((field, footprints.len()));
            for &entity in entities {
                let variable = scope.variable(entity)?;
                if variable.initializer.is_some() || variable.attributes().next().is_some() {
                    return None;
                }
                stated.push(match variable.annotations[..] {
                    [] => false,
                    [Annotation::PackOffset(_)] if parts[owner].kind == Kind::Buffer => true,
                    _ => return None,
                });
                footprints
                    .push((footprint(scope.type_of(entity), parts, &mut |inner| self.whole(inner, parts))?, None));
            }
        }
        let (footprint, offsets) = Rule::Dx.structure(footprints);
        let offsets = starts.into_iter().map(|(field, index)| (field, offsets[index])).collect();
        let states_offsets = *stated.first()?;
        let is_plain = footprint.size <= MOST_BYTES && stated.iter().all(|&it| it == states_offsets);
        is_plain.then_some(WholeLayout { footprint, offsets, states_offsets })
    }

    /// None if some member could not be kept in its place.
    pub fn pad(&self, parts: &Parts, liveness: &Liveness) -> Option<Padding> {
        let mut padder = Padder {
            paddable: self,
            parts,
            liveness,
            least_sizes: self.least_sizes(parts, liveness),
            padded: FxHashMap::default(),
            pads: Vec::new(),
        };
        for (id, part) in parts.iter() {
            if matches!(part.kind, Kind::Struct | Kind::Buffer) && self.contains(id) && liveness.is_live(id) {
                padder.owner(id)?;
            }
        }
        let mut buffers = Vec::new();
        for &buffer in self.buffers.iter().filter(|&&buffer| liveness.is_live(buffer)) {
            if padder.owner(content_of(buffer, parts)?)?.has_lost_members {
                let entity = parts[buffer].entities[0];
                buffers.push(parts.scope.anchor(entity, parts.scope.token(entity)));
            }
        }
        Some(Padding { pads: padder.pads, buffers })
    }

    /// The structs that may not lose all of their unread tail, each with the size that it must keep.
    fn least_sizes(&self, parts: &Parts, liveness: &Liveness) -> FxHashMap<PartId, u32> {
        let whole_size = |id: PartId| Some(self.layouts.get(&id)?.as_ref()?.footprint.size);
        let mut sizes = FxHashMap::default();
        // The stride of an array is its element's number of rows.
        for (field, part) in parts.iter().filter(|&(id, part)| part.kind == Kind::Fields && liveness.is_live(id)) {
            if let Type::Array(..) = parts.scope.type_of(part.entities[0])
                && let Some((element, size)) = struct_in(field, parts).and_then(|id| Some((id, whole_size(id)?)))
            {
                sizes.insert(element, (size - 1) / ROW * ROW + WORD);
            }
        }
        if parts.scope.options.has(Switches::DXBC) {
            return sizes;
        }
        // DXC splits variables in the order of their sizes, and that order can decide how a sum is grouped. So a struct
        // that the code copies keeps its size. Only the largest may shrink, as long as it stays the largest.
        let sized = |ty: &Type| {
            let id = if let Type::Record(record) = ty { parts.of_struct(record) } else { None };
            let size = id.and_then(whole_size).or(ty.natural_layout().map(|(size, _)| size));
            (size.unwrap_or(0), id)
        };
        let mut copied: Vec<(u32, Option<PartId>)> = liveness.copied.iter().map(sized).collect();
        copied.sort_unstable_by_key(|&(size, _)| std::cmp::Reverse(size));
        let runner_up = copied.get(1).map_or(0, |&(size, _)| size).max(LARGEST_MATRIX);
        for (rank, &(size, id)) in copied.iter().enumerate() {
            let Some(id) = id.filter(|&id| self.contains(id)) else { continue };
            let least = if rank == 0 { size.min((runner_up / ROW + 1).saturating_mul(ROW)) } else { size };
            let known = sizes.entry(id).or_default();
            *known = least.max(*known);
        }
        sizes
    }
}

/// The part whose fields are the members of a constant buffer. None if `id` declares no such buffer.
fn content_of(id: PartId, parts: &Parts) -> Option<PartId> {
    let scope = parts.scope;
    match (parts[id].kind, parts[id].entities.as_slice()) {
        (Kind::Buffer, _) => {
            let item = innermost(&parts.declarations[parts[id].declaration].items);
            matches!(item, Some(Item::Buffer(buffer)) if !buffer.is_texture_buffer).then_some(id)
        }
        (Kind::Variables, &[variable]) if !is_static(variable, parts) => {
            let buffer = scope.type_of(variable).object().filter(|it| it.kind == ObjectKind::ConstantBuffer)?;
            let Type::Record(record) = &buffer.element else { return None };
            parts.of_struct(record)
        }
        _ => None,
    }
}

fn is_static(variable: Entity, parts: &Parts) -> bool {
    parts.scope.variable(variable).is_none_or(|variable| variable.has(Modifiers::STATIC))
}

fn fields<'p>(owner: PartId, parts: &'p Parts) -> impl Iterator<Item = PartId> + 'p {
    parts[owner].members.iter().copied().filter(|&member| parts[member].kind == Kind::Fields)
}

/// The struct that these fields are, or are arrays of.
fn struct_in(fields: PartId, parts: &Parts) -> Option<PartId> {
    let Type::Record(record) = parts.scope.type_of(parts[fields].entities[0]).without_arrays().0 else { return None };
    parts.of_struct(record)
}

/// None for a type that may not be padded around.
fn footprint(ty: &Type, parts: &Parts, of_struct: &mut dyn FnMut(PartId) -> Option<Footprint>) -> Option<Footprint> {
    use Scalar::{Bool, Float, Int, Uint, WideHalf};
    match *ty {
        Type::Numeric(Bool | Int | Uint | Float | WideHalf, Shape::Scalar | Shape::Vector(1..=4), Detail::Plain) => {
            Some(Rule::Dx.vector(WORD, ty.components()?))
        }
        Type::Numeric(Int | Uint | Float, Shape::Matrix { rows: rows @ 2.., columns: columns @ 2.. }, detail) => {
            let (count, length) = if parts.scope.is_row_major(detail) { (rows, columns) } else { (columns, rows) };
            Some(Rule::Dx.array(Rule::Dx.vector(WORD, length), count))
        }
        Type::Array(ref element, Some(length @ 1..)) => {
            Some(Rule::Dx.array(footprint(element, parts, of_struct)?, length))
        }
        Type::Record(ref record) => of_struct(parts.of_struct(record)?),
        _ => None,
    }
}

struct Padder<'p> {
    paddable: &'p Paddable,
    parts: &'p Parts<'p>,
    liveness: &'p Liveness<'p>,
    least_sizes: FxHashMap<PartId, u32>,
    padded: FxHashMap<PartId, Padded>,
    pads: Vec<Pad>,
}

#[derive(Clone, Copy)]
struct Padded {
    footprint: Footprint,
    /// Whether it has, or a struct inside it has.
    has_lost_members: bool,
}

impl Padder<'_> {
    /// Pads a struct or a `cbuffer`, unless that has been done.
    fn owner(&mut self, owner: PartId) -> Option<Padded> {
        if let Some(&known) = self.padded.get(&owner) {
            return Some(known);
        }
        let parts = self.parts;
        let whole = self.paddable.layouts.get(&owner)?.as_ref()?;
        let (mut next, mut has_lost_members) = (0, false);
        let mut after_last = parts[*parts[owner].members.first()?].tokens.start;
        for &(field, offset) in &whole.offsets {
            if !self.liveness.is_live(field) {
                has_lost_members = true;
                continue;
            }
            for (index, &entity) in parts[field].entities.iter().enumerate() {
                let own = footprint(parts.scope.type_of(entity), parts, &mut |inner| {
                    let inner = self.owner(inner)?;
                    has_lost_members |= inner.has_lost_members;
                    Some(inner.footprint)
                })?;
                if index == 0 && !whole.states_offsets {
                    next = self.fill(owner, parts[field].tokens.start, next, own, offset)?;
                }
                next = Rule::Dx.place(own, next) + own.size;
            }
            after_last = parts[field].tokens.end;
        }
        let least_size = self.least_sizes.get(&owner).copied().unwrap_or(WORD);
        if next < least_size {
            self.fill(owner, after_last, next, Rule::Dx.vector(WORD, 1), least_size - WORD)?;
            self.add_pad(owner, after_last, least_size - WORD, "float", None);
            next = least_size;
        }
        let padded = Padded { footprint: whole.footprint.with_size(next), has_lost_members };
        self.padded.insert(owner, padded);
        Some(padded)
    }

    /// Pads from `next` on until a member with this footprint would be placed at `offset`. Returns where the padding ends.
    fn fill(&mut self, owner: PartId, before: usize, mut next: u32, member: Footprint, offset: u32) -> Option<u32> {
        while Rule::Dx.place(member, next) != offset {
            let rows = (offset / ROW).saturating_sub(next.div_ceil(ROW));
            if rows > 0 {
                next = next.next_multiple_of(ROW);
                self.add_pad(owner, before, next, "float4", Some(rows));
                next += rows * ROW;
            } else {
                let words = (offset.checked_sub(next)?.min(ROW - next % ROW) / WORD) as usize;
                self.add_pad(owner, before, next, ["float", "float2", "float3"].get(words.checked_sub(1)?)?, None);
                next += words as u32 * WORD;
            }
        }
        Some(next)
    }

    fn add_pad(&mut self, owner: PartId, before: usize, offset: u32, ty: &str, length: Option<u32>) {
        // The members of all cbuffers share one scope.
        let name = match self.parts[owner].kind {
            Kind::Buffer => format!("{NAME_PREFIX}{}_{offset}", self.parts.name(owner)),
            _ => format!("{NAME_PREFIX}{offset}"),
        };
        let mut tokens = vec![Symbol::new(ty), Symbol::new(&name)];
        if let Some(length) = length {
            tokens.extend([sym::OPEN_BRACKET, Symbol::new(&length.to_string()), sym::CLOSE_BRACKET]);
        }
        tokens.push(sym::SEMICOLON);
        self.pads.push(Pad { declaration: self.parts[owner].declaration, before, tokens });
    }
}
