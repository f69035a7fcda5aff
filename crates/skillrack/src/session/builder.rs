//! The options of a session.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::{Approver, Session, fork};
use crate::hooks::ActiveHook;
use crate::rack::{Rack, Skill};
use crate::types::{Attributes, Effort};

type Filter = dyn Fn(&Skill) -> bool + Send + Sync;

#[derive(Clone)]
pub(super) struct Options {
    pub(super) rack: Rack,
    pub(super) id: String,
    pub(super) attributes: Attributes,
    pub(super) approver: Option<Arc<dyn Approver>>,
    pub(super) effort: Effort,
    pub(super) without_shell: bool,
    pub(super) relayed: bool,
    pub(super) hook_fields: Map<String, Value>,
    /// This session's copies of the settings' `once` hooks, which its forks share.
    pub(super) once_hooks: Arc<Mutex<Vec<Arc<ActiveHook>>>>,
    pub(super) filters: Vec<Arc<Filter>>,
    /// The forked skills that this session runs inside, outermost first.
    pub(super) fork_chain: Vec<String>,
}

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
pub struct SessionBuilder(Options);

impl Rack {
    /// Starts a conversation with no approver and no attributes.
    pub fn session(&self) -> Session {
        self.session_builder().start()
    }

    /// Starts a conversation with options.
    pub fn session_builder(&self) -> SessionBuilder {
        SessionBuilder::new(self.clone())
    }
}

impl SessionBuilder {
    fn new(rack: Rack) -> Self {
        Self(Options {
            fork_chain: fork::inherited_chain(&rack.0.places.environment),
            rack,
            id: uuid::Uuid::new_v4().to_string(),
            attributes: Attributes::new(),
            approver: None,
            effort: Effort::High,
            without_shell: false,
            relayed: false,
            hook_fields: Map::new(),
            once_hooks: Arc::default(),
            filters: Vec::new(),
        })
    }

    /// Sets the id. The default is a random UUID.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.0.id = id.into();
        self
    }

    /// Adds something that is known about the user, for flags and filters to judge.
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.attributes.insert(name.into(), value.into());
        self
    }

    /// Sets who is asked where approval is needed.
    pub fn approver(mut self, approver: impl Approver + 'static) -> Self {
        self.0.approver = Some(Arc::new(approver));
        self
    }

    /// Sets the value of `${CLAUDE_EFFORT}` where no skill has set one. The default is high.
    pub fn effort(mut self, effort: Effort) -> Self {
        self.0.effort = effort;
        self
    }

    /// Adds to every hook's input something that only the host knows, such as `transcript_path`.
    pub fn hook_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.0.hook_fields.insert(name.into(), value.into());
        self
    }

    /// Runs no embedded command, from any source. A notice stands in for each.
    pub fn without_shell(mut self) -> Self {
        self.0.without_shell = true;
        self
    }

    /// Says that the prompts go to an agent whose tool calls this session will never see. No hook runs,
    /// and a grant that would need approval is dropped, where it would otherwise refuse the call. No skill
    /// waits for its `paths`. With no approver, one that a rule asks about is not offered to the model.
    pub fn relayed(mut self) -> Self {
        self.0.relayed = true;
        self
    }

    /// Disables, in this session, each skill that fails `keep`. It is asked often, so keep it cheap.
    pub fn filter(mut self, keep: impl Fn(&Skill) -> bool + Send + Sync + 'static) -> Self {
        self.0.filters.push(Arc::new(keep));
        self
    }

    /// Starts the session. It costs no I/O.
    pub fn start(self) -> Session {
        Session::new(self.0, Default::default())
    }
}

impl fmt::Debug for SessionBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SessionBuilder").field("id", &self.0.id).finish_non_exhaustive()
    }
}
