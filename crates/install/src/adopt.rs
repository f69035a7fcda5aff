//! Reads `skills-lock.json`, the lock of the `skills` program. It is never written.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use skillrack_git::Mode;
use skillrack_json::{Invalid, JsonFile};

use crate::contents::{Contents, Item, hex};
use crate::lock::{at_line, check_name, read_without_conflicts};
use crate::source::{Location, remote};
use crate::{ErrorKind, Result};

pub(crate) const LOCK_FILE: &str = "skills-lock.json";
const VERSION: u32 = 1;

/// How JavaScript's `localeCompare` ranks the characters that come before the letters.
const COLLATION: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789";

#[derive(Deserialize)]
#[serde(expecting = "an object with `version` and `skills`")]
struct Lock {
    version: u32,
    skills: BTreeMap<String, Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a skill's entry")]
pub(crate) struct Record {
    pub source: String,
    source_url: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub source_type: String,
    skill_path: Option<String>,
    #[serde(default)]
    computed_hash: String,
}

/// Returns the records by their skills' own names, or `None` if there is no such lock.
pub(crate) fn read(base: &Path) -> Result<Option<BTreeMap<String, Record>>> {
    let file = base.join(LOCK_FILE);
    let Some(text) = read_without_conflicts(&file)? else { return Ok(None) };
    let invalid = |fault: Invalid| at_line(&file, fault.line as usize, &fault.message);
    let json = JsonFile::decode(text.as_bytes()).map_err(invalid)?;
    let lock: Lock = json.parse(json.root()).map_err(invalid)?;
    if lock.version != VERSION {
        let message =
            format!("{} is version {}, and only {VERSION} can be read", file.display(), lock.version);
        return Err(ErrorKind::BadLock.because(message));
    }
    Ok(Some(lock.skills))
}

/// The name of the folder that the `skills` program installs a skill in.
pub(crate) fn folder_name(name: &str) -> Result<String> {
    if name.contains(['/', '\\']) {
        check_name(name)?;
    }
    let lower = name.to_lowercase();
    let words = lower.split(|it: char| !it.is_ascii_alphanumeric() && it != '.' && it != '_');
    let folder = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    check_name(&folder).map(|()| folder)
}

impl Record {
    /// `None` for a source that is neither git nor a folder.
    pub fn location(&self, base: &Path) -> Result<Option<Location>> {
        let url = match &*self.source_type {
            "local" => {
                let folder = base.join(&self.source);
                return Ok(Some(Location::Folder(dunce::canonicalize(&folder).unwrap_or(folder))));
            }
            "github" if !self.source.contains(':') => format!("https://github.com/{}", self.source),
            "github" | "gitlab" | "git" => self.source_url.as_ref().unwrap_or(&self.source).clone(),
            _ => return Ok(None),
        };
        remote(&url).map(|remote| Some(Location::Remote(remote)))
    }

    /// The skill's folder in its source, if that was recorded.
    pub fn path(&self) -> Option<&str> {
        Some(self.skill_path.as_ref()?.rsplit_once('/').map_or(".", |(folder, _)| folder))
    }

    /// Whether the hash vouches for all of these files. It does not cover links, or `node_modules`.
    pub fn vouches_for(&self, contents: &Contents) -> bool {
        contents.files.iter().all(is_hashed) && self.pins(contents)
    }

    /// Whether these are the files that were recorded.
    pub fn pins(&self, contents: &Contents) -> bool {
        let mut files: Vec<_> = contents.files.iter().filter(|file| is_hashed(*file)).collect();
        files.sort_by_cached_key(|(path, _)| collation_key(path));
        let mut hasher = Sha256::new();
        for (path, item) in files {
            hasher.update(path);
            hasher.update(&item.bytes);
        }
        hex(&hasher.finalize()) == self.computed_hash
    }
}

fn is_hashed((path, item): (&String, &Item)) -> bool {
    item.kind != Mode::Link && !path.split('/').any(|part| part == "node_modules")
}

/// Letter case only breaks ties. Where this is wrong for other scripts, the skill is reviewed as new.
fn collation_key(path: &str) -> (Vec<usize>, Vec<bool>) {
    let rank = |it: char| COLLATION.find(it).unwrap_or(COLLATION.len() + it.to_ascii_lowercase() as usize);
    path.chars().map(|it| (rank(it), it.is_ascii_uppercase())).unzip()
}
