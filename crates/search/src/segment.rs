//! An inverted index that never changes, and is searched in the form in which it is stored.

use crate::key::Key;
use crate::terms::{Term, Terms};

const HEADER: usize = 8;
const KEY: usize = 16;
const TERM: usize = 12;
const POSTING: usize = 8;

/// Some skills by their terms. Each skill has a slot, which is its place among the keys.
///
/// The bytes are little-endian, in four sections:
///
/// | Section | Each item |
/// |---|---|
/// | Header | The number of keys and the number of terms, as `u32` |
/// | Keys | A [`Key`] |
/// | Terms, ascending | The term as `u64`, and where its postings end as `u32` |
/// | Postings | A slot as `u32`, and the term's weight in that skill as `f32` |
#[derive(Debug)]
pub struct Segment {
    bytes: Vec<u8>,
    terms_at: usize,
    postings_at: usize,
}

/// A term, a slot and a weight.
type Posting = (Term, u32, f32);

impl Default for Segment {
    fn default() -> Self {
        Self::of(Vec::new())
    }
}

impl Segment {
    /// Indexes analysed skills. A skill's key must change whenever its terms may.
    pub fn of(skills: Vec<(Key, Terms)>) -> Self {
        let mut postings: Vec<Posting> = Vec::new();
        for (slot, (_, terms)) in (0..).zip(&skills) {
            postings.extend(terms.0.iter().map(|&(term, weight)| (term, slot, weight)));
        }
        postings.sort_unstable_by_key(|&(term, slot, _)| (term, slot));
        Self::write(&skills.iter().map(|&(key, _)| key).collect::<Vec<_>>(), postings.into_iter())
    }

    /// Joins segments, keeping the skills whose keys pass `keep`.
    pub(crate) fn merge(segments: &[&Self], keep: impl Fn(Key) -> bool) -> Self {
        let (mut keys, mut new_slots, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for (number, segment) in segments.iter().enumerate() {
            let slots = segment.keys().map(|key| {
                keep(key).then(|| {
                    keys.push(key);
                    keys.len() as u32 - 1
                })
            });
            new_slots.push(slots.collect::<Vec<_>>());
            runs.extend(segment.terms().iter().enumerate().map(|(at, item)| (term_in(item), number, at)));
        }
        runs.sort_by_key(|&(term, ..)| term);
        let postings = runs.into_iter().flat_map(|(term, number, at)| {
            let slots = &new_slots[number];
            let moved = move |(slot, weight): (usize, f32)| Some((term, (*slots.get(slot)?)?, weight));
            segments[number].postings_of_item(at).filter_map(moved)
        });
        Self::write(&keys, postings)
    }

    /// `postings` come in the order of their terms.
    fn write(keys: &[Key], postings: impl Iterator<Item = Posting>) -> Self {
        let (mut terms, mut lists) = (Vec::<(Term, u32)>::new(), Vec::new());
        postings.for_each(|(term, slot, weight)| {
            lists.extend((u64::from(slot) | u64::from(weight.to_bits()) << 32).to_le_bytes());
            let end = (lists.len() / POSTING) as u32;
            match terms.last_mut() {
                Some(last) if last.0 == term => last.1 = end,
                _ => terms.push((term, end)),
            }
        });
        let terms_at = HEADER + keys.len() * KEY;
        let postings_at = terms_at + terms.len() * TERM;
        let mut bytes = Vec::with_capacity(postings_at + lists.len());
        bytes.extend([keys.len(), terms.len()].into_iter().flat_map(|count| (count as u32).to_le_bytes()));
        bytes.extend(keys.iter().flat_map(|key| key.to_le_bytes()));
        for (term, end) in terms {
            bytes.extend(term.to_le_bytes());
            bytes.extend(end.to_le_bytes());
        }
        bytes.append(&mut lists);
        Self { bytes, terms_at, postings_at }
    }

    /// Takes what [`as_bytes`](Self::as_bytes) gave. Other bytes are refused or give wrong scores, but
    /// never a panic, so the caller should keep a checksum.
    pub fn from_bytes(bytes: Vec<u8>) -> Option<Self> {
        let count = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let terms_at = count(0)?.checked_mul(KEY)?.checked_add(HEADER)?;
        let postings_at = count(4)?.checked_mul(TERM)?.checked_add(terms_at)?;
        (postings_at <= bytes.len()).then_some(Self { bytes, terms_at, postings_at })
    }

    /// Returns the form in which it is stored.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the key of each slot.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = Key> {
        self.bytes[HEADER..self.terms_at].as_chunks::<KEY>().0.iter().map(|key| Key::from_le_bytes(*key))
    }

    /// Returns the slot and the weight of each skill that holds `term`.
    pub(crate) fn postings(&self, term: Term) -> impl ExactSizeIterator<Item = (usize, f32)> {
        self.postings_of_item(self.terms().binary_search_by_key(&term, term_in).unwrap_or(usize::MAX))
    }

    fn terms(&self) -> &[[u8; TERM]] {
        self.bytes[self.terms_at..self.postings_at].as_chunks().0
    }

    fn postings_of_item(&self, at: usize) -> impl ExactSizeIterator<Item = (usize, f32)> {
        let end_of = |at: usize| {
            let end = self.terms().get(at).and_then(|item| item.last_chunk());
            end.map_or(0, |end| u32::from_le_bytes(*end) as usize)
        };
        let all = self.bytes[self.postings_at..].as_chunks::<POSTING>().0;
        let own = all.get(at.checked_sub(1).map_or(0, end_of)..end_of(at)).unwrap_or_default();
        own.iter().map(|posting| {
            let both = u64::from_le_bytes(*posting);
            (both as u32 as usize, f32::from_bits((both >> 32) as u32))
        })
    }
}

fn term_in(item: &[u8; TERM]) -> Term {
    item.first_chunk().map_or(0, |term| Term::from_le_bytes(*term))
}
