//! Words that a shader never defines, and that look like slips for an axis or for a named value.
//!
//! An undefined word counts as 0 in a condition, and most are left undefined on purpose. So one is suspect only if it
//! is spelled nearly as a macro, or stands among the named values of an axis.

use kiln_queries::base::diagnostic::{Finding, Lint, Location, closest, is_slip_for};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::lex::Token;
use kiln_queries::syntax::preprocess::{Axis, BranchKey, Job, Operand, OperandUse, Outline};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::AnalyzedShader;
use super::footprints::Footprints;
use crate::base::threads::Analyzer;

/// A suspect word. It is no mistake if another shader of the project sets it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Slip {
    pub word: Symbol,
    pub finding: Finding<Location>,
    /// The index of the axis and of its value, if the word is such a value.
    pub axis_value: Option<(usize, usize)>,
}

/// Each such word once, where it is first tested. `footprints` is called only if there is a suspect value.
pub(super) fn find(
    analyzed: &AnalyzedShader,
    analyzer: &Analyzer,
    footprints: impl FnOnce() -> Option<Footprints>,
) -> Vec<Slip> {
    let job = &analyzed.job;
    // Under `-Wundef`, each undefined word has its warning already.
    if analyzed.is_opaque() || !analyzed.has_read_everything() || job.options.warnings.shows_undefined_macros() {
        return Vec::new();
    }
    let paths = super::names::files_of(analyzed).into_iter();
    let outlines: Vec<&Outline> = paths.filter_map(|path| analyzer.database.outline(path)).map(|it| &**it).collect();
    let words = Words::new(job, &outlines);
    let slip = |suspect: Suspect| {
        let finding = suspect.finding.at(analyzer.database.location_of(suspect.place.word.at));
        Slip { word: suspect.word, finding, axis_value: suspect.axis_value }
    };
    let mut values = words.misspelled_values();
    if !values.is_empty() {
        let footprints = footprints().unwrap_or_default();
        values
            .retain(|Suspect { place, .. }| place.branch == BranchKey::TOP_LEVEL || footprints.is_taken(place.branch));
    }
    let mut seen = FxHashSet::default();
    words.misspelled_axes().chain(values).filter(|suspect| seen.insert(suspect.word)).map(slip).collect()
}

struct Suspect {
    word: Symbol,
    /// Where the word is used or, for a value that the manifest gives, where its macro is tested.
    place: Operand,
    finding: Finding<Location>,
    axis_value: Option<(usize, usize)>,
}

/// What a shader's files and its manifest entry do with words.
struct Words<'a> {
    job: &'a Job,
    outlines: &'a [&'a Outline],
    operands: Vec<Operand>,
    /// By any branch, or by the manifest.
    defined: FxHashSet<Symbol>,
    /// For each macro, the defined words that are its values or that it is compared with.
    named_values: FxHashMap<Symbol, Vec<&'static str>>,
}

