//! The one error that crosses into the host's language.

use serde::Serialize;
use skillrack::{ErrorKind, OpenRequest};

/// The result of a method.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a failure. Its kind is one of [`ErrorKind`]'s, or `closed`, `forked_process`,
/// `callback_failed`, `stopped_by_hook` or `internal`.
#[derive(Clone, Debug, Serialize)]
pub struct Error {
    kind: &'static str,
    message: String,
    hint: Option<String>,
    suggestions: Box<[String]>,
    request: Option<Box<OpenRequest>>,
}

impl Error {
    /// Returns `{kind, message, hint, suggestions, request}`.
    pub fn to_json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    fn new(kind: &'static str, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, suggestions: Box::default(), request: None }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput.as_str(), message)
    }

    pub(crate) fn no_method(method: &str) -> Self {
        Self::invalid(format!("there is no method `{method}`"))
    }

    pub(crate) fn unknown_skill(name: &str) -> Self {
        Self::new(ErrorKind::UnknownSkill.as_str(), format!("there is no skill `{}`", name.escape_debug()))
    }

    pub(crate) fn not_found(message: String) -> Self {
        Self::new(ErrorKind::NotFound.as_str(), message)
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled.as_str(), "the call was cancelled")
    }

    pub(crate) fn closed(message: &str) -> Self {
        Self::new("closed", message)
    }

    pub(crate) fn forked_process() -> Self {
        let hint = "open a new rack in this process, and restore saved sessions on it";
        let message = "this was opened before the process forked, and its threads did not come along";
        Self { hint: Some(hint.into()), ..Self::new("forked_process", message) }
    }

    pub(crate) fn callback_failed(message: String) -> Self {
        Self::new("callback_failed", message)
    }

    pub(crate) fn stopped_by_hook(reason: &str) -> Self {
        Self::new("stopped_by_hook", format!("a hook stopped the turn: {reason}"))
    }

    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new("internal", message)
    }
}

impl From<skillrack::Error> for Error {
    fn from(error: skillrack::Error) -> Self {
        Self {
            hint: error.hint().map(Into::into),
            suggestions: error.suggestions().into(),
            request: error.request().cloned().map(Box::new),
            ..Self::new(error.kind().as_str(), error.to_string())
        }
    }
}
