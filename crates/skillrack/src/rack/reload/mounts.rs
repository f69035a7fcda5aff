//! The second stage of a reload: loads the providers that the plan asks for, and leases their instances.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use parking_lot::Mutex;

use super::StageContext;
use super::follower::Outdated;
use crate::plan::{self, Composition, NamedMount};
use crate::rack::mount_table::MountTable;
use crate::settings::Setup;
use crate::source::{Feed, Lease, Mount, Provider, SourcePool, overdue};
use crate::types::{Diagnostic, Error, ErrorKind, Result};

/// A table whose instances stay open for as long as this lives.
#[derive(Default)]
pub(super) struct LeasedMounts {
    pub(super) table: Arc<MountTable>,
    /// What the table was made from.
    pub(super) setup: Arc<Setup>,
    leases: Vec<Arc<Lease>>,
}

pub(super) struct MountStage {
    pub(super) outdated: Arc<Outdated>,
    composition: Mutex<Composition>,
    current: Mutex<Option<Arc<LeasedMounts>>>,
    stopped: AtomicBool,
    /// The count of `outdated` that `current` answers.
    updating: tokio::sync::Mutex<u64>,
}

impl MountStage {
    pub(super) fn new(composition: Composition, pool: &SourcePool) -> Self {
        Self {
            outdated: Outdated::new(pool),
            composition: composition.into(),
            current: Mutex::new(Some(Arc::default())),
            stopped: AtomicBool::new(false),
            updating: tokio::sync::Mutex::new(0),
        }
    }

    /// Returns `None` once stopped.
    pub(super) fn current(&self) -> Option<Arc<LeasedMounts>> {
        self.current.lock().clone()
    }

    pub(super) fn composition(&self) -> Composition {
        self.composition.lock().clone()
    }

    pub(super) fn set_composition(&self, composition: Composition) {
        *self.composition.lock() = composition;
        self.outdated.raise();
    }

    pub(super) fn stop(&self) {
        self.stopped.store(true, Ordering::SeqCst);
        self.current.lock().take();
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    /// Makes the table anew if it may be out of date, and says whether it did.
    pub(super) async fn update(&self, context: &StageContext) -> bool {
        let mut answered = self.updating.lock().await;
        let outdated_count = self.outdated.count();
        let Some(previous) = self.current().filter(|_| *answered != outdated_count) else { return false };
        let next = LeasedMounts::load(context, self.composition(), &previous.table).await;
        *answered = outdated_count;
        if let Some(current) = &mut *self.current.lock() {
            *current = Arc::new(next);
        }
        true
    }

    /// Loads a composition without putting it in force, and fails if `mount` is not mounted in it.
    pub(super) async fn try_out(
        &self,
        context: &StageContext,
        composition: Composition,
        mount: &Mount,
    ) -> Result<LeasedMounts> {
        let previous = self.current().unwrap_or_default();
        let trial = LeasedMounts::load(context, composition, &previous.table).await;
        let mut unmounted = trial.table.failed.iter().chain(&trial.table.repeated);
        match unmounted.find(|it| it.mount.serial == mount.serial) {
            Some(failed) => Err(cannot_mount(&failed.name, &failed.fault)),
            None => Ok(trial),
        }
    }
}

impl LeasedMounts {
    /// Loads every provider, in parallel. No source is opened yet.
    async fn load(context: &StageContext, composition: Composition, previous: &MountTable) -> Self {
        let (pool, setup) = (&context.pool, context.published.snapshot().setup.clone());
        let inputs = (context.places.clone(), setup.clone(), composition.clone());
        let look_for_libraries = move || {
            let ((places, setup, composition), mut diagnostics) = (inputs, Vec::new());
            (plan::candidates(&places, &setup, &composition, &mut diagnostics), diagnostics)
        };
        let (candidates, mut diagnostics) = pool.workers().run_or_unwind(look_for_libraries).await;

        let providers = join_all(candidates.iter().map(|it| pool.provider(it)).collect::<Vec<_>>()).await;
        let identified = candidates.iter().zip(&providers).map(|(mount, provider)| {
            let id =
                provider.as_ref().map_or_else(|_| mount.code.guessed_id(), |it| it.description.id.clone());
            (mount.clone(), id)
        });
        let wanted = plan::settle_terms(identified, &context.places, &setup, &composition, &mut diagnostics);

        let (mut table, mut leases) = (MountTable { diagnostics, ..MountTable::default() }, Vec::new());
        for named in wanted {
            let provider = match candidates.iter().position(|it| it.serial == named.mount.serial) {
                Some(index) => providers[index].clone(),
                None => pool.provider(&named.mount).await,
            };
            let lease =
                provider.and_then(|provider| lease(context, &named, provider, &composition, previous));
            table.add(named, lease.as_ref().map(|lease| lease.instance.clone()).map_err(Clone::clone));
            leases.extend(lease);
        }
        Self { table: Arc::new(table), setup, leases }
    }

    /// Lists one mount. The listing lasts as long as the feed that is returned.
    pub(super) async fn list(&self, name: &str) -> Result<Option<Arc<Feed>>> {
        // The configuration may switch it off.
        let Some(mounted) = self.table.mounted_as(name) else { return Ok(None) };
        let feed = mounted.instance.feed(None);
        feed.start();
        feed.settled(mounted.mount.deadline).await;
        let state = feed.state();
        if state.listed.is_some() {
            return Ok(Some(feed));
        }
        let cause = state.failure.unwrap_or_else(|| overdue(mounted.mount.deadline).to_string());
        Err(Error::new(ErrorKind::SourceFailed, format!("cannot list the new `{name}`: {cause}")))
    }

    pub(super) fn leases(&self) -> &[Arc<Lease>] {
        &self.leases
    }
}

fn lease(
    context: &StageContext,
    NamedMount { name, mount, .. }: &NamedMount,
    provider: Provider,
    composition: &Composition,
    previous: &MountTable,
) -> Result<Arc<Lease>, Diagnostic> {
    if mount.has_stray_pin {
        let message = format!("the `sha256` of `{name}` cannot be checked: it is part of this program");
        return Err(Diagnostic::error("bad-setting", message).with_hint("pin only a library file"));
    }
    // The plan makes its own mounts anew each time, so only a host's can be told by their serials.
    let before = previous.mounted_as(name);
    let before = before.filter(|it| it.mount.serial == mount.serial || !composition.is_added(mount));
    Ok(context.pool.lease(mount, provider, &context.places, before.map(|it| &it.instance)))
}

/// Returns the name that a mount would have.
pub(super) async fn name_of(context: &StageContext, mount: &Mount) -> Result<String> {
    if let Some(name) = &mount.name {
        return Ok(name.clone());
    }
    let provider = context.pool.provider(&mount.clone().relative_to(&context.places.cwd)).await;
    provider.map(|it| it.description.id).map_err(|fault| cannot_mount(&mount.code.guessed_id(), &fault))
}

fn cannot_mount(name: &str, fault: &Diagnostic) -> Error {
    let place = fault.path.as_ref().map_or(name.to_owned(), |path| path.display().to_string());
    Error::new(ErrorKind::SourceFailed, format!("cannot mount {place}: {}", fault.message))
        .with_hint(fault.hint.clone())
}
