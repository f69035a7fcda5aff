//! Puts files in place.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{fs, io, process};

use anyhow::{Context, Result};

/// Returns the file name of a source's library on this platform.
pub fn library_name(id: &str) -> String {
    format!("{DLL_PREFIX}skillrack_{}{DLL_SUFFIX}", id.replace('-', "_"))
}

/// Installs a program or a shared library.
pub fn program(from: &Path, to: &Path) -> Result<()> {
    install(from, to, 0o755)
}

/// Installs a file that is only read.
pub fn document(from: &Path, to: &Path) -> Result<()> {
    install(from, to, 0o644)
}

/// Replaces a folder with a copy of another.
pub fn folder(from: &Path, to: &Path) -> Result<()> {
    clear(to)?;
    for file in files_in(from)? {
        let copy = to.join(file.strip_prefix(from)?);
        create_parent(&copy)
            .and_then(|()| fs::copy(&file, &copy))
            .with_context(|| format!("cannot write {}", copy.display()))?;
    }
    Ok(())
}

/// Lists the files in a folder, and in the folders below it.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_in(&path)? } else { vec![path] });
    }
    Ok(files)
}

/// Writes a file, and the folders above it.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)
        .and_then(|()| fs::write(path, bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a folder, if it is there.
pub fn clear(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

/// Renames a copy into place: writing over a library would crash every process that has it mapped.
fn install(from: &Path, to: &Path, mode: u32) -> Result<()> {
    let partial = to.with_added_extension(format!("{}.partial", process::id()));
    create_parent(to)
        .and_then(|()| fs::copy(from, &partial))
        .and_then(|_| set_mode(&partial, mode))
        .and_then(|()| fs::rename(&partial, to))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot install {} as {}", from.display(), to.display()))
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}
