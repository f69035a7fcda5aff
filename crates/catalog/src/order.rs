//! The order of skills inside one layer.

use std::cmp::Ordering;
use std::sync::Arc;

use skillrack_sdk::Kind;

use crate::Record;

/// A record that sorts into its place in a layer: skills before commands, then by the source's order,
/// then by name as a dictionary would, and last by key.
pub struct Sortable {
    /// The start of its [`rank`], so that nearly every comparison is one of plain bytes.
    start: [u8; 24],
    record: Arc<Record>,
}

/// Punctuation sorts before digits and letters, in this order.
const PUNCTUATION: &[u8] = b" _-,;:!?.";

impl Sortable {
    /// Works out a record's place. No two records of a source have the same one.
    pub fn new(record: Arc<Record>) -> Self {
        let mut start = [0; _];
        start.iter_mut().zip(rank(&record)).for_each(|(place, byte)| *place = byte);
        Self { start, record }
    }

    /// Returns the records in order. That is quick if they nearly are.
    pub fn sorted(mut records: Vec<Self>) -> Arc<[Arc<Record>]> {
        records.sort();
        records.into_iter().map(|it| it.record).collect()
    }
}

impl Ord for Sortable {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_rank = self.start.cmp(&other.start).then_with(|| rank(&self.record).cmp(rank(&other.record)));
        by_rank.then_with(|| self.record.entry.key.cmp(&other.record.entry.key))
    }
}

impl PartialOrd for Sortable {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Sortable {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Sortable {}

fn rank(record: &Record) -> impl Iterator<Item = u8> {
    let kind = [u8::from(record.entry.kind == Kind::Command)];
    kind.into_iter().chain(record.entry.order.to_be_bytes()).chain(record.name.bytes().map(weight))
}

fn weight(byte: u8) -> u8 {
    if byte.is_ascii_alphanumeric() {
        return byte.to_ascii_lowercase();
    }
    (1..).zip(PUNCTUATION).find(|(_, mark)| **mark == byte).map_or(byte, |(weight, _)| weight)
}
