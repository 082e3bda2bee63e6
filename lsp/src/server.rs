//! The loop: it takes the client's messages and the ends of checks, and publishes what has changed.
//!
//! It never waits for a check. A request that needs one is put aside, and is tried again when a check has ended.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::error::Error as StdError;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{Receiver, TryRecvError, bounded, select};
use kiln_engine::Error;
use kiln_engine::editor::{Editor, Home, Refusal};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response, ResponseError};
use lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, DidChangeWorkspaceFoldersParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, MessageActionItem, MessageType, PublishDiagnosticsNotification,
    PublishDiagnosticsParams, ShowMessageRequest, ShowMessageRequestParams, TextDocumentContentChangeEvent, Uri,
};
use serde_json::{Value, from_value};
use tempfile::TempDir;

use crate::client::{Client, Document, path_of};
use crate::requests::{self, Failure};
use crate::{commands, convert};

const TRUST: &str = "Trust this folder";

pub struct Server {
    pub client: Client,
    pub editor: Editor,
    /// Holds the slices that the client has been asked to show.
    pub slice_folder: Option<TempDir>,
    ended_checks: Receiver<()>,
    waiting: Vec<Request>,
    /// What the client has for each file, and for which version of it.
    published: BTreeMap<PathBuf, (Option<i32>, Vec<Diagnostic>)>,
    /// The projects that the user has been told or asked about.
    mentioned: BTreeSet<Home>,
    /// The folder that each open question of trust is about.
    questions: HashMap<RequestId, PathBuf>,
    is_shut_down: bool,
}

fn error(code: ErrorCode, message: impl ToString) -> Result<Value, ResponseError> {
    Err(ResponseError { code: code as i32, message: message.to_string(), data: None })
}

impl Server {
    pub fn new(client: Client) -> Self {
        let (sender, ended_checks) = bounded(1);
        // A full channel already says it.
        let wake = Arc::new(move || sender.try_send(()).unwrap_or_default());
        Self {
            editor: Editor::new(client.encoding, client.trusted_folders.clone(), wake),
            client,
            slice_folder: None,
            ended_checks,
            waiting: Vec::new(),
            published: BTreeMap::new(),
            mentioned: BTreeSet::new(),
            questions: HashMap::new(),
            is_shut_down: false,
        }
    }

    /// Returns whether the client asked for a shutdown before it left.
    pub fn run(mut self, messages: &Receiver<Message>) -> bool {
        self.guarded(|this| Ok(this.editor.set_roots(this.client.roots.clone())?));
        while let Some(message) = self.next_message(messages) {
            match message {
                Message::Notification(notification) if notification.method == "exit" => break,
                Message::Notification(notification) => self.guarded(|this| this.note(notification)),
                Message::Request(request) => self.answer(request),
                Message::Response(response) => self.take_choice(response),
            }
        }
        self.is_shut_down
    }

    /// Does all other work while no message is waiting. None once the client has gone.
    fn next_message(&mut self, messages: &Receiver<Message>) -> Option<Message> {
        loop {
            if self.ended_checks.try_recv().is_ok() {
                self.take_results();
            }
            match messages.try_recv() {
                Err(TryRecvError::Empty) => {}
                other => return other.ok(),
            }
            let mut has_worked = false;
            self.guarded(|this| {
                has_worked = this.editor.work_ahead();
                Ok(())
            });
            if has_worked {
                self.take_results();
                continue;
            }
            select! {
                recv(messages) -> message => return message.ok(),
                recv(self.ended_checks) -> _ => self.take_results(),
            }
        }
    }

