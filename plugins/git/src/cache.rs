//! The cache of one URL and reference, which processes share.
//!
//! ```text
//! git-v1/<digest>/lock                  held during a refresh; readers never take it
//!                 state.json            the current commit, replaced by a rename
//!                 checkouts/<commit>/   published by a rename, and replaced only to repair it
//!                 scratch/              what a refresh is working on
//! ```

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::digest;
use crate::options::Options;

pub(crate) const FORMAT_VERSION: u32 = 1;

/// How long a replaced checkout stays, since a conversation may still hold paths into it.
const KEEP_RETIRED: Duration = Duration::from_secs(24 * 60 * 60);

/// An empty file whose time says when its checkout was replaced.
const RETIRED_MARK: &str = "retired";

pub(crate) struct Cache {
    folder: PathBuf,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub version: u32,
    pub commit: String,
    /// Of what the remote advertised when `commit` was fetched.
    pub fingerprint: String,
    /// When the last refresh began, in milliseconds since 1970.
    pub attempted_ms: u64,
    /// Why the last refresh failed.
    pub error: Option<String>,
    /// How many refreshes in a row began and did not end.
    pub unfinished: u32,
}

impl State {
    pub fn first_attempt() -> Self {
        Self { version: FORMAT_VERSION, attempted_ms: now_ms(), ..Self::default() }
    }

    pub fn time_until_due(&self, refresh_after: Duration) -> Duration {
        // An attempt in the future means that the clock was set back.
        let age = now_ms().checked_sub(self.attempted_ms);
        age.map_or(Duration::ZERO, |age| refresh_after.saturating_sub(Duration::from_millis(age)))
    }
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |age| age.as_millis() as u64)
}

impl Cache {
    pub fn new(cache_dir: &Path, options: &Options) -> Self {
        let name = digest([options.remote.url(), options.reference.as_str()]);
        Self { folder: cache_dir.join(format!("git-v{FORMAT_VERSION}")).join(name) }
    }

    /// A state that cannot be read counts as none, and the next fetch replaces it.
    pub fn state(&self) -> Option<State> {
        let state: State = serde_json::from_slice(&fs::read(self.folder.join("state.json")).ok()?).ok()?;
        let names_commit =
            !state.commit.is_empty() && state.commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        (state.version == FORMAT_VERSION && names_commit).then_some(state)
    }

    pub fn checkout(&self, commit: &str) -> Option<Checkout> {
        Checkout::open(&self.checkouts().join(commit))
    }

    /// Returns `None` while another process or thread refreshes.
    pub fn try_lock(&self) -> io::Result<Option<Writer<'_>>> {
        let mut builder = fs::DirBuilder::new();
        // The repository may be private.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.checkouts())?;
        let lock = File::options().create(true).truncate(false).write(true).open(self.folder.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        // The git of a killed process may still be writing to a scratch folder, so each has its own name.
        let scratch = self.folder.join("scratch").join(format!("{}-{}", std::process::id(), now_ms()));
        let writer = Writer { cache: self, lock, scratch };
        fs::create_dir_all(&writer.scratch)?;
        Ok(Some(writer))
    }

    fn checkouts(&self) -> PathBuf {
        self.folder.join("checkouts")
    }
}

/// The right to change the cache.
pub(crate) struct Writer<'a> {
    cache: &'a Cache,
    lock: File,
    pub scratch: PathBuf,
}

impl Writer<'_> {
    pub fn save(&self, state: &State) -> io::Result<()> {
        let draft = self.scratch.join("state.json");
        fs::write(&draft, serde_json::to_vec(state)?)?;
        fs::rename(draft, self.cache.folder.join("state.json"))
    }

    pub fn publish(&self, folder: &Path, commit: &str) -> io::Result<()> {
        let destination = self.cache.checkouts().join(commit);
        if destination.exists() {
            fs::rename(&destination, self.scratch.join("damaged"))?;
        }
        fs::rename(folder, destination)
    }

    /// Marks the checkouts that `current` replaced, and removes those marked long ago.
    pub fn sweep(&self, current: &str) -> io::Result<()> {
        for entry in fs::read_dir(self.cache.checkouts())? {
            let entry = entry?;
            let mark = entry.path().join(RETIRED_MARK);
            // What cannot be swept now is tried again at the next refresh.
            let _ = match fs::metadata(&mark).and_then(|mark| mark.modified()) {
                _ if entry.file_name() == current => fs::remove_file(mark),
                Err(_) => fs::write(mark, ""),
                Ok(time) if time.elapsed().is_ok_and(|age| age > KEEP_RETIRED) => {
                    fs::rename(entry.path(), self.scratch.join(entry.file_name()))
                }
                Ok(_) => Ok(()),
            };
        }
        Ok(())
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.cache.folder.join("scratch"));
        // Closing is not enough while a child that another thread is starting shares the descriptor.
        let _ = self.lock.unlock();
    }
}
