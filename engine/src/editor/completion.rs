//! What could be typed at a cursor.
//!
//! One permutation of each case gives the names that it sees there, and the structs and namespaces that it found them
//! in. The text adds what those declare in other branches, and the overview tells which permutations have each.

use fixedbitset::FixedBitSet;
use indexmap::{IndexMap, IndexSet};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Candidates, Named};
use kiln_queries::syntax::lex::Position;
use kiln_queries::syntax::preprocess::{Category, Declarator, WordRole};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reply;
use super::cases::{MOST_CASES, Member, Reach};
use super::dependencies::Dependencies;
use super::inquiry::{Inquiry, given_macros};
use super::meanings::as_written;
use super::overview::FileBranch;
use super::text::fits;
use crate::world::GroupId;

/// For how many distinct sets of permutations the condition is worked out. The others get their `#if`.
const MOST_CONDITIONS: usize = 6;

/// How many of the calls around a cursor are tried for a signature.
const MOST_CALLS: usize = 4;

/// A name that could be typed.
pub struct Completion {
    /// What to insert.
    pub name: String,
    /// What it is.
    pub category: Category,
    /// Its declaration in one line.
    pub label: String,
    /// Those of a function or a macro, each as the label has it.
    pub parameters: Vec<String>,
    /// The comment above its declaration. Only signatures have it.
    pub comment: String,
    /// Empty if every permutation that gets to the cursor has it. Otherwise such as "only when SNOW=1".
    pub restriction: String,
}

/// The overloads of a call.
pub struct Signatures {
    /// There is at least one.
    pub overloads: Vec<Completion>,
    /// The index of the argument at the cursor.
    pub argument: u32,
}

pub(super) fn names(inquiry: &Inquiry, offset: u32) -> Reply<Vec<Completion>> {
    let outline = &inquiry.outline;
    let start = outline.word_at(offset).map_or(offset, |word| word.at.offset);
    let before = &outline.source.text[..start as usize];
    // A `.` in a number, and a single `:`, start no name of the shader's.
    let follows_number = outline.is_in_number(offset) || (before.ends_with('.') && outline.is_in_number(start - 1));
    if outline.is_in_comment_or_string(offset) || follows_number || (before.ends_with(':') && !before.ends_with("::")) {
        return Ok(Vec::new());
    }
    let typed = &outline.source.text[start as usize..offset as usize];
    let mut found =
        Collector::at(inquiry, start, &|name| fits(name.as_str(), typed))?.finish(|named| named.name.to_string());
    found.sort_by(|(a, _), (b, _)| (a.category, &a.name).cmp(&(b.category, &b.name)));
    Ok(found.into_iter().map(|(completion, _)| completion).collect())
}

pub(super) fn signatures(inquiry: &Inquiry, offset: u32) -> Reply<Option<Signatures>> {
    for call in inquiry.outline.open_calls(offset).into_iter().take(MOST_CALLS) {
        let is_callee = |name| name == call.callee.symbol;
        let found = Collector::at(inquiry, call.callee.at.offset, &is_callee)?.finish(|named| named.label.clone());
        let with_comment = |(overload, at): (Completion, Option<Position>)| {
            let declared = at.and_then(|at| inquiry.declarator_at(at));
            Completion { comment: declared.map(|(file, it)| file.comment_on(it)).unwrap_or_default(), ..overload }
        };
        let is_callable = |it: &Completion| match it.category {
            Category::Macro => !it.parameters.is_empty(),
            category => matches!(category, Category::Function | Category::Method | Category::Intrinsic),
        };
        // A constructor has no signature, so the call around it is shown.
        let overloads: Vec<Completion> = found.into_iter().map(with_comment).filter(is_callable).collect();
        if !overloads.is_empty() {
            return Ok(Some(Signatures { overloads, argument: call.argument }));
        }
    }
    Ok(None)
}

/// Which permutations have a name: those of a case, or with None of any, that take a branch, or with None all.
type Holders = (Option<usize>, Option<FileBranch>);

