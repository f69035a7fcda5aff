//! What racks can share: open sources, the workers that call them, and the file watcher.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use skillrack_loader::Stamp;
use skillrack_sdk::Context;
use skillrack_watch::{Event, Mode, Options, Target, Watcher};

use super::provider::{Provider, ProviderKey};
use super::providers::{LoadOutcome, Providers};
use super::workers::Workers;
use super::{Instance, Lease, Mount};
use crate::settings::Places;

/// Whether and how skills and settings are watched for changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Watch {
    /// Not at all. A source may still signal a change itself.
    #[default]
    Off,
    /// By file events, falling back to polling where there are none.
    Events,
    /// By looking every two seconds, which network mounts need.
    Poll,
}

/// Lets racks share their sources: those with the same provider and options are opened and scanned
/// once, and one watcher serves them all. A source closes when no rack mounts it any more.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
/// use skillrack::{Rack, SourcePool, Watch};
///
/// let pool = SourcePool::new(Watch::Events);
/// let here = Rack::builder(".").pool(&pool).open().await?;
/// let above = Rack::builder("..").pool(&pool).open().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct SourcePool(Arc<Shared>);

/// Something that is told when the paths it watches change.
pub(crate) trait Watched: Send + Sync {
    /// `files` are the only files that changed; `None` means that anything may have.
    fn changed(self: Arc<Self>, files: Option<Vec<PathBuf>>);
}

/// Mounts with equal keys can share an instance.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct InstanceKey {
    provider: ProviderKey,
    build: Option<Stamp>,
    options: String,
    working_dir: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
}

struct Shared {
    workers: Workers,
    providers: Providers,
    /// Oldest first, those that are closing included.
    instances: Mutex<Vec<Weak<Instance>>>,
    watcher: Option<Watcher>,
    watch_owners: Arc<WatchOwners>,
    next_owner: AtomicU64,
    closed: AtomicBool,
}

/// The watcher's side of the pool, apart so that its thread does not keep the pool alive.
#[derive(Default)]
struct WatchOwners {
    owners: Mutex<HashMap<u64, Weak<dyn Watched>>>,
    polling_reason: OnceLock<String>,
}

impl WatchOwners {
    fn tell(&self, event: Event) {
        let changes: Vec<_> = match event {
            Event::Changed(changes) => {
                changes.into_iter().map(|change| (change.owner, change.files)).collect()
            }
            Event::FellBackToPolling { reason } => {
                tracing::warn!("watching by polling: {reason}");
                let _ = self.polling_reason.set(reason);
                self.owners.lock().keys().map(|owner| (*owner, None)).collect()
            }
            _ => return,
        };
        for (owner, files) in changes {
            let watched = self.owners.lock().get(&owner).and_then(Weak::upgrade);
            if let Some(watched) = watched {
                watched.changed(files);
            }
        }
    }
}

impl SourcePool {
    /// Creates an empty pool.
    pub fn new(watch: Watch) -> Self {
        let watch_owners = Arc::<WatchOwners>::default();
        let mode = match watch {
            Watch::Off => None,
            Watch::Events => Some(Mode::Auto),
            Watch::Poll => Some(Mode::Poll),
        };
        let listener = watch_owners.clone();
        let watcher =
            mode.map(|mode| Watcher::start(Options::default().mode(mode), move |event| listener.tell(event)));
        Self(Arc::new(Shared {
            workers: Workers::new(),
            providers: Providers::default(),
            instances: Mutex::default(),
            watcher,
            watch_owners,
            next_owner: AtomicU64::new(0),
            closed: AtomicBool::new(false),
        }))
    }

    /// Closes every source now, and waits for that, so that no process outlives the host. No source
    /// opens in this pool afterwards.
    pub async fn close(&self) {
        self.0.closed.store(true, Ordering::SeqCst);
        let instances: Vec<_> = self.0.instances.lock().drain(..).filter_map(|it| it.upgrade()).collect();
        instances.iter().for_each(|instance| instance.close(Duration::ZERO));
        join_all(instances.iter().map(|instance| instance.finish_closing())).await;
    }

