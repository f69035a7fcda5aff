//! The traits behind a forked skill: the agent that does the work, and whoever oversees it.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::{BoxFuture, Effort, Permit, ToolCall};

/// Carries out a forked skill in a conversation of its own.
pub trait Agent: Send + Sync {
    /// Runs `task` to its end, consulting `supervisor` on the way.
    ///
    /// Deadlines, budgets and cancellation all arrive as a dropped future, which must stop the work.
    fn run<'a>(
        &'a self,
        task: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>>;
}

impl<T: Agent + ?Sized> Agent for Arc<T> {
    fn run<'a>(
        &'a self,
        task: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        (**self).run(task, supervisor)
    }
}

/// What a running [`Agent`] reports to and asks.
///
/// Tools go by Claude Code's names and inputs, such as `Bash` with `{"command": "ls"}`, since
/// permission rules and hooks are written in those terms.
pub trait Supervisor: Send + Sync {
    /// Takes one piece of progress. It must not block.
    fn progress(&self, progress: Progress);

    /// Decides whether one tool call may run. An agent that cannot run the [answer's call](Permit::call) in
    /// place of its own must run neither.
    fn permit(&self, call: ToolCall) -> BoxFuture<'_, Permit>;

    /// Decides on a call of which the agent gave only a title, which stands in the input's `command` or
    /// `description`. The title may not be what runs, so no rule can allow the call. The default refuses.
    fn permit_by_title(&self, call: ToolCall) -> BoxFuture<'_, Permit> {
        let cause = "the agent did not say what it would run or touch";
        self.progress(Progress::Note(format!("refused a call of {}: {cause}", call.name)));
        Box::pin(async move { Permit::refused(call, cause) })
    }

    /// Learns that a tool call has succeeded.
    fn tool_finished(&self, call: ToolCall, response: Value) -> BoxFuture<'_, ()>;
}

/// The work given to an [`Agent`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentTask {
    /// The rendered skill, which is all that the agent is told.
    pub prompt: String,
    /// The working directory.
    pub cwd: PathBuf,
    /// The kind of agent that the skill names, such as `Explore`.
    pub agent_type: Option<String>,
    /// The model that the skill names.
    pub model: Option<String>,
    /// The effort that the skill names.
    pub effort: Option<Effort>,
    /// The skill's grants as written, for choosing which tools to offer. [`Supervisor::permit`] still decides.
    pub allowed_tools: Vec<String>,
    /// Variables to add to the environment of any process that the agent starts.
    pub env: Vec<(String, String)>,
}

impl AgentTask {
    /// A task that leaves every choice to the agent.
    pub fn new(prompt: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            prompt: prompt.into(),
            cwd: cwd.into(),
            agent_type: None,
            model: None,
            effort: None,
            allowed_tools: Vec::new(),
            env: Vec::new(),
        }
    }

    /// Sets the kind of agent.
    #[must_use]
    pub fn agent_type(mut self, agent_type: impl Into<String>) -> Self {
        self.agent_type = Some(agent_type.into());
        self
    }

    /// Sets the model.
    #[must_use]
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(model.into());
        self
    }

    /// Sets the effort.
    #[must_use]
    pub fn effort(mut self, effort: Effort) -> Self {
        self.effort = Some(effort);
        self
    }

    /// Sets the grants.
    #[must_use]
    pub fn allowed_tools(mut self, rules: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed_tools = rules.into_iter().map(Into::into).collect();
        self
    }

    /// Adds one environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }
}

/// A sign of life from a running [`Agent`]. Its text comes from a model: escape it for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// The next piece of a message.
    Text(String),
    /// The next piece of the model's reasoning.
    Thought(String),
    /// A tool call has begun.
    #[non_exhaustive]
    ToolStarted {
        /// The call, in words for the user.
        title: String,
    },
    /// A tool call has ended.
    #[non_exhaustive]
    ToolFinished {
        /// The call, in words for the user.
        title: String,
        /// Whether it succeeded.
        ok: bool,
    },
    /// The token count has risen.
    #[non_exhaustive]
    Usage {
        /// The count for the whole task so far, not an increment.
        tokens: u64,
    },
    /// Something the user should know, such as a model that was not on offer.
    Note(String),
}

impl Progress {
    /// Makes a [`Progress::ToolStarted`].
    pub fn tool_started(title: impl Into<String>) -> Self {
        Self::ToolStarted { title: title.into() }
    }

    /// Makes a [`Progress::ToolFinished`].
    pub fn tool_finished(title: impl Into<String>, ok: bool) -> Self {
        Self::ToolFinished { title: title.into(), ok }
    }

    /// Makes a [`Progress::Usage`].
    pub fn usage(tokens: u64) -> Self {
        Self::Usage { tokens }
    }
}

/// What a finished [`Agent`] hands back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentResult {
    /// Its last message.
    pub text: String,
    /// The size of its context at its largest, in tokens, if that is known.
    pub tokens: Option<u64>,
    /// The tokens of all its requests to its model added up, cache reads included, if that is known.
    pub total_tokens: Option<u64>,
    /// Every [`Progress::Note`] of the run.
    pub notes: Vec<String>,
    /// The tool calls that the rules, a hook or the user refused. Whoever supervises the agent fills this in.
    pub refusals: Vec<Permit>,
}

impl AgentResult {
    /// A result that is only a last message.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Sets the largest size of the context.
    #[must_use]
    pub fn tokens(mut self, tokens: u64) -> Self {
        self.tokens = Some(tokens);
        self
    }

    /// Sets the sum of the tokens of all requests.
    #[must_use]
    pub fn total_tokens(mut self, tokens: u64) -> Self {
        self.total_tokens = Some(tokens);
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

/// Why an [`Agent`] has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// It could not be started, for this reason.
    #[error("the agent could not start: {0}")]
    Start(String),
    /// Its process ended, or closed its output, before the task did.
    #[error("the agent ended early{}", last_words(*status, stderr))]
    #[non_exhaustive]
    Died {
        /// The exit code, if it exited.
        status: Option<i32>,
        /// The end of what it wrote to standard error.
        stderr: String,
    },
    /// It sent something that its protocol does not allow.
    #[error("the agent broke the protocol: {0}")]
    Protocol(String),
    /// Its model declined the task. Holds the last message, which may be empty.
    #[error("the agent refused the task{}", after_colon(.0))]
    Refused(String),
    /// It gave up the task of its own accord.
    #[error("the agent cancelled the task")]
    Cancelled,
    /// It reported an error, such as a missing login or an unreachable model.
    #[error("the agent failed: {0}")]
    Failed(String),
}

impl AgentError {
    /// Makes an [`AgentError::Died`].
    pub fn died(status: Option<i32>, stderr: impl Into<String>) -> Self {
        Self::Died { status, stderr: stderr.into() }
    }
}

fn last_words(status: Option<i32>, stderr: &str) -> String {
    let status = status.map(|code| format!(" with status {code}")).unwrap_or_default();
    status + &after_colon(stderr)
}

fn after_colon(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(": {text}") }
}
