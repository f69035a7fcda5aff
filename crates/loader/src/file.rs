//! Finds library files, and checks one before any of its code runs.

use std::env::consts::DLL_EXTENSION;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::error::Cause;

/// Lists the files in `folder` that are named like this system's shared libraries, sorted.
///
/// Hidden files are left out: an installer writes to one, then renames it.
pub fn libraries_in(folder: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    let mut libraries = Vec::new();
    for item in fs::read_dir(folder)? {
        let item = item?;
        let path = item.path();
        let is_hidden = item.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden
            && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(DLL_EXTENSION))
        {
            libraries.push(path);
        }
    }
    libraries.sort();
    Ok(libraries)
}

/// A regular file that nobody else can replace.
pub(crate) struct LibraryFile {
    /// Absolute, since the system would search for a bare name.
    pub(crate) real_path: PathBuf,
    pub(crate) stamp: Stamp,
    pub(crate) file: File,
}

impl LibraryFile {
    pub(crate) fn open(path: &Path) -> Result<Self, Cause> {
        let real_path = dunce::canonicalize(path)?;
        // Opening a FIFO would wait for a writer.
        if !fs::metadata(&real_path)?.is_file() {
            return Err(Cause::NotAFile);
        }
        let file = File::open(&real_path)?;
        let metadata = file.metadata()?;
        if metadata.len() == 0 {
            return Err(Cause::Empty);
        }
        #[cfg(unix)]
        crate::ownership::check(path, &real_path, &metadata)?;
        Ok(Self { real_path, stamp: Stamp::of(&metadata), file })
    }

    pub(crate) fn check_pin(&mut self, pin: &str) -> Result<(), Cause> {
        let pinned = pin.trim().to_ascii_lowercase();
        if pinned.len() != 64 || !pinned.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Cause::BadPin(pin.to_owned()));
        }
        self.file.rewind()?;
        let mut reader = BufReader::with_capacity(64 << 10, &self.file);
        let mut hasher = Sha256::new();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        if found == pinned { Ok(()) } else { Err(Cause::PinMismatch { found, pinned }) }
    }
}

/// Tells one content of a path from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub(crate) length: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl Stamp {
    /// Looks at the file that `path` leads to now.
    pub fn of_path(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    fn of(metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
        }
    }
}
