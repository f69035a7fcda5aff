//! The ways to spell where skills come from.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use skillrack_git::{Reference, Remote};

use crate::{ErrorKind, Result};

const GITHUB: &str = "https://github.com/";
const FORMS: &str = "write OWNER/REPO, a git URL or ./FOLDER, and #REF after it for a branch, tag or commit";

/// A repository or a folder.
#[derive(Clone)]
pub(crate) enum Location {
    Remote(Remote),
    /// A repository on this machine, of which a commit is used.
    Repository(PathBuf),
    /// A folder on this machine, as it lies.
    Folder(PathBuf),
}

/// A source as a user typed it.
pub(crate) struct Source {
    pub location: Location,
    pub reference: Option<Reference>,
    /// The folder to search. Empty for all of the source.
    pub path: String,
    /// Whether `path` starts with a branch or tag, as in a web page's URL. A branch may have slashes too.
    pub path_has_reference: bool,
    /// The `NAME` of `owner/repo@NAME`.
    pub skill: Option<String>,
}

impl Source {
    pub fn parse(text: &str, cwd: &Path) -> Result<Self> {
        let text = text.trim();
        let (place, fragment) = match text.rsplit_once('#') {
            Some((place, fragment)) if !cwd.join(text).is_dir() => (place, Some(fragment)),
            _ => (text, None),
        };
        let mut source = Self::at(place, cwd)?;
        if let Some(fragment) = fragment.filter(|_| !source.path_has_reference) {
            source.reference = Some(reference(fragment)?);
            if let Location::Folder(folder) = source.location {
                source.location = Location::Repository(folder);
            }
        }
        Ok(source)
    }

    fn at(place: &str, cwd: &Path) -> Result<Self> {
        let whole = |location| Self {
            location,
            reference: None,
            path: String::new(),
            path_has_reference: false,
            skill: None,
        };
        let folder = cwd.join(place);
        if !place.is_empty() && folder.is_dir() {
            let folder = dunce::canonicalize(&folder).map_err(crate::error::cannot("read", &folder))?;
            let is_bare = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
            return Ok(whole(if is_bare { Location::Repository(folder) } else { Location::Folder(folder) }));
        }
        if place.starts_with(['.', '~']) || Path::new(place).is_absolute() {
            return Err(ErrorKind::NotFound.because(format!("{place} is not a folder")));
        }
        let page =
            [GITHUB, "https://www.github.com/", "github.com/"].iter().find_map(|it| place.strip_prefix(it));
        let short = place.strip_prefix("github:").or(Some(place).filter(|it| !it.contains(':')));
        let Some(rest) = page.or(short) else { return Ok(whole(Location::Remote(remote(place)?))) };

        let (rest, skill) = match rest.split_once('@').filter(|_| page.is_none()) {
            Some((rest, skill)) => (rest, Some(skill.to_owned())),
            None => (rest.split('?').next().unwrap_or_default(), None),
        };
        let parts: Vec<_> = rest.trim_end_matches('/').split('/').collect();
        let is_name = |part: &str| {
            !part.trim_matches('.').is_empty()
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        let (owner, repository, below) = match &parts[..] {
            // No account has a dot in its name, so that is another host whose scheme was left off.
            [owner, repository, below @ ..]
                if is_name(owner) && !owner.contains('.') && is_name(repository) =>
            {
                (owner, repository.trim_end_matches(".git"), below)
            }
            _ => return Err(ErrorKind::InvalidInput.because("this is not a source").with_hint(FORMS)),
        };
        let (below, path_has_reference) = match below {
            ["tree", rest @ ..] | ["blob", rest @ .., _] if page.is_some() && !rest.is_empty() => {
                (rest, true)
            }
            _ => (below, false),
        };
        let path = percent_decode_str(&below.join("/")).decode_utf8_lossy().into_owned();
        let location = Location::Remote(remote(&format!("{GITHUB}{owner}/{repository}"))?);
        Ok(Self { path, path_has_reference, skill, ..whole(location) })
    }

    /// Takes the reference off the front of `path`, given the names of the repository's branches and tags.
    pub fn split_reference(&mut self, names: &[String]) -> Result<()> {
        let leading = names.iter().filter(|name| Path::new(&self.path).starts_with(name)).map(String::len);
        let end = leading.max().or_else(|| self.path.find('/')).unwrap_or(self.path.len());
        let (name, path) = self.path.split_at_checked(end).unwrap_or((&self.path, ""));
        self.reference = Some(reference(name)?);
        self.path = path.trim_start_matches('/').to_owned();
        Ok(())
    }
}

impl Location {
    /// Reads the `source` of a lock's entry. `base` is the lock's folder.
    pub fn recorded(text: &str, is_git: bool, base: &Path) -> Result<Self> {
        match (text.starts_with('.') || Path::new(text).is_absolute(), is_git) {
            (true, true) => Ok(Self::Repository(base.join(text))),
            (true, false) => Ok(Self::Folder(base.join(text))),
            (false, _) => remote(text).map(Self::Remote),
        }
    }

    /// Spells it for a lock, which others read: with no credential, and a folder from `base`.
    pub fn record(&self, base: &Path) -> String {
        let folder = match self {
            Self::Remote(remote) => return remote.shareable(),
            Self::Repository(folder) | Self::Folder(folder) => folder,
        };
        match pathdiff::diff_paths(folder, base).filter(|path| path.is_relative()) {
            Some(path) if path.starts_with("..") => with_slashes(&path),
            Some(path) => format!("./{}", with_slashes(&path)),
            // Windows has no path from one drive to another.
            None => folder.to_string_lossy().into_owned(),
        }
    }
}

pub(crate) fn with_slashes(relative: &Path) -> String {
    relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub(crate) fn reference(text: &str) -> Result<Reference> {
    Reference::parse(text).map_err(|cause| ErrorKind::InvalidInput.because(cause))
}

pub(crate) fn remote(url: &str) -> Result<Remote> {
    // It could end a password or be part of the path, and the lock must hold the one and not the other.
    let after_host = url.split_once("://").filter(|(scheme, _)| *scheme != "file");
    if after_host.and_then(|(_, rest)| rest.split_once('/')).is_some_and(|(_, path)| path.contains('@')) {
        return Err(ErrorKind::InvalidInput.because("the URL has an `@` after a `/`").with_hint(
            "write #REF for a branch or tag, %40 for an `@` in a path, and %2F for a `/` in a password",
        ));
    }
    Remote::parse(url).map_err(|_| ErrorKind::InvalidInput.because("this is not a git URL").with_hint(FORMS))
}
