//! Turns a missing name into a finding, by looking for its declaration in the branches that were not taken.

use std::sync::Arc;

use super::Permutation;
use crate::analysis::model::{Miss, MissKind};
use crate::base::diagnostic::{Finding, Location, closest, is_slip_for};
use crate::base::options::Version;
use crate::base::symbol::Symbol;
use crate::syntax::builtins::{common_builtin_names, is_builtin};
use crate::syntax::lex::Position;
use crate::syntax::preprocess::{Branch, BranchKey, Category, Declarator, Declarators, Outline};

/// How many declarations of one name are looked at. A common local may have hundreds.
const MOST_CANDIDATES: usize = 64;

/// The last shader model whose built-in names are all known.
const NEWEST_MODEL: Version = Version(6, 9);

/// A name of up to this many letters may start any other by chance.
const SHORT_NAME: usize = 5;

/// A declaration that this permutation leaves out.
struct LeftOut<'db> {
    at: Position,
    /// The branch that leaves it out. None if its file is not included, and no `#include` of it was found.
    branch: Option<&'db Branch>,
}

impl<'db> Permutation<'db> {
    /// `files` are those to search: all that any permutation of the shader reads.
    pub fn explain(self, miss: &Miss<Location>, files: &[Symbol]) -> Finding<Location> {
        let left_out = self.left_out(miss, files);
        // A declaration for older compilers may stand in for a name that newer ones have built in.
        let depends_on_compiler =
            |found: &LeftOut| found.branch.as_ref().is_some_and(|branch| branch.depends_on_compiler);
        let near = miss.near.map(Symbol::as_str).or_else(|| self.near_global(miss));
        let is_mistake = match &left_out {
            Some(found) => !depends_on_compiler(found),
            None => !self.expects_new_name(miss.name.as_str()) || self.is_misspelling(miss, near),
        };
        let finding = miss.finding(is_mistake).at(miss.at.clone());
        match left_out {
            Some(LeftOut { at, branch: Some(branch) }) => finding
                .label(self.location_of(at), "it is declared here")
                .label(self.location_of(branch.at), "but only under this condition")
                .help("use it under the same condition, or declare it in every permutation"),
            Some(LeftOut { at, branch: None }) => {
                finding.label(self.location_of(at), "it is declared here, in a file that is not included")
            }
            None => match near {
                Some(near) => finding.help(format!("did you mean `{near}`?")),
                None if miss.kind == MissKind::TooEarly => finding.help("move its declaration up"),
                None => finding,
            },
        }
    }

    /// For the shader models and the language versions that Kiln knows, compilers add only names like `WaveMatch`.
    fn expects_new_name(self, name: &str) -> bool {
        let options = self.options();
        let is_capitalized = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        is_capitalized || options.profile.model() > NEWEST_MODEL || options.language > Some(2021)
    }

    /// Whether a name is too like a known one to be that of a new built-in. `near` is the closest.
    fn is_misspelling(self, miss: &Miss<Location>, near: Option<&str>) -> bool {
        let name = miss.name.as_str();
        let is_builtin_method = matches!(miss.kind, MissKind::BuiltinMethod(_));
        // New built-ins often extend the names of old ones, but not those of the shader.
        let is_own = |near: &str| !is_builtin_method && !is_builtin(Symbol::new(near));
        let extends =
            |own: &str| own.len() > SHORT_NAME && (name.starts_with(own) || own.starts_with(name)) && own != name;
        near.is_some_and(|near| is_own(near) || is_slip_for(name, near))
            || (!is_builtin_method && self.declared_names().filter(|own| extends(own)).any(is_own))
    }

    fn declared_names(self) -> impl Iterator<Item = &'static str> {
        self.unit()
            .declarations()
            .flat_map(move |id| &self.pool().declaration(id).names.defines)
            .map(|name| name.as_str())
    }

    /// The likeliest one: in the file of the use and nearest before it, or else the first.
    fn left_out(self, miss: &Miss<Location>, files: &[Symbol]) -> Option<LeftOut<'db>> {
        let fits = |declarator: &Declarator, all: &Declarators| match miss.kind {
            MissKind::Member(owner) => {
                declarator.category.is_member() && all.parent_of(declarator).is_some_and(|it| it.name == owner)
            }
            MissKind::BuiltinMethod(_) => false,
            _ => declarator.category != Category::MacroArgument,
        };
        let outlines: Vec<&Arc<Outline>> = files.iter().filter_map(|&path| self.outline(path)).collect();
        let mut candidates = Vec::new();
        for outline in &outlines {
            let all = outline.declarators();
            let fitting = all.named(miss.name).filter(|declarator| fits(declarator, all));
            candidates.extend(fitting.map(|declarator| (*outline, declarator.at)));
        }
        candidates.sort_by_cached_key(|(_, at)| {
            let Location { file, line, .. } = self.location_of(*at);
            if file == miss.at.file { miss.at.line.checked_sub(line).unwrap_or(u32::MAX) } else { u32::MAX - 1 }
        });
        candidates.into_iter().take(MOST_CANDIDATES).find_map(|(outline, at)| {
            if self.has_read(outline) {
                return self.branch_not_taken(outline, at).map(|branch| LeftOut { at, branch: Some(branch) });
            }
            let base_name = at.file.as_str().rsplit('/').next().unwrap_or_default();
            let branch = outlines.iter().filter(|includer| self.has_read(includer)).find_map(|includer| {
                includer.includes_of(base_name).find_map(|include| self.branch_not_taken(includer, include))
            });
            Some(LeftOut { at, branch })
        })
    }

    /// Whether this line is in a file that the permutation reads, and in no branch that it leaves out.
    pub fn reads(self, place: &Location) -> bool {
        let outline = self.outline(Symbol::new(&place.file)).filter(|outline| self.has_read(outline));
        outline.is_some_and(|outline| {
            let branch = outline.branch_of_line(place.line);
            branch == BranchKey::TOP_LEVEL || self.unit().reads.branches.contains(&branch)
        })
    }

    fn has_read(self, outline: &Outline) -> bool {
        let mut read = self.unit().probes.iter().filter_map(|(path, _)| self.outline(*path));
        read.any(|other| other.source.path == outline.source.path)
    }

    /// The outermost branch around a place from which this permutation has no token. One that tests the compiler comes
    /// last, since it may have been taken and held nothing else.
    fn branch_not_taken(self, outline: &'db Outline, at: Position) -> Option<&'db Branch> {
        let is_taken = |branch: &Branch| {
            let mut positions = self.unit().occurrences().flat_map(|occurrence| occurrence.positions.iter());
            positions.any(|live| live.file == at.file && branch.bytes.contains(&live.offset))
        };
        outline
            .branches_around(at.offset)
            .filter(|branch| !branch.is_include_guard && !is_taken(branch))
            .min_by_key(|branch| branch.depends_on_compiler)
    }

    fn near_global(self, miss: &Miss<Location>) -> Option<&'static str> {
        if !matches!(miss.kind, MissKind::Own | MissKind::MaybeBuiltin | MissKind::Qualified(_)) {
            return None;
        }
        // There are so many built-in names that a loose match would often be chance.
        let builtins = common_builtin_names().filter(|builtin| is_slip_for(miss.name.as_str(), builtin));
        let known = self.declared_names().chain(builtins);
        closest(miss.name.as_str(), known.filter(|name| *name != miss.name.as_str()))
    }
}
