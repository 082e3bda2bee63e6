//! A guard is a job object. Windows ends the processes in it once its last handle is closed, as it is when we die.

#![allow(unsafe_code)]

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::Path;
use std::process::{Child, Command};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};

/// Dropping it ends the job.
pub(crate) struct Guard(OwnedHandle);

/// No process is needed to guard another here.
pub(crate) fn serve_if_guard() {}

impl Guard {
    /// Starts `command` under a new guard, if there can be one. If we die, `scratch` stays in the temporary folder.
    pub fn spawn(command: &mut Command, _scratch: &Path) -> io::Result<(Child, Option<Self>)> {
        let guard = Self::new();
        let child = command.spawn()?;
        if let Some(Self(job)) = &guard {
            // It fails if the child has ended already.
            // SAFETY: both handles are open.
            unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
        }
        Ok((child, guard))
    }

    fn new() -> Option<Self> {
        // SAFETY: both arguments are optional, and the result is null or a handle that is ours to close.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = OwnedHandle::try_from(job).ok()?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (start, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and `limits` is the structure for this class of information.
        let done =
            unsafe { SetInformationJobObject(job.as_raw_handle(), JobObjectExtendedLimitInformation, start, size) };
        (done != 0).then_some(Self(job))
    }
}
