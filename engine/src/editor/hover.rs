//! What to show for the word or the conditional under the pointer.

use indexmap::IndexMap;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Home, Named, Permutation};
use kiln_queries::syntax::lex::Position;
use kiln_queries::syntax::preprocess::{Category, Dialect, WordRole};
use rustc_hash::FxHashSet;

use super::cases::{Cases, MOST_CASES, Member};
use super::inquiry::Inquiry;
use super::meanings::{Meaning, Subject, as_written};
use super::{Refusal, Reply, Span, branches, includes};
use crate::base::text::{MOST_CHOICES, counted};
use crate::project::UNDEFINED;

/// How many values of one fact get a line each.
const MOST_FACTS: usize = 8;

/// What is said of a word or a directive.
pub struct Hover {
    /// The word or the directive.
    pub span: Span,
    /// One for each declaration that it may mean.
    pub sections: Vec<Section>,
}

/// Each part may be empty.
#[derive(Default)]
pub struct Section {
    /// A declaration or a directive.
    pub code: String,
    /// The comment above it in the source.
    pub comment: String,
    /// One line of plain text each, with its condition if it does not always hold.
    pub facts: Vec<String>,
}

/// A declaration as one case sees it.
#[derive(PartialEq, Eq, Hash)]
struct Heading {
    code: String,
    comment: String,
    container: String,
}

pub(super) fn at(inquiry: &Inquiry, offset: u32) -> Reply<Option<Hover>> {
    let (library, outline) = (&inquiry.library, &inquiry.outline);
    let subject = Subject::at(inquiry, offset);
    let mut sections = subject.as_ref().map_or(Ok(Vec::new()), sections_of)?;
    sections.extend(subject.as_ref().and_then(|subject| axis_section(subject.word.symbol, inquiry)));
    let mut bytes = subject.filter(|_| !sections.is_empty()).map(|subject| subject.word.bytes());
    if let Some(directive) = outline.directive_at(offset) {
        let branch = outline.branches().iter().find(|branch| branch.directive == directive);
        let files = includes::at(inquiry, offset).into_iter().flatten();
        let facts =
            branch.map_or_else(|| files.map(|file| file.to_string()).collect(), |it| branches::shares(inquiry, it));
        sections.extend((!facts.is_empty()).then(|| Section {
            code: outline.spelling(directive.clone()),
            facts,
            ..Section::default()
        }));
        bytes.get_or_insert(directive);
    }
    Ok(bytes.filter(|_| !sections.is_empty()).map(|bytes| Hover { span: library.span(outline, bytes), sections }))
}

type Answers = Vec<Vec<(Meaning, Vec<String>)>>;

fn sections_of(subject: &Subject) -> Reply<Vec<Section>> {
    let (reach, inquiry) = (&subject.reach, subject.reach.inquiry);
    let mut dependencies = subject.dependencies(false);
    let has_open_axis = reach.has_open_axis(&dependencies);
    // The edit may have made the code read that axis.
    if has_open_axis && !inquiry.library.is_checked {
        return Err(Refusal::NotYet);
    }
    let ask = |cases: &Cases| -> Reply<Answers> {
        reach.ask(cases, |permutation, member| {
            let with_facts = |mut meaning| {
                if let (Meaning::Macro(value), true) = (&mut meaning, has_open_axis) {
                    value.expansion = None;
                }
                let facts = facts_of(&meaning, permutation, member, inquiry);
                (meaning, facts)
            };
            subject.meanings_in(permutation).into_iter().map(with_facts).collect()
        })
    };
    let mut cases = reach.cases(&dependencies, MOST_CASES, |_| 0);
    let mut answers = ask(&cases)?;
    // An offset or a register depends on more than the name's meaning does.
    let is_placed =
        |(meaning, facts): &(Meaning, Vec<String>)| matches!(meaning, Meaning::Named(_)) && !facts.is_empty();
    if answers.iter().flatten().any(is_placed) {
        let is_resource = |(it, _): &(Meaning, _)| matches!(it, Meaning::Named(Named { home: Home::Resource(_), .. }));
        let resource = answers.iter().flatten().any(is_resource).then_some(subject.word.symbol);
        // An implicit register depends on all the code, and only a check of that tells the groups apart.
        if answers.iter().flatten().any(|(it, _)| is_implicit(it)) && !inquiry.library.is_checked {
            return Err(Refusal::NotYet);
        }
        dependencies = subject.dependencies(true);
        let finer =
            reach.cases(&dependencies, MOST_CASES, |it| resource.map_or(0, |name| binding_of(name, it, inquiry)));
        if finer.asked != cases.asked {
            answers = ask(&finer)?;
        }
        cases = finer;
    }
    if answers.iter().all(Vec::is_empty) {
        let written = subject.written_meanings().into_iter().flat_map(|it| headings(&Meaning::Named(it), subject));
        return Ok(written.map(|heading| heading.into_section(None, Vec::new())).collect());
    }
    Ok(merge(subject, &cases, &answers, &dependencies.tested_words()))
}

