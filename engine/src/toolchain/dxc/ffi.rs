//! The calls into `libdxcompiler`.
//!
//! It uses the interfaces that `dxc` itself uses, not `IDxcCompiler3`: they add defaults of their own, such as
//! embedding debug information that has nowhere else to go. The stand-in `dxc` of the tests includes this file, so it
//! depends on nothing else in the crate.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::marker::PhantomData;
use std::path::Path;
use std::ptr::{self, NonNull};

use widestring::{WideCString, WideChar};

/// The validator's file name. DXC asks the loader for it by this name alone.
pub(crate) const VALIDATOR: &str = if cfg!(windows) {
    "dxil.dll"
} else if cfg!(target_os = "macos") {
    "libdxil.dylib"
} else {
    "libdxil.so"
};

/// A loaded compiler library. It is never unloaded.
pub(crate) struct Dxc {
    create_instance: CreateInstance,
    /// The vtable slot of an interface's first method after `IUnknown`'s.
    first_slot: usize,
}

pub(crate) struct Input<'a> {
    pub name: &'a str,
    pub source: &'a [u8],
    pub arguments: &'a [String],
    /// Whether `#include` may read the disk.
    pub reads_files: bool,
}

pub(crate) enum Operation<'a> {
    Compile {
        entry: &'a str,
        profile: &'a str,
        wants_debug: bool,
    },
    #[allow(dead_code, reason = "only the stand-in `dxc` preprocesses")]
    Preprocess,
    /// The source is a container, and the object its listing.
    #[allow(dead_code, reason = "only the tests disassemble")]
    Disassemble,
}

pub(crate) struct Output {
    /// An `HRESULT`: negative on failure.
    pub status: i32,
    pub object: Vec<u8>,
    pub messages: String,
    pub debug: Option<(String, Vec<u8>)>,
}

#[repr(C)]
struct Guid(u32, u16, u16, [u8; 8]);

const fn guid(bits: u128) -> Guid {
    Guid((bits >> 96) as u32, (bits >> 80) as u16, (bits >> 64) as u16, (bits as u64).to_be_bytes())
}

const CLASS_COMPILER: Guid = guid(0x73e22d93_e6ce_47f3_b5bf_f0664f39c1b0);
const CLASS_LIBRARY: Guid = guid(0x6245d6af_66e0_48fd_80b4_4d271796748c);
const BLOB: Guid = guid(0x8ba5fb08_5195_40e2_ac58_0d989c3a0102);
const COMPILER_2: Guid = guid(0xa005a9d9_b8bb_4594_b5c9_0e633bec4d37);
const LIBRARY: Guid = guid(0xe5204dc7_d18c_4c3c_bdfb_851673980fe7);
const RESULT: Guid = guid(0x58346cda_dde7_4497_9461_6f87af5e0659);
const VERSION_INFO: Guid = guid(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e);

const CODE_PAGE_DETECT: u32 = 0;
const CODE_PAGE_UTF8: u32 = 65001;
const OUTPUT_PDB: u32 = 3;

type Raw = *mut c_void;
type Out = *mut Raw;
type Wide = *const WideChar;
type CreateInstance = unsafe extern "system" fn(*const Guid, *const Guid, Out) -> i32;

/// A method's place among its interface's own, and its signature.
struct Method<F>(usize, PhantomData<F>);

macro_rules! methods {
    ($($name:ident = $index:literal: fn($($parameter:ty),*) -> $result:ty;)*) => {
        $(const $name: Method<unsafe extern "system" fn(Raw $(, $parameter)*) -> $result> =
            Method($index, PhantomData);)*
    };
}

