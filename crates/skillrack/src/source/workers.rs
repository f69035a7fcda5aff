//! Threads for calls that may block for ever.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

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

    /// Runs `job`, and gives up on it at the deadline.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        deadline: Duration,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.detach(move || drop(sender.send(contain(|| Ok(job())))));
        match tokio::time::timeout(deadline, receiver).await {
            Ok(outcome) => {
                outcome.unwrap_or_else(|_| Err(Error::unavailable("no thread could take the call")))
            }
            Err(_) => Err(overdue(deadline)),
        }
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

/// Turns a panic into an error. Libraries contain their own; this is for sources in this process.
pub(crate) fn contain<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    let describe = |panic: Box<dyn Any + Send>| {
        let text = panic
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        Err(Error::failed(format!("it panicked: {}", text.unwrap_or("no message"))))
    };
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(describe)
}
