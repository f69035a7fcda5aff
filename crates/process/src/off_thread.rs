//! Keeps a value's slow drop away from the threads that run asynchronous tasks.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use tokio::runtime::Handle;

static PENDING: Mutex<usize> = Mutex::new(0);
static FINISHED: Condvar = Condvar::new();

/// Holds a value, and drops it on one of Tokio's blocking threads. Outside a runtime it drops it in place.
pub struct OffThread<T: Send + 'static>(Option<T>);

impl<T: Send + 'static> OffThread<T> {
    /// Takes the value.
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    /// Returns the value, unless it has been dropped.
    pub fn get(&mut self) -> Option<&mut T> {
        self.0.as_mut()
    }

    /// Drops the value, and waits until that is done.
    pub async fn finish(&mut self) {
        if let Some(dropping) = self.start_drop() {
            let _ = dropping.await;
        }
    }

    fn start_drop(&mut self) -> Option<tokio::task::JoinHandle<()>> {
        let counted = (self.0.take()?, Pending::new());
        Some(Handle::try_current().ok()?.spawn_blocking(move || drop(counted)))
    }
}

impl<T: Send + 'static> Drop for OffThread<T> {
    fn drop(&mut self) {
        self.start_drop();
    }
}

/// Blocks until every [`OffThread`] drop is done, or `limit` has passed. Dropping a runtime waits for them
/// too, so only a program that exits without doing so needs this.
pub fn wait_for_drops(limit: Duration) {
    let pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    drop(FINISHED.wait_timeout_while(pending, limit, |pending| *pending > 0));
}

struct Pending;

impl Pending {
    fn new() -> Self {
        *PENDING.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        *PENDING.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        FINISHED.notify_all();
    }
}
