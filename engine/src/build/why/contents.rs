//! What a compile was made of, in digests that are short enough to keep for every slice.

use std::collections::BTreeSet;

use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::{Symbol, sym};
use kiln_queries::database::{Analysis, Permutation};
use kiln_queries::formats::layout::{Content, Member};
use kiln_queries::stages::trim::{self, Trimmed};
use kiln_queries::syntax::declarations::DeclarationId;
use kiln_queries::syntax::pool::Pool;
use kiln_queries::syntax::slice::{Excerpt, Slice};
use serde::{Deserialize, Serialize};

/// The contents of one compile, or of all those of a shader's build.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::build) struct Contents {
    /// Of the tokens of each declaration: as they are, and as the compiler gets them but for padding.
    declarations: BTreeSet<u64>,
    names: BTreeSet<u32>,
    members: BTreeSet<Placement>,
}

/// Where a buffer has a member that the code reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Placement {
    /// Of the buffer's name, and of the path to the member.
    member: u64,
    offset: u32,
    /// Of the strides of its arrays.
    strides: u32,
}

/// The text of one compile.
pub(in crate::build) struct Text<'a> {
    pub slice: &'a Slice,
    pub analysis: Analysis<'a>,
    /// None if the compiler gets the whole slice.
    pub trimmed: Option<&'a Trimmed>,
    pub pool: &'a Pool,
}

struct Fingerprint {
    declaration: DeclarationId,
    tokens: [u64; 2],
    name: u32,
}

impl Contents {
    pub fn of(text: &Text) -> Self {
        let fingerprints = text.fingerprints();
        Self {
            declarations: fingerprints.iter().flat_map(|it| it.tokens).collect(),
            names: fingerprints.iter().map(|it| it.name).collect(),
            members: text.placements().into_iter().map(|(_, placement)| placement).collect(),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.declarations.extend(&other.declarations);
        self.names.extend(&other.names);
        self.members.extend(&other.members);
    }

    /// What is new in a text, as reasons to compile it.
    pub fn changes_in(&self, text: &Text, permutation: Permutation) -> BTreeSet<String> {
        let mut reasons = BTreeSet::new();
        for Fingerprint { declaration, tokens, name } in text.fingerprints() {
            if !tokens.iter().any(|digest| self.declarations.contains(digest)) {
                let change = if self.names.contains(&name) { "changed" } else { "is newly live" };
                let (name, anchor) = text.pool.declaration(declaration).name();
                let file = permutation.locate(anchor).map(|at| format!(" in {}", at.file)).unwrap_or_default();
                reasons.insert(format!("`{name}`{file} {change}"));
            }
        }
        let mut moved = BTreeSet::new();
        for (buffer, placement) in text.placements().into_iter().filter(|(_, it)| !self.members.contains(it)) {
            let first = Placement { offset: 0, strides: 0, ..placement };
            let mut earlier = self.members.range(first..).take_while(|it| it.member == placement.member).peekable();
            if earlier.peek().is_none() {
                continue;
            } else if earlier.any(|it| it.strides == placement.strides) {
                moved.insert(buffer.as_str());
            } else {
                reasons.insert(format!("the elements of an array in `{buffer}` changed their size"));
            }
        }
        if !moved.is_empty() {
            let buffers = Vec::from_iter(moved.iter().map(|buffer| format!("`{buffer}`"))).join(" and ");
            let is_avoidable = reasons.is_empty() && trim::pads_buffers(&text.slice.options);
            let advice = if is_avoidable { ", and appending instead would have saved" } else { "" };
            reasons.insert(format!("an edit moved members of {buffers} that are read{advice}"));
        }
        reasons
    }
}

impl Text<'_> {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        let fingerprint = |id: DeclarationId, excerpt: Option<&Excerpt>| {
            let declaration = self.pool.declaration(id);
            let whole = declaration.digest.short();
            let trimmed = excerpt.map_or(whole, digest_without_padding);
            Fingerprint {
                declaration: id,
                tokens: [whole, trimmed],
                name: Digest::of(declaration.name().0).short() as u32,
            }
        };
        match self.trimmed {
            Some(trimmed) => trimmed.declarations.iter().map(|it| fingerprint(it.declaration, Some(it))).collect(),
            None => self.slice.declarations.iter().map(|&id| fingerprint(id, None)).collect(),
        }
    }

    /// Each with the name of its buffer.
    fn placements(&self) -> Vec<(Symbol, Placement)> {
        let mut placements = Vec::new();
        let Some(trimmed) = self.trimmed else { return placements };
        for (_, buffer) in self.analysis.live_buffers() {
            let owner = buffer.layout.element_name.as_deref().map_or(buffer.name, Symbol::new);
            let path = Digest::of(buffer.name.as_str()).short();
            let mut pending: Vec<(Symbol, u64, &[Member])> = vec![(owner, path, &buffer.layout.members)];
            while let Some((owner, path, members)) = pending.pop() {
                for member in members.iter().filter(|it| trimmed.read_members.contains(&(owner, Symbol::new(&it.name))))
                {
                    let path = Digest::of(&(path, &member.name)).short();
                    let strides =
                        Digest::of(&Vec::from_iter(member.dimensions.iter().map(|it| it.stride))).short() as u32;
                    placements.push((buffer.name, Placement { member: path, offset: member.offset, strides }));
                    if let Content::Struct { name, members, .. } = &member.content {
                        pending.push((Symbol::new(name), path, members));
                    }
                }
            }
        }
        placements
    }
}

fn digest_without_padding(excerpt: &Excerpt) -> u64 {
    let mut text = String::with_capacity(6 * excerpt.tokens.len());
    for statement in excerpt.tokens.split_inclusive(|it| matches!(it.symbol, sym::SEMICOLON | sym::OPEN_BRACE)) {
        if !statement.get(1).is_some_and(|name| trim::is_padding(name.symbol.as_str())) {
            text.extend(statement.iter().flat_map(|token| [token.symbol.as_str(), " "]));
        }
    }
    Digest::of_bytes(text.as_bytes()).short()
}
