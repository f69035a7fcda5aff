//! Keeps a rack's snapshot up to date, in three stages: settings, then mounts, then layers.
//!
//! Each stage has a lock of its own and never waits for a later one. So a slow library or source delays
//! no setting, and hooks, which run apart from all three, delay nothing but the change that they judge.

mod follower;
mod layers;
mod libraries;
mod mounts;
mod settings;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;

use self::follower::Follower;
use self::layers::LayerStage;
use self::libraries::LibraryCheck;
use self::mounts::MountStage;
use self::settings::SettingsStage;
use super::change_hooks::ChangeHooks;
use super::published::Published;
use super::review::ChangeReview;
use super::{Event, Layer, NestedFolder, report};
use crate::plan::Composition;
use crate::settings::Places;
use crate::source::{Feed, Instance, Mount, SourcePool, Start};
use crate::types::{Diagnostic, Error, ErrorKind, Result};

/// What the three stages share.
struct StageContext {
    places: Arc<Places>,
    pool: SourcePool,
    published: Arc<Published>,
    review: ChangeReview,
}

pub(super) struct Reloader {
    context: StageContext,
    settings: SettingsStage,
    mounts: MountStage,
    layers: LayerStage,
    libraries: LibraryCheck,
    follower: Follower,
    /// Held from a host's look at the mounts until its change to them is in force.
    recomposing: tokio::sync::Mutex<()>,
    reported: Mutex<HashSet<Diagnostic>>,
}

impl Reloader {
    pub(super) fn new(
        places: Arc<Places>,
        pool: SourcePool,
        published: Arc<Published>,
        composition: Composition,
        hooks: ChangeHooks,
    ) -> Arc<Self> {
        let review = ChangeReview::new(hooks, published.announcer.clone());
        Arc::new(Self {
            settings: SettingsStage::new(&pool),
            mounts: MountStage::new(composition, &pool),
            layers: LayerStage::default(),
            libraries: LibraryCheck::new(&pool),
            follower: Follower::default(),
            recomposing: Default::default(),
            reported: Mutex::default(),
            context: StageContext { places, pool, published, review },
        })
    }

    /// Makes the first snapshot, and follows changes from then on.
    pub(super) async fn start(self: &Arc<Self>) {
        self.settle().await;
        self.follower.start(self.clone());
    }

    pub(super) async fn load_all(&self) {
        if self.mounts.is_stopped() {
            return;
        }
        let snapshot = self.context.published.snapshot();
        let enabled = snapshot.layers.iter().filter(|it| it.placement.disabled.is_none());
        enabled.for_each(|layer| layer.feed.start());
        self.wait_for_listings(|layer| !is_retrying(layer)).await;
    }

    pub(super) async fn reload(&self) {
        if self.mounts.is_stopped() {
            return;
        }
        self.context.published.all_layers().iter().flat_map(|layer| layer.feeds()).for_each(Feed::refresh);
        self.settings.outdated.raise();
        self.update_settings().await;
        self.update_libraries().await;
        self.update_all().await;
        // Settings that a hook accepts may bring mounts, whose listings may bring more for the hooks.
        self.context.review.finished().await;
        self.update_all().await;
        self.wait_for_listings(|_| true).await;
        self.context.review.finished().await;
        self.update_layers().await;
    }

    pub(super) async fn load_nested(&self, folder: PathBuf) -> Arc<NestedFolder> {
        self.layers.load_nested(&self.context, self.mounts.current().as_deref(), folder).await
    }

    pub(super) async fn add_source(&self, mount: Mount) -> Result<()> {
        // A clone of it may be mounted already.
        let mount = mount.with_new_serial();
        let recomposing = self.recomposing.lock().await;
        let mut composition = self.composition()?;
        composition.added.push(mount.clone());
        let _keeps_its_instance = self.mounts.try_out(&self.context, composition.clone(), &mount).await?;
        self.recompose(composition).await;
        drop(recomposing);
        self.settle().await;
        Ok(())
    }

    pub(super) async fn replace_source(&self, mount: Mount) -> Result<()> {
        let mount = mount.with_new_serial();
        let name = mounts::name_of(&self.context, self.composition()?, &mount).await?;
        let recomposing = self.recomposing.lock().await;
        let mut composition = self.composition()?;
        composition.replace(&name, self.serial_of(&name)?, mount.clone());
        let trial = self.mounts.try_out(&self.context, composition.clone(), &mount).await?;
        let _keeps_its_listing = trial.list(&name).await?;
        let before = self.recompose(composition).await;
        drop(recomposing);
        self.context.review.finished().await;
        self.update_layers().await;
        finish_closing(&before).await;
        Ok(())
    }

