//! One opened source, and calls to it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use skillrack_sdk::{Context, Error, Result, SkillSource};
use tokio::sync::Semaphore;

use super::lanes::{LANES, Lanes};
use super::provider::Provider;
use super::workers::{contain, overdue};
use super::{Feed, SourcePool};

/// So many calls may be under way in one source, which bounds the threads that a hung one can hold.
/// The main listing and the nested ones have shares of their own, so that no kind starves another.
const MAX_CALLS: usize = 16;
const CLOSE_DEADLINE: Duration = Duration::from_secs(5);

/// A provider with its options. The source is opened by the first call.
pub(crate) struct Instance {
    pub(crate) provider: Provider,
    pub(super) pool: SourcePool,
    pub(super) lanes: Lanes,
    context: Context,
    source: OnceLock<Arc<dyn SkillSource>>,
    opening: Mutex<()>,
    closed: AtomicBool,
    permits: Arc<Semaphore>,
    /// By nested folder; `None` is the source's main listing.
    feeds: Mutex<HashMap<Option<PathBuf>, Weak<Feed>>>,
}

impl Instance {
    pub(super) fn new(provider: Provider, context: Context, pool: SourcePool) -> Arc<Self> {
        let listings = 1 + if provider.description.nested { LANES } else { 0 };
        Arc::new_cyclic(|this: &Weak<Self>| {
            let this = this.clone();
            let context = context.on_change(move || {
                let Some(this) = this.upgrade() else { return };
                let feeds: Vec<_> = this.feeds.lock().values().filter_map(Weak::upgrade).collect();
                feeds.into_iter().for_each(Feed::signal);
            });
            Self {
                closed: AtomicBool::new(pool.is_closed()),
                lanes: Lanes::default(),
                provider,
                pool,
                context,
                source: OnceLock::new(),
                opening: Mutex::new(()),
                permits: Arc::new(Semaphore::new(MAX_CALLS - listings)),
                feeds: Mutex::default(),
            }
        })
    }

    pub(crate) fn feed(self: &Arc<Self>, nested: Option<&Path>) -> Arc<Feed> {
        let mut feeds = self.feeds.lock();
        let slot = feeds.entry(nested.map(Into::into)).or_default();
        slot.upgrade().unwrap_or_else(|| {
            let feed = Feed::new(self.clone(), nested.map(Into::into));
            *slot = Arc::downgrade(&feed);
            feed
        })
    }

    /// Clears a dropped feed's place, unless another has taken it.
    pub(super) fn forget_feed(&self, nested: &Option<PathBuf>) {
        let mut feeds = self.feeds.lock();
        if feeds.get(nested).is_some_and(|feed| feed.strong_count() == 0) {
            feeds.remove(nested);
        }
    }

    /// Calls the source on a worker, and gives up at the deadline.
    pub(crate) async fn call<T: Send + 'static>(
        self: &Arc<Self>,
        deadline: Duration,
        call: impl FnOnce(&dyn SkillSource) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let this = self.clone();
        let answer = async move {
            let permit = this.permits.clone().acquire_owned().await;
            let pool = this.pool.clone();
            let job = move || {
                let _permit = permit;
                this.with_source(call)
            };
            pool.workers().run(deadline, job).await?
        };
        tokio::time::timeout(deadline, answer).await.unwrap_or_else(|_| Err(overdue(deadline)))
    }

    /// Calls the source on this thread, which must be a worker.
    pub(super) fn with_source<T>(&self, call: impl FnOnce(&dyn SkillSource) -> Result<T>) -> Result<T> {
        contain(|| call(self.open()?))
    }

    /// A failure to open is not remembered, so that a reload tries again.
    fn open(&self) -> Result<&dyn SkillSource> {
        let _one_at_a_time = self.source.get().is_none().then(|| self.opening.lock());
        if self.closed.load(Ordering::SeqCst) {
            return Err(Error::unavailable("the source is closed"));
        }
        if let Some(source) = self.source.get() {
            return Ok(&**source);
        }
        let opened = (self.provider.open)(self.context.clone())?;
        let source = self.source.get_or_init(|| opened);
        if self.closed.load(Ordering::SeqCst) {
            source.close();
        }
        Ok(&**source)
    }

    pub(super) async fn close(&self) {
        self.closed.store(true, Ordering::SeqCst);
        if let Some(source) = self.source.get().cloned()
            && let Err(cause) = self.pool.workers().run(CLOSE_DEADLINE, move || source.close()).await
        {
            tracing::warn!(source = self.provider.description.id, "cannot close the source: {cause}");
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // On a thread of its own: closing may block, and the workers may be going too.
        if let Some(source) = self.source.take() {
            let _ = std::thread::Builder::new().name("skillrack-close".into()).spawn(move || source.close());
        }
    }
}
