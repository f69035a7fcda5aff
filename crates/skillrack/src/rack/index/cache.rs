//! The files in which indexes and vectors outlast a process.
//!
//! A file is its contents and then a trailer: the format version as `u32`, and the contents' key as a
//! checksum, both little-endian. One that does not match is as good as absent.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use skillrack_search::{FORMAT_VERSION, Key, key_of};

/// The most that the files may hold together.
const MAX_BYTES: u64 = 256 << 20;
/// What even the smallest file is counted as, so that their number is bounded too.
const LEAST_FILE_BYTES: u64 = 64 << 10;
const TRAILER_BYTES: usize = 20;
/// A file's time tells when it was last used, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);
/// It marks the files that may be removed, those left half written among them.
const SUFFIX: &str = ".index";

#[derive(Clone)]
pub(super) struct Cache {
    pub(super) folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, max_bytes: MAX_BYTES }
    }

    pub(super) fn read(&self, key: Key, kind: &str) -> Option<Vec<u8>> {
        let path = self.path(key, kind);
        let metadata = path.metadata().ok().filter(|it| it.is_file() && it.len() <= self.max_bytes)?;
        let (mut file, mut bytes) = (File::open(&path).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let stored_trailer = bytes.split_off(bytes.len().checked_sub(TRAILER_BYTES)?);
        if metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > USE_PRECISION)) {
            let _only_evicted_sooner = file.set_modified(SystemTime::now());
        }
        (stored_trailer == trailer(&bytes)).then_some(bytes)
    }

    /// Replaces a file in one step, and then removes the least recently used until all fit.
    pub(super) fn write(&self, key: Key, kind: &str, contents: &[u8]) -> io::Result<()> {
        if (contents.len() + TRAILER_BYTES) as u64 > self.max_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        fs::create_dir_all(&self.folder)?;
        // Only its owner can read a temporary file, and it stays so.
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(contents)?;
        file.write_all(&trailer(contents))?;
        file.persist(self.path(key, kind))?;
        self.evict()
    }

    fn evict(&self) -> io::Result<()> {
        let ours = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            let file = (metadata.modified().ok()?, metadata.len().max(LEAST_FILE_BYTES), entry.path());
            entry.file_name().to_str()?.ends_with(SUFFIX).then_some(file)
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(ours).collect();
        files.sort_unstable();
        let mut total = 0;
        for (_, bytes, path) in files.into_iter().rev() {
            total += bytes;
            if total > self.max_bytes {
                let _another_process_was_first = fs::remove_file(path);
            }
        }
        Ok(())
    }

    /// The version is in the name too, so that two releases on one machine do not undo each other's work.
    fn path(&self, key: Key, kind: &str) -> PathBuf {
        self.folder.join(format!("{key:032x}.{kind}.v{FORMAT_VERSION}{SUFFIX}"))
    }
}

fn trailer(contents: &[u8]) -> Vec<u8> {
    [&FORMAT_VERSION.to_le_bytes()[..], &key_of(&[contents]).to_le_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_files_go_first_and_strangers_stay() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), max_bytes: 3 * LEAST_FILE_BYTES };
        fs::write(folder.path().join("notes.txt"), "mine").unwrap();
        for key in 0..3 {
            cache.write(key, "main", b"terms").unwrap();
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64);
            File::options()
                .write(true)
                .open(cache.path(key, "main"))
                .unwrap()
                .set_modified(long_ago)
                .unwrap();
        }
        assert_eq!(cache.read(0, "main").unwrap(), b"terms");
        cache.write(3, "main", b"terms").unwrap();
        assert_eq!([0, 1, 2, 3].map(|key| cache.read(key, "main").is_some()), [true, false, true, true]);
        assert!(cache.write(4, "main", &vec![0; cache.max_bytes as usize]).is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
    }
}
