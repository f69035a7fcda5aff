//! What search knows of one source's skills. It hangs on the source's feed, so the racks of a pool share it.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use skillrack_catalog::Record;
use skillrack_search::{Key, Vectors, WordIndex};

/// The latest index of a feed. Whoever holds the lock is making the next one.
pub(crate) type LatestIndex = tokio::sync::Mutex<Option<Arc<IndexedRecords>>>;

/// Tables of vectors, by the key of the model that made each.
pub(crate) type VectorsByModel = HashMap<Key, Arc<Vectors>>;

/// One list of records, ready to be searched.
pub(crate) struct IndexedRecords {
    pub(crate) records: Arc<[Arc<Record>]>,
    /// The bodies of skills that are not on this machine were left unread.
    pub(crate) is_remote: bool,
    pub(crate) words: WordIndex,
    /// A row for each record, in their order.
    pub(crate) vectors: Mutex<VectorsByModel>,
    pub(crate) history: Arc<IndexHistory>,
}

/// What passes from each list of a feed's records to the next.
pub(crate) struct IndexHistory {
    /// Names the feed's files in the cache.
    pub(crate) file_key: Key,
    /// A random number, mixed into the keys of terms that no other process may rely on.
    pub(crate) salt: Key,
    /// The latest vectors. Whoever holds the lock is computing more.
    pub(crate) vectors: tokio::sync::Mutex<VectorsByModel>,
}
