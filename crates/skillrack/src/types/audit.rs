//! The record of what a session did.

use std::time::Duration;

use serde_json::Value;

use super::{Approval, Caller, Decision, Error, HookEvent};

/// One thing that a session did, for a host's [audit trail](crate::RackBuilder::audit).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AuditEvent {
    /// The session's id.
    pub session: String,
    /// The id of the [fork](crate::Fork::id) in which it happened, if any.
    pub fork: Option<String>,
    /// The id of the tool call that it belongs to, if the host gave one.
    pub call_id: Option<String>,
    /// How long it took.
    pub duration: Duration,
    /// What happened.
    pub action: AuditAction,
}

/// What an [`AuditEvent`] records. A `digest` is the SHA-256 of a skill's text and files, in hex.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(tag = "event", rename_all = "snake_case"))]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields' names say what they hold")]
pub enum AuditAction {
    /// A listing was made for the model.
    #[non_exhaustive]
    Listed { skills: Vec<String> },
    /// A search found these skills, best first.
    #[non_exhaustive]
    Searched { query: String, skills: Vec<String> },
    /// A skill was invoked. There is no digest if its files are past the limit.
    #[non_exhaustive]
    Invoked { skill: String, caller: Caller, arguments: String, digest: Option<String>, decision: Decision },
    /// An invocation, or a call of the search or file tool, was refused or failed.
    #[non_exhaustive]
    Refused { subject: String, caller: Caller, digest: Option<String>, error: Error },
    /// The user was asked about a skill, a command or a tool. `request` is the id of an open request.
    #[non_exhaustive]
    Asked { subject: String, request: Option<String>, digest: Option<String>, decision: Decision },
    /// The user answered.
    #[non_exhaustive]
    Answered { subject: String, request: Option<String>, digest: Option<String>, approval: Approval },
    /// A tool call was allowed, denied or left open.
    #[non_exhaustive]
    ToolChecked { tool: String, input: Value, decision: Decision },
    /// An embedded command ran. With no error, its output went into the prompt.
    #[non_exhaustive]
    CommandRan {
        skill: String,
        command: String,
        digest: Option<String>,
        decision: Decision,
        error: Option<Error>,
    },
    /// A hook of a skill or a settings file ran. `refusal` is why it forbade the event.
    #[non_exhaustive]
    HookRan { owner: String, hook_event: HookEvent, refusal: Option<String>, error: Option<String> },
    /// The model read one of a skill's files.
    #[non_exhaustive]
    FileRead { skill: String, path: String },
    /// A fork's agent ran.
    #[non_exhaustive]
    ForkRan { skill: String, tokens: Option<u64>, error: Option<Error> },
}
