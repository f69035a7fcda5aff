//! The runtime that an agent embeds to find, merge, permit, render, run and hot-reload skills.
//!
//! A [`Rack`] is one working directory's sources and their current skills. A [`Session`] is one
//! conversation on a rack: the files that it touched, and the grants and hooks of its skills. Both are
//! cheap to clone and to share between threads, and need a Tokio runtime with time and I/O enabled.
//!
//! ```
//! use skillrack::{Budget, Call, HostSkill, Invocation, Mount, Rack};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
//! let review = HostSkill::new("review", "---\ndescription: Review a change.\n---\nReview #$0.");
//! // A real host adds `.standard_sources()`, for the skills on this machine.
//! let rack = Rack::builder(".").mount(Mount::skills("app", [review])).open().await?;
//! let session = rack.session();
//!
//! assert_eq!(session.listing(Budget::for_context(200_000)).text, "- review: Review a change.");
//! if let Invocation::Inline(inline) = session.invoke(Call::by_model("review").args("42")).await? {
//!     assert_eq!(inline.rendered().body, "Review #42.");
//! }
//! # Ok(()) }
//! ```

#[cfg(feature = "blocking")]
pub mod blocking;
#[cfg(feature = "growthbook")]
mod growthbook;
mod hooks;
mod invoke;
mod launch;
mod plan;
mod policy;
mod rack;
#[cfg(feature = "serde")]
mod serialize;
mod session;
mod settings;
mod source;
mod state;
mod types;

#[cfg(feature = "growthbook")]
pub use growthbook::{GrowthBook, GrowthBookBuilder};
pub use hooks::{HookHandler, HookOutcome};
#[doc(hidden)]
pub use invoke::Inspection;
pub use invoke::files::{Contents, EmbeddedCommand};
pub use invoke::{Call, ContextChange, DryRun, Inline, Message, Rendered, Role, ToolCheck};
pub use policy::ToolMapping;
pub use rack::{
    Changes, Event, Events, FlagSignal, Flags, Rack, RackBuilder, RankRequest, Ranker, SearchProgress,
    SearchStep, SearchWork, Skill, SourceInfo, SourceState, Status,
};
pub use session::{
    Budget, Canceller, Fork, Hit, Invocation, Session, SessionBuilder, ToolAnswer, ToolContent,
    ToolDefinition,
};
pub use settings::{Environment, TrustStore, project_root};
pub use skillrack_loader::serve_if_child;
pub use skillrack_sdk as sdk;
pub use source::{
    BodyRequest, HostSkill, Mount, SourcePool, Start, Watch, check_library, check_library_isolated,
};
pub use state::{ApprovalRequest, Approver, Subject};
pub use types::{
    Approval, Attributes, AuditAction, AuditEvent, BoxFuture, Caller, Context, Decision, Diagnostic, Effort,
    Error, ErrorKind, Header, Hook, HookAction, HookEvent, Listed, Listing, ListingFormat, OpenRequest,
    PlannedCommand, Reason, RequestedSkill, Result, Sandbox, Severity, Shell, ToolCall, Trust, Verdict,
};

/// What a host implements to run commands and hooks in its own sandbox.
pub mod exec {
    pub use skillrack_exec::{Command, Confinement, ExecError, Executor, LocalExecutor, Output, Program};
    pub use skillrack_permission::{FolderEntry, Resolver};
}

/// What a host implements to run forked skills on its own agent.
pub mod agent {
    #[cfg(feature = "acp")]
    pub use skillrack_exec::AcpAgent;
    pub use skillrack_exec::{Agent, AgentError, AgentResult, AgentTask, Permit, Progress, Supervisor};
}
