//! Brings the index of one source's words up to date, analysing only the skills that are new to it.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use skillrack_catalog::Record;
use skillrack_model::read_skill;
use skillrack_sdk::{Document, SkillSource};
use skillrack_search::{Fields, Key, Segment, Segments, Terms, WordIndex, key_of};

use super::indexer::{Indexer, off_thread};
use super::progress::SearchStep;
use crate::rack::Layer;
use crate::source::{IndexHistory, IndexedRecords, read_document};
use crate::types::Trust;

const BATCH: usize = 128;
const MAX_THREADS: usize = 8;

/// A skill to analyse, with the key of its terms.
type Keyed = (Key, Arc<Record>);

/// Whether `indexed` is the index of this layer as it is now.
pub(super) fn covers(indexed: &IndexedRecords, layer: &Layer) -> bool {
    Arc::ptr_eq(&indexed.records, &layer.records) && indexed.is_remote == is_remote(layer)
}

/// Returns the index of a layer. It is made from the feed's latest index, or else from the cache.
pub(super) async fn index(indexer: Arc<Indexer>, layer: Arc<Layer>) -> Option<Arc<IndexedRecords>> {
    let feed = layer.feed.clone();
    let mut latest = feed.index.lock().await;
    if let Some(latest) = latest.as_ref().filter(|latest| covers(latest, &layer)) {
        return Some(latest.clone());
    }
    let previous = latest.clone();
    let mut update = off_thread(move || Update::new(indexer, layer, previous)).await?;
    let added = update.analyse().await;
    let indexed = Arc::new(off_thread(move || update.finish(&added)).await?);
    Some(latest.insert(indexed).clone())
}

struct Update {
    indexer: Arc<Indexer>,
    layer: Arc<Layer>,
    history: Arc<IndexHistory>,
    stored: Segments,
    /// The key of each record's terms.
    keys: Vec<Key>,
    /// The positions of the records that `stored` lacks.
    missing: Vec<usize>,
}

impl Update {
    fn new(indexer: Arc<Indexer>, layer: Arc<Layer>, previous: Option<Arc<IndexedRecords>>) -> Self {
        let (history, stored) = match previous {
            Some(previous) => (previous.history.clone(), previous.words.segments().clone()),
            None => {
                let file_key = file_key(&indexer, &layer);
                let read =
                    |kind| indexer.read(file_key, kind).and_then(Segment::from_bytes).unwrap_or_default();
                let salt = RandomState::new().hash_one(file_key).into();
                let history = IndexHistory { file_key, salt, vectors: Default::default() };
                (history.into(), Segments { main: read("main").into(), recent: read("recent").into() })
            }
        };
        let (known, mut keys, mut missing) = (stored.keys(), Vec::new(), Vec::new());
        for (position, record) in layer.records.iter().enumerate() {
            let key = terms_key(&layer, record);
            let found = [key, key ^ history.salt].into_iter().find(|key| known.contains(key));
            missing.extend(found.is_none().then_some(position));
            keys.push(found.unwrap_or(key));
        }
        Self { indexer, layer, history, stored, keys, missing }
    }

    /// Analyses the missing records on the source's workers, and notes the key that each ends up with.
    async fn analyse(&mut self) -> Vec<Segment> {
        let mut batches = Vec::new();
        for positions in self.missing.chunks(BATCH) {
            let batch = positions.iter().map(|&at| (self.keys[at], self.layer.records[at].clone())).collect();
            batches.push(analyse(self.layer.clone(), batch, self.history.salt));
        }
        let step = self.indexer.indexing.start(SearchStep::Indexing, self.missing.len());
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let mut analysed = stream::iter(batches).buffered(threads + 1);
        let (mut segments, mut keys) = (Vec::new(), Vec::new());
        while let Some(segment) = analysed.next().await {
            step.advance(segment.keys().len());
            keys.extend(segment.keys());
            segments.push(segment);
        }
        self.missing.iter().zip(keys).for_each(|(&position, key)| self.keys[position] = key);
        self.indexer.work.lock().indexed += self.missing.len();
        segments
    }

