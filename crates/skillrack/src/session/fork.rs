//! A skill that runs in an agent of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use skillrack_exec::{Agent, AgentResult, AgentTask, Progress};
use tracing::Instrument;

use super::Session;
use super::supervisor::{Ending, ForkSupervisor};
use crate::invoke::{ContextChange, Forked, Rendered};
use crate::settings::Environment;
use crate::types::{AuditAction, Error, ErrorKind, HookEvent, Result};

const DEFAULT_TOKENS: u64 = 2_000_000;
const DEFAULT_DEADLINE: Duration = Duration::from_secs(30 * 60);
/// How long an agent that is past a limit has to deliver a turn that was already ending.
const TIME_TO_END_TURN: Duration = Duration::from_secs(2);
/// Carries the chain of forks into an agent's processes, which may start skillrack anew.
const CHAIN_VARIABLE: &str = "SKILLRACK_FORK_CHAIN";
const DEFAULT_AGENT: &str = "default";

/// A rendered skill that waits for an agent. Its grants and hooks hold only inside it.
///
/// ```
/// use skillrack::agent::{Agent, AgentError, AgentResult, AgentTask, Supervisor};
/// use skillrack::{BoxFuture, Call, HostSkill, Invocation, Mount, Rack};
///
/// struct Shouter;
///
/// impl Agent for Shouter {
///     fn run<'a>(&'a self, task: AgentTask, _: &'a dyn Supervisor) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
///         Box::pin(async move { Ok(AgentResult::new(task.prompt.to_uppercase())) })
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
/// let audit = HostSkill::new("audit", "---\ncontext: fork\n---\nAudit $0.");
/// let session = Rack::builder(".").mount(Mount::skills("app", [audit])).open().await?.session();
/// if let Invocation::Fork(fork) = session.invoke(Call::by_user("audit").args("src")).await? {
///     assert_eq!(fork.max_tokens(50_000).run(&Shouter, |_progress| {}).await?.text, "AUDIT SRC.");
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Fork {
    session: Session,
    rendered: Rendered,
    change: ContextChange,
    agent_type: Option<String>,
    background: bool,
    max_tokens: u64,
    deadline: Duration,
    canceller: Canceller,
}

/// Ends a [`Fork`] from another task.
#[derive(Clone, Debug)]
pub struct Canceller(Ending);

impl Canceller {
    /// Ends the fork's run with [`ErrorKind::Cancelled`], even if it has not begun.
    pub fn cancel(&self) {
        self.0.end(ErrorKind::Cancelled, "was cancelled".into());
    }
}

impl Fork {
    pub(super) fn new(Forked { conversation, rendered, change, agent_type, background }: Forked) -> Self {
        let session = Session(Arc::new(conversation));
        let config = &session.0.core().snapshot().setup.config;
        let (max_tokens, deadline) =
            (config.fork_tokens.unwrap_or(DEFAULT_TOKENS), config.fork_deadline.unwrap_or(DEFAULT_DEADLINE));
        let canceller = Canceller(Ending::default());
        Self { session, rendered, change, agent_type, background, max_tokens, deadline, canceller }
    }

    /// Returns the fork's own id, which its audit events carry and its hooks get as `agent_id`.
    pub fn id(&self) -> &str {
        self.session.0.options.fork_id.as_deref().unwrap_or_default()
    }

    /// Returns the skill's text. Its prompt is all that the agent is told.
    pub fn rendered(&self) -> &Rendered {
        &self.rendered
    }

    /// Returns the grants, removals, model and effort that hold inside the fork.
    pub fn context_change(&self) -> &ContextChange {
        &self.change
    }

    /// Returns the type of agent that the skill names, such as `Explore`.
    pub fn agent_type(&self) -> Option<&str> {
        self.agent_type.as_deref()
    }

    /// Returns the command line that skillrack's configuration gives for that type, or else for `default`.
    pub fn agent_command(&self) -> Option<String> {
        let agents = &self.session.0.core().snapshot().setup.config.agents;
        let for_type = self.agent_type.as_ref().and_then(|kind| agents.get(&kind.to_lowercase()));
        for_type.or_else(|| agents.get(DEFAULT_AGENT)).cloned()
    }

    /// Whether the skill lets a host go on with the conversation while the fork runs.
    pub fn may_run_in_background(&self) -> bool {
        self.background
    }

    /// Returns the fork's own session, in which its agent invokes further skills.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Sets how many tokens the agent's context may hold. The default is the configured one, or 2,000,000.
    pub fn max_tokens(mut self, tokens: u64) -> Self {
        self.max_tokens = tokens;
        self
    }

