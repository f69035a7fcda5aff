//! Finds enabled plugins through Claude Code's install records.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use skillrack_discovery::{JsonFile, JsonPart, Plugin, repository};
use skillrack_sdk::{Listing, Problem, Watch};

use crate::marketplace::Marketplace;

/// Ids with these endings are not installed from a marketplace.
const NOT_MARKETPLACES: [&str; 3] = ["builtin", "inline", "skills-dir"];

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object with `plugins`")]
struct Records<'a> {
    #[serde(borrow)]
    plugins: BTreeMap<String, JsonPart<'a>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an install record needs an `installPath`")]
enum Installs {
    ByScope(Vec<Install>),
    /// Version 1 of the file.
    One(Install),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Install {
    install_path: PathBuf,
    project_path: Option<PathBuf>,
}

/// Locates the plugins with these ids, and reports each one that it cannot. Each comes with its id.
pub(crate) fn find<'a>(
    plugins_dir: &Path,
    ids: &[&'a str],
    project: Option<&Path>,
    listing: &Listing<'_>,
) -> Vec<(&'a str, Plugin)> {
    try_find(plugins_dir, ids, project, listing).unwrap_or_else(|problem| {
        listing.report(problem.with_hint("no installed plugin loads until this is mended"));
        Vec::new()
    })
}

fn try_find<'a>(
    plugins_dir: &Path,
    ids: &[&'a str],
    project: Option<&Path>,
    listing: &Listing<'_>,
) -> Result<Vec<(&'a str, Plugin)>, Problem> {
    let records_path = plugins_dir.join("installed_plugins.json");
    let known_path = plugins_dir.join("known_marketplaces.json");
    listing.watch(vec![Watch::File(records_path.clone()), Watch::File(known_path.clone())]);
    let records_file = JsonFile::read(&records_path)?;
    let known_file = JsonFile::read(&known_path)?;
    let records: Records<'_> = records_file.as_ref().map(JsonFile::parse).transpose()?.unwrap_or_default();
    let known: BTreeMap<String, JsonPart<'_>> =
        known_file.as_ref().map(JsonFile::parse).transpose()?.unwrap_or_default();

    let names = ids.iter().map(|id| split(id).0).collect();
    let mut marketplaces = BTreeMap::new();
    let mut locate = |id: &str, name: &str, marketplace_name: &str| {
        let not_installed = |what: &str| {
            Problem::warning("plugin-not-installed", format!("{id} is enabled, but {what}"))
                .at(&records_path)
                .with_hint("install it, or take it out of enabledPlugins")
        };
        let install = match (&records_file, records.plugins.get(id)) {
            (Some(file), Some(part)) => choose(file.parse_part(*part)?, project)
                .ok_or_else(|| not_installed("not installed for this project")),
            _ => Err(not_installed("not installed")),
        };
        let (Some(file), Some(part)) = (&known_file, known.get(marketplace_name)) else {
            install?;
            let message = format!("{id} is not loaded, as its marketplace is not known");
            return Err(Problem::warning("unknown-marketplace", message)
                .at(&known_path)
                .with_hint("add the marketplace again"));
        };
        let marketplace = match marketplaces.entry(marketplace_name.to_owned()) {
            Entry::Occupied(slot) => slot.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(Marketplace::open(plugins_dir, file.parse_part(*part)?, &names, listing))
            }
        };
        let entry = marketplace.entry(name)?;
        let source_folder =
            entry.as_ref().map(|entry| marketplace.source_folder(entry)).transpose()?.flatten();
        // The plugin of a local marketplace runs from there, so it needs no installed copy.
        Ok(match source_folder.zip(marketplace.local_root.as_ref()) {
            Some((folder, root)) => Plugin::installed(folder, name, marketplace_name, entry).within(root),
            None => Plugin::installed(
                recorded_path(plugins_dir, &install?.install_path),
                name,
                marketplace_name,
                entry,
            ),
        })
    };

    let mut plugins = Vec::new();
    for id in ids {
        let (name, marketplace_name) = split(id);
        if !NOT_MARKETPLACES.contains(&marketplace_name) {
            match locate(id, name, marketplace_name) {
                Ok(plugin) => plugins.push((*id, plugin)),
                Err(problem) => listing.report(problem.about_namespace(name)),
            }
        }
    }
    Ok(plugins)
}

/// Finds a path of a record. Records hold whole paths, which go stale when a home folder is moved or is
/// mounted in a container, so one that is gone is looked for at the same place below `plugins_dir`.
pub(crate) fn recorded_path(plugins_dir: &Path, recorded: &Path) -> PathBuf {
    let as_recorded = plugins_dir.join(recorded);
    if as_recorded.exists() {
        return as_recorded;
    }
    // The record may come from Windows.
    let text = recorded.to_string_lossy().replace('\\', "/");
    let starts = ["/cache/", "/marketplaces/"].into_iter().flat_map(|folder| text.match_indices(folder));
    let mut candidates = starts.map(|(start, _)| plugins_dir.join(&text[start + 1..]));
    candidates.find(|path| path.exists()).unwrap_or(as_recorded)
}

/// The plugin's name and its marketplace's.
pub(crate) fn split(id: &str) -> (&str, &str) {
    id.rsplit_once('@').unwrap_or((id, ""))
}

/// Picks the install made for the nearest enclosing project, or else the one made for all projects. The worktrees
/// of one repository are one project.
fn choose(installs: Installs, project: Option<&Path>) -> Option<Install> {
    let installs = match installs {
        Installs::ByScope(installs) => installs,
        Installs::One(install) => vec![install],
    };
    let encloses = |folder: &Path| {
        project.is_some_and(|project| {
            let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
            project.starts_with(folder)
                || project.starts_with(&real)
                || repository::in_main_checkout(project).starts_with(repository::in_main_checkout(&real))
        })
    };
    installs
        .into_iter()
        .filter(|install| install.project_path.as_deref().is_none_or(encloses))
        .max_by_key(|install| install.project_path.as_ref().map(|folder| folder.components().count()))
}
