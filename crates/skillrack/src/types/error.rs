//! Why a call was refused or failed.

use super::{Decision, OpenRequest};

/// The result of a call that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal or a failure, with what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    suggestions: Box<[String]>,
    request: Option<Box<OpenRequest>>,
}

/// What kind of [`Error`] it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No skill that the caller can see has this name.
    UnknownSkill,
    /// The name is empty or missing.
    InvalidName,
    /// A rule, or a tool's input, is not of its form.
    InvalidInput,
    /// Only the user may invoke the skill.
    ModelInvocationDisabled,
    /// Only the model may invoke the skill.
    UserInvocationDisabled,
    /// A setting has turned the skill off for this caller.
    DisabledByOverride,
    /// The skill's feature flag is off, or the host's filter hides it.
    DisabledByFlag,
    /// The call needs approval: nobody is there to give it, or it waits as an [open request](Error::request).
    PermissionRequired,
    /// A rule, a hook or the user said no.
    PermissionDenied,
    /// The skill needs its project to be trusted.
    UntrustedProject,
    /// An embedded command is not permitted, or cannot take its arguments safely.
    ShellPermission,
    /// An embedded command failed.
    ShellFailed,
    /// An embedded command ran past its time.
    ShellTimeout,
    /// Something is past a documented limit.
    TooLarge,
    /// A source could not be opened or read.
    SourceFailed,
    /// The skill has changed, so the version in force is no longer to be had, or a request is outdated.
    Stale,
    /// There is no such file, folder, source or open request.
    NotFound,
    /// A forked skill's agent failed, or would have invoked itself.
    ForkFailed,
    /// A forked skill ran past its deadline or its token budget.
    ForkLimit,
    /// The host cancelled the call.
    Cancelled,
    /// One of skillrack's own files could not be read or written.
    Storage,
    /// A saved session is cut short, or is not one.
    DamagedSession,
    /// A saved session was written by a later release, in a format that this one cannot read.
    NewerVersion,
    /// The model for ranking by meaning cannot be downloaded, read or run.
    ModelFailed,
    /// A command was to run in the sandbox, which is not installed or could not be set up.
    SandboxUnavailable,
}

impl ErrorKind {
    /// Returns the name in snake case, as the command line prints it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::UnknownSkill => "unknown_skill",
            Self::InvalidName => "invalid_name",
            Self::InvalidInput => "invalid_input",
            Self::ModelInvocationDisabled => "model_invocation_disabled",
            Self::UserInvocationDisabled => "user_invocation_disabled",
            Self::DisabledByOverride => "disabled_by_override",
            Self::DisabledByFlag => "disabled_by_flag",
            Self::PermissionRequired => "permission_required",
            Self::PermissionDenied => "permission_denied",
            Self::UntrustedProject => "untrusted_project",
            Self::ShellPermission => "shell_permission",
            Self::ShellFailed => "shell_failed",
            Self::ShellTimeout => "shell_timeout",
            Self::SandboxUnavailable => "sandbox_unavailable",
            Self::TooLarge => "too_large",
            Self::SourceFailed => "source_failed",
            Self::Stale => "stale",
            Self::NotFound => "not_found",
            Self::ForkFailed => "fork_failed",
            Self::ForkLimit => "fork_limit",
            Self::Cancelled => "cancelled",
            Self::Storage => "storage",
            Self::DamagedSession => "damaged_session",
            Self::NewerVersion => "newer_version",
            Self::ModelFailed => "model_failed",
        }
    }
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, suggestions: Box::default(), request: None }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<Option<String>>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Adds the rules that would have spared the question.
    pub(crate) fn suggesting(self, question: &Decision) -> Self {
        Self { suggestions: question.suggestions.as_slice().into(), ..self.with_hint(question.hint()) }
    }

    pub(crate) fn with_request(self, request: Option<OpenRequest>) -> Self {
        Self { request: request.map(Box::new), ..self }
    }

    /// Reports a source's failure to do `action`.
    pub(crate) fn from_source(action: impl std::fmt::Display, cause: &skillrack_sdk::Error) -> Self {
        let kind = match cause.kind() {
            skillrack_sdk::ErrorKind::NotFound => ErrorKind::NotFound,
            skillrack_sdk::ErrorKind::Stale => ErrorKind::Stale,
            skillrack_sdk::ErrorKind::TooLarge => ErrorKind::TooLarge,
            _ => ErrorKind::SourceFailed,
        };
        Self::new(kind, format!("cannot {action}: {cause}"))
    }

    /// Returns the kind.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns what the user can do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// Returns allow rules that together would have permitted the call.
    pub fn suggestions(&self) -> &[String] {
        &self.suggestions
    }

    /// Returns the question that the call waits on, in a session that
    /// [defers approvals](crate::SessionBuilder::defer_approvals).
    pub fn request(&self) -> Option<&OpenRequest> {
        self.request.as_deref()
    }
}
