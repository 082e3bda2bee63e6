//! Diagnostics, as an editor shows them.

use std::path::Path;

use kiln_queries::base::diagnostic::{Location, Severity};

use super::overview::Overview;
use super::text::{LineChange, Ruler};
use super::{Home, Span, identify};
use crate::base::diagnostic::Diagnostic;
use crate::project::manifest::FILE_NAME;

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// As in `kiln check`.
    Error,
    /// As in `kiln check`.
    Warning,
    /// It is about the run, and not about a shader.
    Note,
    /// It says why a file gets less than others.
    Hint,
    /// Code to show in grey.
    Inactive,
}

/// Something to mark in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    /// What to mark.
    pub span: Span,
    /// How to mark it.
    pub level: Level,
    /// The lint's name.
    pub name: &'static str,
    /// One sentence that says what is wrong.
    pub message: String,
    /// Empty unless all the shaders that have the problem have it under this one condition.
    pub condition: String,
    /// The shaders that have it, and hints.
    pub details: Vec<String>,
    /// The other places involved.
    pub related: Vec<(Span, String)>,
}

impl Problem {
    pub(super) fn new(span: Span, level: Level, name: &'static str, message: String) -> Self {
        Self { span, level, name, message, condition: String::new(), details: Vec::new(), related: Vec::new() }
    }

    /// The diagnostic's paths start from `root`. One that has no place in a file goes to the start of `fallback`.
    pub(super) fn of(diagnostic: &Diagnostic, root: &Path, fallback: &Path, ruler: &Ruler) -> Self {
        // What a generator prints has a name in angle brackets.
        let span =
            |at: &Location| (!at.file.starts_with('<')).then(|| ruler.span_of(identify(&root.join(&at.file)), at));
        let main = diagnostic.labels.first();
        let level = if diagnostic.severity == Severity::Error { Level::Error } else { Level::Warning };
        let place = main.and_then(|label| span(&label.location));
        let mut conditions = diagnostic.occurrences.iter().map(|occurrence| &occurrence.condition);
        let condition = conditions.next().filter(|first| conditions.all(|other| other == *first));
        // A condition that all share is said once.
        let mut unshared = diagnostic.clone();
        unshared.occurrences.iter_mut().filter(|_| condition.is_some()).for_each(|it| it.condition.clear());
        let mut details = unshared.occurrence_notes();
        details.extend(
            main.filter(|_| place.is_none()).map(|it| format!("in {}: {}", it.location.file, it.location.text)),
        );
        details.extend(main.map(|label| label.message.clone()).filter(|message| !message.is_empty()));
        details.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        let others = diagnostic.labels.iter().skip(1);
        let place = place.unwrap_or_else(|| Span { file: fallback.into(), ..Span::default() });
        Self {
            condition: condition.cloned().unwrap_or_default(),
            details,
            related: others.filter_map(|label| Some((span(&label.location)?, label.message.clone()))).collect(),
            ..Self::new(place, level, diagnostic.name, diagnostic.message.clone())
        }
    }

    /// Whether the two are the same mistake, perhaps at another use of a name.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.name, &self.message, &self.span.file) == (other.name, &other.message, &other.span.file)
    }

    /// Moves it along with an edit of a file. False if the edit may have mended it.
    pub(super) fn follow(&mut self, file: &Path, change: &LineChange) -> bool {
        let is_edited = self.span.file == file && change.has_replaced(self.span.start.line);
        let spans = [&mut self.span].into_iter().chain(self.related.iter_mut().map(|(span, _)| span));
        for span in spans.filter(|span| span.file == file) {
            (span.start.line, span.end.line) = (change.follow(span.start.line), change.follow(span.end.line));
            span.end = span.end.max(span.start);
        }
        !is_edited || self.level == Level::Inactive
    }
}

pub(super) fn of_overview(overview: &Overview, home: &Home, ruler: &Ruler) -> Vec<Problem> {
    let lone_file = overview.shaders.first().filter(|_| !home.has_manifest).map(|view| view.shader.file.as_str());
    let fallback = identify(&home.folder.join(lone_file.unwrap_or(FILE_NAME)));
    let convert = |diagnostic: &Diagnostic| Problem::of(diagnostic, &home.folder, &fallback, ruler);
    let at_start = |file: &Path| Span { file: file.into(), ..Span::default() };
    let mut problems: Vec<Problem> = overview.diagnostics.iter().chain(&overview.failure).map(convert).collect();
    for generator in &overview.withheld_generators {
        problems.push(Problem { level: Level::Note, name: "withheld-generator", ..convert(generator) });
    }
    for note in &overview.notes {
        problems.push(Problem::new(at_start(&fallback), Level::Note, "note", note.clone()));
    }
    for file in overview.unread_files.iter().filter(|_| overview.failure.is_none()) {
        let message = format!("no shader of {FILE_NAME} reads this file, so it is not checked");
        problems.push(Problem::new(at_start(file), Level::Hint, "unread-file", message));
    }
    problems
}
