//! What a marketplace says of its plugins.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillrack_discovery::{EntryName, JsonFile, MarketplaceCatalog, MarketplaceEntry};
use skillrack_sdk::{Listing, Problem, Watch};

use crate::installed::recorded_path;

/// A record of `known_marketplaces.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a marketplace's record")]
pub(crate) struct Known {
    source: Source,
    install_location: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a marketplace's source")]
struct Source {
    source: String,
    path: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Marketplace {
    /// Set for a marketplace on this machine, whose plugins run from where they are written.
    pub local_root: Option<PathBuf>,
    /// What a source that does not start with `.` is relative to, within the marketplace.
    plugin_root: PathBuf,
    entries: BTreeMap<String, Result<MarketplaceEntry, Problem>>,
}

impl Marketplace {
    /// Reads the `wanted` plugins' entries in `marketplace.json`. Without a readable one, installed
    /// copies load by their own manifests.
    pub fn open(plugins_dir: &Path, known: Known, wanted: &BTreeSet<&str>, listing: &Listing<'_>) -> Self {
        let is_local = matches!(known.source.source.as_str(), "directory" | "file");
        let Some(location) = known.source.path.filter(|_| is_local).or(known.install_location) else {
            return Self::default();
        };
        let location = recorded_path(plugins_dir, &location);
        let (root, path) = if location.is_file() {
            let mut folders = location.ancestors().skip(1);
            (folders.find(|folder| !folder.ends_with(".claude-plugin")).map(Path::to_owned), location)
        } else {
            (Some(location.clone()), location.join(".claude-plugin").join("marketplace.json"))
        };
        listing.watch(vec![Watch::File(path.clone())]);
        Self::read(&path, root.filter(|_| is_local), wanted).unwrap_or_else(|problem| {
            listing.report(problem.with_hint("its plugins load from their installed copies meanwhile"));
            Self::default()
        })
    }

    fn read(path: &Path, local_root: Option<PathBuf>, wanted: &BTreeSet<&str>) -> Result<Self, Problem> {
        let Some(file) = JsonFile::read(path)? else { return Ok(Self::default()) };
        let catalog: MarketplaceCatalog<'_> = file.parse()?;
        let mut entries = BTreeMap::new();
        for &part in catalog.plugins() {
            if let Some(EntryName { name, .. }) = part.peek()
                && wanted.contains(name.as_str())
            {
                entries.entry(name).or_insert_with(|| MarketplaceEntry::read(&file, part));
            }
        }
        Ok(Self { local_root, plugin_root: catalog.plugin_root().to_owned(), entries })
    }

    pub fn entry(&self, name: &str) -> Result<Option<MarketplaceEntry>, Problem> {
        self.entries.get(name).cloned().transpose()
    }

    /// The folder that a plugin runs from in place of its installed copy, if any.
    pub fn source_folder(&self, entry: &MarketplaceEntry) -> Result<Option<PathBuf>, Problem> {
        let (Some(root), Some(source)) = (&self.local_root, entry.relative_source()) else { return Ok(None) };
        let base = if source.starts_with('.') { root.clone() } else { root.join(&self.plugin_root) };
        let folder: PathBuf = base.join(source).components().collect();
        if let (Ok(real), Ok(real_root)) = (dunce::canonicalize(&folder), dunce::canonicalize(root))
            && !real.starts_with(real_root)
        {
            let message = format!("the plugin's source {source:?} is outside its marketplace");
            return Err(Problem::error("path-escapes", message).at(root));
        }
        Ok(Some(folder))
    }
}
