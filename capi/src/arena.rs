//! Owns the strings and arrays that C data points to.

use std::any::Any;
use std::ffi::{CString, c_char};

/// What it is given stays at its address until it is dropped.
#[derive(Default)]
pub(crate) struct Arena(Vec<Box<dyn Any>>);

/// A pointer and a count, which stand side by side in the header's structs.
#[repr(C)]
pub(crate) struct Array<T> {
    pub start: *const T,
    pub count: usize,
}

impl<T> Array<T> {
    /// The caller keeps the items alive. An empty array is null.
    pub fn borrowed(items: &[T]) -> Self {
        Self { start: if items.is_empty() { std::ptr::null() } else { items.as_ptr() }, count: items.len() }
    }
}

/// A NUL would cut the text short, so it is left out.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

impl Arena {
    pub fn keep<T: 'static>(&mut self, items: Vec<T>) -> Array<T> {
        let array = Array::borrowed(&items);
        self.0.push(Box::new(items));
        array
    }

    pub fn array<I: IntoIterator, T: 'static>(
        &mut self,
        items: I,
        convert: impl Fn(I::Item, &mut Self) -> T,
    ) -> Array<T> {
        let converted = items.into_iter().map(|item| convert(item, self)).collect();
        self.keep(converted)
    }

    pub fn text(&mut self, text: &str) -> *const c_char {
        self.keep(c_string(text).into_bytes_with_nul()).start.cast()
    }

    pub fn text_or_empty(&mut self, text: &Option<String>) -> *const c_char {
        self.text(text.as_deref().unwrap_or_default())
    }
}
