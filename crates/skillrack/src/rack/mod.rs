//! One working directory's sources, and their current skills.

mod builder;
mod events;
mod flags;
mod gate;
mod index;
mod layer;
mod nested;
mod ranker;
mod report;
mod skill;
mod snapshot;
mod sync;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};

pub use builder::RackBuilder;
pub(crate) use builder::Services;
pub use events::{Changes, Event, Events};
pub use flags::{FlagSignal, Flags};
pub(crate) use layer::Layer;
pub(crate) use nested::NestedFolder;
use parking_lot::{Mutex, RwLock};
pub use ranker::{RankRequest, Ranker};
pub use report::{SourceInfo, SourceState};
pub(crate) use skill::Restriction;
pub use skill::{Skill, Status};
use skillrack_files::Extractor;
pub(crate) use snapshot::{Catalog, Placed, Snapshot};
use tokio::sync::{Notify, broadcast};

use crate::hooks::Runner;
use crate::plan::Composition;
use crate::settings::Places;
use crate::source::{Mount, SourcePool, Watched};
use crate::types::{Diagnostic, Error, ErrorKind, Result};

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
    pub(crate) places: Places,
    pub(crate) services: Services,
    pub(crate) pool: SourcePool,
    pub(crate) extractor: Arc<Extractor>,
    pub(crate) events: broadcast::Sender<Event>,
    pub(crate) index: tokio::sync::RwLock<index::SearchIndex>,
    owns_pool: bool,
    /// Its number with the pool's watcher.
    owner: u64,
    hooks: Runner,
    snapshot: RwLock<Arc<Snapshot>>,
    /// By the folder's absolute path.
    nested: RwLock<HashMap<PathBuf, Weak<NestedFolder>>>,
    closed: AtomicBool,
    composition: Mutex<Composition>,
    /// Rises whenever the settings or the composition may have changed.
    epoch: AtomicU64,
    wake: Arc<Notify>,
    memory: tokio::sync::Mutex<sync::Memory>,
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

    /// Returns every mount by priority, those that failed included.
    pub fn sources(&self) -> Vec<SourceInfo> {
        report::sources(&self.0.snapshot())
    }

    /// Returns what arose in loading settings, sources and skills.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        report::diagnostics(&self.0)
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
        // A clone of it may be mounted already.
        let mount = mount.with_new_serial();
        let serial = mount.serial;
        self.recompose(|composition| composition.added.push(mount)).await?;
        let plan = self.0.snapshot().plan.clone();
        let Some(failed) = plan.failed.iter().chain(&plan.repeated).find(|it| it.mount.serial == serial)
        else {
            return Ok(());
        };
        self.recompose(|composition| composition.added.retain(|mount| mount.serial != serial)).await?;
        let place = failed.fault.path.as_ref().map_or(failed.name.clone(), |path| path.display().to_string());
        let message = format!("cannot mount {place}: {}", failed.fault.message);
        Err(Error::new(ErrorKind::SourceFailed, message).with_hint(failed.fault.hint.clone()))
    }

    /// Takes a mount away. Its library stays loaded.
    ///
    /// # Errors
    ///
    /// If no mount has this name, or the rack is closed.
    pub async fn remove_source(&self, name: &str) -> Result<()> {
        let serial = self.serial_of(name)?;
        self.recompose(|composition| composition.remove(name, serial)).await
    }

    /// Changes a mount's [priority](Mount::priority).
    ///
    /// # Errors
    ///
    /// If no mount has this name, or the rack is closed.
    pub async fn set_priority(&self, name: &str, priority: i32) -> Result<()> {
        self.serial_of(name)?;
        self.recompose(|composition| composition.priorities.extend([(name.to_owned(), priority)])).await
    }

    /// Removes extracted files, and closes the sources unless they are in a pool of the host's. Dropping
    /// the last clone does the same, but does not wait for their processes to end.
    ///
    /// It is final: the rack reloads nothing and starts no source from then on.
    pub async fn close(&self) {
        self.0.closed.store(true, Ordering::SeqCst);
        self.0.pool.forget(self.0.owner);
        if self.0.owns_pool {
            self.0.pool.close().await;
        }
        self.0.extractor.remove();
    }

    fn serial_of(&self, name: &str) -> Result<u64> {
        let plan = &self.0.snapshot().plan;
        let mounted = plan.mounted.iter().map(|it| (&it.name, &it.mount));
        let mut all = mounted.chain(plan.failed.iter().map(|it| (&it.name, &it.mount)));
        let serial = all.find(|(known, _)| *known == name).map(|(_, mount)| mount.serial);
        serial.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("no source is mounted as `{name}`")))
    }

    async fn recompose(&self, change: impl FnOnce(&mut Composition)) -> Result<()> {
        if self.0.is_closed() {
            return Err(Error::new(ErrorKind::SourceFailed, "the rack is closed"));
        }
        change(&mut self.0.composition.lock());
        self.0.outdate();
        self.0.settle().await;
        Ok(())
    }
}

impl Core {
    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.read().clone()
    }

    pub(crate) fn announce(&self, event: Event) {
        let _nobody_listens = self.events.send(event);
    }

    fn is_closed(&self) -> bool {
        self.closed.load(Ordering::SeqCst)
    }

    fn outdate(&self) {
        self.epoch.fetch_add(1, Ordering::SeqCst);
        self.wake.notify_one();
    }
}

impl Watched for Core {
    fn changed(self: Arc<Self>, _files: Option<Vec<PathBuf>>) {
        self.outdate();
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.pool.forget(self.owner);
        self.wake.notify_one();
    }
}

impl fmt::Debug for Rack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Rack").field("cwd", &self.cwd()).finish_non_exhaustive()
    }
}
