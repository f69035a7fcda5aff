//! The skills of folders below the working directory, which a rack's sessions share.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use futures_util::future::join_all;
use parking_lot::RwLock;

use super::sync::same_layers;
use super::{Core, Layer};
use crate::plan::{Mounted, Plan};
use crate::settings::Settings;

/// One folder's layers. The sessions that have touched it own it, so its listings and watches end with
/// the last of them.
pub(crate) struct NestedFolder {
    path: PathBuf,
    pub(super) layers: RwLock<Vec<Arc<Layer>>>,
}

impl NestedFolder {
    pub(crate) fn layers_with_skills(&self) -> Vec<Arc<Layer>> {
        self.layers.read().iter().filter(|layer| !layer.records.is_empty()).cloned().collect()
    }
}

impl Core {
    /// Lists a folder, unless a session has it.
    pub(crate) async fn load_nested(&self, folder: PathBuf) -> Arc<NestedFolder> {
        if let Some(known) = self.nested.read().get(&folder).and_then(Weak::upgrade) {
            return known;
        }
        let snapshot = self.snapshot();
        let mounts = if self.is_closed() { Vec::new() } else { nesting(&snapshot.plan) };
        let feeds: Vec<_> =
            mounts.iter().map(|it| (it.instance.feed(Some(&folder)), it.mount.deadline)).collect();
        feeds.iter().for_each(|(feed, _)| feed.start());
        join_all(feeds.iter().map(|(feed, deadline)| feed.settled(*deadline)).collect::<Vec<_>>()).await;
        let layers = self.next_layers(&mounts, Some(&folder), &[], &snapshot.setup.settings).await;
        let mut nested = self.nested.write();
        let slot = nested.entry(folder.clone()).or_default();
        let loaded =
            slot.upgrade().unwrap_or_else(|| Arc::new(NestedFolder { path: folder, layers: layers.into() }));
        *slot = Arc::downgrade(&loaded);
        // A reload that ran meanwhile did not know of this folder.
        self.wake.notify_one();
        loaded
    }

    fn nested_folders(&self) -> Vec<Arc<NestedFolder>> {
        self.nested.read().values().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn all_layers(&self) -> Vec<Arc<Layer>> {
        let mut layers = self.snapshot().layers.clone();
        let mut nested: Vec<_> =
            self.nested_folders().iter().flat_map(|folder| folder.layers.read().clone()).collect();
        nested.sort_by(|a, b| a.nested.cmp(&b.nested));
        layers.append(&mut nested);
        layers
    }

    /// Returns the new layers of each folder that has any.
    pub(super) async fn next_nested(
        &self,
        plan: &Plan,
        settings: &Settings,
    ) -> Vec<(Arc<NestedFolder>, Vec<Arc<Layer>>)> {
        let mounts = nesting(plan);
        self.nested.write().retain(|_, folder| folder.strong_count() > 0);
        let mut changed = Vec::new();
        for folder in self.nested_folders() {
            let before = folder.layers.read().clone();
            let layers = self.next_layers(&mounts, Some(&folder.path), &before, settings).await;
            if !same_layers(&layers, &before) {
                changed.push((folder, layers));
            }
        }
        changed
    }
}

/// A shared mount has no working directory for a folder to be below.
fn nesting(plan: &Plan) -> Vec<Arc<Mounted>> {
    plan.mounted
        .iter()
        .filter(|it| it.instance.provider.description.nested && !it.mount.policy.shared)
        .cloned()
        .collect()
}