methods! {
    UNKNOWN_QUERY_INTERFACE = 0: fn(*const Guid, Out) -> i32;
    UNKNOWN_RELEASE = 2: fn() -> u32;
    VERSION_GET = 0: fn(*mut u32, *mut u32) -> i32;
    BLOB_POINTER = 0: fn() -> *const u8;
    BLOB_SIZE = 1: fn() -> usize;
    LIBRARY_COPY_TO_BLOB = 4: fn(*const u8, u32, u32, Out) -> i32;
    LIBRARY_INCLUDE_HANDLER = 6: fn(Out) -> i32;
    COMPILER_COMPILE = 0: fn(Raw, Wide, Wide, Wide, *const Wide, u32, Raw, u32, Raw, Out) -> i32;
    COMPILER_PREPROCESS = 1: fn(Raw, Wide, *const Wide, u32, Raw, u32, Raw, Out) -> i32;
    COMPILER_DISASSEMBLE = 2: fn(Raw, Out) -> i32;
    COMPILER_COMPILE_WITH_DEBUG = 3: fn(Raw, Wide, Wide, Wide, *const Wide, u32, Raw, u32, Raw, Out, Out, Out) -> i32;
    RESULT_STATUS = 0: fn(*mut i32) -> i32;
    RESULT_OBJECT = 1: fn(Out) -> i32;
    RESULT_MESSAGES = 2: fn(Out) -> i32;
    RESULT_OUTPUT = 4: fn(u32, *const Guid, Out, Out) -> i32;
}

const UNKNOWN_SLOTS: usize = 3;
const DESTRUCTOR_SLOTS: usize = 2;

/// One reference to a live COM object.
struct Object(NonNull<c_void>);

impl Object {
    /// # Safety
    /// `call` must leave null or a reference that is ours to release.
    unsafe fn receive(call: impl FnOnce(Out) -> i32) -> Result<Object, String> {
        let mut raw = ptr::null_mut();
        let status = call(&raw mut raw);
        match NonNull::new(raw) {
            Some(object) if status >= 0 => Ok(Object(object)),
            _ => Err(format!("error code {status:#010x}")),
        }
    }

    fn raw(&self) -> Raw {
        self.0.as_ptr()
    }

    /// # Safety
    /// The object's vtable must hold `method`, counting from `first_slot`.
    unsafe fn method<F: Copy>(&self, first_slot: usize, method: Method<F>) -> F {
        // SAFETY: a COM object starts with a pointer to its vtable, and `F` is a function pointer like each slot.
        unsafe { self.0.cast::<*const F>().read().add(first_slot + method.0).read() }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: every interface starts with `IUnknown`'s three methods, and this reference is ours.
        unsafe { self.method(0, UNKNOWN_RELEASE)(self.raw()) };
    }
}

impl Dxc {
    /// Runs the library's code in this process, so `path` must be a compiler that the user chose.
    pub(crate) fn load(path: &Path) -> Result<Dxc, String> {
        #[cfg(target_os = "linux")]
        use_utf8_locale();
        // Loaded first, the validator is found by name though its folder is on no search path of this program's.
        // SAFETY: loading runs initializers, which are trusted like the rest of the user's compiler.
        let (validator, library) =
            unsafe { (libloading::Library::new(path.with_file_name(VALIDATOR)), libloading::Library::new(path)) };
        std::mem::forget(validator);
        let library = Box::leak(Box::new(library.map_err(|error| error.to_string())?));
        // SAFETY: this is the signature in dxcapi.h, and the leaked library outlives the pointer.
        let create_instance = unsafe { library.get::<CreateInstance>(b"DxcCreateInstance\0") };
        let mut dxc =
            Dxc { create_instance: *create_instance.map_err(|error| error.to_string())?, first_slot: UNKNOWN_SLOTS };
        if !cfg!(windows) && dxc.has_destructor_slots()? {
            dxc.first_slot += DESTRUCTOR_SLOTS;
        }
        dxc.create(&CLASS_COMPILER, &COMPILER_2)?;
        Ok(dxc)
    }

