//! Sorts the groups that reach a cursor into cases, which agree on all that a question depends on.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use kiln_queries::base::digest::Digest;
use kiln_queries::base::options::Options;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::Permutation;
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::{BranchKey, Outline};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reply;
use super::dependencies::Dependencies;
use super::inquiry::Inquiry;
use super::overview::{FileBranch, ShaderView};
use crate::base::text::counted;
use crate::project::space::{Suspects, describe};
use crate::world::GroupId;

/// With no more groups than this, each is a case. That also covers what the search for dependencies cannot see.
const FEW_GROUPS: usize = 16;
/// How many cases a question asks. Each takes about a millisecond in a large shader.
pub(super) const MOST_CASES: usize = 48;
/// For how many shaders a condition is spelled out.
const MOST_SHADERS: usize = 3;

/// A shader by its index in the overview, and one of its groups.
pub(super) type Member = (usize, GroupId);

/// The groups that get to one byte of a file.
pub(super) struct Reach<'a> {
    pub inquiry: &'a Inquiry<'a>,
    offset: u32,
    /// How many of the branches around the byte no permutation takes. The groups are those that get as far as these.
    pub untaken: usize,
    pub groups: Vec<(usize, &'a FixedBitSet)>,
    cut: OnceLock<Arc<Source>>,
}

pub(super) struct Cases {
    /// The first member of each stands for it.
    pub asked: Vec<Vec<Member>>,
    /// Whether there were too many to ask all.
    pub is_partial: bool,
}

