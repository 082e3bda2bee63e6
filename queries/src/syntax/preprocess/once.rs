//! `#pragma once`. DXC knows a file by the path that led to it, so it reads `a.h` again as `./a.h` or `lib/../a.h`.
//!
//! Paths that differ only in their slashes or their letter case count as one. Mounts give a file more paths than any
//! author could keep apart, so with them it is the file that counts.

use super::files::{folder_of, join_path};
use super::outline::{Outline, PieceKind};
use super::{Dialect, OpenFile, Preprocessor, Step};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::Warning;
use crate::base::symbol::Symbol;
use crate::syntax::lex::Position;

impl Preprocessor<'_> {
    /// The path by which DXC knows the file that an include has found at `path`. Unlike that, it keeps each `./`.
    pub(super) fn spelling(&self, name: &str, is_angled: bool, path: Symbol) -> Symbol {
        let has_dot = |name: &str| name.split(['/', '\\']).any(|part| part == ".");
        if !has_dot(name) && self.open_files.iter().all(|file| file.spelling == file.path) {
            return path;
        }
        let includers = self.open_files.iter().rev().filter(|_| !is_angled);
        let beside = includers.map(|file| (folder_of(file.path), folder_of(file.spelling)));
        let mut folders = beside.chain(self.setup.include_folders.iter().map(|folder| (&**folder, &**folder)));
        let is_absolute = join_path("folder", name) == join_path("", name);
        match folders.find(|(folder, _)| !is_absolute && join_path(folder, name) == path.as_str()) {
            Some((_, "")) | None => Symbol::new(&name.replace('\\', "/")),
            Some((_, folder)) => Symbol::new(&format!("{folder}/{}", name.replace('\\', "/"))),
        }
    }

    pub(super) fn pragma_once(&mut self, at: Position) -> Step<()> {
        let [_, .., OpenFile { outline, spelling, .. }] = self.open_files[..] else {
            let finding = Finding::new(Lint::PreprocessorWarning, "`#pragma once` does nothing in the main file");
            return self.report(Warning::Unnamed, finding.help("remove it"), at);
        };
        let mut spellings = self.read_note(outline.once).to_vec();
        if !spellings.contains(&spelling) {
            spellings.push(spelling);
            self.write_note(outline.once, spellings);
        }
        Ok(())
    }

    /// Whether `#pragma once` keeps this include from reading its file.
    pub(super) fn was_read_once(&mut self, outline: &Outline, spelling: Symbol, at: Position) -> Step<bool> {
        let spellings = self.read_note(outline.once);
        let Some(first) = spellings.first() else { return Ok(false) };
        let is_same =
            |earlier: &Symbol| *earlier == spelling || earlier.as_str().eq_ignore_ascii_case(spelling.as_str());
        if self.setup.dialect != Dialect::Dxc || !self.setup.mounts.is_empty() || spellings.iter().any(is_same) {
            return Ok(true);
        }
        self.spend(spellings.len(), at)?;
        if outline.declares_without_a_guard() {
            let message = format!("`#pragma once` does not keep DXC from reading `{}` again", outline.source.path);
            let finding = self
                .finding(Lint::IncludedTwice, at, message)
                .help(format!("DXC goes by the path, which is `{spelling}` here and was `{first}` before"))
                .help("give the file an `#ifndef` guard, or reach it by one path");
            self.warn(finding, at)?;
        }
        Ok(false)
    }
}

impl Outline {
    fn declares_without_a_guard(&self) -> bool {
        self.pieces_by_branch()
            .any(|(branch, piece)| piece.kind == PieceKind::Text && branch == super::BranchKey::TOP_LEVEL)
    }
}