    /// Older builds outside Windows give `IUnknown` a virtual destructor, which moves every later method by two slots.
    fn has_destructor_slots(&self) -> Result<bool, String> {
        let throwaway = self.create(&CLASS_COMPILER, &VERSION_INFO)?;
        let (mut major, mut minor) = (u32::MAX, u32::MAX);
        // SAFETY: slot 3 is `GetVersion`, or else the destructor that frees nothing. That one takes only `this`, and
        // these platforms' calling conventions let it ignore the other arguments.
        unsafe { throwaway.method(UNKNOWN_SLOTS, VERSION_GET)(throwaway.raw(), &raw mut major, &raw mut minor) };
        let destroyed = major == u32::MAX;
        if destroyed {
            std::mem::forget(throwaway);
        }
        Ok(destroyed)
    }

    fn create(&self, class: &Guid, interface: &Guid) -> Result<Object, String> {
        // SAFETY: `DxcCreateInstance` reads two GUIDs and hands over a reference.
        unsafe { Object::receive(|out| (self.create_instance)(class, interface, out)) }
    }

    /// An error means that the library gave no result at all; a refused shader is an `Output`.
    pub(crate) fn run(&self, input: &Input, operation: &Operation) -> Result<Output, String> {
        let wide = |text: &str| WideCString::from_str(text).map_err(|_| "an argument holds a NUL character".to_owned());
        let name = wide(input.name)?;
        let arguments = input.arguments.iter().map(|argument| wide(argument)).collect::<Result<Vec<_>, _>>()?;
        let pointers: Vec<Wide> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let count = u32::try_from(pointers.len()).map_err(|_| "too many arguments")?;
        let (source, includes) = self.source_and_includes(input)?;
        let compiler = self.create(&CLASS_COMPILER, &COMPILER_2)?;

        let none: Raw = ptr::null_mut();
        let (this, source, name, words) = (compiler.raw(), source.raw(), name.as_ptr(), pointers.as_ptr());
        let includes = includes.as_ref().map_or(none, Object::raw);
        let mut pdb = none;
        let result = match *operation {
            // SAFETY: `compiler` is an `IDxcCompiler2`, every pointer outlives the call, and the nulls are optional.
            Operation::Preprocess => unsafe {
                let preprocess = compiler.method(self.first_slot, COMPILER_PREPROCESS);
                Object::receive(|out| preprocess(this, source, name, words, count, none, 0, includes, out))?
            },
            // SAFETY: as for `Preprocess`, and the listing is an `IDxcBlob`.
            Operation::Disassemble => unsafe {
                let disassemble = compiler.method(self.first_slot, COMPILER_DISASSEMBLE);
                let object = self.bytes(&Object::receive(|out| disassemble(this, source, out))?);
                return Ok(Output { status: 0, object, messages: String::new(), debug: None });
            },
            Operation::Compile { entry, profile, wants_debug } => {
                let (entry, profile) = (wide(entry)?, wide(profile)?);
                let (entry, profile, pdb) = (entry.as_ptr(), profile.as_ptr(), &raw mut pdb);
                // SAFETY: as for `Preprocess`.
                unsafe {
                    Object::receive(|out| {
                        if wants_debug {
                            let compile = compiler.method(self.first_slot, COMPILER_COMPILE_WITH_DEBUG);
                            compile(
                                this,
                                source,
                                name,
                                entry,
                                profile,
                                words,
                                count,
                                none,
                                0,
                                includes,
                                out,
                                none.cast(),
                                pdb,
                            )
                        } else {
                            let compile = compiler.method(self.first_slot, COMPILER_COMPILE);
                            compile(this, source, name, entry, profile, words, count, none, 0, includes, out)
                        }
                    })?
                }
            }
        };
        let pdb = NonNull::new(pdb).map(Object);
        // SAFETY: all three methods return an `IDxcOperationResult`, and the PDB as an `IDxcBlob`.
        Ok(unsafe { self.read_result(&result, pdb.as_ref()) })
    }

