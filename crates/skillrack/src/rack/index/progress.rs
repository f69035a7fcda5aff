//! What a rack tells of the work that search needs.

/// How much a rack has computed for search since it was opened. What came from the cache, or from
/// another rack of its pool, is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchWork {
    /// The skills whose words were indexed.
    pub indexed: usize,
    /// The skills whose vectors were computed.
    pub embedded: usize,
}

/// How far the step that is under way has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchProgress {
    /// The step.
    pub step: SearchStep,
    /// Bytes of a download, or else skills of one source.
    pub done: u64,
    /// What `done` will reach.
    pub total: u64,
}

/// A step in getting ready to search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SearchStep {
    /// Reading skills, and indexing their words.
    Indexing,
    /// Downloading the default model.
    Downloading,
    /// Computing the skills' vectors.
    Embedding,
}

impl SearchStep {
    /// Returns the name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Indexing => "indexing",
            Self::Downloading => "downloading",
            Self::Embedding => "embedding",
        }
    }
}

/// Where one kind of work shows its progress.
#[derive(Default)]
pub(super) struct Gauge(parking_lot::Mutex<Option<SearchProgress>>);

/// A step under way. Dropping it clears the gauge, however the step ends.
pub(super) struct RunningStep<'a>(&'a Gauge);

impl Gauge {
    pub(super) fn read(&self) -> Option<SearchProgress> {
        *self.0.lock()
    }

    pub(super) fn start(&self, step: SearchStep, total: usize) -> RunningStep<'_> {
        *self.0.lock() = (total > 0).then_some(SearchProgress { step, done: 0, total: total as u64 });
        RunningStep(self)
    }
}

impl RunningStep<'_> {
    pub(super) fn advance(&self, by: usize) {
        if let Some(progress) = &mut *self.0.0.lock() {
            progress.done = progress.total.min(progress.done + by as u64);
        }
    }
}

impl Drop for RunningStep<'_> {
    fn drop(&mut self) {
        *self.0.0.lock() = None;
    }
}