    /// Sets how long the agent may take. The default is the configured time, or 30 minutes.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Returns a way to end the run. Dropping its future ends it too.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Runs the skill to its end, and returns the agent's last message. The agent's tool calls meet the
    /// rules, the skill's grants, the hooks and the approver.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::ForkFailed`] if the agent fails or a hook stops it, [`ErrorKind::ForkLimit`] if it works
    /// on past the deadline or the token budget, or [`ErrorKind::Cancelled`].
    pub async fn run(
        self,
        agent: &dyn Agent,
        on_progress: impl Fn(Progress) + Send + Sync,
    ) -> Result<AgentResult> {
        let (began, ending, skill) = (Instant::now(), &self.canceller.0, self.rendered.skill.name());
        let supervisor = ForkSupervisor::new(&self.session, self.max_tokens, ending, &on_progress);
        let steps = async {
            let result = self.within_limits(self.work(agent, &supervisor), &supervisor).await?;
            Ok(self.conclude(result, &supervisor).await)
        };
        let outcome = tokio::select! {
            biased;
            early = ending.wait() => Err(early),
            // An agent that never yields may finish after it should have been ended.
            outcome = steps.instrument(self.session.0.span("fork", skill, None)) => ending.check().and(outcome),
        };
        let outcome =
            outcome.map_err(|(kind, cause)| Error::new(kind, format!("the fork of `{skill}` {cause}")));
        self.session.0.audit(began, None, || AuditAction::ForkRan {
            skill: skill.to_owned(),
            tokens: outcome.as_ref().ok().and_then(|result| result.tokens),
            error: outcome.as_ref().err().cloned(),
        });
        outcome
    }

    /// Limits stop an agent that is still working. A turn that has ended is kept, whatever it cost.
    async fn within_limits(
        &self,
        work: impl Future<Output = Result<AgentResult, (ErrorKind, String)>>,
        supervisor: &ForkSupervisor<'_>,
    ) -> Result<AgentResult, (ErrorKind, String)> {
        let past_a_limit = async {
            let cause = tokio::select! {
                cause = supervisor.overrun.wait() => cause,
                () = tokio::time::sleep(self.deadline) => {
                    (ErrorKind::ForkLimit, format!("ran for more than {:?}", self.deadline))
                }
            };
            supervisor.overrun.end(cause.0, cause.1.clone());
            tokio::time::sleep(TIME_TO_END_TURN).await;
            cause
        };
        tokio::select! {
            biased;
            cause = past_a_limit => Err(cause),
            outcome = work => outcome,
        }
    }

    fn agent_type_for_hooks(&self) -> &str {
        self.agent_type.as_deref().unwrap_or("general-purpose")
    }

    async fn work(
        &self,
        agent: &dyn Agent,
        supervisor: &ForkSupervisor<'_>,
    ) -> Result<AgentResult, (ErrorKind, String)> {
        let agent_type = self.agent_type_for_hooks();
        let start = self.session.fire(HookEvent::SubagentStart, json!({ "agent_type": agent_type })).await;
        supervisor.apply_hook_outcome(&start);
        self.canceller.0.check()?;
        let prompt = [std::slice::from_ref(&self.rendered.prompt), &start.context].concat().join("\n\n");
        let mut task = AgentTask::new(prompt, self.session.rack().cwd())
            .allowed_tools(&self.change.allowed_tools)
            .env(CHAIN_VARIABLE, json!(self.session.0.options.fork_chain).to_string());
        (task.agent_type, task.model) = (self.agent_type.clone(), self.change.model.clone());
        task.effort = self.change.effort;

        let failure = |cause| (ErrorKind::ForkFailed, format!("failed: {cause}"));
        agent.run(task, supervisor).await.map_err(failure)
    }

    async fn conclude(&self, mut result: AgentResult, supervisor: &ForkSupervisor<'_>) -> AgentResult {
        let agent_type = self.agent_type_for_hooks();
        let fields = json!({ "agent_type": agent_type, "stop_hook_active": false, "last_assistant_message": result.text });
        let stop = self.session.fire(HookEvent::SubagentStop, fields).await;
        let objection = stop.block.map(|reason| format!("a hook finds the work unfinished: {reason}"));
        stop.messages
            .into_iter()
            .chain(stop.errors)
            .chain(stop.stop)
            .chain(objection)
            .for_each(|it| supervisor.note(it));
        supervisor.complete(&mut result);
        result
    }
}

pub(super) fn inherited_chain(environment: &Environment) -> Vec<String> {
    environment.get(CHAIN_VARIABLE).and_then(|chain| serde_json::from_str(chain).ok()).unwrap_or_default()
}
