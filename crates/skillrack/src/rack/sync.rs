//! Brings a rack's snapshot up to date with its settings and its sources' latest listings.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::join_all;

use super::gate::RefusedSettings;
use super::{Catalog, Changes, Core, Event, Layer, Snapshot, report};
use crate::plan::{Mounted, Plan};
use crate::settings::{Settings, Setup};
use crate::source::{Feed, Start};
use crate::types::Diagnostic;

/// How long a reload waits for other sources that are being listed, so that one burst is one event.
const FOLD: Duration = Duration::from_millis(200);

/// What one reload leaves for the next. Its lock keeps reloads from overlapping.
#[derive(Default)]
pub(super) struct Memory {
    refused_settings: RefusedSettings,
    reported: HashSet<Diagnostic>,
}

/// Keeps the rack up to date for as long as it lives.
pub(super) fn follow(core: &Arc<Core>) {
    let (wake, core) = (core.wake.clone(), Arc::downgrade(core));
    tokio::spawn(async move {
        loop {
            wake.notified().await;
            let Some(core) = core.upgrade() else { return };
            core.sync().await;
        }
    });
}

impl Core {
    /// Brings the snapshot up to date, waiting for each eager source up to its deadline.
    pub(super) async fn settle(&self) {
        self.sync().await;
        self.wait_for(|layer| layer.mounted.mount.start == Start::Eager).await;
    }

    pub(crate) async fn load_all(&self) {
        if self.is_closed() {
            return;
        }
        let snapshot = self.snapshot();
        snapshot
            .layers
            .iter()
            .filter(|it| it.placement.disabled.is_none())
            .for_each(|layer| layer.feed.start());
        self.wait_for(|_| true).await;
    }

    pub(crate) async fn reload(&self) {
        if self.is_closed() {
            return;
        }
        self.all_layers().iter().for_each(|layer| layer.feed.refresh());
        self.outdate();
        self.sync().await;
        self.wait_for(|_| true).await;
    }

    /// Waits outside the reload's lock, so that a slow source holds up no other.
    async fn wait_for(&self, wanted: impl Fn(&Layer) -> bool) {
        let layers = self.all_layers();
        let waits = layers
            .iter()
            .filter(|it| wanted(it))
            .map(|it| it.newest_feed().settled(it.mounted.mount.deadline));
        join_all(waits.collect::<Vec<_>>()).await;
        self.sync().await;
    }

    async fn sync(&self) {
        let mut memory = self.memory.lock().await;
        if self.is_closed() {
            return;
        }
        let old = self.snapshot();
        let epoch = self.epoch.load(Ordering::SeqCst);
        let (setup, plan) = if epoch == old.epoch {
            (old.setup.clone(), old.plan.clone())
        } else {
            let setup = self.read_setup(&old, &mut memory).await;
            let composition = self.composition.lock().clone();
            let plan = Plan::make(&self.places, &setup, &composition, &self.pool).await;
            (Arc::new(setup), Arc::new(plan))
        };

        let layers = self.next_layers(&plan.mounted, None, &old.layers, &setup.settings).await;
        let nested = self.next_nested(&plan, &setup.settings).await;
        let is_new = !same_layers(&layers, &old.layers);
        if is_new || !nested.is_empty() || epoch != old.epoch {
            // A source with no skills, as MCP mostly is, must not cost a merge of all the others.
            let catalog = if with_skills(&layers).eq(with_skills(&old.layers)) {
                old.catalog.clone()
            } else {
                Arc::new(Catalog::merge(&layers))
            };
            let new =
                Arc::new(Snapshot { generation: old.generation + 1, epoch, setup, plan, layers, catalog });
            let mut changes = Changes::default();
            for (folder, layers) in nested {
                let before = std::mem::replace(&mut *folder.layers.write(), layers.clone());
                changes.note(&old.catalog.overlay(&before), &new.catalog.overlay(&layers));
            }
            *self.snapshot.write() = new.clone();
            self.announce_difference(&old, &new, changes);
        }
        if self.pool.is_watching() {
            let mut current = report::diagnostics(self);
            let known = std::mem::replace(&mut memory.reported, current.iter().cloned().collect());
            current.retain(|diagnostic| !known.contains(diagnostic));
            if !current.is_empty() {
                self.announce(Event::Diagnostics(current));
            }
        }
    }