struct Collector<'a> {
    reach: Reach<'a>,
    offset: u32,
    is_wanted: &'a (dyn Fn(Symbol) -> bool + Sync),
    cases: Vec<Vec<Member>>,
    tested: FxHashSet<Symbol>,
    found: Vec<(Named<Position>, Holders)>,
}

impl<'a> Collector<'a> {
    /// For a name that starts at this byte.
    fn at(inquiry: &'a Inquiry<'a>, offset: u32, is_wanted: &'a (dyn Fn(Symbol) -> bool + Sync)) -> Reply<Self> {
        let (outline, reach) = (&inquiry.outline, Reach::new(inquiry, offset));
        let operand = outline.operand_start(offset)..offset;
        let dependencies = Dependencies::of(inquiry, operand.clone(), false);
        let is_in_directive = outline.directive_at(offset).is_some();
        let is_bare = operand.is_empty() || is_in_directive;
        // Which names need no qualifier differs only by branches, so one permutation is enough.
        let cases = reach.cases(&dependencies, if is_bare { 1 } else { MOST_CASES }, |_| 0);
        let answers = reach.ask(&cases, |permutation, _| permutation.candidates(reach.cut(), is_wanted))?;
        let tested = dependencies.tested_words();
        let mut collector = Self { reach, offset, is_wanted, cases: cases.asked, tested, found: Vec::new() };
        let is_in_macro = outline
            .directive_at(offset)
            .is_some_and(|it| outline.words_in(it).any(|it| it.role == WordRole::MacroName));
        if !is_in_directive || is_in_macro {
            for (case, answer) in answers.into_iter().enumerate() {
                collector.add_case(case, answer, is_bare, is_bare || cases.is_partial);
            }
        }
        if is_bare {
            collector.add_macros();
        }
        if is_bare && (!is_in_directive || is_in_macro) {
            collector.found.extend(Named::builtins(is_wanted).into_iter().map(|named| (named, (None, None))));
        }
        Ok(collector)
    }

    /// `stands_for_all` says that the cases which were asked do not hold every group.
    fn add_case(&mut self, case: usize, answer: Option<Candidates<Position>>, is_bare: bool, stands_for_all: bool) {
        let (inquiry, member) = (self.reach.inquiry, self.cases[case][0]);
        let case = Some(case).filter(|_| !stands_for_all);
        // Without an answer the text before the cursor is too broken to follow, and the text alone must do.
        let has_answer = answer.is_some();
        let Candidates { names, owners, namespaces } = answer.unwrap_or_else(|| Candidates {
            names: Vec::new(),
            owners: Vec::new(),
            namespaces: Vec::from_iter(is_bare.then(String::new)),
        });
        for named in names {
            let declared = named.at.and_then(|at| inquiry.declarator_at(at)).map(|(_, it)| (it.at.file, it.branch));
            let branch = declared.or_else(|| inquiry.branch_at(named.at?));
            self.found.push((named, (case, branch)));
        }
        for outline in inquiry.outlines.values() {
            let all = outline.declarators();
            let is_owned = |it: &Declarator| all.parent_of(it).is_some_and(|owner| owners.contains(&owner.at));
            if namespaces.is_empty() && owners.iter().all(|owner| owner.file != outline.source.path) {
                continue;
            }
            for declarator in all.all.iter().filter(|declarator| (self.is_wanted)(declarator.name)) {
                let branch = (declarator.at.file, declarator.branch);
                let is_elsewhere = !has_answer || !self.reach.takes(member, branch);
                let is_earlier = declarator.at.file != inquiry.file || declarator.at.offset < self.offset;
                let is_in_view = || match declarator.category {
                    Category::Macro | Category::MacroArgument => false,
                    category if category.is_local() => is_bare && inquiry.is_in_scope(declarator, self.offset),
                    category if category.is_member() || is_owned(declarator) => is_owned(declarator),
                    _ => is_earlier && namespaces.contains(&all.container_of(declarator)),
                };
                if is_elsewhere && is_in_view() {
                    self.found.push((as_written(outline, declarator), (case, Some(branch))));
                }
            }
        }
    }