    fn source_and_includes(&self, input: &Input) -> Result<(Object, Option<Object>), String> {
        let size = u32::try_from(input.source.len()).map_err(|_| "the source is too large")?;
        let code_page = if str::from_utf8(input.source).is_ok() { CODE_PAGE_UTF8 } else { CODE_PAGE_DETECT };
        let library = self.create(&CLASS_LIBRARY, &LIBRARY)?;
        // SAFETY: `library` is an `IDxcLibrary`, which copies the `size` bytes and hands over references.
        unsafe {
            let copy = library.method(self.first_slot, LIBRARY_COPY_TO_BLOB);
            let handler = library.method(self.first_slot, LIBRARY_INCLUDE_HANDLER);
            let source = Object::receive(|out| copy(library.raw(), input.source.as_ptr(), size, code_page, out))?;
            let includes = input.reads_files.then(|| Object::receive(|out| handler(library.raw(), out)));
            Ok((source, includes.transpose()?))
        }
    }

    /// # Safety
    /// `result` must be an `IDxcOperationResult`, and `pdb` an `IDxcBlob`.
    unsafe fn read_result(&self, result: &Object, pdb: Option<&Object>) -> Output {
        let mut status = -1;
        // SAFETY: these are methods of `result`, and two of them hand over an `IDxcBlob` or null.
        unsafe {
            result.method(self.first_slot, RESULT_STATUS)(result.raw(), &raw mut status);
            let [object, messages] = [RESULT_OBJECT, RESULT_MESSAGES].map(|method| {
                let blob = Object::receive(|out| result.method(self.first_slot, method)(result.raw(), out));
                blob.map(|blob| self.bytes(&blob)).unwrap_or_default()
            });
            let messages = String::from_utf8_lossy(&messages).replace('\0', "");
            let debug = pdb.map(|pdb| (self.pdb_name(result).unwrap_or_else(|| "shader.pdb".into()), self.bytes(pdb)));
            Output { status, object, messages, debug }
        }
    }

    /// `CompileWithDebug` offers the name too, but in memory that only COM's allocator can free.
    fn pdb_name(&self, result: &Object) -> Option<String> {
        let mut name = ptr::null_mut();
        // SAFETY: any object can be asked for `IDxcResult`, whose `GetOutput` hands over two blobs.
        let bytes = unsafe {
            let query = result.method(0, UNKNOWN_QUERY_INTERFACE);
            let result = Object::receive(|out| query(result.raw(), &RESULT, out)).ok()?;
            let output = result.method(self.first_slot, RESULT_OUTPUT);
            Object::receive(|out| output(result.raw(), OUTPUT_PDB, &BLOB, out, &raw mut name)).ok()?;
            self.bytes(&Object(NonNull::new(name)?))
        };
        let units: Vec<WideChar> = bytes.as_chunks().0.iter().map(|unit| WideChar::from_ne_bytes(*unit)).collect();
        Some(WideCString::from_vec_truncate(units).to_string_lossy())
    }

    /// # Safety
    /// `blob` must be an `IDxcBlob`.
    unsafe fn bytes(&self, blob: &Object) -> Vec<u8> {
        // SAFETY: a blob owns `size` bytes at `start` for as long as it lives.
        unsafe {
            let start = blob.method(self.first_slot, BLOB_POINTER)(blob.raw());
            let size = blob.method(self.first_slot, BLOB_SIZE)(blob.raw());
            if start.is_null() { Vec::new() } else { std::slice::from_raw_parts(start, size).to_vec() }
        }
    }
}

/// DXC converts names through the locale `en_US.UTF-8`. Where that is not installed, as in most containers, it stays in
/// the current one, and in "C" fails on any name that is not ASCII.
#[cfg(target_os = "linux")]
fn use_utf8_locale() {
    use std::ffi::{c_char, c_int};
    const LC_CTYPE: c_int = 0;
    unsafe extern "C" {
        fn setlocale(category: c_int, locale: *const c_char) -> *mut c_char;
    }
    // SAFETY: the name is a C string, and only the thread that loads and calls DXC uses the locale.
    unsafe { setlocale(LC_CTYPE, c"C.UTF-8".as_ptr()) };
}
