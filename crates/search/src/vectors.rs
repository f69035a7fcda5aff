//! What texts mean, as the vectors of an embedding model.

use foldhash::{HashMap, HashSet};

use crate::key::Key;

/// What a perfect match in meaning adds to a score. Weights from 2 to 4 rank about equally well.
const MEANING_WEIGHT: f32 = 3.0;
/// So many vectors that no skill uses are kept, for when a branch or a folder comes back.
const SPARE_ROWS: usize = 1024;
const HEADER: usize = 4;
const KEY: usize = 16;
const SCALE: usize = 4;

/// The direction of a text's embedding, in a byte for each dimension.
#[derive(Clone, Debug)]
pub struct Vector {
    /// What the values are multiplied by to give a length of 1.
    scale: f32,
    /// Signed.
    values: Vec<u8>,
}

impl Vector {
    /// Rounds an embedding.
    pub fn of(embedding: &[f32]) -> Self {
        let largest = embedding.iter().map(|value| value.abs()).fold(f32::MIN_POSITIVE, f32::max);
        let rounded = |value: &f32| ((value / largest * 127.0).round() as i8).cast_unsigned();
        let values: Vec<_> = embedding.iter().map(rounded).collect();
        Self { scale: 1.0 / (dot(&values, &values).max(1) as f32).sqrt(), values }
    }
}

/// Vectors by the keys of their texts, kept in the form in which they are stored.
///
/// The bytes are little-endian: the number of dimensions as `u32`, and then a row for each text. A row
/// is a [`Key`], a scale as `f32`, and an `i8` for each dimension.
#[derive(Clone, Debug)]
pub struct Vectors {
    bytes: Vec<u8>,
    row_length: usize,
}

impl Vectors {
    /// Makes an empty table for a model with so many dimensions.
    pub fn new(dimensions: usize) -> Self {
        Self { bytes: (dimensions as u32).to_le_bytes().into(), row_length: KEY + SCALE + dimensions }
    }

    /// Takes what [`as_bytes`](Self::as_bytes) gave, if it is for so many dimensions.
    pub fn from_bytes(bytes: Vec<u8>, dimensions: usize) -> Option<Self> {
        let Self { bytes: header, row_length } = Self::new(dimensions);
        let is_whole = bytes.strip_prefix(&header[..])?.len().is_multiple_of(row_length);
        is_whole.then_some(Self { bytes, row_length })
    }

    /// Returns the form in which it is stored.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the key of every text that needs no embedding.
    pub fn keys(&self) -> HashSet<Key> {
        self.rows().map(key_in).collect()
    }

    /// Adds a row, unless the vector has another number of dimensions.
    pub fn push(&mut self, key: Key, vector: &Vector) {
        if KEY + SCALE + vector.values.len() == self.row_length {
            self.bytes.extend([&key.to_le_bytes()[..], &vector.scale.to_le_bytes(), &vector.values].concat());
        }
    }

    /// Puts a row for each of `keys` first, in their order, and keeps some spare rows after them.
    /// Returns nothing if a key has no row.
    pub fn arranged(self, keys: &[Key]) -> Option<Self> {
        if self.rows().map(key_in).take(keys.len()).eq(keys.iter().copied()) {
            return Some(self);
        }
        let mut unused: HashMap<_, _> = self.rows().map(|row| (key_in(row), row)).collect();
        let mut rows: Vec<&[u8]> = keys.iter().map(|key| unused.get(key).copied()).collect::<Option<_>>()?;
        keys.iter().for_each(|key| _ = unused.remove(key));
        rows.extend(self.rows().filter_map(|row| unused.remove(&key_in(row))).take(SPARE_ROWS));
        rows.insert(0, &self.bytes[..HEADER]);
        Some(Self { bytes: rows.concat(), row_length: self.row_length })
    }

    /// Adds to each score how close in meaning its row is to `query`.
    pub fn add_scores(&self, query: &Vector, scores: &mut [f32]) {
        for (row, score) in self.rows().zip(scores) {
            let Some((scale, values)) = row[KEY..].split_first_chunk::<SCALE>() else { continue };
            let cosine = dot(values, &query.values) as f32 * f32::from_le_bytes(*scale) * query.scale;
            *score += MEANING_WEIGHT * cosine;
        }
    }

    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes[HEADER..].chunks_exact(self.row_length)
    }
}

fn key_in(row: &[u8]) -> Key {
    row.first_chunk().map_or(0, |key| Key::from_le_bytes(*key))
}

fn dot(left: &[u8], right: &[u8]) -> i32 {
    let products =
        left.iter().zip(right).map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed()));
    products.fold(0, i32::wrapping_add)
}
