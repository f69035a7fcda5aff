//! One working directory's sources, and their current skills.

mod builder;
mod change_hooks;
mod events;
mod flags;
mod index;
mod layer;
mod mount_table;
mod nested;
mod published;
mod ranker;
mod reload;
mod report;
mod review;
mod skill;
mod snapshot;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use builder::RackBuilder;
pub(crate) use builder::Services;
pub use events::{Changes, Event, Events};
pub use flags::{FlagSignal, Flags};
pub(crate) use index::Scores;
pub use index::{SearchProgress, SearchStep, SearchWork};
pub(crate) use layer::Layer;
pub(crate) use nested::{MAX_NESTED_DEPTH, NestedFolder};
pub use ranker::{RankRequest, Ranker};
pub use report::{SourceInfo, SourceState};
pub(crate) use skill::Restriction;
pub use skill::{Skill, Status};
use skillrack_files::Extractor;
pub(crate) use snapshot::{Catalog, Placed, Snapshot};
use tokio::sync::broadcast;

use self::change_hooks::ChangeHooks;
use self::events::Announcer;
use self::published::Published;
use self::reload::Reloader;
use crate::plan::Composition;
use crate::settings::Places;
use crate::source::{Mount, SourcePool, Watch};
use crate::types::{Diagnostic, Result};

/// One working directory's sources and their current skills. It is the cache: asking twice reads
/// nothing twice. Clones are the same rack.
///
/// ```
/// use skillrack::{HostSkill, Mount, Rack};
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> skillrack::Result<()> {
/// let rack = Rack::builder(".").open().await?;
/// let session = rack.session();
///
/// rack.add_source(Mount::skills("app", [HostSkill::new("greet", "Say hello.")])).await?;
/// assert!(session.skill("greet").is_some());
/// rack.remove_source("app").await?;
/// assert!(session.skill("greet").is_none());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Rack(pub(crate) Arc<Core>);

pub(crate) struct Core {
    pub(crate) places: Arc<Places>,
    pub(crate) services: Services,
    pub(crate) pool: SourcePool,
    pub(crate) extractor: Arc<Extractor>,
    pub(crate) events: broadcast::Sender<Event>,
    pub(crate) search: index::Search,
    owns_pool: bool,
    published: Arc<Published>,
    reloader: Arc<Reloader>,
}

/// What a builder has settled.
struct CoreParts {
    places: Places,
    composition: Composition,
    services: Services,
    extractor: Arc<Extractor>,
    /// The host's pool. Without one, the rack makes its own, which watches as `watch` says.
    pool: Option<SourcePool>,
    watch: Watch,
    search: index::SearchOptions,
}

impl Rack {
    /// Starts a rack for a working directory. It has no source and reads no settings until told to.
    pub fn builder(cwd: impl Into<PathBuf>) -> RackBuilder {
        RackBuilder::new(cwd.into())
    }

    /// Returns the working directory, with links resolved.
    pub fn cwd(&self) -> &Path {
        &self.0.places.cwd
    }

    /// Returns where it looks for things.
    pub fn environment(&self) -> &crate::settings::Environment {
        &self.0.places.environment
    }

    /// Returns every mount by priority, those that failed included.
    pub fn sources(&self) -> Vec<SourceInfo> {
        report::sources(&self.0.snapshot())
    }

    /// Returns what arose in loading settings, sources and skills, and in searching them.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut all = report::diagnostics(&self.0.published, &self.0.pool);
        all.extend(self.0.search.diagnostics());
        all
    }

    /// Returns the events from now on.
    pub fn subscribe(&self) -> Events {
        Events(self.0.events.subscribe())
    }

    /// Lists the sources that have not started, and waits for all, each up to its deadline.
    pub async fn load_all(&self) {
        self.0.load_all().await;
    }

    /// Reads the settings and lists every started source again, as a change on disk would.
    pub async fn reload(&self) {
        self.0.reload().await;
    }

    /// Mounts a source, and waits for it as opening a rack would.
    ///
    /// # Errors
    ///
    /// If its provider does not load, its name is taken or the rack is closed. The rack is then as it was.
    /// A source that loads but cannot list stays mounted, and [`sources`](Self::sources) shows its failure.
    pub async fn add_source(&self, mount: Mount) -> Result<()> {
        self.0.reloader.add_source(mount).await
    }

    /// Puts a mount in the place of the one that has its name, in one step. The old one serves until the
    /// new one has been listed, so no call finds the name empty and runs a skill of lower priority.
    ///
    /// # Errors
    ///
    /// If no mount has its name, it does not load or cannot list, or the rack is closed. The rack is then
    /// as it was.
    pub async fn replace_source(&self, mount: Mount) -> Result<()> {
        self.0.reloader.replace_source(mount).await
    }

    /// Takes a mount away, and closes its source unless another mount shares that. A library in this
    /// process stays loaded.
    ///
    /// # Errors
    ///
    /// If no mount has this name, or the rack is closed.
    pub async fn remove_source(&self, name: &str) -> Result<()> {
        self.0.reloader.remove_source(name).await
    }

    /// Changes a mount's [priority](Mount::priority).
    ///
    /// # Errors
    ///
    /// If no mount has this name, or the rack is closed.
    pub async fn set_priority(&self, name: &str, priority: i32) -> Result<()> {
        self.0.reloader.set_priority(name, priority).await
    }

    /// Removes extracted files, and closes the sources that no other rack of its pool mounts. Dropping
    /// the last clone does the same, but does not wait for their processes to end.
    ///
    /// It is final: the rack reloads nothing and starts no source from then on.
    pub async fn close(&self) {
        self.0.search.close();
        self.0.reloader.close().await;
        if self.0.owns_pool {
            self.0.pool.close().await;
        }
        let extractor = self.0.extractor.clone();
        let _nothing_more_to_try = self.0.pool.workers().run(move || extractor.remove()).await;
    }
}

