//! The small types that every other folder uses. It imports none of them.

mod audit;
mod caller;
mod decision;
mod digest;
mod error;
mod open_request;
mod owner;
mod sandbox;
pub(crate) mod stored;
mod trust;

pub use audit::{AuditAction, AuditEvent};
pub use caller::Caller;
pub(crate) use decision::VerdictForm;
pub use decision::{Decision, PlannedCommand, Reason};
pub(crate) use digest::{digest, digest_json};
pub use error::{Error, ErrorKind, Result};
pub use open_request::{Approval, OpenRequest, RequestedSkill};
pub(crate) use owner::{Owner, SkillPlace};
pub use sandbox::Sandbox;
pub(crate) use sandbox::SandboxScope;
pub use skillrack_exec::{BoxFuture, ToolCall};
pub use skillrack_model::{
    Context, Diagnostic, Effort, Header, Hook, HookAction, HookEvent, Severity, Shell,
};
pub use skillrack_permission::Verdict;
pub use skillrack_render::{Format as ListingFormat, Listed, Listing};
pub use trust::Trust;

/// What a host knows about one session's user, for flags and filters to judge.
pub type Attributes = serde_json::Map<String, serde_json::Value>;
