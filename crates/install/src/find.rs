//! Finds the skills of a source, be it one skill, a collection or a marketplace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skillrack_discovery::{
    EntryName, JsonFile, MarketplaceCatalog, MarketplaceEntry, Scanner, read_document,
};
use skillrack_sdk::{Collected, Problem, Severity};

use crate::fetch::Snapshot;
use crate::source::with_slashes;
use crate::{Folders, Result};

/// A skill that a source has.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Offered {
    /// The name that it would be installed under.
    pub name: String,
    /// Its folder in the source.
    pub path: String,
    /// What it says of itself.
    pub description: String,
    /// The `name` in its header.
    pub(crate) alias: Option<String>,
}

impl Offered {
    /// The skill that a user means by a name or a path. Of two with one name, the shallower is meant.
    pub(crate) fn named<'a>(skills: &'a [Self], word: &str) -> Option<&'a Self> {
        let by_alias = || skills.iter().find(|skill| skill.alias.as_deref() == Some(word));
        skills.iter().find(|skill| skill.name == word || skill.path == word).or_else(by_alias)
    }
}

/// Returns the skills below `path`, shallowest first. What the search passes over goes to `notes`.
pub(crate) fn skills(
    snapshot: &Snapshot,
    path: &str,
    own: &Folders,
    notes: &mut Vec<String>,
) -> Result<Vec<Offered>> {
    let start = snapshot.folder(path)?;
    let Collected { mut entries, problems, .. } = Collected::gather(|listing| {
        let mut scanner = Scanner::new(listing).confined_to(&snapshot.root);
        scanner.skill_or_skills(&start);
        // A `SKILL.md` at the top ends that search, and is often only an index of these.
        scanner.skills(&start.join("skills"));
        match plugins(&start, &snapshot.root, notes) {
            Ok(plugins) => plugins.iter().for_each(|plugin| _ = scanner.skill_or_skills(plugin)),
            Err(problem) => listing.report(problem),
        }
        Ok(())
    })
    .unwrap_or_default();
    let inside = |path: &Path| path.strip_prefix(&snapshot.root).ok().map(with_slashes);
    for problem in problems.iter().filter(|problem| problem.severity != Severity::Hint) {
        let place = problem.path.as_deref().and_then(inside).unwrap_or_default();
        let note = format!("{place}: {}", problem.message);
        // The searches overlap.
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    let submodules = snapshot.tree.iter().flat_map(|tree| &tree.submodules);
    for submodule in submodules.filter(|it| snapshot.root.join(it).starts_with(&start)) {
        notes.push(format!("{submodule} is a submodule, so its files are left out"));
    }

    entries
        .sort_by_cached_key(|entry| (entry.folder.as_ref().map(|it| it.iter().count()), entry.key.clone()));
    let mut seen = HashSet::new();
    let offered = entries.iter().filter_map(|entry| {
        let folder = dunce::canonicalize(entry.folder.as_ref()?).ok()?;
        let path = inside(&folder).filter(|path| !own.overlaps(&folder) && seen.insert(path.clone()))?;
        let file = read_document(&entry.key).ok().and_then(|it| skillrack_model::read_skill(&it.bytes).ok());
        let header = file.map(|file| file.header).unwrap_or_default();
        let (name, path) = match path.is_empty() {
            true => (header.name.clone().unwrap_or_else(|| snapshot.name.clone()), ".".to_owned()),
            false => (entry.name.clone(), path),
        };
        Some(Offered { name, path, description: header.description, alias: header.name })
    });
    Ok(offered.collect())
}

/// Returns the folders of the plugins that a marketplace holds itself.
fn plugins(folder: &Path, root: &Path, notes: &mut Vec<String>) -> Result<Vec<PathBuf>, Problem> {
    let path = dunce::canonicalize(folder.join(".claude-plugin").join("marketplace.json"));
    let Some(path) = path.ok().filter(|path| path.starts_with(root)) else { return Ok(Vec::new()) };
    let Some(file) = JsonFile::read(&path)? else { return Ok(Vec::new()) };
    let catalog: MarketplaceCatalog<'_> = file.parse()?;
    let (mut folders, mut elsewhere) = (Vec::new(), Vec::new());
    for &part in catalog.plugins() {
        let (EntryName { name, .. }, entry) = (file.parse_part(part)?, MarketplaceEntry::read(&file, part)?);
        match entry.relative_source() {
            Some(source) if source.starts_with('.') => folders.push(folder.join(source)),
            Some(source) => folders.push(folder.join(catalog.plugin_root()).join(source)),
            None => elsewhere.push(name),
        }
    }
    if !elsewhere.is_empty() {
        notes.push(format!("add these plugins from their own repositories: {}", elsewhere.join(", ")));
    }
    Ok(folders)
}
