//! Shaderkiln's C library. `include/shaderkiln.h` describes each function, and what it asks of its arguments.
//!
//! It is a thin layer over [`OnDemand`]: it checks arguments, lays answers out as C data, and lets no panic out.

#![allow(unsafe_code, reason = "C calls it with raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header says what each pointer must be")]

mod arena;
mod arguments;
mod reflection;
mod shader;
mod status;

use std::ffi::{c_char, c_void};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use arguments::{Options, Request, bytes, output, reference, required_text, with_request};
use kiln_engine::{Answer, Error, MemoryFiles, OnDemand, Pack};
use shader::{Shader, Shaders};
use status::{Failure, Status, guarded};

/// This program, once it is known to serve as a compiler's worker.
static OWN_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

pub struct Shaderkiln {
    on_demand: OnDemand,
    /// None for a pack.
    memory_files: Option<MemoryFiles>,
    shaders: Shaders,
}

impl Shaderkiln {
    fn hand_over(on_demand: OnDemand, memory_files: Option<MemoryFiles>, to: &mut *mut Self) -> Status {
        *to = Box::into_raw(Box::new(Self { on_demand, memory_files, shaders: Shaders::default() }));
        Status::Ok
    }

    fn answer(&self, answer: Option<Answer>, to: &mut *const Shader) -> Status {
        let Some(answer) = answer else { return Status::Pending };
        let shader = self.shaders.of(answer);
        let status = shader.report();
        *to = Arc::into_raw(shader);
        status
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderkiln_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderkiln_last_error() -> *const c_char {
    status::last_error()
}

#[unsafe(no_mangle)]
pub extern "C" fn shaderkiln_serve_worker() {
    guarded(|| {
        kiln_engine::serve_compiler_worker();
        if let Ok(program) = std::env::current_exe() {
            OWN_PROGRAM.get_or_init(|| program);
        }
        Ok(Status::Ok)
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_open(options: *const Options, kiln: *mut *mut Shaderkiln) -> Status {
    guarded(|| {
        // SAFETY: the header asks for pointers that are null or valid.
        let (kiln, options) = unsafe { (output(kiln, std::ptr::null_mut())?, reference(options, "options")?.read()?) };
        let mut settings = options.settings;
        settings.worker = settings.worker.or_else(|| OWN_PROGRAM.get().cloned());
        let memory_files = settings.memory_files.clone();
        let on_demand = match options.manifest {
            Some(manifest) => OnDemand::from_text(options.project, manifest, settings)?,
            None => OnDemand::open(options.project, settings)?,
        };
        options.used_file.map(|path| on_demand.record_to(path)).transpose()?;
        Ok(Shaderkiln::hand_over(on_demand, Some(memory_files), kiln))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_open_pack(path: *const c_char, kiln: *mut *mut Shaderkiln) -> Status {
    guarded(|| {
        // SAFETY: the header asks for pointers that are null or valid.
        let (kiln, path) = unsafe { (output(kiln, std::ptr::null_mut())?, required_text(path, "path")?) };
        let pack = Pack::open(path).map_err(|error| Failure::new(Status::BadProject, error))?;
        Ok(Shaderkiln::hand_over(OnDemand::from_pack(pack), None, kiln))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_open_pack_bytes(
    start: *const c_void,
    size: usize,
    kiln: *mut *mut Shaderkiln,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for pointers that are null or valid.
        let (kiln, bytes) = unsafe { (output(kiln, std::ptr::null_mut())?, bytes(start, size)?) };
        let pack = Pack::from_bytes(bytes.to_vec()).map_err(Error::from)?;
        Ok(Shaderkiln::hand_over(OnDemand::from_pack(pack), None, kiln))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_close(kiln: *mut Shaderkiln) {
    guarded(|| {
        if !kiln.is_null() {
            // SAFETY: it came from `hand_over`, and the header forbids any further use.
            drop(unsafe { Box::from_raw(kiln) });
        }
        Ok(Status::Ok)
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_get(
    kiln: *const Shaderkiln,
    request: *const Request,
    shader: *mut *const Shader,
) -> Status {
    // SAFETY: the header asks for pointers that are null or valid.
    guarded(|| unsafe {
        let (shader, kiln) = (output(shader, std::ptr::null())?, reference(kiln, "kiln")?);
        Ok(kiln.answer(Some(with_request(request, |which| kiln.on_demand.get(which))?), shader))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_poll(
    kiln: *const Shaderkiln,
    request: *const Request,
    timeout_milliseconds: u32,
    shader: *mut *const Shader,
) -> Status {
    let timeout = Duration::from_millis(timeout_milliseconds.into());
    // SAFETY: the header asks for pointers that are null or valid.
    guarded(|| unsafe {
        let (shader, kiln) = (output(shader, std::ptr::null())?, reference(kiln, "kiln")?);
        Ok(kiln.answer(with_request(request, |which| kiln.on_demand.poll(which, timeout))?, shader))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_cancel(kiln: *const Shaderkiln, request: *const Request) -> Status {
    // SAFETY: the header asks for pointers that are null or valid.
    guarded(|| unsafe {
        let kiln = reference(kiln, "kiln")?;
        with_request(request, |which| kiln.on_demand.cancel(which))?;
        Ok(Status::Ok)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_next_replaced(kiln: *const Shaderkiln, shader: *mut *const Shader) -> Status {
    guarded(|| {
        // SAFETY: the header asks for pointers that are null or valid.
        let (shader, kiln) = unsafe { (output(shader, std::ptr::null())?, reference(kiln, "kiln")?) };
        let Some((request, answer)) = kiln.on_demand.next_replaced() else { return Ok(Status::Pending) };
        *shader = Arc::into_raw(Arc::new(Shader::new(answer, Some(&request))));
        Ok(Status::Ok)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_release(shader: *const Shader) {
    if !shader.is_null() {
        // SAFETY: it came from `Arc::into_raw`, and each that was handed out is released once.
        drop(unsafe { Arc::from_raw(shader) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_set_file(
    kiln: *const Shaderkiln,
    path: *const c_char,
    content: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: the header asks for pointers that are null or valid.
    guarded(|| unsafe {
        let (kiln, path) = (reference(kiln, "kiln")?, required_text(path, "path")?);
        match &kiln.memory_files {
            Some(files) if content.is_null() => files.remove(path),
            Some(files) => files.set(path, bytes(content, size)?),
            None => {}
        }
        Ok(Status::Ok)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderkiln_refresh(kiln: *const Shaderkiln) -> Status {
    guarded(|| {
        // SAFETY: the header asks for a pointer that is null or valid.
        unsafe { reference(kiln, "kiln") }?.on_demand.refresh();
        Ok(Status::Ok)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_header_has_the_version_of_the_library() {
        let line = format!("#define SHADERKILN_VERSION \"{}\"", env!("CARGO_PKG_VERSION"));
        assert!(include_str!("../include/shaderkiln.h").contains(&line));
    }
}
