//! Ends a process tree on Windows through a job object, which a process's children join by themselves.

use std::ffi::OsStr;
use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::path::{Path, PathBuf};

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

/// A job whose processes end when it is closed, be that by the host's own death.
pub(super) struct Family(Job);

impl Family {
    pub(super) fn new(root: RawHandle) -> Option<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok()?;
        job.assign_process(root as isize).ok()?;
        Some(Self(job))
    }

    pub(super) fn survey(&mut self) {}

    pub(super) fn ask_to_end(&self) {}

    pub(super) fn freeze(&self) {}

    pub(super) fn kill(self) {}

    pub(super) fn release(self) {
        let _ = self.0.set_extended_limit_info(&ExtendedLimitInfo::new());
    }
}

/// Returns what to start for `name`, looking in `path` or else in this process's `PATH`.
///
/// Windows itself finds only `.exe` files, and npm installs its programs as `.cmd` files.
pub fn find_program(name: impl AsRef<OsStr>, path: Option<&OsStr>, cwd: &Path) -> PathBuf {
    let path = path.map(OsStr::to_owned).or_else(|| std::env::var_os("PATH"));
    which::which_in(&name, path, cwd).unwrap_or_else(|_| name.as_ref().into())
}

/// Keeps this process's standard streams from the children that are given others.
///
/// Windows hands them to every child, so whoever reads this process's output would wait for each background job.
#[allow(unsafe_code)]
pub fn withhold_own_streams() {
    for stream in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only changes a flag, and fails if the handle is not valid.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}
