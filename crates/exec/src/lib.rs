//! Processes on behalf of skills: embedded shell, command hooks and forked agents.
//!
//! Everything that skillrack runs goes through one of two traits, so that a host can own it:
//! an [`Executor`] runs a [`Command`], and an [`Agent`] carries out an [`AgentTask`].
//! [`LocalExecutor`] and, with the `acp` feature, `AcpAgent` do so with processes on this machine.
//!
//! ```
//! use skillrack_exec::{Command, Executor, LocalExecutor};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), skillrack_exec::ExecError> {
//! let command = Command::bash("echo out; echo err >&2", ".").merge_stderr(true);
//! let output = LocalExecutor::new().run(command).await?;
//! assert_eq!(output.stdout, b"out\nerr\n");
//! # Ok(())
//! # }
//! ```

#[cfg(feature = "acp")]
mod acp;
mod agent;
mod command;
mod confinement;
mod hook;
mod local;
mod running;
#[cfg(target_os = "linux")]
mod sandbox;
mod shell;
mod tool_call;

#[cfg(feature = "acp")]
pub use acp::AcpAgent;
pub use agent::{Agent, AgentError, AgentResult, AgentTask, Progress, Supervisor};
pub use command::{
    Command, DEFAULT_OUTPUT_CAP, DEFAULT_TIMEOUT, ExecError, Executor, Output, Program, exit_is_fine,
};
pub use confinement::Confinement;
pub use hook::{HookPermission, HookReply};
pub use local::LocalExecutor;
pub use skillrack_model::Effort;
pub use tool_call::{Permit, ToolCall};

/// What an asynchronous trait method returns. Make one with `Box::pin(async move { .. })`.
pub type BoxFuture<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;
