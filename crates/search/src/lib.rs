//! Ranks skills for a task: by their words, with BM25, and by their meaning, with an embedding model.
//!
//! A query may be a few words or a whole task description. Skills are known by their positions in a list.
//!
//! ```
//! use skillrack_search::{Fields, WordIndex, best, word_scores};
//!
//! let index = WordIndex::of(&[
//!     Fields { name: "pdf-forms", description: "Fill in PDF forms", ..Fields::default() },
//!     Fields { name: "deploy", description: "Deploy the service", ..Fields::default() },
//! ]);
//! let hits = best(&word_scores(&[&index], "We are deploying today"), 10);
//! assert!(matches!(hits[..], [(1, _)]));
//! ```

mod analysis;
mod cut;
mod file_kinds;
mod index;
mod key;
#[cfg(feature = "model")]
pub mod model;
mod segment;
mod stop_words;
mod terms;
mod vectors;
mod word_index;

pub use analysis::MAX_ANALYSED_BYTES;
pub use cut::{FLOOR_BY_WORDS, FLOOR_WITH_MEANING, MOST_SHOWN, best, count_worth_showing, worth_showing};
pub use index::Index;
pub use key::{Key, key_of};
pub use segment::Segment;
pub use terms::{Fields, Terms};
pub use vectors::{Vector, Vectors};
pub use word_index::{Segments, WordIndex, word_scores};

/// The version of the bytes of a [`Segment`] and of [`Vectors`]. It rises whenever their layout changes,
/// and whenever the same skill would give other terms, weights or vectors.
pub const FORMAT_VERSION: u32 = 1;