impl Core {
    async fn open(parts: CoreParts) -> Arc<Self> {
        let CoreParts { places, composition, services, extractor, pool, watch, search } = parts;
        let owns_pool = pool.is_none();
        let pool = pool.unwrap_or_else(|| SourcePool::new(watch));
        let (places, events) = (Arc::new(places), events::channel());
        if let Some(flags) = &services.flags {
            flags.attach(FlagSignal(events.downgrade()));
        }
        let published = Arc::new(Published::new(Announcer(events.downgrade()), &extractor));
        let hooks = ChangeHooks::new(&services, &places, published.clone());
        let reloader = Reloader::new(places.clone(), pool.clone(), published.clone(), composition, hooks);
        let search = index::Search::new(search, &places, Announcer(events.downgrade()));
        let core = Self { places, services, pool, extractor, events, search, owns_pool, published, reloader };
        Box::pin(core.reloader.start()).await;
        Arc::new(core)
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.published.snapshot()
    }

    /// Returns the snapshot's layers, and those of every nested folder that a session has.
    pub(crate) fn all_layers(&self) -> Vec<Arc<Layer>> {
        self.published.all_layers()
    }

    pub(crate) fn announce(&self, event: Event) {
        let _nobody_listens = self.events.send(event);
    }

    pub(crate) async fn load_all(&self) {
        // Boxed here and below, or every invocation's future would hold the whole state of a reload.
        Box::pin(self.reloader.load_all()).await;
    }

    pub(crate) async fn reload(&self) {
        Box::pin(self.reloader.reload()).await;
    }

    /// Lists a folder below the working directory, unless a session has it.
    pub(crate) async fn load_nested(&self, folder: PathBuf) -> Arc<NestedFolder> {
        self.reloader.load_nested(folder).await
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.reloader.stop();
    }
}

impl fmt::Debug for Rack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Rack").field("cwd", &self.cwd()).finish_non_exhaustive()
    }
}
