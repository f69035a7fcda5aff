//! What a policy needs to know about the file system.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use crate::RepositoryRisks;

/// Answers questions about the file system in which commands and tools will run.
pub trait Resolver: Sync {
    /// Resolves every link in an absolute path, keeping a tail that does not exist.
    ///
    /// `None` means that the answer is not known; such a path is never taken to be readable.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Lists a folder, to expand a glob or to look for protected files. What is not a folder is empty.
    ///
    /// `None` means that the answer is not known, or has more than `limit` entries.
    fn list(&self, _folder: &Path, _limit: usize) -> Option<Vec<FolderEntry>> {
        None
    }

    /// Says what the git repository that holds this folder could make git run. Only asked in a project that
    /// is not trusted.
    ///
    /// `None` means that the answer is not known, and git then needs approval there.
    fn repository_risks(&self, _folder: &Path) -> Option<RepositoryRisks> {
        None
    }
}

/// One name in a folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FolderEntry {
    pub(crate) name: OsString,
    pub(crate) is_folder: bool,
}

impl FolderEntry {
    /// Describes an entry. A link is not a folder, wherever it leads.
    pub fn new(name: impl Into<OsString>, is_folder: bool) -> Self {
        Self { name: name.into(), is_folder }
    }
}

/// Removes `.` and `..` without looking at links.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
