//! The second stage of a reload: loads the providers that the plan asks for, and leases their instances.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use parking_lot::Mutex;

use super::StageContext;
use super::follower::Outdated;
use crate::plan::{self, Composition, NamedMount};
use crate::rack::mount_table::MountTable;
use crate::rack::report::upgrade_failed;
use crate::settings::Setup;
use crate::source::{Feed, Lease, LoadOutcome, Mount, Provider, SourcePool, overdue};
use crate::types::{Diagnostic, Error, ErrorKind, Result};

/// A table whose instances stay open for as long as this lives.
#[derive(Default)]
pub(super) struct LeasedMounts {
    pub(super) table: Arc<MountTable>,
    /// What the table was made from.
    pub(super) setup: Arc<Setup>,
    pub(super) libraries: Vec<MountedLibrary>,
    leases: Vec<Arc<Lease>>,
}

/// A mount of a library file, and what came of loading it.
#[derive(Clone)]
pub(super) struct MountedLibrary {
    pub(super) mount: Mount,
    pub(super) loaded: LoadOutcome,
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
        let next = LeasedMounts::load(context, self.composition(), &previous).await;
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
        let trial = LeasedMounts::load(context, composition, &previous).await;
        let mut unmounted = trial.table.failed.iter().chain(&trial.table.repeated);
        match unmounted.find(|it| it.mount.serial == mount.serial) {
            Some(failed) => Err(cannot_mount(&failed.name, &failed.fault)),
            None => Ok(trial),
        }
    }
}

impl LeasedMounts {
    /// Loads every provider, in parallel. No source is opened yet.
    async fn load(context: &StageContext, composition: Composition, previous: &Self) -> Self {
        let (pool, setup) = (&context.pool, context.published.snapshot().setup.clone());
        let inputs = (context.places.clone(), setup.clone(), composition.clone());
        let look_for_libraries = move || {
            let ((places, setup, composition), mut diagnostics) = (inputs, Vec::new());
            (plan::candidates(&places, &setup, &composition, &mut diagnostics), diagnostics)
        };
        let (candidates, mut diagnostics) = pool.workers().run_or_unwind(look_for_libraries).await;

        let loads = candidates.iter().map(|mount| previous.load_provider(pool, &composition, mount));
        let outcomes = join_all(loads.collect::<Vec<_>>()).await;
        let identified = candidates.iter().zip(&outcomes).map(|(mount, loaded)| {
            let provider =
                loaded.provider.as_ref().ok().or_else(|| previous.running_build(&composition, mount));
            (mount.clone(), provider.map_or_else(|| mount.code.guessed_id(), |it| it.description.id.clone()))
        });
        let wanted = plan::settle_terms(identified, &context.places, &setup, &composition, &mut diagnostics);

        let mut table = MountTable { diagnostics, ..MountTable::default() };
        let (mut leases, mut libraries) = (Vec::new(), Vec::new());
        for named in wanted {
            let mount = &named.mount;
            // The configuration may have changed how it is to be loaded.
            let is_same = |it: &Mount| it.serial == mount.serial && it.provider_key() == mount.provider_key();
            let loaded = match candidates.iter().position(is_same) {
                Some(index) => outcomes[index].clone(),
                None => previous.load_provider(pool, &composition, mount).await,
            };
            let provider = match (loaded.provider.clone(), previous.running_build(&composition, mount)) {
                (Err(fault), Some(running)) => {
                    table.diagnostics.push(upgrade_failed(&named.name, fault));
                    Ok(running.clone())
                }
                (provider, _) => provider,
            };
            if let Some(file) = mount.code.file() {
                table
                    .diagnostics
                    .extend(loaded.needs_restart().then(|| restart_needed(&named.name).at(file)));
                libraries.push(MountedLibrary { mount: mount.clone(), loaded });
            }
            let lease = provider.and_then(|it| lease(context, &named, it, &composition, &previous.table));
            table.add(named, lease.as_ref().map(|lease| lease.instance.clone()).map_err(Clone::clone));
            leases.extend(lease);
        }
        Self { table: Arc::new(table), setup, libraries, leases }
    }

    /// Only a library that is new to the rack is looked at here, where a hang would delay the other mounts.
    async fn load_provider(
        &self,
        pool: &SourcePool,
        composition: &Composition,
        mount: &Mount,
    ) -> LoadOutcome {
        let is_followed = |it: &MountedLibrary| {
            it.mount.code.file() == mount.code.file() && composition.may_continue(&it.mount, mount)
        };
        if mount.code.file().is_none() || self.libraries.iter().any(is_followed) {
            pool.known_provider(mount).await
        } else {
            pool.latest_provider(mount).await
        }
    }

    /// Returns the build of an isolated library that has served this mount so far.
    fn running_build(&self, composition: &Composition, mount: &Mount) -> Option<&Provider> {
        let before = self.table.mounted.iter().find(|it| {
            (&it.mount.name, it.mount.code.file()) == (&mount.name, mount.code.file())
                && composition.may_continue(&it.mount, mount)
        });
        before.map(|it| &it.instance.provider).filter(|it| it.is_isolated && mount.isolated == Some(true))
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
    if mount.isolated == Some(true) && !provider.is_isolated {
        let message = format!("`{name}` cannot be isolated: it is part of this program");
        return Err(Diagnostic::error("bad-setting", message).with_hint("isolate only a library file"));
    }
    if mount.has_stray_pin {
        let message = format!("the `sha256` of `{name}` cannot be checked: it is part of this program");
        return Err(Diagnostic::error("bad-setting", message).with_hint("pin only a library file"));
    }
    let before = previous.mounted_as(name).filter(|it| composition.may_continue(&it.mount, mount));
    Ok(context.pool.lease(mount, provider, &context.places, before.map(|it| &it.instance)))
}

/// Returns the name that a mount would have.
pub(super) async fn name_of(
    context: &StageContext,
    composition: Composition,
    mount: &Mount,
) -> Result<String> {
    if let Some(name) = &mount.name {
        return Ok(name.clone());
    }
    let (mut placed, places) = (mount.clone().relative_to(&context.places.cwd), context.places.clone());
    let place = move || {
        composition.isolation.apply(&mut placed, &places);
        placed
    };
    let placed = context.pool.workers().run_or_unwind(place).await;
    let provider = context.pool.latest_provider(&placed).await.provider;
    provider.map(|it| it.description.id).map_err(|fault| cannot_mount(&mount.code.guessed_id(), &fault))
}

fn restart_needed(name: &str) -> Diagnostic {
    let message =
        format!("the library of `{name}` has changed, and its old build runs until the host is restarted");
    Diagnostic::warning("restart-needed", message)
        .about_mount(name)
        .with_hint("an isolated library is upgraded without a restart")
}

fn cannot_mount(name: &str, fault: &Diagnostic) -> Error {
    let place = fault.path.as_ref().map_or(name.to_owned(), |path| path.display().to_string());
    Error::new(ErrorKind::SourceFailed, format!("cannot mount {place}: {}", fault.message))
        .with_hint(fault.hint.clone())
}
