//! What Kiln adds to the protocol, as commands and as code actions that any client can show.

use std::path::Path;

use kiln_engine::editor::{Editor, Refusal};
use lsp_types::{
    CodeAction, CodeActionKind, Command, ExecuteCommandParams, ShowDocumentParams, ShowDocumentRequest,
    TextDocumentPositionParams,
};
use serde_json::{Value, from_value, json};
use tempfile::TempDir;

use crate::client::path_of;
use crate::requests::{Failure, cursor};
use crate::server::Server;

const PERMUTATIONS: &str = "kiln.permutations";
const PIN: &str = "kiln.pin";
const OPEN_SLICE: &str = "kiln.openSlice";
const TRUST: &str = "kiln.trust";
const WAIT_FOR_CHECK: &str = "kiln.waitForCheck";
pub const ALL: [&str; 5] = [PERMUTATIONS, PIN, OPEN_SLICE, TRUST, WAIT_FOR_CHECK];

/// Editors show no light bulb for actions of this kind, which would otherwise stand on every line.
pub const ACTION_KIND: &str = "source.kiln";

/// How the name of a temporary folder of slices starts.
const SLICE_FOLDER: &str = "kiln-slices-";

const MOST_PINS: usize = 8;
const LONGEST_TITLE: usize = 80;

pub fn actions(editor: &mut Editor, place: TextDocumentPositionParams) -> Result<Vec<CodeAction>, Failure> {
    let action = |title: String, command: &str, permutation: Option<&str>| {
        let arguments = Some(vec![json!(place), json!(permutation)]);
        let command = Some(Command { title: title.clone(), tooltip: None, command: command.into(), arguments });
        CodeAction { title, kind: Some(CodeActionKind::new(ACTION_KIND)), command, ..CodeAction::default() }
    };
    let cursor = cursor(&place)?;
    let mut actions = Vec::new();
    for line in editor.permutations_at(&cursor)?.iter().take(MOST_PINS) {
        let (shown, rest) = line.split_at(line.floor_char_boundary(LONGEST_TITLE));
        actions.push(action(format!("Pin {shown}{}", if rest.is_empty() { "" } else { " ..." }), PIN, Some(line)));
    }
    if editor.pinned(&cursor.file).is_some() {
        actions.push(action("Unpin the permutation".into(), PIN, None));
    }
    if !actions.is_empty() {
        actions.push(action("Open the slice".into(), OPEN_SLICE, None));
    }
    Ok(actions)
}

pub fn run(
    server: &mut Server,
    ExecuteCommandParams { command, arguments, .. }: ExecuteCommandParams,
) -> Result<Value, Failure> {
    let argument = |index: usize| arguments.iter().flatten().nth(index).cloned().unwrap_or_default();
    let at = || cursor(&from_value(argument(0))?);
    match command.as_str() {
        PERMUTATIONS => return Ok(json!(server.editor.permutations_at(&at()?)?)),
        PIN => {
            server.editor.pin(&at()?.file, from_value(argument(1))?)?;
            server.publish();
        }
        OPEN_SLICE => {
            let text = server.editor.slice(&at()?)?;
            let shown = if server.client.can_show_document { show(server, &text) } else { Ok(()) };
            shown.map_err(|error| Refusal::Because(format!("cannot write the slice to a temporary file: {error}")))?;
            return Ok(text.into());
        }
        TRUST => server.editor.trust(path_of(&from_value::<String>(argument(0))?).ok_or(Failure::NoFile)?),
        WAIT_FOR_CHECK if server.editor.statuses().all(|status| status.is_checked) => {
            let permutations = server.editor.statuses().map(|status| status.permutations).fold(0, u64::saturating_add);
            return Ok(json!({ "permutations": permutations }));
        }
        WAIT_FOR_CHECK => return Err(Refusal::NotYet.into()),
        _ => return Err(Failure::Unknown(command)),
    }
    Ok(Value::Null)
}

/// It goes by the name, since an editor may start another server for a file outside its workspace.
pub fn is_slice(file: &Path) -> bool {
    file.parent().and_then(Path::file_name).is_some_and(|folder| folder.to_string_lossy().starts_with(SLICE_FOLDER))
}

/// Each slice gets a new file, since an editor keeps showing the text of one that it has open.
fn show(server: &mut Server, text: &str) -> std::io::Result<()> {
    let folder = match &mut server.slice_folder {
        Some(folder) => folder,
        none => none.insert(TempDir::with_prefix(SLICE_FOLDER)?),
    };
    let file = folder.path().join(format!("slice-{}.hlsl", folder.path().read_dir()?.count() + 1));
    std::fs::write(&file, text)?;
    let uri = server.client.uri_of(&file);
    let parameters = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
    server.client.request::<ShowDocumentRequest>(parameters);
    Ok(())
}