    fn finish(self, added: &[Segment]) -> IndexedRecords {
        let words = WordIndex::new(&self.keys, &self.stored, added);
        if self.layer.records.iter().any(|record| can_outlast_process(&self.layer, record)) {
            let (old, new) = (&self.stored, words.segments());
            for (kind, old, new) in [("main", &old.main, &new.main), ("recent", &old.recent, &new.recent)] {
                if !Arc::ptr_eq(old, new) && old.as_bytes() != new.as_bytes() {
                    self.indexer.write(self.history.file_key, kind, new.as_bytes());
                }
            }
        }
        IndexedRecords {
            records: self.layer.records.clone(),
            is_remote: is_remote(&self.layer),
            words,
            vectors: Default::default(),
            history: self.history,
        }
    }
}

/// Names a source's files. They are searched by content, so two sources with one name only cost time,
/// and a source whose options change keeps what still fits.
fn file_key(indexer: &Indexer, layer: &Layer) -> Key {
    let mounted = &layer.mounted;
    let owner = if mounted.mount.policy.shared { &indexer.home } else { &indexer.project_root };
    let nested = layer.nested.as_deref().unwrap_or_default();
    key_of(&[mounted.name.as_bytes(), owner.as_os_str().as_encoded_bytes(), nested.as_bytes()])
}

fn terms_key(layer: &Layer, record: &Record) -> Key {
    let body =
        if reads_body(layer, record) { [&*record.entry.key, &record.entry.revision] } else { ["", ""] };
    key_of(&[&header_key(record).to_le_bytes(), body[0].as_bytes(), body[1].as_bytes()])
}

/// Returns the key of all that search takes from a record.
pub(super) fn header_key(record: &Record) -> Key {
    let when_to_use = record.header.when_to_use.as_deref().unwrap_or_default();
    key_of(&[&*record.name, alias(record), &record.header.description, when_to_use].map(str::as_bytes))
}

pub(super) fn with_fields<T>(record: &Record, body: &str, work: impl FnOnce(&Fields<'_>) -> T) -> T {
    work(&Fields {
        name: &format!("{} {}", record.name, alias(record)),
        description: &record.header.description,
        when_to_use: record.header.when_to_use.as_deref().unwrap_or_default(),
        body,
    })
}

fn alias(record: &Record) -> &str {
    record.header.name.as_deref().filter(|alias| *alias != record.entry.name).unwrap_or_default()
}

fn is_remote(layer: &Layer) -> bool {
    layer.mounted.mount.trust == Trust::Remote
}

fn reads_body(layer: &Layer, record: &Record) -> bool {
    record.entry.path.is_some() || !is_remote(layer)
}

/// A source without files may count its revisions from the start in every process. Those of the
/// bundled skills are digests.
fn can_outlast_process(layer: &Layer, record: &Record) -> bool {
    let has_lasting_revision = record.entry.path.is_some() || layer.mounted.mount.policy.built_in;
    !reads_body(layer, record) || (has_lasting_revision && !record.entry.volatile)
}

/// A skill whose body is remote, or cannot be read, is known by its header.
async fn analyse(layer: Arc<Layer>, batch: Vec<Keyed>, salt: Key) -> Segment {
    let (own_layer, own_batch) = (layer.clone(), batch.clone());
    let on_worker =
        move |source: &dyn SkillSource| Ok(segment_of(&own_layer, &own_batch, salt, Some(source)));
    layer.mounted.call(on_worker).await.unwrap_or_else(|_| segment_of(&layer, &batch, salt, None))
}

fn segment_of(layer: &Layer, batch: &[Keyed], salt: Key, source: Option<&dyn SkillSource>) -> Segment {
    let analyse = |(key, record): &Keyed| {
        let document = source.and_then(|source| document_of(layer, record, source));
        let file = document.as_ref().and_then(|document| read_skill(&document.bytes).ok());
        let is_as_listed = document
            .map_or(!reads_body(layer, record), |document| document.revision == record.entry.revision);
        let key = if is_as_listed && can_outlast_process(layer, record) { *key } else { key ^ salt };
        (key, with_fields(record, file.as_ref().map_or("", |file| &file.body), Terms::of))
    };
    Segment::of(batch.iter().map(analyse).collect())
}

fn document_of(layer: &Layer, record: &Record, source: &dyn SkillSource) -> Option<Arc<Document>> {
    let key = &record.entry.key;
    let read = || read_document(source, key).ok().map(Arc::new);
    let document = reads_body(layer, record).then(|| layer.held(key).cloned().or_else(read))??;
    layer.accepts(record, &document).then_some(document)
}
