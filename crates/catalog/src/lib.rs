//! Merges skills by priority into an immutable catalog. Pure: it reads no file.
//!
//! An internal crate: depend on `skillrack` instead.

mod catalog;
mod layer;
mod merge;
mod order;
mod paths;
mod record;
#[cfg(test)]
mod tests;

pub use catalog::{Catalog, Loss, Skill};
pub use layer::{Layer, Placement};
pub use order::Sortable;
pub use paths::{TouchedPath, TouchedText};
pub use record::Record;
