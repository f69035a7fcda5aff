//! The executor trait, and what goes in and comes out of it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::{BoxFuture, Confinement};

/// How long a [`Command`] may run unless it says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// How many bytes of each stream a [`Command`] keeps unless it says otherwise.
pub const DEFAULT_OUTPUT_CAP: usize = 1 << 20;

/// Runs embedded shell and command hooks. Implement it to run them in a sandbox.
pub trait Executor: Send + Sync {
    /// Runs `command` to its end. A status other than zero is an [`Output`], not an error.
    ///
    /// The executor enforces the command's timeout and output cap, and stops the command when the
    /// future is dropped.
    fn run(&self, command: Command) -> BoxFuture<'_, Result<Output, ExecError>>;

    /// Does as [`run`](Self::run), within `confinement`. The default refuses, so that a command that was meant
    /// to be confined never runs free.
    fn run_confined(
        &self,
        command: Command,
        confinement: Arc<Confinement>,
    ) -> BoxFuture<'_, Result<Output, ExecError>> {
        drop((command, confinement));
        Box::pin(async {
            Err(ExecError::NoSandbox("this host's executor does not implement `run_confined`".into()))
        })
    }
}

impl<T: Executor + ?Sized> Executor for Arc<T> {
    fn run(&self, command: Command) -> BoxFuture<'_, Result<Output, ExecError>> {
        (**self).run(command)
    }

    fn run_confined(
        &self,
        command: Command,
        confinement: Arc<Confinement>,
    ) -> BoxFuture<'_, Result<Output, ExecError>> {
        (**self).run_confined(command, confinement)
    }
}

/// What to run. An executor must refuse a kind that it does not know, never hand it to another shell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Program {
    /// A script for bash.
    Bash(String),
    /// A script for the POSIX shell.
    Sh(String),
    /// A script for `pwsh`.
    PowerShell(String),
    /// A program and its arguments, with no shell.
    Argv(Vec<String>),
}

/// One process to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Command {
    /// What to run.
    pub program: Program,
    /// The working directory.
    pub cwd: PathBuf,
    /// Variables added to the executor's own environment. Of two with one name, the later wins.
    pub env: Vec<(String, String)>,
    /// Whether it gets the executor's own environment. If not, `env` is all that it has.
    pub inherit_env: bool,
    /// The whole of standard input. With `None`, a read meets the end of input at once.
    pub stdin: Option<Vec<u8>>,
    /// How long it may run.
    pub timeout: Duration,
    /// How many bytes of each stream to keep. The rest is dropped and the command runs on.
    pub output_cap: usize,
    /// Whether standard error goes into [`Output::stdout`], in the order of writing.
    pub merge_stderr: bool,
}

impl Command {
    /// A command with no input, separate streams and the default limits.
    pub fn new(program: Program, cwd: impl Into<PathBuf>) -> Self {
        Self {
            program,
            cwd: cwd.into(),
            env: Vec::new(),
            inherit_env: true,
            stdin: None,
            timeout: DEFAULT_TIMEOUT,
            output_cap: DEFAULT_OUTPUT_CAP,
            merge_stderr: false,
        }
    }

    /// Short for [`Command::new`] with [`Program::Bash`].
    pub fn bash(script: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        Self::new(Program::Bash(script.into()), cwd)
    }

    /// Adds one environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// Adds several environment variables.
    #[must_use]
    pub fn envs(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.env.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Sets whether it gets the executor's own environment.
    #[must_use]
    pub fn inherit_env(mut self, inherit: bool) -> Self {
        self.inherit_env = inherit;
        self
    }

    /// Sets standard input.
    #[must_use]
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(input.into());
        self
    }

    /// Sets how long it may run.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sets how many bytes of each stream to keep.
    #[must_use]
    pub fn output_cap(mut self, bytes: usize) -> Self {
        self.output_cap = bytes;
        self
    }

    /// Sets whether standard error goes into standard output.
    #[must_use]
    pub fn merge_stderr(mut self, merge: bool) -> Self {
        self.merge_stderr = merge;
        self
    }
}

/// What a finished [`Command`] left.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The exit code, or `None` if a signal ended the process.
    pub status: Option<i32>,
    /// Standard output, up to the cap.
    pub stdout: Vec<u8>,
    /// Standard error, up to the cap. Empty if it was merged.
    pub stderr: Vec<u8>,
    /// Whether either stream went past the cap.
    pub cut: bool,
}

impl Output {
    /// Output that was kept whole.
    pub fn new(status: Option<i32>, stdout: impl Into<Vec<u8>>, stderr: impl Into<Vec<u8>>) -> Self {
        Self { status, stdout: stdout.into(), stderr: stderr.into(), cut: false }
    }

    /// Sets whether a stream went past the cap.
    #[must_use]
    pub fn cut(mut self, cut: bool) -> Self {
        self.cut = cut;
        self
    }
}

/// Why a [`Command`] has no [`Output`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExecError {
    /// The named shell or program is not there.
    #[error("`{0}` was not found; install it or add it to PATH")]
    Missing(String),
    /// It ran past this limit and was killed.
    #[error("timed out after {0:?}")]
    Timeout(Duration),
    /// It was to be confined, and could not be. Holds the cause, and how to get a sandbox.
    #[error("the sandbox is not available: {0}")]
    NoSandbox(String),
    /// Anything else, in words for the user.
    #[error("{0}")]
    Failed(String),
}

/// Whether the bash script `command` did its job, given that it exited with `status` and printed nothing.
///
/// That is so for 0, and for 1 when it can only have come from a program such as `grep`, `test` or `git diff`.
///
/// ```
/// use skillrack_exec::exit_is_fine;
///
/// assert!(exit_is_fine("git log | grep fixup", 1));
/// assert!(!exit_is_fine("grep -l fixup * | xargs cat", 1));
/// ```
pub fn exit_is_fine(command: &str, status: i32) -> bool {
    !skillrack_permission::exit_is_failure(command, status, "")
}
