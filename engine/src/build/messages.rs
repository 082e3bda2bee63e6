//! The compiler's messages as findings on the original source.

use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::syntax::lex::token_length;
use kiln_queries::syntax::preprocess::join_path;
use kiln_queries::syntax::slice::Rendered;

use super::compile::Compiled;
use crate::compiler::{Message, parse_messages};
use crate::disk::Disk;
use crate::world::Findings;

/// DXC says this on every compile when it lacks its validator. It is about the installation, not any shader.
pub(super) const UNSIGNED: &str = "DXIL will not be signed";

pub(super) fn on_slice(compiled: &Compiled, rendered: &Rendered) -> Vec<Finding> {
    convert(compiled, |message| message.file.as_ref().and_then(|_| rendered.anchor(message.line, message.column)))
}

pub(super) fn on_original(compiled: &Compiled, disk: &Disk) -> Findings {
    convert(compiled, |message| {
        let path = join_path("", message.file.as_ref()?);
        let content = disk.read(&path);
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

fn convert<At>(compiled: &Compiled, place: impl Fn(&Message) -> Option<At>) -> Vec<Finding<At>> {
    let refused = compiled.binary.is_none();
    let mut findings = Vec::new();
    for message in parse_messages(&compiled.messages).into_iter().filter(|message| !message.text.contains(UNSIGNED)) {
        let mut finding = Finding::new(
            if refused && message.is_error { Lint::CompilerError } else { Lint::CompilerWarning },
            &message.text,
        );
        finding.labels.extend(place(&message).map(|at| (at, String::new())));
        for note in &message.notes {
            match place(note) {
                Some(at) => finding.labels.push((at, note.text.clone())),
                None => finding.help.push(note.text.clone()),
            }
        }
        findings.push(finding);
    }
    if refused && !findings.iter().any(Finding::is_error) {
        findings.push(Finding::new(Lint::CompilerError, "the compiler refused the shader"));
    }
    findings
}
