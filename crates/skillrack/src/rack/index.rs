//! The search index of a rack: built on first use, and brought up to date by what changed.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures_util::{StreamExt, stream};
use skillrack_catalog::Record;
use skillrack_model::read_skill;
use skillrack_sdk::Document;
use skillrack_search::{Fields, Index, Terms};
use tokio::sync::RwLockReadGuard;

use super::{Core, Layer};
use crate::source::read_document;
use crate::types::Trust;

const BATCH: usize = 128;

#[derive(Default)]
pub(crate) struct SearchIndex {
    pub(crate) index: Index,
    pub(crate) records: HashMap<u32, Arc<Record>>,
    /// By the record's address, which `records` keeps from being reused.
    ids: HashMap<usize, u32>,
    next_id: u32,
    /// The lists of records that the index holds in full.
    covered: Vec<Arc<[Arc<Record>]>>,
}

impl Core {
    /// Returns the index, holding every skill in force.
    pub(crate) async fn search_index(&self) -> RwLockReadGuard<'_, SearchIndex> {
        let index = self.index.read().await;
        if index.covers(&self.indexed_layers()) {
            return index;
        }
        drop(index);
        let mut index = self.index.write().await;
        let layers = self.indexed_layers();
        if !index.covers(&layers) {
            index.update(&layers).await;
        }
        index.downgrade()
    }

    fn indexed_layers(&self) -> Vec<Arc<Layer>> {
        let mut layers = self.all_layers();
        layers.retain(|layer| !layer.records.is_empty() && layer.placement.disabled.is_none());
        layers
    }
}

impl SearchIndex {
    fn covers(&self, layers: &[Arc<Layer>]) -> bool {
        self.covered.len() == layers.len()
            && self.covered.iter().zip(layers).all(|(a, b)| Arc::ptr_eq(a, &b.records))
    }

    /// If it is dropped midway, the next call carries on.
    async fn update(&mut self, layers: &[Arc<Layer>]) {
        self.covered.clear();
        let wanted: HashSet<_> = layers.iter().flat_map(|layer| layer.records.iter()).map(address).collect();
        for (_, id) in self.ids.extract_if(|address, _| !wanted.contains(address)) {
            self.index.remove(id);
            self.records.remove(&id);
        }
        let mut batches = Vec::new();
        for layer in layers {
            let new: Vec<_> =
                layer.records.iter().filter(|it| !self.ids.contains_key(&address(it))).cloned().collect();
            batches.extend(new.chunks(BATCH).map(|batch| analyse(layer.clone(), batch.to_vec())));
        }
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        let mut analysed = stream::iter(batches).buffered(threads + 1);
        while let Some(batch) = analysed.next().await {
            batch.into_iter().for_each(|(record, terms)| self.insert(record, terms));
        }
        self.covered = layers.iter().map(|layer| layer.records.clone()).collect();
    }

    fn insert(&mut self, record: Arc<Record>, terms: Terms) {
        let id = *self.ids.entry(address(&record)).or_insert(self.next_id);
        self.next_id = self.next_id.wrapping_add(1);
        self.index.insert_terms(id, terms);
        self.records.insert(id, record);
    }
}

fn address(record: &Arc<Record>) -> usize {
    Arc::as_ptr(record).addr()
}

/// Analyses records on a worker. One whose body is remote, or cannot be read, is known by its header.
async fn analyse(layer: Arc<Layer>, records: Vec<Arc<Record>>) -> Vec<(Arc<Record>, Terms)> {
    let (mounted, batch) = (layer.mounted.clone(), records.clone());
    let terms = mounted.call(move |source| {
        let document = |record: &Record| {
            let is_local = layer.mounted.mount.trust != Trust::Remote || record.entry.path.is_some();
            let read = || is_local.then(|| read_document(source, &record.entry.key).ok().map(Arc::new))?;
            layer
                .held(&record.entry.key)
                .cloned()
                .or_else(read)
                .filter(|document| layer.accepts(record, document))
        };
        Ok(batch.iter().map(|record| terms_of(record, document(record).as_deref())).collect::<Vec<_>>())
    });
    let terms = terms.await.unwrap_or_else(|_| records.iter().map(|record| terms_of(record, None)).collect());
    records.into_iter().zip(terms).collect()
}

fn terms_of(record: &Record, document: Option<&Document>) -> Terms {
    let file = document.and_then(|document| read_skill(&document.bytes).ok());
    let header = &record.header;
    let alias = header.name.as_deref().filter(|alias| *alias != record.entry.name).unwrap_or_default();
    Terms::of(&Fields {
        name: &format!("{} {alias}", record.name),
        description: &header.description,
        when_to_use: header.when_to_use.as_deref().unwrap_or_default(),
        body: file.as_ref().map_or("", |file| &file.body),
    })
}
