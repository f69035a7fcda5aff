//! Bounds the calls that are under way in one source, and tells which of them hang.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// How many of a source's calls one of its origins may have, so that a stalled server leaves the rest.
const CALLS_PER_ORIGIN: usize = 4;

pub(super) struct Calls {
    capacity: usize,
    permits: Arc<Semaphore>,
    ledger: Mutex<Ledger>,
    call_ended: Condvar,
}

#[derive(Default)]
struct Ledger {
    admitted: HashMap<u64, Admitted>,
    /// By origin. One lasts while a call holds it or waits at it.
    shares: HashMap<String, Weak<Semaphore>>,
    next_number: u64,
    is_closed: bool,
}

struct Admitted {
    since: Instant,
    deadline: Duration,
    is_running: bool,
}

/// One call, from its admission until the source has returned from it.
pub(super) struct Ticket {
    calls: Arc<Calls>,
    number: u64,
    share: Option<Arc<Semaphore>>,
    permits: Vec<OwnedSemaphorePermit>,
}

impl Calls {
    pub(super) fn new(capacity: usize) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(capacity));
        Arc::new(Self { capacity, permits, ledger: Mutex::default(), call_ended: Condvar::new() })
    }

    /// Returns `None` once closed.
    pub(super) fn admit(self: &Arc<Self>, deadline: Duration) -> Option<Ticket> {
        let mut ledger = self.ledger.lock();
        if ledger.is_closed {
            return None;
        }
        let number = ledger.next_number;
        ledger.next_number += 1;
        ledger.admitted.insert(number, Admitted { since: Instant::now(), deadline, is_running: false });
        Some(Ticket { calls: self.clone(), number, share: None, permits: Vec::new() })
    }

    /// Admits no more calls, and says whether it was open until now.
    pub(super) fn close(&self) -> bool {
        !std::mem::replace(&mut self.ledger.lock().is_closed, true)
    }

    pub(super) fn is_closed(&self) -> bool {
        self.ledger.lock().is_closed
    }

    /// Blocks until every call has ended, or for `patience`.
    pub(super) fn wait_for_all(&self, patience: Duration) {
        self.call_ended.wait_while_for(
            &mut self.ledger.lock(),
            |ledger| !ledger.admitted.is_empty(),
            patience,
        );
    }

    /// Counts the calls that still run after their deadlines.
    pub(super) fn hung(&self) -> usize {
        let ledger = self.ledger.lock();
        ledger
            .admitted
            .values()
            .filter(|call| call.is_running && call.since.elapsed() >= call.deadline)
            .count()
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }
}

impl Ticket {
    /// Makes the call count against the share of one of the source's origins too.
    pub(super) fn charge_to(&mut self, origin: &str) {
        let shares = &mut self.calls.ledger.lock().shares;
        self.share = shares.get(origin).and_then(Weak::upgrade).or_else(|| {
            let share = Arc::new(Semaphore::new(CALLS_PER_ORIGIN));
            shares.retain(|_, share| share.strong_count() > 0);
            shares.insert(origin.to_owned(), Arc::downgrade(&share));
            Some(share)
        });
    }

    /// Waits until fewer calls run than its origin may have, and then than the source may have.
    pub(super) async fn wait_for_turn(&mut self) {
        for limit in self.share.take().into_iter().chain([self.calls.permits.clone()]) {
            self.permits.extend(limit.acquire_owned().await);
        }
        if let Some(call) = self.calls.ledger.lock().admitted.get_mut(&self.number) {
            call.is_running = true;
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.calls.ledger.lock().admitted.remove(&self.number);
        self.calls.call_ended.notify_all();
    }
}