    async fn read_setup(&self, old: &Snapshot, memory: &mut Memory) -> Setup {
        let before = &old.setup;
        let mut files = Setup::read_files(&self.places, &before.files);
        self.gate_settings(&before.settings, &before.files, &mut files, &mut memory.refused_settings).await;
        let setup = Setup::with_files(&self.places, files, before);
        // A change between the reading and a new watch would be missed, so look once more.
        if self.pool.is_watching() && self.pool.watch(self.owner, setup.targets(&self.places)) {
            self.outdate();
        }
        setup
    }

    /// Returns a layer for each mount, reusing those of `previous` that are up to date.
    pub(super) async fn next_layers(
        &self,
        mounts: &[Arc<Mounted>],
        nested: Option<&Path>,
        previous: &[Arc<Layer>],
        settings: &Settings,
    ) -> Vec<Arc<Layer>> {
        let layers = mounts.iter().map(|mounted| {
            let previous = previous.iter().find(|layer| layer.mounted.name == mounted.name);
            self.next_layer(mounted, nested, previous, settings)
        });
        join_all(layers.collect::<Vec<_>>()).await
    }

    async fn next_layer(
        &self,
        mounted: &Arc<Mounted>,
        nested: Option<&Path>,
        previous: Option<&Arc<Layer>>,
        settings: &Settings,
    ) -> Arc<Layer> {
        let feed = mounted.instance.feed(nested);
        let relative = nested.and_then(|folder| folder.strip_prefix(&self.places.cwd).ok());
        let layer_of = |feed: &Arc<Feed>| Layer::new(mounted, feed.clone(), relative, settings);
        let was_started = previous.is_some_and(|layer| layer.feed.state().is_started());
        let is_eager = mounted.mount.start == Start::Eager || nested.is_some();
        feed.notify(&self.wake);
        // A source that is off is listed only to show what it has, which is not worth starting a server for.
        let is_wanted = was_started || mounted.mount.start == Start::Background;
        if is_eager || (is_wanted && layer_of(&feed).placement.disabled.is_none()) {
            feed.start();
        }
        if is_eager {
            feed.settled(FOLD).await;
        }
        let mut next = layer_of(&feed);
        match previous {
            Some(previous) if previous.is_as_fresh_as(&next) => return previous.clone(),
            // New options mean a new instance. The old one serves until that has been listed.
            Some(previous)
                if previous.listed.is_some() && next.listed.is_none() && feed.state().failure.is_none() =>
            {
                let mut stand_in = Layer::new(&previous.mounted, previous.feed.clone(), relative, settings);
                stand_in.successor = Some(feed);
                next = stand_in;
            }
            _ => {}
        }
        Arc::new(self.gate_layer(settings, previous.map(|layer| &**layer), next).await)
    }

    fn announce_difference(&self, old: &Snapshot, new: &Snapshot, mut changes: Changes) {
        if self.events.receiver_count() == 0 {
            return;
        }
        if !Arc::ptr_eq(&old.catalog, &new.catalog) {
            changes.note(&old.catalog, &new.catalog);
        }
        let (before, after) = (&old.setup, &new.setup);
        let contents =
            |setup: &Setup| setup.files.iter().map(|file| file.contents.clone()).collect::<Vec<_>>();
        let settings_differ = old.epoch != new.epoch
            && (contents(before) != contents(after) || before.trusted != after.trusted);
        let events = [
            settings_differ.then_some(Event::Settings),
            (before.config.flags != after.config.flags).then_some(Event::Flags),
            changes.into_event(),
        ];
        events.into_iter().flatten().for_each(|event| self.announce(event));
    }
}

pub(super) fn same_layers(new: &[Arc<Layer>], old: &[Arc<Layer>]) -> bool {
    new.iter().map(Arc::as_ptr).eq(old.iter().map(Arc::as_ptr))
}

fn with_skills(layers: &[Arc<Layer>]) -> impl Iterator<Item = *const Layer> {
    layers.iter().filter(|layer| !layer.records.is_empty()).map(Arc::as_ptr)
}