    pub(super) async fn remove_source(&self, name: &str) -> Result<()> {
        let recomposing = self.recomposing.lock().await;
        let mut composition = self.composition()?;
        composition.remove(name, self.serial_of(name)?);
        let before = self.recompose(composition).await;
        drop(recomposing);
        finish_closing(&before).await;
        Ok(())
    }

    pub(super) async fn set_priority(&self, name: &str, priority: i32) -> Result<()> {
        let _recomposing = self.recomposing.lock().await;
        let mut composition = self.composition()?;
        self.serial_of(name)?;
        composition.priorities.insert(name.to_owned(), priority);
        self.recompose(composition).await;
        Ok(())
    }

    /// Ends all reloading for good, and lets go of the sources.
    pub(super) fn stop(&self) {
        self.mounts.stop();
        self.layers.stop();
        self.follower.stop();
        self.context.review.cancel();
        self.context.pool.forget(self.settings.outdated.owner);
        self.context.pool.forget(self.mounts.outdated.owner);
        self.context.pool.forget(self.libraries.outdated.owner);
    }

    /// Stops, and waits for the sources that this closes.
    pub(super) async fn close(&self) {
        self.stop();
        self.follower.finished().await;
        finish_closing(&self.instances()).await;
    }

    fn composition(&self) -> Result<Composition> {
        if self.mounts.is_stopped() {
            return Err(Error::new(ErrorKind::SourceFailed, "the rack is closed"));
        }
        Ok(self.mounts.composition())
    }

    fn serial_of(&self, name: &str) -> Result<u64> {
        let serial = self.context.published.snapshot().plan.mount_named(name).map(|mount| mount.serial);
        serial.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("no source is mounted as `{name}`")))
    }

    /// Puts a composition in force, and returns the instances from before.
    async fn recompose(&self, composition: Composition) -> Vec<Arc<Instance>> {
        let before = self.instances();
        self.mounts.set_composition(composition);
        self.update_all().await;
        before
    }

    fn instances(&self) -> Vec<Arc<Instance>> {
        let layers = self.context.published.snapshot().layers.clone();
        layers.iter().flat_map(|it| [&it.mounted, it.newest_mount()]).map(|it| it.instance.clone()).collect()
    }

    /// Brings the snapshot up to date, waiting for each eager source up to its deadline.
    async fn settle(&self) {
        self.update_all().await;
        self.wait_for_listings(|layer| layer.mounted.mount.start == Start::Eager && !is_retrying(layer))
            .await;
    }

    /// Waits outside the stages' locks, so that a slow source holds up no other.
    async fn wait_for_listings(&self, wanted: impl Fn(&Layer) -> bool) {
        let mut layers = self.context.published.all_layers();
        layers.retain(|layer| wanted(layer));
        let waits = layers.iter().map(|it| it.newest_feed().settled(it.mounted.mount.deadline));
        join_all(waits.collect::<Vec<_>>()).await;
        self.update_layers().await;
    }

    async fn update_all(&self) {
        self.update_settings().await;
        self.update_mounts().await;
        self.update_layers().await;
    }

    async fn update_settings(&self) {
        if !self.mounts.is_stopped() {
            self.settings.update(&self.context, &self.mounts.outdated).await;
        }
    }

    async fn update_mounts(&self) {
        if self.mounts.update(&self.context).await {
            self.layers.wake.notify_one();
            self.libraries.follow(&self.context.pool, &self.mounts).await;
        }
    }

    async fn update_libraries(&self) {
        self.libraries.update(&self.context.pool, &self.mounts).await;
    }

    async fn update_layers(&self) {
        self.layers.update(&self.context, &self.mounts).await;
        if self.context.pool.is_watching() && !self.mounts.is_stopped() {
            self.announce_new_diagnostics();
        }
    }

    fn announce_new_diagnostics(&self) {
        let mut reported = self.reported.lock();
        let mut current = report::diagnostics(&self.context.published, &self.context.pool);
        let known = std::mem::replace(&mut *reported, current.iter().cloned().collect());
        current.retain(|diagnostic| !known.contains(diagnostic));
        if !current.is_empty() {
            self.context.published.announcer.announce(Event::Diagnostics(current));
        }
    }
}

/// Only a reload waits for such a source. One that hangs at every try would otherwise hold up each unknown name.
fn is_retrying(layer: &Layer) -> bool {
    layer.newest_feed().state().failure.is_some()
}

async fn finish_closing(instances: &[Arc<Instance>]) {
    join_all(instances.iter().map(|instance| instance.finish_closing()).collect::<Vec<_>>()).await;
}
