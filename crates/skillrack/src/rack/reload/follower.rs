//! The task that runs each stage when its input changes, and tells the host if it ever ends.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use futures_util::future::join4;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use super::Reloader;
use crate::rack::Event;
use crate::source::{SourcePool, Watched};

/// Says that a stage's input may have changed.
pub(super) struct Outdated {
    /// The number under which the stage sets its targets with the pool's watcher.
    pub(super) owner: u64,
    count: AtomicU64,
    wake: Notify,
}

impl Outdated {
    pub(super) fn new(pool: &SourcePool) -> Arc<Self> {
        Arc::new_cyclic(|this: &Weak<Self>| Self {
            owner: pool.enrol(this.clone()),
            count: AtomicU64::new(1),
            wake: Notify::new(),
        })
    }

    pub(super) fn raise(&self) {
        self.count.fetch_add(1, Ordering::SeqCst);
        self.wake.notify_one();
    }

    pub(super) async fn raised(&self) {
        self.wake.notified().await;
    }

    /// Returns a number that is never zero, and rises with each [`raise`](Self::raise).
    pub(super) fn count(&self) -> u64 {
        self.count.load(Ordering::SeqCst)
    }
}

impl Watched for Outdated {
    fn changed(self: Arc<Self>, _files: Option<Vec<PathBuf>>) {
        self.raise();
    }
}

#[derive(Default)]
pub(super) struct Follower(Mutex<Option<JoinHandle<()>>>);

impl Follower {
    pub(super) fn start(&self, reloader: Arc<Reloader>) {
        *self.0.lock() = Some(tokio::spawn(follow(ReportsItsEnd(reloader))));
    }

    pub(super) fn stop(&self) {
        if let Some(task) = &*self.0.lock() {
            task.abort();
        }
    }

    /// Waits until a stopped task has let go of all that it held. Its runtime may be idle, so not for long.
    pub(super) async fn finished(&self) {
        let task = self.0.lock().take();
        if let Some(task) = task {
            let _ = tokio::time::timeout(std::time::Duration::from_millis(100), task).await;
        }
    }
}

async fn follow(owner: ReportsItsEnd) {
    let reloader = &*owner.0;
    let settings = async {
        loop {
            reloader.settings.outdated.raised().await;
            reloader.update_settings().await;
        }
    };
    let mounts = async {
        loop {
            reloader.mounts.outdated.raised().await;
            reloader.update_mounts().await;
        }
    };
    let layers = async {
        loop {
            reloader.layers.wait_for_work(&reloader.context).await;
            reloader.update_layers().await;
        }
    };
    let libraries = async {
        loop {
            reloader.libraries.wait_for_work().await;
            reloader.update_libraries().await;
        }
    };
    let _: ((), (), (), ()) = join4(settings, mounts, layers, libraries).await;
}

/// Is dropped with the task, whatever ends that.
struct ReportsItsEnd(Arc<Reloader>);

impl Drop for ReportsItsEnd {
    fn drop(&mut self) {
        if self.0.mounts.is_stopped() {
            return;
        }
        let reason = if std::thread::panicking() {
            "code that a reload called has panicked"
        } else {
            "the Tokio runtime that opened the rack has shut down"
        };
        let published = &self.0.context.published;
        let reason = published.stop_reason.get_or_init(|| reason.into()).clone();
        published.announcer.announce(Event::ReloadStopped { reason });
    }
}
