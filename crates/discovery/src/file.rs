//! Reads a file's head or all of it, with a revision that belongs to those bytes.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use skillrack_sdk::{Document, Error, MAX_SKILL_BYTES};

use crate::plugin::{INLINE_KEY, read_inline};
use crate::sys::{self, OpenFolder, Stamp};

pub(crate) const SKILL_FILE: &str = "SKILL.md";

/// Enough for nearly every header. The host asks for the rest of a longer one.
const HEAD_BYTES: usize = 2048;

/// Enough for the title that stands in for a missing description.
const BYTES_PAST_HEADER: usize = 256;

/// How often a file that is written to during the read is read again.
const READ_ATTEMPTS: usize = 16;

/// Returns the whole file of an entry that a [`Scanner`](crate::Scanner) listed.
pub fn read_document(key: &str) -> skillrack_sdk::Result<Document> {
    if let Some(place) = key.strip_prefix(INLINE_KEY) {
        return read_inline(place);
    }
    let path = Path::new(key);
    if !path.is_absolute() || !is_markdown(path.as_os_str()) || key.contains('\0') {
        return Err(Error::not_found(format!("no skill has the key {key:?}")));
    }
    match open_regular(path, MAX_SKILL_BYTES).and_then(|file| read_whole(&file, MAX_SKILL_BYTES)) {
        Ok((bytes, stamp)) => Ok(Document::new(bytes).with_revision(stamp.revision())),
        Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
            Err(Error::stale(format!("{key}: {error}")))
        }
        Err(error) => Err(io::Error::new(error.kind(), format!("{key}: {error}")).into()),
    }
}

/// Reads a regular file of at most `limit` bytes as text: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let (bytes, _) = read_whole(&open_regular(path, limit)?, limit)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub(crate) fn is_markdown(name: &OsStr) -> bool {
    name.as_encoded_bytes().last_chunk::<3>().is_some_and(|end| end.eq_ignore_ascii_case(b".md"))
}

/// What a listing says of a file's content.
pub(crate) struct Head {
    pub stamp: Stamp,
    pub bytes: Vec<u8>,
    pub complete: bool,
}

impl Head {
    /// The fast way, for a file that is not a link: open, stat, read, close.
    pub fn read_below(folder: &OpenFolder, relative: &str, wants_bytes: bool) -> io::Result<Self> {
        if wants_bytes {
            Self::of_file(&folder.open(relative)?)
        } else {
            Self::of_stamp(folder.stamp(relative)?)
        }
    }

    /// The careful way, which follows links and never opens a device.
    pub fn read(path: &Path, wants_bytes: bool) -> io::Result<Self> {
        if wants_bytes {
            Self::of_file(&open_regular(path, MAX_SKILL_BYTES)?)
        } else {
            Self::of_stamp(sys::stamp_path(path)?)
        }
    }

    fn of_stamp(stamp: Stamp) -> io::Result<Self> {
        Ok(Self { stamp: accept(stamp, MAX_SKILL_BYTES)?, bytes: Vec::new(), complete: false })
    }

    // The stamp comes first, so after a write between the two calls the next listing has a new revision.
    fn of_file(mut file: &File) -> io::Result<Self> {
        let stamp = accept(sys::stamp_file(file)?, MAX_SKILL_BYTES)?;
        let mut buffer = [0; HEAD_BYTES];
        let length = file.read(&mut buffer)?;
        if length as u64 == stamp.size.min(HEAD_BYTES as u64) {
            let complete = length as u64 == stamp.size;
            let bytes = if complete { &buffer[..length] } else { header_of(&buffer) };
            return Ok(Self { stamp, bytes: bytes.to_vec(), complete });
        }
        let (bytes, stamp) = read_whole(file, MAX_SKILL_BYTES)?;
        Ok(Self { stamp, bytes, complete: true })
    }
}

/// Drops most of the body, which would be copied twice and checked in vain. If this cuts too soon, the host
/// asks for the rest.
fn header_of(head: &[u8]) -> &[u8] {
    let mut rests = memchr::memchr_iter(b'\n', head).map(|end| (end, &head[end + 1..]));
    let fence = rests.find(|(_, rest)| head.starts_with(b"---") && rest.starts_with(b"---"));
    fence.and_then(|(end, _)| head.get(..end + BYTES_PAST_HEADER)).unwrap_or(head)
}

fn open_regular(path: &Path, limit: u64) -> io::Result<File> {
    accept(sys::stamp_path(path)?, limit)?;
    sys::open(path)
}

fn read_whole(mut file: &File, limit: u64) -> io::Result<(Vec<u8>, Stamp)> {
    let mut bytes = Vec::new();
    for _ in 0..READ_ATTEMPTS {
        let stamp = accept(sys::stamp_file(file)?, limit)?;
        bytes.clear();
        bytes.reserve(stamp.size as usize + 1);
        file.rewind()?;
        file.take(stamp.size + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == stamp.size && sys::stamp_file(file)? == stamp {
            return Ok((bytes, stamp));
        }
        std::thread::yield_now();
    }
    Err(io::Error::new(io::ErrorKind::ResourceBusy, "it keeps changing while it is read"))
}

fn accept(stamp: Stamp, limit: u64) -> io::Result<Stamp> {
    if !stamp.is_regular {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
    }
    if stamp.size > limit {
        let cause = format!("it has {} bytes, and the limit is {limit}", stamp.size);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(stamp)
}
