//! What a rack's indexing tasks share. It does not hold the rack, so a task never keeps one alive.

use std::path::PathBuf;

use parking_lot::Mutex;
use skillrack_search::Key;

use super::cache::Cache;
use super::progress::{Gauge, SearchWork};
use crate::rack::Event;
use crate::rack::events::Announcer;
use crate::types::Diagnostic;

pub(super) struct Indexer {
    /// Absent unless the host allows files.
    pub(super) cache: Option<Cache>,
    pub(super) home: PathBuf,
    pub(super) project_root: PathBuf,
    pub(super) announcer: Announcer,
    pub(super) work: Mutex<SearchWork>,
    pub(super) indexing: Gauge,
    pub(super) embedding: Gauge,
    pub(super) cache_fault: Fault,
    pub(super) model_fault: Fault,
}

/// What is wrong with one thing now, if anything is.
pub(super) type Fault = Mutex<Option<Diagnostic>>;

impl Indexer {
    pub(super) fn read(&self, key: Key, kind: &str) -> Option<Vec<u8>> {
        self.cache.as_ref()?.read(key, kind)
    }

    pub(super) fn write(&self, key: Key, kind: &str, contents: &[u8]) {
        let Some(cache) = &self.cache else { return };
        let fault = cache.write(key, kind, contents).err().map(|cause| {
            // The kind alone, since the cause may name a temporary file and be news every time.
            let cause = cause.kind();
            let message =
                format!("the search index cannot be saved, so each process builds it again: {cause}");
            Diagnostic::warning("search-cache", message).at(&cache.folder)
        });
        self.report(&self.cache_fault, fault);
    }

    /// Records the state of one thing, and announces a fault that is new.
    pub(super) fn report(&self, place: &Fault, fault: Option<Diagnostic>) {
        let earlier = std::mem::replace(&mut *place.lock(), fault.clone());
        if let Some(fault) = fault.filter(|fault| Some(fault) != earlier.as_ref()) {
            self.announcer.announce(Event::Diagnostics(vec![fault]));
        }
    }
}

/// Runs work that needs the CPU or the disk, off the host's async threads. It gives nothing only if the
/// runtime is shutting down.
pub(super) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    tokio::task::spawn_blocking(work).await.ok()
}
