//! The folder that holds all of one extractor's skills, and the sweeping of abandoned ones.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use skillrack_sdk::Result;

use super::tree::Tree;
use crate::failure;
use crate::platform::Folder;

/// How long the files of a process that has ended stay on disk, from its last extraction.
pub const STALE_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// Holds the version of the layout, which is `PREFIX<random>/<number>/<name>/`.
const PREFIX: &str = "skillrack-files-v1-";
const RANDOM_DIGITS: usize = 32;
const MAX_NAME_CHARS: usize = 64;

#[derive(Debug)]
pub(super) struct Root {
    folder: Folder,
    /// Released when the process ends. Unlike a process id, a lock is never reused, and it means
    /// the same in every container that shares the base folder.
    in_use: File,
    extractions: u64,
}

impl Root {
    pub(super) fn create(base: &Path) -> io::Result<Self> {
        fs::create_dir_all(base)?;
        let base = Folder::open_base(base)?;
        sweep(&base);

        let mut random = [0; RANDOM_DIGITS / 2];
        getrandom::fill(&mut random).map_err(|cause| io::Error::other(cause.to_string()))?;
        let folder = base.create_folder(&format!("{PREFIX}{:032x}", u128::from_ne_bytes(random)))?;
        let in_use = folder.lock_file()?;
        // Where locks do not work, a sweep cannot take one either, and so leaves the folder alone.
        if let Err(cause) = in_use.try_lock_shared() {
            tracing::debug!(path = %folder.path().display(), %cause, "cannot lock");
        }
        Ok(Self { folder, in_use, extractions: 0 })
    }

    pub(super) fn is_in_place(&self) -> bool {
        self.folder.is_in_place()
    }

    pub(super) fn holds(&self, path: &Path) -> bool {
        path.starts_with(self.folder.path())
    }

    /// Opens the numbered folder that [`add`](Self::add) made for `path`.
    pub(super) fn holder_of(&self, path: &Path) -> Option<Folder> {
        let number = path.strip_prefix(self.folder.path()).ok()?.iter().next()?;
        self.folder.open_folder(number.to_str()?).ok()
    }

    /// Writes `tree` into a new folder, whole or not at all.
    pub(super) fn add(&mut self, name: &str, tree: &Tree) -> Result<PathBuf> {
        self.extractions += 1;
        let unwritable = |cause| failure("make a folder in", self.folder.path(), cause);
        let numbered = self.folder.create_folder(&self.extractions.to_string()).map_err(unwritable)?;
        numbered
            .create_folder(&folder_name(name))
            .map_err(unwritable)
            .and_then(|folder| tree.write(&folder).map(|()| folder.path().to_owned()))
            .inspect_err(|_| remove_folder(&numbered))
    }

    pub(super) fn remove(self) {
        drop(self.in_use);
        remove_folder(&self.folder);
    }
}

/// Makes a skill's name, which a remote source chose, safe as one part of a path.
fn folder_name(name: &str) -> String {
    let tame = |letter: char| if letter.is_ascii_alphanumeric() || letter == '_' { letter } else { '-' };
    let name: String = name.chars().take(MAX_NAME_CHARS).map(tame).collect();
    match name.trim_matches('-') {
        "" => "skill".to_owned(),
        name => name.to_owned(),
    }
}

/// Removes this user's old roots that no process holds.
fn sweep(base: &Folder) {
    let entries = fs::read_dir(base.path()).into_iter().flatten().flatten();
    for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
        if is_root_name(&name)
            && let Ok(folder) = base.open_folder(&name)
            && is_old(folder.path())
            && folder.lock_file().is_ok_and(|file| file.try_lock().is_ok())
        {
            remove_folder(&folder);
        }
    }
}

fn is_root_name(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .is_some_and(|rest| rest.len() == RANDOM_DIGITS && rest.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

fn is_old(path: &Path) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE_AFTER))
}

/// `remove_dir_all` removes links without following them.
pub(super) fn remove_folder(folder: &Folder) {
    if folder.is_in_place()
        && let Err(cause) = fs::remove_dir_all(folder.path())
    {
        tracing::warn!(path = %folder.path().display(), %cause, "cannot remove extracted files");
    }
}
