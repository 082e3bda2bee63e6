//! A small client of `kiln lsp`, for the tests and the benchmark.

#![allow(dead_code, reason = "the tests and the benchmark each use a part of it")]

use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use std::{fs, thread};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};
use url::Url;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub process: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    root: PathBuf,
    counter: i32,
    /// The open files' texts, by their names.
    pub texts: BTreeMap<String, String>,
    /// The latest for each file, by its name.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// The parameters of each `window/showMessage`.
    pub shown: Vec<Value>,
    /// The server's own requests.
    pub questions: Vec<Request>,
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Client {
    /// `kiln` is the command without its arguments. `more` has further parameters of `initialize`.
    pub fn start(mut kiln: Command, root: &Path, more: Value) -> Self {
        let mut process = kiln.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut output) = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
        let (sender, messages) = channel();
        thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?).try_for_each(|it| sender.send(it).ok())
        });
        let mut client = Self {
            process,
            input,
            messages,
            root: root.into(),
            counter: 0,
            texts: BTreeMap::new(),
            diagnostics: BTreeMap::new(),
            shown: Vec::new(),
            questions: Vec::new(),
        };
        let capabilities = json!({ "textDocument": {
            "publishDiagnostics": { "tagSupport": { "valueSet": [1] } },
            "signatureHelp": { "signatureInformation": { "parameterInformation": { "labelOffsetSupport": true } } },
        } });
        let mut parameters = json!({ "processId": null, "rootUri": client.uri(""), "capabilities": capabilities });
        parameters.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        client.request("initialize", parameters).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.root.join(name)).unwrap().into()
    }

    /// The path from the root.
    pub fn name_of(&self, uri: &Value) -> String {
        let path = Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap();
        // The server follows links, and the temporary folder may be behind one.
        let real = path.canonicalize().ok().zip(self.root.canonicalize().ok());
        let below = real.and_then(|(path, root)| Some(path.strip_prefix(root).ok()?.to_owned()));
        below
            .unwrap_or_else(|| path.strip_prefix(&self.root).unwrap_or(&path).into())
            .to_str()
            .unwrap()
            .replace('\\', "/")
    }

    fn send(&mut self, message: impl Into<Message>) {
        // In one write, so that the time of an edit is not that of a pipe's many small ones.
        let mut bytes = Vec::new();
        message.into().write(&mut bytes).unwrap();
        std::io::Write::write_all(&mut self.input, &bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.into(), parameters));
    }

    /// Answers the oldest of the server's requests.
    pub fn reply(&mut self, result: Value) {
        let id = self.questions.remove(0).id;
        self.send(Response::new_ok(id, result));
    }

    /// Takes the next message, and returns it if it is a response.
    pub fn receive(&mut self) -> Option<Response> {
        match self.messages.recv_timeout(PATIENCE).unwrap_or_else(|_| panic!("the server has died or hangs")) {
            Message::Response(response) => return Some(response),
            Message::Request(request) => self.questions.push(request),
            Message::Notification(Notification { method, params }) if method == "window/showMessage" => {
                assert_ne!(params["type"], 1, "{params}");
                self.shown.push(params);
            }
            Message::Notification(Notification { params, .. }) => {
                self.diagnostics
                    .insert(self.name_of(&params["uri"]), params["diagnostics"].as_array().unwrap().clone());
            }
        }
        None
    }

    /// An error is the reason of a refusal. Any other error of the protocol fails the test.
    #[track_caller]
    pub fn request(&mut self, method: &str, parameters: Value) -> Result<Value, String> {
        self.counter += 1;
        self.send(Request::new(self.counter.into(), method.into(), parameters));
        let response = std::iter::repeat_with(|| self.receive()).flatten().next().unwrap();
        response.response_result.map_err(|error| {
            assert_eq!(error.code, lsp_server::ErrorCode::RequestFailed as i32, "{method}: {}", error.message);
            error.message
        })
    }

    #[track_caller]
    pub fn command(&mut self, name: &str, arguments: Value) -> Result<Value, String> {
        self.request("workspace/executeCommand", json!({ "command": name, "arguments": arguments }))
    }

    /// Returns once the diagnostics are those of the present texts.
    pub fn wait_for_check(&mut self) {
        self.command("kiln.waitForCheck", json!([])).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        self.texts.get(name).cloned().unwrap_or_else(|| fs::read_to_string(self.root.join(name)).unwrap())
    }

    pub fn open(&mut self, name: &str) {
        self.set_text(name, self.text(name));
    }

    /// Opens the file if it is not open yet.
    pub fn set_text(&mut self, name: &str, text: String) {
        self.counter += 1;
        let (uri, version) = (self.uri(name), self.counter);
        if self.texts.contains_key(name) {
            let change =
                json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text }] });
            self.notify("textDocument/didChange", change);
        } else {
            let item = json!({ "uri": uri, "languageId": "hlsl", "version": version, "text": text });
            self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        }
        self.texts.insert(name.into(), text);
    }

    #[track_caller]
    pub fn edit(&mut self, name: &str, old: &str, new: &str) {
        assert!(self.text(name).contains(old), "`{old}` is not in {name}");
        self.set_text(name, self.text(name).replacen(old, new, 1));
    }

    pub fn close(&mut self, name: &str) {
        self.texts.remove(name);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// The place of a byte, in UTF-16.
    pub fn place_at(&self, name: &str, offset: usize) -> Value {
        let before = &self.text(name)[..offset];
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": character });
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position })
    }

    /// `marked` is a piece of the file's text, with a `$` at the place.
    #[track_caller]
    pub fn place(&self, name: &str, marked: &str) -> Value {
        let start = self.text(name).find(&marked.replace('$', ""));
        self.place_at(name, start.unwrap_or_else(|| panic!("`{marked}` is not in {name}")) + marked.find('$').unwrap())
    }

    /// Asks a question about a place. `method` is without its `textDocument/`.
    #[track_caller]
    pub fn ask(&mut self, method: &str, mut place: Value, more: Value) -> Result<Value, String> {
        place.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.request(&format!("textDocument/{method}"), place)
    }

    /// The texts that a rename would give, by the names of the files that it changes.
    #[track_caller]
    pub fn rename(&mut self, place: Value, new_name: &str) -> Result<BTreeMap<String, String>, String> {
        let edit = self.ask("rename", place, json!({ "newName": new_name }))?;
        let apply = |(uri, edits): (&String, &Value)| {
            let name = self.name_of(&json!(uri));
            let mut lines: Vec<Vec<u16>> = self.text(&name).split('\n').map(|it| it.encode_utf16().collect()).collect();
            for edit in edits.as_array().unwrap().iter().rev() {
                let number = |pointer| edit["range"].pointer(pointer).unwrap().as_u64().unwrap() as usize;
                let columns = number("/start/character")..number("/end/character");
                lines[number("/start/line")].splice(columns, edit["newText"].as_str().unwrap().encode_utf16());
            }
            (name, Vec::from_iter(lines.iter().map(|line| String::from_utf16(line).unwrap())).join("\n"))
        };
        Ok(edit["changes"].as_object().unwrap().iter().map(apply).collect())
    }
}
