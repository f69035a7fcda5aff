//! Reads a tar archive into memory, skill by skill.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path};
use std::{fmt, fs};

use sha2::{Digest, Sha256};
use skillrack_sdk::{Error, ErrorKind, Problem, Result};

const MAX_ARCHIVE_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Archive {
    pub(crate) skills: BTreeMap<String, Skill>,
    /// What was left out, and why.
    pub(crate) problems: Vec<Problem>,
}

pub(crate) struct Skill {
    /// Its `SKILL.md`.
    pub(crate) text: Vec<u8>,
    pub(crate) files: BTreeMap<String, File>,
    /// A digest of all its files, so that an edited script counts as a change.
    pub(crate) revision: String,
}

pub(crate) struct File {
    pub(crate) bytes: Vec<u8>,
    pub(crate) is_executable: bool,
}

impl Archive {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let failure =
            |kind, cause: &dyn fmt::Display| Error::new(kind, format!("{}: {cause}", path.display()));
        let metadata = fs::metadata(path).map_err(|cause| failure(ErrorKind::Unavailable, &cause))?;
        if !metadata.is_file() {
            return Err(failure(ErrorKind::Failed, &"it is not a file"));
        }
        if metadata.len() > MAX_ARCHIVE_BYTES {
            return Err(failure(ErrorKind::TooLarge, &"it is larger than the limit of 256 MiB"));
        }
        let file = fs::File::open(path).map_err(|cause| failure(ErrorKind::Unavailable, &cause))?;
        Self::unpack(file, path).map_err(|cause| {
            tracing::debug!("cannot unpack {}: {cause}", path.display());
            failure(ErrorKind::Failed, &"it is not a whole, uncompressed tar archive")
        })
    }

    fn unpack(file: fs::File, path: &Path) -> io::Result<Self> {
        let (mut archive, mut folders) = (Self::default(), BTreeMap::<_, BTreeMap<_, _>>::new());
        let mut leave_out = |name: &dyn fmt::Debug, reason: &str| {
            archive.problems.push(
                Problem::warning("archive-left-out", format!("{name:?} is left out: {reason}")).at(path),
            );
        };
        for item in tar::Archive::new(io::BufReader::new(file)).entries()? {
            let mut item = item?;
            let (kind, name) = (item.header().entry_type(), item.path()?.into_owned());
            match folder_and_rest(&name) {
                _ if kind.is_dir() || kind.is_pax_global_extensions() => {}
                _ if !kind.is_file() => leave_out(&name, "it is not a regular file"),
                None => leave_out(&name, "its path is not that of a visible file in a folder"),
                Some((folder, rest)) => {
                    let mut file =
                        File { bytes: Vec::new(), is_executable: item.header().mode()? & 0o100 != 0 };
                    if item.read_to_end(&mut file.bytes)? as u64 != item.size() {
                        return Err(io::ErrorKind::UnexpectedEof.into());
                    }
                    let rest = if rest.eq_ignore_ascii_case("SKILL.md") { "SKILL.md".into() } else { rest };
                    folders.entry(folder).or_default().insert(rest, file);
                }
            }
        }
        for (name, mut files) in folders {
            let revision = digest(&files);
            match files.remove("SKILL.md") {
                Some(file) => drop(archive.skills.insert(name, Skill { text: file.bytes, files, revision })),
                None => leave_out(&name, "it has no SKILL.md"),
            }
        }
        Ok(archive)
    }
}

/// Splits `./deploy/bin/ship` into `deploy` and `bin/ship`.
fn folder_and_rest(path: &Path) -> Option<(String, String)> {
    let is_plain =
        |name: &&str| !name.starts_with('.') && !name.contains(|it: char| it == '\\' || it.is_control());
    let parts = path.components().filter(|part| *part != Component::CurDir).map(|part| match part {
        Component::Normal(name) => name.to_str().filter(is_plain),
        _ => None,
    });
    match &parts.collect::<Option<Vec<_>>>()?[..] {
        [folder, rest @ ..] if !rest.is_empty() => Some(((*folder).to_owned(), rest.join("/"))),
        _ => None,
    }
}

fn digest(files: &BTreeMap<String, File>) -> String {
    let mut hasher = Sha256::new();
    for (path, file) in files {
        hasher.update(format!("{path}\0{}\0{}\0", file.is_executable, file.bytes.len()));
        hasher.update(&file.bytes);
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
