//! A record of a checkout's files as they were written, by which damage and edits are found.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillrack_git::{Tree, is_lfs_pointer};

use crate::cache::FORMAT_VERSION;
use crate::checkout::FILES_FOLDER;
use crate::digest_bytes;

const MANIFEST_FILE: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    files: BTreeMap<String, Written>,
    pub submodules: Vec<String>,
    pub lfs_pointers: Vec<String>,
    /// When the manifest's own file last changed.
    #[serde(skip)]
    written: Duration,
}

#[derive(Serialize, Deserialize)]
struct Written {
    digest: String,
    size: u64,
    /// The kind of file, and whether its owner may execute it.
    mode: u32,
    changed: Duration,
}

impl Manifest {
    pub fn write(checkout: &Path, tree: &Tree) -> io::Result<()> {
        let (mut files, mut lfs_pointers) = (BTreeMap::new(), Vec::new());
        for name in tree.ids.keys() {
            let path = checkout.join(FILES_FOLDER).join(name);
            // A link that led outside has been removed.
            let Some(metadata) = path.symlink_metadata().ok().filter(|it| !it.is_dir()) else { continue };
            let contents = contents(&path, &metadata)?;
            if is_lfs_pointer(&contents) {
                lfs_pointers.push(name.clone());
            }
            let (mode, changed) = mode_and_change_time(&metadata);
            let written = Written { digest: digest_bytes(&contents), size: metadata.len(), mode, changed };
            files.insert(name.clone(), written);
        }
        lfs_pointers.sort_unstable();
        let submodules = tree.submodules.clone();
        let manifest =
            Self { version: FORMAT_VERSION, files, submodules, lfs_pointers, written: Duration::ZERO };
        fs::write(checkout.join(MANIFEST_FILE), serde_json::to_vec(&manifest)?)
    }

    pub fn read(checkout: &Path) -> Option<Self> {
        let path = checkout.join(MANIFEST_FILE);
        let manifest: Self = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        let (_, written) = mode_and_change_time(&path.metadata().ok()?);
        (manifest.version == FORMAT_VERSION).then_some(Self { written, ..manifest })
    }

    /// The files below `folder` that are gone or changed. Added files, such as a script's caches, do not count.
    pub fn damage(&self, files: &Path, folder: &str) -> Vec<&str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let below = self.files.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
        below.filter(|(name, it)| !self.is_intact(&files.join(name), it)).map(|(name, _)| &**name).collect()
    }

    fn is_intact(&self, path: &Path, written: &Written) -> bool {
        let Ok(metadata) = path.symlink_metadata() else { return false };
        let (mode, changed) = mode_and_change_time(&metadata);
        // The clock is coarse, so an edit in the tick in which the manifest was written may not show in it.
        let is_untouched = changed == written.changed && changed < self.written;
        (mode, metadata.len()) == (written.mode, written.size)
            && (is_untouched || contents(path, &metadata).is_ok_and(|it| digest_bytes(&it) == written.digest))
    }
}

fn contents(path: &Path, metadata: &Metadata) -> io::Result<Vec<u8>> {
    if metadata.is_symlink() {
        return Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes());
    }
    fs::read(path)
}

/// No program can set an inode's change time back.
#[cfg(unix)]
fn mode_and_change_time(metadata: &Metadata) -> (u32, Duration) {
    use std::os::unix::fs::MetadataExt;
    const KIND_AND_EXECUTE: u32 = 0o170_100;
    let time = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec().try_into().unwrap_or(0));
    (metadata.mode() & KIND_AND_EXECUTE, time)
}

#[cfg(not(unix))]
fn mode_and_change_time(metadata: &Metadata) -> (u32, Duration) {
    let time = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    (metadata.is_file().into(), time.unwrap_or_default())
}
