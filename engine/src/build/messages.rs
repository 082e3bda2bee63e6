//! The compiler's messages as findings on the original source.

use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::lex::token_length;
use kiln_queries::syntax::preprocess::{Mounts, join_path};
use kiln_queries::syntax::slice::Rendered;

use super::mounts::original_path;
use crate::base::sources::Sources;
use crate::base::text::counted;
use crate::toolchain::{Backend, CompileResult, Message, parse_messages};
use crate::world::Findings;

/// For one message. A call that fits no overload gets a note for each.
const MOST_NOTES: usize = 12;

pub(super) fn on_slice(result: &CompileResult<Digest>, backend: &dyn Backend, rendered: &Rendered) -> Vec<Finding> {
    convert(result, backend, |message| {
        message.file.as_ref().and_then(|_| rendered.anchor(message.line, message.column))
    })
}

pub(super) fn on_original(
    result: &CompileResult<Digest>,
    backend: &dyn Backend,
    mounts: &Mounts,
    sources: &Sources,
) -> Findings {
    convert(result, backend, |message| {
        let path = join_path("", message.file.as_ref()?);
        let path = original_path(&path, mounts).unwrap_or(path);
        let content = sources.read(&path);
        let line = content
            .file()
            .and_then(|source| source.text.lines().nth(message.line.checked_sub(1)? as usize))
            .unwrap_or_default();
        let start = line.floor_char_boundary(message.column.saturating_sub(1) as usize);
        let file = content.file().map_or(path.as_str(), |source| source.path.as_str());
        let mut location = Location::of_span(file, line, start..start + token_length(&line[start..]));
        location.line = message.line;
        Some(location)
    })
}

fn convert<At>(
    result: &CompileResult<Digest>,
    backend: &dyn Backend,
    place: impl Fn(&Message) -> Option<At>,
) -> Vec<Finding<At>> {
    let refused = result.binary.is_none();
    let mut findings = Vec::new();
    for message in parse_messages(&result.messages) {
        if backend.is_about_installation(&message.text) {
            continue;
        }
        let lint = if refused && message.is_error { Lint::CompilerError } else { Lint::CompilerWarning };
        let mut finding = Finding { topic: message.topic(), ..Finding::new(lint, &message.text) };
        finding.labels.extend(place(&message).map(|at| (at, String::new())));
        for note in message.notes.iter().take(MOST_NOTES) {
            match place(note) {
                Some(at) => finding.labels.push((at, note.text.clone())),
                None => finding.help.push(note.text.clone()),
            }
        }
        if message.notes.len() > MOST_NOTES {
            let more = counted((message.notes.len() - MOST_NOTES) as u64, "more note");
            finding.help.push(format!("the compiler has {more}"));
        }
        findings.push(finding);
    }
    if refused && !findings.iter().any(Finding::is_error) {
        findings.push(Finding::new(Lint::CompilerError, "the compiler refused the shader"));
    }
    findings
}
