//! A skill's files, in memory, and the digest that pins them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skillrack_files::{MAX_DEPTH, MAX_FILES};
use skillrack_git::{Blob, Mode};

use crate::error::cannot;
use crate::lock::check_path;
use crate::{ErrorKind, Result};

/// The most that a skill's files may add up to.
const MAX_BYTES: u64 = 64 << 20;

/// What running a script, or opening a folder, leaves behind. It is neither installed nor an edit.
const LITTER: [&str; 2] = ["__pycache__", ".DS_Store"];

#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub files: BTreeMap<String, Item>,
    /// The litter and the git repositories that were passed over.
    pub left_out: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Item {
    /// For a link, its target. That is also what git writes where it cannot make links.
    pub bytes: Vec<u8>,
    pub kind: Mode,
}

/// What tells one version of a skill from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub digest: String,
    /// Kept out of the digest, which must come out the same on Windows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub executables: Vec<String>,
}

impl Stamp {
    pub fn matches(&self, other: &Self) -> bool {
        self.digest == other.digest && (cfg!(windows) || self.executables == other.executables)
    }
}

impl Contents {
    /// Reads a folder, and follows no link in it.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut contents = Self::default();
        let (mut pending, mut size, mut folders) = (vec![String::new()], 0_u64, 0);
        while let Some(prefix) = pending.pop() {
            let here = folder.join(&prefix);
            for child in fs::read_dir(&here).map_err(cannot("list", &here))? {
                let child = child.map_err(cannot("list", &here))?;
                let (path, file_name) = (child.path(), child.file_name());
                let name = format!("{prefix}{}", file_name.to_string_lossy());
                if is_left_out(&file_name.to_string_lossy()) {
                    contents.left_out.push(name);
                    continue;
                }
                if file_name.to_str().is_none_or(|it| it.contains(|c: char| c == '\\' || c.is_control())) {
                    return Err(ErrorKind::UnsafePath.because(format!("{name:?} is not a plain file name")));
                }
                let metadata = child.metadata().map_err(cannot("read", &path))?;
                let depth = prefix.matches('/').count();
                size = size.saturating_add(if metadata.is_file() { metadata.len() } else { 0 });
                folders += usize::from(metadata.is_dir());
                let files = contents.files.len() + usize::from(!metadata.is_dir());
                check_size(size, files.max(folders), depth)?;
                let item = if metadata.is_dir() {
                    pending.push(format!("{name}/"));
                    continue;
                } else if metadata.is_symlink() {
                    link(&name, depth, &fs::read_link(&path).map_err(cannot("read", &path))?)?
                } else if metadata.is_file() {
                    let kind = if is_executable(&metadata) { Mode::Executable } else { Mode::File };
                    Item { bytes: fs::read(&path).map_err(cannot("read", &path))?, kind }
                } else {
                    return Err(
                        ErrorKind::UnsafePath.because(format!("{name} is not a file, folder or link"))
                    );
                };
                contents.files.insert(name, item);
            }
        }
        contents.left_out.sort_unstable();
        Ok(contents)
    }

    /// Takes the files that git handed over, under the same rules as those of a folder.
    pub fn of_blobs(mut blobs: Vec<Blob>) -> Result<Self> {
        blobs.retain(|blob| !blob.path.split('/').any(is_left_out));
        let size = blobs.iter().map(|blob| blob.bytes.len() as u64).sum();
        let (mut contents, count) = (Self::default(), blobs.len());
        for Blob { path, mode, bytes } in blobs {
            check_path(&path)?;
            let depth = path.matches('/').count();
            check_size(size, count, depth)?;
            let item = match mode {
                Mode::Link => link(&path, depth, Path::new(&*String::from_utf8_lossy(&bytes)))?,
                kind => Item { bytes, kind },
            };
            contents.files.insert(path, item);
        }
        Ok(contents)
    }

    /// A repository inside an installed skill is somebody's work.
    pub fn holds_repository(&self) -> bool {
        self.left_out.iter().any(|path| !LITTER.iter().any(|name| Path::new(path).ends_with(name)))
    }

    /// The digest is a SHA-256 over `path NUL length NUL bytes` for each file, in the order of their paths.
    pub fn stamp(&self) -> Stamp {
        let mut hasher = Sha256::new();
        for (path, item) in &self.files {
            let bytes = with_line_feeds(&item.bytes);
            hasher.update(format!("{path}\0{}\0", bytes.len()));
            hasher.update(&*bytes);
        }
        let executables = self.files.iter().filter(|(_, item)| item.kind == Mode::Executable);
        Stamp {
            digest: format!("sha256:{}", hex(&hasher.finalize())),
            executables: executables.map(|(path, _)| path.clone()).collect(),
        }
    }

    /// Writes the files into a new folder.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir(folder)?;
        // Links come last, so that nothing is written through one where letter case does not count.
        let (links, files): (Vec<_>, Vec<_>) = self.files.iter().partition(|(_, it)| it.kind == Mode::Link);
        for (parent, _) in self.files.keys().filter_map(|name| name.rsplit_once('/')) {
            fs::create_dir_all(folder.join(parent))?;
        }
        for (name, item) in files.into_iter().chain(links) {
            let path = folder.join(name);
            let mut options = File::options();
            #[cfg(unix)]
            {
                use std::os::unix::fs::{OpenOptionsExt, symlink};
                if item.kind == Mode::Link {
                    symlink(&*String::from_utf8_lossy(&item.bytes), &path)?;
                    continue;
                }
                options.mode(if item.kind == Mode::Executable { 0o777 } else { 0o666 });
            }
            options.write(true).create_new(true).open(path)?.write_all(&item.bytes)?;
        }
        Ok(())
    }
}

fn is_left_out(name: &str) -> bool {
    name.eq_ignore_ascii_case(".git") || LITTER.contains(&name)
}

fn check_size(bytes: u64, files: usize, depth: usize) -> Result<()> {
    if bytes <= MAX_BYTES && files <= MAX_FILES && depth < MAX_DEPTH {
        return Ok(());
    }
    let mebibytes = MAX_BYTES >> 20;
    let message =
        format!("it has more than {mebibytes} MiB, {MAX_FILES} files or {MAX_DEPTH} levels of folders");
    Err(ErrorKind::TooLarge.because(message))
}

/// A `..` may only lead the target. After a name it could follow another link, and go anywhere.
fn link(name: &str, depth: usize, target: &Path) -> Result<Item> {
    use std::path::Component::{CurDir, Normal, ParentDir};
    let parts: Vec<_> = target.components().filter(|part| *part != CurDir).collect();
    let ups = parts.iter().take_while(|part| **part == ParentDir).count();
    let stays_inside = ups <= depth && parts[ups..].iter().all(|part| matches!(part, Normal(_)));
    match target.to_str().filter(|_| stays_inside) {
        Some(text) => {
            let text = if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() };
            Ok(Item { bytes: text.into_bytes(), kind: Mode::Link })
        }
        None => Err(ErrorKind::UnsafePath
            .because(format!("the link {name} may lead out of the skill, to {}", target.display()))
            .with_hint("the skill's author can put a copy of the file in its place")),
    }
}

/// Undoes git's conversion of line endings, which never touches a file with a NUL byte.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\r') || bytes.contains(&0) {
        return bytes.into();
    }
    let is_kept = |index: &usize| !bytes[*index..].starts_with(b"\r\n");
    (0..bytes.len()).filter(is_kept).map(|index| bytes[index]).collect::<Vec<_>>().into()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}