fn is_implicit(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Named(Named { home: Home::Resource(None), .. }))
}

/// For a word that is an axis, its values in the first shader that has it.
fn axis_section(name: Symbol, inquiry: &Inquiry) -> Option<Section> {
    let spaces = inquiry.shaders.iter().map(|(_, view)| (view, &view.shader.space));
    let (view, axis) =
        spaces.filter_map(|(view, it)| Some((view, &it.axes()[it.axis_setting(name.as_str())?]))).next()?;
    let values = axis.values.iter().take(MOST_CHOICES).map(|value| value.as_deref().unwrap_or(UNDEFINED));
    let more = if axis.values.len() > MOST_CHOICES { ", ..." } else { "" };
    let fact =
        format!("In {}, the axis {} is one of: {}{more}", view.title(), axis.name, Vec::from_iter(values).join(", "));
    Some(Section { facts: vec![fact], ..Section::default() })
}

/// Tells apart the groups in which a resource may be bound elsewhere.
fn binding_of(resource: Symbol, (shader, group): Member, inquiry: &Inquiry) -> u64 {
    let view = inquiry.view(shader);
    let columns = &view.groups.columns;
    if view.job.options.vulkan.is_some() {
        return columns.slice[group].map_or(0, |slice| slice.digest.short());
    }
    let own = columns.linkage.registers[group].iter().find(|used| used.name == resource && used.is_implicit);
    own.map_or(0, |used| u64::from(used.number) + 1)
}

fn facts_of(meaning: &Meaning, permutation: Permutation, (shader, _): Member, inquiry: &Inquiry) -> Vec<String> {
    let named = match meaning {
        Meaning::Named(named) => named,
        Meaning::Macro(value) => {
            let written = value.definitions.iter().filter_map(|&at| inquiry.declarator_at(at));
            let is_news = |expansion: &&String| {
                written
                    .clone()
                    .any(|(outline, it)| !as_written(outline, it).label.ends_with(&format!("{} {expansion}", it.name)))
            };
            return Vec::from_iter(
                value.expansion.iter().filter(|it| !it.is_empty()).filter(is_news).map(|it| format!("expands to {it}")),
            );
        }
    };
    let job = &inquiry.view(shader).job;
    // Other compilers place members and resources by rules of their own.
    if job.dialect == Dialect::Foreign || matches!(named.home, Home::Nowhere | Home::Exports) {
        return Vec::new();
    }
    let binding = match &named.home {
        Home::Resource(Some(register)) if job.options.vulkan.is_none() => Some(format!("register({register})")),
        // FXC numbers the others as it likes, and a lone file has no entry point.
        Home::Resource(_) if job.dialect == Dialect::Dxc && !inquiry.view(shader).is_lone => {
            named.at.and_then(|at| permutation.binding(at))
        }
        _ => None,
    };
    binding.into_iter().chain(permutation.offsets(named)).collect()
}

