//! Adds meaning to a rack's scores when the model and the vectors are ready, and gets them ready when not.

use std::sync::Arc;

use parking_lot::Mutex;
use skillrack_search::{Vector, Vectors};
use tokio::task::JoinSet;

use super::indexer::{Indexer, off_thread};
use super::model::{Model, SharedModel, stopped};
use super::vectors::{Wait, vectors};
use crate::source::IndexedRecords;
use crate::types::{Diagnostic, ErrorKind, Result};

/// One rack's use of one model. Dropping it stops its work.
pub(super) struct Meaning {
    indexer: Arc<Indexer>,
    pub(super) model: Arc<SharedModel>,
    background: Mutex<JoinSet<()>>,
    /// A host often asks twice about one message: for suggestions, and for the listing.
    last_query: Mutex<Option<(String, Vector)>>,
}

impl Meaning {
    pub(super) fn new(indexer: Arc<Indexer>, model: Arc<SharedModel>) -> Self {
        Self { indexer, model, background: Mutex::default(), last_query: Mutex::default() }
    }

    /// Adds to the score of each record of `sources` and returns true, if that needs no long wait.
    pub(super) async fn add_scores(
        &self,
        sources: &[Arc<IndexedRecords>],
        query: &str,
        scores: &mut [f32],
    ) -> bool {
        if self.is_working() {
            return false;
        }
        let found = match (self.model.recent_failure(), self.model.loaded()) {
            (Some(cause), _) => Err(cause),
            (None, Some(model)) => self.vectors_at_hand(model, sources, query).await,
            (None, None) => Ok(None),
        };
        let (tables, query) = match found {
            Ok(Some(found)) => found,
            Ok(None) => {
                self.prepare_in_background(sources.to_vec());
                return false;
            }
            Err(cause) => {
                record(&self.indexer, &self.model, &Err(cause));
                return false;
            }
        };
        record(&self.indexer, &self.model, &Ok(()));
        let mut first = 0;
        for (source, table) in sources.iter().zip(tables) {
            table.add_scores(&query, &mut scores[first..][..source.records.len()]);
            first += source.records.len();
        }
        true
    }

    /// Waits for the model and for every vector. `sources` are indexed while the model loads.
    pub(super) async fn prepare(
        &self,
        sources: impl Future<Output = Vec<Arc<IndexedRecords>>>,
    ) -> Result<()> {
        self.model.set_failure(None);
        let (_kept_by_the_model, sources) = tokio::join!(self.model.load(), sources);
        let outcome = embed_all(&self.indexer, &self.model, &sources).await;
        // It may not have seen yet that nothing is left to do.
        self.stop();
        outcome
    }

    pub(super) fn stop(&self) {
        *self.background.lock() = JoinSet::new();
    }

    fn is_working(&self) -> bool {
        let mut background = self.background.lock();
        while background.try_join_next().is_some() {}
        !background.is_empty()
    }

    fn prepare_in_background(&self, sources: Vec<Arc<IndexedRecords>>) {
        let (indexer, model) = (self.indexer.clone(), self.model.clone());
        self.background.lock().spawn(async move {
            let _reported_as_a_diagnostic = embed_all(&indexer, &model, &sources).await;
        });
    }

    async fn vectors_at_hand(
        &self,
        model: &Arc<Model>,
        sources: &[Arc<IndexedRecords>],
        query: &str,
    ) -> Result<Option<(Vec<Arc<Vectors>>, Vector)>> {
        let mut tables = Vec::new();
        for source in sources {
            let Some(table) = vectors(&self.indexer, source, model, Wait::ForAFew).await? else {
                return Ok(None);
            };
            tables.push(table);
        }
        if let Some((_, vector)) = self.last_query.lock().as_ref().filter(|(last, _)| last == query) {
            return Ok(Some((tables, vector.clone())));
        }
        let (model, texts) = (model.clone(), [query.to_owned()]);
        let vector =
            off_thread(move || model.embed(&texts)).await.ok_or_else(stopped)??.pop().ok_or_else(stopped)?;
        *self.last_query.lock() = Some((query.to_owned(), vector.clone()));
        Ok(Some((tables, vector)))
    }
}

async fn embed_all(
    indexer: &Arc<Indexer>,
    shared: &SharedModel,
    sources: &[Arc<IndexedRecords>],
) -> Result<()> {
    let outcome = async {
        let model = shared.load().await?;
        for source in sources {
            vectors(indexer, source, model, Wait::ForAll).await?;
        }
        Ok(())
    };
    let outcome = outcome.await;
    record(indexer, shared, &outcome);
    outcome
}

/// Keeps the rack's diagnostic true, and keeps searches away from a model that has just failed.
fn record(indexer: &Indexer, model: &SharedModel, outcome: &Result<()>) {
    let failure = outcome.as_ref().err().filter(|cause| cause.kind() == ErrorKind::ModelFailed);
    if failure.is_some() && model.recent_failure().is_none() {
        model.set_failure(failure.cloned());
    }
    let fault = failure.map(|cause| {
        let mut fault =
            Diagnostic::warning("search-model", format!("{cause}; skills are ranked by words alone"));
        fault.hint = cause.hint().map(Into::into);
        fault
    });
    indexer.report(&indexer.model_fault, fault);
}
