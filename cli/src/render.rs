//! Diagnostics on stderr, results on stdout.

use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use kiln_engine::{Diagnostic, Error, Label, Severity};

use crate::arguments::MessageFormat;

static FORMAT: OnceLock<MessageFormat> = OnceLock::new();
static MOST_DIAGNOSTICS: OnceLock<usize> = OnceLock::new();
const MOST_NOTES: usize = 20;

/// With a `most_diagnostics` of 0, all are shown.
pub fn set_format(format: MessageFormat, most_diagnostics: usize) {
    // A program that reads JSON gets them all.
    MOST_DIAGNOSTICS.get_or_init(|| {
        if most_diagnostics == 0 || format == MessageFormat::Json { usize::MAX } else { most_diagnostics }
    });
    FORMAT.get_or_init(|| format);
}

/// Writes to stdout. A closed pipe is no error: the reader, such as `head`, wants no more.
pub fn print(text: &str) -> Result<(), Error> {
    print_to_reader(text).map(drop)
}

/// As [`print`], and returns false if the pipe was closed.
pub fn print_to_reader(text: &str) -> Result<bool, Error> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(source) if source.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Io { action: "write", path: "stdout".into(), source })
        }
        written => Ok(written.is_ok()),
    }
}

pub fn error(error: &Error) {
    match error {
        Error::Configuration(diagnostic) => diagnostics(std::slice::from_ref(diagnostic)),
        other => show(Group::with_title(Level::ERROR.primary_title(other.to_string()))),
    }
}

pub fn notes(notes: &[String]) {
    for note in notes.iter().take(MOST_NOTES) {
        show(Group::with_title(Level::WARNING.primary_title(note)));
    }
    if notes.len() > MOST_NOTES {
        write_line(&format!("and {} more such warnings; `--json` has them all", notes.len() - MOST_NOTES));
    }
}

pub fn diagnostics(diagnostics: &[Diagnostic]) {
    other_diagnostics(diagnostics, &[]);
}

/// Shows as many as may be shown, and returns those.
pub fn first_diagnostics(all: &[Diagnostic]) -> &[Diagnostic] {
    let first = &all[..all.len().min(most_diagnostics())];
    diagnostics(first);
    first
}

fn most_diagnostics() -> usize {
    MOST_DIAGNOSTICS.get().copied().unwrap_or(usize::MAX)
}

/// Shows those that are not among the `earlier` ones of this run.
pub fn other_diagnostics(diagnostics: &[Diagnostic], earlier: &[Diagnostic]) {
    let most = most_diagnostics().saturating_sub(earlier.len());
    let mut shown: Vec<&Diagnostic> = diagnostics.iter().filter(|diagnostic| !earlier.contains(diagnostic)).collect();
    let mut left_out = Vec::new();
    if shown.len() > most {
        shown.sort_by_key(|diagnostic| diagnostic.severity != Severity::Error);
        left_out = shown.split_off(most);
    }
    for diagnostic in shown {
        match FORMAT.get() {
            Some(MessageFormat::Msvc) => write_line(&diagnostic.to_string()),
            Some(MessageFormat::Json) => write_line(&serde_json::json!(diagnostic).to_string()),
            _ => with_source(diagnostic),
        }
    }
    if !left_out.is_empty() {
        let errors = left_out.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
        let count = left_out.len();
        write_line(&format!("and {count} more, {errors} of them errors; `--max-diagnostics 0` shows them all"));
    }
}

/// A shader with a hundred macros has commands of several kilobytes, which would bury its warnings.
const LONGEST_WARNING_COMMAND: usize = 400;

fn with_source(diagnostic: &Diagnostic) {
    let level = if diagnostic.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let (title, details) = diagnostic.message.split_once('\n').unwrap_or((&diagnostic.message, ""));
    let mut group = Group::with_title(level.primary_title(title).id(diagnostic.name));
    for (index, label) in diagnostic.labels.iter().enumerate() {
        group = with_label(group, label, if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context });
    }
    let notes =
        Some(details.to_owned()).filter(|details| !details.is_empty()).into_iter().chain(diagnostic.occurrence_notes());
    let reproduce = diagnostic.occurrences.first().map(|occurrence| {
        let is_shown = diagnostic.severity == Severity::Error || occurrence.reproduce.len() <= LONGEST_WARNING_COMMAND;
        let text =
            if is_shown { &occurrence.reproduce } else { "`--message-format json` has the command, which is long" };
        Level::NOTE.with_name("reproduce").message(text)
    });
    let help = diagnostic.help.iter().map(|help| Level::HELP.message(help));
    show(group.elements(notes.map(|note| Level::NOTE.message(note)).chain(help).chain(reproduce)));
}

fn with_label<'a>(group: Group<'a>, Label { location, message, .. }: &'a Label, kind: AnnotationKind) -> Group<'a> {
    if location.text.is_empty() {
        return group
            .element(Origin::path(&location.file).line(location.line as usize).char_column(location.column as usize));
    }
    let byte =
        |column: u32| location.text.char_indices().nth(column as usize).map_or(location.text.len(), |(byte, _)| byte);
    let start = location.column.saturating_sub(1);
    let annotation =
        kind.span(byte(start)..byte(start + location.length)).label((!message.is_empty()).then_some(message));
    group.element(
        Snippet::source(&location.text).path(&location.file).line_start(location.line as usize).annotation(annotation),
    )
}

fn show(group: Group) {
    write_line(&format!("{}\n", Renderer::styled().render(&[group])));
}

/// Colour is dropped off a terminal and under `NO_COLOR`.
fn write_line(text: &str) {
    // There is nowhere left to report a failure to write to stderr.
    let _ = writeln!(anstream::stderr(), "{text}");
}
