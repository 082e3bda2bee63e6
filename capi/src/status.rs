//! Errors and panics as statuses, with their text kept for the calling thread.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use kiln_engine::{ArchiveError, Error};

use crate::arena::c_string;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum Status {
    Ok,
    Pending,
    Failed,
    CompilerFault,
    BadRequest,
    NotBuilt,
    BadProject,
    Cancelled,
    BadArgument,
    SystemError,
    InternalError,
}

impl Status {
    pub(crate) fn of(error: &Error) -> Self {
        match error {
            Error::Request(_) | Error::Archive(ArchiveError::BadKey(_) | ArchiveError::Excluded) => Self::BadRequest,
            Error::Archive(ArchiveError::Failed) => Self::Failed,
            Error::Archive(ArchiveError::NotBuilt) => Self::NotBuilt,
            Error::Compiler(_) => Self::CompilerFault,
            Error::Cancelled => Self::Cancelled,
            Error::Io { .. } | Error::System { .. } => Self::SystemError,
            Error::Internal(_) => Self::InternalError,
            _ => Self::BadProject,
        }
    }
}

pub(crate) struct Failure {
    status: Status,
    message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(Status::of(&error), error)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// A thread that is ending has no place for the text any more.
pub(crate) fn set_last_error(message: &str) {
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(message)));
}

pub(crate) fn last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a function that C has called.
pub(crate) fn guarded(body: impl FnOnce() -> Result<Status, Failure>) -> Status {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(Error::of_panic(&*panic).into()));
    result.unwrap_or_else(|Failure { status, message }| {
        set_last_error(&message);
        status
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_status_with_its_message() {
        assert_eq!(guarded(|| panic!("no {}", 7)), Status::InternalError);
        assert!(LAST_ERROR.with_borrow(|last| last.to_string_lossy().ends_with("no 7")));
    }
}
