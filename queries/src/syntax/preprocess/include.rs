//! Finds and enters included files.

use std::sync::Arc;

use super::files::{Lookup, Probe, folder_of, join_path};
use super::flaws::Arrival;
use super::outline::Outline;
use super::{OpenFile, Preprocessor, Step};
use crate::base::diagnostic::{Finding, Lint, Location};
use crate::base::digest::Digest;
use crate::base::limits;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Position, Token, spell};

/// A path that a search tried, and what is there.
type Candidate<'a> = (Symbol, &'a Lookup<Arc<Outline>>);

pub(super) struct HeaderName {
    pub text: String,
    pub angled: bool,
}

/// What the searches for quoted names so far owe to the folders of the open files. An expansion that found nothing in
/// its includers' folders can serve includers in other folders.
#[derive(Default)]
pub(super) struct Searches {
    pub misses: Vec<MissingPath>,
    /// The names that no open file's folder had.
    pub passed_all: Vec<Symbol>,
    /// For each other search, the depth of the open file whose folder had the name. The main file's is 0.
    pub found_at: Vec<usize>,
}

/// A path in the folder of the open file at this depth, with no file there.
#[derive(Clone, Copy)]
pub(super) struct MissingPath {
    path: Symbol,
    pub depth: usize,
}

impl MissingPath {
    pub fn probe(self) -> Probe {
        (self.path, Digest::default())
    }
}

impl HeaderName {
    pub fn parse(tokens: &[Token]) -> Option<Self> {
        let (first, rest) = tokens.split_first()?;
        if let Some(name) = first.symbol.as_str().strip_prefix('<').and_then(|name| name.strip_suffix('>')) {
            return Some(Self { text: name.into(), angled: true });
        }
        if first.symbol == sym::LESS {
            let close = rest.iter().position(|token| token.symbol == sym::GREATER)?;
            return Some(Self { text: spell(&rest[..close]), angled: true });
        }
        Some(Self { text: first.symbol.unquoted()?.into(), angled: false })
    }

    /// DXC carries some headers inside itself, and falls back on them. Which ones depends on its version: so far those
    /// under `vk/` and `dx/`, and a few without an extension, such as `<type_traits>`.
    fn may_be_built_in(&self) -> bool {
        let name = self.text.replace('\\', "/");
        name.starts_with("vk/") || name.starts_with("dx/") || (self.angled && !name.contains('.'))
    }

    /// Whether the file was found only by ignoring the letter case of the name itself, and not of a folder before it.
    fn is_misspelled<T>(&self, lookup: &Lookup<T>) -> bool {
        matches!(lookup, Lookup::OtherCase(_, spelling) if !spelling.on_disk.ends_with(&join_path("", &self.text)))
    }
}

