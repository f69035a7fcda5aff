//! The top level of a `marketplace.json`.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillrack_json::{AnyCase, JsonPart};

/// A marketplace's list of plugins.
#[derive(Debug, Deserialize)]
#[serde(expecting = "an object with `plugins`")]
pub struct MarketplaceCatalog<'a> {
    #[serde(borrow)]
    plugins: Vec<JsonPart<'a>>,
    #[serde(default)]
    metadata: AnyCase<Metadata>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a marketplace's metadata")]
struct Metadata {
    plugin_root: PathBuf,
}

impl<'a> MarketplaceCatalog<'a> {
    /// Returns the entries. Each parses as an [`EntryName`], and reads as a [`MarketplaceEntry`](crate::MarketplaceEntry).
    pub fn plugins(&self) -> &[JsonPart<'a>] {
        &self.plugins
    }

    /// Returns what a source that does not start with `.` is relative to, within the marketplace.
    pub fn plugin_root(&self) -> &Path {
        &self.metadata.0.plugin_root
    }
}

/// The name of a marketplace's entry, which can be read even if the rest is faulty.
#[derive(Debug, Deserialize)]
#[serde(expecting = "a marketplace entry")]
#[non_exhaustive]
pub struct EntryName {
    /// The plugin's name.
    pub name: String,
}
