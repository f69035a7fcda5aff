//! The skills of folders below the working directory, which a rack's sessions share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::RwLock;

use super::Layer;
use crate::types::Diagnostic;

/// Nested skills are looked for this many folders below the working directory. A deeper folder is not
/// listed, and gets a diagnostic.
pub(crate) const MAX_NESTED_DEPTH: usize = 64;

/// One folder's layers. The sessions that have touched it own it, so its listings and watches end with
/// the last of them.
pub(crate) struct NestedFolder {
    pub(super) path: PathBuf,
    pub(super) is_too_deep: bool,
    pub(super) layers: RwLock<Vec<Arc<Layer>>>,
}

impl NestedFolder {
    pub(crate) fn layers_with_skills(&self) -> Vec<Arc<Layer>> {
        self.layers.read().iter().filter(|layer| !layer.records.is_empty()).cloned().collect()
    }
}

/// The folders that any session has, by absolute path.
#[derive(Default)]
pub(super) struct NestedFolders(RwLock<HashMap<PathBuf, Weak<NestedFolder>>>);

impl NestedFolders {
    pub(super) fn get(&self, path: &Path) -> Option<Arc<NestedFolder>> {
        self.0.read().get(path).and_then(Weak::upgrade)
    }

    /// Returns the folder that another session has put there meanwhile, or else this one.
    pub(super) fn insert(&self, folder: NestedFolder) -> Arc<NestedFolder> {
        let mut folders = self.0.write();
        let slot = folders.entry(folder.path.clone()).or_default();
        let folder = slot.upgrade().unwrap_or_else(|| Arc::new(folder));
        *slot = Arc::downgrade(&folder);
        folder
    }

    /// Returns them sorted by path, and forgets those that no session has any more.
    pub(super) fn all(&self) -> Vec<Arc<NestedFolder>> {
        let mut live = Vec::new();
        self.0.write().retain(|_, folder| folder.upgrade().map(|folder| live.push(folder)).is_some());
        live.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        live
    }

    pub(super) fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.all().into_iter().filter(|folder| folder.is_too_deep).map(|folder| {
            let message = format!(
                "no skills are looked for in this folder or below it: the limit is {MAX_NESTED_DEPTH} folders \
                 below the working directory"
            );
            Diagnostic::warning("too-deep", message).at(&folder.path)
        })
    }
}