    pub(crate) fn workers(&self) -> &Workers {
        &self.0.workers
    }

    /// Returns a mount's provider as it was last loaded, or else loads it.
    pub(crate) async fn known_provider(&self, mount: &Mount) -> LoadOutcome {
        self.0.providers.known(&self.0.workers, mount).await
    }

    /// Returns a mount's provider after a look at its file, from which an isolated library is loaded anew.
    pub(crate) async fn latest_provider(&self, mount: &Mount) -> LoadOutcome {
        self.0.providers.latest(&self.0.workers, mount).await
    }

    /// Returns a lease on the instance for a mount. `current` is the one that the mount has had so far,
    /// which it keeps whatever its health: a new one at each reload would leak the threads of hung calls.
    pub(crate) fn lease(
        &self,
        mount: &Mount,
        provider: Provider,
        places: &Places,
        current: Option<&Arc<Instance>>,
    ) -> Arc<Lease> {
        let key = InstanceKey {
            provider: provider.library.clone().map_or_else(
                || mount.provider_key(),
                |real| ProviderKey::File(real, None, mount.isolation()),
            ),
            build: provider.build,
            options: mount.options.to_string(),
            working_dir: (!mount.policy.shared).then(|| places.cwd.clone()),
            cache_dir: places.environment.cache_dir().map(|folder| folder.join(&provider.description.id)),
        };
        if let Some(lease) = current.filter(|it| it.key == key).and_then(|it| it.lease()) {
            return lease;
        }
        let mut instances = self.0.instances.lock();
        let mut same = instances.iter().rev().filter_map(Weak::upgrade).filter(|it| it.key == key);
        if let Some(lease) = same.find_map(|it| it.lease().filter(|_| !it.has_hung_call(mount.deadline))) {
            return lease;
        }
        let mut context = Context::new(&key.options);
        if let Some(folder) = &key.working_dir {
            context = context.with_working_dir(folder);
        }
        if let Some(folder) = &key.cache_dir {
            context = context.with_cache_dir(folder);
        }
        let lease =
            Lease::of_new_instance(key, provider, context, self.clone(), !mount.host_skills.is_empty());
        if self.0.closed.load(Ordering::SeqCst) {
            lease.instance.close(Duration::ZERO);
        }
        instances.retain(|instance| instance.strong_count() > 0);
        instances.push(Arc::downgrade(&lease.instance));
        lease
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.0.watcher.is_some()
    }

    /// Says why events gave way to polling, if they did.
    pub(crate) fn polling_reason(&self) -> Option<&str> {
        self.0.watch_owners.polling_reason.get().map(String::as_str)
    }

    /// Returns the number under which `watched` sets its targets, until [`forget`](Self::forget).
    pub(crate) fn enrol(&self, watched: Weak<dyn Watched>) -> u64 {
        let owner = self.0.next_owner.fetch_add(1, Ordering::Relaxed);
        self.0.watch_owners.owners.lock().insert(owner, watched);
        owner
    }

    pub(crate) fn forget(&self, owner: u64) {
        self.0.watch_owners.owners.lock().remove(&owner);
        if let Some(watcher) = &self.0.watcher {
            watcher.remove(owner);
        }
    }

    /// Says whether a new watch went up. A change just before that was missed, so look again.
    pub(crate) fn watch(&self, owner: u64, targets: Vec<Target>) -> bool {
        self.0.watcher.as_ref().is_some_and(|watcher| watcher.set(owner, targets))
    }

    /// Passes on a source's own signal, through the debounce if there is one.
    pub(super) fn signal(&self, owner: u64, watched: Arc<dyn Watched>) {
        match &self.0.watcher {
            Some(watcher) => watcher.signal(owner),
            None => watched.changed(None),
        }
    }
}

impl fmt::Debug for SourcePool {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SourcePool").field("watching", &self.is_watching()).finish_non_exhaustive()
    }
}
