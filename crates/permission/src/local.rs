//! The resolver for this machine's file system.

use std::fs;
use std::io::{Error, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::{FolderEntry, RepositoryRisks, Resolver, repository};

/// No system opens a longer path.
const MAX_PATH_BYTES: usize = if cfg!(target_os = "macos") { 1024 } else { 4096 };
/// How many links one path may pass through, as on Linux.
const MAX_LINKS: usize = 40;

/// A [`Resolver`] on [`std::fs`].
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalResolver;

impl Resolver for LocalResolver {
    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let mut links = MAX_LINKS;
        resolve(path, &mut links)
    }

    fn list(&self, folder: &Path, limit: usize) -> Option<Vec<FolderEntry>> {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) => return is_missing(&error).then(Vec::new),
        };
        let entries: Vec<_> = entries
            .take(limit.saturating_add(1))
            .map(|entry| {
                entry.and_then(|entry| Ok(FolderEntry::new(entry.file_name(), entry.file_type()?.is_dir())))
            })
            .collect::<Result<_, _>>()
            .ok()?;
        (entries.len() <= limit).then_some(entries)
    }

    fn repository_risks(&self, folder: &Path) -> Option<RepositoryRisks> {
        repository::inspect(folder)
    }
}

fn resolve(path: &Path, links: &mut usize) -> Option<PathBuf> {
    if path.as_os_str().len() > MAX_PATH_BYTES {
        return None;
    }
    let mut real = PathBuf::new();
    // How many of the last components do not exist, and so cannot be links.
    let mut missing = 0usize;
    for component in path.components() {
        match component {
            Component::CurDir => continue,
            Component::ParentDir => {
                real.pop();
                missing = missing.saturating_sub(1);
                continue;
            }
            _ => real.push(component),
        }
        if missing > 0 {
            missing += 1;
        }
        if missing > 0 || !real.has_root() {
            continue;
        }
        // A link under /proc leads elsewhere in the process that will follow it.
        if real.starts_with("/proc") && real.is_symlink() {
            return None;
        }
        match fs::read_link(&real) {
            Ok(target) => {
                *links = links.checked_sub(1)?;
                real = resolve(&real.parent()?.join(target), links)?;
            }
            Err(error) if is_missing(&error) => missing = 1,
            // The whole path can be too long to ask about, and still be reachable through links.
            Err(_) if real.as_os_str().len() >= MAX_PATH_BYTES => return None,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return None,
            Err(_) => {}
        }
    }
    Some(real)
}

fn is_missing(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
