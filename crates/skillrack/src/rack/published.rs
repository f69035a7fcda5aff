//! What a rack's readers see, and the one place where that changes.

use std::cell::LazyCell;
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashSet;
use parking_lot::{Mutex, RwLock};
use skillrack_files::Extractor;

use super::events::Announcer;
use super::mount_table::MountTable;
use super::nested::NestedFolders;
use super::{Catalog, Changes, Event, Layer, NestedFolder, Snapshot};
use crate::settings::Setup;

pub(super) type NestedLayers = Vec<(Arc<NestedFolder>, Vec<Arc<Layer>>)>;

pub(super) struct Published {
    pub(super) nested: NestedFolders,
    pub(super) announcer: Announcer,
    /// Why the rack no longer follows changes, if it does not.
    pub(super) stop_reason: OnceLock<String>,
    extractor: Weak<Extractor>,
    snapshot: RwLock<Arc<Snapshot>>,
    /// Held while the next snapshot is made from the present one, which readers can still take.
    publishing: Mutex<()>,
}

impl Published {
    pub(super) fn new(announcer: Announcer, extractor: &Arc<Extractor>) -> Self {
        Self {
            announcer,
            extractor: Arc::downgrade(extractor),
            nested: NestedFolders::default(),
            stop_reason: OnceLock::new(),
            snapshot: RwLock::default(),
            publishing: Mutex::new(()),
        }
    }

    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.read().clone()
    }

    pub(super) fn all_layers(&self) -> Vec<Arc<Layer>> {
        let mut layers = self.snapshot().layers.clone();
        layers.extend(self.nested.all().iter().flat_map(|folder| folder.layers.read().clone()));
        layers
    }

    /// Puts settings and trust in force, over the skills that are there.
    pub(super) fn publish_setup(&self, setup: Arc<Setup>) {
        let _publishing = self.publishing.lock();
        let old = self.snapshot();
        let nested = self.nested.all().into_iter().map(|folder| {
            let layers = folder.layers.read().clone();
            (folder, layers)
        });
        self.swap(&old, setup, old.plan.clone(), &old.layers, nested.collect());
    }

    /// Puts skills in force, under the settings that are there.
    pub(super) fn publish_layers(&self, plan: Arc<MountTable>, layers: &[Arc<Layer>], nested: NestedLayers) {
        let _publishing = self.publishing.lock();
        let old = self.snapshot();
        self.swap(&old, old.setup.clone(), plan, layers, nested);
        self.release_extracted_files();
    }

    /// Lets go of the files of skills that are gone. A session that still uses them keeps them on disk.
    fn release_extracted_files(&self) {
        let Some(extractor) = self.extractor.upgrade() else { return };
        let layers = self.all_layers();
        let skills = LazyCell::new(|| {
            let each = layers
                .iter()
                .flat_map(|it| it.records.iter().map(|record| (&*it.mounted.name, &*record.entry.key)));
            each.collect::<HashSet<_>>()
        });
        // A key holds no NUL.
        extractor.retain(|id| id.rsplit_once('\0').is_some_and(|skill| skills.contains(&skill)));
    }

    fn swap(
        &self,
        old: &Snapshot,
        setup: Arc<Setup>,
        plan: Arc<MountTable>,
        layers: &[Arc<Layer>],
        mut nested: NestedLayers,
    ) {
        let under_settings = |layers: &[Arc<Layer>]| {
            layers.iter().map(|layer| layer.under(&setup.settings)).collect::<Vec<_>>()
        };
        let layers = under_settings(layers);
        nested.retain_mut(|(folder, layers)| {
            *layers = under_settings(layers);
            !same_layers(layers, &folder.layers.read())
        });
        let is_same = Arc::ptr_eq(&setup, &old.setup) && Arc::ptr_eq(&plan, &old.plan);
        if is_same && nested.is_empty() && same_layers(&layers, &old.layers) {
            return;
        }
        // A source with no skills, as MCP mostly is, must not cost a merge of all the others.
        let catalog = if with_skills(&layers).eq(with_skills(&old.layers)) {
            old.catalog.clone()
        } else {
            Arc::new(Catalog::merge(&layers))
        };
        let new = Arc::new(Snapshot { generation: old.generation + 1, setup, plan, layers, catalog });
        let mut changes = Changes::default();
        for (folder, layers) in nested {
            let before = std::mem::replace(&mut *folder.layers.write(), layers.clone());
            changes.note(&old.catalog.overlay(&before), &new.catalog.overlay(&layers));
        }
        *self.snapshot.write() = new.clone();
        if self.announcer.has_subscribers() {
            differences(old, &new, changes).for_each(|event| self.announcer.announce(event));
        }
    }
}

fn differences(old: &Snapshot, new: &Snapshot, mut changes: Changes) -> impl Iterator<Item = Event> {
    if !Arc::ptr_eq(&old.catalog, &new.catalog) {
        changes.note(&old.catalog, &new.catalog);
    }
    let (before, after) = (&old.setup, &new.setup);
    let events = [
        (!before.has_same_policy(after)).then_some(Event::Settings),
        (before.config.flags != after.config.flags).then_some(Event::Flags),
        changes.into_event(),
    ];
    events.into_iter().flatten()
}

fn same_layers(new: &[Arc<Layer>], old: &[Arc<Layer>]) -> bool {
    new.iter().map(Arc::as_ptr).eq(old.iter().map(Arc::as_ptr))
}

fn with_skills(layers: &[Arc<Layer>]) -> impl Iterator<Item = *const Layer> {
    layers.iter().filter(|layer| !layer.records.is_empty()).map(Arc::as_ptr)
}
