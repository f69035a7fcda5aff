//! What was installed on this machine, and the guard that keeps two runs apart.
//!
//! The lock cannot tell an edit from a version that a teammate has since replaced. A receipt can.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillrack_discovery::{MAX_JSON_BYTES, read_text};

use crate::contents::Stamp;
use crate::error::cannot;
use crate::lock::check_name;
use crate::{Error, Folders, Result, Watcher};

pub(crate) const GUARD_FILE: &str = "guard";
pub(crate) const RECEIPTS_FILE: &str = "installed.json";
const VERSION: u32 = 1;
const RETRY: Duration = Duration::from_millis(20);

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Receipts {
    version: u32,
    /// The versions of each skill that may be replaced without loss. There are several only during a step.
    pub skills: BTreeMap<String, Vec<Stamp>>,
}

impl Receipts {
    /// Receipts that cannot be read count as none, and then nothing is replaced on their word.
    pub fn read(folders: &Folders) -> Self {
        let text = read_text(&folders.work.join(RECEIPTS_FILE), MAX_JSON_BYTES).unwrap_or_default();
        let read = serde_json::from_str::<Self>(&text).ok().filter(|it| it.version == VERSION);
        let mut skills = read.map(|it| it.skills).unwrap_or_default();
        skills.retain(|name, _| check_name(name).is_ok());
        Self { version: VERSION, skills }
    }

    pub fn of(&self, name: &str) -> &[Stamp] {
        self.skills.get(name).map_or(&[], Vec::as_slice)
    }
}

/// Keeps other runs from writing for as long as it lives.
pub(crate) struct Guard(Option<File>);

impl Guard {
    /// Writes nothing. If no run has ever written, there is none to wait for.
    pub fn for_reading(folders: &Folders, watcher: &dyn Watcher) -> Result<Self> {
        let path = folders.work.join(GUARD_FILE);
        match path.is_file().then(|| File::open(&path)) {
            Some(Ok(file)) => Self::wait(file, File::try_lock_shared, folders, watcher),
            _ => Ok(Self(None)),
        }
    }

    pub fn for_writing(folders: &Folders, watcher: &dyn Watcher) -> Result<Self> {
        let open = || -> io::Result<File> {
            fs::create_dir_all(&folders.work)?;
            let ignore = folders.work.join(".gitignore");
            if !ignore.is_symlink() && fs::metadata(&ignore).map_or(0, |it| it.len()) == 0 {
                File::create(ignore)?.write_all(b"*\n")?;
            }
            File::options().create(true).truncate(false).write(true).open(folders.work.join(GUARD_FILE))
        };
        Self::wait(open().map_err(cannot("write to", &folders.work))?, File::try_lock, folders, watcher)
    }

    fn wait(
        file: File,
        try_lock: fn(&File) -> Result<(), TryLockError>,
        folders: &Folders,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        loop {
            match try_lock(&file) {
                Ok(()) => return Ok(Self(Some(file))),
                Err(TryLockError::Error(cause)) => return Err(cannot("lock", &folders.work)(cause)),
                Err(TryLockError::WouldBlock) if watcher.must_stop() => return Err(Error::cancelled()),
                Err(TryLockError::WouldBlock) => watcher.progress("Waiting for another run of skillrack"),
            }
            std::thread::sleep(RETRY);
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = self.0.as_ref().map(File::unlock);
    }
}
