//! The options of a session.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{Session, fork, restore};
use crate::policy::ToolMapping;
use crate::rack::{Rack, Skill};
use crate::state::{Approver, Callbacks, Conversation, Options};
use crate::types::{Effort, Result, Verdict};

/// The options of a [`Session`].
///
/// ```
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
/// # let rack = skillrack::Rack::builder(".").open().await?;
/// let session = rack.session_builder().id("chat-7").attribute("plan", "pro").start();
/// assert_eq!(session.id(), "chat-7");
/// # Ok(()) }
/// ```
#[must_use]
pub struct SessionBuilder {
    rack: Rack,
    /// With an empty id until one is set.
    options: Options,
    callbacks: Callbacks,
}

impl Rack {
    /// Starts a conversation with no approver and no attributes.
    pub fn session(&self) -> Session {
        self.session_builder().start()
    }

    /// Starts a conversation with options.
    pub fn session_builder(&self) -> SessionBuilder {
        let fork_chain = fork::inherited_chain(&self.0.places.environment);
        let options = Options { fork_chain, ..Options::default() };
        SessionBuilder { rack: self.clone(), options, callbacks: Callbacks::default() }
    }

    /// Does as [`SessionBuilder::restore`], with no approver.
    pub async fn restore(&self, saved: &str) -> Result<Session> {
        self.session_builder().restore(saved).await
    }
}

impl SessionBuilder {
    /// Sets the id. The default is a random UUID.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.options.id = id.into();
        self
    }

    /// Adds something that is known about the user, for flags and filters to judge.
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.options.attributes.insert(name.into(), value.into());
        self
    }

    /// Sets who is asked where approval is needed.
    pub fn approver(mut self, approver: impl Approver + 'static) -> Self {
        self.callbacks.approver = Some(Arc::new(approver));
        self
    }

    /// Lets an approval wait. A call that needs one returns an [`OpenRequest`](crate::OpenRequest), which
    /// [`Session::answer`] settles later, in another process too. An approver is then asked only inside forks.
    pub fn defer_approvals(mut self) -> Self {
        self.options.defers_approvals = true;
        self
    }

    /// Has rules and hooks see one of the host's tools as the one that it stands for.
    pub fn map_tool(mut self, mapping: ToolMapping) -> Self {
        self.options.tool_mappings.push(mapping);
        self
    }

    /// Sets the verdict for the host's tools that no rule names. The default is to ask. Mapped tools, and
    /// those whose inputs rules can read, such as `Bash` and `Edit`, always go by the rules.
    pub fn unnamed_tools(mut self, verdict: Verdict) -> Self {
        self.options.set_unnamed_tools(verdict);
        self
    }

    /// Sets the value of `${CLAUDE_EFFORT}` where no skill has set one. The default is high.
    pub fn effort(mut self, effort: Effort) -> Self {
        self.options.effort = Some(effort);
        self
    }

    /// Adds to every hook's input something that only the host knows, such as `transcript_path`.
    pub fn hook_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.options.hook_fields.insert(name.into(), value.into());
        self
    }

    /// Runs no embedded command, from any source. A notice stands in for each.
    pub fn without_shell(mut self) -> Self {
        self.options.without_shell = true;
        self
    }

    /// Says that the prompts go to an agent whose tool calls this session will never see. No hook runs,
    /// and a grant that would need approval is dropped, where it would otherwise refuse the call. No skill
    /// waits for its `paths`. With no approver, one that a rule asks about is not offered to the model.
    pub fn relayed(mut self) -> Self {
        self.options.relayed = true;
        self
    }

    /// Disables, in this session, each skill that fails `keep`. It is asked often, so keep it cheap.
    pub fn filter(mut self, keep: impl Fn(&Skill) -> bool + Send + Sync + 'static) -> Self {
        self.callbacks.filters.push(Arc::new(keep));
        self
    }

    /// Starts the session. It costs no I/O.
    pub fn start(mut self) -> Session {
        if self.options.id.is_empty() {
            self.options.id = uuid::Uuid::new_v4().to_string();
        }
        let (state, touched) = Default::default();
        Session(Arc::new(Conversation::new(self.rack, self.options, self.callbacks, state, touched)))
    }

    /// Brings back what [`Session::save`] wrote, with every restriction that it had, under today's settings
    /// and trust. It runs no command or hook. The saved options hold, with this builder's on top. Approvers and
    /// filters cannot be saved, so give them again.
    ///
    /// # Errors
    ///
    /// [`DamagedSession`](crate::ErrorKind::DamagedSession), [`NewerVersion`](crate::ErrorKind::NewerVersion)
    /// or [`TooLarge`](crate::ErrorKind::TooLarge) if it cannot be read.
    /// [`InvalidInput`](crate::ErrorKind::InvalidInput) if this builder sets another id or lacks a filter, or if
    /// the rack has a weaker sandbox than the session had.
    pub async fn restore(self, saved: &str) -> Result<Session> {
        Ok(Session(Arc::new(restore::restore(self.rack, self.options, self.callbacks, saved).await?)))
    }
}

impl fmt::Debug for SessionBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SessionBuilder").field("id", &self.options.id).finish_non_exhaustive()
    }
}
