//! Gives a folder to a skill whose source only hands over bytes.

mod root;
mod tree;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use skillrack_sdk::{FileInfo, Result};

use crate::failure;
pub use root::STALE_AFTER;
use root::{Root, remove_folder};
use tree::Tree;

/// Writes skills' files into a private folder with an unguessable name, and keeps each skill's latest.
///
/// Dropping it removes the folder, unless [`keep`](Self::keep) was called.
#[derive(Debug)]
pub struct Extractor {
    base: PathBuf,
    /// A lock for each id, so that a slow fetch holds up only the callers who want that skill.
    slots: Mutex<HashMap<String, Arc<Mutex<Option<Latest>>>>>,
    root: Arc<Mutex<Option<Root>>>,
    kept: Arc<AtomicBool>,
}

#[derive(Debug)]
struct Latest {
    revision: Option<String>,
    content: [u8; 32],
    files: Vec<String>,
    folder: Arc<ExtractedFolder>,
}

/// One version of a skill's files. They are removed once it is not the latest and nobody holds it.
#[derive(Debug)]
pub struct ExtractedFolder {
    path: PathBuf,
    root: Arc<Mutex<Option<Root>>>,
    kept: Arc<AtomicBool>,
}

impl ExtractedFolder {
    /// Returns where the files are.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for ExtractedFolder {
    fn drop(&mut self) {
        if self.kept.load(Ordering::Relaxed) {
            return;
        }
        let Some(folder) = self.root.lock().as_ref().and_then(|root| root.holder_of(&self.path)) else {
            return;
        };
        // The last holder may be on an async thread. If no thread starts, the files go with the root.
        let _ =
            std::thread::Builder::new().name("skillrack-remove".into()).spawn(move || remove_folder(&folder));
    }
}

impl Extractor {
    /// Creates an extractor that works under `base`, such as the temporary folder. Touches no disk.
    pub fn new(base: PathBuf) -> Self {
        Self { base, slots: Mutex::default(), root: Arc::default(), kept: Arc::default() }
    }

    /// Returns the folder that holds the files of the skill `id`, calling `fetch` for them if need be. Blocks.
    ///
    /// `revision` must change whenever the files do. Without one they are fetched every time, and written
    /// only if they differ. `name` is only for the last part of the path. [Hidden](crate::is_hidden) files
    /// are left out, as they are from a skill's real folder; any other [`path_fault`](crate::path_fault)
    /// fails the call. A failure leaves nothing behind, and the next call tries again, as it does when a
    /// file has gone missing.
    pub fn folder(
        &self,
        id: &str,
        revision: Option<&str>,
        name: &str,
        fetch: impl FnOnce() -> Result<Vec<(FileInfo, Vec<u8>)>>,
    ) -> Result<Arc<ExtractedFolder>> {
        let slot = Arc::clone(self.slots.lock().entry(id.to_owned()).or_default());
        let mut slot = slot.lock();
        slot.take_if(|latest| !self.is_intact(latest));
        if let Some(latest) =
            slot.as_ref().filter(|it| revision.is_some() && it.revision.as_deref() == revision)
        {
            return Ok(latest.folder.clone());
        }
        let tree = Tree::new(fetch()?)?;
        let content = tree.digest();
        let folder = match slot.as_ref().filter(|latest| latest.content == content) {
            Some(same) => same.folder.clone(),
            None => Arc::new(self.write(name, &tree)?),
        };
        let revision = revision.map(Into::into);
        *slot = Some(Latest { revision, content, files: tree.into_paths(), folder: folder.clone() });
        Ok(folder)
    }

    /// Lets go of the files of each skill whose id fails `exists`.
    pub fn retain(&self, exists: impl Fn(&str) -> bool) {
        self.slots.lock().retain(|id, _| exists(id));
    }

    /// Leaves the files on disk for good, for paths that must outlive this process. Another
    /// extractor sweeps them away once they are older than [`STALE_AFTER`].
    pub fn keep(&self) {
        self.kept.store(true, Ordering::Relaxed);
    }

    /// Removes everything extracted so far, unless [`keep`](Self::keep) was called.
    pub fn remove(&self) {
        if !self.kept.load(Ordering::Relaxed)
            && let Some(root) = self.root.lock().take()
        {
            root.remove();
        }
    }

    fn write(&self, name: &str, tree: &Tree) -> Result<ExtractedFolder> {
        let mut current = self.root.lock();
        let root = match current.take().filter(Root::is_in_place) {
            Some(root) => root,
            None => {
                Root::create(&self.base).map_err(|cause| failure("make a folder in", &self.base, cause))?
            }
        };
        let path = current.insert(root).add(name, tree)?;
        Ok(ExtractedFolder { path, root: self.root.clone(), kept: self.kept.clone() })
    }

    /// Cleaners of the temporary folder remove single files as well as whole trees.
    fn is_intact(&self, latest: &Latest) -> bool {
        let folder = latest.folder.path();
        let is_file = |file| fs::symlink_metadata(folder.join(file)).is_ok_and(|it| it.is_file());
        let in_root = self.root.lock().as_ref().is_some_and(|root| root.is_in_place() && root.holds(folder));
        in_root && folder.is_dir() && latest.files.iter().all(is_file)
    }
}

impl Drop for Extractor {
    fn drop(&mut self) {
        self.remove();
    }
}
