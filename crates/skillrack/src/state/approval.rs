//! Asking the user.

use serde_json::Value;

use crate::rack::Skill;
use crate::types::{Approval, BoxFuture, Decision, Header};

/// Puts a question to the user. A session without one refuses whatever needs approval, unless it
/// [defers approvals](crate::SessionBuilder::defer_approvals).
///
/// ```
/// use skillrack::{Approval, ApprovalRequest, Approver, BoxFuture, Subject};
///
/// struct SkillsOnly;
///
/// impl Approver for SkillsOnly {
///     fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Approval> {
///         let is_skill = matches!(request.subject, Subject::Skill { .. });
///         Box::pin(async move { if is_skill { Approval::Once } else { Approval::Refused } })
///     }
/// }
/// ```
pub trait Approver: Send + Sync {
    /// Returns the user's answer.
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Approval>;
}

impl<T: Approver + ?Sized> Approver for std::sync::Arc<T> {
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Approval> {
        (**self).approve(request)
    }
}

/// A question for the user. Its text comes from skills and models: escape it before showing it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// What would happen.
    pub subject: Subject,
    /// Why it needs approval, and the rules that would spare the question.
    pub decision: Decision,
    /// For a skill or one of its commands, the SHA-256 of its text and files, in hex. The answer holds only
    /// for these bytes.
    pub digest: Option<String>,
}

/// What an [`ApprovalRequest`] is about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Subject {
    /// Loading a skill.
    #[non_exhaustive]
    Skill {
        /// The skill.
        skill: Skill,
        /// The header of the very bytes that would load, with their grants and hooks.
        header: Box<Header>,
        /// The arguments of the call.
        arguments: String,
    },
    /// Running one of a skill's embedded commands.
    #[non_exhaustive]
    Command {
        /// The skill.
        skill: Skill,
        /// The final command line.
        command: String,
    },
    /// A tool call, by the model or by a fork's agent.
    #[non_exhaustive]
    Tool {
        /// The tool's name.
        name: String,
        /// Its input.
        input: Value,
    },
}
