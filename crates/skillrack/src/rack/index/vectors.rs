//! Brings the vectors of one source's skills up to date, embedding only the texts that are new to it.

use std::sync::Arc;

use skillrack_search::{Key, Vectors};

use super::indexer::{Indexer, off_thread};
use super::model::{Model, stopped};
use super::progress::SearchStep;
use super::words::{header_key, with_fields};
use crate::source::IndexedRecords;
use crate::types::Result;

/// How many skills each core embeds before a query or a cancellation gets its turn.
const SKILLS_PER_CORE: usize = 8;
/// Work is saved after so many skills, so that little is lost when a long run is stopped.
const SKILLS_PER_SAVE: usize = 1024;
/// A search waits for so many vectors, so that one edit does not change how all skills are ranked.
const FEW: usize = 8;

/// How long the caller can wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    ForAll,
    ForAFew,
}

/// Returns a row for each of the records, or nothing if that would take longer than the caller can wait.
pub(super) async fn vectors(
    indexer: &Arc<Indexer>,
    indexed: &Arc<IndexedRecords>,
    model: &Arc<Model>,
    wait: Wait,
) -> Result<Option<Arc<Vectors>>> {
    let ready = || indexed.vectors.lock().get(&model.key()).cloned();
    if let Some(vectors) = ready() {
        return Ok(Some(vectors));
    }
    let latest = match wait {
        Wait::ForAll => Some(indexed.history.vectors.lock().await),
        Wait::ForAFew => indexed.history.vectors.try_lock().ok(),
    };
    let Some(mut latest) = latest.filter(|_| ready().is_none()) else { return Ok(ready()) };
    let (previous, parts) =
        (latest.get(&model.key()).cloned(), (indexer.clone(), indexed.clone(), model.clone()));
    let mut update =
        off_thread(move || Update::new(parts.0, parts.1, parts.2, previous)).await.ok_or_else(stopped)?;
    if wait == Wait::ForAFew && update.missing.len() > FEW {
        return Ok(None);
    }
    let step = indexer.embedding.start(SearchStep::Embedding, update.missing.len());
    let batch = SKILLS_PER_CORE * std::thread::available_parallelism().map_or(1, usize::from);
    while !update.missing.is_empty() {
        update = off_thread(move || update.embed(batch)).await.ok_or_else(stopped)??;
        step.advance(batch);
    }
    let vectors = Arc::new(off_thread(move || update.finish()).await.flatten().ok_or_else(stopped)?);
    latest.insert(model.key(), vectors.clone());
    indexed.vectors.lock().insert(model.key(), vectors.clone());
    Ok(Some(vectors))
}

struct Update {
    indexer: Arc<Indexer>,
    indexed: Arc<IndexedRecords>,
    model: Arc<Model>,
    table: Vectors,
    /// The key of each record's text.
    keys: Vec<Key>,
    /// The positions of the records that `table` lacks.
    missing: Vec<usize>,
    unsaved: usize,
}

impl Update {
    fn new(
        indexer: Arc<Indexer>,
        indexed: Arc<IndexedRecords>,
        model: Arc<Model>,
        previous: Option<Arc<Vectors>>,
    ) -> Self {
        let stored =
            || Vectors::from_bytes(indexer.read(file_key(&indexed, &model), "vectors")?, model.dimensions());
        let table = previous.as_deref().cloned().or_else(stored).unwrap_or(Vectors::new(model.dimensions()));
        let (known, keys) =
            (table.keys(), indexed.records.iter().map(|it| header_key(it)).collect::<Vec<_>>());
        let missing = (0..keys.len()).filter(|&position| !known.contains(&keys[position])).collect();
        Self { indexer, indexed, model, table, keys, missing, unsaved: 0 }
    }

    fn embed(mut self, count: usize) -> Result<Self> {
        let batch = self.missing.split_off(self.missing.len().saturating_sub(count));
        let text = |&position: &usize| with_fields(&self.indexed.records[position], "", |it| it.summary());
        let vectors = self.model.embed(&batch.iter().map(text).collect::<Vec<_>>())?;
        batch
            .iter()
            .zip(&vectors)
            .for_each(|(&position, vector)| self.table.push(self.keys[position], vector));
        self.indexer.work.lock().embedded += batch.len();
        self.unsaved += batch.len();
        if self.unsaved >= SKILLS_PER_SAVE && !self.missing.is_empty() {
            self.indexer.write(file_key(&self.indexed, &self.model), "vectors", self.table.as_bytes());
            self.unsaved = 0;
        }
        Ok(self)
    }

    fn finish(self) -> Option<Vectors> {
        let table = self.table.arranged(&self.keys)?;
        if self.unsaved > 0 {
            self.indexer.write(file_key(&self.indexed, &self.model), "vectors", table.as_bytes());
        }
        Some(table)
    }
}

fn file_key(indexed: &IndexedRecords, model: &Model) -> Key {
    indexed.history.file_key ^ model.key()
}