    /// A fault costs the user a message, and not the server.
    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Box<dyn StdError>>) {
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        if let Err(fault) = result.unwrap_or_else(|panic| Err(Error::of_panic(&*panic).into())) {
            self.client.show(MessageType::Error, format!("kiln: {fault}"));
        }
    }

    fn take_results(&mut self) {
        self.guarded(|this| {
            if this.editor.take_results() {
                this.publish();
                this.mention_projects();
            }
            Ok(())
        });
        std::mem::take(&mut self.waiting).into_iter().for_each(|request| self.answer(request));
    }

    /// An open file hears of each new version, also if it has no problems.
    pub fn publish(&mut self) {
        let mut problems = self.editor.problems();
        for file in self.published.keys().chain(self.client.documents.keys()) {
            problems.entry(file.clone()).or_default();
        }
        for (file, problems) in problems {
            let version = self.client.documents.get(&file).map(|document| document.version);
            let diagnostics: Vec<_> = problems.iter().filter_map(|it| convert::diagnostic(it, &self.client)).collect();
            let uri = self.client.uri_of(&file);
            let earlier = self.published.insert(file, (version, diagnostics.clone()));
            if earlier.unwrap_or_default() != (version, diagnostics.clone()) {
                let parameters = PublishDiagnosticsParams { uri, version, diagnostics };
                self.client.notify::<PublishDiagnosticsNotification>(parameters);
            }
        }
    }

    /// Says once of each project what keeps it from being served in full.
    fn mention_projects(&mut self) {
        for status in self.editor.statuses().filter(|status| status.needs_trust || !status.home.has_manifest) {
            let folder = status.home.folder.clone();
            if !self.mentioned.insert(status.home) {
                continue;
            }
            if status.needs_trust {
                let message =
                    format!("The kiln.toml in {} runs programs to find its shaders. Allow that?", folder.display());
                let action = |title: &str| MessageActionItem { title: title.into(), properties: HashMap::new() };
                let actions = Some(vec![action("Not now"), action(TRUST)]);
                let question = ShowMessageRequestParams { kind: MessageType::Warning, message, actions };
                self.questions.insert(self.client.request::<ShowMessageRequest>(question), folder);
            } else {
                let message = format!(
                    "There is no kiln.toml in or above {}, so each file is checked alone and with no macros. \
                     For all permutations, list your shaders in one; `kiln init` writes an example.",
                    folder.display()
                );
                self.client.show(MessageType::Info, message);
            }
        }
    }

    fn take_choice(&mut self, response: Response) {
        if let Some(folder) = self.questions.remove(&response.id)
            && response.response_result.is_ok_and(|choice| choice["title"] == TRUST)
        {
            self.editor.trust(folder);
        }
    }

    fn answer(&mut self, request: Request) {
        let result = match request.method.as_str() {
            _ if self.is_shut_down => error(ErrorCode::InvalidRequest, "the server has been shut down"),
            "shutdown" => {
                self.give_up_waiting(ErrorCode::RequestCanceled, |_| true);
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            method => match catch_unwind(AssertUnwindSafe(|| requests::answer(self, method, request.params.clone()))) {
                Ok(Ok(result)) => Ok(result),
                Ok(Err(Failure::Refused(Refusal::NotYet))) => return self.waiting.push(request),
                Ok(Err(Failure::Refused(reason))) => error(ErrorCode::RequestFailed, reason),
                Ok(Err(Failure::NoFile)) => Ok(Value::Null),
                Ok(Err(Failure::BadParameters(reason))) => error(ErrorCode::InvalidParams, reason),
                Ok(Err(Failure::Unknown(name))) => error(ErrorCode::MethodNotFound, format!("there is no `{name}`")),
                Err(panic) => error(ErrorCode::InternalError, Error::of_panic(&*panic)),
            },
        };
        self.client.respond(request.id, result);
    }

    fn give_up_waiting(&mut self, code: ErrorCode, is_void: impl Fn(&Request) -> bool) {
        for request in self.waiting.extract_if(.., |request| is_void(request)) {
            self.client.respond(request.id, error(code, "the request is out of date"));
        }
    }

    fn note(&mut self, Notification { method, params }: Notification) -> Result<(), Box<dyn StdError>> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let opened = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                self.set_text(opened.uri, Some((opened.version, opened.text)))?;
            }
            "textDocument/didChange" => {
                let DidChangeTextDocumentParams { text_document, mut content_changes } = from_value(params)?;
                let text = match content_changes.pop() {
                    Some(TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole)) => whole.text,
                    Some(_) => return Err("a change must give the whole text of its file".into()),
                    None => return Ok(()),
                };
                self.set_text(text_document.text_document_identifier.uri, Some((text_document.version, text)))?;
            }
            "textDocument/didClose" => {
                self.set_text(from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri, None)?;
                // The file's project may have closed with it, and no check will then clear its problems.
                self.publish();
            }
            // A manifest may have been written.
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => self.editor.find_projects()?,
            "workspace/didChangeWorkspaceFolders" => {
                let event = from_value::<DidChangeWorkspaceFoldersParams>(params)?.event;
                let removed: Vec<PathBuf> = event.removed.iter().filter_map(|it| path_of(&it.uri.0)).collect();
                self.client.roots.retain(|root| !removed.contains(root));
                self.client.roots.extend(event.added.iter().filter_map(|folder| path_of(&folder.uri.0)));
                self.editor.set_roots(self.client.roots.clone())?;
                self.publish();
            }
            "$/cancelRequest" => {
                let id: RequestId = from_value(params["id"].clone())?;
                self.give_up_waiting(ErrorCode::RequestCanceled, |request| request.id == id);
            }
            _ => {}
        }
        Ok(())
    }

    /// None closes the file.
    fn set_text(&mut self, uri: Uri, content: Option<(i32, String)>) -> Result<(), Error> {
        let Some(file) = path_of(&uri.0) else { return Ok(()) };
        // A slice is there to be read, and belongs to no project.
        if commands::is_slice(&file) {
            return Ok(());
        }
        // Their positions are those of the earlier text.
        self.give_up_waiting(ErrorCode::ContentModified, |request| request.params["textDocument"]["uri"] == uri.0);
        match &content {
            Some((version, _)) => self.client.documents.insert(file.clone(), Document { uri, version: *version }),
            None => self.client.documents.remove(&file),
        };
        self.editor.set_text(&file, content.map(|(_, text)| text))
    }
}
