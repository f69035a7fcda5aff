//! A path as the user wrote it, together with where it really is.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use skillrack_sdk::Problem;

use crate::file::SKILL_FILE;
use crate::problem;

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub path: PathBuf,
    /// Set only if it differs from `path`.
    pub real: Option<PathBuf>,
}

impl Place {
    /// Resolves a path that may be missing, which costs one system call.
    pub fn find(path: &Path, boundary: Option<&Path>) -> Result<Option<Self>, Problem> {
        let path = std::path::absolute(path).map_err(|error| problem::unreadable_folder(path, &error))?;
        // A trailing slash would make the system follow a link.
        let path: PathBuf = path.components().collect();
        match fs::symlink_metadata(&path) {
            Ok(_) => Self::resolve(path, boundary).map(Some),
            Err(error) if problem::is_absent(&error) => Ok(None),
            Err(error) => Err(problem::unreadable_folder(&path, &error)),
        }
    }

    /// Follows every link in `path`, and refuses a result outside `boundary`.
    pub fn resolve(path: PathBuf, boundary: Option<&Path>) -> Result<Self, Problem> {
        let real = dunce::canonicalize(&path).map_err(|error| problem::broken_link(&path, &error))?;
        match boundary {
            Some(boundary) if !real.starts_with(boundary) => Err(problem::escapes(&path, &real, boundary)),
            _ => Ok(Self { real: (real != path).then_some(real), path }),
        }
    }

    pub fn real(&self) -> &Path {
        self.real.as_deref().unwrap_or(&self.path)
    }

    /// The place of something in this folder that is not a link.
    pub fn child(&self, name: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        Self { path: join(&self.path, name), real: self.real.as_deref().map(|real| join(real, name)) }
    }

    /// The last part of the path, or of the real path where that is `..`.
    pub fn name(&self) -> String {
        self.path.file_name().or(self.real().file_name()).unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn children(&self) -> io::Result<Vec<Child>> {
        let mut children = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let shape = match entry.file_type() {
                Ok(file_type) if file_type.is_dir() => Shape::Folder,
                Ok(file_type) if file_type.is_symlink() => Shape::Link,
                Ok(_) => Shape::File,
                Err(error) if problem::is_absent(&error) => continue,
                Err(error) => return Err(error),
            };
            children.push(Child { name: entry.file_name(), shape });
        }
        // The host sorts by name, and finds a large listing faster to go through if it lies so in memory.
        children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(children)
    }
}

/// `Path::join` in one allocation.
fn join(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.push(folder);
    path.push(name);
    path
}

pub(crate) struct Child {
    pub name: OsString,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Folder,
    Link,
    /// Anything else, FIFOs and devices included.
    File,
}

/// Picks a folder's `SKILL.md`, in any case. The usual spelling wins.
pub(crate) fn skill_file(children: &[Child]) -> Option<&OsStr> {
    let names = children.iter().map(|child| child.name.as_os_str());
    names.filter(|name| name.eq_ignore_ascii_case(SKILL_FILE)).min_by_key(|name| (*name != SKILL_FILE, *name))
}
