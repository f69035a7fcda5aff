//! The skills of one mount that are in force.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use skillrack_catalog::{Placement, Record};
use skillrack_sdk::Document;

use crate::plan::Mounted;
use crate::settings::Settings;
use crate::source::{Feed, Listed};

/// The skills of one mount, or of one nested folder in it, that are in force.
pub(crate) struct Layer {
    pub(crate) mounted: Arc<Mounted>,
    pub(crate) feed: Arc<Feed>,
    /// The feed that will replace `feed`, once it has been listed.
    pub(crate) successor: Option<Arc<Feed>>,
    pub(crate) placement: Placement,
    /// The nested folder, relative to the working directory.
    pub(crate) nested: Option<String>,
    /// The listing that this was made from.
    pub(crate) listed: Option<Arc<Listed>>,
    /// That listing, less the changes that a hook refused.
    pub(crate) records: Arc<[Arc<Record>]>,
    /// Present while a `ConfigChange` hook has a say.
    pub(crate) guard: Option<Guard>,
}

/// What keeps an old version in force.
#[derive(Default)]
pub(crate) struct Guard {
    /// By key, the revision that a hook refused; `None` is a refused removal.
    pub(crate) refused: HashMap<String, Option<String>>,
    /// By key, the whole file in force.
    pub(crate) held: HashMap<String, Arc<Document>>,
}

impl skillrack_catalog::Layer for Layer {
    fn placement(&self) -> &Placement {
        &self.placement
    }

    fn records(&self) -> &[Arc<Record>] {
        &self.records
    }
}

impl Layer {
    /// Takes a feed's latest listing as it is.
    pub(super) fn new(
        mounted: &Arc<Mounted>,
        feed: Arc<Feed>,
        nested: Option<&Path>,
        settings: &Settings,
    ) -> Self {
        let mount = &mounted.mount;
        let nested =
            nested.map(|path| path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        let plugins_only =
            settings.plugins_only.as_ref().filter(|_| !mount.policy.exempt && !mount.policy.packaged);
        let no_bundled = settings.no_bundled.as_ref().filter(|_| mount.policy.built_in);
        let lock = plugins_only
            .zip(Some("strictPluginOnlyCustomization"))
            .or(no_bundled.zip(Some("disableBundledSkills")));
        let listed = feed.state().listed;
        Self {
            placement: Placement {
                priority: mount.priority,
                command_priority: mount.priority.saturating_sub(mount.command_drop),
                qualifier: nested.clone().or_else(|| mount.qualifier.clone()),
                yields: mount.policy.yields,
                disabled: lock
                    .map(|(file, key)| format!("`{key}` in {} turns its source off", file.display()).into()),
            },
            records: listed.as_ref().map(|listed| listed.records.clone()).unwrap_or_default(),
            mounted: mounted.clone(),
            feed,
            successor: None,
            nested,
            listed,
            guard: None,
        }
    }

    /// Whether `next` would bring nothing new.
    pub(super) fn is_as_fresh_as(&self, next: &Self) -> bool {
        Arc::ptr_eq(&self.mounted, &next.mounted)
            && self.listed.as_ref().map(Arc::as_ptr) == next.listed.as_ref().map(Arc::as_ptr)
    }

    pub(super) fn newest_feed(&self) -> &Arc<Feed> {
        self.successor.as_ref().unwrap_or(&self.feed)
    }

    pub(crate) fn held(&self, key: &str) -> Option<&Arc<Document>> {
        self.guard.as_ref()?.held.get(key)
    }

    pub(crate) fn has_refused(&self, key: &str) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.refused.contains_key(key))
    }

    /// Whether what the source gave for a record may be used. Under a guard, only the version in force may.
    pub(crate) fn accepts(&self, record: &Record, document: &Document) -> bool {
        self.guard.is_none() || record.entry.volatile || document.revision == record.entry.revision
    }
}
