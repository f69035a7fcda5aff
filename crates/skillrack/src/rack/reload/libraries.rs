//! Looks for new builds of the mounted libraries. It runs beside the stages, since a build may hang as it loads.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;
use parking_lot::Mutex;
use skillrack_watch::Target;

use super::follower::Outdated;
use super::mounts::{MountStage, MountedLibrary};
use crate::source::SourcePool;

pub(super) struct LibraryCheck {
    pub(super) outdated: Arc<Outdated>,
    retry_at: Mutex<Option<Instant>>,
    running: tokio::sync::Mutex<()>,
}

impl LibraryCheck {
    pub(super) fn new(pool: &SourcePool) -> Self {
        Self { outdated: Outdated::new(pool), retry_at: Mutex::default(), running: Default::default() }
    }

    /// Watches the files of the present mounts, and has those that failed tried again.
    pub(super) async fn follow(&self, pool: &SourcePool, mounts: &MountStage) {
        let libraries = libraries_of(mounts);
        let mut needs_a_look = libraries.iter().any(|it| it.loaded.retry_at.is_some());
        if pool.is_watching() && !mounts.is_stopped() {
            let files = libraries.iter().filter_map(|it| it.mount.code.file());
            let targets = files.map(|file| Target::File(file.to_owned())).collect();
            let (watcher, owner) = (pool.clone(), self.outdated.owner);
            // A change between the loading and a new watch would be missed.
            needs_a_look |= pool.workers().run_or_unwind(move || watcher.watch(owner, targets)).await;
            if mounts.is_stopped() {
                pool.forget(owner);
            }
        }
        if needs_a_look {
            self.outdated.raise();
        }
    }

    /// Waits until a file has changed, or a library that failed is due again.
    pub(super) async fn wait_for_work(&self) {
        let Some(due) = *self.retry_at.lock() else { return self.outdated.raised().await };
        let _raised_or_due = tokio::time::timeout_at(due.into(), self.outdated.raised()).await;
    }

    /// Loads each new build, and outdates the mounts as soon as one gives something new.
    pub(super) async fn update(&self, pool: &SourcePool, mounts: &MountStage) {
        let _one_at_a_time = self.running.lock().await;
        let checks = libraries_of(mounts).into_iter().map(|MountedLibrary { mount, loaded }| async move {
            let latest = pool.latest_provider(&mount).await;
            if latest.file != loaded.file || latest.provider.as_ref().err() != loaded.provider.as_ref().err()
            {
                mounts.outdated.raise();
            }
            latest.retry_at
        });
        let retry_times = join_all(checks.collect::<Vec<_>>()).await;
        *self.retry_at.lock() = retry_times.into_iter().flatten().min();
    }
}

fn libraries_of(mounts: &MountStage) -> Vec<MountedLibrary> {
    mounts.current().map(|current| current.libraries.clone()).unwrap_or_default()
}
