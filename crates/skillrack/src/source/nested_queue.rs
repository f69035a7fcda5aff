//! Bounds the threads that list one source's nested folders.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Feed;
use super::workers::Workers;

pub(super) const MAX_NESTED_LISTINGS: usize = 4;

/// Feeds that wait their turn hold no thread, and one that is dropped meanwhile is never listed.
#[derive(Clone, Default)]
pub(super) struct NestedQueue(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Weak<Feed>>,
    running: usize,
}

impl NestedQueue {
    pub(super) fn push(&self, feed: &Arc<Feed>, workers: &Workers) {
        let mut queue = self.0.lock();
        queue.waiting.push_back(Arc::downgrade(feed));
        if queue.running < MAX_NESTED_LISTINGS {
            queue.running += 1;
            drop(queue);
            let this = self.clone();
            workers.detach(move || {
                while let Some(feed) = this.next() {
                    feed.work();
                }
            });
        }
    }

    /// Gives up the thread if nothing waits.
    fn next(&self) -> Option<Arc<Feed>> {
        let mut queue = self.0.lock();
        let feed = std::iter::from_fn(|| queue.waiting.pop_front()).find_map(|feed| feed.upgrade());
        queue.running -= usize::from(feed.is_none());
        feed
    }
}
