//! Reads what C passes. Each function here asks that its pointers be null, or valid for the rest of the call.

use std::ffi::{CStr, c_char, c_void};
use std::path::PathBuf;
use std::time::Duration;

use kiln_engine::{Settings, Which};
use smallvec::SmallVec;

use crate::status::{Failure, Status};

#[repr(C)]
pub struct Options {
    project: *const c_char,
    manifest: *const c_char,
    compiler: *const c_char,
    worker: *const c_char,
    cache_folder: *const c_char,
    used_file: *const c_char,
    cache_limit: u64,
    threads: u32,
    timeout_seconds: u32,
    keep_last_good: u32,
}

#[repr(C)]
pub struct Macro {
    pub(crate) name: *const c_char,
    pub(crate) value: *const c_char,
}

#[repr(C)]
pub struct Request {
    pub(crate) shader: *const c_char,
    pub(crate) target: *const c_char,
    pub(crate) macros: *const Macro,
    pub(crate) macro_count: usize,
    pub(crate) step: *const c_char,
}

pub(crate) struct ReadOptions<'a> {
    pub project: &'a str,
    pub manifest: Option<&'a str>,
    pub used_file: Option<&'a str>,
    pub settings: Settings,
}

impl Options {
    pub(crate) unsafe fn read(&self) -> Result<ReadOptions<'_>, Failure> {
        // SAFETY: the caller vouches for each field.
        let read = |field, name| unsafe { text(field, name) };
        let mut settings = Settings::default();
        settings.compiler = read(self.compiler, "compiler")?.map(PathBuf::from);
        settings.worker = read(self.worker, "worker")?.map(PathBuf::from);
        settings.cache_folder = read(self.cache_folder, "cache_folder")?.map(PathBuf::from);
        settings.threads = self.threads as usize;
        settings.keep_stale = self.keep_last_good != 0;
        settings.cache_limit = Some(self.cache_limit).filter(|&limit| limit != 0);
        if self.timeout_seconds != 0 {
            settings.timeout = Duration::from_secs(self.timeout_seconds.into());
        }
        Ok(ReadOptions {
            project: read(self.project, "project")?.unwrap_or("."),
            manifest: read(self.manifest, "manifest")?,
            used_file: read(self.used_file, "used_file")?,
            settings,
        })
    }
}

fn bad(name: &str, problem: &str) -> Failure {
    Failure::new(Status::BadArgument, format!("`{name}` {problem}"))
}

pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T, Failure> {
    // SAFETY: the caller vouches for it.
    unsafe { pointer.as_ref() }.ok_or_else(|| bad(name, "is null"))
}

/// The place for a result. It is set to `initial` first, so that it is defined whatever fails.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, initial: T) -> Result<&'a mut T, Failure> {
    if pointer.is_null() {
        return Err(Failure::new(Status::BadArgument, "the pointer for the result is null"));
    }
    // SAFETY: the caller vouches for it, and it holds a value before it is borrowed.
    unsafe {
        pointer.write(initial);
        Ok(&mut *pointer)
    }
}

unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>, Failure> {
    // SAFETY: the caller vouches that a NUL ends it.
    let read = || unsafe { CStr::from_ptr(pointer) }.to_str().map_err(|_| bad(name, "is not UTF-8"));
    (!pointer.is_null()).then(read).transpose()
}

pub(crate) unsafe fn required_text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Failure> {
    // SAFETY: the caller vouches for it.
    unsafe { text(pointer, name) }?.ok_or_else(|| bad(name, "is null"))
}

unsafe fn items<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() => Err(bad(name, "is null")),
        // No object is this large, so the count is likely a negative number.
        _ if count > isize::MAX as usize / size_of::<T>() => Err(bad(name, "is too long")),
        // SAFETY: the caller vouches for this many items.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

pub(crate) unsafe fn bytes<'a>(start: *const c_void, size: usize) -> Result<&'a [u8], Failure> {
    // SAFETY: the caller vouches for this many bytes.
    unsafe { items(start.cast(), size, "bytes") }
}

pub(crate) unsafe fn with_request<T>(request: *const Request, ask: impl FnOnce(&Which) -> T) -> Result<T, Failure> {
    // A game may ask each frame, so the usual request allocates nothing.
    let mut defines = SmallVec::<[(&str, &str); 64]>::new();
    let mut which = Which::default();
    // SAFETY: the caller vouches for the request and for all that it points to.
    unsafe {
        let request = reference(request, "request")?;
        for Macro { name, value } in items(request.macros, request.macro_count, "macros")? {
            defines.push((required_text(*name, "name")?, text(*value, "value")?.unwrap_or("1")));
        }
        which.shader = text(request.shader, "shader")?;
        which.target = text(request.target, "target")?;
        which.step = text(request.step, "step")?;
    }
    which.defines = &defines;
    Ok(ask(&which))
}
