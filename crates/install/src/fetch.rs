//! Puts a source's files on this disk, and reads skills out of them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillrack_git::{Failure, Git, Mode, Reference, Remote, Repository, Tree};
use tempfile::TempDir;

use crate::contents::Contents;
use crate::error::cannot;
use crate::lock::{Entry, check_path};
use crate::source::{Location, Source, remote};
use crate::{Error, ErrorKind, Result, Watcher};

/// A source's files at one moment.
pub(crate) struct Snapshot {
    /// Free of links.
    pub root: PathBuf,
    pub commit: Option<String>,
    pub tree: Option<Tree>,
    /// What the source is called, for a skill at its root.
    pub name: String,
    _scratch: Option<TempDir>,
}

impl Snapshot {
    /// Fetches the commit that a reference names now.
    pub fn newest(location: &Location, reference: Option<&Reference>, watcher: &dyn Watcher) -> Result<Self> {
        let Some(remote) = remote_of(location)? else { return Self::of_folder(location) };
        let reference = reference.cloned().unwrap_or_else(Reference::head);
        let ((root, commit, tree), scratch) = with_git(&remote, watcher, |git, scratch| {
            let (repository, commit) = Repository::fetch(git, &reference, &git.ask(&reference)?)?;
            let root = scratch.join("files");
            let tree = repository.check_out(&commit, &root)?;
            Ok((root, commit, tree))
        })?;
        let name = remote.name().to_owned();
        Ok(Self { root, commit: Some(commit), tree: Some(tree), name, _scratch: Some(scratch) })
    }

    fn of_folder(location: &Location) -> Result<Self> {
        let folder = match location {
            Location::Folder(folder) | Location::Repository(folder) => folder.as_path(),
            Location::Remote(remote) => Path::new(remote.shown()),
        };
        let root = dunce::canonicalize(folder).map_err(|cause| {
            ErrorKind::NotFound.because(format!("cannot read {}: {cause}", folder.display()))
        })?;
        let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { root, commit: None, tree: None, name, _scratch: None })
    }

    /// Returns the real place of a folder of the source.
    pub fn folder(&self, path: &str) -> Result<PathBuf> {
        check_path(path)?;
        match dunce::canonicalize(self.root.join(path)) {
            Ok(folder) if !folder.starts_with(&self.root) => {
                Err(ErrorKind::UnsafePath.because(format!("{path} leads out of the source")))
            }
            Ok(folder) if folder.is_dir() => Ok(folder),
            _ => Err(ErrorKind::NotFound.because(format!("the source has no folder {path}"))),
        }
    }

    pub fn skill(&self, path: &str) -> Result<Contents> {
        let mut contents = Contents::read(&self.folder(path)?)?;
        check_is_skill(&contents, path)?;
        // Git knows the modes even where the disk keeps none.
        let Some(tree) = &self.tree else { return Ok(contents) };
        for (name, item) in &mut contents.files {
            let name = if path == "." { name.clone() } else { format!("{path}/{name}") };
            item.kind = match (tree.modes.get(&name), item.kind) {
                (Some(&mode @ (Mode::File | Mode::Executable)), Mode::File | Mode::Executable) => mode,
                (_, kind) => kind,
            };
        }
        Ok(contents)
    }
}

/// Asks the repository which part of a web page's URL is the branch.
pub(crate) fn settle_reference(source: &mut Source, watcher: &dyn Watcher) -> Result<()> {
    let Some(remote) = remote_of(&source.location)?.filter(|_| source.path_has_reference) else {
        return Ok(());
    };
    let (names, _) = with_git(&remote, watcher, |git, _| git.branches_and_tags())?;
    source.split_reference(&names)
}

/// Gets the very files that the entries pin, with one fetch for each repository. The outcomes are by name.
pub(crate) fn locked(
    entries: &[&Entry],
    base: &Path,
    watcher: &dyn Watcher,
) -> BTreeMap<String, Result<Contents>> {
    let mut sources = BTreeMap::<_, Commits<'_>>::new();
    for entry in entries {
        let commits = sources.entry((&entry.source, entry.commit.is_some())).or_default();
        commits.entry(entry.commit.as_deref().unwrap_or_default()).or_default().push(entry);
    }
    let mut outcomes = BTreeMap::new();
    for commits in sources.values() {
        let entries = commits.values().flatten();
        let all =
            read_commits(commits, base, watcher).unwrap_or_else(|it| vec![Err(it); entries.clone().count()]);
        for (entry, contents) in entries.zip(all) {
            outcomes.insert(entry.name.clone(), contents.and_then(|it| verified(it, entry)));
        }
    }
    outcomes
}

