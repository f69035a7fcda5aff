//! `skillrack.lock`: a line of JSON with the version, and then one for each skill, by name.
//!
//! A blank line follows each, so that git merges changes to neighbouring skills by itself.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillrack_discovery::{MAX_JSON_BYTES, read_text};
use skillrack_git::Reference;

use crate::contents::Stamp;
use crate::error::cannot;
use crate::source::{Location, reference};
use crate::{Error, ErrorKind, Result};

pub(crate) const LOCK_FILE: &str = "skillrack.lock";
const VERSION: u32 = 1;
const MAX_NAME_BYTES: usize = 128;
const MERGE_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// The entries, by name.
pub(crate) type Lock = BTreeMap<String, Entry>;

/// What the lock says of one skill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a skill's entry")]
#[non_exhaustive]
pub struct Entry {
    /// The name of its folder.
    pub name: String,
    /// A git URL, or a path from the lock's folder.
    pub source: String,
    /// The branch, tag or commit that was asked for. `None` is the default branch.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The commit that its files come from. `None` if the source is a plain folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Its folder in the source, which is `.` if the source is one skill.
    pub path: String,
    pub(crate) digest: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) executables: Vec<String>,
}

#[derive(Deserialize)]
struct Heading {
    version: u32,
}

impl Entry {
    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { digest: self.digest.clone(), executables: self.executables.clone() }
    }

    pub(crate) fn location(&self, base: &Path) -> Result<Location> {
        Location::recorded(&self.source, self.commit.is_some(), base)
    }

    pub(crate) fn wanted(&self) -> Result<Option<Reference>> {
        self.reference.as_deref().map(reference).transpose()
    }

    fn validate(&self, base: &Path) -> Result<()> {
        check_name(&self.name)?;
        check_path(&self.path)?;
        self.wanted()?;
        let is_remote = matches!(self.location(base)?, Location::Remote(_));
        let is_pinned = match &self.commit {
            Some(commit) => reference(commit)?.is_commit(),
            None => !is_remote,
        };
        if is_pinned { Ok(()) } else { Err(ErrorKind::BadLock.because("`commit` is not a whole commit id")) }
    }
}

/// Returns `None` if there is no lock.
pub(crate) fn read(file: &Path) -> Result<Option<Lock>> {
    let Some(text) = read_without_conflicts(file)? else { return Ok(None) };
    let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let (number, first) = lines.next().unwrap_or((1, ""));
    match serde_json::from_str(first) {
        Ok(Heading { version: VERSION }) => {}
        Ok(Heading { version }) => {
            let fault =
                at_line(file, number, &format!("this is version {version}, and only {VERSION} can be read"));
            return Err(fault.with_hint("install a newer skillrack"));
        }
        Err(_) => return Err(at_line(file, number, r#"the first line is not {"version":1}"#)),
    }
    let mut lock = Lock::new();
    for (number, line) in lines {
        let entry: Entry = serde_json::from_str(line).map_err(|cause| {
            let place = format!(" at line 1 column {}", cause.column());
            at_line(file, number, cause.to_string().trim_end_matches(&place))
        })?;
        entry.validate(file.parent().unwrap_or(file)).map_err(|it| at_line(file, number, &it.message))?;
        if let Some(twin) = lock.insert(entry.name.clone(), entry) {
            let fault = at_line(file, number, &format!("`{}` has two lines", twin.name));
            return Err(fault.with_hint("keep one of them"));
        }
    }
    Ok(Some(lock))
}

pub(crate) fn text(lock: &Lock) -> io::Result<String> {
    let mut text = format!("{{\"version\":{VERSION}}}\n");
    for entry in lock.values() {
        text.extend(["\n", &serde_json::to_string(entry)?, "\n"]);
    }
    Ok(text)
}

pub(crate) fn read_without_conflicts(file: &Path) -> Result<Option<String>> {
    let text = match read_text(file, MAX_JSON_BYTES) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound && !file.is_symlink() => return Ok(None),
        outcome => outcome.map_err(cannot("read", file))?,
    };
    match text.lines().position(|line| MERGE_MARKERS.iter().any(|marker| line.starts_with(marker))) {
        Some(index) => Err(at_line(file, index + 1, "a merge is not finished")
            .with_hint("keep one entry for each skill, delete the markers, and run `skillrack install`")),
        None => Ok(Some(text)),
    }
}

pub(crate) fn at_line(file: &Path, line: usize, cause: &str) -> Error {
    ErrorKind::BadLock
        .because(format!("{}:{line}: {cause}", file.display()))
        .with_hint("mend the line, or restore the file from git")
}

/// A name must be one visible folder on every platform.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_special = |letter: char| letter.is_control() || r#"/\:<>"|?*"#.contains(letter);
    let is_plain = (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.starts_with(['.', '-', ' '])
        && !name.ends_with(['.', ' '])
        && !name.contains(is_special);
    if is_plain {
        return Ok(());
    }
    Err(ErrorKind::UnsafePath.because(format!("`{name:.80}` cannot be the name of a skill's folder")))
}

pub(crate) fn check_path(path: &str) -> Result<()> {
    let is_special = |part: &str| {
        let is_other_name_on_windows = part.ends_with(['.', ' ']) || part.contains(':');
        ["", ".", ".."].contains(&part)
            || part.contains(|it: char| it.is_control() || it == '\\')
            || cfg!(windows) && is_other_name_on_windows
    };
    if path == "." || !path.split('/').any(is_special) {
        return Ok(());
    }
    Err(ErrorKind::UnsafePath.because(format!("`{path:.80}` is not a path inside the source")))
}
