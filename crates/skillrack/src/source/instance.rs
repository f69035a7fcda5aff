//! The life of one source: the first call opens it, and it closes when its last lease goes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use skillrack_sdk::__boundary::contain;
use skillrack_sdk::{Context, Error, Result, SkillSource};
use tokio::sync::watch;

use super::calls::{Calls, Ticket};
use super::nested_queue::{MAX_NESTED_LISTINGS, NestedQueue};
use super::pool::InstanceKey;
use super::provider::Provider;
use super::workers::overdue;
use super::{Feed, SourcePool};

/// So many calls may be under way in one source, which bounds the threads that a hung one can hold.
/// The main listing and the nested ones have shares of their own, so that no kind starves another.
const MAX_CALLS: usize = 16;
/// How long the calls that are under way may take to end, before their source is closed under them.
const CLOSE_GRACE: Duration = Duration::from_secs(1);
const CLOSE_DEADLINE: Duration = Duration::from_secs(5);

/// Keeps an instance open. A rack's present mounts hold one, and so does a call to an isolated library's
/// skill. A `Skill` or an idle session does not.
pub(crate) struct Lease {
    pub(crate) instance: Arc<Instance>,
}

/// A provider with its options. Once closed it stays so, and the pool makes a new one for the next mount.
pub(crate) struct Instance {
    pub(crate) provider: Provider,
    pub(super) key: InstanceKey,
    pub(super) pool: SourcePool,
    pub(super) nested_queue: NestedQueue,
    context: Context,
    /// It serves a host's skills from memory. It has nothing to close, so calls that began on it can finish.
    is_plain_data: bool,
    lease: Weak<Lease>,
    source: Mutex<SourceSlot>,
    opening: Mutex<()>,
    calls: Arc<Calls>,
    has_finished_closing: watch::Sender<bool>,
    /// By nested folder; `None` is the source's main listing.
    feeds: Mutex<HashMap<Option<PathBuf>, Weak<Feed>>>,
}

enum SourceSlot {
    Unopened,
    Open(Arc<dyn SkillSource>),
    Closed,
}

