//! The small types that every other folder uses. It imports none of them.

mod caller;
mod decision;
mod digest;
mod error;
mod trust;

pub use caller::Caller;
pub use decision::Decision;
pub(crate) use digest::digest;
pub use error::{Error, ErrorKind, Result};
pub use skillrack_exec::{BoxFuture, ToolCall};
pub use skillrack_model::{
    Context, Diagnostic, Effort, Header, Hook, HookAction, HookEvent, Severity, Shell,
};
pub use skillrack_permission::Verdict;
pub use skillrack_render::{Format as ListingFormat, Listed, Listing};
pub use trust::Trust;

/// What a host knows about one session's user, for flags and filters to judge.
pub type Attributes = serde_json::Map<String, serde_json::Value>;
