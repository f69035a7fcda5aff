//! A server that runs as a child process, and the end of everything that it started.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use skillrack_process::{OffThread, ProcessTree, find_program};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, Command};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Target;
use super::failure::Failure;
use super::message_size::screen_lines;
use crate::CHILD_VARIABLE;
use crate::config::Program;
use crate::limits::MAX_MESSAGE_BYTES;

/// How long a server has to exit once its input is closed, and again once it is asked to.
const GRACE: Duration = Duration::from_millis(500);
const TAIL_LINES: usize = 4;
const TAIL_LINE_CHARS: usize = 130;
const MAX_LINE_BYTES: u64 = 8 << 10;

pub(super) type Pipes = AsyncRwTransport<RoleClient, Box<dyn AsyncRead + Send + Unpin>, ChildStdin>;
type Tail = Arc<Mutex<VecDeque<String>>>;

/// A running server. Dropping this ends it.
pub(super) struct Process {
    stop: oneshot::Sender<()>,
    /// The status, if the server exited without a signal from us.
    ended: oneshot::Receiver<Option<ExitStatus>>,
    tail: Tail,
}

impl Process {
    pub(super) fn start(program: &Program, target: &Arc<Target>) -> Result<(Self, Pipes), Failure> {
        let cannot_start = |cause: String| {
            let has_arguments = program.args.is_empty() && program.command.contains(' ');
            // Arguments written into `command` may be secret, so only the first word is repeated.
            let name = program.command.split(' ').next().unwrap_or_default();
            let advice = if has_arguments { "; arguments belong in `args`" } else { "" };
            Failure::unreachable(format!("`{name}` cannot be started: {cause}{advice}"))
        };
        let (mut child, tree) = skillrack_process::spawn_async(&mut command(program, target))
            .map_err(|error| cannot_start(error.to_string()))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let group = Group { tree: OffThread::new(tree), child };
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(cannot_start("it has no pipes".into()));
        };

        let (stop, stopped) = oneshot::channel();
        let (send_ended, ended) = oneshot::channel();
        let tail = Tail::default();
        let mut logging = tokio::spawn(log(stderr, Arc::clone(target), Arc::clone(&tail)));
        target.tasks.spawn_to_end(async move {
            let status = group.outlive(stopped).await;
            // Something that left the group may still hold the pipe.
            let _ = timeout(GRACE, &mut logging).await;
            logging.abort();
            let _ = send_ended.send(status);
        });
        let pipes =
            AsyncRwTransport::new(screen_lines(stdout), stdin).with_max_line_length(MAX_MESSAGE_BYTES);
        Ok((Self { stop, ended, tail }, pipes))
    }

    /// Ends the server, and adds how it ended and its last words to `failure`.
    pub(super) async fn explain(self, mut failure: Failure) -> Failure {
        drop(self.stop);
        if let Ok(Some(status)) = self.ended.await
            && !status.success()
        {
            failure.cause += &format!(" ({status})");
        }
        let tail = Vec::from(std::mem::take(&mut *self.tail.lock()));
        if !tail.is_empty() {
            failure.cause += &format!("; its last output: {}", tail.join(" | "));
        }
        failure
    }
}

fn command(program: &Program, target: &Target) -> Command {
    let options = &target.options;
    let folder: PathBuf = options.cwd.iter().cloned().chain(program.cwd.iter().map(PathBuf::from)).collect();
    // Platforms differ on which folder a relative program starts from.
    let path = PathBuf::from(&program.command);
    let path = if path.components().count() > 1 { folder.join(path) } else { path };

    let mut command = Command::new(find_program(path, None, &folder));
    if !folder.as_os_str().is_empty() {
        command.current_dir(folder);
    }
    if let Some(variables) = &options.env {
        command.env_clear().envs(variables);
    }
    command.args(&program.args).envs(program.env.iter().cloned()).env(CHILD_VARIABLE, "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

async fn log(stderr: ChildStderr, target: Arc<Target>, tail: Tail) {
    let mut stderr = BufReader::new(stderr);
    let mut bytes = Vec::new();
    let mut at_line_start = true;
    while let Ok(1..) = (&mut stderr).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).await {
        // The rest of an overlong line is skipped: it could begin in the middle of a secret.
        if std::mem::replace(&mut at_line_start, bytes.ends_with(b"\n")) {
            let line = target.spec.secrets.scrub(&String::from_utf8_lossy(&bytes));
            if !line.is_empty() {
                tracing::debug!(server = target.label, "{line}");
                let mut tail = tail.lock();
                if tail.len() == TAIL_LINES {
                    tail.pop_front();
                }
                tail.push_back(line.chars().take(TAIL_LINE_CHARS).collect());
            }
        }
        bytes.clear();
    }
}

/// A child and its descendants: `npx` and `uvx` start the real server as a grandchild.
struct Group {
    tree: OffThread<ProcessTree>,
    child: Child,
}

impl Group {
    /// Waits until the child exits or `stopped` fires, and leaves no member running.
    async fn outlive(mut self, stopped: oneshot::Receiver<()>) -> Option<ExitStatus> {
        let status = self.exit_or_ask(stopped).await;
        self.tree.finish().await;
        let _ = self.child.kill().await;
        status
    }

    async fn exit_or_ask(&mut self, stopped: oneshot::Receiver<()>) -> Option<ExitStatus> {
        tokio::select! {
            status = self.child.wait() => return status.ok(),
            _ = stopped => {}
        }
        if let Ok(status) = timeout(GRACE, self.child.wait()).await {
            return status.ok();
        }
        self.tree.get()?.ask_to_end();
        let _ = timeout(GRACE, self.child.wait()).await;
        None
    }
}