impl<'a> Preprocessor<'a> {
    pub(super) fn probe(&mut self, path: Symbol) -> &'a Lookup<Arc<Outline>> {
        let lookup = self.files.open(path);
        self.probes.push((path, lookup.state(|outline| outline.source.digest)));
        lookup
    }

    fn header_name(&mut self, tokens: &[Token], at: Position) -> Step<HeaderName> {
        let name = match HeaderName::parse(tokens) {
            None => HeaderName::parse(&self.expand_all(tokens)?),
            name => name,
        };
        name.ok_or_else(|| self.error(at, "expected \"FILE\" or <FILE>"))
    }

    /// DXC's order: for quotes, the folder of each open file from the innermost out; then each `-I`.
    fn search_folders(&self, angled: bool) -> Vec<&'a str> {
        let searched_files = if angled { &[] } else { self.open_files.as_slice() };
        let includers = searched_files.iter().rev().map(|file| folder_of(file.path));
        let mut folders = Vec::new();
        for folder in includers.chain(self.setup.include_folders.iter().map(String::as_str)) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }

    /// Where a quoted name would be beside each open file, from the innermost out.
    pub(super) fn beside_open_files(&self, name: &str) -> Vec<MissingPath> {
        let (mut folders, mut paths) = (Vec::new(), Vec::new());
        for (depth, file) in self.open_files.iter().enumerate().rev() {
            let folder = folder_of(file.path);
            if !folders.contains(&folder) {
                folders.push(folder);
                paths.push(MissingPath { path: Symbol::new(&join_path(folder, name)), depth });
            }
        }
        paths
    }

    pub(super) fn is_missing(&self, miss: &MissingPath) -> bool {
        matches!(self.files.open(miss.path), Lookup::Missing)
    }

    /// The first file with exactly this name; failing that, the first whose name differs in case. A name that starts with
    /// a mount's is looked for only there.
    pub(super) fn search(&mut self, name: &HeaderName) -> Option<Candidate<'a>> {
        if let Some(mounted) = self.setup.mounts.resolve(&name.text) {
            let path = Symbol::new(&mounted.path());
            return match self.probe(path) {
                Lookup::Missing => None,
                lookup => Some((path, lookup)),
            };
        }
        let mut other_case = Vec::new();
        if !name.angled {
            let first_miss = self.searches.misses.len();
            for beside in self.beside_open_files(&name.text) {
                if self.is_missing(&beside) {
                    self.searches.misses.push(beside);
                    continue;
                }
                // These are not tried again when the search is reused.
                self.probes.extend(self.searches.misses.drain(first_miss..).map(MissingPath::probe));
                self.searches.found_at.push(beside.depth);
                if let Some(found) = self.try_path(beside.path, name, &mut other_case) {
                    return Some(found);
                }
            }
            self.searches.passed_all.push(Symbol::new(&name.text));
        }
        let mut folders: Vec<&str> = self.setup.include_folders.iter().map(String::as_str).collect();
        if folders.is_empty() && name.text.starts_with('/') {
            folders.push("");
        }
        for folder in folders {
            if let Some(found) = self.try_path(Symbol::new(&join_path(folder, &name.text)), name, &mut other_case) {
                return Some(found);
            }
        }
        // FXC's last resort for a name in angle brackets is to look where it would for one in quotes.
        if name.angled && other_case.is_empty() && self.is_fxc() {
            return self.search(&HeaderName { text: name.text.clone(), angled: false });
        }
        other_case.first().copied()
    }

    /// The file at `path`, if the system finds it by this name. One that only Kiln finds is added to `other_case`.
    fn try_path(
        &mut self,
        path: Symbol,
        name: &HeaderName,
        other_case: &mut Vec<Candidate<'a>>,
    ) -> Option<Candidate<'a>> {
        match self.probe(path) {
            Lookup::Missing => None,
            lookup @ Lookup::OtherCase(_, spelling) if !spelling.is_found_by_system && name.is_misspelled(lookup) => {
                other_case.push((path, lookup));
                None
            }
            lookup => {
                self.unrepeatable += other_case.len() as u32;
                self.passed_over.extend(other_case.iter().map(|(path, _)| path));
                Some((path, lookup))
            }
        }
    }

    /// As [`Self::search`], with a warning if the name is in the wrong letter case.
    fn find(&mut self, name: &HeaderName, at: Position) -> Step<Option<Candidate<'a>>> {
        let found = self.search(name);
        if let Some((_, lookup @ Lookup::OtherCase(_, spelling))) = found
            && self.without_mount(name).is_misspelled(lookup)
        {
            let message = format!("`{}` is spelled `{}` on disk", name.text, spelling.on_disk);
            let help = "match the letter case: other tools will not find this file on Linux";
            self.warn(self.finding(Lint::IncludeCase, at, message).help(help), at)?;
        }
        Ok(found)
    }

    /// The part of a name that is looked for on the disk.
    fn without_mount(&self, name: &HeaderName) -> HeaderName {
        let text = self.setup.mounts.resolve(&name.text).map_or_else(|| name.text.clone(), |mounted| mounted.rest);
        HeaderName { text, angled: name.angled }
    }

    pub(super) fn has_include(&mut self, tokens: &[Token], at: Position) -> Step<bool> {
        let name = self.header_name(tokens, at)?;
        match self.find(&name, at)? {
            None if name.may_be_built_in() => self.guess(format!("__has_include(<{}>)", name.text), at),
            found => Ok(found.is_some()),
        }
    }

    pub(super) fn include(&mut self, tokens: &[Token], directive: Position) -> Step<()> {
        let name = self.header_name(tokens, directive)?;
        let at = tokens.first().map_or(directive, |token| token.at);
        let (path, outline) = match self.find(&name, at)? {
            Some((path, Lookup::Found(outline) | Lookup::OtherCase(outline, _))) => (path, outline),
            Some((path, Lookup::Unreadable(reason))) => {
                return Err(self.stop(self.finding(
                    Lint::UnreadableFile,
                    at,
                    format!("cannot read `{path}`: {reason}"),
                )));
            }
            // Its macros are unknown, and it may read any of the user's.
            _ if name.may_be_built_in() => {
                self.note_guess();
                self.pass_on(&format!("#include <{}>", name.text), at);
                return Ok(());
            }
            _ => return self.stop_if_sure(self.not_found(&name, at), at),
        };
        self.includes += 1;
        self.deepest = self.deepest.max(self.open_files.len());
        if self.open_files.len() >= limits::INCLUDE_DEPTH {
            let message = format!("includes nest more than {} deep", limits::INCLUDE_DEPTH);
            let help = "if the file includes itself, give it `#pragma once`";
            return Err(self.stop(self.finding(Lint::LimitExceeded, at, message).help(help)));
        }
        if self.includes > limits::INCLUDES {
            return Err(self.past_limit(at, format!("one permutation follows more than {} includes", limits::INCLUDES)));
        }
        let spelling = self.spelling(&name.text, name.angled, path);
        if self.was_read_once(outline, spelling, at)? { Ok(()) } else { self.enter_or_reuse(path, spelling, outline) }
    }

    fn not_found(&self, name: &HeaderName, at: Position) -> Finding<Location> {
        let finding = self.finding(Lint::IncludeNotFound, at, format!("cannot find `{}`", name.text));
        if let Some(mounted) = self.setup.mounts.resolve(&name.text) {
            return finding.help(format!("the mount `{}` makes that `{}`", mounted.mount.name, mounted.path()));
        }
        let folders = self.search_folders(name.angled);
        let shown: Vec<String> =
            folders.iter().map(|&folder| format!("`{}`", if folder.is_empty() { "." } else { folder })).collect();
        let searched = if shown.is_empty() { "no folder".into() } else { shown.join(", ") };
        finding.help(format!("searched {searched}; add its folder to `include` in kiln.toml, or pass `-I`"))
    }

    pub(super) fn enter(&mut self, path: Symbol, spelling: Symbol, outline: &'a Outline) -> Step<()> {
        if outline.is_too_long() {
            let message = format!("`{path}` has more than {} tokens", limits::TOKENS);
            return Err(self.stop(Finding::new(Lint::LimitExceeded, message).help("keep large tables in a buffer")));
        }
        self.check_swallowed_conditionals(outline)?;
        if let Some((at, problem)) = outline.fault {
            return Err(self.stop(self.finding(Lint::Preprocessor, at, problem)));
        }
        if self.is_fxc()
            && let Some(at) = outline.odd_continuation
        {
            self.leave_to_fxc("a `\\` inside a word, or with blanks after it", at)?;
        }
        if self.is_fxc()
            && let Some(&offset) = outline.source.lone_returns.first()
        {
            let at = Position { file: outline.source.path, offset: offset as u32 };
            self.leave_to_fxc("a carriage return without a line feed, which for FXC ends no line", at)?;
        }
        self.open_files.push(OpenFile { path, spelling, outline, next_piece: 0, first_mark: self.line_marks.len() });
        self.survey_open_file()?;
        self.check_flaws(outline, None, Arrival::InOrder)?;
        while self.advance_to_text(false)? {
            self.read_or_reuse_text(outline)?;
        }
        self.check_guard(outline)?;
        self.open_files.pop();
        Ok(())
    }
}
