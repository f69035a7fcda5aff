//! The skills of one mount that are in force.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use skillrack_catalog::{Placement, Record};
use skillrack_sdk::Document;

use super::review::Question;
use crate::settings::Settings;
use crate::source::{Feed, Mount, Mounted, SourceListing};

/// The skills of one mount, or of one nested folder in it, that are in force.
#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) mounted: Arc<Mounted>,
    pub(crate) feed: Arc<Feed>,
    /// The mount and the feed that will replace these, once that feed has been listed.
    pub(super) successor: Option<(Arc<Mounted>, Arc<Feed>)>,
    pub(crate) placement: Placement,
    /// The nested folder, relative to the working directory.
    pub(crate) nested: Option<String>,
    /// The listing that this was made from.
    pub(crate) listed: Option<Arc<SourceListing>>,
    /// That listing, less the changes that a hook has not accepted.
    pub(crate) records: Arc<[Arc<Record>]>,
    /// Present while a `ConfigChange` hook has a say.
    pub(crate) guard: Option<Arc<Guard>>,
}

/// What keeps an old version in force.
#[derive(Default)]
pub(crate) struct Guard {
    /// By key, the change that a hook has refused or is still judging: the new revision, or `None` for a removal.
    pub(super) withheld: HashMap<String, (Option<String>, Arc<Question>)>,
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
        let listed = feed.state().listed;
        Self {
            placement: Placement {
                priority: mount.priority,
                command_priority: mount.priority.saturating_sub(mount.command_drop),
                qualifier: nested.clone().or_else(|| mount.qualifier.clone()),
                yields: mount.policy.yields,
                disabled: reason_to_disable(mount, settings),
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

    /// Returns this layer, turned on or off as `settings` say.
    pub(super) fn under(self: &Arc<Self>, settings: &Settings) -> Arc<Self> {
        let disabled = reason_to_disable(&self.mounted.mount, settings);
        if disabled == self.placement.disabled {
            return self.clone();
        }
        let mut layer = Self::clone(self);
        layer.placement.disabled = disabled;
        Arc::new(layer)
    }

    /// Whether `next` would bring nothing new.
    pub(super) fn is_as_fresh_as(&self, next: &Self) -> bool {
        let mut withheld = self.guard.iter().flat_map(|guard| guard.withheld.values());
        Arc::ptr_eq(self.newest_mount(), next.newest_mount())
            && self.listed.as_ref().map(Arc::as_ptr) == next.listed.as_ref().map(Arc::as_ptr)
            && !withheld.any(|(_, question)| question.is_accepted())
    }

    pub(super) fn newest_mount(&self) -> &Arc<Mounted> {
        self.successor.as_ref().map_or(&self.mounted, |(mounted, _)| mounted)
    }

    /// Returns its feed, and then its successor's.
    pub(super) fn feeds(&self) -> impl Iterator<Item = &Arc<Feed>> {
        [&self.feed].into_iter().chain(self.successor.as_ref().map(|(_, feed)| feed))
    }

    pub(super) fn newest_feed(&self) -> &Arc<Feed> {
        self.successor.as_ref().map_or(&self.feed, |(_, feed)| feed)
    }

    pub(crate) fn held(&self, key: &str) -> Option<&Arc<Document>> {
        self.guard.as_ref()?.held.get(key)
    }

    /// Whether this skill has a change that no hook has accepted.
    pub(crate) fn has_refused(&self, key: &str) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.withheld.contains_key(key))
    }

    /// Whether what the source gave for a record may be used. Under a guard, only the version in force may.
    pub(crate) fn accepts(&self, record: &Record, document: &Document) -> bool {
        self.guard.is_none() || record.entry.volatile || document.revision == record.entry.revision
    }
}

fn reason_to_disable(mount: &Mount, settings: &Settings) -> Option<Arc<str>> {
    let plugins_only =
        settings.plugins_only.as_ref().filter(|_| !mount.policy.exempt && !mount.policy.packaged);
    let no_bundled = settings.no_bundled.as_ref().filter(|_| mount.policy.built_in);
    let (file, key) = plugins_only
        .zip(Some("strictPluginOnlyCustomization"))
        .or(no_bundled.zip(Some("disableBundledSkills")))?;
    Some(format!("`{key}` in {} turns its source off", file.display()).into())
}