    fn add_macros(&mut self) {
        let inquiry = self.reach.inquiry;
        for outline in inquiry.outlines.values() {
            let is_wanted = |it: &&Declarator| it.category == Category::Macro && (self.is_wanted)(it.name);
            for declarator in outline.declarators().all.iter().filter(is_wanted) {
                self.found
                    .push((as_written(outline, declarator), (None, Some((declarator.at.file, declarator.branch)))));
            }
        }
        let given = inquiry.shaders.iter().flat_map(|(_, view)| given_macros(view)).map(Symbol::new);
        for name in FxHashSet::from_iter(given.filter(|&name| (self.is_wanted)(name))) {
            self.found.push((Named::new(name, Category::Macro, format!("{name}, from the manifest")), (None, None)));
        }
    }

    /// Merges the names that have the same key, and gives each with the place of its first declaration.
    fn finish(self, key: impl Fn(&Named<Position>) -> String) -> Vec<(Completion, Option<Position>)> {
        let mut merged: IndexMap<String, (&Named<Position>, IndexSet<Holders>)> = IndexMap::new();
        for (named, holders) in &self.found {
            let (nearest, all) = merged.entry(key(named)).or_insert((named, IndexSet::new()));
            *nearest = if named.category < nearest.category { named } else { nearest };
            all.insert(*holders);
        }
        let (mut restrictions, mut described) = (FxHashMap::default(), 0);
        let mut completions = Vec::new();
        for (named, holders) in merged.into_values() {
            let restriction = restrictions
                .entry(Vec::from_iter(holders))
                .or_insert_with_key(|it| self.restriction(it, &mut described));
            let Some(restriction) = restriction.clone() else { continue };
            let Named { name, category, label, parameters, at, .. } = named.clone();
            let comment = String::new();
            completions
                .push((Completion { name: name.to_string(), category, label, parameters, comment, restriction }, at));
        }
        completions
    }

    /// None if no permutation that gets to the cursor has the name. `described` counts the conditions so far.
    fn restriction(&self, holders: &[Holders], described: &mut usize) -> Option<String> {
        let (reach, inquiry) = (&self.reach, self.reach.inquiry);
        if reach.untaken > 0 {
            return Some(String::new());
        }
        let having: Vec<FixedBitSet> =
            reach.groups.iter().map(|&(shader, all)| self.having(holders, shader, all)).collect();
        if having.iter().all(FixedBitSet::is_clear) {
            return None;
        }
        if having.iter().zip(&reach.groups).all(|(own, (_, all))| all.is_subset(own)) {
            return Some(String::new());
        }
        let branches: IndexSet<FileBranch> = holders.iter().filter_map(|(_, branch)| *branch).collect();
        *described += 1;
        if *described > MOST_CONDITIONS {
            let directive = branches.first().and_then(|&(file, key)| {
                let outline = inquiry.outlines.get(&file)?;
                let branch = outline.branches().iter().find(|branch| branch.key == key && !branch.is_include_guard)?;
                Some(format!(": {}", outline.spelling(branch.directive.clone())))
            });
            return Some(format!("only in some permutations{}", directive.unwrap_or_default()));
        }
        let shaders = reach.groups.iter().zip(&having);
        let members: Vec<Member> =
            shaders.flat_map(|((shader, _), own)| own.ones().map(|group| (*shader, GroupId::new(group)))).collect();
        let mut tested = self.tested.clone();
        for (&file, outline) in &inquiry.outlines {
            tested.extend(outline.tested_words(|key| branches.contains(&(file, key))));
        }
        Some(format!("only {}", reach.condition(&members, &tested)))
    }

    /// Those among `all` the groups of a shader that are holders.
    fn having(&self, holders: &[Holders], shader: usize, all: &FixedBitSet) -> FixedBitSet {
        let mut having = FixedBitSet::with_capacity(all.len());
        for (case, branch) in holders {
            let mut own = match case {
                Some(case) => self.cases[*case].iter().filter(|it| it.0 == shader).map(|it| it.1.index()).collect(),
                None => all.clone(),
            };
            match branch.map(|branch| self.reach.inquiry.view(shader).takers(branch)) {
                Some(Some(takers)) => own.intersect_with(takers),
                Some(None) => own.clear(),
                None => {}
            }
            having.union_with(&own);
        }
        having
    }
}
