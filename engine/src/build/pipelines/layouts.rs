//! One host struct fills a buffer in every permutation, stage and target, so its members must stay where they are.

use std::cell::OnceCell;

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Lint};
use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::Buffer;
use kiln_queries::stages::layout::{BufferKind, Content, Layout, Member};
use kiln_queries::stages::linkage::Side;
use rustc_hash::FxHashMap;

use super::Pair;
use crate::project::space::Set;
use crate::world::{AnalyzedShader, BufferUse, GroupId};

/// Up to this many pairs of layouts, comparing each pair is cheaper than telling where the buffer is live.
const FEW_PAIRS: usize = 1024;

/// What two layouts are compared across.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub(super) enum Across {
    Permutations,
    Stages,
    Targets,
}

/// Whether some buffer has more than one layout in these shaders. It is cheap, and nearly always false.
pub(super) fn may_differ(shaders: [&AnalyzedShader; 2]) -> bool {
    let mut layouts: FxHashMap<Symbol, Digest> = FxHashMap::default();
    let mut uses = shaders.into_iter().flat_map(|shader| shader.groups.columns.live_buffers.distinct().flatten());
    uses.any(|used| *layouts.entry(used.name).or_insert(used.layout) != used.layout)
}

/// One layout of a buffer, and the pairs in which one side has it.
struct Variant<'a> {
    used: BufferUse,
    set: Set,
    shader: &'a AnalyzedShader<'a>,
    groups: Vec<GroupId>,
    buffer: OnceCell<Option<Buffer>>,
    is_live: OnceCell<bool>,
}

impl Variant<'_> {
    fn buffer(&self, pair: &Pair) -> Option<&Buffer> {
        self.buffer.get_or_init(|| self.shader.buffer(*self.groups.first()?, self.used, pair.analyzer)).as_ref()
    }

    /// Telling this takes the flow analysis, so the first group in which the buffer is live stands for them all.
    fn is_live(&self, pair: &Pair) -> bool {
        let is_live_in = |&group: &GroupId| self.shader.has_live(group, self.used, pair.analyzer);
        *self.is_live.get_or_init(|| self.groups.iter().any(is_live_in))
    }

    fn difference(&self, other: &Self, pair: &Pair) -> Option<Difference> {
        (self.used != other.used).then(|| difference(&self.buffer(pair)?.layout, &other.buffer(pair)?.layout))?
    }
}

/// By the buffer's name, in the order of their first permutations.
fn variants<'a>(pair: &mut Pair, side: Side, shader: &'a AnalyzedShader<'a>) -> IndexMap<Symbol, Vec<Variant<'a>>> {
    let mut holders: IndexMap<BufferUse, Vec<GroupId>> = IndexMap::new();
    for (uses, groups) in shader.groups.columns.live_buffers.by_value() {
        for &used in uses {
            holders.entry(used).or_default().extend(&groups);
        }
    }
    let mut by_name: IndexMap<Symbol, Vec<Variant>> = IndexMap::new();
    for (used, groups) in holders {
        let set = pair.set_of(side, &groups);
        if set != Set::NONE {
            let (buffer, is_live) = Default::default();
            by_name.entry(used.name).or_default().push(Variant { used, set, shader, groups, buffer, is_live });
        }
    }
    for known in by_name.values_mut() {
        known.sort_by_cached_key(|variant| pair.sets.first(variant.set));
    }
    by_name
}