impl<'a> Reach<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, offset: u32) -> Self {
        let around: Vec<BranchKey> = inquiry.outline.branches_read_at(offset).map(|branch| branch.key).collect();
        let taken = around.iter().take_while(|&&key| inquiry.library.overview.is_taken((inquiry.file, key))).count();
        let branch = (inquiry.file, around[..taken].last().copied().unwrap_or(BranchKey::TOP_LEVEL));
        let groups = inquiry.shaders.iter().filter_map(|(index, view)| Some((*index, view.takers(branch)?))).collect();
        Self { inquiry, offset, untaken: around.len() - taken, groups, cut: OnceLock::new() }
    }

    /// The file up to the byte, with the branches that no permutation takes laid open.
    pub fn cut(&self) -> &Arc<Source> {
        self.cut.get_or_init(|| Outline::cut_at(&self.inquiry.outline, self.offset, self.untaken).into())
    }

    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.groups.iter().flat_map(|(shader, groups)| groups.ones().map(|group| (*shader, GroupId::new(group))))
    }

    pub fn takes(&self, (shader, group): Member, branch: FileBranch) -> bool {
        self.inquiry.view(shader).takers(branch).is_some_and(|takers| takers.contains(group.index()))
    }

    /// Whether some group never reads an axis that a question depends on, and so has several values of it.
    pub fn has_open_axis(&self, dependencies: &Dependencies) -> bool {
        self.groups.iter().any(|&(shader, groups)| {
            let ShaderView { shader, groups: all, .. } = self.inquiry.view(shader);
            let axes = dependencies.words.iter().filter_map(|word| shader.space.axis_setting(word.as_str()));
            axes.filter(|&axis| shader.space.len_of(axis) > 1).any(|axis| {
                let reads_it = all.columns.trace.test(|trace| trace.axes_read.contains(&(axis as u16)));
                groups.ones().any(|group| !reads_it(GroupId::new(group)))
            })
        })
    }

    /// Groups are also told apart by what `detail` gives for them. At most `most` cases are asked.
    pub fn cases(&self, dependencies: &Dependencies, most: usize, detail: impl Fn(Member) -> u64) -> Cases {
        if self.members().nth(FEW_GROUPS.min(most)).is_none() {
            return Cases { asked: self.members().map(|member| vec![member]).collect(), is_partial: false };
        }
        // A case has a number, and each further difference leads from that number to another.
        let mut numbers: FxHashMap<(u32, usize, u64), u32> = FxHashMap::default();
        let mut refine = |case: &mut u32, step: usize, value: u64| {
            let next = numbers.len() as u32 + 1;
            *case = *numbers.entry((*case, step, value)).or_insert(next);
        };
        let mut values: FxHashMap<Digest, u64> = FxHashMap::default();
        let mut number_of = |value: Digest| {
            let next = values.len() as u64;
            *values.entry(value).or_insert(next)
        };
        let mut cases: IndexMap<u32, Vec<Member>> = IndexMap::new();
        for &(shader, groups) in &self.groups {
            let view = self.inquiry.view(shader);
            let mut start = 0;
            refine(&mut start, 0, number_of(setting_of(view, dependencies)));
            let mut case_of = vec![start; view.groups.len()];
            for (step, branch) in (1..).zip(&dependencies.branches) {
                for group in view.takers(*branch).into_iter().flat_map(|takers| takers.intersection(groups)) {
                    refine(&mut case_of[group], step, 0);
                }
            }
            let space = &view.shader.space;
            for axis in dependencies.words.iter().filter_map(|word| space.axis_setting(word.as_str())) {
                let own = &space.axes()[axis];
                let numbers: Vec<u64> = own.values.iter().map(|it| number_of(Digest::of(&(&own.name, it)))).collect();
                for group in groups.ones() {
                    let value = space.value(view.representative(GroupId::new(group)), axis);
                    refine(&mut case_of[group], 0, numbers[value]);
                }
            }
            for group in groups.ones() {
                let member = (shader, GroupId::new(group));
                refine(&mut case_of[group], usize::MAX, detail(member));
                cases.entry(case_of[group]).or_default().push(member);
            }
        }
        self.choose(cases.into_values().collect(), dependencies, most)
    }

    /// If there are too many, those come first that are the first to take a branch or to leave it out.
    fn choose(&self, mut cases: Vec<Vec<Member>>, dependencies: &Dependencies, most: usize) -> Cases {
        let is_partial = cases.len() > most;
        if is_partial {
            let mut seen = FxHashSet::default();
            cases.sort_by_cached_key(|case| {
                let states = dependencies.branches.iter().map(|&branch| (branch, self.takes(case[0], branch)));
                states.filter(|&state| seen.insert(state)).count() == 0
            });
            cases.truncate(most);
        }
        Cases { asked: cases, is_partial }
    }

    /// Asks the permutation that stands for each case.
    pub fn ask<T: Send>(&self, cases: &Cases, question: impl Fn(Permutation, Member) -> T + Sync) -> Reply<Vec<T>> {
        Ok(self.inquiry.library.context.threads.analyze(&cases.asked, |analyzer, case| {
            let (view, member) = (self.inquiry.view(case[0].0), case[0]);
            let answer = question(view.permutation(analyzer, view.representative(member.1)), member);
            self.cut.get().inspect(|cut| analyzer.add_text(cut.text.len()));
            answer
        })?)
    }

    /// Which of the permutations that get here these are, such as "when FOG=1". Empty if they are all.
    /// `tested` are the macros that are likely to be the cause.
    pub fn condition(&self, members: &[Member], tested: &FxHashSet<Symbol>) -> String {
        let mut by_shader: BTreeMap<usize, Vec<GroupId>> = BTreeMap::new();
        for &(shader, group) in members {
            by_shader.entry(shader).or_default().push(group);
        }
        if members.len() == self.members().count() {
            return String::new();
        }
        let described = self.groups.iter().filter_map(|(shader, all)| Some((*shader, *all, by_shader.get(shader)?)));
        let parts: Vec<(String, String)> = described
            .take(MOST_SHADERS)
            .map(|(shader, all, own)| {
                let view = self.inquiry.view(shader);
                (view.title(), condition_among(view, own, all, tested))
            })
            .collect();
        let when = |condition: &str| if condition.is_empty() { String::new() } else { format!(" when {condition}") };
        if parts.len() == self.groups.len() && parts.iter().all(|(_, condition)| *condition == parts[0].1) {
            return when(&parts[0].1).trim_start().into();
        }
        let mut texts: Vec<String> = parts.iter().map(|(title, it)| format!("in {title}{}", when(it))).collect();
        let others = by_shader.len() - parts.len();
        texts.extend((others > 0).then(|| format!("and in {}", counted(others as u64, "more shader"))));
        texts.join("; ")
    }
}

/// What tells the `own` groups from the others among `all`. Empty if there are no others.
pub(super) fn condition_among(
    view: &ShaderView,
    own: &[GroupId],
    all: &FixedBitSet,
    tested: &FxHashSet<Symbol>,
) -> String {
    if own.len() == all.count_ones(..) {
        return String::new();
    }
    let mut sets = view.shader.sets.clone();
    let own = view.set_of(own.iter().copied(), &mut sets);
    let all = if all.is_full() { view.shader.allowed } else { view.set_of(all.ones().map(GroupId::new), &mut sets) };
    let mut around: Vec<usize> = tested.iter().filter_map(|it| view.shader.space.axis_setting(it.as_str())).collect();
    around.sort_unstable();
    around.dedup();
    let read = FxHashSet::from_iter(view.groups.columns.trace.distinct().flat_map(|trace| &trace.axes_read));
    describe(own, all, &Suspects { around, read: read.into_iter().map(|&axis| axis.into()).collect() }, &mut sets)
}

/// Two shaders can share a case only if they agree on this.
fn setting_of(view: &ShaderView, dependencies: &Dependencies) -> Digest {
    let options = Options { entry: String::new(), ..Options::clone(&view.job.options) };
    let defines = view.job.defines.iter().filter(|(name, _)| dependencies.words.contains(&Symbol::new(name)));
    Digest::of(&(options, view.job.dialect, Vec::from_iter(defines)))
}
