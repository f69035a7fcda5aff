//! A child process that ends, with everything that it started, when it is dropped.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use skillrack_process::{OffThread, ProcessTree};
use tokio::process::{Child, Command};

use crate::ExecError;

/// How long to wait for a killed process. One that is stuck in the kernel is left for Tokio to reap.
const REAP_TIMEOUT: Duration = Duration::from_secs(1);
const REAP_PAUSE: Duration = Duration::from_millis(1);

/// A running process. Its descendants are found in the process table, which only blocking threads read.
pub(crate) struct Running(OffThread<Parts>);

struct Parts {
    tree: Arc<Mutex<ProcessTree>>,
    child: Child,
    /// What to do just before the killing.
    last_step: Option<LastStep>,
    /// What must last until the processes have gone.
    kept: Option<Box<dyn Send>>,
}

type LastStep = Box<dyn FnOnce(&mut ProcessTree, &mut Child) + Send>;

/// The ends of a child's streams that were piped.
pub(crate) struct Pipes {
    pub(crate) stdin: Option<tokio::process::ChildStdin>,
    pub(crate) stdout: Option<tokio::process::ChildStdout>,
    pub(crate) stderr: Option<tokio::process::ChildStderr>,
}

impl Running {
    /// Starts `command`. Taking it by value closes the parent's copies of the pipe ends that it holds.
    pub(crate) fn spawn(mut command: Command) -> Result<(Self, Pipes), ExecError> {
        let (mut child, tree) = skillrack_process::spawn_async(&mut command)
            .map_err(|error| explain(command.as_std(), &error))?;
        tracing::debug!(program = ?command.as_std().get_program(), pid = child.id(), "started a process");
        let pipes =
            Pipes { stdin: child.stdin.take(), stdout: child.stdout.take(), stderr: child.stderr.take() };
        let parts = Parts { tree: Arc::new(Mutex::new(tree)), child, last_step: None, kept: None };
        Ok((Self(OffThread::new(parts)), pipes))
    }

    /// Waits for the process itself, and returns its exit code unless a signal ended it.
    pub(crate) async fn wait(&mut self) -> io::Result<Option<i32>> {
        let parts = self.0.get().ok_or(io::ErrorKind::NotFound)?;
        Ok(parts.child.wait().await?.code())
    }

    /// Drops `value` only once the processes have been ended.
    #[cfg(target_os = "linux")]
    pub(crate) fn keep(&mut self, value: impl Send + 'static) {
        if let Some(parts) = self.0.get() {
            parts.kept = Some(Box::new(value));
        }
    }

    /// Lets the descendants of a process that has exited live on.
    pub(crate) fn release(&mut self) {
        if let Some(parts) = self.0.get() {
            lock(&parts.tree).release();
        }
    }

    /// Kills the process and its descendants, unless they were released, and waits for the process to be gone.
    pub(crate) async fn end(&mut self) {
        self.freeze();
        self.0.finish().await;
    }

    fn freeze(&mut self) {
        if let Some(parts) = self.0.get().filter(|parts| parts.last_step.is_none())
            && let Ok(tree) = parts.tree.try_lock()
        {
            tree.freeze();
        }
    }
}

#[cfg(feature = "acp")]
impl Running {
    /// Starts to note the descendants, so that they can be killed even after their parents have died.
    pub(crate) fn survey(&mut self) -> tokio::task::JoinHandle<()> {
        let tree = self.0.get().map(|parts| Arc::clone(&parts.tree));
        tokio::task::spawn_blocking(move || {
            if let Some(tree) = tree {
                lock(&tree).survey();
            }
        })
    }

    /// Has the killing wait, once `warn` has been called, for up to `grace` for the process to exit by itself.
    pub(crate) fn warn_before_end(&mut self, grace: Duration, warn: impl FnOnce() + Send + 'static) {
        if let Some(parts) = self.0.get() {
            parts.last_step = Some(Box::new(move |tree, child| {
                tree.survey();
                warn();
                wait_for_exit(child, grace);
            }));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.freeze();
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        let mut tree = lock(&self.tree);
        if let Some(step) = self.last_step.take() {
            step(&mut tree, &mut self.child);
        }
        tree.kill();
        wait_for_exit(&mut self.child, REAP_TIMEOUT);
        drop(self.kept.take());
    }
}

fn wait_for_exit(child: &mut Child, limit: Duration) {
    let start = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && start.elapsed() < limit {
        std::thread::sleep(REAP_PAUSE);
    }
}

fn lock(tree: &Mutex<ProcessTree>) -> MutexGuard<'_, ProcessTree> {
    tree.lock().unwrap_or_else(PoisonError::into_inner)
}

fn explain(command: &std::process::Command, error: &io::Error) -> ExecError {
    let program = command.get_program().to_string_lossy().into_owned();
    // The system gives the same error for a missing program and a missing working directory.
    match command.get_current_dir() {
        Some(cwd) if !cwd.is_dir() => {
            ExecError::Failed(format!("the working directory {} is not a folder", cwd.display()))
        }
        _ if error.kind() == io::ErrorKind::NotFound => ExecError::Missing(program),
        _ => ExecError::Failed(format!("could not start `{program}`: {error}")),
    }
}
