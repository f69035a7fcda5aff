//! Forked skills on any agent that speaks the Agent Client Protocol over its standard streams.

mod connection;
mod conversation;
mod message;
mod options;
mod tokens;
mod tools;

use crate::{Agent, AgentError, AgentResult, AgentTask, BoxFuture, Supervisor};
use connection::Connection;
use conversation::Conversation;

/// Starts an agent program, such as `opencode acp`, once for each task. Needs a Tokio runtime.
///
/// The [`Supervisor`] is asked only about the calls that the agent's own settings ask about, and a
/// permission is only ever given for one call. The protocol cannot change a call's input, so a call that
/// the supervisor rewrites is refused, with a note.
///
/// The task's model and effort are set where the agent offers them, and otherwise get a note. Its
/// `agent_type` is not passed on: the nearest thing in the protocol is a mode, and a mode can turn the
/// asking off.
///
/// A request that does not say what it would run or touch goes to [`Supervisor::permit_by_title`].
///
/// The token count is the size of the agent's context at its largest. Until the agent gives one, it is
/// estimated from the text that has gone by. An agent has two minutes to open a session; the task itself
/// has no deadline but the caller's.
///
/// However the task ends, the agent and the processes that it started are killed. A dropped future first
/// sends `session/cancel`, and gives the agent 100 ms to act on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AcpAgent {
    argv: Result<Vec<String>, AgentError>,
}

impl AcpAgent {
    /// An agent given as a command line, which is split with a POSIX shell's quoting and not expanded.
    ///
    /// A line that cannot be split makes each run fail with [`AgentError::Start`].
    pub fn new(command_line: impl AsRef<str>) -> Self {
        let line = command_line.as_ref();
        let unclosed = || AgentError::Start(format!("its command has an unclosed quote: {line}"));
        Self { argv: shlex::split(line).ok_or_else(unclosed) }
    }

    /// An agent given as a program and its arguments.
    pub fn from_argv(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { argv: Ok(argv.into_iter().map(Into::into).collect()) }
    }
}

impl Agent for AcpAgent {
    fn run<'a>(
        &'a self,
        mut task: AgentTask,
        supervisor: &'a dyn Supervisor,
    ) -> BoxFuture<'a, Result<AgentResult, AgentError>> {
        Box::pin(async move {
            task.cwd = std::path::absolute(&task.cwd)
                .map_err(|error| AgentError::Start(format!("no working directory: {error}")))?;
            let connection = Connection::open(self.argv.as_ref().map_err(Clone::clone)?, &task)?;
            Conversation::new(connection, &task, supervisor).run().await
        })
    }
}
