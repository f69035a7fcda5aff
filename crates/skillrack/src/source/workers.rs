//! Threads for calls that may block for ever.

use std::time::Duration;

use skillrack_sdk::__boundary::contain;
use skillrack_sdk::{Error, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

/// A pool of detached threads. It is not the host's blocking pool, which a hung call would fill,
/// and whose shutdown it would hold up.
pub(crate) struct Workers(Option<Runtime>);

impl Workers {
    pub(crate) fn new() -> Self {
        Self(Builder::new_current_thread().thread_name("skillrack-worker").build().ok())
    }

    /// Starts `job` and does not wait for it.
    pub(crate) fn detach(&self, job: impl FnOnce() + Send + 'static) {
        if let Some(runtime) = &self.0 {
            runtime.spawn_blocking(job);
        }
    }

    /// Runs `job`, however long it takes.
    pub(crate) async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.detach(move || drop(sender.send(contain("it", || Ok(job())))));
        receiver.await.unwrap_or_else(|_| Err(Error::unavailable("no thread could take the call")))
    }

    /// Runs a job of skillrack's own, which has no failure to report: its panic is the caller's.
    pub(crate) async fn run_or_unwind<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        self.run(job).await.unwrap_or_else(|cause| std::panic::resume_unwind(Box::new(cause.to_string())))
    }

    /// Runs `job`, and gives up on it at the deadline.
    pub(crate) async fn run_within<T: Send + 'static>(
        &self,
        deadline: Duration,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        tokio::time::timeout(deadline, self.run(job)).await.unwrap_or_else(|_| Err(overdue(deadline)))
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

pub(crate) fn overdue(deadline: Duration) -> Error {
    Error::unavailable(format!("it gave no answer within {deadline:?}"))
}
