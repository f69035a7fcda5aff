//! A skill's files, checked and ready to be written.

use std::io::{self, Write};

use sha2::{Digest, Sha256};
use skillrack_sdk::{Error, ErrorKind, FileInfo, Result};

use crate::digest::add_file;
use crate::path::{has_hidden_part, shape_fault};
use crate::platform::Folder;
use crate::{MAX_FILES, failure};

/// Files whose paths all stay inside the folder that they are written to.
pub(super) struct Tree(Vec<(FileInfo, Vec<u8>)>);

impl Tree {
    pub(super) fn new(mut files: Vec<(FileInfo, Vec<u8>)>) -> Result<Self> {
        if files.len() > MAX_FILES {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!("the skill has more than {MAX_FILES} files"),
            ));
        }
        for (FileInfo { path, .. }, _) in &files {
            if let Some(fault) = shape_fault(path) {
                return Err(Error::new(ErrorKind::Denied, format!("the skill's file {path:?} {fault}")));
            }
        }
        // A `.git/config` from a remote source would make even `git status` run its commands.
        for (file, _) in files.extract_if(.., |(file, _)| has_hidden_part(&file.path)) {
            tracing::warn!(path = file.path, "a hidden file is not extracted");
        }
        files.sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
        Ok(Self(files))
    }

    pub(super) fn digest(&self) -> [u8; 32] {
        let mut hasher = Sha256::new();
        for (file, bytes) in &self.0 {
            add_file(&mut hasher, file.path.as_bytes(), file.executable, &Sha256::digest(bytes).into());
        }
        hasher.finalize().into()
    }

    pub(super) fn write(&self, folder: &Folder) -> Result<()> {
        self.0.iter().try_for_each(|(file, bytes)| {
            write_file(folder, &file.path, file.executable, bytes)
                .map_err(|cause| failure("extract", &file.path, cause))
        })
    }

    pub(super) fn into_paths(self) -> Vec<String> {
        self.0.into_iter().map(|(file, _)| file.path).collect()
    }
}

fn write_file(folder: &Folder, path: &str, executable: bool, bytes: &[u8]) -> io::Result<()> {
    let Some((first, rest)) = path.split_once('/') else {
        return folder.create_file(path, executable)?.write_all(bytes);
    };
    let inner = match folder.open_folder(first) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => folder.create_folder(first)?,
        opened => opened?,
    };
    write_file(&inner, rest, executable, bytes)
}
