//! Whether a `once` hook has been used up.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};
use skillrack_exec::HookReply;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Once {
    spent: AtomicBool,
    /// Held while the hook runs, so that of two calls side by side the second neither repeats it nor
    /// slips past it.
    #[serde(skip)]
    running: tokio::sync::Mutex<()>,
}

impl Once {
    /// Runs the hook, unless it has succeeded before.
    pub(super) async fn run(&self, hook: impl Future<Output = HookReply>) -> Option<HookReply> {
        let _running = self.running.lock().await;
        if self.spent.load(Ordering::SeqCst) {
            return None;
        }
        let reply = hook.await;
        self.spent.store(reply.succeeded, Ordering::SeqCst);
        Some(reply)
    }
}
