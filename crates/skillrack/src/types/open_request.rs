//! A question for the user that can wait, and the answer to any question.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Caller, Decision, PlannedCommand, ToolCall};

/// The user's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Approval {
    /// No.
    Refused,
    /// Yes, this time.
    Once,
    /// Yes, for the rest of the session: to a skill while its text and files are the same, and otherwise
    /// by adding the suggested rules.
    ForSession,
}

/// A call that waits for the user's approval, in a session that
/// [defers approvals](crate::SessionBuilder::defer_approvals). Pass the answer to
/// [`Session::answer`](crate::Session::answer), and then make the same call again.
///
/// Its text comes from skills and models: escape it before showing it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OpenRequest {
    /// What to answer it by.
    pub id: String,
    /// The id of its session.
    pub session: String,
    /// The id of the tool call, if it had one.
    pub call_id: Option<String>,
    /// Who made the call.
    pub caller: Caller,
    /// The tool, by the name that the host gave. For a skill it is `Skill`.
    pub tool: String,
    /// The input that would run, with any change that a hook made.
    pub input: Value,
    /// Why it needs approval. If there are several causes, this is the first.
    pub decision: Decision,
    /// The skill that would be invoked, if it is one.
    pub skill: Option<RequestedSkill>,
    pub(crate) original_input: Value,
}

/// All that approving an invocation would let a skill do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RequestedSkill {
    /// Its name.
    pub name: String,
    /// The SHA-256 of its text and files, in hex. The answer holds only for these bytes.
    pub digest: String,
    /// The rules that it would grant.
    pub allowed_tools: Vec<String>,
    /// The hooks that it would register, each as the `hooks` key of a settings file would have it.
    pub hooks: Vec<Value>,
    /// Each of its commands that needs approval.
    pub commands: Vec<PlannedCommand>,
}

impl OpenRequest {
    /// Returns the call as the model made it, to make again once the request is answered.
    pub fn tool_call(&self) -> ToolCall {
        let mut call = ToolCall::new(&self.tool, self.original_input.clone());
        call.id.clone_from(&self.call_id);
        call
    }
}
