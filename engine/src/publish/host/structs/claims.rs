//! Which structs each name could mean.
//!
//! Each shader claims names for its structs, knowing nothing of the other shaders. A name is given only if all who claim
//! it mean the same struct. So another shader can make a name ambiguous, but never hand it to another struct.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::HostBuffer;
use super::fields::{BufferStructs, Extent, HostType, StructId, Structs, suffixed};
use super::spelling::{in_ascii, type_name};
use crate::publish::host::identifiers::identifier;

#[derive(Clone)]
pub(super) struct Claim {
    pub rank: Rank,
    /// The name is ambiguous if there are several.
    pub structs: BTreeSet<StructId>,
    /// Which permutations a numbered name is for. Otherwise it is empty.
    pub condition: String,
}

/// Within one shader, a name goes to the first of these that wants it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    Buffer,
    Struct,
    /// An HLSL struct that was filled up to whole rows.
    FilledStruct,
    /// One of the above, with the shader's name after it.
    OfShader,
    MadeUp,
}

impl Claim {
    fn new(rank: Rank, id: StructId) -> Self {
        Self { rank, structs: BTreeSet::from([id]), condition: String::new() }
    }

    /// Whether the name is written in some shader.
    pub fn is_from_hlsl(&self) -> bool {
        self.rank < Rank::OfShader
    }

    fn join(&mut self, other: Self) {
        self.rank = self.rank.min(other.rank);
        self.structs.extend(other.structs);
    }
}

/// The structs of these buffers, and the claims to each name.
pub(super) fn collect(buffers: &[HostBuffer]) -> (Structs, BTreeMap<String, Claim>) {
    let mut structs = Structs::default();
    let mut added = FxHashMap::default();
    let mut by_shader: IndexMap<&str, ShaderClaims> = IndexMap::new();
    for buffer in buffers {
        let key = (buffer.name, buffer.layout.digest);
        let held = added.entry(key).or_insert_with(|| structs.add_buffer(buffer.name, buffer.layout));
        by_shader.entry(buffer.shader).or_default().add_buffer(buffer, held, &structs);
    }
    let mut all: BTreeMap<String, Claim> = BTreeMap::new();
    for (shader, claims) in by_shader {
        for (name, claim) in claims.finish(shader) {
            let name = type_name(name);
            if let Some(known) = all.get_mut(&name) {
                known.join(claim);
            } else {
                all.insert(name, claim);
            }
        }
    }
    (structs, all)
}

#[derive(Default)]
struct ShaderClaims {
    claims: BTreeMap<String, Claim>,
    /// For each buffer's name, a claim for each of its layouts. An empty layout has None.
    layouts: BTreeMap<String, Vec<Option<Claim>>>,
}

impl ShaderClaims {
    fn add_buffer(&mut self, buffer: &HostBuffer, held: &BufferStructs, structs: &Structs) {
        let name = in_ascii(buffer.name);
        let numbered = |id| Claim { condition: buffer.condition.into(), ..Claim::new(Rank::OfShader, id) };
        self.layouts.entry(name.clone()).or_default().push(held.whole.map(numbered));
        let Some(whole) = held.whole else { return };
        for field in &structs[whole].fields {
            if let HostType::Struct(id) = field.ty {
                let member = field.name.strip_suffix('_').unwrap_or(&field.name);
                self.add(format!("{name}_{member}"), Claim::new(Rank::MadeUp, id));
            }
        }
        self.add(name, Claim::new(Rank::Buffer, whole));
        for &(id, extent) in &held.declared {
            let stem = &structs[id].stem;
            match extent {
                Extent::Exact => self.add(stem.clone(), Claim::new(Rank::Struct, id)),
                Extent::WholeRows => self.add(stem.clone(), Claim::new(Rank::FilledStruct, id)),
                Extent::Padded => self.add(suffixed(stem, "padded"), Claim::new(Rank::MadeUp, id)),
            }
        }
    }

    fn add(&mut self, name: String, claim: Claim) {
        match self.claims.get_mut(&name) {
            Some(known) if known.rank < claim.rank => {}
            Some(known) if known.rank == claim.rank => known.join(claim),
            _ => {
                self.claims.insert(name, claim);
            }
        }
    }

    /// Adds the names that end in the shader's.
    fn finish(mut self, shader: &str) -> BTreeMap<String, Claim> {
        let shader = identifier(&[shader]);
        for (name, claim) in self.claims.clone() {
            if claim.is_from_hlsl() {
                self.add(format!("{name}_{shader}"), Claim { rank: Rank::OfShader, ..claim });
            }
        }
        for (name, layouts) in std::mem::take(&mut self.layouts) {
            if layouts.len() == 1 {
                continue;
            }
            for (number, claim) in (1..).zip(layouts) {
                if let Some(claim) = claim {
                    self.add(format!("{name}_{shader}_{number}"), claim);
                }
            }
        }
        self.claims
    }
}
