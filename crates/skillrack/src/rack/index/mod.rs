//! A rack's side of search: it scores every skill in force, by words and, if asked, by meaning.

mod cache;
mod indexer;
mod meaning;
mod model;
mod progress;
mod vectors;
mod words;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cache::Cache;
use indexer::Indexer;
use meaning::Meaning;
use model::{ModelChoice, SharedModel};
use parking_lot::Mutex;
pub use progress::{SearchProgress, SearchStep, SearchWork};
use skillrack_catalog::Record;
use skillrack_search::{FLOOR_BY_WORDS, FLOOR_WITH_MEANING, word_scores};

use super::events::Announcer;
use super::{Core, Layer, Rack};
use crate::settings::Places;
use crate::source::IndexedRecords;
use crate::types::{Diagnostic, Result};

const DEFAULT_HUB: &str = "https://huggingface.co";

/// What a host has said about search. The configuration decides what it leaves open.
#[derive(Default)]
pub(crate) struct SearchOptions {
    pub(crate) semantic: Option<bool>,
    pub(crate) model: Option<PathBuf>,
    pub(crate) uses_cache: bool,
}

pub(crate) struct Search {
    options: SearchOptions,
    indexer: Arc<Indexer>,
    /// What the last search used. A feed's latest index may be for the records of another rack.
    sources: Mutex<Vec<Arc<IndexedRecords>>>,
    meaning: Mutex<Option<Arc<Meaning>>>,
    is_closed: AtomicBool,
}

/// A score for every record in force.
pub(crate) struct Scores {
    sources: Vec<Arc<IndexedRecords>>,
    /// In the order of [`records`](Self::records).
    pub(crate) values: Vec<f32>,
    /// The least score that is worth showing unasked.
    pub(crate) floor: f32,
}

impl Scores {
    pub(crate) fn records(&self) -> impl Iterator<Item = &Arc<Record>> {
        self.sources.iter().flat_map(|source| source.records.iter())
    }

    pub(crate) fn record(&self, mut position: usize) -> Option<&Arc<Record>> {
        for source in &self.sources {
            match position.checked_sub(source.records.len()) {
                Some(rest) => position = rest,
                None => return source.records.get(position),
            }
        }
        None
    }
}

impl Rack {
    /// Whether the host or the configuration has asked for ranking by meaning.
    pub fn is_search_semantic(&self) -> bool {
        self.0.search.model_choice(&self.0).is_some()
    }

    /// Does now what searches would otherwise start: it indexes the skills and, for ranking by meaning,
    /// downloads and loads the model and computes the vectors. It stops if it is dropped.
    ///
    /// # Errors
    ///
    /// If the model cannot be had or run. Searches then go by words alone.
    pub async fn prepare_search(&self) -> Result<SearchWork> {
        let search = &self.0.search;
        let sources = search.index_words(&self.0);
        match search.meaning(&self.0) {
            Some(meaning) => meaning.prepare(sources).await?,
            None => drop(sources.await),
        }
        Ok(*search.indexer.work.lock())
    }

    /// Says how far the work for search has come, while there is any. A progress bar can poll it.
    pub fn search_progress(&self) -> Option<SearchProgress> {
        let Search { indexer, meaning, .. } = &self.0.search;
        let download = meaning.lock().as_ref().and_then(|meaning| meaning.model.downloading.read());
        download.or(indexer.indexing.read()).or(indexer.embedding.read())
    }
}

impl Search {
    pub(super) fn new(options: SearchOptions, places: &Places, announcer: Announcer) -> Self {
        let folder = places.environment.cache_dir().filter(|_| options.uses_cache);
        let indexer = Indexer {
            cache: folder.map(|folder| Cache::new(folder.join("search"))),
            home: places.environment.home().unwrap_or_default(),
            project_root: places.project_root.clone(),
            announcer,
            work: Default::default(),
            indexing: Default::default(),
            embedding: Default::default(),
            cache_fault: Default::default(),
            model_fault: Default::default(),
        };
        Self {
            options,
            indexer: indexer.into(),
            sources: Default::default(),
            meaning: Default::default(),
            is_closed: false.into(),
        }
    }

    /// Scores the skills of `core`, which must be the rack that holds this.
    pub(crate) async fn scores(&self, core: &Core, query: &str) -> Scores {
        let sources = self.index_words(core).await;
        let mut values = word_scores(&sources.iter().map(|source| &source.words).collect::<Vec<_>>(), query);
        let mut floor = FLOOR_BY_WORDS;
        if let Some(meaning) = self.meaning(core).filter(|_| query.contains(char::is_alphanumeric))
            && meaning.add_scores(&sources, query, &mut values).await
        {
            floor = FLOOR_WITH_MEANING;
        }
        Scores { sources, values, floor }
    }

    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        [&self.indexer.cache_fault, &self.indexer.model_fault].into_iter().filter_map(|it| it.lock().clone())
    }

    /// Stops the computing of vectors.
    pub(crate) fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        if let Some(meaning) = self.meaning.lock().take() {
            meaning.stop();
        }
    }

    async fn index_words(&self, core: &Core) -> Vec<Arc<IndexedRecords>> {
        let mut layers = core.all_layers();
        layers.retain(|layer| !layer.records.is_empty() && layer.placement.disabled.is_none());
        let mut sources = Vec::new();
        for layer in layers {
            sources.extend(self.index_layer(layer).await);
        }
        self.sources.lock().clone_from(&sources);
        sources
    }

    async fn index_layer(&self, layer: Arc<Layer>) -> Option<Arc<IndexedRecords>> {
        let known = self.sources.lock().iter().find(|known| words::covers(known, &layer)).cloned();
        if known.is_some() {
            return known;
        }
        // A task of its own, so that the work is not lost if the caller gives up.
        tokio::spawn(words::index(self.indexer.clone(), layer)).await.ok()?
    }

    fn meaning(&self, core: &Core) -> Option<Arc<Meaning>> {
        let choice = self.model_choice(core).filter(|_| !self.is_closed.load(Ordering::SeqCst));
        let mut meaning = self.meaning.lock();
        if meaning.as_ref().map(|meaning| &meaning.model.choice) != choice.as_ref() {
            *meaning =
                choice.map(|choice| Meaning::new(self.indexer.clone(), SharedModel::of(choice)).into());
            self.indexer.report(&self.indexer.model_fault, None);
        }
        meaning.clone()
    }

    fn model_choice(&self, core: &Core) -> Option<ModelChoice> {
        let (snapshot, environment) = (core.snapshot(), &core.places.environment);
        let configured = &snapshot.setup.config.search;
        let own_model = self.options.model.as_ref().map(|folder| core.places.cwd.join(folder));
        let asked = self.options.semantic.or(own_model.is_some().then_some(true)).or(configured.semantic);
        let folder = own_model.or_else(|| configured.model.clone());
        asked.unwrap_or(folder.is_some()).then(|| match folder {
            Some(folder) => ModelChoice::Folder(folder),
            None => ModelChoice::Default {
                cache: environment.cache_dir(),
                hub: environment.get("HF_ENDPOINT").unwrap_or(DEFAULT_HUB).trim().into(),
                is_offline: environment.is_on("HF_HUB_OFFLINE"),
            },
        })
    }
}
