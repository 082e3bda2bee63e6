//! What each request asks of the editor.

use std::collections::HashMap;
use std::path::PathBuf;

use kiln_engine::editor::{Cursor, Encoding, Point, Refusal};
use lsp_types::{
    CodeActionParams, CompletionList, DocumentSymbolParams, Position, ReferenceParams, RenameParams,
    TextDocumentIdentifier, TextDocumentPositionParams, TextEdit, WorkspaceEdit, WorkspaceSymbolParams,
};
use serde_json::{Value, from_value, json, to_value};

use crate::client::path_of;
use crate::server::Server;
use crate::{commands, convert};

pub enum Failure {
    Refused(Refusal),
    /// The request is about a text that is no file, of which nothing is known.
    NoFile,
    BadParameters(serde_json::Error),
    /// There is no method or command of this name.
    Unknown(String),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::BadParameters(error)
    }
}

pub fn capabilities(encoding: Encoding) -> Value {
    json!({
        "positionEncoding": match encoding {
            Encoding::Utf8 => "utf-8",
            Encoding::Utf16 => "utf-16",
            Encoding::Utf32 => "utf-32",
        },
        "textDocumentSync": { "openClose": true, "change": lsp_types::TextDocumentSyncKind::Full, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "completionProvider": { "triggerCharacters": [".", ":"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "codeActionProvider": { "codeActionKinds": [commands::ACTION_KIND] },
        "executeCommandProvider": { "commands": commands::ALL },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    })
}

fn file(document: &TextDocumentIdentifier) -> Result<PathBuf, Failure> {
    path_of(&document.uri.0).ok_or(Failure::NoFile)
}

pub fn cursor(place: &TextDocumentPositionParams) -> Result<Cursor, Failure> {
    let Position { line, character } = place.position;
    Ok(Cursor { file: file(&place.text_document)?, point: Point { line, column: character } })
}

pub fn answer(server: &mut Server, method: &str, parameters: Value) -> Result<Value, Failure> {
    let Server { editor, client, .. } = server;
    let at = |parameters: Value| cursor(&from_value(parameters)?);
    let locations = |spans: Vec<_>| to_value(Vec::from_iter(spans.iter().map(|span| convert::location(span, client))));
    Ok(match method {
        "textDocument/hover" => to_value(editor.hover(&at(parameters)?)?.map(|hover| convert::hover(&hover, client))),
        "textDocument/definition" => locations(editor.definitions(&at(parameters)?)?),
        "textDocument/references" => {
            let ReferenceParams { context, text_document_position_params: place, .. } = from_value(parameters)?;
            locations(editor.references(&cursor(&place)?, context.include_declaration)?)
        }
        "textDocument/prepareRename" => to_value(editor.word_to_rename(&at(parameters)?)?.as_ref().map(convert::range)),
        "textDocument/rename" => {
            let RenameParams { new_name, text_document_position_params: place, .. } = from_value(parameters)?;
            let mut changes: HashMap<_, Vec<TextEdit>> = HashMap::new();
            for span in editor.rename(&cursor(&place)?, &new_name)? {
                let edit = TextEdit { range: convert::range(&span), new_text: new_name.clone() };
                changes.entry(client.uri_of(&span.file)).or_default().push(edit);
            }
            to_value(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() })
        }
        "textDocument/completion" => {
            let items = editor.completions(&at(parameters)?)?.into_iter().map(convert::completion).collect();
            // The list has only what fits the letters so far, so it does not outlive the deletion of one.
            to_value(CompletionList { is_incomplete: true, items, ..CompletionList::default() })
        }
        "textDocument/signatureHelp" => {
            to_value(editor.signatures(&at(parameters)?)?.map(|it| convert::signature_help(it, client)))
        }
        "textDocument/documentSymbol" => {
            let symbols = editor.symbols_in(&file(&from_value::<DocumentSymbolParams>(parameters)?.text_document)?)?;
            match client.takes_nested_symbols {
                true => to_value(Vec::from_iter(symbols.into_iter().map(convert::nested_symbol))),
                false => to_value(convert::flat_symbols(symbols, client)),
            }
        }
        "workspace/symbol" => {
            let query = from_value::<WorkspaceSymbolParams>(parameters)?.query;
            to_value(convert::flat_symbols(editor.find_symbols(&query)?, client))
        }
        "textDocument/codeAction" => {
            let CodeActionParams { text_document, range, .. } = from_value(parameters)?;
            to_value(commands::actions(editor, TextDocumentPositionParams { text_document, position: range.start })?)
        }
        "workspace/executeCommand" => return commands::run(server, from_value(parameters)?),
        _ => return Err(Failure::Unknown(method.into())),
    }?)
}
