//! One conversation on a rack.

mod approval;
mod builder;
mod call;
mod consent;
mod contents;
mod fork;
mod framing;
mod hooks;
mod inspect;
mod invocation;
mod invoke;
mod listing;
mod load;
mod overseer;
mod prepare;
mod remote;
mod search;
mod shell;
mod state;
mod tool_calls;
mod tool_definition;
mod touch;
mod view;

use std::fmt;
use std::sync::Arc;

pub use approval::{Approval, ApprovalRequest, Approver, Subject};
pub use builder::SessionBuilder;
pub use call::Call;
pub use contents::{Contents, EmbeddedCommand};
pub use fork::{Canceller, Fork};
pub use inspect::Inspection;
pub use invocation::{ContextChange, DryRun, Inline, Invocation, Message, PlannedCommand, Rendered, Role};
pub use listing::Budget;
use parking_lot::Mutex;
pub use search::Hit;
pub use tool_calls::ToolCheck;
pub use tool_definition::ToolDefinition;

use crate::hooks::Runner;
use crate::rack::{Core, Rack, Skill};

/// One conversation on a [`Rack`]: the files that it touched, and the grants and hooks of its skills.
/// Sessions share nothing but the rack. Clones are the same session.
///
/// ```
/// use serde_json::json;
/// use skillrack::{Call, HostSkill, Mount, Rack, ToolCall};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
/// let ship = HostSkill::new("ship", "---\nallowed-tools: Bash(git push:*)\n---\nPush the branch.");
/// let session = Rack::builder(".").mount(Mount::skills("app", [ship])).open().await?.session();
/// let push = json!({ "command": "git push" });
///
/// session.invoke(Call::by_user("ship")).await?;
/// assert!(session.check_tool(ToolCall::new("Bash", push.clone())).await.decision.is_allowed());
/// session.end_turn();
/// assert!(!session.check_tool(ToolCall::new("Bash", push)).await.decision.is_allowed());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Session(Arc<Inner>);

struct Inner {
    options: builder::Options,
    hooks: Runner,
    state: Mutex<state::State>,
}

impl Session {
    fn new(options: builder::Options, state: state::State) -> Self {
        let core = &options.rack.0;
        let services = &core.services;
        let hooks =
            Runner::new(services.executor.clone(), services.hook_handler.clone(), core.places.cwd.clone());
        Self(Arc::new(Inner { options, hooks, state: state.into() }))
    }

    /// Returns the value of `${CLAUDE_SESSION_ID}`.
    pub fn id(&self) -> &str {
        &self.0.options.id
    }

    /// Returns its rack.
    pub fn rack(&self) -> &Rack {
        &self.0.options.rack
    }

    /// Returns every skill, best first, whatever its [status](Skill::status).
    pub fn skills(&self) -> Vec<Skill> {
        let view = self.view();
        view.judged(self, |judge| view.placed().map(|placed| judge.skill(placed)).collect())
    }

    /// Returns the skill that answers to a name or an alias, whether or not it may be invoked.
    pub fn skill(&self, name: &str) -> Option<Skill> {
        let view = self.view();
        view.get(name).map(|placed| view.judged(self, |judge| judge.skill(placed)))
    }

    /// Ends the turn before, and takes the user's new message. A skill that the message names as
    /// `/name` may be invoked by the model in this turn, despite its `disable-model-invocation`.
    pub fn begin_turn(&self, message: &str) {
        let words = message.split_whitespace().filter_map(|word| word.strip_prefix('/'));
        let named =
            words.filter_map(|word| self.skill(word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')'])));
        let mentioned = named.map(|skill| skill.name().to_owned()).collect();
        self.0.state.lock().turn = state::Turn { mentioned, ..Default::default() };
    }

    /// Ends the grants, removals, model and effort of the skills invoked so far. Their hooks stay.
    pub fn end_turn(&self) {
        self.0.state.lock().turn = Default::default();
    }

    /// Says that the prompts of earlier invocations have left the model's context, as after compaction.
    /// A repeated call is then answered in full.
    pub fn forget_prompts(&self) {
        self.0.state.lock().in_context.clear();
    }

    fn core(&self) -> &Core {
        &self.rack().0
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("id", &self.id()).finish_non_exhaustive()
    }
}
