//! The folders that the user has trusted.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillrack_model::Diagnostic;

use super::Environment;
use super::fields::Fields;
use super::json_file::read_versioned;
use crate::types::{Error, ErrorKind, Result};

const FORMAT_VERSION: u32 = 1;

/// The user's list of trusted folders. Trusting a folder trusts everything below it.
///
/// ```
/// # let home = tempfile::tempdir()?;
/// # let project = tempfile::tempdir()?;
/// let environment = skillrack::Environment::empty().var("HOME", home.path().to_string_lossy());
/// let store = skillrack::TrustStore::of(&environment)?;
/// store.trust(project.path())?;
/// assert_eq!(store.folders()?, [project.path().canonicalize()?]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct TrustStore {
    pub(crate) file: PathBuf,
}

impl TrustStore {
    /// Finds the store. Fails if the environment has no home folder.
    pub fn of(environment: &Environment) -> Result<Self> {
        let folder = environment.config_dir().ok_or_else(|| {
            Error::new(ErrorKind::Storage, "there is no folder to keep trust in")
                .with_hint("set HOME".to_owned())
        })?;
        Ok(Self { file: folder.join("trust.json") })
    }

    /// Returns the trusted folders.
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        self.read().map_err(|fault| self.failure(&fault.message).with_hint(fault.hint))
    }

    /// Trusts a folder, and returns its real path.
    pub fn trust(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = super::real_folder(folder.as_ref())?;
        self.update(|folders| {
            if !folders.contains(&folder) {
                folders.push(folder.clone());
            }
        })?;
        Ok(folder)
    }

    /// Takes a folder off the list, and says whether it was on it. A trusted parent still covers it.
    pub fn distrust(&self, folder: impl AsRef<Path>) -> Result<bool> {
        let folder = folder.as_ref();
        let folder = dunce::canonicalize(folder).or_else(|_| std::path::absolute(folder)).unwrap_or_default();
        self.update(|folders| folders.extract_if(.., |trusted| *trusted == folder).count() > 0)
    }

    pub(crate) fn read(&self) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut reading = read_versioned(&self.file, &["version", "folders"], FORMAT_VERSION)?;
        if let Some(fault) = reading.faults.pop() {
            return Err(fault);
        }
        let Some(object) = reading.contents else { return Ok(Vec::new()) };
        let absolute = |item: &Value| item.as_str().map(PathBuf::from).filter(|path| path.is_absolute());
        let folders = Fields::find(&object, "folders")
            .and_then(Value::as_array)
            .and_then(|all| all.iter().map(absolute).collect());
        folders.ok_or_else(|| {
            Diagnostic::error("bad-setting", "`folders` is not a list of absolute paths").at(&self.file)
        })
    }

    /// Reads, changes and replaces the file under a lock, so that two writers lose nothing and a
    /// reader never sees half a file. A file that cannot be read is left as it is.
    fn update<T>(&self, change: impl FnOnce(&mut Vec<PathBuf>) -> T) -> Result<T> {
        let _lock = self.lock().map_err(|cause| self.failure(cause))?;
        let mut folders = self.folders()?;
        let outcome = change(&mut folders);
        self.replace(&folders).map_err(|cause| self.failure(cause))?;
        Ok(outcome)
    }

    fn lock(&self) -> io::Result<File> {
        self.file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let lock = File::create(self.file.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    fn replace(&self, folders: &[PathBuf]) -> io::Result<()> {
        let contents = json!({ "version": FORMAT_VERSION, "folders": serde_json::to_value(folders)? });
        // People link this file into a dotfiles repository; the link must survive.
        let target = dunce::canonicalize(&self.file).unwrap_or_else(|_| self.file.clone());
        let draft = target.with_extension("draft");
        let mut file = File::create(&draft)?;
        writeln!(file, "{contents:#}")?;
        file.sync_all()?;
        fs::rename(draft, target)
    }

    fn failure(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Storage, format!("{}: {cause}", self.file.display()))
    }
}

/// Returns the folder to trust for work in `folder`: the root of its git repository, or else itself.
pub fn project_root(folder: &Path) -> &Path {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(folder)
}

pub(crate) fn trust_hint(folder: &Path) -> String {
    format!("if you trust the folder {}, run `skillrack trust` in it", folder.display())
}

/// The folders that one rack trusts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trusted {
    pub(crate) everything: bool,
    pub(crate) folders: Vec<PathBuf>,
}

impl Trusted {
    pub(crate) fn covers(&self, path: &Path) -> bool {
        self.everything || self.folders.iter().any(|folder| path.starts_with(folder))
    }
}