fn headings(meaning: &Meaning, subject: &Subject) -> Vec<Heading> {
    let inquiry = subject.reach.inquiry;
    let heading = |named: &Named<Position>| {
        let declared =
            named.at.and_then(|at| inquiry.declarator_at(at)).filter(|(_, it)| it.category != Category::Parameter);
        let comment = declared.map(|(outline, declarator)| outline.comment_on(declarator)).unwrap_or_default();
        let container = if named.category.is_local() { String::new() } else { named.container.clone() };
        Heading { code: named.label.clone(), comment, container }
    };
    match meaning {
        Meaning::Named(named) if named.category == Category::Keyword => Vec::new(),
        Meaning::Named(named) => vec![heading(named)],
        Meaning::Macro(value) if value.definitions.is_empty() => {
            let code = format!("#define {} {}", subject.word.symbol, value.expansion.as_deref().unwrap_or_default());
            let container = if value.is_predefined { "the compiler" } else { "the manifest" };
            vec![Heading { code: code.trim_end().into(), comment: String::new(), container: container.into() }]
        }
        Meaning::Macro(value) => {
            let written = value.definitions.iter().filter_map(|&at| inquiry.declarator_at(at));
            written.map(|(outline, declarator)| heading(&as_written(outline, declarator))).collect()
        }
    }
}

/// The groups that see a heading, and those that have each of its facts.
#[derive(Default)]
struct Holders<'a> {
    members: Vec<Member>,
    facts: IndexMap<&'a str, Vec<Member>>,
}

fn merge(subject: &Subject, cases: &Cases, answers: &Answers, tested: &FxHashSet<Symbol>) -> Vec<Section> {
    let mut by_heading: IndexMap<Heading, Holders> = IndexMap::new();
    let mut without: Vec<Member> = Vec::new();
    for (members, answer) in cases.asked.iter().zip(answers) {
        without.extend(members.iter().filter(|_| answer.is_empty()));
        let own = answer.iter().flat_map(|(it, facts)| headings(it, subject).into_iter().map(move |it| (it, facts)));
        for (heading, facts) in IndexMap::<_, _>::from_iter(own) {
            let holders = by_heading.entry(heading).or_default();
            holders.members.extend(members);
            facts.iter().for_each(|fact| holders.facts.entry(fact).or_default().extend(members));
        }
    }
    // A condition that was found among some of the cases need not hold for the others.
    let condition = |members: &[Member]| match cases.is_partial || subject.reach.untaken > 0 {
        true => String::new(),
        false => subject.reach.condition(members, tested),
    };
    let section = |(heading, holders): (Heading, Holders)| {
        let with_condition = |(fact, members): (&&str, &Vec<Member>)| match members.len() == holders.members.len() {
            true => fact.to_string(),
            false => format!("{fact} {}", condition(members)).trim_end().into(),
        };
        let mut facts: Vec<String> = holders.facts.iter().take(MOST_FACTS).map(with_condition).collect();
        let others = (holders.facts.len() - facts.len()) as u64;
        facts.extend((others > 0).then(|| format!("and {}", counted(others, "other value"))));
        heading.into_section(Some(condition(&holders.members)), facts)
    };
    let mut sections: Vec<Section> = by_heading.into_iter().map(section).collect();
    if !without.is_empty() && !sections.is_empty() {
        sections.push(undefined(subject, condition(&without)));
    }
    if cases.is_partial && !sections.is_empty() {
        let fact = format!("This depends on so many branches that only {MOST_CASES} permutations were asked.");
        sections.push(Section { facts: vec![fact], ..Section::default() });
    }
    sections
}

fn undefined(subject: &Subject, condition: String) -> Section {
    let state = if subject.word.role == WordRole::Code { "unknown" } else { "undefined" };
    Section {
        facts: vec![format!("{} is {state} {condition}", subject.word.symbol).trim_end().into()],
        ..Section::default()
    }
}

impl Heading {
    fn into_section(self, condition: Option<String>, facts: Vec<String>) -> Section {
        let container = (!self.container.is_empty()).then(|| format!("from {}", self.container));
        let first = container.into_iter().chain(condition.filter(|condition| !condition.is_empty()));
        Section { code: self.code, comment: self.comment, facts: first.chain(facts).collect() }
    }
}
