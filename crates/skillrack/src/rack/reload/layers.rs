//! The last stage of a reload: each mount's latest listing becomes its layer.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::StageContext;
use super::mounts::{LeasedMounts, MountStage};
use crate::rack::nested::MAX_NESTED_DEPTH;
use crate::rack::review::{Question, withhold_skills};
use crate::rack::{Layer, NestedFolder};
use crate::settings::{Settings, Setup};
use crate::source::{Feed, Lease, Mounted, Start};

/// How long a reload waits for other sources that are being listed, so that one burst is one event.
const BURST_WAIT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct LayerStage {
    pub(super) wake: Arc<Notify>,
    /// Keeps open what the snapshot names, which the stage before may have let go of already.
    leases: Mutex<Vec<Arc<Lease>>>,
    /// The setup from which the published mounts were made.
    updating: tokio::sync::Mutex<Arc<Setup>>,
}

/// One update's making of layers.
struct LayerMaker<'a> {
    context: &'a StageContext,
    settings: &'a Settings,
    wake: &'a Arc<Notify>,
    /// Whether a mount's old instance may serve until its new one has been listed.
    allows_stand_ins: bool,
    questions: Mutex<Vec<Arc<Question>>>,
}

impl LayerStage {
    pub(super) async fn update(&self, context: &StageContext, mounts: &MountStage) {
        let mut mounted_from = self.updating.lock().await;
        let Some(current) = mounts.current() else { return };
        let old = context.published.snapshot();
        // An old instance may run what a project started, which must not outlast the project's trust.
        let keeps_trust = mounted_from.trusted.folders.iter().all(|it| current.setup.trusted.covers(it));
        let maker = self.maker(context, &old.setup.settings, keeps_trust);

        let layers = maker.layers(&current.table.mounted, None, &old.layers).await;
        let (nesting, mut nested) = (current.table.nesting(), Vec::new());
        for folder in context.published.nested.all().into_iter().filter(|it| !it.is_too_deep) {
            let before = folder.layers.read().clone();
            let layers = maker.layers(&nesting, Some(&folder.path), &before).await;
            nested.push((folder, layers));
        }

        let in_force = layers.iter().chain(nested.iter().flat_map(|(_, layers)| layers));
        let stand_ins =
            in_force.filter(|it| it.successor.is_some()).filter_map(|it| it.mounted.instance.lease());
        let next_leases = stand_ins.chain(current.leases().iter().cloned()).collect();
        let mut leases = self.leases.lock();
        if mounts.is_stopped() {
            return;
        }
        context.published.publish_layers(current.table.clone(), &layers, nested);
        *leases = next_leases;
        *mounted_from = current.setup.clone();
        let wake = self.wake.clone();
        context.review.ask(maker.questions.into_inner(), move || wake.notify_one());
    }

    /// Waits until a listing is new or overdue, and meanwhile tries those that failed again.
    pub(super) async fn wait_for_work(&self, context: &StageContext) {
        let Some(due) = next_due_time(context) else { return self.wake.notified().await };
        let _woken_or_due = tokio::time::timeout_at(due.into(), self.wake.notified()).await;
    }

    pub(super) async fn load_nested(
        &self,
        context: &StageContext,
        mounts: Option<&LeasedMounts>,
        path: PathBuf,
    ) -> Arc<NestedFolder> {
        if let Some(known) = context.published.nested.get(&path) {
            return known;
        }
        let depth = path.strip_prefix(&context.places.cwd).map_or(0, |below| below.iter().count());
        let is_too_deep = depth > MAX_NESTED_DEPTH;
        let mounts = mounts.filter(|_| !is_too_deep).map(|it| it.table.nesting()).unwrap_or_default();
        let feeds: Vec<_> =
            mounts.iter().map(|it| (it.instance.feed(Some(&path)), it.mount.deadline)).collect();
        feeds.iter().for_each(|(feed, _)| feed.start());
        join_all(feeds.iter().map(|(feed, deadline)| feed.settled(*deadline)).collect::<Vec<_>>()).await;
        let setup = context.published.snapshot().setup.clone();
        let layers = self.maker(context, &setup.settings, false).layers(&mounts, Some(&path), &[]).await;
        let folder =
            context.published.nested.insert(NestedFolder { path, is_too_deep, layers: layers.into() });
        // A reload that ran meanwhile did not know of this folder.
        self.wake.notify_one();
        folder
    }