/// The entries of one source, by commit.
type Commits<'a> = BTreeMap<&'a str, Vec<&'a Entry>>;

/// Returns the files of each entry, in order.
fn read_commits(commits: &Commits<'_>, base: &Path, watcher: &dyn Watcher) -> Result<Vec<Result<Contents>>> {
    let Some(first) = commits.values().flatten().next() else { return Ok(Vec::new()) };
    let location = first.location(base)?;
    let Some(remote) = remote_of(&location)? else {
        let snapshot = Snapshot::of_folder(&location)?;
        let read = |entry: &&Entry| snapshot.skill(&entry.path).map_err(|error| error.about(&entry.name));
        return Ok(commits.values().flatten().map(read).collect());
    };
    let fetch = |git: &Git<'_>, _: &Path| {
        let repository = Repository::fetch_commits(git, &commits.keys().copied().collect::<Vec<_>>())?;
        let mut all = Vec::new();
        for (commit, entries) in commits {
            let paths: Vec<_> = entries.iter().map(|entry| entry.path.as_str()).collect();
            match repository.read_folders(commit, &paths) {
                Ok(folders) => all.extend(entries.iter().zip(folders).map(|(entry, blobs)| {
                    let contents = Contents::of_blobs(blobs);
                    let checked = contents.and_then(|it| check_is_skill(&it, &entry.path).map(|()| it));
                    checked.map_err(|error| error.about(&entry.name))
                })),
                Err(cause) => all.extend(vec![Err(failure(&remote, cause)); entries.len()]),
            }
        }
        Ok(all)
    };
    with_git(&remote, watcher, fetch).map(|(all, _)| all)
}

fn check_is_skill(contents: &Contents, path: &str) -> Result<()> {
    if contents.files.keys().any(|name| name.eq_ignore_ascii_case("SKILL.md")) {
        return Ok(());
    }
    Err(ErrorKind::NotFound.because(format!("the source has no SKILL.md in {path}")))
}

fn verified(contents: Contents, entry: &Entry) -> Result<Contents> {
    if contents.stamp().matches(&entry.stamp()) {
        return Ok(contents);
    }
    let message = format!("the files in {} are not those that the lock pins", entry.source);
    let hint = format!("`skillrack update {}` shows them, and pins them anew", entry.name);
    Err(ErrorKind::DigestMismatch.because(message).with_hint(hint).about(&entry.name))
}

fn remote_of(location: &Location) -> Result<Option<Remote>> {
    match location {
        Location::Remote(remote) => Ok(Some(remote.clone())),
        Location::Repository(folder) => remote(&folder.to_string_lossy()).map(Some),
        Location::Folder(_) => Ok(None),
    }
}

fn with_git<T>(
    remote: &Remote,
    watcher: &dyn Watcher,
    work: impl FnOnce(&Git<'_>, &Path) -> Result<T, Failure>,
) -> Result<(T, TempDir)> {
    watcher.progress(&format!("Fetching {}", remote.shown()));
    let temporary = std::env::temp_dir();
    let mut builder = tempfile::Builder::new();
    // The repository may be private.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let scratch = builder.prefix("skillrack-").tempdir().map_err(cannot("write to", &temporary))?;
    let folder = dunce::canonicalize(scratch.path()).map_err(cannot("write to", &temporary))?;
    let must_stop = || watcher.must_stop();
    let outcome = work(&Git::new(&folder, remote, &must_stop), &folder);
    Ok((outcome.map_err(|cause| failure(remote, cause))?, scratch))
}

fn failure(remote: &Remote, cause: Failure) -> Error {
    let kind = match cause {
        Failure::Stopped => return Error::cancelled(),
        Failure::TooLarge(_) => ErrorKind::TooLarge,
        Failure::Storage(_) => ErrorKind::Storage,
        Failure::Refused(_) | Failure::Other(_) => ErrorKind::SourceFailed,
    };
    kind.because(format!("cannot fetch {}: {cause}", remote.shown()))
}
