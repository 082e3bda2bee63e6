//! The other side of the connection: what it can do, and how it names files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crossbeam_channel::Sender;
use kiln_engine::editor::{Encoding, identify};
use lsp_server::{Message, Notification, Request, RequestId, Response, ResponseError};
use lsp_types::{MessageType, ShowMessageNotification, ShowMessageParams, Uri};
use serde_json::Value;
use url::Url;

pub struct Client {
    sender: Sender<Message>,
    requests_sent: i32,
    pub encoding: Encoding,
    pub roots: Vec<PathBuf>,
    pub trusted_folders: Vec<PathBuf>,
    pub can_grey: bool,
    pub can_show_document: bool,
    pub takes_markdown: bool,
    pub takes_label_offsets: bool,
    pub takes_nested_symbols: bool,
    /// The open files. Each keeps the URI that the client gave it, which may go through a link.
    pub documents: HashMap<PathBuf, Document>,
}

pub struct Document {
    pub uri: Uri,
    pub version: i32,
}

/// None for a URI that names no file, such as that of a new and unsaved text.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    Some(identify(&url.to_file_path().ok()?))
}

impl Client {
    /// Only what Kiln uses is read from the parameters of `initialize`, so that a slip in the rest does no harm.
    pub fn new(parameters: &Value, sender: Sender<Message>) -> Self {
        let list = |pointer: &str| parameters.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let is_true = |pointer: &str| parameters.pointer(pointer).is_some_and(|value| value == true);
        let known = |name: &Value| match name.as_str()? {
            "utf-8" => Some(Encoding::Utf8),
            "utf-16" => Some(Encoding::Utf16),
            "utf-32" => Some(Encoding::Utf32),
            _ => None,
        };
        let roots = list("/workspaceFolders").map(|folder| &folder["uri"]).chain([&parameters["rootUri"]]);
        let trusted = list("/initializationOptions/trustedFolders").filter_map(Value::as_str).map(Path::new);
        Self {
            sender,
            requests_sent: 0,
            encoding: list("/capabilities/general/positionEncodings").find_map(known).unwrap_or(Encoding::Utf16),
            roots: roots.filter_map(|uri| path_of(uri.as_str()?)).collect(),
            // An empty or relative path could stand for any folder.
            trusted_folders: trusted.filter(|folder| folder.is_absolute()).map(identify).collect(),
            can_grey: list("/capabilities/textDocument/publishDiagnostics/tagSupport/valueSet").any(|tag| tag == 1),
            can_show_document: is_true("/capabilities/window/showDocument/support"),
            takes_markdown: list("/capabilities/textDocument/hover/contentFormat").any(|format| format == "markdown"),
            takes_label_offsets: is_true(
                "/capabilities/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            takes_nested_symbols: is_true(
                "/capabilities/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport",
            ),
            documents: HashMap::new(),
        }
    }

    pub fn uri_of(&self, file: &Path) -> Uri {
        match self.documents.get(file) {
            Some(document) => document.uri.clone(),
            None => Uri(Url::from_file_path(file).map(String::from).unwrap_or_default()),
        }
    }

    /// A message to a client that has gone is dropped, and the loop then ends at its next read.
    fn send(&self, message: impl Into<Message>) {
        let _ = self.sender.send(message.into());
    }

    pub fn respond(&self, id: RequestId, response_result: Result<Value, ResponseError>) {
        self.send(Response { id, response_result });
    }

    pub fn notify<N: lsp_types::Notification>(&self, parameters: N::Params) {
        self.send(Notification::new(N::METHOD.as_str().into(), parameters));
    }

    pub fn request<R: lsp_types::Request>(&mut self, parameters: R::Params) -> RequestId {
        self.requests_sent += 1;
        let id = RequestId::from(self.requests_sent);
        self.send(Request::new(id.clone(), R::METHOD.as_str().into(), parameters));
        id
    }

    pub fn show(&self, kind: MessageType, message: String) {
        self.notify::<ShowMessageNotification>(ShowMessageParams { kind, message });
    }
}
