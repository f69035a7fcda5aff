//! One commit's files, which never change once they are published, and an index of its skills.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use skillrack_git::Tree;

use crate::cache::FORMAT_VERSION;
use crate::digest;
use crate::manifest::Manifest;

pub(crate) const FILES_FOLDER: &str = "files";
const INDEX_FILE: &str = "index.json";

pub(crate) struct Checkout {
    /// Free of links.
    pub files: PathBuf,
    /// `None` in a checkout that a release without manifests wrote.
    pub manifest: Option<Manifest>,
    index: Index,
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    /// By the folder of each `SKILL.md`.
    revisions: BTreeMap<String, String>,
    removed_links: Vec<String>,
}

impl Checkout {
    /// Returns `None` unless a whole checkout is there.
    pub fn open(folder: &Path) -> Option<Self> {
        let index: Index = serde_json::from_slice(&fs::read(folder.join(INDEX_FILE)).ok()?).ok()?;
        let files = dunce::canonicalize(folder.join(FILES_FOLDER)).ok()?;
        (index.version == FORMAT_VERSION).then_some(Self { files, manifest: Manifest::read(folder), index })
    }

    /// The key of a skill's file: its path in the repository.
    pub fn key(&self, path: &Path) -> Option<String> {
        relative(&self.files, path)
    }

    /// The file and revision of the skill with this key.
    pub fn skill(&self, key: &str) -> Option<(PathBuf, &str)> {
        let (folder, file_name) = split(key);
        if !is_skill_file(file_name)
            || !Path::new(key).components().all(|part| matches!(part, Component::Normal(_)))
        {
            return None;
        }
        let path = key.split('/').fold(self.files.clone(), |path, part| path.join(part));
        let behind_link = || self.index.revisions.get(&self.key(&dunce::canonicalize(path.parent()?).ok()?)?);
        let revision = self.index.revisions.get(folder).or_else(behind_link)?;
        Some((path, revision))
    }

    /// The committed files below `folder` that are no longer as they were written.
    pub fn damage(&self, folder: &str) -> Vec<&str> {
        self.manifest.as_ref().map(|manifest| manifest.damage(&self.files, folder)).unwrap_or_default()
    }

    /// Whether a file of the commit belongs to a skill.
    pub fn is_in_skill(&self, path: &str) -> bool {
        let mut folders = Path::new(path).ancestors().filter_map(Path::to_str);
        folders.any(|folder| self.index.revisions.contains_key(folder))
    }

    pub fn removed_links(&self) -> &[String] {
        &self.index.removed_links
    }
}

/// Makes freshly written files safe to read, and writes their index and manifest.
pub(crate) fn seal(folder: &Path, tree: &Tree) -> io::Result<()> {
    let files = dunce::canonicalize(folder.join(FILES_FOLDER))?;
    let skill_folders = tree.ids.keys().map(|path| split(path)).filter(|(_, name)| is_skill_file(name));
    // A skill's content is its folder, and whatever the links in it lead to.
    let mut contents: BTreeMap<&str, Vec<&str>> = skill_folders
        .map(|(folder, _)| (folder, tree.ids.get(folder).into_iter().map(String::as_str).collect()))
        .collect();

    let mut bad_links = Vec::new();
    for link in find_links(&files)? {
        let is_relative = fs::read_link(&link)?.is_relative();
        let target =
            dunce::canonicalize(&link).ok().filter(|_| is_relative).and_then(|real| relative(&files, &real));
        let Some(target) = target else {
            bad_links.push(link);
            continue;
        };
        for holder in link.ancestors().skip(1).map_while(|folder| relative(&files, folder)) {
            if let Some(ids) = contents.get_mut(holder.as_str()) {
                ids.extend(tree.ids.get(&target).map(String::as_str));
            }
        }
    }
    for link in &bad_links {
        // On Windows, a link to a folder is removed as a folder.
        fs::remove_file(link).or_else(|_| fs::remove_dir(link))?;
    }

    let index = Index {
        version: FORMAT_VERSION,
        revisions: contents.into_iter().map(|(folder, ids)| (folder.to_owned(), digest(ids))).collect(),
        removed_links: bad_links.iter().filter_map(|link| relative(&files, link)).collect(),
    };
    Manifest::write(folder, tree)?;
    fs::write(folder.join(INDEX_FILE), serde_json::to_vec(&index)?)
}

/// Asks the disk rather than git, so that no spelling of a name can hide a link.
fn find_links(files: &Path) -> io::Result<Vec<PathBuf>> {
    let mut links = Vec::new();
    let mut folders = vec![files.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let file_type = entry.file_type()?;
            if file_type.is_symlink() {
                links.push(entry.path());
            } else if file_type.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    links.sort_unstable();
    Ok(links)
}

/// `path` as git spells it, if it is inside `files`.
fn relative(files: &Path, path: &Path) -> Option<String> {
    let parts: Vec<_> = path.strip_prefix(files).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn is_skill_file(name: &str) -> bool {
    name.eq_ignore_ascii_case("SKILL.md")
}