impl<'a> Words<'a> {
    fn new(job: &'a Job, outlines: &'a [&'a Outline]) -> Self {
        let given = job.axes.iter().flat_map(Axis::macros).chain(job.defines.iter().map(|(name, _)| name.as_str()));
        let mut defined: FxHashSet<Symbol> = given.map(Symbol::new).collect();
        defined.extend(outlines.iter().flat_map(|outline| outline.macro_names()));
        let operands: Vec<Operand> = outlines.iter().flat_map(|outline| outline.operands()).collect();
        let in_source = operands.iter().filter_map(|operand| Some((owner(operand)?, operand.word.symbol)));
        let in_manifest = manifest_values(job).map(|(owner, word, _)| (owner, word));
        let mut named_values: FxHashMap<Symbol, Vec<&str>> = FxHashMap::default();
        let pairs: FxHashSet<_> = in_source.chain(in_manifest).filter(|(_, word)| defined.contains(word)).collect();
        for (owner, word) in pairs {
            named_values.entry(owner).or_default().push(word.as_str());
        }
        Self { job, outlines, operands, defined, named_values }
    }

    fn is_axis(&self, name: Symbol) -> bool {
        self.job.axes.iter().flat_map(Axis::macros).any(|own| own == name.as_str())
    }

    fn misspelled_axes(&self) -> impl Iterator<Item = Suspect> {
        let mut seen = FxHashSet::default();
        let is_tested = |operand: &&Operand| matches!(operand.usage, OperandUse::Presence | OperandUse::Value(_));
        self.operands.iter().filter(is_tested).filter_map(move |&place| {
            let word = Some(place.word.symbol).filter(|word| !self.defined.contains(word) && seen.insert(*word))?;
            let axis = self.job.axes.iter().flat_map(Axis::macros).find(|name| is_slip_for(word.as_str(), name))?;
            let finding = Finding::new(Lint::MisspelledAxis, format!("`{word}` is never defined"))
                .help(format!("did you mean the axis `{axis}`?"));
            Some(Suspect { word, place, finding, axis_value: None })
        })
    }

    fn misspelled_values(&self) -> Vec<Suspect> {
        let mut optional = FxHashSet::default();
        // The first condition that takes each macro's value.
        let mut tests: FxHashMap<Symbol, Operand> = FxHashMap::default();
        for operand in &self.operands {
            match operand.usage {
                OperandUse::Presence => drop(optional.insert(operand.word.symbol)),
                OperandUse::Value(_) => drop(tests.entry(operand.word.symbol).or_insert(*operand)),
                _ => {}
            }
        }
        let is_unknown = |word: Symbol| {
            !self.defined.contains(&word) && !optional.contains(&word) && !word.as_str().starts_with("__")
        };
        let mut suspects = Vec::new();
        for (owner, word, axis_value) in manifest_values(self.job).filter(|(_, word, _)| is_unknown(*word)) {
            let Some((&place, help)) = tests.get(&owner).zip(self.advice(word, Some(owner))) else { continue };
            let message = format!("`{word}`, which the manifest gives `{owner}`, is never defined, and counts as 0");
            suspects.push(Suspect {
                word,
                place,
                finding: Finding::new(Lint::MisspelledValue, message).help(help),
                axis_value,
            });
        }
        let mut advice = FxHashMap::default();
        for &place in self.operands.iter().filter(|operand| is_unknown(operand.word.symbol)) {
            let Token { symbol: word, .. } = place.word;
            if matches!(place.usage, OperandUse::BodyOf(owner) if !tests.contains_key(&owner)) {
                continue;
            }
            let owner = owner(&place);
            let Some(help) = advice.entry((word, owner)).or_insert_with(|| self.advice(word, owner)) else { continue };
            let finding = Finding::new(Lint::MisspelledValue, format!("`{word}` is never defined, and counts as 0"));
            suspects.push(Suspect { word, place, finding: finding.help(&*help), axis_value: None });
        }
        // A word that the code has is a type, a constant or the like, and the macro is there for the code's sake.
        suspects.retain(|suspect| {
            matches!(suspect.place.usage, OperandUse::Value(_) if suspect.place.word.symbol == suspect.word)
                || !self.outlines.iter().any(|outline| outline.has_in_code(suspect.word))
        });
        suspects
    }

    /// None if an undefined word looks like no mistake. `owner` is as [`owner`] gives it.
    fn advice(&self, word: Symbol, owner: Option<Symbol>) -> Option<String> {
        let is_slip = |name: &&str| is_slip_for(word.as_str(), name);
        let meant = match owner {
            None => self.named_values.values().flatten().copied().filter(is_slip).min(),
            Some(owner) => {
                self.defined.iter().filter(|name| **name != owner).map(|name| name.as_str()).filter(is_slip).min()
            }
        };
        if let Some(meant) = meant {
            return Some(format!("did you mean `{meant}`?"));
        }
        // An axis that is compared with another axis has no named values for that reason alone.
        let owner = owner.filter(|owner| self.is_axis(*owner))?;
        let known = self.named_values.get(&owner)?.iter().copied().filter(|name| !self.is_axis(Symbol::new(name)));
        match closest(word.as_str(), known.clone()) {
            Some(meant) => Some(format!("did you mean `{meant}`?")),
            None => Some(format!("define it, as the other values of `{owner}` are, such as `{}`", known.min()?)),
        }
    }
}

/// The macro that a word is a value of, or is compared with.
fn owner(operand: &Operand) -> Option<Symbol> {
    match operand.usage {
        OperandUse::Presence => None,
        OperandUse::Value(other) => other,
        OperandUse::ComparedInMacro(other) | OperandUse::BodyOf(other) => Some(other),
    }
}

/// Each macro that the manifest gives one word as a value, with the word and, for an axis, the indices of both.
fn manifest_values(job: &Job) -> impl Iterator<Item = (Symbol, Symbol, Option<(usize, usize)>)> {
    let of_axes = job.axes.iter().enumerate().filter(|(_, axis)| !axis.is_one_of).flat_map(|(index, axis)| {
        let values = axis.values.iter().enumerate();
        values.filter_map(move |(value, text)| Some((&axis.name, text.as_ref()?, Some((index, value)))))
    });
    let is_word = |text: &str| {
        text.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !matches!(text, "true" | "false")
    };
    let all = of_axes.chain(job.defines.iter().map(|(name, text)| (name, text, None)));
    all.filter(move |(_, text, _)| is_word(text))
        .map(|(name, text, indices)| (Symbol::new(name), Symbol::new(text), indices))
}
