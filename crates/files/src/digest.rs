//! Names all that a skill's folder holds by one hash.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};
use skillrack_sdk::{Error, ErrorKind, Result};
use walkdir::{DirEntry, WalkDir};

use crate::platform;

const MAX_ENTRIES: usize = 200_000;
const MAX_BYTES: u64 = 2 << 30;

/// Hashes the name, mode and contents of each file that a skill's scripts could reach in its folder.
///
/// Unlike [`list_folder`](crate::list_folder), this takes in hidden files and follows every link, since a
/// script can run them. Only `.git` and the skill's own `SKILL.md` are left out.
pub fn digest_folder(folder: &Path) -> Result<[u8; 32]> {
    let is_left_out = |entry: &DirEntry| {
        let name = entry.file_name();
        entry.depth() > 0 && (name == ".git" || entry.depth() == 1 && name.eq_ignore_ascii_case("SKILL.md"))
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let (mut hasher, mut room) = (Sha256::new(), MAX_BYTES);
    let too_large = |what: String| {
        Err(Error::new(ErrorKind::TooLarge, format!("{} holds more than {what}", folder.display())))
    };
    for (index, entry) in walk.filter_entry(|entry| !is_left_out(entry)).enumerate() {
        if index == MAX_ENTRIES {
            return too_large(format!("{MAX_ENTRIES} files and folders"));
        }
        // What cannot be read cannot run either, and changes the hash on the day that it can be.
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_file()) else { continue };
        let Ok(metadata) = entry.metadata() else { continue };
        let Some(left) = room.checked_sub(metadata.len()) else {
            return too_large(format!("{} GiB", MAX_BYTES >> 30));
        };
        room = left;
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let contents = digest_file(entry.path(), metadata.len()).unwrap_or_default();
        add_file(
            &mut hasher,
            path.as_os_str().as_encoded_bytes(),
            platform::is_executable(&metadata),
            &contents,
        );
    }
    Ok(hasher.finalize().into())
}

/// No path holds a zero byte, so where each file's part ends is certain.
pub(crate) fn add_file(hasher: &mut Sha256, path: &[u8], is_executable: bool, contents: &[u8; 32]) {
    [path, &[0, u8::from(is_executable)], contents].iter().for_each(|part| hasher.update(part));
}

fn digest_file(path: &Path, size: u64) -> io::Result<[u8; 32]> {
    let (mut file, mut hasher) = (File::open(path)?.take(size), Sha256::new());
    let mut buffer = [0; 32 << 10];
    while let read @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hasher.finalize().into())
}
