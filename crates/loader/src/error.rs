//! Why a library was refused.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A library that cannot be used. It displays as one line that names the file and the cause.
#[derive(Clone, Debug)]
pub struct LoadError {
    path: Option<PathBuf>,
    cause: Cause,
}

impl LoadError {
    pub(crate) fn new(path: Option<&Path>, cause: Cause) -> Self {
        Self { path: path.map(Path::to_owned), cause }
    }

    /// Returns the file as it was named, unless the source is linked in.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Returns the cause alone, on one line, for a caller that shows the path itself.
    pub fn cause(&self) -> String {
        one_line(&self.cause.to_string())
    }

    /// Returns a stable name for the cause, in kebab case.
    pub fn code(&self) -> &'static str {
        self.cause.code_and_hint().0
    }

    /// Returns what to do about it.
    pub fn hint(&self) -> &'static str {
        self.cause.code_and_hint().1
    }

    /// Whether an isolated library's process failed, so that the same file may load another time.
    pub fn is_transient(&self) -> bool {
        use Cause::{Crashed, Garbled, Memory, NoProcess, Overdue, Overwritten};
        matches!(
            self.cause,
            Crashed { .. } | Overdue(_) | Memory(_) | Garbled | NoProcess { .. } | Overwritten
        )
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.path().map_or("a linked source".into(), Path::to_string_lossy);
        write!(formatter, "{}: {}", one_line(&subject), self.cause())
    }
}

impl std::error::Error for LoadError {}

/// File names and a library's own messages can hold line breaks and terminal escapes.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum Cause {
    #[error("cannot be read: {0}")]
    Unreadable(String),
    #[error("is not a regular file")]
    NotAFile,
    #[error("is empty")]
    Empty,
    #[error("is not a shared library")]
    NotALibrary,
    #[error("is built for {found}, and this host for {wanted}")]
    Foreign { found: String, wanted: String },
    #[error("is truncated or damaged: {0}")]
    Truncated(String),
    #[cfg_attr(not(unix), allow(dead_code))]
    #[error("{0}")]
    Writable(String),
    #[error("its pin {0:?} is not 64 hexadecimal digits")]
    BadPin(String),
    #[error("its SHA-256 is {found}, not the pinned {pinned}")]
    PinMismatch { found: String, pinned: String },
    #[error("has changed since this process loaded it, so its pin cannot be checked")]
    Replaced,
    #[error("is not a skillrack source: it exports no entry point of ABI 1")]
    NotASource,
    #[error("the system cannot load it: {0}")]
    Unloadable(String),
    #[error("its ABI does not match this host's: {0}")]
    Abi(String),
    #[error("{0}")]
    Description(String),
    #[error("needs skillrack {required}, and this is {host}")]
    HostVersion { required: String, host: String },
    #[error("its process ended ({status}){}", after_printing(.last_output.as_deref()))]
    Crashed { status: String, last_output: Option<String> },
    #[error("its process gave no answer within {0:?}, and was killed")]
    Overdue(Duration),
    #[error("its process, or one listing, passed the memory limit of {} MiB, so the process was killed", .0 >> 20)]
    Memory(u64),
    #[error("its process wrote something that is no answer to the host's pipe, and was killed")]
    Garbled,
    #[error("its source is closed")]
    Closed,
    #[error("its file has been overwritten, so the build that was loaded cannot start again")]
    Overwritten,
    #[error("the program that would run it, {program}, cannot be started: {cause}")]
    NoProcess { program: String, cause: String },
}

fn after_printing(line: Option<&str>) -> String {
    line.map(|line| format!(" after it printed: {line}")).unwrap_or_default()
}

impl Cause {
    fn code_and_hint(&self) -> (&'static str, &'static str) {
        const REINSTALL: &str = "copy or build the library again";
        match self {
            Self::Unreadable(_) => ("library-unreadable", "check the path and its permissions"),
            Self::NotAFile => ("library-not-a-file", "name the library's own file"),
            Self::Empty => ("library-empty", REINSTALL),
            Self::NotALibrary => {
                ("library-format", "name the built library (crate-type \"cdylib\", or cc -shared)")
            }
            Self::Foreign { .. } => ("library-foreign", "get a build for this system and processor"),
            Self::Truncated(_) => ("library-truncated", REINSTALL),
            Self::Writable(_) => {
                ("library-writable", "have you or root own the library and its folder, and `chmod go-w` both")
            }
            Self::BadPin(_) => ("library-pin", "pin the first word that `sha256sum` prints"),
            Self::PinMismatch { .. } => {
                ("library-pin", "restore the pinned file, or pin this one if you trust it")
            }
            Self::Replaced => ("library-pin", "restart the host: a library is never unloaded"),
            Self::NotASource => (
                "library-not-a-source",
                "a source calls `export_source!`, or defines `skillrack_provider_v1` in C",
            ),
            Self::Unloadable(_) => {
                ("library-unloadable", "install what it depends on, or build it on this system")
            }
            Self::Abi(_) => ("library-abi", "build it again with a released skillrack-sdk or skillrack.h"),
            Self::Description(_) => ("library-description", "tell the library's author"),
            Self::HostVersion { .. } => {
                ("library-host-version", "use versions of skillrack and the library that match")
            }
            Self::Crashed { .. } | Self::Garbled | Self::Closed => {
                ("library-crashed", "tell the library's author")
            }
            Self::Overdue(_) => {
                ("library-overdue", "look for a call that never returns, or raise the deadline")
            }
            Self::Memory(_) => ("library-memory", "raise its memory limit, or tell the library's author"),
            Self::Overwritten => {
                ("library-overwritten", "install a new build by renaming it over the old one")
            }
            Self::NoProcess { .. } => {
                ("library-no-process", "install the `skillrack` program, or have the host name its path")
            }
        }
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
