//! An index in memory, for a caller that adds and removes skills one by one and stores nothing.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::cut::best;
use crate::key::Key;
use crate::segment::Segment;
use crate::terms::{Fields, Terms};
use crate::word_index::{Segments, WordIndex, word_scores};

/// Skills by their terms and by the caller's ids. Results depend only on what it holds, not on the order of changes.
#[derive(Clone, Debug, Default)]
pub struct Index {
    keys: BTreeMap<u32, Key>,
    next_key: Key,
    stored: Segments,
    /// The skills that `stored` lacks.
    added: BTreeMap<Key, Terms>,
    /// Made by the first search after a change.
    current: OnceLock<WordIndex>,
}

impl Index {
    /// An empty index.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of skills.
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Whether it holds no skill.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Adds a skill, replacing any with the same id.
    pub fn insert(&mut self, id: u32, fields: &Fields<'_>) {
        self.insert_terms(id, Terms::of(fields));
    }

    /// Adds a skill that is already analysed, replacing any with the same id.
    pub fn insert_terms(&mut self, id: u32, terms: Terms) {
        self.remove(id);
        self.keys.insert(id, self.next_key);
        self.added.insert(self.next_key, terms);
        self.next_key += 1;
    }

    /// Removes a skill, if it is there.
    pub fn remove(&mut self, id: u32) {
        if let Some(current) = self.current.take() {
            self.stored = current.segments().clone();
            self.added.clear();
        }
        if let Some(key) = self.keys.remove(&id) {
            self.added.remove(&key);
        }
    }

    /// The best `limit` skills for `query` among those that `keep` accepts, with their [scores](word_scores).
    ///
    /// The best comes first, and of equals the lowest id. A skill that shares no term with the query is not returned.
    pub fn search(&self, query: &str, limit: usize, keep: &dyn Fn(u32) -> bool) -> Vec<(u32, f32)> {
        let current = self.current.get_or_init(|| {
            let added = Segment::of(self.added.clone().into_iter().collect());
            WordIndex::new(&Vec::from_iter(self.keys.values().copied()), &self.stored, &[added])
        });
        let scored = self.keys.keys().copied().zip(word_scores(&[current], query));
        let (ids, scores): (Vec<_>, Vec<_>) = scored.filter(|&(id, score)| score > 0.0 && keep(id)).unzip();
        best(&scores, limit).into_iter().map(|(position, score)| (ids[position], score)).collect()
    }
}