impl Lease {
    pub(super) fn of_new_instance(
        key: InstanceKey,
        provider: Provider,
        context: Context,
        pool: SourcePool,
        is_plain_data: bool,
    ) -> Arc<Self> {
        let listings = 1 + if provider.description.nested { MAX_NESTED_LISTINGS } else { 0 };
        Arc::new_cyclic(|lease| {
            let instance = Arc::new_cyclic(|this: &Weak<Instance>| {
                let this = this.clone();
                let signal_feeds = move || {
                    if let Some(this) = this.upgrade() {
                        this.live_feeds().into_iter().for_each(Feed::signal);
                    }
                };
                Instance {
                    provider,
                    key,
                    pool,
                    nested_queue: NestedQueue::default(),
                    context: context.on_change(signal_feeds),
                    is_plain_data,
                    lease: lease.clone(),
                    source: Mutex::new(SourceSlot::Unopened),
                    opening: Mutex::new(()),
                    calls: Calls::new(MAX_CALLS - listings),
                    has_finished_closing: watch::Sender::new(false),
                    feeds: Mutex::default(),
                }
            });
            Self { instance }
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.instance.is_plain_data {
            self.instance.close(CLOSE_GRACE);
        }
    }
}

impl Instance {
    /// Returns `None` once the last lease has gone.
    pub(crate) fn lease(&self) -> Option<Arc<Lease>> {
        self.lease.upgrade()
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

    fn live_feeds(&self) -> Vec<Arc<Feed>> {
        self.feeds.lock().values().filter_map(Weak::upgrade).collect()
    }

    /// Clears a dropped feed's place, unless another has taken it.
    pub(super) fn forget_feed(&self, nested: &Option<PathBuf>) {
        let mut feeds = self.feeds.lock();
        if feeds.get(nested).is_some_and(|feed| feed.strong_count() == 0) {
            feeds.remove(nested);
        }
    }

    /// Whether any call or listing still runs after its deadline.
    pub(super) fn has_hung_call(&self, deadline: Duration) -> bool {
        self.calls.hung() > 0 || self.live_feeds().iter().any(|feed| feed.state().is_overdue(deadline))
    }

    /// Returns the failure of a source that has no call free, since all of them hang.
    pub(crate) fn exhaustion(&self) -> Option<Error> {
        let capacity = self.calls.capacity();
        (self.calls.hung() >= capacity)
            .then(|| Error::unavailable(format!("all {capacity} of its calls hang, so it can take no other")))
    }

    /// Lets a call in, unless the instance is closed. Closing waits for that call.
    pub(super) fn admit(&self, deadline: Duration) -> Option<Ticket> {
        self.calls.admit(deadline)
    }

    /// Calls the source on a worker, and gives up at the deadline.
    pub(super) async fn call<T: Send + 'static>(
        self: &Arc<Self>,
        mut ticket: Ticket,
        deadline: Duration,
        call: impl FnOnce(&dyn SkillSource) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if let Some(failure) = self.exhaustion() {
            return Err(failure);
        }
        let this = self.clone();
        let answer = async {
            ticket.wait_for_turn().await;
            let job = move || {
                let _ticket = ticket;
                this.with_source(call)
            };
            self.pool.workers().run(job).await?
        };
        tokio::time::timeout(deadline, answer).await.unwrap_or_else(|_| {
            // This may have been the last free call, which the racks should report.
            self.live_feeds().iter().for_each(|feed| feed.wake_listeners());
            Err(overdue(deadline))
        })
    }

    /// Calls the source on this thread, which must be a worker.
    pub(super) fn with_source<T>(&self, call: impl FnOnce(&dyn SkillSource) -> Result<T>) -> Result<T> {
        contain("it", || call(&*self.open()?))
    }

    /// A failure to open is not remembered, so that the next listing tries again.
    fn open(&self) -> Result<Arc<dyn SkillSource>> {
        if let Some(source) = self.opened()? {
            return Ok(source);
        }
        let _one_at_a_time = self.opening.lock();
        if let Some(source) = self.opened()? {
            return Ok(source);
        }
        let source = (self.provider.open)(self.context.clone())?;
        let mut slot = self.source.lock();
        if matches!(*slot, SourceSlot::Closed) {
            drop(slot);
            source.close();
            return Err(closed());
        }
        *slot = SourceSlot::Open(source.clone());
        Ok(source)
    }

    fn opened(&self) -> Result<Option<Arc<dyn SkillSource>>> {
        match &*self.source.lock() {
            SourceSlot::Open(source) => Ok(Some(source.clone())),
            SourceSlot::Unopened if !self.is_closed() => Ok(None),
            _ => Err(closed()),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.calls.is_closed()
    }

    /// Admits no more calls, gives those under way `grace` to end, and closes the source. It does not wait.
    pub(super) fn close(self: &Arc<Self>, grace: Duration) {
        if !self.calls.close() {
            return;
        }
        let this = self.clone();
        // The job holds the pool through `this`, so the workers outlast it.
        self.pool.workers().detach(move || {
            this.live_feeds().iter().for_each(|feed| feed.stop_watching());
            this.calls.wait_for_all(grace);
            let slot = std::mem::replace(&mut *this.source.lock(), SourceSlot::Closed);
            if let SourceSlot::Open(source) = slot
                && let Err(cause) = contain("it", move || source.try_close())
            {
                tracing::warn!(source = this.provider.description.id, "cannot close the source: {cause}");
            }
            this.has_finished_closing.send_replace(true);
        });
    }

    /// Waits for the source's `close` to return, if the instance is closed.
    pub(crate) async fn finish_closing(&self) {
        let mut finished = self.has_finished_closing.subscribe();
        let wait = async { drop(finished.wait_for(|finished| *finished).await) };
        if self.is_closed() && tokio::time::timeout(CLOSE_DEADLINE, wait).await.is_err() {
            let cause = overdue(CLOSE_DEADLINE);
            tracing::warn!(source = self.provider.description.id, "cannot close the source: {cause}");
        }
    }
}

/// It is stale, since the rack may have another source under that name by now.
pub(super) fn closed() -> Error {
    Error::stale("the source is closed")
}