    pub(super) fn stop(&self) {
        self.leases.lock().clear();
    }

    fn maker<'a>(
        &'a self,
        context: &'a StageContext,
        settings: &'a Settings,
        allows_stand_ins: bool,
    ) -> LayerMaker<'a> {
        LayerMaker { context, settings, wake: &self.wake, allows_stand_ins, questions: Mutex::default() }
    }
}

/// Starts the retries that are due, and returns when the next one is, or when a listing becomes overdue.
fn next_due_time(context: &StageContext) -> Option<Instant> {
    let due_time = |feed: &Arc<Feed>, deadline| {
        feed.retry_if_due();
        let state = feed.state();
        let overdue_at = state.busy_since.and_then(|since| since.checked_add(deadline));
        state.retry_at.or(overdue_at.filter(|time| *time > Instant::now()))
    };
    let layers = context.published.all_layers();
    layers.iter().flat_map(|it| it.feeds().filter_map(|feed| due_time(feed, it.mounted.mount.deadline))).min()
}

impl LayerMaker<'_> {
    /// Returns a layer for each mount, reusing those of `previous` that are up to date.
    async fn layers(
        &self,
        mounts: &[Arc<Mounted>],
        nested: Option<&Path>,
        previous: &[Arc<Layer>],
    ) -> Vec<Arc<Layer>> {
        let layers = mounts.iter().map(|mounted| {
            self.layer(mounted, nested, previous.iter().find(|layer| layer.mounted.name == mounted.name))
        });
        join_all(layers.collect::<Vec<_>>()).await
    }

    async fn layer(
        &self,
        mounted: &Arc<Mounted>,
        nested: Option<&Path>,
        previous: Option<&Arc<Layer>>,
    ) -> Arc<Layer> {
        let feed = mounted.instance.feed(nested);
        let relative = nested.and_then(|folder| folder.strip_prefix(&self.context.places.cwd).ok());
        let layer_of = |mounted: &Arc<Mounted>, feed: &Arc<Feed>| {
            Layer::new(mounted, feed.clone(), relative, self.settings)
        };
        let was_started = previous.is_some_and(|layer| layer.feed.state().is_started());
        let is_eager = mounted.mount.start == Start::Eager || nested.is_some();
        feed.notify(self.wake);
        // A source that is off is listed only to show what it has, which is not worth starting a server for.
        let is_wanted = was_started || mounted.mount.start == Start::Background;
        if is_eager || (is_wanted && layer_of(mounted, &feed).placement.disabled.is_none()) {
            feed.start();
        }
        if is_eager {
            feed.settled(BURST_WAIT).await;
        }
        let mut next = layer_of(mounted, &feed);
        // New options or a new build mean a new instance. The old one serves until that has been listed.
        if let Some(previous) = previous.filter(|it| it.listed.is_some() && next.listed.is_none())
            && self.allows_stand_ins
            && feed.state().is_started()
        {
            if mounted.is_upgrade_of(&previous.mounted) {
                // A build that never lists leaves the old one in place for good, so today's terms must bind it.
                let (name, mount) = (mounted.name.clone(), mounted.mount.clone());
                let old_build = Mounted { name, mount, instance: previous.mounted.instance.clone() };
                next = layer_of(&Arc::new(old_build), &previous.feed);
                next.successor = Some((mounted.clone(), feed));
            } else if feed.state().failure.is_none() {
                next = layer_of(&previous.mounted, &previous.feed);
                next.successor = Some((mounted.clone(), feed));
            }
        }
        if let Some(previous) = previous.filter(|previous| previous.is_as_fresh_as(&next)) {
            return previous.clone();
        }
        let holds_files = self.context.pool.is_watching();
        let questions =
            withhold_skills(self.settings, previous.map(|it| &**it), &mut next, holds_files).await;
        self.questions.lock().extend(questions);
        Arc::new(next)
    }
}
