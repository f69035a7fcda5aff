//! The latest listing of one source, kept up to date on a worker.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use skillrack_sdk::{Error, Result, SkillSource};
use tokio::sync::{Notify, watch};

use super::collect::{self, SourceListing};
use super::{Instance, Watched};

/// The latest listing of a source, or of one nested folder in it. Racks share it.
pub(crate) struct Feed {
    pub(crate) index: super::index::LatestIndex,
    instance: Arc<Instance>,
    nested: Option<PathBuf>,
    owner: u64,
    state: watch::Sender<FeedState>,
    /// What to read once the current round is over.
    queued: Mutex<Option<Reread>>,
    listeners: Mutex<Vec<Weak<Notify>>>,
    /// How many failures of an isolated source's process it has taken note of.
    interruptions_seen: AtomicU64,
}

#[derive(Clone, Default)]
pub(crate) struct FeedState {
    /// The last good listing.
    pub(crate) listed: Option<Arc<SourceListing>>,
    /// Why the last attempt failed.
    pub(crate) failure: Option<String>,
    pub(crate) busy_since: Option<Instant>,
    /// When a failed listing is tried again.
    pub(crate) retry_at: Option<Instant>,
    failures_in_a_row: u32,
}

enum Reread {
    Files(Vec<PathBuf>),
    Everything,
}

/// A source whose watches are new every time must not keep a worker for ever.
const MAX_ROUNDS: usize = 4;
const FIRST_RETRY_DELAY: Duration = Duration::from_secs(1);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(60);

pub(super) fn retry_delay(earlier_failures: u32) -> Duration {
    FIRST_RETRY_DELAY.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(MAX_RETRY_DELAY)
}

impl FeedState {
    pub(crate) fn is_started(&self) -> bool {
        self.listed.is_some() || self.failure.is_some() || self.busy_since.is_some()
    }

    pub(crate) fn is_overdue(&self, deadline: Duration) -> bool {
        self.busy_since.is_some_and(|since| since.elapsed() >= deadline)
    }

    fn after(&self, outcome: Result<Arc<SourceListing>>) -> Self {
        match outcome {
            Ok(listed) => Self { listed: Some(listed), ..Self::default() },
            Err(cause) => Self {
                listed: self.listed.clone(),
                failure: Some(cause.to_string()),
                busy_since: None,
                retry_at: Some(Instant::now() + retry_delay(self.failures_in_a_row)),
                failures_in_a_row: self.failures_in_a_row.saturating_add(1),
            },
        }
    }
}

impl Feed {
    pub(super) fn new(instance: Arc<Instance>, nested: Option<PathBuf>) -> Arc<Self> {
        Arc::new_cyclic(|this: &Weak<Self>| Self {
            owner: instance.pool.enrol(this.clone()),
            instance,
            nested,
            state: watch::Sender::default(),
            index: Default::default(),
            queued: Mutex::default(),
            listeners: Mutex::default(),
            interruptions_seen: AtomicU64::new(0),
        })
    }

    pub(crate) fn state(&self) -> FeedState {
        self.state.borrow().clone()
    }

    /// Wakes `listener` after each listing that fails, or differs from the one before.
    pub(crate) fn notify(&self, listener: &Arc<Notify>) {
        let mut listeners = self.listeners.lock();
        listeners.retain(|known| known.strong_count() > 0 && known.as_ptr() != Arc::as_ptr(listener));
        listeners.push(Arc::downgrade(listener));
    }

    /// Lists for the first time, unless that has begun.
    pub(crate) fn start(self: &Arc<Self>) {
        self.request(Reread::Everything, |state| !state.is_started());
    }

    /// Lists again, unless it has never been listed.
    pub(crate) fn refresh(self: &Arc<Self>) {
        self.request(Reread::Everything, FeedState::is_started);
    }

    /// Lists again if the last listing failed, and the pause after that is over.
    pub(crate) fn retry_if_due(self: &Arc<Self>) {
        self.request(Reread::Everything, |state| state.retry_at.is_some_and(|due| due <= Instant::now()));
    }

    pub(super) fn stop_watching(&self) {
        self.instance.pool.forget(self.owner);
    }

    pub(super) fn wake_listeners(&self) {
        self.listeners.lock().iter().filter_map(Weak::upgrade).for_each(|listener| listener.notify_one());
    }

    pub(super) fn signal(self: Arc<Self>) {
        self.instance.pool.clone().signal(self.owner, self);
    }

