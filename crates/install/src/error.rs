//! Why a step is refused, or fails.

use std::io;
use std::path::Path;

/// The outcome of a step.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a failure.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// What a program can branch on.
    pub kind: ErrorKind,
    /// The cause.
    pub message: String,
    /// What to do about it.
    pub hint: Option<String>,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A source is spelt wrongly.
    InvalidInput,
    /// There is no such folder or lock.
    NotFound,
    /// The source or the lock has no skill of that name.
    UnknownSkill,
    /// Git failed, or a skill cannot be read.
    SourceFailed,
    /// A lock cannot be read.
    BadLock,
    /// A name, path or link leads out of its folder.
    UnsafePath,
    /// A source is past a limit.
    TooLarge,
    /// The source does not have the files that the lock pins.
    DigestMismatch,
    /// An installed skill has been edited.
    LocalEdit,
    /// Something else has the skill's name.
    NameTaken,
    /// Another run changed the lock while this one was being reviewed.
    Stale,
    /// The disk refused.
    Storage,
    /// The watcher asked for the step to stop.
    Cancelled,
}

impl ErrorKind {
    /// Returns its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid_input",
            Self::NotFound => "not_found",
            Self::UnknownSkill => "unknown_skill",
            Self::SourceFailed => "source_failed",
            Self::BadLock => "bad_lock",
            Self::UnsafePath => "unsafe_path",
            Self::TooLarge => "too_large",
            Self::DigestMismatch => "digest_mismatch",
            Self::LocalEdit => "local_edit",
            Self::NameTaken => "name_taken",
            Self::Stale => "stale",
            Self::Storage => "storage",
            Self::Cancelled => "cancelled",
        }
    }

    pub(crate) fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into(), hint: None }
    }
}

impl Error {
    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn about(mut self, skill: &str) -> Self {
        self.message = format!("`{skill}`: {}", self.message);
        self
    }

    pub(crate) fn cancelled() -> Self {
        ErrorKind::Cancelled.because("interrupted")
    }
}

/// Names the action and the file in an I/O error.
pub(crate) fn cannot(action: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| ErrorKind::Storage.because(format!("cannot {action} {}: {cause}", path.display()))
}
