//! The calls into `d3dcompiler_47.dll`.
//!
//! The tests include this file to ask FXC directly, so it depends on nothing else in the crate.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::{self, NonNull};

/// A loaded compiler library. It is never unloaded.
pub(crate) struct Fxc(&'static libloading::Library);

/// Finds an included file, given its name as written, whether that is in angle brackets, and the file that includes it.
///
/// Files are numbered in the order in which they were found, from 1. The main file is 0.
pub(crate) type FindInclude<'a> = dyn FnMut(&str, bool, usize) -> Option<String> + 'a;

pub(crate) struct Input<'a> {
    pub name: &'a str,
    pub source: &'a str,
    pub defines: &'a [(&'a str, &'a str)],
}

pub(crate) enum Operation<'a> {
    /// The bits are `D3DCompile`'s two sets of flags.
    Compile { entry: &'a str, profile: &'a str, bits: [u32; 2] },
    #[allow(dead_code, reason = "only the tests preprocess")]
    Preprocess,
}

pub(crate) struct Output {
    /// An `HRESULT`: negative on failure.
    pub status: i32,
    pub object: Vec<u8>,
    pub messages: String,
}

type Text = *const c_char;
type Out = *mut Option<Blob>;
type Handler<'a, 'b> = *mut Includes<'a, 'b>;
type Defines = *const [Text; 2];
type Compile =
    unsafe extern "system" fn(*const u8, usize, Text, Defines, Handler, Text, Text, u32, u32, Out, Out) -> i32;
type Preprocess = unsafe extern "system" fn(*const u8, usize, Text, Defines, Handler, Out, Out) -> i32;
type Strip = unsafe extern "system" fn(*const u8, usize, u32, Out) -> i32;

const FAILURE: i32 = 0x8000_4005_u32.cast_signed();

impl Fxc {
    /// Runs the library's code in this process, so `path` must be a compiler that the user chose.
    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: loading runs initializers, which are trusted like the rest of the user's compiler.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| error.to_string())?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// # Safety
    /// `F` must be the function's signature.
    unsafe fn function<F: Copy>(&self, name: &CStr) -> Result<F, String> {
        // SAFETY: the caller vouches for the signature, and the leaked library outlives the pointer.
        unsafe { self.0.get::<F>(name.to_bytes_with_nul()) }.map(|symbol| *symbol).map_err(|error| error.to_string())
    }

    /// An error means that the library gave no result at all; a refused shader is an `Output`.
    pub(crate) fn run(&self, input: &Input, operation: &Operation, find: &mut FindInclude) -> Result<Output, String> {
        let c_text = |text: &str| CString::new(text).map_err(|_| "an argument holds a NUL character".to_owned());
        let defines = input.defines.iter().map(|(name, value)| Ok([c_text(name)?, c_text(value)?]));
        let defines: Vec<[CString; 2]> = defines.collect::<Result<_, String>>()?;
        let pairs = defines.iter().map(|pair| pair.each_ref().map(|text| text.as_ptr()));
        let pairs: Vec<[Text; 2]> = pairs.chain([[ptr::null(); 2]]).collect();
        let (name, source, size) = (c_text(input.name)?, input.source.as_ptr(), input.source.len());
        let mut includes = Includes { methods: &INCLUDE_METHODS, find, texts: Vec::new() };
        let (mut object, mut messages) = (None, None);
        let (includes, object_out, messages_out) = (&raw mut includes, &raw mut object, &raw mut messages);
        // SAFETY: these are the signatures in d3dcompiler.h, and every pointer outlives the call.
        let status = unsafe {
            match *operation {
                Operation::Compile { entry, profile, bits: [first_bits, second_bits] } => {
                    let (entry, profile) = (c_text(entry)?, c_text(profile)?);
                    self.function::<Compile>(c"D3DCompile")?(
                        source,
                        size,
                        name.as_ptr(),
                        pairs.as_ptr(),
                        includes,
                        if entry.is_empty() { ptr::null() } else { entry.as_ptr() },
                        profile.as_ptr(),
                        first_bits,
                        second_bits,
                        object_out,
                        messages_out,
                    )
                }
                Operation::Preprocess => {
                    let preprocess = self.function::<Preprocess>(c"D3DPreprocess")?;
                    preprocess(source, size, name.as_ptr(), pairs.as_ptr(), includes, object_out, messages_out)
                }
            }
        };
        let [object, messages] = [object, messages].map(|blob| blob.as_ref().map(Blob::bytes).unwrap_or_default());
        Ok(Output { status, object, messages: String::from_utf8_lossy(&messages).replace('\0', "") })
    }