    /// Waits until it is idle, or has been busy for `patience`.
    pub(crate) async fn settled(&self, patience: Duration) {
        let Some(since) = self.state.borrow().busy_since else { return };
        let mut state = self.state.subscribe();
        let idle = async { drop(state.wait_for(|state| state.busy_since.is_none()).await) };
        let _ = tokio::time::timeout(patience.saturating_sub(since.elapsed()), idle).await;
    }

    fn request(self: &Arc<Self>, reread: Reread, wanted: impl FnOnce(&FeedState) -> bool) {
        let mut queued = self.queued.lock();
        let state = self.state();
        // A closed source keeps the state that it had. One that has none must say that it is closed.
        if self.instance.is_closed() && state.is_started() {
            self.state.send_modify(|state| state.retry_at = None);
            return;
        }
        if !wanted(&state) {
            return;
        }
        *queued = Some(match (queued.take(), reread) {
            (None, reread) => reread,
            (Some(Reread::Files(earlier)), Reread::Files(later)) => Reread::Files([earlier, later].concat()),
            _ => Reread::Everything,
        });
        if state.busy_since.is_none() {
            self.state.send_modify(|state| (state.busy_since, state.retry_at) = (Some(Instant::now()), None));
            let workers = self.instance.pool.workers();
            if self.nested.is_some() {
                self.instance.nested_queue.push(self, workers);
            } else {
                let this = self.clone();
                workers.detach(move || this.work());
            }
        }
    }

    pub(super) fn work(&self) {
        let mut reread = self.queued.lock().take();
        while let Some(current) = reread {
            let before = self.state();
            // One file that reads well says nothing of the failure of a whole listing.
            let current = if before.failure.is_some() { Reread::Everything } else { current };
            let mut after = before.after(self.read(current, &before));
            let mut queued = self.queued.lock();
            reread = queued.take();
            if reread.is_some() {
                (after.busy_since, after.retry_at) = (Some(Instant::now()), None);
            }
            let is_news = before.failure.is_some()
                || after.failure.is_some()
                || before.listed.as_ref().map(Arc::as_ptr) != after.listed.as_ref().map(Arc::as_ptr);
            self.state.send_replace(after);
            drop(queued);
            if is_news {
                self.wake_listeners();
            }
        }
        // The listing may have set its watches after the instance took them down.
        if self.instance.is_closed() {
            self.stop_watching();
        }
    }

    fn read(&self, reread: Reread, before: &FeedState) -> Result<Arc<SourceListing>> {
        self.instance.with_source(|source| {
            // A crash between listings shows as a failure until the next retry, and not only in the log.
            if let Some(cause) = self.new_interruption(source)
                && before.listed.is_some()
                && before.failure.is_none()
            {
                return Err(cause);
            }
            let outcome = self.read_from(source, reread, before.listed.clone());
            // Skills that a crash made unreadable must not give their names to another source's.
            self.new_interruption(source).map_or(outcome, Err)
        })
    }

    fn new_interruption(&self, source: &dyn SkillSource) -> Option<Error> {
        let (count, cause) = source.interruptions()?;
        (self.interruptions_seen.swap(count, Ordering::Relaxed) != count).then_some(cause)
    }

    fn read_from(
        &self,
        source: &dyn SkillSource,
        reread: Reread,
        previous: Option<Arc<SourceListing>>,
    ) -> Result<Arc<SourceListing>> {
        if let (Reread::Files(files), Some(previous)) = (&reread, &previous)
            && let Some(listed) = collect::reread(source, previous, files)
        {
            return Ok(listed);
        }
        let pool = &self.instance.pool;
        let mut latest = previous;
        let mut round = 0;
        loop {
            let (outcome, targets) =
                collect::list(source, self.nested.as_deref(), latest.as_ref(), pool.is_watching());
            // A failed listing may not have got as far as its watches.
            let has_new_watches = (outcome.is_ok() || !targets.is_empty()) && pool.watch(self.owner, targets);
            round += 1;
            if !has_new_watches || round == MAX_ROUNDS {
                return outcome;
            }
            latest = Some(outcome?);
        }
    }
}

impl Watched for Feed {
    fn changed(self: Arc<Self>, files: Option<Vec<PathBuf>>) {
        self.request(files.map_or(Reread::Everything, Reread::Files), FeedState::is_started);
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.stop_watching();
        self.instance.forget_feed(&self.nested);
    }
}
