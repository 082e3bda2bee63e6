//! An answer as C data.

use std::ffi::c_char;
use std::sync::Arc;

use kiln_engine::{Answer, Compiled, Severity};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::arena::{Arena, Array};
use crate::arguments::{Macro, Request};
use crate::reflection::Reflection;
use crate::status::{Status, set_last_error};

/// It starts as `ShaderkilnShader` does. C does not see the rest.
#[repr(C)]
pub struct Shader {
    bytecode: Array<u8>,
    pdb: Array<u8>,
    reflection: *const Reflection,
    diagnostics: Array<Diagnostic>,
    message: *const c_char,
    request: *const Request,
    status: Status,
    is_stale: u32,

    answer: Answer,
    text: String,
    _arena: Arena,
}

// SAFETY: its pointers lead only into its own answer and arena, which hold plain data and never change.
unsafe impl Send for Shader {}
// SAFETY: as above.
unsafe impl Sync for Shader {}

#[repr(C)]
struct Diagnostic {
    name: *const c_char,
    message: *const c_char,
    file: *const c_char,
    text: *const c_char,
    line: u32,
    column: u32,
    is_error: u32,
}

impl Diagnostic {
    fn new(diagnostic: &kiln_engine::Diagnostic, arena: &mut Arena) -> Self {
        let place = diagnostic.labels.first().map(|label| &label.location);
        Self {
            name: arena.text(diagnostic.name),
            message: arena.text(&diagnostic.message),
            file: arena.text(place.map_or("", |place| &place.file)),
            text: arena.text(&diagnostic.to_string()),
            line: place.map_or(0, |place| place.line),
            column: place.map_or(0, |place| place.column),
            is_error: (diagnostic.severity == Severity::Error).into(),
        }
    }
}

impl Shader {
    pub(crate) fn new(answer: Answer, request: Option<&kiln_engine::Request>) -> Self {
        let (status, diagnostics, text) = match answer.as_deref() {
            Ok(compiled) => (status_of(compiled), compiled.summary.diagnostics.as_slice(), text_of(compiled)),
            Err(error) => {
                let diagnostics = match &**error {
                    kiln_engine::Error::Configuration(diagnostic) => std::slice::from_ref(&**diagnostic),
                    _ => &[],
                };
                (Status::of(error), diagnostics, error.to_string())
            }
        };
        let binary = answer.as_ref().ok().and_then(|compiled| compiled.binary.as_deref());
        let mut arena = Arena::default();
        Self {
            bytecode: Array::borrowed(binary.map_or(&[], |binary| binary.bytecode())),
            pdb: Array::borrowed(binary.and_then(|binary| binary.pdb()).unwrap_or_default()),
            reflection: arena.array(binary.and_then(|binary| binary.reflection()), Reflection::new).start,
            diagnostics: arena.array(diagnostics, Diagnostic::new),
            message: arena.text(&text),
            request: arena.array(request, c_request).start,
            status,
            is_stale: answer.as_ref().is_ok_and(|compiled| compiled.is_stale).into(),
            answer,
            text,
            _arena: arena,
        }
    }

    /// Its status. Its message becomes the thread's last error, unless all is well.
    pub(crate) fn report(&self) -> Status {
        if self.status != Status::Ok {
            set_last_error(&self.text);
        }
        self.status
    }
}

fn status_of(compiled: &Compiled) -> Status {
    match compiled.summary.is_success() {
        true => Status::Ok,
        false if compiled.has_compiler_fault() => Status::CompilerFault,
        false => Status::Failed,
    }
}

fn text_of(Compiled { summary, .. }: &Compiled) -> String {
    let notes = summary.notes.iter().map(|note| format!("kiln: warning: {note}"));
    summary.diagnostics.iter().map(ToString::to_string).chain(notes).collect::<Vec<_>>().join("\n")
}

fn c_request(request: &kiln_engine::Request, arena: &mut Arena) -> Request {
    let macros = arena
        .array(&request.defines, |(name, value), arena| Macro { name: arena.text(name), value: arena.text(value) });
    let [shader, target, step] = [&request.shader, &request.target, &request.step]
        .map(|name| name.as_deref().map_or(std::ptr::null(), |name| arena.text(name)));
    Request { shader, target, macros: macros.start, macro_count: macros.count, step }
}

/// The C form of each answer that the engine still has, so that asking again converts nothing.
#[derive(Default)]
pub(crate) struct Shaders(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// By the answer's address. Each shader keeps its answer alive, so no other can get that address.
    shaders: FxHashMap<usize, Arc<Shader>>,
    /// How many were left by the last clearing out.
    live: usize,
}

impl Shaders {
    pub fn of(&self, answer: Answer) -> Arc<Shader> {
        let Ok(compiled) = &answer else { return Arc::new(Shader::new(answer, None)) };
        let address = Arc::as_ptr(compiled).addr();
        if let Some(known) = self.0.lock().shaders.get(&address) {
            return known.clone();
        }
        let shader = Arc::new(Shader::new(answer, None));
        let mut known = self.0.lock();
        if known.shaders.len() > 2 * known.live {
            known.shaders.retain(|_, shader| shader.answer.as_ref().is_ok_and(|it| Arc::strong_count(it) > 1));
            known.live = known.shaders.len();
        }
        known.shaders.entry(address).or_insert(shader).clone()
    }
}