pub(super) fn check(pair: &mut Pair, across: Across, [first, second]: [&AnalyzedShader; 2]) {
    let seconds = variants(pair, Side::Consumer, second);
    for (name, firsts) in variants(pair, Side::Producer, first) {
        let Some(others) = seconds.get(&name) else { continue };
        let differs = |usual: &Variant| others.iter().any(|other| usual.difference(other, pair).is_some());
        if firsts.len() * others.len() <= FEW_PAIRS && !firsts.iter().any(differs) {
            continue;
        }
        let compared: Vec<(&Variant, &Variant, Set)> = if across == Across::Permutations {
            // Within one shader, the first permutation's layout is the one that the others are held to.
            let usual = firsts.iter().find(|variant| variant.is_live(pair));
            usual.into_iter().flat_map(|usual| others.iter().map(move |other| (usual, other, other.set))).collect()
        } else {
            let [own, theirs] = [&firsts, others].map(|all| Vec::from_iter(all.iter().map(|each| (each, each.set))));
            pair.sets.overlaps(&own, &theirs)
        };
        for (usual, other, set) in compared {
            let Some(Difference { subject, states }) = usual.difference(other, pair) else { continue };
            let Some(after) = other.buffer(pair).filter(|_| usual.is_live(pair) && other.is_live(pair)) else {
                continue;
            };
            let (what, [here, there]) = match across {
                Across::Permutations => {
                    ("permutations", ["in the first permutation that uses it".into(), "here".into()])
                }
                Across::Stages => ("stages", [first, second].map(|each| format!("in {}", each.shader.name))),
                Across::Targets => {
                    ("targets", [first, second].map(|each| format!("for {}", each.shader.target_name())))
                }
            };
            let finding = Finding::new(Lint::LayoutDiffers, format!("the layout of `{name}` differs between {what}"))
                .label(
                    (Side::Consumer, after.at),
                    format!("{subject} {} {there}, and {} {here}", states[1], states[0]),
                );
            // A buffer gets one finding, which shows its first difference.
            pair.note(name.to_string(), finding.help(advice(across)), set);
        }
    }
}

fn advice(across: Across) -> &'static str {
    match across {
        Across::Permutations => "take the members out of the `#if`, or put them last",
        Across::Stages => "declare it once, in a header that both stages include",
        Across::Targets => "pad it so that the rules agree, or give the Vulkan target `-fvk-use-dx-layout`",
    }
}

struct Difference {
    subject: String,
    /// What is true of the subject in each layout.
    states: [String; 2],
}

/// None if one host struct can serve both: if all members that both have agree, and so do the strides.
fn difference(a: &Layout, b: &Layout) -> Option<Difference> {
    first_moved(&a.members, &b.members, "").or_else(|| {
        let are_strides = a.kind == BufferKind::Structured && b.kind == BufferKind::Structured;
        let states = [a, b].map(|layout| format!("is {}", layout.size));
        (are_strides && a.size != b.size).then(|| Difference { subject: "the stride".into(), states })
    })
}

fn first_moved(a: &[Member], b: &[Member], path: &str) -> Option<Difference> {
    let others: FxHashMap<&str, &Member> = b.iter().map(|member| (member.name.as_str(), member)).collect();
    a.iter().find_map(|a| {
        let (b, path) = (*others.get(a.name.as_str())?, format!("{path}{}", a.name));
        let subject = if path.is_empty() { "the element".into() } else { format!("`{path}`") };
        let by = |describe: fn(&Member) -> String| {
            let states = [a, b].map(describe);
            (states[0] != states[1]).then(|| Difference { subject: subject.clone(), states })
        };
        let inside = || match (&a.content, &b.content) {
            (Content::Struct { members: a, .. }, Content::Struct { members: b, .. }) => {
                first_moved(a, b, &format!("{path}."))
            }
            _ => None,
        };
        by(|member| format!("is at {}", member.offset)).or_else(|| by(storage)).or_else(inside).or_else(|| by(strides))
    })
}

fn storage(member: &Member) -> String {
    match member.content {
        Content::Vector { scalar, shape } => format!("is {} x {}", shape.components(), scalar.stored_name()),
        Content::Matrix { scalar, is_row_major, vectors, length } => {
            let order = if is_row_major { "rows" } else { "columns" };
            format!("is {} {order} of {length} x {}, {} apart", vectors.count, scalar.stored_name(), vectors.stride)
        }
        Content::Bits { shift, width, .. } => format!("is {width} bits from bit {shift}"),
        Content::Struct { .. } => "is a struct".into(),
    }
}

fn strides(member: &Member) -> String {
    let strides = member.dimensions.iter().filter(|each| each.count != 1).map(|each| each.stride.to_string());
    match strides.collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => "has one item".into(),
        strides => format!("has a stride of {strides}"),
    }
}
