//! The words of one list of skills, and the scores of several such lists for a query.
//!
//! The `bm25` crate weighs terms, but its scorer looks up every query term in every matching document,
//! which is far too slow for a long query on a large catalog. Here each term's postings are read once.
//!
//! `tantivy` does not fit either. Its BM25 has fixed parameters and judges a field by the catalog's mean
//! length, which would change the ranking and its floor. It also admits one writer, and here any process writes.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::file_kinds;
use crate::key::Key;
use crate::segment::Segment;
use crate::terms::{self, Fields, Term, Terms};

/// Added to a query's length in terms, so that one chance word does not make small talk score like a task.
const QUERY_PADDING: f32 = 8.0;
/// The main segment is written anew once the skills that it lacks or holds in vain pass one in this many.
const MERGE_RATIO: usize = 8;

/// Where analysed skills are kept. Skills are found by key, so any two segments make a valid pair.
#[derive(Clone, Debug, Default)]
pub struct Segments {
    /// Most of the skills. It seldom changes.
    pub main: Arc<Segment>,
    /// The skills that came since, so that an edit costs little to merge and to store.
    pub recent: Arc<Segment>,
}

impl Segments {
    /// Returns the key of every skill that needs no analysis.
    pub fn keys(&self) -> HashSet<Key> {
        self.main.keys().chain(self.recent.keys()).collect()
    }

    /// Takes in `added`, and may drop the skills that are not `wanted`.
    fn with(&self, added: &[Segment], wanted: &[Key]) -> Self {
        if added.is_empty() {
            return self.clone();
        }
        let wanted: HashSet<_> = wanted.iter().copied().collect();
        let in_use = self.main.keys().filter(|key| wanted.contains(key)).count();
        let changed = wanted.len().saturating_sub(in_use) + (self.main.keys().len() - in_use);
        let merged = |stored: &[&Segment]| {
            let all: Vec<_> = stored.iter().copied().chain(added).collect();
            Arc::new(Segment::merge(&all, |key| wanted.contains(&key)))
        };
        if changed * MERGE_RATIO > wanted.len() {
            Self { main: merged(&[&self.main, &self.recent]), recent: Arc::default() }
        } else {
            Self { main: self.main.clone(), recent: merged(&[&self.recent]) }
        }
    }
}

/// A list of skills by their terms. Scores depend only on the list, not on how it came about.
#[derive(Clone, Debug)]
pub struct WordIndex {
    segments: Segments,
    /// The slot of each skill of the list. The slots of `recent` follow those of `main`.
    slots: Vec<Option<u32>>,
    /// How many skills of the list have each slot.
    uses: Vec<u32>,
}

impl WordIndex {
    /// Analyses and indexes a list of skills.
    pub fn of(skills: &[Fields<'_>]) -> Self {
        let keys: Vec<Key> = (0..).take(skills.len()).collect();
        let analysed = keys.iter().copied().zip(skills.iter().map(Terms::of)).collect();
        Self::new(&keys, &Segments::default(), &[Segment::of(analysed)])
    }

    /// Indexes the skills with these keys, each of which should be in `stored` or in `added`.
    pub fn new(keys: &[Key], stored: &Segments, added: &[Segment]) -> Self {
        let segments = stored.with(added, keys);
        let by_key: HashMap<_, _> = segments.main.keys().chain(segments.recent.keys()).zip(0..).collect();
        let slots: Vec<Option<u32>> = keys.iter().map(|key| by_key.get(key).copied()).collect();
        let mut uses = vec![0; segments.main.keys().len() + segments.recent.keys().len()];
        slots.iter().flatten().for_each(|&slot| uses[slot as usize] += 1);
        Self { segments, slots, uses }
    }

    /// Returns what to store, and to start the next version of the list from.
    pub fn segments(&self) -> &Segments {
        &self.segments
    }

    /// Calls `visit` with the slot and the weight of each posting of `term`.
    fn visit(&self, term: Term, mut visit: impl FnMut(usize, f32)) {
        let Segments { main, recent } = &self.segments;
        for (segment, first) in [(main, 0), (recent, main.keys().len())] {
            let slots = segment.keys().len();
            let postings = segment.postings(term).filter(|&(slot, _)| slot < slots);
            postings.for_each(|(slot, weight)| visit(first + slot, weight));
        }
    }

    fn count_holders(&self, term: Term) -> usize {
        let mut holders = 0;
        self.visit(term, |slot, _| holders += self.uses[slot] as usize);
        holders
    }
}

/// Scores every skill of `indexes`, in their order, as one catalog. One that shares no term with the query gets 0.
///
/// Scores are scaled for the catalog's size and the query's length, which lets one floor judge them all.
pub fn word_scores(indexes: &[&WordIndex], query: &str) -> Vec<f32> {
    let skills: usize = indexes.iter().map(|index| index.slots.len()).sum();
    // BM25's inverse document frequency, in the form that is never negative.
    let rarity = |holders: usize| ((skills as f32 + 1.0) / (holders as f32 + 0.5)).ln();
    let mut factors = terms::of_query(query);
    let length = (QUERY_PADDING + factors.iter().map(|(_, weight)| weight * weight).sum::<f32>()).sqrt();
    let scale = 1.0 / (length * rarity(1));
    for (term, weight) in &mut factors {
        *weight *= scale * rarity(indexes.iter().map(|index| index.count_holders(*term)).sum());
    }
    factors.extend(file_kinds::of_query(query).into_iter().map(|kind| (kind, 1.0)));

    let mut scores = Vec::with_capacity(skills);
    for index in indexes {
        let mut by_slot = vec![0.0; index.uses.len()];
        for &(term, factor) in &factors {
            index.visit(term, |slot, weight| by_slot[slot] += factor * weight);
        }
        scores.extend(index.slots.iter().map(|slot| slot.map_or(0.0, |slot| by_slot[slot as usize])));
    }
    scores
}
