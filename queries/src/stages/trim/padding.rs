//! Pads the gaps that dropped members leave in constant buffers.
//!
//! The padding depends on nothing but the offsets of the members that stay, so an edit that moves none of those does
//! not change it. `packoffset` would be shorter, but it makes FXC swap the operands of some instructions.

use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use super::paddable::{Paddable, ROW, WORD, content_of, footprint, struct_in};
use super::parts::{Kind, PartId, Parts};
use crate::analysis::model::Type;
use crate::base::diagnostic::Anchor;
use crate::base::options::Switches;
use crate::base::symbol::{Symbol, sym};
use crate::stages::layout::{Footprint, Rule};

const NAME_PREFIX: &str = "kiln_pad_";
const LARGEST_MATRIX: u32 = 4 * ROW;

/// Whether a member of a buffer is one that Kiln has put there. The name may have its namespaces.
pub fn is_padding(name: &str) -> bool {
    name.contains(NAME_PREFIX)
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

/// None if some member could not be kept in its place.
pub(super) fn pad(liveness: &Liveness) -> Option<Padding> {
    let (parts, paddable) = (liveness.parts, liveness.paddable);
    let mut padder = Padder {
        paddable,
        parts,
        liveness,
        least_sizes: least_sizes(liveness),
        padded: FxHashMap::default(),
        pads: Vec::new(),
    };
    for (id, part) in parts.iter() {
        if matches!(part.kind, Kind::Struct | Kind::Buffer) && paddable.contains(id) && liveness.is_live(id) {
            padder.owner(id)?;
        }
    }
    let mut buffers = Vec::new();
    for &buffer in paddable.buffers.iter().filter(|&&buffer| liveness.is_live(buffer)) {
        if padder.owner(content_of(buffer, parts)?)?.has_lost_members {
            let entity = parts[buffer].entity();
            buffers.push(parts.scope.anchor(entity, parts.scope.token(entity)));
        }
    }
    Some(Padding { pads: padder.pads, buffers })
}

/// The structs that may not lose all of their unread tail, each with the size that it must keep.
fn least_sizes(liveness: &Liveness) -> FxHashMap<PartId, u32> {
    let (parts, paddable) = (liveness.parts, liveness.paddable);
    let whole_size = |id: PartId| Some(paddable.layout(id)?.footprint.size);
    let mut sizes = FxHashMap::default();
    // The stride of an array is its element's number of rows.
    for (field, part) in parts.iter().filter(|&(id, part)| part.kind == Kind::Fields && liveness.is_live(id)) {
        if let Type::Array(..) = parts.scope.type_of(part.entity())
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
        let Some(id) = id.filter(|&id| paddable.contains(id)) else { continue };
        let least = if rank == 0 { size.min((runner_up / ROW + 1).saturating_mul(ROW)) } else { size };
        let known = sizes.entry(id).or_default();
        *known = least.max(*known);
    }
    sizes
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
        let whole = self.paddable.layout(owner)?;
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