    /// The container without the parts that these `D3DCOMPILER_STRIP_` bits name.
    pub(crate) fn strip(&self, container: &[u8], bits: u32) -> Result<Vec<u8>, String> {
        let mut stripped = None;
        // SAFETY: this is the signature in d3dcompiler.h, and every pointer outlives the call.
        let status = unsafe {
            self.function::<Strip>(c"D3DStripShader")?(container.as_ptr(), container.len(), bits, &raw mut stripped)
        };
        stripped.as_ref().map(Blob::bytes).ok_or_else(|| format!("cannot strip the shader: error code {status:#010x}"))
    }
}

/// One reference to an `ID3DBlob`, which starts with a pointer to its methods.
#[repr(transparent)]
struct Blob(NonNull<&'static BlobMethods>);

#[repr(C)]
struct BlobMethods {
    query_interface_and_add_ref: [*const c_void; 2],
    release: unsafe extern "system" fn(NonNull<&'static BlobMethods>) -> u32,
    start: unsafe extern "system" fn(NonNull<&'static BlobMethods>) -> *const u8,
    size: unsafe extern "system" fn(NonNull<&'static BlobMethods>) -> usize,
}

impl Blob {
    fn bytes(&self) -> Vec<u8> {
        // SAFETY: a blob owns `size` bytes at `start` for as long as it lives.
        unsafe {
            let (start, size) = ((self.0.as_ref().start)(self.0), (self.0.as_ref().size)(self.0));
            if start.is_null() { Vec::new() } else { std::slice::from_raw_parts(start, size).to_vec() }
        }
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        // SAFETY: this reference is ours.
        unsafe { (self.0.as_ref().release)(self.0) };
    }
}

/// An `ID3DInclude`.
#[repr(C)]
struct Includes<'a, 'b> {
    methods: &'static IncludeMethods,
    find: &'a mut FindInclude<'b>,
    /// FXC names an including file by the address of its text. A NUL ends each, so that even an empty one has its own.
    texts: Vec<String>,
}

#[repr(C)]
struct IncludeMethods {
    open: unsafe extern "system" fn(Handler, u32, Text, *const u8, *mut *const u8, *mut u32) -> i32,
    close: extern "system" fn(Handler, *const u8) -> i32,
}

static INCLUDE_METHODS: IncludeMethods = IncludeMethods { open, close };

/// # Safety
/// The arguments must be those of `ID3DInclude::Open`.
unsafe extern "system" fn open(
    this: Handler,
    kind: u32,
    name: Text,
    includer: *const u8,
    start: *mut *const u8,
    size: *mut u32,
) -> i32 {
    const ANGLED: u32 = 1;
    // SAFETY: FXC passes back the handler that it was given, on the same thread, and a C string.
    let (this, name) = unsafe { (&mut *this, CStr::from_ptr(name).to_string_lossy()) };
    let includer = this.texts.iter().position(|text| text.as_ptr() == includer).map_or(0, |index| index + 1);
    let Some(text) = (this.find)(&name, kind == ANGLED, includer) else { return FAILURE };
    let Ok(length) = u32::try_from(text.len()) else { return FAILURE };
    let text = text + "\0";
    // SAFETY: both point at FXC's own variables, and `texts` keeps the text until the compile has ended.
    unsafe { (start.write(text.as_ptr()), size.write(length)) };
    this.texts.push(text);
    0
}

extern "system" fn close(_: Handler, _: *const u8) -> i32 {
    0
}
